//! Keeps looking at a run until one of its tasks has run.

use weir_api::JobState;
use weir_core::flink::Job;
use weir_core::render::Role;

use crate::context::Context;
use crate::engine::{Ask, Effects};
use crate::job::known::KnownJob;
use crate::job::last_look::StartupPhase::{self, NoProcess, Scheduling, SettingUp};
use crate::job::last_look::{LISTING_WINDOW, LastLook, UNSEEN_MARGIN};
use crate::job::observed::{Observed, is_disowned};
use crate::job::view::JobView;
use crate::objects::{Life, Pod, PodTrouble};
use crate::state::Spec;
use crate::time;

#[derive(Debug, PartialEq)]
pub enum Finding {
    /// This look shows nothing, so the next may still continue the series.
    Nothing,
    /// No task has ever run.
    Untouched(StartupPhase),
    /// The same, and its JobManager has broken down, in the pod of this name if there is one. Nothing in the cluster
    /// could prove that again, so it is stored, to outlive the operator.
    FailedBeforeStart(String),
    /// Tasks may have run unseen.
    Unknown,
    HasRun,
}

pub fn of_listed<S: Spec>(seen: &Observed<S>, listed: &Job) -> Ask<Finding> {
    let ctx = seen.ctx;
    let is_first_life = || Ok(seen.host.life(seen.job)? == Life::First);
    let is_new = || Ok(is_first_life()? || has_failed_before_start(seen)?);
    let is_young =
        time::distance(listed.start_time, time::after(ctx.now, ctx.facts.job_window().delay)) < UNSEEN_MARGIN;
    match listed.state {
        JobState::Initializing => extend(seen, SettingUp, is_new),
        JobState::Failed if listed.tasks.total == 0 => extend(seen, SettingUp, || Ok(is_young && is_new()?)),
        JobState::Created | JobState::Running if listed.tasks.running == 0 && listed.tasks.finished == 0 => {
            extend(seen, Scheduling, || Ok(is_young && is_first_life()?))
        }
        _ => Ok(Finding::HasRun),
    }
}

pub fn of_unlisted<S: Spec>(seen: &Observed<S>) -> Ask<Finding> {
    let (ctx, job) = (seen.ctx, seen.job);
    if job.progress.advanced || !S::OWNS_CLUSTER {
        return Ok(Finding::Nothing);
    }
    let life = seen.host.life(job)?;
    if matches!(seen.view, JobView::Absent) {
        let is_early = life == Life::First && time::distance(job.state.since, ctx.now) < LISTING_WINDOW;
        let proof = || Ok(is_early || has_failed_before_start(seen)?);
        return if is_disowned(ctx, job)? { extend(seen, SettingUp, proof) } else { Ok(Finding::Nothing) };
    }
    // A JobManager that runs and cannot be asked may be doing anything.
    let may_run = match life {
        Life::Unstarted => false,
        Life::First => true,
        Life::Brief | Life::Later => ctx.facts.pods(Role::JobManager)?.any(|pod| pod.started),
    };
    if may_run {
        return Ok(Finding::Nothing);
    }
    let finding = extend(seen, NoProcess, || Ok(life != Life::Later || has_failed_before_start(seen)?))?;
    let has_crashed = |pod: &Pod| matches!(pod.trouble, Some(PodTrouble::Crashed { .. }));
    let has_failed =
        life != Life::Unstarted && (seen.view.is_gone() || ctx.facts.pods(Role::JobManager)?.any(has_crashed));
    Ok(if finding != Finding::Unknown && has_failed {
        Finding::FailedBeforeStart(current_pod(ctx)?.into())
    } else {
        finding
    })
}

/// Extends the unbroken series of looks, or starts one if there is `proof` that no task has run.
fn extend<S: Spec>(seen: &Observed<S>, phase: StartupPhase, proof: impl FnOnce() -> Ask<bool>) -> Ask<Finding> {
    let is_unbroken =
        seen.job.memory.run.last_look.is_some_and(|last| last.extends_to(phase, seen.ctx.facts.job_window()));
    Ok(if !seen.job.progress.advanced && (is_unbroken || proof()?) {
        Finding::Untouched(phase)
    } else {
        Finding::Unknown
    })
}

/// Whether the pod that was seen to break down is still the one.
fn has_failed_before_start<S: Spec>(seen: &Observed<S>) -> Ask<bool> {
    seen.job.progress.failed_before_start.as_ref().map_or(Ok(false), |pod| Ok(pod == current_pod(seen.ctx)?))
}

fn current_pod<'a, S>(ctx: &Context<'a, S>) -> Ask<&'a str> {
    Ok(ctx.facts.pods(Role::JobManager)?.find(|pod| !pod.terminating).map_or("", |pod| &pod.name))
}

/// Takes a finding in, and has the next look come soon enough to continue the series.
pub fn note<S: Spec>(ctx: &Context<S>, mut job: KnownJob<S>, finding: Finding) -> (KnownJob<S>, Effects) {
    let (phase, failed) = match finding {
        Finding::Nothing => return (job, Effects::none()),
        Finding::Unknown | Finding::HasRun => {
            (job.memory.run.last_look, job.progress.failed_before_start) = (None, None);
            return (job, Effects::none());
        }
        Finding::Untouched(phase) => (phase, None),
        Finding::FailedBeforeStart(pod) => (NoProcess, Some(pod)),
    };
    let stored = job.progress.failed_before_start.take().filter(|_| phase != Scheduling);
    let next_look = stored.is_none().then(|| time::after(ctx.now, phase.margin(phase) / 2));
    let (reads, look) = (ctx.facts.job_window(), LastLook::new(phase, ctx.facts.job_window()));
    job.memory.run.last_look = Some(look);
    // Reads that took longer than the margin no longer say how the run stands.
    job.latest.startup = look.extends_to(phase, reads).then_some(phase);
    job.progress.failed_before_start = failed.or(stored);
    (job, Effects::none().until(next_look))
}
