//! The planner for FlinkBlueGreenDeployment. It writes two FlinkDeployments, its sides, and leaves running them to their
//! own planner.
//!
//! The old side holds the state until it is deleted. So whatever goes wrong before that, the new side is simply dropped.

mod active;
mod amendment;
mod edit;
mod hand_over;
mod in_place;
mod ingress;
mod ledger;
mod report;
mod side;
mod switch;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use weir_api::{
    Condition, FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentSpec, FlinkBlueGreenDeploymentStatus,
    FlinkDeploymentSpec,
};
use weir_core::config::{OperatorConfig, settings};
use weir_core::render::{Colour, Owner};

use self::edit::{Edit, Reading};
use self::ledger::{Ledger, Move, Phase, Way};
use self::side::Sides;
use crate::change::Change;
use crate::job::{self, Effects};
use crate::time::{self, Millis};
use crate::verdict::Verdict;
use crate::{Ask, Component, Event, Facts, Planner, Retries};

/// How long a side has to bring its status up to date after the operator has been away.
const CATCH_UP: Duration = Duration::from_secs(30);

static NO_STATUS: LazyLock<FlinkBlueGreenDeploymentStatus> = LazyLock::new(Default::default);

type Plan = crate::Plan<FlinkBlueGreenDeploymentStatus, Memory>;

/// What is kept between one resource's passes.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    reading: Option<Arc<Reading>>,
    /// When this process first looked at the resource.
    awake_since: Option<Millis>,
    /// Since when a switch has been waiting for its savepoint.
    awaiting_since: Option<Millis>,
    /// The generation and conditions last stored, since Apache's CRD drops them.
    reported: Option<(i64, Vec<Condition>)>,
}

pub struct BlueGreenPlanner<'a> {
    resource: &'a FlinkBlueGreenDeployment,
    status: &'a FlinkBlueGreenDeploymentStatus,
    owner: Owner,
    reading: Arc<Reading>,
    memory: &'a Memory,
    now: Millis,
}

/// One run of the planner: its inputs, and the plan as far as it has got.
struct Pass<'a> {
    planner: &'a BlueGreenPlanner<'a>,
    reading: &'a Reading,
    /// The user's spec or, while that is invalid, the recorded one.
    spec: &'a FlinkBlueGreenDeploymentSpec,
    template: &'a FlinkDeploymentSpec,
    sides: Sides<'a>,
    now: Millis,
    facts: &'a Facts,
    retries: &'a Retries,

    ledger: Ledger,
    /// How the template differs from the recorded one, if it does.
    edit: Option<&'a Edit>,
    out: Effects,
    /// Why the Ingress cannot be written, if something else has its name.
    ingress_taken: Option<String>,
    awaiting_since: Option<Millis>,
}

impl<'a> BlueGreenPlanner<'a> {
    pub fn new(
        resource: &'a FlinkBlueGreenDeployment,
        operator: &Arc<OperatorConfig>,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let (meta, status) = (&resource.metadata, resource.status.as_ref().unwrap_or(&NO_STATUS));
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let owner = Owner { namespace: text(&meta.namespace), name: text(&meta.name), uid: text(&meta.uid) };
        let reading = Reading::of(resource, &owner, operator, memory.reading.as_ref());
        Self { resource, status, owner, reading, memory, now: now.as_millisecond() }
    }

    /// From the recorded template to the desired one.
    pub(crate) fn change(&self) -> Option<&Change> {
        self.reading.edit.as_ref().map(|edit| &edit.change)
    }
}

impl Planner for BlueGreenPlanner<'_> {
    type Status = FlinkBlueGreenDeploymentStatus;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan> {
        // Garbage collection removes the sides and the Ingress, and nothing may put them back.
        if self.resource.metadata.deletion_timestamp.is_some() {
            let (steps, best_effort, events) = Default::default();
            return Ok(Plan {
                status: None,
                steps,
                best_effort,
                events,
                requeue_after: None,
                memory: self.memory.clone(),
            });
        }
        let reading = &*self.reading;
        let (spec, template) = match reading.goal(&self.resource.spec) {
            Ok(goal) => goal,
            Err(verdict) => return Ok(self.stand_still(&verdict)),
        };
        let sides = Sides::read(facts, &self.owner)?;
        let ledger = Ledger::decode(self.status, reading, &sides);
        let (edit, out) = (reading.edit.as_ref(), Effects::default());
        let mut pass = Pass {
            planner: self,
            reading,
            spec,
            template,
            sides,
            now: self.now,
            facts,
            retries,
            ledger,
            edit,
            out,
            ingress_taken: None,
            awaiting_since: self.memory.awaiting_since,
        };
        let verdict = pass.converge()?;
        let verdict = pass.judge_wait(verdict);
        Ok(pass.conclude(verdict))
    }

    fn plan_blind(&self, cause: &str) -> Plan {
        self.stand_still(&Verdict::stalled("Error", format!("Cannot observe the cluster: {cause}. Weir tries again.")))
    }

    fn backoff(&self, retry: u32) -> Duration {
        let process = &self.reading.process;
        job::backoff(process, retry).min(process.get(&settings::RECONCILE_INTERVAL))
    }
}

impl Pass<'_> {
    fn converge(&mut self) -> Ask<Verdict> {
        match self.ledger.phase.clone() {
            Phase::Initial => self.initial(),
            Phase::Active(colour) => self.active(colour),
            Phase::Moving(to, Move { id, way: Way::Switch(switch) }) => self.switch(to, id, switch),
            Phase::Moving(colour, Move { id, way: Way::InPlace(scope) }) => self.in_place(colour, id, scope),
        }
    }

    /// Goes on in another phase, within this pass.
    fn enter(&mut self, phase: Phase) -> Ask<Verdict> {
        self.ledger.enter(phase);
        self.converge()
    }

    /// Records the spec, along with how it is going to be applied.
    fn begin(&mut self, colour: Colour, way: Way) -> Ask<Verdict> {
        if self.is_aborted() {
            self.ledger.amended.extend(self.edit.iter().flat_map(|edit| edit.fields.clone()));
        } else {
            self.ledger.amended.clear();
        }
        (self.ledger.record, self.edit) = (true, None);
        self.enter(Phase::Moving(colour, Move { id: Some(self.fresh_id("move")), way }))
    }

    fn name(&self, colour: Colour) -> String {
        colour.name(&self.planner.owner.name)
    }

    fn announce(&mut self, reason: &str, message: String) {
        self.out.events.push(Event::normal(Component::Operator, reason, message));
    }

    /// 32 hex digits that are unique to this resource, moment and purpose, so that planning needs no randomness.
    fn fresh_id(&self, purpose: &str) -> String {
        let seed = format!("{}/{}/{}/{purpose}", self.planner.owner.uid, self.reading.generation, self.now);
        uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.as_bytes()).simple().to_string()
    }

    /// Whether `time` has come. If not, the planner is woken when it has.
    fn reached(&mut self, time: Millis) -> bool {
        if self.now < time {
            self.out.due = Some(self.out.due.map_or(time, |due| due.min(time)));
        }
        self.now >= time
    }

    /// Whether the grace period is over. It starts now, unless it has already.
    fn is_overdue(&mut self) -> bool {
        let grace = self.reading.settings.get(&settings::BLUE_GREEN_ABORT_GRACE_PERIOD);
        let deadline = *self.ledger.abort_at.get_or_insert(time::after(self.now, grace));
        let awake_since = self.planner.memory.awake_since.unwrap_or(self.now);
        self.reached(deadline.max(time::after(awake_since, CATCH_UP.min(grace))))
    }
}
