//! Why pods do not run, in words that stay the same while the cause does.

use std::time::Duration;

use weir_core::render::{Role, names};

use crate::context::Context;
use crate::engine::Ask;
use crate::objects::{Pod, PodTrouble, Workload};
use crate::reason::{Readiness, Reason, cut};
use crate::time;

/// A volume that mounts within this time has not failed; the cluster's own ConfigMap is always a moment late.
const MOUNT_ALLOWANCE: Duration = Duration::from_secs(30);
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

/// Flink makes these pods itself, so where they are refused, nothing in Kubernetes says so.
pub fn of_native_task_managers<S>(ctx: &Context<S>) -> Ask<Option<Readiness>> {
    if ctx.facts.pods(Role::TaskManager)?.next().is_some() {
        return of_pods(ctx, Role::TaskManager);
    }
    let message = "No TaskManager pod exists; check the namespace's quota and what the service account may create";
    Ok(Some(Readiness::reconciling(Reason::TasksStarting, message)))
}

fn of_pods<S>(ctx: &Context<S>, role: Role) -> Ask<Option<Readiness>> {
    let troubled = ctx.facts.pods(role)?.filter(|pod| !pod.terminating && pod.trouble.is_some());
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
            Ok(Some(Readiness::reconciling(Reason::Unschedulable, format!("A {who} pod cannot be scheduled: {why}"))))
        }
        Some(PodTrouble::NoSandbox) if may_lack_a_volume(ctx, pod) => {
            let Some(why) = ctx.facts.mount_failure(&pod.name)? else { return Ok(None) };
            stall(ctx, Reason::FailedMount, || Ok(format!("A volume of the {who} cannot be mounted: {why}")))
        }
        Some(PodTrouble::Blocked { container, reason, message }) => {
            stall(ctx, reason.clone(), || Ok(format!("The {who}'s container {container} cannot start: {message}")))
        }
        Some(PodTrouble::Crashed { container, out_of_memory: true, looping, .. }) if *looping || crashing => {
            let message = format!("The {who}'s container {container} keeps running out of memory; give it more");
            stall(ctx, Reason::OOMKilled, || Ok(message))
        }
        Some(PodTrouble::Crashed { container, exit_code, message, looping, .. }) if *looping || crashing => {
            stall(ctx, Reason::CrashLoopBackOff, || {
                let last_words = match message {
                    None if container == names::MAIN_CONTAINER => exception_in(ctx.facts.crash_log(&pod.name)?),
                    message => message.as_deref(),
                };
                let last_words = last_words.map(|words| format!(": {}", cut(words.trim(), 1024))).unwrap_or_default();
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
        None => Readiness::stalled(reason, message()?),
    }))
}

fn title(role: Role) -> &'static str {
    match role {
        Role::JobManager => "JobManager",
        Role::TaskManager => "TaskManager",
    }
}

/// The root cause of the last Java exception in a log. Other lines are never shown: they can hold configuration.
fn exception_in(log: &str) -> Option<&str> {
    log.lines().rev().find_map(|line| {
        let line = line.strip_prefix("Caused by: ").unwrap_or(line);
        let line = line.strip_prefix("Exception in thread \"main\" ").unwrap_or(line);
        let class = line.split(':').next()?;
        let is_class = class.contains('.') && !class.contains(char::is_whitespace);
        (is_class && (class.ends_with("Exception") || class.ends_with("Error"))).then_some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_exception_is_found_and_nothing_else() {
        let log = "INFO password: hunter2\norg.apache.flink.util.FlinkException: Could not load\n\tat a.B.c(B.java:1)\n\
                   Caused by: java.io.FileNotFoundException: /sp-1\n\t... 4 more\nINFO Shutting down a.NoException";
        assert_eq!(exception_in(log), Some("java.io.FileNotFoundException: /sp-1"));
        assert_eq!(exception_in("INFO password: hunter2"), None);
    }
}
