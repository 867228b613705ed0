use serde_json::{Value, json};
use weir_api::FlinkDeploymentSpec;
use weir_core::config::OperatorConfig;
use weir_core::render::{self, Owner, TRIAL_COMMAND, TRIAL_LABEL};

fn owner() -> Owner {
    Owner { namespace: "ns".into(), name: "app".into(), uid: "1".into() }
}

/// A small application with these fields of its spec replaced.
fn spec(fields: &Value) -> FlinkDeploymentSpec {
    let size = json!({ "resource": { "memory": "2g" } });
    let mut spec = json!({
        "flinkVersion": "v1_20", "image": "flink:1", "serviceAccount": "flink",
        "jobManager": size, "taskManager": size, "job": {},
    });
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(spec).unwrap()
}

fn trial_pods(old: &Value, new: &Value) -> Vec<Value> {
    render::trial_pods(&OperatorConfig::default(), &owner(), &spec(old), &spec(new)).unwrap()
}

fn template(pod: Value) -> Value {
    json!({ "podTemplate": { "spec": pod } })
}

fn mounting(volumes: Value) -> Value {
    let mount = |volume: &Value| json!({ "name": volume["name"], "mountPath": format!("/{}", volume["name"]) });
    let mounts: Value = volumes.as_array().unwrap().iter().map(mount).collect();
    template(json!({ "volumes": volumes, "containers": [{ "name": "flink-main-container", "volumeMounts": mounts }] }))
}

#[test]
fn only_a_new_image_or_reference_needs_a_pod() {
    let main =
        |field: &str, value| template(json!({ "containers": [{ "name": "flink-main-container", field: value }] }));
    let secret = mounting(json!([{ "name": "v", "secret": { "secretName": "s" } }]));
    let task_manager =
        |pod| json!({ "taskManager": { "resource": { "memory": "2g" }, "podTemplate": { "spec": pod } } });
    let synced = json!({ "name": "store", "csi": { "driver": "secrets-store.csi.k8s.io" } });
    for (new, pods) in [
        (json!({ "restartNonce": 1, "job": { "parallelism": 2 }, "logConfiguration": {} }), 0),
        (template(json!({ "nodeSelector": { "a": "b" } })), 0),
        (main("env", json!([{ "name": "A", "value": "b" }])), 0),
        (main("envFrom", json!([{ "secretRef": { "name": "s", "optional": true } }])), 0),
        (template(json!({ "volumes": [{ "name": "unmounted", "secret": { "secretName": "s" } }] })), 0),
        (mounting(json!([{ "name": "v", "configMap": { "name": "flink-config-app" } }])), 0),
        (mounting(json!([{ "name": "v", "persistentVolumeClaim": { "claimName": "c" } }])), 0),
        (mounting(json!([synced, { "name": "v", "secret": { "secretName": "s" } }])), 0),
        (mounting(json!([synced, { "name": "v", "configMap": { "name": "c" } }])), 1),
        (json!({ "image": "flink:2" }), 1),
        (json!({ "imagePullPolicy": "Always" }), 1),
        (json!({ "serviceAccount": "other" }), 1),
        (secret.clone(), 1),
        (main("envFrom", json!([{ "configMapRef": { "name": "c" } }])), 1),
        (json!({ "flinkConfiguration": { "kubernetes.env.secretKeyRef": "env:A,secret:s,key:k" } }), 1),
        (json!({ "flinkConfiguration": { "kubernetes.container.image.pull-secrets": "registry" } }), 1),
        (task_manager(json!({ "initContainers": [{ "name": "i", "image": "tool" }] })), 1),
        (json!({ "image": "flink:2", "flinkConfiguration": { "kubernetes.taskmanager.node-selector": "a:b" } }), 2),
    ] {
        assert_eq!(trial_pods(&json!({}), &new).len(), pods, "{new}");
        assert_eq!(trial_pods(&new, &new).len(), 0, "{new}");
    }
    assert_eq!(trial_pods(&secret, &json!({})).len(), 0);
}

#[test]
fn a_trial_pod_keeps_what_decides_a_pull_and_nothing_that_runs() {
    let strict = json!({ "allowPrivilegeEscalation": false });
    let hook = json!({ "exec": { "command": ["theirs"] } });
    let kept = json!({
        "securityContext": { "runAsNonRoot": true },
        "imagePullSecrets": [{ "name": "registry" }],
        "nodeSelector": { "a": "b" },
        "tolerations": [{ "operator": "Exists" }],
    });
    let mut pod = json!({
        "priorityClassName": "theirs",
        "affinity": { "nodeAffinity": {}, "podAntiAffinity": { "theirs": 1 } },
        "initContainers": [{ "name": "init", "image": "tool", "args": ["theirs"], "securityContext": strict }],
        "containers": [{
            "name": "sidecar", "image": "agent", "command": ["theirs"], "securityContext": strict,
            "lifecycle": { "postStart": hook }, "livenessProbe": hook, "env": [{ "name": "A", "value": "theirs" }],
            "volumeMounts": [{ "name": "theirs", "mountPath": "/a" }, { "name": "p", "mountPath": "/b" }],
        }],
        "volumes": [
            { "name": "theirs", "persistentVolumeClaim": { "claimName": "c" } },
            { "name": "p", "projected": { "sources": [
                { "secret": { "name": "s" } },
                { "serviceAccountToken": { "path": "theirs" } },
            ] } },
        ],
    });
    pod.as_object_mut().unwrap().extend(kept.as_object().unwrap().clone());
    let new = json!({ "podTemplate": { "metadata": { "labels": { "theirs": "1" } }, "spec": pod } });
    let [trial_pod] = &trial_pods(&json!({}), &new)[..] else { panic!("one pod serves both roles") };

    let (metadata, pod) = (&trial_pod["metadata"], &trial_pod["spec"]);
    assert!(!trial_pod.to_string().contains("theirs") && pod.get("initContainers").is_none(), "{trial_pod:#}");
    kept.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(pod[field], *value));
    let containers = pod["containers"].as_array().unwrap();
    assert_eq!(containers.iter().map(|it| &it["image"]).collect::<Vec<_>>(), ["tool", "agent", "flink:1"]);
    assert!(containers.iter().all(|it| it["command"] == json!([TRIAL_COMMAND])));
    assert_eq!(containers[0]["securityContext"], strict);
    assert_eq!(pod["volumes"], json!([{ "name": "p", "projected": { "sources": [{ "secret": { "name": "s" } }] } }]));
    assert_eq!(containers[2]["volumeMounts"][0]["name"], "p");
    assert!(pod["restartPolicy"] == "Never" && pod["activeDeadlineSeconds"].is_u64());
    assert!(["app", "type", "component"].iter().all(|label| metadata["labels"].get(label).is_none()));
    assert!(metadata["labels"][TRIAL_LABEL] == "1" && metadata["ownerReferences"][0]["uid"] == "1");
    assert_eq!(metadata["labels"]["sidecar.istio.io/inject"], "false");
}

#[test]
fn a_dry_run_has_every_object_and_both_pods_under_other_names() {
    let owner = Owner { name: "a".repeat(45), ..owner() };
    for (mode, deployments) in [("native", 1), ("standalone", 2)] {
        let rehearse = || render::rehearsals(&OperatorConfig::default(), &owner, &spec(&json!({ "mode": mode })));
        let all = rehearse().unwrap();
        let count = |kind: &str| all.iter().filter(|it| it.object["kind"] == kind).count();
        assert_eq!(["Deployment", "Service", "ConfigMap", "Pod"].map(count), [deployments, 2, 1, 2], "{mode}");
        for rehearsal in &all {
            let name = rehearsal.object["metadata"]["name"].as_str().unwrap();
            assert!(name.len() <= 63 && !rehearsal.title.ends_with(name) && name != owner.name, "{name}");
            // A common policy refuses pods that nothing owns.
            let is_owned = rehearsal.object["metadata"]["ownerReferences"].is_array();
            assert!(is_owned || rehearsal.object["kind"] != "Pod", "{}", rehearsal.title);
        }
        assert_eq!(rehearse().unwrap(), all);
    }
}
