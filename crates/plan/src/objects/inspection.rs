//! An inspection's pod, reduced to what the planner reads.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use weir_core::render::names;

use super::meta::millis;
use super::trial::{Lack, lack};
use crate::time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InspectionPod {
    pub name: String,
    pub uid: String,
    pub state: InspectionState,
}

/// Each text completes "the inspection showed nothing, because".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InspectionState {
    Pending,
    NoRoom(String),
    /// The companion will not start.
    Stuck(String),
    /// Its log has any report that it will ever have. The text is for when it has none.
    Ended(String),
}

impl InspectionPod {
    /// `None` for a pod that is being deleted.
    pub fn new(pod: &Pod) -> Option<Self> {
        let meta = Some(&pod.metadata).filter(|meta| meta.deletion_timestamp.is_none())?;
        Some(Self { name: meta.name.clone()?, uid: meta.uid.clone()?, state: state(pod) })
    }

    /// For how long whoever made the pod may still wait for it.
    pub fn time_left(pod: &Pod, now: Timestamp) -> Duration {
        let deadline = pod.spec.as_ref().and_then(|spec| spec.active_deadline_seconds).unwrap_or(0);
        let end = time::after(millis(&pod.metadata.creation_timestamp), Duration::from_secs(deadline.unsigned_abs()));
        time::between(now.as_millisecond(), end)
    }
}

fn state(pod: &Pod) -> InspectionState {
    let status = pod.status.clone().unwrap_or_default();
    let containers = || status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let exit = |container: &ContainerStatus| container.state.as_ref()?.terminated.clone();
    // A sidecar that a webhook has added may run on for ever.
    if let Some(end) = containers().find(|it| it.name == names::MAIN_CONTAINER).and_then(exit) {
        let reason = end.reason.filter(|it| it != "Error" && it != "Completed").map(|it| format!(" ({it})"));
        return InspectionState::Ended(format!("it exited with code {}{}", end.exit_code, reason.unwrap_or_default()));
    }
    if status.phase.as_deref() == Some("Failed") {
        let failed = containers().find(|it| exit(it).is_some_and(|end| end.exit_code != 0));
        return InspectionState::Stuck(match failed {
            Some(container) => format!("its container {} failed", container.name),
            None => format!("its pod was ended ({})", status.reason.as_deref().unwrap_or("Failed")),
        });
    }
    let mut conditions = status.conditions.iter().flatten();
    if let Some(unscheduled) = conditions.find(|it| it.reason.as_deref() == Some("Unschedulable")) {
        let why = unscheduled.message.as_deref().unwrap_or_default();
        return InspectionState::NoRoom(format!("there is no room for its pod: {why}"));
    }
    match containers().find_map(|container| lack(&container.image, container)) {
        Some(Lack::Image { image, .. }) => InspectionState::Stuck(format!("its pod cannot pull the image {image}")),
        Some(Lack::Reference(why)) => InspectionState::Stuck(format!("its pod cannot be set up: {why}")),
        None => InspectionState::Pending,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn container(name: &str, state: Value) -> Value {
        json!({ "name": name, "image": "flink", "imageID": "", "ready": false, "restartCount": 0, "state": state })
    }

    #[test]
    fn a_pod_is_judged_by_flinks_container_and_what_comes_before_it() {
        let main = |state| container(names::MAIN_CONTAINER, state);
        let ended = |code, reason| json!({ "terminated": { "exitCode": code, "reason": reason } });
        let proxy = container("proxy", json!({ "running": {} }));
        let unscheduled =
            json!({ "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "full" });
        for (status, expected) in [
            (json!({ "containerStatuses": [main(json!({ "running": {} }))] }), "Pending"),
            (json!({ "containerStatuses": [proxy, main(ended(0, "Completed"))] }), r#"Ended("it exited with code 0")"#),
            (json!({ "containerStatuses": [main(ended(137, "OOMKilled"))] }), "code 137 (OOMKilled)"),
            (
                json!({ "phase": "Failed", "initContainerStatuses": [container("fetch", ended(1, "Error"))] }),
                "fetch failed",
            ),
            (json!({ "phase": "Failed", "reason": "Evicted" }), "ended (Evicted)"),
            (json!({ "conditions": [unscheduled] }), "NoRoom"),
            (json!({ "containerStatuses": [main(json!({ "waiting": { "reason": "ErrImagePull" } }))] }), "cannot pull"),
        ] {
            let found = format!("{:?}", state(&serde_json::from_value(json!({ "status": status })).unwrap()));
            assert!(found.contains(expected), "{found}");
        }
    }
}
