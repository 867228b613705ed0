//! One reconcile of a session cluster: observe, then decide and change the state until there is something to wait for.

use weir_core::config::{OperatorConfig, settings};

use super::decide::{Decision, Observed, SessionCluster, decide, follow_up};
use super::finalize::finalize;
use super::transition::transition;
use crate::cluster::launch::{self, JobStart, SecondHalf};
use crate::cluster::teardown::Teardown;
use crate::cluster::{self, ClusterContext, KnownCluster};
use crate::engine::{Ask, Effects, Wait};
use crate::preflight::TrialPods;
use crate::reach::Sighting;
use crate::summary::{Pacing, notices};

pub struct Reconciled {
    pub session: SessionCluster,
    pub cluster: KnownCluster,
    pub wait: Wait,
    pub trial_pods: TrialPods,
}

pub fn reconcile(
    ctx: &ClusterContext,
    operator: &OperatorConfig,
    pacing: &Pacing,
    session: SessionCluster,
    cluster: KnownCluster,
) -> Ask<Reconciled> {
    // Session jobs need the cluster's status to be current in order to stop, so it is observed while they hold it up.
    let waits_for_jobs = ctx.setting(&settings::BLOCK_ON_SESSION_JOBS);
    let (mut session, mut cluster, sighting) = observe(ctx, session, cluster, ctx.deleted.is_none() || waits_for_jobs)?;
    let mut trial_pods = TrialPods::Unwanted;
    if let Some(deleted) = ctx.deleted {
        let teardown = Teardown { ctx, state: &session.state, pacing };
        let wait = finalize(&teardown, deleted, waits_for_jobs.then_some(&sighting.jobs))?;
        let effects = Effects::none().events(notices::deletion(ctx)).and(sighting.effects).and(wait.effects);
        return Ok(Reconciled { session, cluster, wait: Wait { effects, ..wait }, trial_pods });
    }

    let mut effects = Effects::none().events(notices::spec_changed(ctx, &session.state)).and(sighting.effects);
    let silence = sighting.jobs.as_ref().err();
    let mut decision = if let Some(readiness) = launch::unrecorded_cluster(ctx, &session.state)? {
        Decision::Wait(readiness.into())
    } else if let Some(run) = launch::created(ctx, &session.state, &cluster)? {
        cluster = cluster.created();
        Decision::Release(run.into())
    } else {
        decide(&Observed { ctx, operator, pacing, cluster: &session, silence })?
    };
    let wait = loop {
        let (next, more) = transition(ctx, session, &decision);
        (session, effects) = (next, effects.and(more));
        if let Decision::Checked(checked) = &decision {
            trial_pods = checked.trial_pods;
        }
        decision = match decision {
            Decision::Steady(wait) | Decision::Wait(wait) => break wait,
            taken => follow_up(&Observed { ctx, operator, pacing, cluster: &session, silence }, &taken)?,
        };
    };

    effects = effects.and(wait.effects);
    match launch::second_half(ctx, &session.state, &cluster, JobStart::default)? {
        SecondHalf::NotDue => {}
        SecondHalf::Due(step) => effects.steps.push(step),
        SecondHalf::Done { uid, started } => {
            cluster.memory.launched = Some(uid);
            if started {
                session = transition(ctx, session, &Decision::EndLaunch).0;
            }
        }
    }
    Ok(Reconciled { session, cluster, wait: Wait { effects, ..wait }, trial_pods })
}

fn observe<'a>(
    ctx: &ClusterContext<'a>,
    session: SessionCluster,
    cluster: KnownCluster,
    wanted: bool,
) -> Ask<(SessionCluster, KnownCluster, Sighting<'a>)> {
    if !wanted || session.state.run().is_none() {
        return Ok((session, cluster, Sighting::gone()));
    }
    let (cluster, sighting) = cluster::observe(ctx, &session.state, session.run.as_deref(), cluster)?;
    // Another operator may have made this cluster.
    let session = match sighting.run.filter(|run| session.run.as_deref() != Some(run)) {
        Some(run) => SessionCluster { run: Some(run.into()), preflight: None, ..session },
        None => session,
    };
    Ok((session, cluster, sighting))
}
