//! The planner for FlinkStateSnapshot: takes one snapshot of a job, and disposes of it along with the resource.

pub(crate) mod attempt;
mod disposal;
mod report;
mod resource;
mod take;
mod target;

use std::time::Duration;

use jiff::Timestamp;
use weir_api::{Condition, FlinkStateSnapshot, FlinkStateSnapshotStatus, SnapshotState};
use weir_core::config::{FlinkConfig, OperatorConfig, settings};

pub use self::resource::NONCE_ANNOTATION;
pub(crate) use self::resource::{Kind, Resource, TRIGGER_TYPE_LABEL};
use self::target::Target;
pub(crate) use crate::savepoint_path as path;
use crate::time::{self, Millis};
use crate::verdict::Verdict;
use crate::{Ask, Event, Facts, Planner, Retries, Step, job};

pub const FINALIZER: &str = "flinkstatesnapshots.flink.apache.org/finalizer";

type Plan = crate::Plan<FlinkStateSnapshotStatus, Memory>;

/// What is kept between one snapshot's passes.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// What is being waited for, and since when.
    waiting: Option<(&'static str, Millis)>,
    /// When the status last changed. Polling eases off from then.
    stirred: Option<Millis>,
    /// The generation and conditions last stored, since Apache's CRD drops them.
    reported: Option<(i64, Vec<Condition>)>,
}

pub struct SnapshotPlanner<'a> {
    snapshot: Resource<'a>,
    operator: &'a OperatorConfig,
    /// The operator's own settings.
    process: FlinkConfig,
    memory: &'a Memory,
    now: Millis,
}

/// One run of the planner: its inputs, and the plan as far as it has got.
struct Pass<'a> {
    planner: &'a SnapshotPlanner<'a>,
    snapshot: Resource<'a>,
    now: Millis,
    facts: &'a Facts,
    retries: &'a Retries,

    status: FlinkStateSnapshotStatus,
    waiting: Option<(&'static str, Millis)>,
    steps: Vec<Step>,
    events: Vec<Event>,
    /// When to look again, if polling would be of no use before then.
    due: Option<Millis>,
}

impl<'a> SnapshotPlanner<'a> {
    pub fn new(
        resource: &'a FlinkStateSnapshot,
        operator: &'a OperatorConfig,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let process = operator.defaults(resource.metadata.namespace.as_deref().unwrap_or_default(), None);
        Self { snapshot: Resource(resource), operator, process, memory, now: now.as_millisecond() }
    }

    fn pass<'p>(&'p self, facts: &'p Facts, retries: &'p Retries) -> Pass<'p> {
        let snapshot = self.snapshot;
        Pass {
            planner: self,
            snapshot,
            now: self.now,
            facts,
            retries,
            status: FlinkStateSnapshotStatus {
                state: Some(snapshot.state()),
                failures: Some(snapshot.failures()),
                ..snapshot.0.status.clone().unwrap_or_default()
            },
            waiting: None,
            steps: Vec::new(),
            events: Vec::new(),
            due: None,
        }
    }

    /// A plan that leaves the status alone.
    fn bare(&self, step: Option<Step>) -> Plan {
        Plan {
            status: None,
            requeue_after: matches!(step, Some(Step::AddFinalizer)).then_some(Duration::ZERO),
            steps: step.into_iter().collect(),
            best_effort: Vec::new(),
            events: Vec::new(),
            memory: self.memory.clone(),
        }
    }
}

impl Planner for SnapshotPlanner<'_> {
    type Status = FlinkStateSnapshotStatus;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan> {
        let snapshot = self.snapshot;
        let finalized = snapshot.0.metadata.finalizers.iter().flatten().any(|name| name == FINALIZER);
        let may_have_data = matches!(snapshot.state(), SnapshotState::InProgress | SnapshotState::Completed);
        match (snapshot.is_deleting(), finalized) {
            (true, false) => return Ok(self.bare(None)),
            (false, false) => return Ok(self.bare(Some(Step::AddFinalizer))),
            (true, true) if !(may_have_data && snapshot.disposes() && snapshot.job().is_some()) => {
                return Ok(self.bare(Some(Step::RemoveFinalizer)));
            }
            _ => {}
        }

        let mut pass = self.pass(facts, retries);
        let verdict = match snapshot.state() {
            SnapshotState::TriggerPending => pass.trigger()?,
            SnapshotState::InProgress => pass.follow()?,
            SnapshotState::Completed if snapshot.is_deleting() => pass.dispose()?,
            SnapshotState::Completed | SnapshotState::Failed | SnapshotState::Abandoned => pass.outcome(),
        };
        Ok(pass.conclude(verdict))
    }

    fn plan_blind(&self, cause: &str) -> Plan {
        let (facts, retries) = Default::default();
        let verdict = Verdict::stalled("Error", format!("Cannot read the job: {cause}. Weir tries again."));
        self.pass(&facts, &retries).conclude(verdict)
    }

    fn backoff(&self, retry: u32) -> Duration {
        job::backoff(&self.process, retry).min(self.process.get(&settings::RECONCILE_INTERVAL))
    }
}

impl<'a> Pass<'a> {
    fn target(&self) -> Ask<Option<Target<'a>>> {
        let Some(job) = self.snapshot.job() else { return Ok(None) };
        let namespace = self.snapshot.0.metadata.namespace.as_deref().unwrap_or_default();
        Target::find(job, namespace, self.planner.operator, self.facts)
    }

    /// Whether `what` has been waited for, in every pass since the wait began, for less than `limit`.
    fn is_patient(&mut self, what: &'static str, limit: Duration) -> bool {
        let known = self.planner.memory.waiting.filter(|(known, _)| *known == what);
        let (_, since) = *self.waiting.insert(known.unwrap_or((what, self.now)));
        time::between(since, self.now) < limit
    }
}
