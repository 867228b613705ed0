//! The order of the rules, in each phase.

use weir_core::hand_over::Order;

use super::decision::{Decision, Steady, Stopped};
use super::gates::{self, Hold};
use super::restart::{self, Cause, Due, Restart};
use super::restore_point::{self, RestorePoint};
use super::stop::{self, Progress};
use super::{rescale, stability};
use crate::engine::{Ask, Effects, Wait};
use crate::job::doubt::Doubt;
use crate::job::hand_over_gate::opening;
use crate::job::host::Launching;
use crate::job::last_point::LastPoint;
use crate::job::observed::Observed;
use crate::job::recovery::{self, Recovery};
use crate::job::stored_point::StoredPoint;
use crate::job::tasks::snapshots;
use crate::pause;
use crate::preflight::ha_unreadable;
use crate::reason::{Readiness, Reason};
use crate::scaling::Scaling;
use crate::specs::{Class, EditAction, Target};
use crate::state::{Phase, Spec};
use crate::time::Timer;

pub fn decide<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    let specs = seen.ctx.specs;
    let stays_suspended = specs.desired.spec.is_suspended();
    match &seen.job.state.phase {
        Phase::Running(_) if seen.ctx.deleted.is_some() => stop(seen, restart::for_deletion(seen)),
        Phase::Running(_) => running(seen),
        _ if seen.ctx.deleted.is_some() => Ok(stopped_for_deletion(seen)),
        Phase::New if stays_suspended => Ok(Decision::Steady(Steady::default())),
        Phase::Suspended if stays_suspended && specs.edit.class < Class::Redeploy && !owes_path(seen) => {
            Ok(Decision::Steady(Steady::default()))
        }
        // A side is started only by a move of its parent's, which has begun.
        Phase::New | Phase::Suspended
            if let Some(pause) = seen.ctx.pause.filter(|_| seen.ctx.subject.kind == S::KIND.as_str()) =>
        {
            Ok(Decision::Wait(pause::waiting(
                pause,
                if stays_suspended { "apply the spec" } else { "start the job" },
                false,
            )))
        }
        Phase::New | Phase::Suspended | Phase::Stopped(_) => match recovery::first_start(seen)? {
            Some(recovery) => Ok(recovered(Target::Desired, recovery)),
            None => not_running(seen),
        },
    }
}

/// What comes after a decision, once its transition has been made.
pub fn follow_up<S: Spec>(seen: &Observed<S>, taken: Decision) -> Ask<Decision> {
    let steady = |effects| Decision::Steady(Steady { effects, awaits_flink: false });
    Ok(match taken {
        Decision::Rescaled | Decision::Trial(_) | Decision::Submission(_) => decide(seen)?,
        Decision::OpenGate(_) => steady(Effects::none()),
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
        Decision::Search(searching) => Decision::Wait(searching.wait),
        Decision::Stopped(stopped) => successor(seen, stopped.target)?,
        Decision::Create(attempt, _) => Decision::Wait(attempt.wait),
        Decision::Suspend | Decision::Release(_) | Decision::Adopt(_) | Decision::EndLaunch => steady(Effects::none()),
        Decision::Steady(_) | Decision::Wait(_) => taken,
    })
}

fn running<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    // Nothing holds this back, not even a pause: the predecessor has stopped.
    if let Some(savepoint) = opening(seen) {
        return Ok(Decision::OpenGate(savepoint));
    }
    if let Some(readiness) = gates::pending_savepoint(seen)? {
        return Ok(Decision::Gate(Hold::PendingSavepoint(readiness)));
    }
    // First, since the record of any other edit would take the correction in.
    if restart::is_start_corrected(seen) {
        return gate(seen, restart::for_edit(seen));
    }
    // A job that works gives its slot back, even if its next edit is held.
    if seen.job.state.rollout.is_some()
        && seen.ctx.specs.effect > Class::Record
        && let Some(news) = stability::assess(seen)?.filter(|trial| trial.is_news(seen))
    {
        return Ok(Decision::Trial(news));
    }
    let committed = restart::is_committed(seen)?;
    match seen.ctx.specs.edit_action(committed, || rescale::is_possible(seen))? {
        EditAction::Restart => return gate(seen, restart::for_edit(seen)),
        EditAction::Record if let Some(pause) = seen.ctx.pause.filter(|_| seen.ctx.specs.effect == Class::Scale) => {
            return Ok(Decision::Gate(Hold::Paused(pause::waiting(pause, "rescale the job", false))));
        }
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
    let trial = stability::assess(seen)?;
    if let Some(news) = trial.filter(|trial| trial.is_news(seen)) {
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
        Progress::Recovery(Recovery::NotYet(searching)) => Decision::Search(searching),
        Progress::Recovery(Recovery::Found(left, event)) => {
            let next = successor_of(seen, restart.target, left)?;
            Decision::Stopped(Stopped { cause: Some(restart.cause), found: Some(event), ..next })
        }
        Progress::Done(left, savepoint_time) => {
            let next = match restart.cause {
                Cause::Deletion => Stopped::at(restart.target, left),
                _ => successor_of(seen, restart.target, left)?,
            };
            Decision::Stopped(Stopped { cause: Some(restart.cause), savepoint_time, ..next })
        }
    })
}

/// Until the successor exists, each reconcile settles afresh what it is and where it starts from.
fn not_running<S: Spec>(seen: &Observed<S>) -> Ask<Decision> {
    let (ctx, state) = (seen.ctx, &seen.job.state);
    // A spec that cannot even be launched is no better than one that does not become stable.
    let cannot_launch = ctx.retries.is_stuck() || ctx.previous.stall(&[Reason::SubmissionFailed]).is_some();
    let is_failing = state.stopped().is_some() && !ctx.specs.is_edited() && cannot_launch;
    let trial = (is_failing && ctx.specs.fallback.is_some()).then(|| ctx.readiness_timer(state));
    let (cause, target) = match state.phase {
        _ if trial.is_some_and(Timer::has_expired) => (Some(Cause::Rollback), Target::Fallback),
        Phase::Stopped(_) if !ctx.specs.is_edited() => (None, ctx.specs.unedited()),
        _ => (None, Target::Desired),
    };
    let next = successor_of(seen, target, restore_point::while_down(seen))?;
    Ok(Decision::Stopped(Stopped { cause, rollback_at: trial.and_then(Timer::pending), ..next }))
}

/// For a job that has no run.
fn recovered(target: Target, recovery: Recovery) -> Decision {
    match recovery {
        Recovery::Found(point, event) => {
            Decision::Stopped(Stopped { found: Some(event), ..Stopped::at(target, point) })
        }
        Recovery::NotYet(searching) => Decision::Search(searching),
    }
}

fn successor_of<S: Spec>(seen: &Observed<S>, target: Target, left: StoredPoint) -> Ask<Stopped> {
    let (target, point) = restore_point::next(seen, target, left.clone())?;
    Ok(Stopped { given_up: restore_point::given_up(seen, left, &point)?, ..Stopped::at(target, point) })
}

/// The savepoint that ended the last run may have yet to be given its resource.
fn stopped_for_deletion<S: Spec>(seen: &Observed<S>) -> Decision {
    match seen.job.state.stopped().and_then(|stopped| stopped.savepoint_time) {
        Some(_) => Decision::Stopped(Stopped::at(Target::Deployed, seen.job.stored_point())),
        None => Decision::Steady(Steady::default()),
    }
}

/// Whether the other side of a hand-over waits for a restore point that only the high-availability metadata names.
fn owes_path<S: Spec>(seen: &Observed<S>) -> bool {
    seen.ctx.order.is_some_and(Order::is_stop) && seen.job.stored_point() == StoredPoint::Unresolved
}

/// The metadata knows nothing of a savepoint.
fn find_path<S: Spec>(seen: &Observed<S>, target: Target) -> Ask<Decision> {
    let last = LastPoint::of(seen, &StoredPoint::Unresolved)?;
    Ok(match last.filter(|last| last.is_certain && seen.job.progress.fenced.is_none()) {
        Some(last) => Decision::Stopped(Stopped::at(target, StoredPoint::Path(last.path))),
        None => recovered(target, recovery::after_loss(seen, Doubt::OnlyInHa)?),
    })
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
    // Fenced, it cannot run the job again. It goes on answering the Ingress, and its removal does not slow the successor.
    let was_saved = job.state.stopped().is_some_and(|stopped| stopped.savepoint_time.is_some());
    if ctx.order == Some(Order::StopWithSavepoint) && was_saved && job.progress.fenced.is_some() {
        let message = "The job has stopped with a savepoint. Its cluster stays until the other side has taken over";
        return Ok(Decision::Wait(Wait::from(Readiness::reconciling(Reason::HandedOver, message)).watched()));
    }
    if let Some(wait) = seen.host.tear_down(job)? {
        return Ok(Decision::Wait(wait));
    }
    if owes_path(seen) {
        return find_path(seen, target);
    }
    if ctx.specs.desired.spec.is_suspended() {
        return Ok(Decision::Suspend);
    }
    let (from, checkpoint) = match restore_point::resolve(seen, target)? {
        Ok(RestorePoint::Empty) => (StoredPoint::Empty, None),
        Ok(RestorePoint::Path(path)) => (StoredPoint::Path(path), None),
        Ok(RestorePoint::HaCheckpoint(id)) => (StoredPoint::Unresolved, Some(id)),
        Ok(RestorePoint::Unknown(doubt)) => return Ok(recovered(target, recovery::after_loss(seen, doubt)?)),
        Err(cause) => return Ok(Decision::Wait(ha_unreadable(cause).into())),
    };
    Ok(match seen.host.launch(job, target, &from)? {
        Launching::NotYet(wait) => Decision::Wait(wait),
        Launching::Now(attempt) => Decision::Create(attempt, checkpoint),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use weir_api::{FlinkDeploymentSpec, JobState, UpgradeMode};
    use weir_core::config::settings;

    use super::*;
    use crate::engine::FlinkStep;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;
    use crate::job::memory::Calm;
    use crate::preflight::Check;
    use crate::state::{self, Stop};

    const ADAPTIVE: Given = Config("jobmanager.scheduler", "adaptive");
    const WIDER: Given = Edit(r#"{"flinkConfiguration": {"pipeline.jobvertex-parallelism-overrides": "a:4"}}"#);

    fn stopped() -> Given {
        In(Phase::Stopped(state::Stopped::default()))
    }

    fn saved() -> Given {
        In(Phase::Stopped(state::Stopped { savepoint_time: Some(NOW), ..Default::default() }))
    }

    fn name(decision: Decision) -> String {
        match decision {
            Decision::Steady(steady) => format!("steady{}", outline(&steady.effects)),
            Decision::Wait(wait) => outline_wait(&wait),
            Decision::Search(searching) => outline_wait(&searching.wait),
            Decision::Gate(Hold::PendingSavepoint(_)) => "await savepoint".into(),
            Decision::Gate(Hold::Preflight(_)) => "preflight".into(),
            Decision::Trial(trial) => if trial.passed { "stable" } else { "on trial" }.into(),
            Decision::Stop(restart, _) => format!("stop for {:?}", restart.cause),
            Decision::Stopped(stopped) => format!("stopped: {:?} from {:?}", stopped.target, stopped.point),
            Decision::Create(attempt, _) => format!("create {}", attempt.wait.readiness.message),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn a_run_is_left_alone_unless_a_rule_says_otherwise() {
        let lenient = Edit(r#"{"job": {"allowNonRestoredState": true}}"#);
        let calm = || WasCalm(Calm { current: Some((ago(10), Some(0))), first: Some(ago(10)) });
        table! { |seen| decide(seen).map(name);
            [] => "steady",
            [MINOR_EDIT] => "Record",
            [NEW_BUILD] => "preflight",
            [NEW_BUILD, SavepointInProgress] => "await savepoint",
            [NEW_BUILD, set(&settings::PREFLIGHT_ENABLED, "false")] => "stop for Edit",
            [NEW_BUILD, ended(JobState::Finished)] => r#"stopped: Desired from Path("/sp/1")"#,
            [SUSPEND] => "stop for Edit",
            [Deleted, NEW_BUILD] => "stop for Deletion",
            [Deleted, REDEPLOY, ended(JobState::Finished)] => r#"stopped: Deployed from Path("/sp/1")"#,
            [ADAPTIVE, WIDER] => "Record",
            [ADAPTIVE, Rescaling] => "Rescaled",
            [ADAPTIVE, Rescaling, FLINK_AWAY] => "steady +30s",
            [Rescaling] => "stop for Edit",
            [ended(JobState::Failed), NoCheckpointYet, MINOR_EDIT, Stopping(Stop::Cancel { since: NOW })] => "stop for Revoked",
            [ended(JobState::Failed), NoCheckpointYet, lenient, Stopping(Stop::Cancel { since: NOW })] => "stop for Edit",
            [ended(JobState::Failed), NoCheckpointYet, MINOR_EDIT, Edit(r#"{"job": {"allowNonRestoredState": true}}"#)] => "stop for Edit",
            [NeverStable] => "stable",
            [OnTrial, NoCheckpointYet] => "on trial",
            [OnTrial, NoCheckpointYet, calm()] => "steady +240s",
            [OnTrial, NoCheckpointYet, calm(), CheckpointsEvery(None)] => "steady +5s",
            [Unhealthy] => r#"stop for Unhealthy("it is sick")"#,
        }
    }

    #[test]
    fn between_runs_the_successor_is_settled_afresh() {
        let stuck = || Refused(FlinkStep::Cancel { job: "id".into() }, 2);
        let (desired, fallback) = (r#"stopped: Desired from Path("/sp/1")"#, r#"stopped: Fallback from Path("/sp/1")"#);
        let deployed = r#"stopped: Deployed from Path("/sp/1")"#;
        table! { |seen| decide(seen).map(name);
            [In(Phase::New)] => "stopped: Desired from Empty",
            [In(Phase::New), SUSPEND] => "steady",
            [In(Phase::Suspended), SUSPEND, NEW_BUILD] => "steady",
            [In(Phase::Suspended), SUSPEND, REDEPLOY] => r#"stopped: Desired from Path("/sp/named")"#,
            [In(Phase::Suspended)] => desired,
            [stopped(), RolledBack] => deployed,
            [stopped(), RolledBack, NEW_BUILD] => desired,
            [stopped(), OnTrial, Recorded(300), stuck()] => fallback,
            [stopped(), OnTrial, Recorded(300), stalled(Reason::SubmissionFailed)] => fallback,
            [stopped(), OnTrial, Recorded(300)] => desired,
            [stopped(), OnTrial, stuck()] => desired,
            [stopped(), OnTrial, Recorded(300), stuck(), NEW_BUILD] => desired,
            [In(Phase::Suspended), OnTrial, Recorded(300), stuck()] => desired,
            [stopped(), Recorded(300), stuck()] => desired,
            [stopped(), Deleted] => "steady",
            [saved(), Deleted] => deployed,
        }
    }

    #[test]
    fn a_successor_is_created_once_its_predecessor_is_gone_and_its_restore_point_is_known() {
        table! { |seen| successor(seen, Target::Desired).map(name);
            [stopped()] => r#"create Desired from Path("/sp/1")"#,
            [saved()] => r#"create Desired from Path("/sp/1")"#,
            [saved(), SessionJob] => "Savepointing +0s",
            [stopped(), PodsRemain] => "RemovingCluster",
            [stopped(), Deleted] => "steady",
            [stopped(), SUSPEND] => "Suspend",
            [stopped(), FROM_HA, HA, HA_HAS_CHECKPOINT] => "create Desired from Unresolved",
            [stopped(), FROM_HA, HA] => "RestoreFailed",
            [stopped(), FROM_HA, HA, HA_UNREADABLE] => "HaUnreadable",
        }
    }

    #[test]
    fn a_gate_that_holds_ends_the_reconcile() {
        table! { |seen| follow_up(seen, decide(seen)?).map(name);
            [MINOR_EDIT] => "steady +0s",
            [NEW_BUILD, PreflightSays(Check::Pending("the check"))] => "Preflight",
            [SUSPEND] => "Savepointing Stop",
        }
    }

    /// Anything but the restore point, the store's contents, and the user's word that state may go.
    fn circumstances() -> impl Strategy<Value = Vec<Given>> {
        let all = vec![
            Mode(UpgradeMode::LastState),
            NEW_BUILD,
            NEW_FLINK,
            MINOR_EDIT,
            NEW_STORE,
            SUSPEND,
            OnTrial,
            RolledBack,
            Recorded(300),
            NO_DIRECTORY,
            NotRetained,
            JustThrew,
            Unhealthy,
            IMPATIENT,
            JobManagerRestarted,
            Rescaling,
            HA,
        ];
        proptest::sample::subsequence(all, 0..8)
    }

    fn ask(case: Vec<Given>, rule: fn(&Observed<FlinkDeploymentSpec>) -> Ask<Decision>) -> Decision {
        Case(case).ask(rule)
    }

    proptest! {
        #[test]
        fn an_unknown_restore_point_never_launches(
            given in circumstances(),
            store in proptest::sample::select(vec![InHa(Ok(Default::default())), HA_HAS_JOB, HA_UNREADABLE]),
        ) {
            let case = [given, vec![stopped(), FROM_HA, store]].concat();
            let decision = ask(case, |seen| successor(seen, Target::Desired));
            prop_assert!(!matches!(decision, Decision::Create(..)), "{decision:?}");
        }

        #[test]
        fn what_cannot_be_read_never_costs_a_job_its_state(
            given in circumstances(),
            view in proptest::sample::select(vec![RESTARTING, ABSENT, BLIP, GONE, ENDING, down(), crashing()]),
        ) {
            let decision = ask([given, vec![view, HA_UNREADABLE, FLINK_AWAY]].concat(), decide);
            let ends_run = matches!(decision, Decision::Stop(_, stop::StopStep::Begin(_)) | Decision::Stopped(_));
            prop_assert!(!ends_run, "{decision:?}");
        }
    }
}
