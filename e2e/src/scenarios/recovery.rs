//! Jobs that lose their JobManager, their tasks or their namespace.

use anyhow::{Result, ensure};
use http::Method;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::DeleteParams;
use serde_json::json;
use weir_api::{Condition, JobState, UpgradeMode};
use weir_e2e::{Continuity, Flink, Namespace, Operator, Progress, Scenario, advice, say, wait_for};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("recovery::with_ha_a_job_outlives_its_job_manager", with_ha)
            .showing(&["The JobManager's pod died"]),
        Scenario::new("recovery::without_ha_the_status_names_the_way_back", without_ha).showing(&[
            "without HA lost its Deployment",
            "without HA restarted",
            "has not responded",
        ]),
        Scenario::new("recovery::a_job_that_is_left_down_says_how_to_start_it", left_down).showing(&[
            "recovery.enabled` is off",
            "failed permanently",
            "A task or TaskManager failed",
            "restarted too often",
        ]),
        Scenario::new("recovery::a_job_that_ended_unseen_names_its_last_checkpoint", ended_unseen)
            .showing(&["before Weir saw either"]),
        Scenario::new("recovery::a_finished_job_without_ha_does_not_run_again", finished),
    ]
}

async fn with_ha(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;

    orders.kill("jobmanager").await?;
    orders.explains("Reconciling", "JobManagerStarting", &["JobManager to start"]).await?;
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
    let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest.checkpointed_by_hand().freezable().without_search()).await?;
    orders.checkpoint::<1>().await?;

    orders.signal("jobmanager", "STOP").await?;
    orders.explains("Reconciling", "Unreachable", &["REST API cannot be used"]).await?;
    orders.signal("jobmanager", "CONT").await?;
    orders.reports("Ready", "Running").await?;

    delete_job_manager_deployment(namespace).await?;
    let message = orders.explains("Stalled", "UpgradeFailed", &["high availability is off"]).await?;
    ensure!(namespace.api::<apps::Deployment>().get_opt("orders").await?.is_none(), "it started a cluster regardless");
    orders.patch(advice::redeploy(&message)?).await?;
    orders.checkpoint::<2>().await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;

    orders.kill("jobmanager").await?;
    orders.kill("taskmanager").await?;
    let message = orders.announces("StateRewound", "no high availability").await?;
    orders.reports("Ready", "Running").await?;
    wait_for("the job count", async || Ok(Progress::when(namespace.runs("orders").len() == 3, "no output"))).await?;
    orders.patch(advice::redeploy(&message)?).await?;
    orders.checkpoint::<4>().await?;
    let [_, lost, _, resumed] = namespace.checkpointed_runs("orders").await?;
    ensure!(resumed.restored == lost.checkpointed, "{resumed:?} is not from the checkpoint of {lost:?}");
    Ok(())
}

async fn left_down(namespace: &Namespace) -> Result<()> {
    const RECOVERY: &str = "kubernetes.operator.jm-deployment-recovery.enabled";
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available();
    let manifest = manifest.config(RECOVERY, "false").config("restart-strategy.type", "none");
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;

    orders.kill("taskmanager").await?;
    orders.explains("Stalled", "JobFailed", &["The job failed with ", "restartNonce", "/chk-"]).await?;
    orders.patch(json!({ "restartNonce": 1, "flinkConfiguration": { "restart-strategy.type": null } })).await?;
    orders.recovers::<2>(Continuity::FromCheckpoint).await?;

    delete_job_manager_deployment(namespace).await?;
    orders.explains("Stalled", "Missing", &[RECOVERY, "restartNonce"]).await?;
    let check = "kubernetes.operator.cluster.health-check";
    let health =
        json!({ RECOVERY: null, format!("{check}.enabled"): "true", format!("{check}.restarts.threshold"): "0" });
    orders.patch(json!({ "restartNonce": 2 })).await?;
    orders.recovers::<3>(Continuity::FromCheckpoint).await?;

    orders.patch(json!({ "flinkConfiguration": health })).await?;
    wait_for("the health check's first reading", async || {
        // That is stored only with some other change.
        let edit = json!({ "kubernetes.operator.savepoint.history.max.count": fastrand::u16(1..).to_string() });
        orders.patch(json!({ "flinkConfiguration": edit })).await?;
        Ok(Progress::when(json!(orders.ready().await?.cluster_info).to_string().contains("Health"), "none"))
    })
    .await?;
    let first = orders.pod("jobmanager").await?;
    orders.kill("taskmanager").await?;
    orders.event("JobException", "Exception").await?;
    orders.explains("Reconciling", "Restarting", &["recovering from", "Exception"]).await?;
    orders.event("RestartUnhealthyJob", "restart").await?;
    wait_for("a new cluster run the job", async || {
        let pods = orders.pods("jobmanager").await?;
        Ok(Progress::when(pods.len() == 1 && pods[0].metadata.uid != first.metadata.uid, "the old JobManager"))
    })
    .await?;
    orders.reports("Ready", "Running").await?;
    let runs = namespace.runs("orders");
    ensure!(runs.len() > 3 && runs.iter().all(|run| run.lineage == runs[0].lineage), "its runs are {runs:#?}");
    Ok(())
}

async fn ended_unseen(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available().checkpointed_by_hand();
    let orders = namespace.deploy(manifest.without_search().upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.checkpoint::<1>().await?;

    let (operator, job) = (Operator::new(namespace), format!("/jobs/{}", orders.job_id().await?));
    let unseen = async {
        operator.stop().await?;
        orders.rest(Method::PATCH, &format!("{job}?mode=cancel"), None).await?;
        wait_for("the job end", async || {
            let state =
                orders.rest(Method::GET, &format!("{job}/execution-result"), None).await?["status"]["id"].take();
            Ok(Progress::when(state == "COMPLETED", state.to_string()))
        })
        .await?;
        orders.kill("jobmanager").await
    };
    unseen.await.and(operator.start().await)?;

    let message = orders.explains("Stalled", "JobMissing", &["restarted", "/chk-1"]).await?;
    orders.patch(advice::redeploy(&message)?).await?;
    orders.checkpoint::<2>().await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await
}

/// With the operator down, so that only what it has done beforehand can keep the job from running.
async fn finished(namespace: &Namespace) -> Result<()> {
    let orders = namespace.deploy(namespace.application("orders", Flink::V2_3, &["--records", "20"])).await?;
    orders.reports("Ready", "Finished").await?;
    let jobs = orders.rest(Method::GET, "/jobs", None).await?;
    ensure!(jobs["jobs"][0]["status"] == "FINISHED", "its JobManager no longer shows it: {jobs}");

    let operator = Operator::new(namespace);
    let unseen = async {
        operator.stop().await?;
        orders.kill("jobmanager").await?;
        wait_for("the new JobManager exit", async || {
            ensure!(namespace.runs("orders").len() == 1, "the job runs again");
            let pods = orders.pods("jobmanager").await?.into_iter();
            let mut containers = pods.filter_map(|pod| pod.status?.container_statuses).flatten();
            Ok(Progress::when(containers.any(|it| it.restart_count > 0), "no exit"))
        })
        .await
    };
    unseen.await.and(operator.start().await)?;

    wait_for("the cluster gone", async || Ok(Progress::when(orders.pods("jobmanager").await?.is_empty(), "a pod")))
        .await?;
    let state = orders.ready().await?.job_status.and_then(|job| job.state);
    ensure!(state == Some(JobState::Finished) && namespace.runs("orders").len() == 1, "the job is {state:?}");

    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.reports("Ready", "Finished").await?;
    ensure!(namespace.runs("orders").len() == 2, "an edit does not run it again");
    orders.ensure_never_failed().await
}

async fn delete_job_manager_deployment(namespace: &Namespace) -> Result<()> {
    say("deleting the JobManager's Deployment");
    namespace.api::<apps::Deployment>().delete("orders", &DeleteParams::background()).await?;
    Ok(())
}
