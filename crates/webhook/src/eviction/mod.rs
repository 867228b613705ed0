//! Holds the eviction of a stateful job's pod until the job has a fresh checkpoint.

mod checkpoint;
mod decide;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, PostParams};
use kube::{Api, Client, Resource, ResourceExt};
use tokio::time::{Instant, sleep, timeout};
use weir_api::{Condition, FlinkDeployment, FlinkStateSnapshot, JobKind, JobSpec, JobState, JobStatus, UpgradeMode};
use weir_core::config::{FlinkConfig, OperatorConfig, settings};
use weir_core::render::names;

use self::checkpoint::Job;
use self::decide::{Verdict, decide};
use crate::informers::Lookup;

/// How long a review waits for the checkpoint. That lets a job's pods go together, and as soon as it completes.
const HOLD: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// Status can call a job RUNNING for a while beside these.
const UNHEALTHY: [&str; 5] = ["Restarting", "TasksStarting", "Unreachable", "NodeLost", "JobManagerStarting"];

pub(crate) struct Evictions {
    pub client: Client,
    pub lookup: Lookup,
}

impl Evictions {
    /// Why the pod has to stay for now, if it does. Whatever goes wrong here lets it go. `may_hold` is false once the
    /// server is about to close.
    pub async fn review(
        &self,
        operator: &OperatorConfig,
        namespace: &str,
        pod: &str,
        may_hold: impl Fn() -> bool,
    ) -> Option<String> {
        let end = Instant::now() + HOLD;
        let (cluster, pod) = self.flink_pod(namespace, pod).await?;
        let (node, created) = (pod.spec.as_ref()?.node_name.as_deref()?, pod.creation_timestamp()?.0);
        let (mut jobs, api) = (self.jobs(operator, &cluster), Api::namespaced(self.client.clone(), namespace));
        let mut requested = Vec::new();
        loop {
            let now = Timestamp::now();
            let mut waiting = Vec::new();
            for job in jobs {
                let snapshots = self.lookup.snapshots(namespace, &job.owner.name)?;
                let own: Vec<_> = snapshots.iter().filter(|it| job.owns(it)).map(Arc::as_ref).collect();
                let here = own.iter().copied().filter(|it| checkpoint::node(it) == Some(node));
                let last = here.max_by_key(|it| checkpoint::attempt(it).map(|it| (it.since, it.created)));
                let waits = match decide(last.and_then(checkpoint::attempt), created, job.timeout, now) {
                    Verdict::Allow => false,
                    Verdict::Wait => true,
                    // The cache has yet to show it.
                    Verdict::Checkpoint { .. } if requested.contains(&job.owner.uid) => true,
                    Verdict::Checkpoint { since } if Instant::now() < end => {
                        requested.push(job.owner.uid.clone());
                        let is_over = |it: &&FlinkStateSnapshot| {
                            let attempt = checkpoint::attempt(it);
                            decide(attempt, created, job.timeout, now) == Verdict::Checkpoint { since: now }
                        };
                        // The last one stays, since a replica whose cache is behind names the next one after it.
                        let old = own.iter().copied().filter(|it| checkpoint::node(it) == Some(node) || is_over(it));
                        let old: Vec<_> = old.filter(|it| Some(it.uid()) != last.map(ResourceExt::uid)).collect();
                        let stored = create(&api, &job.request(node, last, since), &old).await;
                        // If the cache is stuck, only this tells that it is over.
                        let attempt = stored.as_ref().and_then(checkpoint::attempt);
                        decide(attempt, created, job.timeout, now) == Verdict::Wait
                    }
                    Verdict::Checkpoint { .. } => true,
                };
                waiting.extend(waits.then_some(job));
            }
            let first = waiting.first()?;
            if Instant::now() >= end || !may_hold() {
                return Some(format!(
                    "Weir is taking a checkpoint of {namespace}/{} first, for up to {} s. Try again.",
                    first.owner.name,
                    first.timeout.as_secs()
                ));
            }
            jobs = waiting;
            sleep(POLL).await;
        }
    }

    /// An eviction has only the pod's name. No pod is read unless a cluster's name begins that.
    async fn flink_pod(&self, namespace: &str, name: &str) -> Option<(Arc<FlinkDeployment>, Pod)> {
        // First, since it bounds the length, and each prefix is copied.
        if !weir_runtime::is_name(name) {
            return None;
        }
        let prefixes = name.match_indices('-').map(|(end, _)| &name[..end]);
        let clusters: Vec<_> = prefixes.filter_map(|prefix| self.lookup.deployment(namespace, prefix)).collect();
        if clusters.is_empty() {
            return None;
        }
        let pod: Pod = call("read a pod", Api::namespaced(self.client.clone(), namespace).get_opt(name)).await??;
        let is_running =
            pod.status.as_ref()?.phase.as_deref() == Some("Running") && pod.meta().deletion_timestamp.is_none();
        let is_part_of = |cluster: &Arc<FlinkDeployment>| {
            let labels = names::cluster_labels(&cluster.name_any(), cluster.spec.mode());
            labels.iter().all(|(key, value)| pod.labels().get(key) == Some(value))
        };
        Some((clusters.into_iter().find(is_part_of).filter(|_| is_running)?, pod))
    }

    fn jobs(&self, operator: &OperatorConfig, cluster: &FlinkDeployment) -> Vec<Job> {
        let namespace = cluster.namespace().unwrap_or_default();
        let own =
            cluster.status.as_ref().filter(|it| needs_checkpoint(&cluster.spec.job, &it.job_status, &it.conditions));
        let own = own.and_then(|_| {
            job(JobKind::FlinkDeployment, cluster, operator, &operator.for_deployment(&namespace, &cluster.spec))
        });
        let guests = self.lookup.session_jobs(&namespace, &cluster.name_any()).into_iter().filter_map(|guest| {
            let status = guest.status.as_ref()?;
            needs_checkpoint(&guest.spec.job, &status.job_status, &status.conditions).then_some(())?;
            let config = operator.for_session_job(&namespace, Some(cluster), &guest.spec);
            job(JobKind::FlinkSessionJob, &*guest, operator, &config)
        });
        own.into_iter().chain(guests).collect()
    }
}

fn needs_checkpoint(spec: &Option<JobSpec>, status: &Option<JobStatus>, conditions: &Option<Vec<Condition>>) -> bool {
    let reason = Condition::find(conditions, "Ready").and_then(|ready| ready.reason.as_deref());
    spec.as_ref().is_some_and(|job| job.upgrade_mode() != UpgradeMode::Stateless)
        && status.as_ref().is_some_and(|job| job.state == Some(JobState::Running))
        && !reason.is_some_and(|reason| UNHEALTHY.contains(&reason))
}

fn job(
    kind: JobKind,
    resource: &impl Resource<DynamicType = ()>,
    operator: &OperatorConfig,
    config: &FlinkConfig,
) -> Option<Job> {
    let owner = resource.owner_ref(&()).filter(|_| config.get(&settings::DRAIN_CHECKPOINT_FIRST))?;
    let labels = operator.selecting_labels(resource.labels());
    Some(Job { kind, owner, labels, timeout: config.get(&settings::DRAIN_TIMEOUT) })
}

/// Returns it as it is stored. The `old` ones are removed, which leaves their files to Flink.
async fn create(
    api: &Api<FlinkStateSnapshot>,
    request: &FlinkStateSnapshot,
    old: &[&FlinkStateSnapshot],
) -> Option<FlinkStateSnapshot> {
    let create = async {
        match api.create(&PostParams::default(), request).await {
            Err(kube::Error::Api(status)) if status.code == 409 => Ok((api.get(&request.name_any()).await?, false)),
            created => Ok((created?, true)),
        }
    };
    let (stored, is_new) = call("ask for a checkpoint", create).await?;
    if is_new {
        tracing::info!("an eviction waits for the FlinkStateSnapshot {}", request.name_any());
        for snapshot in old {
            call("delete a drain's checkpoint", api.delete(&snapshot.name_any(), &DeleteParams::default())).await;
        }
    }
    Some(stored)
}

async fn call<T>(action: &str, call: impl Future<Output = kube::Result<T>>) -> Option<T> {
    let answer = timeout(CALL_TIMEOUT, call).await.map_err(|_| "no answer".to_owned());
    let answer = answer.and_then(|answer| answer.map_err(|error| weir_runtime::describe(&error)));
    answer.inspect_err(|cause| tracing::warn!("cannot {action} for an eviction: {cause}")).ok()
}
