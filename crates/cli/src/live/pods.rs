//! A cluster's pods, and whether they bear out what status says.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;
use serde::Serialize;
use weir_core::render::names;
use weir_plan::reason::Reason;

use super::readiness::{Readiness, ReadyState};
use super::words::or_dash;
use super::workload::Family;

#[derive(Serialize)]
pub struct PodState {
    pub name: String,
    pub state: String,
    pub restarts: i64,
    pub problem: Option<String>,
}

/// Status is only as fresh as the operator's last look, so the pods are believed where they show that nothing runs.
pub fn checked(readiness: Readiness, family: &Family, pods: &[Pod]) -> Readiness {
    let needed: &[_] = match (readiness.state, Reason::from(readiness.reason.as_str())) {
        (ReadyState::Ready, Reason::Running) => &[("jobmanager", "JobManager"), ("taskmanager", "TaskManager")],
        (ReadyState::Ready, Reason::JobManagerReady) => &[("jobmanager", "JobManager")],
        _ => return readiness,
    };
    let Some(cluster) = family.cluster().map(ResourceExt::name_any) else { return readiness };
    let lack = |(component, title): &(&str, &str)| {
        let has = |pod: &Pod, key, value: &str| pod.labels().get(key).is_some_and(|it| it == value);
        let own = pods.iter().filter(|pod| has(pod, "app", &cluster) && has(pod, "component", component));
        let first = own.clone().next().map(PodState::of).map(|it| format!(": {} is {}", it.name, it.state));
        (!own.clone().any(runs_flink)).then(|| format!("no {title} pod runs{}", first.unwrap_or_default()))
    };
    let Some(lack) = needed.iter().find_map(lack) else { return readiness };
    let message = format!("Status says {}, but {lack}", readiness.reason);
    Readiness { state: ReadyState::Pending, reason: "StatusStale".into(), message, since: None }
}

/// A sidecar that fails does not stop it.
fn runs_flink(pod: &Pod) -> bool {
    let flink = container(pod, names::MAIN_CONTAINER);
    pod.metadata.deletion_timestamp.is_none() && flink.and_then(|it| it.state.as_ref()?.running.as_ref()).is_some()
}

pub fn container<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStatus> {
    containers(pod).find(|it| it.name == name)
}

/// Init containers come first.
pub fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.iter().flat_map(|it| it.init_container_statuses.iter().chain(&it.container_statuses)).flatten()
}

pub fn has_problem(pod: &Pod) -> bool {
    PodState::of(pod).problem.is_some()
}

impl PodState {
    pub fn of(pod: &Pod) -> Self {
        let status = pod.status.clone().unwrap_or_default();
        let unscheduled =
            status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False");
        let unscheduled = unscheduled.map(|it| (it.reason.clone(), it.message.clone().unwrap_or_default()));
        let ending = pod.metadata.deletion_timestamp.as_ref().map(|_| {
            let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref());
            (Some("Terminating".into()), format!("it has yet to end on the node {}", or_dash(node)))
        });
        let evicted = status.reason.clone().map(|reason| (Some(reason), status.message.clone().unwrap_or_default()));
        let (state, problem) = ending.or(evicted).or(unscheduled).or_else(|| containers(pod).find_map(trouble)).unzip();
        Self {
            name: pod.name_any(),
            state: state.flatten().or(status.phase.clone()).unwrap_or("Pending".into()),
            restarts: containers(pod).map(|it| i64::from(it.restart_count)).sum(),
            problem,
        }
    }
}

/// The reason and the account of a container that waits, or has failed.
fn trouble(container: &ContainerStatus) -> Option<(Option<String>, String)> {
    let (state, name) = (container.state.as_ref()?, &container.name);
    let ended = state.terminated.as_ref().or(container.last_state.as_ref().and_then(|it| it.terminated.as_ref()));
    let ended = ended.filter(|it| it.exit_code != 0);
    let exit = ended.map(|it| format!("exited with {} ({})", it.exit_code, or_dash(it.reason.as_ref())));
    match (&state.waiting, &state.terminated) {
        (Some(waiting), _) => {
            let account = exit.or(waiting.message.clone()).unwrap_or("has not started".into());
            Some((waiting.reason.clone(), format!("{name}: {account}")))
        }
        (None, Some(ended)) => Some((ended.reason.clone(), format!("{name}: {}", exit?))),
        (None, None) => None,
    }
}
