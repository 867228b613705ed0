//! From what a reconcile waits for, to its conditions, its error and its lifecycle state. It reads no facts.

use weir_api::{JobState, LifecycleState};
use weir_core::config::settings;
use weir_core::protection;

use super::pacing::Pacing;
use super::rollback;
use super::ways_out::{RestorePoints, advise};
use crate::context::{Context, Deletion};
use crate::engine::{Effects, Plan, Step, StepKind, Wait};
use crate::event::{Component, Event};
use crate::reason::{Readiness, ReadyState, Reason, Stamp, status_error};
use crate::state::{Phase, Spec, Standing, State, Stop};
use crate::{pause, rollout};

/// What a job adds to its summary. A session cluster adds only its rollback.
#[derive(Default)]
pub struct JobFindings {
    pub state: Option<JobState>,
    pub points: RestorePoints,
    /// The way out, should a step keep failing and a corrected spec not help.
    pub way_out: Option<Readiness>,
    /// The run is being stopped in order to roll back.
    pub rolling_back: bool,
    pub rollback_cause: Option<String>,
    /// A step that a pause holds back.
    pub withheld: Option<StepKind>,
}

pub struct Summary {
    pub readiness: Readiness,
    pub error: Option<String>,
    pub lifecycle: LifecycleState,
    pub pacing: Pacing,
    /// What the state is to say of its restart.
    pub rollout: Option<Standing>,
    effects: Effects,
    in_flight: bool,
}

impl Summary {
    pub fn stamp<'a, S>(ctx: &Context<'a, S>) -> Stamp<'a> {
        Stamp { before: ctx.previous.conditions, generation: ctx.generation, now: ctx.now }
    }

    /// `changed` says whether the status changes, its figures aside.
    pub fn into_plan<S: Spec, Status, Memory>(
        self,
        ctx: &Context<S>,
        status: Option<Status>,
        changed: bool,
        memory: impl FnOnce(Pacing) -> Memory,
    ) -> Plan<Status, Memory> {
        let pacing = self.pacing.after(ctx, changed);
        let requeue_after = pacing.requeue_after(ctx, &self.effects, self.in_flight);
        Plan::new(status, self.effects, Some(requeue_after), memory(pacing))
    }
}

pub fn summarize<S: Spec>(ctx: &Context<S>, state: &State<S>, job: JobFindings, wait: Wait, pacing: Pacing) -> Summary {
    let in_flight = wait.readiness.is_reconciling() || state.stop().is_some();
    let pacing = if wait.readiness.is_ready() { pacing.ready() } else { pacing };
    let found = wait.readiness.clone();
    let failing = failing_steps(ctx, &wait, &job);
    let cannot_launch = failing.is_some() && job.way_out.is_none() && state.stopped().is_some();
    let (Wait { mut readiness, effects }, pacing) = match failing {
        Some(readiness) => (Wait { readiness, ..wait }, pacing),
        None => escalate(ctx, state, wait, pacing),
    };
    let is_overdue = found.is_reconciling() && readiness.reason != Reason::Error;
    if readiness.is_stalled() && (is_overdue || cannot_launch || readiness.reason.has_ways_out()) {
        readiness = advise(ctx, state, &job.points, readiness);
    }
    let rollout = rollout::standing_after(ctx, state, &found, &readiness);
    readiness = rollback::stall(state, job.rollback_cause.as_deref(), readiness);
    if ctx.deletion == Some(Deletion::Refused) && readiness.is_ready() {
        readiness = protected();
    }
    if let Some(refusal) = ctx.specs.refusal.clone().filter(|_| ctx.deleted.is_none()) {
        readiness = refusal.besides(&readiness);
    }

    let is_known = |stored: Readiness| stored.reason == readiness.reason && stored.message == readiness.message;
    let is_news = readiness.is_stalled() && !Readiness::stored_stall(ctx.previous.conditions).is_some_and(is_known);
    let error = readiness.is_stalled().then(|| match ctx.previous.error {
        Some(error) if !is_news => error.to_owned(),
        _ => status_error::encode(&readiness, &ctx.specs.process),
    });
    let effects = effects.events(is_news.then(|| Event::of_stall(&readiness))).events(node_lost(ctx, &readiness));
    let lifecycle = if ctx.deleted.is_some() { LifecycleState::Deleting } else { lifecycle(state, &job, &readiness) };
    if let Some((pause, step)) = ctx.pause.zip(job.withheld).filter(|_| readiness.is_ready()) {
        readiness = pause::waiting(pause, step.action(), false).readiness;
    }
    Summary { readiness, error, lifecycle, pacing, rollout, effects, in_flight }
}

/// Flink may replace the pod before anyone has read status.
fn node_lost<S>(ctx: &Context<S>, readiness: &Readiness) -> Option<Event> {
    let is_lost = |it: &Readiness| it.reason == Reason::NodeLost;
    let is_news = is_lost(readiness) && !ctx.previous.readiness().as_ref().is_some_and(is_lost);
    is_news.then(|| Event::warning(Component::Job, Reason::NodeLost, &*readiness.message))
}

fn protected() -> Readiness {
    let message = format!(
        "Deletion is refused, and what runs is left running. Kubernetes cannot take a deletion back; to let it go on, \
         remove the annotation {}.",
        protection::ANNOTATION
    );
    Readiness::stalled(Reason::DeletionBlocked, message)
}

/// A best-effort step counts only once nothing else is wrong, and the history never does.
fn failing_steps<S>(ctx: &Context<S>, wait: &Wait, job: &JobFindings) -> Option<Readiness> {
    let best_effort = wait
        .effects
        .best_effort
        .iter()
        .filter(|step| wait.readiness.is_ready() && !matches!(step, Step::PutHistory(_)));
    let causes = ctx.retries.describe(wait.effects.steps.iter().chain(best_effort), 2)?;
    let way_out = job.way_out.as_ref().map(|it| format!(" {}", it.message)).unwrap_or_default();
    Some(Readiness::stalled(Reason::Error, causes + &way_out))
}

/// Turns a wait into a stall when it has gone on for too long.
fn escalate<S: Spec>(ctx: &Context<S>, state: &State<S>, wait: Wait, pacing: Pacing) -> (Wait, Pacing) {
    if !wait.readiness.is_reconciling() {
        return (wait, pacing);
    }
    // It may wait for days, and what follows gets its full time.
    if matches!(wait.readiness.reason, Reason::Queued | Reason::Paused) {
        return (wait, pacing.ready());
    }
    // A JobManager in a crash loop is up for moments at a time, which is no recovery.
    let is_idle = state.run().is_some_and(|run| run.stop.is_none() && run.launch.is_none());
    if let Some(crash) = ctx.standing_stall(&[Reason::CrashLoopBackOff, Reason::OOMKilled]).filter(|_| is_idle) {
        return (wait.map(|_| crash), pacing);
    }
    let reason = wait.readiness.reason.clone();
    let has_own_limit = matches!(reason, Reason::AwaitingSubmission | Reason::Preflight | Reason::SearchingStorage)
        || matches!(reason, Reason::AtGate | Reason::HandedOver)
        || matches!(state.stop(), Some(Stop::Savepoint { .. }));
    if has_own_limit {
        return (wait, pacing);
    }
    let timer = pacing.attempt_timer(ctx, state, ctx.setting(&settings::READINESS_TIMEOUT));
    // An edit gets its own time only if it has led to a new run, or to something else to wait for.
    let was_overdue = ctx.previous.stall(&[reason]).is_some() && state.since != ctx.now;
    let stalled = |it| Readiness { state: ReadyState::Stalled, ..it };
    let wait = if timer.has_expired() || was_overdue { wait.map(stalled) } else { wait.until(timer.pending()) };
    (wait, pacing.attempting(ctx, state))
}

fn lifecycle<S: Spec>(state: &State<S>, job: &JobFindings, readiness: &Readiness) -> LifecycleState {
    let needs_help = readiness.is_stalled() && matches!(readiness.reason, Reason::UpgradeFailed | Reason::Missing);
    let is_edit_held = readiness.reason == Reason::RolloutHalted
        || readiness.is_reconciling()
            && matches!(readiness.reason, Reason::Preflight | Reason::Queued | Reason::Paused);
    match &state.phase {
        Phase::New if readiness.is_stalled() => LifecycleState::Failed,
        Phase::New => LifecycleState::Created,
        Phase::Stopped(_) if state.rollback => LifecycleState::RollingBack,
        Phase::Stopped(_) => LifecycleState::Upgrading,
        Phase::Suspended => LifecycleState::Suspended,
        Phase::Running(_) if needs_help && job.state != Some(JobState::Running) => LifecycleState::Failed,
        Phase::Running(run) if run.stop.is_some() && job.rolling_back => LifecycleState::RollingBack,
        Phase::Running(run) if run.stop.is_some() => LifecycleState::Upgrading,
        // Scripts take a stable state to mean that the observed generation runs. A session cluster that says it is
        // upgrading would have its jobs report an outage.
        Phase::Running(_) if readiness.reason == Reason::Preflight && state.has_job() => LifecycleState::Upgrading,
        Phase::Running(_) if is_edit_held => LifecycleState::Deployed,
        Phase::Running(_) if job.state == Some(JobState::Failed) => LifecycleState::Failed,
        Phase::Running(_) if state.rollback => LifecycleState::RolledBack,
        Phase::Running(_) if state.is_stable() => LifecycleState::Stable,
        Phase::Running(_) => LifecycleState::Deployed,
    }
}
