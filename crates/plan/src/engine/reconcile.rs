//! One reconcile: read what the planner asks for, store its status, then carry out its steps.

use std::time::Duration;

use weir_core::config::{FlinkConfig, settings};

use super::effects::Effects;
use super::facts::{Ask, Facts};
use super::fault::Fault;
use super::intervals::backoff;
use super::query::{Answer, Query};
use super::retries::Retries;
use super::step::Step;
use crate::event::Event;
use crate::time::Uptime;

/// Soon enough to be prompt, late enough for a cache to catch up.
const AFTER_CONFLICT: Duration = Duration::from_millis(100);
const FIRST_RETRY: Duration = Duration::from_millis(500);

/// What to do next. The status is stored before any step, so a crash can resume from it.
#[derive(Debug)]
pub struct Plan<Status, Memory> {
    /// `None` if it is unchanged.
    pub status: Option<Status>,
    /// In order; the first failure ends them.
    pub steps: Vec<Step>,
    /// Steps that nothing waits for, such as the Ingress. Their failure delays nothing else.
    pub best_effort: Vec<Step>,
    pub events: Vec<Event>,
    /// When to look again, if nothing changes first.
    pub requeue_after: Option<Duration>,
    /// What to remember once the status is stored. Losing it may delay a decision, but never makes one unsafe.
    pub memory: Memory,
}

impl<Status, Memory> Plan<Status, Memory> {
    pub(crate) fn new(
        status: Option<Status>,
        effects: Effects,
        requeue_after: Option<Duration>,
        memory: Memory,
    ) -> Self {
        let Effects { steps, best_effort, events, .. } = effects;
        let events = events.into_iter().map(Event::without_logins).collect();
        Self { status, steps, best_effort, events, requeue_after, memory }
    }

    /// One that does nothing.
    pub(crate) fn idle(memory: Memory) -> Self {
        Self::new(None, Effects::none(), None, memory)
    }
}

pub trait Planner {
    type Status;
    type Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan<Self::Status, Self::Memory>>;

    /// The plan for a reconcile that cannot read what it needs.
    fn plan_blind(&self, cause: &str) -> Plan<Self::Status, Self::Memory>;

    /// The settings that hold for the whole operator.
    fn process_config(&self) -> &FlinkConfig;
}

/// One resource's view of Kubernetes and Flink.
pub trait World<Status> {
    fn uptime(&self) -> Uptime;

    fn observe(&mut self, query: &Query) -> impl Future<Output = Result<Answer, Fault>> + Send;

    /// Fails with a conflict unless the resource is still at the version that was planned from.
    fn store(&mut self, status: Status) -> impl Future<Output = Result<(), Fault>> + Send;

    /// The same check, with nothing to write.
    fn confirm(&mut self) -> impl Future<Output = Result<(), Fault>> + Send;

    fn apply(&mut self, step: &Step) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Best effort: an event is never worth a failed reconcile.
    fn emit(&mut self, event: &Event) -> impl Future<Output = ()> + Send;
}

/// Returns what to remember if the plan took effect, and when to reconcile again.
pub async fn reconcile<P: Planner>(
    planner: &P,
    world: &mut impl World<P::Status>,
    retries: &mut Retries,
) -> (Option<P::Memory>, Option<Duration>) {
    // However long a write backs off, the resource is observed.
    let interval = || planner.process_config().get(&settings::RECONCILE_INTERVAL);
    let (plan, blind) = match read_until_planned(planner, world, retries).await {
        Ok(plan) => (plan, false),
        // One failed read is not worth a status.
        Err(_) if retries.outages == 0 => {
            retries.outages = 1;
            return (None, Some(FIRST_RETRY));
        }
        Err(fault) => (planner.plan_blind(&fault.to_string()), true),
    };

    // Either call proves that the plan was made from the newest version, so a stale cache cannot cause a step.
    let has_news = plan.status.is_some();
    let fence = match plan.status {
        Some(status) => world.store(status).await,
        // That step names the version itself.
        None if matches!(plan.steps[..], [] | [Step::AddFinalizer]) && plan.best_effort.is_empty() => Ok(()),
        None => world.confirm().await,
    };
    match fence {
        Ok(()) if !blind => {}
        Err(Fault::Conflict) => return (None, Some(AFTER_CONFLICT)),
        _ => {
            retries.outages += 1;
            return (None, Some(retry_delay(planner, retries.outages).min(interval())));
        }
    }

    // No reconcile follows this one, so a crash must not come between it and its events.
    let is_last = plan.steps.iter().any(|step| matches!(step, Step::RemoveFinalizer));
    for event in plan.events.iter().filter(|_| is_last) {
        world.emit(event).await;
    }
    let earlier = std::mem::take(retries);
    let mut step_retry = None;
    // However often something else brings the resource here, each step backs off by itself.
    let backing_off = |step, now| earlier.of(step).filter(|it| !has_news && it.count > 1 && it.retry_at > Some(now));
    for step in &plan.steps {
        if let Some(failed) = backing_off(step, world.uptime()) {
            step_retry = failed.retry_at.map(|at| at.since(world.uptime()).min(interval()));
            retries.failed.push(failed.clone());
            break;
        }
        let Err(fault) = world.apply(step).await else {
            retries.succeed(step);
            continue;
        };
        let mut failed = earlier.repeat(step, &fault);
        let is_race = fault == Fault::Conflict && failed.count == 1;
        let delay = if is_race { AFTER_CONFLICT } else { retry_delay(planner, failed.count) };
        step_retry = Some(delay.min(interval()));
        // Until it has failed for long, whatever causes a reconcile may also have mended it.
        (failed.is_awaited, failed.retry_at) = (true, (delay > interval()).then(|| world.uptime().plus(delay)));
        retries.failed.push(failed);
        break;
    }
    for step in &plan.best_effort {
        if let Some(failed) = backing_off(step, world.uptime()) {
            retries.failed.push(failed.clone());
        } else if let Err(fault) = world.apply(step).await {
            let mut failed = earlier.repeat(step, &fault);
            failed.retry_at = Some(world.uptime().plus(retry_delay(planner, failed.count)));
            retries.failed.push(failed);
        } else {
            retries.succeed(step);
        }
    }
    for event in plan.events.iter().filter(|_| !is_last) {
        world.emit(event).await;
    }

    let best_effort_retries = retries.failed.iter().filter_map(|failed| Some(failed.retry_at?.since(world.uptime())));
    (Some(plan.memory), step_retry.or(best_effort_retries.chain(plan.requeue_after).min()))
}

fn retry_delay(planner: &impl Planner, failures: u32) -> Duration {
    if failures <= 1 { FIRST_RETRY } else { backoff(planner.process_config(), failures - 1) }
}

async fn read_until_planned<P: Planner>(
    planner: &P,
    world: &mut impl World<P::Status>,
    retries: &Retries,
) -> Result<Plan<P::Status, P::Memory>, Fault> {
    let mut facts = Facts::new(world.uptime());
    loop {
        let query = match planner.plan(&facts, retries) {
            Ok(plan) => return Ok(plan),
            Err(query) => query,
        };
        if facts.has(&query) {
            return Err(Fault::Failed("a query got an answer of another kind; this is a bug in Weir".into()));
        }
        let asked = world.uptime();
        let answer = world.observe(&query).await?;
        facts.insert(query, answer, asked, world.uptime());
    }
}

#[cfg(test)]
mod tests;
