//! Every minor release of Flink, and what only some of them do.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use weir_api::UpgradeMode;
use weir_e2e::object_store::{submit, upload_jar, with_object_store};
use weir_e2e::{Continuity, Deployment, Flink, MAIN_CONTAINER, Namespace, Progress, Scenario, exec, wait_for};

const RUN_MAIN: &str = "kubernetes.operator.weir.preflight.run-main";

pub fn scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for flink in Flink::ALL {
        let name = |what| format!("matrix::{}::{what}", flink.version());
        scenarios.push(Scenario::new(name("application"), async move |namespace| application(namespace, flink).await));
        scenarios.push(Scenario::new(name("session_job"), async move |namespace| {
            with_object_store(namespace, async || session_job(namespace, flink).await).await
        }));
    }
    scenarios.extend([
        Scenario::new("matrix::state_goes_through::v1_20::v2_0::v2_1::v2_2::v2_3", version_upgrades),
        Scenario::new("matrix::parallelism_overrides_arrive_between::v1_16::v1_17", parallelism_overrides),
        Scenario::new("matrix::a_remote_jar_is_refused::v1_18", remote_jar),
        Scenario::new("matrix::the_old_tls_key_is_ignored::v2_0", old_tls_key),
        Scenario::new("matrix::an_old_result_does_not_stop_the_next_cluster::v2_3", old_result),
    ]);
    scenarios
}

async fn application(namespace: &Namespace, flink: Flink) -> Result<()> {
    let manifest = namespace.application("orders", flink, &[]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::Savepoint)).await?;
    orders.started().await?;
    runs_on(&orders, flink).await?;

    // This takes all of the companion: the jar, the graph, a listing and a checkpoint's metadata.
    let args = json!({ "args": ["--name", "orders", "--count-uid", "total"] });
    orders.patch(json!({ "job": args, "flinkConfiguration": { RUN_MAIN: "true" } })).await?;
    orders.explains("Stalled", "PreflightFailed", &["would take the state of \"count"]).await?;

    orders.patch(json!({ "restartNonce": 1, "job": { "args": ["--name", "orders"] } })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;

    let slots = json!({ "taskmanager.numberOfTaskSlots": "2", RUN_MAIN: null });
    let job = json!({ "upgradeMode": UpgradeMode::LastState, "parallelism": 2 });
    orders.patch(json!({ "job": job, "flinkConfiguration": slots })).await?;
    orders.ready().await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    ensure!(orders.vertex("work").await?["parallelism"] == 2, "the old job graph still runs");
    ensure!(orders.savepoints().await?.len() == 1, "the last-state upgrade took a savepoint");

    orders.delete().await?;
    namespace.emptied().await?;
    let mut warnings = namespace.events().await?;
    warnings
        .retain(|it| it.type_.as_deref() == Some("Warning") && it.involved_object.name.as_deref() == Some("orders"));
    ensure!(warnings.iter().all(|it| it.reason.as_deref() == Some("PreflightFailed")), "it warned: {warnings:?}");
    Ok(())
}

async fn session_job(namespace: &Namespace, flink: Flink) -> Result<()> {
    let shared = namespace.deploy(namespace.session("shared", flink)).await?;
    shared.ready().await?;
    upload_jar(namespace, &shared).await?;
    let orders = submit(namespace, "orders").await?;
    orders.started().await?;

    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;
    orders.patch(json!({ "restartNonce": 2, "job": { "upgradeMode": UpgradeMode::LastState } })).await?;
    orders.ready().await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;

    orders.delete().await?;
    orders.gone().await?;
    shared.delete().await
}

async fn version_upgrades(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::LastState)).await?;
    orders.started().await?;
    move_to::<2>(&orders, Flink::V2_0).await?;
    move_to::<3>(&orders, Flink::V2_1).await?;
    move_to::<4>(&orders, Flink::V2_2).await?;
    move_to::<5>(&orders, Flink::V2_3).await?;
    orders.ensure_never_failed().await
}

async fn move_to<const RUN: usize>(job: &Deployment<'_>, flink: Flink) -> Result<()> {
    job.patch(flink.spec()).await?;
    runs_on(job, flink).await?;
    job.goes_on::<RUN>(Continuity::Exact).await
}

async fn runs_on(cluster: &Deployment<'_>, flink: Flink) -> Result<()> {
    let release = cluster.ready().await?.cluster_info.and_then(|mut info| info.remove("flink-version"));
    let expected = format!("{}.", flink.minor());
    ensure!(release.as_ref().is_some_and(|it| it.starts_with(&expected)), "it reports Flink {release:?}");
    Ok(())
}

async fn parallelism_overrides(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_17, &[]).config("taskmanager.numberOfTaskSlots", "2");
    let orders = namespace.deploy(manifest).await?;
    orders.ready().await?;
    let work = orders.vertex("work").await?["id"].as_str().context("the vertex has no id")?.to_owned();

    let overrides = json!({ "pipeline.jobvertex-parallelism-overrides": format!("{work}:2") });
    orders.patch(json!({ "flinkConfiguration": overrides })).await?;
    orders.ready().await?;
    ensure!(orders.vertex("work").await?["parallelism"] == 2, "1.17 ignores the overrides");

    orders.patch(Flink::V1_16.spec()).await?;
    runs_on(&orders, Flink::V1_16).await?;
    ensure!(orders.vertex("work").await?["parallelism"] == 1, "1.16 reads the overrides after all");
    Ok(())
}

async fn remote_jar(namespace: &Namespace) -> Result<()> {
    let remote = json!({ "job": { "jarURI": "file:///opt/flink/examples/counter.jar" } });
    let manifest = namespace.application("orders", Flink::V1_18, &[]).with(remote);

    // Flink's own verdict, had by passing 1.18 off as 1.19.
    namespace.deploy(manifest.clone().with(json!({ "flinkVersion": Flink::V1_19.version() }))).await?;
    wait_for("Flink refuse the jar", async || {
        Ok(Progress::when(!namespace.logged(r#"Only "local" is supported"#).is_empty(), "no such line"))
    })
    .await?;
    namespace.deployment("orders").delete().await?;
    namespace.emptied().await?;

    let refusal = namespace.deploy(manifest).await.err().context("the manifest was admitted")?.to_string();
    ensure!(refusal.contains("spec.job.jarURI") && refusal.contains("local://"), "it was refused for: {refusal}");
    Ok(())
}

/// With no key store, neither Flink nor Weir could speak TLS.
async fn old_tls_key(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V2_0, &[]).config("security.ssl.enabled", "true");
    let orders = namespace.deploy(manifest).await?;
    namespace.checkpointed_runs::<1>("orders").await?;
    orders.ready().await.map(drop)
}

/// A result stays "dirty" when its JobManager is removed between the application's end and its clean-up. A cluster
/// that finds one never runs `main`.
async fn old_result(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V2_3, &["--records", "20"]).highly_available();
    let orders = namespace.deploy(manifest.config("application-result-store.delete-on-commit", "false")).await?;
    orders.reports("Ready", "Finished").await?;

    let pod = orders.pods("jobmanager").await?.pop().context("there is no JobManager")?;
    let folder = format!("/state/{}/ha/application-result-store", namespace.name);
    let result = wait_for("a clean result", async || {
        let found = exec(&pod, MAIN_CONTAINER, &["find", &folder, "-name", "*.json", "!", "-name", "*_DIRTY*"]).await?;
        Ok(found
            .trim()
            .strip_suffix(".json")
            .map_or(Progress::Waiting("none".into()), |it| Progress::Done(it.to_owned())))
    })
    .await?;
    exec(&pod, MAIN_CONTAINER, &["mv", &format!("{result}.json"), &format!("{result}_DIRTY.json")]).await?;

    orders.patch(json!({ "job": { "args": ["--name", "orders"] } })).await?;
    orders.reports("Ready", "Running").await.map(drop)
}
