//! One Flink cluster: as the dump shows it, and then as the planners' steps leave it.

use std::collections::BTreeMap;

use weir_api::{DeploymentMode, FlinkDeployment, FlinkSessionJob, JobManagerStatus, JobState};
use weir_core::config::{FlinkConfig, HighAvailability, OperatorConfig};
use weir_core::flink::{HaContents, RestError};
use weir_core::hand_over::is_gate;
use weir_core::record::deployed_spec;
use weir_core::render::{Role, names};
use weir_plan::objects::{Life, Pod, PodTrouble, TrialPod, Workload};
use weir_plan::reason::Reason;
use weir_plan::{Blueprint, HaStore, Millis};

use crate::flink::{History, Run};
use crate::index::Index;
use crate::position::{Lifecycle, Position, takes_checkpoints};
use crate::{Origin, group};

/// The name that a cluster's own job goes by, among those of its session jobs.
pub const OWN: &str = "";

const CHECKPOINTED: HaContents = HaContents { job: true, newest_checkpoint: Some(1), job_graph: true, anything: true };

#[derive(Default)]
pub struct Cluster {
    job_manager: Option<Workload>,
    task_managers: Option<Workload>,
    pub workloads_assumed: bool,
    /// Status says that the JobManager cannot start, or cannot be reached.
    broken: bool,
    is_session: bool,
    pod_name: String,
    pub trial_pods: Vec<TrialPod>,
    /// The metadata, and a configuration that says where it is.
    ha: (HaContents, FlinkConfig),
    pub ha_assumed: bool,
    pub runs: BTreeMap<String, Run>,
    pub histories: BTreeMap<String, History>,
}

impl Cluster {
    pub fn of(resource: &FlinkDeployment, index: &Index, operator: &OperatorConfig) -> Self {
        let (meta, position, spec) = (&resource.metadata, Position::from(resource), deployed_spec(resource));
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let (name, uid) = (text(&meta.name), text(&meta.uid));
        let state = resource.status.as_ref().and_then(|status| status.job_manager_deployment_status);
        let state = state.unwrap_or(JobManagerStatus::Missing);
        let broken = state == JobManagerStatus::Error || (state != JobManagerStatus::Ready && position.stall.is_some());

        let find = |name: String| match &index.workloads {
            Some(all) => all.get(name.as_str()).copied().map(|it| Workload::new(it, &uid)),
            None => (state != JobManagerStatus::Missing).then(|| Workload {
                available: !broken,
                life: if broken && !position.progress.advanced { Life::Unstarted } else { Life::Later },
                ..healthy(position.progress.run.as_deref().unwrap_or("assumed").into(), None)
            }),
        };
        let mut job_manager = find(name.clone());
        // One that is starting is taken to start.
        job_manager.iter_mut().for_each(|workload| workload.available |= !broken);
        let standalone = spec.mode() == DeploymentMode::Standalone;

        let config = operator.for_deployment(&text(&meta.namespace), &spec);
        let stored = index.ha(&name).filter(|_| config.high_availability() != HighAvailability::ZooKeeper);
        let ha = match stored {
            Some(contents) => contents,
            None if position.relies_on_metadata() || (!position.has_job && position.lifecycle != Lifecycle::New) => {
                CHECKPOINTED
            }
            None => HaContents::default(),
        };
        Self {
            task_managers: standalone.then(|| find(names::task_manager_deployment(&name))).flatten(),
            workloads_assumed: index.workloads.is_none() && job_manager.is_some(),
            broken,
            is_session: !position.has_job,
            trial_pods: Vec::new(),
            pod_name: position.progress.failed_before_start.clone().unwrap_or_else(|| name.clone()),
            ha: (ha, config),
            ha_assumed: stored.is_none() && ha.anything,
            runs: position.run.filter(|_| job_manager.is_some()).map(|run| (OWN.into(), run)).into_iter().collect(),
            histories: BTreeMap::new(),
            job_manager,
        }
    }

    /// Adds a session job, if it runs. Flink recovers one that takes no checkpoints from where it was submitted.
    pub fn admit(&mut self, job: &FlinkSessionJob, index: &Index) {
        let position = Position::from(job);
        let start = position.kept();
        let Some(mut run) = position.run else { return };
        // The metadata lists a restored savepoint as it does a checkpoint.
        let is_listed = start == Origin::Empty && index.checkpointed.contains(run.job.id.as_str());
        if !is_listed && !takes_checkpoints(job, &self.ha.1) {
            run.recovery = if matches!(start, Origin::Path(_)) { start } else { Origin::Empty };
        }
        self.runs.insert(group::name(&job.metadata), run);
    }

    pub fn workload(&mut self, role: Role) -> &mut Option<Workload> {
        match role {
            Role::JobManager => &mut self.job_manager,
            Role::TaskManager => &mut self.task_managers,
        }
    }

    /// One that is being deleted is as good as gone.
    pub fn collect_garbage(&mut self) {
        self.job_manager.take_if(|workload| workload.deleting);
        self.task_managers.take_if(|workload| workload.deleting);
    }

    pub fn pods(&self) -> Vec<Pod> {
        let pod = |workload: &Workload| Pod {
            name: self.pod_name.clone(),
            role: Role::JobManager,
            address: None,
            node: None,
            created: 0,
            terminating: false,
            ready: workload.available,
            started: workload.available,
            running_since: workload.available.then_some(0),
            exits: 0,
            trouble: (!workload.available).then(|| PodTrouble::Blocked {
                container: names::MAIN_CONTAINER.into(),
                reason: Reason::Error,
                message: "the resource's status says why".into(),
            }),
        };
        self.job_manager.iter().filter(|workload| workload.is_live()).map(pod).collect()
    }

    pub fn ha(&self, config: &FlinkConfig) -> HaContents {
        if HaStore::of(config) == HaStore::of(&self.ha.1) { self.ha.0 } else { HaContents::default() }
    }

    pub fn edit_ha(&mut self, config: &FlinkConfig, edit: impl FnOnce(&mut HaContents)) {
        if HaStore::of(config) == HaStore::of(&self.ha.1) {
            edit(&mut self.ha.0);
        }
    }

    pub fn reach(&mut self, tenant: &str) -> Result<Option<&mut Run>, RestError> {
        if self.broken || !self.job_manager.as_ref().is_some_and(Workload::is_live) {
            return Err(RestError::Unreachable("its status says that it is not ready".into()));
        }
        Ok(self.runs.get_mut(tenant))
    }

    pub fn history(&mut self, tenant: &str) -> &mut History {
        self.histories.entry(tenant.into()).or_default()
    }

    /// Notes that the job has been told to end, whereupon Flink clears its metadata.
    pub fn end(&mut self, tenant: &str) {
        self.history(tenant).stopped = true;
        if tenant == OWN {
            self.ha.0 = HaContents { anything: self.ha.0.anything, ..HaContents::default() };
        }
    }

    /// Notes that the JobManager is going down under its jobs.
    pub fn shut_down(&mut self) {
        let live: Vec<_> = self.runs.iter().filter(|(_, run)| run.is_live()).map(|(name, _)| name.clone()).collect();
        let is_session = self.is_session && !self.broken;
        for tenant in live.iter().map(String::as_str).chain(is_session.then_some(OWN)) {
            self.history(tenant).stopped = true;
        }
    }

    pub fn start(&mut self, Blueprint { spec, launch }: &Blueprint, config: FlinkConfig, now: Millis) {
        let recovers = spec.job.is_none() && config.high_availability().is_on() && self.ha(&config).job_graph;
        self.runs.retain(|_, run| recovers && run.is_live());
        for (tenant, run) in &self.runs {
            self.histories.entry(tenant.clone()).or_default().starts.push(run.recovery.clone());
        }
        self.job_manager = Some(healthy(launch.result_store_id.clone(), Some(launch.generation)));
        self.task_managers = self.job_manager.clone().filter(|_| spec.mode() == DeploymentMode::Standalone);
        (self.broken, self.ha, self.ha_assumed) = (false, (CHECKPOINTED, config), false);
        match &launch.job_id {
            Some(id) if launch.savepoint.as_deref().is_some_and(is_gate) => {
                self.runs.insert(OWN.into(), Run::new(id.clone(), JobState::Initializing, now, false));
            }
            Some(id) => self.submit(OWN, id, launch.savepoint.clone(), now),
            None => self.history(OWN).starts.push(Origin::Empty),
        }
    }

    pub fn open_gate(&mut self, savepoint: &str) {
        if let Some(run) = self.runs.get_mut(OWN).filter(|run| run.job.tasks.running == 0) {
            run.go_through_gate(savepoint);
            self.history(OWN).starts.push(Origin::of(Some(savepoint.into())));
        }
    }

    pub fn submit(&mut self, tenant: &str, id: &str, savepoint: Option<String>, now: Millis) {
        self.runs.insert(tenant.into(), Run::new(id.into(), JobState::Running, now, true));
        self.history(tenant).starts.push(Origin::of(savepoint));
    }
}

fn healthy(uid: String, generation: Option<i64>) -> Workload {
    Workload {
        uid,
        resource_version: String::new(),
        foreign: false,
        deleting: false,
        replicas: 1,
        available: true,
        generation,
        life: Life::First,
        refusal: None,
    }
}
