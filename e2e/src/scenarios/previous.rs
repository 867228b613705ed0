//! From the last release of Weir to this build, by the steps in docs/install.md.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use weir_api::{FlinkBlueGreenDeployment, FlinkStateSnapshot, SnapshotState, UpgradeMode};
use weir_e2e::{
    CHART, Continuity, Flink, Handle, Namespace, Operator, Probe, Progress, Scenario, command, object_store, say,
    wait_for,
};

const RELEASE: &str = Operator::RELEASE;
/// An edit of this needs no restart.
const TIMEOUT: &str = "kubernetes.operator.deployment.readiness.timeout";

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("previous::helm_upgrade_restarts_nothing_and_finishes_an_upgrade::v1_20", async |namespace| {
        let values = command("helm", RELEASE, &["get", "values", RELEASE, "--output=json"]).await?;
        let outcome = upgrade(namespace).await;
        outcome.and(reinstall(namespace, CHART, serde_json::from_str(&values)?).await)
    })]
}

async fn upgrade(namespace: &Namespace) -> Result<()> {
    let previous = std::env::var("WEIR_E2E_PREVIOUS").context("WEIR_E2E_PREVIOUS is unset; use e2e/run")?;
    let settings = json!({ "flink-conf.yaml": object_store::start(namespace).await?.join("\n") });
    let values = json!({ "image": { "tag": "previous" }, "defaultConfiguration": settings });
    reinstall(namespace, &format!("{previous}/charts/weir"), values).await?;
    ensure_image(namespace, "previous").await?;

    let job = |name, mode| namespace.application(name, Flink::V1_20, &[]).upgrade_mode(mode);
    let clicks = namespace.deploy(job("clicks", UpgradeMode::LastState).highly_available().standalone()).await?;
    clicks.started().await?;
    let shared = namespace.deploy(namespace.session("shared", Flink::V1_20)).await?;
    shared.ready().await?;
    object_store::upload_jar(namespace, &shared).await?;
    let fraud = object_store::submit(namespace, "fraud").await?;
    fraud.started().await?;
    let template = json!({ "template": { "spec": job("search", UpgradeMode::Savepoint).into_spec() } });
    namespace.create::<FlinkBlueGreenDeployment>(json!({ "metadata": { "name": "search" }, "spec": template })).await?;
    let search: Handle<FlinkBlueGreenDeployment> = namespace.handle("search");
    search.started().await?;
    let of_clicks = json!({ "jobReference": { "kind": "FlinkDeployment", "name": "clicks" }, "savepoint": {} });
    namespace.create::<FlinkStateSnapshot>(json!({ "metadata": { "name": "kept" }, "spec": of_clicks })).await?;
    let kept = completed_path(namespace).await?;
    let undisturbed = pods(namespace).await?;

    let orders = namespace.deploy(job("orders", UpgradeMode::Savepoint).highly_available().freezable()).await?;
    orders.started().await?;
    // The savepoint cannot complete until the new build has taken over.
    orders.signal("taskmanager", "STOP").await?;
    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.reports("Reconciling", "Savepointing").await?;

    say("upgrading Weir");
    apply_crds(CHART).await?;
    let words = ["upgrade", RELEASE, CHART, "--reset-then-reuse-values", "--wait", "--set=image.tag=dev"];
    command("helm", RELEASE, &words).await?;
    Operator::new(namespace).settled().await?;
    ensure_image(namespace, "dev").await?;

    orders.signal("taskmanager", "CONT").await?;
    orders.goes_on::<2>(Continuity::Exact).await?;
    orders.ready().await?;
    let savepoints = orders.savepoints().await?;
    ensure!(savepoints.len() == 2, "beside the one that was kept, the upgrade should have taken one: {savepoints:?}");

    // Once it has observed an edit, the new build has judged all that the old one stored.
    let edit = json!({ "flinkConfiguration": { TIMEOUT: "11 min" } });
    for cluster in [&clicks, &shared] {
        cluster.patch(edit.clone()).await?;
        cluster.ready().await?;
    }
    fraud.patch(edit).await?;
    fraud.ready().await?;
    search.patch(json!({ "configuration": { "kubernetes.operator.bluegreen.abort.grace-period": "11 min" } })).await?;
    search.ready().await?;
    for name in ["clicks", "fraud", "search"] {
        namespace.counts_on::<1>(name).await?;
    }
    let mut now = pods(namespace).await?;
    now.retain(|name, _| !name.starts_with("orders"));
    ensure!(now == undisturbed, "the pods were {undisturbed:?}, and are {now:?}");
    ensure!(completed_path(namespace).await? == kept, "the snapshot has changed");

    fraud.patch(json!({ "restartNonce": 1 })).await?;
    fraud.goes_on::<2>(Continuity::Exact).await?;
    fraud.delete().await?;
    fraud.gone().await
}

async fn reinstall(namespace: &Namespace, chart: &str, values: Value) -> Result<()> {
    say(format_args!("installing {chart}"));
    let file = NamedTempFile::new()?;
    serde_json::to_writer(&file, &values)?;
    command("helm", RELEASE, &["uninstall", RELEASE, "--ignore-not-found", "--wait"]).await?;
    apply_crds(chart).await?;
    let values = format!("--values={}", file.path().display());
    command("helm", RELEASE, &["install", RELEASE, chart, "--skip-crds", "--wait", &values]).await?;
    Operator::new(namespace).settled().await?;
    Probe::new(&namespace.client, &namespace.name).until_a_webhook_answers().await
}

async fn apply_crds(chart: &str) -> Result<()> {
    let files = format!("--filename={chart}/crds");
    command("kubectl", RELEASE, &["apply", "--server-side", "--force-conflicts", &files]).await.map(drop)
}

async fn ensure_image(namespace: &Namespace, tag: &str) -> Result<()> {
    let deployments = kube::Api::<apps::Deployment>::namespaced(namespace.client.clone(), RELEASE);
    for name in ["weir-operator", "weir-webhook"] {
        let image = json!(deployments.get(name).await?.spec)["template"]["spec"]["containers"][0]["image"].take();
        ensure!(image == format!("{name}:{tag}"), "{name} runs {image}");
    }
    Ok(())
}

/// Each pod's UID, and how often its containers have restarted.
async fn pods(namespace: &Namespace) -> Result<BTreeMap<String, (Option<String>, i32)>> {
    let pods = namespace.api::<Pod>().list(&ListParams::default()).await?;
    let containers = |pod: &Pod| pod.status.clone().and_then(|status| status.container_statuses).unwrap_or_default();
    let restarts = |pod: &Pod| containers(pod).iter().map(|container| container.restart_count).sum();
    Ok(pods.iter().map(|pod| (pod.name_any(), (pod.uid(), restarts(pod)))).collect())
}

async fn completed_path(namespace: &Namespace) -> Result<Option<String>> {
    wait_for("the snapshot completed", async || {
        let status = namespace.api::<FlinkStateSnapshot>().get("kept").await?.status.unwrap_or_default();
        Ok(match status.state {
            Some(SnapshotState::Completed) => Progress::Done(status.path),
            state => Progress::Waiting(format!("{state:?}")),
        })
    })
    .await
}
