use serde_json::{Value, json};
use weir_api::FlinkDeployment;
use weir_core::config::{FileFormat, FlinkConfig, MemorySize, OperatorConfig, keys, settings};
use weir_core::render::{self, Cluster, IngressTarget, Launch, Owner, RenderError, Role};

/// Renders a small application with these fields of its spec replaced.
fn render_with(operator: &OperatorConfig, fields: Value, savepoint: Option<&str>) -> Result<Cluster, RenderError> {
    let size = json!({ "resource": { "memory": "2g" } });
    let mut spec = json!({ "flinkVersion": "v1_20", "jobManager": size, "taskManager": size, "job": {} });
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let owner = Owner { namespace: "ns".into(), name: "app".into(), uid: "1".into() };
    let launch = Launch {
        generation: 7,
        savepoint: savepoint.map(Into::into),
        result_store_id: "r".into(),
        ..Launch::default()
    };
    render::cluster(operator, &owner, &serde_json::from_value(spec).unwrap(), &launch)
}

pub fn render(fields: Value) -> Result<Cluster, RenderError> {
    render_with(&OperatorConfig::default(), fields, None)
}

pub fn dependent<'a>(cluster: &'a Cluster, name: &str) -> &'a Value {
    cluster.dependents.iter().find(|object| object["metadata"]["name"] == name).unwrap()
}

pub fn config(cluster: &Cluster) -> FlinkConfig {
    let files = &dependent(cluster, "flink-config-app")["data"];
    let read = |format: FileFormat| Some(format.parse(files[format.file_name()].as_str()?).unwrap());
    FileFormat::ALL.into_iter().find_map(read).unwrap()
}

pub fn pod(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}

#[test]
fn arguments_reach_the_job_intact_or_are_refused() {
    let tame = ["a;b", "it's", "\"q\"", "k: v", " padded ", "", "[x]"];
    let wild = ["#1", "two\nlines", "é😀\\"];
    for (version, args) in [("v1_15", &tame[..]), ("v2_2", &tame), ("v1_19", &wild), ("v2_2", &wild)] {
        let cluster = render(json!({ "flinkVersion": version, "job": { "args": args } })).unwrap();
        assert_eq!(config(&cluster).get(&keys::PROGRAM_ARGS), args, "{version}");
    }
    let mut old = json!({ "flinkVersion": "v1_18", "job": { "args": ["pa#s$$"] } });
    let error = render(old.clone()).unwrap_err();
    assert!(error.field == "spec.job.args" && !error.problem.contains("pa#s"));
    old["mode"] = "standalone".into();
    assert_eq!(pod(&render(old).unwrap().job_manager)["containers"][0]["args"], json!(["standalone-job", "pa#s$$$$"]));
}

#[test]
fn only_the_launch_chooses_the_savepoint() {
    let own = json!({ "execution.savepoint.path": "a", "execution.state-recovery.path": "b" });
    for version in ["v1_15", "v2_2", "v2_4"] {
        for savepoint in [None, Some("s3://chosen")] {
            let fields = json!({ "flinkVersion": version, "flinkConfiguration": own });
            let config = config(&render_with(&OperatorConfig::default(), fields, savepoint).unwrap());
            assert_eq!(config.text(&keys::SAVEPOINT_PATH), savepoint);
            assert_eq!(config.raw("execution.savepoint.path"), savepoint);
        }
    }
}

#[test]
fn an_old_flink_gets_the_spellings_that_it_knows() {
    let own = json!({ "high-availability.type": "kubernetes", "execution.checkpointing.dir": "s3://c" });
    let config = config(&render(json!({ "flinkVersion": "v1_16", "flinkConfiguration": own })).unwrap());
    assert_eq!(config.raw("high-availability"), Some("kubernetes"));
    assert_eq!(config.raw("state.checkpoints.dir"), Some("s3://c"));
}

#[test]
fn the_oldest_flink_is_given_kubernetes_ha_by_its_class() {
    for key in ["high-availability.type", "high-availability", "recovery.mode"] {
        let written = |version| {
            let fields = json!({ "flinkVersion": version, "flinkConfiguration": { key: "KUBERNETES" } });
            let config = config(&render(fields).unwrap());
            config.raw("high-availability").or(config.raw(key)).unwrap().to_owned()
        };
        assert_eq!(written("v1_15"), "org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory");
        assert_eq!(written("v1_16"), "KUBERNETES");
    }
}

#[test]
fn each_launch_has_its_own_application_results_where_flink_keeps_them() {
    let own = json!({ "high-availability.type": "kubernetes", "high-availability.storageDir": "s3://ha/" });
    for (version, path) in [("v2_2", None), ("v2_3", Some("s3://ha/application-result-store/app/r"))] {
        let config = config(&render(json!({ "flinkVersion": version, "flinkConfiguration": own })).unwrap());
        assert_eq!(config.raw("application-result-store.storage-path"), path);
    }
}

#[test]
fn the_old_tls_key_counts_only_where_flink_reads_it() {
    let own = json!({ "security.ssl.enabled": true });
    for (version, tls) in [("v1_20", true), ("v2_0", false)] {
        let operator = OperatorConfig::from(FlinkConfig::from_iter([(settings::STARTUP_PROBE_ENABLED.name(), "true")]));
        let fields = json!({ "flinkVersion": version, "flinkConfiguration": own });
        let cluster = render_with(&operator, fields.clone(), None).unwrap();
        assert_eq!(pod(&cluster.job_manager)["containers"][0]["startupProbe"]["tcpSocket"].is_object(), tls);

        let session = FlinkDeployment::new("shared", serde_json::from_value(fields).unwrap());
        let job = serde_json::from_value(json!({ "flinkConfiguration": own })).unwrap();
        for config in
            [operator.for_deployment("ns", &session.spec), operator.for_session_job("ns", Some(&session), &job)]
        {
            assert_eq!(config.get(config.rest_tls_key()), tls, "{version}");
        }
    }
}

#[test]
fn configuration_reaches_pods_and_services() {
    let own = json!({
        "kubernetes.taskmanager.labels": "team:a,app:other",
        "kubernetes.taskmanager.node-selector.disk": "ssd",
        "kubernetes.taskmanager.tolerations": "key:spot,operator:Exists,tolerationSeconds:60",
        "kubernetes.container.image.pull-secrets": "one;two",
        "kubernetes.env.secretKeyRef": "env:KEY,secret:s3,key:id",
        "containerized.taskmanager.env.ZONE": "a",
        "kubernetes.rest-service.exposed.type": "Headless_ClusterIP",
        "kubernetes.rest-service.annotations": "url:'http://a'",
    });
    let cluster = render(json!({ "mode": "standalone", "flinkConfiguration": own })).unwrap();
    let deployment = cluster.task_managers.as_ref().unwrap();
    let labels = &deployment["spec"]["template"]["metadata"]["labels"];
    assert!(labels["team"] == "a" && labels["app"] == "app");
    let pod = pod(deployment);
    assert_eq!(pod["nodeSelector"], json!({ "disk": "ssd" }));
    assert_eq!(pod["tolerations"], json!([{ "key": "spot", "operator": "Exists", "tolerationSeconds": 60 }]));
    assert_eq!(pod["imagePullSecrets"], json!([{ "name": "one" }, { "name": "two" }]));
    let from_secret = json!({ "name": "KEY", "valueFrom": { "secretKeyRef": { "name": "s3", "key": "id" } } });
    assert_eq!(pod["containers"][0]["env"], json!([{ "name": "ZONE", "value": "a" }, from_secret]));
    let service = dependent(&cluster, "app-rest");
    assert!(service["spec"]["clusterIP"] == "None" && service["metadata"]["annotations"]["url"] == "http://a");
}

#[test]
fn a_keytab_is_copied_only_where_it_was_shared() {
    let fields =
        json!({ "flinkConfiguration": { "security.kerberos.login": { "principal": "p", "keytab": "/k/a.keytab" } } });
    let shared_with = |namespace: &str| {
        let key = format!(
            "kubernetes.operator.default-configuration.namespace.{namespace}.kubernetes.operator.weir.shared-files"
        );
        let mut operator = OperatorConfig::from(FlinkConfig::from_iter([(key, "/k/a.keytab")]));
        operator.shared_paths().iter().for_each(|path| operator.set_shared_file(path, b"key".into()));
        render_with(&operator, fields.clone(), None)
    };
    assert_eq!(shared_with("other").unwrap_err().field, keys::KERBEROS_KEYTAB.name());
    let cluster = shared_with("ns").unwrap();
    assert_eq!(dependent(&cluster, "kerberos-keytab-app")["data"], json!({ "a.keytab": "a2V5" }));
    assert_eq!(config(&cluster).text(&keys::KERBEROS_KEYTAB), Some("/opt/kerberos/kerberos-keytab/a.keytab"));
}

#[test]
fn templates_merge_by_position_or_by_name() {
    let template = |env: Value| json!({ "spec": { "newField": 1, "containers": [{ "name": "a", "env": env }] } });
    let (a, b) = (json!({ "name": "A", "value": "1" }), json!({ "name": "B", "value": "2" }));
    for (by_name, expected) in [(false, json!([b])), (true, json!([a, b]))] {
        let cluster = render(json!({
            "flinkConfiguration": { "kubernetes.operator.pod-template.merge-arrays-by-name": by_name },
            "podTemplate": template(json!([a])),
            "jobManager": { "resource": { "memory": "1g" }, "podTemplate": template(json!([b])) },
        }));
        let pod = pod(&cluster.unwrap().job_manager).clone();
        assert_eq!((&pod["containers"][0]["env"], &pod["newField"]), (&expected, &json!(1)));
    }
    assert_eq!(render(json!({ "podTemplate": { "spec": "x" } })).unwrap_err().field, "spec.podTemplate");
}

#[test]
fn pod_sizes_come_from_resources_or_from_flinks_memory_model() {
    let resources =
        json!({ "requests": { "cpu": "300m", "memory": "1100Mi" }, "limits": { "cpu": "1", "memory": "3Gi" } });
    let cluster = render(json!({ "jobManager": { "resources": resources } })).unwrap();
    assert_eq!(
        pod(&cluster.job_manager)["containers"][0]["resources"]["limits"],
        json!({ "cpu": "1", "memory": "3072Mi" })
    );

    let config = FlinkConfig::from_iter([("jobmanager.memory.heap.size", "1g")]);
    let size = render::pod_size(&config, &Default::default(), Role::JobManager).unwrap();
    assert_eq!((size.cpu_limit, size.memory), (1.0, MemorySize(1600 << 20)));
}

#[test]
fn the_startup_probe_fits_how_rest_is_served() {
    let probe = |key: &str| {
        let cluster = render(json!({ "flinkConfiguration": { key: true } })).unwrap();
        pod(&cluster.job_manager)["containers"][0]["startupProbe"].clone()
    };
    assert_eq!(probe("security.ssl.internal.enabled")["httpGet"]["path"], "/config");
    assert_eq!(probe("security.ssl.rest.enabled")["tcpSocket"]["port"], "rest");
    assert_eq!(probe("kubernetes.hostnetwork.enabled"), Value::Null);
}

#[test]
fn ingress_templates() {
    for (template, host, path) in [
        ("{{name}}.{{NAMESPACE}}.example.com", Some("app.ns.example.com"), None),
        ("HTTPS://example.com:443/{{name}}/../(.*)?q", Some("example.com"), Some("/app/../(.*)")),
        ("/{{namespace}}/{{name}}", None, Some("/ns/app")),
        ("/É{{name}}{{Name}}/{{{name}}}", None, Some("/Éappapp/{app}")),
    ] {
        let target = IngressTarget::parse(template, "app", "ns").unwrap();
        assert_eq!((target.host.as_deref(), target.path.as_deref()), (host, path));
    }
    assert!(["a:b/c", "[::1/c"].iter().all(|template| IngressTarget::parse(template, "app", "ns").is_err()));
}

#[test]
fn an_ingress_holds_no_empty_value_for_the_api_server_to_drop() {
    let owner = Owner { namespace: "ns".into(), name: "app".into(), uid: "1".into() };
    let tls = json!([{ "hosts": [], "secretName": "cert" }, { "hosts": ["a"], "secretName": "" }]);
    let spec = serde_json::from_value(json!({ "template": "a", "className": "", "tls": tls })).unwrap();
    let ingress = render::ingress(&owner, "FlinkDeployment", &spec, "app", 8081).unwrap().spec.unwrap();
    assert_eq!(json!(ingress.tls), json!([{ "secretName": "cert" }, { "hosts": ["a"] }]));
    assert_eq!(ingress.ingress_class_name, None);
}

#[test]
fn a_count_beyond_flinks_limit_is_refused() {
    for (part, field) in [("job", "parallelism"), ("jobManager", "replicas"), ("taskManager", "replicas")] {
        for count in [32_769_i64, 99_999_999_999] {
            let error = render(json!({ part: { field: count } })).unwrap_err();
            assert_eq!(error.to_string(), format!("spec.{part}.{field} must be at most 32768"));
        }
    }
    assert!(render(json!({ "job": { "parallelism": 32768 } })).is_ok());
}
