//! Which snapshot in storage is a job's newest. In doubt, none is.

use weir_core::config::{FlinkConfig, keys};
use weir_core::inspection::{Run, Snapshot};
use weir_core::job_id::Beginning;

use super::evidence::{Evidence, Unsure};

/// A job and its savepoint draw their ids from one counter. At most so many go to other attempts between its last
/// checkpoint and the savepoint that stops it.
pub const NEAR: i64 = 16;

/// How the job treats its checkpoints.
#[derive(Clone, Copy, Debug)]
pub struct CheckpointPolicy {
    pub retains: bool,
    pub is_periodic: bool,
    /// How many it keeps, if one folder may hold those of several lives: Flink counts again from the restore point when a
    /// JobManager restarts without high availability, and so does each run under an id of the user's own.
    pub kept_per_life: Option<usize>,
}

impl CheckpointPolicy {
    pub fn of(config: &FlinkConfig, may_restart: bool) -> Self {
        let may_recount = (may_restart && !config.high_availability().is_on()) || config.text(&keys::JOB_ID).is_some();
        Self {
            retains: config.retains_checkpoints(),
            is_periodic: config.is_set(&keys::CHECKPOINT_INTERVAL),
            kept_per_life: may_recount.then(|| config.get(&keys::RETAINED_CHECKPOINTS).max(1).unsigned_abs() as usize),
        }
    }

    fn ensure_one_life(self, found: Evidence, run: Option<&Run>, from: i64) -> Result<(), Unsure> {
        let is_half_written = |id: i64| found.listing.checkpoints.iter().any(|it| it.id == id && it.problem.is_some());
        let count =
            run.map_or(0, |run| run.checkpoints.iter().filter(|id| **id >= from && !is_half_written(**id)).count());
        if self.kept_per_life.is_some_and(|kept| count > kept) { Err(Unsure::SeveralLives) } else { Ok(()) }
    }
}

/// What Weir knows of the run that was lost.
#[derive(Clone, Copy, Debug)]
pub struct LostRun<'a> {
    /// The id of the newest snapshot that it saw, which may be the one that the run started from.
    pub seen: i64,
    pub saw_checkpoint: bool,
    /// That snapshot, if it is a whole savepoint of the run's own.
    pub own_savepoint: Option<&'a Snapshot>,
    /// It had been asked to stop with a savepoint.
    pub was_stopping: bool,
    pub has_own_id: bool,
}

pub fn of_lost_run<'a>(
    found: Evidence<'a>,
    lost: LostRun<'a>,
    policy: CheckpointPolicy,
) -> Result<&'a Snapshot, Unsure> {
    policy.ensure_one_life(found, found.listing.runs.first(), lost.seen)?;
    let checkpoint = found.checkpoint();
    // Until the run has shown one of its own, whatever is in the folder may be an earlier run's.
    let is_anyones = lost.has_own_id && !(lost.saw_checkpoint && policy.retains);
    let is_far = |it: &Snapshot| lost.was_stopping && policy.kept_per_life.is_some() && it.id > lost.seen + NEAR;
    if checkpoint.is_some_and(|it| is_anyones || is_far(it)) {
        return Err(Unsure::SeveralLives);
    }
    // A checkpoint before the savepoint shows that one after it would have been kept too.
    let savepoint = lost.own_savepoint.filter(|_| checkpoint.is_some() || (!policy.is_periodic && policy.retains));
    if let Some(newest) = checkpoint.filter(|checkpoint| checkpoint.id >= lost.seen) {
        return unless_outdated(found, newest, &found.stops_after(newest.id), lost.was_stopping);
    }
    if let Some(newest) = savepoint {
        return unless_outdated(found, newest, &found.savepoints_after(newest.id), true);
    }
    // A job that is stopped with a savepoint deletes its checkpoints, so then one of these is its own.
    let has_finished =
        lost.was_stopping && lost.saw_checkpoint && policy.retains && found.listing.checkpoints.is_empty();
    match found.stops_after(lost.seen)[..] {
        [only] if found.has_all_savepoints() && ((has_finished && found.is_one_name()) || found.is_one_line()) => {
            Ok(only)
        }
        [] if checkpoint.is_some() => Err(Unsure::OlderThanSeen),
        [] => Err(Unsure::Nothing),
        _ => Err(Unsure::WhoseSavepoint),
    }
}

/// For a name of which nothing else is known. `None` if it has no state.
pub fn of_name(found: Evidence<'_>, policy: CheckpointPolicy, has_sides: bool) -> Result<Option<&Snapshot>, Unsure> {
    let (runs, savepoints) = (&found.listing.runs, found.savepoints_after(0));
    let may_be_newest = |it: &&Snapshot| it.stopped_job != Some(false) || found.checkpoint().is_none();
    if let Some(damaged) = found.listing.savepoints.iter().find(may_be_newest).filter(|it| it.missing_file.is_some()) {
        return Err(Unsure::Gone(damaged.path.clone()));
    }
    if runs.is_empty() {
        // Only a job that it stopped takes its retained checkpoints with it.
        let is_last = |only: &Snapshot| policy.retains && (!policy.is_periodic || only.stopped_job != Some(false));
        return match savepoints[..] {
            [] => Ok(None),
            [only] if found.listing.other_runs.is_empty() && !found.listing.has_more_savepoints && is_last(only) => {
                Ok(Some(only))
            }
            _ => Err(Unsure::WhoseSavepoint),
        };
    }
    // The line goes back from the newest run to the one that began it.
    let is_continued = |run: &Run| Beginning::of(&run.id) == Some(Beginning::Continued);
    let Some(index) = runs.iter().position(|run| !run.checkpoints.is_empty() || !is_continued(run)) else {
        return last_savepoint(found, 0, policy)?.ok_or(Unsure::Nothing).map(Some);
    };
    let run = &runs[index];
    if run.checkpoints.is_empty() {
        return match (last_savepoint(found, 0, policy)?, Beginning::of(&run.id)) {
            (Some(savepoint), _) => Ok(Some(savepoint)),
            (None, Some(Beginning::Empty)) if savepoints.is_empty() => Ok(None),
            (None, Some(Beginning::Named)) => Err(Unsure::NamedOrigin),
            (None, _) => Err(Unsure::Nothing),
        };
    }
    policy.ensure_one_life(found, Some(run), 0)?;
    let checkpoint = found.checkpoint().ok_or(Unsure::Nothing)?;
    // A side whose switch was given up is newer than the one that ran on.
    let began_line = runs.iter().skip(index).position(|run| Beginning::of(&run.id) == Some(Beginning::Empty));
    let mut earlier =
        runs.iter().skip(index + 1).take(began_line.unwrap_or(usize::MAX)).flat_map(|run| &run.checkpoints);
    if has_sides && earlier.any(|id| *id > checkpoint.id) {
        return Err(Unsure::WhichSide);
    }
    match index {
        0 => unless_outdated(found, checkpoint, &found.stops_after(checkpoint.id), true).map(Some),
        _ => match last_savepoint(found, checkpoint.id, policy)? {
            // The runs since may have gone on from a savepoint of a later life, whose id is lower.
            None if policy.kept_per_life.is_some() => Err(Unsure::SeveralLives),
            savepoint => Ok(savepoint.or(Some(checkpoint))),
        },
    }
}

/// `later` are the savepoints that would outdate `newest`, if they are of its run, and `may_be` whether any can be. A job
/// that is lost just after the savepoint which stops it has yet to delete its checkpoint.
fn unless_outdated<'a>(
    found: Evidence<'a>,
    newest: &'a Snapshot,
    later: &[&'a Snapshot],
    may_be: bool,
) -> Result<&'a Snapshot, Unsure> {
    let is_any_near = later.iter().any(|savepoint| savepoint.id <= newest.id + NEAR);
    match *later {
        [] => Ok(newest),
        [only] if is_any_near && found.is_one_line() => Ok(only),
        // Far ones are of a line that was given up, if there has been one and no later run can be hidden.
        _ if may_be && (is_any_near || found.is_one_line() || found.may_hide_runs()) => Err(Unsure::WhoseSavepoint),
        _ => Ok(newest),
    }
}

/// For runs that have left no checkpoint. `None` if they have left no savepoint either.
fn last_savepoint(found: Evidence<'_>, after: i64, policy: CheckpointPolicy) -> Result<Option<&Snapshot>, Unsure> {
    if !policy.retains {
        return Err(Unsure::NotRetained);
    }
    let (all, stops) = (found.savepoints_after(after), found.stops_after(after));
    match all.first() {
        None if !found.listing.has_more_savepoints => Ok(None),
        // Any other would have been followed by checkpoints.
        Some(highest) if found.is_one_line() && (!policy.is_periodic || stops.first() == Some(highest)) => {
            Ok(Some(highest))
        }
        _ => Err(Unsure::WhoseSavepoint),
    }
}

#[cfg(test)]
mod tests {
    use weir_core::inspection::{Listing, Problem};
    use weir_core::job_id::{self, Beginning::*};

    use super::Unsure::*;
    use super::*;

    const USUAL: CheckpointPolicy = CheckpointPolicy { retains: true, is_periodic: true, kept_per_life: None };
    const SAW_SEVEN: LostRun =
        LostRun { seen: 7, saw_checkpoint: true, own_savepoint: None, was_stopping: false, has_own_id: false };
    const STOPPING: LostRun = LostRun { was_stopping: true, ..SAW_SEVEN };

    fn snapshot(name: &str, id: i64) -> Snapshot {
        Snapshot { path: format!("{name}-{id}"), id, stopped_job: Some(name == "stop"), ..Snapshot::default() }
    }

    /// `runs` are newest first. A savepoint is a `stop` or a `side` one.
    fn storage(runs: &[(Beginning, &[i64])], savepoints: &[(&str, i64)]) -> Listing {
        let run = |(age, (beginning, ids)): (i64, &(Beginning, &[i64]))| Run {
            id: job_id::next("0123456789ab", None, 100 - age, *beginning),
            checkpoints: ids.to_vec(),
            has_empty_folders: true,
        };
        Listing {
            runs: (0..).zip(runs).map(run).collect(),
            checkpoints: runs
                .iter()
                .find_map(|(_, ids)| ids.first())
                .map(|id| snapshot("chk", *id))
                .into_iter()
                .collect(),
            savepoints: savepoints.iter().map(|(name, id)| snapshot(name, *id)).collect(),
            ..Listing::default()
        }
    }

    fn object_store(mut listing: Listing) -> Listing {
        listing.runs.retain(|run| !run.checkpoints.is_empty());
        listing.runs.iter_mut().for_each(|run| run.has_empty_folders = false);
        listing
    }

    fn lost(listing: &Listing, lost: LostRun, policy: CheckpointPolicy) -> Result<String, Unsure> {
        Ok(of_lost_run(Evidence::of(listing, false)?, lost, policy)?.path.clone())
    }

    fn named(listing: &Listing, policy: CheckpointPolicy) -> Result<String, Unsure> {
        Ok(of_name(Evidence::of(listing, false)?, policy, false)?.map_or("none".into(), |it| it.path.clone()))
    }

    #[test]
    fn a_lost_run_goes_on_from_its_newest_and_never_from_less_than_was_seen() {
        for (checkpoints, savepoints, run, expected) in [
            (&[9][..], &[][..], SAW_SEVEN, Ok("chk-9")),
            (&[7], &[("side", 8)], SAW_SEVEN, Ok("chk-7")),
            (&[7], &[("stop", 8)], STOPPING, Ok("stop-8")),
            (&[], &[("stop", 9)], STOPPING, Ok("stop-9")),
            (&[6], &[], SAW_SEVEN, Err(OlderThanSeen)),
            (&[], &[], SAW_SEVEN, Err(Nothing)),
            (&[], &[("stop", 90), ("stop", 9)], STOPPING, Err(WhoseSavepoint)),
            (&[9], &[], LostRun { has_own_id: true, saw_checkpoint: false, ..SAW_SEVEN }, Err(SeveralLives)),
        ] {
            let found = lost(&storage(&[(Empty, checkpoints)], savepoints), run, USUAL);
            assert_eq!(found, expected.map(Into::into), "{checkpoints:?} and {savepoints:?}");
        }
    }

    #[test]
    fn a_savepoint_that_was_seen_counts_only_if_no_checkpoint_can_have_vanished() {
        let savepoint = snapshot("side", 7);
        let run = LostRun { own_savepoint: Some(&savepoint), ..SAW_SEVEN };
        assert_eq!(lost(&storage(&[(Empty, &[6])], &[]), run, USUAL).unwrap(), "side-7");
        assert_eq!(lost(&storage(&[(Empty, &[6])], &[("side", 8)]), run, USUAL).unwrap(), "side-8");
        assert_eq!(lost(&storage(&[(Empty, &[])], &[]), run, USUAL), Err(Nothing));
    }

    #[test]
    fn what_is_not_whole_is_passed_over_and_what_cannot_be_read_is_not() {
        let with = |class| {
            let mut listing = storage(&[(Empty, &[8])], &[]);
            listing.checkpoints.insert(0, Snapshot { problem: Some(Problem::new(class, "")), ..snapshot("chk", 9) });
            lost(&listing, SAW_SEVEN, USUAL)
        };
        assert_eq!(with("java.io.EOFException").unwrap(), "chk-8");
        assert!(matches!(with("java.net.SocketException"), Err(Unreadable(_))));
    }

    #[test]
    fn the_highest_of_two_lives_need_not_be_the_newest() {
        let restarts = CheckpointPolicy { kept_per_life: Some(1), ..USUAL };
        assert_eq!(lost(&storage(&[(Empty, &[40, 8])], &[]), SAW_SEVEN, restarts), Err(SeveralLives));
        assert_eq!(named(&storage(&[(Empty, &[40, 8])], &[]), restarts), Err(SeveralLives));
    }

    #[test]
    fn a_name_goes_on_from_the_end_of_its_last_line() {
        for (runs, savepoints, expected) in [
            (&[][..], &[][..], Ok("none")),
            (&[(Continued, &[9][..]), (Empty, &[])], &[], Ok("chk-9")),
            (&[(Continued, &[]), (Empty, &[5])], &[], Ok("chk-5")),
            (&[(Continued, &[]), (Empty, &[])], &[("stop", 9), ("stop", 4)], Ok("stop-9")),
            // A run that began empty ends the line.
            (&[(Empty, &[]), (Empty, &[50])], &[], Ok("none")),
            (&[(Empty, &[2]), (Empty, &[])], &[("stop", 50)], Ok("chk-2")),
            (&[(Empty, &[]), (Empty, &[])], &[("stop", 50)], Err(WhoseSavepoint)),
            (&[(Named, &[]), (Empty, &[50])], &[], Err(NamedOrigin)),
        ] {
            assert_eq!(
                named(&storage(runs, savepoints), USUAL),
                expected.map(Into::into),
                "{runs:?} and {savepoints:?}"
            );
        }
        let unretained = CheckpointPolicy { retains: false, ..USUAL };
        assert_eq!(named(&storage(&[(Continued, &[]), (Empty, &[])], &[("stop", 4)]), unretained), Err(NotRetained));
    }

    #[test]
    fn a_savepoint_with_no_run_counts_only_if_it_stopped_the_job() {
        assert_eq!(named(&storage(&[], &[("stop", 4)]), USUAL).unwrap(), "stop-4");
        assert_eq!(named(&storage(&[], &[("side", 4)]), USUAL), Err(WhoseSavepoint));
        assert_eq!(
            named(&storage(&[], &[("stop", 4)]), CheckpointPolicy { retains: false, ..USUAL }),
            Err(WhoseSavepoint)
        );
    }

    #[test]
    fn a_name_whose_last_savepoint_has_lost_a_file_goes_on_from_nothing_older() {
        for savepoints in [&[("stop", 9)][..], &[("stop", 9), ("stop", 4)]] {
            let mut listing = storage(&[(Continued, &[]), (Empty, &[])], savepoints);
            listing.savepoints[0].missing_file = Some("file".into());
            assert_eq!(named(&listing, USUAL), Err(Gone("stop-9".into())));
        }
    }

    #[test]
    fn a_savepoint_is_not_the_runs_own_for_being_the_only_one_left() {
        let mut damaged = storage(&[(Empty, &[])], &[("stop", 90), ("stop", 9)]);
        damaged.savepoints[1].missing_file = Some("file".into());
        let crowded =
            Listing { other_runs: vec![format!("012345{:026}", 0)], ..storage(&[(Empty, &[])], &[("stop", 9)]) };
        for listing in [damaged, crowded] {
            assert_eq!(lost(&listing, STOPPING, USUAL), Err(WhoseSavepoint));
        }
    }

    #[test]
    fn one_folder_is_not_one_line_if_its_id_is_the_users() {
        let listing = storage(&[(Empty, &[])], &[("stop", 50), ("stop", 15)]);
        assert_eq!(of_name(Evidence::of(&listing, true).unwrap(), USUAL, false), Err(WhoseSavepoint));
    }

    #[test]
    fn another_jobs_or_a_hidden_runs_savepoint_is_never_taken() {
        let own = || storage(&[(Empty, &[7])], &[("stop", 8)]);
        let crowded = Listing { other_runs: vec![format!("012345{:026}", 0)], ..own() };
        for listing in [crowded, object_store(own())] {
            assert_eq!(lost(&listing, STOPPING, USUAL), Err(WhoseSavepoint));
            assert_eq!(named(&listing, USUAL), Err(WhoseSavepoint));
            assert_eq!(lost(&listing, SAW_SEVEN, USUAL).unwrap(), "chk-7");
        }
    }
}
