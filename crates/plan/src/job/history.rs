//! Keeps a stateful job's history. Nothing waits for it, and what one entry misses the next makes up for.

use std::sync::Arc;

use weir_api::{DesiredState, LifecycleState};
use weir_core::config::settings;
use weir_core::history::{Ending, History, Left, Revision, normalize};

use super::known::KnownJob;
use super::last_point::LastPoint;
use super::memory::Entry;
use super::stored_point::StoredPoint;
use crate::context::Context;
use crate::engine::{Ask, Effects, Fault, Step, StepKind};
use crate::state::Spec;

/// `Ok(None)` if there is none that Weir may and can read. `Err` is a transient failure, worth a retry.
pub fn read<S: Spec>(ctx: &Context<S>) -> Ask<Result<Option<History>, ()>> {
    Ok(match ctx.facts.history(&ctx.subject.map_name())? {
        Ok(map) => Ok(map.and_then(History::read)),
        Err(Fault::Refused(_)) => Ok(None),
        Err(_) => Err(()),
    })
}

/// For a run that is ready, if it was not before.
pub fn of_start<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>) -> Option<Entry> {
    // Apache's CRDs have no conditions for a session job, and its operator writes none.
    let was_settled = matches!(ctx.previous.lifecycle, Some(LifecycleState::Stable | LifecycleState::RolledBack));
    let is_news = ctx.previous.readiness().map_or(!was_settled, |before| before.is_reconciling());
    (is_news && job.state.run().is_some()).then(|| entry(ctx, job, None)).flatten().filter(|entry| entry.is_revision)
}

/// For a run that is over, and has left `last`. With `is_empty`, it is known to have had no state.
pub fn of_end<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>, last: Option<LastPoint>, is_empty: bool) -> Option<Entry> {
    let is_certain = last.as_ref().map_or(is_empty, |last| last.is_certain);
    let ending = Ending { time: ctx.now, path: last.map(|last| last.path), is_certain };
    // A job that has just been made stateless may well have a revision, and that is the one to go back to.
    let may_be_known = !ctx.specs.is_stateless() || ending.path.is_some();
    entry(ctx, job, Some(ending)).filter(|_| may_be_known)
}

fn entry<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>, ending: Option<Ending>) -> Option<Entry> {
    let run = job.progress.run.as_deref().filter(|_| ctx.setting(&settings::HISTORY_LIMIT) > 0)?;
    let spec = ctx.specs.deployed.spec.with_job(|job| {
        (job.state, job.upgrade_mode) = (Some(DesiredState::Running), Some(ctx.specs.desired.spec.upgrade_mode()));
    });
    let from = match job.origin() {
        _ if job.has_ended() || job.state.run().is_none() => {
            job.progress.launched_from.clone().or(job.progress.origin.clone())
        }
        StoredPoint::Path(path) => Some(path),
        StoredPoint::Empty | StoredPoint::Unresolved => None,
    };
    let since = job.status.start_time.as_deref().and_then(|time| time.parse().ok()).unwrap_or(job.state.since);
    let is_proven = job.state.is_stable() || (job.state.stable.is_some() && ctx.specs.unproven_edit.is_none());
    Some(Entry {
        revision: Revision {
            number: 0,
            run: run.into(),
            job_id: job.id().into(),
            since,
            from,
            ending,
            spec: normalize(&spec),
        },
        is_revision: is_proven && !ctx.specs.is_stateless(),
        // A side is deleted after each switch.
        is_last: ctx.deleted.is_some() && ctx.subject.name == ctx.owner.name && !ctx.specs.is_stateless(),
    })
}

/// Returns the entries that have yet to be seen stored, and the step that stores them.
pub fn flush<S: Spec>(ctx: &Context<S>, pending: Vec<Arc<Entry>>) -> Ask<(Vec<Arc<Entry>>, Effects)> {
    let done = Ok((Vec::new(), Effects::none()));
    if pending.is_empty() || ctx.retries.of_kind(StepKind::PutHistory).is_some_and(|failed| failed.refused) {
        return done;
    }
    let (limit, name) = (ctx.setting(&settings::HISTORY_LIMIT), ctx.subject.map_name());
    let newest = |mut pending: Vec<_>| pending.split_off(pending.len().saturating_sub(limit.saturating_mul(2)));
    let map = match ctx.facts.history(&name)? {
        Ok(map) => map,
        Err(Fault::Refused(_)) => return done,
        Err(_) => return Ok((newest(pending), Effects::none())),
    };
    let Some(stored) = map.map_or(Some(History::default()), History::read) else { return done };
    let mut history = pending.iter().fold(stored.clone(), |history, entry| with(history, entry));
    history.trim(limit);
    if history == stored {
        return done;
    }
    let map = history.write(ctx.subject, ctx.setting(&settings::HISTORY_TTL), map);
    Ok((newest(pending), Effects::none().best_effort([Step::PutHistory(Box::new(map))])))
}

/// It is idempotent, even once the entry's revision has been dropped.
fn with(mut history: History, Entry { revision, is_revision, is_last }: &Entry) -> History {
    let (number, is_latest) =
        history.revisions.last().map_or((0, true), |last| (last.number, last.since <= revision.since));
    match history.revisions.iter_mut().find(|known| known.run == revision.run) {
        Some(known) if known.ending.is_none() && revision.ending.is_some() => {
            (known.ending, known.spec) = (revision.ending.clone(), revision.spec.clone());
        }
        Some(_) => {}
        None if *is_revision && is_latest => {
            history.revisions.push(Revision { number: number + 1, ..revision.clone() });
            history.left = None;
        }
        None => {}
    }
    let left = Left { job_id: revision.job_id.clone(), ending: revision.ending.clone() };
    let path = |left: &Left| left.ending.as_ref().map(|ending| ending.path.clone());
    let is_told = history.last_run().is_some_and(|last| last.job_id == left.job_id && path(&last) == path(&left));
    let has_anything = !history.revisions.is_empty() || path(&left).flatten().is_some();
    if *is_last && !is_told && has_anything {
        history.left = Some(left);
    }
    history
}
