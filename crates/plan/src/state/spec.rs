//! What the specs of a FlinkDeployment and a FlinkSessionJob have in common.

use serde::Serialize;
use serde::de::DeserializeOwned;
use weir_api::{
    ComponentSpec, DesiredState, FlinkConfiguration, FlinkDeploymentSpec, FlinkSessionJobSpec, JobKind, JobSpec,
    UpgradeMode,
};
use weir_core::record::Storable;

pub trait Spec: Storable + Serialize + DeserializeOwned + Clone + PartialEq {
    const KIND: JobKind;
    /// The job has a JobManager to itself, which can be shut down under it and runs its `main` at every start.
    const OWNS_CLUSTER: bool = matches!(Self::KIND, JobKind::FlinkDeployment);

    fn job(&self) -> Option<&JobSpec>;
    fn job_mut(&mut self) -> Option<&mut JobSpec>;
    fn configuration(&self) -> Option<&FlinkConfiguration>;
    fn set_configuration(&mut self, configuration: FlinkConfiguration);

    /// `None` for a kind that has no TaskManagers of its own.
    fn task_manager_mut(&mut self) -> Option<&mut Option<ComponentSpec>> {
        None
    }

    /// The spec itself, if it describes the job's pods.
    fn own_cluster(&self) -> Option<&FlinkDeploymentSpec> {
        None
    }

    /// The cluster that it runs on, if that is another resource's.
    fn session_cluster(&self) -> Option<&str> {
        None
    }

    fn is_suspended(&self) -> bool {
        self.job().is_some_and(|job| job.state() == DesiredState::Suspended)
    }

    fn upgrade_mode(&self) -> UpgradeMode {
        self.job().map(JobSpec::upgrade_mode).unwrap_or_default()
    }

    fn with_job(&self, edit: impl FnOnce(&mut JobSpec)) -> Self {
        let mut spec = self.clone();
        spec.job_mut().map(edit);
        spec
    }
}

/// The kinds have these fields in common, but no type.
macro_rules! common_fields {
    () => {
        fn job(&self) -> Option<&JobSpec> {
            self.job.as_ref()
        }

        fn job_mut(&mut self) -> Option<&mut JobSpec> {
            self.job.as_mut()
        }

        fn configuration(&self) -> Option<&FlinkConfiguration> {
            self.flink_configuration.as_ref()
        }

        fn set_configuration(&mut self, configuration: FlinkConfiguration) {
            self.flink_configuration = Some(configuration);
        }
    };
}

impl Spec for FlinkDeploymentSpec {
    const KIND: JobKind = JobKind::FlinkDeployment;
    common_fields!();

    fn task_manager_mut(&mut self) -> Option<&mut Option<ComponentSpec>> {
        Some(&mut self.task_manager)
    }

    fn own_cluster(&self) -> Option<&FlinkDeploymentSpec> {
        Some(self)
    }
}

impl Spec for FlinkSessionJobSpec {
    const KIND: JobKind = JobKind::FlinkSessionJob;
    common_fields!();

    fn session_cluster(&self) -> Option<&str> {
        Some(self.deployment_name.as_deref().unwrap_or_default())
    }
}
