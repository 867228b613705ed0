//! What is probably wrong with a spec, and is admitted all the same.
//!
//! Weir cannot see into an image, which may supply what seems to be missing, and a spec that runs must stay valid. So
//! even what should keep Flink from starting is only a warning, and it is preflight that holds such an upgrade.

use weir_api::{FlinkDeploymentSpec, FlinkSessionJobSpec, FlinkVersion};

use super::check::Check;
use super::options::{self, Reader};
use super::{Problem, program, storage};
use crate::config::FlinkConfig;

pub(super) fn deployment(check: &mut Check, spec: &FlinkDeploymentSpec) {
    options::check(check, Reader { version: spec.flink_version, is_session_job: false });
    storage::high_availability(check);
    storage::check(check, spec.job.as_ref(), Some(spec));
    program::deployment(check, spec);
}

pub(super) fn session_job(check: &mut Check, spec: &FlinkSessionJobSpec, cluster: Option<&FlinkDeploymentSpec>) {
    options::check(check, Reader { version: cluster.and_then(|cluster| cluster.flink_version), is_session_job: true });
    storage::check(check, spec.job.as_ref(), cluster);
    spec.job.iter().for_each(|job| program::arguments(&mut check.report, job, false));
}

/// Why Flink would not start with this spec. `config` is the whole of its configuration.
pub fn fatal_to_deployment(config: &FlinkConfig, spec: &FlinkDeploymentSpec) -> Vec<Problem> {
    let mut check = Check::new(config.clone(), spec.flink_configuration.as_ref());
    deployment(&mut check, spec);
    check.fatal
}

/// The same for a job on a cluster of this `version`.
pub fn fatal_to_session_job(
    config: &FlinkConfig,
    spec: &FlinkSessionJobSpec,
    version: Option<FlinkVersion>,
) -> Vec<Problem> {
    let mut check = Check::new(config.clone(), spec.flink_configuration.as_ref());
    options::check(&mut check, Reader { version, is_session_job: true });
    storage::check(&mut check, None, None);
    check.fatal
}

#[cfg(test)]
mod tests;
