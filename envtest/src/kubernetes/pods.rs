//! What a kubelet would say of pods.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, DynamicObject, Patch};
use kube::{Client, ResourceExt};
use serde_json::{Value, json};

/// In whole seconds, as Kubernetes stores times.
pub(super) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

fn statuses(spec: &Value, status: impl Fn(&str) -> Value) -> Vec<Value> {
    let containers = spec["containers"].as_array().into_iter().flatten();
    containers
        .map(|container| {
            let mut status = status(container["image"].as_str().unwrap_or_default());
            status["name"] = container["name"].clone();
            status["image"] = container["image"].clone();
            status["restartCount"] = 0.into();
            status
        })
        .collect()
}

fn image_id(image: &str) -> String {
    format!("{image}@sha256:{:064x}", 0)
}

pub(super) fn ready(spec: &Value) -> Value {
    let conditions = ["PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"]
        .map(|type_| json!({ "type": type_, "status": "True", "lastTransitionTime": now() }));
    let containers = statuses(
        spec,
        |image| json!({ "ready": true, "started": true, "imageID": image_id(image), "state": { "running": { "startedAt": now() } } }),
    );
    json!({ "phase": "Running", "startTime": now(), "conditions": conditions, "containerStatuses": containers })
}

/// Whether this is a new pod of no workload. An operator makes one to learn whether an image can be pulled.
pub(super) fn is_new_trial_pod(pod: &DynamicObject) -> bool {
    let has_workload = pod.owner_references().iter().any(|owner| owner.api_version == "apps/v1");
    let is_flinks = matches!(pod.labels().get("component").map(String::as_str), Some("jobmanager" | "taskmanager"));
    !has_workload && !is_flinks && pod.data["status"]["phase"] == "Pending"
}

/// No image in the test environment holds any command, so one that is pulled fails to start.
pub(super) fn tried(pod: &DynamicObject) -> Value {
    // It would be waited for until its log could be read, and here no pod has one.
    if pod.labels().contains_key("weir.flink.apache.org/inspection") {
        return json!({ "phase": "Failed", "reason": "NoKubelet" });
    }
    let containers = statuses(&pod.data["spec"], |image| {
        let end = json!({ "reason": "StartError", "exitCode": 128, "message": "no such file", "finishedAt": now() });
        json!({ "ready": false, "imageID": image_id(image), "state": { "terminated": end } })
    });
    json!({
        "phase": "Failed",
        "conditions": [{ "type": "PodScheduled", "status": "True", "lastTransitionTime": now() }],
        "containerStatuses": containers,
    })
}

pub(super) async fn report(client: &Client, namespace: &str, name: &str, status: Value) -> kube::Result<()> {
    let api = Api::<Pod>::namespaced(client.clone(), namespace);
    api.patch_status(name, &Default::default(), &Patch::Merge(json!({ "status": status }))).await.map(drop)
}
