//! An application cluster from its first deployment to its deletion.

use anyhow::{Result, ensure};
use serde_json::json;
use weir_api::{JobState, LifecycleState, UpgradeMode};
use weir_e2e::{Continuity, Flink, Namespace, Scenario, say};

pub fn scenarios() -> Vec<Scenario> {
    let on = |flink: Flink| {
        let name = format!("application::is_deployed_upgraded_and_deleted::{}", flink.version());
        Scenario::new(name, async move |namespace| is_deployed_upgraded_and_deleted(namespace, flink).await)
    };
    let mut scenarios = Vec::from(Flink::USUAL.map(on));
    scenarios.push(Scenario::new("application::outlives_its_task_manager", outlives_its_task_manager));
    scenarios
}

async fn is_deployed_upgraded_and_deleted(namespace: &Namespace, flink: Flink) -> Result<()> {
    let manifest = namespace.application("orders", flink, &[]).highly_available().upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest).await?;
    let status = orders.ready().await?;
    ensure!(status.lifecycle_state == Some(LifecycleState::Stable), "ready, but {:?}", status.lifecycle_state);
    ensure!(status.job_status.and_then(|job| job.state) == Some(JobState::Running), "ready, but not running");
    let [first] = namespace.checkpointed_runs("orders").await?;
    ensure!(first.restored == 0, "a new job had state: {first:?}");

    orders
        .patch(json!({ "job": { "parallelism": 2 }, "flinkConfiguration": { "taskmanager.numberOfTaskSlots": "2" } }))
        .await?;
    let savepoint = orders.ready().await?.job_status.and_then(|job| job.upgrade_savepoint_path);
    ensure!(savepoint.as_ref().is_some_and(|path| path.contains("/savepoints/")), "it started from {savepoint:?}");
    let [first, second] = namespace.checkpointed_runs("orders").await?;
    ensure!(second.continuity_from(&first) == Continuity::Exact, "{second:?} does not go on from {first:?}");
    say(format_args!("the count went on from {} after {} ms", second.restored, second.first_at - first.last_at));

    orders.patch(json!({ "restartNonce": 1, "job": { "upgradeMode": UpgradeMode::Stateless } })).await?;
    orders.ready().await?;
    let [_, second, third] = namespace.checkpointed_runs("orders").await?;
    ensure!(third.continuity_from(&second) == Continuity::StartedOver, "{third:?} kept the state of {second:?}");
    ensure!(second.last_at < third.first_at, "{third:?} overlapped with {second:?}");

    orders.delete().await?;
    namespace.emptied().await?;
    orders.ensure_never_failed().await
}

/// Flink recovers by itself here; the operator must stay out of its way.
async fn outlives_its_task_manager(namespace: &Namespace) -> Result<()> {
    let orders = namespace.deploy(namespace.application("orders", Flink::V1_20, &[])).await?;
    orders.ready().await?;
    namespace.checkpointed_runs::<1>("orders").await?;

    orders.kill("taskmanager").await?;
    let [first, second] = namespace.checkpointed_runs("orders").await?;
    let kept = matches!(second.continuity_from(&first), Continuity::FromCheckpoint | Continuity::Exact);
    ensure!(kept, "{second:?} does not go on from the last checkpoint of {first:?}");
    orders.ready().await?;
    Ok(())
}
