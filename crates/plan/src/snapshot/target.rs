//! The job that a snapshot is of, whichever kind runs it.

use weir_api::{FlinkDeployment, FlinkVersion, JobKind, JobSpec, JobState, JobStatus};
use weir_core::config::{FlinkConfig, OperatorConfig};
use weir_core::flink::Job;
use weir_core::record::deployed_spec;

use crate::engine::{Ask, Endpoint, Facts, Flink};
use crate::job::RunProgress;
use crate::{deployment, session_job};

pub struct Target<'a> {
    pub name: &'a str,
    /// `None` for a session cluster.
    pub spec: Option<&'a JobSpec>,
    pub status: Option<&'a JobStatus>,
    pub progress: RunProgress,
    cluster: Option<&'a FlinkDeployment>,
    endpoint: Endpoint,
    facts: &'a Facts,
}

/// What Flink and the job's status say together. The status alone may be a minute old.
pub enum Presence<'a> {
    Running(&'a Job),
    /// It may be running, or about to.
    Unsure,
    NotRunning,
}

impl<'a> Target<'a> {
    pub fn find(
        (kind, name): (JobKind, &'a str),
        namespace: &str,
        operator: &OperatorConfig,
        facts: &'a Facts,
    ) -> Ask<Option<Self>> {
        let cluster = |name: &str| facts.deployment(name);
        Ok(Some(match kind {
            JobKind::FlinkDeployment => {
                let Some(cluster) = cluster(name)? else { return Ok(None) };
                let status = cluster.status.as_ref();
                Self {
                    name,
                    facts,
                    spec: cluster.spec.job.as_ref(),
                    status: status.and_then(|status| status.job_status.as_ref()),
                    progress: status.and_then(deployment::stored_progress).unwrap_or_default(),
                    cluster: Some(cluster),
                    endpoint: Endpoint { cluster: name.into(), config: operator.for_session(namespace, Some(cluster)) },
                }
            }
            JobKind::FlinkSessionJob => {
                let Some(job) = facts.session_job(name)? else {
                    return Ok(None);
                };
                let host = session_job::cluster_of(job, &Default::default());
                let cluster = if host.is_empty() { None } else { cluster(&host)? };
                let status = job.status.as_ref();
                Self {
                    name,
                    facts,
                    spec: job.spec.job.as_ref(),
                    status: status.and_then(|status| status.job_status.as_ref()),
                    progress: status.and_then(session_job::stored_progress).unwrap_or_default(),
                    cluster,
                    endpoint: Endpoint {
                        cluster: host,
                        config: operator.for_session_job(namespace, cluster, &job.spec),
                    },
                }
            }
        }))
    }

    pub fn version(&self) -> Option<FlinkVersion> {
        deployed_spec(self.cluster?).flink_version
    }

    pub fn id(&self) -> Option<&'a str> {
        self.status?.job_id.as_deref()
    }

    pub fn state(&self) -> Option<JobState> {
        self.status?.state
    }

    pub fn config(&self) -> &FlinkConfig {
        &self.endpoint.config
    }

    pub fn flink(&self) -> Flink<'_> {
        Flink { facts: self.facts, cluster: &self.endpoint.cluster, config: self.config() }
    }

    pub fn presence(&self) -> Ask<Presence<'_>> {
        let Some(id) = self.id() else { return Ok(Presence::NotRunning) };
        let listed = self.flink().jobs()?.into_iter().flatten().find(|job| job.id == id);
        Ok(match listed {
            Some(job) if job.state == JobState::Running => Presence::Running(job),
            Some(job) if job.state.is_terminal() => Presence::NotRunning,
            _ if self.state() == Some(JobState::Running) => Presence::Unsure,
            _ => Presence::NotRunning,
        })
    }
}
