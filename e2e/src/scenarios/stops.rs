//! An upgrade that cannot stop its job as it should says why, and each way out keeps the state.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Flink, MAIN_CONTAINER, Namespace, Operator, Scenario, advice, command, exec};

const SAVEPOINTS: &str = "execution.checkpointing.savepoint-dir";
const FALLBACK: &str = "kubernetes.operator.job.upgrade.last-state-fallback.enabled";

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("stops::a_broken_savepoint_directory_is_held_or_announced", broken_directory)
            .showing(&["so it is held", "after three failures"]),
        Scenario::new("stops::without_a_savepoint_the_user_chooses", without_a_savepoint).showing(&[
            "the fallback is off",
            "neither checkpoints nor",
            "The HA store [",
        ]),
        Scenario::new("stops::a_lost_job_manager_or_lost_metadata_names_the_restore_point", lost)
            .showing(&["lost during a savepoint", "has vanished"]),
        Scenario::new("stops::a_job_or_a_pod_that_hangs_is_named", hangs).showing(&[
            "hangs while cancelling",
            "Old pods outlasted",
            "to remove stuck pods",
        ]),
    ]
}

async fn broken_directory(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest.unchecked()).await?;
    orders.started().await?;
    let (job_manager, folder) = (orders.pod("jobmanager").await?, format!("/state/{}", namespace.name));
    // No directory can be made below a file.
    exec(&job_manager, MAIN_CONTAINER, &["touch", &format!("{folder}/savepoints"), &format!("{folder}/file")]).await?;

    orders.patch(json!({ "flinkConfiguration": { SAVEPOINTS: format!("file://{folder}/file/sp") } })).await?;
    orders.explains("Stalled", "SavepointError", &["/file", "is held", SAVEPOINTS]).await?;
    let failures = |status: &_| json!(status)["reconciliationStatus"].to_string().contains(r#"failures\":4"#);
    orders.until("try a fourth savepoint", failures).await?;
    orders.ensure_job_manager_is(&job_manager).await?;

    let old = format!("file://{folder}/savepoints");
    orders.patch(json!({ "restartNonce": 1, "flinkConfiguration": { SAVEPOINTS: old } })).await?;
    orders.explains("Stalled", "SavepointError", &["/savepoints", "from its last checkpoint", FALLBACK]).await?;
    orders.event("SavepointFallback", "/chk-").await?;
    orders.recovers::<2>(Continuity::FromCheckpoint).await?;

    orders.patch(json!({ "flinkConfiguration": { SAVEPOINTS: format!("file://{folder}/sound") } })).await?;
    orders.recovers::<3>(Continuity::Exact).await
}

async fn without_a_savepoint(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).standalone();
    let manifest =
        manifest.with(json!({ "flinkConfiguration": { "execution.checkpointing.interval": null, SAVEPOINTS: null } }));
    let orders = namespace.deploy(manifest).await?;
    orders.ready().await?;

    let edit = json!({ "execution.checkpointing.interval": "2s", FALLBACK: "false" });
    orders.patch(json!({ "job": { "upgradeMode": UpgradeMode::LastState }, "flinkConfiguration": edit })).await?;
    orders.explains("Stalled", "UpgradeFailed", &["no checkpoints", SAVEPOINTS]).await?;
    let directory = format!("file:///state/{}/savepoints", namespace.name);
    orders.patch(json!({ "flinkConfiguration": { SAVEPOINTS: directory } })).await?;
    orders.recovers::<2>(Continuity::Exact).await?;

    let store = |kind, quorum| {
        let storage = format!("file:///state/{}/ha", namespace.name);
        let keys = json!({
            "high-availability.type": kind,
            "high-availability.zookeeper.quorum": quorum,
            "high-availability.storageDir": Option::map(kind, |_: &str| storage),
        });
        json!({ "flinkConfiguration": keys })
    };
    orders.patch(store(Some("zookeeper"), Some(format!("absent.{}.svc.cluster.local:2181", namespace.name)))).await?;
    orders.explains("Stalled", "HaUnreadable", &["ZooKeeper"]).await?;
    orders.patch(store(None, None)).await?;
    orders.reports("Ready", "Running").await?;
    namespace.counts_on::<2>("orders").await?;

    namespace.kubectl("scale deployment orders-taskmanager --replicas 0").await?;
    orders.reports("Reconciling", "Restarting").await?;
    orders.patch(json!({ "restartNonce": 1, "job": { "upgradeMode": UpgradeMode::Savepoint } })).await?;
    orders.explains("Stalled", "UpgradeFailed", &["cannot take a savepoint", "last-state"]).await?;
    orders.patch(json!({ "job": { "upgradeMode": UpgradeMode::LastState } })).await?;
    orders.recovers::<3>(Continuity::FromCheckpoint).await
}

async fn lost(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available().checkpointed_by_hand();
    let manifest =
        manifest.freezable().with(json!({ "podTemplate": { "spec": { "terminationGracePeriodSeconds": 3 } } }));
    let orders = namespace.deploy(manifest.without_search().upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.checkpoint::<1>().await?;

    orders.signal("taskmanager", "STOP").await?;
    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.reports("Reconciling", "Savepointing").await?;
    namespace.kubectl("delete deployment orders").await?;
    let message = orders.explains("Stalled", "UpgradeFailed", &["during a savepoint", "/savepoints"]).await?;
    orders.patch(advice::redeploy(&message)?).await?;
    orders.checkpoint::<2>().await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;

    orders.patch(json!({ "job": { "upgradeMode": UpgradeMode::LastState, "state": "suspended" } })).await?;
    orders.reports("Ready", "Suspended").await?;
    namespace.kubectl("delete configmap --selector app=orders").await?;
    orders.patch(json!({ "job": { "state": "running" } })).await?;
    let message = orders.explains("Stalled", "RestoreFailed", &["no high-availability metadata"]).await?;
    orders.patch(advice::redeploy(&message)?).await?;
    orders.checkpoint::<3>().await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await
}

async fn hangs(namespace: &Namespace) -> Result<()> {
    let settings = ["flink.client.cancel.timeout: 10 s", "resource.cleanup.timeout: 10 s"];
    let settings = settings.map(|line| format!("kubernetes.operator.{line}"));
    let steps = async || {
        let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::LastState);
        // A frozen JVM outlasts any grace period.
        let patient = json!({ "podTemplate": { "spec": { "terminationGracePeriodSeconds": 600 } } });
        let orders = namespace.deploy(manifest.freezable().with(patient)).await?;
        orders.started().await?;
        let force = async || {
            let message = orders.explains("Stalled", "CleanupFailed", &["orders-taskmanager-"]).await?;
            let is_old = |pod: &Pod| pod.metadata.deletion_timestamp.is_some();
            ensure!(orders.pods("jobmanager").await?.iter().all(is_old), "a second cluster was started");
            command("kubectl", &namespace.name, &advice::kubectl(&message)?).await
        };

        orders.signal("taskmanager", "STOP").await?;
        orders.patch(json!({ "restartNonce": 1 })).await?;
        orders.explains("Reconciling", "Cancelling", &["cancel the job"]).await?;
        force().await?;
        orders.recovers::<2>(Continuity::FromCheckpoint).await?;

        orders.signal("taskmanager", "STOP").await?;
        orders.delete().await?;
        force().await?;
        orders.gone().await
    };
    Operator::new(namespace).with_settings(&settings, steps).await
}
