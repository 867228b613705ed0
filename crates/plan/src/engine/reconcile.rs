//! One pass: observe what the planner asks for, store its status, then carry out its steps. Nothing is chosen here.

use std::time::Duration;

use crate::{Ask, Event, Facts, Query, Step};

/// Soon enough to be prompt, late enough for a cache to catch up.
const AFTER_CONFLICT: Duration = Duration::from_millis(100);
const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Above the number of kinds of query, so only a world that leaves one unanswered reaches it.
const MAX_QUERIES: usize = 40;

/// What to do next. The status is stored before any step, so a crash can resume from it.
#[derive(Debug)]
pub struct Plan<Status, Memory> {
    /// `None` if it is unchanged.
    pub status: Option<Status>,
    /// In order; the first failure ends them.
    pub steps: Vec<Step>,
    /// Steps that nothing waits for, such as the Ingress. Their failure delays nothing else.
    pub chores: Vec<Step>,
    pub events: Vec<Event>,
    /// When to look again, if nothing changes first.
    pub wake: Option<Duration>,
    /// What to remember once the status is stored. Losing it may delay a decision, but never makes one unsafe.
    pub memory: Memory,
}

pub trait Planner {
    type Status;
    type Memory;

    fn plan(&self, facts: &Facts, setbacks: &Setbacks) -> Ask<Plan<Self::Status, Self::Memory>>;

    /// The plan for a pass that cannot observe what it needs.
    fn plan_blind(&self, cause: &str) -> Plan<Self::Status, Self::Memory>;

    /// The pause before the given retry, counted from 1.
    fn backoff(&self, retry: u32) -> Duration;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Something changed since it was read. The next pass sees what.
    #[error("it changed in the meantime")]
    Conflict,
    /// The request was not carried out, and will not be.
    #[error("{0}")]
    Refused(String),
    /// The request may or may not have been carried out.
    #[error("{0}")]
    Failed(String),
}

/// One resource's view of Kubernetes and Flink.
pub trait World<Status> {
    fn observe(&mut self, query: Query, facts: &mut Facts) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Fails with a conflict unless the resource is still at the version that was planned from.
    fn store(&mut self, status: Status) -> impl Future<Output = Result<(), Fault>> + Send;

    /// The same check, with nothing to write.
    fn confirm(&mut self) -> impl Future<Output = Result<(), Fault>> + Send;

    fn apply(&mut self, step: &Step) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Best effort: an event is never worth a failed pass.
    fn emit(&mut self, event: &Event) -> impl Future<Output = ()> + Send;
}

/// How the last passes' requests went.
#[derive(Clone, Debug, Default)]
pub struct Setbacks {
    step: Option<Setback>,
    chore: Option<Setback>,
    /// The steps that the last pass carried out.
    done: Vec<&'static str>,
    /// Passes in a row that could not read or write the API server.
    outages: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Setback {
    pub action: &'static str,
    pub cause: String,
    /// The request certainly had no effect.
    pub refused: bool,
    /// How many times in a row.
    pub count: u32,
}

impl Setbacks {
    /// Whether a request of the last pass failed.
    pub fn any(&self) -> bool {
        self.outages > 0 || self.step.is_some() || self.chore.is_some()
    }

    /// The failure of the last attempt at this kind of step.
    pub(crate) fn of(&self, step: &Step) -> Option<&Setback> {
        self.of_action(step.action())
    }

    pub(crate) fn of_action(&self, action: &str) -> Option<&Setback> {
        [&self.step, &self.chore].into_iter().flatten().find(|setback| setback.action == action)
    }

    /// Whether some step keeps failing.
    pub(crate) fn is_stuck(&self) -> bool {
        self.step.as_ref().is_some_and(|setback| setback.count > 1)
    }

    /// Whether the last pass carried out this kind of step.
    pub(crate) fn just_did(&self, step: &Step) -> bool {
        self.just_did_action(step.action())
    }

    pub(crate) fn just_did_action(&self, action: &str) -> bool {
        self.done.contains(&action)
    }

    fn repeat(&self, step: &Step, fault: &Fault) -> Setback {
        let count = self.of(step).map_or(0, |earlier| earlier.count) + 1;
        Setback { action: step.action(), cause: fault.to_string(), refused: matches!(fault, Fault::Refused(_)), count }
    }
}

/// Runs one pass, and returns what to remember if the plan took effect, and when to run the next.
pub async fn run_pass<P: Planner>(
    planner: &P,
    world: &mut impl World<P::Status>,
    setbacks: &mut Setbacks,
) -> (Option<P::Memory>, Option<Duration>) {
    let pause = |failures: u32| if failures <= 1 { FIRST_RETRY } else { planner.backoff(failures - 1) };

    let (plan, blind) = match observe(planner, world, setbacks).await {
        Ok(plan) => (plan, false),
        // One failed read is not worth a status.
        Err(_) if setbacks.outages == 0 => {
            setbacks.outages = 1;
            return (None, Some(FIRST_RETRY));
        }
        Err(fault) => (planner.plan_blind(&fault.to_string()), true),
    };

    // Either call proves that the plan was made from the newest version, so a stale cache cannot cause a step.
    let fence = match plan.status {
        Some(status) => world.store(status).await,
        None if plan.steps.is_empty() && plan.chores.is_empty() => Ok(()),
        None => world.confirm().await,
    };
    match fence {
        Ok(()) if !blind => setbacks.outages = 0,
        Err(Fault::Conflict) => return (None, Some(AFTER_CONFLICT)),
        _ => {
            setbacks.outages += 1;
            return (None, Some(pause(setbacks.outages)));
        }
    }

    let mut wake = plan.wake;
    let mut next = Setbacks::default();
    for step in &plan.steps {
        match world.apply(step).await {
            Ok(()) => {
                next.done.push(step.action());
                continue;
            }
            Err(fault) => {
                let count = next.step.insert(setbacks.repeat(step, &fault)).count;
                wake = Some(if fault == Fault::Conflict && count == 1 { AFTER_CONFLICT } else { pause(count) });
            }
        }
        break;
    }
    for chore in &plan.chores {
        match world.apply(chore).await {
            Ok(()) => next.done.push(chore.action()),
            Err(fault) => {
                let retry = pause(next.chore.insert(setbacks.repeat(chore, &fault)).count);
                wake = Some(wake.map_or(retry, |wake| wake.min(retry)));
            }
        }
    }
    *setbacks = next;

    for event in &plan.events {
        world.emit(event).await;
    }
    (Some(plan.memory), wake)
}

async fn observe<P: Planner>(
    planner: &P,
    world: &mut impl World<P::Status>,
    setbacks: &Setbacks,
) -> Result<Plan<P::Status, P::Memory>, Fault> {
    let mut facts = Facts::default();
    for _ in 0..MAX_QUERIES {
        let query = match planner.plan(&facts, setbacks) {
            Ok(plan) => return Ok(plan),
            Err(query) => query,
        };
        world.observe(query, &mut facts).await?;
    }
    Err(Fault::Failed("a query went unanswered; this is a bug in Weir".into()))
}
