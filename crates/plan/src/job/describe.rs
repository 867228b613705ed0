//! How a run stands, in words.

use std::time::Duration;

use weir_api::JobState;
use weir_core::flink::Job;

use super::observed::Observed;
use super::overrides::{self, Overrides};
use super::stray;
use super::view::JobView;
use crate::engine::{Ask, Wait};
use crate::reason::{Readiness, Reason, root_cause};
use crate::state::{Phase, Spec};

/// How long tasks may take to start before their pods are examined.
const START_ALLOWANCE: Duration = Duration::from_secs(15);

pub fn describe<S: Spec>(seen: &Observed<S>) -> Ask<Wait> {
    let readiness = match (&seen.job.state.phase, seen.view) {
        (Phase::New, _) => Readiness::ready(Reason::Suspended, "The job is suspended, and has never run"),
        (Phase::Suspended, _) => Readiness::ready(Reason::Suspended, "The job is suspended"),
        (_, JobView::Live { job, .. }) => return live(seen, job),
        (_, JobView::Silent(silence)) => return Ok(silence.describe(seen.ctx)),
        (_, JobView::Ending) => {
            Readiness::reconciling(Reason::Ending, "The job has ended; waiting for Flink to name its last checkpoint")
        }
        (_, JobView::Ended { state: JobState::Failed, .. }) => failed(seen),
        (_, JobView::Ended { .. }) => Readiness::ready(Reason::Finished, "The job has finished"),
        (_, JobView::Absent) => {
            Readiness::reconciling(Reason::JobMissing, "Waiting for the JobManager to list the job")
        }
        (_, JobView::Displaced(by)) => stray::stalled(seen.job.id(), by, seen.job.progress.newest_path()),
    };
    Ok(readiness.into())
}

fn live<S: Spec>(seen: &Observed<S>, listed: &Job) -> Ask<Wait> {
    let job = seen.job;
    if job.state.is_rescaling() {
        return Ok(Readiness::reconciling(Reason::Scaling, "Rescaling in place").into());
    }
    if let Some(cause) = seen.recent_exception() {
        return Ok(recovering(cause).into());
    }
    if seen.view.is_working() {
        return Ok(working(seen).into());
    }
    let allowance = seen.ctx.timer(job.state_since(), START_ALLOWANCE);
    if allowance.has_expired()
        && let Some(readiness) = seen.host.diagnose_task_managers()?
    {
        return Ok(readiness.into());
    }
    let readiness = match (listed.state, &job.memory.run.exceptions.last) {
        (JobState::Restarting | JobState::Failing, Some((_, cause))) => recovering(cause),
        _ => Readiness::reconciling(Reason::TasksStarting, "Waiting for all the job's tasks to run"),
    };
    Ok(Wait::from(readiness).until(allowance.pending()))
}

fn working<S: Spec>(seen: &Observed<S>) -> Readiness {
    let state = &seen.job.state;
    match seen.job.progress.overrides {
        Some(Overrides::Unchecked) => {
            Readiness::reconciling(Reason::Scaling, "Waiting for Flink to confirm the job's parallelism overrides")
        }
        _ if !state.is_stable() && !state.rollback => Readiness::reconciling(
            Reason::Stabilizing,
            "The job is running; waiting for a checkpoint or a spell with no restart",
        ),
        Some(Overrides::Ignored) => Readiness::ready(Reason::Running, overrides::IGNORED),
        None => Readiness::ready(Reason::Running, "The job is running"),
    }
}

fn recovering(cause: &str) -> Readiness {
    Readiness::reconciling(Reason::Restarting, format!("The job is recovering from {cause}"))
}

fn failed<S: Spec>(seen: &Observed<S>) -> Readiness {
    let way_out = "Correct the spec, or change spec.restartNonce to start it again.";
    match (seen.job.memory.run.failure.as_deref(), seen.ctx.previous.stall(&[Reason::JobFailed])) {
        (Some(failure), _) => {
            let message = format!("The job failed with {}. {way_out}", root_cause(failure));
            Readiness::stalled(Reason::JobFailed, message).caused_by(failure.clone())
        }
        (None, Some(stored)) => stored,
        (None, None) => Readiness::stalled(Reason::JobFailed, format!("The job failed. {way_out}")),
    }
}

pub fn cancelling() -> Readiness {
    Readiness::reconciling(Reason::Cancelling, "Waiting for Flink to cancel the job")
}

/// A retry keeps showing why the last attempt failed.
pub fn savepointing<S: Spec>(seen: &Observed<S>, failures: u32) -> Readiness {
    let failed = seen.ctx.previous.stall(&[Reason::UpgradeFailed, Reason::SavepointError]).filter(|_| failures > 0);
    failed.unwrap_or_else(|| Readiness::reconciling(Reason::Savepointing, "Stopping the job with a savepoint"))
}
