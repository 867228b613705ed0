//! Joins the parts: decide and make the transition until there is something to wait for, then report it.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use weir_api::{BlueGreenState, FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentStatus as Status};
use weir_core::config::{FlinkConfig, OperatorConfig};
use weir_core::pause::Pause;
use weir_core::render::Owner;

use super::context::{Check, Context};
use super::decide::decide;
use super::side::Sides;
use super::specs::Specs;
use super::state::{State, claim_failure, is_failing};
use super::status;
use super::transition::{Next, transition};
use crate::engine::{Ask, Effects, Facts, Plan, Planner, Retries, Wait};
use crate::event::{Component, Event};
use crate::inspection::InspectionMemory;
use crate::reason::{PreviousStatus, Readiness, Reason, Stamp};
use crate::specs::Change;
use crate::time::Millis;

static NO_STATUS: LazyLock<Status> = LazyLock::new(Default::default);

/// What is kept between one resource's reconciles.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    specs: Option<Arc<Specs>>,
    first_seen: Option<Millis>,
    /// Since when a switch has been waiting for its savepoint.
    awaiting_since: Option<Millis>,
    /// The check before a hand-over, with the generation that it is of.
    check: Option<(i64, Arc<Check>)>,
    inspection: InspectionMemory,
}

pub struct BlueGreenPlanner<'a> {
    resource: &'a FlinkBlueGreenDeployment,
    stored: &'a Status,
    owner: Owner,
    specs: Arc<Specs>,
    memory: &'a Memory,
    now: Millis,
}

impl<'a> BlueGreenPlanner<'a> {
    pub fn new(
        resource: &'a FlinkBlueGreenDeployment,
        operator: &Arc<OperatorConfig>,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let (owner, stored) = (Owner::of(&resource.metadata), resource.status.as_ref().unwrap_or(&NO_STATUS));
        let specs = Specs::of(resource, &owner, operator, memory.specs.as_ref());
        Self { resource, stored, owner, specs, memory, now: now.as_millisecond() }
    }

    /// From the recorded template to the desired one.
    pub fn change(&self) -> Option<&Change> {
        self.specs.edit.as_ref().map(|edit| &edit.change)
    }

    fn first_seen(&self) -> Millis {
        self.memory.first_seen.unwrap_or(self.now)
    }

    /// A plan that only says why nothing is done.
    fn stall(&self, readiness: Readiness) -> Plan<Status, Memory> {
        let mut status = self.stored.clone();
        status.blue_green_state.get_or_insert(BlueGreenState::InitializingBlue);
        // A failure that is there already may be Apache's, and has yet to be read.
        if !is_failing(&status) {
            claim_failure(&mut status, &self.specs);
        }
        self.report(status, readiness.into(), self.memory.clone())
    }

    fn report(&self, status: Status, wait: Wait, memory: Memory) -> Plan<Status, Memory> {
        let stamp = Stamp { before: &self.stored.conditions, generation: self.specs.generation, now: self.now };
        let status = status::with_readiness(status, &wait.readiness, &stamp);
        let requeue_after = status::requeue_after(&self.specs, &wait, self.now);
        let Wait { readiness, effects } = wait;
        let is_new_stall = readiness.is_stalled() && status.error != self.stored.error;
        let warning = is_new_stall.then(|| Event::warning(Component::Operator, readiness.reason, readiness.message));
        let memory = Memory { specs: Some(self.specs.clone()), first_seen: Some(self.first_seen()), ..memory };
        Plan::new((status != *self.stored).then_some(status), effects.events(warning), Some(requeue_after), memory)
    }
}

fn converge(ctx: &Context, mut state: State) -> Ask<(State, Wait, Option<Box<Check>>)> {
    let mut announced = Effects::none();
    loop {
        let decision = decide(ctx, &state)?;
        let next;
        (state, next) = transition(ctx, state, decision);
        match next {
            Next::Decide(events) => announced = announced.and(events),
            Next::Wait(wait) => return Ok((state, wait.and(announced), None)),
            Next::Check(check, wait) => return Ok((state, wait.and(announced), Some(check))),
        }
    }
}

impl Planner for BlueGreenPlanner<'_> {
    type Status = Status;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan<Status, Memory>> {
        let (resource, owner, specs, now) = (self.resource, &self.owner, &*self.specs, self.now);
        // Garbage collection removes the sides and the Ingress, and nothing may put them back.
        if resource.metadata.deletion_timestamp.is_some() {
            return Ok(Plan::idle(self.memory.clone()));
        }
        let (spec, template) = match specs.target(&resource.spec) {
            Ok(target) => target,
            Err(readiness) => return Ok(self.stall(readiness)),
        };
        let (sides, first_seen) = (Sides::read(facts, owner)?, self.first_seen());
        let pause =
            Pause::of(&resource.metadata, &specs.process, &specs.operator.for_deployment(&owner.namespace, template));
        let Status { observed_generation: generation, conditions, .. } = self.stored;
        let previous = PreviousStatus { generation: *generation, conditions, error: None, lifecycle: None };
        let check = self.memory.check.as_ref().filter(|(of, _)| *of == specs.generation).map(|(_, check)| &**check);
        let ctx = Context {
            resource,
            owner,
            specs,
            spec,
            template,
            sides,
            pause,
            now,
            first_seen,
            previous,
            check,
            facts,
            retries,
        };

        let (state, wait, check) = converge(&ctx, State::decode(self.stored, specs, &ctx.sides))?;
        let mut inspection = self.memory.inspection.clone();
        inspection.series = check.as_ref().and_then(|check| check.series.clone());
        let (inspection, sweeping) = inspection.sweep(facts, retries, now, check.is_some())?;
        let (wait, awaiting_since) = status::escalate(&ctx, wait.and(sweeping), self.memory.awaiting_since);
        let wait = status::summarize(&ctx, wait);
        let mut status = self.stored.clone();
        if wait.readiness.is_stalled() {
            claim_failure(&mut status, specs);
        }
        state.encode(&mut status, specs, spec, now);
        let check = check.map(|check| (specs.generation, check.into()));
        Ok(self.report(status, wait, Memory { awaiting_since, check, inspection, ..Memory::default() }))
    }

    fn plan_blind(&self, cause: &str) -> Plan<Status, Memory> {
        self.stall(Readiness::stalled(Reason::Error, format!("Cannot observe the cluster: {cause}. Weir tries again.")))
    }

    fn process_config(&self) -> &FlinkConfig {
        &self.specs.process
    }
}
