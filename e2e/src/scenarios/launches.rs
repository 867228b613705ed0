//! Jobs that Flink starts otherwise than it was asked to: at another size, or under another id.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};
use weir_api::UpgradeMode;
use weir_e2e::object_store::{SessionJob, submit, upload_jar, with_object_store};
use weir_e2e::{Continuity, Deployment, Flink, Manifest, Namespace, Progress, Scenario, wait_for};

const OVERRIDES: &str = "pipeline.jobvertex-parallelism-overrides";
const SCHEDULER: &str = "jobmanager.scheduler";
const IGNORED: &str = "ParallelismOverridesIgnored";

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("launches::an_applications_dropped_overrides_are_reported_or_applied", application_overrides),
        Scenario::new("launches::a_session_jobs_dropped_overrides_are_reported_or_applied", async |namespace| {
            with_object_store(namespace, async || session_job_overrides(namespace).await).await
        }),
        Scenario::new("launches::a_renamed_stateful_job_stalls_until_its_name_is_constant", renamed_stateful),
        Scenario::new("launches::a_renamed_stateless_job_is_followed", renamed_stateless),
    ]
}

async fn application_overrides(namespace: &Namespace) -> Result<()> {
    let manifest = roomy(namespace.application("orders", Flink::V2_3, &[])).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;

    orders.patch(json!({ "flinkConfiguration": { OVERRIDES: two_tasks(&orders.vertex("work").await?)? } })).await?;
    let message = orders.reports("Ready", "Running").await?;
    ensure!(orders.vertex("work").await?["parallelism"] == 1, "this Flink applies the overrides after all");
    ensure!(message.contains(SCHEDULER), "the status does not name the cure");
    orders.event(IGNORED, SCHEDULER).await?;
    orders.goes_on::<2>(Continuity::Exact).await?;

    orders.patch(json!({ "flinkConfiguration": { SCHEDULER: "adaptive" } })).await?;
    ensure!(orders.reports("Ready", "Running").await? == "The job is running", "the warning stays");
    orders.event("Scaling", "overrides").await?;
    orders.works_with(2).await?;
    keeps_its_lineage(namespace, 3).await
}

async fn session_job_overrides(namespace: &Namespace) -> Result<()> {
    let shared = namespace.deploy(roomy(namespace.session("shared", Flink::V2_3))).await?;
    shared.ready().await?;
    upload_jar(namespace, &shared).await?;
    let orders = submit(namespace, "orders").await?;
    orders.started().await?;

    // The scheduler is the cluster's to choose, so the job's own entry changes nothing.
    let overrides = two_tasks(&work(&shared, &orders).await?)?;
    orders.patch(json!({ "flinkConfiguration": { OVERRIDES: overrides, SCHEDULER: "adaptive" } })).await?;
    orders.event(IGNORED, SCHEDULER).await?;
    ensure!(work(&shared, &orders).await?["parallelism"] == 1, "this Flink applies the overrides after all");
    orders.goes_on::<2>(Continuity::Exact).await?;

    orders.patch(json!({ "job": { "state": "suspended" }, "flinkConfiguration": { SCHEDULER: null } })).await?;
    orders.reports("Ready", "Suspended").await?;
    shared.patch(json!({ "flinkConfiguration": { SCHEDULER: "adaptive" } })).await?;
    shared.ready().await?;
    orders.patch(json!({ "job": { "state": "running" } })).await?;
    orders.event("Scaling", "overrides").await?;
    wait_for("a parallelism of 2", async || {
        let parallelism = work(&shared, &orders).await?["parallelism"].take();
        Ok(Progress::when(parallelism == 2, parallelism.to_string()))
    })
    .await?;
    keeps_its_lineage(namespace, 3).await?;

    orders.delete().await?;
    orders.gone().await?;
    shared.delete().await
}

async fn renamed_stateful(namespace: &Namespace) -> Result<()> {
    let orders = renaming(namespace, UpgradeMode::Savepoint).await?;
    let own = orders.job_id().await?;
    orders.until("note a checkpoint", |status| json!(status.cluster_info).to_string().contains("/chk-")).await?;

    orders.kill("jobmanager").await?;
    orders.goes_on::<2>(Continuity::StartedOver).await?;
    let message = orders.reports("Stalled", "JobIdChanged").await?;
    let stray = only_job(&orders).await?;
    ensure!(stray != own && orders.job_id().await? == own, "job {own} is now {stray}");
    for expected in [stray, format!("/{own}/chk-"), "constant name".into()] {
        ensure!(message.contains(&expected), "the status does not name {expected}");
    }

    orders.patch(json!({ "job": { "args": ["--name", "orders"] } })).await?;
    orders.reports("Ready", "Running").await?;
    let [first, _, resumed] = namespace.checkpointed_runs("orders").await?;
    let continuity = resumed.continuity_from(&first);
    ensure!(matches!(continuity, Continuity::FromCheckpoint | Continuity::Exact), "it went on as {continuity:?}");

    orders.kill("jobmanager").await?;
    orders.goes_on::<4>(Continuity::FromCheckpoint).await?;
    orders.reports("Ready", "Running").await?;
    ensure!(only_job(&orders).await? == own, "a job with a constant name was not recovered");
    Ok(())
}

async fn renamed_stateless(namespace: &Namespace) -> Result<()> {
    let orders = renaming(namespace, UpgradeMode::Stateless).await?;
    let own = orders.job_id().await?;

    orders.kill("jobmanager").await?;
    orders.event("JobIdChanged", &own).await?;
    orders.goes_on::<2>(Continuity::StartedOver).await?;
    orders.ready().await?;
    let followed = orders.job_id().await?;
    ensure!(followed != own && followed == only_job(&orders).await?, "the status has job {followed}");

    orders.delete().await?;
    namespace.emptied().await
}

/// A running job whose `main` gives it a new name each time.
async fn renaming(namespace: &Namespace, mode: UpgradeMode) -> Result<Deployment<'_>> {
    let manifest = namespace.application("orders", Flink::V2_3, &["--unique-name"]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(mode)).await?;
    orders.started().await?;
    Ok(orders)
}

async fn only_job(cluster: &Deployment<'_>) -> Result<String> {
    let jobs = cluster.rest(Method::GET, "/jobs/overview", None).await?["jobs"].take();
    let only = jobs[0]["jid"].as_str().filter(|_| jobs[1].is_null());
    only.map(Into::into).with_context(|| format!("Flink lists {jobs}"))
}

fn roomy(manifest: Manifest) -> Manifest {
    manifest
        .config("taskmanager.numberOfTaskSlots", "2")
        .config("jobmanager.adaptive-scheduler.scaling-interval.min", "0s")
}

fn two_tasks(vertex: &Value) -> Result<String> {
    Ok(format!("{}:2", vertex["id"].as_str().context("the vertex has no id")?))
}

/// A session job's `work` vertex, or null while it has none.
async fn work(cluster: &Deployment<'_>, job: &SessionJob<'_>) -> Result<Value> {
    let id = job.ready().await?.job_status.and_then(|job| job.job_id).context("the status has no job id")?;
    let job = cluster.rest(Method::GET, &format!("/jobs/{id}"), None).await?;
    let mut vertices = job["vertices"].as_array().into_iter().flatten();
    Ok(vertices
        .find(|it| it["name"].as_str().is_some_and(|name| name.starts_with("work")))
        .cloned()
        .unwrap_or_default())
}

/// A rescale may come before or after the tasks first start, so there may be a run more than `least`.
async fn keeps_its_lineage(namespace: &Namespace, least: usize) -> Result<()> {
    wait_for("the job count on", async || Ok(Progress::when(namespace.runs("orders").len() >= least, "no output")))
        .await?;
    let runs = namespace.runs("orders");
    ensure!(runs.iter().all(|run| run.lineage == runs[0].lineage), "the job lost its state: {runs:#?}");
    Ok(())
}
