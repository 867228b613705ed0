//! The other jobs of a cluster or a namespace.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{FlinkDeployment, FlinkSessionJob, JobSpec, JobStatus};
use weir_core::savepoint_path;

/// A FlinkSessionJob of a session cluster.
#[derive(Clone, Debug)]
pub struct Guest {
    pub name: String,
    pub job_id: Option<String>,
}

impl Guest {
    pub fn of(resource: &FlinkSessionJob) -> Self {
        let job_id = resource.status.as_ref().and_then(|status| status.job_status.as_ref()?.job_id.clone());
        Self { name: resource.metadata.name.clone().unwrap_or_default(), job_id }
    }
}

/// The paths that a namespace's jobs have started from, or are going to, each with its job's name.
#[derive(Debug, Default)]
pub struct Neighbours(Vec<(String, String)>);

impl Neighbours {
    pub fn of<'a>(
        deployments: impl IntoIterator<Item = &'a FlinkDeployment>,
        session_jobs: impl IntoIterator<Item = &'a FlinkSessionJob>,
    ) -> Self {
        let mut all = Self::default();
        deployments.into_iter().for_each(|it| all.add_deployment(it));
        session_jobs.into_iter().for_each(|it| all.add_session_job(it));
        all
    }

    pub fn add_deployment(&mut self, it: &FlinkDeployment) {
        self.add(&it.metadata, it.spec.job.as_ref(), it.status.as_ref().and_then(|status| status.job_status.as_ref()));
    }

    pub fn add_session_job(&mut self, it: &FlinkSessionJob) {
        self.add(&it.metadata, it.spec.job.as_ref(), it.status.as_ref().and_then(|status| status.job_status.as_ref()));
    }

    fn add(&mut self, meta: &ObjectMeta, spec: Option<&JobSpec>, status: Option<&JobStatus>) {
        let initial = spec.and_then(|job| job.initial_savepoint_path.clone());
        let paths = initial.into_iter().chain(status.and_then(|job| job.upgrade_savepoint_path.clone()));
        self.0.extend(paths.filter_map(|path| Some((path, meta.name.clone()?))));
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| path.as_str())
    }

    pub(crate) fn borrower(&self, savepoint: &str) -> Option<&str> {
        self.0.iter().find(|(named, _)| savepoint_path::is_same(named, savepoint)).map(|(_, job)| job.as_str())
    }
}
