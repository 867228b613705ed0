//! The planner for FlinkStateSnapshot: takes one snapshot of a job, and disposes of it along with the resource.

mod target;

mod context;

mod decide;

mod transition;

mod status;

mod planner;

pub use self::planner::{FINALIZER, Memory, SnapshotPlanner};
pub use crate::snapshot_resource::{NONCE_ANNOTATION, path_of};
