//! Creates a cluster's objects. They travel as plain JSON, so that pod fields newer than this build survive.

use futures::future::try_join_all;
use kube::ResourceExt;
use kube::api::{Api, ApiResource, DeleteParams, DynamicObject, GroupVersionKind, PostParams};
use serde_json::Value;
use weir_core::render::{self, Cluster};
use weir_plan::{Blueprint, Fault};
use weir_runtime::Kind;

use super::apply::delete;
use super::{Live, changed_or_gone, code, fault};

impl<K: Kind> Live<'_, K> {
    pub(super) async fn create_job_manager(&self, blueprint: &Blueprint) -> Result<(), Fault> {
        let (api, deployment) = self.dynamic(self.render(blueprint)?.job_manager)?;
        api.create(&PostParams::default(), &deployment).await.map(drop).map_err(fault)
    }

    /// All of them, or `only` those with these titles.
    pub(super) async fn create_dependents(
        &self,
        blueprint: &Blueprint,
        job_manager_uid: &str,
        only: Option<&[String]>,
    ) -> Result<(), Fault> {
        let Cluster { mut dependents, task_managers, .. } = self.render(blueprint)?;
        dependents.iter_mut().for_each(|dependent| render::adopt(dependent, &self.owner.name, job_manager_uid));
        // The ConfigMaps let the job start, so they wait until it is sure to be reachable.
        let wanted =
            dependents.into_iter().chain(task_managers).filter(|it| only.is_none_or(|only| only.contains(&title(it))));
        let (maps, others) = wanted.partition(|it| it["kind"] == "ConfigMap");
        for objects in [others, maps] as [Vec<Value>; 2] {
            try_join_all(objects.into_iter().map(|object| self.ensure(object))).await?;
        }
        Ok(())
    }

    pub(super) async fn missing_objects(&self, blueprint: &Blueprint) -> Result<Vec<String>, Fault> {
        // What no longer renders, as after a change of the operator's defaults, cannot be put back either.
        let Ok(cluster) = self.render(blueprint) else {
            return Ok(Vec::new());
        };
        // One at a time: after a start every cluster is checked, and each call in flight takes a connection.
        let mut missing = Vec::new();
        for object in cluster.dependents.into_iter().chain(cluster.task_managers) {
            missing.extend(self.title_if_missing(object).await?);
        }
        Ok(missing)
    }

    async fn title_if_missing(&self, object: Value) -> Result<Option<String>, Fault> {
        let (title, is_secret) = (title(&object), object["kind"] == "Secret");
        let (api, object) = self.dynamic(object)?;
        let is_missing = match is_secret {
            // The operator may not read Secrets.
            true => api.create(&PostParams { dry_run: true, ..Default::default() }, &object).await.is_ok(),
            false => api.get_metadata_opt(&object.name_any()).await.map_err(fault)?.is_none(),
        };
        Ok(is_missing.then_some(title))
    }

    /// Creates `object`, unless an earlier attempt has. One that the last cluster left behind is replaced.
    async fn ensure(&self, object: Value) -> Result<(), Fault> {
        let (api, object) = self.dynamic(object)?;
        match api.create(&PostParams::default(), &object).await {
            Err(error) if code(&error) == Some(409) => {}
            created => return created.map(drop).map_err(fault),
        }
        let name = object.name_any();
        let existing = match api.get_metadata(&name).await {
            // The operator may not read Secrets, so it cannot tell this cluster's from one that is about to be collected.
            Err(error) if code(&error) == Some(403) => {
                api.delete(&name, &DeleteParams::background()).await.map_err(changed_or_gone)?;
                return api.create(&PostParams::default(), &object).await.map(drop).map_err(fault);
            }
            existing => existing.map_err(changed_or_gone)?,
        };
        if existing.owner_references().iter().any(|it| object.owner_references().iter().any(|own| own.uid == it.uid)) {
            return Ok(());
        }
        let kind = object.types.map(|types| types.kind).unwrap_or_default();
        if existing.labels().get("app") != Some(&self.owner.name) {
            return Err(Fault::Failed(format!("{kind} {name} exists, and belongs to something else")));
        }
        if existing.metadata.deletion_timestamp.is_some() {
            return Err(Fault::Failed(format!("the old {kind} {name} is still being deleted")));
        }
        delete(&api, &name, &existing.uid().unwrap_or_default(), DeleteParams::background()).await?;
        Err(Fault::Conflict)
    }

    fn render(&self, blueprint: &Blueprint) -> Result<Cluster, Fault> {
        render::cluster(&self.operator, &self.owner, &blueprint.spec, &blueprint.launch)
            .map_err(|error| Fault::Failed(error.to_string()))
    }

    pub(super) fn dynamic(&self, object: Value) -> Result<(Api<DynamicObject>, DynamicObject), Fault> {
        let unusable = |error: &dyn std::error::Error| Fault::Failed(format!("a rendered object is unusable: {error}"));
        let object: DynamicObject = serde_json::from_value(object).map_err(|error| unusable(&error))?;
        let kind =
            GroupVersionKind::try_from(object.types.clone().unwrap_or_default()).map_err(|error| unusable(&error))?;
        let api =
            Api::namespaced_with(self.access.client.clone(), &self.owner.namespace, &ApiResource::from_gvk(&kind));
        Ok((api, object))
    }
}

fn title(object: &Value) -> String {
    let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default());
    format!("{kind} {name}")
}
