//! The job's side of snapshots: when to ask for one, what waits for one, and which old ones go.
//!
//! A snapshot is asked for by storing a [`Trigger`] in the job's status. From there it becomes a FlinkStateSnapshot
//! that is named after the trigger's time, or, in legacy mode, a request to Flink. Either is harmless to repeat.

mod due;
mod legacy;
mod resources;
mod retention;
mod trigger;

use std::sync::Arc;
use std::time::Duration;

use weir_api::{FlinkStateSnapshot, SnapshotState};
use weir_core::config::{keys, settings};

use self::due::Slot;
pub use self::retention::{NEWEST_POINT, may_be_claimed, restore_paths};
use self::trigger::Trigger;
use super::{Host, Pass, Seen, poll_interval};
use crate::Ask;
use crate::change::Class;
use crate::ledger::Spec;
use crate::snapshot::{Kind, Resource};
use crate::time::{self, Millis};
use crate::verdict::Verdict;

/// How long a snapshot that has been asked for may take to begin, and still be waited for.
const START_ALLOWANCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct SnapshotRecall {
    /// The upgrade savepoint that was last given a resource, by its time.
    registered: Option<Millis>,
    /// By kind, to save working them out on every pass.
    slots: [Option<Arc<Slot>>; 2],
    /// By kind, when a trigger last failed in legacy mode.
    failed: [Option<Millis>; 2],
    /// The legacy savepoint that the last pass had Flink dispose of.
    disposing: Option<String>,
    /// Those that it could not dispose of, and when.
    undisposed: Vec<(String, Millis)>,
}

impl<'a, H: Host> Pass<'a, H> {
    /// Carries on with the snapshots that have been asked for. A verdict means that an edit has to wait for one.
    pub(super) fn follow_snapshots(&mut self, seen: &Seen) -> Ask<Option<Verdict>> {
        for kind in Kind::ALL {
            match Trigger::read(&self.job, kind) {
                Some(trigger) if trigger.id.is_some() => self.poll_legacy(trigger, seen)?,
                Some(trigger) => self.pursue(trigger, seen)?,
                None => {}
            }
        }
        let edited = self.brief.effect > Class::Record || self.brief.desired.spec.is_suspended();
        let may_complete = (seen.is_working() || matches!(seen, Seen::Blip)) && self.is_undisturbed();
        let ignoring = &settings::IGNORE_PENDING_SAVEPOINT;
        if !edited || !may_complete || self.setting(ignoring) || !self.is_taking(Kind::Savepoint)? {
            return Ok(None);
        }
        let message =
            format!("Waiting for a savepoint in progress. To go on without it, set {} to true", ignoring.name());
        Ok(Some(Verdict::working("AwaitingSnapshot", message)))
    }

    /// For a run that nothing has to stop: asks for the snapshots that are due, and removes old ones.
    pub(super) fn keep_snapshots(&mut self, seen: &Seen) -> Ask<()> {
        if !self.may_snapshot(seen) {
            return Ok(());
        }
        for kind in Kind::ALL {
            if Trigger::read(&self.job, kind).is_none()
                && let Some(cause) = self.due(kind)?
            {
                self.pursue(Trigger { kind, cause, since: self.now, id: None }, seen)?;
            }
        }
        self.trim_resources()?;
        self.trim_legacy()
    }

    /// Puts the savepoint that ended a run in exactly one of the two histories: in both, trimming one would delete the
    /// other's.
    pub(super) fn register_savepoint(&mut self, path: &str, time: Millis) -> Ask<()> {
        if self.uses_resources()? {
            self.register_resource(path, time)
        } else {
            self.register_legacy(path, time)
        }
        Ok(())
    }

    fn pursue(&mut self, trigger: Trigger, seen: &Seen) -> Ask<()> {
        if self.uses_resources()? { self.create_resource(trigger, seen) } else { self.send_legacy(trigger, seen) }
    }

    fn may_snapshot(&self, seen: &Seen) -> bool {
        seen.is_working() && self.is_undisturbed()
    }

    fn is_undisturbed(&self) -> bool {
        self.run().is_some_and(|run| run.stop.is_none() && !run.rescaling)
    }

    /// Whether a snapshot is on its way. None counts for longer than Flink would take to give it up.
    fn is_taking(&self, kind: Kind) -> Ask<bool> {
        let timeout = self.setting(&keys::CHECKPOINT_TIMEOUT);
        let within = |since, begun: bool| {
            time::between(since, self.now)
                < START_ALLOWANCE.saturating_add(if begun { timeout } else { Duration::ZERO })
        };
        let is_under_way = |snapshot: Resource| match snapshot.state() {
            SnapshotState::TriggerPending => {
                snapshot.failures() == 0 && !snapshot.already_exists() && within(snapshot.created(), false)
            }
            SnapshotState::InProgress => snapshot.triggered().is_some_and(|since| within(since, true)),
            _ => false,
        };
        Ok(Trigger::read(&self.job, kind).is_some_and(|trigger| within(trigger.since, trigger.id.is_some()))
            || self.snapshots(kind)?.any(is_under_way))
    }

    fn uses_resources(&self) -> Ask<bool> {
        let enabled = &settings::SNAPSHOT_RESOURCE_ENABLED;
        Ok(self.setting(enabled) && self.brief.process.get(enabled) && self.catalog()?.is_some())
    }

    fn catalog(&self) -> Ask<Option<&'a [Arc<FlinkStateSnapshot>]>> {
        self.facts.snapshots()
    }

    /// The job's own, as of a moment ago.
    fn snapshots(&self, kind: Kind) -> Ask<impl Iterator<Item = Resource<'a>> + use<'a, H>> {
        let job = Some((H::KIND, self.owner.name.as_str()));
        let all = self.catalog()?.unwrap_or_default().iter().map(|snapshot| Resource(snapshot));
        Ok(all.filter(move |snapshot| snapshot.job() == job && snapshot.kind() == kind))
    }

    /// Has the planner look again soon at something that began at `since`.
    fn poll_since(&mut self, since: Millis) {
        self.elapsed(self.now, poll_interval(&self.brief.process, time::between(since, self.now)));
    }
}
