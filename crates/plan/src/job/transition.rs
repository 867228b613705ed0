//! What each decision, and each task's proposal, does to the state and to all else that is known of a job.

use std::mem::discriminant;
use std::sync::Arc;

use weir_api::{JobState, UpgradeMode};

use super::decide::{Cause, Decision, Hold, Restart, Steady, StopStep, Stopped, Submission, is_false_start};
use super::host::{Attempt, Intent};
use super::known::KnownJob;
use super::obstacle::Obstacle;
use super::progress::RunProgress;
use super::snapshot_trigger;
use super::stored_point::StoredPoint;
use super::tasks::{Change, Proposal};
use super::view::JobView;
use crate::context::Context;
use crate::engine::Effects;
use crate::event::{Component, Event};
use crate::preflight::TrialPods;
use crate::reason::Reason;
use crate::specs::Class;
use crate::state::{Spec, Stop, Successor};
use crate::summary::notices;

/// The plan as far as it has got.
pub struct Draft<S> {
    pub job: KnownJob<S>,
    pub effects: Effects,
    pub trial_pods: TrialPods,
    /// The run is being stopped in order to roll back.
    pub rolling_back: bool,
}

impl<S: Spec> Draft<S> {
    pub fn new(job: KnownJob<S>) -> Self {
        Self { job, effects: Effects::none(), trial_pods: TrialPods::Unwanted, rolling_back: false }
    }

    pub fn and(self, more: Effects) -> Self {
        Self { effects: self.effects.and(more), ..self }
    }

    fn announce(self, event: impl Into<Option<Event>>) -> Self {
        Self { effects: self.effects.events(event.into()), ..self }
    }
}

/// It reads no facts, and so cannot fail.
pub fn transition<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, view: &JobView, decision: &Decision) -> Draft<S> {
    let job = &mut draft.job;
    match decision {
        Decision::Wait(wait) => return draft.and(wait.effects.clone()),
        Decision::Steady(steady) => return stay(ctx, draft, steady),
        Decision::Record => {
            job.state.record_in_place(ctx.specs.in_place(), ctx.now);
            return draft.announce(notices::rescaling(ctx));
        }
        Decision::Rescaled => job.state.end_rescale(),
        Decision::Trial(trial) => {
            job.memory.run.calm = trial.calm;
            if trial.passed {
                job.state.mark_stable();
            }
        }
        Decision::Gate(hold) => return gate(draft, hold),
        Decision::Stop(restart, step) => return stop(ctx, draft, view, restart, step),
        Decision::Stopped(stopped) => return record_stopped(ctx, draft, stopped),
        Decision::Suspend => job.state.record_suspended(ctx.now),
        Decision::Create(attempt, checkpoint) => return create(ctx, draft, attempt, *checkpoint),
        Decision::Release(run) => return release(ctx, draft, run),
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
            return Draft { trial_pods: checked.trial_pods, ..draft }.and(checked.effects.clone());
        }
        Hold::HaStore(_) => {}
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
    let cause = job.state.stop().is_none().then(|| notice::<S>(&restart.cause)).flatten();
    // Scripts wait for CANCELLING, and a small job is past it before the next look.
    let change =
        listed.and_then(|state| job.report_state(if is_cancel { JobState::Cancelling } else { state }, ctx.now));
    // Apache's operator would restart a cancelled job empty if the record still said "stateless".
    if is_cancel && restart.requires.is_stateful() && job.state.recorded.spec.upgrade_mode() == UpgradeMode::Stateless {
        job.store_point(&StoredPoint::Empty);
        job.state.record_restore_mode(UpgradeMode::Savepoint);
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
    let cause = stopped.cause.as_ref().filter(|_| job.state.stop().is_none()).and_then(notice::<S>);
    if specs.edit.class == Class::Redeploy && ctx.deleted.is_none() {
        // The stable spec belongs to state that the user has just given up.
        job.state.stable = None;
    }
    let ends_run = job.state.run().is_some();
    let has_never_run = !ends_run || is_false_start(specs, job, stopped.target, point);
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
    draft.announce(cause)
}

fn create<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, attempt: &Attempt, checkpoint: Option<i64>) -> Draft<S> {
    let job = &mut draft.job;
    if let Some(id) = checkpoint {
        job.progress.origin = job.progress.locate(id, job.id()).map(|origin| origin.path.to_string());
        job.follow_checkpoint(checkpoint);
    }
    job.status.job_id = Some(attempt.job_id.clone());
    let message = match job.stored_point() {
        StoredPoint::Empty => "Starting the job with no state".into(),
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
    job.state.record_running(ctx.now);
    job.set_state(JobState::Reconciling, ctx.now);
    let (origin, launched_from) = match job.stored_point() {
        StoredPoint::Unresolved => (job.progress.origin.take(), None),
        point => (None, point.savepoint()),
    };
    let newest = job.progress.newest.take();
    job.begin_run(RunProgress { newest, origin, launched_from, ..RunProgress::of_run(Some(run.clone())) });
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

/// A restart that the user has asked for needs none.
fn notice<S: Spec>(cause: &Cause) -> Option<Event> {
    let warning = |reason, message: &str| Some(Event::warning(Component::Job, reason, message));
    match cause {
        Cause::Edit | Cause::Revoked | Cause::Deletion => None,
        Cause::Rollback => Some(notices::rollback()),
        Cause::Lost if S::OWNS_CLUSTER => Some(notices::job_manager_lost()),
        Cause::Lost => warning(Reason::Missing, "The session cluster has lost the job, so it is submitted again"),
        Cause::CancelledFromOutside => {
            warning(Reason::RecoverDeployment, "The job was cancelled from outside, so it is started again")
        }
        Cause::Failed => warning(Reason::RestartUnhealthyJob, "The job failed, so it is started again"),
        Cause::Unhealthy(problem) => warning(Reason::RestartUnhealthyJob, &format!("Restarting the job: {problem}")),
    }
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
            Change::Autoscaler(memory) => job.memory.autoscaler = memory,
        }
    }
    draft.and(proposal.effects)
}
