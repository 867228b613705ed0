//! The world that a forecast's reconciles run in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::task::Poll;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use weir_api::FlinkDeployment;
use weir_autoscaler::PARALLELISM_KEY;
use weir_core::config::OperatorConfig;
use weir_core::flink::HaContents;
use weir_core::history::Subject;
use weir_core::inspection::Report;
use weir_core::render::{Role, names};
use weir_plan::objects::{Guest, Log, Neighbours, TrialPod, TrialState};
use weir_plan::reason::Reason;
use weir_plan::{
    Answer, Event, Fault, FlinkAnswer, FlinkQuery, FlinkStep, Query, Step, Turn, TurnRequest, Uptime, World,
};

use crate::cluster::{Cluster, OWN};
use crate::index::Index;
use crate::inspections::Inspections;
use crate::{Findings, Origin, flink};

const WORKLOADS: &str = "the cluster's Deployments are as its status says";
const METADATA: &str = "the high-availability metadata holds the job's last checkpoint";
const DECISION: &str = "the autoscaler's last decision is the one that runs";
const STORAGE: &str = "storage has no state of the job that its status does not name";
const UNCHECKPOINTED: &str = "a session job with no interval and no checkpoint on record takes no checkpoints";

pub struct FakeWorld<'a> {
    pub index: &'a Index<'a>,
    pub operator: &'a Arc<OperatorConfig>,
    pub now: Timestamp,
    pub deployments: BTreeMap<String, FlinkDeployment>,
    pub clusters: BTreeMap<String, Cluster>,
    pub ingresses: BTreeMap<String, Box<Ingress>>,
    pub autoscaler_states: BTreeMap<String, Box<ConfigMap>>,
    /// By the kind and name of their resource.
    pub inspections: BTreeMap<(String, String), Inspections>,
    pub turns: BTreeMap<(String, String), TurnRequest>,
    /// Something has been written since this was last cleared.
    pub changed: bool,
    pub switched: bool,
    pub assumptions: BTreeSet<&'static str>,
}

/// The fake world as one resource's reconcile sees it.
pub struct View<'s, 'a, Status> {
    pub world: &'s mut FakeWorld<'a>,
    pub kind: &'static str,
    pub meta: &'s mut ObjectMeta,
    pub status: &'s mut Option<Status>,
    pub finalizer: Option<&'static str>,
    /// Where a session job runs.
    pub host: Option<String>,
}

impl<'a, Status> View<'_, 'a, Status> {
    fn key(&self) -> (String, String) {
        let subject = Subject::of_resource(self.kind, self.meta);
        (subject.kind.into(), subject.name.into())
    }

    fn inspections(&mut self) -> &mut Inspections {
        let key = self.key();
        self.world.inspections.entry(key).or_default()
    }

    fn findings(&self) -> Option<&'a Findings> {
        self.world.index.dump.findings.get(&self.key())
    }

    fn report(&mut self, pod: &str) -> Arc<Report> {
        if let Some(Ok(report)) = self.findings().and_then(|findings| findings.report.clone()) {
            return report;
        }
        let report = self.inspections().blank_report(pod);
        let has_searched = report.graph.is_none() && !report.searches.is_empty();
        self.world.assumptions.extend(has_searched.then_some(STORAGE));
        report.into()
    }

    fn name(&self) -> String {
        self.meta.name.clone().unwrap_or_default()
    }

    fn tenant(&self) -> String {
        if self.host.is_some() { self.name() } else { OWN.into() }
    }

    fn cluster(&mut self) -> &mut Cluster {
        let name = self.host.clone().unwrap_or_else(|| self.name());
        self.world.cluster(&name)
    }
}

impl FakeWorld<'_> {
    fn cluster(&mut self, name: &str) -> &mut Cluster {
        self.clusters.entry(name.into()).or_default()
    }

    fn side(&self, name: &str) -> Option<Arc<FlinkDeployment>> {
        // A deployment that only has a side's name is no part of this dry run, and stays as it is.
        let bystander = || self.index.deployments.get(name).copied();
        let found = if self.clusters.contains_key(name) { self.deployments.get(name) } else { bystander() };
        found.cloned().map(Arc::new)
    }

    fn put_side(&mut self, mut side: FlinkDeployment) {
        let name = side.metadata.name.clone().unwrap_or_default();
        let meta = &mut side.metadata;
        match self.deployments.get(&name) {
            Some(old) => {
                meta.generation = Some(old.metadata.generation.unwrap_or(0) + i64::from(old.spec != side.spec))
            }
            None => {
                (meta.uid, meta.generation) = (Some(format!("{name}-{}", self.now)), Some(1));
                meta.creation_timestamp = Some(Time(self.now));
            }
        }
        self.cluster(&name);
        self.deployments.insert(name, side);
    }

    fn autoscaler_state(&mut self, owner: &str) -> Option<Box<ConfigMap>> {
        let name = names::autoscaler_state(owner);
        match (self.autoscaler_states.get(&name), &self.index.config_maps) {
            (Some(written), _) => Some(written.clone()),
            (None, Some(maps)) => maps.get(name.as_str()).copied().cloned().map(Box::new),
            (None, None) => {
                self.assumptions.insert(DECISION);
                // The planner makes that same assumption of a decision that it cannot read.
                let data = [(PARALLELISM_KEY.into(), "unknown".into())].into();
                Some(Box::new(ConfigMap { data: Some(data), ..ConfigMap::default() }))
            }
        }
    }
}

impl<Status: Send> World<Status> for View<'_, '_, Status> {
    fn uptime(&self) -> Uptime {
        Uptime(self.world.now.as_duration().unsigned_abs())
    }

    async fn observe(&mut self, query: &Query) -> Result<Answer, Fault> {
        let (name, tenant, now) = (self.name(), self.tenant(), self.world.now.as_millisecond());
        Ok(match query {
            Query::Workload(role) => {
                let cluster = self.cluster();
                cluster.collect_garbage();
                let (workload, assumed) = (cluster.workload(*role).clone(), cluster.workloads_assumed);
                self.world.assumptions.extend(assumed.then_some(WORKLOADS));
                Answer::Workload(workload)
            }
            Query::Pods(_) => Answer::Pods(self.cluster().pods()),
            Query::ConfigMap => Answer::ConfigMap(None),
            Query::MountFailure { .. } => Answer::MountFailure(None),
            Query::CrashLog { .. } => Answer::CrashLog(Log::default()),
            Query::Log { .. } => Answer::Log(Log::default()),
            Query::MissingObjects(_) => Answer::MissingObjects(Vec::new()),
            Query::Ha { store, .. } => {
                let contents = self.cluster().ha(store.config());
                let assumed = self.cluster().ha_assumed && contents.newest_checkpoint.is_some();
                self.world.assumptions.extend(assumed.then_some(METADATA));
                Answer::Ha(Ok(contents))
            }
            Query::Ingress => Answer::Ingress(self.world.ingresses.get(&name).cloned()),
            Query::SessionJobs => {
                let runs = self.cluster().runs.iter().filter(|(tenant, _)| *tenant != OWN);
                let guest = |(name, run): (&String, &flink::Run)| Guest {
                    name: name.clone(),
                    job_id: Some(run.job.id.clone()),
                };
                Answer::SessionJobs(runs.map(guest).collect())
            }
            Query::LastException => Answer::LastException(None),
            Query::AutoscalerState => Answer::AutoscalerState(self.world.autoscaler_state(&name)),
            Query::AutoscalerStateOf(name) => Answer::AutoscalerState(self.world.autoscaler_state(name)),
            Query::DryRun(_) => Answer::DryRun(Vec::new()),
            Query::TrialPods(_) => Answer::TrialPods(self.cluster().trial_pods.clone()),
            Query::Inspections(_) => {
                let failure = self.findings().and_then(|findings| findings.report.as_ref()?.as_ref().err());
                Answer::Inspections(self.inspections().pods(failure))
            }
            Query::Report { pod } => Answer::Report(Some(Ok(self.report(pod)))),
            // Writing one would change nothing for the job.
            Query::History(_) => Answer::History(Err(Fault::Refused(String::new()))),
            Query::Flink(_, FlinkQuery::Release)
                if let Some(release) = self.findings().and_then(|it| it.release.clone()) =>
            {
                Answer::Flink(Ok(FlinkAnswer::Release(release)))
            }
            // They are those of the job that ran at first.
            Query::Flink(_, FlinkQuery::Vertices(_))
                if let Some(findings) = self.findings().filter(|it| !it.vertices.is_empty())
                    && self.cluster().history(&tenant).starts.is_empty() =>
            {
                Answer::Flink(Ok(FlinkAnswer::Vertices(findings.vertices.clone())))
            }
            Query::Jar { .. } => Answer::Jar(Poll::Ready(Ok(()))),
            Query::Deployment(name) => Answer::Deployment(self.world.side(name)),
            Query::SessionJob(name) => {
                let job = self.world.index.session_jobs.get(name.as_str()).copied();
                Answer::SessionJob(job.cloned().map(Arc::new))
            }
            Query::SnapshotsAt(_) | Query::SnapshotsOf(_) => Answer::Snapshots(Some(Vec::new())),
            Query::Neighbours(_) => {
                let dump = self.world.index.dump;
                Answer::Neighbours(Neighbours::of(&dump.deployments, &dump.session_jobs))
            }
            Query::Budgets => Answer::Budgets(Default::default()),
            Query::Turn(request) => {
                let key = self.key();
                self.world.turns.entry(key).or_insert(*request);
                Answer::Turn(Turn::Unlimited)
            }
            Query::TimeZone => Answer::TimeZone(TimeZone::UTC),
            Query::Flink(endpoint, query) => {
                let run = self.world.cluster(&endpoint.cluster).reach(&tenant);
                Answer::Flink(run.and_then(|run| flink::answer(run, query, &endpoint.config, now)))
            }
        })
    }

    async fn store(&mut self, status: Status) -> Result<(), Fault> {
        (*self.status, self.world.changed) = (Some(status), true);
        Ok(())
    }

    async fn confirm(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    async fn apply(&mut self, step: &Step) -> Result<(), Fault> {
        let (name, tenant, now) = (self.name(), self.tenant(), self.world.now.as_millisecond());
        match step {
            Step::AddFinalizer => self.meta.finalizers.get_or_insert_default().extend(self.finalizer.map(String::from)),
            Step::RemoveFinalizer => self.meta.finalizers = None,
            Step::CreateJobManager(blueprint) => {
                let namespace = self.meta.namespace.as_deref().unwrap_or_default();
                let config = self.world.operator.for_deployment(namespace, &blueprint.spec);
                self.cluster().start(blueprint, config, now);
                let rewound = self.cluster().runs.values().any(|run| run.recovery != Origin::LastCheckpoint);
                self.world.assumptions.extend(rewound.then_some(UNCHECKPOINTED));
            }
            Step::Scale { role, replicas, .. } => {
                self.cluster().workload(*role).iter_mut().for_each(|workload| workload.replicas = *replicas);
                if *role == Role::JobManager {
                    self.cluster().shut_down();
                }
            }
            Step::Delete { role, .. } => {
                *self.cluster().workload(*role) = None;
                self.cluster().shut_down();
            }
            Step::DeleteHa(config) => self.cluster().edit_ha(config, |ha| *ha = HaContents::default()),
            Step::RemoveJobGraphs(config) => self.cluster().edit_ha(config, |ha| ha.job_graph = false),
            Step::OpenGate { savepoint, .. } => self.cluster().open_gate(savepoint),
            Step::PutIngress(ingress) => drop(self.world.ingresses.insert(name, ingress.clone())),
            Step::DeleteIngress { .. } => drop(self.world.ingresses.remove(&name)),
            Step::PutAutoscalerState(map) => {
                self.world.autoscaler_states.insert(names::autoscaler_state(&name), map.clone());
            }
            Step::CreateTrialPod(pod) => {
                let name = pod["metadata"]["name"].as_str().unwrap_or_default().into();
                self.cluster().trial_pods.push(TrialPod {
                    name,
                    uid: String::new(),
                    created: now,
                    state: TrialState::Passed,
                });
            }
            Step::DeleteTrialPod { name, .. } => self.cluster().trial_pods.retain(|trial_pod| trial_pod.name != *name),
            Step::CreateInspection(inspection) => {
                let is_repeat = self.inspections().first.is_some();
                self.inspections().create(inspection);
                if is_repeat {
                    return Ok(());
                }
            }
            Step::DeleteInspection { name, .. } => {
                self.inspections().running.retain(|inspection| inspection.name != *name);
                return Ok(());
            }
            Step::PutSide(side) => self.world.put_side(FlinkDeployment::clone(side)),
            Step::DeleteSide { name, .. } => {
                let deleted = Some(Time(self.world.now));
                self.world
                    .deployments
                    .get_mut(name)
                    .into_iter()
                    .for_each(|it| it.metadata.deletion_timestamp = deleted.clone());
            }
            Step::Submit(_, submission) => {
                self.cluster().submit(&tenant, &submission.job_id, submission.savepoint.clone(), now);
            }
            Step::Flink(endpoint, step) => {
                let cluster = self.world.cluster(&endpoint.cluster);
                let run = cluster.reach(&tenant).map_err(|error| Fault::Failed(error.to_string()))?;
                run.into_iter().for_each(|run| run.apply(step));
                if matches!(step, FlinkStep::Stop { .. } | FlinkStep::Cancel { .. }) {
                    cluster.end(&tenant);
                }
            }
            Step::CreateBudget(_) => return Ok(()),
            // No other step bears on what becomes of a job.
            _ => {}
        }
        self.world.changed = true;
        Ok(())
    }

    async fn emit(&mut self, event: &Event) {
        let tenant = self.tenant();
        match event.reason {
            Reason::Scaling => self.cluster().history(&tenant).rescaled = true,
            Reason::Switching => self.world.switched = true,
            Reason::PreflightInconclusive | Reason::StateDiscarded if event.warning && self.findings().is_some() => {
                let inspections = self.inspections();
                let has_graph = inspections.first.as_ref().is_some_and(|it| it.request.graph.is_some());
                inspections.drops_state |= has_graph && event.reason == Reason::StateDiscarded;
                inspections.warnings.push(event.message.clone());
            }
            _ => {}
        }
    }
}
