//! Clusters, jobs, their failures and their savepoints.

use serde_json::json;
use weir_api::{JobState, SavepointFormat};
use weir_core::flink::{Bounds, Operation, RestError, SavepointRequest, Tasks};

use crate::server::{JobManager, ok, recordings};

#[tokio::test]
async fn a_cluster_and_its_jobs_are_read() {
    for (flink, version) in recordings().iter().zip(["1.20.3", "2.2.0"]) {
        let (server, rest) = JobManager::with_client().await;
        server.on("/v1/config", &flink["config"]).on("/v1/overview", &flink["overview"]);
        server.on("/v1/jobs/overview", &flink["jobs"]);
        assert_eq!(rest.release().await.unwrap().version, version);
        assert_eq!(rest.task_managers().await, Ok(1));
        let job = rest.jobs().await.unwrap().remove(0);
        assert_eq!((job.state, job.tasks), (JobState::Running, Tasks { total: 1, running: 1, ..Tasks::default() }));
        assert_eq!(server.last().host, "orders-rest.streams:8081");
    }
}

#[tokio::test]
async fn a_cluster_may_list_very_many_ended_jobs() {
    let (server, rest) = JobManager::with_client().await;
    let mut job = recordings()[0]["jobs"]["body"]["jobs"][0].clone();
    job["name"] = "a".repeat(100).into();
    let listing = json!({ "jobs": vec![job; 14_000] });
    assert!(listing.to_string().len() > 4 << 20);
    server.on("/v1/jobs/overview", &ok(listing));
    assert_eq!(rest.jobs().await.unwrap().len(), 14_000);
}

#[tokio::test]
async fn a_batch_job_may_have_a_very_large_plan() {
    let (server, rest) = JobManager::with_client().await;
    server.on("/v1/jobs/j", &ok(json!({ "job-type": "BATCH", "plan": "a".repeat(5 << 20) })));
    assert_eq!(rest.is_batch("j").await, Ok(true));
}

#[tokio::test]
async fn what_status_keeps_is_short_whatever_flink_says() {
    let (server, rest) = JobManager::with_client().await;
    let long = json!("é".repeat(850_000));
    let mut listing = recordings()[0]["jobs"]["body"].clone();
    (listing["jobs"][0]["name"], listing["jobs"][0]["jid"]) = (long.clone(), long.clone());
    server.on("/v1/jobs/overview", &ok(listing));
    server.on("/v1/config", &ok(json!({ "flink-version": long, "flink-revision": long })));
    let result = json!({ "status": {}, "job-execution-result": { "failure-cause": { "stack-trace": long } } });
    server.on("/execution-result", &ok(result));
    let (job, release) = (rest.jobs().await.unwrap().remove(0), rest.release().await.unwrap());
    let class = rest.failure("j").await.unwrap().unwrap().class;
    assert_eq!([job.id, job.name, release.version, release.revision, class].map(|it| it.len()), [4096; 5]);

    server.on("/savepoints/t", &ok(json!({ "status": { "id": "COMPLETED" }, "operation": { "location": long } })));
    server.on("/checkpoints/details/1", &ok(json!({ "status": "COMPLETED", "external_path": long })));
    for error in [rest.savepoint_status("j", "t").await.unwrap_err(), rest.checkpoint_path("j", 1).await.unwrap_err()] {
        assert!(error.to_string().contains("a path is longer than 4096 bytes"), "{error}");
    }
}

#[tokio::test]
async fn a_failure_names_its_causes() {
    for flink in recordings() {
        let (server, rest) = JobManager::with_client().await;
        server.on("/execution-result", &flink["running-result"]);
        assert_eq!(rest.failure("j").await, Ok(None));

        server.on("/execution-result", &flink["threw-result"]);
        let failure = rest.failure("j").await.unwrap().unwrap();
        assert_eq!(failure.message, "The main method caused an error: no such topic: orders");
        assert_eq!(failure.causes.last().unwrap(), &("java.io.IOException".into(), "broker is down".into()));

        server.on("/execution-result", &flink["failed-result"]);
        assert_eq!(rest.failure("j").await.unwrap().unwrap().causes[0].1, "bad record\nsecond line");
    }
}

#[tokio::test]
async fn an_exception_names_the_task_that_set_it_off() {
    let [flink, adaptive] = recordings();
    let (server, rest) = JobManager::with_client().await;
    server.on("/exceptions", &flink["failed-exceptions"]);
    let exception = rest.exceptions("j").await.unwrap().remove(0);
    assert!(exception.task_name.unwrap().starts_with("Source: ticks"));
    assert_eq!((exception.time, exception.endpoint.as_deref()), (1798196564692, Some("localhost:40551")));

    server.on("/exceptions", &adaptive["failed-exceptions"]);
    assert_eq!(rest.exceptions("j").await.unwrap()[0].failure.class, "java.lang.IllegalArgumentException");
}

#[tokio::test]
async fn metrics_that_are_not_there_yet_are_not_zero() {
    for (flink, checkpoints) in recordings().iter().zip([6, 4]) {
        let (server, rest) = JobManager::with_client().await;
        server.on("/metrics", &flink["unknown-metrics"]);
        assert!(matches!(rest.counters("j").await, Err(RestError::Stale(_))));
        server.on("/metrics", &flink["running-metrics"]);
        let counters = rest.counters("j").await.unwrap();
        assert_eq!((counters.restarts, counters.completed_checkpoints), (0, checkpoints));
    }
}

#[tokio::test]
async fn cancelling_succeeds_for_an_ended_job_but_not_an_unknown_one() {
    for flink in recordings() {
        let (server, rest) = JobManager::with_client().await;
        for (name, refusal) in [("cancel", None), ("cancel-finished", None), ("cancel-unknown", Some(404))] {
            server.on("/jobs/j", &flink[name]);
            assert_eq!(
                rest.cancel("j").await.map_err(|error| error.status()),
                refusal.map_or(Ok(()), |s| Err(Some(s)))
            );
        }
        assert_eq!(server.last().line, "PATCH /v1/jobs/j?mode=cancel");
    }
}

#[tokio::test]
async fn savepoint_requests_carry_our_trigger_id() {
    let (server, rest) = JobManager::with_client().await;
    server.on("", &recordings()[0]["stop"]);
    let mut request =
        SavepointRequest { trigger_id: "t".into(), directory: "s3://b".into(), format: SavepointFormat::Native };
    rest.stop("j", &request, true).await.unwrap();
    assert_eq!(server.last().line, "POST /v1/jobs/j/stop");
    assert_eq!(
        server.last().body,
        json!({"triggerId": "t", "targetDirectory": "s3://b", "formatType": "NATIVE", "drain": true})
    );

    request.format = SavepointFormat::Unknown;
    rest.savepoint("j", &request).await.unwrap();
    assert_eq!(server.last().line, "POST /v1/jobs/j/savepoints");
    assert_eq!(
        server.last().body,
        json!({"triggerId": "t", "target-directory": "s3://b", "formatType": "CANONICAL", "cancel-job": false})
    );
}

#[tokio::test]
async fn every_outcome_of_a_savepoint_is_told_apart() {
    for (flink, unclean) in recordings().iter().zip(["a2c6bd-79b4aa290d90", "d75017-ed0db75c7089"]) {
        let (server, rest) = JobManager::with_client().await;
        assert!(rest.savepoint_status("j", "t").await.is_err(), "not every 404 is an unknown trigger");
        let status = async |name: &str| {
            server.on("/jobs/j/savepoints/t", &flink[name]);
            rest.savepoint_status("j", "t").await.unwrap()
        };
        assert_eq!(status("trigger-unknown").await, Operation::Unknown);
        assert_eq!(status("stop-pending").await, Operation::InProgress);
        let location = flink["stop-status"]["body"]["operation"]["location"].as_str().unwrap();
        assert_eq!(status("stop-status").await, Operation::Completed(location.into()));
        let location = format!("file:/tmp/flink-state/sp/savepoint-{unclean}");
        assert_eq!(status("stop-unclean-status").await, Operation::Completed(location));
        assert!(matches!(status("stop-bad-status").await, Operation::Failed(_)));
        let Operation::Failed(failure) = status("stop-ended-status").await else { panic!("an ended job was stopped") };
        assert_eq!(failure.class, "org.apache.flink.runtime.messages.FlinkJobNotFoundException");
    }
}

#[tokio::test]
async fn requirements_go_back_as_they_came() {
    let [flink, adaptive] = recordings();
    let (server, rest) = JobManager::with_client().await;
    server.on("/resource-requirements", &flink["requirements"]);
    assert_eq!(rest.requirements("j").await, Ok(None));
    let refusal = rest.set_requirements("j", &Default::default()).await.unwrap_err().to_string();
    assert!(refusal.contains("AdaptiveScheduler") && !refusal.contains(['\n', '\t']), "{refusal}");

    server.on("/resource-requirements", &adaptive["requirements"]);
    let requirements = rest.requirements("j").await.unwrap().unwrap();
    assert_eq!(Vec::from_iter(requirements.values()), [&Bounds { lower: 1, upper: 1 }]);
    server.on("/resource-requirements", &adaptive["requirements-put"]);
    rest.set_requirements("j", &requirements).await.unwrap();
    assert_eq!(server.last().body, adaptive["requirements"]["body"]);
}
