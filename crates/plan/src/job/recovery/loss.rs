//! A run that is over, and whose restore point neither Flink nor its high-availability metadata can name.

use weir_core::config::{keys, settings};
use weir_core::hand_over::Order;
use weir_core::inspection::{Report, Request};

use super::choice::{self, CheckpointPolicy, LostRun};
use super::evidence::Unsure;
use super::hand_over::{self, StoppedRun};
use super::outcome::{self, Recovery};
use crate::engine::{Ask, Effects};
use crate::job::doubt::{Doubt, searched_in_vain, unknown_restore_point};
use crate::job::observed::Observed;
use crate::job::stored_point::StoredPoint;
use crate::state::{Spec, Stop};

pub fn is_enabled<S: Spec>(seen: &Observed<S>) -> bool {
    let ctx = seen.ctx;
    let is_wanted = ctx.setting(&settings::RECOVERY_FROM_STORAGE) || is_handing_over(seen);
    ctx.deleted.is_none() && seen.job.status.job_id.is_some() && is_wanted
}

/// Weir has then kept Flink from recovering the job by itself.
fn is_handing_over<S: Spec>(seen: &Observed<S>) -> bool {
    seen.ctx.order.is_some_and(Order::is_stop) || seen.job.progress.fenced.is_some()
}

/// The run must be confirmed gone.
pub fn after_loss<S: Spec>(seen: &Observed<S>, doubt: Doubt) -> Ask<Recovery> {
    let (ctx, job) = (seen.ctx, seen.job);
    let stall = unknown_restore_point(ctx, job, doubt);
    let advanced = if is_enabled(seen) { outcome::advance(seen, request(seen), |_| None)? } else { None };
    let Some((series, effects)) = advanced else { return Ok(Recovery::waiting(None, stall, Effects::none())) };
    let in_ha = if is_handing_over(seen) { seen.ha()?.ok().and_then(|ha| ha.newest_checkpoint) } else { None };
    let readiness = match series.last.as_ref().map(|last| &last.report) {
        None if outcome::is_slow(seen, &series) => searched_in_vain(ctx, job, doubt, outcome::SLOW),
        None => outcome::searching(seen, &[stall.reason]),
        Some(Err(why)) => searched_in_vain(ctx, job, doubt, &outcome::explain(seen, Err(why))),
        Some(Ok(report)) => match choose(seen, report, in_ha) {
            Ok(path) => return Ok(Recovery::found(seen, report, path)),
            Err(unsure) => searched_in_vain(ctx, job, doubt, &outcome::explain(seen, Ok((report, &unsure)))),
        },
    };
    Ok(Recovery::waiting(Some(series), readiness, effects))
}

fn request<S: Spec>(seen: &Observed<S>) -> Request {
    let (config, job) = (seen.ctx.config(), seen.job);
    let after = job.progress.newest.as_ref().and_then(|newest| newest.id).unwrap_or(0);
    Request {
        searches: vec![outcome::search(config, job.id(), job.checkpoint_directory(config), after)],
        snapshots: job.newest_path().filter(|_| job.own_checkpoints().is_none()).into_iter().map(Into::into).collect(),
        ..Request::default()
    }
}

fn choose<'a, S: Spec>(seen: &Observed<S>, report: &'a Report, in_ha: Option<i64>) -> Result<&'a str, Unsure> {
    let (config, job) = (seen.ctx.config(), seen.job);
    let found = outcome::listings(config, report, 1)?[0];
    // What the run started from has no id until Flink has said that it was restored.
    let read = report.snapshots.first().filter(|snapshot| snapshot.is_whole());
    let is_origin = |path: &str| matches!(job.origin(), StoredPoint::Path(origin) if origin == path);
    let lost = LostRun {
        seen: job.progress.newest.as_ref().and_then(|newest| newest.id).or(read.map(|it| it.id)).unwrap_or(0),
        saw_checkpoint: job.own_checkpoints().is_some() && job.progress.advanced,
        own_savepoint: read.filter(|it| job.progress.advanced && !is_origin(&it.path)),
        was_stopping: job.progress.fenced.is_some()
            || matches!(job.state.stop(), Some(Stop::Savepoint { .. } | Stop::Retry { .. })),
        has_own_id: S::OWNS_CLUSTER && config.text(&keys::JOB_ID).is_some(),
    };
    let stopped = StoppedRun { seen: lost.seen, origin: read, in_ha, fenced: job.progress.fenced };
    match hand_over::of_stopped_run(found, stopped) {
        Some(newest) => Ok(&newest.path),
        None => Ok(&choice::of_lost_run(found, lost, CheckpointPolicy::of(config, S::OWNS_CLUSTER))?.path),
    }
}
