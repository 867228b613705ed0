//! What the status of a FlinkDeployment and of a FlinkSessionJob both say, and when the next reconcile is.

pub mod notices;
mod pacing;
mod summarize;

pub use self::pacing::Pacing;
pub use self::summarize::{JobFindings, Summary, steady, summarize};
