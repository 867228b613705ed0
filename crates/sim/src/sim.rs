//! The whole model, and its clock.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use kube::ResourceExt;
use weir_api::{
    Condition, FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot, LifecycleState,
};
use weir_core::config::{FlinkConfig, OperatorConfig, settings};
use weir_core::render::Role;
use weir_plan::{Event, Step};

use crate::action::Action;
use crate::api::{FOREGROUND, Store};
use crate::blue_green::Pair;
use crate::cluster::Cluster;
use crate::denials::Denials;
use crate::faults::Calls;
use crate::flink::{GroundTruth, JobManager};
use crate::golden::GoldenTrace;
use crate::inspections::Inspections;
use crate::manifest::Manifest;
use crate::operator::Workers;
use crate::preflight::Trials;
use crate::promises::{NO_DEAD_END, NO_SECOND_COPY, SILENT, TAKEOVER};
use crate::revisions::Revisions;
use crate::rollouts::Rollouts;
use crate::sabotage::Sabotage;
use crate::session::SHARED;
use crate::snapshot::Snapshots;
use crate::subject::Subject;
use crate::trace::Trace;
use crate::{MINUTE, START, Time};

/// The name of the resource that the user edits.
pub const NAME: &str = "app";
/// A stall that lasts longer than the readiness timeout and the first retries will not end by itself.
const LASTING_STALL: Time = 4 * MINUTE;
pub const SETTLE_LIMIT: Time = 30 * MINUTE;

static CONFIG: LazyLock<OperatorConfig> = LazyLock::new(|| {
    let mut config = FlinkConfig::default();
    config.set(settings::RECONCILE_INTERVAL.name(), "30s");
    config.set(settings::READINESS_TIMEOUT.name(), "90s");
    config.set(settings::HEALTH_RESTARTS_THRESHOLD.name(), "4");
    config.into()
});

#[derive(Default)]
pub struct Sim {
    pub truth: GroundTruth,
    /// Draws what the user does and what breaks in the cluster. The faults of calls have their own, in `calls`.
    pub rng: fastrand::Rng,
    pub deployments: Store<FlinkDeployment>,
    pub session_jobs: Store<FlinkSessionJob>,
    pub snapshots: Snapshots,
    pub pair: Pair,
    pub trials: Trials,
    pub inspections: Inspections,
    pub revisions: Revisions,
    pub rollouts: Rollouts,
    pub clusters: BTreeMap<Arc<str>, Cluster>,
    /// Requests that timed out, and have yet to land.
    pub late: Vec<(Time, Arc<str>, Step)>,

    /// The user's manifests so far, and what else is going to happen, latest first.
    pub manifests: Vec<Manifest>,
    pub script: Vec<(Time, Action)>,

    pub config: Arc<OperatorConfig>,
    pub deployment_workers: Workers<FlinkDeployment>,
    pub session_job_workers: Workers<FlinkSessionJob>,
    /// When the operator comes back, if it is down.
    restarts_at: Option<Time>,
    /// The least time between two reconciles, or between an event and its reconcile.
    pub latency: Time,
    /// How far the operator's wall clock is ahead.
    pub clock_error: Time,
    pub stale_reads: bool,
    /// How many Kubernetes clusters have been lost.
    pub losses: u32,
    /// Whether each stored resource is held to the formats of Apache's operator, which is too slow for every run.
    pub checks_formats: bool,
    pub calls: Calls,
    pub denials: Denials,
    pub sabotage: Option<Sabotage>,

    pub reconciles: u32,
    pub steps: u32,
    /// Those among them that only remove an old snapshot.
    pub tidying: u32,
    pub status_writes: u32,
    pub events: Vec<Event>,
    pub golden: GoldenTrace,
}

impl Sim {
    pub fn new(seed: u64, recording: bool) -> Self {
        let mut sim = Self {
            truth: GroundTruth { now: START, trace: Trace::new(recording), ..GroundTruth::default() },
            rng: fastrand::Rng::with_seed(seed),
            config: Arc::new(CONFIG.clone()),
            latency: 400,
            clock_error: 0,
            golden: GoldenTrace::new(),
            ..Self::default()
        };
        sim.calls.seed = seed;
        sim
    }

    pub fn is_operator_down(&self) -> bool {
        self.restarts_at.is_some()
    }

    pub fn crash_operator(&mut self, downtime: Time) {
        self.restarts_at.get_or_insert(self.truth.now + downtime);
    }

    /// Moves everything but the operator.
    pub fn advance_to(&mut self, time: Time) {
        loop {
            self.tick();
            match self.next_event().filter(|next| *next <= time) {
                Some(next) => self.truth.now = next.max(self.truth.now),
                None => break self.truth.now = time.max(self.truth.now),
            }
        }
    }

    fn next_event(&self) -> Option<Time> {
        let clusters = self.clusters.values().filter_map(|cluster| cluster.next_event(self.truth.now));
        clusters.chain(self.late.iter().map(|(at, ..)| *at)).chain(self.script.last().map(|(at, _)| *at)).min()
    }

    fn tick(&mut self) {
        let now = self.truth.now;
        while let Some((_, action)) = self.script.pop_if(|(at, _)| *at <= now) {
            self.act(&action);
        }
        while let Some(index) = self.late.iter().position(|(at, ..)| *at <= now) {
            let (_, cluster, step) = self.late.remove(index);
            // Nobody is listening for the reply.
            let _ = self.carry_out(&cluster, &step);
        }

        self.tick_pair();
        self.collect_trial_pods();
        let mut changed = Vec::new();
        for (name, cluster) in &mut self.clusters {
            if self.deployments.get(name).is_none() && self.pair.store.get(name).is_none() {
                cluster.ingress = None;
                for role in [Role::JobManager, Role::TaskManager] {
                    if cluster.deployment(role).is_some() {
                        cluster.delete(role, false, false, &mut self.truth);
                    }
                }
            }
            let is_foreground = |finalizer: &String| finalizer == FOREGROUND;
            if self.deployments.get(name).is_some_and(|it| it.finalizers().iter().any(is_foreground)) {
                for role in [Role::JobManager, Role::TaskManager] {
                    if cluster.deployment(role).as_ref().is_some_and(|it| !it.deleting) {
                        cluster.delete(role, true, false, &mut self.truth);
                    }
                }
                if cluster.is_empty() {
                    self.deployments.edit(name, |it| it.finalizers_mut().retain(|it| !is_foreground(it)));
                    cluster.changed = true;
                }
            }
            cluster.tick(&mut self.truth);
            if cluster.processes().count() > 1 {
                self.truth.trace.fail(NO_SECOND_COPY, format_args!("two JobManagers of {name} run"));
            }
            let unended = |process: &mut JobManager| process.jobs.iter().filter(|job| !job.state.is_terminal()).count();
            match cluster.processes().map(unended).max() {
                Some(2..) => self.truth.trace.fail(NO_SECOND_COPY, format_args!("{name} runs the job twice")),
                // A submission ends with the process that was running its `main`.
                None => self.late.retain(|(_, to, step)| to != name || !matches!(step, Step::Submit(..))),
                _ => {}
            }
            if std::mem::take(&mut cluster.changed) {
                changed.push(name.clone());
            }
        }
        for name in changed {
            self.enqueue::<FlinkDeployment>(&name).notified = true;
        }
    }

    /// Runs until `done`, for at most `limit`. Returns whether it was reached.
    pub fn run(&mut self, limit: Time, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.truth.now + limit;
        while !self.truth.trace.is_broken() && !done(self) {
            if self.truth.now >= end {
                return false;
            }
            let next = self.restarts_at.or_else(|| {
                [
                    self.next_reconcile::<FlinkDeployment>(),
                    self.next_reconcile::<FlinkSessionJob>(),
                    self.next_reconcile::<FlinkStateSnapshot>(),
                    self.next_reconcile::<FlinkBlueGreenDeployment>(),
                ]
                .into_iter()
                .flatten()
                .min()
            });
            self.advance_to(next.into_iter().chain(self.next_event()).fold(end, Time::min));
            let now = self.truth.now;
            if self.restarts_at.take_if(|at| *at <= now).is_some() {
                self.truth.trace.note(now, format_args!("operator  starts"));
                self.inspections.abandon();
                self.rollouts = Rollouts::default();
                if let Some(sabotage) = self.sabotage {
                    self.deployments.edit(NAME, |resource| sabotage.restart(resource));
                }
                self.relist::<FlinkDeployment>();
                self.relist::<FlinkSessionJob>();
                self.relist::<FlinkStateSnapshot>();
                self.relist::<FlinkBlueGreenDeployment>();
            }
            if !self.is_operator_down() {
                self.work::<FlinkDeployment>().or_else(|| self.work::<FlinkSessionJob>());
            }
            if !self.is_operator_down() {
                self.work::<FlinkStateSnapshot>().or_else(|| self.work::<FlinkBlueGreenDeployment>());
            }
        }
        true
    }

    /// The resource that the user edits, while it exists.
    pub fn subject(&self) -> Option<Subject<'_>> {
        let deployment = self.deployments.get(NAME).map(|resource| Subject::from(&**resource));
        deployment
            .or_else(|| Some(Subject::from(&**self.session_jobs.get(NAME)?)))
            .or_else(|| Some(Subject::from(&**self.pair.store.get(NAME)?)))
    }

    /// The name of the cluster that its job runs on.
    pub fn host(&self) -> Arc<str> {
        match self.manifests.last() {
            Some(manifest) if manifest.session_job => SHARED.into(),
            Some(manifest) if manifest.blue_green => self.foremost_side().name(NAME).into(),
            _ => NAME.into(),
        }
    }

    /// The name of the resource whose state that job carries on.
    pub fn line(&self) -> Arc<str> {
        Some(self.host()).filter(|host| &**host != SHARED).unwrap_or_else(|| NAME.into())
    }

    /// The condition that holds for the user's newest spec.
    pub fn readiness(&self) -> Option<&Condition> {
        self.subject().filter(|subject| subject.current)?.readiness
    }

    pub fn message(&self) -> String {
        self.readiness().and_then(|readiness| readiness.message.clone()).unwrap_or_default()
    }

    pub fn is(&self, type_: &str) -> bool {
        self.readiness().is_some_and(|readiness| readiness.type_.as_deref() == Some(type_))
    }

    /// Runs until the resource is ready, gone, or stalled for good.
    pub fn settle(&mut self) {
        let mut stalled_since = None;
        let settled = self.run(SETTLE_LIMIT, |sim| {
            let now = sim.truth.now;
            // A job that is restarted whenever it fails is stalled only in between.
            let recurs = sim.manifests.last().is_some_and(|it| it.settings.contains(&Manifest::RESTART_FAILED));
            let stalled = sim.is("Stalled");
            stalled_since = if stalled {
                stalled_since.or(Some(now))
            } else {
                stalled_since.filter(|_| recurs && !sim.is("Ready"))
            };
            // A session cluster stays unless it is deleted, and then while it runs a job that has no resource.
            let shared = sim.deployments.get(SHARED).map(|cluster| Subject::from(&**cluster));
            let staying = shared.as_ref().is_some_and(|cluster| cluster.meta.deletion_timestamp.is_none());
            let held =
                shared.as_ref().and_then(|it| it.readiness?.message.as_ref()).is_some_and(|it| it.contains("directly"));
            let changing =
                staying && shared.is_some_and(|it| !it.current || it.lifecycle == Some(LifecycleState::Upgrading));
            let emptied = || sim.deployments.iter().next().is_none() && sim.clusters.values().all(Cluster::is_empty);
            let gone = sim.subject().is_none() && (staying || held || sim.held_side().is_some() || emptied());
            let noticed = sim.deployment_workers.values().all(|worker| !worker.notified)
                && sim.session_job_workers.values().all(|worker| !worker.notified)
                && sim.pair.workers.values().all(|worker| !worker.notified)
                && sim.late.is_empty()
                && !changing;
            let is_paused = sim.readiness().is_some_and(|it| it.reason.as_deref() == Some("Paused"));
            let at_rest = ((sim.is("Ready") || is_paused) && noticed)
                || (stalled && stalled_since.is_some_and(|it| now >= it + LASTING_STALL));
            // Its cluster's restart is still to come.
            let conditions =
                sim.deployments.get(crate::session::SHARED).and_then(|it| it.status.as_ref()?.conditions.as_ref());
            let is_queued = conditions
                .into_iter()
                .flatten()
                .any(|it| matches!(it.reason.as_deref(), Some("Queued" | "RolloutHalted")));
            gone || (at_rest && !(is_queued && sim.is("Ready")) && !sim.is_operator_down())
        });
        if !settled {
            let readiness = self.readiness().cloned();
            self.truth.trace.fail(NO_DEAD_END, format_args!("it neither settles nor says why: {readiness:?}"));
        }
    }

    /// Checks that a settled resource is left alone for `duration`, by this operator and by one that knows nothing.
    pub fn check_silence(&mut self, duration: Time) {
        // An operator that has just started takes minutes to look for what was deleted while it was away.
        self.run(6 * MINUTE, |sim| !sim.clusters.values().any(Cluster::lacks_config_map));
        // The first checkpoint and the end of a calm spell are news, once.
        self.run(MINUTE, |_| false);
        self.settle_snapshots();
        self.run(10 * MINUTE, |sim| sim.deployments.iter().all(|(_, it)| it.metadata.deletion_timestamp.is_none()));
        self.check_no_pod_is_left();
        let (steps, writes, events) = (self.steps, self.status_writes, self.events.len());
        self.run(duration, |_| false);
        let figures = (duration / (10 * MINUTE) + 1) as u32;
        if self.steps > steps || self.status_writes > writes + figures || self.events.len() > events {
            self.truth.trace.fail(SILENT, format_args!("a settled resource is still written to"));
        }

        let record = |sim: &Self| sim.subject()?.record.cloned();
        let (before, disturbances) = (record(self), self.steps - self.tidying);
        if before.as_ref().and_then(|it| it.last_reconciled_spec.as_deref()).is_some_and(crate::formats::has_note) {
            self.truth.trace.fail(TAKEOVER, format_args!("the record of a settled resource still has a note"));
        }
        self.deployments.edit(NAME, |resource| {
            // What Apache's operator would have left.
            let status = resource.status.get_or_insert_default();
            status.conditions = None;
            status.cluster_info.iter_mut().for_each(|info| info.retain(|key, _| !key.starts_with("weir")));
        });
        self.session_jobs.edit(NAME, |resource| {
            let status = resource.status.get_or_insert_default();
            (status.conditions, status.restore_point) = (None, None);
        });
        self.crash_operator(0);
        self.run(MINUTE / 2, |_| false);
        // It knows of fewer reasons to spare an old savepoint, which is no harm to the job.
        if self.steps - self.tidying > disturbances || record(self) != before {
            self.truth.trace.fail(TAKEOVER, format_args!("a new operator changed a settled resource"));
        }
    }
}
