//! Savepoints and checkpoints: by hand, by nonce and by schedule, their clean-up, and a job that starts from one.

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams};
use serde_json::{Value, json};
use weir_api::{Condition, FlinkStateSnapshot, SnapshotState, UpgradeMode};
use weir_e2e::{Deployment, Flink, MAIN_CONTAINER, Namespace, Progress, Scenario, exec, wait_for};

const PERIODIC: &str = "kubernetes.operator.periodic.savepoint.interval";

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("snapshots::are_taken_trimmed_and_started_from", snapshots)]
}

/// The first job runs on one Flink release and the second on the other, so both take and dispose of snapshots.
async fn snapshots(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let manifest = manifest.config("kubernetes.operator.savepoint.history.max.count", "2");
    let orders = namespace.deploy(manifest.config("kubernetes.operator.savepoint.dispose-on-delete", "true")).await?;
    orders.started().await?;
    let kept = take(namespace, "kept", "orders", json!({ "savepoint": {} })).await?;
    checkpoint(namespace, &orders).await?;
    periodic_savepoints_are_trimmed(namespace, &orders).await?;

    orders.patch(json!({ "job": { "savepointTriggerNonce": 1 } })).await?;
    wait_for("the nonce's savepoint", async || {
        let manual = paths(namespace, "MANUAL").await?;
        Ok(Progress::when(manual.len() == 2, format!("{manual:?}")))
    })
    .await?;
    let [original] = namespace.checkpointed_runs("orders").await?;
    orders.delete().await?;
    orders.gone().await?;
    orders.ensure_never_failed().await?;

    let manifest = namespace.application("copy", Flink::V2_3, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let copy = namespace.deploy(manifest.with(json!({ "job": { "initialSavepointPath": kept } }))).await?;
    copy.ready().await?;
    let [restored] = namespace.checkpointed_runs("copy").await?;
    ensure!(restored.lineage == original.lineage && restored.restored > 0, "the copy lacks the state: {restored:?}");
    checkpoint(namespace, &copy).await?;

    // One savepoint to dispose of, one that never was there, and those of a job that is gone.
    take(namespace, "brief", "copy", json!({ "savepoint": { "formatType": "NATIVE" } })).await?;
    let absent = json!({ "savepoint": { "alreadyExists": true, "path": format!("{kept}-absent") } });
    take(namespace, "absent", "copy", absent).await?;
    let api = namespace.api::<FlinkStateSnapshot>();
    api.delete_collection(&DeleteParams::default(), &ListParams::default()).await?;
    wait_for("every snapshot gone", async || {
        let left: Vec<_> = api.list(&ListParams::default()).await?.iter().map(summary).collect();
        Ok(Progress::when(left.is_empty(), left.join("; ")))
    })
    .await?;
    let files = copy.savepoints().await?;
    ensure!(files.len() == 4, "only the first job's two manual and two periodic savepoints should be left: {files:?}");
    copy.ensure_never_failed().await
}

async fn checkpoint(namespace: &Namespace, job: &Deployment<'_>) -> Result<()> {
    let path = take(namespace, &format!("{}-checkpoint", job.name), &job.name, json!({ "checkpoint": {} })).await?;
    ensure!(path.contains(&format!("{}/chk-", job.job_id().await?)), "{path:?} is no checkpoint of the job");
    Ok(())
}

async fn periodic_savepoints_are_trimmed(namespace: &Namespace, job: &Deployment<'_>) -> Result<()> {
    job.patch(json!({ "flinkConfiguration": { PERIODIC: "0/3 * * * * ?" } })).await?;
    let mut seen = std::collections::BTreeSet::new();
    wait_for("four periodic savepoints", async || {
        seen.extend(paths(namespace, "PERIODIC").await?);
        Ok(Progress::when(seen.len() >= 4, format!("{}", seen.len())))
    })
    .await?;
    job.patch(json!({ "flinkConfiguration": { PERIODIC: null } })).await?;
    job.ready().await?;

    let left = wait_for("two periodic savepoints left, beside the manual one", async || {
        let (all, files) = (list(namespace, "PERIODIC").await?, job.savepoints().await?);
        let left = paths(namespace, "PERIODIC").await?;
        Ok(match (all.len(), left.len(), files.len()) {
            (2, 2, 3) => Progress::Done(left),
            _ => Progress::Waiting(format!("{} resources, {files:?}", all.len())),
        })
    })
    .await?;
    for path in left {
        let metadata = format!("{}/_metadata", path.trim_start_matches("file:"));
        exec(&job.pod("jobmanager").await?, MAIN_CONTAINER, &["ls", &metadata]).await?;
    }
    Ok(())
}

/// Creates a snapshot, waits for it, and returns its path.
async fn take(namespace: &Namespace, name: &str, job: &str, mut spec: Value) -> Result<String> {
    spec["jobReference"] = json!({ "kind": "FlinkDeployment", "name": job });
    namespace.create::<FlinkStateSnapshot>(json!({ "metadata": { "name": name }, "spec": spec })).await?;
    wait_for(&format!("{name} ready"), async || {
        let snapshot = namespace.api::<FlinkStateSnapshot>().get(name).await?;
        let status = snapshot.status.clone().unwrap_or_default();
        ensure!(status.error.is_none(), "{}", summary(&snapshot));
        let is_ready = Condition::find(&status.conditions, "Ready").is_some_and(Condition::is_true);
        let is_labelled = snapshot.labels().get("snapshot.state").is_some_and(|state| state == "COMPLETED");
        Ok(match is_ready && is_labelled {
            true => Progress::Done(status.path.context("it has no path")?),
            false => Progress::Waiting(summary(&snapshot)),
        })
    })
    .await
}

async fn list(namespace: &Namespace, cause: &str) -> Result<Vec<FlinkStateSnapshot>> {
    let selector = ListParams::default().labels(&format!("snapshot.type=SAVEPOINT,snapshot.trigger-type={cause}"));
    Ok(namespace.api().list(&selector).await?.items)
}

/// Those of the completed savepoints with this trigger type.
async fn paths(namespace: &Namespace, cause: &str) -> Result<Vec<String>> {
    let all = list(namespace, cause).await?.into_iter().filter_map(|snapshot| snapshot.status);
    Ok(all.filter(|status| status.state == Some(SnapshotState::Completed)).filter_map(|status| status.path).collect())
}

fn summary(snapshot: &FlinkStateSnapshot) -> String {
    let ready = snapshot.status.as_ref().and_then(|status| Condition::find(&status.conditions, "Ready"));
    format!("{}: {}", snapshot.name_any(), ready.and_then(|ready| ready.message.as_deref()).unwrap_or("no status"))
}
