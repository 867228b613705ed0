//! The job's side of snapshots: when to ask for one, what waits for one, and which old ones go.
//!
//! A snapshot is asked for by storing a trigger in the job's status. From there it becomes a FlinkStateSnapshot that is
//! named after the trigger's time or, in legacy mode, a request to Flink. Either is idempotent.

mod catalog;
mod in_use;

mod due;
mod legacy;
mod resources;
mod retention;

mod task;

pub use self::catalog::is_taking;
pub use self::in_use::{Use, may_be_claimed, restore_paths};
pub use self::task::{await_registration, follow, keep, register};
