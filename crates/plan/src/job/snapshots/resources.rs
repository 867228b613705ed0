//! The FlinkStateSnapshots that a job is given. They have no owner, so they outlive it.

use weir_api::{CheckpointSpec, FlinkStateSnapshot, FlinkStateSnapshotSpec, JobReference, SavepointSpec, TriggerType};
use weir_core::config::settings;

use super::Trigger;
use crate::job::{Host, Pass, Seen};
use crate::snapshot::{Kind, NONCE_ANNOTATION, Resource, TRIGGER_TYPE_LABEL};
use crate::time::Millis;
use crate::verdict::cut;
use crate::{Ask, Step};

/// Leaves room for the rest of a snapshot's name, in the 253 characters that it may have.
const MAX_JOB_NAME: usize = 210;

impl<H: Host> Pass<'_, H> {
    /// Creates the trigger's resource, until the cache shows it.
    pub(super) fn create_resource(&mut self, trigger: Trigger, seen: &Seen) -> Ask<()> {
        let mut snapshot = self.resource(trigger.kind, trigger.cause, trigger.since);
        let name = Resource(&snapshot).name();
        if let Some(created) = self.snapshots(trigger.kind)?.find(|known| known.name() == name) {
            self.close_trigger(&trigger, created.nonce().or(self.wanted_nonce(trigger.kind)));
            // Once it has completed, an older one may have to go.
            self.elapsed(self.now, self.brief.process.get(&settings::PROGRESS_CHECK_INTERVAL));
        } else if self.may_snapshot(seen) {
            let nonce = self.wanted_nonce(trigger.kind).filter(|_| trigger.cause == TriggerType::Manual);
            snapshot.metadata.annotations = nonce.map(|nonce| [(NONCE_ANNOTATION.into(), nonce.to_string())].into());
            trigger.store(&mut self.job);
            self.out.best_effort.push(Step::CreateSnapshot(Box::new(snapshot)));
            self.poll_since(trigger.since);
        }
        Ok(())
    }

    pub(super) fn register_resource(&mut self, path: &str, time: Millis) {
        let mut snapshot = self.resource(Kind::Savepoint, TriggerType::Upgrade, time);
        let savepoint = snapshot.spec.savepoint.get_or_insert_default();
        (savepoint.path, savepoint.already_exists) = (Some(path.into()), Some(true));
        let step = Step::CreateSnapshot(Box::new(snapshot));
        if self.recall.snapshots.registered.replace(time) != Some(time) || self.retries.of(&step).is_some() {
            self.out.best_effort.push(step);
        }
    }

    fn resource(&self, kind: Kind, cause: TriggerType, time: Millis) -> FlinkStateSnapshot {
        let spec = FlinkStateSnapshotSpec {
            job_reference: Some(JobReference { kind: Some(H::KIND), name: Some(self.owner.name.clone()) }),
            savepoint: (kind == Kind::Savepoint).then(|| SavepointSpec {
                path: None,
                format_type: Some(self.setting(&settings::SAVEPOINT_FORMAT)),
                dispose_on_delete: Some(self.setting(&settings::SAVEPOINT_DISPOSE_ON_DELETE)),
                already_exists: Some(false),
            }),
            checkpoint: (kind == Kind::Checkpoint).then_some(CheckpointSpec {}),
            backoff_limit: Some(0),
        };
        let job = cut(&self.owner.name, MAX_JOB_NAME).trim_end_matches('.');
        let name = format!("{job}-{kind}-{}-{time}", cause.as_str().to_lowercase());
        let mut snapshot = FlinkStateSnapshot::new(&name, spec);
        snapshot.metadata.labels = Some([(TRIGGER_TYPE_LABEL.into(), cause.to_string())].into());
        snapshot
    }
}
