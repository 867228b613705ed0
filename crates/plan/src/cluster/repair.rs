//! Puts back the objects that a running cluster has lost.

use std::time::Duration;

use weir_api::{FlinkDeploymentSpec, JobManagerStatus};

use super::known::{ClusterContext, KnownCluster, RepairMemory, job_manager};
use super::launch::{self, JobStart};
use crate::engine::{Ask, Effects, Step, StepKind};
use crate::event::{Component, Event};
use crate::reason::Reason;
use crate::state::{Launch, Spec, State, Stop};
use crate::time;

/// A check is a call for each object, and a cluster's pods change many times in a row.
const PAUSE: Duration = Duration::from_secs(10);
/// The first checks of the clusters that work are spread over this.
const AFTER_START: Duration = Duration::from_mins(5);

/// `launch` is the one that made the cluster, if that is on record.
pub fn check(
    ctx: &ClusterContext,
    state: &State<FlinkDeploymentSpec>,
    known: &KnownCluster,
    launch: Option<&Launch>,
    job: impl FnOnce() -> JobStart,
) -> Ask<(RepairMemory, Effects)> {
    let memory = known.memory.repair;
    // This reconcile creates them all.
    if state.run().is_some_and(|run| run.launch.is_some() && known.memory.launched.is_none()) {
        let is_whole = state.stop().is_none();
        return Ok((RepairMemory { checked: Some(ctx.now), is_whole, deferred: None }, Effects::none()));
    }
    let is_up = state.run().is_some_and(|run| !matches!(run.stop, Some(Stop::Shutdown { .. })));
    // An operator that starts would otherwise check every cluster at once.
    let Some(checked) = memory.checked.filter(|_| is_up) else {
        let deferred = memory.checked.is_none().then(|| time::after(ctx.now, ctx.jitter("repair", AFTER_START)));
        return Ok((RepairMemory { checked: Some(ctx.now), deferred, ..memory }, Effects::none()));
    };
    // No watch reports on a Secret, nor on anything else under a role that was written for an earlier release.
    let is_suspect =
        known.job_manager == JobManagerStatus::DeployedNotReady || ctx.previous.stall(&[Reason::FailedMount]).is_some();
    let is_deferred =
        memory.deferred.is_some_and(|end| ctx.now < end) && ctx.previous.readiness().is_some_and(|it| it.is_ready());
    if (memory.is_whole || is_deferred) && !is_suspect {
        return Ok((memory, Effects::none()));
    }
    let is_retry = ctx.retries.of_kind(StepKind::RestoreObjects).is_some();
    if let Some(end) = ctx.timer(checked, PAUSE).pending().filter(|_| !is_retry) {
        return Ok((memory, Effects::none().until(end)));
    }

    let checked = |is_whole| RepairMemory { checked: Some(ctx.now), is_whole, deferred: None };
    let Some(workload) = job_manager(ctx)?.filter(|workload| workload.is_live()) else {
        return Ok((checked(true), Effects::none()));
    };
    let launch = launch.cloned().unwrap_or_else(|| Launch {
        generation: workload.generation.unwrap_or(ctx.generation),
        id: workload.uid.clone(),
        upgrade_mode: ctx.specs.desired.spec.upgrade_mode(),
    });
    let blueprint = launch::blueprint(state.deployed(), &launch, job());
    let missing = ctx.facts.missing_objects(&blueprint)?;
    if missing.is_empty() {
        return Ok((checked(true), Effects::none()));
    }
    let step = Step::RestoreObjects { blueprint, job_manager_uid: workload.uid.clone(), titles: missing.to_vec() };
    let message = format!("Creating again what the cluster has lost: {}", missing.join(", "));
    let event = Event::warning(Component::JobManagerDeployment, Reason::RecoverDeployment, message);
    Ok((checked(false), Effects::none().best_effort([step]).events((!is_retry).then_some(event))))
}
