//! Where the next run starts from, and the evidence for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weir_api::UpgradeMode;
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::{Checkpoints, HaContents};
use weir_core::version::Feature;

use super::overrides::Overrides;
use super::{Goal, Host, Pass};
use crate::Ask;
use crate::HaStore;
use crate::ledger::Spec;
use crate::verdict::Verdict;

/// Given to Flink as the savepoint, so that a job whose metadata has vanished fails instead of starting empty.
const HA_PLACEHOLDER: &str = "KUBERNETES_OPERATOR_LAST_STATE";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Restore {
    /// The job has no state, or the user gave it up.
    Empty,
    Path(String),
    /// The checkpoint in the high-availability metadata. Where that has none, the restore point is unknown.
    Ha,
}

impl Restore {
    pub fn mode(&self) -> UpgradeMode {
        match self {
            Self::Empty => UpgradeMode::Stateless,
            Self::Path(_) => UpgradeMode::Savepoint,
            Self::Ha => UpgradeMode::LastState,
        }
    }

    pub fn savepoint(&self) -> Option<String> {
        match self {
            Self::Empty => None,
            Self::Path(path) => Some(path.clone()),
            Self::Ha => Some(HA_PLACEHOLDER.into()),
        }
    }
}

/// What has been seen of a job's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    /// Identifies the run that `advanced`, `barren` and `origin` are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub newest: Option<Point>,
    /// The run has completed a checkpoint or savepoint of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advanced: bool,
    /// The run was watched from its start, and its JobManager broke down before any task ran. This names the pod that
    /// did, and is empty once there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub barren: Option<String>,
    /// For a run that started from high-availability metadata, the path of the checkpoint that was in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The path that the run was launched with. A JobManager that restarts may read it again, even after the job has
    /// ended and status has moved on to a later one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Overrides>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub id: Option<i64>,
    pub path: Arc<str>,
}

impl Trail {
    /// `None` while there is nothing to store.
    pub fn encode(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Self::default())
    }

    pub fn follow(&mut self, checkpoints: &Checkpoints) {
        self.advanced |= checkpoints.completed.is_some() || checkpoints.savepoint.is_some();
        if let Some((id, Some(path))) = checkpoints.newest().map(|newest| (newest.id, &newest.path)) {
            self.newest = Some(Point { id: Some(id), path: path.as_str().into() });
        }
    }

    /// Whether `stored` ends at a savepoint that is no longer the newest. It cannot be disposed of until that is stored.
    pub fn has_left_savepoint(&self, stored: &Self) -> bool {
        let left = stored.newest.as_ref().filter(|old| self.newest.as_ref().is_none_or(|new| new.path != old.path));
        left.is_some_and(|old| !old.path.contains("/chk-"))
    }

    /// The path of a job's checkpoint, which Flink puts beside the job's others.
    pub fn locate(&self, id: i64, job_id: &str) -> Option<Point> {
        let newest = self.newest.as_ref()?;
        if newest.id == Some(id) {
            return Some(newest.clone());
        }
        let (directory, _) = newest.path.rsplit_once("/chk-").filter(|(directory, _)| directory.ends_with(job_id))?;
        Some(Point { id: Some(id), path: format!("{directory}/chk-{id}").into() })
    }
}

impl<'a, H: Host> Pass<'a, H> {
    /// The restore point in status: where an ended run ended, and otherwise where the run started or will start.
    pub fn stored_restore(&self) -> Restore {
        let ended = self.run().is_some() && self.has_ended();
        match self.ledger.recorded.spec.upgrade_mode() {
            UpgradeMode::Stateless if !ended => Restore::Empty,
            UpgradeMode::LastState if !ended => Restore::Ha,
            _ => match self.stored_path() {
                None => Restore::Empty,
                Some(HA_PLACEHOLDER) => Restore::Ha,
                Some(path) => Restore::Path(path.into()),
            },
        }
    }

    pub(super) fn stored_path(&self) -> Option<&str> {
        let legacy = || self.job.savepoint_info.as_ref()?.last_savepoint.as_ref()?.location.as_deref();
        self.job.upgrade_savepoint_path.as_deref().filter(|path| !path.is_empty()).or_else(legacy)
    }

    pub fn store_restore(&mut self, restore: &Restore) {
        match restore {
            Restore::Empty => {
                self.trail.newest = None;
                // Or a savepoint from before the state was given up would come back as the fallback.
                self.job.savepoint_info.iter_mut().for_each(|info| info.last_savepoint = None);
            }
            Restore::Path(path) if !self.trail_ends_at(path) => {
                self.trail.newest = Some(Point { id: None, path: path.as_str().into() });
            }
            Restore::Ha if self.trail.newest.is_none() => {
                let path = self.stored_path().filter(|path| *path != HA_PLACEHOLDER);
                self.trail.newest = path.map(|path| Point { id: None, path: path.into() });
            }
            _ => {}
        }
        self.job.upgrade_savepoint_path = restore.savepoint();
    }

    fn trail_ends_at(&self, path: &str) -> bool {
        self.trail.newest.as_ref().is_some_and(|newest| *newest.path == *path)
    }

    /// What the run started from, as a path if at all possible.
    pub fn origin(&self) -> Restore {
        match (self.stored_restore(), &self.trail.origin) {
            (Restore::Ha, Some(path)) => Restore::Path(path.clone()),
            (restore, _) => restore,
        }
    }

    /// What the job could be restored from in the metadata that `config` names. A session cluster's is not the job's.
    pub fn ha(&self, config: &FlinkConfig) -> Ask<Result<HaContents, &'a str>> {
        let all = if H::OWNS_CLUSTER { self.facts.ha(config)? } else { Ok(HaContents::default()) };
        // A stray files its checkpoints there too, whether or not Weir has seen it.
        let job = self.job.job_id.as_deref().filter(|_| Feature::JobIdsByName.is_in(self.brief.deployed.version));
        let (Ok(all @ HaContents { job: true, .. }), Some(job)) = (all, job) else { return Ok(all) };
        let own = match config.text(&keys::JOB_ID) {
            // The next launch would look under the user's id, and not under that of the stray which Weir has followed.
            Some(chosen) if !chosen.eq_ignore_ascii_case(job) => Ok(HaContents::default()),
            _ => self.facts.ha_of(config, Some(job))?,
        };
        Ok(own.map(|own| HaContents { job: own.job, newest_checkpoint: own.newest_checkpoint, ..all }))
    }

    /// Moves the trail on to the job's checkpoint in the metadata, if its path can be told.
    pub fn follow_ha(&mut self, ha: HaContents) {
        if let Some(point) = ha.newest_checkpoint.and_then(|id| self.trail.locate(id, &self.job_id())) {
            self.trail.newest = Some(point);
        }
    }

    /// Flink registers a job before it runs and lists each checkpoint as it completes, so a job that is registered and
    /// has none has not moved from its origin.
    pub fn ha_vouches_for_origin(&self, ha: HaContents) -> bool {
        ha.job && ha.job_graph && ha.newest_checkpoint.is_none() && !self.trail.advanced
    }

    /// Why `goal` could not read what the deployed spec left in its high-availability metadata.
    pub fn ha_obstacle(&self, goal: &Goal<H::Spec>) -> Option<&'static str> {
        let (old, new) = (self.config(), &goal.config);
        if goal.version != self.brief.deployed.version {
            Some("high-availability metadata cannot be carried to another Flink version")
        } else if HaStore::of(old) != HaStore::of(new) || old.text(&keys::JOB_ID) != new.text(&keys::JOB_ID) {
            Some("the new spec keeps its high-availability metadata elsewhere")
        } else {
            None
        }
    }

    /// Stops, and names the edit that goes on from the newest restore point seen.
    pub fn uncertain(&self, reason: &'static str, why: &str) -> Verdict {
        let nonces = [&self.ledger.recorded.spec, &self.brief.desired.spec];
        let nonce = nonces.iter().filter_map(|spec| spec.job()?.savepoint_redeploy_nonce).max();
        let nonce = nonce.unwrap_or(0).wrapping_add(1);
        let stored = self.stored_path().filter(|path| *path != HA_PLACEHOLDER);
        let resume = match self.trail.newest.as_ref().map(|newest| &*newest.path).or(stored) {
            Some(path) => format!(
                "The newest that Weir saw is {path}; a later one may have replaced it, in the same directory. To resume \
                 from it, set spec.job.initialSavepointPath to \"{path}\""
            ),
            None => "Weir saw none. If the job has one, set spec.job.initialSavepointPath to it".into(),
        };
        Verdict::stalled(
            reason,
            format!(
                "The job's restore point is uncertain: {why}. {resume} and spec.job.savepointRedeployNonce to {nonce}. \
                 To start empty instead, set spec.job.upgradeMode to stateless."
            ),
        )
    }
}
