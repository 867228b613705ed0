//! A job that cannot restore its state says why at once, and each way out keeps that state.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Deployment, Flink, Manifest, Namespace, Scenario, advice, try_command};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("restores::a_renamed_uid_in_a_savepoint_with_ha", async |namespace| {
            let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available();
            renamed_uid(namespace, manifest.upgrade_mode(UpgradeMode::Savepoint), Continuity::Exact).await
        })
        .showing(&["Flink cannot set the job up"]),
        Scenario::new("restores::a_renamed_uid_in_a_standalone_jobs_last_state", async |namespace| {
            let manifest = namespace.application("orders", Flink::V1_20, &[]).highly_available().standalone();
            renamed_uid(namespace, manifest.upgrade_mode(UpgradeMode::LastState), Continuity::FromCheckpoint).await
        }),
        Scenario::new("restores::a_mistyped_path_can_be_undone", mistyped_path),
        Scenario::new("restores::a_rollback_names_the_directory_that_cannot_be_written", rolled_back),
    ]
}

fn source_uid(uid: &str) -> Value {
    json!({ "job": { "args": ["--name", "orders", "--source-uid", uid] } })
}

async fn renamed_uid(namespace: &Namespace, manifest: Manifest, expected: Continuity) -> Result<()> {
    let orders = namespace.deploy(manifest.with(source_uid("ticks"))).await?;
    orders.started().await?;

    let message = cannot_map_state(&orders).await?;
    let first = message.lines().nth(1).unwrap_or_default();
    ensure!(first.contains("revert the edit of spec.job.args"), "the first way out is {first:?}");
    let why = namespace.kubectl("weir why orders").await?;
    ensure!(why.contains(first) && !why.contains("None is needed"), "{why}");
    let restart = try_command("kubectl", &namespace.name, &["weir", "restart", "orders", "--dry-run=client"]).await?;
    let effect = String::from_utf8_lossy(&restart.stderr);
    ensure!(effect.contains("is not running") && !effect.contains("stops with"), "{effect}");

    let mut edited = orders.get().await?;
    (edited.spec.restart_nonce, edited.status, edited.metadata.managed_fields) = (Some(1), None, None);
    let file = tempfile::NamedTempFile::new()?;
    serde_json::to_writer(&file, &edited)?;
    let plan = namespace.kubectl(&format!("weir plan -f {}", file.path().display())).await?;
    ensure!(plan.contains("restarts from file:") && !plan.contains("new savepoint"), "{plan}");

    // This edit restarts nothing, so the cause has to stay.
    orders.patch(json!({ "flinkConfiguration": { "kubernetes.operator.savepoint.history.max.count": "5" } })).await?;
    let status = orders.until("observe the edit", |_| true).await?;
    ensure!(status.error.is_some_and(|error| error.contains("operator")), "an idle edit cleared the error");

    orders.patch(source_uid("ticks")).await?;
    orders.recovers::<2>(expected).await?;

    cannot_map_state(&orders).await?;
    orders.patch(json!({ "job": { "allowNonRestoredState": true } })).await?;
    orders.recovers::<3>(expected).await
}

async fn cannot_map_state(orders: &Deployment<'_>) -> Result<String> {
    orders.notes_a_checkpoint().await?;
    orders.patch(source_uid("tocks")).await?;
    let words = ["IllegalStateException", "spec.job.allowNonRestoredState", "state is safe in file:"];
    orders.explains("Stalled", "JobFailed", &words).await
}

async fn mistyped_path(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V2_3, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest.unchecked()).await?;
    orders.started().await?;

    let restore = ["weir", "restore", "orders", "--from", "file:///state/absent"];
    orders.notes_a_checkpoint().await?;
    let output = try_command("kubectl", &namespace.name, &restore).await?;
    let warnings = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && warnings.contains("--savepoint-first"), "restore said {warnings:?}");
    let given_up = orders.announces("StateDiscarded", "/chk-").await?;
    orders.explains("Stalled", "JobFailed", &["/state/absent"]).await?;

    // A second slip must not take the place of the state.
    namespace.kubectl("weir restore orders --from file:///state/missing").await?;
    let message = orders.explains("Stalled", "JobFailed", &["/state/missing", advice::path(&given_up)?]).await?;
    orders.patch(advice::redeploy(&message)?).await?;
    orders.recovers::<2>(Continuity::FromCheckpoint).await?;

    let [_, before] = namespace.checkpointed_runs("orders").await?;
    let output = try_command("kubectl", &namespace.name, &[&restore[..], &["--savepoint-first"]].concat()).await?;
    let savepoint = String::from_utf8_lossy(&output.stderr);
    orders.explains("Stalled", "JobFailed", &["/state/absent"]).await?;
    namespace.kubectl(&format!("weir restore orders --from {} --wait", advice::path(&savepoint)?)).await?;
    let [_, _, after] = namespace.checkpointed_runs("orders").await?;
    ensure!(after.lineage == before.lineage && after.restored >= before.count, "{after:?} is behind {before:?}");
    Ok(())
}

async fn rolled_back(namespace: &Namespace) -> Result<()> {
    let manifest = namespace
        .application("orders", Flink::V1_20, &[])
        .highly_available()
        .upgrade_mode(UpgradeMode::Savepoint)
        .config("kubernetes.operator.deployment.rollback.enabled", "true");
    let orders = namespace.deploy(manifest.unchecked()).await?;
    orders.started().await?;

    let edit = json!({
        "execution.checkpointing.dir": "file:///nope/ck",
        "kubernetes.operator.deployment.readiness.timeout": "45s",
    });
    orders.patch(json!({ "flinkConfiguration": edit })).await?;
    orders.explains("Stalled", "JobFailed", &["/nope/ck", "directories"]).await?;
    orders.event("Rollback", "/nope/ck").await?;
    orders.explains("Stalled", "RolledBack", &["/nope/ck"]).await?;
    orders.goes_on::<2>(Continuity::Exact).await
}
