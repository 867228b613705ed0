//! What Flink reports, reduced to what the planners read. `weir-flink` fills these in from its REST API.

use std::collections::BTreeMap;

use serde::Deserialize;
use weir_api::{FlinkVersion, JobState, SavepointFormat};

use crate::config::FlinkConfig;

/// Why a call to Flink gave no usable answer. None of these says that anything is absent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestError {
    /// No connection, or no reply in time. The request may still have been carried out.
    #[error("{0}")]
    Unreachable(String),
    #[error("Flink answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("Flink's reply cannot be read: {0}")]
    Unreadable(String),
    /// Flink's answer is behind the job, and will catch up by itself.
    #[error("{0}")]
    Stale(String),
    /// The job ended while it had no tasks, and Flink no longer knows its checkpoints. Asking again will not help.
    #[error("the job ended before it had tasks or while it waited for them, so Flink does not report its checkpoints")]
    Forgotten,
    /// The operator's side of TLS cannot be set up.
    #[error("{0}")]
    Tls(String),
}

impl RestError {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub version: String,
    pub revision: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub id: String,
    pub name: String,
    pub state: JobState,
    pub start_time: i64,
    /// When one of its tasks last changed state, by the JobManager's clock.
    pub modified: i64,
    pub tasks: Tasks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tasks {
    pub total: u32,
    /// Those that wait for a slot.
    pub scheduled: u32,
    pub running: u32,
    pub finished: u32,
}

/// Flink's account of one job.
#[derive(Debug, Deserialize)]
pub struct JobDetails {
    #[serde(default)]
    pub vertices: Vec<Vertex>,
}

/// A chain of operators. Its id is that of the first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Vertex {
    pub id: String,
    pub name: String,
    pub parallelism: i32,
    pub max_parallelism: i32,
}

/// A completed checkpoint or savepoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub id: i64,
    /// `None` if it lives in the JobManager's memory, where no other cluster can read it.
    pub path: Option<String>,
    /// When it was triggered or, for a restored one, restored.
    pub time: i64,
    pub size: u64,
    /// Whether Flink has deleted its files.
    pub discarded: bool,
}

/// A job without checkpointing has the default value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkpoints {
    pub completed: Option<Snapshot>,
    pub savepoint: Option<Snapshot>,
    pub restored: Option<Snapshot>,
    /// The trigger time of the newest checkpoint, if it is still in progress.
    pub pending_since: Option<i64>,
    /// How many have completed since this JobManager took the job.
    pub count: u64,
}

impl Checkpoints {
    /// The entry with the highest id. On a tie, the one that knows whether it was discarded.
    pub fn newest(&self) -> Option<&Snapshot> {
        [&self.restored, &self.savepoint, &self.completed].into_iter().flatten().max_by_key(|snapshot| snapshot.id)
    }
}

/// How a job really checkpoints; its code can override its configuration. Without checkpointing, the default value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpointing {
    /// Milliseconds between periodic checkpoints, if there are any.
    pub interval: Option<u64>,
    pub retained_on_cancel: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavepointRequest {
    /// 32 hex digits. Flink takes one savepoint per id, however often it is sent.
    pub trigger_id: String,
    pub directory: String,
    pub format: SavepointFormat,
}

/// A job to start on a session cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submission {
    /// Flink runs one job per id, however often it is sent.
    pub job_id: String,
    /// Without one, the entry class comes from the cluster's class path.
    pub jar_uri: Option<String>,
    pub entry_class: Option<String>,
    pub args: Vec<String>,
    /// A SQL job's, which go into the jar with their runner.
    pub statements: Option<String>,
    pub parallelism: Option<i32>,
    pub allow_non_restored_state: bool,
    pub savepoint: Option<String>,
    pub version: Option<FlinkVersion>,
    /// Every layer, the operator's own keys included.
    pub config: FlinkConfig,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SubmitError {
    /// This attempt is over, and can start no job any more.
    #[error("{0}")]
    NotSubmitted(String),
    /// The job may have been started, or may be yet.
    #[error("{0}")]
    Unknown(String),
}

/// The outcome of an asynchronous request, such as a savepoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation<T> {
    /// This JobManager never got the request, or has forgotten it.
    Unknown,
    InProgress,
    Completed(T),
    Failed(Failure),
}

/// A Java exception.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    pub class: String,
    pub message: String,
    /// Class and message of each cause, outermost first.
    pub causes: Vec<(String, String)>,
    pub stack_trace: String,
}

/// An entry of a job's exception history.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exception {
    pub time: i64,
    pub failure: Failure,
    pub task_name: Option<String>,
    pub endpoint: Option<String>,
    pub task_manager: Option<String>,
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobCounters {
    pub restarts: u64,
    pub completed_checkpoints: u64,
}

/// The parallelism that the adaptive scheduler may give each vertex, by vertex id.
pub type Requirements = BTreeMap<String, Bounds>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub lower: i32,
    pub upper: i32,
}

/// One reading of a job, for the autoscaler. A metric that Flink does not have is `None`; one that it has may be NaN.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobMetrics {
    /// When the job last began to run, in epoch milliseconds. `None` unless every task is running or finished now.
    pub running_since: Option<i64>,
    pub vertices: Vec<VertexMetrics>,
    pub slots_used: Option<f64>,
    pub memory: Option<MemoryMetrics>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VertexMetrics {
    pub id: String,
    pub parallelism: u32,
    pub max_parallelism: u32,
    pub slot_group: Option<String>,
    /// None for a source.
    pub inputs: Vec<Input>,
    pub finished: bool,
    /// Records since the job began to run, over all subtasks. A source's count is that of its operator.
    pub records_in: f64,
    pub records_out: f64,
    /// Milliseconds, counted likewise.
    pub busy_total: f64,
    /// Milliseconds a second.
    pub busy: Option<Spread>,
    /// Records a second, over all subtasks.
    pub input_rate: Option<f64>,
    pub source: Option<SourceMetrics>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub from: String,
    /// Flink's ship strategy, such as `HASH` or `FORWARD`.
    pub strategy: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SourceMetrics {
    /// Milliseconds a second, in the average subtask.
    pub back_pressure: f64,
    /// Records that wait to be read.
    pub pending: f64,
    /// Zero if unknown.
    pub partitions: u32,
}

/// A metric over the subtasks of a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    pub min: f64,
    pub avg: f64,
    pub max: f64,
}

/// The highest figures among a cluster's TaskManagers. Sizes are in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryMetrics {
    pub heap_limit: f64,
    pub heap: f64,
    pub metaspace: f64,
    pub managed: f64,
    /// Milliseconds a second. Flink reports this from 1.19.
    pub garbage_collection: Option<f64>,
}

/// What a cluster's high-availability metadata holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HaContents {
    /// Some job is registered.
    pub job: bool,
    /// The id of the newest completed checkpoint of any job.
    pub newest_checkpoint: Option<i64>,
    /// Some job graph is stored.
    pub job_graph: bool,
    /// There is anything at all to delete.
    pub anything: bool,
}
