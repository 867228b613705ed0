//! Where the next run starts from.

use weir_api::JobState;
use weir_core::hand_over::{Order, is_gate};
use weir_core::savepoint_path::is_same;

use crate::engine::Ask;
use crate::job::doubt::Doubt;
use crate::job::hand_over_gate;
use crate::job::known::KnownJob;
use crate::job::last_point::LastPoint;
use crate::job::observed::{Observed, ha_mismatch};
use crate::job::stored_point::StoredPoint;
use crate::specs::{Class, Specs, Target};
use crate::state::{Phase, Spec};

/// A stored point, once the high-availability store has been read for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RestorePoint {
    Empty,
    Path(String),
    HaCheckpoint(i64),
    /// Nothing is ever launched from this.
    Unknown(Doubt),
}

/// What a job that is not running has to go on from, as its status and its spec say.
pub fn while_down<S: Spec>(seen: &Observed<S>) -> StoredPoint {
    let (specs, job) = (seen.ctx.specs, seen.job);
    match (&job.state.phase, job.stored_point(), &job.status.upgrade_savepoint_path) {
        (Phase::Suspended, ..) if specs.is_stateless() => StoredPoint::Empty,
        // Apache's operator records a job that was cancelled from outside with the mode of its last start.
        (Phase::Suspended, StoredPoint::Empty, Some(path)) if job.status.state == Some(JobState::Canceled) => {
            StoredPoint::Path(path.clone())
        }
        (Phase::Suspended, stored, _) => stored,
        // Nothing has run yet, so the user may still change their mind.
        _ if job.state.recorded.first => StoredPoint::initial(&*specs.desired.spec),
        _ if specs.is_stateless() && specs.edit.class > Class::Record => StoredPoint::Empty,
        (_, stored, _) => stored,
    }
}

/// Applies what the user has said to the point that the last run `left`, and returns a spec that can use the result.
/// The run need not have stopped, so a gate can ask what it would leave.
pub fn next<S: Spec>(seen: &Observed<S>, target: Target, left: StoredPoint) -> Ask<(Target, StoredPoint)> {
    let (specs, job) = (seen.ctx.specs, seen.job);
    let ends_run = job.state.run().is_some();
    if specs.edit.class == Class::Redeploy {
        return Ok((target, StoredPoint::initial(&*specs.desired.spec)));
    }
    if let StoredPoint::Path(path) = &left
        && (is_gate(path) || seen.ctx.order == Some(Order::Supersede(path)))
        && let Some(named) = hand_over_gate::named_savepoint(seen)
    {
        return Ok((target, StoredPoint::Path(named)));
    }
    if let Some(corrected) = corrected_initial(seen).filter(|_| left == StoredPoint::initial(&*job.state.recorded.spec))
    {
        return Ok((target, corrected));
    }
    if left != StoredPoint::Unresolved {
        return Ok((target, if specs.is_stateless() && ends_run { StoredPoint::Empty } else { left }));
    }

    let ha = seen.ha()?;
    if specs.is_stateless() {
        // A stateless job that is only being revived keeps its checkpoint, but never waits for one.
        let is_revived =
            !specs.is_rollback(target) && specs.edit.class <= Class::Record && !specs[target].spec.is_suspended();
        let has_checkpoint = ha.is_ok_and(|ha| ha.newest_checkpoint.is_some());
        return Ok((target, if is_revived && has_checkpoint { left } else { StoredPoint::Empty }));
    }
    // Apache's operator records last-state, and no path at all, for a job that has yet to complete a checkpoint.
    let is_pathless = !ends_run && job.stored_path().is_none();
    if is_pathless && ha.is_ok_and(|ha| ha.job && ha.newest_checkpoint.is_none()) {
        return Ok((target, StoredPoint::Empty));
    }
    // Where only the old spec can read the checkpoint, that runs first, and is then upgraded properly.
    Ok((if ha_mismatch(seen.ctx, target).is_some() { Target::Deployed } else { target }, left))
}

/// The state that the job would have gone on from, if the user has it start from `point` instead.
pub fn given_up<S: Spec>(seen: &Observed<S>, left: StoredPoint, point: &StoredPoint) -> Ask<Option<LastPoint>> {
    let job = seen.job;
    if seen.ctx.specs.edit.class < Class::Redeploy && *point != StoredPoint::Empty {
        return Ok(None);
    }
    let is_settled = job.has_ended() || job.state.run().is_none();
    let left = if left == StoredPoint::Empty && is_settled { job.stored_point() } else { left };
    // A path that the user has named is no news to them, and may be the very slip that they are correcting.
    let named = [point.savepoint(), StoredPoint::initial(&*job.state.recorded.spec).savepoint()];
    Ok(LastPoint::of(seen, &left)?.filter(|last| !named.iter().flatten().any(|named| is_same(named, &last.path))))
}

/// What the point in status comes to, or why the store that would tell cannot be read.
pub fn resolve<'a, S: Spec>(seen: &Observed<'a, S>, target: Target) -> Ask<Result<RestorePoint, &'a str>> {
    Ok(match seen.job.stored_point() {
        StoredPoint::Empty => Ok(RestorePoint::Empty),
        StoredPoint::Path(path) => Ok(RestorePoint::Path(path)),
        StoredPoint::Unresolved => seen.ha_in(&seen.ctx.specs[target].config)?.map(|ha| {
            ha.newest_checkpoint.map_or(RestorePoint::Unknown(Doubt::NoCheckpointInHa), RestorePoint::HaCheckpoint)
        }),
    })
}

/// A new `initialSavepointPath` for a first run that has no state of its own yet.
pub fn corrected_initial<S: Spec>(seen: &Observed<S>) -> Option<StoredPoint> {
    let state = &seen.job.state;
    let is_unused = state.recorded.first && state.stable.is_none() && !seen.job.progress.advanced;
    let named = StoredPoint::initial(&*seen.ctx.specs.desired.spec);
    (is_unused && named != StoredPoint::Empty && named != StoredPoint::initial(&*state.recorded.spec)).then_some(named)
}

/// Whether a first run ends where it began, so that its `initialSavepointPath` can still be corrected.
pub fn is_false_start<S: Spec>(specs: &Specs<S>, job: &KnownJob<S>, target: Target, point: &StoredPoint) -> bool {
    let is_named = *point != StoredPoint::Empty && *point == StoredPoint::initial(&*specs[target].spec);
    // A redeploy also names its path and has no stable spec, but is no first run.
    is_named && specs.edit.class < Class::Redeploy && job.state.stable.is_none() && !job.progress.advanced
}

#[cfg(test)]
mod tests {
    use weir_api::UpgradeMode;

    use super::StoredPoint::{Empty, Unresolved};
    use super::Target::{Deployed, Desired};
    use super::*;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;

    const STATELESS: Given = Mode(UpgradeMode::Stateless);
    const NAMED: Given = Always(r#"{"job": {"initialSavepointPath": "/sp/1"}}"#);
    const CORRECTED: Given = Edit(r#"{"job": {"initialSavepointPath": "/sp/other"}}"#);

    fn stopped() -> Given {
        In(Phase::Stopped(Default::default()))
    }

    #[test]
    fn a_job_that_is_down_goes_on_from_what_status_holds() {
        let with_path = || Known(|status, _| status.upgrade_savepoint_path = Some("/cp/last".into()));
        table! { |seen| Ok(while_down(seen));
            [In(Phase::Suspended)] => path("/sp/1"),
            [In(Phase::Suspended), STATELESS] => Empty,
            [In(Phase::Suspended), Stored(Empty), with_path()] => Empty,
            [In(Phase::Suspended), Stored(Empty), with_path(), ended(JobState::Canceled)] => path("/cp/last"),
            [stopped()] => path("/sp/1"),
            [stopped(), NEW_BUILD] => path("/sp/1"),
            [stopped(), STATELESS] => path("/sp/1"),
            [stopped(), STATELESS, MINOR_EDIT] => path("/sp/1"),
            [stopped(), STATELESS, NEW_BUILD] => Empty,
            [stopped(), FirstRun, CORRECTED] => path("/sp/other"),
        }
    }

    #[test]
    fn the_users_word_goes_before_what_the_last_run_left() {
        table! { |seen| Ok(next(seen, Desired, seen.job.stored_point())?.1);
            [] => path("/sp/1"),
            [REDEPLOY] => path("/sp/named"),
            [STATELESS] => Empty,
            [STATELESS, stopped()] => path("/sp/1"),
            [NAMED, CORRECTED, FirstRun, NoCheckpointYet] => path("/sp/other"),
            [NAMED, CORRECTED, FirstRun, NoCheckpointYet, Stored(path("/sp/2"))] => path("/sp/2"),
        }
    }

    #[test]
    fn a_checkpoint_in_the_store_needs_a_spec_that_can_read_it() {
        let pathless = || Known(|status, _| status.upgrade_savepoint_path = None);
        table! { |seen| next(seen, seen.ctx.specs.unedited(), Unresolved);
            [HA, HA_HAS_CHECKPOINT] => (Desired, Unresolved),
            [HA, HA_HAS_CHECKPOINT, NEW_FLINK] => (Deployed, Unresolved),
            [HA, HA_HAS_CHECKPOINT, STATELESS] => (Desired, Unresolved),
            [HA, HA_HAS_CHECKPOINT, STATELESS, MINOR_EDIT] => (Desired, Unresolved),
            [HA, HA_HAS_JOB, STATELESS] => (Desired, Empty),
            [HA, HA_HAS_CHECKPOINT, STATELESS, NEW_BUILD] => (Desired, Empty),
            [HA, HA_HAS_CHECKPOINT, STATELESS, SUSPEND] => (Desired, Empty),
            [HA, HA_HAS_CHECKPOINT, STATELESS, RolledBack] => (Deployed, Empty),
            [HA, HA_HAS_JOB, stopped(), pathless()] => (Desired, Empty),
            [HA, HA_HAS_JOB, stopped()] => (Desired, Unresolved),
            [HA, HA_HAS_JOB, pathless()] => (Desired, Unresolved),
            [HA, HA_HAS_CHECKPOINT, stopped(), pathless()] => (Desired, Unresolved),
            [HA, stopped(), pathless()] => (Desired, Unresolved),
        }
    }

    #[test]
    fn state_that_is_given_up_is_named() {
        const SEEN: Given =
            Known(|_, it| it.newest = Some(crate::job::progress::Point { id: Some(5), path: "/cp/id/chk-5".into() }));
        let named = |last: LastPoint| (last.path, last.is_certain);
        let some = |path: &str, is_certain| Some((path.to_owned(), is_certain));
        table! { |seen| {
                let left = if seen.job.has_ended() { seen.job.stored_point() } else { Unresolved };
                Ok(given_up(seen, left.clone(), &next(seen, Desired, left)?.1)?.map(named))
            };
            [NEW_BUILD, ended(JobState::Finished)] => None,
            [REDEPLOY, ended(JobState::Canceled)] => some("/sp/1", true),
            [REDEPLOY, ended(JobState::Failed), NAMED] => None,
            [REDEPLOY, SEEN] => some("/cp/id/chk-5", false),
            [REDEPLOY, SEEN, HA, HA_HAS_CHECKPOINT] => some("/cp/id/chk-7", true),
            [REDEPLOY, HA, HA_HAS_CHECKPOINT, Config("execution.checkpointing.dir", "/dir/")] => some("/dir/id/chk-7", false),
            [REDEPLOY, HA, HA_HAS_CHECKPOINT, Config("execution.checkpointing.dir", "/dir/"), NoCheckpointYet] => some("/sp/1", false),
            [STATELESS, NEW_BUILD, SEEN] => some("/cp/id/chk-5", false),
            [STATELESS, NEW_BUILD, Stored(Empty)] => None,
        }
    }

    #[test]
    fn only_the_store_tells_a_checkpoint_from_an_unknown_point() {
        table! { |seen| Ok(resolve(seen, Desired)?.ok());
            [Stored(Empty)] => Some(RestorePoint::Empty),
            [] => Some(RestorePoint::Path("/sp/1".into())),
            [FROM_HA, HA, HA_HAS_CHECKPOINT] => Some(RestorePoint::HaCheckpoint(7)),
            [FROM_HA, HA, HA_HAS_JOB] => Some(RestorePoint::Unknown(Doubt::NoCheckpointInHa)),
            [FROM_HA, HA, HA_UNREADABLE] => None,
        }
    }

    #[test]
    fn only_a_first_run_with_no_state_of_its_own_can_have_its_path_corrected() {
        table! { |seen| Ok(corrected_initial(seen).is_some());
            [NAMED, CORRECTED, FirstRun, NoCheckpointYet] => true,
            [NAMED, CORRECTED, FirstRun] => false,
            [NAMED, CORRECTED, NeverStable, NoCheckpointYet] => false,
            [NAMED, CORRECTED, FirstRun, OnTrial, NoCheckpointYet] => false,
            [NAMED, FirstRun, NoCheckpointYet] => false,
            [NAMED, Edit(r#"{"job": {"initialSavepointPath": ""}}"#), FirstRun, NoCheckpointYet] => false,
        }
    }

    #[test]
    fn a_false_start_ends_at_the_path_that_the_user_named() {
        table! { |seen| Ok(is_false_start(seen.ctx.specs, seen.job, Desired, &seen.job.stored_point()));
            [NAMED, FirstRun, NoCheckpointYet] => true,
            [NAMED, FirstRun] => false,
            [NAMED, NoCheckpointYet] => false,
            [FirstRun, NoCheckpointYet] => false,
            [FirstRun, NoCheckpointYet, Stored(Empty)] => false,
            [REDEPLOY, FirstRun, NoCheckpointYet, Stored(path("/sp/named"))] => false,
        }
    }
}
