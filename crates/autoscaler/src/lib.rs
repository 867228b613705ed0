//! Metric history and scaling decisions, with no I/O.
//!
//! The caller reads a job's metrics and runs a [`cycle`] on its [`State`]. It stores that state, and only then applies
//! what is [`Decided`] to a copy of the user's spec.

mod adaptive;
mod alignment;
mod compatible;
mod cycle;
mod decided;
mod delay;
mod estimate;
mod history;
mod job;
mod number;
mod quota;
mod report;
mod sample;
mod settings;
mod state;
mod stored;
mod tuning;

pub use cycle::cycle;
pub use decided::{Decided, MemoryChanges, PARALLELISM_KEY};
pub use job::Cluster;
pub use report::{Event, Gauge, Outcome, Report};
pub use settings::Settings;
pub use state::State;
