//! What to do about a snapshot, from what has been read. Nothing is changed here.

mod decision;

mod disposal;
mod take;

use weir_api::SnapshotState;

pub use self::decision::{Decision, retry_delay};
use super::context::Context;
use crate::engine::Ask;

pub fn decide(ctx: &Context) -> Ask<Decision> {
    match ctx.snapshot.state() {
        SnapshotState::TriggerPending => take::trigger(ctx),
        SnapshotState::InProgress => take::follow(ctx),
        SnapshotState::Completed if ctx.snapshot.is_deleting() => disposal::dispose(ctx),
        SnapshotState::Completed | SnapshotState::Failed | SnapshotState::Abandoned => Ok(Decision::Settled),
    }
}
