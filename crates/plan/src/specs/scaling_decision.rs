//! The autoscaler's decision, laid over a copy of the user's spec.

use std::collections::BTreeMap;
use std::sync::Arc;

use weir_autoscaler::{Decided, Settings};
use weir_core::config::{FlinkConfig, keys};
use weir_core::render::PodSize;

use crate::state::Spec;

const MEMORY_KEYS: &str = "taskmanager.memory.";
pub const TUNED_FROM: &str = "weirTunedFrom";

/// What the autoscaler knows of a spec that has it on.
#[derive(Clone, Debug)]
pub struct Autoscaling {
    pub settings: Settings,
    /// The user's configuration and TaskManagers, with nothing decided applied.
    pub config: FlinkConfig,
    pub task_manager: Option<PodSize>,
}

impl Autoscaling {
    pub fn memory(&self) -> Option<u64> {
        self.task_manager.map(|size| size.memory.bytes())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ScalingDecision {
    /// It has not been read since it may have changed.
    #[default]
    Unread,
    Stored {
        decided: Arc<Decided>,
        /// The TaskManagers' memory in the user's spec when it was tuned.
        tuned_from: Option<u64>,
    },
    Unreadable,
}

impl ScalingDecision {
    pub fn none() -> Self {
        Self::Stored { decided: Arc::default(), tuned_from: None }
    }

    pub fn read(data: &BTreeMap<String, String>) -> Self {
        if Decided::is_unreadable(data) {
            return Self::Unreadable;
        }
        let tuned_from = data.get(TUNED_FROM).and_then(|bytes| bytes.parse().ok());
        Self::Stored { decided: Arc::new(Decided::decode(data)), tuned_from }
    }

    /// Where the decision is not known, what is `recorded` stands in for it, since any other guess restarts the job.
    pub fn apply<S: Spec>(&self, autoscaling: &Autoscaling, spec: &S, recorded: &S) -> S {
        let settings = &autoscaling.settings;
        let (mut spec, mut recorded) = (spec.clone(), recorded.clone());
        let users = FlinkConfig::from_spec(spec.configuration());
        let (mut own, deployed) = (users.clone(), FlinkConfig::from_spec(recorded.configuration()));
        let overrides = keys::PARALLELISM_OVERRIDES.name();
        if let Self::Stored { decided, tuned_from } = self {
            decided.apply_parallelism(settings, &mut own, deployed.raw(overrides));
            // An edit of the memory must apply, and a job that has too little makes no new decision.
            let outdated = tuned_from.is_some() && *tuned_from != autoscaling.memory();
            if let Some(task_manager) = spec.task_manager_mut().filter(|_| !outdated) {
                decided.apply_memory(settings, &mut own, task_manager);
            }
        } else {
            deployed.raw(overrides).into_iter().for_each(|text| own.set(overrides, text));
            let sized = spec.task_manager_mut().zip(recorded.task_manager_mut());
            if let Some((task_manager, tuned)) = sized.filter(|_| settings.tunes_memory()) {
                own.retain(|key| !key.starts_with(MEMORY_KEYS));
                deployed
                    .iter()
                    .filter(|(key, _)| key.starts_with(MEMORY_KEYS))
                    .for_each(|(key, text)| own.set(key, text));
                let (task_manager, tuned) = (task_manager.get_or_insert_default(), tuned.take().unwrap_or_default());
                (task_manager.resource, task_manager.resources) = (tuned.resource, tuned.resources);
            }
        }
        if own != users {
            spec.set_configuration(own.iter().collect());
        }
        spec
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use weir_api::FlinkDeploymentSpec;
    use weir_core::render::{self, Role};

    use super::*;

    fn memory(decision: &ScalingDecision, given: &str) -> Option<String> {
        let spec = |memory: &str| -> FlinkDeploymentSpec {
            serde_json::from_value(json!({ "job": {}, "taskManager": { "resource": { "memory": memory } } })).unwrap()
        };
        let config: FlinkConfig = [("job.autoscaler.memory.tuning.enabled", "true")].into_iter().collect();
        let task_manager = render::pod_size(&config, &spec(given), Role::TaskManager).ok();
        let autoscaling = Autoscaling { settings: Settings::read(&config), config, task_manager };
        decision.apply(&autoscaling, &spec(given), &spec("deployed")).task_manager?.resource?.memory
    }

    #[test]
    fn tuned_memory_stands_until_the_user_edits_theirs() {
        let tuned = "overrides: {taskmanager.memory.process.size: 1073741824 bytes}";
        let decision = ScalingDecision::read(
            &[("configOverrides".into(), tuned.into()), (TUNED_FROM.into(), "2147483648".into())].into(),
        );
        assert_eq!(memory(&decision, "2g").as_deref(), Some("1073741824"));
        assert_eq!(memory(&decision, "4g").as_deref(), Some("4g"));
        assert_eq!(memory(&ScalingDecision::Unreadable, "2g").as_deref(), Some("deployed"));
    }
}
