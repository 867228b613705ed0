//! The two phases that benchmarks of a fleet share: its launch, and its rest.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;
use weir_envtest::{Fleet, Operator, TestEnv};

use crate::figures::{breakdown, longest_between, longest_gap, row, tally};

#[derive(clap::Args)]
pub struct Phases {
    /// Seconds from when all jobs are stable until the idle figures are taken
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    settle: u64,

    /// Seconds that the idle figures cover
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    idle: u64,

    /// Seconds that a new job's pod takes to appear
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    pod_delay: u64,
}

pub struct Idle {
    pub mib: f64,
    /// Of the operator and of the API server, in seconds a minute.
    pub cpu: [f64; 2],
}

impl Idle {
    pub fn compare(&self, other: &Self) {
        row("Idle memory, against the other operator's", format_args!("{:.2}", self.mib / other.mib));
        row("Idle CPU, against the other operator's", format_args!("{:.2}", self.cpu[0] / other.cpu[0]));
    }
}

/// The seconds that the operator and the API server have used.
pub fn cpu(env: &mut TestEnv, operator: &mut Operator) -> Result<[f64; 2]> {
    Ok([operator.process.usage()?, env.control.api_server.usage()?].map(|usage| usage.cpu.as_secs_f64()))
}

impl Phases {
    pub fn delay_pods(&self, env: &TestEnv) {
        env.workloads.delay_pods(Duration::from_secs(self.pod_delay));
    }

    pub async fn settle(&self) {
        sleep(Duration::from_secs(self.settle)).await;
    }

    /// Returns the API server's seconds of CPU.
    pub async fn launch(&self, env: &mut TestEnv, operator: &mut Operator, fleet: &Fleet, jobs: usize) -> Result<f64> {
        self.delay_pods(env);
        env.control.take_calls()?;
        let (start, before) = (Instant::now(), cpu(env, operator)?);
        fleet.create(env, 0..jobs).await?;
        fleet.stable(0..jobs).await?;
        let (took, after) = (start.elapsed(), cpu(env, operator)?);
        row(format_args!("{jobs} new jobs until all are stable"), format_args!("{:.1} s", took.as_secs_f64()));
        row("    CPU of the operator", format_args!("{:.1} s", after[0] - before[0]));
        row("    CPU of the API server", format_args!("{:.1} s", after[1] - before[1]));
        let gap = longest_between(&env.flink.take_traffic().polls);
        row("    Longest between two polls of a job meanwhile", format_args!("{:.1} s", gap.as_secs_f64()));
        let starts = env.flink.starts().len();
        ensure!(starts == jobs, "{jobs} jobs were started {starts} times");

        // With the settling time, so that writes which trail the status count too.
        self.settle().await;
        let calls = env.control.take_calls()?;
        breakdown("API writes per new job", tally(calls.iter().filter(|call| call.is_write())), jobs as f64);
        breakdown("API reads per new job", tally(calls.iter().filter(|call| !call.is_write())), jobs as f64);
        Ok(after[1] - before[1])
    }

    pub async fn idle(&self, env: &mut TestEnv, operator: &mut Operator, members: &[usize]) -> Result<Idle> {
        env.control.take_calls()?;
        let before = cpu(env, operator)?;
        env.flink.take_traffic();
        let start = Instant::now();
        sleep(Duration::from_secs(self.idle)).await;
        let (traffic, end, after) = (env.flink.take_traffic(), Instant::now(), operator.process.usage()?);

        let (minutes, jobs) = ((end - start).as_secs_f64() / 60.0, members.len());
        let used = cpu(env, operator)?;
        let [cpu, api_cpu] = [0, 1].map(|it| (used[it] - before[it]) / minutes);
        row(format_args!("Memory with {jobs} idle jobs"), format_args!("{:.1} MiB", after.resident_mib));
        row("CPU a minute, idle", format_args!("{cpu:.2} s, or {:.2} ms a job", cpu * 1000.0 / jobs as f64));
        breakdown("API calls a minute, idle", tally(&env.control.take_calls()?), minutes);
        breakdown("REST calls a minute, idle", traffic.calls, minutes);
        row("New REST connections a minute, idle", format_args!("{:.0}", traffic.new_connections as f64 / minutes));
        row("Open sockets, idle", after.sockets);

        let mut seconds = vec![0; self.idle as usize];
        for (_, time) in &traffic.polls {
            seconds.get_mut((*time - start).as_secs() as usize).into_iter().for_each(|polls| *polls += 1);
        }
        seconds.sort();
        let [least, median, most] = [0, seconds.len() / 2, seconds.len() - 1].map(|index| seconds[index]);
        row("Polls in a second", format_args!("least {least}, median {median}, most {most}"));
        let gap = longest_gap(&traffic.polls, members, start, end);
        row("Longest that a job went unpolled", format_args!("{:.1} s", gap.as_secs_f64()));
        Ok(Idle { mib: after.resident_mib, cpu: [cpu, api_cpu] })
    }
}
