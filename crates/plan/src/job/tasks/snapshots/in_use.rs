//! The savepoints whose files a job may still need.

use std::fmt;

use weir_api::{JobSpec, JobStatus, SavepointFormat, UpgradeMode};
use weir_core::config::{FlinkConfig, keys};

use crate::job::progress::RunProgress;

/// Why a job may restore from a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// This field or key names it.
    Named(&'static str),
    StartingPoint,
    /// The only one that moves on by itself.
    NewestPoint,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named(field) => field,
            Self::StartingPoint => "starting point",
            Self::NewestPoint => "newest restore point",
        })
    }
}

/// The paths that a job may restore from.
pub fn restore_paths<'a>(
    spec: Option<&'a JobSpec>,
    status: Option<&'a JobStatus>,
    progress: &'a RunProgress,
    config: &'a FlinkConfig,
) -> Vec<(Use, &'a str)> {
    let upgrade = status.and_then(|job| job.upgrade_savepoint_path.as_deref()).filter(|path| !path.is_empty());
    let fallback = || status?.savepoint_info.as_ref()?.last_savepoint.as_ref()?.location.as_deref();
    let stateful = spec.is_some_and(|spec| spec.upgrade_mode() != UpgradeMode::Stateless);
    let paths = [
        (Use::Named("spec.job.initialSavepointPath"), spec.and_then(|spec| spec.initial_savepoint_path.as_deref())),
        (Use::Named("status.jobStatus.upgradeSavepointPath"), upgrade),
        (Use::Named("status.jobStatus.savepointInfo.lastSavepoint"), fallback().filter(|_| upgrade.is_none())),
        (Use::Named(keys::SAVEPOINT_PATH.name()), config.text(&keys::SAVEPOINT_PATH)),
        (Use::StartingPoint, progress.origin.as_deref().or(progress.launched_from.as_deref())),
        (Use::NewestPoint, progress.newest_path().filter(|_| stateful)),
    ];
    paths.into_iter().filter_map(|(field, path)| Some((field, path?))).collect()
}

/// Whether a job's checkpoints may go on using the files of a savepoint in this format that it was restored from.
pub fn may_be_claimed(config: &FlinkConfig, format: Option<SavepointFormat>) -> bool {
    format == Some(SavepointFormat::Native)
        && config.text(&keys::CLAIM_MODE).is_some_and(|mode| !mode.eq_ignore_ascii_case("NO_CLAIM"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_native_savepoint_of_a_job_that_claims_may_be_shared() {
        for (mode, format, shared) in [
            ("CLAIM", SavepointFormat::Native, true),
            ("legacy", SavepointFormat::Native, true),
            ("no_claim", SavepointFormat::Native, false),
            ("", SavepointFormat::Native, false),
            ("CLAIM", SavepointFormat::Canonical, false),
        ] {
            let config = [("execution.savepoint-restore-mode", mode)].into_iter().collect();
            assert_eq!(may_be_claimed(&config, Some(format)), shared, "{mode} {format}");
        }
    }
}
