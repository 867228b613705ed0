//! Answers queries, always from the source: no cache can make a cluster look absent.

use std::sync::Arc;

use jiff::tz::TimeZone;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use k8s_openapi::api::networking::v1::Ingress;
use kube::ResourceExt;
use kube::api::{ListParams, LogParams};
use weir_api::FlinkSessionJob;
use weir_core::render::{Colour, Role, names};
use weir_flink::Rest;
use weir_plan::cluster::{self, Workload};
use weir_plan::session_job::cluster_of;
use weir_plan::{Facts, Fault, FlinkQuery, Query};

use super::pages::visit_all;
use super::{Live, Namespaced, fault};
use crate::controller::aside;

const LOG_LINES: i64 = 300;
const LOG_BYTES: i64 = 256 * 1024;

impl<K: Namespaced> Live<'_, K> {
    pub(super) async fn answer(&self, query: Query, facts: &mut Facts) -> Result<(), Fault> {
        let name = &self.cluster;
        match query {
            Query::Workload(role) => {
                let deployment = self.api::<Deployment>().get_opt(&self.workload_name(role)).await.map_err(fault)?;
                let answer = Some(deployment.map(|deployment| Workload::new(&deployment, &self.owner.uid)));
                match role {
                    Role::JobManager => facts.job_manager = answer,
                    Role::TaskManager => facts.task_managers = answer,
                }
            }
            Query::Pods => {
                let selector = format!("app={name},type in (flink-native-kubernetes,flink-standalone-kubernetes)");
                let pods = self.api::<Pod>().list(&ListParams::default().labels(&selector)).await.map_err(fault)?;
                facts.pods = Some(pods.iter().filter_map(cluster::Pod::new).collect());
            }
            Query::ConfigMap => {
                let map = self.api::<ConfigMap>().get_metadata_opt(&names::config_map(name)).await.map_err(fault)?;
                facts.config_map =
                    Some(map.filter(|map| map.labels().get("app") == Some(name)).and_then(|map| map.uid()));
            }
            Query::MountFailure { pod } => facts.mount_failure = Some(self.mount_failure(&pod).await),
            Query::CrashLog { pod } => facts.crash_log = Some(self.crash_log(&pod).await),
            Query::Ha(config) => {
                let contents = self.ha_contents(&config, None).await?;
                facts.ha.push((config, contents));
            }
            Query::JobHa { config, job } => {
                let contents = self.ha_contents(&config, Some(&job)).await?;
                facts.job_ha.push((config, contents));
            }
            Query::Ingress => {
                facts.ingress = Some(self.api::<Ingress>().get_opt(name).await.map_err(fault)?.map(Box::new));
            }
            Query::SessionJobs => facts.session_jobs = Some(self.session_jobs().await?),
            Query::AutoscalerState => {
                let map = self.api().get_opt(&names::autoscaler_state(&self.owner.name)).await.map_err(fault)?;
                facts.autoscaler_state = Some(map.map(Box::new));
            }
            Query::DryRun(spec) => facts.dry_run = Some(self.dry_run(&spec).await),
            Query::Probes => facts.probes = Some(self.probes().await?),
            Query::Jar { uri, config } => facts.jar = Some(self.fetch_jar(&uri, &config)),
            Query::LastException => facts.last_exception = Some(self.last_exception().await),
            Query::Deployment(name) => facts.deployment = Some(self.named(&name).await?),
            Query::SessionJob(name) => {
                facts.session_job = Some(self.named(&name).await?);
            }
            Query::Sides => {
                let [blue, green] = Colour::ALL.map(|colour| colour.name(name));
                facts.sides = Some([self.named(&blue).await?, self.named(&green).await?]);
            }
            Query::Snapshots => facts.snapshots = Some(self.snapshots()),
            Query::Neighbours => facts.neighbours = Some(self.neighbours().await?),
            Query::TimeZone => facts.time_zone = Some(TimeZone::system()),
            Query::Flink(endpoint, query) => aside(ask_flink(&self.rest(&endpoint), query, facts)).await,
        }
        Ok(())
    }

    /// The object that a user's text names, if there is one.
    pub async fn named<O: Namespaced>(&self, name: &str) -> Result<Option<Arc<O>>, Fault> {
        if !weir_runtime::is_name(name) {
            return Ok(None);
        }
        Ok(self.api().get_opt(name).await.map_err(fault)?.map(Arc::new))
    }

    pub(super) fn workload_name(&self, role: Role) -> String {
        match role {
            Role::JobManager => self.owner.name.clone(),
            Role::TaskManager => names::task_manager_deployment(&self.owner.name),
        }
    }

    /// Empty if there is no log to be had; it only adds to a message.
    async fn crash_log(&self, pod: &str) -> String {
        // Between a crash and the next start, the kubelet may count the failed container as either.
        for previous in [true, false] {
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
                return log;
            }
        }
        String::new()
    }

    async fn session_jobs(&self) -> Result<Vec<String>, Fault> {
        let mut ours = Vec::new();
        let note = |job: &FlinkSessionJob| {
            ours.extend((cluster_of(job, &Default::default()) == self.owner.name).then(|| job.name_any()));
        };
        self.each(note).await?;
        Ok(ours)
    }

    pub(super) async fn each<O: Namespaced>(&self, visit: impl FnMut(&O)) -> Result<(), Fault> {
        let api = &self.api();
        visit_all(|params| async move { api.list(&params).await }, visit).await.map_err(fault)
    }
}

async fn ask_flink(rest: &Rest, query: FlinkQuery, facts: &mut Facts) {
    match query {
        FlinkQuery::Release => facts.release = Some(rest.release().await),
        FlinkQuery::Registered => facts.registered = Some(rest.task_managers().await),
        FlinkQuery::Jobs => facts.jobs = Some(rest.jobs().await),
        FlinkQuery::Failure(job) => facts.failure = Some(rest.failure(&job).await),
        FlinkQuery::Batch(job) => facts.batch = Some(rest.is_batch(&job).await),
        FlinkQuery::Exceptions(job) => facts.exceptions = Some(rest.exceptions(&job).await),
        FlinkQuery::Checkpoints(job) => facts.checkpoints = Some(rest.checkpoints(&job).await),
        FlinkQuery::FinalCheckpoints(job) => facts.final_checkpoints = Some(rest.final_checkpoints(&job).await),
        FlinkQuery::Checkpointing(job) => facts.checkpointing = Some(rest.checkpointing(&job).await),
        FlinkQuery::Counters(job) => facts.counters = Some(rest.counters(&job).await),
        FlinkQuery::JobMetrics { job, timeout } => facts.job_metrics = Some(rest.job_metrics(&job, timeout).await),
        FlinkQuery::Requirements(job) => facts.requirements = Some(rest.requirements(&job).await),
        FlinkQuery::Parallelism(job) => facts.parallelism = Some(rest.parallelism(&job).await),
        FlinkQuery::Checkpoint { job, trigger_id } => {
            facts.checkpoint = Some(rest.checkpoint_status(&job, &trigger_id).await)
        }
        FlinkQuery::CheckpointPath { job, id } => facts.checkpoint_path = Some(rest.checkpoint_path(&job, id).await),
        FlinkQuery::Savepoint { job, trigger_id } => {
            facts.savepoint = Some(rest.savepoint_status(&job, &trigger_id).await)
        }
    }
}
