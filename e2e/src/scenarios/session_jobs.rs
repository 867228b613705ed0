//! FlinkSessionJobs, with their jar in a real S3 server.

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, TryStreamExt};
use kube::api::{WatchEvent, WatchParams};
use serde_json::json;
use weir_api::{JobState, LifecycleState, UpgradeMode};
use weir_e2e::object_store::{SECRET, SessionJob, submit, upload_jar, with_object_store};
use weir_e2e::{Continuity, Flink, Manifest, Namespace, Operator, Scenario};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("session_jobs::share_a_cluster_through_upgrades_and_a_failover", async |namespace| {
            with_object_store(namespace, async || share_a_cluster(namespace).await).await
        })
        .showing(&["by FlinkSessionJobs"]),
        Scenario::new("session_jobs::a_new_resource_adopts_the_job_that_its_namesake_left", async |namespace| {
            with_object_store(namespace, async || adopt(namespace).await).await
        })
        .showing(&["by directly submitted jobs"]),
        Scenario::new("session_jobs::say_what_they_wait_for_and_never_start_over", async |namespace| {
            with_object_store(namespace, async || say_what_they_wait_for(namespace).await).await
        }),
    ]
}

async fn share_a_cluster(namespace: &Namespace) -> Result<()> {
    let shared = namespace.deploy(cluster(namespace, Flink::V2_3).highly_available()).await?;
    shared.ready().await?;
    upload_jar(namespace, &shared).await?;
    let (orders, clicks) = (submit(namespace, "orders").await?, submit(namespace, "clicks").await?);
    orders.started().await?;
    clicks.started().await?;

    orders.patch(json!({ "job": { "args": ["--name", "orders", "--rate", "20"] } })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;
    let version = orders.get().await?.metadata.resource_version.unwrap_or_default();
    orders.patch(json!({ "restartNonce": 1, "job": { "upgradeMode": UpgradeMode::LastState } })).await?;
    let next = state_after_running(&orders, &version).await?;
    ensure!(next == JobState::Cancelling, "the job went from RUNNING to {next}");
    orders.ready().await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    ensure!(shared.savepoints().await?.len() == 1, "each upgrade took a savepoint");
    clicks.started().await?;

    let id = async |job: &SessionJob<'_>| anyhow::Ok(job.ready().await?.job_status.and_then(|job| job.job_id));
    let ids = (id(&orders).await?, id(&clicks).await?);
    shared.kill("jobmanager").await?;
    orders.goes_on::<4>(Continuity::FromCheckpoint).await?;
    clicks.goes_on::<2>(Continuity::FromCheckpoint).await?;
    ensure!(ids == (id(&orders).await?, id(&clicks).await?), "a recovered job was submitted again");

    shared.delete().await?;
    shared.explains("Stalled", "DeletionBlocked", &["clicks, orders"]).await?;
    orders.delete().await?;
    clicks.delete().await?;
    Ok(())
}

/// The first other state that is stored after this resource version, however briefly.
async fn state_after_running(job: &SessionJob<'_>, version: &str) -> Result<JobState> {
    let only = WatchParams::default().fields(&format!("metadata.name={}", job.name)).timeout(180);
    let mut changes = job.api().watch(&only, version).await?.boxed_local();
    while let Some(change) = changes.try_next().await? {
        if let WatchEvent::Modified(job) = change
            && let Some(state) = job.status.and_then(|it| it.job_status?.state).filter(|it| *it != JobState::Running)
        {
            return Ok(state);
        }
    }
    bail!("the job is still RUNNING")
}

async fn say_what_they_wait_for(namespace: &Namespace) -> Result<()> {
    let orders = submit(namespace, "orders").await?;
    orders.reports("Reconciling", "ClusterMissing").await?;
    let shared = namespace.deploy(cluster(namespace, Flink::V1_20)).await?;
    let message = orders.reports("Stalled", "SubmissionFailed").await?;
    ensure!(message.contains("counter.jar") && !message.contains(SECRET), "it does not name the missing jar");
    upload_jar(namespace, &shared).await?;
    orders.reports("Ready", "Running").await?;
    orders.started().await?;

    orders.patch(json!({ "job": { "jarURI": "s3://jars/absent.jar" } })).await?;
    let message = orders.reports("Stalled", "PreflightFailed").await?;
    ensure!(message.contains("absent.jar") && !message.contains(SECRET), "it does not name the missing jar");
    namespace.counts_on::<1>("orders").await?;

    orders.patch(json!({ "job": { "jarURI": "s3://jars/counter.jar", "args": ["--throw-in-main"] } })).await?;
    let message = orders.reports("Stalled", "SubmissionFailed").await?;
    ensure!(message.contains("main was asked to throw"), "it does not name the exception");
    orders.patch(json!({ "job": { "args": ["--name", "orders"], "state": "suspended" } })).await?;
    ensure!(orders.ready().await?.lifecycle_state == Some(LifecycleState::Suspended), "it is not suspended");
    orders.patch(json!({ "job": { "state": "running" } })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;

    orders
        .patch(json!({ "flinkConfiguration": { "kubernetes.operator.weir.recovery.from-storage": "false" } }))
        .await?;
    orders.ready().await?;
    shared.kill("jobmanager").await?;
    let message = orders.reports("Stalled", "Missing").await?;
    ensure!(message.contains("set spec.job.initialSavepointPath to \"file:"), "it names no restore point");
    let jobs = shared.rest(http::Method::GET, "/jobs", None).await?["jobs"].take();
    ensure!(jobs == json!([]), "a stateful job was submitted again: {jobs}");

    let fresh = json!({ "restartNonce": 1, "job": { "upgradeMode": UpgradeMode::Stateless } });
    orders.patch(fresh).await?;
    orders.ready().await?;
    orders.goes_on::<3>(Continuity::StartedOver).await?;
    orders.delete().await?;
    shared.delete().await
}

async fn adopt(namespace: &Namespace) -> Result<()> {
    let shared = namespace.deploy(cluster(namespace, Flink::V1_20)).await?;
    shared.ready().await?;
    upload_jar(namespace, &shared).await?;
    let abandon = async |job: &SessionJob<'_>| {
        let id = job.ready().await?.job_status.and_then(|job| job.job_id).unwrap_or_default();
        let operator = Operator::new(namespace);
        // A running operator would put the finalizer back.
        operator.stop().await?;
        let removal = async {
            namespace
                .kubectl(r#"patch flinksessionjob orders --type merge -p {"metadata":{"finalizers":null}}"#)
                .await?;
            job.delete().await?;
            job.gone().await
        };
        removal.await.and(operator.start().await).map(|()| id)
    };
    let orders = submit(namespace, "orders").await?;
    orders.started().await?;
    let first = abandon(&orders).await?;

    let orders = submit(namespace, "orders").await?;
    orders.recovers::<2>(Continuity::Exact).await?;
    orders.event("JobAdopted", &first).await?;

    let second = abandon(&orders).await?;
    shared.delete().await?;
    shared.explains("Stalled", "DeletionBlocked", &["directly", &second]).await?;
    shared.rest(http::Method::PATCH, &format!("/jobs/{second}?mode=cancel"), None).await?;
    shared.gone().await
}

fn cluster(namespace: &Namespace, flink: Flink) -> Manifest {
    namespace.session("shared", flink).config("taskmanager.numberOfTaskSlots", "3")
}
