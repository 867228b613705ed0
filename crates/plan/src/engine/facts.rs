//! What a planner can ask, and the answers so far.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use jiff::tz::TimeZone;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::{
    Checkpointing, Checkpoints, Exception, Failure, HaContents, Job, JobCounters, JobMetrics, Operation, Release,
    Requirements, RestError,
};
use weir_core::render::Role;

use crate::cluster::{Pod, Workload};
use crate::snapshot::Neighbours;
use crate::trial::{Objection, Probe};

/// An answer, or the query that must be answered first.
pub type Ask<T> = Result<T, Query>;

/// One thing to observe, live, about the resource's cluster. Each fills the field of [`Facts`] that is named like it.
#[derive(Clone, Debug)]
pub enum Query {
    Workload(Role),
    Pods,
    ConfigMap,
    MountFailure {
        pod: String,
    },
    CrashLog {
        pod: String,
    },
    Ha(FlinkConfig),
    /// The part of that which is filed under one job's id.
    JobHa {
        config: FlinkConfig,
        job: String,
    },
    Ingress,
    SessionJobs,
    LastException,
    AutoscalerState,
    /// A server-side dry run of this spec's objects.
    DryRun(Arc<FlinkDeploymentSpec>),
    Probes,
    /// Has a session job's jar fetched in the background, unless that has begun.
    Jar {
        uri: String,
        config: FlinkConfig,
    },

    /// The FlinkDeployment of this name.
    Deployment(String),
    SessionJob(String),
    /// The FlinkDeployments that are named like the resource's blue and green.
    Sides,
    /// A cache answers this and the next, so they cost nothing and may be behind.
    Snapshots,
    Neighbours,
    TimeZone,
    Flink(Endpoint, FlinkQuery),
}

/// A cluster's REST API: the cluster's name, and the configuration that says how to reach it.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub cluster: String,
    pub config: FlinkConfig,
}

/// One call to Flink's REST API. A string is a job's id.
#[derive(Clone, Debug)]
pub enum FlinkQuery {
    Release,
    Registered,
    Jobs,
    Failure(String),
    Batch(String),
    Exceptions(String),
    Checkpoints(String),
    FinalCheckpoints(String),
    Checkpointing(String),
    Counters(String),
    Requirements(String),
    Parallelism(String),
    JobMetrics { job: String, timeout: Option<Duration> },
    Savepoint { job: String, trigger_id: String },
    Checkpoint { job: String, trigger_id: String },
    CheckpointPath { job: String, id: i64 },
}

/// What one pass has observed. The outer `None` of each field means "not asked", never "absent".
#[derive(Debug, Default)]
pub struct Facts {
    pub job_manager: Option<Option<Workload>>,
    pub task_managers: Option<Option<Workload>>,
    /// The cluster's pods that have not ended.
    pub pods: Option<Vec<Pod>>,
    /// The UID of the ConfigMap that holds Flink's configuration.
    pub config_map: Option<Option<String>>,
    pub mount_failure: Option<Option<String>>,
    /// The end of the log of the pod's last failed Flink container.
    pub crash_log: Option<String>,
    /// One entry for each place asked about, since an upgrade can move the metadata.
    pub ha: Vec<(FlinkConfig, Result<HaContents, String>)>,
    pub job_ha: Vec<(FlinkConfig, Result<HaContents, String>)>,
    pub ingress: Option<Option<Box<Ingress>>>,
    /// The names of the FlinkSessionJobs that name this cluster.
    pub session_jobs: Option<Vec<String>>,
    /// The time of the newest job exception that already has an event.
    pub last_exception: Option<Option<i64>>,
    pub autoscaler_state: Option<Option<Box<ConfigMap>>>,
    /// Empty if every object was accepted.
    pub dry_run: Option<Vec<Objection>>,
    /// The resource's probe pods that are not being deleted.
    pub probes: Option<Vec<Probe>>,
    pub jar: Option<Poll<Result<(), String>>>,
    pub deployment: Option<Option<Arc<FlinkDeployment>>>,
    /// Blue, then green.
    pub sides: Option<[Option<Arc<FlinkDeployment>>; 2]>,
    pub session_job: Option<Option<Arc<FlinkSessionJob>>>,
    /// All those of the namespace; the inner `None` if their CRD is not installed.
    pub snapshots: Option<Option<Vec<Arc<FlinkStateSnapshot>>>>,
    pub neighbours: Option<Neighbours>,
    /// The operator's own.
    pub time_zone: Option<TimeZone>,

    pub release: Option<Result<Release, RestError>>,
    pub registered: Option<Result<u32, RestError>>,
    pub jobs: Option<Result<Vec<Job>, RestError>>,
    pub failure: Option<Result<Option<Failure>, RestError>>,
    pub batch: Option<Result<bool, RestError>>,
    pub exceptions: Option<Result<Vec<Exception>, RestError>>,
    pub checkpoints: Option<Result<Checkpoints, RestError>>,
    /// The same, but only once Flink's cache shows the job as it ended.
    pub final_checkpoints: Option<Result<Checkpoints, RestError>>,
    pub checkpointing: Option<Result<Checkpointing, RestError>>,
    pub counters: Option<Result<JobCounters, RestError>>,
    pub requirements: Option<Result<Requirements, RestError>>,
    /// By vertex id. Empty until the job has been set up.
    pub parallelism: Option<Result<BTreeMap<String, i32>, RestError>>,
    pub job_metrics: Option<Result<JobMetrics, RestError>>,
    pub savepoint: Option<Result<Operation<String>, RestError>>,
    pub checkpoint: Option<Result<Operation<i64>, RestError>>,
    pub checkpoint_path: Option<Result<Option<String>, RestError>>,
}

impl Facts {
    pub(crate) fn workload(&self, role: Role) -> Ask<Option<&Workload>> {
        let answer = match role {
            Role::JobManager => &self.job_manager,
            Role::TaskManager => &self.task_managers,
        };
        answer.as_ref().map(Option::as_ref).ok_or(Query::Workload(role))
    }

    pub(crate) fn pods(&self, role: Role) -> Ask<impl Iterator<Item = &Pod>> {
        Ok(self.pods.as_ref().ok_or(Query::Pods)?.iter().filter(move |pod| pod.role == role))
    }

    pub(crate) fn ha(&self, config: &FlinkConfig) -> Ask<Result<HaContents, &str>> {
        if !config.high_availability().is_on() {
            return Ok(Ok(HaContents::default()));
        }
        let (_, answer) =
            self.ha.iter().find(|(asked, _)| same_ha(asked, config)).ok_or_else(|| Query::Ha(config.clone()))?;
        Ok(answer.as_ref().copied().map_err(String::as_str))
    }

    pub(crate) fn job_ha(&self, config: &FlinkConfig, job: &str) -> Ask<Result<HaContents, &str>> {
        let answer = self.job_ha.iter().find(|(asked, _)| same_ha(asked, config));
        let (_, answer) = answer.ok_or_else(|| Query::JobHa { config: config.clone(), job: job.into() })?;
        Ok(answer.as_ref().copied().map_err(String::as_str))
    }
}

/// Whether both configurations keep their high-availability metadata in one place.
pub(crate) fn same_ha(one: &FlinkConfig, other: &FlinkConfig) -> bool {
    one.high_availability() == other.high_availability()
        && one.text(&keys::ZOOKEEPER_QUORUM) == other.text(&keys::ZOOKEEPER_QUORUM)
        && one.text(&keys::ZOOKEEPER_ROOT) == other.text(&keys::ZOOKEEPER_ROOT)
}
