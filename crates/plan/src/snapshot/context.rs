//! All that stays the same throughout one reconcile of a FlinkStateSnapshot.

use std::time::Duration;

use weir_core::config::{FlinkConfig, OperatorConfig};

use super::target::Target;
use crate::engine::{Ask, Facts, Retries};
use crate::snapshot_resource::Resource;
use crate::time::{Millis, Timer};

/// A wait with a time limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// All the job's tasks are to run.
    Tasks,
    /// The JobManager is to answer again.
    Answer,
    /// Flink's statistics are cached, so they lack a checkpoint for some seconds after it has completed.
    CheckpointPath,
    /// The job is to stop needing the savepoint.
    Disposal,
}

impl Awaited {
    fn limit(self) -> Duration {
        match self {
            Self::Tasks | Self::Answer => Duration::from_secs(30),
            Self::CheckpointPath => Duration::from_secs(10),
            Self::Disposal => Duration::from_mins(5),
        }
    }
}

pub struct Context<'a> {
    pub snapshot: Resource<'a>,
    pub operator: &'a OperatorConfig,
    /// The operator's own settings.
    pub process: &'a FlinkConfig,
    pub now: Millis,
    /// What the last reconcile waited for, and since when.
    pub waiting: Option<(Awaited, Millis)>,
    pub facts: &'a Facts,
    pub retries: &'a Retries,
}

impl<'a> Context<'a> {
    pub fn target(&self) -> Ask<Option<Target<'a>>> {
        let Some(job) = self.snapshot.job() else { return Ok(None) };
        let namespace = self.snapshot.0.metadata.namespace.as_deref().unwrap_or_default();
        Target::find(job, namespace, self.operator, self.facts)
    }

    pub fn waiting_since(&self, awaited: Awaited) -> Millis {
        self.waiting.filter(|(known, _)| *known == awaited).map_or(self.now, |(_, since)| since)
    }

    pub fn has_timed_out(&self, awaited: Awaited) -> bool {
        Timer::new(self.waiting_since(awaited), awaited.limit(), self.now).has_expired()
    }
}
