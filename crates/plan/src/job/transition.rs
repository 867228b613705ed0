//! What each decision, and each task's proposal, does to the state and to all else that is known of a job.

use std::mem::discriminant;
use std::sync::Arc;

use weir_api::{JobState, UpgradeMode};
use weir_core::hand_over::{Order, is_gate};

use super::decide::{Decision, Hold, Restart, Steady, StopStep, Stopped, Submission, is_false_start};
use super::draft::Draft;
use super::host::{Intent, LaunchAttempt};
use super::notices;
use super::obstacle::Obstacle;
use super::progress::RunProgress;
use super::snapshot_trigger;
use super::stored_point::StoredPoint;
use super::tasks::{Change, Proposal};
use super::view::JobView;
use crate::context::Context;
use crate::engine::Effects;
use crate::event::{Component, Event};
use crate::reason::Reason;
use crate::rollout::Admission;
use crate::specs::Class;
use crate::state::{Spec, Stop, Successor};
use crate::summary::notices::rescaling;

/// It reads no facts, and so cannot fail.
pub fn transition<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, view: &JobView, decision: &Decision) -> Draft<S> {
    let job = &mut draft.job;
    match decision {
        Decision::Wait(wait) => return draft.and(wait.effects.clone()),
        Decision::Steady(steady) => return stay(ctx, draft, steady),
        Decision::Record => {
            job.state.record_in_place(ctx.specs.in_place(), ctx.now);
            return draft.announce(rescaling(ctx));
        }
        Decision::OpenGate(savepoint) => {
            (job.progress.gate, job.progress.launched_from) =
                (job.closed_gate().map(Into::into), Some(savepoint.clone()));
            job.store_point(&StoredPoint::Path(savepoint.clone()));
            job.state.record_opened(savepoint, ctx.now);
        }
        Decision::Rescaled => job.state.end_rescale(),
        Decision::Trial(trial) => {
            job.memory.run.calm = trial.calm;
            if trial.passed {
                job.state.mark_stable();
            }
        }
        Decision::Gate(hold) => {
            if let Hold::Rollout(Admission::Waiting(_)) = hold {
                let worked = &mut job.memory.run.worked_in_queue;
                *worked = worked.filter(|_| !view.is_working()).or(Some(ctx.now));
            }
            return gate(draft, hold);
        }
        Decision::Stop(restart, step) => return stop(ctx, draft, view, restart, step),
        Decision::Search(searching) => return draft.inspecting(searching.series.as_ref()),
        Decision::Stopped(stopped) => return record_stopped(ctx, draft, stopped),
        Decision::Suspend => job.state.record_suspended(ctx.now),
        Decision::Create(attempt, checkpoint) => return create(ctx, draft, attempt, *checkpoint),
        Decision::Release(run) => return release(ctx, draft, run),
        Decision::Adopt(id) => {
            job.state.record_adopted(&ctx.specs.desired.spec, ctx.now);
            job.status.job_id = Some(id.to_string());
            job.store_point(&StoredPoint::Empty);
            job.set_state(JobState::Reconciling, ctx.now);
            job.begin_run(RunProgress::of_run(Some(id.clone())));
            return draft.announce(notices::adopted(id));
        }
        Decision::EndLaunch => job.state.end_launch(),
        Decision::Submission(submission) => return note_submission(ctx, draft, *submission),
    }
    draft
}

fn stay<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, steady: &Steady) -> Draft<S> {
    let (state, memory) = (&mut draft.job.state, &mut draft.job.memory.run);
    state.set_stop(None);
    memory.preflight = None;
    memory.waiting_since =
        memory.waiting_since.filter(|_| state.is_rescaling()).or(steady.awaits_flink.then_some(ctx.now));
    draft.and(steady.effects.clone())
}

fn gate<S: Spec>(mut draft: Draft<S>, hold: &Hold) -> Draft<S> {
    let job = &mut draft.job;
    // A job that is held runs as if no savepoint had failed for its stop.
    if hold.readiness().is_some() {
        job.state.set_stop(None);
    }
    match hold {
        // Time in which the check cannot go on does not count against it.
        Hold::PendingSavepoint(_) => {
            job.memory.run.preflight.iter_mut().for_each(|it| Arc::make_mut(it).waiting_since = None)
        }
        Hold::Preflight(checked) => {
            job.memory.run.preflight = Some(Arc::new(checked.preflight.clone()));
            let draft = draft.inspecting(checked.series.as_ref().filter(|_| checked.hold.is_some()));
            return Draft { trial_pods: checked.trial_pods, ..draft }.and(checked.effects.clone());
        }
        Hold::HaStore(_) => {}
        Hold::Paused(wait) | Hold::Rollout(Admission::Waiting(wait)) => return draft.and(wait.effects.clone()),
        Hold::Rollout(Admission::Granted) => job.state.take_slot(),
    }
    draft
}

fn stop<S: Spec>(
    ctx: &Context<S>,
    mut draft: Draft<S>,
    view: &JobView,
    restart: &Restart,
    step: &StopStep,
) -> Draft<S> {
    draft.rolling_back = ctx.specs.is_rollback(restart.target);
    let (job, listed) = (&mut draft.job, if let JobView::Live { job, .. } = view { Some(job.state) } else { None });
    match step {
        StopStep::Begin(stop) => return begin_stop(ctx, draft, listed, restart, stop),
        StopStep::Escalate => return begin_stop(ctx, draft, None, restart, &Stop::FORCED),
        StopStep::Await(_) => {}
        StopStep::AwaitAnswer(_) => job.memory.run.waiting_since = job.memory.run.waiting_since.or(Some(ctx.now)),
        StopStep::SavepointFailed(failures, _) => {
            job.state.set_stop(Some(Stop::Retry { since: ctx.now, failures: *failures, generation: ctx.generation }));
        }
        StopStep::Blocked { obstacle, timed } => {
            job.memory.run.waiting_since = job.memory.run.waiting_since.or(timed.then_some(ctx.now));
            // A shutdown that has not begun is void; anything else may have reached Flink.
            if matches!(job.state.stop(), Some(Stop::Shutdown { .. })) {
                job.state.set_stop(None);
            }
            if let Obstacle::Unknown(_, checkpoint) = obstacle {
                job.follow_checkpoint(*checkpoint);
            }
            let change = listed.and_then(|state| job.report_state(state, ctx.now));
            return draft.announce(change);
        }
    }
    draft
}

/// `listed` is the state that Flink gives a live job.
fn begin_stop<S: Spec>(
    ctx: &Context<S>,
    mut draft: Draft<S>,
    listed: Option<JobState>,
    restart: &Restart,
    stop: &Stop,
) -> Draft<S> {
    let (job, is_cancel) = (&mut draft.job, matches!(stop, Stop::Cancel { .. }));
    let cause = job.state.stop().is_none().then(|| notices::of_cause(ctx, job, &restart.cause)).flatten();
    // Scripts wait for CANCELLING, and a small job is past it before the next look.
    let change =
        listed.and_then(|state| job.report_state(if is_cancel { JobState::Cancelling } else { state }, ctx.now));
    // Apache's operator would restart a cancelled job empty if the record still said "stateless".
    if is_cancel && restart.requires.is_stateful() && job.state.recorded.spec.upgrade_mode() == UpgradeMode::Stateless {
        job.store_point(&StoredPoint::Empty);
        job.state.record_restore_mode(UpgradeMode::Savepoint);
    }
    if ctx.order == Some(Order::StopWithSavepoint) && matches!(stop, Stop::Savepoint { .. }) {
        job.progress.fenced.get_or_insert(ctx.now);
    }
    let how = match stop {
        Stop::Savepoint { .. } | Stop::Retry { .. } => "with a savepoint",
        Stop::Cancel { .. } => "by cancelling it",
        Stop::Shutdown { .. } if S::OWNS_CLUSTER => "by shutting its JobManager down",
        Stop::Shutdown { .. } => "without waiting for its state",
    };
    let is_new_method = job.state.stop().map(discriminant) != Some(discriminant(stop));
    let method = Event::normal(Component::JobManagerDeployment, Reason::Suspended, format!("Stopping the job {how}"));
    job.state.set_stop(Some(stop.clone()));
    draft.announce(cause).announce(change).announce(is_new_method.then_some(method))
}

fn record_stopped<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, stopped: &Stopped) -> Draft<S> {
    let (specs, job, point) = (ctx.specs, &mut draft.job, &stopped.point);
    let cause =
        stopped.cause.as_ref().filter(|_| job.state.stop().is_none()).and_then(|it| notices::of_cause(ctx, job, it));
    let of_state = notices::of_state(ctx, job, stopped);
    if specs.edit.class == Class::Redeploy && ctx.deleted.is_none() {
        // The stable spec belongs to state that the user has just given up.
        job.state.stable = None;
        let given_up = stopped.given_up.as_ref().map(|last| last.path.as_str().into());
        job.progress.given_up = given_up.or(job.progress.given_up.take());
    }
    let ends_run = job.state.run().is_some();
    // A job that goes on from what was found has run before, if under another resource.
    let is_resumed = stopped.found.is_some() && *point != StoredPoint::Empty;
    let has_never_run = (!ends_run && !is_resumed) || is_false_start(specs, job, stopped.target, point);
    let next = Successor {
        spec: specs.to_record(stopped.target),
        restore_mode: point.mode(),
        same_restore_point: job.status.upgrade_savepoint_path == point.savepoint(),
        first: job.state.recorded.first && has_never_run && !specs.desired.spec.is_suspended(),
        savepoint_time: stopped.savepoint_time,
    };
    job.state.record_stopped(next, ctx.now);
    if ends_run && !job.has_ended() {
        job.set_state(JobState::Finished, ctx.now);
    }
    job.store_point(point);
    draft
        .announce(cause)
        .announce(of_state)
        .announce(stopped.found.clone())
        .and(Effects::none().until(stopped.rollback_at))
}

fn create<S: Spec>(
    ctx: &Context<S>,
    mut draft: Draft<S>,
    attempt: &LaunchAttempt,
    checkpoint: Option<i64>,
) -> Draft<S> {
    let job = &mut draft.job;
    if let Some(id) = checkpoint {
        job.progress.origin = job.progress.locate(id, job.id()).map(|origin| origin.path.to_string());
        job.follow_checkpoint(checkpoint);
    }
    job.status.job_id = Some(attempt.job_id.clone());
    let message = match job.stored_point() {
        StoredPoint::Empty => "Starting the job with no state".into(),
        StoredPoint::Path(path) if is_gate(&path) => "Starting the job, which waits at a gate for its savepoint".into(),
        StoredPoint::Path(path) => format!("Starting the job from {path}"),
        StoredPoint::Unresolved => "Starting the job from its high-availability metadata".into(),
    };
    match &attempt.intent {
        Intent::Cluster(launch) => job.state.record_launch(launch.clone()),
        Intent::Submission => draft = note_submission(ctx, draft, Submission::InDoubt(ctx.now)),
    }
    draft.announce(attempt.is_first.then(|| Event::normal(Component::JobManagerDeployment, Reason::Submit, message)))
}

fn release<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, run: &Arc<str>) -> Draft<S> {
    let job = &mut draft.job;
    let launch = job.state.stopped().and_then(|stopped| stopped.launch.clone()).map(Arc::new);
    job.state.record_running(ctx.now);
    job.set_state(JobState::Reconciling, ctx.now);
    let (origin, launched_from) = match job.stored_point() {
        StoredPoint::Unresolved => (job.progress.origin.take(), None),
        point => (None, point.savepoint()),
    };
    let RunProgress { newest, given_up, rollback_cause, .. } = std::mem::take(&mut job.progress);
    let run = RunProgress::of_run(Some(run.clone()));
    job.begin_run(RunProgress { newest, origin, launched_from, launch, given_up, rollback_cause, ..run });
    draft
}

/// Apache's operator marks an attempt by the job's state alone, so that follows suit.
fn note_submission<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, submission: Submission) -> Draft<S> {
    let job = &mut draft.job;
    job.state.record_submitted(if let Submission::InDoubt(time) = submission { Some(time) } else { None });
    match submission {
        Submission::InDoubt(_) => job.set_state(JobState::Reconciling, ctx.now),
        Submission::Void => job.status.state = None,
        Submission::OfPredecessor => job.set_state(JobState::Canceled, ctx.now),
        // Its successor must neither write over its checkpoints nor repeat its start.
        Submission::Forgotten => {
            (job.status.state, job.status.job_id) = (None, None);
            if ctx.specs.is_stateless() {
                job.store_point(&StoredPoint::Empty);
                job.state.record_restore_mode(UpgradeMode::Stateless);
            }
        }
    }
    draft
}

pub fn accept<S: Spec>(mut draft: Draft<S>, proposal: Proposal) -> Draft<S> {
    let job = &mut draft.job;
    for change in proposal.changes {
        match change {
            Change::Snapshots(change) => change.apply(&mut job.status),
            Change::NonceAnswered(kind, nonce) => {
                job.state.record_nonce(|spec| snapshot_trigger::set_nonce(spec, kind, nonce))
            }
            Change::TriggerFailed(kind, time) => job.memory.snapshots.failed[kind as usize] = Some(time),
            Change::Schedule(kind, slot) => job.memory.snapshots.slots[kind as usize] = Some(slot),
            Change::Registered(time) => job.memory.snapshots.registered = Some(time),
            Change::Disposals(disposals) => job.memory.snapshots.disposals = disposals,
            Change::Overrides(overrides) => job.progress.overrides = overrides,
            Change::GateOpened(time) => job.memory.run.opened = Some(time),
            Change::Unfenced => job.progress.fenced = None,
            Change::Autoscaler(memory) => job.memory.autoscaler = memory,
        }
    }
    draft.and(proposal.effects)
}

#[cfg(test)]
mod tests {
    use weir_core::config::settings;

    use super::*;
    use crate::engine::{Ask, Wait};
    use crate::job::decide::decide;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;
    use crate::job::known::KnownJob;
    use crate::job::observed::Observed;
    use crate::job::reconcile::Reconciler;
    use crate::preflight::Check;
    use crate::reason::Readiness;
    use crate::state::{self, Launch, Phase};

    const STATELESS: Given = Mode(UpgradeMode::Stateless);
    const LAST_STATE: Given = Mode(UpgradeMode::LastState);
    const NAMED: Given = Always(r#"{"job": {"initialSavepointPath": "/sp/1"}}"#);
    const NEWEST: Given = Known(|status, progress| {
        status.job_id = Some("id".into());
        progress.newest = Some(crate::job::progress::Point { id: Some(5), path: "/cp/id/chk-5".into() });
    });

    fn stopped() -> Given {
        In(Phase::Stopped(state::Stopped::default()))
    }

    fn retrying() -> Given {
        Stopping(Stop::Retry { since: ago(60), failures: 1, generation: GENERATION })
    }

    /// All that a transition can change, by name.
    fn values<S: Spec>(draft: &Draft<S>) -> Vec<(&'static str, String)> {
        let KnownJob { state, status, progress, memory, .. } = &draft.job;
        let word = |value: &dyn std::fmt::Debug| {
            let text = format!("{value:?}").replace("Some(", "").replace('"', "");
            text.split([' ', '(', ')']).next().unwrap_or_default().to_owned()
        };
        let (stopped, recorded) = (state.stopped(), &state.recorded);
        let launch = state.run().and_then(|run| run.launch.as_ref()).or(stopped.and_then(|it| it.launch.as_ref()));
        vec![
            ("phase", word(&state.phase)),
            ("stop", word(&state.stop())),
            ("rescaling", word(&state.is_rescaling())),
            ("launch", word(&launch.is_some())),
            ("submitted", word(&stopped.is_some_and(|it| it.submitted.is_some()))),
            ("savepoint", word(&stopped.is_some_and(|it| it.savepoint_time.is_some()))),
            ("jar", word(&recorded.spec.job().and_then(|job| job.jar_uri.as_ref()))),
            ("mode", word(&recorded.spec.upgrade_mode())),
            ("first", word(&recorded.first)),
            ("stable", word(&state.stable.as_ref().map(|_| state.is_stable()))),
            ("rollback", word(&(state.rollback || draft.rolling_back))),
            ("job", word(&status.state)),
            ("id", word(&status.job_id)),
            ("path", word(&status.upgrade_savepoint_path)),
            ("run", word(&progress.run)),
            ("newest", word(&progress.newest_path())),
            ("origin", word(&progress.origin)),
            ("from", word(&progress.launched_from)),
            ("waiting", word(&memory.run.waiting_since.map(|since| (NOW - since) / 1000))),
            ("preflight", word(&memory.run.preflight.as_ref().map(|it| it.waiting_since.is_some()))),
            ("calm", word(&memory.run.calm.current.is_some())),
        ]
    }

    fn changes<S: Spec>(before: &Draft<S>, after: &Draft<S>) -> String {
        let changed = values(after).into_iter().zip(values(before)).filter(|(new, old)| new != old);
        let changed: String = changed.map(|((name, value), _)| format!(" {name}={value}")).collect();
        (changed + &outline(&after.effects)).trim().into()
    }

    fn apply<S: Spec>(seen: &Observed<S>, decision: &Decision) -> String {
        let draft = || Draft::new(seen.job.clone());
        changes(&draft(), &transition(seen.ctx, draft(), seen.view, decision))
    }

    fn decided<S: Spec>(seen: &Observed<S>) -> Ask<String> {
        Ok(apply(seen, &decide(seen)?))
    }

    #[test]
    fn a_run_that_goes_on() {
        let adaptive = || Config("jobmanager.scheduler", "adaptive");
        let wider = Edit(r#"{"flinkConfiguration": {"pipeline.jobvertex-parallelism-overrides": "a:4"}}"#);
        table! { |seen| decided(seen);
            [] => "",
            [retrying(), Waited(10)] => "stop=None waiting=None",
            [MINOR_EDIT] => "",
            [adaptive(), wider] => "rescaling=true stable=false !Scaling",
            [adaptive(), Rescaling] => "rescaling=false",
            [adaptive(), Rescaling, FLINK_AWAY] => "waiting=0 +30s",
            [adaptive(), Rescaling, FLINK_AWAY, Waited(10)] => "+20s",
            [NeverStable] => "stable=true",
            [OnTrial, NoCheckpointYet] => "calm=true",
            [NEW_BUILD, retrying()] => "preflight=false",
            [NEW_BUILD, retrying(), PreflightSays(Check::Pending("the check"))] => "stop=None preflight=false",
        }
    }

    #[test]
    fn a_check_is_paused_for_a_savepoint_and_forgotten_with_its_edit() {
        table! { |seen| {
                let draft = || {
                    let mut preflight = crate::preflight::Preflight::resume(seen.ctx, None);
                    preflight.waiting_since = Some(NOW);
                    let mut draft = Draft::new(seen.job.clone());
                    draft.job.memory.run.preflight = Some(preflight.into());
                    draft
                };
                Ok(changes(&draft(), &transition(seen.ctx, draft(), seen.view, &decide(seen)?)))
            };
            [NEW_BUILD, SavepointInProgress] => "preflight=false",
            [] => "preflight=None",
        }
    }

    #[test]
    fn a_stop_under_way() {
        let saving = || Stopping(Stop::Savepoint { trigger_id: "trigger".into(), since: NOW, failures: 0 });
        let failed = Savepoint(weir_core::flink::Operation::Failed(Default::default()));
        let shutdown = || Stopping(Stop::Shutdown { untouched: false, registered: false });
        let was_running = || Known(|status, _| status.state = Some(JobState::Running));
        table! { |seen| decided(seen);
            [SUSPEND] => "stop=Savepoint !Suspended",
            [SUSPEND, Stored(StoredPoint::Empty)] => "stop=Savepoint !Suspended",
            [SUSPEND, LAST_STATE] => "stop=Cancel job=Cancelling !JobStatusChanged !Suspended",
            [SUSPEND, STATELESS, Stored(StoredPoint::Empty)] => "stop=Cancel job=Cancelling !JobStatusChanged !Suspended",
            [SUSPEND, LAST_STATE, Stored(StoredPoint::Empty), NEWEST] =>
                "stop=Cancel mode=Savepoint stable=false job=Cancelling newest=None !JobStatusChanged !Suspended",
            [Unhealthy, Stopping(Stop::Cancel { since: NOW })] => "job=Cancelling !JobStatusChanged",
            [Unhealthy] => "stop=Cancel job=Cancelling !RestartUnhealthyJob !JobStatusChanged !Suspended",
            [GONE, HA, HA_HAS_CHECKPOINT] => "stop=Shutdown !RecoverDeployment !Suspended",
            [GONE, STATELESS, SessionJob] => "stop=Shutdown !Missing !Suspended",
            [OnTrial, Recorded(300), RESTARTING] => "stop=Cancel rollback=true job=Cancelling !Rollback !JobStatusChanged !Suspended",
            [SUSPEND, STATELESS, Stopping(Stop::Cancel { since: ago(60) })] => "stop=Shutdown !Suspended",
            [SUSPEND, saving(), failed] => "stop=Retry",
            [SUSPEND, saving(), down(), HA, HA_HAS_CHECKPOINT] => "waiting=0",
            [SUSPEND, shutdown(), RESTARTING, was_running()] => "stop=None job=Restarting waiting=0 !JobStatusChanged",
            [SUSPEND, retrying(), crashing()] => "",
            [SUSPEND, NEW_STORE, NEWEST, HA, HA_HAS_CHECKPOINT, crashing()] => "newest=/cp/id/chk-7",
        }
    }

    #[test]
    fn only_a_job_with_its_own_cluster_is_said_to_be_shut_down() {
        table! { |seen| Ok(transition(seen.ctx, Draft::new(seen.job.clone()), seen.view, &decide(seen)?).effects.events.remove(0).message);
            [SUSPEND, STATELESS, BLIP] => "Stopping the job by shutting its JobManager down",
            [SUSPEND, STATELESS, BLIP, SessionJob] => "Stopping the job without waiting for its state",
        }
    }

    #[test]
    fn state_that_was_never_seen_is_named_by_its_folder() {
        const DIRECTORY: Given = Config("execution.checkpointing.dir", "/dir/");
        let shutdown = Stopping(Stop::Shutdown { untouched: false, registered: false });
        table! { |seen| Ok(transition(seen.ctx, Draft::new(seen.job.clone()), seen.view, &decide(seen)?).effects.events.remove(0).message);
            [REDEPLOY, GONE, shutdown, DIRECTORY, Stored(StoredPoint::Empty)] => "The job gives up its state. Any checkpoint that it leaves is /dir/id/chk-*",
        }
    }

    #[test]
    fn a_run_that_has_stopped() {
        let saved = Savepoint(weir_core::flink::Operation::Completed("/sp/2".into()));
        let saving = Stopping(Stop::Savepoint { trigger_id: "trigger".into(), since: NOW, failures: 0 });
        let (finished, cancelled) = (|| ended(JobState::Finished), || ended(JobState::Canceled));
        let saves = set(&settings::SAVEPOINT_ON_DELETION, "true");
        table! { |seen| decided(seen);
            [NEW_BUILD, saving, saved] => "phase=Stopped stop=None savepoint=true jar=new.jar stable=false job=Finished path=/sp/2 newest=/sp/2",
            [cancelled()] => "phase=Stopped stable=false newest=/sp/1 !RecoverDeployment",
            [cancelled(), Stopping(Stop::Cancel { since: NOW })] => "phase=Stopped stop=None stable=false newest=/sp/1",
            [REDEPLOY, finished()] => "phase=Stopped stable=None path=/sp/named newest=/sp/named !StateDiscarded",
            [REDEPLOY, finished(), Deleted, saves] => "phase=Stopped stable=false newest=/sp/1",
            [NEW_BUILD, finished(), FirstRun] => "phase=Stopped jar=new.jar first=false newest=/sp/1",
            [NEW_BUILD, finished(), FirstRun, NAMED, NoCheckpointYet] => "phase=Stopped jar=new.jar newest=/sp/1",
            [SUSPEND, finished(), FirstRun, NAMED, NoCheckpointYet] => "phase=Stopped first=false newest=/sp/1",
            [stopped(), FirstRun, NAMED] => "newest=/sp/1",
            [stopped(), NeverStable] => "newest=/sp/1",
            [stopped(), OnTrial, stalled(Reason::SubmissionFailed)] => "newest=/sp/1 +240s",
        }
    }

    #[test]
    fn a_savepoint_time_goes_with_its_restore_point() {
        let saved = || In(Phase::Stopped(state::Stopped { savepoint_time: Some(NOW), ..Default::default() }));
        table! { |seen| decided(seen);
            [saved(), NEW_BUILD, NeverStable] => "jar=new.jar newest=/sp/1",
            [saved(), REDEPLOY, NeverStable] => "savepoint=false path=/sp/named newest=/sp/named !StateDiscarded",
        }
    }

    fn reconciled<S: Spec>(seen: &Observed<S>) -> Ask<String> {
        let draft = || Draft::new(seen.job.clone());
        let reconciler = Reconciler { ctx: seen.ctx, host: seen.host, view: seen.view };
        Ok(changes(&draft(), &reconciler.settle(draft(), decide(seen)?)?.0))
    }

    #[test]
    fn a_spec_that_is_first_seen_to_work_after_its_time_is_up_is_kept() {
        table! { |seen| reconciled(seen);
            [OnTrial, Recorded(300)] => "stable=true",
        }
    }

    #[test]
    fn the_time_between_runs_is_crossed_in_one_reconcile() {
        table! { |seen| reconciled(seen);
            [stopped(), NeverStable, SUSPEND] => "phase=Suspended stable=true newest=/sp/1",
            [stopped(), NeverStable, PodsRemain] => "newest=/sp/1",
            [stopped(), NeverStable] => "submitted=true job=Reconciling id=next newest=/sp/1 !Submit",
            [stopped(), NeverStable, FROM_HA, HA, HA_HAS_CHECKPOINT, NEWEST] =>
                "submitted=true job=Reconciling id=next newest=/cp/id/chk-7 origin=/cp/id/chk-7 !Submit",
        }
    }

    #[test]
    fn a_launch_is_recorded_then_released_then_ended() {
        let launch = Launch { generation: GENERATION, id: "launch".into(), upgrade_mode: UpgradeMode::Savepoint };
        let wait = Wait::from(Readiness::reconciling(Reason::Submitting, ""));
        let repeat =
            LaunchAttempt { intent: Intent::Cluster(launch.clone()), job_id: "id".into(), is_first: false, wait };
        table! { |seen| Ok(apply(seen, &Decision::Create(repeat.clone(), None)));
            [stopped()] => "launch=true",
        }
        table! { |seen| Ok(apply(seen, &Decision::Release("next".into())));
            [stopped(), NEWEST] => "phase=Running job=Reconciling run=next from=/sp/1",
            [stopped(), FROM_HA, Known(|_, it| it.origin = Some("/cp/1".into()))] => "phase=Running job=Reconciling run=next",
        }
        table! { |seen| Ok(apply(seen, &Decision::EndLaunch));
            [In(Phase::Running(state::Run { launch: Some(launch), ..Default::default() }))] => "launch=false",
        }
    }

    #[test]
    fn a_submission_that_came_to_nothing_is_marked_as_apaches_operator_marks_it() {
        let submitted = || In(Phase::Stopped(state::Stopped { submitted: Some(NOW), ..Default::default() }));
        let outcomes = [Submission::Void, Submission::OfPredecessor, Submission::Forgotten];
        table! { |seen| Ok(outcomes.map(|outcome| apply(seen, &Decision::Submission(outcome))));
            [submitted(), NeverStable] => ["submitted=false job=None", "submitted=false job=Canceled", "submitted=false job=None id=None"],
        }
        table! { |seen| Ok(apply(seen, &Decision::Submission(Submission::Forgotten)));
            [submitted(), NeverStable, STATELESS] => "submitted=false mode=Stateless job=None id=None path=None",
        }
    }
}
