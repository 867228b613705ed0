//! What it takes to bring a cluster to its recorded parallelism with no restart.
//!
//! The record comes first, so that an edit which is reverted after a crash is still seen as an edit.

use crate::engine::{Retries, Step};

/// After this many refusals, the cluster is restarted instead.
const MAX_ATTEMPTS: u32 = 3;

#[derive(Clone, Debug)]
pub enum Scaling {
    Done,
    By(Step),
    /// Flink cannot be asked at the moment.
    Unknown,
    Impossible,
}

impl Scaling {
    pub fn by(step: Step, retries: &Retries) -> Self {
        if retries.count(&step) < MAX_ATTEMPTS { Self::By(step) } else { Self::Impossible }
    }
}
