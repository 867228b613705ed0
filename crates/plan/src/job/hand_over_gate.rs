//! The successor's part in an exact hand-over: it waits at a gate, and then has to show that it restored the savepoint.

use weir_api::{DeploymentMode, JobState};
use weir_core::config::keys;
use weir_core::hand_over::{Gate, is_gate};
use weir_core::render;

use super::observed::Observed;
use super::stored_point::StoredPoint;
use super::view::JobView;
use crate::engine::{Ask, Wait};
use crate::reason::{Readiness, Reason};
use crate::state::Spec;

/// What is known of how a run came through its gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// It has restored the savepoint, or began at no gate.
    Proper,
    Unconfirmed,
    Bypassed,
}

/// The savepoint that the parent names in place of a gate.
pub fn named_savepoint<S: Spec>(seen: &Observed<S>) -> Option<String> {
    StoredPoint::initial(&*seen.ctx.specs.desired.spec).savepoint().filter(|path| !is_gate(path))
}

/// The same, if it is for the gate that the run waits at. Any other run is started again, from the savepoint itself.
pub fn opening<S: Spec>(seen: &Observed<S>) -> Option<String> {
    let job = seen.job;
    job.closed_gate()?;
    let is_waiting = job.state.is_undisturbed() && !job.has_ended() && !seen.view.is_gone();
    named_savepoint(seen).filter(|_| is_waiting && !seen.ctx.specs.desired.spec.is_suspended())
}

pub fn passage<S: Spec>(seen: &Observed<S>) -> Ask<Passage> {
    let job = seen.job;
    let has_run = match seen.view {
        JobView::Live { job, .. } => job.tasks.running > 0 || job.tasks.finished > 0,
        view => matches!(view, JobView::Ended { state: JobState::Finished, .. }),
    };
    if job.closed_gate().is_some() {
        return Ok(if has_run || job.progress.advanced { Passage::Bypassed } else { Passage::Unconfirmed });
    }
    if job.progress.gate.is_none() || job.state.is_stable() || !matches!(seen.view, JobView::Live { .. }) {
        return Ok(Passage::Proper);
    }
    let checkpoints = if has_run { seen.ctx.flink().checkpoints(job.id())?.ok() } else { None };
    let Some(checkpoints) = checkpoints else { return Ok(Passage::Unconfirmed) };
    // Flink spells the rest of a path in its own way. After a failover it names one of the run's own checkpoints.
    let is_expected =
        |path: &str| Some(folder(path)) == job.stored_path().map(folder) || folder(path).starts_with("chk-");
    Ok(match &checkpoints.restored {
        Some(restored) if restored.path.as_deref().is_none_or(is_expected) => Passage::Proper,
        None if checkpoints.completed.is_none() => Passage::Unconfirmed,
        _ => Passage::Bypassed,
    })
}

fn folder(path: &str) -> &str {
    path.rsplit('/').find(|part| !["", "_metadata"].contains(part)).unwrap_or(path)
}

/// `None` if the gate has nothing to say of how the run stands.
pub fn describe<S: Spec>(seen: &Observed<S>) -> Ask<Option<Wait>> {
    if passage(seen)? == Passage::Bypassed {
        let message = "The job has run without the savepoint of its hand-over. Its code must neither choose batch mode \
                       nor set a restore path of its own";
        return Ok(Some(Readiness::stalled(Reason::GateBypassed, message).into()));
    }
    let gate = seen.job.closed_gate().and_then(Gate::parse).filter(|_| matches!(seen.view, JobView::Live { .. }));
    let Some(gate) = gate else { return Ok(None) };
    let (flink, needed) = (seen.ctx.flink(), task_managers(seen, &gate)?);
    let starting = |message: String| Readiness::reconciling(Reason::TasksStarting, message);
    Ok(Some(if !flink.registered()?.is_ok_and(|registered| *registered >= needed) {
        let waiting = || starting(format!("Waiting for its TaskManagers, {needed} in all"));
        let is_late = seen.start_allowance().has_expired();
        let cause = if is_late { seen.host.diagnose_task_managers(true)? } else { None };
        cause.unwrap_or_else(waiting).into()
    } else if flink.is_at_gate()? != Ok(&true) {
        starting("Waiting for the job to reach its gate".into()).into()
    } else {
        let message = "The job has its TaskManagers, and waits at its gate for a savepoint";
        Wait::from(Readiness::reconciling(Reason::AtGate, message)).watched()
    }))
}

fn task_managers<S: Spec>(seen: &Observed<S>, gate: &Gate) -> Ask<u32> {
    let (ctx, config) = (seen.ctx, seen.ctx.config());
    if let Some(spec) = ctx.specs.deployed.spec.own_cluster().filter(|spec| spec.mode() == DeploymentMode::Standalone) {
        return Ok(render::task_manager_replicas(config, spec).unsigned_abs());
    }
    // The adaptive scheduler is given no minimum, so it gets only what it asks for.
    let asked = if config.is_adaptive() { ctx.flink().requirements(seen.job.id())?.ok() } else { None };
    let widest = asked.into_iter().flatten().flatten().map(|(_, bounds)| bounds.upper.unsigned_abs()).max();
    Ok(widest.unwrap_or(gate.slots).div_ceil(config.get(&keys::SLOTS).max(1).unsigned_abs()))
}

#[cfg(test)]
mod tests {
    use weir_core::flink::{Checkpoints as Statistics, Snapshot};
    use weir_core::hand_over::Order;

    use super::Passage::*;
    use super::*;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;

    const NAMED: Given = Edit(r#"{"job": {"initialSavepointPath": "/sp/1"}}"#);
    const OPENED: Given = Known(|_, progress| progress.gate = Some("weir-gate:/1/0a".into()));

    fn at_gate() -> Given {
        Stored(path("weir-gate:/1/0a"))
    }

    fn restored(path: &str) -> Given {
        let restored = Snapshot { id: 1, path: Some(path.into()), time: ago(9), size: 0, discarded: false };
        Checkpoints(Statistics { restored: Some(restored), ..Statistics::default() })
    }

    #[test]
    fn only_a_run_that_still_waits_is_let_through() {
        table! { |seen| Ok(opening(seen).is_some());
            [at_gate(), NAMED] => true,
            [at_gate(), NAMED, Paused, down()] => true,
            [at_gate()] => false,
            [NAMED] => false,
            [at_gate(), NAMED, GONE] => false,
            [at_gate(), NAMED, SUSPEND, Told(Order::Stop)] => false,
        }
    }

    #[test]
    fn a_run_has_to_show_that_it_restored_the_savepoint() {
        table! { |seen| passage(seen);
            [] => Proper,
            [at_gate(), NoCheckpointYet, WithTasks(0, 0)] => Unconfirmed,
            [at_gate(), NoCheckpointYet] => Bypassed,
            [at_gate(), NoCheckpointYet, ended(JobState::Finished)] => Bypassed,
            [OPENED, NeverStable, restored("file:/sp/1")] => Proper,
            [OPENED, NeverStable, restored("file:/cp/id/chk-9")] => Proper,
            [OPENED, NeverStable, restored("file:/sp/0")] => Bypassed,
            [OPENED, NeverStable, Checkpoints(checkpoint(1))] => Bypassed,
            [OPENED, NeverStable, Checkpoints(Statistics::default())] => Unconfirmed,
            [OPENED, NeverStable, FLINK_AWAY] => Unconfirmed,
        }
    }
}
