//! What the REST client makes of a JobManager's answers.

use weir_api::JobState;
use weir_core::flink::{
    self as view, Bounds, Checkpointing, Checkpoints, Exception, Failure, JobCounters, JobMetrics, MemoryMetrics,
    Operation, Release, RestError, Snapshot, SourceMetrics, Spread, Tasks, VertexMetrics,
};
use weir_plan::{Facts, FlinkQuery, FlinkStep};

use super::job::{CHECKPOINT_INTERVAL, Purpose};
use super::{Ground, Job, JobManager};
use crate::manifest::{Build, VERTEX};
use crate::storage::Record;
use crate::{SECOND, Time};

/// How long Flink caches a job's checkpoint statistics.
const CACHE: Time = 3 * SECOND;

fn not_found() -> RestError {
    RestError::Refused { status: 404, message: "no such job".into() }
}

fn not_adaptive() -> RestError {
    let message = "The DefaultScheduler does not support changing the parallelism without a job restart.";
    RestError::Refused { status: 500, message: message.into() }
}

fn stale() -> RestError {
    RestError::Stale("the cache is behind".into())
}

fn failure(message: &str) -> Failure {
    Failure { class: "java.lang.Exception".into(), message: message.into(), ..Default::default() }
}

impl JobManager {
    pub fn answer(this: Result<&Self, RestError>, query: FlinkQuery, ground: &Ground, facts: &mut Facts) {
        let job = |id: &str| this.clone()?.jobs.iter().find(|job| job.program.id == id).ok_or_else(not_found);
        match query {
            FlinkQuery::Release => {
                facts.release = Some(this.map(|_| Release { version: "1.20.3".into(), revision: "model".into() }));
            }
            FlinkQuery::Registered => {
                facts.registered = Some(this.map(|it| it.jobs.iter().any(|job| job.tasks_run).into()))
            }
            FlinkQuery::Jobs => {
                let listed = |job: &&Job| job.state.is_terminal() || ground.now >= ground.muted_until;
                facts.jobs = Some(this.map(|this| this.jobs.iter().filter(listed).map(Job::overview).collect()));
            }
            FlinkQuery::Failure(id) => {
                let class = |job: &Job| {
                    if job.setup_failed { "flink.JobInitializationException" } else { "flink.JobException" }
                };
                facts.failure = Some(
                    job(&id).map(|job| Some(Failure { class: class(job).into(), ..failure("it is a bad build") })),
                );
            }
            FlinkQuery::Batch(id) => facts.batch = Some(job(&id).map(|job| job.program.build == Build::Batch)),
            FlinkQuery::Exceptions(id) => {
                let exception = |time| Exception { time, failure: failure("a task failed"), ..Default::default() };
                facts.exceptions = Some(job(&id).map(|job| job.last_exception.map(exception).into_iter().collect()));
            }
            FlinkQuery::Checkpoints(id) => facts.checkpoints = Some(job(&id).and_then(|job| job.statistics(ground))),
            FlinkQuery::FinalCheckpoints(id) => {
                let settled = |job: &&Job| job.ended.is_some_and(|ended| ground.now > ended + CACHE);
                let job = job(&id).and_then(|job| Some(job).filter(settled).ok_or_else(stale));
                facts.final_checkpoints = Some(job.and_then(|job| job.statistics(ground)));
            }
            FlinkQuery::Checkpointing(id) => {
                facts.checkpointing = Some(job(&id).map(|job| Checkpointing {
                    interval: (job.program.build != Build::Batch).then_some(CHECKPOINT_INTERVAL.unsigned_abs()),
                    retained_on_cancel: job.program.retained,
                }));
            }
            FlinkQuery::Counters(id) => {
                let counters =
                    |job: &Job| JobCounters { restarts: job.restarts, completed_checkpoints: job.checkpoints };
                facts.counters = Some(job(&id).map(counters));
            }
            FlinkQuery::JobMetrics { job: id, .. } => facts.job_metrics = Some(job(&id).map(|job| job.metrics(ground))),
            FlinkQuery::Requirements(id) => {
                let bounds = |job: &Job| [(VERTEX.into(), Bounds { lower: 1, upper: job.parallelism })].into();
                let adaptive = this.as_ref().is_ok_and(|this| this.config.adaptive);
                facts.requirements =
                    Some(job(&id).and_then(|job| adaptive.then(|| bounds(job)).ok_or_else(not_adaptive)));
            }
            FlinkQuery::Parallelism(id) => {
                let sizes = |job: &Job| job.has_graph.then(|| (VERTEX.into(), job.parallelism)).into_iter().collect();
                facts.parallelism = Some(job(&id).map(sizes));
            }
            FlinkQuery::Savepoint { job: id, trigger_id } => {
                let operation =
                    job(&id).map_or(Operation::Unknown, |job| job.operation(&trigger_id, ground.now, str::to_owned));
                facts.savepoint = Some(this.map(|_| operation));
            }
            FlinkQuery::Checkpoint { job: id, trigger_id } => {
                let number = |path: &str| path.rsplit('-').next().and_then(|id| id.parse().ok()).unwrap_or(0);
                let operation =
                    job(&id).map_or(Operation::Unknown, |job| job.operation(&trigger_id, ground.now, number));
                facts.checkpoint = Some(this.map(|_| operation));
            }
            FlinkQuery::CheckpointPath { job: id, id: number } => {
                let listed = job(&id)
                    .and_then(|job| job.statistics(ground)?.completed.filter(|it| it.id >= number).ok_or_else(stale));
                facts.checkpoint_path = Some(listed.map(|_| Some(format!("/cp/{id}/chk-{number}"))));
            }
        }
    }

    pub fn obey(&mut self, step: &FlinkStep, ground: &mut Ground) -> Result<(), RestError> {
        let now = ground.now;
        match step {
            FlinkStep::Stop { job, request, .. } => self.job(job)?.trigger(&request.trigger_id, Purpose::Stop, now),
            FlinkStep::Savepoint { job, request } => {
                self.job(job)?.trigger(&request.trigger_id, Purpose::Savepoint, now)
            }
            FlinkStep::Checkpoint { job, trigger_id, .. } => {
                self.job(job)?.trigger(trigger_id, Purpose::Checkpoint, now)
            }
            FlinkStep::Dispose { path } => ground.storage.delete(path),
            FlinkStep::Cancel { job } => self.job(job)?.cancel(ground),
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
            name: if self.main_failed { "(application driver)" } else { "job" }.into(),
            state: self.state,
            start_time: self.started,

            tasks: Tasks { total: self.has_graph.into(), running: self.tasks_run.into(), finished: finished.into() },
        }
    }

    /// The algorithm has a model of its own. Here a job either has no metrics, or needs all the tasks that it may have.
    fn metrics(&self, ground: &Ground) -> JobMetrics {
        if !ground.overloaded {
            return JobMetrics::default();
        }
        let (rate, age) = (100.0 * f64::from(self.parallelism), (ground.now - self.started) as f64 / 1000.0);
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

    fn statistics(&self, ground: &Ground) -> Result<Checkpoints, RestError> {
        if !self.has_graph && !self.main_failed {
            return Err(if self.ended.is_some() { RestError::Forgotten } else { stale() });
        }
        let snapshot = |record: &Record| Snapshot {
            id: record.id,
            path: Some(record.path.to_string()),
            time: record.time,
            size: 1000 + record.id.unsigned_abs(),
            discarded: ground.storage.read(&record.path).is_none(),
        };
        let cached = |record: &&Record| ground.now >= record.time + CACHE;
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
