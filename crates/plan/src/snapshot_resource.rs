//! What a FlinkStateSnapshot says, with its defaults applied.

use std::fmt;

use weir_api::{FlinkStateSnapshot, JobKind, SavepointFormat, SnapshotState, TriggerType};

use crate::reason::{Readiness, Reason};
use crate::time::{self, Millis};

pub const TRIGGER_TYPE_LABEL: &str = "snapshot.trigger-type";
/// The value of the job's nonce that asked for the snapshot.
pub const NONCE_ANNOTATION: &str = "weir.flink.apache.org/trigger-nonce";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Savepoint,
    Checkpoint,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Savepoint, Self::Checkpoint];

    pub fn in_progress(self) -> Readiness {
        Readiness::reconciling(Reason::InProgress, format!("Waiting for Flink to write the {self}"))
    }

    /// The reason of the event for a failure.
    pub fn error(self) -> Reason {
        match self {
            Self::Savepoint => Reason::SavepointError,
            Self::Checkpoint => Reason::CheckpointError,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Savepoint => "savepoint",
            Self::Checkpoint => "checkpoint",
        })
    }
}

#[derive(Clone, Copy)]
pub struct Resource<'a>(pub &'a FlinkStateSnapshot);

/// Where its files are, once that is known.
pub fn path_of(snapshot: &FlinkStateSnapshot) -> Option<&str> {
    Resource(snapshot).path()
}

impl<'a> Resource<'a> {
    pub fn name(self) -> &'a str {
        self.0.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn uid(self) -> &'a str {
        self.0.metadata.uid.as_deref().unwrap_or_default()
    }

    pub fn created(self) -> Millis {
        self.0.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_millisecond())
    }

    pub fn is_deleting(self) -> bool {
        self.0.metadata.deletion_timestamp.is_some()
    }

    pub fn kind(self) -> Kind {
        if self.0.spec.savepoint.is_some() { Kind::Savepoint } else { Kind::Checkpoint }
    }

    pub fn job(self) -> Option<(JobKind, &'a str)> {
        let job = self.0.spec.job_reference.as_ref()?;
        Some((job.kind?, job.name.as_deref().filter(|name| !name.is_empty())?))
    }

    pub fn already_exists(self) -> bool {
        self.0.spec.savepoint.as_ref().is_some_and(|savepoint| savepoint.already_exists == Some(true))
    }

    pub fn disposes(self) -> bool {
        self.0.spec.savepoint.as_ref().is_some_and(|savepoint| savepoint.dispose_on_delete != Some(false))
    }

    /// The directory to write to or, if it already exists, the savepoint.
    pub fn given_path(self) -> Option<&'a str> {
        self.0.spec.savepoint.as_ref()?.path.as_deref().map(str::trim).filter(|path| !path.is_empty())
    }

    pub fn format(self) -> Option<SavepointFormat> {
        self.0.spec.savepoint.as_ref()?.format_type
    }

    pub fn is_for_drain(self) -> bool {
        self.0
            .metadata
            .annotations
            .as_ref()
            .is_some_and(|all| all.contains_key(weir_core::render::names::DRAIN_ANNOTATION))
    }

    pub fn trigger_id(self) -> Option<&'a str> {
        self.0.status.as_ref()?.trigger_id.as_deref().filter(|id| !id.is_empty())
    }

    pub fn state(self) -> SnapshotState {
        self.0.status.as_ref().and_then(|status| status.state).unwrap_or_default()
    }

    pub fn path(self) -> Option<&'a str> {
        let stored = self.0.status.as_ref().and_then(|status| status.path.as_deref());
        stored.filter(|path| !path.is_empty()).or(self.given_path().filter(|_| self.already_exists()))
    }

    pub fn failures(self) -> i32 {
        self.0.status.as_ref().and_then(|status| status.failures).unwrap_or(0)
    }

    pub fn triggered(self) -> Option<Millis> {
        time::parse(self.0.status.as_ref()?.trigger_timestamp.as_deref()?)
    }

    pub fn ended(self) -> Option<Millis> {
        time::parse(self.0.status.as_ref()?.result_timestamp.as_deref()?)
    }

    pub fn is_by(self, cause: TriggerType) -> bool {
        self.0
            .metadata
            .labels
            .as_ref()
            .and_then(|all| all.get(TRIGGER_TYPE_LABEL))
            .is_some_and(|it| it == cause.as_str())
    }

    pub fn nonce(self) -> Option<i64> {
        self.0.metadata.annotations.as_ref()?.get(NONCE_ANNOTATION)?.parse().ok()
    }
}

pub fn deletion_blocked(why: &str) -> Readiness {
    let way_out = "To delete the resource and keep the files, set spec.savepoint.disposeOnDelete to false.";
    Readiness::stalled(Reason::DeletionBlocked, format!("{why}. {way_out}"))
}
