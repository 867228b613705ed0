//! Deletes a savepoint's files along with its resource, unless a restore may need them.

use std::time::Duration;

use weir_api::UpgradeMode;

use super::target::{Presence, Target};
use super::{Pass, Resource, path};
use crate::job::{NEWEST_POINT, may_be_claimed, restore_paths};
use crate::time;
use crate::verdict::Verdict;
use crate::{Ask, Component, Event, FlinkStep, Step};

const WAY_OUT: &str = "To delete the resource and keep the files, set spec.savepoint.disposeOnDelete to false.";
/// How long a new savepoint may be missing from Flink's cached statistics.
const STATISTICS_LAG: Duration = Duration::from_secs(5);
/// A wait that lasts longer is unlikely to end by itself.
const PATIENCE: Duration = Duration::from_mins(5);

impl Pass<'_> {
    pub(super) fn dispose(&mut self) -> Ask<Verdict> {
        let Some(path) = self.snapshot.path() else { return Ok(self.release(None)) };
        let Some(target) = self.target()? else {
            let message = format!("Its job is gone, so no cluster can dispose of the savepoint. It is left in {path}");
            return Ok(self.release(Some(Event::warning(Component::Snapshot, "CleanupFailed", message))));
        };
        let format = self.snapshot.0.spec.savepoint.as_ref().and_then(|savepoint| savepoint.format_type);
        // An edit can turn the resource of a checkpoint into that of a savepoint.
        let is_checkpoint =
            !self.snapshot.already_exists() && path.rsplit('/').next().is_some_and(|it| it.starts_with("chk-"));
        if is_checkpoint || may_be_claimed(&target.endpoint.config, format) {
            let message = format!("The files are left in {path}, since the job's checkpoints may use them");
            return Ok(self.release(Some(Event::normal(Component::Snapshot, "Cleanup", message))));
        }
        let others = self.facts.snapshots()?.into_iter().flatten().map(|it| Resource(it));
        let mut keepers = others.filter(|other| !other.is_deleting() && other.uid() != self.snapshot.uid());
        if let Some(keeper) = keepers.find(|other| other.path().is_some_and(|kept| path::is_same(kept, path))) {
            let message = format!("The savepoint is left in {path}, since {} names it too", keeper.name());
            return Ok(self.release(Some(Event::normal(Component::Snapshot, "Cleanup", message))));
        }
        if let Some(verdict) = self.obstacle(&target, path)? {
            return Ok(verdict);
        }

        let step = Step::Flink(target.endpoint, FlinkStep::Dispose { path: path.into() });
        let failed = self.retries.of(&step).filter(|failed| failed.count > 1);
        self.steps.push(step);
        let releasing = self.release(None);
        Ok(failed.map_or(releasing, |it| blocked(&format!("Flink cannot dispose of the savepoint: {}", it.cause))))
    }

    fn release(&mut self, event: Option<Event>) -> Verdict {
        self.events.extend(event);
        self.steps.push(Step::RemoveFinalizer);
        Verdict::working("Deleting", "Deleting the snapshot")
    }

    fn obstacle(&mut self, target: &Target, path: &str) -> Ask<Option<Verdict>> {
        let name = target.name;
        let named = restore_paths(target.spec, target.status, &target.trail, &target.endpoint.config);
        if let Some((field, _)) = named.into_iter().find(|(_, named)| path::is_same(named, path)) {
            return Ok(Some(if field == NEWEST_POINT {
                self.wait(&newest(name))
            } else {
                blocked(&format!("{name} may restore from the savepoint, which is its {field}"))
            }));
        }
        if let Some(borrower) = self.facts.neighbours()?.borrower(path) {
            return Ok(Some(blocked(&format!("{borrower} starts from the savepoint"))));
        }
        match target.presence(self.facts)? {
            Presence::Running(_) => {}
            Presence::Unsure => return Ok(Some(self.wait(&format!("Flink does not show {name} running")))),
            Presence::NotRunning => {
                return Ok(Some(blocked(&format!("Only a running job can dispose of a savepoint, and {name} is not"))));
            }
        }
        if target.spec.is_none_or(|spec| spec.upgrade_mode() == UpgradeMode::Stateless) {
            return Ok(None);
        }

        // A job that ends is restored from the newest that Flink lists, and Flink does not notice a disposal.
        let lagging = self.snapshot.ended().is_some_and(|ended| time::between(ended, self.now) < STATISTICS_LAG);
        let is_newest = match target.flink(self.facts).checkpoints(target.id().unwrap_or_default())? {
            Ok(all) => all.newest().and_then(|newest| newest.path.as_ref()).is_some_and(|it| path::is_same(it, path)),
            Err(_) => return Ok(Some(self.wait(&format!("Flink does not say where {name} would restore from")))),
        };
        Ok((lagging || is_newest).then(|| self.wait(&newest(name))))
    }

    fn wait(&mut self, why: &str) -> Verdict {
        let verdict = blocked(why);
        if self.is_patient("disposal", PATIENCE) { Verdict::working("AwaitingJob", verdict.message) } else { verdict }
    }
}

fn newest(job: &str) -> String {
    format!("The savepoint is the newest restore point of {job}, until its next checkpoint")
}

fn blocked(why: &str) -> Verdict {
    Verdict::stalled("DeletionBlocked", format!("{why}. {WAY_OUT}"))
}
