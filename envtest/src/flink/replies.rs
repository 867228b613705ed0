//! The bodies of replies, in the shapes recorded from Flink 1.20 in `crates/flink/tests/flink/recorded`.

use serde_json::{Value, json};

use super::job::{Job, Snapshot, now};
use super::job_manager::JobManager;
use super::{Configuration, JobState};

const FAILURE: &str = "org.apache.flink.runtime.JobException";
const TRACE: &str = "org.apache.flink.runtime.JobException: Recovery is suppressed by NoRestartBackoffTimeStrategy\n\
                     Caused by: java.lang.IllegalStateException: the test environment failed this job\n\tat Counter.map(Counter.java:21)\n";
const VERTEX: &str = "cbc357ccb763df2852fee8c4fc7d55f2";
const STATE_SIZE: u64 = 265;

pub(super) fn release(configuration: &Configuration) -> Value {
    json!({
        "refresh-interval": 3000, "timezone-name": "Coordinated Universal Time", "timezone-offset": 0,
        "flink-version": format!("{}.0", configuration.version),
        "flink-revision": "01e3a6d @ 2025-09-20T02:22:05+02:00",
        "features": { "web-submit": configuration.is_session, "web-cancel": false, "web-rescale": false, "web-history": false },
    })
}

pub(super) fn overview(job_manager: &JobManager) -> Value {
    let count = |state| job_manager.jobs.iter().filter(|job| job.state == state).count();
    json!({
        "taskmanagers": 1, "slots-total": 16, "slots-available": 16_usize.saturating_sub(count(JobState::Running)),
        "jobs-running": count(JobState::Running) + count(JobState::Restarting),
        "jobs-finished": count(JobState::Finished),
        "jobs-cancelled": count(JobState::Canceled),
        "jobs-failed": count(JobState::Failed),
        "flink-version": format!("{}.0", job_manager.configuration.version), "flink-commit": "01e3a6d",
    })
}

pub(super) fn task_managers() -> Value {
    let resources = json!({
        "cpuCores": 1.0, "taskHeapMemory": 537, "taskOffHeapMemory": 0, "managedMemory": 634, "networkMemory": 158,
        "extendedResources": {},
    });
    json!({ "taskmanagers": [{
        "id": "taskmanager-1-1", "path": "pekko.tcp://flink@127.0.0.1:6122/user/rpc/taskmanager_0",
        "dataPort": 6121, "jmxPort": -1, "timeSinceLastHeartbeat": now(), "slotsNumber": 16, "freeSlots": 15,
        "totalResource": resources, "freeResource": resources,
        "hardware": { "cpuCores": 1, "physicalMemory": 2_u64 << 30, "freeMemory": 1 << 29, "managedMemory": 1 << 29 },
        "memoryConfiguration": {
            "frameworkHeap": 1 << 27, "taskHeap": 1 << 29, "frameworkOffHeap": 1 << 27, "taskOffHeap": 0,
            "networkMemory": 1 << 27, "managedMemory": 1 << 29, "jvmMetaspace": 1 << 28, "jvmOverhead": 1 << 28,
            "totalFlinkMemory": null, "totalProcessMemory": 2_u64 << 30,
        },
    }] })
}

/// The job has one task.
fn task_counts(job: &Job) -> [(&'static str, u8); 10] {
    let task = match job.state {
        JobState::Running => "running",
        JobState::Finished => "finished",
        JobState::Canceled => "canceled",
        JobState::Restarting | JobState::Failed => "failed",
    };
    [
        "created",
        "scheduled",
        "deploying",
        "initializing",
        "running",
        "finished",
        "canceling",
        "canceled",
        "failed",
        "reconciling",
    ]
    .map(|state| (state, u8::from(state == task)))
}

fn summary(job: &Job) -> Value {
    let end = job.state.has_ended().then_some(job.changed);
    json!({
        "jid": job.id, "name": job.graph.name.as_deref().unwrap_or("job"), "state": job.state,
        "start-time": job.started, "end-time": end.unwrap_or(-1), "duration": end.unwrap_or_else(now) - job.started,
    })
}

pub(super) fn listed(job: &Job) -> Value {
    let mut listed = summary(job);
    listed["last-modification"] = job.changed.into();
    listed["tasks"] = task_counts(job).into_iter().chain([("total", 1)]).collect();
    listed
}

pub(super) fn details(job: &Job) -> Value {
    let mut details = summary(job);
    let state = details["state"].as_str().unwrap_or_default().to_owned();
    let more = [
        ("isStoppable", json!(false)),
        ("job-type", json!("STREAMING")),
        ("maxParallelism", json!(-1)),
        ("now", json!(now())),
        (
            "timestamps",
            json!({ "INITIALIZING": job.started, "CREATED": job.started, "RUNNING": job.started, &state: job.changed }),
        ),
        ("status-counts", task_counts(job).into_iter().map(|(state, count)| (state.to_uppercase(), count)).collect()),
        (
            "vertices",
            json!([{ "id": VERTEX, "name": "count", "parallelism": 1, "maxParallelism": 128, "status": state }]),
        ),
        ("plan", json!({ "jid": job.id, "name": details["name"], "type": "STREAMING", "nodes": [] })),
    ];
    more.into_iter().for_each(|(field, value)| details[field] = value);
    details
}

pub(super) fn exceptions(job: &Job) -> Value {
    let entry = matches!(job.state, JobState::Failed | JobState::Restarting).then(|| {
        json!({
            "exceptionName": FAILURE, "stacktrace": TRACE, "timestamp": job.changed, "failureLabels": {},
            "concurrentExceptions": [],
        })
    });
    json!({ "all-exceptions": [], "truncated": false, "exceptionHistory": { "entries": entry.as_slice(), "truncated": false } })
}

pub(super) fn result(job: &Job) -> Value {
    let status = match job.state {
        JobState::Running | JobState::Restarting => return json!({ "status": { "id": "IN_PROGRESS" } }),
        JobState::Finished => "SUCCEEDED",
        JobState::Canceled => "CANCELED",
        JobState::Failed => "FAILED",
    };
    let mut result = json!({
        "id": job.id, "application-status": status, "accumulator-results": {}, "net-runtime": job.changed - job.started,
    });
    if job.state == JobState::Failed {
        result["failure-cause"] = json!({ "class": FAILURE, "stack-trace": TRACE });
    }
    json!({ "status": { "id": "COMPLETED" }, "job-execution-result": result })
}

/// With no query, Flink lists the names.
pub(super) fn metrics(job: &Job, query: &str) -> Value {
    let restarts = i64::from(job.state == JobState::Restarting);
    let all = [("numberOfCompletedCheckpoints", job.completed), ("numRestarts", restarts), ("fullRestarts", restarts)];
    let metric = |(id, value): (&str, i64)| match query {
        "" => Some(json!({ "id": id })),
        _ => query.contains(id).then(|| json!({ "id": id, "value": value.to_string() })),
    };
    all.into_iter().filter_map(metric).collect()
}

pub(super) fn checkpointing(configuration: &Configuration) -> Value {
    let retains = configuration.retains_checkpoints;
    json!({
        "mode": "exactly_once", "interval": configuration.checkpoint_interval.unwrap_or(i64::MAX),
        "timeout": 600_000, "min_pause": 0, "max_concurrent": 1,
        "externalization": { "enabled": retains, "delete_on_cancellation": !retains },
        "state_backend": "HashMapStateBackend", "checkpoint_storage": "FileSystemCheckpointStorage",
        "unaligned_checkpoints": false, "tolerable_failed_checkpoints": 0, "aligned_checkpoint_timeout": 0,
        "checkpoints_after_tasks_finish": true, "state_changelog_enabled": false,
        "changelog_periodic_materialization_interval": 600_000, "changelog_storage": "memory",
    })
}

pub(super) fn snapshot(job: &Job, snapshot: &Snapshot) -> Value {
    let is_savepoint = snapshot.savepoint.is_some();
    json!({
        "className": "completed", "id": snapshot.id, "status": "COMPLETED",
        "is_savepoint": is_savepoint, "savepointFormat": is_savepoint.then_some("CANONICAL"),
        "trigger_timestamp": snapshot.time, "latest_ack_timestamp": snapshot.time, "end_to_end_duration": 0,
        "checkpointed_size": STATE_SIZE, "state_size": STATE_SIZE,
        "alignment_buffered": 0, "processed_data": 0, "persisted_data": 0,
        "num_subtasks": 1, "num_acknowledged_subtasks": 1, "tasks": {},
        "checkpoint_type": if is_savepoint { "SAVEPOINT" } else { "CHECKPOINT" },
        "external_path": job.path(snapshot), "discarded": job.is_discarded(snapshot),
    })
}

pub(super) fn checkpoints(job: &Job) -> Value {
    let spread = |n: u64| json!({ "min": n, "max": n, "avg": n, "p50": n, "p90": n, "p95": n, "p99": n, "p999": n });
    let describe = |it| snapshot(job, it);
    let restored = job.restored.as_ref().map(|it| {
        json!({ "id": it.id, "restore_timestamp": it.time, "is_savepoint": it.savepoint.is_some(), "external_path": job.path(it) })
    });
    let mut reply = json!({
        "counts": {
            "restored": u8::from(restored.is_some()), "total": job.completed, "in_progress": 0,
            "completed": job.completed, "failed": 0,
        },
        "summary": {
            "checkpointed_size": spread(STATE_SIZE), "state_size": spread(STATE_SIZE), "end_to_end_duration": spread(0),
            "alignment_buffered": spread(0), "processed_data": spread(0), "persisted_data": spread(0),
        },
        "latest": {
            "completed": job.checkpoint.as_ref().map(describe), "savepoint": job.savepoint.as_ref().map(describe),
            "failed": null, "restored": restored,
        },
    });
    reply["history"] = job.history.iter().map(describe).collect();
    reply
}

pub(super) fn completed(operation: Value) -> Value {
    json!({ "status": { "id": "COMPLETED" }, "operation": operation })
}

pub(super) fn operation(outcome: &Result<Snapshot, &str>, is_savepoint: bool) -> Value {
    completed(match outcome {
        Ok(snapshot) if is_savepoint => json!({ "location": snapshot.savepoint }),
        Ok(snapshot) => json!({ "checkpointId": snapshot.id }),
        Err(why) => {
            let class = "org.apache.flink.runtime.checkpoint.CheckpointException";
            let field = if is_savepoint { "failure-cause" } else { "failureCause" };
            json!({ field: { "class": class, "stack-trace": format!("{class}: {why}\n") } })
        }
    })
}
