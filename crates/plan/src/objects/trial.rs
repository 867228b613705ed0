//! A trial pod, reduced to what the planner reads.

use k8s_openapi::api::core::v1::{ContainerStatus, Event, Pod};
use weir_core::render::TRIAL_COMMAND;

const PULL_FAILURES: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

/// A pod that shows whether a spec's images pull, and whether what it mounts exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrialPod {
    pub name: String,
    pub uid: String,
    pub created: i64,
    pub state: TrialState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialState {
    Pending,
    /// It has no node, or its node has turned it away.
    NoRoom(String),
    Failed(Vec<Lack>),
    Passed,
    /// It was ended before it showed anything.
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Image {
        image: String,
        error: String,
    },
    /// A Secret, a ConfigMap or a key of one, in the kubelet's words.
    Reference(String),
}

impl TrialPod {
    /// `None` for a pod that is being deleted. Its `events` matter only if it is pending without them.
    pub fn new(pod: &Pod, events: &[Event]) -> Option<Self> {
        let meta = Some(&pod.metadata).filter(|meta| meta.deletion_timestamp.is_none())?;
        Some(Self {
            name: meta.name.clone()?,
            uid: meta.uid.clone()?,
            created: meta.creation_timestamp.as_ref().map_or(0, |time| time.0.as_millisecond()),
            state: state(pod, events),
        })
    }
}

fn state(pod: &Pod, events: &[Event]) -> TrialState {
    let status = pod.status.clone().unwrap_or_default();
    // A container that a webhook has added is none of the spec's.
    let own = pod
        .spec
        .iter()
        .flat_map(|spec| &spec.containers)
        .filter(|it| it.command.iter().flatten().any(|word| word == TRIAL_COMMAND));
    let containers: Vec<_> =
        own.map(|own| (own, status.container_statuses.iter().flatten().find(|it| it.name == own.name))).collect();
    if !containers.is_empty() && containers.iter().all(|(_, status)| status.is_some_and(was_set_up)) {
        return TrialState::Passed;
    }
    if matches!(status.phase.as_deref(), Some("Failed" | "Succeeded")) {
        return match status.reason {
            Some(reason) if reason.starts_with("OutOf") => TrialState::NoRoom(status.message.unwrap_or(reason)),
            _ => TrialState::Ended,
        };
    }
    let mut conditions = status.conditions.iter().flatten();
    if let Some(unscheduled) = conditions.find(|it| it.reason.as_deref() == Some("Unschedulable")) {
        return TrialState::NoRoom(unscheduled.message.clone().unwrap_or_default());
    }

    let lacks =
        containers.iter().filter_map(|(own, status)| lack(own.image.as_deref().unwrap_or_default(), (*status)?));
    let mut lacks: Vec<_> = lacks.collect();
    if lacks.is_empty() {
        lacks = unmounted(events);
    }
    lacks.sort();
    if lacks.is_empty() { TrialState::Pending } else { TrialState::Failed(lacks) }
}

/// The kubelet mounts the volumes, pulls the image and reads the variables before it creates a container. Runtimes
/// differ in whether creating or starting it then fails for the missing command.
fn was_set_up(status: &ContainerStatus) -> bool {
    let Some(state) = &status.state else { return false };
    let waiting = state.waiting.as_ref().and_then(|waiting| waiting.reason.as_deref());
    state.running.is_some()
        || state.terminated.as_ref().is_some_and(|end| end.reason.as_deref() != Some("ContainerStatusUnknown"))
        || matches!(waiting, Some("CreateContainerError" | "RunContainerError"))
}

pub(super) fn lack(image: &str, status: &ContainerStatus) -> Option<Lack> {
    let waiting = status.state.as_ref()?.waiting.as_ref()?;
    let reason = waiting.reason.as_deref()?;
    let message = waiting.message.as_deref().unwrap_or(reason);
    if PULL_FAILURES.contains(&reason) {
        return Some(Lack::Image { image: image.into(), error: message.into() });
    }
    let lasting = reason == "CreateContainerConfigError" && !message.contains("failed to sync");
    // The rest names the pod by its UID.
    lasting.then(|| Lack::Reference(message.split(" (pod: ").next().unwrap_or(message).into()))
}

/// Only events tell of a volume that does not mount, and they outlast their cause.
fn unmounted(events: &[Event]) -> Vec<Lack> {
    if events.iter().any(|event| matches!(event.reason.as_deref(), Some("Pulling" | "Pulled"))) {
        return Vec::new();
    }
    let failures = events.iter().filter(|event| event.reason.as_deref() == Some("FailedMount"));
    let is_absence = |message: &String| message.contains("not found") || message.contains("non-existent");
    failures.filter_map(|event| event.message.clone()).filter(is_absence).map(Lack::Reference).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn state_of(status: Value, events: &[(&str, &str)]) -> TrialState {
        let own = |name| json!({ "name": name, "image": format!("{name}:1"), "command": [TRIAL_COMMAND] });
        let spec = json!({ "containers": [own("a"), own("b"), { "name": "injected" }] });
        let pod = json!({ "metadata": { "name": "p", "uid": "1" }, "spec": spec, "status": status });
        let event = |&(reason, message): &(&str, &str)| Event {
            reason: Some(reason.into()),
            message: Some(message.into()),
            ..Default::default()
        };
        let events: Vec<_> = events.iter().map(event).collect();
        TrialPod::new(&serde_json::from_value(pod).unwrap(), &events).unwrap().state
    }

    fn containers(phase: &str, states: [Value; 2]) -> Value {
        let status = |(name, state)| json!({ "name": name, "state": state, "image": "", "imageID": "", "ready": false, "restartCount": 0 });
        let statuses: Value = ["a", "b"].into_iter().zip(states).map(status).collect();
        json!({ "phase": phase, "containerStatuses": statuses })
    }

    fn waiting(reason: &str, message: &str) -> Value {
        json!({ "waiting": { "reason": reason, "message": message } })
    }

    fn ended(reason: &str) -> Value {
        json!({ "terminated": { "reason": reason, "exitCode": 128 } })
    }

    #[test]
    fn a_trial_pod_passes_only_once_every_container_has_failed_for_its_command() {
        let image = Lack::Image { image: "b:1".into(), error: "no".into() };
        let secret = "secret \"s\" not found";
        for (phase, second, expected) in [
            ("Failed", ended("StartError"), TrialState::Passed),
            ("Pending", waiting("CreateContainerError", "no such file"), TrialState::Passed),
            ("Pending", waiting("ContainerCreating", ""), TrialState::Pending),
            ("Pending", waiting("ErrImagePull", "no"), TrialState::Failed(vec![image.clone()])),
            ("Pending", waiting("ImagePullBackOff", "no"), TrialState::Failed(vec![image])),
            (
                "Pending",
                waiting("CreateContainerConfigError", secret),
                TrialState::Failed(vec![Lack::Reference(secret.into())]),
            ),
            ("Pending", waiting("CreateContainerConfigError", "failed to sync secret cache"), TrialState::Pending),
            ("Failed", ended("ContainerStatusUnknown"), TrialState::Ended),
        ] {
            assert_eq!(state_of(containers(phase, [ended("StartError"), second.clone()]), &[]), expected, "{second}");
        }
    }

    #[test]
    fn only_an_absence_that_still_holds_is_a_failure_to_mount() {
        let missing = ("FailedMount", "secret \"s\" not found");
        assert_eq!(state_of(json!({}), &[missing]), TrialState::Failed(vec![Lack::Reference(missing.1.into())]));
        assert_eq!(state_of(json!({}), &[missing, ("Pulling", "")]), TrialState::Pending);
        assert_eq!(state_of(json!({}), &[("FailedMount", "failed to sync secret cache")]), TrialState::Pending);
    }

    #[test]
    fn a_pod_with_no_node_has_no_room() {
        let condition = json!({ "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "m" });
        assert_eq!(state_of(json!({ "conditions": [condition] }), &[]), TrialState::NoRoom("m".into()));
        let turned_away = json!({ "phase": "Failed", "reason": "OutOfpods", "message": "m" });
        assert_eq!(state_of(turned_away, &[]), TrialState::NoRoom("m".into()));
    }
}
