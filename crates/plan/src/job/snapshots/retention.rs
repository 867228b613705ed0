//! Removes a job's old snapshots, by count and by age, but never the files of one that it may restore from.

use std::cmp::Reverse;
use std::time::Duration;

use weir_api::{JobSpec, JobStatus, Savepoint, SavepointFormat, SnapshotState, TriggerType, UpgradeMode};
use weir_core::config::{FlinkConfig, keys, settings};

use crate::job::{Host, Pass, Trail};
use crate::ledger::Spec;
use crate::snapshot::{Kind, Resource, path};
use crate::time::{self, Millis};
use crate::{Ask, Component, Event, FlinkStep, Step};

/// The one of [`restore_paths`] that moves on by itself.
pub const NEWEST_POINT: &str = "newest restore point";

/// The paths that a job may restore from, each with what names it.
pub fn restore_paths<'a>(
    spec: Option<&'a JobSpec>,
    status: Option<&'a JobStatus>,
    trail: &'a Trail,
    config: &'a FlinkConfig,
) -> Vec<(&'static str, &'a str)> {
    let upgrade = status.and_then(|job| job.upgrade_savepoint_path.as_deref()).filter(|path| !path.is_empty());
    let fallback = || status?.savepoint_info.as_ref()?.last_savepoint.as_ref()?.location.as_deref();
    let stateful = spec.is_some_and(|spec| spec.upgrade_mode() != UpgradeMode::Stateless);
    let paths = [
        ("spec.job.initialSavepointPath", spec.and_then(|spec| spec.initial_savepoint_path.as_deref())),
        ("status.jobStatus.upgradeSavepointPath", upgrade),
        ("status.jobStatus.savepointInfo.lastSavepoint", fallback().filter(|_| upgrade.is_none())),
        (keys::SAVEPOINT_PATH.name(), config.text(&keys::SAVEPOINT_PATH)),
        ("starting point", trail.origin.as_deref().or(trail.launched_from.as_deref())),
        (NEWEST_POINT, trail.newest.as_ref().map(|newest| &*newest.path).filter(|_| stateful)),
    ];
    paths.into_iter().filter_map(|(field, path)| Some((field, path?))).collect()
}

/// Whether a job's checkpoints may go on using the files of a savepoint in this format that it was restored from.
pub fn may_be_claimed(config: &FlinkConfig, format: Option<SavepointFormat>) -> bool {
    format == Some(SavepointFormat::Native)
        && config.text(&keys::CLAIM_MODE).is_some_and(|mode| !mode.eq_ignore_ascii_case("NO_CLAIM"))
}

struct Limits {
    count: usize,
    age: Duration,
}

impl<'a, H: Host> Pass<'a, H> {
    pub(super) fn trim_resources(&mut self) -> Ask<()> {
        if !self.setting(&settings::SAVEPOINT_CLEANUP_ENABLED) || !self.uses_resources()? {
            return Ok(());
        }
        for kind in Kind::ALL {
            // Counted apart, so that failures do not push good snapshots out.
            let completed = self.history(kind, &[SnapshotState::Completed])?;
            let failed = self.history(kind, &[SnapshotState::Failed, SnapshotState::Abandoned])?;
            let spared = [1, completed.is_empty().into()];
            for (history, spared) in [completed, failed].into_iter().zip(spared) {
                for (newer, snapshot) in history.into_iter().enumerate().skip(spared) {
                    let files = snapshot.path().filter(|_| snapshot.disposes());
                    if self.is_surplus(kind, newer, snapshot.created())
                        && !files.map_or(Ok(false), |it| self.is_needed(it))?
                    {
                        let (name, uid) = (snapshot.name().into(), snapshot.uid().into());
                        self.out.best_effort.push(Step::DeleteSnapshot { name, uid });
                    }
                }
            }
        }
        Ok(())
    }

    /// An entry goes only once its files have, so this takes one at a time.
    pub(super) fn trim_legacy(&mut self) -> Ask<()> {
        self.note_disposal();
        let history = self.job.savepoint_info.as_ref().and_then(|info| info.savepoint_history.clone());
        let Some(history) = history else { return Ok(()) };
        let resources = self.history(Kind::Savepoint, &[SnapshotState::Completed])?;
        for (newer, Savepoint { time_stamp, location, format_type, .. }) in history.iter().rev().enumerate().rev() {
            let (time, location) = (time_stamp.unwrap_or(0), location.as_deref().unwrap_or_default());
            let is_newest = newer == 0 && resources.first().is_none_or(|newest| newest.created() < time);
            if is_newest || !self.is_surplus(Kind::Savepoint, newer + resources.len(), time) {
                continue;
            }
            let mut all = self.catalog()?.unwrap_or_default().iter().filter_map(|it| Resource(it).path());
            let has_resource = all.any(|known| path::is_same(known, location));
            if has_resource
                || may_be_claimed(self.config(), *format_type)
                || location.is_empty()
                || !self.setting(&settings::SAVEPOINT_CLEANUP_ENABLED)
            {
                self.forget_savepoint(location);
            } else if !self.is_needed(location)?
                && !self.recall.snapshots.undisposed.iter().any(|(failed, _)| failed == location)
            {
                // Failing twice in a row would stall the job, which has nothing wrong with it.
                if self.retries.of(&self.disposal(location)).is_none() {
                    self.out.best_effort.push(self.disposal(location));
                    self.recall.snapshots.disposing = Some(location.into());
                }
                self.poll_since(self.now);
                break;
            }
        }
        Ok(())
    }

    /// Takes in how the last pass's disposal went.
    fn note_disposal(&mut self) {
        if !self.recall.snapshots.undisposed.is_empty() {
            let (now, pause) = (self.now, self.brief.process.get(&settings::RECONCILE_INTERVAL));
            self.recall.snapshots.undisposed.retain(|(_, failed)| time::between(*failed, now) < pause);
        }
        let Some(location) = self.recall.snapshots.disposing.take() else { return };
        let step = self.disposal(&location);
        if self.retries.just_did(step.kind()) {
            self.forget_savepoint(&location);
            let info = self.job.savepoint_info.get_or_insert_default();
            info.last_savepoint.take_if(|last| last.location.as_ref() == Some(&location));
        } else if let Some(failed) = self.retries.of(&step) {
            let message = format!("Flink cannot dispose of {location}: {}. Weir tries again.", failed.cause);
            self.out.events.push(Event::warning(Component::Operator, "CleanupFailed", message));
            self.recall.snapshots.undisposed.push((location, self.now));
        }
    }

    fn disposal(&self, location: &str) -> Step {
        Step::Flink(self.endpoint(), FlinkStep::Dispose { path: location.into() })
    }

    fn forget_savepoint(&mut self, location: &str) {
        if let Some(history) = self.job.savepoint_info.as_mut().and_then(|info| info.savepoint_history.as_mut()) {
            history.retain(|entry| entry.location.as_deref().unwrap_or_default() != location);
        }
    }

    /// The snapshots that nobody asked for by hand, newest first.
    fn history(&self, kind: Kind, states: &[SnapshotState]) -> Ask<Vec<Resource<'a>>> {
        let is_automatic = |it: &Resource| it.is_by(TriggerType::Periodic) || it.is_by(TriggerType::Upgrade);
        let kept = self.snapshots(kind)?.filter(|it| !it.is_deleting() && states.contains(&it.state()));
        let mut history: Vec<_> = kept.filter(is_automatic).collect();
        history.sort_by_key(|snapshot| Reverse((snapshot.created(), snapshot.name())));
        Ok(history)
    }

    fn is_surplus(&self, kind: Kind, newer: usize, time: Millis) -> bool {
        let limits = self.limits(kind);
        newer >= limits.count || time::between(time, self.now) > limits.age
    }

    fn limits(&self, kind: Kind) -> Limits {
        let process = &self.brief.process;
        let (count, age) = match kind {
            Kind::Savepoint => (
                (self.setting(&settings::SAVEPOINT_HISTORY_MAX_COUNT))
                    .min(process.get(&settings::SAVEPOINT_HISTORY_COUNT_THRESHOLD).unwrap_or(i32::MAX)),
                (self.setting(&settings::SAVEPOINT_HISTORY_MAX_AGE))
                    .min(process.get(&settings::SAVEPOINT_HISTORY_AGE_THRESHOLD).unwrap_or(Duration::MAX)),
            ),
            Kind::Checkpoint => (self.setting(&keys::RETAINED_CHECKPOINTS), Duration::MAX),
        };
        Limits { count: usize::try_from(count).unwrap_or(0).max(1), age }
    }

    fn is_needed(&self, savepoint: &str) -> Ask<bool> {
        let named = restore_paths(self.brief.desired.spec.job(), Some(&self.job), &self.trail, self.config());
        Ok(named.into_iter().any(|(_, named)| path::is_same(named, savepoint))
            || self.facts.neighbours()?.borrower(savepoint).is_some())
    }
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
