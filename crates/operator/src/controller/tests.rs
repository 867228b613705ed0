use std::sync::Mutex;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use serde_json::json;
use tokio::sync::{Semaphore, watch};
use weir_runtime::Namespaces;
use weir_runtime::testing::{ApiServer, alive_tasks, eventually};

use super::*;

/// Each reconcile waits for a permit. A resource named `bug` then panics, and `hung` waits for a JobManager.
struct Gated {
    permits: Semaphore,
    begun: Mutex<Vec<String>>,
    ended: Mutex<Vec<String>>,
}

impl Reconciler for Arc<Gated> {
    type Resource = ConfigMap;
    type Memory = ();

    async fn reconcile(&self, resource: Arc<ConfigMap>, (): &mut (), _: Related) -> Outcome<ConfigMap> {
        self.begun.lock().unwrap().push(resource.name_any());
        if resource.name_any().starts_with("hung") {
            aside(std::future::pending::<()>()).await;
        }
        self.permits.acquire().await.unwrap().forget();
        assert_ne!(resource.name_any(), "bug");
        self.ended.lock().unwrap().push(resource.name_any());
        Outcome::after(None)
    }
}

impl Gated {
    async fn has_begun(&self, reconciles: usize) {
        eventually("reconciles to begin", || self.begun.lock().unwrap().len() >= reconciles).await;
    }
}

fn config(settings: &[(&str, &str)]) -> FlinkConfig {
    let mut config = FlinkConfig::default();
    settings.iter().for_each(|(key, value)| config.set(format!("kubernetes.operator.{key}"), value));
    config
}

/// A controller over a cache that holds `names`. Its task is the only one left running.
async fn controller(names: &[&str], settings: &[(&str, &str)]) -> (Controller, Arc<Gated>, Notifier) {
    let server = ApiServer::start().await;
    for name in names {
        server.put("configmaps", json!({"metadata": {"namespace": "ns", "name": name}}));
    }
    let supervisor = Supervisor::default();
    let watches = Watches::new(server.client(), watch::channel(Namespaces::All).1, supervisor.clone());
    let (inbox, watch) = Inbox::watch(&watches, None);
    watch.listed().await.unwrap();
    drop((watch, watches, server));
    eventually("the set-up to end", || alive_tasks() == 0).await;

    let (begun, ended) = Default::default();
    let gated = Arc::new(Gated { permits: Semaphore::new(0), begun, ended });
    let (notifier, limits) = (inbox.notifier(), Limits::read(&config(settings)).unwrap());
    (Controller::start(gated.clone(), inbox, &limits, &supervisor), gated, notifier)
}

#[tokio::test]
async fn closing_finishes_the_reconciles_in_flight_and_begins_no_more() {
    let (controller, gated, _) = controller(&["a", "b", "c"], &[("reconcile.parallelism", "2")]).await;
    gated.has_begun(2).await;

    let (closed, ()) = tokio::join!(biased; controller.close(), async { gated.permits.add_permits(9) });

    closed.unwrap();
    assert_eq!(*gated.begun.lock().unwrap(), ["a", "b"]);
    assert_eq!(gated.ended.lock().unwrap().len(), 2);
    assert_eq!(alive_tasks(), 0);
}

#[tokio::test]
async fn the_first_controller_to_close_starts_the_drain_of_all() {
    let (busy, gated, _) = controller(&["a"], &[("termination.timeout", "10ms")]).await;
    gated.has_begun(1).await;
    let (sender, notices) = mpsc::unbounded_channel();
    let inbox = Inbox { store: Store::default(), notices, notifier: Notifier(sender) };
    let limits = Limits { closing: busy.closing.clone(), ..Limits::read(&config(&[])).unwrap() };

    Controller::start(gated.clone(), inbox, &limits, &Supervisor::default()).close().await.unwrap();

    eventually("the other's reconcile to be abandoned", || alive_tasks() == 1).await;
    busy.close().await.unwrap();
}

#[tokio::test]
async fn a_reconcile_that_hangs_is_abandoned() {
    let (controller, gated, _) = controller(&["a"], &[("termination.timeout", "10ms")]).await;
    gated.has_begun(1).await;
    controller.close().await.unwrap();
    assert!(gated.ended.lock().unwrap().is_empty());
    assert_eq!(alive_tasks(), 0);
}

#[tokio::test]
async fn a_panic_is_retried_and_harms_nothing_else() {
    let settings = [("reconcile.parallelism", "1"), ("retry.initial.interval", "1ms")];
    let (controller, gated, notifier) = controller(&["bug", "fine"], &settings).await;
    gated.permits.add_permits(1000);
    gated.has_begun(4).await;
    notifier.notify(Key::new("ns", "fine"));
    eventually("the second reconcile", || gated.ended.lock().unwrap().len() == 2).await;
    controller.close().await.unwrap();
}

#[tokio::test]
async fn reconciles_that_wait_for_a_job_manager_leave_their_permits_to_others() {
    let settings = [("reconcile.parallelism", "1"), ("termination.timeout", "10ms")];
    let (controller, gated, _) = controller(&["hung-1", "hung-2", "well"], &settings).await;
    gated.permits.add_permits(1);
    eventually("the healthy resource's reconcile", || *gated.ended.lock().unwrap() == ["well"]).await;
    controller.close().await.unwrap();
}

#[test]
fn parallelism_is_positive_or_unlimited() {
    let read = |value| Limits::read(&config(&[("reconcile.parallelism", value)]));
    assert_eq!(read("-1").unwrap().parallelism, usize::MAX);
    assert!(read("0").is_err() && read("-2").is_err());
}
