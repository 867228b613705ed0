//! Snapshots with no resource of their own: the job asks Flink itself, and keeps the results in its status.

use std::time::Duration;

use weir_api::{Checkpoint, Savepoint, TriggerType};
use weir_core::config::{keys, settings};

use super::Trigger;
use crate::job::{Host, Pass, Seen};
use crate::snapshot::Kind;
use crate::snapshot::attempt::{Attempt, Fate, cause};
use crate::time::{self, Millis};
use crate::{Ask, Component, Event, Step};

const RETRY_PAUSE: Duration = Duration::from_secs(10);

impl<H: Host> Pass<'_, H> {
    pub(super) fn send_legacy(&mut self, mut trigger: Trigger, seen: &Seen) -> Ask<()> {
        let kind = trigger.kind;
        let failed = self.recall.snapshots.failed[kind as usize].filter(|failed| *failed >= trigger.since);
        if !self.may_snapshot(seen) || failed.is_some_and(|failed| !self.elapsed(failed, RETRY_PAUSE)) {
            return Ok(());
        }
        // The id holds the nonce, so that one which changes in the meantime gets a snapshot of its own.
        let nonce = self.wanted_nonce(kind).unwrap_or(0);
        trigger.id = Some(format!("{}{nonce:016x}{:08x}", self.id_prefix(), self.now as u32));
        trigger.store(&mut self.job);
        let (format, type_) = (self.setting(&settings::SAVEPOINT_FORMAT), self.setting(&settings::CHECKPOINT_TYPE));
        match kind {
            Kind::Savepoint => self.job.savepoint_info.get_or_insert_default().format_type = Some(format),
            Kind::Checkpoint => self.job.checkpoint_info.get_or_insert_default().format_type = Some(type_),
        }
        self.out.best_effort.push(self.request(&trigger));
        self.poll_since(self.now);
        Ok(())
    }

    pub(super) fn poll_legacy(&mut self, trigger: Trigger, seen: &Seen) -> Ask<()> {
        // A stop has its own savepoint to ask about, and has been told not to wait for this one.
        let stopping = self.run().is_some_and(|run| run.stop.is_some());
        let started = match seen {
            Seen::Live { job, .. } if !stopping => Some(job.start_time),
            Seen::Ending | Seen::Ended { listed: true, .. } if !stopping => None,
            Seen::Blip => return Ok(()),
            Seen::Down(verdict) if verdict.reason == "Unreachable" && !stopping => return Ok(()),
            _ => {
                self.fail_legacy(trigger, "the job is no longer running", false);
                return Ok(());
            }
        };
        let fate = self.attempt(&trigger).fate(self.facts, self.retries, started, self.now)?;
        let is_ours = self.nonce_in(&trigger).is_some();
        match fate {
            Fate::Savepoint(location) => self.complete_legacy(&trigger, Some(location)),
            Fate::Checkpoint(_) => self.complete_legacy(&trigger, None),
            Fate::Failed(failure) => self.fail_legacy(trigger, &cause(&failure), started.is_some()),
            Fate::Unheard if is_ours && seen.is_working() => {
                self.out.best_effort.push(self.request(&trigger));
                self.poll_since(trigger.since);
            }
            Fate::Unheard => self.fail_legacy(trigger, "Flink does not know of it", started.is_some()),
            Fate::Pending | Fate::Unreachable(_) => self.poll_since(trigger.since),
        }
        Ok(())
    }

    pub(super) fn register_legacy(&mut self, path: &str, time: Millis) {
        self.add_savepoint(Savepoint {
            time_stamp: Some(time),
            location: Some(path.into()),
            trigger_type: Some(TriggerType::Upgrade),
            format_type: Some(self.setting(&settings::SAVEPOINT_FORMAT)),
            trigger_nonce: None,
        });
    }

    fn add_savepoint(&mut self, entry: Savepoint) {
        let info = self.job.savepoint_info.get_or_insert_default();
        if info.last_savepoint.as_ref().is_none_or(|last| last.location != entry.location) {
            info.savepoint_history.get_or_insert_default().push(entry.clone());
            info.last_savepoint = Some(entry);
        }
    }

    /// A checkpoint has no `location`.
    fn complete_legacy(&mut self, trigger: &Trigger, location: Option<String>) {
        let (time_stamp, trigger_type) = (Some(trigger.since), Some(trigger.cause));
        let trigger_nonce = self.answered_nonce(trigger);
        if location.is_some() {
            let format_type = self.job.savepoint_info.as_ref().and_then(|info| info.format_type);
            self.add_savepoint(Savepoint { time_stamp, location, trigger_type, format_type, trigger_nonce });
        } else {
            let info = self.job.checkpoint_info.get_or_insert_default();
            info.last_checkpoint =
                Some(Checkpoint { time_stamp, trigger_type, format_type: info.format_type, trigger_nonce });
        }
        self.close_trigger(trigger, trigger_nonce);
    }

    fn fail_legacy(&mut self, trigger: Trigger, why: &str, may_retry: bool) {
        let kind = trigger.kind;
        self.out.events.push(Event::warning(Component::Operator, kind.error(), format!("The {kind} failed: {why}")));
        let grace = self.setting(match kind {
            Kind::Savepoint => &settings::SAVEPOINT_GRACE_PERIOD,
            Kind::Checkpoint => &settings::CHECKPOINT_GRACE_PERIOD,
        });
        if may_retry && trigger.cause == TriggerType::Manual && time::between(trigger.since, self.now) < grace {
            Trigger { id: None, ..trigger }.store(&mut self.job);
            self.recall.snapshots.failed[kind as usize] = Some(self.now);
            self.elapsed(self.now, RETRY_PAUSE);
        } else {
            self.close_trigger(&trigger, self.answered_nonce(&trigger));
        }
    }

    fn answered_nonce(&self, trigger: &Trigger) -> Option<i64> {
        self.nonce_in(trigger).or(self.wanted_nonce(trigger.kind)).filter(|_| trigger.cause == TriggerType::Manual)
    }

    /// `None` if another operator chose the id.
    fn nonce_in(&self, trigger: &Trigger) -> Option<i64> {
        let digits = trigger.id.as_ref()?.strip_prefix(&self.id_prefix())?.get(..16)?;
        u64::from_str_radix(digits, 16).ok().map(u64::cast_signed)
    }

    fn id_prefix(&self) -> String {
        format!("{:08x}", uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, self.owner.uid.as_bytes()).as_fields().0)
    }

    fn request(&self, trigger: &Trigger) -> Step {
        self.attempt(trigger).request()
    }

    fn attempt<'t>(&'t self, trigger: &'t Trigger) -> Attempt<'t> {
        Attempt {
            endpoint: self.endpoint(),
            job: self.job.job_id.as_deref().unwrap_or_default(),
            kind: trigger.kind,
            id: trigger.id.as_deref().unwrap_or_default(),
            since: trigger.since,
            directory: self.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default(),
            format: self.setting(&settings::SAVEPOINT_FORMAT),
            checkpoint_type: self.setting(&settings::CHECKPOINT_TYPE),
        }
    }
}
