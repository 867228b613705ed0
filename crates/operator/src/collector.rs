//! Removes what no resource is left to remove: the histories of deleted jobs once their time is up, and the pods of
//! inspections that an operator or the plugin was killed in the middle of.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::{Api, DeleteParams, ObjectMeta, PostParams, Preconditions};
use kube::{Client, ResourceExt};
use tokio::sync::watch;
use tracing::debug;
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob};
use weir_core::history::{self, Subject, Upkeep};
use weir_core::inspection;
use weir_lifecycle::{Supervisor, Task};
use weir_plan::objects::InspectionPod;
use weir_runtime::{Key, Kind, Namespaces, describe};

use crate::cluster::visit_all;
use crate::election::Leadership;

const INTERVAL: Duration = Duration::from_hours(1);

pub fn start(
    client: Client,
    namespaces: watch::Receiver<Namespaces>,
    leadership: Leadership,
    supervisor: &Supervisor,
) -> Task {
    supervisor.spawn("collector", |stop| async move {
        let work = async {
            loop {
                leadership.granted().await;
                let watched = namespaces.borrow().clone();
                let pause = leadership.guard(collect(&client, watched)).await;
                tokio::time::sleep(pause.unwrap_or_default()).await;
            }
        };
        stop.run_until_cancelled(work).await;
        Ok(())
    })
}

/// Returns the pause before the next time.
async fn collect(client: &Client, watched: Namespaces) -> Duration {
    let mut pause = INTERVAL;
    for namespace in watched.each() {
        let scope = Scope { client, namespace };
        let log = |error: kube::Error| debug!("cannot collect what is left over: {}", describe(&error));
        pause = pause.min(scope.inspections().await.map_err(log).unwrap_or(INTERVAL));
        scope.histories().await.unwrap_or_else(log);
    }
    pause
}

struct Scope<'a> {
    client: &'a Client,
    /// `None` for all.
    namespace: Option<&'a str>,
}

impl Scope<'_> {
    /// Returns how long it is until one of those that are left is overdue.
    async fn inspections(&self) -> kube::Result<Duration> {
        let (mut pods, api) = (Vec::new(), &self.api::<Pod>(self.namespace));
        let note = |pod: &Pod| pods.push((InspectionPod::time_left(pod, Timestamp::now()), pod.metadata.clone()));
        visit_all(|params| async move { api.list(&params.labels(inspection::LABEL)).await }, note).await?;
        for (_, pod) in pods.iter().filter(|(left, _)| left.is_zero()) {
            self.delete::<Pod>(pod).await?;
        }
        Ok(pods.into_iter().map(|(left, _)| left).filter(|left| !left.is_zero()).fold(INTERVAL, Duration::min))
    }

    async fn histories(&self) -> kube::Result<()> {
        let mut maps = Vec::new();
        self.each::<ConfigMap>(history::LABEL, |map| maps.push(ObjectMeta { managed_fields: None, ..map.clone() }))
            .await?;
        // Read live, since another operator may share these namespaces, and its resources are in no cache of this one's.
        let mut existing = BTreeMap::new();
        for (map, subject) in maps.iter().filter_map(|map| Some((map, Subject::of_map(map)?))) {
            if !existing.contains_key(subject.kind) {
                existing.insert(subject.kind, self.resources(subject.kind).await?);
            }
            let key = Key::new(map.namespace.clone().unwrap_or_default(), subject.name);
            match history::upkeep(map, existing[subject.kind].contains(&key), Timestamp::now()) {
                Upkeep::Keep => {}
                Upkeep::Mark(orphaned) => self.mark(map, orphaned).await?,
                Upkeep::Delete => self.delete::<ConfigMap>(map).await?,
            }
        }
        Ok(())
    }

    async fn resources(&self, kind: &str) -> kube::Result<BTreeSet<Key>> {
        let mut keys = BTreeSet::new();
        let note = |resource: &ObjectMeta| keys.extend([Key::of(resource)]);
        match kind {
            "FlinkSessionJob" => self.each::<FlinkSessionJob>("", note).await?,
            "FlinkBlueGreenDeployment" => self.each::<FlinkBlueGreenDeployment>("", note).await?,
            _ => self.each::<FlinkDeployment>("", note).await?,
        }
        Ok(keys)
    }

    async fn each<K: Kind>(&self, selector: &str, mut visit: impl FnMut(&ObjectMeta)) -> kube::Result<()> {
        let api = &self.api::<K>(self.namespace);
        let list = |params: kube::api::ListParams| async move { api.list_metadata(&params.labels(selector)).await };
        visit_all(list, |object| visit(&object.metadata)).await
    }

    async fn mark(&self, seen: &ObjectMeta, orphaned: Option<Timestamp>) -> kube::Result<()> {
        let api = self.api::<ConfigMap>(seen.namespace.as_deref());
        let found = api.get_opt(seen.name.as_deref().unwrap_or_default()).await?;
        let Some(mut map) = found.filter(|map| map.metadata.resource_version == seen.resource_version) else {
            return Ok(());
        };
        history::mark(&mut map.metadata, orphaned);
        unless_overtaken(api.replace(&map.name_any(), &PostParams::default(), &map).await)
    }

    /// Only as it was seen, since a resource that has come back may have written to it.
    async fn delete<K: Kind>(&self, seen: &ObjectMeta) -> kube::Result<()> {
        let unchanged = Preconditions { uid: seen.uid.clone(), resource_version: seen.resource_version.clone() };
        let (api, params) =
            (self.api::<K>(seen.namespace.as_deref()), DeleteParams::background().preconditions(unchanged));
        unless_overtaken(api.delete(seen.name.as_deref().unwrap_or_default(), &params).await)
    }

    fn api<K: Kind>(&self, namespace: Option<&str>) -> Api<K> {
        namespace
            .map_or_else(|| Api::all(self.client.clone()), |namespace| Api::namespaced(self.client.clone(), namespace))
    }
}

fn unless_overtaken<T>(outcome: kube::Result<T>) -> kube::Result<()> {
    match outcome {
        Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => Ok(()),
        outcome => outcome.map(drop),
    }
}
