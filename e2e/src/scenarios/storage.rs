//! Jobs whose restore point only storage can tell.

use anyhow::{Result, ensure};
use http::Method;
use serde_json::json;
use weir_api::{FlinkBlueGreenDeployment, UpgradeMode};
use weir_e2e::{
    Continuity, Deployment, Flink, MAIN_CONTAINER, Namespace, Operator, Progress, Scenario, advice, exec, wait_for,
};

const ON_CREATE: &str = "kubernetes.operator.weir.recovery.on-create";

pub fn scenarios() -> Vec<Scenario> {
    let on = |flink: Flink| {
        let name = format!("storage::a_job_outlives_its_cluster_and_its_metadata::{}", flink.version());
        Scenario::new(name, async move |namespace| losses(namespace, flink).await)
            .showing(&["found the newest snapshot"])
    };
    let others = [
        Scenario::new("storage::a_damaged_checkpoint_is_listed_and_no_older_one_taken::v1_20", damaged),
        Scenario::new("storage::a_manifest_alone_resumes_a_job_once_its_copy_has_stopped::v2_3", resumes)
            .showing(&["may have state", "still being written"]),
        Scenario::new("storage::a_blue_green_deployment_resumes_from_its_last_side::v1_20", blue_green),
    ];
    Flink::USUAL.map(on).into_iter().chain(others).collect()
}

/// Runs `steps` while the operator is away.
async fn unseen(namespace: &Namespace, steps: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
    let operator = Operator::new(namespace);
    let outcome = async {
        operator.stop().await?;
        steps().await
    };
    outcome.await.and(operator.start().await)
}

/// Deletes the cluster, and then its high-availability metadata.
async fn lose_cluster(namespace: &Namespace, name: &str) -> Result<()> {
    // The JobManager goes first, or it would fail the job for the loss of its TaskManager.
    namespace.kubectl(&format!("delete deployment --selector app={name} --cascade=orphan")).await?;
    namespace.kubectl(&format!("delete replicaset --selector app={name} --cascade=orphan")).await?;
    namespace.kubectl(&format!("delete pod --selector app={name},component=jobmanager --grace-period 1")).await?;
    namespace.kubectl(&format!("delete pod,service,configmap --selector app={name} --grace-period 1")).await.map(drop)
}

/// Leaves nothing of the job in Kubernetes.
async fn lose_everything(namespace: &Namespace, name: &str) -> Result<()> {
    unseen(namespace, async || {
        lose_cluster(namespace, name).await?;
        namespace.kubectl("delete flinkbluegreendeployment --all").await?;
        namespace.kubectl(&format!("delete flinkdeployment {name} --wait=false")).await?;
        namespace
            .kubectl(&format!(r#"patch flinkdeployment {name} --type merge -p {{"metadata":{{"finalizers":null}}}}"#))
            .await?;
        namespace.kubectl("delete configmap --selector weir.flink.apache.org/history").await?;
        namespace.emptied().await
    })
    .await
}

async fn losses(namespace: &Namespace, flink: Flink) -> Result<()> {
    let manifest = namespace.application("orders", flink, &[]).highly_available().freezable();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;
    orders.notes_a_checkpoint().await?;

    unseen(namespace, async || lose_cluster(namespace, "orders").await).await?;
    orders.announces("StateRecovered", "/chk-").await?;
    orders.recovers::<2>(Continuity::FromCheckpoint).await?;
    orders.notes_a_checkpoint().await?;

    // The savepoint completes, and takes the checkpoints with it.
    orders.signal("taskmanager", "STOP").await?;
    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.reports("Reconciling", "Savepointing").await?;
    unseen(namespace, async || {
        orders.signal("taskmanager", "CONT").await?;
        finished(&orders).await?;
        lose_cluster(namespace, "orders").await
    })
    .await?;
    orders.announces("StateRecovered", "/savepoint-").await?;
    orders.recovers::<3>(Continuity::Exact).await?;
    namespace.inspections_gone().await
}

async fn finished(orders: &Deployment<'_>) -> Result<()> {
    wait_for("the job finish", async || {
        let state = orders.rest(Method::GET, "/jobs", None).await?["jobs"][0]["status"].take();
        Ok(Progress::when(state == "FINISHED", state.to_string()))
    })
    .await
}

async fn damaged(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).standalone().checkpointed_by_hand();
    // Every piece of state is then a file of its own.
    let manifest =
        manifest.config("state.checkpoints.num-retained", "2").config("state.storage.fs.memory-threshold", "0");
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.checkpoint::<1>().await?;
    let id = orders.job_id().await?;
    orders.rest(Method::POST, &format!("/jobs/{id}/checkpoints"), Some(json!({}))).await?;
    let (shell, folder) = (namespace.shell(Flink::V1_20).await?, format!("/state/{}/checkpoints/{id}", namespace.name));
    let run =
        async |script: &str| exec(&shell, MAIN_CONTAINER, &["sh", "-ec", &format!("cd $0; {script}"), &folder]).await;
    wait_for("status name the second checkpoint", async || {
        // The newest is stored only with some other change.
        let edit = json!({ "kubernetes.operator.savepoint.history.max.count": fastrand::u16(1..).to_string() });
        orders.patch(json!({ "flinkConfiguration": edit })).await?;
        Ok(Progress::when(json!(orders.ready().await?.cluster_info).to_string().contains("/chk-2"), "the first"))
    })
    .await?;

    run("mkdir chk-3 aside; head -c 40 chk-2/_metadata >chk-3/_metadata; mv chk-2/*-* aside").await?;
    namespace.kubectl("delete deployment orders").await?;
    let words = ["older than that", "chk-3 (id 3, not whole)", "chk-2 (id 2, not whole)"];
    orders.explains("Stalled", "UpgradeFailed", &words).await?;

    run("mv aside/* chk-2").await?;
    orders.announces("StateRecovered", "/chk-2").await?;
    orders.checkpoint::<2>().await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await
}

async fn resumes(namespace: &Namespace) -> Result<()> {
    let manifest = |name| {
        let job = json!({ "job": { "args": ["--name", "orders"] } });
        namespace.application(name, Flink::V2_3, &[]).with(job).highly_available().upgrade_mode(UpgradeMode::Savepoint)
    };
    let orders = namespace.deploy(manifest("orders").config(ON_CREATE, "resume")).await?;
    orders.started().await?;
    let id = orders.job_id().await?;
    lose_everything(namespace, "orders").await?;

    let orders = namespace.deploy(manifest("orders").config(ON_CREATE, "ask")).await?;
    let message = orders.explains("Stalled", "EarlierState", &["/chk-", "to resume", "to empty"]).await?;
    orders.delete().await?;
    orders.gone().await?;

    // To storage, a job with the same id is the same job in another Kubernetes cluster.
    let from = json!({ "job": { "initialSavepointPath": advice::path(&message)? } });
    let copy = namespace.deploy(manifest("copy").config("$internal.pipeline.job-id", &id).with(from)).await?;
    namespace.checkpointed_runs::<2>("orders").await?;
    let orders = namespace.deploy(manifest("orders").config(ON_CREATE, "resume")).await?;
    orders.explains("Stalled", "RunningElsewhere", &["still being written"]).await?;
    ensure!(orders.pods("jobmanager").await?.is_empty(), "a second copy was started");

    copy.delete().await?;
    orders.announces("StateRecovered", "/chk-").await?;
    orders.recovers::<3>(Continuity::FromCheckpoint).await
}

async fn blue_green(namespace: &Namespace) -> Result<()> {
    let template = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let spec = json!({ "template": { "spec": template.config(ON_CREATE, "resume").into_spec() } });
    let manifest = json!({ "metadata": { "name": "orders" }, "spec": spec });
    namespace.create::<FlinkBlueGreenDeployment>(manifest.clone()).await?;
    let orders = namespace.handle::<FlinkBlueGreenDeployment>("orders");
    orders.started().await?;

    orders
        .patch(json!({ "template": { "spec": { "job": { "args": ["--name", "orders", "--rate", "20"] } } } }))
        .await?;
    orders.ready().await?;
    namespace.deployment("orders-blue").gone().await?;
    let undo = namespace.kubectl("weir rollback orders --dry-run -o json").await?;
    let undo: serde_json::Value = serde_json::from_str(&undo)?;
    ensure!(undo["spec"] == json!({ "template": { "spec": { "job": { "args": ["--name", "orders"] } } } }), "{undo}");

    // Until then, storage cannot tell this switch from one that was given up.
    let green = namespace.deployment("orders-green");
    let (job_manager, id) = (green.pod("jobmanager").await?, green.job_id().await?);
    let highest = format!("ls -d /state/{}/checkpoints/*/chk-* | sort -t- -k3 -n | tail -2", namespace.name);
    wait_for("the new side's checkpoints overtake the old one's", async || {
        let paths = exec(&job_manager, MAIN_CONTAINER, &["sh", "-c", &highest]).await?;
        let numbers: Vec<u32> = paths.lines().filter_map(|path| path.rsplit('-').next()?.parse().ok()).collect();
        let leads = matches!(numbers[..], [old, new] if new > old + 1);
        Ok(Progress::when(leads && paths.lines().last().is_some_and(|path| path.contains(&id)), paths))
    })
    .await?;

    lose_everything(namespace, "orders-green").await?;
    namespace.create::<FlinkBlueGreenDeployment>(manifest).await?;
    namespace.deployment("orders-blue").announces("StateRecovered", "/chk-").await?;
    orders.recovers::<3>(Continuity::FromCheckpoint).await
}
