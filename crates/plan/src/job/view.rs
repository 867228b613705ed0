//! The job, as far as can be told.

use weir_api::JobState;
use weir_core::flink::Job;

use crate::reach::Silence;

/// Unknown is not absent.
#[derive(Clone, Debug)]
pub enum JobView<'a> {
    Live {
        job: &'a Job,
        batch: bool,
    },
    /// It has ended, but Flink has yet to say with which checkpoint.
    Ending,
    /// It has ended, and status holds its restore point. `listed` is false if only status says so.
    Ended {
        state: JobState,
        listed: bool,
    },
    /// The JobManager answers, and does not list the job.
    Absent,
    /// It denies having the job, and lists this one in its place.
    Displaced(&'a Job),
    Silent(Silence),
}

impl JobView<'_> {
    pub const GONE: Self = Self::Silent(Silence::Gone);

    /// Whether every task runs or has finished or, in a batch job, whose stages take turns, any has.
    pub fn is_working(&self) -> bool {
        let Self::Live { job, batch } = self else { return false };
        let started = job.tasks.running.saturating_add(job.tasks.finished);
        job.state == JobState::Running && started > 0 && (*batch || started >= job.tasks.total)
    }

    /// Whether Flink says nothing of the job, and status does not say that it has ended.
    pub fn is_unseen(&self) -> bool {
        matches!(self, Self::Absent | Self::Displaced(_) | Self::Silent(_))
    }

    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Silent(Silence::Gone))
    }

    pub fn is_blip(&self) -> bool {
        matches!(self, Self::Silent(Silence::Blip))
    }
}
