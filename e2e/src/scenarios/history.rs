//! A job's revisions, and the way back to one.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Flink, MAIN_CONTAINER, Namespace, Scenario, advice, command, exec, say};

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("history::leads_back_to_a_spec_and_its_state_and_outlives_the_job::v1_20", leads_back)]
}

async fn leads_back(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest.clone()).await?;
    orders.started().await?;
    let first_args = orders.get().await?.spec.job.context("it has no job")?.args;
    orders.patch(json!({ "job": { "args": ["--name", "orders", "--rate", "50"] } })).await?;
    orders.recovers::<2>(Continuity::Exact).await?;
    let history = async || -> Result<Value> {
        Ok(serde_json::from_str(&namespace.kubectl("weir history orders -o json").await?)?)
    };
    let revisions = history().await?["revisions"].take();
    let savepoint = revisions[0]["ended"]["path"].as_str().context("the first revision ended with nothing")?;
    ensure!(revisions[1]["from"] == savepoint && revisions[1]["changes"][0]["to"] == "--rate", "{revisions}");

    // The job is spared while that snapshot is gone.
    let (job_manager, folder) = (orders.pod("jobmanager").await?, savepoint.trim_start_matches("file:"));
    exec(&job_manager, MAIN_CONTAINER, &["mv", folder, &format!("{folder}.aside")]).await?;
    namespace.kubectl("weir rollback orders --with-state").await?;
    orders.explains("Stalled", "PreflightFailed", &["no _metadata", savepoint]).await?;
    namespace.counts_on::<2>("orders").await?;
    exec(&job_manager, MAIN_CONTAINER, &["mv", &format!("{folder}.aside"), folder]).await?;
    let [first, second, third] = namespace.checkpointed_runs("orders").await?;
    ensure!(third.continuity_from(&first) == Continuity::Exact && third.restored < second.count, "{third:?}");
    ensure!(orders.get().await?.spec.job.context("it has no job")?.args == first_args, "the spec is not the first");

    orders.reports("Ready", "Running").await?;
    namespace.kubectl("weir rollback orders --to 2 --wait").await?;
    orders.goes_on::<4>(Continuity::Exact).await?;

    orders.notes_a_checkpoint().await?;
    orders.delete().await?;
    namespace.emptied().await?;
    say(namespace.kubectl("weir history orders").await?);
    let revisions = history().await?["revisions"].take();
    let last =
        revisions[3]["ended"]["path"].as_str().with_context(|| format!("the last ending is missing: {revisions}"))?;

    let orders = namespace.deploy(manifest).await?;
    let warning = orders.announces("StateDiscarded", last).await?;
    orders.recovers::<5>(Continuity::StartedOver).await?;
    let is_new = |word: &&str| !["-n", &namespace.name].contains(word);
    let words: Vec<_> = advice::kubectl(&warning)?.into_iter().filter(is_new).chain(["--wait"]).collect();
    command("kubectl", &namespace.name, &words).await?;
    let [.., deleted, _, restored] = namespace.checkpointed_runs::<6>("orders").await?;
    let continuity = restored.continuity_from(&deleted);
    ensure!(matches!(continuity, Continuity::Exact | Continuity::FromCheckpoint), "{restored:?} follows {deleted:?}");
    Ok(())
}
