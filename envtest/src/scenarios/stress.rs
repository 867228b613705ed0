//! The stress cases with a small fleet, and with no limit on time or memory.

use std::time::Duration;

use anyhow::Result;
use weir_envtest::{Operator, Scenario, TestEnv};

use crate::stress::{Case, Rig, Scale};

const SCALE: Scale = Scale { jobs: 30, churn: 60, interval: Duration::from_secs(1), is_measured: false };
const SETTINGS: &[&str] = &[
    Operator::METRICS,
    "kubernetes.operator.reconcile.interval: 1 s",
    "kubernetes.operator.observer.progress-check.interval: 1 s",
    "kubernetes.operator.retry.initial.interval: 1 s",
];

pub fn scenarios() -> Vec<Scenario> {
    let all: [(_, &[_]); 4] = [
        ("bad_job_managers_hold_up_no_other", &[Case::Hang, Case::Garbage, Case::Endless]),
        ("trouble_with_the_api_server_restarts_no_job", &[Case::ApiRestart, Case::Throttle]),
        ("a_new_operator_restarts_no_job", &[Case::Restart]),
        ("deleted_jobs_leave_no_sockets_or_series", &[Case::Churn]),
    ];
    all.map(|(name, cases)| Scenario::new(format!("stress::{name}"), async move |env| endure(env, cases).await)).into()
}

async fn endure(env: &mut TestEnv, cases: &[Case]) -> Result<()> {
    let operator = Operator::weir(env, SETTINGS).await?;
    let mut rig = Rig::launch(env, operator, SCALE).await?;
    for case in cases {
        rig.endure(*case).await?;
    }
    Ok(())
}
