//! A job that does as it is told.

use weir_api::JobState;
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::{
    Bounds, Checkpointing, Checkpoints, Job, Operation, Requirements, RestError, Snapshot, Tasks, Vertex,
};
use weir_plan::{FlinkAnswer, FlinkQuery, FlinkStep, HA_PLACEHOLDER, Millis};

use crate::Origin;

// These stand for paths that only Flink could give. A message may quote them.
const NEW_SAVEPOINT: &str = "<a new savepoint>";
const LAST_CHECKPOINT: &str = "<its last checkpoint>";

impl Origin {
    pub(crate) fn of(savepoint: Option<String>) -> Self {
        match savepoint.as_deref() {
            None => Self::Empty,
            Some(NEW_SAVEPOINT) => Self::NewSavepoint,
            Some(LAST_CHECKPOINT) => Self::LastCheckpoint,
            Some(HA_PLACEHOLDER) => Self::LastCheckpoint,
            Some(path) => Self::Path(path.into()),
        }
    }
}

/// What has been done to one resource's job.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub starts: Vec<Origin>,
    pub stopped: bool,
    pub rescaled: bool,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub job: Job,
    pub checkpointed: bool,
    /// What high availability would bring it back from.
    pub recovery: Origin,
    /// The savepoint that its gate was opened with.
    pub restored: Option<String>,
    saved: bool,
    requirements: Option<Requirements>,
}

impl Run {
    pub fn new(id: String, state: JobState, start_time: Millis, checkpointed: bool) -> Self {
        let tasks = Tasks {
            scheduled: 0,
            total: (state != JobState::Initializing).into(),
            running: (state == JobState::Running).into(),
            finished: 0,
        };
        let job = Job { id, name: String::new(), state, start_time, modified: start_time, tasks };
        Self { job, checkpointed, recovery: Origin::LastCheckpoint, restored: None, saved: false, requirements: None }
    }

    pub fn go_through_gate(&mut self, savepoint: &str) {
        let running = Self::new(self.job.id.clone(), JobState::Running, self.job.start_time, true);
        *self = Self { restored: Some(savepoint.into()), ..running };
    }

    pub fn is_live(&self) -> bool {
        !self.job.state.is_terminal()
    }

    pub fn apply(&mut self, step: &FlinkStep) {
        match step {
            FlinkStep::Stop { .. } => (self.job.state, self.saved) = (JobState::Finished, true),
            FlinkStep::Cancel { .. } => self.job.state = JobState::Canceled,
            FlinkStep::Savepoint { .. } => self.saved = true,
            FlinkStep::Rescale { requirements, .. } => self.requirements = Some(requirements.clone()),
            FlinkStep::Checkpoint { .. } | FlinkStep::Dispose { .. } => {}
        }
    }

    fn checkpoints(&self, config: &FlinkConfig, now: Millis) -> Checkpoints {
        let snapshot =
            |id, path: &str, discarded| Snapshot { id, path: Some(path.into()), time: now, size: 0, discarded };
        let discarded = self.job.state == JobState::Canceled && !config.retains_checkpoints();
        Checkpoints {
            completed: self.checkpointed.then(|| snapshot(1, LAST_CHECKPOINT, discarded)),
            savepoint: (self.saved && self.job.state == JobState::Finished).then(|| snapshot(2, NEW_SAVEPOINT, false)),
            restored: self.restored.as_deref().map(|path| snapshot(0, path, false)),
            ..Checkpoints::default()
        }
    }

    /// The only vertices that are known are those with an override.
    fn requirements(&mut self, config: &FlinkConfig) -> Requirements {
        let bounds =
            |(vertex, text): (String, String)| Some((vertex, Bounds { lower: 1, upper: text.trim().parse().ok()? }));
        let known = || config.get(&keys::PARALLELISM_OVERRIDES).into_iter().filter_map(bounds).collect();
        self.requirements.get_or_insert_with(known).clone()
    }
}

/// `run` is `None` for a JobManager that does not have the job.
pub fn answer(
    run: Option<&mut Run>,
    query: &FlinkQuery,
    config: &FlinkConfig,
    now: Millis,
) -> Result<FlinkAnswer, RestError> {
    let listed = run.as_ref().map(|run| run.job.clone());
    let run = run.ok_or(RestError::Refused { status: 404, message: "no such job".into() });
    Ok(match query {
        FlinkQuery::Jobs => FlinkAnswer::Jobs(listed.into_iter().collect()),
        FlinkQuery::Failure(_) => FlinkAnswer::Failure(run.map(|_| None)?),
        FlinkQuery::Batch(_) => FlinkAnswer::Batch(run.map(|_| false)?),
        FlinkQuery::Exceptions(_) => FlinkAnswer::Exceptions(run.map(|_| Vec::new())?),
        FlinkQuery::Checkpoints(_) | FlinkQuery::FinalCheckpoints(_) => {
            FlinkAnswer::Checkpoints(run?.checkpoints(config, now))
        }
        FlinkQuery::Checkpointing(_) => {
            let checkpointing =
                Checkpointing { interval: Some(1000), retained_on_cancel: config.retains_checkpoints() };
            FlinkAnswer::Checkpointing(run.map(|_| checkpointing)?)
        }
        FlinkQuery::Requirements(_) => FlinkAnswer::Requirements(Some(run?.requirements(config))),
        FlinkQuery::Vertices(_) => {
            let vertex = |(id, bounds): (String, Bounds)| Vertex { id, parallelism: bounds.upper, ..Vertex::default() };
            FlinkAnswer::Vertices(run?.requirements(config).into_iter().map(vertex).collect())
        }
        FlinkQuery::Savepoint { .. } => FlinkAnswer::Savepoint(if run?.saved {
            Operation::Completed(NEW_SAVEPOINT.into())
        } else {
            Operation::Unknown
        }),
        FlinkQuery::Checkpoint { .. } => FlinkAnswer::Checkpoint(run.map(|_| Operation::Completed(1))?),
        FlinkQuery::CheckpointPath { .. } => FlinkAnswer::CheckpointPath(run.map(|_| Some(LAST_CHECKPOINT.into()))?),
        FlinkQuery::AtGate => FlinkAnswer::AtGate(run.is_ok_and(|run| run.job.tasks.running == 0)),
        // A job that waits at its gate gets all that it asks for.
        FlinkQuery::Registered if run.as_ref().is_ok_and(|run| run.job.tasks.running == 0) => {
            FlinkAnswer::Registered(u32::MAX)
        }
        FlinkQuery::Release
        | FlinkQuery::Registered
        | FlinkQuery::TaskManagers
        | FlinkQuery::Counters(_)
        | FlinkQuery::JobMetrics { .. } => {
            return Err(RestError::Unreadable("a forecast does not ask Flink".into()));
        }
    })
}
