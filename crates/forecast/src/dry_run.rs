//! Runs a group's planners, round after round, until nothing changes.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use weir_api::{BlueGreenState, Condition, FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob};
use weir_core::config::OperatorConfig;
use weir_core::render::Colour;
use weir_plan::blue_green::{self, BlueGreenPlanner};
use weir_plan::deployment::{self, DeploymentPlanner};
use weir_plan::session_job::{self, SessionJobPlanner, cluster_of};
use weir_plan::specs::{Change, Class};
use weir_plan::{Planner, Retries, TurnRequest, reconcile};

use crate::cluster::{Cluster, OWN};
use crate::flink::History;
use crate::group::{Group, name};
use crate::index::Index;
use crate::outcome::{Edits, Outcome};
use crate::position::Position;
use crate::world::{FakeWorld, View};
use crate::{Course, Forecast};

/// Several times what a switch takes.
const MAX_ROUNDS: usize = 200;
/// The pause doubles with each round in which nothing happens, so this many outlast any wait of under a day.
const MAX_QUIET: u32 = 17;

/// Each comes with the turn that it asked for, which the dry run always gives.
pub fn run(
    group: &Group,
    index: &Index,
    operator: &Arc<OperatorConfig>,
    now: Timestamp,
) -> Vec<(Forecast, Option<TurnRequest>)> {
    let mut dry_run = DryRun::new(group, index, operator, now);
    let mut quiet = 0;
    for _ in 0..MAX_ROUNDS {
        dry_run.round();
        quiet = if std::mem::take(&mut dry_run.world.changed) { 0 } else { quiet + 1 };
        if quiet > MAX_QUIET || (quiet > 0 && dry_run.is_ready()) {
            break;
        }
        let pause = SignedDuration::from_secs(1 << quiet);
        dry_run.world.now = dry_run.world.now.checked_add(pause).unwrap_or(Timestamp::MAX);
    }
    let outcomes = dry_run.outcomes(group).into_iter();
    let complete = |forecast: Forecast| {
        let key = (forecast.kind.into(), forecast.name.clone());
        let (inspections, turn) = (dry_run.world.inspections.get(&key), dry_run.world.turns.get(&key).copied());
        let (inspection, warnings) = inspections.map(|it| (it.first.clone(), it.warnings.clone())).unwrap_or_default();
        let drops_state = inspections.is_some_and(|it| it.drops_state);
        (
            Forecast { assumptions: dry_run.world.assumptions.clone(), inspection, warnings, drops_state, ..forecast },
            turn,
        )
    };
    outcomes.map(Outcome::forecast).map(complete).collect()
}

fn is_ready(conditions: Option<&Option<Vec<Condition>>>) -> bool {
    conditions.and_then(|all| Condition::find(all, "Ready")).is_some_and(Condition::is_true)
}

/// What the operator keeps for one resource, and what its planner has made of the spec.
#[derive(Default)]
struct Worker<Memory> {
    memory: Memory,
    retries: Retries,
    edits: Edits,
}

struct DryRun<'a> {
    world: FakeWorld<'a>,
    deployments: BTreeMap<String, Worker<deployment::Memory>>,
    session_jobs: Vec<(FlinkSessionJob, Worker<session_job::Memory>)>,
    parent: Option<(FlinkBlueGreenDeployment, Worker<blue_green::Memory>)>,
}

impl<'a> DryRun<'a> {
    fn new(group: &Group, index: &'a Index<'a>, operator: &'a Arc<OperatorConfig>, now: Timestamp) -> Self {
        let named = || group.deployments.iter().map(|resource| (name(&resource.metadata), *resource));
        let mut clusters: BTreeMap<_, _> = named().map(|(name, it)| (name, Cluster::of(it, index, operator))).collect();
        for job in &group.session_jobs {
            if let Some(cluster) = clusters.get_mut(&cluster_of(job, &Default::default())) {
                cluster.admit(job, index);
            }
        }
        let world = FakeWorld {
            index,
            operator,
            now,
            deployments: named().map(|(name, resource)| (name, resource.clone())).collect(),
            clusters,
            ingresses: BTreeMap::new(),
            autoscaler_states: BTreeMap::new(),
            inspections: BTreeMap::new(),
            turns: BTreeMap::new(),
            changed: false,
            switched: false,
            assumptions: BTreeSet::new(),
        };
        Self {
            world,
            deployments: BTreeMap::new(),
            session_jobs: group.session_jobs.iter().map(|job| ((*job).clone(), Worker::default())).collect(),
            parent: group.parent.map(|parent| (parent.clone(), Worker::default())),
        }
    }

    /// One reconcile for each resource.
    fn round(&mut self) {
        let (operator, now, world) = (self.world.operator, self.world.now, &mut self.world);
        for (name, mut resource) in world.deployments.clone() {
            let (seen, worker) = (resource.clone(), self.deployments.entry(name.clone()).or_default());
            let mut memory = worker.memory.clone();
            memory.notify();
            let planner = DeploymentPlanner::new(&seen, operator, &memory, now);
            let FlinkDeployment { metadata: meta, status, .. } = &mut resource;
            let (kind, finalizer) = ("FlinkDeployment", Some(deployment::FINALIZER));
            let view = View { world, kind, meta, status, finalizer, host: None };
            worker.reconcile(&planner, Some(planner.change()), view);
            if resource.metadata.deletion_timestamp.is_some() && resource.metadata.finalizers.is_none() {
                world.deployments.remove(&name);
                self.deployments.remove(&name);
            } else {
                world.deployments.insert(name, resource);
            }
        }
        for (resource, worker) in &mut self.session_jobs {
            let (seen, memory) = (resource.clone(), worker.memory.clone());
            let host = cluster_of(&seen, &memory);
            let cluster = world.deployments.get(&host).cloned();
            let planner = SessionJobPlanner::new(&seen, cluster.as_ref(), operator, &memory, now);
            let FlinkSessionJob { metadata: meta, status, .. } = resource;
            let (kind, finalizer) = ("FlinkSessionJob", Some(session_job::FINALIZER));
            let view = View { world, kind, meta, status, finalizer, host: Some(host) };
            worker.reconcile(&planner, Some(planner.change()), view);
        }
        if let Some((resource, worker)) = &mut self.parent {
            let (seen, memory) = (resource.clone(), worker.memory.clone());
            let planner = BlueGreenPlanner::new(&seen, operator, &memory, now);
            let FlinkBlueGreenDeployment { metadata: meta, status, .. } = resource;
            let view = View { world, kind: "FlinkBlueGreenDeployment", meta, status, finalizer: None, host: None };
            worker.reconcile(&planner, planner.change(), view);
        }
    }

    fn is_ready(&self) -> bool {
        self.world.deployments.values().all(|it| is_ready(it.status.as_ref().map(|it| &it.conditions)))
            && self.session_jobs.iter().all(|(it, _)| is_ready(it.status.as_ref().map(|it| &it.conditions)))
            && self.parent.iter().all(|(it, _)| is_ready(it.status.as_ref().map(|it| &it.conditions)))
    }

    fn history(&self, cluster: &str, tenant: &str) -> History {
        self.world.clusters.get(cluster).and_then(|it| it.histories.get(tenant)).cloned().unwrap_or_default()
    }

    fn outcomes<'f>(&self, group: &Group<'f>) -> Vec<Outcome<'f>> {
        if let Some((before, (after, worker))) = group.parent.zip(self.parent.as_ref()) {
            return vec![self.blue_green_outcome(group, before, after, worker.edits.clone())];
        }
        let deployments = group.deployments.iter().map(|before| {
            let name = name(&before.metadata);
            let after = self.world.deployments.get(&name).unwrap_or(before);
            Outcome {
                kind: "FlinkDeployment",
                meta: &before.metadata,
                start: Position::from(*before),
                end: after.into(),
                history: self.history(&name, OWN),
                edits: self.deployments.get(&name).map(|worker| worker.edits.clone()).unwrap_or_default(),
                conditions: after.status.as_ref().and_then(|status| status.conditions.clone()),
                course: None,
            }
        });
        let jobs = group.session_jobs.iter().zip(&self.session_jobs).map(|(before, (after, worker))| Outcome {
            kind: "FlinkSessionJob",
            meta: &before.metadata,
            start: Position::from(*before),
            end: after.into(),
            history: self.history(&cluster_of(after, &worker.memory), &name(&before.metadata)),
            edits: worker.edits.clone(),
            conditions: after.status.as_ref().and_then(|status| status.conditions.clone()),
            course: None,
        });
        deployments.chain(jobs).collect()
    }

    /// From the side that held the state at first, to the one that is active in the end.
    fn blue_green_outcome<'f>(
        &self,
        group: &Group,
        before: &'f FlinkBlueGreenDeployment,
        after: &FlinkBlueGreenDeployment,
        edits: Edits,
    ) -> Outcome<'f> {
        let ((first, moving), (last, _)) = (active_side(before), active_side(after));
        let side = |colour: Colour| colour.name(&name(&before.metadata));
        let stored = |colour| group.deployments.iter().find(|it| name(&it.metadata) == side(colour));
        let start = stored(first).or(stored(first.other()).filter(|_| moving)).map(|it| Position::from(*it));
        let conditions = after.status.as_ref().and_then(|status| status.conditions.clone());
        let course = if moving { is_ready(Some(&conditions)).then_some(Course::Finish) } else { None };
        Outcome {
            kind: "FlinkBlueGreenDeployment",
            meta: &before.metadata,
            start: start.unwrap_or_default(),
            end: self.world.deployments.get(&side(last)).map(Position::from).unwrap_or_default(),
            history: self.history(&side(last), OWN),
            edits,
            conditions,
            course: course.or(self.world.switched.then_some(Course::Switch)),
        }
    }
}

/// The side that holds the state, and whether a move away from it is under way.
fn active_side(resource: &FlinkBlueGreenDeployment) -> (Colour, bool) {
    use BlueGreenState::*;
    match resource.status.as_ref().and_then(|status| status.blue_green_state) {
        None | Some(InitializingBlue | ActiveBlue) => (Colour::Blue, false),
        Some(ActiveGreen) => (Colour::Green, false),
        Some(SavepointingBlue | TransitioningToGreen) => (Colour::Blue, true),
        Some(SavepointingGreen | TransitioningToBlue) => (Colour::Green, true),
    }
}

impl<Memory> Worker<Memory> {
    fn reconcile<P: Planner<Memory = Memory, Status: Send>>(
        &mut self,
        planner: &P,
        change: Option<&Change>,
        mut view: View<P::Status>,
    ) {
        self.edits.fields.extend(change.iter().flat_map(|change| change.fields.clone()));
        self.edits.pending = change.is_some_and(|change| change.class > Class::Record);
        let outcome =
            pin!(reconcile(planner, &mut view, &mut self.retries)).poll(&mut Context::from_waker(Waker::noop()));
        // Nothing in the fake world ever waits.
        if let Poll::Ready((memory, requeue_after)) = outcome {
            view.world.changed |= requeue_after == Some(Duration::ZERO);
            memory.into_iter().for_each(|memory| self.memory = memory);
        }
    }
}
