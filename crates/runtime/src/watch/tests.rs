use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};

use super::*;
use crate::testing::{ApiServer, alive_tasks, eventually};

const MAPS: &str = "configmaps";

fn map(namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({
        "namespace": namespace, "name": name, "labels": {"name": name}, "managedFields": [{}],
    });
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

fn only(names: &[&str]) -> Namespaces {
    Namespaces::Only(names.iter().map(ToString::to_string).collect())
}

async fn cluster(namespaces: Namespaces) -> (ApiServer, watch::Sender<Namespaces>, Watches) {
    let server = ApiServer::start().await;
    let (sender, receiver) = watch::channel(namespaces);
    let watches = Watches::new(server.client(), receiver, Supervisor::default());
    (server, sender, watches)
}

fn has(store: &Store<ConfigMap>, namespace: &str, name: &str) -> bool {
    store.get(&Key::new(namespace, name)).is_some()
}

#[tokio::test]
async fn the_store_holds_what_is_selected_without_managed_fields() {
    let (server, _, watches) = cluster(Namespaces::All).await;
    server.put(MAPS, map("a", "wanted", json!({})));
    server.put(MAPS, map("a", "other", json!({})));
    server.put(MAPS, map("b", "wanted", json!({})));

    let (store, watch) = watches.cache::<ConfigMap>(Some("name=wanted"), |_| {});
    watch.listed().await.unwrap();

    assert!(!has(&store, "a", "other"));
    assert_eq!(store.get(&Key::new("a", "wanted")).unwrap().metadata.managed_fields, None);
    assert!(!store.reach("a", "0").await, "a selector leaves objects out");
}

#[tokio::test]
async fn a_store_reaches_a_version_only_with_all_that_came_before() {
    let (server, namespaces, watches) = cluster(only(&["a", "b"])).await;
    let (store, watch) = watches.cache::<ConfigMap>(None, |_| {});
    watch.listed().await.unwrap();
    assert!(!store.reach("c", "0").await, "it is not watched");

    let mut reached = std::pin::pin!(store.reach("a", "2"));
    server.put(MAPS, map("a", "first", json!({})));
    server.put(MAPS, map("b", "second", json!({})));
    eventually("both", || has(&store, "a", "first") && has(&store, "b", "second")).await;
    assert!(futures::poll!(&mut reached).is_pending(), "another namespace's watch proves nothing");
    server.put(MAPS, map("a", "third", json!({})));
    assert!(reached.await && has(&store, "a", "third"));

    namespaces.send_replace(only(&["b"]));
    assert!(!store.reach("a", "9").await);
}

#[tokio::test]
async fn an_unreadable_object_harms_only_itself() {
    let (server, _, watches) = cluster(Namespaces::All).await;
    server.put(MAPS, map("a", "born-bad", json!(7)));
    server.put(MAPS, map("a", "turns-bad", json!({})));
    let (store, watch) = watches.cache::<ConfigMap>(None, |_| {});
    watch.listed().await.unwrap();
    assert!(has(&store, "a", "turns-bad") && !has(&store, "a", "born-bad"));

    server.put(MAPS, map("a", "turns-bad", json!(7)));
    server.put(MAPS, map("a", "born-bad", json!({})));

    eventually("the corrected object", || has(&store, "a", "born-bad")).await;
    assert!(!has(&store, "a", "turns-bad"));
    assert_eq!(watches.failing(), None);
    assert!(!store.reach("a", "0").await && store.reach("b", "0").await);

    server.remove(MAPS, "a", "turns-bad");
    assert!(store.reach("a", "5").await);
}

#[tokio::test]
async fn watches_follow_the_namespaces() {
    let (server, namespaces, watches) = cluster(only(&["a", "b"])).await;
    for namespace in ["a", "b", "c"] {
        server.put(MAPS, map(namespace, "x", json!({})));
    }
    let changes = Arc::new(Mutex::new(Vec::new()));
    let changed = changes.clone();
    let (store, watch) = watches.cache::<ConfigMap>(None, move |key| changed.lock().unwrap().push(key.clone()));
    watch.listed().await.unwrap();
    assert!(has(&store, "a", "x") && !has(&store, "c", "x"));

    namespaces.send_replace(only(&["b", "c"]));
    eventually("the new namespace", || has(&store, "c", "x")).await;
    assert!(!has(&store, "a", "x"));
    assert_eq!(changes.lock().unwrap().iter().filter(|key| key.namespace == "b").count(), 1);
    eventually("one watch per namespace", || server.open_watches() == 2).await;

    namespaces.send_replace(Namespaces::All);
    eventually("everything", || has(&store, "a", "x") && server.open_watches() == 1).await;
}

#[tokio::test]
async fn a_deletion_during_a_gap_is_noticed() {
    let (server, _, watches) = cluster(Namespaces::All).await;
    server.put(MAPS, map("a", "goes", json!({})));
    server.put(MAPS, map("a", "stays", json!({})));
    let (changes, gaps) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(0)));
    let (changed, gap) = (changes.clone(), gaps.clone());
    let (store, _cache) = watches.cache::<ConfigMap>(None, move |key| changed.lock().unwrap().push(key.to_string()));
    let _notify = watches.notify::<ConfigMap>(None, move |change| {
        *gap.lock().unwrap() += i32::from(matches!(change, Change::Anything { .. }));
    });
    eventually("both watches", || server.open_watches() == 2).await;

    server.expire_watches();
    server.remove(MAPS, "a", "goes");

    eventually("the deletion", || !has(&store, "a", "goes")).await;
    eventually("word of the gap", || *gaps.lock().unwrap() == 2).await;
    assert_eq!(*changes.lock().unwrap(), ["a/goes", "a/stays", "a/goes"]);
}

#[tokio::test]
async fn a_refused_watch_is_reported_and_recovers() {
    let (server, _, watches) = cluster(only(&["a"])).await;
    server.refuse(MAPS, Some(403));
    let (_, watch) = watches.cache::<ConfigMap>(None, |_| {});

    let error = watch.listed().await.unwrap_err().to_string();
    assert_eq!(error, "cannot watch configmaps in namespace a: Forbidden (403)");
    assert_eq!((watches.failing(), watches.hopeless()), (Some(error), None));

    server.refuse(MAPS, None);
    eventually("recovery", || watches.failing().is_none()).await;
}

#[tokio::test]
async fn closing_drops_the_watches_and_leaves_no_task() {
    let (server, _namespaces, watches) = cluster(only(&["a", "b"])).await;
    let (_, cache) = watches.cache::<ConfigMap>(None, |_| {});
    let notify = watches.notify::<ConfigMap>(None, |_| {});
    eventually("four watches", || server.open_watches() == 4).await;

    cache.close().await.unwrap();
    notify.close().await.unwrap();

    eventually("no watch", || server.open_watches() == 0).await;
    drop(watches);
    eventually("no task but the API server's", || alive_tasks() == 1).await;
}
