//! Why pods do not run, in words that stay the same while the cause does.

use std::time::Duration;

use weir_core::render::{Role, names};

use super::{Host, Pass};
use crate::cluster::{Pod, PodTrouble, Workload};

use crate::verdict::{Verdict, cut};
use crate::{Ask, time};

/// A volume that mounts within this time has not failed; the cluster's own ConfigMap is always a moment late.
const MOUNT_ALLOWANCE: Duration = Duration::from_secs(30);

impl<H: Host> Pass<'_, H> {
    pub fn diagnose(&self, workload: &Workload, role: Role) -> Ask<Option<Verdict>> {
        match &workload.refusal {
            // Each attempt names another pod.
            Some(refusal) => Ok(Some(self.steadied("FailedCreate", || {
                Ok(format!("The {}'s pods cannot be created: {refusal}", title(role)))
            })?)),
            None => self.diagnose_pods(role),
        }
    }

    /// Flink makes these pods itself, so where they are refused, nothing in Kubernetes says so.
    pub fn diagnose_task_managers(&self) -> Ask<Option<Verdict>> {
        if self.facts.pods(Role::TaskManager)?.next().is_some() {
            return self.diagnose_pods(Role::TaskManager);
        }
        let message = "No TaskManager pod exists; check the namespace's quota and what the service account may create";
        Ok(Some(Verdict::working("TasksStarting", message)))
    }

    fn diagnose_pods(&self, role: Role) -> Ask<Option<Verdict>> {
        for pod in self.facts.pods(role)?.filter(|pod| !pod.terminating) {
            if let Some(verdict) = self.diagnose_pod(pod)? {
                return Ok(Some(verdict));
            }
        }
        Ok(None)
    }

    fn diagnose_pod(&self, pod: &Pod) -> Ask<Option<Verdict>> {
        let who = title(pod.role);
        let crashing = self.before.stall(&["CrashLoopBackOff", "OOMKilled"]).is_some();
        let verdict = match &pod.trouble {
            // A cluster autoscaler may yet make room.
            Some(PodTrouble::Unschedulable(why)) => {
                Verdict::working("Unschedulable", format!("A {who} pod cannot be scheduled: {why}"))
            }
            Some(PodTrouble::NoSandbox) if time::between(pod.created, self.now) >= MOUNT_ALLOWANCE => {
                let Some(why) = self.facts.mount_failure(&pod.name)? else { return Ok(None) };
                self.steadied("FailedMount", || Ok(format!("A volume of the {who} cannot be mounted: {why}")))?
            }
            Some(PodTrouble::Blocked { container, reason, message }) => {
                self.steadied(reason, || Ok(format!("The {who}'s container {container} cannot start: {message}")))?
            }
            Some(PodTrouble::Crashed { container, out_of_memory: true, looping, .. }) if *looping || crashing => {
                self.steadied("OOMKilled", || {
                    Ok(format!("The {who}'s container {container} keeps running out of memory; give it more"))
                })?
            }
            Some(PodTrouble::Crashed { container, exit_code, message, looping, .. }) if *looping || crashing => self
                .steadied("CrashLoopBackOff", || {
                    let last_words = match message {
                        None if container == names::MAIN_CONTAINER => exception_in(self.facts.crash_log(&pod.name)?),
                        message => message.as_deref(),
                    };
                    let last_words =
                        last_words.map(|words| format!(": {}", cut(words.trim(), 1024))).unwrap_or_default();
                    Ok(format!("The {who}'s container {container} keeps exiting with code {exit_code}{last_words}"))
                })?,
            _ => return Ok(None),
        };
        Ok(Some(verdict))
    }

    /// Keeps the stored message while its reason holds, since the kubelet rewords one cause as it retries.
    fn steadied(&self, reason: &'static str, message: impl FnOnce() -> Ask<String>) -> Ask<Verdict> {
        self.before.stall(&[reason]).map_or_else(|| Ok(Verdict::stalled(reason, message()?)), Ok)
    }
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
