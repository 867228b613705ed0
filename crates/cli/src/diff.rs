//! The fields in which two versions of a resource differ, with anything that looks secret left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::Value;
use weir_api::FlinkConfiguration;
use weir_core::config::FlinkConfig;

use crate::output::{BAD, GOOD, WARN, inline, paint};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const HIDDEN: &str = "(hidden)";
const MAX_SHOWN: usize = 120;
const SECRET_WORDS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "accountkey",
    "privatekey",
    "auth",
    "jaas",
    "header",
];

#[derive(Serialize)]
pub struct Difference {
    pub field: String,
    /// Null where the field is absent.
    pub from: Value,
    pub to: Value,
    pub hidden: bool,
}

struct Leaf {
    value: Value,
    secret: bool,
}

pub fn between(old: &Value, new: &Value) -> Vec<Difference> {
    let (old, new) = (leaves(old), leaves(new));
    let differ = |field: &String| {
        let sides = [old.get(field), new.get(field)];
        let hidden = sides.iter().flatten().any(|leaf| leaf.secret);
        let [from, to] =
            sides.map(|leaf| leaf.map_or(Value::Null, |it| if hidden { HIDDEN.into() } else { it.value.clone() }));
        let [was, is] = sides.map(|leaf| leaf.map(|leaf| &leaf.value));
        (was != is).then(|| Difference { field: field.clone(), from, to, hidden })
    };
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(differ).collect()
}

fn leaves(object: &Value) -> BTreeMap<String, Leaf> {
    let mut leaves = BTreeMap::new();
    for path in ["metadata.labels", "metadata.annotations", "spec"] {
        flatten(path, "", path.split('.').fold(object, |value, name| &value[name]), &mut leaves);
    }
    leaves.remove(&format!("metadata.annotations[{LAST_APPLIED}]"));
    leaves
}

/// `label` is what names the value: its key, the name of its variable, or the argument before it.
fn flatten(path: &str, label: &str, value: &Value, leaves: &mut BTreeMap<String, Leaf>) {
    match value {
        Value::Null => {}
        // Neither nesting nor quotes make a difference here.
        Value::Object(_) if path.ends_with(".flinkConfiguration") => {
            for (key, text) in FlinkConfig::from_spec(Some(&FlinkConfiguration(value.clone()))).iter() {
                flatten(&format!("{path}[{key}]"), key, &text.into(), leaves);
            }
        }
        Value::Object(fields) => {
            for (name, inner) in fields {
                let plain = name.chars().all(|c| c.is_ascii_alphanumeric());
                let path = if plain { format!("{path}.{name}") } else { format!("{path}[{name}]") };
                let label = value["name"].as_str().filter(|_| name == "value").unwrap_or(name);
                flatten(&path, label, inner, leaves);
            }
        }
        Value::Array(items) => {
            let before = [label].into_iter().chain(items.iter().map(|item| item.as_str().unwrap_or_default()));
            for (n, (item, label)) in items.iter().zip(before).enumerate() {
                flatten(&format!("{path}[{n}]"), label, item, leaves);
            }
        }
        scalar => {
            // An image such as auth-service:2 only looks like a key and its value.
            let text = scalar.as_str().filter(|_| !path.ends_with(".image"));
            let secret = names_secret(label) || text.is_some_and(holds_secret);
            leaves.insert(path.into(), Leaf { value: scalar.clone(), secret });
        }
    }
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let letters = name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let last_word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty());
    SECRET_WORDS.iter().any(|word| letters.contains(word))
        || (name != "key" && matches!(last_word, Some("key" | "pass")))
}

/// Such as `-Dpassword=a`, `'token' = 'a'`, the same in JSON or XML, or a URL that has a user or is signed.
fn holds_secret(text: &str) -> bool {
    let is_open_url = text.split_once("://").is_some_and(|(_, rest)| {
        let host = rest.split('/').next().unwrap_or_default();
        host.contains('@') || rest.contains('?')
    });
    let split = text.rsplit_once(['=', ':', ',', '>', ' ', '\t', '\n']);
    let named = split.is_some_and(|(before, _)| before.split(['=', ':', ',', '>']).any(names_secret));
    is_open_url || named
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Value| {
            let text = if self.hidden { HIDDEN.into() } else { value.to_string() };
            let cut = text.char_indices().nth(MAX_SHOWN).map(|(end, _)| format!("{}…", &text[..end]));
            cut.unwrap_or(text)
        };
        let field = inline(&self.field);
        f.write_str(&match (&self.from, &self.to) {
            (Value::Null, to) => paint(GOOD, format_args!("+ {field}: {}", show(to))),
            (from, Value::Null) => paint(BAD, format_args!("- {field}: {}", show(from))),
            (from, to) => paint(WARN, format_args!("~ {field}: {} -> {}", show(from), show(to))),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_hidden(spec: Value) -> bool {
        between(&json!({}), &json!({ "spec": spec }))[0].hidden
    }

    #[test]
    fn a_secret_inside_an_argument_is_hidden_in_any_notation() {
        for argument in [
            r#"{"password":"hunter2"}"#,
            r#"{"db":{"ssl.key":"hunter2"},"rate":5}"#,
            r#"["--token","hunter2"]"#,
            "password:hunter2",
            "<password>hunter2</password>",
            "'s3.key' = 'hunter2'",
        ] {
            assert!(is_hidden(json!({ "args": [argument] })), "{argument}");
        }
        assert!(!is_hidden(json!({ "args": [r#"{"brokers":"kafka:9092","rate":5}"#] })));
        assert!(!is_hidden(json!({ "image": "example.com/auth-service:2" })));
    }
}
