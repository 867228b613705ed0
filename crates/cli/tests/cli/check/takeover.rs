use std::fs;

use serde_json::{Value, json};

use super::{Folder, STORED, list, settings_map, stored, weir};

pub fn apaches_operator() -> [Value; 2] {
    let (name, service) =
        ("flink-kubernetes-operator", json!({ "name": "flink-operator-webhook-service", "namespace": "flink" }));
    let webhook = json!({ "name": "validationwebhook.flink.apache.org", "clientConfig": { "service": service } });
    [
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": { "name": name, "namespace": "flink", "labels": { "app.kubernetes.io/name": name } },
            "spec": { "replicas": 1, "template": { "spec": { "containers": [{ "name": name }] } } },
        }),
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": { "name": "flink-operator-flink-webhook-configuration" }, "webhooks": [webhook],
        }),
    ]
}

#[test]
fn nothing_that_apaches_operator_left_would_restart() {
    let names = fs::read_dir(STORED).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let cases: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(".yaml")?.to_owned())).collect();
    assert!(cases.len() >= 9);
    let folder = Folder::new();
    let recorded = "kubernetes.operator.reconcile.interval: 15s\nkubernetes.operator.user.artifacts.allowed-schemes: http\n\
                    kubernetes.operator.user.artifacts.disallow-restricted-hosts: false";
    let config = folder.file("flink-conf.yaml", recorded);
    for case in cases {
        let expected = if case.ends_with("mid-upgrade") { "finish" } else { "nothing" };
        weir(&["takeover", "-f", &format!("{STORED}/{case}.yaml")], "").says(0, &["No running job would restart."]);
        let mut alone = stored(&case);
        alone.retain(|object| object["kind"].as_str().unwrap().starts_with("Flink"));
        for (file, input) in [(format!("{STORED}/{case}.yaml"), String::new()), ("-".into(), list(&alone))] {
            let report = weir(&["takeover", "--config", &config, "-o", "json", "-f", &file], input).says(0, &[]).json();
            let resources = report["resources"].as_array().unwrap();
            assert_eq!(resources.len(), if case.starts_with("session") { 2 } else { 1 }, "{case}");
            for it in resources {
                assert_eq!(
                    (&it["action"], &it["obstacle"], &it["stateLost"]),
                    (&json!(expected), &Value::Null, &json!(false)),
                    "{case}"
                );
            }
        }
    }
    weir(&["takeover", "-f", &format!("{STORED}/savepoint-mid-upgrade.yaml")], "")
        .says(0, &["goes on from file:/flink-data/savepoints/savepoint-df921b-02a70c876d0d", "not Weir's restart"]);
}

#[test]
fn a_spec_that_weir_would_refuse_is_named_and_left_running() {
    weir(&["takeover", "-f", &format!("{STORED}/session-cluster-and-job.yaml")], "")
        .says(0, &["orders: refused", "left running", "allowed-schemes"]);
}

#[test]
fn an_edit_that_is_still_to_apply_is_a_restart() {
    let mut dump = stored("standalone-running");
    (dump[0]["spec"]["image"], dump[0]["metadata"]["generation"]) = ("b".into(), 7.into());
    weir(&["takeover", "-f", "-"], list(&dump))
        .says(3, &["orders: restart", "Not yet applied: image", "1 running job would"]);
    weir(&["takeover", "-n", "other", "-f", "-"], list(&dump))
        .says(0, &["Found no Flink resource in the namespace other"]);
}

#[test]
fn it_names_ignored_settings_and_apaches_operator() {
    let mut dump = stored("standalone-running");
    dump[0]["spec"]["flinkConfiguration"]["kubernetes.operator.reconcile.interval"] = "5s".into();
    // This one works, and only draws a warning.
    dump[0]["spec"]["flinkConfiguration"]["job.autoscaler.target.utilization"] = "0.7".into();
    weir(&["takeover", "-f", "-"], list(&dump)).says(0, &["Whether Apache's operator runs is unknown"]);

    dump.push(settings_map(
        "kubernetes.operator.config.cache.size: 5\nkubernetes.operator.plugins.listeners.a.class: A\n\
         kubernetes.operator.metrics.reporter.log.factory.class: Slf4jReporterFactory\n\
         kubernetes.operator.retry.max.attempts: 3\nkubernetes.operator.job.restart.failed: true",
    ));
    dump.extend(apaches_operator());
    let ran = weir(&["takeover", "-f", "-"], list(&dump));
    ran.says(
        0,
        &[
            "config.cache.size has no effect: Weir has no such cache",
            "listeners.a.class has no effect: Weir loads no Java plugins",
            "log.factory.class has no effect: Prometheus",
            "retry.max.attempts has no effect: retries never stop",
            "spec.flinkConfiguration[kubernetes.operator.reconcile.interval] has no effect in a resource",
            "is running, as Deployment flink/flink-kubernetes-operator",
            "ValidatingWebhookConfiguration flink-operator-flink-webhook-configuration",
        ],
    );
    assert!(!ran.text.contains("restart.failed") && !ran.text.contains("target.utilization"), "{}", ran.text);

    dump.iter_mut().rfind(|it| it["kind"] == "Deployment").unwrap()["spec"]["replicas"] = 0.into();
    weir(&["takeover", "-f", "-"], list(&dump)).says(0, &["Apache's operator is not running."]);
    dump.push(settings_map("a: b\nno colon"));
    weir(&["takeover", "-f", "-"], list(&dump))
        .says(1, &["Weir cannot read flink-conf.yaml in ConfigMap flink/", "line 2"]);
}
