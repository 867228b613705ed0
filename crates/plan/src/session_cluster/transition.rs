//! What each decision does to a session cluster's state.

use weir_api::UpgradeMode;

use super::decide::{Decision, SessionCluster};
use crate::cluster::ClusterContext;
use crate::engine::Effects;
use crate::state::{Stop, Successor};
use crate::summary::notices;

pub fn transition(ctx: &ClusterContext, mut cluster: SessionCluster, decision: &Decision) -> (SessionCluster, Effects) {
    let (state, mut effects) = (&mut cluster.state, Effects::none());
    match decision {
        Decision::Steady(_) => {
            state.set_stop(None);
            cluster.preflight = None;
        }
        Decision::Wait(_) => {}
        Decision::Record => {
            state.record_in_place(ctx.specs.in_place(), ctx.now);
            effects.events.extend(notices::rescaling(ctx));
        }
        Decision::Rescaled => state.end_rescale(),
        Decision::Stable => state.mark_stable(),
        Decision::Checked(checked) => {
            cluster.preflight = Some(checked.preflight.clone().into());
            effects = checked.effects.clone();
        }
        Decision::Hold(_) => state.set_stop(None),
        Decision::TakeSlot => state.take_slot(),
        Decision::ShutDown(_, notice) => {
            state.set_stop(Some(Stop::FORCED));
            effects.events.extend(notice.clone());
        }
        Decision::Stopped(target, notice) => {
            let next = Successor {
                spec: ctx.specs.to_record(*target),
                restore_mode: UpgradeMode::Stateless,
                same_restore_point: true,
                first: state.recorded.first && state.run().is_none(),
                savepoint_time: None,
            };
            state.record_stopped(next, ctx.now);
            effects.events.extend(notice.clone());
        }
        Decision::Create(_, launch) => state.record_launch(launch.clone()),
        Decision::Release(run) => {
            state.record_running(ctx.now);
            (cluster.run, cluster.preflight) = (Some(run.clone()), None);
        }
        Decision::EndLaunch => state.end_launch(),
    }
    (cluster, effects)
}
