//! The newest snapshot of a run that Weir has stopped for a hand-over. More is known of it than of one that was lost.

use weir_core::inspection::Snapshot;

use super::choice::NEAR;
use super::evidence::Evidence;
use crate::time::Millis;

/// How far the store's clock may be behind the operator's. If it is further, the usual rules decide.
const CLOCK_SKEW: Millis = 5000;

#[derive(Clone, Copy, Debug)]
pub struct StoppedRun<'a> {
    /// The id of the newest snapshot that Weir saw.
    pub seen: i64,
    /// What the run started from, unless it was seen to get beyond that.
    pub origin: Option<&'a Snapshot>,
    /// The id of the newest snapshot in its high-availability metadata.
    pub in_ha: Option<i64>,
    /// When it was first asked to stop with a savepoint, if it was.
    pub fenced: Option<Millis>,
}

/// `None` if that does not settle it.
pub fn of_stopped_run<'a>(found: Evidence<'a>, run: StoppedRun<'a>) -> Option<&'a Snapshot> {
    let newest = run.seen.max(run.in_ha.unwrap_or(0)).max(found.checkpoint().map_or(0, |it| it.id));
    if let Some(fenced) = run.fenced {
        let later = found.stops_after(newest);
        if !later.is_empty() || !found.has_all_savepoints() {
            // No other run of its name can have written one since.
            let mut own = later.into_iter().filter(|it| it.written >= fenced - CLOCK_SKEW && it.id <= newest + NEAR);
            return own.next().filter(|_| own.next().is_none() && found.is_one_name());
        }
    }
    found.checkpoint().into_iter().chain(run.origin).find(|it| Some(it.id) == run.in_ha && it.id == newest)
}

#[cfg(test)]
mod tests {
    use weir_core::inspection::Listing;

    use super::*;

    #[test]
    fn a_savepoint_is_the_runs_own_if_it_was_written_since_the_fence() {
        let snapshot = |id, written| Snapshot { id, written, stopped_job: Some(true), ..Snapshot::default() };
        let origin = snapshot(3, 0);
        for (checkpoint, savepoints, in_ha, fenced, expected) in [
            (Some(7), &[(8, 61_000)][..], Some(7), Some(60_000), Some(8)),
            (Some(7), &[(9, 1000), (8, 61_000)], Some(7), Some(60_000), Some(8)),
            (Some(7), &[(8, 1000)], Some(7), Some(60_000), None),
            (Some(7), &[(90, 61_000)], Some(7), Some(60_000), None),
            (Some(7), &[], Some(7), Some(60_000), Some(7)),
            (None, &[], Some(3), Some(60_000), Some(3)),
            (None, &[(8, 1000)], Some(3), None, Some(3)),
            (None, &[], Some(4), None, None),
            (Some(7), &[], Some(3), None, None),
            (None, &[], None, None, None),
        ] {
            let listing = Listing {
                checkpoints: checkpoint.map(|id| snapshot(id, 0)).into_iter().collect(),
                savepoints: savepoints.iter().map(|(id, written)| snapshot(*id, *written)).collect(),
                ..Listing::default()
            };
            let run = StoppedRun { seen: 3, origin: Some(&origin), in_ha, fenced };
            let found = of_stopped_run(Evidence::of(&listing, false).unwrap(), run).map(|it| it.id);
            assert_eq!(found, expected, "{checkpoint:?}, {savepoints:?} and {run:?}");
        }
    }
}
