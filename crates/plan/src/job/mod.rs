//! The planner of a job, whichever kind of resource runs it.
//!
//! Every restart is the same three moves: stop the run and settle its restore point, record that, start its successor.
//! Upgrades, suspension, rollback and recovery differ only in their cause, and kinds only in their [`Host`].
//!
//! [`observe`] reads, [`decide`] and [`tasks`] choose, [`transition`] changes, and [`reconcile`] calls them in turn.

mod health;
mod last_look;
mod overrides;
mod progress;
mod stored_point;
mod stray;

mod memory;
mod snapshot_trigger;

mod known;

mod draft;
mod host;
mod view;

mod observed;

mod doubt;
mod last_point;

mod hand_over_gate;
mod history;

mod describe;
mod observe;
mod obstacle;
mod recovery;
mod tasks;

mod decide;

mod notices;

mod transition;

mod conclude;
mod finalize;
mod reconcile;

#[cfg(test)]
mod fixture;

pub use self::conclude::conclude;
pub use self::decide::{Decision, Submission};
pub use self::describe::cancelling;
pub use self::doubt::{Doubt, unknown_restore_point};
pub use self::draft::Draft;
pub use self::finalize::{finalize, keeps_state, report_last_state, resolve_last_point};
pub use self::health::Health;
pub use self::host::{Host, Intent, LaunchAttempt, Launching};
pub use self::known::KnownJob;
pub use self::last_look::{LISTING_WINDOW, UNSEEN_MARGIN};
pub use self::memory::{JobMemory, ScalingFigures};
pub use self::observed::is_disowned;
pub use self::progress::RunProgress;
pub use self::reconcile::{carry_out, consult_autoscaler, reconcile, record, tidy};
pub use self::recovery::searches_on_create;
pub use self::stored_point::{HA_PLACEHOLDER, StoredPoint};
pub use self::tasks::snapshots::{Use, may_be_claimed, restore_paths};
