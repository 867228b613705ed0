//! Jobs that lose their JobManager, or their namespace.

use anyhow::{Context, Result, ensure};
use http::Method;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::DeleteParams;
use serde_json::json;
use weir_api::{Condition, UpgradeMode};
use weir_e2e::{Continuity, Flink, Namespace, Progress, Scenario, say, wait_for};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("recovery::with_ha_a_job_outlives_its_job_manager", with_ha),
        Scenario::new("recovery::without_ha_the_status_names_the_way_back", without_ha),
    ]
}

async fn with_ha(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;

    orders.kill("jobmanager").await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;
    orders.ready().await?;
    orders.ensure_never_failed().await?;

    delete_job_manager_deployment(namespace).await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    orders.ready().await?;
    orders.event("RecoverDeployment", "The JobManager is gone").await?;
    let stalls = |status| Condition::find(status, "Stalled").is_some_and(Condition::is_true);
    ensure!(!orders.history().iter().any(|status| stalls(&status.conditions)), "it asked for help on the way");

    // The hardest case: deletion wants a savepoint, while everything that could take one is going too.
    orders.patch(json!({ "flinkConfiguration": { "kubernetes.operator.job.savepoint-on-deletion": "true" } })).await?;
    orders.ready().await?;
    let namespaces = Api::<core::Namespace>::all(namespace.client.clone());
    namespaces.delete(&namespace.name, &DeleteParams::default()).await?;
    wait_for("the namespace terminate", async || {
        let left = orders.api().get_opt("orders").await?.and_then(|orders| orders.status);
        let message = left.and_then(|status| Condition::find(&status.conditions, "Ready")?.message.clone());
        Ok(Progress::when(namespaces.get_opt(&namespace.name).await?.is_none(), message.unwrap_or_default()))
    })
    .await
}

async fn without_ha(namespace: &Namespace) -> Result<()> {
    // Only the scenario checkpoints, so the newest one that Weir has seen is the newest there is. Flink 2.3 would take
    // one of its own as the job starts.
    let manifest = namespace
        .application("orders", Flink::V1_20, &[])
        .upgrade_mode(UpgradeMode::Savepoint)
        .config("execution.checkpointing.interval", "1000d")
        .config("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    let orders = namespace.deploy(manifest).await?;
    orders.ready().await?;
    let checkpoint = async |runs: usize| {
        let counting = async || Ok(Progress::when(namespace.runs("orders").len() >= runs, "no output"));
        wait_for("the job count", counting).await?;
        orders.rest(Method::POST, &format!("/jobs/{}/checkpoints", orders.job_id().await?), Some(json!({}))).await
    };
    checkpoint(1).await?;
    orders.started().await?;
    orders.until("note the checkpoint", |status| json!(status.cluster_info).to_string().contains("/chk-1")).await?;

    delete_job_manager_deployment(namespace).await?;
    let message = orders.reports("Stalled", "UpgradeFailed").await?;
    ensure!(namespace.api::<apps::Deployment>().get_opt("orders").await?.is_none(), "it started a cluster regardless");

    let value_for = |field: &str| {
        let (_, rest) = message.split_once(&format!("spec.job.{field} to "))?;
        Some(rest.split(' ').next()?.trim_matches(['"', '.']))
    };
    let path = value_for("initialSavepointPath").context("the message names no restore point")?;
    let nonce: i64 = value_for("savepointRedeployNonce").context("the message names no nonce")?.parse()?;
    orders.patch(json!({ "job": { "initialSavepointPath": path, "savepointRedeployNonce": nonce } })).await?;
    orders.ready().await?;
    checkpoint(2).await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await
}

async fn delete_job_manager_deployment(namespace: &Namespace) -> Result<()> {
    say("deleting the JobManager's Deployment");
    namespace.api::<apps::Deployment>().delete("orders", &DeleteParams::background()).await?;
    Ok(())
}
