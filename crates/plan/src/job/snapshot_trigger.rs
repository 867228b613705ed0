//! The snapshots that `savepointInfo` and `checkpointInfo` hold: the one that has been asked for, and the legacy history.

use weir_api::{Checkpoint, CheckpointType, JobSpec, JobStatus, Savepoint, SavepointFormat, TriggerType};

use crate::snapshot_resource::Kind;
use crate::time::Millis;

/// Apache's operator takes one with no id for none at all.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub kind: Kind,
    pub cause: TriggerType,
    pub since: Millis,
    /// Set in legacy mode, while Flink has the request or is about to get it.
    pub id: Option<String>,
}

/// The two types have these fields in common, and nothing to reach them through.
macro_rules! with_info {
    ($job:expr, $kind:expr, $access:ident, |$info:ident| $body:expr) => {
        match $kind {
            Kind::Savepoint => $job.savepoint_info.$access().map(|$info| $body),
            Kind::Checkpoint => $job.checkpoint_info.$access().map(|$info| $body),
        }
    };
}

impl Trigger {
    pub fn read(job: &JobStatus, kind: Kind) -> Option<Self> {
        let (id, since, cause) =
            with_info!(job, kind, as_ref, |info| (&info.trigger_id, info.trigger_timestamp, info.trigger_type))?;
        let (id, since) = (id.clone().filter(|id| !id.is_empty()), since.unwrap_or(0));
        let intended = since > 0 && matches!(cause, Some(TriggerType::Manual | TriggerType::Periodic));
        (id.is_some() || intended).then(|| Self { kind, cause: cause.unwrap_or(TriggerType::Unknown), since, id })
    }

    fn store(&self, job: &mut JobStatus) {
        match self.kind {
            Kind::Savepoint => drop(job.savepoint_info.get_or_insert_default()),
            Kind::Checkpoint => drop(job.checkpoint_info.get_or_insert_default()),
        }
        with_info!(job, self.kind, as_mut, |info| {
            (info.trigger_id, info.trigger_timestamp) = (self.id.clone(), Some(self.since));
            info.trigger_type = Some(self.cause);
        });
    }

    /// Ends it so that it does not fire again, whatever came of it.
    fn close(&self, job: &mut JobStatus) {
        with_info!(job, self.kind, as_mut, |info| {
            (info.trigger_id, info.trigger_timestamp, info.trigger_type, info.format_type) = (None, None, None, None);
        });
        let since = Some(self.since);
        match (self.cause, self.kind) {
            (TriggerType::Periodic, Kind::Savepoint) => {
                job.savepoint_info.get_or_insert_default().last_periodic_savepoint_timestamp = since;
            }
            (TriggerType::Periodic, Kind::Checkpoint) => {
                job.checkpoint_info.get_or_insert_default().last_periodic_checkpoint_timestamp = since;
            }
            _ => {}
        }
        job.savepoint_info.take_if(|info| *info == Default::default());
        job.checkpoint_info.take_if(|info| *info == Default::default());
    }
}

#[derive(Debug)]
pub enum InfoChange {
    Store(Trigger),
    /// In legacy mode, with the format that its kind is asked for in.
    Sent(Trigger, SavepointFormat, CheckpointType),
    Close(Trigger),
    AddSavepoint(Savepoint),
    AddCheckpoint(Checkpoint),
    /// Takes the savepoint at this location out of the history.
    Forget(String),
    /// The same, for one whose files are gone.
    Disposed(String),
}

impl InfoChange {
    pub fn apply(self, job: &mut JobStatus) {
        match self {
            Self::Store(trigger) => trigger.store(job),
            Self::Sent(trigger, format, type_) => {
                trigger.store(job);
                match trigger.kind {
                    Kind::Savepoint => job.savepoint_info.get_or_insert_default().format_type = Some(format),
                    Kind::Checkpoint => job.checkpoint_info.get_or_insert_default().format_type = Some(type_),
                }
            }
            Self::Close(trigger) => trigger.close(job),
            Self::AddSavepoint(entry) => {
                let info = job.savepoint_info.get_or_insert_default();
                if info.last_savepoint.as_ref().is_none_or(|last| last.location != entry.location) {
                    info.savepoint_history.get_or_insert_default().push(entry.clone());
                    info.last_savepoint = Some(entry);
                }
            }
            Self::AddCheckpoint(entry) => job.checkpoint_info.get_or_insert_default().last_checkpoint = Some(entry),
            Self::Forget(location) => {
                if let Some(history) = job.savepoint_info.as_mut().and_then(|info| info.savepoint_history.as_mut()) {
                    history.retain(|entry| entry.location.as_deref().unwrap_or_default() != location);
                }
            }
            Self::Disposed(location) => {
                let info = job.savepoint_info.get_or_insert_default();
                info.last_savepoint.take_if(|last| last.location.as_ref() == Some(&location));
                Self::Forget(location).apply(job);
            }
        }
    }
}

pub fn set_nonce(job: &mut JobSpec, kind: Kind, nonce: i64) {
    match kind {
        Kind::Savepoint => job.savepoint_trigger_nonce = Some(nonce),
        Kind::Checkpoint => job.checkpoint_trigger_nonce = Some(nonce),
    }
}

pub fn nonce(job: Option<&JobSpec>, kind: Kind) -> Option<i64> {
    match kind {
        Kind::Savepoint => job?.savepoint_trigger_nonce,
        Kind::Checkpoint => job?.checkpoint_trigger_nonce,
    }
}

pub fn last_periodic(job: &JobStatus, kind: Kind) -> Option<Millis> {
    match kind {
        Kind::Savepoint => job.savepoint_info.as_ref()?.last_periodic_savepoint_timestamp,
        Kind::Checkpoint => job.checkpoint_info.as_ref()?.last_periodic_checkpoint_timestamp,
    }
}
