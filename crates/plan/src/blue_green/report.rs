//! Turns a decision into status, events and the time of the next pass.

use std::time::Duration;

use weir_api::{FlinkBlueGreenDeploymentStatus, JobState};
use weir_core::config::settings;

use super::ledger::{claim_failure, is_failing};
use super::{BlueGreenPlanner, Memory, Pass, Plan};
use crate::job::{self, Effects};
use crate::verdict::{Stamp, Standing, Verdict};
use crate::{Component, Event, time};

/// A side writes its own status meanwhile, so a write to it may well conflict twice.
const TOLERATED_FAILURES: u32 = 2;

impl Pass<'_> {
    pub(super) fn conclude(self, verdict: Verdict) -> Plan {
        let best_effort =
            self.out.best_effort.iter().filter(|_| verdict.standing == Standing::Ready || verdict.reason == "Routing");
        let mut retries = self.out.steps.iter().chain(best_effort).filter_map(|step| self.retries.of(step));
        let mut verdict = match retries.find(|failed| failed.count > TOLERATED_FAILURES) {
            Some(it) => {
                Verdict::stalled("Error", format!("Cannot {}: {}. Weir tries again.", it.kind.action(), it.cause))
            }
            None => verdict,
        };
        if let Some(message) = self.ingress_taken.filter(|_| verdict.standing == Standing::Ready) {
            verdict = Verdict::stalled("NameTaken", message);
        }
        if let Some(refusal) = &self.reading.refusal {
            let besides = if verdict.is_stalled() { format!("\nBesides: {}", verdict.message) } else { String::new() };
            verdict = Verdict::stalled(refusal.reason.clone(), format!("{}{besides}", refusal.message));
        }
        let mut status = self.planner.status.clone();
        if verdict.is_stalled() {
            claim_failure(&mut status, self.reading);
        }
        self.ledger.encode(&mut status, self.reading, self.spec, self.now);
        let mut plan = self.planner.report(status, &verdict, self.out);
        plan.memory.awaiting_since = self.awaiting_since;
        plan
    }
}

impl BlueGreenPlanner<'_> {
    /// A plan that only says why nothing is done.
    pub(super) fn stand_still(&self, verdict: &Verdict) -> Plan {
        let mut status = self.status.clone();
        status.blue_green_state.get_or_insert(weir_api::BlueGreenState::InitializingBlue);
        // A failure that is there already may be Apache's, and has yet to be read.
        if !is_failing(&status) {
            claim_failure(&mut status, &self.reading);
        }
        self.report(status, verdict, Effects::default())
    }

    fn report(&self, mut status: FlinkBlueGreenDeploymentStatus, verdict: &Verdict, mut out: Effects) -> Plan {
        let mut stored = self.status.clone();
        if let Some((generation, conditions)) = self.memory.reported.clone().filter(|_| stored.conditions.is_none()) {
            (stored.observed_generation, stored.conditions) = (Some(generation), Some(conditions));
        }
        let generation = self.reading.generation;
        let conditions: Vec<_> =
            verdict.conditions(&Stamp { before: &stored.conditions, generation, now: self.now }).collect();
        (status.observed_generation, status.conditions) = (Some(generation), Some(conditions.clone()));
        status.job_status.get_or_insert_default().state = Some(match (verdict.standing, &*verdict.reason) {
            (Standing::Ready, "Suspended") => JobState::Suspended,
            (Standing::Ready, "Finished") => JobState::Finished,
            (Standing::Ready, _) => JobState::Running,
            (Standing::Working, _) => JobState::Reconciling,
            (Standing::Stalled, _) => JobState::Failing,
        });
        status.error = verdict.is_stalled().then(|| verdict.message.to_string());
        if verdict.is_stalled() && status.error != stored.error {
            out.events.push(Event::warning(Component::Operator, &verdict.reason, &*verdict.message));
        }

        // Watches report the sides and the Ingress, so these are only a safety net.
        let fastest = job::poll_interval(&self.reading.process, Duration::ZERO);
        let poll = match verdict.standing {
            _ if !out.steps.is_empty() => fastest,
            Standing::Working => self.reading.settings.get(&settings::BLUE_GREEN_RESCHEDULE_INTERVAL),
            _ => self.reading.process.get(&settings::RECONCILE_INTERVAL),
        };
        let requeue_after = out.due.map_or(Duration::MAX, |due| time::between(self.now, due)).min(poll.max(fastest));
        let memory = Memory {
            reading: Some(self.reading.clone()),
            awake_since: self.memory.awake_since.or(Some(self.now)),
            awaiting_since: self.memory.awaiting_since,
            reported: Some((generation, conditions)),
        };
        let Effects { steps, best_effort, events, .. } = out;
        Plan {
            status: (status != stored).then_some(status),
            steps,
            best_effort,
            events,
            requeue_after: Some(requeue_after),
            memory,
        }
    }
}
