//! One Flink cluster in Kubernetes: its Deployments, pods and ConfigMap, with the controllers that move them.

use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use weir_api::JobState;
use weir_core::render::Role;
use weir_plan::objects::{self as view, Life, PodTrouble, Workload};
use weir_plan::reason::Reason;

use crate::flink::{Config, GroundTruth, Ha, JobManager, Stores};
use crate::manifest::Build;
use crate::{MINUTE, SECOND, Time};

#[derive(Default)]
pub struct Cluster {
    pub job_manager: Option<Deployment>,
    pub task_managers: Option<Deployment>,
    /// Flink's configuration, and the UID of the Deployment that owns it.
    pub config_map: Option<(u64, Arc<Config>)>,
    /// Since when no JobManager can start from that.
    pub start_forbidden: Option<Time>,
    pub pods: Vec<Pod>,
    pub ha: Stores,
    pub ingress: Option<Box<Ingress>>,
    /// That of the job which runs here.
    pub autoscaler_state: Option<Box<ConfigMap>>,
    /// When the garbage collector next runs.
    collects_at: Option<Time>,
    /// Until then the pods' node is cut off: what runs goes on running, and cannot be reached or stopped.
    pub partitioned_until: Time,
    /// A pod that is created from then on is not ready before its container has restarted.
    pub unready_from: Option<Time>,
    /// An object has changed since the operator's watch last said so.
    pub changed: bool,
}

#[derive(Default)]
pub struct Deployment {
    pub uid: u64,
    pub revision: u64,
    pub replicas: i32,
    pub generation: i64,
    pub unpullable: bool,
    pub lacks_secret: bool,
    pub deleting: bool,
    /// When it first had a configuration, and so could start.
    pub launched: Option<Time>,
    scaled: bool,
    available: bool,
    times_available: u32,
    /// When it first became available, and when its availability last changed.
    span: (Time, Time),
}

pub struct Pod {
    owner: u64,
    created: Time,
    /// When its container last started.
    started: Option<Time>,
    phase: PodPhase,
    restarts: u32,
    /// That of its last container to exit.
    crash_log: String,
    gone_at: Option<Time>,
}

enum PodPhase {
    /// For its ConfigMap or its image.
    Waiting,
    Booting(Time, Arc<Config>),
    Up(JobManager),
    Crashed(Time),
}

impl Deployment {
    pub fn new(uid: u64, replicas: i32, generation: i64, build: Build) -> Self {
        Self { uid, replicas, generation, unpullable: build == Build::Missing, ..Self::default() }
    }

    pub fn version(&self) -> String {
        format!("{}.{}", self.uid, self.revision)
    }

    pub fn scale(&mut self, replicas: i32) {
        (self.replicas, self.scaled) = (replicas, true);
        self.revision += 1;
    }

    pub fn view(&self) -> Workload {
        Workload {
            uid: self.uid.to_string(),
            resource_version: self.version(),
            foreign: false,
            deleting: self.deleting,
            replicas: self.replicas,
            available: self.available,
            generation: Some(self.generation),
            life: match (self.scaled, self.times_available, self.available) {
                (false, 0, _) => Life::Unstarted,
                (false, 1, true) => Life::First,
                (false, _, false) if self.span.1 - self.span.0 <= Life::BRIEF => Life::Brief,
                _ => Life::Later,
            },
            refusal: None,
        }
    }
}

impl Cluster {
    pub fn deployment(&mut self, role: Role) -> &mut Option<Deployment> {
        match role {
            Role::JobManager => &mut self.job_manager,
            Role::TaskManager => &mut self.task_managers,
        }
    }

    /// Every JobManager process, reachable or not.
    pub fn processes(&mut self) -> impl Iterator<Item = &mut JobManager> {
        self.pods
            .iter_mut()
            .filter_map(|pod| if let PodPhase::Up(process) = &mut pod.phase { Some(process) } else { None })
    }

    /// The process behind the REST Service.
    pub fn endpoint(&mut self, now: Time) -> Option<(&mut JobManager, &mut Ha)> {
        let pod = self.pods.iter_mut().find(|pod| pod.gone_at.is_none()).filter(|_| now >= self.partitioned_until)?;
        self.unready_from.take_if(|from| pod.created >= *from && pod.restarts > 0);
        if self.unready_from.is_some_and(|from| pod.created >= from) {
            return None;
        }
        let PodPhase::Up(process) = &mut pod.phase else { return None };
        let ha = &mut self.ha[process.config.store];
        Some((process, ha))
    }

    pub fn is_empty(&self) -> bool {
        self.job_manager.is_none() && self.task_managers.is_none() && self.pods.is_empty() && self.config_map.is_none()
    }

    pub fn lacks_config_map(&self) -> bool {
        self.job_manager.is_some() && self.config_map.is_none()
    }

    pub fn pod_views(&self) -> Vec<view::Pod> {
        let unpullable = self.job_manager.as_ref().is_some_and(|deployment| deployment.unpullable);
        let lacks_secret = self.job_manager.as_ref().is_some_and(|deployment| deployment.lacks_secret);
        let view = |pod: &Pod| view::Pod {
            name: format!("jobmanager-{}", pod.created),
            role: Role::JobManager,
            address: None,
            node: None,
            created: pod.created,
            terminating: pod.gone_at.is_some(),
            ready: matches!(pod.phase, PodPhase::Up(_)),
            started: matches!(pod.phase, PodPhase::Up(_)),
            running_since: pod.started.filter(|_| matches!(pod.phase, PodPhase::Up(_) | PodPhase::Booting(..))),
            exits: pod.restarts as i32,
            trouble: match pod.phase {
                PodPhase::Waiting if self.config_map.is_none() || lacks_secret => Some(PodTrouble::NoSandbox),
                PodPhase::Waiting if unpullable => Some(PodTrouble::Blocked {
                    container: "flink-main-container".into(),
                    reason: Reason::ImagePullBackOff,
                    message: "not found".into(),
                }),
                PodPhase::Crashed(_) | PodPhase::Booting(..) if pod.restarts > 0 => Some(PodTrouble::Crashed {
                    container: "flink-main-container".into(),
                    exit_code: 1,
                    out_of_memory: false,
                    message: None,
                    looping: pod.restarts > 1 && matches!(pod.phase, PodPhase::Crashed(_)),
                }),
                _ => None,
            },
        };
        self.pods.iter().map(view).collect()
    }

    pub fn crash_log(&self) -> &str {
        self.pods.iter().find(|pod| pod.gone_at.is_none()).map_or("", |pod| &pod.crash_log)
    }

    /// With `task_managers_first`, the job loses them while its JobManager still runs, and fails for good.
    pub fn delete(&mut self, role: Role, foreground: bool, task_managers_first: bool, truth: &mut GroundTruth) {
        let slot = self.deployment(role);
        match slot {
            Some(deployment) if foreground => deployment.deleting = true,
            _ => *slot = None,
        }
        self.changed = true;
        self.collects_at.get_or_insert(truth.now + SECOND / 2);
        for pod in self.pods.iter_mut().filter(|_| task_managers_first) {
            if let PodPhase::Up(process) = &mut pod.phase {
                let config = process.config.clone();
                process
                    .live_jobs()
                    .for_each(|job| job.end(JobState::Failed, &config, &mut self.ha[config.store], truth));
            }
        }
    }

    /// Kills the JobManager: its whole pod, or only its container.
    pub fn kill(&mut self, whole_pod: bool, now: Time) {
        if whole_pod {
            self.pods.clear();
        }
        for pod in self.pods.iter_mut().filter(|pod| matches!(pod.phase, PodPhase::Up(_))) {
            pod.crash(now);
        }
        self.changed = true;
    }

    pub fn next_event(&self, now: Time) -> Option<Time> {
        let of_pod = |pod: &Pod| {
            let phase = match &pod.phase {
                PodPhase::Waiting => None,
                PodPhase::Booting(until, _) | PodPhase::Crashed(until) => {
                    Some(*until).filter(|_| pod.gone_at.is_none())
                }
                PodPhase::Up(process) => process.next_event(),
            };
            phase.into_iter().chain(pod.gone_at.map(|at| at.max(self.partitioned_until))).min()
        };
        let healing = Some(self.partitioned_until).filter(|until| *until > now);
        self.pods.iter().filter_map(of_pod).chain(self.collects_at).chain(healing).min()
    }

    pub fn tick(&mut self, truth: &mut GroundTruth) {
        let now = truth.now;
        let lacks_task_managers = self.task_managers.is_none() && self.processes().any(|it| it.config.standalone);
        truth.cut_off_until = self.partitioned_until.max(if lacks_task_managers { now + SECOND } else { 0 });
        let collecting = self.collects_at.take_if(|at| *at <= now).is_some();
        let owner = self.job_manager.as_ref().filter(|deployment| !deployment.deleting);
        let wanted = owner.filter(|deployment| deployment.replicas > 0).map(|deployment| deployment.uid);
        if collecting {
            self.config_map.take_if(|(uid, _)| owner.is_none_or(|owner| owner.uid != *uid));
            self.changed |= self.task_managers.take_if(|deployment| deployment.deleting).is_some();
        }

        let before = self.pods.len();
        self.pods.retain(|pod| pod.gone_at.is_none_or(|at| now < at.max(self.partitioned_until)));
        self.changed |= before != self.pods.len();
        if let Some(owner) = wanted.filter(|uid| !self.pods.iter().any(|it| it.owner == *uid && it.gone_at.is_none())) {
            self.pods.push(Pod {
                owner,
                created: now,
                started: None,
                phase: PodPhase::Waiting,
                restarts: 0,
                crash_log: String::new(),
                gone_at: None,
            });
            self.changed = true;
        }
        let config =
            self.config_map.as_ref().filter(|_| owner.is_some_and(|owner| !owner.unpullable && !owner.lacks_secret));
        for pod in &mut self.pods {
            let unwanted = wanted != Some(pod.owner) && (collecting || owner.is_some());
            if unwanted && pod.gone_at.is_none() {
                pod.gone_at = Some(now + if matches!(pod.phase, PodPhase::Up(_)) { 3 * SECOND } else { SECOND / 2 });
                self.changed = true;
            }
            // The kubelet takes up to a minute to bring a changed ConfigMap to a pod that has it already.
            let is_forbidden = |since| pod.created >= since || pod.started >= Some(since + MINUTE);
            if matches!(pod.phase, PodPhase::Booting(until, _) if until <= now)
                && self.start_forbidden.is_some_and(is_forbidden)
            {
                pod.crash(now);
                self.changed = true;
            }
            self.changed |= pod.tick(config.map(|(_, config)| config), &mut self.ha, truth);
        }

        let available = self.endpoint(now).is_some();
        if let Some(deployment) = self.job_manager.as_mut().filter(|deployment| deployment.available != available) {
            deployment.available = available;
            deployment.span = (if deployment.times_available == 0 { now } else { deployment.span.0 }, now);
            deployment.times_available += u32::from(available);
            deployment.revision += 1;
            self.changed = true;
        }
        let blocked = !self.pods.is_empty() || self.config_map.is_some();
        self.changed |= self.job_manager.take_if(|deployment| deployment.deleting && !blocked).is_some();
    }
}

impl Pod {
    /// Returns whether its status changed.
    fn tick(&mut self, config: Option<&Arc<Config>>, ha: &mut Stores, truth: &mut GroundTruth) -> bool {
        let now = truth.now;
        match (&mut self.phase, config) {
            (PodPhase::Up(process), _) => {
                process.tick(&mut ha[process.config.store], truth);
                if process.exits_at.is_none_or(|at| now < at) {
                    return false;
                }
                self.crash(now);
            }
            _ if self.gone_at.is_some() => return false,
            (PodPhase::Booting(until, config), _) if *until <= now => {
                self.phase = PodPhase::Up(JobManager::new(config.clone(), now))
            }
            (PodPhase::Crashed(until), _) if now < *until => return false,
            (PodPhase::Waiting | PodPhase::Crashed(_), Some(config)) => {
                (self.phase, self.started) = (PodPhase::Booting(now + 4 * SECOND, config.clone()), Some(now))
            }
            (PodPhase::Crashed(_), None) => self.phase = PodPhase::Waiting,
            _ => return false,
        }
        true
    }

    fn crash(&mut self, now: Time) {
        let jobs = if let PodPhase::Up(process) = &self.phase { &process.jobs[..] } else { &[] };
        self.crash_log = match jobs.iter().find_map(|job| job.setup_failure) {
            Some(cause) => format!(
                "flink.JobInitializationException: no JobMaster
Caused by: java.lang.Exception: {cause}"
            ),
            None => "INFO Completed checkpoint".into(),
        };
        // The kubelet restarts a container at once the first time.
        let backoff = if self.restarts == 0 { SECOND } else { (10 * SECOND) << (self.restarts - 1).min(5) };
        self.phase = PodPhase::Crashed(now + backoff.min(5 * MINUTE));
        self.restarts += 1;
    }
}
