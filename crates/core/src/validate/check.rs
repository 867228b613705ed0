//! What the rules of every kind work on: a resource's configuration, and the report so far.

use serde_json::Value;
use weir_api::FlinkConfiguration;

use super::report::excerpt;
use super::{Problem, Report};
use crate::config::{ConfigValue, FlinkConfig, Key, MAX_FLAT_BYTES, flat_bytes};
use crate::secret;

const MAX_DEPTH: usize = 32;

pub(super) struct Check {
    /// What the resource inherits.
    pub defaults: FlinkConfig,
    pub inherited_from: &'static str,
    /// What it sets itself.
    pub own: FlinkConfig,
    /// Both together.
    pub config: FlinkConfig,
    pub report: Report,
    /// Those of its warnings that should keep Flink from starting.
    pub fatal: Vec<Problem>,
}

impl Check {
    pub fn new(defaults: FlinkConfig, configuration: Option<&FlinkConfiguration>) -> Self {
        let mut report = Report::default();
        if let Some(FlinkConfiguration(tree)) = configuration {
            shape(&mut report, tree);
        }
        let own = FlinkConfig::from_spec(configuration.filter(|_| report.is_valid()));
        let mut config = defaults.clone();
        config.overlay(&own);
        Self { defaults, inherited_from: "the operator's defaults", own, config, report, fatal: Vec::new() }
    }

    /// Where a key with exactly this spelling is set, or else where it would go.
    pub fn field(&self, name: &str) -> String {
        if self.own.raw(name).is_none() && self.config.raw(name).is_some() {
            format!("{name} (from {})", self.inherited_from)
        } else {
            format!("spec.flinkConfiguration[{}]", excerpt(name))
        }
    }

    /// The spelling of `key` that is in force, or else its current one.
    pub fn name<T>(&self, key: &Key<T>) -> &'static str {
        self.config.entry(key).map_or(key.name(), |(name, _)| name)
    }

    pub fn refuse<T>(&mut self, key: &Key<T>, message: impl Into<String>) {
        let field = self.field(self.name(key));
        // A secret reference in it has been refused, and is no number either.
        let has_reference = self.config.entry(key).is_some_and(|(_, value)| secret::has_reference(value));
        if !(has_reference && self.report.errors.iter().any(|error| error.field == field)) {
            self.report.refuse(field, message);
        }
    }

    pub fn warn<T>(&mut self, key: &Key<T>, message: impl Into<String>) {
        self.report.warn(self.field(self.name(key)), message);
    }

    pub fn cannot_start(&mut self, field: impl Into<String>, message: impl Into<String>) {
        let problem = Problem::new(field, message);
        self.report.warnings.push(problem.clone());
        self.fatal.push(problem);
    }

    /// The value of `key` or its default. One that cannot be read is refused, and gives `None`.
    pub fn read<T: ConfigValue>(&mut self, key: &Key<T>) -> Option<T> {
        self.config.try_get(key).map_err(|error| self.refuse(key, format!("must be {}", error.expected))).ok()
    }

    pub fn is_on(&mut self, key: &Key<bool>) -> bool {
        self.read(key) == Some(true)
    }
}

fn shape(report: &mut Report, tree: &Value) {
    const FIELD: &str = "spec.flinkConfiguration";
    nesting(report, FIELD, tree);
    match tree {
        Value::Object(_) if flat_bytes(tree, 0) > MAX_FLAT_BYTES => match overgrown_list(tree) {
            Some(key) => report.refuse(
                format!("{FIELD}[{}]", excerpt(&key)),
                "is too large as text, since each map inside a list is quoted again; nest its maps less deeply, or \
                 write the value as one string",
            ),
            None => report.refuse(
                FIELD,
                "is too large for the cluster's ConfigMap, which holds 1 MiB; move long values into files",
            ),
        },
        Value::Object(_) | Value::Null => {}
        _ => report.refuse(FIELD, "must be a map, with one `key: value` for each setting"),
    }
}

/// Refuses a value that nests so deeply that a list which held it might not be readable.
pub fn nesting(report: &mut Report, field: &str, tree: &Value) {
    if depth(tree) > MAX_DEPTH {
        report.refuse(field, format!("is nested more than {MAX_DEPTH} levels deep; join its keys with dots instead"));
    }
}

fn depth(tree: &Value) -> usize {
    match tree {
        Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The key of a list that is too large by itself. In a spec that can be stored, only quoting makes one so.
fn overgrown_list(tree: &Value) -> Option<String> {
    tree.as_object()?.iter().find_map(|(key, value)| match value {
        Value::Array(_) => (flat_bytes(value, 0) > MAX_FLAT_BYTES).then(|| key.clone()),
        _ => overgrown_list(value).map(|rest| format!("{key}.{rest}")),
    })
}

pub(super) fn is_blank(text: Option<&str>) -> bool {
    text.is_none_or(|text| text.trim().is_empty())
}
