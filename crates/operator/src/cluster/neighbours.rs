//! Finds the other jobs that bear on a reconcile. A wrong "none" could cost a savepoint, so no stale cache may say it.

use std::time::Duration;

use kube::api::ListParams;
use tokio::time::timeout;
use weir_api::{FlinkDeployment, FlinkSessionJob};
use weir_plan::Fault;
use weir_plan::objects::{Guest, Neighbours};
use weir_plan::session_job::cluster_of;
use weir_runtime::{Kind, Store};

use super::pages::{PAGE, visit_all};
use super::{Live, fault};
use crate::controller::aside;
use crate::index;

/// A watch learns the time only from a change. In a namespace too large to list, some job's figures are always moving.
const CATCH_UP: Duration = Duration::from_secs(3);

impl<K: Kind> Live<'_, K> {
    pub(super) async fn neighbours(&self, path: &str) -> Result<Neighbours, Fault> {
        let (namespace, term) = (&self.owner.namespace, index::path(path));
        let (deployments, session_jobs) = (&self.access.deployments, self.access.session_jobs.as_ref());
        // A wrong "one" only puts a disposal off.
        let (known, known_jobs) = (
            deployments.find(namespace, &term),
            session_jobs.map(|all| all.find(namespace, &term)).unwrap_or_default(),
        );
        let mut found = Neighbours::of(known.iter().map(|it| &**it), known_jobs.iter().map(|it| &**it));
        if found.paths().next().is_none() {
            self.each_with::<FlinkDeployment>(Some(deployments), &term, |it| found.add_deployment(it)).await?;
            self.each_with::<FlinkSessionJob>(session_jobs, &term, |it| found.add_session_job(it)).await?;
        }
        Ok(found)
    }

    pub(super) async fn session_jobs(&self) -> Result<Vec<Guest>, Fault> {
        let mut ours = Vec::new();
        let note = |job: &FlinkSessionJob| {
            ours.extend((cluster_of(job, &Default::default()) == self.cluster).then(|| Guest::of(job)));
        };
        self.each_with(self.access.session_jobs.as_ref(), &self.cluster, note).await?;
        Ok(ours)
    }

    /// Shows `visit` at least the namespace's objects that now have `term`.
    async fn each_with<O: Kind>(
        &self,
        store: Option<&Store<O>>,
        term: &str,
        mut visit: impl FnMut(&O),
    ) -> Result<(), Fault> {
        let (api, namespace) = (&self.api::<O>(), &self.owner.namespace);
        if let Some(store) = store
            && let Ok(head) = api.list_metadata(&ListParams::default().limit(1)).await
            && head.metadata.remaining_item_count >= Some(PAGE.into())
            && let Some(version) = head.metadata.resource_version
            && aside(timeout(CATCH_UP, store.reach(namespace, &version))).await == Ok(true)
        {
            store.find(namespace, term).iter().for_each(|object| visit(object));
            return Ok(());
        }
        visit_all(|params| async move { api.list(&params).await }, visit).await.map_err(fault)
    }
}
