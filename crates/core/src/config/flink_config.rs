//! One flat set of keys and values.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, LazyLock};

use serde_json::Value;
use weir_api::{FlinkConfiguration, FlinkVersion};

use super::{ConfigValue, Key, TextMap, ValueError, format_map, keys, settings};
use crate::version::Feature;

/// Every spelling of each key that has several, by any of them.
static SPELLINGS: LazyLock<HashMap<&str, &[&str]>> = LazyLock::new(|| {
    let all = keys::ALL.iter().copied().chain(settings::ALL.iter().map(|setting| setting.names));
    all.filter(|names| names.len() > 1).flat_map(|names| names.iter().map(move |name| (*name, names))).collect()
});

/// The most [`flat_bytes`] that a valid configuration has: four times what a ConfigMap holds.
pub(crate) const MAX_FLAT_BYTES: usize = 4 << 20;
/// The most that is ever flattened. The operator reads refused specs too.
pub(super) const FLAT_BUDGET: usize = 2 * MAX_FLAT_BYTES;

/// Whether a key is for the operator, and so kept from Flink.
pub fn is_operator_key(key: &str) -> bool {
    key.starts_with("kubernetes.operator.") || key.starts_with("job.autoscaler.")
}

/// The class that `high-availability.type: kubernetes` stands for.
pub(crate) const KUBERNETES_HA_FACTORY: &str =
    "org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory";

/// Where a cluster keeps what it needs to survive the loss of its JobManager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighAvailability {
    Off,
    Kubernetes,
    ZooKeeper,
    /// A factory class of the user's own.
    Other,
}

impl HighAvailability {
    pub fn is_on(self) -> bool {
        self != Self::Off
    }
}

/// Flink's and the operator's settings, as flat text. Clones share their contents until one is changed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FlinkConfig(Arc<BTreeMap<Arc<str>, Arc<str>>>);

impl FlinkConfig {
    /// Flattens `flinkConfiguration`: nested keys are joined with `.`, and list items with `;`.
    ///
    /// An entry that is far too large to be valid is left out. The rest stays, since a job that runs on under a refused
    /// spec still follows that spec's operator settings.
    pub fn from_spec(configuration: Option<&FlinkConfiguration>) -> Self {
        let (mut config, mut room) = (Self::default(), FLAT_BUDGET);
        for (key, value) in configuration.and_then(|tree| tree.0.as_object()).into_iter().flatten() {
            room = config.flatten_within(room, key, value).unwrap_or(room);
        }
        config
    }

    /// Returns the bytes of `room` that are left, or sets nothing if there are too few.
    pub(super) fn flatten_within(&mut self, room: usize, key: &str, value: &Value) -> Option<usize> {
        let left = room.checked_sub(flat_bytes(value, key.len()))?;
        self.flatten(&mut key.to_owned(), value);
        Some(left)
    }

    fn flatten(&mut self, key: &mut String, value: &Value) {
        match value {
            Value::Object(map) => {
                let length = key.len();
                for (name, value) in map {
                    key.push('.');
                    key.push_str(name);
                    self.flatten(key, value);
                    key.truncate(length);
                }
            }
            Value::Array(items) if items.is_empty() => {}
            Value::String(text) => self.set(key, text),
            _ => self.set(key, value_text(value)),
        }
    }

    /// Lays `later` over this. Its values win, however either side spells the key.
    pub fn overlay(&mut self, later: &Self) {
        if self.0.is_empty() {
            return self.clone_from(later);
        }
        for (key, value) in later.0.iter() {
            let entries = Arc::make_mut(&mut self.0);
            let names = SPELLINGS.get(&**key).copied().unwrap_or_default();
            if names.iter().find(|name| later.0.contains_key(**name)) == Some(&&**key) {
                // Newer spellings would hide this one. Older ones stay, for a Flink that knows no other.
                let mut names = names.iter();
                for newer in names.by_ref().take_while(|name| **name != &**key) {
                    entries.remove(*newer);
                }
                for older in names.filter(|name| !later.0.contains_key(**name)) {
                    entries.get_mut(*older).into_iter().for_each(|old| old.clone_from(value));
                }
            }
            entries.insert(key.clone(), value.clone());
        }
    }

    /// The entries, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The entries whose key starts with `prefix`, without it.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        use std::ops::Bound::{Included, Unbounded};
        let from = self.0.range::<str, _>((Included(prefix), Unbounded));
        from.map_while(move |(key, value)| Some((key.strip_prefix(prefix)?, &**value)))
    }

    /// The value under exactly this spelling.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| &**value)
    }

    pub fn set(&mut self, key: impl AsRef<str>, value: impl AsRef<str>) {
        Arc::make_mut(&mut self.0).insert(key.as_ref().into(), value.as_ref().into());
    }

    /// Removes every spelling of `key`.
    pub fn unset<T>(&mut self, key: &Key<T>) {
        for name in key.names() {
            Arc::make_mut(&mut self.0).remove(*name);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        Arc::make_mut(&mut self.0).retain(|key, _| keep(key));
    }

    /// The spelling of `key` that is in force, and its value.
    pub fn entry<T>(&self, key: &Key<T>) -> Option<(&'static str, &str)> {
        key.names().iter().find_map(|name| Some((*name, self.raw(name)?)))
    }

    /// Whether any spelling of `key` is present, even with a blank value.
    pub fn is_set<T: ConfigValue>(&self, key: &Key<T>) -> bool {
        self.entry(key).is_some() || self.has_map_entries(key)
    }

    /// The trimmed value of `key` or its default, unless that is blank. Allocates nothing.
    pub fn text<T>(&self, key: &Key<T>) -> Option<&str> {
        let text = self.entry(key).map(|(_, text)| text).or(key.default_text())?;
        Some(text.trim()).filter(|text| !text.is_empty())
    }

    /// The value of `key`, or its default if it is unset or unreadable.
    pub fn get<T: ConfigValue>(&self, key: &Key<T>) -> T {
        self.try_get(key).unwrap_or_else(|_| key.default_value())
    }

    /// The value of `key`, or its default if it is unset.
    pub fn try_get<T: ConfigValue>(&self, key: &Key<T>) -> Result<T, ValueError> {
        let parse = |key, text: &str| T::parse(text).ok_or(ValueError { key, expected: T::EXPECTED });
        match self.entry(key) {
            Some((name, text)) => parse(name, text),
            None if self.has_map_entries(key) => parse(key.name(), &format_map(&self.map_entries(key.name()))),
            None => Ok(key.default_value()),
        }
    }

    /// Whether [`Self::try_get`] would fail, without the cost of parsing a default.
    pub fn error_in<T: ConfigValue>(&self, key: &Key<T>) -> Option<ValueError> {
        self.is_set(key).then(|| self.try_get(key).err()).flatten()
    }

    fn has_map_entries<T: ConfigValue>(&self, key: &Key<T>) -> bool {
        T::IS_MAP && self.with_prefix(key.name()).any(|(rest, _)| rest.starts_with('.'))
    }

    /// A map may also be written as one key per entry: `kubernetes.secrets.tls: /etc/tls`.
    fn map_entries(&self, name: &str) -> TextMap {
        let entries = self.with_prefix(name);
        entries.filter_map(|(rest, value)| Some((rest.strip_prefix('.')?.into(), value.into()))).collect()
    }

    /// Without the keys that this release ignores and Weir would act on.
    pub fn as_read_by(mut self, version: Option<FlinkVersion>) -> Self {
        if version.is_some() && !Feature::SslEnabledKey.is_in(version) && self.is_set(&keys::SSL_ENABLED) {
            self.unset(&keys::SSL_ENABLED);
        }
        self
    }

    /// The key that says whether REST is served over TLS.
    pub fn rest_tls_key(&self) -> &'static Key<bool> {
        if self.is_set(&keys::REST_SSL_ENABLED) { &keys::REST_SSL_ENABLED } else { &keys::SSL_ENABLED }
    }

    /// Whether a job's newest checkpoint outlives its cancellation. Weir turns that on unless the user has chosen.
    pub fn retains_checkpoints(&self) -> bool {
        self.text(&keys::CHECKPOINT_RETENTION).is_none_or(|it| it.eq_ignore_ascii_case("RETAIN_ON_CANCELLATION"))
    }

    pub fn is_adaptive(&self) -> bool {
        self.text(&keys::SCHEDULER).is_some_and(|text| text.eq_ignore_ascii_case("adaptive")) || self.is_reactive()
    }

    pub fn is_reactive(&self) -> bool {
        self.text(&keys::SCHEDULER_MODE).is_some_and(|text| text.eq_ignore_ascii_case("reactive"))
    }

    pub fn is_batch(&self) -> bool {
        self.text(&keys::RUNTIME_MODE).is_some_and(|text| text.eq_ignore_ascii_case("batch"))
    }

    pub fn high_availability(&self) -> HighAvailability {
        let Some((_, kind)) = self.entry(&keys::HA_TYPE) else { return HighAvailability::Off };
        let is = |name: &str| kind.trim().eq_ignore_ascii_case(name);
        if is("none") || is("standalone") {
            HighAvailability::Off
        } else if is("kubernetes") || is(KUBERNETES_HA_FACTORY) {
            HighAvailability::Kubernetes
        } else if is("zookeeper") {
            HighAvailability::ZooKeeper
        } else {
            HighAvailability::Other
        }
    }
}

/// At most how long `tree` is once flattened, under a key of `prefix` bytes. Flattening repeats a key for everything
/// nested under it and quotes what is in a list, so a small document can become a huge one.
pub(crate) fn flat_bytes(tree: &Value, prefix: usize) -> usize {
    match tree {
        Value::Object(map) => {
            map.iter().map(|(key, value)| flat_bytes(value, prefix + key.len() + 1)).fold(0, usize::saturating_add)
        }
        _ => text_bytes(tree, 1).saturating_add(prefix),
    }
}

/// At most how long [`value_text`] is, in a place where each quote ends up as `quote` of them.
fn text_bytes(value: &Value, quote: usize) -> usize {
    let escaped =
        |text: &str, quote: usize| text.matches('\'').count().saturating_mul(quote - 1).saturating_add(text.len());
    match value {
        Value::String(text) => escaped(text, quote),
        Value::Array(items) => {
            items.iter().map(|item| text_bytes(item, quote)).fold(items.len(), usize::saturating_add)
        }
        Value::Object(map) => {
            // A key or value is quoted, then its entry, then the map, and each time the quotes inside are doubled.
            let inner = quote.saturating_mul(8);
            let punctuation = inner.saturating_mul(3);
            let parts =
                map.iter().flat_map(|(key, value)| [escaped(key, inner), text_bytes(value, inner), punctuation]);
            parts.fold(quote.saturating_mul(2), usize::saturating_add)
        }
        _ => value.to_string().len(),
    }
}

fn value_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(value_text).collect::<Vec<_>>().join(";"),
        Value::Object(map) => {
            let map = map.iter().map(|(key, value)| (key.clone(), value_text(value))).collect();
            super::format_list([format_map(&map)])
        }
        _ => value.to_string(),
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for FlinkConfig {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.as_ref().into(), value.as_ref().into()));
        Self(Arc::new(entries.collect()))
    }
}

/// Shows keys alone, since values may be secrets.
impl fmt::Debug for FlinkConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tree() -> impl Strategy<Value = Value> {
        const TEXT: &str = "[a;:,' ]{0,3}";
        TEXT.prop_map(Value::String).prop_recursive(4, 24, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::Array),
                prop::collection::btree_map(TEXT, inner, 0..3).prop_map(|map| Value::Object(map.into_iter().collect())),
            ]
        })
    }

    proptest! {
        #[test]
        fn no_text_is_longer_than_its_estimate(value in tree()) {
            prop_assert!(value_text(&value).len() <= text_bytes(&value, 1));
        }
    }
}
