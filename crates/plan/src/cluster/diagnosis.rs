//! Why pods do not run, in words that stay the same while the cause does.

use std::collections::BTreeSet;
use std::time::Duration;

use weir_core::quoting::Quoting;
use weir_core::render::{Role, names};

use crate::context::Context;
use crate::engine::Ask;
use crate::objects::{Log, Pod, PodTrouble, Workload};
use crate::reason::{Readiness, Reason, cut, one_line, root_cause};
use crate::state::Spec;
use crate::time;

/// A volume that mounts within this time has not failed; the cluster's own ConfigMap is always a moment late.
const MOUNT_ALLOWANCE: Duration = Duration::from_secs(30);
/// A TaskManager that has run this long should have found its JobManager.
const REGISTRATION: Duration = Duration::from_secs(30);
/// For so long after a node is lost, it explains the loss of a TaskManager.
const RECENT: Duration = Duration::from_mins(2);
/// Each pod in trouble may cost a call, and a job can have hundreds.
const MAX_EXAMINED: usize = 10;

pub fn of_workload<S>(ctx: &Context<S>, workload: &Workload, role: Role) -> Ask<Option<Readiness>> {
    match &workload.refusal {
        // Each attempt names another pod.
        Some(refusal) => {
            stall(ctx, Reason::FailedCreate, || Ok(format!("The {}'s pods cannot be created: {refusal}", title(role))))
        }
        None => of_pods(ctx, role),
    }
}

/// Why a job is not getting its tasks to run. `replicas` is what a standalone cluster's spec asks for.
pub fn of_task_managers<S: Spec>(ctx: &Context<S>, replicas: Option<i32>, lacks_slots: bool) -> Ask<Option<Readiness>> {
    let waiting = |message: String| Ok(Some(Readiness::reconciling(Reason::TasksStarting, message)));
    let found = match replicas {
        None => of_pods(ctx, Role::TaskManager)?,
        Some(wanted) => {
            let name = names::task_manager_deployment(ctx.cluster());
            match ctx.facts.workload(Role::TaskManager)? {
                None => return waiting(format!("The TaskManagers' Deployment {name} does not exist")),
                Some(Workload { replicas, .. }) if *replicas < wanted => {
                    return waiting(format!(
                        "Deployment {name} has been scaled to {replicas}; scale it back to {wanted}"
                    ));
                }
                Some(workload) => of_workload(ctx, workload, Role::TaskManager)?,
            }
        }
    };
    if found.is_some() || !lacks_slots {
        return Ok(found);
    }
    let pods: Vec<_> = ctx.facts.cached_pods(Role::TaskManager)?.filter(|pod| !pod.terminating).collect();
    let Ok(&registered) = ctx.flink().registered()? else { return Ok(None) };
    let has_run_long =
        |pod: &&Pod| pod.running_since.is_some_and(|since| time::between(since, ctx.now) >= REGISTRATION);
    if replicas.is_some()
        && pods.len() > registered as usize
        && let Some(readiness) = of_unregistered(ctx, pods.iter().copied().filter(has_run_long), registered)?
    {
        return Ok(Some(readiness));
    }
    if registered == 0 && pods.iter().any(has_run_long) {
        return waiting(
            "No TaskManager has registered with the JobManager; check their logs and the network policies".into(),
        );
    }
    if pods.len() > registered as usize {
        return Ok(None);
    }
    match replicas {
        Some(_) => waiting(
            "Every TaskManager has registered, and tasks still wait for slots; raise the cluster's taskManager.replicas \
             or taskmanager.numberOfTaskSlots"
                .into(),
        ),
        None => of_refused_pods(ctx, pods.is_empty()),
    }
}

/// Nothing replaces a standalone TaskManager that hangs, since its pod has no probe.
fn of_unregistered<'a, S: Spec>(
    ctx: &Context<S>,
    pods: impl Iterator<Item = &'a Pod>,
    registered: u32,
) -> Ask<Option<Readiness>> {
    let Ok(known) = ctx.flink().task_managers()? else { return Ok(None) };
    let is_known = |pod: &&Pod| known.iter().any(|it| *it == pod.name || Some(it) == pod.address.as_ref());
    let (found, missing): (Vec<_>, Vec<_>) = pods.partition(is_known);
    // With `taskmanager.host` set, they go by other names.
    if missing.is_empty() || (found.is_empty() && registered > 0) {
        return Ok(None);
    }
    let names: Vec<_> = missing.iter().take(MAX_EXAMINED).map(|pod| pod.name.as_str()).collect();
    let message = format!(
        "A TaskManager runs, but is not registered with the JobManager: it hangs, or a network policy is in its way. \
         Read its log and, to replace it, run: kubectl delete pod -n {} {}",
        ctx.owner.namespace,
        names.join(" ")
    );
    Ok(Some(Readiness::reconciling(Reason::TasksStarting, message)))
}

/// For a job that has lost a TaskManager. Flink deletes such a pod, which then lingers for as long as its node is away.
pub fn of_lost_node<S>(ctx: &Context<S>) -> Ask<Option<Readiness>> {
    Ok(ctx.facts.cached_pods(Role::TaskManager)?.find_map(|pod| match &pod.trouble {
        Some(PodTrouble::NodeLost { node, since }) if !pod.terminating || time::between(*since, ctx.now) < RECENT => {
            Some(node_lost(pod, node))
        }
        _ => None,
    }))
}

fn node_lost(pod: &Pod, node: &str) -> Readiness {
    let next = match pod.terminating {
        true => "It is being replaced",
        false => "Kubernetes replaces it when its toleration of an unreachable node ends, by default after 5 minutes",
    };
    let message = format!("The node {node} is lost, and with it the {} {}. {next}", title(pod.role), pod.name);
    Readiness::reconciling(Reason::NodeLost, message)
}

/// Flink makes native TaskManagers' pods itself, so where they are refused, only its log says so.
fn of_refused_pods<S>(ctx: &Context<S>, has_none: bool) -> Ask<Option<Readiness>> {
    for pod in ctx.facts.cached_pods(Role::JobManager)?.filter(|pod| pod.started) {
        if let Some(refusal) = ctx.facts.log(&pod.name)?.refusal() {
            return stall(ctx, Reason::FailedCreate, || {
                Ok(format!("The TaskManager's pods cannot be created: {refusal}"))
            });
        }
    }
    let message = "No TaskManager pod exists; check the namespace's quota and what the service account may create";
    Ok(has_none.then(|| Readiness::reconciling(Reason::TasksStarting, message)))
}

fn lost_nodes<'a, S>(ctx: &Context<'a, S>, role: Role) -> Ask<impl Iterator<Item = &'a String>> {
    Ok(ctx.facts.cached_pods(role)?.filter_map(|pod| match &pod.trouble {
        Some(PodTrouble::NodeLost { node, .. }) => Some(node),
        _ => None,
    }))
}

fn of_pods<S>(ctx: &Context<S>, role: Role) -> Ask<Option<Readiness>> {
    // A successor can be put on the same node before that is found to be lost, and then never gets a status.
    let lost: BTreeSet<_> = lost_nodes(ctx, role)?.collect();
    let mut live = ctx.facts.cached_pods(role)?.filter(|pod| !pod.terminating);
    if let Some((pod, node)) = live.find_map(|pod| Some((pod, *lost.get(pod.node.as_ref()?)?))) {
        return Ok(Some(node_lost(pod, node)));
    }
    let troubled = ctx.facts.cached_pods(role)?.filter(|pod| !pod.terminating && pod.trouble.is_some());
    let mut unmounted = 0..MAX_EXAMINED;
    let examined = troubled.filter(|pod| !may_lack_a_volume(ctx, pod) || unmounted.next().is_some());
    examined.map(|pod| of_pod(ctx, pod)).find_map(Result::transpose).transpose()
}

fn may_lack_a_volume<S>(ctx: &Context<S>, pod: &Pod) -> bool {
    pod.trouble == Some(PodTrouble::NoSandbox) && time::between(pod.created, ctx.now) >= MOUNT_ALLOWANCE
}

fn of_pod<S>(ctx: &Context<S>, pod: &Pod) -> Ask<Option<Readiness>> {
    let who = title(pod.role);
    let crashing = ctx.previous.stall(&[Reason::CrashLoopBackOff, Reason::OOMKilled]).is_some();
    match &pod.trouble {
        // A cluster autoscaler may yet make room.
        Some(PodTrouble::Unschedulable(why)) => {
            let lost =
                lost_nodes(ctx, pod.role)?.next().map(|node| (Reason::NodeLost, format!("The node {node} is lost. ")));
            let (reason, cause) = lost.unwrap_or((Reason::Unschedulable, String::new()));
            Ok(Some(Readiness::reconciling(reason, format!("{cause}A {who} pod cannot be scheduled: {why}"))))
        }
        Some(PodTrouble::NodeLost { node, .. }) => Ok(Some(node_lost(pod, node))),
        Some(PodTrouble::NoSandbox) if may_lack_a_volume(ctx, pod) => {
            let Some(why) = ctx.facts.mount_failure(&pod.name)? else { return Ok(None) };
            stall(ctx, Reason::FailedMount, || Ok(format!("A volume of the {who} cannot be mounted: {why}")))
        }
        Some(PodTrouble::Blocked { container, reason, message }) => {
            stall(ctx, reason.clone(), || Ok(format!("The {who}'s container {container} cannot start: {message}")))
        }
        Some(PodTrouble::Crashed { container, out_of_memory: true, looping, .. }) if *looping || crashing => {
            let message = format!("The {who}'s container {container} keeps running out of memory");
            stall(ctx, Reason::OOMKilled, || Ok(message))
        }
        Some(PodTrouble::Crashed { container, exit_code, message, looping, .. }) => {
            let log = || (container == names::MAIN_CONTAINER).then(|| ctx.facts.crash_log(&pod.name)).transpose();
            // With nothing to remember the failure in, each JobManager will fail as this one did.
            let forgets = pod.role == Role::JobManager && !ctx.specs.deployed.config.high_availability().is_on();
            if !(*looping || crashing || (forgets && log()?.is_some_and(Log::has_setup_failure))) {
                return Ok(None);
            }
            stall(ctx, Reason::CrashLoopBackOff, || {
                let quoting = Quoting::of(&ctx.specs.deployed.config);
                let last_words = match message {
                    None => log()?.and_then(Log::root_cause).map(|it| root_cause(&quoting.failure(it))),
                    message => message.clone(),
                };
                let last_words = last_words.map(|words| format!(": {}", cut(&words, 1024))).unwrap_or_default();
                Ok(format!("The {who}'s container {container} keeps exiting with code {exit_code}{last_words}"))
            })
        }
        _ => Ok(None),
    }
}

/// Keeps the stored message while its reason holds, since the kubelet rewords one cause as it retries.
fn stall<S>(ctx: &Context<S>, reason: Reason, message: impl FnOnce() -> Ask<String>) -> Ask<Option<Readiness>> {
    Ok(Some(match ctx.previous.stall(std::slice::from_ref(&reason)) {
        Some(stored) => stored,
        None => Readiness::stalled(reason, one_line(&message()?)),
    }))
}

fn title(role: Role) -> &'static str {
    match role {
        Role::JobManager => "JobManager",
        Role::TaskManager => "TaskManager",
    }
}
