//! Deletes a savepoint's files along with its resource, unless a restore may need them.

use std::time::Duration;

use weir_api::UpgradeMode;
use weir_core::savepoint_path::is_same;

use super::decision::Decision;
use crate::engine::{Ask, FlinkStep};
use crate::event::{Component, Event};
use crate::job::{Use, may_be_claimed, restore_paths};
use crate::reason::{Readiness, Reason};
use crate::snapshot::context::{Awaited, Context};
use crate::snapshot::target::{Presence, Target};
use crate::snapshot_resource::{Resource, deletion_blocked};
use crate::time;

/// How long a new savepoint may be missing from Flink's cached statistics.
const STATISTICS_LAG: Duration = Duration::from_secs(5);

pub fn dispose(ctx: &Context) -> Ask<Decision> {
    let snapshot = ctx.snapshot;
    let keep = |message| Decision::Release(Some(Event::normal(Component::Snapshot, Reason::Cleanup, message)));
    let Some(path) = snapshot.path() else { return Ok(Decision::Release(None)) };
    let Some(target) = ctx.target()? else {
        let message = format!("Its job is gone, so no cluster can dispose of the savepoint. It is left in {path}");
        return Ok(Decision::Release(Some(Event::warning(Component::Snapshot, Reason::CleanupFailed, message))));
    };
    // An edit can turn the resource of a checkpoint into that of a savepoint.
    let is_checkpoint = !snapshot.already_exists() && path.rsplit('/').next().is_some_and(|it| it.starts_with("chk-"));
    if is_checkpoint || may_be_claimed(target.config(), snapshot.format()) {
        return Ok(keep(format!("The files are left in {path}, since the job's checkpoints may use them")));
    }
    let others = ctx.facts.snapshots_at(path)?.iter().map(|it| Resource(it));
    let mut keepers = others.filter(|other| !other.is_deleting() && other.uid() != snapshot.uid());
    if let Some(keeper) = keepers.find(|other| other.path().is_some_and(|kept| is_same(kept, path))) {
        return Ok(keep(format!("The savepoint is left in {path}, since {} names it too", keeper.name())));
    }
    let dispose = || Decision::Dispose(target.flink().step(FlinkStep::Dispose { path: path.into() }));
    Ok(obstacle(ctx, &target, path)?.unwrap_or_else(dispose))
}

fn obstacle(ctx: &Context, target: &Target, path: &str) -> Ask<Option<Decision>> {
    let name = target.name;
    let blocked = |why: String| Some(Decision::Wait(deletion_blocked(&why), None));
    let wait = |why: String| Some(wait(ctx, &why));
    let newest = format!("The savepoint is the newest restore point of {name}, until its next checkpoint");

    let uses = restore_paths(target.spec, target.status, &target.progress, target.config());
    match uses.into_iter().find(|(_, used)| is_same(used, path)) {
        Some((Use::NewestPoint, _)) => return Ok(wait(newest)),
        Some((field, _)) => return Ok(blocked(format!("{name} may restore from the savepoint, which is its {field}"))),
        None => {}
    }
    if let Some(borrower) = ctx.facts.borrower(path)? {
        return Ok(blocked(format!("{borrower} starts from the savepoint")));
    }
    match target.presence()? {
        Presence::Running(_) => {}
        Presence::Unsure => return Ok(wait(format!("Flink does not show {name} running"))),
        Presence::NotRunning => {
            return Ok(blocked(format!("Only a running job can dispose of a savepoint, and {name} is not")));
        }
    }
    if target.spec.is_none_or(|spec| spec.upgrade_mode() == UpgradeMode::Stateless) {
        return Ok(None);
    }

    // A job that ends is restored from the newest that Flink lists, and Flink does not notice a disposal.
    let lagging = ctx.snapshot.ended().is_some_and(|ended| time::between(ended, ctx.now) < STATISTICS_LAG);
    let is_newest = match target.flink().checkpoints(target.id().unwrap_or_default())? {
        Ok(all) => all.newest().and_then(|newest| newest.path.as_ref()).is_some_and(|it| is_same(it, path)),
        Err(_) => return Ok(wait(format!("Flink does not say where {name} would restore from"))),
    };
    Ok(if lagging || is_newest { wait(newest) } else { None })
}

/// An obstacle that should go by itself.
fn wait(ctx: &Context, why: &str) -> Decision {
    let blocked = deletion_blocked(why);
    let is_overdue = ctx.has_timed_out(Awaited::Disposal);
    let readiness = if is_overdue { blocked } else { Readiness::reconciling(Reason::AwaitingJob, blocked.message) };
    Decision::Wait(readiness, Some(Awaited::Disposal))
}
