//! Caches of the resources that one under review may refer to.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use kube::{Api, Client};
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJob, FlinkStateSnapshot, JobKind};
use weir_core::validate::admission::{self, Found};
use weir_lifecycle::Resource;
use weir_runtime::{Key, Kind, Store, Watch, Watches};

use crate::upkeep::plain;

/// Well inside the ten seconds that the API server gives a review.
const READ_TIMEOUT: Duration = Duration::from_secs(2);

/// Owns the caches: one watch per watched namespace, started and stopped as the namespaces change.
pub(crate) struct Informers {
    deployments: Watch,
    session_jobs: Watch,
    snapshots: Option<Watch>,
    lookup: Lookup,
}

impl Informers {
    pub fn start(watches: &Watches, client: Client, has_snapshots: bool) -> Self {
        let (deployment_cache, deployments) = Cache::start(watches, client.clone());
        let (session_job_cache, session_jobs) = Cache::start(watches, client);
        let (snapshot_cache, snapshots) = has_snapshots.then(|| watches.cache(None, |_| {})).unzip();
        session_job_cache.store.index_by(|job: &FlinkSessionJob| Vec::from_iter(job.spec.deployment_name.clone()));
        if let Some(cache) = &snapshot_cache {
            cache.index_by(|it: &FlinkStateSnapshot| {
                it.spec.job_reference.iter().flat_map(|job| job.name.clone()).collect()
            });
        }
        let lookup =
            Lookup { deployments: deployment_cache, session_jobs: session_job_cache, snapshots: snapshot_cache };
        Self { deployments, session_jobs, snapshots, lookup }
    }

    /// A watch that fails logs and retries, and lookups go live. To give up would block every other namespace too.
    pub fn listed(&self) -> impl Future<Output = ()> + use<> {
        let watches = [&self.deployments, &self.session_jobs].into_iter().chain(&self.snapshots);
        let lists: Vec<_> = watches.map(Watch::listed).collect();
        async {
            for list in lists {
                list.await.ok();
            }
        }
    }

    pub fn lookup(&self) -> Lookup {
        self.lookup.clone()
    }
}

impl Resource for Informers {
    async fn close(self) -> anyhow::Result<()> {
        let snapshots = match self.snapshots {
            Some(watch) => watch.close().await,
            None => Ok(()),
        };
        snapshots.and(self.session_jobs.close().await).and(self.deployments.close().await)
    }
}

#[derive(Clone)]
pub(crate) struct Lookup {
    deployments: Cache<FlinkDeployment>,
    session_jobs: Cache<FlinkSessionJob>,
    snapshots: Option<Store<FlinkStateSnapshot>>,
}

impl Lookup {
    pub fn within<'a>(&'a self, namespace: &'a str) -> impl admission::Lookup {
        Namespaced(self, namespace)
    }

    pub fn deployment(&self, namespace: &str, name: &str) -> Option<Arc<FlinkDeployment>> {
        self.deployments.cached(namespace, name)
    }

    pub fn session_jobs(&self, namespace: &str, cluster: &str) -> Vec<Arc<FlinkSessionJob>> {
        self.session_jobs.store.find(namespace, cluster)
    }

    /// `None` without their CRD.
    pub fn snapshots(&self, namespace: &str, job: &str) -> Option<Vec<Arc<FlinkStateSnapshot>>> {
        Some(self.snapshots.as_ref()?.find(namespace, job))
    }
}

struct Namespaced<'a>(&'a Lookup, &'a str);

impl admission::Lookup for Namespaced<'_> {
    fn knows_deployment(&self, name: &str) -> bool {
        self.0.deployment(self.1, name).is_some()
    }

    fn snapshots(&self, job: &str) -> Vec<Arc<FlinkStateSnapshot>> {
        self.0.snapshots(self.1, job).unwrap_or_default()
    }

    async fn cluster(&self, name: &str, live: bool) -> Found<FlinkDeploymentSpec> {
        let Self(Lookup { deployments, .. }, namespace) = self;
        let found = if live { deployments.live(namespace, name).await } else { deployments.get(namespace, name).await };
        found.map(|cluster| cluster.spec.clone())
    }

    async fn has_job(&self, kind: JobKind, name: &str) -> Found<bool> {
        let Self(Lookup { deployments, session_jobs, .. }, namespace) = self;
        match kind {
            JobKind::FlinkDeployment => deployments.get(namespace, name).await.map(|it| it.spec.job.is_some()),
            JobKind::FlinkSessionJob => session_jobs.get(namespace, name).await.map(|it| it.spec.job.is_some()),
        }
    }
}

#[derive(Clone)]
struct Cache<K> {
    client: Client,
    store: Store<K>,
}

impl<K: Kind> Cache<K> {
    fn start(watches: &Watches, client: Client) -> (Self, Watch) {
        let (store, watch) = watches.cache(None, |_| {});
        (Self { client, store }, watch)
    }

    /// An absence is confirmed by a live read, since two resources applied together outrun any cache.
    async fn get(&self, namespace: &str, name: &str) -> Found<Arc<K>> {
        match self.cached(namespace, name) {
            Some(cached) => Found::Yes(cached),
            None => self.live(namespace, name).await,
        }
    }

    fn cached(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.store.get(&Key::new(namespace, name))
    }

    async fn live(&self, namespace: &str, name: &str) -> Found<Arc<K>> {
        if !weir_runtime::is_name(namespace) || !weir_runtime::is_name(name) {
            return Found::No;
        }
        let api = Api::namespaced(self.client.clone(), namespace);
        let read = tokio::time::timeout(READ_TIMEOUT, api.get_opt(name)).await;
        match read.context("the API server did not answer").and_then(|read| read.map_err(plain)) {
            Ok(found) => found.map_or(Found::No, |found| Found::Yes(Arc::new(found))),
            Err(error) => {
                tracing::warn!("cannot look up the {} {namespace}/{name}: {error:#}", K::kind(&()));
                Found::Unknown
            }
        }
    }
}
