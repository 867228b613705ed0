//! The FlinkStateSnapshots that a job is given. They have no owner, so they outlive it.

use weir_api::{CheckpointSpec, FlinkStateSnapshot, FlinkStateSnapshotSpec, JobReference, SavepointSpec, TriggerType};
use weir_core::config::settings;

use super::catalog::{self, close, may_snapshot, poll_since, wanted_nonce};
use crate::engine::{Ask, Effects, Step};
use crate::job::observed::Observed;
use crate::job::snapshot_trigger::{InfoChange, Trigger};
use crate::job::tasks::proposal::Proposal;
use crate::reason::cut;
use crate::snapshot_resource::{Kind, NONCE_ANNOTATION, Resource, TRIGGER_TYPE_LABEL};
use crate::state::Spec;
use crate::time::{self, Millis};

/// Leaves room for the rest of a snapshot's name, in the 253 characters that it may have.
const MAX_JOB_NAME: usize = 210;

/// Creates the trigger's resource, until the cache shows it.
pub fn create<S: Spec>(seen: &Observed<S>, trigger: Trigger) -> Ask<Proposal> {
    let (ctx, nonce) = (seen.ctx, wanted_nonce(seen, trigger.kind));
    let mut snapshot = resource(seen, trigger.kind, trigger.cause, trigger.since);
    if let Some(created) = catalog::own(seen, trigger.kind)?.find(|known| known.name() == Resource(&snapshot).name()) {
        // Once it has completed, an older one may have to go.
        let look_again = time::after(ctx.now, ctx.operator_setting(&settings::PROGRESS_CHECK_INTERVAL));
        return Ok(close(trigger, created.nonce().or(nonce)).and(Effects::none().until(look_again)));
    }
    if !may_snapshot(seen) {
        return Ok(Proposal::default());
    }
    let nonce = nonce.filter(|_| trigger.cause == TriggerType::Manual);
    snapshot.metadata.annotations = nonce.map(|nonce| [(NONCE_ANNOTATION.into(), nonce.to_string())].into());
    let effects = poll_since(seen, trigger.since).best_effort([Step::CreateSnapshot(Box::new(snapshot))]);
    Ok(Proposal::from(InfoChange::Store(trigger)).and(effects))
}

pub fn of_upgrade<S: Spec>(seen: &Observed<S>, path: &str, time: Millis) -> Step {
    let mut snapshot = resource(seen, Kind::Savepoint, TriggerType::Upgrade, time);
    let savepoint = snapshot.spec.savepoint.get_or_insert_default();
    (savepoint.path, savepoint.already_exists) = (Some(path.into()), Some(true));
    Step::CreateSnapshot(Box::new(snapshot))
}

fn resource<S: Spec>(seen: &Observed<S>, kind: Kind, cause: TriggerType, time: Millis) -> FlinkStateSnapshot {
    let ctx = seen.ctx;
    let spec = FlinkStateSnapshotSpec {
        job_reference: Some(JobReference { kind: Some(S::KIND), name: Some(ctx.owner.name.clone()) }),
        savepoint: (kind == Kind::Savepoint).then(|| SavepointSpec {
            path: None,
            format_type: Some(ctx.setting(&settings::SAVEPOINT_FORMAT)),
            dispose_on_delete: Some(ctx.setting(&settings::SAVEPOINT_DISPOSE_ON_DELETE)),
            already_exists: Some(false),
        }),
        checkpoint: (kind == Kind::Checkpoint).then_some(CheckpointSpec {}),
        backoff_limit: Some(0),
    };
    let job = cut(&ctx.owner.name, MAX_JOB_NAME).trim_end_matches('.');
    let name = format!("{job}-{kind}-{}-{time}", cause.as_str().to_lowercase());
    let mut snapshot = FlinkStateSnapshot::new(&name, spec);
    snapshot.metadata.labels = Some([(TRIGGER_TYPE_LABEL.into(), cause.to_string())].into());
    snapshot
}
