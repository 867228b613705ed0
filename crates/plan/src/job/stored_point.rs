//! A restore point, as status holds it.

use weir_api::UpgradeMode;

use crate::state::Spec;

/// Given to Flink as the savepoint, so that a job whose metadata has vanished fails instead of starting empty.
pub const HA_PLACEHOLDER: &str = "KUBERNETES_OPERATOR_LAST_STATE";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredPoint {
    /// The job has no state, or the user gave it up.
    Empty,
    Path(String),
    /// No path is known. Only reading the high-availability store tells whether there is a restore point at all.
    Unresolved,
}

impl StoredPoint {
    /// The one that a spec names for its first start, or for a redeploy.
    pub fn initial(spec: &impl Spec) -> Self {
        let path = spec.job().and_then(|job| job.initial_savepoint_path.as_deref());
        path.map(str::trim).filter(|path| !path.is_empty()).map_or(Self::Empty, |path| Self::Path(path.into()))
    }

    /// The recorded spec has this in place of the user's mode.
    pub fn mode(&self) -> UpgradeMode {
        match self {
            Self::Empty => UpgradeMode::Stateless,
            Self::Path(_) => UpgradeMode::Savepoint,
            Self::Unresolved => UpgradeMode::LastState,
        }
    }

    /// What status and Flink are told.
    pub fn savepoint(&self) -> Option<String> {
        match self {
            Self::Empty => None,
            Self::Path(path) => Some(path.clone()),
            Self::Unresolved => Some(HA_PLACEHOLDER.into()),
        }
    }
}
