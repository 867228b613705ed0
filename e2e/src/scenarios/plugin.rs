//! `kubectl weir`, as a user runs it on a real job.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_api::{LifecycleState, UpgradeMode};
use weir_e2e::{Continuity, Flink, Namespace, Operator, Progress, Scenario, command, say, wait_for};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("plugin::shows_and_steers_a_job", steers),
        Scenario::new("plugin::believes_the_pods_while_the_operator_is_down", believes_the_pods),
    ]
}

async fn steers(namespace: &Namespace) -> Result<()> {
    let weir = async |words: &str| {
        let words: Vec<_> = ["weir"].into_iter().chain(words.split(' ')).collect();
        command("kubectl", &namespace.name, &words).await
    };
    let data =
        async |words: &str| anyhow::Ok(serde_json::from_str::<Value>(&weir(&format!("{words} -o json")).await?)?);
    let manifest = namespace.application("orders", Flink::V1_20, &[]).upgrade_mode(UpgradeMode::Savepoint);
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;

    wait_for("fresh figures", async || {
        let row = &data("status").await?["items"][0];
        let fresh = row["taskManagers"] == json!({ "source": "flink", "value": 1 })
            && row["restarts"] == json!({ "source": "flink", "value": 0 })
            && row["checkpointTime"]["value"].is_string();
        Ok(Progress::when(fresh && row["state"] == "Ready", row.to_string()))
    })
    .await?;
    let why = data("why orders").await?;
    let submitted = why["events"].as_array().is_some_and(|all| all.iter().any(|event| event["reason"] == "Submit"));
    ensure!(submitted && why["pods"].as_array().map(Vec::len) == Some(2), "the evidence is incomplete: {why}");

    let snapshot = weir("savepoint orders --wait").await?;
    let shown = weir("status orders").await?;
    ensure!(shown.contains("orders-savepoint-manual-") && shown.contains("COMPLETED"), "no savepoint in {shown}");
    say(shown);

    // Each check follows its command at once, since `--wait` must not return early.
    weir("suspend orders --wait").await?;
    let lifecycle = orders.get().await?.status.and_then(|status| status.lifecycle_state);
    ensure!(lifecycle == Some(LifecycleState::Suspended), "suspend returned at {lifecycle:?}");
    for (verb, runs) in [("resume", 2), ("restart", 3)] {
        weir(&format!("{verb} orders --wait")).await?;
        ensure!(namespace.runs("orders").len() == runs, "{verb} returned at {:?}", namespace.runs("orders"));
    }
    orders.goes_on::<3>(Continuity::Exact).await?;

    weir(&format!("restore orders --from {} --wait", snapshot.trim())).await?;
    let [first, resumed, _, restored] = namespace.checkpointed_runs("orders").await?;
    ensure!(resumed.continuity_from(&first) == Continuity::Exact, "{resumed:?} does not follow {first:?}");
    let is_from_savepoint = restored.lineage == first.lineage && (1..=first.count).contains(&restored.restored);
    ensure!(is_from_savepoint, "{restored:?} is not from the savepoint of {first:?}");
    orders.ensure_never_failed().await
}

async fn believes_the_pods(namespace: &Namespace) -> Result<()> {
    let kubectl = async |words: &str| command("kubectl", &namespace.name, &Vec::from_iter(words.split(' '))).await;
    let orders = namespace.deploy(namespace.application("orders", Flink::V1_20, &[])).await?;
    orders.ready().await?;

    let operator = Operator::new(namespace);
    let outcome = async {
        operator.stop().await?;
        let why = kubectl("weir why orders").await?;
        ensure!(why.contains("is Ready: Running") && why.contains("No operator is at work"), "{why}");

        let nowhere = json!({ "spec": { "template": { "spec": { "nodeSelector": { "pool": "absent" } } } } });
        kubectl("scale deployment orders --replicas 0").await?;
        kubectl(&format!("patch deployment orders --patch {nowhere}")).await?;
        kubectl("scale deployment orders --replicas 1").await?;
        wait_for("the plugin believe the pods", async || {
            let why = kubectl("weir why orders").await?;
            Ok(Progress::when(why.contains("Pending: StatusStale") && why.contains("Unschedulable"), why))
        })
        .await
    };
    outcome.await.and(operator.start().await)
}
