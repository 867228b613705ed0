//! Carries out steps.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use kube::ResourceExt;
use kube::api::{Api, DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::json;
use weir_api::{FlinkDeployment, FlinkStateSnapshot};
use weir_core::flink::{Submission, SubmitError};
use weir_core::render::{self, names};
use weir_flink::Rest;
use weir_plan::{Endpoint, Fault, FlinkStep, Step};
use weir_runtime::Kind;

use super::{Live, changed_or_gone, code, fault};
use crate::controller::aside;

impl<K: Kind> Live<'_, K> {
    pub(super) async fn carry_out(&mut self, step: &Step) -> Result<(), Fault> {
        let name = &self.owner.name;
        match step {
            Step::AddFinalizer => self.set_finalizer(true).await,
            Step::RemoveFinalizer => self.set_finalizer(false).await,
            Step::CreateJobManager(blueprint) => self.create_job_manager(blueprint).await,
            Step::CreateDependents { blueprint, job_manager_uid } => {
                self.create_dependents(blueprint, job_manager_uid, None).await
            }
            Step::RestoreObjects { blueprint, job_manager_uid, titles } => {
                self.create_dependents(blueprint, job_manager_uid, Some(titles)).await
            }
            Step::ForbidStart { uid } => {
                let mut map = self.api::<ConfigMap>().get(&names::config_map(name)).await.map_err(changed_or_gone)?;
                if map.uid().as_ref() != Some(uid) {
                    return Err(Fault::Conflict);
                }
                render::forbid_start(&mut map);
                put(&self.api(), &map).await
            }
            Step::Fence => self.fence().await,
            Step::Unfence => self.unfence().await,
            Step::OpenGate { id, savepoint } => self.open_gate(id, savepoint).await,
            Step::Scale { role, resource_version, replicas } => {
                let patch =
                    json!({ "metadata": { "resourceVersion": resource_version }, "spec": { "replicas": replicas } });
                let (name, params) = (self.workload_name(*role), PatchParams::default());
                self.api::<Deployment>()
                    .patch_metadata(&name, &params, &Patch::Merge(patch))
                    .await
                    .map(drop)
                    .map_err(changed_or_gone)
            }
            Step::Delete { role, uid, foreground } => {
                let params = if *foreground { DeleteParams::foreground() } else { DeleteParams::background() };
                delete(&self.api::<Deployment>(), &self.workload_name(*role), uid, params).await
            }
            Step::DeleteConfigMap { uid } => {
                delete(&self.api::<ConfigMap>(), &names::config_map(name), uid, DeleteParams::background()).await
            }
            Step::CreateTrialPod(pod) => self.create_trial_pod(pod).await,
            Step::CreateInspection(inspection) => self.create_inspection(inspection).await,
            Step::DeleteTrialPod { name, uid } | Step::DeleteInspection { name, uid } => {
                self.delete_pod(name, uid).await
            }
            Step::PutHistory(map) => self.put_history(map).await,
            Step::DeleteHa(config) => self.delete_ha(config).await,
            Step::RemoveJobGraphs(config) => self.remove_job_graphs(config).await,
            Step::ReleaseLease => self.release_lease().await,
            Step::PutIngress(ingress) => put(&self.api(), &**ingress).await,
            Step::PutAutoscalerState(map) => put(&self.api(), &**map).await,
            Step::DeleteIngress { uid } => delete(&self.api::<Ingress>(), name, uid, DeleteParams::background()).await,
            Step::CreateBudget(budget) => self.create_budget(budget).await,
            Step::DeleteBudget { uid } => self.delete_budget(uid).await,
            Step::PutSide(side) => {
                let (api, params) = (self.api::<FlinkDeployment>(), PostParams::default());
                match side.metadata.resource_version {
                    Some(_) => api.replace(&side.name_any(), &params, side).await.map(drop).map_err(changed_or_gone),
                    None => api.create(&params, side).await.map(drop).map_err(fault),
                }
            }
            Step::DeleteSide { name, uid } => {
                delete(&self.api::<FlinkDeployment>(), name, uid, DeleteParams::background()).await
            }
            Step::CreateSnapshot(snapshot) => self.create_snapshot(snapshot).await,
            Step::DeleteSnapshot { name, uid } => {
                delete(&self.api::<FlinkStateSnapshot>(), name, uid, DeleteParams::background()).await
            }
            Step::Label(labels) => self.label(labels).await,
            Step::Submit(endpoint, submission) => {
                let (shared, cluster) = (&self.access.shared, self.key(&endpoint.cluster));
                shared.in_line(cluster, self.submit(endpoint, submission)).await.map_err(|error| match error {
                    SubmitError::NotSubmitted(cause) => Fault::Refused(cause),
                    SubmitError::Unknown(cause) => Fault::Failed(cause),
                })
            }
            Step::Flink(endpoint, step) => {
                let rest = match step {
                    FlinkStep::Dispose { .. } => self.one_job_manager(endpoint).await?,
                    _ => self.rest(endpoint).into_owned(),
                };
                aside(tell_flink(&rest, step)).await
            }
        }
    }

    async fn submit(&mut self, endpoint: &Endpoint, submission: &Submission) -> Result<(), SubmitError> {
        let (download, operator) = (self.next_jar.take(), self.operator.global());
        let jar = aside(self.rest(endpoint).fetch_jar(submission, operator, download)).await?;
        let rest = self.one_job_manager(endpoint).await;
        let rest = rest.map_err(|fault| SubmitError::NotSubmitted(format!("cannot reach a JobManager: {fault}")))?;
        aside(rest.submit(submission, operator, jar)).await
    }
}

/// Replaces the version that was seen or, if none was, creates the object.
pub(super) async fn put<O: Kind>(api: &Api<O>, object: &O) -> Result<(), Fault> {
    match object.resource_version() {
        Some(_) => {
            api.replace(&object.name_any(), &PostParams::default(), object).await.map(drop).map_err(changed_or_gone)
        }
        None => api.create(&PostParams::default(), object).await.map(drop).map_err(fault),
    }
}

/// Deletes exactly the object that was seen. That it has gone already is no failure.
pub(super) async fn delete<O>(api: &Api<O>, name: &str, uid: &str, params: DeleteParams) -> Result<(), Fault>
where
    O: Clone + std::fmt::Debug + serde::de::DeserializeOwned,
{
    let params = params.preconditions(Preconditions { uid: Some(uid.into()), resource_version: None });
    match api.delete(name, &params).await {
        Err(error) if code(&error) != Some(404) => Err(fault(error)),
        _ => Ok(()),
    }
}

async fn tell_flink(rest: &Rest, step: &FlinkStep) -> Result<(), Fault> {
    let sent = match step {
        FlinkStep::Stop { job, request, drain } => rest.stop(job, request, *drain).await,
        FlinkStep::Cancel { job } => rest.cancel(job).await,
        FlinkStep::Savepoint { job, request } => rest.savepoint(job, request).await,
        FlinkStep::Checkpoint { job, trigger_id, type_ } => rest.checkpoint(job, trigger_id, *type_).await,
        FlinkStep::Dispose { path } => rest.dispose_savepoint(path).await,
        FlinkStep::Rescale { job, requirements } => rest.set_requirements(job, requirements).await,
    };
    sent.map_err(|error| Fault::Failed(error.to_string()))
}
