//! Runs the autoscaler for a job. A decision is stored, read back, and only then applied, as an edit like any other.

mod advice;
mod config_map;
mod task;

pub use self::task::{consult, cycle};
