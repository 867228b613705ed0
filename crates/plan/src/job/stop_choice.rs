//! Chooses how to stop a run, so that what the order needs is left behind.

use std::time::Duration;

use weir_api::JobState;
use weir_core::config::{keys, settings};
use weir_core::flink::{HaContents, Job};

use super::rescale::is_adaptive;
use super::stop::ha_unreadable;
use super::{Host, Need, Order, Pass, Restore, Seen};
use crate::Ask;
use crate::time;
use crate::verdict::{Standing, Verdict};

/// How long to wait for a better way to stop before taking a worse one, or asking for help.
const PATIENCE: Duration = Duration::from_secs(30);
/// After this many failed savepoints, the last state is used if the settings allow.
const MAX_SAVEPOINTS: u32 = 3;

pub(super) enum Choice {
    Savepoint,
    Cancel,
    Halt {
        untouched: bool,
    },
    /// It has stopped already.
    None(Restore),
    Wait(Verdict),
}

impl<H: Host> Pass<'_, H> {
    pub(super) fn choose_stop(&mut self, seen: &Seen, order: &Order<H::Spec>, failures: u32) -> Ask<Choice> {
        match (order.need, seen) {
            (Need::Nothing, Seen::Ended { .. } | Seen::Ending) => Ok(Choice::None(Restore::Empty)),
            (Need::Nothing, Seen::Live { .. }) => Ok(Choice::Cancel),
            (Need::Anything, Seen::Ended { .. }) => Ok(Choice::None(self.stored_restore())),
            (Need::Anything, Seen::Live { .. }) if !H::OWNS_CLUSTER => Ok(Choice::Cancel),
            (Need::Nothing | Need::Anything, _) => Ok(Choice::Halt { untouched: false }),
            (_, Seen::Ending) => Ok(Choice::Wait(self.describe(seen)?)),
            (_, Seen::Ended { state, listed }) => self.after_end(order, *state, *listed),
            // A batch job has no state to carry over.
            (_, Seen::Live { job, batch }) if *batch || job.state == JobState::Cancelling => Ok(Choice::Cancel),
            (_, Seen::Live { job, .. }) => self.while_live(job, seen, order, failures),
            _ => self.while_unseen(seen, order),
        }
    }

    /// Starts the clock on first use.
    pub(super) fn is_patient(&mut self) -> bool {
        let since = *self.recall.run.waiting_since.get_or_insert(self.now);
        !self.elapsed(since, PATIENCE)
    }

    fn after_end(&mut self, order: &Order<H::Spec>, state: JobState, listed: bool) -> Ask<Choice> {
        let stored = self.stored_restore();
        // A job that got nowhere may get somewhere yet, if its JobManager restarts and runs `main` again.
        let may_rerun = H::OWNS_CLUSTER && state == JobState::Failed && !self.trail.advanced;
        // Apache's operator also stores FINISHED for a job whose cluster it deleted, keeping the metadata.
        let seen_to_end = listed || state == JobState::Canceled || self.trail.run.is_some() && self.trail.advanced;
        if order.need == Need::FinalSavepoint || (stored != Restore::Ha && seen_to_end && !may_rerun) {
            return Ok(Choice::None(stored));
        }
        let ha = match self.ha(self.config())? {
            Ok(ha) => ha,
            Err(cause) => return Ok(Choice::Wait(ha_unreadable(cause))),
        };
        let untouched = !self.trail.advanced && stored != Restore::Ha;
        Ok(match (ha.newest_checkpoint, self.ha_obstacle(order.goal)) {
            (Some(_), None) => Choice::Halt { untouched: false },
            (Some(_), Some(obstacle)) => Choice::Wait(self.stuck(ha, &format!("the job has ended, and {obstacle}"))),
            (None, _) if untouched => Choice::Halt { untouched },
            (None, _) if stored != Restore::Ha => Choice::None(stored),
            (None, _) => Choice::Wait(self.stuck(ha, "the job has ended, and Flink names no checkpoint that it kept")),
        })
    }

    fn while_live(&mut self, job: &Job, seen: &Seen, order: &Order<H::Spec>, failures: u32) -> Ask<Choice> {
        let working = seen.is_working();
        let can_savepoint = working && self.config().text(&keys::SAVEPOINT_DIR).is_some();
        let upgrading_flink = order.goal.version != self.brief.deployed.version;
        let prefers_savepoint = order.need != Need::LastState || upgrading_flink;

        if prefers_savepoint && can_savepoint && failures < MAX_SAVEPOINTS {
            return Ok(Choice::Savepoint);
        }
        if prefers_savepoint && failures < MAX_SAVEPOINTS && !working && !self.is_untouched() && self.is_patient() {
            return Ok(Choice::Wait(Verdict::working(
                "AwaitingJob",
                "Waiting for the job to run, to take its savepoint",
            )));
        }
        if !self.may_use_last_state(order) && !self.is_untouched() {
            return Ok(if can_savepoint { Choice::Savepoint } else { Choice::Wait(self.no_savepoint(seen, order)?) });
        }
        // A job that has just restarted holds no more than its last checkpoint anyway.
        if working
            && self.recent_exception().is_none()
            && let Some(choice) = self.doubt_last_state(job, failures, can_savepoint)?
        {
            return Ok(choice);
        }

        let ha = self.ha(self.config())?.unwrap_or_default();
        let can_halt = match ha.newest_checkpoint {
            Some(_) => self.ha_obstacle(order.goal).is_none(),
            None => {
                (self.ha_vouches_for_origin(ha) && self.ha_obstacle(order.goal).is_none()) || self.may_halt_untouched()
            }
        };
        let prefers_cancel = working && self.setting(&settings::LAST_STATE_CANCEL_ENABLED);
        Ok(if (prefers_cancel || !can_halt) && self.can_cancel(job)? {
            Choice::Cancel
        } else if can_halt {
            Choice::Halt { untouched: self.is_untouched() }
        } else if can_savepoint {
            Choice::Savepoint
        } else if self.is_patient() {
            Choice::Wait(Verdict::working(
                "AwaitingJob",
                "Waiting for the job to reach a state in which it can be stopped",
            ))
        } else {
            Choice::Wait(self.stuck(ha, "the job can take no savepoint, and cancelling it would lose its checkpoints"))
        })
    }

    /// A job that is about to run might complete a checkpoint while its JobManager shuts down, so it first gets time
    /// to show whether it will.
    fn may_halt_untouched(&mut self) -> bool {
        self.is_inert() || (self.is_untouched() && !self.is_patient())
    }

    /// The choice for a working job whose last checkpoint is too old, or that has none to stand in for a savepoint.
    fn doubt_last_state(&mut self, job: &Job, failures: u32, can_savepoint: bool) -> Ask<Option<Choice>> {
        let Ok(checkpointing) = self.flink().checkpointing(&self.job_id())? else {
            return Ok(Some(Choice::Wait(Verdict::working(
                "AwaitingJob",
                "Waiting for Flink to say how the job checkpoints",
            ))));
        };
        if checkpointing.interval.is_none() {
            let message = format!(
                "The job takes no checkpoints, so only a savepoint can keep its state. Set {}, or set spec.job.upgradeMode to stateless.",
                keys::SAVEPOINT_DIR.name()
            );
            return Ok(Some(if can_savepoint {
                Choice::Savepoint
            } else {
                Choice::Wait(Verdict::stalled("UpgradeFailed", message))
            }));
        }
        let max_age = self.setting(&settings::LAST_STATE_MAX_CHECKPOINT_AGE);
        if !can_savepoint || (max_age.is_none() && failures == 0) {
            return Ok(None);
        }
        let Ok(checkpoints) = self.flink().checkpoints(&self.job_id())? else {
            return Ok(Some(Choice::Savepoint));
        };
        let recent = |time| max_age.is_none_or(|max_age| time::between(time, self.now) <= max_age);
        let completed = checkpoints.completed.as_ref();
        Ok(if completed.is_some_and(|it| recent(it.time)) || (failures == 0 && recent(job.start_time)) {
            None
        } else if failures == 0 && checkpoints.pending_since.is_some_and(recent) {
            Some(Choice::Wait(Verdict::working("AwaitingCheckpoint", "Waiting for the checkpoint in progress")))
        } else {
            Some(Choice::Savepoint)
        })
    }

    /// Whether the job's newest checkpoint would outlive a cancellation, and Flink would still name it.
    fn can_cancel(&mut self, job: &Job) -> Ask<bool> {
        // The adaptive scheduler forgets a job's checkpoints whenever the job waits for resources.
        if job.tasks.total == 0 || (is_adaptive(self.config()) && job.state != JobState::Running) {
            return Ok(false);
        }
        let Ok(checkpointing) = self.flink().checkpointing(&self.job_id())? else {
            return Ok(false);
        };
        let struggling = job.tasks.running == 0 || self.recent_exception().is_some();
        let nothing_to_lose = checkpointing.interval.is_none() || (!self.trail.advanced && struggling);
        Ok(checkpointing.retained_on_cancel || nothing_to_lose)
    }

    fn while_unseen(&mut self, seen: &Seen, order: &Order<H::Spec>) -> Ask<Choice> {
        let gone = matches!(seen, Seen::Gone);
        let untouched = self.may_halt_untouched();
        if order.need == Need::FinalSavepoint && (gone || untouched) {
            return Ok(Choice::Halt { untouched });
        }
        let awaiting =
            || Choice::Wait(Verdict::working("AwaitingJobManager", "Waiting for the JobManager, to stop the job"));
        if !H::OWNS_CLUSTER {
            if gone {
                return Ok(Choice::Wait(self.uncertain("Missing", "its session cluster no longer has the job")));
            }
            // A blip is described by the stored verdict, which may be from before the edit.
            let verdict = self.describe(seen)?;
            let is_stale = matches!(seen, Seen::Blip) && self.before.generation != Some(self.generation);
            return Ok(if is_stale || verdict.standing == Standing::Ready {
                awaiting()
            } else {
                Choice::Wait(verdict)
            });
        }
        let may_return = match seen {
            Seen::Gone | Seen::Displaced(_) => false,
            Seen::Down(verdict) => !verdict.is_stalled(),
            _ => true,
        };
        if !untouched && !gone {
            if may_return && (order.need != Need::LastState || matches!(seen, Seen::Blip)) && self.is_patient() {
                return Ok(awaiting());
            }
            if !self.may_use_last_state(order) {
                return Ok(Choice::Wait(self.no_savepoint(seen, order)?));
            }
        }

        let ha = match self.ha(self.config())? {
            Ok(ha) => ha,
            // A cluster that could not reach the metadata either, such as one with a misspelt quorum.
            Err(_) if untouched && self.stored_restore() != Restore::Ha => HaContents::default(),
            Err(cause) => return Ok(Choice::Wait(ha_unreadable(cause))),
        };
        let obstacle = match ha.newest_checkpoint {
            // A lost JobManager is brought back under its old spec first, and then upgraded properly.
            Some(_) => self.ha_obstacle(order.goal).filter(|_| !gone),
            None if (untouched || self.ha_vouches_for_origin(ha)) && self.origin() != Restore::Ha => None,
            None if self.config().high_availability().is_on() => {
                Some("its high-availability metadata has no checkpoint")
            }
            None => Some("high availability is off"),
        };
        Ok(match obstacle {
            None => Choice::Halt { untouched },
            Some(_) if may_return && self.is_patient() => awaiting(),
            Some(obstacle) if gone => Choice::Wait(self.stuck(ha, &format!("the JobManager is gone, and {obstacle}"))),
            Some(obstacle) => {
                let state = self.describe(seen)?.message;
                Choice::Wait(self.stuck(ha, &format!("the job cannot be reached ({state}), and {obstacle}")))
            }
        })
    }

    fn may_use_last_state(&self, order: &Order<H::Spec>) -> bool {
        match order.need {
            Need::FinalSavepoint => false,
            Need::Savepoint => {
                self.setting(&settings::LAST_STATE_FALLBACK_ENABLED)
                    || order.goal.version != self.brief.deployed.version
            }
            _ => true,
        }
    }

    fn no_savepoint(&mut self, seen: &Seen, order: &Order<H::Spec>) -> Ask<Verdict> {
        let cause = match seen.is_working() {
            true => format!("{} is not set", keys::SAVEPOINT_DIR.name()).into(),
            false => self.describe(seen)?.message,
        };
        let way_out = match order.need {
            Need::FinalSavepoint => "",
            _ => " To go on from its last checkpoint, set spec.job.upgradeMode to last-state.",
        };
        Ok(Verdict::stalled("UpgradeFailed", format!("The job cannot take a savepoint now ({cause}).{way_out}")))
    }

    fn stuck(&mut self, ha: HaContents, why: &str) -> Verdict {
        self.follow_ha(ha);
        self.uncertain("UpgradeFailed", why)
    }
}
