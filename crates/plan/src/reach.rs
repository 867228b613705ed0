//! Whether a run's JobManager answers.

use std::time::Duration;

use weir_core::config::settings;
use weir_core::flink::Job;

use crate::context::Context;
use crate::engine::{Effects, Wait};
use crate::reason::{Readiness, Reason};
use crate::state::Spec;
use crate::time;

/// How long a JobManager that looks healthy may fail to answer before status says so.
pub const BLIP: Duration = Duration::from_secs(5);
const BLIP_POLL: Duration = Duration::from_secs(2);

/// The jobs that it lists, or why it lists none.
pub struct Sighting<'a> {
    pub jobs: Result<&'a [Job], Silence>,
    /// What identifies the run, if that has been read.
    pub run: Option<&'a str>,
    pub effects: Effects,
}

impl Sighting<'_> {
    /// For a resource that has no run.
    pub fn gone() -> Self {
        Self { jobs: Err(Silence::Gone), run: None, effects: Effects::none() }
    }
}

/// Unknown is not absent: only `Gone` says that no job runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Silence {
    /// It did not answer this once, which is not yet news.
    Blip,
    Down(Readiness),
    /// No JobManager has the job, and none is coming.
    Gone,
}

impl Silence {
    /// Whether it runs, and only its REST API cannot be used.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Down(readiness) if readiness.reason == Reason::Unreachable)
    }

    /// Whether it is likely to answer again with no help.
    pub fn may_return(&self) -> bool {
        match self {
            Self::Blip => true,
            Self::Down(readiness) => !readiness.is_stalled(),
            Self::Gone => false,
        }
    }

    /// Whether a stop would disturb anything. With `cautious`, a JobManager that is on its way back counts too.
    pub fn may_be_running(&self, cautious: bool) -> bool {
        self.may_return() && (cautious || *self == Self::Blip || self.is_unreachable())
    }

    pub fn describe<S: Spec>(&self, ctx: &Context<S>) -> Wait {
        match self {
            Self::Blip => {
                let unreachable = || Readiness::reconciling(Reason::Unreachable, "Flink does not answer");
                Wait::from(ctx.previous.readiness().unwrap_or_else(unreachable)).until(time::after(ctx.now, BLIP_POLL))
            }
            Self::Down(readiness) => readiness.clone().into(),
            Self::Gone => {
                let key = settings::JM_RECOVERY_ENABLED.name();
                let message =
                    format!("The JobManager is gone, and {key} is off. Turn it on, or change spec.restartNonce.");
                Readiness::stalled(Reason::Missing, message).into()
            }
        }
    }
}
