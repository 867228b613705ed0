//! Trouble for an operator that runs a fleet, and what must hold through it.

mod costly_jobs;

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use futures::future::try_join_all;
use weir_envtest::{Behaviour, Fleet, Operator, Progress, TestEnv, wait_for, wait_up_to};

use crate::figures::{Delays, breakdown, longest_gap, row, sample, tally, time_edits};

const EDITS: usize = 20;
/// How many jobs are edited at once under throttling, or come and go at once.
const BATCH: usize = 200;
/// Batches between two rows of the churn.
const REPORT_EVERY: usize = 5;
/// Sockets and metric series that come with no job: pooled connections to the API server, and its rarer status codes.
const SPARE: usize = 16;
/// Long enough for pooled connections to expire.
const RELEASE_TIME: Duration = Duration::from_secs(150);

#[derive(Clone, Copy, ValueEnum)]
pub enum Case {
    /// A tenth of the JobManagers never answer
    Hang,
    /// A tenth answer what is not JSON
    Garbage,
    /// A tenth never end their replies
    Endless,
    /// The API server is killed, and is away for an interval
    ApiRestart,
    /// The API server refuses most calls with 429
    Throttle,
    /// The operator is killed
    Restart,
    /// Kubernetes refuses other jobs' Deployments
    Refused,
    /// Other jobs merge thousands of variables by name
    Merged,
    /// Other jobs are created and deleted
    Churn,
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

pub struct Scale {
    pub jobs: usize,
    pub churn: usize,
    /// The operator's, between polls.
    pub interval: Duration,
    /// Whether times and memory are held to limits, which takes a release build and a quiet machine.
    pub is_measured: bool,
}

/// A stable fleet and its operator.
pub struct Rig<'a> {
    env: &'a mut TestEnv,
    operator: Operator,
    fleet: Fleet,
    scale: Scale,
    members: Vec<usize>,
    /// The first number that no job has had.
    unused: usize,
}

/// How well some jobs are served.
struct Service {
    longest_gap: Duration,
    edits: Delays,
}

struct Footprint {
    mib: f64,
    sockets: usize,
    series: usize,
}

impl Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.1} MiB, {} sockets, {} metric series", self.mib, self.sockets, self.series)
    }
}

impl<'a> Rig<'a> {
    /// The operator must serve its metrics.
    pub async fn launch(env: &'a mut TestEnv, operator: Operator, scale: Scale) -> Result<Self> {
        let fleet = Fleet::watch(env);
        fleet.create(env, 0..scale.jobs).await?;
        fleet.stable(0..scale.jobs).await?;
        let rig = Self { env, operator, fleet, members: Vec::from_iter(0..scale.jobs), unused: scale.jobs, scale };
        rig.polls(&rig.members, 1).await?;
        Ok(rig)
    }

    /// Whatever the case, the operator lives on, touches none of the fleet's jobs, and can then run a new one.
    pub async fn endure(&mut self, case: Case) -> Result<()> {
        let history = |rig: &Self| Vec::from_iter(rig.members.iter().map(|it| rig.env.flink.acts(Fleet::name(*it))));
        let before = history(self);
        match case {
            Case::Hang => self.bad_job_managers(Behaviour::Hang).await,
            Case::Garbage => self.bad_job_managers(Behaviour::Garbage).await,
            Case::Endless => self.bad_job_managers(Behaviour::Endless).await,
            Case::ApiRestart => self.api_restart().await,
            Case::Throttle => self.throttle().await,
            Case::Restart => self.restart().await,
            Case::Refused => {
                let members = self.newcomers(40);
                costly_jobs::refused(self.env, &self.fleet, members, self.scale.interval).await
            }
            Case::Merged => {
                let members = self.newcomers(11);
                costly_jobs::merged(self.env, &mut self.operator, &self.fleet, members).await
            }
            Case::Churn => self.churn().await,
        }?;
        self.polls(&self.members, 1).await?;
        self.fleet.stable(0..self.scale.jobs).await?;
        self.come_and_go(1).await?;

        let touched = history(self).into_iter().zip(before).filter(|(now, before)| now != before).count();
        row("    Jobs restarted or stopped", touched);
        row("    Memory at its peak so far", format_args!("{:.1} MiB", self.operator.process.usage()?.peak_mib));
        ensure!(touched == 0, "{touched} jobs were restarted or stopped");
        Ok(())
    }

    async fn bad_job_managers(&mut self, behaviour: Behaviour) -> Result<()> {
        let (bad, sound): (Vec<usize>, Vec<usize>) = self.members.iter().partition(|member| *member % 10 == 0);
        let before = self.service(&sound).await?;
        let make = |behaviour| bad.iter().for_each(|member| self.env.flink.behave(Fleet::name(*member), behaviour));
        make(behaviour);
        let during = async {
            self.polls(&bad, 1).await?;
            self.service(&sound).await
        }
        .await;
        make(Behaviour::Sound);
        let during = during?;

        for (when, Service { longest_gap, edits }) in [("before", &before), ("meanwhile", &during)] {
            row(format_args!("    The others: longest unpolled, {when}"), format_args!("{longest_gap:.1?}"));
            row(format_args!("    The others: an edit is seen, {when}"), edits);
        }
        if self.scale.is_measured {
            let limit = before.longest_gap.max(self.scale.interval) + Duration::from_secs(1);
            ensure!(during.longest_gap <= limit, "a sound job went unpolled for more than {limit:.1?}");
            let limit = before.edits.median * 3 / 2 + Duration::from_millis(10);
            ensure!(during.edits.median <= limit, "the median edit took more than {limit:.0?}");
        }
        Ok(())
    }

    async fn api_restart(&mut self) -> Result<()> {
        self.env.control.api_server.kill();
        // The outage itself: long enough for every job to be reconciled in it.
        tokio::time::sleep(self.scale.interval).await;
        self.env.control.restart().await?;
        let back = Instant::now();
        time_edits(self.env, &self.fleet, sample(&self.members, 1)).await?;
        row("    Until an edit is seen again", format_args!("{:.1?}", back.elapsed()));
        self.polls(&self.members, 1).await?;
        row("    Until every job has been polled again", format_args!("{:.1?}", back.elapsed()));
        Ok(())
    }

    async fn throttle(&mut self) -> Result<()> {
        self.env.control.throttle().await?;
        self.env.control.take_calls()?;
        let edits = sample(&self.members, BATCH.min(self.scale.jobs)).map(|it| self.fleet.edit(self.env, it));
        let edited = try_join_all(edits).await;
        // The throttling itself.
        tokio::time::sleep(self.scale.interval * 2).await;
        let calls = self.env.control.take_calls();
        self.env.control.stop_throttling().await?;
        let (edited, calls, lifted) = (edited?.len(), calls?, Instant::now());

        let refused = calls.iter().filter(|call| call.code == 429).count();
        row(
            format_args!("    Calls refused, after {edited} edits at once"),
            format_args!("{refused} of {}", calls.len()),
        );
        ensure!(refused > 0, "the API server refused nothing, so this shows nothing");
        self.fleet.stable(0..self.scale.jobs).await?;
        row("    From its end until every edit is seen", format_args!("{:.1?}", lifted.elapsed()));
        Ok(())
    }

    async fn restart(&mut self) -> Result<()> {
        self.operator.process.kill();
        self.env.control.take_calls()?;
        let killed = Instant::now();
        self.operator.restart().await?;
        row("    Start until healthy", format_args!("{:.2?}", self.operator.startup));
        self.polls(&self.members, 1).await?;
        row("    Until every job has been polled", format_args!("{:.1?}", killed.elapsed()));
        self.polls(&self.members, 1).await?;

        let calls = self.env.control.take_calls()?;
        let writes = || calls.iter().filter(|call| call.is_write());
        breakdown("    API writes a job, in two rounds of polls", tally(writes()), self.scale.jobs as f64);
        let change = writes().find(|call| !["flinkdeployments/status", "events", "leases"].contains(&&*call.resource));
        ensure!(change.is_none(), "the new operator changed more than status: {change:?}");
        Ok(())
    }

    async fn churn(&mut self) -> Result<()> {
        // A job gains this series with its first checkpoint. After the baseline, that would pass for a leak.
        wait_for("the age of every job's checkpoint", async || {
            let page = self.operator.metrics().await?;
            let ages = page.lines().filter(|line| line.contains("_Checkpoint_AgeSeconds{")).count();
            Ok(Progress::when(ages == self.scale.jobs, format!("{ages} of {}", self.scale.jobs)))
        })
        .await?;
        let (batch, start) = (BATCH.min(self.scale.jobs), Instant::now());
        row("    At first", self.footprint().await?);
        // The first deletions add counters and grow buffers, once and for all.
        self.come_and_go(batch).await?;
        let before = self.footprint().await?;
        row(format_args!("    After {batch} have come and gone"), &before);
        for done in (0..self.scale.churn).step_by(batch) {
            // A leak shows as a slope, where a cache that fills once does not.
            if done > 0 && done % (REPORT_EVERY * batch) == 0 {
                row(format_args!("    After {done} more"), self.footprint().await?);
            }
            self.come_and_go(batch.min(self.scale.churn - done)).await?;
        }
        let took = start.elapsed();

        let most_mib = if self.scale.is_measured { before.mib * 1.1 + 2.0 } else { f64::INFINITY };
        let released = wait_up_to(RELEASE_TIME, "memory, sockets and series back where they were", async || {
            let now = self.footprint().await?;
            let is_back =
                now.mib <= most_mib && now.sockets <= before.sockets + SPARE && now.series <= before.series + SPARE;
            Ok(Progress::when(is_back, now.to_string()))
        })
        .await;
        let after = self.footprint().await?;
        row(format_args!("    After {} more, in {took:.0?}", self.scale.churn), after);
        released
    }

    async fn footprint(&mut self) -> Result<Footprint> {
        // A timing gets its series when its outcome first occurs, which for a rare one can be at any time.
        let is_timing = |line: &str| line.contains("_TimeSeconds") && !line.contains("resourcename=");
        let series = self.operator.metrics().await?.lines().filter(|it| !it.starts_with('#') && !is_timing(it)).count();
        let usage = self.operator.process.usage()?;
        Ok(Footprint { mib: usage.resident_mib, sockets: usage.sockets, series })
    }

    /// Each has a name that no job has had.
    fn newcomers(&mut self, count: usize) -> Range<usize> {
        self.unused += count;
        self.unused - count..self.unused
    }

    async fn come_and_go(&mut self, count: usize) -> Result<()> {
        let newcomers = self.newcomers(count);
        self.fleet.create(self.env, newcomers.clone()).await?;
        self.fleet.stable(newcomers.clone()).await?;
        self.fleet.delete(self.env, newcomers).await
    }

    async fn service(&self, members: &[usize]) -> Result<Service> {
        let longest_gap = self.polls(members, 2).await?;
        Ok(Service { longest_gap, edits: time_edits(self.env, &self.fleet, sample(members, EDITS)).await?.seen })
    }

    /// Waits until each of `members` has been polled so many more times, and returns the longest that one went without.
    async fn polls(&self, members: &[usize], times: usize) -> Result<Duration> {
        self.env.flink.take_traffic();
        let (start, mut polls) = (Instant::now(), Vec::new());
        let mut owed: HashMap<_, _> = members.iter().map(|member| (Fleet::name(*member), times)).collect();
        wait_for(&format!("{} jobs polled {times}×", members.len()), async || {
            for (cluster, time) in self.env.flink.take_traffic().polls {
                owed.get_mut(&cluster.name).into_iter().for_each(|count| *count = count.saturating_sub(1));
                polls.push((cluster, time));
            }
            owed.retain(|_, count| *count > 0);
            Ok(Progress::when(owed.is_empty(), format!("{} to go", owed.len())))
        })
        .await?;
        Ok(longest_gap(&polls, members, start, Instant::now()))
    }
}
