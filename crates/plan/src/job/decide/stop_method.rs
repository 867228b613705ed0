//! How to stop a run, so that the state which the restart requires is left behind.

use weir_api::JobState;
use weir_core::config::{keys, settings};
use weir_core::flink::{HaContents, Job};

use super::restart::Restart;
use super::restart::StateRequirement::{self, Anything, FinalSavepoint, LastState, Nothing};
use crate::engine::Ask;
use crate::job::observed::{Observed, ha_mismatch};
use crate::job::obstacle::{Doubt, HaProblem, Obstacle};
use crate::job::overrides::is_adaptive;
use crate::job::stored_point::StoredPoint;
use crate::job::view::JobView;
use crate::state::Spec;
use crate::time;

/// After this many failed savepoints, the last state is used if the settings allow.
const MAX_SAVEPOINTS: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StopMethod {
    Savepoint,
    Cancel,
    /// The JobManager is shut down under its job, which leaves the high-availability metadata as it is.
    Shutdown {
        /// The job has not got beyond the state that it started from.
        untouched: bool,
    },
    AlreadyStopped(StoredPoint),
    NoneYet(Obstacle),
}

use StopMethod::*;

const SHUTDOWN: StopMethod = Shutdown { untouched: false };

/// `failures` counts the savepoints that have failed for this stop.
pub fn choose<S: Spec>(seen: &Observed<S>, restart: &Restart, failures: u32) -> Ask<StopMethod> {
    Ok(match (restart.requires, seen.view) {
        (Nothing, JobView::Ended { .. } | JobView::Ending) => AlreadyStopped(StoredPoint::Empty),
        (Nothing, JobView::Live { .. }) => Cancel,
        (Anything, JobView::Ended { .. }) => AlreadyStopped(seen.job.stored_point()),
        (Anything, JobView::Live { .. }) if !S::OWNS_CLUSTER => Cancel,
        (Nothing | Anything, _) => SHUTDOWN,
        (_, JobView::Ending) => NoneYet(Obstacle::Ending),
        (_, JobView::Ended { state, listed }) => of_ended(seen, restart, *state, *listed)?,
        // A batch job has no state to carry over.
        (_, JobView::Live { job, batch }) if *batch || job.state == JobState::Cancelling => Cancel,
        (_, JobView::Live { job, .. }) => of_live(seen, restart, job, failures)?,
        (FinalSavepoint, view) if view.is_gone() || may_shut_down_untouched(seen) => {
            Shutdown { untouched: may_shut_down_untouched(seen) }
        }
        (_, view) if !S::OWNS_CLUSTER && view.is_gone() => {
            NoneYet(Obstacle::Unknown(Doubt::ForgottenBySessionCluster, None))
        }
        _ if !S::OWNS_CLUSTER => NoneYet(Obstacle::SessionClusterAway),
        _ => of_unseen(seen, restart)?,
    })
}

fn of_ended<S: Spec>(seen: &Observed<S>, restart: &Restart, state: JobState, listed: bool) -> Ask<StopMethod> {
    let (progress, stored) = (&seen.job.progress, seen.job.stored_point());
    let is_known = stored != StoredPoint::Unresolved;
    // A job that got nowhere may get somewhere yet, if its JobManager restarts and runs `main` again.
    let may_rerun = S::OWNS_CLUSTER && state == JobState::Failed && !progress.advanced;
    // Apache's operator also stores FINISHED for a job whose cluster it deleted, keeping the metadata.
    let was_seen_to_end = listed || state == JobState::Canceled || (progress.run.is_some() && progress.advanced);
    if restart.requires == FinalSavepoint || (is_known && was_seen_to_end && !may_rerun) {
        return Ok(AlreadyStopped(stored));
    }
    Ok(match (seen.ha()?.map(|ha| ha.newest_checkpoint), ha_mismatch(seen.ctx, restart.target)) {
        (Err(cause), _) => NoneYet(Obstacle::HaUnreadable(cause.into())),
        (Ok(Some(_)), None) => SHUTDOWN,
        (Ok(newest @ Some(_)), mismatch) => NoneYet(Obstacle::Unknown(Doubt::Ended(mismatch), newest)),
        (Ok(None), _) if !is_known => NoneYet(Obstacle::Unknown(Doubt::Ended(None), None)),
        (Ok(None), _) if progress.advanced => AlreadyStopped(stored),
        (Ok(None), _) => Shutdown { untouched: true },
    })
}

fn of_live<S: Spec>(seen: &Observed<S>, restart: &Restart, job: &Job, failures: u32) -> Ask<StopMethod> {
    let (working, untouched) = (seen.view.is_working(), seen.job.is_untouched());
    let can_savepoint = working && seen.ctx.config().text(&keys::SAVEPOINT_DIR).is_some();
    let prefers_savepoint =
        (restart.requires != LastState || changes_flink(seen, restart)) && failures < MAX_SAVEPOINTS;

    if prefers_savepoint && can_savepoint {
        return Ok(Savepoint);
    }
    if prefers_savepoint && !working && !untouched && !seen.patience().has_expired() {
        return Ok(NoneYet(Obstacle::NotRunning));
    }
    if !may_use_last_state(seen, restart) && !untouched {
        return Ok(if can_savepoint { Savepoint } else { NoneYet(Obstacle::NoSavepoint) });
    }
    // A job that has just restarted holds no more than its last checkpoint anyway.
    if working
        && seen.recent_exception().is_none()
        && let Some(method) = for_want_of_checkpoint(seen, job, failures, can_savepoint)?
    {
        return Ok(method);
    }
    for_last_state(seen, restart, job, can_savepoint)
}

/// The method for a working job whose last checkpoint is too old, or that has none to stand in for a savepoint.
fn for_want_of_checkpoint<S: Spec>(
    seen: &Observed<S>,
    job: &Job,
    failures: u32,
    can_savepoint: bool,
) -> Ask<Option<StopMethod>> {
    let ctx = seen.ctx;
    let Ok(checkpointing) = ctx.flink().checkpointing(&job.id)? else {
        return Ok(Some(NoneYet(Obstacle::CheckpointingUnknown)));
    };
    if checkpointing.interval.is_none() {
        return Ok(Some(if can_savepoint { Savepoint } else { NoneYet(Obstacle::NoCheckpointing) }));
    }
    let max_age = ctx.setting(&settings::LAST_STATE_MAX_CHECKPOINT_AGE);
    if !can_savepoint || (max_age.is_none() && failures == 0) {
        return Ok(None);
    }
    let Ok(checkpoints) = ctx.flink().checkpoints(&job.id)? else { return Ok(Some(Savepoint)) };
    let is_recent = |time| max_age.is_none_or(|max_age| time::between(time, ctx.now) <= max_age);
    Ok(match failures {
        _ if checkpoints.completed.as_ref().is_some_and(|it| is_recent(it.time)) => None,
        0 if is_recent(job.start_time) => None,
        0 if checkpoints.pending_since.is_some_and(is_recent) => Some(NoneYet(Obstacle::CheckpointInProgress)),
        _ => Some(Savepoint),
    })
}

fn for_last_state<S: Spec>(seen: &Observed<S>, restart: &Restart, job: &Job, can_savepoint: bool) -> Ask<StopMethod> {
    // A store that cannot be read is not relied on. The gates have made sure that the successor does not need it.
    let ha = seen.ha()?.ok();
    let newest = ha.and_then(|ha| ha.newest_checkpoint);
    let ha_will_do = ha.is_some_and(|ha| newest.is_some() || seen.ha_vouches_for_origin(ha))
        && ha_mismatch(seen.ctx, restart.target).is_none();
    let can_shut_down = ha_will_do || (newest.is_none() && may_shut_down_untouched(seen));
    let prefers_cancel = seen.view.is_working() && seen.ctx.setting(&settings::LAST_STATE_CANCEL_ENABLED);
    Ok(if (prefers_cancel || !can_shut_down) && can_cancel(seen, job)? {
        Cancel
    } else if can_shut_down {
        Shutdown { untouched: seen.job.is_untouched() }
    } else if can_savepoint {
        Savepoint
    } else if !seen.patience().has_expired() {
        NoneYet(Obstacle::NotStoppable)
    } else {
        NoneYet(Obstacle::Unknown(Doubt::CancellingWouldLose, newest))
    })
}

/// Whether the job's newest checkpoint would outlive a cancellation, and Flink would still name it.
fn can_cancel<S: Spec>(seen: &Observed<S>, job: &Job) -> Ask<bool> {
    // The adaptive scheduler forgets a job's checkpoints whenever the job waits for resources.
    if job.tasks.total == 0 || (is_adaptive(seen.ctx.config()) && job.state != JobState::Running) {
        return Ok(false);
    }
    let Ok(checkpointing) = seen.ctx.flink().checkpointing(&job.id)? else { return Ok(false) };
    let is_struggling = job.tasks.running == 0 || seen.recent_exception().is_some();
    let has_nothing_to_lose = checkpointing.interval.is_none() || (!seen.job.progress.advanced && is_struggling);
    Ok(checkpointing.retained_on_cancel || has_nothing_to_lose)
}

/// For a job whose own JobManager says nothing of it.
fn of_unseen<S: Spec>(seen: &Observed<S>, restart: &Restart) -> Ask<StopMethod> {
    let (job, gone, untouched) = (seen.job, seen.view.is_gone(), may_shut_down_untouched(seen));
    let may_return = match seen.view {
        JobView::Silent(silence) => silence.may_return(),
        view => matches!(view, JobView::Absent),
    };
    let is_worth_waiting = may_return && !seen.patience().has_expired();
    if !untouched && !gone {
        if is_worth_waiting && (restart.requires != LastState || seen.view.is_blip()) {
            return Ok(NoneYet(Obstacle::JobManagerAway));
        }
        if !may_use_last_state(seen, restart) {
            return Ok(NoneYet(Obstacle::NoSavepoint));
        }
    }

    let ha = match seen.ha()? {
        Ok(ha) => ha,
        // A cluster that could not reach the store either, such as one with a misspelt quorum.
        Err(_) if untouched && job.stored_point() != StoredPoint::Unresolved => HaContents::default(),
        Err(cause) => return Ok(NoneYet(Obstacle::HaUnreadable(cause.into()))),
    };
    let problem = match ha.newest_checkpoint {
        // A lost JobManager is brought back under its old spec first, and then upgraded properly.
        Some(_) => ha_mismatch(seen.ctx, restart.target).filter(|_| !gone).map(HaProblem::Mismatch),
        None if (untouched || seen.ha_vouches_for_origin(ha)) && job.origin() != StoredPoint::Unresolved => None,
        None if seen.ctx.config().high_availability().is_on() => Some(HaProblem::NoCheckpoint),
        None => Some(HaProblem::Off),
    };
    Ok(match problem {
        None => Shutdown { untouched },
        Some(_) if is_worth_waiting => NoneYet(Obstacle::JobManagerAway),
        Some(problem) if gone => NoneYet(Obstacle::Unknown(Doubt::JobManagerGone(problem), ha.newest_checkpoint)),
        Some(problem) => NoneYet(Obstacle::Unknown(Doubt::Unreachable(problem), ha.newest_checkpoint)),
    })
}

/// A job that is about to run might complete a checkpoint while its JobManager shuts down, so it first gets time to
/// show whether it will.
fn may_shut_down_untouched<S: Spec>(seen: &Observed<S>) -> bool {
    seen.job.is_inert() || (seen.job.is_untouched() && seen.patience().has_expired())
}

fn may_use_last_state<S: Spec>(seen: &Observed<S>, restart: &Restart) -> bool {
    match restart.requires {
        FinalSavepoint => false,
        StateRequirement::Savepoint => {
            seen.ctx.setting(&settings::LAST_STATE_FALLBACK_ENABLED) || changes_flink(seen, restart)
        }
        _ => true,
    }
}

fn changes_flink<S: Spec>(seen: &Observed<S>, restart: &Restart) -> bool {
    seen.ctx.specs[restart.target].version != seen.ctx.specs.deployed.version
}
