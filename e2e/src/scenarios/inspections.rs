//! An edit that could not restore the job's state is found by an inspection, and leaves the job running.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_api::UpgradeMode;
use weir_e2e::object_store::{submit, upload_jar, with_object_store};
use weir_e2e::{
    Continuity, Deployment, Flink, JAR, MAIN_CONTAINER, Manifest, Namespace, Scenario, exec, say, try_command,
};

const RUN_MAIN: &str = "kubernetes.operator.weir.preflight.run-main";
const CHECKPOINTS: &str = "execution.checkpointing.dir";
const SAVEPOINTS: &str = "execution.checkpointing.savepoint-dir";

pub fn scenarios() -> Vec<Scenario> {
    let on = |flink: Flink| {
        let name = format!("inspections::hold_bad_edits_and_pass_harmless_ones::{}", flink.version());
        Scenario::new(name, async move |namespace| bad_edits(namespace, flink).await)
    };
    let others = [
        Scenario::new("inspections::a_plan_runs_them_for_a_standalone_job::v1_20", plan),
        Scenario::new("session_jobs::are_inspected_and_outlive_their_cluster::v2_3", async |namespace| {
            with_object_store(namespace, async || session_job(namespace).await).await
        }),
    ];
    Flink::USUAL.map(on).into_iter().chain(others).collect()
}

fn args(more: &[&str]) -> Value {
    let args = [&["--name", "orders"], more].concat();
    json!({ "args": args })
}

fn with_main(more: &[&str]) -> Value {
    json!({ "job": args(more), "flinkConfiguration": { RUN_MAIN: "true" } })
}

/// Each edit, and words that its message must have.
fn mistakes(flink: Flink, storage: &str) -> Vec<(Value, Vec<String>)> {
    let config = |key: &str, value: &str| json!({ "flinkConfiguration": { key: value } });
    let job = |fields: Value| json!({ "job": fields });
    let from = |name| job(json!({ "initialSavepointPath": format!("{storage}/{name}"), "savepointRedeployNonce": 1 }));
    let (label, release) =
        (if flink == Flink::V1_20 { "v2_3" } else { "v2_2" }, format!("has Flink {}.", flink.minor()));
    let ha = json!({ "high-availability.type": "kubernetes", "high-availability.storageDir": "file:///proc/ha" });
    let downgrade = match flink {
        Flink::V1_20 => from("newer"),
        _ => Flink::V1_20.spec(),
    };
    let rows: [(Value, &[&str]); _] = [
        (job(json!({ "jarURI": "local:///opt/flink/examples/countre.jar" })), &["countre.jar", "has counter.jar"]),
        (job(json!({ "entryClass": "Countre" })), &["no class Countre", "the nearest is Counter"]),
        (job(json!({ "entryClass": "Options" })), &["Options is no public class with a public static main"]),
        (job(json!({ "jarURI": "local:///opt/flink/examples/future.jar" })), &["needs a newer Java"]),
        (json!({ "image": format!("counter-{}:dev", flink.minor()), "flinkVersion": label }), &[label, &release]),
        (config(CHECKPOINTS, "s3://bucket/checkpoints"), &[CHECKPOINTS, "has no file system", "s3"]),
        (config(SAVEPOINTS, &format!("{storage}/file/savepoints")), &[SAVEPOINTS, "cannot be written"]),
        (json!({ "flinkConfiguration": ha }), &["high-availability.storageDir cannot be written"]),
        (from("absent"), &["no _metadata at", "/absent"]),
        (downgrade, &["format version 6", "v1_20 reads none above 4"]),
        (job(json!({ "parallelism": 200 })), &["would be 200", "maximum parallelism is 128"]),
        (config("pipeline.max-parallelism", "64"), &["pipeline.max-parallelism would be 64", "is 128"]),
        (with_main(&["--throw-in-main"]), &["main throws", "main was asked to throw"]),
        (with_main(&["--count-uid", "total"]), &["state of \"count", "KiB)", "allowNonRestoredState"]),
        (with_main(&["--parallelism", "300"]), &["would be 300", "is 128"]),
    ];
    rows.map(|(edit, words)| (edit, words.iter().map(ToString::to_string).collect())).into()
}

/// The merge patch that takes `edit` back.
fn undo(base: &Value, edit: &Value) -> Value {
    match edit.as_object().filter(|_| base.is_object()) {
        Some(fields) => fields.iter().map(|(key, field)| (key.clone(), undo(&base[key], field))).collect(),
        None => base.clone(),
    }
}

async fn bad_edits(namespace: &Namespace, flink: Flink) -> Result<()> {
    let manifest = namespace.application("orders", flink, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let (base, orders) = (manifest.clone().into_spec(), namespace.deploy(manifest).await?);
    orders.started().await?;
    let (job_manager, folder) = (orders.pod("jobmanager").await?, format!("/state/{}", namespace.name));
    let events = namespace.events().await?;
    ensure!(!json!(events).to_string().contains("-inspection-"), "a first start was inspected");
    // Nothing can be made below a file. The other has the header that Flink writes from 2.1.
    let files = r"cd $0; touch file; mkdir newer; printf '\111\140\147\055\0\0\0\6\0\0\0\0\0\0\0\1' >newer/_metadata";
    exec(&job_manager, MAIN_CONTAINER, &["sh", "-c", files, &folder]).await?;

    for (edit, words) in mistakes(flink, &format!("file://{folder}")) {
        orders.patch(edit.clone()).await?;
        orders.explains("Stalled", "PreflightFailed", &Vec::from_iter(words.iter().map(String::as_str))).await?;
        namespace.counts_on::<1>("orders").await?;
        orders.patch(undo(&base, &edit)).await?;
        orders.reports("Ready", "Running").await?;
    }
    orders.ensure_job_manager_is(&job_manager).await?;
    namespace.inspections_gone().await?;

    // Another pod, another place for checkpoints, and the same jar by another path.
    let jar = format!("local://{}", JAR.replace("/examples/", "/examples/./"));
    let moved = json!({ CHECKPOINTS: format!("file://{folder}/moved") });
    let annotated = json!({ "metadata": { "annotations": { "build": "2" } } });
    goes_through::<2>(
        &orders,
        json!({ "job": { "jarURI": jar }, "flinkConfiguration": moved, "podTemplate": annotated }),
    )
    .await?;
    // One operator is new, and the one that it replaces had no state.
    goes_through::<3>(&orders, with_main(&["--work-uid", "toil"])).await?;
    let mut dropping = args(&["--source-uid", "tocks"]);
    dropping["allowNonRestoredState"] = true.into();
    goes_through::<4>(&orders, json!({ "job": dropping })).await?;
    orders.announces("StateDiscarded", "ticks").await?;

    let events = namespace.events().await?;
    ensure!(events.iter().all(|it| it.reason.as_deref() != Some("PreflightInconclusive")), "a check proved nothing");
    namespace.inspections_gone().await
}

async fn goes_through<const RUN: usize>(orders: &Deployment<'_>, edit: Value) -> Result<()> {
    let start = Instant::now();
    orders.patch(edit).await?;
    orders.until("pass its checks", |status| !json!(status.conditions).to_string().contains("\"Preflight\"")).await?;
    say(format_args!("the checks took {:.1?}", start.elapsed()));
    orders.ready().await?;
    orders.goes_on::<RUN>(Continuity::Exact).await
}

async fn plan(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).standalone().highly_available();
    let manifest = manifest.upgrade_mode(UpgradeMode::LastState);
    let orders = namespace.deploy(manifest.clone()).await?;
    orders.started().await?;
    let job_manager = orders.pod("jobmanager").await?;

    for (edit, passes, words) in [
        (json!({ "job": { "entryClass": "Countre" } }), false, "the nearest is Counter"),
        (json!({ "job": { "parallelism": 200 } }), false, "maximum parallelism is 128"),
        (with_main(&["--count-uid", "total"]), false, "state of \"count"),
        (with_main(&["--work-uid", "toil"]), true, "An inspection found nothing in its way"),
    ] {
        let (has_passed, text) = inspect(namespace, manifest.clone().with(edit)).await?;
        ensure!(has_passed == passes && text.contains(words), "the plan does not say {words:?}");
    }
    namespace.inspections_gone().await?;
    ensure!(orders.get().await?.metadata.generation == Some(1), "a plan edited the job");

    // The operator agrees.
    orders.patch(json!({ "job": { "entryClass": "Countre" } })).await?;
    orders.explains("Stalled", "PreflightFailed", &["the nearest is Counter"]).await?;
    namespace.counts_on::<1>("orders").await?;
    orders.ensure_job_manager_is(&job_manager).await
}

/// Returns whether the command succeeded, and what it printed.
async fn inspect(namespace: &Namespace, manifest: Manifest) -> Result<(bool, String)> {
    let file = tempfile::NamedTempFile::new()?;
    let (kind, metadata) = ("FlinkDeployment", json!({ "name": "orders" }));
    let object = json!({ "apiVersion": "flink.apache.org/v1beta1", "kind": kind, "metadata": metadata, "spec": manifest.into_spec() });
    serde_json::to_writer(&file, &object)?;
    let words = ["weir", "plan", "--inspect", "-f", &file.path().to_string_lossy()];
    let output = try_command("kubectl", &namespace.name, &words).await?;
    let text = String::from_utf8([output.stderr, output.stdout].concat())?;
    say(&text);
    Ok((output.status.success(), text))
}

async fn session_job(namespace: &Namespace) -> Result<()> {
    let shared = namespace.deploy(namespace.session("shared", Flink::V2_3)).await?;
    shared.ready().await?;
    upload_jar(namespace, &shared).await?;
    let orders = submit(namespace, "orders").await?;
    orders.started().await?;

    // The image has no plugin for S3, so its pod cannot fetch the jar.
    orders.patch(with_main(&["--rate", "20"])).await?;
    orders.announces("PreflightInconclusive", "cannot fetch the jar").await?;
    orders.recovers::<2>(Continuity::Exact).await?;

    orders
        .patch(json!({ "job": { "initialSavepointPath": "file:///state/absent", "savepointRedeployNonce": 1 } }))
        .await?;
    orders.explains("Stalled", "PreflightFailed", &["no _metadata at file:///state/absent"]).await?;
    orders
        .patch(json!({ "job": { "initialSavepointPath": null, "savepointRedeployNonce": null, "parallelism": 200 } }))
        .await?;
    orders.explains("Stalled", "PreflightFailed", &["would be 200"]).await?;
    orders.patch(json!({ "job": { "parallelism": 1 } })).await?;
    orders.reports("Ready", "Running").await?;
    namespace.counts_on::<2>("orders").await?;

    shared.kill("jobmanager").await?;
    shared.kill("taskmanager").await?;
    orders.announces("StateRecovered", "/chk-").await?;
    orders.recovers::<3>(Continuity::FromCheckpoint).await?;
    ensure!(namespace.kubectl("weir history orders").await?.contains("Revision 2"), "it has no history");

    orders.delete().await?;
    orders.gone().await?;
    shared.delete().await
}
