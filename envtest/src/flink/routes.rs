//! What a JobManager does with each request.

use std::sync::Arc;

use serde_json::{Value, json};

use super::job::{Graph, Job, new_id, now};
use super::job_manager::{Chronicle, JobManager};
use super::{Act, JobState, replies};

pub(super) struct Request<'a> {
    pub method: &'a str,
    pub path: &'a [&'a str],
    pub query: &'a str,
    pub body: Value,
}

type Reply = (u16, Value);

impl Request<'_> {
    fn text(&self, field: &str) -> Option<String> {
        self.body[field].as_str().map(str::to_owned)
    }

    fn unknown(&self) -> Reply {
        (404, json!({ "errors": [format!("Not found: /{}", self.path.join("/"))] }))
    }
}

fn refuse(status: u16, why: impl std::fmt::Display) -> Reply {
    (status, json!({ "errors": [format!("org.apache.flink.runtime.rest.handler.RestHandlerException: {why}")] }))
}

pub(super) fn answer(job_manager: &mut JobManager, request: &Request, chronicle: &mut Chronicle) -> Reply {
    let cluster = &job_manager.cluster;
    let mut record = |act| chronicle.acts.push((cluster.clone(), act));
    match (request.method, request.path) {
        ("GET", ["config"]) => (200, replies::release(&job_manager.configuration)),
        ("GET", ["overview"]) => (200, replies::overview(job_manager)),
        ("GET", ["taskmanagers"]) => (200, replies::task_managers()),
        ("GET", ["jobs", "overview"]) => {
            (200, json!({ "jobs": job_manager.jobs.iter().map(replies::listed).collect::<Value>() }))
        }
        (_, ["jobs", id, rest @ ..]) => match job_manager.jobs.iter_mut().find(|job| job.id == *id) {
            Some(job) => answer_for_job(job, rest, request, record),
            None if rest == ["metrics"] => (200, json!([])),
            None => refuse(404, format_args!("Job {id} not found")),
        },
        ("POST", ["savepoint-disposal"]) => {
            record(Act::Dispose { path: request.text("savepoint-path").unwrap_or_default() });
            (202, json!({ "request-id": new_id() }))
        }
        ("GET", ["savepoint-disposal", _]) => (200, replies::completed(json!({}))),
        ("POST", ["jars", "upload"]) if job_manager.configuration.is_session => {
            let jar = format!("{}_job.jar", new_id());
            job_manager.jars.insert(jar.clone());
            (200, json!({ "filename": format!("/tmp/flink-web-upload/{jar}"), "status": "success" }))
        }
        (_, ["jars", jar, ..]) if !job_manager.jars.contains(&jar.replace("%5F", "_")) => {
            refuse(400, format_args!("Jar file {jar} does not exist"))
        }
        ("POST", ["jars", _, "run"]) => run(job_manager, request, chronicle),
        ("DELETE", ["jars", jar]) => {
            job_manager.jars.remove(&jar.replace("%5F", "_"));
            (200, json!({}))
        }
        _ => request.unknown(),
    }
}

fn run(job_manager: &mut JobManager, request: &Request, chronicle: &mut Chronicle) -> Reply {
    let id = request.text("jobId").unwrap_or_else(new_id);
    if job_manager.jobs.iter().any(|job| job.id == id) {
        return refuse(400, "DuplicateJobSubmissionException: Job has already been submitted.");
    }
    let configuration = match job_manager.configuration.with(&request.body["flinkConfiguration"]) {
        Ok(configuration) => configuration,
        Err(error) => return refuse(400, error),
    };
    let restore_path = request.text("savepointPath").or(configuration.restore_path.clone());
    let graph = Graph { name: configuration.job_name.clone(), restore_path };
    job_manager.run(id.clone(), graph, None, Arc::new(configuration), chronicle);
    (200, json!({ "jobid": id }))
}

fn answer_for_job(job: &mut Job, path: &[&str], request: &Request, mut record: impl FnMut(Act)) -> Reply {
    job.catch_up(now());
    match (request.method, path) {
        ("GET", []) => (200, replies::details(job)),
        ("GET", ["status"]) => (200, json!({ "status": job.state })),
        ("GET", ["exceptions"]) => (200, replies::exceptions(job)),
        ("GET", ["execution-result"]) => (200, replies::result(job)),
        ("GET", ["metrics"]) => (200, replies::metrics(job, request.query)),
        ("GET", ["checkpoints"]) => (200, replies::checkpoints(job)),
        ("GET", ["checkpoints", "config"]) => (200, replies::checkpointing(&job.configuration)),
        ("GET", ["checkpoints", "details", id]) => match job.history.iter().find(|it| it.id.to_string() == *id) {
            Some(snapshot) => (200, replies::snapshot(job, snapshot)),
            None => refuse(404, format_args!("Could not find checkpointing statistics for checkpoint {id}.")),
        },
        ("GET", [kind @ ("savepoints" | "checkpoints"), trigger]) => match job.triggers.get(*trigger) {
            Some(outcome) => (200, replies::operation(outcome, *kind == "savepoints")),
            None => {
                let kind = kind.trim_end_matches('s');
                refuse(404, format_args!("There is no {kind} operation with triggerId={trigger} for job {}.", job.id))
            }
        },
        ("POST", [kind @ ("stop" | "savepoints" | "checkpoints")]) => trigger(job, kind, request, record),
        ("PATCH", []) => match job.state {
            JobState::Finished | JobState::Failed => refuse(409, "The job has already reached another terminal state."),
            JobState::Canceled => (202, json!({})),
            JobState::Running | JobState::Restarting => {
                job.enter(JobState::Canceled);
                record(Act::Cancel { job: job.id.clone() });
                (202, json!({}))
            }
        },
        (_, ["resource-requirements"]) => {
            refuse(500, "The DefaultScheduler does not support changing the parallelism.")
        }
        _ => request.unknown(),
    }
}

/// Completes at once, and only once for each trigger id.
fn trigger(job: &mut Job, kind: &str, request: &Request, mut record: impl FnMut(Act)) -> Reply {
    let trigger = request.text("triggerId").unwrap_or_else(new_id);
    let accepted = (202, json!({ "request-id": trigger }));
    let directory = request.text("targetDirectory").or(request.text("target-directory"));
    let directory = directory.or(job.configuration.savepoint_directory.clone()).filter(|_| kind != "checkpoints");
    if job.triggers.contains_key(&trigger) {
        return accepted;
    } else if directory.is_none() && kind != "checkpoints" {
        return refuse(
            400,
            "Config key [state.savepoints.dir] is not set. Property [targetDirectory] must be provided.",
        );
    } else if job.state != JobState::Running {
        job.triggers.insert(trigger, Err("Not all required tasks are currently running."));
        return accepted;
    }

    let snapshot = job.complete(now(), directory.as_deref());
    let end = match kind {
        "stop" => Some(JobState::Finished),
        _ => (request.body["cancel-job"] == true).then_some(JobState::Canceled),
    };
    record(match (snapshot.savepoint.clone(), end) {
        (None, _) => Act::Checkpoint { job: job.id.clone() },
        (Some(path), None) => Act::Savepoint { job: job.id.clone(), path },
        (Some(path), Some(_)) => Act::Stop { job: job.id.clone(), path },
    });
    end.into_iter().for_each(|state| job.enter(state));
    job.triggers.insert(trigger, Ok(snapshot));
    accepted
}
