//! A new stateful resource that names no restore point, and may be an earlier one over again.

use std::time::Duration;

use weir_api::UpgradeMode;
use weir_core::config::{FlinkConfig, OnCreate, keys, settings};
use weir_core::history::{Ending, Left};
use weir_core::inspection::{Report, Request};
use weir_core::job_id::{self, Beginning};
use weir_core::validate::earlier_state::is_searched_for;

use super::choice::{self, CheckpointPolicy};
use super::evidence::Unsure;
use super::outcome::{self, Recovery};
use crate::context::Context;
use crate::engine::{Ask, Effects};
use crate::event::{Component, Event};
use crate::inspection::Finished;
use crate::job::history;
use crate::job::observed::Observed;
use crate::job::stored_point::StoredPoint;
use crate::reason::{Readiness, Reason};
use crate::state::{Phase, Spec};

/// Beyond two intervals, the time that a checkpoint may take and a job to restart.
const QUIET_MARGIN: Duration = Duration::from_secs(20);
/// For a job whose code may set one. It is also the one that Weir gives a job in `last-state` mode.
const UNKNOWN_INTERVAL: Duration = Duration::from_mins(5);

pub fn searches_on_create<S: Spec>(ctx: &Context<S>) -> bool {
    ctx.specs.desired.spec.job().is_some_and(|job| is_searched_for(job, ctx.config()))
}

/// For a job that is not running. `None` if it starts as its spec or its status says.
pub fn first_start<S: Spec>(seen: &Observed<S>) -> Ask<Option<Recovery>> {
    let (ctx, state) = (seen.ctx, &seen.job.state);
    // The user may withdraw a path before anything has started from it.
    let was_named = state.recorded.first && StoredPoint::initial(&*state.recorded.spec) != StoredPoint::Empty;
    if !(state.phase == Phase::New || (was_named && state.stopped().is_some())) || !searches_on_create(ctx) {
        return Ok(None);
    }
    let waiting = |series, readiness, effects| Ok(Some(Recovery::waiting(series, readiness, effects)));
    let searching = || outcome::searching(seen, &[Reason::EarlierState, Reason::RunningElsewhere]);
    let Ok(known) = history::read(ctx)? else { return waiting(None, searching(), Effects::none()) };
    let left = known.and_then(|history| history.last_run());
    let asks = ctx.setting(&settings::RECOVERY_ON_CREATE) == OnCreate::Ask;
    if let Some(path) = left.as_ref().and_then(|left| left.ending.as_ref()?.path.as_deref()).filter(|_| asks) {
        return waiting(None, ask(ctx, path), Effects::none());
    }

    let delay = |last: &Finished| {
        let report = last.report.as_ref().ok()?;
        Some(quiet_period(ctx, report).checked_sub(last.quiet_for())?).filter(|rest| !rest.is_zero())
    };
    let Some((series, effects)) = outcome::advance(seen, request(ctx, left.as_ref()), delay)? else {
        return waiting(None, searching(), Effects::none());
    };
    let Some(last) = &series.last else {
        let readiness = if outcome::is_slow(seen, &series) { unsure(outcome::SLOW) } else { searching() };
        return waiting(Some(series), readiness, effects);
    };
    let report = match &last.report {
        Ok(report) => report,
        Err(why) => return waiting(Some(series.clone()), unsure(&outcome::explain(seen, Err(why))), effects),
    };
    let (ended_here, chosen) = match choose(ctx, left.as_ref(), report, last.inspection.request.searches.len()) {
        (ended_here, Ok(None)) if seen.ha()?.is_ok_and(|ha| ha.newest_checkpoint.is_some()) => {
            (ended_here, Err(Unsure::OnlyInHa))
        }
        choice => choice,
    };
    let has_traces = report.searches.iter().any(|listing| !listing.runs.is_empty() || !listing.savepoints.is_empty());
    let may_be_running = has_traces && !ended_here && last.quiet_for() < quiet_period(ctx, report);
    let readiness = match chosen {
        _ if may_be_running && last.has_changed => running_elsewhere(),
        Ok(Some(path)) if asks => ask(ctx, path),
        Err(why) => unsure(&outcome::explain(seen, Ok((report, &why)))),
        Ok(_) if may_be_running => ctx.current_stall(&[Reason::RunningElsewhere]).unwrap_or_else(|| {
            let period = quiet_period(ctx, report);
            Readiness::reconciling(
                Reason::SearchingStorage,
                format!("Watching storage for {period:?}, in case a copy of the job runs elsewhere"),
            )
        }),
        Ok(Some(path)) => return Ok(Some(Recovery::found(seen, report, path))),
        Ok(None) => {
            let message =
                format!("Storage has no state to go on from under job ids that begin with {}", ctx.job_id_prefix());
            let event = Event::normal(Component::Job, Reason::SearchingStorage, message);
            return Ok(Some(Recovery::Found(StoredPoint::Empty, event)));
        }
    };
    waiting(Some(series.clone()), readiness, effects)
}

/// The first search is for the name. A second is for a last run whose id does not tell its name.
fn request<S: Spec>(ctx: &Context<S>, left: Option<&Left>) -> Request {
    let (config, prefix) = (ctx.config(), ctx.job_id_prefix());
    let own = config.text(&keys::JOB_ID).filter(|_| S::OWNS_CLUSTER);
    let older =
        left.map(|left| left.job_id.as_str()).filter(|id| !id.is_empty() && !id.starts_with(own.unwrap_or(&prefix)));
    let jobs = [Some(own.unwrap_or(&prefix)), older].into_iter().flatten();
    Request {
        searches: jobs.map(|job| outcome::search(config, job, config.text(&keys::CHECKPOINT_DIR), 0)).collect(),
        snapshots: left.and_then(certain_ending).and_then(|ending| ending.path.clone()).into_iter().collect(),
        ..Request::default()
    }
}

fn certain_ending(left: &Left) -> Option<&Ending> {
    left.ending.as_ref().filter(|ending| ending.is_certain)
}

/// Also returns whether the last run is known to have ended in this Kubernetes cluster.
fn choose<'a, S: Spec>(
    ctx: &Context<S>,
    left: Option<&Left>,
    report: &'a Report,
    asked: usize,
) -> (bool, Result<Option<&'a str>, Unsure>) {
    let listings = match outcome::listings(ctx.config(), report, asked) {
        Ok(listings) => listings,
        Err(unsure) => return (false, Err(unsure)),
    };
    let Some(&found) = listings.iter().find(|it| !it.listing.runs.is_empty()).or(listings.first()) else {
        return (false, Err(Unsure::Nothing));
    };
    // An id of the user's own is the same in every cluster.
    let is_last = |left: &&Left| match found.listing.runs.first() {
        _ if ctx.config().text(&keys::JOB_ID).is_some() => false,
        Some(newest) => job_id::have_one_prefix(&newest.id, &left.job_id) && newest.id <= left.job_id,
        None => true,
    };
    let ended = left.filter(is_last).filter(|left| left.ending.is_some());
    let chosen = match ended.and_then(|left| Some((left, certain_ending(left)?))) {
        Some((_, Ending { path: Some(path), .. })) => match report.snapshots.first().filter(|it| it.is_whole()) {
            // It may have run on in another cluster.
            Some(snapshot) if found.may_hide_runs() && !found.stops_after(snapshot.id).is_empty() => {
                Err(Unsure::WhoseSavepoint)
            }
            Some(snapshot) => Ok(Some(snapshot)),
            None => Err(Unsure::Gone(path.clone())),
        },
        Some((left, _))
            if Beginning::of(&left.job_id) == Some(Beginning::Empty)
                && found.listing.runs.first().is_none_or(|run| run.checkpoints.is_empty()) =>
        {
            Ok(None)
        }
        _ => choice::of_name(
            found,
            CheckpointPolicy::of(&config_of_job(ctx), S::OWNS_CLUSTER),
            ctx.subject.name != ctx.owner.name,
        ),
    };
    // The search has looked in the wrong place, if it finds nothing of a job that is known to have had state.
    let had_none = left.is_none_or(|left| certain_ending(left).is_some_and(|ending| ending.path.is_none()));
    let chosen =
        if chosen == Ok(None) && found.listing.runs.is_empty() && !had_none { Err(Unsure::Nothing) } else { chosen };
    (ended.is_some(), chosen.map(|snapshot| snapshot.map(|snapshot| snapshot.path.as_str())))
}

/// With the interval that its mode implies.
fn config_of_job<S: Spec>(ctx: &Context<S>) -> FlinkConfig {
    let mut config = ctx.config().clone();
    if ctx.specs.desired.spec.upgrade_mode() == UpgradeMode::LastState && !config.is_set(&keys::CHECKPOINT_INTERVAL) {
        config.set(keys::CHECKPOINT_INTERVAL.name(), format!("{}s", UNKNOWN_INTERVAL.as_secs()));
    }
    config
}

/// A job that runs would have completed a checkpoint within this time.
fn quiet_period<S: Spec>(ctx: &Context<S>, report: &Report) -> Duration {
    let has_runs = report.searches.iter().any(|listing| !listing.runs.is_empty());
    let interval = ctx.setting(&keys::CHECKPOINT_INTERVAL).or(has_runs.then_some(UNKNOWN_INTERVAL)).unwrap_or_default();
    let usual = interval.max(ctx.setting(&keys::CHECKPOINT_PAUSE)).saturating_mul(2).saturating_add(QUIET_MARGIN);
    ctx.setting(&settings::RECOVERY_QUIET_PERIOD).unwrap_or(usual)
}

fn ask<S: Spec>(ctx: &Context<S>, path: &str) -> Readiness {
    let (key, path) = (settings::RECOVERY_ON_CREATE.name(), ctx.specs.desired.secrets().hide(path));
    let message = format!(
        "An earlier job of this name has state, in {path}, so nothing is started. To go on from it, set {key} to resume. \
         To start empty, set {key} to empty."
    );
    Readiness::stalled(Reason::EarlierState, message)
}

fn unsure(explanation: &str) -> Readiness {
    let key = settings::RECOVERY_ON_CREATE.name();
    let message = format!(
        "An earlier job of this name may have state, so nothing is started. {explanation} To go on from a snapshot, set \
         spec.job.initialSavepointPath to it. To start empty, set {key} to empty."
    );
    Readiness::stalled(Reason::EarlierState, message)
}

fn running_elsewhere() -> Readiness {
    let message = "Snapshots of a job of this name are still being written, so a copy runs elsewhere and nothing is started. \
                   Stop that one, and this goes on by itself. If it is another job, give each its own checkpoint and \
                   savepoint directories.";
    Readiness::stalled(Reason::RunningElsewhere, message)
}
