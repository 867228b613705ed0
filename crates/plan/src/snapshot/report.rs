//! Turns a decision into a snapshot's status and labels, and into the time of the next pass.

use std::collections::BTreeMap;
use std::time::Duration;

use weir_api::{Condition, FlinkStateSnapshotStatus, SnapshotState, TriggerType};
use weir_core::config::settings;

use super::{Memory, Pass, Plan, TRIGGER_TYPE_LABEL};
use crate::verdict::{Stamp, Verdict};
use crate::{Component, Event, Step, job, time};

const MAX_LABEL: usize = 63;

impl Pass<'_> {
    pub(super) const WAY_OUT: &'static str = "To try again, create another FlinkStateSnapshot.";

    /// The verdict on a final state.
    pub(super) fn outcome(&self) -> Verdict {
        let kind = self.snapshot.kind();
        match (self.status.state, self.status.path.as_deref().unwrap_or_default()) {
            (Some(SnapshotState::Completed), "") => Verdict::ready("Completed", format!("The {kind} has completed")),
            (Some(SnapshotState::Completed), path) => Verdict::ready("Completed", format!("The {kind} is in {path}")),
            (Some(SnapshotState::Abandoned), _) => {
                let why = self.status.error.as_deref().unwrap_or("It was abandoned").trim_end_matches('.');
                Verdict::stalled("SnapshotAbandoned", format!("{why}. {}", Self::WAY_OUT))
            }
            _ => {
                let stored = self.stored_message(kind.error());
                let unknown = || format!("The {kind} failed, as status.error says. {}", Self::WAY_OUT);
                Verdict::stalled(kind.error(), stored.unwrap_or_else(unknown))
            }
        }
    }

    /// The message in status, if it is for this reason.
    pub(super) fn stored_message(&self, reason: &str) -> Option<String> {
        let conditions = self.stored().conditions;
        Condition::find(&conditions, "Ready").filter(|ready| ready.reason.as_deref() == Some(reason))?.message.clone()
    }

    /// The status as it was written, whatever the API server has dropped of it.
    fn stored(&self) -> FlinkStateSnapshotStatus {
        let mut stored = self.snapshot.0.status.clone().unwrap_or_default();
        if let (None, Some((generation, conditions))) = (&stored.conditions, self.planner.memory.reported.clone()) {
            (stored.observed_generation, stored.conditions) = (Some(generation), Some(conditions));
        }
        stored
    }

    pub(super) fn conclude(mut self, verdict: Verdict) -> Plan {
        let stored = self.stored();
        let generation = self.snapshot.0.metadata.generation.unwrap_or(0);
        let stamp = Stamp { before: &stored.conditions, generation, now: self.now };
        let conditions: Vec<_> = verdict.conditions(&stamp).collect();
        (self.status.observed_generation, self.status.conditions) = (Some(generation), Some(conditions.clone()));

        // Failures and abandonment have had their event, when they happened.
        let is_obstacle = ["ValidationError", "DeletionBlocked"].contains(&&*verdict.reason);
        if is_obstacle && Verdict::stored_stall(&stored.conditions).as_ref() != Some(&verdict) {
            self.events.push(Event { component: Component::Snapshot, ..verdict.event() });
        }

        let moved = self.status != stored;
        let stirred = self.planner.memory.stirred.filter(|_| !moved).unwrap_or(self.now);
        let process = &self.planner.process;
        let is_final = !matches!(self.status.state, Some(SnapshotState::TriggerPending | SnapshotState::InProgress));
        let requeue_after = match self.due {
            _ if self.snapshot.is_deleting() && self.status.state != stored.state => Some(Duration::ZERO),
            Some(due) => Some(time::between(self.now, due)),
            None if is_final && !self.snapshot.is_deleting() => None,
            None if verdict.is_stalled() => {
                let slowest = process.get(&settings::RECONCILE_INTERVAL);
                Some(time::between(stirred, self.now).max(Duration::from_secs(1)).min(slowest))
            }
            None => Some(job::poll_interval(process, time::between(stirred, self.now))),
        };
        let labels = self.stale_labels();
        Plan {
            best_effort: Vec::from_iter(
                (!labels.is_empty() && !self.snapshot.is_deleting()).then_some(Step::Label(labels)),
            ),
            status: moved.then_some(self.status),
            steps: self.steps,
            events: self.events,
            requeue_after,
            memory: Memory { waiting: self.waiting, stirred: Some(stirred), reported: Some((generation, conditions)) },
        }
    }

    fn stale_labels(&self) -> BTreeMap<String, String> {
        let label = |key| self.snapshot.0.metadata.labels.as_ref()?.get(key).map(String::as_str);
        let kind = self.snapshot.kind().to_string().to_uppercase();
        let job = self.snapshot.job();
        let wanted = [
            ("snapshot.type", Some(kind.as_str())),
            (TRIGGER_TYPE_LABEL, label(TRIGGER_TYPE_LABEL).or(Some(TriggerType::Manual.as_str()))),
            ("snapshot.state", self.status.state.map(SnapshotState::as_str)),
            ("job-reference.kind", job.map(|(kind, _)| kind.as_str())),
            ("job-reference.name", job.map(|(_, name)| name).filter(|name| is_label(name))),
        ];
        let stale = wanted.into_iter().filter(|(key, value)| label(key) != *value);
        stale.filter_map(|(key, value)| Some((key.into(), value?.into()))).collect()
    }
}

fn is_label(text: &str) -> bool {
    text.len() <= MAX_LABEL
        && text.trim_matches(['-', '.']) == text
        && text.chars().all(|it| it.is_ascii_alphanumeric() || ['-', '.'].contains(&it))
}
