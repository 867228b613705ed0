//! The order of the rules, in each phase.

use super::decision::{Decision, Steady, Stopped};
use super::gates::{self, Hold};
use super::restart::{self, Cause, Due, Restart};
use super::restore_point::{self, RestorePoint};
use super::stop::{self, Progress};
use super::{rescale, stability};
use crate::engine::{Ask, Effects};
use crate::job::host::Launching;
use crate::job::observed::Observed;
use crate::job::obstacle::unknown_restore_point;
use crate::job::stored_point::StoredPoint;
use crate::job::tasks::snapshots;
use crate::preflight::ha_unreadable;
use crate::reason::Reason;
use crate::scaling::Scaling;
use crate::specs::{Class, EditAction, Target};
use crate::state::{Phase, Spec};

pub fn decide<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    let specs = seen.ctx.specs;
    let stays_suspended = specs.desired.spec.is_suspended();
    match &seen.job.state.phase {
        Phase::Running(_) if seen.ctx.deleted.is_some() => stop(seen, restart::for_deletion(seen)),
        Phase::Running(_) => running(seen),
        _ if seen.ctx.deleted.is_some() => Ok(stopped_for_deletion(seen)),
        Phase::New if stays_suspended => Ok(Decision::Steady(Steady::default())),
        Phase::Suspended if stays_suspended && specs.edit.class < Class::Redeploy => {
            Ok(Decision::Steady(Steady::default()))
        }
        Phase::New | Phase::Suspended | Phase::Stopped(_) => not_running(seen),
    }
}

/// What comes after a decision, once its transition has been made.
pub fn follow_up<S: Spec>(seen: &Observed<S>, taken: Decision) -> Ask<Decision> {
    let steady = |effects| Decision::Steady(Steady { effects, awaits_flink: false });
    Ok(match taken {
        Decision::Rescaled | Decision::Trial(_) | Decision::Submission(_) => decide(seen)?,
        // The next reconcile works from the new record.
        Decision::Record => steady(Effects::none().until(seen.ctx.now)),
        Decision::Gate(hold) => match hold.readiness() {
            Some(readiness) => Decision::Wait(readiness.clone().into()),
            None => decide(seen)?,
        },
        Decision::Stop(restart, step) => {
            let progress = stop::after(seen, &restart, step)?;
            advance(seen, restart, progress)?
        }
        Decision::Stopped(stopped) => successor(seen, stopped.target)?,
        Decision::Create(attempt, _) => Decision::Wait(attempt.wait),
        Decision::Suspend | Decision::Release(_) | Decision::EndLaunch => steady(Effects::none()),
        Decision::Steady(_) | Decision::Wait(_) => taken,
    })
}

fn running<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    if let Some(readiness) = gates::pending_savepoint(seen)? {
        return Ok(Decision::Gate(Hold::PendingSavepoint(readiness)));
    }
    let committed = restart::is_committed(seen)?;
    match seen.ctx.specs.edit_action(committed, || rescale::is_possible(seen))? {
        EditAction::Restart => return gate(seen, restart::for_edit(seen)),
        EditAction::Record => return Ok(Decision::Record),
        EditAction::Nothing => {}
    }
    let rescaling = match rescale::progress(seen, committed)? {
        None => Steady::default(),
        Some(Scaling::Done) => return Ok(Decision::Rescaled),
        Some(Scaling::Impossible) => return gate(seen, restart::for_edit(seen)),
        Some(Scaling::By(step)) => Steady { effects: Effects::none().steps([step]), awaits_flink: false },
        Some(Scaling::Unknown) => {
            Steady { effects: Effects::none().until(seen.patience().pending()), awaits_flink: true }
        }
    };
    if restart::is_start_corrected(seen) {
        return gate(seen, restart::for_edit(seen));
    }
    let trial = stability::assess(seen)?;
    if let Some(news) = trial.filter(|trial| trial.passed || trial.calm != seen.job.memory.run.calm) {
        return Ok(Decision::Trial(news));
    }
    match restart::unasked(seen, committed) {
        Due::Now(restart) => gate(seen, restart),
        Due::NotBefore(time) => {
            let effects = rescaling.effects.until(time).until(trial.and_then(|trial| trial.deadline));
            Ok(Decision::Steady(Steady { effects, ..rescaling }))
        }
    }
}

fn gate<S: Spec>(seen: &Observed<S>, restart: Restart) -> Ask<Decision> {
    match gates::first_to_hold(seen, &restart)? {
        Some(hold) => Ok(Decision::Gate(hold)),
        None => stop(seen, restart),
    }
}

fn stop<S: Spec>(seen: &Observed<S>, restart: Restart) -> Ask<Decision> {
    let progress = stop::progress(seen, &restart)?;
    advance(seen, restart, progress)
}

fn advance<S: Spec>(seen: &Observed<S>, restart: Restart, progress: Progress) -> Ask<Decision> {
    Ok(match progress {
        Progress::Step(step) => Decision::Stop(restart, step),
        Progress::Waiting(wait) => Decision::Wait(wait),
        Progress::Done(point, savepoint_time) => {
            let (target, point) = match restart.cause {
                Cause::Deletion => (restart.target, point),
                _ => restore_point::next(seen, restart.target, point)?,
            };
            Decision::Stopped(Stopped { cause: Some(restart.cause), target, point, savepoint_time })
        }
    })
}

/// Until the successor exists, each reconcile settles afresh what it is and where it starts from.
fn not_running<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    let (ctx, state) = (seen.ctx, &seen.job.state);
    // A spec that cannot even be launched is no better than one that does not become stable.
    let cannot_launch = ctx.retries.is_stuck() || ctx.previous.stall(&[Reason::SubmissionFailed]).is_some();
    let may_roll_back = ctx.specs.fallback.is_some() && cannot_launch && ctx.readiness_timer(state).has_expired();
    let (cause, target) = match state.phase {
        Phase::Stopped(_) if ctx.specs.is_edited() => (None, Target::Desired),
        Phase::Stopped(_) if may_roll_back => (Some(Cause::Rollback), Target::Fallback),
        Phase::Stopped(_) => (None, ctx.specs.unedited()),
        _ => (None, Target::Desired),
    };
    let (target, point) = restore_point::next(seen, target, restore_point::while_down(seen))?;
    Ok(Decision::Stopped(Stopped { cause, target, point, savepoint_time: None }))
}

/// The savepoint that ended the last run may have yet to be given its resource.
fn stopped_for_deletion<S: Spec>(seen: &Observed<S>) -> Decision {
    match seen.job.state.stopped().and_then(|stopped| stopped.savepoint_time) {
        Some(_) => {
            let point = seen.job.stored_point();
            Decision::Stopped(Stopped { cause: None, target: Target::Deployed, point, savepoint_time: None })
        }
        None => Decision::Steady(Steady::default()),
    }
}

/// The stop and its restore point are recorded. Nothing is created until what is left of the last run is confirmed gone.
fn successor<S: Spec>(seen: &Observed<S>, target: Target) -> Ask<Decision> {
    let (ctx, job) = (seen.ctx, seen.job);
    // A cluster's teardown takes long enough by itself for the savepoint to get its resource.
    if !S::OWNS_CLUSTER
        && let Some(wait) = snapshots::await_registration(seen)?
    {
        return Ok(Decision::Wait(wait));
    }
    if ctx.deleted.is_some() {
        return Ok(Decision::Steady(Steady::default()));
    }
    if let Some(wait) = seen.host.tear_down(job)? {
        return Ok(Decision::Wait(wait));
    }
    if ctx.specs.desired.spec.is_suspended() {
        return Ok(Decision::Suspend);
    }
    let (from, checkpoint) = match restore_point::resolve(seen, target)? {
        Ok(RestorePoint::Empty) => (StoredPoint::Empty, None),
        Ok(RestorePoint::Path(path)) => (StoredPoint::Path(path), None),
        Ok(RestorePoint::HaCheckpoint(id)) => (StoredPoint::Unresolved, Some(id)),
        Ok(RestorePoint::Unknown(doubt)) => return Ok(Decision::Wait(unknown_restore_point(ctx, job, doubt).into())),
        Err(cause) => return Ok(Decision::Wait(ha_unreadable(cause).into())),
    };
    Ok(match seen.host.launch(job, target, &from)? {
        Launching::NotYet(wait) => Decision::Wait(wait),
        Launching::Now(attempt) => Decision::Create(attempt, checkpoint),
    })
}
