use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::OperatorConfig;
use weir_lifecycle::{Stack, catch_panic};
use weir_runtime::testing::ApiServer;

use super::*;
use crate::controller::Limits;
use crate::controllers::Controllers;
use crate::dropped::Dropped;

/// Its reconciles end as the resource's name says.
struct Scripted<K>(std::marker::PhantomData<K>);

impl<K: Measurable> Reconciler for Scripted<K> {
    type Resource = K;
    type Memory = ();

    async fn reconcile(&self, resource: Arc<K>, (): &mut (), _: Related) -> Outcome<K> {
        assert_ne!(resource.name_any(), "bug");
        let gauges = Some(vec![Gauge::checkpoint_age(Timestamp::now().as_millisecond() - 90_000)]);
        let stored =
            (resource.name_any() == "storing").then(|| Dropped::between(&json!({}), &FlinkDeployment::default()));
        Outcome { failed: resource.name_any() == "failing", stored, gauges, ..Outcome::after(None) }
    }
}

struct Bench<K: Measurable> {
    metrics: Metrics,
    measured: Measured<Scripted<K>>,
    start: Instant,
}

async fn metrics() -> Metrics {
    Metrics::start(&mut Stack::default(), &OperatorConfig::default()).await.unwrap()
}

impl<K: Measurable> Bench<K> {
    fn new(metrics: &Metrics, turned_off: &[&str]) -> Self {
        let mut config = FlinkConfig::default();
        turned_off.iter().for_each(|key| config.set(format!("kubernetes.operator.{key}.enabled"), "false"));
        let measured =
            Measured::new(Scripted(Default::default()), metrics, Options::read(&config), Leadership::default());
        Self { metrics: metrics.clone(), measured, start: Instant::now() }
    }

    fn see(&self, second: u64, name: &str, mut object: Value) -> Arc<K> {
        object["metadata"] = json!({"namespace": "my-ns", "name": name, "uid": name});
        let resource: Arc<K> = Arc::new(serde_json::from_value(object).unwrap());
        let at = self.start + Duration::from_secs(second);
        lock(&self.measured.book).see(&Key::new("my-ns", name), Some(&resource), at);
        resource
    }

    async fn reconcile(&self, resource: &Arc<K>) {
        let _ = catch_panic(self.measured.reconcile(resource.clone(), &mut (), Related::Unchanged)).await;
    }

    fn text(&self) -> String {
        self.metrics.scrape().into_parts().collect()
    }

    /// The first series of this name whose line contains `having`.
    fn value(&self, name: &str, having: &str) -> Option<f64> {
        let (text, start) = (self.text(), format!("flink_k8soperator_{name}{{"));
        let line = text.lines().find(|line| line.starts_with(&start) && line.contains(having))?;
        line.rsplit(' ').next()?.parse().ok()
    }

    /// Feeds in `second state record` triples.
    fn feed(&self, field: &str, story: &[(u64, &str, &str)]) {
        for (second, state, record) in story {
            self.see(*second, "job", json!({"status": {field: state, "reconciliationStatus": {"state": record}}}));
        }
    }

    /// The longest sample and the number of them.
    fn timing(&self, name: &str) -> (Option<f64>, Option<f64>) {
        let name = format!("namespace_Lifecycle_{name}_TimeSeconds");
        (self.value(&name, "0.999"), self.value(&format!("{name}_count"), ""))
    }
}

fn running(version: &str) -> Value {
    json!({"status": {
        "lifecycleState": "STABLE",
        "jobStatus": {"state": "RUNNING"},
        "jobManagerDeploymentStatus": "READY",
        "clusterInfo": {"flink-version": version, "total-cpu": "1.5", "total-memory": "1024", "state-size": "junk"},
        "conditions": [{"type": "Ready", "status": "True", "reason": "JobRunning"}],
    }})
}

#[tokio::test]
async fn deployments_are_counted_from_their_status_and_leave_nothing_behind() {
    let bench = Bench::<FlinkDeployment>::new(&metrics().await, &[]);
    let before = bench.text();
    bench.reconcile(&bench.see(0, "my-job", running("1.20.3"))).await;
    bench.see(0, "other", running("1.20-SNAPSHOT"));
    bench.see(0, "new", json!({}));

    let state = r#"resourcename="my_job",state="STABLE",jobstate="RUNNING",condition="Ready",reason="JobRunning"}"#;
    for (name, having, value) in [
        ("Count", r#"resourcens="my_ns",resourcetype="FlinkDeployment"}"#, 3.0),
        ("JmDeploymentStatus_READY_Count", "", 2.0),
        ("JmDeploymentStatus_MISSING_Count", "", 1.0),
        ("Lifecycle_State_CREATED_Count", "", 1.0),
        ("Lifecycle_State_FAILED_Count", "", 0.0),
        ("FlinkVersion_Count", r#"FlinkVersion="1_20_3""#, 1.0),
        ("FlinkVersion_Count", "UNKNOWN", 1.0),
        ("FlinkMinorVersion_Count", r#"FlinkMinorVersion="1_20""#, 2.0),
        ("FlinkMinorVersion_Count", "MALFORMED", 1.0),
        ("ResourceUsage_Cpu", "", 3.0),
        ("ResourceUsage_Memory", "", 2048.0),
        ("ResourceUsage_StateSize", "", 0.0),
        ("resource_State", state, 1.0),
        ("resource_JOSDK_Reconciliation_finished_Count", "my_job", 1.0),
    ] {
        assert_eq!(bench.value(&format!("namespace_{name}"), having), Some(value), "{name}");
    }
    let age = bench.value("namespace_resource_Checkpoint_AgeSeconds", "my_job").unwrap();
    assert!((90.0..150.0).contains(&age), "{age}");

    bench.measured.notice(&Key::new("my-ns", "my-job"), None);
    assert!(!bench.text().contains("my_job"));
    ["other", "new"].iter().for_each(|name| bench.measured.notice(&Key::new("my-ns", *name), None));
    assert_eq!(bench.text(), before);
}

#[tokio::test]
async fn a_failure_or_a_panic_is_counted_and_the_next_reconcile_is_a_retry() {
    let bench = Bench::<FlinkSessionJob>::new(&metrics().await, &[]);
    for name in ["failing", "bug"] {
        let resource = bench.see(0, name, json!({"status": {"error": "no cluster"}}));
        bench.reconcile(&resource).await;
        bench.reconcile(&resource).await;
        let of = format!("resourcename=\"{name}\"");
        let count = |what| bench.value(&format!("namespace_resource_JOSDK_Reconciliation{what}_Count"), &of);
        assert_eq!(["", "_failed", "_retries", "_finished"].map(count), [Some(2.0), Some(2.0), Some(1.0), None]);
    }
    assert_eq!(bench.value("namespace_JOSDK_reconcile_failed_TimeSeconds_count", ""), Some(4.0));
    assert_eq!(bench.value("namespace_resource_State", r#"condition="Stalled""#), Some(1.0));
}

#[tokio::test]
async fn transitions_are_timed_from_the_edit() {
    let bench = Bench::<FlinkDeployment>::new(&metrics().await, &[]);
    let upgrade = [
        (0, "STABLE", "DEPLOYED"),
        (100, "STABLE", "DEPLOYED"),
        (101, "UPGRADING", "DEPLOYED"),
        (110, "UPGRADING", "UPGRADING"),
        (113, "DEPLOYED", "DEPLOYED"),
        (120, "DEPLOYED", "DEPLOYED"),
        (130, "STABLE", "DEPLOYED"),
    ];
    bench.feed("lifecycleState", &upgrade);
    for (name, seconds) in [("Suspend", 10.0), ("Submission", 3.0), ("Stabilization", 17.0), ("Upgrade", 30.0)] {
        assert_eq!(bench.timing(&format!("Transition_{name}")), (Some(seconds), Some(1.0)), "{name}");
    }
    assert_eq!(bench.timing("State_STABLE"), (None, None), "nobody saw that stay begin");
    assert_eq!(bench.value("FlinkDeployment_Lifecycle_State_DEPLOYED_TimeSeconds", ""), Some(17.0));

    let suspension = [(200, "SUSPENDED", "DEPLOYED"), (300, "SUSPENDED", "DEPLOYED"), (305, "STABLE", "DEPLOYED")];
    bench.feed("lifecycleState", &suspension);
    assert_eq!(bench.timing("Transition_Resume"), (Some(5.0), Some(1.0)));
    assert_eq!(bench.timing("Transition_Upgrade").1, Some(1.0));

    let rollback =
        [(400, "DEPLOYED", "DEPLOYED"), (450, "ROLLING_BACK", "ROLLING_BACK"), (460, "ROLLED_BACK", "ROLLED_BACK")];
    bench.feed("lifecycleState", &rollback);
    assert_eq!(bench.timing("Transition_Rollback"), (Some(60.0), Some(1.0)));
}

#[tokio::test]
async fn snapshots_and_blue_greens_have_their_own_series() {
    let metrics = metrics().await;
    let snapshots = Bench::<FlinkStateSnapshot>::new(&metrics, &[]);
    snapshots.see(0, "a", json!({"spec": {"savepoint": {}}, "status": {"state": "COMPLETED"}}));
    snapshots.see(0, "b", json!({"spec": {"checkpoint": {}}}));
    let bench = Bench::<FlinkBlueGreenDeployment>::new(&metrics, &[]);
    bench.feed("blueGreenState", &[(0, "ACTIVE_BLUE", ""), (1, "TRANSITIONING_TO_GREEN", ""), (9, "ACTIVE_GREEN", "")]);
    let failing = json!({"status": {"blueGreenState": "ACTIVE_GREEN", "jobStatus": {"state": "FAILING"}}});
    (10..12).for_each(|second| drop(bench.see(second, "job", failing.clone())));

    assert_eq!(bench.timing("Transition_BlueToGreen"), (Some(9.0), Some(1.0)));
    for name in [
        "Savepoint_Count",
        "Savepoint_State_COMPLETED_Count",
        "Checkpoint_State_TRIGGER_PENDING_Count",
        "BlueGreenState_ACTIVE_GREEN_Count",
        "JobStatus_FAILING_Count",
        "Failures",
    ] {
        assert_eq!(bench.value(&format!("namespace_{name}"), ""), Some(1.0), "{name}");
    }
}

#[tokio::test]
async fn each_switch_removes_its_series() {
    for (switch, gone, kept) in [
        ("resource.metrics", "resource_State", "JOSDK"),
        ("resource.lifecycle.metrics", "Lifecycle", "JmDeploymentStatus"),
        ("resource.lifecycle.namespace.histograms", "namespace_Lifecycle_Transition", "Lifecycle_Transition"),
        ("josdk.metrics", "JOSDK", "resource_State"),
    ] {
        let bench = Bench::<FlinkDeployment>::new(&metrics().await, &[switch]);
        bench.feed("lifecycleState", &[(0, "UPGRADING", "UPGRADING"), (1, "DEPLOYED", "DEPLOYED")]);
        let text = bench.text();
        assert!(!text.contains(gone) && text.contains(kept), "{switch}: {text}");
    }
}

#[tokio::test]
async fn ten_thousand_resources_cost_little() {
    assert!(size_of::<Record<FlinkDeployment>>() <= 256);
    let bench = Bench::<FlinkDeployment>::new(&metrics().await, &[]);
    for index in 0..10_000 {
        bench.reconcile(&bench.see(0, &format!("job-{index}"), running("2.2.0"))).await;
    }
    let series = bench.text().lines().filter(|line| !line.starts_with('#')).count();
    assert!((60_000..60_100).contains(&series), "{series}");
}

#[tokio::test]
async fn the_charts_alerts_and_dashboard_name_only_metrics_that_are_served() {
    let metrics = metrics().await;
    let server = ApiServer::start().await;
    let client = metrics.measure(server.client(), &FlinkConfig::default());
    assert!(kube::Api::<ConfigMap>::default_namespaced(client).get_opt("none").await.unwrap().is_none());
    let config = FlinkConfig::default();
    Controllers::new(Limits::read(&config).unwrap(), metrics.clone(), &config, Default::default());
    let snapshots = Bench::<FlinkStateSnapshot>::new(&metrics, &[]);
    snapshots.see(0, "a", json!({}));
    let bench = Bench::<FlinkDeployment>::new(&metrics, &[]);
    bench.feed("lifecycleState", &[(0, "STABLE", "DEPLOYED"), (1, "DEPLOYED", "DEPLOYED"), (2, "STABLE", "DEPLOYED")]);
    for name in ["fine", "storing", "failing"] {
        bench.reconcile(&bench.see(0, name, running("2.2.0"))).await;
    }

    let tally = weir_plan::rollout::Tally { limit: Some(1), restarting: 1, queued: 1, failed: 0, is_halted: false };
    metrics.report(move |page| crate::rollouts::report("my-ns", tally, page));

    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/weir");
    for file in ["monitoring/alerts.yaml", "monitoring/dashboard.json"] {
        let text = std::fs::read_to_string(format!("{chart}/{file}")).unwrap();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names = Vec::from_iter(words.filter_map(|word| word.strip_prefix("flink_k8soperator_")));
        assert!(names.len() > 4, "{file}");
        for name in names {
            assert!(bench.value(name, "").is_some(), "{file} names {name}");
        }
    }
}
