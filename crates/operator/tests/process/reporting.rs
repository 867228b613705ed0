//! What the real binary says about resources: in their status, its metrics and its log.

use serde_json::{Value, json};
use weir_runtime::testing::{ApiServer, eventually, http_get};

use crate::operator::Operator;

const JOBS: &str = "flinksessionjobs";
const QUICK: &str = "reconcile.interval: 250ms";
const WARNING: &str = "the installed CRDs are not Weir's";

/// It waits for a cluster that does not exist.
fn session_job(name: &str) -> Value {
    let job = json!({"jarURI": "https://example.com/job.jar", "parallelism": 1});
    json!({"metadata": {"namespace": "a", "name": name}, "spec": {"deploymentName": "none", "job": job}})
}

/// Waits until a reconcile that begins after this call has ended.
async fn a_whole_reconcile(operator: &Operator, name: &str) {
    let reconciles = operator.reconciles(name);
    eventually("more reconciles", || operator.reconciles(name) >= reconciles + 2).await;
}

#[tokio::test]
async fn crds_that_drop_fields_cost_one_warning_and_no_repeated_writes() {
    let server = ApiServer::start().await;
    server.drop_status_fields(&["conditions", "restorePoint"]);
    server.put(JOBS, session_job("waiting"));
    server.put(JOBS, json!({"metadata": {"namespace": "a", "name": "invalid"}, "spec": {}}));
    let operator = Operator::start(&server.kubeconfig(), &[QUICK]);
    let status = |name| server.get(JOBS, "a", name).unwrap()["status"].clone();
    let settle = async || {
        for name in ["a/waiting", "a/invalid", "a/waiting"] {
            a_whole_reconcile(&operator, name).await;
        }
    };
    eventually("both statuses", || status("waiting").is_object() && status("invalid").is_object()).await;
    settle().await;

    let writes = server.status_writes();
    settle().await;
    assert_eq!(server.status_writes(), writes);
    assert!(status("waiting")["conditions"].is_null());

    let mut edited = server.get(JOBS, "a", "waiting").unwrap();
    edited["spec"]["job"]["parallelism"] = 2.into();
    server.put(JOBS, edited);
    eventually("the edit to be seen", || status("waiting")["observedGeneration"] == 2).await;
    let warnings = operator.said(WARNING);
    assert!(matches!(&warnings[..], [only] if only.contains("kubectl weir crds | kubectl apply")), "{warnings:?}");
}

#[tokio::test]
async fn a_resource_has_series_until_it_goes() {
    let server = ApiServer::start().await;
    server.put(JOBS, session_job("my-job"));
    server.put(JOBS, session_job("other"));
    let operator = Operator::start(&server.kubeconfig(), &[QUICK, "reconcile.intervall: 1s"]);
    let address = operator.address_of("metrics").await;
    eventually("a status", || server.get(JOBS, "a", "my-job").unwrap()["status"].is_object()).await;
    a_whole_reconcile(&operator, "a/my-job").await;

    let (_, text) = http_get(address, "/metrics").await.unwrap();
    for series in [
        r#"_namespace_Count{host="localhost",namespace="default",name="flink_kubernetes_operator",resourcens="a",resourcetype="FlinkSessionJob"} 2"#,
        r#"resourcename="my_job",state="#,
        "_namespace_JOSDK_reconcile_status_TimeSeconds_count{",
        "_KubeClient_HttpRequest_PUT_Count{",
    ] {
        assert!(text.contains(series), "{series} in {text}");
    }
    assert!(operator.said(WARNING).is_empty());
    assert!(operator.says("kubernetes.operator.reconcile.intervall").await.contains("did you mean"));

    server.remove(JOBS, "a", "my-job");
    a_whole_reconcile(&operator, "a/other").await;
    let (_, text) = http_get(address, "/metrics").await.unwrap();
    assert!(!text.contains("my_job") && text.contains("other"), "{text}");
}
