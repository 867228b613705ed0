//! Answers queries, from the source unless the query allows a cache.

use std::sync::Arc;

use jiff::tz::TimeZone;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use k8s_openapi::api::networking::v1::Ingress;
use kube::ResourceExt;
use kube::api::LogParams;
use weir_core::flink::RestError;
use weir_core::render::{self, Role, names};
use weir_flink::Rest;
use weir_plan::objects::{Configuration, Log, Workload};
use weir_plan::{Answer, Fault, FlinkAnswer, FlinkQuery, Query, Turn};
use weir_runtime::Kind;

use super::{Live, fault};
use crate::controller::aside;
use crate::index;

const LOG_LINES: i64 = 300;
const LOG_BYTES: i64 = 256 * 1024;

impl<K: Kind> Live<'_, K> {
    pub(super) async fn answer(&self, query: &Query) -> Result<Answer, Fault> {
        let name = &self.cluster;
        Ok(match query {
            Query::Workload(role) => {
                let deployment = self.api::<Deployment>().get_opt(&self.workload_name(*role)).await.map_err(fault)?;
                Answer::Workload(deployment.map(|deployment| Workload::new(&deployment, &self.owner.uid)))
            }
            Query::Pods(source) => Answer::Pods(self.access.shared.pods(self.api(), self.key(name), *source).await?),
            Query::ConfigMap => {
                let map = self.api::<ConfigMap>().get_metadata_opt(&names::config_map(name)).await.map_err(fault)?;
                Answer::ConfigMap(map.filter(|map| map.labels().get("app") == Some(name)).map(|map| Configuration {
                    uid: map.uid().unwrap_or_default(),
                    forbids_start: render::forbids_start(&map.metadata),
                }))
            }
            Query::MountFailure { pod } => Answer::MountFailure(self.mount_failure(pod).await),
            // Between a crash and the next start, the kubelet may count the failed container as either.
            Query::CrashLog { pod } => Answer::CrashLog(self.log(pod, &[true, false]).await),
            Query::Log { pod } => Answer::Log(self.log(pod, &[false]).await),
            Query::MissingObjects(blueprint) => Answer::MissingObjects(self.missing_objects(blueprint).await?),
            Query::Ha { store, job } => Answer::Ha(self.ha_contents(store.config(), job.as_deref()).await?),
            Query::Ingress => Answer::Ingress(self.api::<Ingress>().get_opt(name).await.map_err(fault)?.map(Box::new)),
            Query::Budgets => Answer::Budgets(self.budgets().await?),
            Query::SessionJobs => Answer::SessionJobs(self.session_jobs().await?),
            Query::AutoscalerState => self.autoscaler_state(&self.owner.name).await?,
            Query::AutoscalerStateOf(name) => self.autoscaler_state(name).await?,
            Query::DryRun(spec) => Answer::DryRun(self.dry_run(spec).await),
            Query::TrialPods(source) => Answer::TrialPods(self.trial_pods(*source).await?),
            Query::Inspections(source) => Answer::Inspections(self.inspections(*source).await?),
            Query::Report { pod } => Answer::Report(self.report(pod).await),
            Query::History(name) => Answer::History(self.history(name).await),
            Query::Jar { uri, config } => Answer::Jar(self.fetch_jar(uri, config)),
            Query::LastException => Answer::LastException(self.last_exception().await),
            Query::Deployment(name) => Answer::Deployment(self.named(name).await?),
            Query::SessionJob(name) => Answer::SessionJob(self.named(name).await?),
            Query::SnapshotsOf(job) => Answer::Snapshots(self.snapshots(job)),
            Query::SnapshotsAt(path) => Answer::Snapshots(self.snapshots(&index::path(path))),
            Query::Neighbours(path) => Answer::Neighbours(self.neighbours(path).await?),
            Query::TimeZone => Answer::TimeZone(TimeZone::system()),
            Query::Turn(request) => Answer::Turn(match self.member {
                Some(member) => {
                    let rollouts = &self.access.rollouts;
                    rollouts.ask(member(rollouts, self.planned_from), *request).await.map_err(fault)?
                }
                None => Turn::Unlimited,
            }),
            Query::Flink(endpoint, FlinkQuery::Jobs) if self.is_guest => {
                let (rest, cluster) = (self.rest(endpoint), self.key(&endpoint.cluster));
                Answer::Flink(aside(self.access.shared.jobs(&rest, cluster)).await.map(FlinkAnswer::Jobs))
            }
            Query::Flink(endpoint, query) => Answer::Flink(aside(ask_flink(&self.rest(endpoint), query)).await),
        })
    }

    async fn autoscaler_state(&self, owner: &str) -> Result<Answer, Fault> {
        let map = self.api().get_opt(&names::autoscaler_state(owner)).await.map_err(fault)?;
        Ok(Answer::AutoscalerState(map.map(Box::new)))
    }

    /// The object that a user's text names, if there is one.
    pub async fn named<O: Kind>(&self, name: &str) -> Result<Option<Arc<O>>, Fault> {
        if !weir_runtime::is_name(name) {
            return Ok(None);
        }
        Ok(self.api().get_opt(name).await.map_err(fault)?.map(Arc::new))
    }

    pub(super) fn workload_name(&self, role: Role) -> String {
        match role {
            Role::JobManager => self.cluster.clone(),
            Role::TaskManager => names::task_manager_deployment(&self.cluster),
        }
    }

    /// The first log to be had, of the previous container or the present one. Empty if there is none.
    async fn log(&self, pod: &str, previous: &[bool]) -> Log {
        for &previous in previous {
            let params = LogParams {
                container: Some(names::MAIN_CONTAINER.into()),
                previous,
                tail_lines: Some(LOG_LINES),
                limit_bytes: Some(LOG_BYTES),
                ..Default::default()
            };
            if let Ok(log) = self.api::<Pod>().logs(pod, &params).await
                && log.lines().nth(1).is_some()
            {
                return Log::new(&log);
            }
        }
        Log::default()
    }
}

async fn ask_flink(rest: &Rest, query: &FlinkQuery) -> Result<FlinkAnswer, RestError> {
    Ok(match query {
        FlinkQuery::Release => FlinkAnswer::Release(rest.release().await?),
        FlinkQuery::Registered => FlinkAnswer::Registered(rest.task_managers().await?),
        FlinkQuery::TaskManagers => FlinkAnswer::TaskManagers(rest.task_manager_names().await?),
        FlinkQuery::AtGate => FlinkAnswer::AtGate(rest.is_at_gate().await?),
        FlinkQuery::Jobs => FlinkAnswer::Jobs(rest.jobs().await?),
        FlinkQuery::Failure(job) => FlinkAnswer::Failure(rest.failure(job).await?),
        FlinkQuery::Batch(job) => FlinkAnswer::Batch(rest.is_batch(job).await?),
        FlinkQuery::Exceptions(job) => FlinkAnswer::Exceptions(rest.exceptions(job).await?),
        FlinkQuery::Checkpoints(job) => FlinkAnswer::Checkpoints(rest.checkpoints(job).await?),
        FlinkQuery::FinalCheckpoints(job) => FlinkAnswer::Checkpoints(rest.final_checkpoints(job).await?),
        FlinkQuery::Checkpointing(job) => FlinkAnswer::Checkpointing(rest.checkpointing(job).await?),
        FlinkQuery::Counters(job) => FlinkAnswer::Counters(rest.counters(job).await?),
        FlinkQuery::JobMetrics { job, timeout } => FlinkAnswer::JobMetrics(rest.job_metrics(job, *timeout).await?),
        FlinkQuery::Requirements(job) => FlinkAnswer::Requirements(rest.requirements(job).await?),
        FlinkQuery::Vertices(job) => FlinkAnswer::Vertices(rest.vertices(job).await?),
        FlinkQuery::Savepoint { job, trigger_id } => {
            FlinkAnswer::Savepoint(rest.savepoint_status(job, trigger_id).await?)
        }
        FlinkQuery::Checkpoint { job, trigger_id } => {
            FlinkAnswer::Checkpoint(rest.checkpoint_status(job, trigger_id).await?)
        }
        FlinkQuery::CheckpointPath { job, id } => FlinkAnswer::CheckpointPath(rest.checkpoint_path(job, *id).await?),
    })
}
