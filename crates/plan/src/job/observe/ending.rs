//! The restore point of a job that has ended.

use weir_api::JobState;
use weir_core::flink::{Checkpoints, Job};

use crate::engine::Ask;
use crate::job::observed::Observed;
use crate::job::progress::RunProgress;
use crate::job::stored_point::StoredPoint;
use crate::objects::Life;
use crate::state::{Spec, Stop};

/// The name under which Flink lists a job whose `main` threw before submitting it.
const FAILED_MAIN: &str = "(application driver)";
const FAILED_SETUP: &str = ".JobInitializationException";

pub fn final_progress(mut progress: RunProgress, checkpoints: &Checkpoints) -> RunProgress {
    progress.follow(checkpoints);
    if checkpoints.newest().is_some_and(|newest| newest.discarded || newest.path.is_none()) {
        // Flink has deleted it, so a message must not send the user there.
        let savepoint = checkpoints.savepoint.clone().filter(|savepoint| !savepoint.discarded);
        progress.newest = None;
        progress.follow(&Checkpoints { savepoint, restored: checkpoints.restored.clone(), ..Default::default() });
    }
    progress
}

pub fn restore_point<S: Spec>(seen: &Observed<S>, listed: &Job, checkpoints: &Checkpoints) -> Ask<StoredPoint> {
    if let Some(newest) = checkpoints.newest() {
        return Ok(newest
            .path
            .clone()
            .filter(|_| !newest.discarded)
            .map_or(StoredPoint::Unresolved, StoredPoint::Path));
    }
    let untouched = seen.job.is_untouched() || (!seen.job.progress.advanced && never_had_checkpoints(seen, listed)?);
    Ok(if untouched { seen.job.origin() } else { StoredPoint::Unresolved })
}

/// Whether an ended job for which Flink names no checkpoint really had none. Flink forgets them along with its tasks.
fn never_had_checkpoints<S: Spec>(seen: &Observed<S>, listed: &Job) -> Ask<bool> {
    let remembers = listed.tasks.total > 0 || listed.name == FAILED_MAIN;
    Ok(match listed.state {
        // A batch job never checkpoints, and it takes a run from start to end to finish.
        JobState::Finished => true,
        // A new JobManager may have run `main` afresh.
        _ if S::OWNS_CLUSTER => remembers && seen.host.life(seen.job)? == Life::First,
        _ if remembers => true,
        JobState::Canceled => matches!(seen.job.state.stop(), Some(Stop::Shutdown { untouched: true, .. })),
        // A recovered job that fails like this takes its JobManager down, so this one was newly submitted.
        _ => matches!(seen.ctx.flink().failure(seen.job.id())?, Ok(Some(it)) if it.class.ends_with(FAILED_SETUP)),
    })
}
