//! The eviction of a job's pod.

use serde_json::{Value, json};
use weir_runtime::testing::ApiServer;

use super::{Replica, session_cluster};

const SNAPSHOTS: &str = "flinkstatesnapshots";
const POD: &str = "orders-taskmanager-1-1";

async fn cluster(edit: impl FnOnce(&mut Value)) -> (ApiServer, Replica) {
    let (cluster, mut orders) = (ApiServer::start().await, session_cluster("orders"));
    orders["spec"]["job"] = json!({ "upgradeMode": "last-state" });
    orders["status"] = json!({ "jobStatus": { "state": "RUNNING" } });
    edit(&mut orders);
    cluster.put("flinkdeployments", orders);
    for (name, app) in [(POD, "orders"), ("orders-5d4f9-abcde", "orders"), ("orders-db-5d4f9-abcde", "db")] {
        let labels = json!({ "app": app, "type": "flink-native-kubernetes" });
        let metadata = json!({ "namespace": "streams", "name": name, "labels": labels, "creationTimestamp": "2026-01-01T00:00:00Z" });
        let spec = json!({ "nodeName": "one", "containers": [] });
        cluster.put("pods", json!({ "metadata": metadata, "spec": spec, "status": { "phase": "Running" } }));
    }
    let replica = Replica::start_with(&cluster, &["--review-evictions"]).await.unwrap();
    (cluster, replica)
}

async fn evict(replica: &Replica, pod: &str, options: Value) -> Value {
    let metadata = json!({ "name": pod });
    let eviction = json!({ "kind": "Eviction", "metadata": metadata, "deleteOptions": options });
    replica.client.review("/validate", &eviction, &Value::Null).await
}

#[tokio::test]
async fn a_jobs_pods_wait_for_one_checkpoint_and_leave_together() {
    let (cluster, replica) = cluster(|_| {}).await;
    let both =
        async || tokio::join!(evict(&replica, POD, Value::Null), evict(&replica, "orders-5d4f9-abcde", Value::Null));
    let (one, other) = both().await;
    assert_eq!([&one["status"]["code"], &other["status"]["code"]], [429; 2], "{one}");
    assert!(one["status"]["message"].as_str().unwrap().contains("checkpoint of streams/orders"));

    let [mut snapshot] = cluster.list(SNAPSHOTS).try_into().unwrap();
    assert_eq!(snapshot["spec"]["jobReference"], json!({ "kind": "FlinkDeployment", "name": "orders" }));
    snapshot["status"] = json!({ "state": "COMPLETED" });
    cluster.put(SNAPSHOTS, snapshot);
    let (one, other) = both().await;
    assert_eq!([&one["allowed"], &other["allowed"]], [true; 2]);
}

#[tokio::test]
async fn nothing_is_asked_for_a_dry_run_another_pod_or_a_job_that_needs_none() {
    let edits: [fn(&mut Value); 4] = [
        |it| it["spec"]["job"]["upgradeMode"] = "stateless".into(),
        |it| it["status"]["jobStatus"]["state"] = "RESTARTING".into(),
        |it| it["status"]["conditions"] = json!([{ "type": "Ready", "status": "False", "reason": "Restarting" }]),
        |it| it["spec"]["flinkConfiguration"] = json!({ "kubernetes.operator.weir.drain.checkpoint-first": "false" }),
    ];
    for edit in edits {
        let (cluster, replica) = cluster(edit).await;
        assert_eq!(evict(&replica, POD, Value::Null).await["allowed"], true);
        assert!(cluster.list(SNAPSHOTS).is_empty());
    }
    let (cluster, replica) = cluster(|_| {}).await;
    for (pod, options) in
        [(POD, json!({ "dryRun": ["All"] })), ("orders-db-5d4f9-abcde", Value::Null), ("web-1", Value::Null)]
    {
        assert_eq!(evict(&replica, pod, options).await["allowed"], true);
    }
    assert!(cluster.list(SNAPSHOTS).is_empty());
}

#[tokio::test]
async fn a_checkpoint_that_cannot_be_asked_for_blocks_nothing() {
    let (cluster, replica) = cluster(|_| {}).await;
    cluster.refuse(SNAPSHOTS, Some(403));
    assert_eq!(evict(&replica, POD, Value::Null).await["allowed"], true);
}

#[tokio::test]
async fn a_name_that_is_too_long_for_a_pod_is_not_searched_for_clusters() {
    let (_cluster, replica) = cluster(|_| {}).await;
    // Its prefixes come to a terabyte.
    assert_eq!(evict(&replica, &"a-".repeat(1 << 20), Value::Null).await["allowed"], true);
}

#[tokio::test]
async fn a_replica_starts_without_snapshots_only_if_their_crd_is_known_to_be_missing() {
    for (code, starts) in [(404, true), (500, false)] {
        let cluster = ApiServer::start().await;
        cluster.refuse(SNAPSHOTS, Some(code));
        assert_eq!(Replica::start_with(&cluster, &["--review-evictions"]).await.is_ok(), starts, "{code}");
    }
}

#[tokio::test]
async fn only_a_spec_that_asks_for_a_checkpoint_is_told_that_evictions_are_not_reviewed() {
    const KEY: &str = "kubernetes.operator.weir.drain.checkpoint-first";
    let cluster = ApiServer::start().await;
    let replica = Replica::start(&cluster).await;
    for (configuration, is_warned) in [
        (json!({ KEY: "True" }), true),
        (json!({ "kubernetes.operator": { "weir.drain": { "checkpoint-first": true } } }), true),
        (json!({ KEY: "false" }), false),
        (json!({ "pipeline.name": "checkpoint-first" }), false),
    ] {
        let mut orders = session_cluster("orders");
        orders["spec"]["flinkConfiguration"] = configuration;
        let pair = json!({ "kind": "FlinkBlueGreenDeployment", "spec": { "template": { "spec": orders["spec"] } } });
        for (object, path) in [(orders, "spec"), (pair, "spec.template.spec")] {
            let warnings = replica.client.review("/validate", &object, &Value::Null).await["warnings"].to_string();
            let warning = format!("{path}.flinkConfiguration[{KEY}]: has no effect, since evictions");
            assert_eq!(warnings.contains(&warning), is_warned, "{object}: {warnings}");
        }
    }
}
