//! The decisions in force, and how they change a copy of the user's spec.

use std::collections::BTreeMap;

use serde::Deserialize;
use weir_api::ComponentSpec;
use weir_core::config::{FlinkConfig, MemorySize, TextMap, format_map, keys, parse_map};

use crate::Settings;

/// Where the autoscaler's ConfigMap holds the decided parallelism.
pub const PARALLELISM_KEY: &str = "parallelismOverrides";
pub(crate) const MEMORY_KEY: &str = "configOverrides";
pub(crate) const MAX_PARALLELISM: u32 = weir_core::render::MAX_PARALLELISM.unsigned_abs();

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decided {
    /// By vertex id.
    pub parallelism: BTreeMap<String, u32>,
    pub memory: MemoryChanges,
}

/// Settings to change in the user's configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct MemoryChanges {
    pub overrides: TextMap,
    pub removals: Vec<String>,
}

impl MemoryChanges {
    pub fn is_empty(&self) -> bool {
        self.overrides.is_empty() && self.removals.is_empty()
    }

    pub(crate) fn process_size(&self) -> Option<MemorySize> {
        MemorySize::parse(self.overrides.get(keys::TASK_MANAGER.memory.name())?)
    }

    pub(crate) fn apply(&self, config: &mut FlinkConfig) {
        config.retain(|key| !self.removals.iter().any(|removed| removed == key));
        self.overrides.iter().for_each(|(key, value)| config.set(key, value));
    }

    /// Whoever can write the ConfigMap must not gain a way to set anything else in the job's configuration.
    fn decode(text: &str) -> Option<Self> {
        let mut changes: Self = serde_saphyr::from_str(text).ok()?;
        let is_memory = |key: &String| key.starts_with("taskmanager.memory.");
        changes.overrides.retain(|key, _| is_memory(key));
        changes.removals.retain(is_memory);
        Some(changes)
    }
}

impl Decided {
    /// Reads just these from the data of the autoscaler's ConfigMap. What cannot be read is left out.
    pub fn decode(data: &BTreeMap<String, String>) -> Self {
        Self::read(data).0
    }

    /// With the keys that are there but cannot be read.
    pub(crate) fn read(data: &BTreeMap<String, String>) -> (Self, Vec<&'static str>) {
        let parallelism = data.get(PARALLELISM_KEY).map(|text| decode_parallelism(text));
        let memory = data.get(MEMORY_KEY).map(|text| MemoryChanges::decode(text));
        let lost = [(PARALLELISM_KEY, parallelism == Some(None)), (MEMORY_KEY, memory == Some(None))];
        let decided = Self {
            parallelism: parallelism.flatten().unwrap_or_default(),
            memory: memory.flatten().unwrap_or_default(),
        };
        (decided, lost.into_iter().filter_map(|(key, lost)| lost.then_some(key)).collect())
    }

    /// Whether the data holds a decision that cannot be read. It is then unknown, not absent: keep what is deployed.
    pub fn is_unreadable(data: &BTreeMap<String, String>) -> bool {
        !Self::read(data).1.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.parallelism.is_empty() && self.memory.is_empty()
    }

    /// Lays the decided parallelism over the overrides in a spec's `own` configuration. `deployed` is the text of the
    /// overrides that run, which is kept if it means the same, since other text would restart the job.
    pub fn apply_parallelism(&self, settings: &Settings, own: &mut FlinkConfig, deployed: Option<&str>) {
        if self.parallelism.is_empty() {
            return;
        }
        let mut merged = own.get(&keys::PARALLELISM_OVERRIDES);
        for (vertex, parallelism) in &self.parallelism {
            if !(settings.excluded_vertices.contains(vertex) && merged.contains_key(vertex)) {
                merged.insert(vertex.clone(), parallelism.to_string());
            }
        }
        let same = deployed.filter(|text| parse_map(text).as_ref() == Some(&merged));
        own.set(keys::PARALLELISM_OVERRIDES.name(), same.map_or_else(|| format_map(&merged), str::to_owned));
    }

    /// Applies the tuned memory to a FlinkDeployment's `own` configuration and its TaskManagers, if tuning is on.
    pub fn apply_memory(&self, settings: &Settings, own: &mut FlinkConfig, task_manager: &mut Option<ComponentSpec>) {
        let Some(size) = self.memory.process_size().filter(|_| settings.tuning.enabled) else { return };
        self.memory.apply(own);
        let (component, bytes) = (task_manager.get_or_insert_default(), size.bytes());
        let resources = component.resources.as_mut();
        let Some(resources) = resources.filter(|it| it.requests.iter().chain(&it.limits).any(|side| !side.is_empty()))
        else {
            component.resource.get_or_insert_default().memory = Some(bytes.to_string());
            return;
        };
        let sides = [&mut resources.requests, &mut resources.limits];
        match sides.map(|side| side.as_mut()?.get_mut("memory").map(|quantity| &mut quantity.0)) {
            [Some(request), Some(limit)] => {
                let amount = |text: &str| Some(MemorySize::parse_spec(text)?.bytes() as f64).filter(|it| *it > 0.0);
                let factor = amount(limit).zip(amount(request)).map_or(1.0, |(limit, request)| limit / request);
                (*request, *limit) = (bytes.to_string(), ((bytes as f64 * factor).round() as u64).to_string());
            }
            [Some(only), None] | [None, Some(only)] => *only = bytes.to_string(),
            // The configuration sizes the pod.
            [None, None] => {}
        }
    }
}

fn decode_parallelism(text: &str) -> Option<BTreeMap<String, u32>> {
    let count = |text: String| text.trim().parse().ok().filter(|count| (1..=MAX_PARALLELISM).contains(count));
    parse_map(text)?.into_iter().map(|(vertex, text)| Some((vertex, count(text)?))).collect()
}
