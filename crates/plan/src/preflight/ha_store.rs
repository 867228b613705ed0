//! A cluster cannot start without its high-availability store, so its predecessor is not stopped for it.

use crate::context::Context;
use crate::engine::Ask;
use crate::reason::{Readiness, Reason};
use crate::specs::Target;
use crate::state::{Spec, State};

/// A suspension starts nothing, and a stop that Flink may have heard of has to be finished.
pub fn hold_for_ha_store<S: Spec>(ctx: &Context<S>, state: &State<S>, target: Target) -> Ask<Option<Readiness>> {
    let next = &ctx.specs[target];
    if !S::OWNS_CLUSTER || next.spec.is_suspended() || !state.is_unstopped() {
        return Ok(None);
    }
    Ok(ctx.facts.ha(&next.config)?.err().map(|cause| {
        let message = format!(
            "The restart has not begun, because the next cluster's high-availability metadata cannot be read: {cause}. \
             What runs is left running, and Weir tries again."
        );
        Readiness::stalled(Reason::HaUnreadable, message)
    }))
}

pub fn ha_unreadable(cause: &str) -> Readiness {
    let message = format!("The high-availability metadata cannot be read: {cause}. Weir tries again.");
    Readiness::stalled(Reason::HaUnreadable, message)
}
