//! Changes of parallelism that keep the JobManager.

use anyhow::{Context, Result};
use serde_json::json;
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Flink, Manifest, Namespace, Scenario, command};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("scaling::the_adaptive_scheduler_follows_overrides", adaptive),
        Scenario::new("scaling::standalone_follows_kubectl_scale_and_upgrades", standalone),
    ]
}

async fn adaptive(namespace: &Namespace) -> Result<()> {
    let manifest = eager(namespace, Flink::V2_3)
        .config("jobmanager.scheduler", "adaptive")
        .config("taskmanager.numberOfTaskSlots", "2");
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;
    let job_manager = orders.pod("jobmanager").await?;
    let work = orders.vertex("work").await?;
    let work = work["id"].as_str().context("the vertex has no id")?;
    let overrides = |tasks| json!({ "flinkConfiguration": { "pipeline.jobvertex-parallelism-overrides": format!("{work}:{tasks}") } });

    orders.patch(overrides(2)).await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;
    orders.works_with(2).await?;

    orders.patch(overrides(1)).await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    orders.works_with(1).await?;

    orders.ensure_job_manager_is(&job_manager).await?;
    orders.ensure_never_failed().await
}

async fn standalone(namespace: &Namespace) -> Result<()> {
    let manifest = eager(namespace, Flink::V1_20)
        .with(json!({ "mode": "standalone", "taskManager": { "replicas": 1 } }))
        .config("scheduler-mode", "reactive");
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;

    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;

    let job_manager = orders.pod("jobmanager").await?;
    command("kubectl", &namespace.name, &["scale", "flinkdeployment/orders", "--replicas=2"]).await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    orders.works_with(2).await?;
    orders.until("count two TaskManagers", |status| json!(status.task_manager)["replicas"] == 2).await?;
    orders.ensure_job_manager_is(&job_manager).await?;

    orders.delete().await?;
    namespace.emptied().await?;
    orders.ensure_never_failed().await
}

/// A job that rescales as soon as it can.
fn eager(namespace: &Namespace, flink: Flink) -> Manifest {
    namespace
        .application("orders", flink, &[])
        .upgrade_mode(UpgradeMode::Savepoint)
        .config("jobmanager.adaptive-scheduler.scaling-interval.min", "0s")
}
