//! How long a run can go unseen and still be known to have no checkpoint. Every assumption about how quickly it could
//! get one is here.

use std::time::Duration;

use crate::engine::ReadWindow;
use crate::time::Uptime;

/// Too short for a job to be submitted, to complete a checkpoint, and to be forgotten or set up again.
pub const UNSEEN_MARGIN: Duration = Duration::from_secs(4);
/// Too short for the same, with a JobManager that has yet to start.
const COLD_MARGIN: Duration = Duration::from_secs(10);
/// Flink lists an ended job for an hour, so within this time a job that is not listed has not been submitted.
pub const LISTING_WINDOW: Duration = Duration::from_mins(30);

/// How far a run has got, while none of its tasks has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartupPhase {
    NoProcess,
    /// The JobManager is up, and the job is not yet being scheduled.
    SettingUp,
    /// Its tasks can start at any moment.
    Scheduling,
}

impl StartupPhase {
    /// How long it takes at the least to get from here to a checkpoint, unseen, and then to `next`.
    pub fn margin(self, next: Self) -> Duration {
        match (self, next) {
            (Self::NoProcess, _) => COLD_MARGIN,
            (Self::SettingUp, _) | (Self::Scheduling, Self::Scheduling) => UNSEEN_MARGIN,
            (Self::Scheduling, _) => Duration::ZERO,
        }
    }
}

/// The last of an unbroken series of looks, none of which has seen a task run.
#[derive(Clone, Copy, Debug)]
pub struct LastLook {
    asked: Uptime,
    phase: StartupPhase,
}

impl LastLook {
    pub fn new(phase: StartupPhase, reads: ReadWindow) -> Self {
        Self { asked: reads.asked, phase }
    }

    /// Whether a later look continues the series. A read shows some moment between its request and its reply, so the
    /// gap is measured from the earlier request to the later reply.
    pub fn extends_to(self, phase: StartupPhase, reads: ReadWindow) -> bool {
        reads.answered.since(self.asked) < self.phase.margin(phase)
    }
}

#[cfg(test)]
mod tests {
    use super::StartupPhase::*;
    use super::*;

    #[test]
    fn a_gap_is_measured_from_the_earlier_request_to_the_later_reply() {
        let reads = |(asked, answered)| {
            let [asked, answered] = [asked, answered].map(|seconds| Uptime(Duration::from_secs(seconds)));
            ReadWindow { asked, answered, delay: Duration::ZERO }
        };
        for (first, phase, second, next, unbroken) in [
            ((0, 0), SettingUp, (3, 3), Scheduling, true),
            ((0, 0), SettingUp, (4, 4), Scheduling, false),
            ((0, 0), SettingUp, (1, 9), SettingUp, false),
            ((0, 9), SettingUp, (9, 9), SettingUp, false),
            ((0, 0), NoProcess, (1, 9), SettingUp, true),
            ((0, 0), Scheduling, (1, 1), Scheduling, true),
            ((0, 0), Scheduling, (0, 0), NoProcess, false),
        ] {
            let look = LastLook::new(phase, reads(first));
            assert_eq!(
                look.extends_to(next, reads(second)),
                unbroken,
                "{phase:?} at {first:?}, {next:?} at {second:?}"
            );
        }
    }
}
