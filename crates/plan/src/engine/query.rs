//! What a planner can ask, and what it can be told.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use jiff::tz::TimeZone;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::FlinkConfig;
use weir_core::flink::{
    Checkpointing, Checkpoints, Exception, Failure, HaContents, Job, JobCounters, JobMetrics, Operation, Release,
    Requirements, RestError, Vertex,
};
use weir_core::inspection::Report;
use weir_core::render::Role;

use super::blueprint::Blueprint;
use super::fault::Fault;
use super::ha_store::HaStore;
use crate::objects::{
    Budgets, Configuration, Guest, InspectionPod, Log, Neighbours, Objection, Pod, TrialPod, Workload,
};
use crate::turn::{Turn, TurnRequest};

/// One thing to read, live, about the resource's cluster. Its [`Answer`] has the same name.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Workload(Role),
    Pods(Source),
    ConfigMap,
    MountFailure {
        pod: String,
    },
    CrashLog {
        pod: String,
    },
    Log {
        pod: String,
    },
    /// Which of these objects do not exist, the JobManager's Deployment aside.
    MissingObjects(Blueprint),
    /// With a `job`, only what is filed under that id.
    Ha {
        store: HaStore,
        job: Option<String>,
    },
    Ingress,
    Budgets,
    SessionJobs,
    LastException,
    AutoscalerState,
    /// The same of the FlinkDeployment of this name.
    AutoscalerStateOf(String),
    /// A server-side dry run of this spec's objects.
    DryRun(Arc<FlinkDeploymentSpec>),
    TrialPods(Source),
    Inspections(Source),
    Report {
        pod: String,
    },
    /// The ConfigMap of this name.
    History(String),
    /// Has a session job's jar fetched in the background, unless that has begun.
    Jar {
        uri: String,
        config: FlinkConfig,
    },

    /// The FlinkDeployment of this name.
    Deployment(String),
    SessionJob(String),
    /// At least the snapshots whose job has this name. A cache answers, so it costs nothing and may be behind.
    SnapshotsOf(String),
    /// Likewise, at least those that have this path.
    SnapshotsAt(String),
    /// At least one of the jobs that start from this path, if any does.
    Neighbours(String),
    TimeZone,
    /// Joins the queue of the job's rollout group, or stays in it. A reconcile that does not ask this leaves it.
    Turn(TurnRequest),
    Flink(Endpoint, FlinkQuery),
}

/// Where a list comes from. For any selector, an API server may have to read a whole namespace from etcd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It may be behind, which will do for a wait or an explanation.
    Cache,
    /// Only this proves that something is gone.
    Live,
}

/// `None` always means that the source has none, never that it could not say.
#[derive(Debug)]
pub enum Answer {
    Workload(Option<Workload>),
    /// The cluster's pods that have not ended.
    Pods(Vec<Pod>),
    ConfigMap(Option<Configuration>),
    MountFailure(Option<String>),
    /// The end of the log of the pod's last failed Flink container.
    CrashLog(Log),
    /// The same of the one that runs.
    Log(Log),
    /// Each as its kind and name.
    MissingObjects(Vec<String>),
    Ha(Result<HaContents, String>),
    Ingress(Option<Box<Ingress>>),
    Budgets(Budgets),
    /// The FlinkSessionJobs that name this cluster.
    SessionJobs(Vec<Guest>),
    /// The time of the newest job exception that already has an event.
    LastException(Option<i64>),
    AutoscalerState(Option<Box<ConfigMap>>),
    /// Empty if every object was accepted.
    DryRun(Vec<Objection>),
    /// The resource's trial pods that are not being deleted.
    TrialPods(Vec<TrialPod>),
    /// The pods of the resource's inspections that are not being deleted.
    Inspections(Vec<InspectionPod>),
    /// The one in the pod's log, or why that has none. Unlike elsewhere, `None` means that the log is not to be had.
    Report(Option<Result<Arc<Report>, String>>),
    /// Nothing waits for it, so its failure is an answer too.
    History(Result<Option<Box<ConfigMap>>, Fault>),
    Jar(Poll<Result<(), String>>),
    Deployment(Option<Arc<FlinkDeployment>>),
    SessionJob(Option<Arc<FlinkSessionJob>>),
    /// `None` if their CRD is not installed.
    Snapshots(Option<Vec<Arc<FlinkStateSnapshot>>>),
    Neighbours(Neighbours),
    /// The operator's own.
    TimeZone(TimeZone),
    Turn(Turn),
    Flink(Result<FlinkAnswer, RestError>),
}

/// A cluster's REST API: the cluster's name, and the configuration that says how to reach it.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub cluster: String,
    pub config: FlinkConfig,
}

/// One call to Flink's REST API. A string is a job's id.
#[derive(Clone, Debug, PartialEq)]
pub enum FlinkQuery {
    Release,
    Registered,
    TaskManagers,
    AtGate,
    Jobs,
    Failure(String),
    Batch(String),
    Exceptions(String),
    Checkpoints(String),
    /// The same, but only once Flink's cache shows the job as it ended.
    FinalCheckpoints(String),
    Checkpointing(String),
    Counters(String),
    Requirements(String),
    Vertices(String),
    JobMetrics {
        job: String,
        timeout: Option<Duration>,
    },
    Savepoint {
        job: String,
        trigger_id: String,
    },
    Checkpoint {
        job: String,
        trigger_id: String,
    },
    CheckpointPath {
        job: String,
        id: i64,
    },
}

#[derive(Debug)]
pub enum FlinkAnswer {
    Release(Release),
    /// How many TaskManagers.
    Registered(u32),
    /// The ids and hosts of those that are registered.
    TaskManagers(Vec<String>),
    /// Whether a job waits at a hand-over's gate.
    AtGate(bool),
    Jobs(Vec<Job>),
    Failure(Option<Failure>),
    Batch(bool),
    Exceptions(Vec<Exception>),
    Checkpoints(Checkpoints),
    Checkpointing(Checkpointing),
    Counters(JobCounters),
    /// `None` if the job's scheduler has no such thing.
    Requirements(Option<Requirements>),
    /// Empty until the job has been set up.
    Vertices(Vec<Vertex>),
    JobMetrics(JobMetrics),
    Savepoint(Operation<String>),
    Checkpoint(Operation<i64>),
    CheckpointPath(Option<String>),
}
