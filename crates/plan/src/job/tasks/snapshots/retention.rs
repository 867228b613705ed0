//! Removes a job's old snapshots, by count and by age, but never the files of one that it may restore from.

use std::cmp::Reverse;
use std::time::Duration;

use weir_api::{Savepoint, SnapshotState, TriggerType};
use weir_core::config::{keys, settings};
use weir_core::savepoint_path;

use super::catalog::{self, poll_since, uses_resources};
use super::in_use::{may_be_claimed, restore_paths};
use crate::engine::{Ask, Effects, FlinkStep, Step, StepKind};
use crate::event::{Component, Event};
use crate::job::memory::Disposals;
use crate::job::observed::Observed;
use crate::job::snapshot_trigger::InfoChange;
use crate::job::tasks::proposal::{Change, Proposal};
use crate::reason::Reason;
use crate::snapshot_resource::{Kind, Resource};
use crate::state::Spec;
use crate::time::{self, Millis};

pub fn trim_resources<S: Spec>(seen: &Observed<S>) -> Ask<Effects> {
    let mut deletions = Vec::new();
    if !seen.ctx.setting(&settings::SAVEPOINT_CLEANUP_ENABLED) || !uses_resources(seen)? {
        return Ok(Effects::none());
    }
    for kind in Kind::ALL {
        // Counted apart, so that failures do not push good snapshots out.
        let completed = history(seen, kind, &[SnapshotState::Completed])?;
        let failed = history(seen, kind, &[SnapshotState::Failed, SnapshotState::Abandoned])?;
        let spared = [1, completed.is_empty().into()];
        for (history, spared) in [completed, failed].into_iter().zip(spared) {
            for (newer, snapshot) in history.into_iter().enumerate().skip(spared) {
                let files = snapshot.path().filter(|_| snapshot.disposes());
                if is_surplus(seen, kind, newer, snapshot.created())
                    && !files.map_or(Ok(false), |it| is_needed(seen, it))?
                {
                    deletions.push(Step::DeleteSnapshot { name: snapshot.name().into(), uid: snapshot.uid().into() });
                }
            }
        }
    }
    Ok(Effects::none().best_effort(deletions))
}

/// An entry goes only once its files have, so this takes one at a time.
pub fn trim_legacy<S: Spec>(seen: &Observed<S>) -> Ask<Proposal> {
    let (ctx, (mut disposals, disposed, mut proposal)) = (seen.ctx, last_disposal(seen));
    let entries = seen.job.status.savepoint_info.iter().flat_map(|info| info.savepoint_history.iter().flatten());
    let entries: Vec<_> = entries.filter(|entry| disposed.is_none() || entry.location.as_deref() != disposed).collect();
    let resources =
        if entries.is_empty() { Vec::new() } else { history(seen, Kind::Savepoint, &[SnapshotState::Completed])? };
    for (newer, Savepoint { time_stamp, location, format_type, .. }) in entries.into_iter().rev().enumerate().rev() {
        let (time, location) = (time_stamp.unwrap_or(0), location.as_deref().unwrap_or_default());
        let is_newest = newer == 0 && resources.first().is_none_or(|newest| newest.created() < time);
        if is_newest || !is_surplus(seen, Kind::Savepoint, newer + resources.len(), time) {
            continue;
        }
        let mut with_resource = ctx.facts.snapshots_at(location)?.iter().filter_map(|it| Resource(it).path());
        let keeps_files = with_resource.any(|known| savepoint_path::is_same(known, location))
            || may_be_claimed(ctx.config(), *format_type)
            || location.is_empty()
            || !ctx.setting(&settings::SAVEPOINT_CLEANUP_ENABLED);
        if keeps_files {
            proposal = proposal.and(InfoChange::Forget(location.into()));
        } else if !is_needed(seen, location)? && !disposals.failed.iter().any(|(failed, _)| failed == location) {
            // Failing twice in a row would stall the job, which has nothing wrong with it.
            let step = ctx.retries.of_kind(StepKind::Dispose).is_none().then(|| disposal(seen, location));
            disposals.asked = step.is_some().then(|| location.into());
            proposal = proposal.and(poll_since(seen, ctx.now).best_effort(step));
            break;
        }
    }
    Ok(if disposals == seen.job.memory.snapshots.disposals {
        proposal
    } else {
        proposal.and(Change::Disposals(disposals))
    })
}

/// Takes in how the last reconcile's disposal went, and returns the location if it worked.
fn last_disposal<'a, S: Spec>(seen: &Observed<'a, S>) -> (Disposals, Option<&'a str>, Proposal) {
    let (ctx, Disposals { asked, failed }) = (seen.ctx, &seen.job.memory.snapshots.disposals);
    let is_recent = |time| !ctx.timer(time, ctx.operator_setting(&settings::RECONCILE_INTERVAL)).has_expired();
    let mut disposals =
        Disposals { asked: None, failed: failed.iter().filter(|(_, at)| is_recent(*at)).cloned().collect() };
    match (asked, ctx.retries.of_kind(StepKind::Dispose)) {
        (Some(location), _) if ctx.retries.just_did(StepKind::Dispose) => {
            (disposals, Some(location), InfoChange::Disposed(location.clone()).into())
        }
        (Some(location), Some(failure)) => {
            disposals.failed.push((location.clone(), ctx.now));
            let message = format!("Flink cannot dispose of {location}: {}. Weir tries again.", failure.cause);
            let warning = Event::warning(Component::Operator, Reason::CleanupFailed, message);
            (disposals, None, Effects::none().events([warning]).into())
        }
        _ => (disposals, None, Proposal::default()),
    }
}

fn disposal<S: Spec>(seen: &Observed<S>, location: &str) -> Step {
    seen.ctx.flink().step(FlinkStep::Dispose { path: location.into() })
}

/// The snapshots that nobody asked for by hand, newest first.
fn history<'a, S: Spec>(seen: &Observed<'a, S>, kind: Kind, states: &[SnapshotState]) -> Ask<Vec<Resource<'a>>> {
    let is_automatic = |it: &Resource| it.is_by(TriggerType::Periodic) || it.is_by(TriggerType::Upgrade);
    let kept = catalog::own(seen, kind)?.filter(|it| !it.is_deleting() && states.contains(&it.state()));
    let mut history: Vec<_> = kept.filter(is_automatic).collect();
    history.sort_by_key(|snapshot| Reverse((snapshot.created(), snapshot.name())));
    Ok(history)
}

/// `newer` is how many of its kind are.
fn is_surplus<S: Spec>(seen: &Observed<S>, kind: Kind, newer: usize, time: Millis) -> bool {
    let ctx = seen.ctx;
    let (count, age) = match kind {
        Kind::Savepoint => (
            (ctx.setting(&settings::SAVEPOINT_HISTORY_MAX_COUNT))
                .min(ctx.operator_setting(&settings::SAVEPOINT_HISTORY_COUNT_THRESHOLD).unwrap_or(i32::MAX)),
            (ctx.setting(&settings::SAVEPOINT_HISTORY_MAX_AGE))
                .min(ctx.operator_setting(&settings::SAVEPOINT_HISTORY_AGE_THRESHOLD).unwrap_or(Duration::MAX)),
        ),
        Kind::Checkpoint => (ctx.setting(&keys::RETAINED_CHECKPOINTS), Duration::MAX),
    };
    newer >= usize::try_from(count).unwrap_or(0).max(1) || time::between(time, ctx.now) > age
}

fn is_needed<S: Spec>(seen: &Observed<S>, savepoint: &str) -> Ask<bool> {
    let (ctx, job) = (seen.ctx, seen.job);
    let named = restore_paths(ctx.specs.desired.spec.job(), Some(&job.status), &job.progress, ctx.config());
    Ok(named.into_iter().any(|(_, named)| savepoint_path::is_same(named, savepoint))
        || ctx.facts.borrower(savepoint)?.is_some())
}
