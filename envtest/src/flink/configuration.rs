//! What a JobManager reads from its configuration file.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Configuration {
    /// Such as `1.20`.
    pub version: String,
    pub is_session: bool,
    /// Of the Kubernetes kind. No other is faked.
    pub high_availability: bool,
    pub result_store: Option<String>,
    pub job_id: Option<String>,
    pub job_name: Option<String>,
    pub restore_path: Option<String>,
    /// In milliseconds.
    pub checkpoint_interval: Option<i64>,
    pub checkpoint_directory: Option<String>,
    pub savepoint_directory: Option<String>,
    pub retains_checkpoints: bool,
    entries: BTreeMap<String, String>,
}

impl Configuration {
    /// From the files in a cluster's ConfigMap.
    pub fn read(files: &BTreeMap<String, String>) -> Result<Self> {
        let mut entries = BTreeMap::new();
        if let Some(text) = files.get("flink-conf.yaml") {
            let pairs = text.lines().filter_map(|line| line.split('#').next()?.split_once(": "));
            entries.extend(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())));
        } else {
            let text = files.get("config.yaml").context("there is neither flink-conf.yaml nor config.yaml")?;
            flatten("", &serde_saphyr::from_str(text)?, &mut entries);
        }
        Self::new(entries)
    }

    /// A session cluster's configuration, with that of a job on top.
    pub fn with(&self, overrides: &Value) -> Result<Self> {
        let mut entries = self.entries.clone();
        flatten("", overrides, &mut entries);
        Self::new(entries)
    }

    fn new(mut entries: BTreeMap<String, String>) -> Result<Self> {
        // The longest values by far, and of no use here.
        entries.retain(|key, _| !key.starts_with("env."));
        let get = |keys: &[&str]| keys.iter().find_map(|key| entries.get(*key)).filter(|it| !it.is_empty()).cloned();
        let says = |keys: &[&str], word| get(keys).is_some_and(|value| value.to_lowercase().contains(word));
        Ok(Self {
            version: get(&["$internal.flink.version"])
                .map_or("1.20".into(), |it| it.replace('v', "").replace('_', ".")),
            is_session: says(&["kubernetes.internal.cluster-mode", "execution.target"], "session"),
            high_availability: says(&["high-availability.type", "high-availability"], "kubernetes"),
            result_store: get(&["job-result-store.storage-path"]),
            job_id: get(&["$internal.pipeline.job-id"]),
            job_name: get(&["pipeline.name"]),
            restore_path: get(&["execution.state-recovery.path", "execution.savepoint.path"]),
            checkpoint_interval: get(&["execution.checkpointing.interval"])
                .as_deref()
                .map(millis)
                .transpose()?
                .filter(|it| *it > 0),
            checkpoint_directory: get(&["execution.checkpointing.dir", "state.checkpoints.dir"]),
            savepoint_directory: get(&["execution.checkpointing.savepoint-dir", "state.savepoints.dir"]),
            retains_checkpoints: says(&["execution.checkpointing.externalized-checkpoint-retention"], "retain"),
            entries,
        })
    }
}

fn flatten(key: &str, value: &Value, entries: &mut BTreeMap<String, String>) {
    match value {
        Value::Object(fields) => {
            let dot = if key.is_empty() { "" } else { "." };
            fields.iter().for_each(|(name, value)| flatten(&format!("{key}{dot}{name}"), value, entries));
        }
        Value::Null => {}
        Value::String(text) => drop(entries.insert(key.into(), text.clone())),
        other => drop(entries.insert(key.into(), other.to_string())),
    }
}

fn millis(text: &str) -> Result<i64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "" | "ms" | "milli" | "millis" | "millisecond" | "milliseconds" => 1,
        "s" | "sec" | "secs" | "second" | "seconds" => 1000,
        "m" | "min" | "minute" | "minutes" => 60_000,
        "h" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => 86_400_000,
        _ => bail!("{text:?} is not a duration"),
    };
    Ok(number.parse::<i64>()?.saturating_mul(unit))
}
