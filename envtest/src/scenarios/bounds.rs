//! Input that is too large, too deep or too slow harms nothing else.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_envtest::{Act, Behaviour, Fleet, JobState, Operator, Progress, Scenario, Seed, TestEnv, wait_for};

const DEPLOYMENT: &str = "FlinkDeployment";
const SESSION_JOB: &str = "FlinkSessionJob";
const BRISK: &str = "kubernetes.operator.reconcile.interval: 2 s";

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("bounds::a_spec_too_large_to_record_stops_nothing", large_spec),
        Scenario::new("bounds::a_status_that_is_refused_raises_an_event", refused_status),
        Scenario::new("bounds::a_deeply_nested_resource_affects_only_itself", deep_resource),
        Scenario::new("bounds::hanging_submissions_hold_up_no_other_cluster", hanging_submissions),
        Scenario::new("bounds::a_cluster_with_many_ended_jobs_is_usable", many_ended_jobs),
        Scenario::new("bounds::a_savepoint_that_another_job_needs_is_kept_in_a_large_namespace", large_namespace),
    ]
}

fn says(text: &str) -> impl Fn(&Value) -> bool {
    move |status| status["error"].as_str().is_some_and(|error| error.contains(text))
}

async fn large_spec(env: &mut TestEnv) -> Result<()> {
    let _operator = Operator::weir(env, &[BRISK]).await?;
    let mut manifest = Fleet::manifest("orders");
    manifest["spec"]["job"]["upgradeMode"] = "savepoint".into();
    env.create(manifest).await?;
    env.stable(DEPLOYMENT, "orders").await?;
    let args = |letter: &str, kib: usize| json!({ "job": { "args": vec![letter.repeat(1024); kib] } });
    let stops = || env.flink.acts("orders").iter().filter(|act| matches!(act, Act::Stop { .. })).count();

    for kib in [800, 550] {
        env.edit(DEPLOYMENT, "orders", args("a", kib)).await?;
        env.status(DEPLOYMENT, "orders", "refused", says("may have 1440 KiB")).await?;
    }
    ensure!(stops() == 0, "the job was stopped");
    // Just below the limit, and twice, so that status holds two such specs.
    for letter in ["a", "b"] {
        env.edit(DEPLOYMENT, "orders", args(letter, 474)).await?;
        env.status(DEPLOYMENT, "orders", "upgraded", |it| it["lifecycleState"] == "STABLE" && it["error"].is_null())
            .await?;
    }
    ensure!(stops() == 2, "the job was stopped {} times", stops());
    Ok(())
}

/// With kubectl, which reads any depth.
async fn create(env: &TestEnv, json: &str) -> Result<()> {
    let file = env.logs.join("manifest.json");
    fs::write(&file, json)?;
    env.control.kubectl(&["create", "--filename", &file.to_string_lossy()]).await.map(drop)
}

async fn refused_status(env: &mut TestEnv) -> Result<()> {
    let _operator = Operator::weir(env, &[BRISK]).await?;
    env.create(Fleet::manifest("orders")).await?;
    env.stable(DEPLOYMENT, "orders").await?;
    env.control.deny("flink.apache.org", "*/status", "status is frozen").await?;
    // The policy takes effect a moment later.
    let fleet = Fleet::manifest("orders");
    let mut seconds = 600;
    wait_for("the event", async || {
        seconds += 1;
        let mut settings = fleet["spec"]["flinkConfiguration"].clone();
        settings["kubernetes.operator.deployment.readiness.timeout"] = format!("{seconds} s").into();
        env.edit(DEPLOYMENT, "orders", json!({ "flinkConfiguration": settings })).await?;
        let events = env.control.kubectl(&["get", "events", "--field-selector=reason=StatusNotStored"]).await?;
        Ok(Progress::when(events.contains("status is frozen"), events))
    })
    .await
}

async fn deep_resource(env: &mut TestEnv) -> Result<()> {
    let deep = |name| {
        let mut manifest = Fleet::manifest(name);
        manifest["spec"]["flinkConfiguration"] = "DEEP".into();
        manifest.to_string().replace("\"DEEP\"", &(r#"{"a":"#.repeat(130) + "1" + &"}".repeat(130)))
    };
    create(env, &deep("listed")).await?;
    let _operator = Operator::weir(env, &[BRISK]).await?;
    create(env, &deep("watched")).await?;
    env.create(Fleet::manifest("orders")).await?;
    env.stable(DEPLOYMENT, "orders").await?;
    for name in ["listed", "watched"] {
        wait_for(&format!("{name} refused"), async || {
            let error = env.control.kubectl(&["get", DEPLOYMENT, name, "--output=jsonpath={.status.error}"]).await?;
            Ok(Progress::when(error.contains("levels deep"), error))
        })
        .await?;
        env.control.kubectl(&["delete", DEPLOYMENT, name, "--timeout=60s"]).await?;
    }
    Ok(())
}

async fn session_cluster(env: &TestEnv, name: &str) -> Result<()> {
    env.create(Fleet::session_cluster(name)).await?;
    env.stable(DEPLOYMENT, name).await.map(drop)
}

async fn hanging_submissions(env: &mut TestEnv) -> Result<()> {
    const PERMITS: usize = 5;
    const AT_ONCE: u64 = 10;
    let _operator =
        Operator::weir(env, &[BRISK, &format!("kubernetes.operator.reconcile.parallelism: {PERMITS}")]).await?;
    session_cluster(env, "sick").await?;
    session_cluster(env, "sound").await?;
    env.flink.behave("sick", Behaviour::HangSubmissions);
    for number in 0..4 * PERMITS {
        env.create(Fleet::session_job(&Fleet::name(number), "sick")).await?;
    }
    let mut hanging = 0;
    wait_for("as many submissions hang as one cluster gets", async || {
        hanging += env.flink.take_traffic().calls.get("POST /jars/*/run").unwrap_or(&0);
        Ok(Progress::when(hanging >= AT_ONCE, hanging.to_string()))
    })
    .await?;

    env.create(Fleet::session_job("orders", "sound")).await?;
    env.stable(SESSION_JOB, "orders").await?;
    env.flink.set_state("sound", JobState::Failed)?;
    env.status(SESSION_JOB, "orders", "failed", says("the test environment failed this job")).await?;
    hanging += env.flink.take_traffic().calls.get("POST /jars/*/run").unwrap_or(&0);
    ensure!(hanging == AT_ONCE + 1, "there were {hanging} submissions, one of them to the sound cluster");
    Ok(())
}

async fn many_ended_jobs(env: &mut TestEnv) -> Result<()> {
    let _operator = Operator::weir(env, &[]).await?;
    let name = "a nightly report over all of the orders that were placed in one region";
    let ended = |id| Seed {
        id: format!("{id:032x}"),
        name: name.into(),
        state: JobState::Finished,
        savepoint: None,
        started: 1,
    };
    env.flink.seed("shared", (0..14_000).map(ended).collect());
    session_cluster(env, "shared").await?;
    env.create(Fleet::session_job("orders", "shared")).await?;
    env.stable(SESSION_JOB, "orders").await?;
    env.edit(SESSION_JOB, "orders", json!({ "job": { "state": "suspended" } })).await?;
    env.status(SESSION_JOB, "orders", "suspended", |status| status["lifecycleState"] == "SUSPENDED").await.map(drop)
}

/// With more jobs than the operator lists, so that it goes by its index.
async fn large_namespace(env: &mut TestEnv) -> Result<()> {
    const SNAPSHOT: &str = "FlinkStateSnapshot";
    let (_operator, fleet) = (Operator::weir(env, &[BRISK]).await?, Fleet::watch(env));
    fleet.create(env, 0..1).await?;
    fleet.stable(0..1).await?;
    fleet.add_savepoints(env, 0..1, 1).await?;
    for number in 1..=110 {
        let mut manifest = Fleet::manifest(&Fleet::name(number));
        manifest["spec"]["job"]["state"] = "suspended".into();
        manifest["spec"]["job"]["initialSavepointPath"] =
            json!((number == 110).then_some("/state/savepoints/job-0-0/"));
        env.create(manifest).await?;
    }
    env.api(SNAPSHOT).delete("job-0-savepoint-0", &Default::default()).await?;
    wait_for("the disposal blocked", async || {
        let status = env.api(SNAPSHOT).get("job-0-savepoint-0").await?.data["status"].to_string();
        Ok(Progress::when(status.contains("job-110 starts from the savepoint"), status))
    })
    .await?;
    let disposals = || env.flink.acts("job-0").iter().filter(|act| matches!(act, Act::Dispose { .. })).count();
    ensure!(disposals() == 0, "the savepoint was disposed of");

    env.edit(DEPLOYMENT, "job-110", json!({ "job": { "initialSavepointPath": null } })).await?;
    wait_for("the snapshot gone", async || {
        // A change lets the operator's watch show that it has caught up.
        fleet.edit(env, 1).await?;
        Ok(Progress::when(env.api(SNAPSHOT).get_opt("job-0-savepoint-0").await?.is_none(), "it exists"))
    })
    .await?;
    ensure!(disposals() == 1, "the savepoint was disposed of {} times", disposals());
    Ok(())
}
