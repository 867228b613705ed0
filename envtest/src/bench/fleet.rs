//! What many jobs cost an operator, and how soon it notices things among them.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;
use weir_envtest::{Fleet, JobState, Operator, TestEnv, say};

use super::Subject;
use super::phases::{Phases, cpu};
use crate::figures::{Delays, breakdown, row, sample, tally, time_edits};

const EDITS: usize = 40;
const UPGRADES_AT_ONCE: usize = 20;
const ACCIDENTS: usize = 10;
/// For what an operator does just after it reports healthy.
const AFTER_START: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    phases: Phases,

    /// How many savepoints each job is then given, before the idle figures are taken again
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    savepoints: usize,

    /// How many jobs are then upgraded
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    upgrades: usize,

    /// Another operator, to take the idle jobs over for a comparison
    #[arg(long, value_name = "PROGRAM")]
    beside: Option<String>,

    /// Stay idle for a profiler, repeating the idle figures until interrupted
    #[arg(long)]
    hold: bool,

    #[command(flatten)]
    subject: Subject,
}

impl Options {
    pub async fn run(&self, env: &mut TestEnv) -> Result<()> {
        let members = Vec::from_iter(0..usize::from(self.subject.jobs));
        let mut operator = self.subject.start(env, &[]).await?;
        // The first start includes the API server's own work on kinds that it has never served.
        row("Start until healthy, on new CRDs", format_args!("{:.2} s", operator.startup.as_secs_f64()));
        operator.restart().await?;
        say(format_args!(
            "the operator is process {}; logs are in {}",
            operator.process.outer_id()?,
            env.logs.display()
        ));
        row("Start until healthy", format_args!("{:.2} s", operator.startup.as_secs_f64()));
        sleep(AFTER_START).await;
        row("Memory with no jobs", format_args!("{:.1} MiB", operator.process.usage()?.resident_mib));

        let fleet = Fleet::watch(env);
        self.phases.launch(env, &mut operator, &fleet, members.len()).await?;
        let happenings = env.flink.happenings();
        self.phases.idle(env, &mut operator, &members).await?;
        if self.hold {
            loop {
                self.phases.idle(env, &mut operator, &members).await?;
            }
        }

        if self.beside.is_some() {
            operator = self.compare(env, operator, &members).await?;
        }

        let edits = time_edits(env, &fleet, sample(&members, EDITS)).await?;
        row("An edit is seen", edits.seen);
        row("    of which the API server storing it", edits.stored);
        ensure!(env.flink.happenings() == happenings, "a job was restarted while idle, or by an edit that needs none");
        if self.savepoints > 0 {
            println!("\nWith {} savepoints each", self.savepoints);
            fleet.add_savepoints(env, 0..members.len(), self.savepoints).await?;
        }
        if self.upgrades > 0 {
            self.upgrades(env, &mut operator, &fleet, &members).await?;
        } else if self.savepoints > 0 {
            self.phases.settle().await;
            self.phases.idle(env, &mut operator, &members).await?;
        }

        let (failing, losing) = members.split_at(members.len() / 2);
        let accidents = ACCIDENTS.min(failing.len());
        row("A failed job is seen", failures(env, &fleet, sample(failing, accidents)).await?);
        row("A lost pod is seen", lost_pods(env, &fleet, sample(losing, accidents)).await?);
        row("Memory at its peak", format_args!("{:.1} MiB", operator.process.usage()?.peak_mib));

        operator.restart().await?;
        row("Start until healthy, with the jobs there", format_args!("{:.2} s", operator.startup.as_secs_f64()));
        self.phases.settle().await;
        row("    Memory at its peak since", format_args!("{:.1} MiB", operator.process.usage()?.peak_mib));
        Ok(())
    }

    /// Both start on the same jobs, so neither has launched them.
    async fn compare(&self, env: &mut TestEnv, mut ours: Operator, members: &[usize]) -> Result<Operator> {
        let mut idle = Vec::new();
        for (title, command) in [("The other operator", self.beside.as_ref()), ("This one again", None)] {
            println!("\n{title}");
            ours.process.kill();
            ours = self.subject.start_as(env, command.map(String::as_str), &[]).await?;
            row("Start until healthy, with the jobs there", format_args!("{:.2} s", ours.startup.as_secs_f64()));
            self.phases.settle().await;
            idle.push(self.phases.idle(env, &mut ours, members).await?);
        }
        idle[1].compare(&idle[0]);
        Ok(ours)
    }

    async fn upgrades(
        &self,
        env: &mut TestEnv,
        operator: &mut Operator,
        fleet: &Fleet,
        members: &[usize],
    ) -> Result<()> {
        env.workloads.delay_pods(Duration::ZERO);
        env.control.collect_garbage()?;
        // This one waits until the collector has read everything.
        fleet.upgrade(env, members[0]).await?;
        self.phases.settle().await;
        let idle = self.phases.idle(env, operator, members).await?;

        let (start, before, count) = (Instant::now(), cpu(env, operator)?, self.upgrades.min(members.len()));
        let all = stream::iter(sample(members, count)).map(|member| fleet.upgrade(env, member));
        all.buffer_unordered(UPGRADES_AT_ONCE).try_collect::<()>().await?;
        let (minutes, after) = (start.elapsed().as_secs_f64() / 60.0, cpu(env, operator)?);
        row(
            format_args!("{count} savepoint upgrades, {UPGRADES_AT_ONCE} at a time"),
            format_args!("{:.1?}", start.elapsed()),
        );
        for (it, who) in ["operator", "API server"].into_iter().enumerate() {
            let each = (after[it] - before[it] - idle.cpu[it] * minutes) / count as f64;
            row(format_args!("    CPU of the {who} for each, beyond idling"), format_args!("{:.1} ms", each * 1000.0));
        }
        breakdown("API calls per upgrade", tally(&env.control.take_calls()?), count as f64);
        Ok(())
    }
}

async fn failures(env: &TestEnv, fleet: &Fleet, members: impl Iterator<Item = usize>) -> Result<Delays> {
    let fail = async |member| {
        let failed = Instant::now();
        env.flink.set_state(Fleet::name(member), JobState::Failed)?;
        anyhow::Ok(fleet.moment(member, "to show its failure", |seen| seen.job == "FAILED").await? - failed)
    };
    Ok(Delays::of(try_join_all(members.map(fail)).await?))
}

async fn lost_pods(env: &TestEnv, fleet: &Fleet, members: impl Iterator<Item = usize>) -> Result<Delays> {
    let mut delays = Vec::new();
    for member in members {
        env.workloads.hold(Fleet::name(member));
        let lost = Instant::now();
        env.workloads.lose_pods(Fleet::name(member)).await?;
        delays.push(fleet.moment(member, "to show its loss", |seen| seen.job_manager != "READY").await? - lost);
    }
    Ok(Delays::of(delays))
}
