//! One reconcile of a job: observe, then decide and make the transition until there is something to wait for.

use std::mem::take;
use std::sync::Arc;

use super::decide::{self, Decision, Hold, Stopped};
use super::describe::describe;
use super::draft::Draft;
use super::host::Host;
use super::last_point::LastPoint;
use super::observe::observe;
use super::observed::Observed;
use super::stored_point::StoredPoint;
use super::tasks::{Proposal, autoscaler, hand_over, overrides, snapshots};
use super::transition::{accept, transition};
use super::view::JobView;
use super::{history, notices};
use crate::context::Context;
use crate::engine::Ask;
use crate::reach::Sighting;
use crate::reason::Readiness;
use crate::rollout::Admission;
use crate::specs::Class;
use crate::state::{Phase, Spec};

/// `sighting` is of the job's run, if it has one.
pub fn reconcile<S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    draft: Draft<S>,
    sighting: Sighting,
) -> Ask<(Draft<S>, Readiness)> {
    let (draft, view) = look(ctx, host, draft, sighting)?;
    let reconciler = Reconciler { ctx, host, view: &view };
    let draft = reconciler.run_task(draft, snapshots::follow)?;
    let decision = decide::decide(&reconciler.seen(&draft))?;
    let (draft, readiness) = reconciler.finish(draft, decision)?;
    Ok((reconciler.run_task(draft, hand_over::keep)?, readiness))
}

/// The same for a job with no run, from a decision that its host has made.
pub fn carry_out<S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    draft: Draft<S>,
    decision: Decision,
) -> Ask<(Draft<S>, Readiness)> {
    Reconciler { ctx, host, view: &JobView::GONE }.finish(draft, decision)
}

/// Makes the transition of such a decision, and no more.
pub fn record<S: Spec>(ctx: &Context<S>, draft: Draft<S>, decision: Decision) -> Draft<S> {
    transition(ctx, draft, &JobView::GONE, &decision)
}

/// Reads the autoscaler's decision, or wipes it, if that is due. Returns whether it was: the reconcile then does nothing
/// else, since its specs are out of date.
pub fn consult_autoscaler<S: Spec>(ctx: &Context<S>, draft: Draft<S>) -> Ask<(Draft<S>, bool)> {
    Ok(match autoscaler::consult(ctx, &draft.job)? {
        Some(proposal) => (accept(draft, proposal), true),
        None => (draft, false),
    })
}

/// Sees to what nothing waits for: the pods of inspections that are over, and the history.
pub fn tidy<S: Spec>(ctx: &Context<S>, mut draft: Draft<S>, readiness: &Readiness) -> Ask<Draft<S>> {
    let (inspection, sweeping) =
        take(&mut draft.job.memory.inspection).sweep(ctx.facts, ctx.retries, ctx.now, draft.inspects)?;
    draft.job.memory.inspection = inspection;
    // A deletion stores the history when it reports its last state.
    if ctx.deleted.is_some() || !draft.job.state.has_job() {
        return Ok(draft.and(sweeping));
    }
    let mut pending = take(&mut draft.job.memory.history);
    pending.extend(readiness.is_ready().then(|| history::of_start(ctx, &draft.job)).flatten().map(Arc::new));
    let (pending, storing) = history::flush(ctx, pending)?;
    draft.job.memory.history = pending;
    Ok(draft.and(sweeping).and(storing))
}

pub(super) fn look<'a, S: Spec>(
    ctx: &Context<'a, S>,
    host: &dyn Host<S>,
    draft: Draft<S>,
    sighting: Sighting<'a>,
) -> Ask<(Draft<S>, JobView<'a>)> {
    if draft.job.state.run().is_none() {
        return Ok((draft, JobView::GONE));
    }
    let (job, view, effects) = observe(ctx, host, draft.job, sighting)?;
    Ok((Draft { job, ..draft }.and(effects), view))
}

pub(super) struct Reconciler<'a, S> {
    pub ctx: &'a Context<'a, S>,
    pub host: &'a dyn Host<S>,
    pub view: &'a JobView<'a>,
}

impl<S: Spec> Reconciler<'_, S> {
    pub fn seen<'s>(&'s self, draft: &'s Draft<S>) -> Observed<'s, S> {
        Observed { ctx: self.ctx, host: self.host, job: &draft.job, view: self.view }
    }

    /// Returns what the job waits for, or `None` if it is steady.
    pub fn settle(&self, mut draft: Draft<S>, mut decision: Decision) -> Ask<(Draft<S>, Option<Readiness>)> {
        let nothing: fn(&Observed<S>) -> Ask<Proposal> = |_| Ok(Proposal::default());
        loop {
            if let Decision::Stopped(stopped) = &decision {
                draft = self.note_stop(draft, stopped)?;
            }
            draft = transition(self.ctx, draft, self.view, &decision);
            let task = match &decision {
                Decision::Wait(wait) => return Ok((draft, Some(wait.readiness.clone()))),
                Decision::Steady(_) => return Ok((draft, None)),
                Decision::Stopped(_) => snapshots::register,
                Decision::Gate(Hold::PendingSavepoint(_) | Hold::Paused(_)) => nothing,
                // A job that is held for long goes on getting its snapshots.
                Decision::Gate(Hold::Rollout(Admission::Waiting(_))) => snapshots::keep,
                Decision::Gate(hold) if hold.readiness().is_some_and(Readiness::is_stalled) => snapshots::keep,
                _ => nothing,
            };
            let proposal = task(&self.seen(&draft))?;
            decision = decide::follow_up(&self.seen(&draft), decision)?;
            draft = accept(draft, proposal);
        }
    }

    /// What has to be read of the time before a stop is recorded. A deletion notes its own, once it knows the most.
    fn note_stop(&self, mut draft: Draft<S>, stopped: &Stopped) -> Ask<Draft<S>> {
        let (ctx, job) = (self.ctx, &draft.job);
        if job.state.phase == Phase::New && stopped.found.is_none() {
            draft.effects.events.extend(notices::of_earlier_state(ctx)?);
        } else if job.state.run().is_some() && ctx.deleted.is_none() {
            let is_kept = ctx.specs.edit.class < Class::Redeploy && stopped.point != StoredPoint::Empty;
            let last =
                if is_kept { LastPoint::of(&self.seen(&draft), &stopped.point)? } else { stopped.given_up.clone() };
            let entry = history::of_end(ctx, job, last, false);
            draft.job.memory.history.extend(entry.map(Arc::new));
        }
        Ok(draft)
    }

    fn finish(&self, draft: Draft<S>, decision: Decision) -> Ask<(Draft<S>, Readiness)> {
        let draft = match self.settle(draft, decision)? {
            (draft, Some(readiness)) => return Ok((draft, readiness)),
            (draft, None) => draft,
        };
        let draft = self.run_upkeep(self.run_upkeep(draft, snapshots::keep)?, overrides::check)?;
        let wait = describe(&self.seen(&draft))?;
        if self.ctx.pause.is_some() {
            return Ok((draft.and(wait.effects), wait.readiness));
        }
        // Last, since the planner starts over after each query and a cycle is the costly part.
        Ok((self.run_task(draft.and(wait.effects), autoscaler::cycle)?, wait.readiness))
    }

    /// A task that a pause holds back.
    fn run_upkeep(&self, mut draft: Draft<S>, task: fn(&Observed<S>) -> Ask<Proposal>) -> Ask<Draft<S>> {
        let proposal = self.propose(&draft, task)?;
        Ok(if draft.allows(self.ctx, &proposal.effects) { accept(draft, proposal) } else { draft })
    }

    fn run_task(&self, draft: Draft<S>, task: fn(&Observed<S>) -> Ask<Proposal>) -> Ask<Draft<S>> {
        let proposal = self.propose(&draft, task)?;
        Ok(accept(draft, proposal))
    }

    /// Such a task is only ever for a run.
    fn propose(&self, draft: &Draft<S>, task: fn(&Observed<S>) -> Ask<Proposal>) -> Ask<Proposal> {
        if draft.job.state.run().is_some() { task(&self.seen(draft)) } else { Ok(Proposal::default()) }
    }
}
