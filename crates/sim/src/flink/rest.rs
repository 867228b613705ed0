//! What the REST client makes of a JobManager's answers.

use weir_api::JobState;
use weir_core::flink::{
    self as view, Bounds, Checkpointing, Checkpoints, Exception, Failure, JobCounters, JobMetrics, MemoryMetrics,
    Operation, Release, RestError, Snapshot, SourceMetrics, Spread, Tasks, Vertex, VertexMetrics,
};
use weir_plan::{FlinkAnswer, FlinkQuery, FlinkStep};

use super::job::{CHECKPOINT_INTERVAL, Purpose};
use super::{GroundTruth, Job, JobManager};
use crate::manifest::{Build, VERTEX};
use crate::storage::{KEY_GROUPS, Record};
use crate::{SECOND, Time};

/// How long Flink caches a job's checkpoint statistics.
const CACHE: Time = 3 * SECOND;
/// As many TaskManagers as any job at a gate asks for.
const MANY: u32 = 1000;

fn not_found() -> RestError {
    RestError::Refused { status: 404, message: "no such job".into() }
}

fn stale() -> RestError {
    RestError::Stale("the cache is behind".into())
}

fn failure(message: &str) -> Failure {
    Failure { class: "java.lang.Exception".into(), message: message.into(), ..Default::default() }
}

impl JobManager {
    pub fn answer(&self, query: &FlinkQuery, truth: &GroundTruth) -> Result<FlinkAnswer, RestError> {
        let job = |id: &str| self.jobs.iter().find(|job| job.program.id == id).ok_or_else(not_found);
        Ok(match query {
            // Its REST server shuts down between a look at the job and the question of why that failed.
            FlinkQuery::Failure(_) | FlinkQuery::Exceptions(_) if self.exits_at.is_some() => {
                return Err(RestError::Unreachable("the connection was closed".into()));
            }
            FlinkQuery::Release => FlinkAnswer::Release(Release { version: "1.20.3".into(), revision: "model".into() }),
            FlinkQuery::Registered => FlinkAnswer::Registered(match self.jobs.iter().find(|job| job.at_gate) {
                Some(job) if truth.now >= job.started + 3 * SECOND && !truth.lacks_room => MANY,
                _ => self.jobs.iter().any(|job| job.tasks_run).into(),
            }),
            FlinkQuery::AtGate => FlinkAnswer::AtGate(self.jobs.iter().any(|job| job.at_gate)),
            FlinkQuery::TaskManagers => FlinkAnswer::TaskManagers(Vec::new()),
            FlinkQuery::Jobs => {
                let listed = |job: &&Job| job.state.is_terminal() || truth.now >= truth.muted_until;
                FlinkAnswer::Jobs(self.jobs.iter().filter(listed).map(Job::overview).collect())
            }
            FlinkQuery::Failure(id) => {
                let (class, cause) = match job(id)?.setup_failure {
                    Some(cause) => ("flink.JobInitializationException", cause),
                    None => ("flink.JobException", "it is a bad build"),
                };
                FlinkAnswer::Failure(Some(Failure { class: class.into(), ..failure(cause) }))
            }
            FlinkQuery::Batch(id) => FlinkAnswer::Batch(job(id)?.program.build == Build::Batch),
            FlinkQuery::Exceptions(id) => {
                let exception = |time| Exception { time, failure: failure("a task failed"), ..Default::default() };
                FlinkAnswer::Exceptions(job(id)?.last_exception.map(exception).into_iter().collect())
            }
            FlinkQuery::Checkpoints(id) => FlinkAnswer::Checkpoints(job(id)?.statistics(truth)?),
            FlinkQuery::FinalCheckpoints(id) => {
                let settled = |job: &&Job| job.ended.is_some_and(|ended| truth.now > ended + CACHE);
                FlinkAnswer::Checkpoints(Some(job(id)?).filter(settled).ok_or_else(stale)?.statistics(truth)?)
            }
            FlinkQuery::Checkpointing(id) => {
                let program = &job(id)?.program;
                FlinkAnswer::Checkpointing(Checkpointing {
                    interval: (program.build != Build::Batch).then_some(CHECKPOINT_INTERVAL.unsigned_abs()),
                    retained_on_cancel: program.retained,
                })
            }
            FlinkQuery::Counters(id) => {
                let job = job(id)?;
                FlinkAnswer::Counters(JobCounters { restarts: job.restarts, completed_checkpoints: job.checkpoints })
            }
            FlinkQuery::JobMetrics { job: id, .. } => FlinkAnswer::JobMetrics(job(id)?.metrics(truth)),
            FlinkQuery::Requirements(id) => {
                let bounds = Bounds { lower: 1, upper: job(id)?.parallelism };
                FlinkAnswer::Requirements(self.config.adaptive.then(|| [(VERTEX.into(), bounds)].into()))
            }
            FlinkQuery::Vertices(id) => {
                let (job, name) = (job(id)?, "count".into());
                let vertex =
                    Vertex { id: VERTEX.into(), name, parallelism: job.parallelism, max_parallelism: KEY_GROUPS };
                FlinkAnswer::Vertices(job.has_graph.then_some(vertex).into_iter().collect())
            }
            FlinkQuery::Savepoint { job: id, trigger_id } => FlinkAnswer::Savepoint(
                job(id).map_or(Operation::Unknown, |job| job.operation(trigger_id, truth.now, str::to_owned)),
            ),
            FlinkQuery::Checkpoint { job: id, trigger_id } => {
                let number = |path: &str| path.rsplit('-').next().and_then(|id| id.parse().ok()).unwrap_or(0);
                FlinkAnswer::Checkpoint(
                    job(id).map_or(Operation::Unknown, |job| job.operation(trigger_id, truth.now, number)),
                )
            }
            FlinkQuery::CheckpointPath { job: id, id: number } => {
                job(id)?.statistics(truth)?.completed.filter(|it| it.id >= *number).ok_or_else(stale)?;
                FlinkAnswer::CheckpointPath(Some(format!("/cp/{id}/chk-{number}")))
            }
        })
    }

    pub fn obey(&mut self, step: &FlinkStep, truth: &mut GroundTruth) -> Result<(), RestError> {
        let now = truth.now;
        match step {
            FlinkStep::Stop { job, request, .. } => {
                self.job(job)?.trigger(&request.trigger_id, Purpose::Stop, &request.directory, now)
            }
            FlinkStep::Savepoint { job, request } => {
                self.job(job)?.trigger(&request.trigger_id, Purpose::Savepoint, &request.directory, now)
            }
            FlinkStep::Checkpoint { job, trigger_id, .. } => {
                self.job(job)?.trigger(trigger_id, Purpose::Checkpoint, "", now)
            }
            FlinkStep::Dispose { path } => truth.storage.delete(path),
            FlinkStep::Cancel { job } => self.job(job)?.cancel(truth),
            FlinkStep::Rescale { job, requirements } => self.job(job)?.parallelism = requirements[VERTEX].upper,
        }
        Ok(())
    }

    fn job(&mut self, id: &str) -> Result<&mut Job, RestError> {
        self.jobs.iter_mut().find(|it| it.program.id == id).ok_or_else(not_found)
    }
}

impl Job {
    fn overview(&self) -> view::Job {
        let finished = self.state == JobState::Finished;
        view::Job {
            id: self.program.id.clone(),
            name: if self.main_failed { "(application driver)" } else { &*self.program.line }.into(),
            state: self.state,
            start_time: self.started,
            modified: self.last_exception.unwrap_or(self.started),
            tasks: Tasks {
                total: self.has_graph.into(),
                scheduled: (self.state == JobState::Running && !self.tasks_run).into(),
                running: self.tasks_run.into(),
                finished: finished.into(),
            },
        }
    }

    /// The algorithm has a model of its own. Here a job either has no metrics, or needs all the tasks that it may have.
    fn metrics(&self, truth: &GroundTruth) -> JobMetrics {
        if !truth.overloaded {
            return JobMetrics::default();
        }
        let (rate, age) = (100.0 * f64::from(self.parallelism), (truth.now - self.started) as f64 / 1000.0);
        let vertex = VertexMetrics {
            id: VERTEX.into(),
            parallelism: self.parallelism.unsigned_abs(),
            max_parallelism: 120,
            records_in: rate * age,
            busy_total: 1000.0 * age,
            busy: Some(Spread { min: 1000.0, avg: 1000.0, max: 1000.0 }),
            input_rate: Some(rate),
            source: Some(SourceMetrics { pending: 10_000.0 * age, ..Default::default() }),
            ..Default::default()
        };
        let memory = MemoryMetrics { heap_limit: 1e9, heap: 1e8, ..Default::default() };
        JobMetrics { running_since: Some(self.started), vertices: vec![vertex], slots_used: None, memory: Some(memory) }
    }

    fn statistics(&self, truth: &GroundTruth) -> Result<Checkpoints, RestError> {
        if !self.has_graph && !self.main_failed {
            return Err(if self.ended.is_some() { RestError::Forgotten } else { stale() });
        }
        let snapshot = |record: &Record| Snapshot {
            id: record.id,
            path: Some(record.path.to_string()),
            time: record.time,
            size: 1000 + record.id.unsigned_abs(),
            discarded: truth.storage.read(&record.path).is_none(),
        };
        let cached = |record: &&Record| truth.now >= record.time + CACHE;
        Ok(Checkpoints {
            completed: self.completed.iter().chain(&self.previous).find(cached).map(snapshot),
            // Flink does not notice that a savepoint has been disposed of.
            savepoint: self
                .savepoint
                .iter()
                .find(cached)
                .map(|record| Snapshot { discarded: false, ..snapshot(record) }),
            // Flink does not say whether a restored checkpoint still exists.
            restored: self.restored.as_ref().map(|record| Snapshot { discarded: false, ..snapshot(record) }),
            pending_since: None,
            count: self.checkpoints,
        })
    }

    fn operation<T>(&self, id: &str, now: Time, result: fn(&str) -> T) -> Operation<T> {
        match self.triggers.iter().find(|it| it.id == id && it.is_known(now)).map(|it| &it.result) {
            None => Operation::Unknown,
            Some(None) => Operation::InProgress,
            Some(Some(None)) => Operation::Failed(failure("the savepoint cannot be written")),
            Some(Some(Some(path))) => Operation::Completed(result(path)),
        }
    }
}
