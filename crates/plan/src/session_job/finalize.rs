//! Deletion: the job is stopped as the settings ask, unless its cluster has done away with it.

use std::time::Duration;

use weir_core::config::settings;
use weir_core::protection;
use weir_core::render::Role;

use super::host::{Job, Session};
use crate::engine::{Ask, Effects, Step, Wait};
use crate::event::{Component, Event};
use crate::job::{self, StoredPoint};
use crate::reason::{Readiness, Reason};
use crate::state::Phase;
use crate::time::Millis;

/// How long a cluster that is not ready may take to come back, before deletion gives up on it or says so.
const ABSENCE: Duration = Duration::from_mins(1);

/// Releases the finalizer with no stop, if the job goes with its cluster or has gone with its JobManager.
pub fn abandon(host: &Session, job: &Job, deleted: Millis) -> Ask<Option<Wait>> {
    if job.has_ended() || job.status.job_id.is_none() || job.state.phase == Phase::Suspended {
        return Ok(None);
    }
    let kept = if job.state.run().is_some() { StoredPoint::Unresolved } else { job.stored_point() };
    let released = Some(release(host, job, &kept)?);
    let Some(cluster) = host.cluster else { return Ok(released) };
    let is_doomed = cluster.metadata.deletion_timestamp.is_some() && !protection::is_on(&cluster.metadata);
    if is_doomed && !host.inherited.get(&settings::BLOCK_ON_SESSION_JOBS) {
        return Ok(released);
    }
    let recovers = host.inherited.high_availability().is_on();
    if host.is_ready() || (recovers && !is_doomed) {
        return Ok(None);
    }
    // A job that came back after its resource had gone would hold its cluster's deletion up.
    if !host.ctx.facts.pods(Role::JobManager)?.any(|pod| pod.started || (recovers && !pod.terminating)) {
        return Ok(released);
    }
    let message = format!("The session cluster does not answer, so job {} may still run on it", job.id());
    let warning = Effects::none().events([Event::warning(Component::Operator, Reason::CleanupFailed, message)]);
    let is_overdue = host.ctx.timer(deleted, ABSENCE).has_expired();
    Ok(released.filter(|_| is_overdue).map(|wait| Wait { effects: warning.and(wait.effects), ..wait }))
}

/// For a job that has yet to be stopped, and `readiness` says why.
pub fn waiting(host: &Session, readiness: Readiness, deleted: Millis) -> Wait {
    let absence = host.ctx.timer(deleted, ABSENCE);
    if host.is_ready() || !absence.has_expired() {
        return Wait::from(readiness).until(absence.pending().filter(|_| !host.is_ready()));
    }
    let message = format!(
        "Deletion waits for the session cluster {}, which would recover the job from its high-availability metadata. \
         Repair that cluster, or delete it.",
        host.ctx.cluster()
    );
    Readiness::stalled(Reason::DeletionBlocked, message).into()
}

pub fn release(host: &Session, job: &Job, left: &StoredPoint) -> Ask<Wait> {
    let effects = job::report_last_state(host.ctx, host, job, left)?.steps([Step::RemoveFinalizer]);
    Ok(Wait { readiness: Readiness::reconciling(Reason::Removing, "Removing the job"), effects })
}
