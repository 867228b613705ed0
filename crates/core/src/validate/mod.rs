//! The rules that a resource must meet, shared by the webhook, the operator and the CLI.
//!
//! Every rule runs, so one [`Report`] holds every problem. What cannot work is an error; what works, but probably not
//! as meant, is a warning. Messages quote fields of the spec, but never the text of a setting, which may be a secret.

pub mod admission;
mod autoscaler;
mod blue_green;
mod change;
mod check;
mod credentials;
mod deployment;
pub mod earlier_state;
mod file;
mod fleet;
mod hand_over;
mod job;
mod memory;
mod misplaced;
mod mistakes;
mod options;
mod program;
mod release;
mod report;
mod resources;
mod secrets;
mod session_job;
pub mod size;
mod snapshot;
mod spelling;
mod sql;
mod storage;
#[cfg(test)]
mod tests;

pub use blue_green::{blue_green, in_template};
pub use check::nesting;
pub use deployment::{deployment, is_cluster_name, renderable};
pub use file::concern_in_file;
pub use memory::{TaskManagerMemory, task_manager_memory};
pub use mistakes::{fatal_to_deployment, fatal_to_session_job};
pub use release::is_python;
pub use report::{Problem, Report};
pub use resources::deprecated_fields;
pub use session_job::session_job;
pub use snapshot::{SnapshotTarget, snapshot, triggered_snapshot};
pub use spelling::Concern;
pub use storage::own_disk;
