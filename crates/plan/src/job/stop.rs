//! Carries a stop through to its restore point.

use std::time::Duration;

use weir_api::{JobState, UpgradeMode};
use weir_core::config::{keys, settings};
use weir_core::flink::{Operation, SavepointRequest};

use super::stop_choice::Choice;
use super::{Host, Need, Order, Pass, Restore, Seen, backoff};

use crate::ledger::{Gap, Spec, Stop};
use crate::time::Millis;
use crate::verdict::{Verdict, root_cause};
use crate::{Ask, Component, Event, FlinkStep, Step};

/// Flink expires a savepoint by itself; this is how much longer to wait for it to say so.
const EXPIRY_ALLOWANCE: Duration = Duration::from_mins(1);
/// After this many refused requests in a row, an attempt has failed.
const MAX_REQUESTS: u32 = 3;

const OBSTACLES: [&str; 2] = ["UpgradeFailed", "SavepointError"];

pub enum Progress {
    Waiting(Verdict),
    /// The run is over, and can add nothing to this restore point.
    Done(Restore, Gap),
}

impl<H: Host> Pass<'_, H> {
    pub fn stop(&mut self, seen: &Seen, order: &Order<H::Spec>) -> Ask<Progress> {
        let begun = self.run().and_then(|run| run.stop.clone());
        let wants_state = !matches!(order.need, Need::Nothing | Need::Anything);
        if begun.is_some() && seen.is_working() && self.recent_exception().is_none() {
            self.recall.run.waiting_since = None;
        }
        let mut failures = 0;
        let progress = match begun.clone() {
            Some(Stop::Savepoint { trigger_id, since, failures: earlier }) if wants_state => {
                failures = earlier;
                self.await_savepoint(seen, order, trigger_id, since, earlier)?
            }
            Some(Stop::Retry { since, failures: earlier, generation }) if generation == self.generation => {
                failures = earlier;
                let pausing = wants_state && !self.elapsed(since, backoff(&self.brief.process, earlier));
                (pausing && seen.is_working()).then(|| Progress::Waiting(self.savepoint_verdict(earlier)))
            }
            Some(Stop::Cancel { since }) => self.await_cancel(seen, order, since)?,
            Some(Stop::Halt { untouched, registered })
                if !wants_state || matches!(seen, Seen::Gone) || H::is_halted(self)? =>
            {
                Some(self.await_halt(untouched, registered)?)
            }
            _ => None,
        };
        if let Some(progress) = progress {
            return Ok(progress);
        }

        let choice = self.choose_stop(seen, order, failures)?;
        if begun.is_none() && !matches!(choice, Choice::Wait(_)) {
            self.out.events.extend(order.notice.clone());
        }
        if let Seen::Live { job, .. } = seen {
            // Scripts wait for CANCELLING, and a small job is past it before the next look.
            self.report_job_state(if matches!(choice, Choice::Cancel) { JobState::Cancelling } else { job.state });
        }
        match choice {
            Choice::Wait(verdict) => {
                // A halt that has not begun is void; anything else may have reached Flink.
                if matches!(begun, Some(Stop::Halt { .. })) {
                    self.set_stop(None);
                }
                // A job or JobManager that comes and goes would otherwise reword the same obstacle each time.
                let unchanged = self.before.generation == Some(self.generation)
                    && !matches!(seen, Seen::Gone)
                    && !seen.is_working();
                let stored = self.before.stall(if verdict.is_stalled() { &OBSTACLES[..1] } else { &OBSTACLES });
                Ok(Progress::Waiting(stored.filter(|_| unchanged).unwrap_or(verdict)))
            }
            Choice::None(restore) => Ok(Progress::Done(restore, Gap::default())),
            Choice::Savepoint => {
                let trigger_id = self.fresh_id("stop").simple().to_string();
                self.begin(
                    Stop::Savepoint { trigger_id: trigger_id.clone(), since: self.now, failures },
                    "with a savepoint",
                );
                self.out.steps.push(self.savepoint_step(order, trigger_id));
                Ok(Progress::Waiting(self.savepoint_verdict(failures)))
            }
            Choice::Cancel => {
                // Apache's operator would restart a cancelled job empty if the record still said "stateless".
                if wants_state && self.ledger.recorded.spec.upgrade_mode() == UpgradeMode::Stateless {
                    self.store_restore(&Restore::Empty);
                    self.ledger.record_restore_mode(UpgradeMode::Savepoint);
                }
                let since = if let Some(Stop::Cancel { since }) = begun { since } else { self.now };
                self.begin(Stop::Cancel { since }, "by cancelling it");
                self.tell_flink(|job| FlinkStep::Cancel { job });
                Ok(Progress::Waiting(cancelling()))
            }
            Choice::Halt { untouched } => self.begin_halt(untouched),
        }
    }

    pub(super) fn set_stop(&mut self, stop: Option<Stop>) {
        self.edit_run(|run| run.stop = stop);
    }

    fn begin(&mut self, stop: Stop, how: &str) {
        let kind = |stop: &Stop| std::mem::discriminant(stop);
        if self.run().and_then(|run| run.stop.as_ref()).map(kind) != Some(kind(&stop)) && self.has_job() {
            let message = format!("Stopping the job {how}");
            self.out.events.push(Event::normal(Component::JobManagerDeployment, "Suspended", message));
        }
        self.set_stop(Some(stop));
    }

    /// `None` if the savepoint can no longer come.
    fn await_savepoint(
        &mut self,
        seen: &Seen,
        order: &Order<H::Spec>,
        id: String,
        since: Millis,
        failures: u32,
    ) -> Ask<Option<Progress>> {
        let waiting = |verdict| Ok(Some(Progress::Waiting(verdict)));
        let operation = match seen {
            Seen::Ended { listed: false, .. } => return Ok(None),
            Seen::Absent | Seen::Displaced(_) | Seen::Blip | Seen::Down(_) | Seen::Gone => None,
            _ => self.flink().savepoint(&self.job_id(), &id)?.ok(),
        };
        let cause = match (operation, seen) {
            (Some(Operation::Completed(path)), _) => {
                let gap = Gap { savepoint_time: Some(since), ..Gap::default() };
                return Ok(Some(Progress::Done(Restore::Path(path.clone()), gap)));
            }
            (_, Seen::Ended { .. }) => return Ok(None),
            (Some(Operation::Failed(failure)), Seen::Live { .. }) => root_cause(failure),
            // Flink has begun the job again from its origin, so a savepoint now would be of older state.
            (Some(Operation::Unknown), Seen::Live { job, .. })
                if job.start_time > since && order.need != Need::LastState && self.may_have_rewound()? =>
            {
                return waiting(self.rewound_savepoint());
            }
            (Some(Operation::Unknown), Seen::Live { .. }) if !seen.is_working() => {
                return Ok(None);
            }
            (Some(Operation::Unknown), Seen::Live { .. }) => {
                let step = self.savepoint_step(order, id);
                match self.retries.of(&step).filter(|failed| failed.count >= MAX_REQUESTS) {
                    Some(failed) => failed.cause.clone(),
                    None => {
                        self.out.steps.push(step);
                        return waiting(self.savepoint_verdict(failures));
                    }
                }
            }
            (_, Seen::Live { .. }) => {
                let limit = self.setting(&keys::CHECKPOINT_TIMEOUT).saturating_add(EXPIRY_ALLOWANCE);
                if !self.elapsed(since, limit) {
                    return waiting(self.savepoint_verdict(failures));
                }
                format!("it did not complete within {}", keys::CHECKPOINT_TIMEOUT.name())
            }
            (_, Seen::Ending) => return waiting(self.savepoint_verdict(failures)),
            // The savepoint may have completed, and then every checkpoint is older than output already committed.
            _ if matches!(seen, Seen::Gone) || !self.is_patient() => return waiting(self.lost_savepoint()),
            _ => return waiting(self.savepoint_verdict(failures)),
        };

        self.set_stop(Some(Stop::Retry { since: self.now, failures: failures + 1, generation: self.generation }));
        self.out.due = Some(self.now);
        let way_out = match (order.need, self.trail.advanced, self.origin()) {
            (Need::FinalSavepoint, ..) => String::new(),
            (_, false, Restore::Empty) => {
                " It has no checkpoint; to give its state up, set spec.job.upgradeMode to stateless.".into()
            }
            (_, false, Restore::Path(path)) => format!(
                " It has no checkpoint; to go back to where it started, set spec.job.initialSavepointPath to {path} and \
                 change spec.job.savepointRedeployNonce."
            ),
            _ => " To go on from its last checkpoint instead, set spec.job.upgradeMode to last-state.".into(),
        };
        let message = format!("The job runs on, because its savepoint failed: {cause}. Weir tries again.{way_out}");
        waiting(Verdict::stalled("SavepointError", message))
    }

    fn lost_savepoint(&self) -> Verdict {
        let directory = self.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default();
        let why = format!("the JobManager was lost during a savepoint, which may have completed in {directory}");
        self.uncertain("UpgradeFailed", &why)
    }

    fn rewound_savepoint(&self) -> Verdict {
        let message = format!(
            "The JobManager restarted during a savepoint, and with no high availability Flink began the job again. If the savepoint completed in {}, set spec.job.initialSavepointPath to it and change spec.job.savepointRedeployNonce. To go on from what runs now, set spec.job.upgradeMode to last-state.",
            self.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default()
        );
        Verdict::stalled("UpgradeFailed", message)
    }

    fn savepoint_step(&self, order: &Order<H::Spec>, trigger_id: String) -> Step {
        let request = SavepointRequest {
            trigger_id,
            directory: self.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default().into(),
            format: self.setting(&settings::SAVEPOINT_FORMAT),
        };
        // Draining fires every timer, which would corrupt state that is going to be resumed.
        let drain = order.need == Need::FinalSavepoint && self.setting(&settings::DRAIN_ON_SAVEPOINT_DELETION);
        Step::Flink(self.endpoint(), FlinkStep::Stop { job: self.job_id(), request, drain })
    }

    /// A retry keeps showing why the last attempt failed.
    fn savepoint_verdict(&self, failures: u32) -> Verdict {
        let failed = self.before.stall(&OBSTACLES).filter(|_| failures > 0);
        failed.unwrap_or_else(|| Verdict::working("Savepointing", "Stopping the job with a savepoint"))
    }

    /// `None` if the job has ended, or cannot be asked.
    fn await_cancel(&mut self, seen: &Seen, order: &Order<H::Spec>, since: Millis) -> Ask<Option<Progress>> {
        let Seen::Live { job, .. } = seen else { return Ok(None) };
        // On a shared cluster only Flink can end tasks that hang, which it does by killing their TaskManager.
        let overdue = H::OWNS_CLUSTER && self.elapsed(since, self.brief.process.get(&settings::CANCEL_TIMEOUT));
        if matches!(order.need, Need::Nothing | Need::Anything) && overdue {
            return self.begin_halt(false).map(Some);
        }
        if job.state != JobState::Cancelling {
            // The request was lost, or the JobManager restarted. Cancelling may no longer be safe, so choose again.
            if order.need != Need::Nothing {
                return Ok(None);
            }
            self.tell_flink(|job| FlinkStep::Cancel { job });
        } else if overdue {
            // Its tasks hang, but a job that is being cancelled completes no more checkpoints.
            if self.ha(self.config())?.is_ok_and(|ha| ha.newest_checkpoint.is_some())
                && self.ha_obstacle(order.goal).is_none()
            {
                return self.begin_halt(false).map(Some);
            }
            let checkpoints = self.flink().checkpoints(&self.job_id())?.ok();
            let newest = checkpoints.and_then(|all| all.newest()).filter(|newest| !newest.discarded);
            return Ok(Some(match newest.and_then(|newest| newest.path.clone()) {
                Some(path) => Progress::Done(Restore::Path(path), Gap::default()),
                None => {
                    Progress::Waiting(self.uncertain("UpgradeFailed", "the job hangs in CANCELLING with no checkpoint"))
                }
            }));
        }
        Ok(Some(Progress::Waiting(cancelling())))
    }

    fn begin_halt(&mut self, untouched: bool) -> Ask<Progress> {
        let how = if H::OWNS_CLUSTER { "by shutting its JobManager down" } else { "without waiting for its state" };
        let registered = untouched && !self.is_inert() && self.ha(self.config())?.is_ok_and(|ha| ha.job);
        self.begin(Stop::Halt { untouched, registered }, how);
        self.await_halt(untouched, registered)
    }

    /// The restore point is read only once the JobManager is down, since until then the job could still move it.
    fn await_halt(&mut self, untouched: bool, registered: bool) -> Ask<Progress> {
        if let Some(verdict) = H::halt(self)? {
            return Ok(Progress::Waiting(verdict));
        }
        // Had someone else removed the JobManager, it could have run for any time since `untouched` was noted.
        let untouched = (untouched && (H::is_halted(self)? || self.has_ended())) || self.is_untouched();
        let restore = match self.ha(self.config())? {
            _ if !self.has_job() => Restore::Ha,
            _ if !H::OWNS_CLUSTER && self.has_ended() => self.stored_restore(),
            // Someone has erased the evidence.
            Ok(ha) if registered && !ha.anything => Restore::Ha,
            Ok(ha) if ha.newest_checkpoint.is_none() && (untouched || self.ha_vouches_for_origin(ha)) => self.origin(),
            Err(_) if untouched && self.stored_restore() != Restore::Ha => self.origin(),
            _ => Restore::Ha,
        };
        Ok(Progress::Done(restore, Gap::default()))
    }
}

pub fn cancelling() -> Verdict {
    Verdict::working("Cancelling", "Waiting for Flink to cancel the job")
}

pub fn ha_unreadable(cause: &str) -> Verdict {
    Verdict::stalled(
        "HaUnreadable",
        format!("The high-availability metadata cannot be read: {cause}. Weir tries again."),
    )
}
