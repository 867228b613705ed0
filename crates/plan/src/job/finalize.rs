//! The job's part in a deletion: it is stopped as the settings ask, and an event says where its state is.

use weir_core::config::settings;

use super::decide::decide;
use super::host::Host;
use super::known::KnownJob;
use super::reconcile::{Reconciler, look};
use super::stored_point::StoredPoint;
use super::transition::Draft;
use crate::context::Context;
use crate::engine::Ask;
use crate::event::{Component, Event};
use crate::reach::Sighting;
use crate::reason::{Readiness, Reason};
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

/// The resource is about to go, so only an event can say what it leaves behind.
pub fn last_words<S: Spec>(job: &KnownJob<S>, kept: &StoredPoint) -> Option<Event> {
    let newest = job.progress.newest_path().unwrap_or("none");
    let metadata = if S::OWNS_CLUSTER { ", so any high-availability metadata is kept" } else { "" };
    Some(match kept {
        StoredPoint::Empty => return None,
        StoredPoint::Path(path) => {
            Event::normal(Component::Operator, Reason::Cleanup, format!("The job's state is in {path}"))
        }
        StoredPoint::Unresolved => {
            let message = format!("No savepoint could be taken{metadata}. The newest restore point seen: {newest}");
            Event::warning(Component::Operator, Reason::CleanupFailed, message)
        }
    })
}
