//! A job's last revisions, and the ConfigMap that holds them. It has no owner, so it outlives the resource.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use weir_api::FlinkConfiguration;

use crate::config::{FlinkConfig, autoscaler, keys};
use crate::job_id;
use crate::json::drop_nulls;
use crate::record::Storable;
use crate::sql::packed;

/// Its value is the resource's kind.
pub const LABEL: &str = "weir.flink.apache.org/history";
const NAME: &str = "weir.flink.apache.org/history-of";
/// In seconds.
const TTL: &str = "weir.flink.apache.org/history-ttl";
/// When the resource was first found to be gone.
const ORPHANED: &str = "weir.flink.apache.org/orphaned";
const CONFIG: &str = "flinkConfiguration";
const FILE: &str = "history.json";
const FORMAT: u32 = 1;
/// A ConfigMap holds 1 MiB.
const MAX_BYTES: usize = 900 * 1024;

/// The resource that a history is of. For a side of a blue/green deployment, that is its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject<'a> {
    pub kind: &'a str,
    pub name: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// What the resource left when it was deleted, if its last run is no revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<Left>,
}

/// One run of a spec that became stable. Times are in epoch milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub number: u32,
    /// Identifies the run. A job's id does not, since high availability hands it on.
    pub run: String,
    pub job_id: String,
    pub since: i64,
    /// `None` if it began empty.
    pub from: Option<String>,
    pub ending: Option<Ending>,
    #[serde(serialize_with = "write_spec", deserialize_with = "read_spec")]
    pub spec: Value,
}

fn write_spec<S: Serializer>(spec: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    let mut spec = spec.clone();
    packed::pack_spec(&mut spec);
    spec.serialize(serializer)
}

fn read_spec<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    let mut spec = Value::deserialize(deserializer)?;
    packed::unpack_spec(&mut spec).then_some(spec).ok_or_else(|| serde::de::Error::custom("damaged scripts"))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub time: i64,
    /// Its newest snapshot, if it had one that Weir knew of.
    pub path: Option<String>,
    /// It can have written no later one.
    pub is_certain: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Left {
    pub job_id: String,
    /// `None` if the run was not seen to end.
    pub ending: Option<Ending>,
}

#[derive(Serialize, Deserialize)]
struct Stored<H> {
    format: u32,
    #[serde(flatten)]
    history: H,
}

/// What is to become of a history's ConfigMap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    Keep,
    /// Its time starts to run, or with `None` stops, since its resource is back.
    Mark(Option<Timestamp>),
    Delete,
}

impl<'a> Subject<'a> {
    pub fn of_resource(kind: &'a str, meta: &'a ObjectMeta) -> Self {
        let parent = meta.owner_references.iter().flatten().find(|owner| owner.kind == "FlinkBlueGreenDeployment");
        let own = Self { kind, name: meta.name.as_deref().unwrap_or_default() };
        parent.map_or(own, |parent| Self { kind: &parent.kind, name: &parent.name })
    }

    pub fn of_map(map: &'a ObjectMeta) -> Option<Self> {
        Some(Self { kind: map.labels.as_ref()?.get(LABEL)?, name: annotation(map, NAME)? })
    }

    pub fn map_name(self) -> String {
        let name = format!("weir-history-{}-{}", self.kind.trim_start_matches("Flink").to_lowercase(), self.name);
        if name.len() <= 253 { name } else { format!("weir-history-{}", job_id::hash(&name)) }
    }
}

impl History {
    /// `None` for a ConfigMap that is someone else's, damaged, or from a later release. Such a one is left alone.
    pub fn read(map: &ConfigMap) -> Option<Self> {
        Subject::of_map(&map.metadata)?;
        let stored: Stored<Self> = serde_json::from_str(map.data.as_ref()?.get(FILE)?).ok()?;
        (stored.format == FORMAT).then_some(stored.history)
    }

    /// In place of `stored`, if there is one.
    pub fn write(&self, subject: Subject, ttl: Duration, stored: Option<&ConfigMap>) -> ConfigMap {
        let mut metadata = stored.map(|map| map.metadata.clone()).unwrap_or_default();
        metadata.name = Some(subject.map_name());
        metadata.labels.get_or_insert_default().insert(LABEL.into(), subject.kind.into());
        let annotations = [(NAME.into(), subject.name.into()), (TTL.into(), ttl.as_secs().to_string())];
        metadata.annotations.get_or_insert_default().extend(annotations);
        mark(&mut metadata, None);
        ConfigMap { metadata, data: Some([(FILE.into(), self.encode())].into()), ..ConfigMap::default() }
    }

    fn encode(&self) -> String {
        serde_json::to_string(&Stored { format: FORMAT, history: self }).expect("a history has only string keys")
    }

    /// The last run that it knows of.
    pub fn last_run(&self) -> Option<Left> {
        let of_revision = |last: &Revision| Left { job_id: last.job_id.clone(), ending: last.ending.clone() };
        self.left.clone().or_else(|| self.revisions.last().map(of_revision))
    }

    /// Drops revisions until it fits. Those go first that the next one repeats, so that a job which is often restarted
    /// or rescaled still has an earlier spec to go back to. The last two are spared that, for their state.
    pub fn trim(&mut self, limit: usize) {
        while self.revisions.len() > limit || (!self.revisions.is_empty() && self.encode().len() > MAX_BYTES) {
            let older = &self.revisions[..self.revisions.len() - 1];
            let repeated = older.windows(2).position(|pair| steered_as(&pair[0].spec, &pair[1].spec) == pair[1].spec);
            self.revisions.remove(repeated.unwrap_or(0));
        }
    }
}

/// A spec as a revision holds it: with the defaults that its record has, and no field that is unset.
pub fn normalize(spec: &impl Storable) -> Value {
    let mut spec: Value = serde_json::from_str(&spec.stored()).expect("a stored spec is JSON");
    drop_nulls(&mut spec);
    spec
}

/// `spec`, with `other`'s values for what only steers a job or is the autoscaler's to size. A rollback leaves those alone.
pub fn steered_as(spec: &Value, other: &Value) -> Value {
    let config = |spec: &Value| FlinkConfig::from_spec(Some(&FlinkConfiguration(spec[CONFIG].clone())));
    let (own, others) = (config(spec), config(other));
    let is_on = |key| own.get(key) || others.get(key);
    let (scales, tunes) = (is_on(&autoscaler::ENABLED), is_on(&autoscaler::TUNING_ENABLED));
    let is_sized = |key: &str| {
        scales
            && (key.starts_with(keys::PARALLELISM_OVERRIDES.name())
                || (tunes && key.starts_with("taskmanager.memory.")))
    };
    let sizes = [("/taskManager", "resource"), ("/taskManager", "resources")].into_iter().filter(|_| scales && tunes);

    let mut result = spec.clone();
    for (parent, field) in STEERING.into_iter().chain(sizes) {
        if let Some(fields) = result.pointer_mut(parent).and_then(Value::as_object_mut) {
            fields.insert(field.into(), other.pointer(&format!("{parent}/{field}")).cloned().unwrap_or_default());
        }
    }
    let (kept, sized) = (own.iter().filter(|(key, _)| !is_sized(key)), others.iter().filter(|(key, _)| is_sized(key)));
    let merged: FlinkConfig = kept.chain(sized).collect();
    if let Some(fields) = result.as_object_mut() {
        // Spelling is no difference.
        let written = [(&others, other), (&own, spec)].into_iter().find(|(config, _)| **config == merged);
        fields.insert(CONFIG.into(), written.map_or_else(|| merged.iter().collect(), |(_, it)| it[CONFIG].clone()));
    }
    drop_nulls(&mut result);
    result
}

/// The fields that say what to do with a job rather than what it is, each after the pointer to its parent.
const STEERING: [(&str, &str); 8] = [
    ("", "restartNonce"),
    ("/job", "state"),
    ("/job", "upgradeMode"),
    ("/job", "initialSavepointPath"),
    ("/job", "savepointRedeployNonce"),
    ("/job", "savepointTriggerNonce"),
    ("/job", "checkpointTriggerNonce"),
    ("/job", "autoscalerResetNonce"),
];

pub fn upkeep(map: &ObjectMeta, has_resource: bool, now: Timestamp) -> Upkeep {
    let orphaned = annotation(map, ORPHANED).and_then(|time| time.parse::<Timestamp>().ok());
    let ttl = annotation(map, TTL).and_then(|seconds| seconds.parse::<i64>().ok());
    match orphaned {
        Some(_) if has_resource => Upkeep::Mark(None),
        None if !has_resource => Upkeep::Mark(Some(now)),
        Some(since) if ttl.is_some_and(|ttl| now.as_second() - since.as_second() >= ttl) => Upkeep::Delete,
        _ => Upkeep::Keep,
    }
}

pub fn mark(map: &mut ObjectMeta, orphaned: Option<Timestamp>) {
    let annotations = map.annotations.get_or_insert_default();
    match orphaned {
        Some(time) => annotations.insert(ORPHANED.into(), format!("{time:.0}")),
        None => annotations.remove(ORPHANED),
    };
}

fn annotation<'a>(map: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    map.annotations.as_ref()?.get(key).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ORDERS: Subject = Subject { kind: "FlinkDeployment", name: "orders" };
    const DAY: Duration = Duration::from_hours(24);

    fn of_specs(specs: impl IntoIterator<Item = Value>) -> History {
        let revisions =
            specs.into_iter().zip(1..).map(|(spec, number)| Revision { number, spec, ..Default::default() });
        History { revisions: revisions.collect(), left: None }
    }

    fn numbers(history: &History) -> Vec<u32> {
        history.revisions.iter().map(|revision| revision.number).collect()
    }

    #[test]
    fn the_stored_format_stays_readable() {
        let text = r#"{"format":1,"revisions":[{"number":3,"run":"r","jobId":"j","since":1,"from":null,"ending":{"time":2,"path":"/sp","isCertain":true},"spec":{"image":"a"}}],"left":{"jobId":"k","ending":null}}"#;
        let mut map = History::default().write(ORDERS, DAY, None);
        assert_eq!(map.metadata.name.as_deref(), Some("weir-history-deployment-orders"));
        map.data = Some([(FILE.into(), text.into())].into());
        assert_eq!(History::read(&map).unwrap().encode(), text);
        map.data = Some([(FILE.into(), text.replace(r#""format":1"#, r#""format":2"#))].into());
        assert_eq!(History::read(&map), None);
    }

    #[test]
    fn restarts_do_not_push_earlier_specs_out() {
        let spec = |image, nonce| json!({ "image": image, "restartNonce": nonce });
        let mut history = of_specs([spec("a", 0), spec("b", 0), spec("b", 1), spec("b", 2), spec("b", 3)]);
        history.trim(3);
        assert_eq!(numbers(&history), [1, 4, 5]);
        history.trim(2);
        assert_eq!(numbers(&history), [4, 5]);
    }

    #[test]
    fn it_fits_a_config_map_whatever_the_specs_and_the_name() {
        let mut history = of_specs((0..5).map(|index| json!({ "image": index.to_string().repeat(400_000) })));
        history.trim(10);
        assert_eq!(numbers(&history), [4, 5]);
        assert!(Subject { name: &"n".repeat(253), ..ORDERS }.map_name().len() <= 253);
    }

    #[test]
    fn it_goes_once_its_resource_has_been_gone_for_long_enough() {
        let (mut map, start) = (History::default().write(ORDERS, DAY, None).metadata, Timestamp::UNIX_EPOCH);
        assert_eq!(upkeep(&map, true, start + DAY * 9), Upkeep::Keep);
        assert_eq!(upkeep(&map, false, start), Upkeep::Mark(Some(start)));
        mark(&mut map, Some(start));
        assert_eq!(upkeep(&map, false, start + DAY / 2), Upkeep::Keep);
        assert_eq!(upkeep(&map, true, start + DAY), Upkeep::Mark(None));
        assert_eq!(upkeep(&map, false, start + DAY), Upkeep::Delete);
    }
}
