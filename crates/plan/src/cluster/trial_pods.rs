//! Tries a cluster out before its predecessor is stopped: its spec, a dry run of its objects, and then trial pods.
//!
//! Status says that there may be trial pods before one is created, and until none is left. So they are removed whatever
//! ends the check, and a resource that has none never looks for them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use weir_core::config::{OperatorConfig, settings};
use weir_core::render;

use super::known::ClusterContext;
use crate::engine::{Ask, Effects, Source, Step};
use crate::objects::{Lack, Objection, TrialPod, TrialState, Weight};
use crate::preflight::{Attempt, Check, Finding, Preflight, TrialPods, by_specs};
use crate::specs::Target;
use crate::state::Spec;
use crate::time;

/// The kubelet's own retries slow down to minutes, so a failed pod is replaced after this many retry delays.
const DELAYS_PER_POD: u32 = 4;
const AFTER_DELETION: Duration = Duration::from_secs(1);

/// How one of the wanted pods stands.
enum Trial {
    Passed,
    Pending,
    /// It cannot be tried, for this cause.
    Blocked(String),
    Failed(Vec<Finding>),
}

pub fn check(ctx: &ClusterContext, operator: &OperatorConfig, target: Target, preflight: Preflight) -> Ask<Attempt> {
    if let Some(check) = by_specs(ctx, target, ctx.specs.desired.spec.upgrade_mode()) {
        return Ok(preflight.attempt(check));
    }
    let since = preflight.waiting_since.unwrap_or(ctx.now);
    let timeout = ctx.timer(since, ctx.setting(&settings::PREFLIGHT_TIMEOUT));
    let mut preflight = preflight;
    preflight.waiting_since = Some(since);
    if let Some(pods) = preflight.pods.clone() {
        return Ok(try_pods(ctx, preflight, &pods, timeout.has_expired())?.until(timeout.pending()));
    }

    let pending = Check::Pending("Kubernetes to answer a dry run of the new cluster");
    let retry_at = preflight.retry_at(ctx.now);
    let check = match retry_at {
        Some(_) => pending,
        None => match judge_dry_run(ctx.facts.dry_run(&ctx.specs[target].spec)?) {
            Some(check) => {
                preflight.tried = Some(ctx.now);
                // Silence does not show that a known cause is mended.
                let may_give_up = timeout.has_expired() && preflight.finding().is_none();
                if matches!(check, Check::Inconclusive(_)) && !may_give_up { pending } else { check }
            }
            None => {
                let pods = render::trial_pods(operator, ctx.owner, &ctx.specs.deployed.spec, &ctx.specs[target].spec);
                let pods: Arc<[_]> = pods.unwrap_or_default().into_iter().map(Arc::new).collect();
                (preflight.waiting_since, preflight.pods) = (Some(ctx.now), Some(pods.clone()));
                return Ok(try_pods(ctx, preflight, &pods, false)?.until(timeout.pending()));
            }
        },
    };
    // The pods of an operator that has restarted are still of use.
    let trial_pods = if matches!(check, Check::Pending(_)) { TrialPods::Kept } else { TrialPods::Unwanted };
    Ok(Attempt { trial_pods, ..preflight.attempt(check) }.until(timeout.pending()).until(retry_at))
}

/// `None` if nothing speaks against the objects.
fn judge_dry_run(objections: &[Objection]) -> Option<Check> {
    let weighing = |weight| objections.iter().filter(move |objection| objection.weight() == weight);
    let finding = |Objection { title, message, .. }: &Objection| Finding::Refused(format!("{title}: {message}"));
    let refusals: Vec<_> = weighing(Weight::Refusal).map(finding).collect();
    if !refusals.is_empty() {
        return Some(Check::Failed(refusals));
    }
    weighing(Weight::Unanswered)
        .next()
        .map(|it| Check::Inconclusive(format!("its dry run got no answer: {}", it.message)))
}

fn try_pods(ctx: &ClusterContext, preflight: Preflight, wanted: &[Arc<Value>], overdue: bool) -> Ask<Attempt> {
    if wanted.is_empty() {
        return Ok(preflight.attempt(Check::Passed));
    }
    let found = ctx.facts.trial_pods(Source::Cache)?;
    let is_of = |pod: &TrialPod, wanted: &Value| wanted["metadata"]["name"] == pod.name;
    let strays = found.iter().filter(|pod| !wanted.iter().any(|wanted| is_of(pod, wanted)));
    let lifetime = preflight.retry_delay(ctx.now) * DELAYS_PER_POD;
    let (trials, effects): (Vec<_>, Vec<_>) =
        wanted.iter().map(|it| try_pod(ctx, it, found.iter().find(|pod| is_of(pod, it)), lifetime)).unzip();

    let check = judge_trials(trials, preflight.finding().is_some_and(Finding::is_of_trial_pod), overdue);
    if matches!(check, Check::Passed | Check::Inconclusive(_)) {
        return Ok(preflight.attempt(check));
    }
    let effects = effects.into_iter().fold(Effects::none().best_effort(strays.map(deletion)), Effects::and);
    Ok(Attempt { effects, trial_pods: TrialPods::Wanted, ..preflight.attempt(check) })
}

fn try_pod(ctx: &ClusterContext, wanted: &Arc<Value>, pod: Option<&TrialPod>, lifetime: Duration) -> (Trial, Effects) {
    let Some(pod) = pod else {
        let step = Step::CreateTrialPod(wanted.clone());
        let refusal = ctx.retries.of(&step).filter(|failed| failed.refused);
        let trial =
            refusal.map_or(Trial::Pending, |it| Trial::Blocked(format!("no trial pod can be created: {}", it.cause)));
        return (trial, Effects::none().best_effort([step]));
    };
    let timer = ctx.timer(pod.created, lifetime);
    let replaced_in_time =
        Effects::none().best_effort(timer.has_expired().then(|| deletion(pod))).until(timer.pending());
    match &pod.state {
        TrialState::Passed => (Trial::Passed, Effects::none()),
        TrialState::Pending => (Trial::Pending, Effects::none()),
        TrialState::Ended => (Trial::Pending, Effects::none().best_effort([deletion(pod)])),
        TrialState::NoRoom(why) => {
            (Trial::Blocked(format!("there is no room for a trial pod: {why}")), replaced_in_time)
        }
        TrialState::Failed(lacks) => (Trial::Failed(lacks.iter().map(finding).collect()), replaced_in_time),
    }
}

fn judge_trials(trials: Vec<Trial>, has_failed: bool, overdue: bool) -> Check {
    let (mut findings, mut blocked, mut pending) = (Vec::new(), None, false);
    for trial in trials {
        match trial {
            Trial::Passed => {}
            Trial::Pending => pending = true,
            Trial::Blocked(why) => blocked = Some(why),
            Trial::Failed(found) => findings.extend(found),
        }
    }
    let waiting = Check::Pending("a trial pod to show that the new cluster can start");
    match blocked {
        _ if !findings.is_empty() => Check::Failed(findings),
        None if !pending => Check::Passed,
        // Otherwise a job would be stopped for a known typo as soon as one of many retries found no room.
        blocked if has_failed => blocked.map_or(waiting, Check::Unrepeatable),
        _ if pending && !overdue => waiting,
        Some(why) => Check::Inconclusive(why),
        None => {
            Check::Inconclusive(format!("its trial pod showed nothing within {}", settings::PREFLIGHT_TIMEOUT.name()))
        }
    }
}

/// Removes the pods that no check waits for. Returns whether there may be any.
pub fn sweep(ctx: &ClusterContext, may_exist: bool, need: TrialPods) -> Ask<(bool, Effects)> {
    if need != TrialPods::Unwanted || !may_exist {
        return Ok((may_exist || need == TrialPods::Wanted, Effects::none()));
    }
    let deletions: Vec<_> = ctx.facts.trial_pods(Source::Live)?.iter().map(deletion).collect();
    let look_again =
        deletions.first().filter(|it| ctx.retries.of(it).is_none()).map(|_| time::after(ctx.now, AFTER_DELETION));
    Ok((!deletions.is_empty(), Effects::none().best_effort(deletions).until(look_again)))
}

fn deletion(pod: &TrialPod) -> Step {
    Step::DeleteTrialPod { name: pod.name.clone(), uid: pod.uid.clone() }
}

fn finding(lack: &Lack) -> Finding {
    match lack.clone() {
        Lack::Image { image, error } => Finding::Image { image, error },
        Lack::Reference(error) => Finding::Reference(error),
    }
}
