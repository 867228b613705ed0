//! How the real binary starts, runs and stops, against a stand-in API server.

mod operator;
mod reporting;

use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use weir_runtime::testing::{ApiServer, eventually, http_get, kubeconfig};

use self::operator::Operator;

const DEPLOYMENTS: &str = "flinkdeployments";
const CLOSE_ORDER: [&str; 19] = [
    "FlinkStateSnapshot controller",
    "FlinkBlueGreenDeployment controller",
    "FlinkSessionJob controller",
    "FlinkDeployment controller",
    "collector",
    "Ingress watch",
    "ConfigMap watch",
    "Service watch",
    "Pod watch",
    "Deployment watch",
    "FlinkDeployment watch",
    "FlinkBlueGreenDeployment watch",
    "FlinkSessionJob watch",
    "FlinkStateSnapshot watch",
    "REST clients",
    "canaries",
    "config reload",
    "metrics",
    "health port",
];

fn canary(namespace: &str, name: &str) -> Value {
    let labels = json!({"flink.apache.org/canary": "true", "team": name});
    json!({"metadata": {"namespace": namespace, "name": name, "labels": labels}})
}

/// Expects exit code 1 with `cause` in the last line, after closing the `started` oldest parts.
async fn assert_fails(mut operator: Operator, cause: &str, started: usize) {
    assert_eq!(operator.exit_code().await, Some(1));
    let last = operator.last_line();
    assert!(last.starts_with("could not start: ") && last.contains(cause), "{last}");
    assert_eq!(operator.said("closed "), CLOSE_ORDER[CLOSE_ORDER.len() - started..]);
}

#[tokio::test]
async fn a_taken_port_fails_the_start() {
    let server = ApiServer::start().await;
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = taken.local_addr().unwrap().port();
    for (key, started) in [("health.probe.port", 0), ("metrics.reporter.prom.port", 1)] {
        let operator = Operator::start(&server.kubeconfig(), &[&format!("{key}: {port}")]);
        assert_fails(operator, &format!("{key}: cannot listen on port {port}"), started).await;
    }
}

#[tokio::test]
async fn a_bad_config_file_fails_the_start() {
    let server = ApiServer::start().await;
    for (line, cause) in [
        ("reconcile.interval=5s", "flink-conf.yaml: line 5"),
        ("reconcile.interval: soon", "kubernetes.operator.reconcile.interval must be"),
        ("watched.namespaces: a;b", "separate names with commas"),
        ("leader-election.enabled: true", "leader-election.lease-name or OPERATOR_NAME"),
    ] {
        assert_fails(Operator::start(&server.kubeconfig(), &[line]), cause, 0).await;
    }
}

#[tokio::test]
async fn an_unreachable_api_server_fails_the_start() {
    // Bound but not listening, so it refuses and nobody else can take it.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let operator = Operator::start(&kubeconfig(closed.local_addr().unwrap()), &[]);
    assert_fails(operator, "cannot reach the Kubernetes API server: Connection refused", 3).await;
}

#[tokio::test]
async fn a_missing_crd_fails_the_start() {
    let server = ApiServer::start().await;
    server.refuse(DEPLOYMENTS, Some(404));
    let operator = Operator::start(&server.kubeconfig(), &[]);
    assert_fails(operator, "the FlinkDeployment CRD is not installed", 3).await;
}

#[tokio::test]
async fn snapshots_are_off_only_if_their_crd_is_known_to_be_missing() {
    let server = ApiServer::start().await;
    server.refuse("flinkstatesnapshots", Some(500));
    assert_fails(Operator::start(&server.kubeconfig(), &[]), "did not list flinkstatesnapshots", 3).await;

    server.refuse("flinkstatesnapshots", Some(404));
    let mut operator = Operator::start(&server.kubeconfig(), &[]);
    operator.says("the FlinkStateSnapshot CRD is not installed").await;
    operator.says("ready").await;
    operator.signal("TERM");
    assert_eq!(operator.exit_code().await, Some(0));
    assert!(!operator.said("closed ").iter().any(|part| part.starts_with("FlinkStateSnapshot")));
}

#[tokio::test]
async fn a_forbidden_watch_fails_the_start_or_else_readiness() {
    let server = ApiServer::start().await;
    server.refuse("pods", Some(403));
    let cause = "cannot watch pods in all namespaces: Forbidden (403)";
    assert_fails(Operator::start(&server.kubeconfig(), &[]), cause, 14).await;

    let lenient = Operator::start(&server.kubeconfig(), &["startup.stop-on-informer-error: false"]);
    lenient.says("ready").await;
    let health = lenient.address_of("health port").await;
    assert_eq!(http_get(health, "/").await.unwrap().0, 200);
    assert_eq!(http_get(health, "/readyz").await.unwrap(), (500, format!("ERROR: {cause}")));
}

#[tokio::test]
async fn a_signal_closes_everything_in_order() {
    let server = ApiServer::start().await;
    for signal in ["TERM", "INT"] {
        let mut operator = Operator::start(&server.kubeconfig(), &[]);
        operator.says("ready").await;
        for (port, path) in [("health port", "/readyz"), ("metrics", "/metrics")] {
            assert_eq!(http_get(operator.address_of(port).await, path).await.unwrap().0, 200);
        }

        operator.signal(signal);

        assert_eq!(operator.exit_code().await, Some(0));
        assert_eq!(operator.said("closed "), CLOSE_ORDER);
        assert_eq!(operator.last_line(), "stopped");
    }
}

#[tokio::test]
async fn a_second_signal_cuts_the_drain_short() {
    let server = ApiServer::start().await;
    let mut operator = Operator::start(&server.kubeconfig(), &["termination.timeout: 1h"]);
    operator.says("ready").await;
    eventually("the watches", || server.open_watches() == 9).await;
    server.stall();
    server.put(DEPLOYMENTS, json!({"metadata": {"namespace": "a", "name": "job"}, "spec": {}}));
    operator.says("a reconcile begins").await;

    operator.signal("TERM");
    operator.says("waiting for reconciles in flight").await;
    operator.signal("TERM");

    assert_eq!(operator.exit_code().await, Some(143));
    assert!(operator.said("closed FlinkDeployment controller").is_empty());
}

#[tokio::test]
async fn related_objects_notify_their_deployment() {
    let server = ApiServer::start().await;
    let operator = Operator::start(&server.kubeconfig(), &[]);
    operator.says("ready").await;
    server.put(DEPLOYMENTS, canary("a", "job"));
    eventually("the first reconcile", || operator.notified_reconciles("a/job") == 1).await;

    let part = |kind, component| json!({"app": "job", "type": kind, "component": component});
    let related = [
        ("deployments", "job", part("flink-native-kubernetes", "jobmanager")),
        ("pods", "job-1", part("flink-standalone-kubernetes", "taskmanager")),
        ("ingresses", "job", json!({"component": "ingress"})),
    ];
    for (reconciles, (plural, name, labels)) in (2..).zip(related) {
        server.put(plural, json!({"metadata": {"namespace": "a", "name": name, "labels": labels}}));
        eventually(plural, || operator.notified_reconciles("a/job") == reconciles).await;
    }
}

#[tokio::test]
async fn a_reload_survives_a_bad_file_and_moves_the_namespaces() {
    let server = ApiServer::start().await;
    server.put(DEPLOYMENTS, canary("b", "mine"));
    server.put(DEPLOYMENTS, canary("b", "theirs"));
    let watching = |list| ["dynamic.namespaces.enabled: true", "label.selector: team=mine", list];
    let operator = Operator::start(&server.kubeconfig(), &watching("watched.namespaces: a"));
    operator.says("ready").await;

    operator.reconfigure(&["watched.namespaces=b"]);
    operator.says("keeping the old configuration").await;
    assert_eq!(operator.notified_reconciles("b/mine"), 0);

    operator.reconfigure(&watching("watched.namespaces: b"));
    let nonce = |name| server.get(DEPLOYMENTS, "b", name).unwrap()["spec"]["restartNonce"].as_i64();
    eventually("the canary's first edit", || nonce("mine") == Some(1)).await;
    assert_eq!(nonce("theirs"), None);
}
