//! How a run stands, in words.

use std::time::Duration;

use weir_api::JobState;
use weir_core::flink::{Failure, Job};

use super::doubt::{Doubt, ENDED_UNSEEN, unknown_restore_point};
use super::observed::{Observed, is_disowned};
use super::overrides::{self, Overrides};
use super::view::JobView;
use super::{hand_over_gate, stray};
use crate::cluster::diagnosis;
use crate::engine::{Ask, Wait};
use crate::reason::{Readiness, Reason, root_cause};
use crate::state::{Phase, Spec};

/// How long a JobManager that has restarted may take to run `main`.
const MAIN_ALLOWANCE: Duration = Duration::from_secs(20);

pub fn describe<S: Spec>(seen: &Observed<S>) -> Ask<Wait> {
    if let Some(wait) = hand_over_gate::describe(seen)? {
        return Ok(wait);
    }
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
        (_, JobView::Absent) => return absent(seen),
        (_, JobView::Displaced(by)) => stray::stalled(seen.job.id(), by, seen.job.progress.newest_path()),
    };
    Ok(readiness.into())
}

fn absent<S: Spec>(seen: &Observed<S>) -> Ask<Wait> {
    let (ctx, job) = (seen.ctx, seen.job);
    let waiting = Wait::from(Readiness::reconciling(Reason::JobMissing, "Waiting for the JobManager to list the job"));
    if !ctx.config().high_availability().is_on() || !seen.may_have_restarted()? {
        return Ok(waiting);
    }
    let allowance = ctx.timer(job.memory.run.absent_since.unwrap_or(ctx.now), MAIN_ALLOWANCE);
    if !allowance.has_expired() && ctx.previous.stall(&[Reason::JobMissing]).is_none() {
        return Ok(waiting.until(allowance.pending()));
    }
    if !is_disowned(ctx, job)? || !seen.ha()?.is_ok_and(|ha| !ha.job_graph) {
        return Ok(waiting);
    }
    Ok(Wait::from(if ctx.specs.is_stateless() || job.is_untouched() {
        let cause = job.memory.run.exit.as_ref().and_then(|exit| exit.cause.as_deref()).map(root_cause);
        let cause =
            cause.map(|cause| format!(" It had exited with {}.", cause.trim_end_matches('.'))).unwrap_or_default();
        let message = format!("The {ENDED_UNSEEN}.{cause} To start it again, change spec.restartNonce.");
        Readiness::stalled(Reason::JobMissing, message)
    } else {
        unknown_restore_point(ctx, job, Doubt::EndedUnseen)
    }))
}

fn live<S: Spec>(seen: &Observed<S>, listed: &Job) -> Ask<Wait> {
    let job = seen.job;
    if job.state.is_rescaling() {
        return Ok(Readiness::reconciling(Reason::Scaling, "Rescaling in place").into());
    }
    if let Some(cause) = seen.recent_exception() {
        let lost = if cause.contains("TaskManager") { diagnosis::of_lost_node(seen.ctx)? } else { None };
        return Ok(lost.unwrap_or_else(|| recovering(seen, cause)).into());
    }
    if seen.view.is_working() {
        return Ok(working(seen).into());
    }
    let allowance = seen.start_allowance();
    // The adaptive scheduler has no tasks while it waits for slots.
    let lacks_slots = listed.tasks.scheduled > 0 || listed.state == JobState::Created;
    if allowance.has_expired()
        && let Some(readiness) = seen.host.diagnose_task_managers(lacks_slots)?
    {
        return Ok(readiness.into());
    }
    let readiness = match (listed.state, &job.memory.run.exceptions.last) {
        (JobState::Restarting | JobState::Failing, Some((_, cause))) => recovering(seen, cause),
        (_, Some((_, cause))) if seen.keeps_failing() => recovering(seen, cause),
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

fn recovering<S: Spec>(seen: &Observed<S>, cause: &str) -> Readiness {
    if !seen.keeps_failing() {
        return Readiness::reconciling(Reason::Restarting, format!("The job is recovering from {cause}"));
    }
    // Each failure can word the cause anew.
    let message = format!("The job keeps failing before its first checkpoint, with {cause}");
    seen.ctx.previous.stall(&[Reason::Restarting]).unwrap_or_else(|| Readiness::stalled(Reason::Restarting, message))
}

fn failed<S: Spec>(seen: &Observed<S>) -> Readiness {
    let stall = match (&seen.job.progress.failure, seen.ctx.previous.stall(&[Reason::JobFailed])) {
        (Some(cause), _) => Readiness::stalled(Reason::JobFailed, format!("The job failed with {cause}")),
        (None, Some(stored)) => stored,
        (None, None) => Readiness::stalled(Reason::JobFailed, "The job failed"),
    };
    seen.job.memory.run.failure.iter().fold(stall, |stall, failure| stall.caused_by(Failure::clone(failure)))
}

pub fn cancelling() -> Readiness {
    Readiness::reconciling(Reason::Cancelling, "Waiting for Flink to cancel the job")
}

/// A retry keeps showing why the last attempt failed.
pub fn savepointing<S: Spec>(seen: &Observed<S>, failures: u32) -> Readiness {
    let failed = seen.ctx.previous.stall(&[Reason::UpgradeFailed, Reason::SavepointError]).filter(|_| failures > 0);
    failed.unwrap_or_else(|| Readiness::reconciling(Reason::Savepointing, "Stopping the job with a savepoint"))
}
