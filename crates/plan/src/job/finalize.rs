//! The job's part in a deletion: it is stopped as the settings ask, and an event says where its state is.

use std::sync::Arc;

use weir_core::config::{keys, settings};

use super::decide::{Decision, Stopped, decide};
use super::draft::Draft;
use super::history;
use super::host::Host;
use super::known::KnownJob;
use super::last_point::LastPoint;
use super::observed::Observed;
use super::reconcile::{Reconciler, look, record};
use super::stored_point::StoredPoint;
use super::view::JobView;
use crate::context::Context;
use crate::engine::{Ask, Effects};
use crate::event::{Component, Event};
use crate::reach::Sighting;
use crate::reason::{Readiness, Reason};
use crate::specs::Target;
use crate::state::Spec;

pub fn keeps_state<S: Spec>(ctx: &Context<S>) -> bool {
    ctx.setting(&settings::SAVEPOINT_ON_DELETION)
}

/// Returns no readiness once the job is over and its restore point recorded.
pub fn finalize<S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    draft: Draft<S>,
    sighting: Sighting,
) -> Ask<(Draft<S>, Option<Readiness>)> {
    let (draft, view) = look(ctx, host, draft, sighting)?;
    let reconciler = Reconciler { ctx, host, view: &view };
    let decision = decide(&reconciler.seen(&draft))?;
    let (draft, readiness) = reconciler.settle(draft, decision)?;
    let way_out = format!(
        " Deletion waits for a savepoint; to delete without one, set {} to false in spec.flinkConfiguration.",
        settings::SAVEPOINT_ON_DELETION.name()
    );
    Ok((draft, readiness.map(|it| if it.is_stalled() && keeps_state(ctx) { it.stalled_with(&way_out) } else { it })))
}

/// Stores the path of the checkpoint in the high-availability metadata, before that is deleted.
pub fn resolve_last_point<S: Spec>(ctx: &Context<S>, host: &dyn Host<S>, draft: Draft<S>) -> Ask<Draft<S>> {
    let (seen, left) = (Observed { ctx, host, job: &draft.job, view: &JobView::GONE }, draft.job.stored_point());
    Ok(match LastPoint::of(&seen, &left)?.filter(|last| last.is_certain && left == StoredPoint::Unresolved) {
        Some(last) => {
            record(ctx, draft, Decision::Stopped(Stopped::at(Target::Deployed, StoredPoint::Path(last.path))))
        }
        None => draft,
    })
}

/// The resource is about to go, so only an event and its history can say what its last run has `left`.
pub fn report_last_state<S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    job: &KnownJob<S>,
    left: &StoredPoint,
) -> Ask<Effects> {
    let last = LastPoint::of(&Observed { ctx, host, job, view: &JobView::GONE }, left)?;
    let entry = history::of_end(ctx, job, last.clone(), *left == StoredPoint::Empty);
    let (_, storing) = history::flush(ctx, job.memory.history.iter().cloned().chain(entry.map(Arc::new)).collect())?;
    Ok(storing.events([last_event(ctx, job, left, last)]))
}

fn last_event<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>, left: &StoredPoint, last: Option<LastPoint>) -> Event {
    // A run that got nowhere may have been sent to a path that does not exist.
    let is_origin = |last: &LastPoint| matches!(job.origin(), StoredPoint::Path(path) if path == last.path);
    let state = match (&last, job.progress.given_up.as_deref()) {
        (Some(last), Some(earlier)) if is_origin(last) && earlier != last.path => {
            format!("The job's state is in {earlier}. It gave that up for {}, and got nowhere from there", last.path)
        }
        (Some(last), _) => format!("The job's state is in {last}"),
        (None, _) => "Weir saw no restore point of the job".into(),
    };
    if !keeps_state(ctx) || *left != StoredPoint::Unresolved {
        return Event::normal(Component::Operator, Reason::Cleanup, state);
    }
    let metadata = if S::OWNS_CLUSTER { ", so any high-availability metadata is kept" } else { "" };
    let directory = ctx.config().text(&keys::SAVEPOINT_DIR).filter(|_| last.is_none_or(|last| !last.is_certain));
    let unseen =
        directory.map(|it| format!(". One that completed unseen would be in {it}, as savepoint-{:.6}-*", job.id()));
    let message = format!("No savepoint could be taken{metadata}. {state}{}", unseen.unwrap_or_default());
    Event::warning(Component::Operator, Reason::CleanupFailed, message)
}
