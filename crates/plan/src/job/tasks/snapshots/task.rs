//! Each snapshot goes to a resource or to the legacy history, and never to both: trimming one would delete the other's.

use super::catalog::{may_snapshot, uses_resources};
use super::{due, legacy, resources, retention};
use crate::engine::{Ask, Effects, Step, Wait};
use crate::job::observed::Observed;
use crate::job::snapshot_trigger::Trigger;
use crate::job::stored_point::StoredPoint;
use crate::job::tasks::proposal::{Change, Proposal};
use crate::reason::{Readiness, Reason};
use crate::snapshot_resource::Kind;
use crate::state::Spec;
use crate::time::Millis;

/// After this many failures, nothing waits for a savepoint to get its resource.
const MAX_REGISTRATIONS: u32 = 3;

/// Carries on with the snapshots that have been asked for.
pub fn follow<S: Spec>(seen: &Observed<S>) -> Ask<Proposal> {
    let mut triggers = Kind::ALL.into_iter().filter_map(|kind| Trigger::read(&seen.job.status, kind));
    triggers.try_fold(Proposal::default(), |all, trigger| {
        Ok(all.and(if trigger.id.is_some() { legacy::poll(seen, trigger)? } else { pursue(seen, trigger)? }))
    })
}

/// For a run that nothing has to stop: asks for the snapshots that are due, and removes old ones.
pub fn keep<S: Spec>(seen: &Observed<S>) -> Ask<Proposal> {
    let mut proposal = Proposal::default();
    if !may_snapshot(seen) {
        return Ok(proposal);
    }
    for kind in Kind::ALL.into_iter().filter(|kind| Trigger::read(&seen.job.status, *kind).is_none()) {
        let (cause, schedule) = due::cause(seen, kind)?;
        proposal = proposal.and(schedule);
        if let Some(cause) = cause {
            proposal = proposal.and(pursue(seen, Trigger { kind, cause, since: seen.ctx.now, id: None })?);
        }
    }
    Ok(proposal.and(retention::trim_resources(seen)?).and(retention::trim_legacy(seen)?))
}

fn pursue<S: Spec>(seen: &Observed<S>, trigger: Trigger) -> Ask<Proposal> {
    if uses_resources(seen)? { resources::create(seen, trigger) } else { Ok(legacy::send(seen, trigger)) }
}

/// Puts the savepoint that ended the last run on record.
pub fn register<S: Spec>(seen: &Observed<S>) -> Ask<Proposal> {
    let Some((path, time)) = upgrade_savepoint(seen) else { return Ok(Proposal::default()) };
    Ok(match uses_resources(seen)? {
        true => {
            Proposal::from(Change::Registered(time)).and(Effects::none().best_effort(registration(seen, &path, time)))
        }
        false => legacy::register(seen, &path, time),
    })
}

/// Keeps the successor waiting for a few reconciles while that is under way, since the state then forgets the savepoint.
pub fn await_registration<S: Spec>(seen: &Observed<S>) -> Ask<Option<Wait>> {
    let Some((path, time)) = upgrade_savepoint(seen) else { return Ok(None) };
    let step = if uses_resources(seen)? { registration(seen, &path, time) } else { None };
    let waiting =
        Wait::from(Readiness::reconciling(Reason::Savepointing, "Recording the savepoint")).until(seen.ctx.now);
    Ok(step.filter(|step| seen.ctx.retries.count(step) < MAX_REGISTRATIONS).map(|_| waiting))
}

fn upgrade_savepoint<S: Spec>(seen: &Observed<S>) -> Option<(String, Millis)> {
    let time = seen.job.state.stopped()?.savepoint_time?;
    if let StoredPoint::Path(path) = seen.job.stored_point() { Some((path, time)) } else { None }
}

/// `None` once it has worked.
fn registration<S: Spec>(seen: &Observed<S>, path: &str, time: Millis) -> Option<Step> {
    let step = resources::of_upgrade(seen, path, time);
    (seen.job.memory.snapshots.registered != Some(time) || seen.ctx.retries.of(&step).is_some()).then_some(step)
}
