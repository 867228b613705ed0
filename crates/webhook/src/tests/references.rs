//! Session jobs and snapshots, whose verdict depends on the resource that they name.

use weir_runtime::testing::eventually;

use super::*;

const NONE: &Value = &Value::Null;

fn resource(kind: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": "streams", "name": "clicks"});
    json!({"apiVersion": "flink.apache.org/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

fn stateful_job() -> Value {
    let job = json!({"jarURI": "https://jars.invalid/job.jar", "parallelism": 1, "upgradeMode": "last-state"});
    resource("FlinkSessionJob", json!({"deploymentName": "shared", "job": job}))
}

fn snapshot(kind: &str, name: &str) -> Value {
    resource("FlinkStateSnapshot", json!({"jobReference": {"kind": kind, "name": name}, "savepoint": {}}))
}

/// The refusal and the warnings.
async fn said(replica: &Replica, object: &Value, old: &Value) -> (String, String) {
    let response = replica.client.review("/validate", object, old).await;
    let [refusal, warning] = [&response["status"]["message"], &response["warnings"][0]]
        .map(|text| text.as_str().unwrap_or_default().to_owned());
    assert_eq!(response["allowed"], refusal.is_empty());
    (refusal, warning)
}

#[tokio::test]
async fn a_job_is_held_against_the_newest_spec_of_its_cluster() {
    let cluster = ApiServer::start().await;
    let mut shared = session_cluster("shared");
    let record = json!({"spec": shared["spec"]}).to_string();
    shared["status"] = json!({"reconciliationStatus": {"state": "DEPLOYED", "lastReconciledSpec": record}});
    cluster.put("flinkdeployments", shared.clone());
    let replica = Replica::start(&cluster).await;
    assert!(said(&replica, &stateful_job(), NONE).await.0.contains("execution.checkpointing.dir"));

    shared["spec"]["flinkConfiguration"] = json!({"state.checkpoints.dir": "s3://state/checkpoints"});
    cluster.put("flinkdeployments", shared);
    assert_eq!(said(&replica, &stateful_job(), NONE).await, Default::default());
}

#[tokio::test]
async fn a_missing_cluster_gets_a_warning_and_a_failed_lookup_refuses_nothing() {
    let cluster = ApiServer::start().await;
    let replica = Replica::start(&cluster).await;
    let (refusal, warning) = said(&replica, &stateful_job(), NONE).await;
    assert!(refusal.is_empty() && warning.contains("no FlinkDeployment shared yet"), "{refusal}{warning}");

    cluster.refuse("flinkdeployments", Some(500));
    for object in [stateful_job(), snapshot("FlinkDeployment", "orders")] {
        assert_eq!(said(&replica, &object, NONE).await, Default::default());
    }
}

#[tokio::test]
async fn a_snapshot_needs_a_job_of_the_kind_that_it_names() {
    let cluster = ApiServer::start().await;
    cluster.put("flinkdeployments", session_cluster("shared"));
    cluster.put("flinksessionjobs", stateful_job());
    let replica = Replica::start(&cluster).await;
    for (kind, name, expected) in [
        ("FlinkDeployment", "shared", "is a session cluster"),
        ("FlinkDeployment", "clicks", "there is no FlinkDeployment clicks"),
        ("FlinkSessionJob", "shared", "there is no FlinkSessionJob shared"),
        ("FlinkSessionJob", "clicks?watch=1", "there is no FlinkSessionJob"),
    ] {
        let (refusal, _) = said(&replica, &snapshot(kind, name), NONE).await;
        assert!(refusal.contains(expected), "{name}: {refusal}");
    }
    assert_eq!(said(&replica, &snapshot("FlinkSessionJob", "clicks"), NONE).await, Default::default());

    cluster.refuse("flinkdeployments", Some(500));
    assert!(said(&replica, &snapshot("FlinkDeployment", "shared"), NONE).await.0.contains("is a session cluster"));
}

#[tokio::test]
async fn nothing_is_read_from_a_namespace_that_cannot_exist() {
    let cluster = ApiServer::start().await;
    let replica = Replica::start(&cluster).await;
    // A read would now fail, and so refuse nothing.
    cluster.refuse("flinkdeployments", Some(500));
    let request = review(&snapshot("FlinkDeployment", "orders"), NONE).replace("streams", "..");
    let (_, body) = replica.client.post("/validate", &request).await;
    assert!(body.contains("there is no FlinkDeployment orders"), "{body}");
}

#[tokio::test]
async fn a_triggered_snapshot_can_be_edited_without_its_job() {
    let cluster = ApiServer::start().await;
    let replica = Replica::start(&cluster).await;
    let mut old = snapshot("FlinkSessionJob", "gone");
    old["status"] = json!({"state": "COMPLETED"});
    let mut new = old.clone();
    new["spec"]["savepoint"]["disposeOnDelete"] = false.into();
    assert_eq!(said(&replica, &new, &old).await, Default::default());

    new["spec"]["savepoint"]["path"] = "s3://state/elsewhere".into();
    assert!(said(&replica, &new, &old).await.1.contains("takes no new snapshot"));

    let mut moved = old.clone();
    moved["spec"]["jobReference"]["name"] = "other".into();
    assert!(said(&replica, &moved, &old).await.0.contains("spec.jobReference: cannot change"));

    old["status"]["state"] = "TRIGGER_PENDING".into();
    assert!(said(&replica, &new, &old).await.0.contains("there is no FlinkSessionJob gone"));
}

#[tokio::test]
async fn a_new_job_that_passes_over_its_namesakes_savepoint_is_warned() {
    let cluster = ApiServer::start().await;
    let mut shared = session_cluster("shared");
    shared["spec"]["flinkConfiguration"] = json!({"state.checkpoints.dir": "s3://state/checkpoints"});
    cluster.put("flinkdeployments", shared);
    let mut saved = snapshot("FlinkSessionJob", "clicks");
    saved["status"] = json!({"state": "COMPLETED", "path": "s3://state/savepoint-1"});
    cluster.put("flinkstatesnapshots", saved);
    let (replica, mut job) = (Replica::start(&cluster).await, stateful_job());
    let (refusal, warning) = said(&replica, &job, NONE).await;
    assert!(refusal.is_empty() && warning.contains("passes over") && warning.contains("savepoint-1"), "{warning}");

    for way in ["ask", "resume"] {
        let mut searching = job.clone();
        searching["spec"]["flinkConfiguration"]["kubernetes.operator.weir.recovery.on-create"] = way.into();
        assert_eq!(said(&replica, &searching, NONE).await, Default::default());
    }

    let old = job.clone();
    job["spec"]["restartNonce"] = 1.into();
    assert_eq!(said(&replica, &job, &old).await, Default::default());
    job["spec"]["job"]["initialSavepointPath"] = "s3a://state/savepoint-1/".into();
    assert_eq!(said(&replica, &job, NONE).await, Default::default());
}

#[tokio::test]
async fn only_a_protected_resources_deletion_is_refused() {
    let cluster = ApiServer::start().await;
    let replica = Replica::start(&cluster).await;
    for (value, is_allowed) in
        [(json!("true"), false), (json!("yes"), false), (json!("false"), true), (json!(null), true)]
    {
        let mut old = stateful_job();
        old["metadata"]["annotations"] = json!({weir_core::protection::ANNOTATION: value});
        let request = json!({"uid": "42", "kind": {"kind": "FlinkSessionJob"}, "object": null, "oldObject": old});
        let (_, body) = replica.client.post("/validate", &json!({"request": request}).to_string()).await;
        assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["response"]["allowed"], is_allowed, "{value}: {body}");
    }
}

#[tokio::test]
async fn three_kinds_are_registered_for_validation() {
    let cluster = ApiServer::start().await;
    let _replica = Replica::start(&cluster).await;
    let registered = || cluster.get("validatingwebhookconfigurations", "", &installation().cluster_name());
    eventually("the registration", || registered().is_some()).await;
    assert_eq!(
        registered().unwrap()["webhooks"][0]["rules"][0]["resources"],
        json!(["flinkdeployments", "flinksessionjobs", "flinkstatesnapshots", "flinkbluegreendeployments"])
    );
}
