//! The operator, killed in the middle of its work.

use anyhow::{Result, ensure};
use http::Method;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1::ResourceQuota;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde_json::{Value, json};
use weir_api::{FlinkStateSnapshot, UpgradeMode};
use weir_e2e::{
    Continuity, Deployment, Flink, MAIN_CONTAINER, Namespace, Operator, Progress, Scenario, say, signal, wait_for,
};

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("crash::a_savepoint_upgrade_outlives_five_sigkills", async |namespace| {
        let operator = Operator::new(namespace);
        let outcome = operator.killable(async || savepoint_upgrade(namespace, &operator).await).await;
        outcome.and(set_finalizers(namespace, Value::Null).await)
    })]
}

/// Each step of the upgrade is held up until the operator has been killed in it, so no kill depends on timing.
async fn savepoint_upgrade(namespace: &Namespace, operator: &Operator) -> Result<()> {
    let manifest = namespace
        .application("orders", Flink::V1_20, &[])
        .highly_available()
        .upgrade_mode(UpgradeMode::Savepoint)
        .freezable();
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;
    let (task_manager, old_job) = (orders.pod("taskmanager").await?, orders.job_id().await?);
    let deployments = namespace.api::<apps::Deployment>();
    set_finalizers(namespace, json!(["example.com/hold"])).await?;
    let quota = json!({ "metadata": { "name": "hold" }, "spec": { "hard": { "services": "0" } } });
    namespace.create::<ResourceQuota>(quota).await?;

    say("1: while the savepoint is in progress");
    signal(&task_manager, MAIN_CONTAINER, "java", "STOP").await?;
    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.reports("Reconciling", "Savepointing").await?;
    operator.kill().await?;
    operator.start().await?;

    say("2: so that the savepoint completes unseen");
    operator.kill().await?;
    signal(&task_manager, MAIN_CONTAINER, "java", "CONT").await?;
    wait_for("the job finish", async || {
        let jobs = jobs(&orders).await?;
        Ok(Progress::when(jobs == json!([{ "id": old_job, "status": "FINISHED" }]), jobs.to_string()))
    })
    .await?;
    operator.start().await?;

    say("3: while the old cluster is being removed");
    orders.reports("Reconciling", "RemovingCluster").await?;
    wait_for("only the finalizer left", async || {
        let meta = deployments.get("orders").await?.metadata;
        let held = meta.deletion_timestamp.is_some() && meta.finalizers.iter().flatten().count() == 1;
        Ok(Progress::when(held, format!("{:?}", meta.finalizers)))
    })
    .await?;
    operator.kill().await?;
    set_finalizers(namespace, Value::Null).await?;
    operator.start().await?;

    say("4: with the new cluster half made");
    let message = orders.reports("Stalled", "Error").await?;
    ensure!(message.contains("exceeded quota"), "the status does not name the quota");
    ensure!(deployments.get_opt("orders").await?.is_some(), "there is no new Deployment");
    operator.kill().await?;
    namespace.api::<ResourceQuota>().delete("hold", &DeleteParams::default()).await?;
    operator.start().await?;

    say("5: so that the job starts unseen");
    orders.reports("Reconciling", "JobManagerStarting").await?;
    wait_for("the new JobManager's container", async || {
        let pod = json!(orders.pod("jobmanager").await?);
        Ok(Progress::when(pod["status"]["phase"] == "Running", pod["status"]["phase"].to_string()))
    })
    .await?;
    operator.kill().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;
    let job_manager = orders.pod("jobmanager").await?;
    operator.start().await?;

    let restored = orders.ready().await?.job_status.and_then(|job| job.upgrade_savepoint_path).unwrap_or_default();
    let savepoints = orders.savepoints().await?;
    ensure!(matches!(&*savepoints, [only] if restored.ends_with(only)), "it took {savepoints:?} and used {restored}");
    let snapshots = namespace.api::<FlinkStateSnapshot>().list(&ListParams::default()).await?.items;
    ensure!(snapshots.len() == 1, "{} FlinkStateSnapshots record the savepoint", snapshots.len());
    let jobs = jobs(&orders).await?;
    ensure!(jobs == json!([{ "id": orders.job_id().await?, "status": "RUNNING" }]), "Flink has {jobs}");
    orders.ensure_job_manager_is(&job_manager).await?;
    orders.goes_on::<2>(Continuity::Exact).await
}

async fn jobs(cluster: &Deployment<'_>) -> Result<Value> {
    Ok(cluster.rest(Method::GET, "/jobs", None).await?["jobs"].take())
}

async fn set_finalizers(namespace: &Namespace, finalizers: Value) -> Result<()> {
    let patch = Patch::Merge(json!({ "metadata": { "finalizers": finalizers } }));
    namespace.api::<apps::Deployment>().patch("orders", &PatchParams::default(), &patch).await?;
    Ok(())
}
