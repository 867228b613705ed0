//! Session clusters.

use anyhow::{Context, Result, ensure};
use http::Method;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::ListParams;
use serde_json::json;
use weir_e2e::{Deployment, Flink, JAR, Manifest, Namespace, Progress, Scenario, wait_for};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("session::reports_its_task_managers", reports_its_task_managers),
        Scenario::new("session::a_volume_that_mounts_late_is_no_failure", a_volume_that_mounts_late_is_no_failure),
    ]
}

async fn reports_its_task_managers(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.session("shared", Flink::V2_3).config("resourcemanager.taskmanager-timeout", "1s");
    // The API server serves the scale subresource only if the spec has this field. A native session ignores it.
    let manifest = manifest.with(json!({ "taskManager": { "replicas": 1 } }));
    let shared = namespace.deploy(with_the_jar_uploaded(manifest)).await?;
    shared.ready().await?;
    reports(namespace, &shared, 0).await?;

    let mut jobs = Vec::new();
    for (name, task_managers) in [("first", 1), ("second", 2)] {
        let request = json!({ "programArgsList": ["--name", name] });
        let reply = shared.rest(Method::POST, "/jars/counter.jar/run", Some(request)).await?;
        jobs.push(reply["jobid"].as_str().context("Flink gave no job id")?.to_owned());
        namespace.checkpointed_runs::<1>(name).await?;
        reports(namespace, &shared, task_managers).await?;
    }
    while let Some(job) = jobs.pop() {
        shared.rest(Method::PATCH, &format!("/jobs/{job}?mode=cancel"), None).await?;
        reports(namespace, &shared, jobs.len()).await?;
    }

    shared.delete().await?;
    namespace.emptied().await?;
    shared.ensure_never_failed().await
}

fn with_the_jar_uploaded(manifest: Manifest) -> Manifest {
    let copy = json!({
        "name": "upload",
        "image": Flink::V2_3.spec()["image"],
        "command": ["install", "-D", JAR, "/uploads/flink-web-upload/counter.jar"],
        "volumeMounts": [{ "name": "uploads", "mountPath": "/uploads" }],
    });
    manifest
        .mount("uploads", json!({ "emptyDir": {} }))
        .config("web.upload.dir", "/uploads")
        .with(json!({ "jobManager": { "podTemplate": { "spec": { "initContainers": [copy] } } } }))
}

/// Waits until Flink, the status, the scale subresource and the pods that it selects all agree on a number.
async fn reports(namespace: &Namespace, cluster: &Deployment<'_>, expected: usize) -> Result<()> {
    wait_for(&format!("{expected} TaskManagers reported"), async || {
        let registered = cluster.rest(Method::GET, "/overview", None).await?["taskmanagers"].clone();
        let status = cluster.get().await?.status.and_then(|status| status.task_manager?.replicas);
        let scale = cluster.api().get_scale(&cluster.name).await?.status.unwrap_or_default();
        let selected = match scale.selector.as_deref() {
            None | Some("") => 0,
            Some(selector) => namespace.api::<Pod>().list(&ListParams::default().labels(selector)).await?.items.len(),
        };
        let seen = [registered, json!(status), json!(scale.replicas), json!(selected)];
        let summary =
            format!("Flink has {}, the status {}, the scale {}, its selector {}", seen[0], seen[1], seen[2], seen[3]);
        Ok(Progress::when(seen.iter().all(|count| *count == json!(expected)), summary))
    })
    .await
}

/// The cluster's own ConfigMap is late only by chance, so this holds one back on purpose.
async fn a_volume_that_mounts_late_is_no_failure(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.session("shared", Flink::V1_20).mount("late", json!({ "configMap": { "name": "late" } }));
    let shared = namespace.deploy(manifest).await?;
    wait_for("the mount fail three times", async || {
        let events = namespace.events().await?;
        let failures = events.iter().filter(|event| event.reason.as_deref() == Some("FailedMount"));
        let failures: i32 = failures.filter_map(|event| event.count).sum();
        Ok(Progress::when(failures >= 3, format!("{failures} failures")))
    })
    .await?;
    namespace.create::<ConfigMap>(json!({ "metadata": { "name": "late" } })).await?;

    shared.ready().await?;
    ensure!(!shared.history().is_empty(), "no status was recorded");
    shared.ensure_never_failed().await
}
