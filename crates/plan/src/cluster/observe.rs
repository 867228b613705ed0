//! Whether a cluster's JobManager answers and, if not, why not.

use weir_api::{DeploymentMode, FlinkDeploymentSpec, JobManagerStatus};
use weir_core::flink::{Job, RestError};
use weir_core::render::Role;

use super::known::{ClusterContext, ClusterMemory, KnownCluster, job_manager};
use super::{diagnosis, launch};
use crate::engine::{Ask, Effects};
use crate::last_read::LastRead;
use crate::reach::{BLIP, Sighting, Silence};
use crate::reason::{Readiness, Reason};
use crate::state::State;

/// `run` is the one that is believed to run. A JobManager that answers and whose objects have not changed costs no call
/// to Kubernetes.
pub fn observe<'a>(
    ctx: &ClusterContext<'a>,
    state: &State<FlinkDeploymentSpec>,
    run: Option<&str>,
    known: KnownCluster,
) -> Ask<(KnownCluster, Sighting<'a>)> {
    let trusted = known.job_manager == JobManagerStatus::Ready && known.memory.examined && state.stop().is_none();
    if trusted && let Ok(jobs) = ctx.flink().jobs()? {
        return answering(ctx, known, jobs);
    }
    let known = KnownCluster { memory: ClusterMemory { examined: true, counted: None, ..known.memory }, ..known };
    let Some(workload) = job_manager(ctx)?.filter(|workload| !workload.deleting) else {
        return Ok((known.gone(), silent(Silence::Gone, Effects::none())));
    };
    let unreachable_since = known.memory.unreachable_since.filter(|_| run == Some(&workload.uid));
    let known = KnownCluster { memory: ClusterMemory { unreachable_since, ..known.memory }, ..known };

    let (known, sighting) = if workload.replicas == 0 {
        (KnownCluster { job_manager: JobManagerStatus::Deploying, ..known }, silent(Silence::Gone, Effects::none()))
    } else if !workload.available {
        let readiness = diagnosis::of_workload(ctx, workload, Role::JobManager)?.unwrap_or_else(launch::starting);
        let job_manager = if readiness.is_stalled() { JobManagerStatus::Error } else { JobManagerStatus::Deploying };
        let watched = Effects { watched: true, ..Effects::none() };
        (KnownCluster { job_manager, ..known }, silent(Silence::Down(readiness), watched))
    } else {
        match ctx.flink().jobs()? {
            Ok(jobs) => answering(ctx, known, jobs)?,
            Err(error) => unanswering(ctx, known, error),
        }
    };
    Ok((known, Sighting { run: Some(&workload.uid), ..sighting }))
}

fn silent<'a>(silence: Silence, effects: Effects) -> Sighting<'a> {
    Sighting { jobs: Err(silence), run: None, effects }
}

fn answering<'a>(ctx: &ClusterContext, known: KnownCluster, jobs: &'a [Job]) -> Ask<(KnownCluster, Sighting<'a>)> {
    let is_same_process = known.status_has_release && known.job_manager == JobManagerStatus::Ready;
    let (registered, counted) = count_task_managers(ctx, known.memory.counted, jobs)?;
    let known = KnownCluster {
        job_manager: JobManagerStatus::Ready,
        release: if is_same_process { None } else { ctx.flink().release()?.ok().cloned() },
        registered,
        memory: ClusterMemory { unreachable_since: None, counted, ..known.memory },
        ..known
    };
    Ok((known, Sighting { jobs: Ok(jobs), run: None, effects: Effects::none() }))
}

/// The count, unless it cannot have changed. A native application has TaskManagers only for its job's tasks, and a pod goes
/// with each.
fn count_task_managers(
    ctx: &ClusterContext,
    last: Option<LastRead>,
    jobs: &[Job],
) -> Ask<(Option<u32>, Option<LastRead>)> {
    let spec = &ctx.specs.deployed.spec;
    let job = jobs.first().filter(|_| jobs.len() == 1 && spec.job.is_some() && spec.mode() == DeploymentMode::Native);
    if last.zip(job).is_some_and(|(last, job)| last.still_holds(job, ctx.now)) {
        return Ok((None, last));
    }
    let registered = ctx.flink().registered()?.ok().copied();
    Ok((registered, registered.and(job).map(|job| LastRead::next(last, job, ctx.now))))
}

/// Its pod is ready, and yet it does not answer.
fn unanswering<'a>(ctx: &ClusterContext, known: KnownCluster, error: &RestError) -> (KnownCluster, Sighting<'a>) {
    let since = known.memory.unreachable_since.unwrap_or(ctx.now);
    let blip = ctx.timer(since, BLIP);
    let (job_manager, silence) = match known.job_manager {
        JobManagerStatus::Ready if !blip.has_expired() => (JobManagerStatus::Ready, Silence::Blip),
        // A new pod takes a moment to be reachable through its Service.
        JobManagerStatus::Deploying if !blip.has_expired() => {
            (JobManagerStatus::Deploying, Silence::Down(launch::starting()))
        }
        _ => {
            let stored = ctx.previous.readiness().filter(|it| it.reason == Reason::Unreachable).map(|it| it.message);
            let message = stored
                .unwrap_or_else(|| format!("The JobManager runs, but its REST API cannot be used: {error}").into());
            (JobManagerStatus::DeployedNotReady, Silence::Down(Readiness::reconciling(Reason::Unreachable, message)))
        }
    };
    let memory = ClusterMemory { unreachable_since: Some(since), ..known.memory };
    (KnownCluster { job_manager, memory, ..known }, silent(silence, Effects::none().until(blip.pending())))
}
