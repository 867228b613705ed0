//! One commit that changes many jobs, judged by how many of their JobManagers have no running job.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_envtest::{
    Fleet, Operator, Process, Progress, Scenario, TestEnv, beside_this_program, say, wait_for, wait_up_to,
};

const KIND: &str = "FlinkDeployment";
const JOBS: usize = 200;
const LIMIT: usize = 5;
const LEASE: &str = "leadership";
const SETTINGS: [&str; 7] = [
    "kubernetes.operator.weir.rollout.max-concurrent: 5",
    "kubernetes.operator.observer.progress-check.interval: 1 s",
    "kubernetes.operator.leader-election.enabled: true",
    "kubernetes.operator.leader-election.lease-name: leadership",
    "kubernetes.operator.leader-election.lease-duration: 8 s",
    "kubernetes.operator.leader-election.renew-deadline: 7 s",
    "kubernetes.operator.leader-election.retry-period: 1 s",
];

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("rollouts::keep_their_limit_and_halt", async |env| {
        let mut first = Operator::weir(env, &[&SETTINGS[..], &[Operator::METRICS]].concat()).await?;
        let fleet = Fleet::watch(env);
        fleet.create(env, 0..JOBS).await?;
        fleet.stable(0..JOBS).await?;

        let most_down = most_down_during(env, good_change(env, &fleet, &mut first)).await?;
        ensure!(most_down == LIMIT, "a good change had up to {most_down} jobs down");
        let most_down = most_down_during(env, bad_change(env, &fleet, &first)).await?;
        ensure!(most_down <= LIMIT, "a bad change had up to {most_down} jobs down");
        Ok(())
    })]
}

async fn most_down_during(env: &TestEnv, steps: impl Future<Output = Result<()>>) -> Result<usize> {
    let most = Cell::new(0);
    let sample = async {
        loop {
            most.set(most.get().max(JOBS - env.flink.running_jobs()));
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::select! { outcome = steps => outcome?, () = sample => {} }
    say(format_args!("at most {} jobs were down at once", most.get()));
    Ok(most.get())
}

async fn commit(env: &TestEnv, fleet: &Fleet, spec: Value) -> Result<()> {
    let mut generation = 0;
    for number in 0..JOBS {
        generation = env.edit(KIND, Fleet::name(number), spec.clone()).await?;
    }
    fleet.all(0..JOBS, "edited", |seen| seen.is_some_and(|seen| seen.generation == generation)).await
}

async fn good_change(env: &TestEnv, fleet: &Fleet, first: &mut Operator) -> Result<()> {
    let restarted = async |count: usize| {
        wait_up_to(Duration::from_mins(10), &format!("{count} restarts"), async || {
            let done = env.flink.starts().len() - JOBS;
            Ok(Progress::when(done >= count, done.to_string()))
        })
        .await
    };
    let holder = async || env.control.kubectl(&["get", "lease", LEASE, "-o=jsonpath={.spec.holderIdentity}"]).await;
    // A job counts as restarting until its first checkpoint.
    let brisk = json!({ "execution.checkpointing.interval": "500 ms" });
    let spec = json!({ "image": "flink:good", "flinkConfiguration": brisk, "job": { "upgradeMode": "savepoint" } });
    commit(env, fleet, spec).await?;

    restarted(60).await?;
    say("the operator is killed and started again");
    first.restart().await?;
    restarted(100).await?;

    say("the leader is killed, and a standby takes over");
    let settings = [&SETTINGS[..], &["kubernetes.operator.health.probe.enabled: false"]].concat();
    let command = env.pod_command(&[beside_this_program("weir-operator")?], &settings)?;
    let mut second = Process::start(command, env.logs.join("standby.log"))?;
    restarted(130).await?;
    let leader = holder().await?;
    first.process.kill();
    restarted(JOBS).await?;
    fleet.stable(0..JOBS).await?;
    ensure!(holder().await? != leader, "the leader has not changed");
    let starts = env.flink.starts();
    for name in (0..JOBS).map(Fleet::name) {
        let own: Vec<_> = starts.iter().filter(|start| start.cluster.name == name).collect();
        ensure!(own.len() == 2, "{name} did not restart exactly once: {own:?} after {:?}", env.flink.acts(&*name));
    }

    second.kill();
    first.restart().await
}

async fn bad_change(env: &TestEnv, fleet: &Fleet, operator: &Operator) -> Result<()> {
    let build = |image: &str, timeout: Option<&str>| json!({ "image": image, "flinkConfiguration": { "kubernetes.operator.deployment.readiness.timeout": timeout } });
    // No new JobManager starts, as with a broken image.
    (0..JOBS).for_each(|number| env.workloads.hold(Fleet::name(number)));
    commit(env, fleet, build("flink:bad", Some("10 s"))).await?;
    wait_for("every job halted or down", async || {
        let reasons = "-o=jsonpath={.items[*].status.conditions[?(@.type==\"Stalled\")].reason}";
        let halted = env.control.kubectl(&["get", "flinkdeployments", reasons]).await?.matches("RolloutHalted").count();
        let is_still = halted >= JOBS - LIMIT && halted == env.flink.running_jobs();
        Ok(Progress::when(is_still, format!("{halted} halted")))
    })
    .await?;
    let page = operator.metrics().await?;
    let is_reported = page.lines().any(|line| line.contains("Rollout_Halted{") && line.ends_with(" 1"));
    ensure!(is_reported, "no metric says that the rollout has halted");
    let down: Vec<_> = (0..JOBS).map(Fleet::name).filter(|name| env.flink.jobs(&**name).is_none()).collect();
    say(format_args!("the rollout has halted with {down:?} down"));

    commit(env, fleet, build("flink:good", None)).await?;
    (0..JOBS).for_each(|number| env.workloads.release(Fleet::name(number)));
    fleet.stable(0..JOBS).await?;
    let again: Vec<_> = env.flink.starts().split_off(2 * JOBS).into_iter().map(|start| start.cluster.name).collect();
    ensure!(
        again.len() == down.len() && down.iter().all(|name| again.contains(name)),
        "the revert restarted {again:?}"
    );
    Ok(())
}
