//! Bad builds, and the way back from them.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_api::{LifecycleState, UpgradeMode};
use weir_e2e::{Continuity, Deployment, Flink, Manifest, Namespace, Scenario};

const TIMEOUT: &str = "kubernetes.operator.deployment.readiness.timeout";
const PREFLIGHT: &str = "kubernetes.operator.weir.preflight.enabled";

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("rollback::last_state_returns_from_a_main_that_throws", last_state),
        Scenario::new("rollback::a_savepoint_returns_from_a_bad_image_and_a_main_that_throws", savepoint),
    ]
}

async fn last_state(namespace: &Namespace) -> Result<()> {
    let manifest = guarded(namespace, Flink::V1_20).upgrade_mode(UpgradeMode::LastState);
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;

    throw_in_main(&orders, Flink::V1_20).await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;

    // Reverting the edit asks for what already runs.
    let job_manager = orders.pod("jobmanager").await?;
    orders.patch(json!({ "job": { "args": ["--name", "orders"] } })).await?;
    let status = orders.ready().await?;
    ensure!(status.lifecycle_state == Some(LifecycleState::Stable), "ready, but {:?}", status.lifecycle_state);
    ensure!(status.error.is_none(), "the error stayed: {:?}", status.error);
    orders.ensure_job_manager_is(&job_manager).await
}

/// Flink erases the high-availability metadata of a job that stops with a savepoint, so there is none to return to.
async fn savepoint(namespace: &Namespace) -> Result<()> {
    let orders = namespace.deploy(guarded(namespace, Flink::V2_3).upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;

    let absent = json!({ "image": "flink:absent", "imagePullPolicy": "Never", "flinkConfiguration": { TIMEOUT: "8s", PREFLIGHT: "false" } });
    fails_and_returns(&orders, absent, "ImagePullBackOff", "flink:absent").await?;
    orders.goes_on::<2>(Continuity::Exact).await?;

    throw_in_main(&orders, Flink::V2_3).await?;
    orders.goes_on::<3>(Continuity::Exact).await
}

fn guarded(namespace: &Namespace, flink: Flink) -> Manifest {
    namespace
        .application("orders", flink, &[])
        .highly_available()
        .config("kubernetes.operator.deployment.rollback.enabled", "true")
}

async fn throw_in_main(orders: &Deployment<'_>, flink: Flink) -> Result<()> {
    let edit = json!({
        "image": flink.spec()["image"],
        "job": { "args": ["--name", "orders", "--throw-in-main"] },
        "flinkConfiguration": { TIMEOUT: "30s", PREFLIGHT: null },
    });
    fails_and_returns(orders, edit, "JobFailed", "main was asked to throw").await
}

async fn fails_and_returns(orders: &Deployment<'_>, edit: Value, reason: &str, cause: &str) -> Result<()> {
    orders.patch(edit).await?;
    let message = orders.reports("Stalled", reason).await?;
    ensure!(message.contains(cause), "the status does not name the cause");

    orders.reports("Stalled", "RolledBack").await?;
    let state = orders.get().await?.status.and_then(|status| status.lifecycle_state);
    ensure!(state == Some(LifecycleState::RolledBack), "rolled back, but {state:?}");
    Ok(())
}
