//! What can keep a run from being stopped or its successor from being started, and what the user is told about each.

use weir_core::config::keys;

use super::describe::describe;
use super::known::KnownJob;
use super::observed::{HaMismatch, Observed};
use crate::context::Context;
use crate::engine::{Ask, Wait};
use crate::preflight::ha_unreadable;
use crate::reason::{Readiness, Reason};
use crate::state::Spec;

/// Why no way of stopping the run is safe at the moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The job has ended, and Flink has yet to say with which checkpoint.
    Ending,
    /// The job is not running, as it must be for a savepoint.
    NotRunning,
    /// The job is in a state in which neither a shutdown nor a cancellation would keep its checkpoints.
    NotStoppable,
    /// Its own JobManager does not answer.
    JobManagerAway,
    SessionClusterAway,
    CheckpointingUnknown,
    CheckpointInProgress,
    /// It has no checkpoints, and no directory for a savepoint.
    NoCheckpointing,
    /// Only a savepoint will do, and none can be taken.
    NoSavepoint,
    HaUnreadable(String),
    /// With the id of the newest checkpoint in the high-availability store, if that has one.
    Unknown(Doubt, Option<i64>),
}

/// Why the restore point is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Ended(Option<HaMismatch>),
    CancellingWouldLose,
    HangsInCancelling,
    LostDuringSavepoint,
    JobManagerGone(HaProblem),
    Unreachable(HaProblem),
    ForgottenBySessionCluster,
    SubmissionUnanswered,
    NoCheckpointInHa,
    /// Only the old spec can read the checkpoint, and so has to run first.
    OldSpecFirst(HaMismatch),
}

/// Why high availability is of no help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HaProblem {
    Off,
    NoCheckpoint,
    Mismatch(HaMismatch),
}

impl Obstacle {
    /// Whether it is waited for only as long as the patience lasts.
    pub fn is_timed(&self) -> bool {
        matches!(self, Self::NotRunning | Self::NotStoppable | Self::JobManagerAway)
    }

    pub fn explain<S: Spec>(&self, seen: &Observed<S>) -> Ask<Wait> {
        let ctx = seen.ctx;
        let awaiting = |reason, what| Wait::from(Readiness::reconciling(reason, format!("Waiting for {what}")));
        let job_manager = || awaiting(Reason::AwaitingJobManager, "the JobManager, to stop the job");
        let wait = match self {
            Self::Ending => describe(seen)?,
            Self::NotRunning => awaiting(Reason::AwaitingJob, "the job to run, to take its savepoint"),
            Self::NotStoppable => awaiting(Reason::AwaitingJob, "the job to reach a state in which it can be stopped"),
            Self::JobManagerAway => job_manager(),
            // A blip is described by what status says, which may be from before the edit.
            Self::SessionClusterAway => match describe(seen)? {
                wait if wait.readiness.is_ready() || (seen.view.is_blip() && ctx.is_new_generation()) => {
                    job_manager().and(wait.effects)
                }
                wait => wait,
            },
            Self::CheckpointingUnknown => awaiting(Reason::AwaitingJob, "Flink to say how the job checkpoints"),
            Self::CheckpointInProgress => awaiting(Reason::AwaitingCheckpoint, "the checkpoint in progress"),
            Self::NoCheckpointing => {
                let message = format!(
                    "The job takes no checkpoints, so only a savepoint can keep its state. Set {}, or set \
                     spec.job.upgradeMode to stateless.",
                    keys::SAVEPOINT_DIR.name()
                );
                Readiness::stalled(Reason::UpgradeFailed, message).into()
            }
            Self::NoSavepoint => no_savepoint(seen)?,
            Self::HaUnreadable(cause) => ha_unreadable(cause).into(),
            Self::Unknown(doubt @ Doubt::Unreachable(_), _) => {
                describe(seen)?.map(|how| uncertain(ctx, seen.job, *doubt, &how.message))
            }
            Self::Unknown(doubt, _) => unknown_restore_point(ctx, seen.job, *doubt).into(),
        };
        // A job or JobManager that comes and goes would otherwise reword the same obstacle each time.
        let reasons = [Reason::UpgradeFailed, Reason::SavepointError];
        let stored = ctx.current_stall(if wait.readiness.is_stalled() { &reasons[..1] } else { &reasons });
        let stored = stored.filter(|_| !seen.view.is_gone() && !seen.view.is_working());
        Ok(wait.map(|readiness| stored.unwrap_or(readiness)))
    }
}

fn no_savepoint<S: Spec>(seen: &Observed<S>) -> Ask<Wait> {
    let way_out = match seen.ctx.deleted {
        Some(_) => "",
        None => " To go on from its last checkpoint, set spec.job.upgradeMode to last-state.",
    };
    let stalled = |cause: &str| {
        Readiness::stalled(Reason::UpgradeFailed, format!("The job cannot take a savepoint now ({cause}).{way_out}"))
    };
    Ok(match seen.view.is_working() {
        true => stalled(&format!("{} is not set", keys::SAVEPOINT_DIR.name())).into(),
        false => describe(seen)?.map(|how| stalled(&how.message)),
    })
}

/// Stalls, and names the edit that goes on from the newest restore point seen.
pub fn unknown_restore_point<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>, doubt: Doubt) -> Readiness {
    uncertain(ctx, job, doubt, "")
}

/// `how` is how the run stands.
fn uncertain<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>, doubt: Doubt, how: &str) -> Readiness {
    let why = match doubt {
        Doubt::Ended(None) => "the job has ended, and Flink names no checkpoint that it kept".into(),
        Doubt::Ended(Some(mismatch)) => format!("the job has ended, and {}", HaProblem::Mismatch(mismatch).words()),
        Doubt::CancellingWouldLose => {
            "the job can take no savepoint, and cancelling it would lose its checkpoints".into()
        }
        Doubt::HangsInCancelling => "the job hangs in CANCELLING with no checkpoint".into(),
        Doubt::LostDuringSavepoint => {
            let directory = ctx.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default();
            format!("the JobManager was lost during a savepoint, which may have completed in {directory}")
        }
        Doubt::JobManagerGone(problem) => format!("the JobManager is gone, and {}", problem.words()),
        Doubt::Unreachable(problem) => format!("the job cannot be reached ({how}), and {}", problem.words()),
        Doubt::ForgottenBySessionCluster => "its session cluster no longer has the job".into(),
        Doubt::SubmissionUnanswered => {
            "its submission got no answer, and the cluster may since have run the job and forgotten it".into()
        }
        Doubt::NoCheckpointInHa => "no high-availability metadata holds a checkpoint".into(),
        Doubt::OldSpecFirst(mismatch) => {
            format!("{}, so the old spec has to run first", HaProblem::Mismatch(mismatch).words())
        }
    };
    let reason = match doubt {
        Doubt::ForgottenBySessionCluster => Reason::Missing,
        Doubt::SubmissionUnanswered | Doubt::NoCheckpointInHa | Doubt::OldSpecFirst(_) => Reason::RestoreFailed,
        _ => Reason::UpgradeFailed,
    };
    let specs = [&job.state.recorded.spec, &ctx.specs.desired.spec];
    let nonce = specs.iter().filter_map(|spec| spec.job()?.savepoint_redeploy_nonce).max().unwrap_or(0).wrapping_add(1);
    let resume = match job.newest_path() {
        Some(path) => format!(
            "The newest that Weir saw is {path}; a later one may have replaced it, in the same directory. To resume \
             from it, set spec.job.initialSavepointPath to \"{path}\""
        ),
        None => "Weir saw none. If the job has one, set spec.job.initialSavepointPath to it".into(),
    };
    let message = format!(
        "The job's restore point is uncertain: {why}. {resume} and spec.job.savepointRedeployNonce to {nonce}. To start \
         empty instead, set spec.job.upgradeMode to stateless."
    );
    Readiness::stalled(reason, message)
}

impl HaProblem {
    fn words(self) -> &'static str {
        match self {
            Self::Off => "high availability is off",
            Self::NoCheckpoint => "its high-availability metadata has no checkpoint",
            Self::Mismatch(HaMismatch::OtherFlink) => {
                "high-availability metadata cannot be carried to another Flink version"
            }
            Self::Mismatch(HaMismatch::OtherStore) => "the new spec keeps its high-availability metadata elsewhere",
        }
    }
}

pub fn savepoint_failed<S: Spec>(seen: &Observed<S>, cause: &str) -> Readiness {
    use super::stored_point::StoredPoint::{Empty, Path};
    let way_out = match (seen.ctx.deleted, seen.job.progress.advanced, seen.job.origin()) {
        (Some(_), ..) => String::new(),
        (_, false, Empty) => {
            " It has no checkpoint; to give its state up, set spec.job.upgradeMode to stateless.".into()
        }
        (_, false, Path(path)) => format!(
            " It has no checkpoint; to go back to where it started, set spec.job.initialSavepointPath to {path} and \
             change spec.job.savepointRedeployNonce."
        ),
        _ => " To go on from its last checkpoint instead, set spec.job.upgradeMode to last-state.".into(),
    };
    let message = format!("The job runs on, because its savepoint failed: {cause}. Weir tries again.{way_out}");
    Readiness::stalled(Reason::SavepointError, message)
}

pub fn rewound_during_savepoint<S: Spec>(ctx: &Context<S>) -> Readiness {
    let message = format!(
        "The JobManager restarted during a savepoint, and with no high availability Flink began the job again. If the \
         savepoint completed in {}, set spec.job.initialSavepointPath to it and change spec.job.savepointRedeployNonce. \
         To go on from what runs now, set spec.job.upgradeMode to last-state.",
        ctx.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default()
    );
    Readiness::stalled(Reason::UpgradeFailed, message)
}
