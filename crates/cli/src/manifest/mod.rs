//! Reading manifests as kubectl does, remembering the line of every field.

mod json;
mod node;
mod scalar;
mod schema;
mod shape;
mod source;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use weir_core::config::FileError;
use weir_core::validate::{Problem, Report};

use self::node::{Layout, Node, Placed};
pub use self::source::{files, text};
use crate::kind::KINDS;
use crate::output;

/// A file that is not YAML, or not made of Kubernetes objects.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {problem}")]
pub struct Malformed {
    pub file: String,
    pub line: u64,
    pub problem: String,
}

/// One object in a file.
pub struct Manifest {
    pub object: Value,
    pub file: String,
    layout: Layout,
}

/// The objects in a YAML or JSON file, or in the files of a folder, with lists unpacked. `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for file in files(path)? {
        manifests.extend(read_file(&file, file != path)?);
    }
    Ok(manifests)
}

/// A file that was `found` in a folder may be empty, or no manifest at all, like a kustomization or Helm's values.
pub fn read_file(path: &Path, found: bool) -> Result<Vec<Manifest>> {
    let is_optional = found && source::is_hidden(path);
    let (file, bytes) = match source::bytes(path) {
        // An editor's lock is a hidden link that leads nowhere.
        Err(_) if is_optional => return Ok(Vec::new()),
        read => read?,
    };
    let outcome = source::decode(&file, &bytes).and_then(|text| {
        // A failed export leaves such a file.
        ensure!(found || !text.trim().is_empty(), "{file} is empty");
        parse(&file, &text)
    });
    match outcome {
        Err(_) if is_optional || found && !mentions_flink(&bytes) => Ok(Vec::new()),
        outcome => outcome,
    }
}

fn mentions_flink(bytes: &[u8]) -> bool {
    // Without its zeros, UTF-16 spells these names as every other encoding does.
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    text.contains("flink.apache.org") || KINDS.iter().any(|kind| text.contains(kind))
}

pub fn parse(file: &str, text: &str) -> Result<Vec<Manifest>> {
    let documents = documents(text).map_err(|error| {
        let is_template = text.lines().any(|line| line.contains("{{ ") || line.contains("{{-"));
        let advice = if is_template { "; if this is a template, render it first" } else { "" };
        let FileError { line, problem } =
            FileError::no_break_space(text).unwrap_or(FileError { problem: error.problem + advice, ..error });
        Malformed { file: file.into(), line, problem }
    })?;
    let mut manifests = Vec::new();
    documents.into_iter().try_for_each(|document| unpack(document, &Value::Null, file, &mut manifests))?;
    Ok(manifests)
}

/// A file may begin with JSON, and go on in YAML.
fn documents(text: &str) -> Result<Vec<Placed>, FileError> {
    let (mut documents, end) = json::documents(text)?;
    let (json, rest) = text.split_at(end);
    if !rest.trim().is_empty() {
        documents.extend(yaml::documents(rest, json.matches('\n').count() as u64)?);
    }
    Ok(documents)
}

/// `list` is the list that the object is in, without its items.
fn unpack(mut placed: Placed, list: &Value, file: &str, manifests: &mut Vec<Manifest>) -> Result<()> {
    let line = placed.line;
    let malformed = |problem: &str| Malformed { file: file.into(), line, problem: problem.into() };
    let fields = match &mut placed.node {
        Node::Scalar(Value::Null) => return Ok(()),
        Node::Map(fields) => fields,
        _ => bail!(malformed("expected a Kubernetes object, with apiVersion and kind")),
    };
    // The API server leaves these out of the items of a FlinkDeploymentList.
    let implied = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
    if let Some(kind) = implied.filter(|_| !fields.contains_key("kind") && !fields.contains_key("apiVersion")) {
        for (name, value) in [("apiVersion", list["apiVersion"].clone()), ("kind", kind.into())] {
            fields.insert(name.into(), Placed::new(line, Node::Scalar(value)));
        }
    }
    let Some(Node::Scalar(Value::String(kind))) = fields.get("kind").map(|kind| kind.node.clone()) else {
        bail!(malformed("this object has no kind"));
    };
    // To kubectl, whatever has items is a list.
    let items = match fields.get_mut("items").map(|items| &mut items.node).filter(|_| !KINDS.contains(&&*kind)) {
        Some(Node::List(items)) => Some(std::mem::take(items)),
        Some(Node::Map(_)) if kind.ends_with("List") => {
            bail!(malformed("items must be a list, with `- ` before each object"))
        }
        _ => kind.ends_with("List").then(Vec::new),
    };
    let mut layout = Layout::default();
    let mut manifest = Manifest { object: placed.into_value("", &mut layout), file: file.into(), layout };
    let list = if items.is_some() { std::mem::replace(&mut manifest.object, json!({})) } else { Value::Null };
    if !manifest.is_flinks() {
        // Two objects with no `---` between them are one, and the one that is lost may be Flink's.
        manifest.layout.repeats.retain(|(_, problem)| ["kind", "items"].contains(&&*problem.field));
    }
    if items.is_none() || !manifest.repeats().is_empty() {
        manifests.push(manifest);
    }
    items.into_iter().flatten().try_for_each(|item| unpack(item, &list, file, manifests))
}

impl Manifest {
    /// Whether it is meant to be one of Flink's resources, however misspelt.
    pub fn is_flinks(&self) -> bool {
        let text = |field| self.object[field].as_str().unwrap_or_default();
        text("apiVersion").starts_with("flink.apache.org") || KINDS.contains(&text("kind"))
    }

    /// Where it departs from its CRD: values of the wrong type as errors, and unknown fields as warnings.
    pub fn misfits(&self) -> Report {
        schema::check(&self.object)
    }

    /// A warning for each key that hides another, with its line.
    pub fn repeats(&self) -> &[(u64, Problem)] {
        &self.layout.repeats
    }

    /// Prints them to standard error.
    pub fn warn_of_repeats(&self) {
        for (line, problem) in self.repeats() {
            output::note(format_args!("warning: {}:{line}: {}", self.file, output::inline(&problem.to_string())));
        }
    }

    /// The line of a path such as `a.b[c]`, or of the nearest field around it.
    pub fn line(&self, field: &str) -> u64 {
        let field = node::dotted(field);
        let ends = field.rmatch_indices('.').map(|(end, _)| end);
        let line =
            [field.len()].into_iter().chain(ends).chain([0]).find_map(|end| self.layout.lines.get(&field[..end]));
        *line.unwrap_or(&1)
    }

    /// The same, as `file:line`.
    pub fn locate(&self, field: &str) -> String {
        format!("{}:{}", self.file, self.line(field))
    }

    /// Reads the object as a `T` whose fields are all optional, naming the field that does not fit.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.object).map_err(|error| {
            let (mut path, mut node) = (Vec::new(), &self.object);
            // serde gives no path, so follow the field that fails even with nothing beside it.
            let fails = |path: &[&str], value: &Value| {
                let alone = path.iter().rfold(value.clone(), |inner, key| json!({ *key: inner }));
                T::deserialize(alone).is_err()
            };
            while let Some((key, child)) =
                node.as_object().filter(|_| !fails(&path, &Map::new().into())).and_then(|fields| {
                    fields.iter().find(|(key, child)| fails(&[&path[..], &[key.as_str()]].concat(), child))
                })
            {
                path.push(key);
                node = child;
            }
            let field = path.join(".");
            anyhow!("{}: {field}: {error}", self.locate(&field))
        })
    }
}
