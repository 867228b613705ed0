//! The stress cases, one after another on one fleet.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use weir_envtest::{Operator, TestEnv};

use super::Subject;
use crate::figures::row;
use crate::stress::{Case, Rig, Scale};

/// The chart's.
const INTERVAL: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Options {
    /// All of them by default
    cases: Vec<Case>,

    /// How many jobs `churn` creates and deletes
    #[arg(long, value_name = "COUNT", default_value_t = 10_000)]
    churn: usize,

    #[command(flatten)]
    subject: Subject,
}

impl Options {
    pub async fn run(&self, env: &mut TestEnv) -> Result<()> {
        let operator = self.subject.start(env, &[Operator::METRICS]).await?;
        let scale = Scale { jobs: self.subject.jobs.into(), churn: self.churn, interval: INTERVAL, is_measured: true };
        let mut rig = Rig::launch(env, operator, scale).await?;
        let mut failed = Vec::new();
        for case in if self.cases.is_empty() { Case::value_variants() } else { &self.cases } {
            println!("\n{case}");
            match rig.endure(*case).await {
                Ok(()) => row("    Holds", "yes"),
                Err(error) => {
                    row("    Holds", format_args!("NO: {error:#}"));
                    failed.push(case.to_string());
                }
            }
        }
        ensure!(failed.is_empty(), "these do not hold: {}", failed.join(", "));
        Ok(())
    }
}
