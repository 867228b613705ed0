//! Reading Flink's two configuration file formats.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::flink_config::FLAT_BUDGET;
use super::{FlinkConfig, format_list, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// `flink-conf.yaml`: `key: value` lines, where `#` starts a comment anywhere and quotes are literal.
    Legacy,
    /// `config.yaml`: real YAML.
    Yaml,
}

/// A configuration file that cannot be read. Its values are left out, since they may be secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct FileError {
    pub line: u64,
    pub problem: String,
}

impl FileError {
    /// The likely cause of any error in text that was copied from a web page, which no editor shows.
    pub fn no_break_space(text: &str) -> Option<Self> {
        let is_structural = |line: &str| line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}');
        let (line, _) = (1..).zip(text.lines()).find(|(_, line)| is_structural(line))?;
        Some(Self { line, problem: "this line has a no-break space; type a plain one in its place".into() })
    }
}

impl FileFormat {
    /// In order of preference, for a directory that has both.
    pub const ALL: [Self; 2] = [Self::Legacy, Self::Yaml];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Legacy => "flink-conf.yaml",
            Self::Yaml => "config.yaml",
        }
    }

    pub fn parse(self, text: &str) -> Result<FlinkConfig, FileError> {
        let text = text.trim_start_matches('\u{feff}');
        let parsed = match self {
            Self::Legacy => parse_legacy(text),
            Self::Yaml => parse_yaml(text),
        };
        parsed.map_err(|error| FileError::no_break_space(text).unwrap_or(error))
    }
}

/// The settings in an operator's file whose values cannot be read, each with what it must be.
pub fn unreadable_settings(config: &FlinkConfig) -> Vec<String> {
    let problem = |(key, value): (&str, &str)| {
        // A default for one namespace or Flink version ends with the setting's own name.
        let name = &key[key.rfind("kubernetes.operator.").unwrap_or(0)..];
        let expected = (settings::find(name)?.check)(value).err()?;
        let quotes = if value.starts_with(['"', '\'']) { ", without quotes" } else { "" };
        Some(format!("{key} must be {expected}{quotes}"))
    };
    config.iter().filter_map(problem).collect()
}

fn parse_legacy(text: &str) -> Result<FlinkConfig, FileError> {
    let mut config = FlinkConfig::default();
    // The indentation of the line before, if it was a key with no value.
    let mut parent = None;
    for (line, content) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let indent = content.len() - content.trim_start().len();
        let content = content.split('#').next().unwrap_or_default().trim();
        if content.is_empty() || content == "---" {
            continue;
        }
        if parent.take().is_some_and(|parent| indent > parent) {
            let problem = "this format has no nesting; write the whole key on one line, or use config.yaml".into();
            return Err(FileError { line, problem });
        }
        match content.split_once(": ") {
            Some((key, value)) if !key.is_empty() => config.set(key.trim(), value.trim()),
            // Flink passes over a key with no value, which is what an empty Helm value leaves behind.
            None if content.ends_with(':') => parent = Some(indent),
            _ => {
                let problem = "expected `key: value`, with a space after the colon".into();
                return Err(FileError { line, problem });
            }
        }
    }
    Ok(config)
}

fn parse_yaml(text: &str) -> Result<FlinkConfig, FileError> {
    let mut documents = yaml_documents::<Spanned<Value>>(text)?.into_iter().filter(|it| !it.value.is_null());
    let tree = documents.next().map_or(Value::Null, |document| document.value);
    if let Some(second) = documents.next() {
        let problem = "a second document begins; remove the `---` before it".into();
        return Err(FileError { line: second.referenced.line(), problem });
    }
    if !tree.is_null() && !tree.is_object() {
        return Err(FileError { line: 1, problem: "expected a map of keys and values".into() });
    }

    // In the order written, so that the last of a flat and a nested spelling wins too.
    let maps = yaml_documents::<Option<BTreeMap<String, Spanned<Value>>>>(text)?;
    let mut entries: Vec<_> = maps.into_iter().flatten().flatten().collect();
    entries.sort_by_key(|(_, value)| (value.referenced.line(), value.referenced.column()));
    let (mut config, mut room) = (FlinkConfig::default(), FLAT_BUDGET);
    for (key, value) in entries {
        let line = value.referenced.line();
        let mut entry = Map::from_iter([(key, value.value)]);
        prepare(&mut entry);
        for (key, value) in &entry {
            room = config.flatten_within(room, key, value).ok_or_else(|| FileError {
                line,
                problem: "this is too large once it is flattened; nest it less deeply, or shorten it".into(),
            })?;
        }
    }
    Ok(config)
}

fn yaml_documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, FileError> {
    // The chart appends the user's keys to the built-in ones, so a repeated key is an override.
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| FileError {
        line: error.location().map_or(1, |location| location.line()),
        problem: match is_over_budget(&error) {
            true => {
                "up to here, there is more than can be read; write out what its aliases stand for, or shorten it".into()
            }
            false => error.to_string(),
        },
    })
}

/// The parser would name its limit in Rust's debug form.
fn is_over_budget(error: &serde_saphyr::Error) -> bool {
    match error {
        serde_saphyr::Error::AliasError { error, .. } => is_over_budget(error),
        error => matches!(error, serde_saphyr::Error::Budget { .. }),
    }
}

/// Unlike in a spec, an empty value here sets nothing, and a list item is never split further.
fn prepare(map: &mut Map<String, Value>) {
    map.retain(|_, value| !value.is_null());
    for value in map.values_mut() {
        match value {
            Value::Object(map) => prepare(map),
            Value::Array(items) => {
                for item in items {
                    if let Value::String(text) = item {
                        *text = format_list([&text]);
                    }
                }
            }
            _ => {}
        }
    }
}
