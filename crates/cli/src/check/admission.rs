//! What the API server and the webhook would say of a manifest.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use serde::Serialize;
use serde_json::Value;
use weir_api::{FlinkDeploymentSpec, FlinkStateSnapshot, JobKind};
use weir_core::config::OperatorConfig;
use weir_core::render::API_VERSION;
use weir_core::validate::admission::{Found, Lookup, Object, Request};
use weir_core::validate::{Problem, Report};

use super::resource::{Id, Objects};
use crate::connection;
use crate::kind::{KINDS, Kind};
use crate::manifest::Manifest;
use crate::output::{BAD, WARN, inline, paint};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Serialize)]
pub struct Finding {
    pub file: String,
    pub line: u64,
    pub severity: Severity,
    /// Empty if the file cannot be read that far.
    pub field: String,
    pub message: String,
}

impl Finding {
    /// Those of the report and of the manifest's text, in the order of the file.
    pub fn all(manifest: &Manifest, report: Report) -> Vec<Self> {
        let at = |line, severity, Problem { field, message, .. }| Self {
            file: manifest.file.clone(),
            line,
            severity,
            field,
            message,
        };
        let finding = |severity, problem: Problem| at(manifest.line(&problem.field), severity, problem);
        let repeats = manifest.repeats().iter().map(|(line, problem)| at(*line, Severity::Warning, problem.clone()));
        let errors = report.errors.into_iter().map(|problem| finding(Severity::Error, problem));
        let warnings = report.warnings.into_iter().map(|problem| finding(Severity::Warning, problem));
        let mut all: Vec<_> = errors.chain(repeats).chain(warnings).collect();
        all.sort_by_key(|finding| finding.line);
        all
    }

    pub fn warning(manifest: &Manifest, Problem { field, message, .. }: Problem) -> Self {
        Self { file: manifest.file.clone(), line: manifest.line(&field), severity: Severity::Warning, field, message }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { paint(BAD, "error") } else { paint(WARN, "warning") };
        let text = if self.field.is_empty() { &self.message } else { &format!("{}: {}", self.field, self.message) };
        write!(f, "{}:{}: {severity}: {}", self.file, self.line, inline(text))
    }
}

/// What the API server would refuse by itself, and whether the webhook's rules can be tried all the same.
pub fn shape(manifest: &Manifest) -> (Report, bool) {
    let (object, mut report) = (&manifest.object, manifest.misfits());
    if object["apiVersion"] != API_VERSION {
        report.refuse("apiVersion", format!("must be {API_VERSION}"));
    }
    if !KINDS.iter().any(|kind| object["kind"] == *kind) {
        report.refuse("kind", format!("must be one of {}", KINDS.join(", ")));
    }
    for field in ["name", "namespace"] {
        let path = format!("metadata.{field}");
        match &object["metadata"][field] {
            Value::Null if field == "name" && !object["metadata"]["generateName"].is_string() => {
                report.refuse(path, "is required");
            }
            Value::Null => {}
            Value::String(name) if field == "namespace" && name.is_empty() => {}
            Value::String(name) => connection::name(name).err().into_iter().for_each(|why| report.refuse(&path, why)),
            _ => report.refuse(path, "must be text; put it in quotes"),
        }
    }
    let is_readable = report.is_valid();
    // kubectl has the API server refuse unknown fields.
    report.errors.append(&mut report.warnings);
    (report, is_readable)
}

pub struct Admission<'a> {
    pub operator: &'a OperatorConfig,
    /// The objects that a resource may refer to.
    pub around: &'a Objects,
    /// They are all that there are, so what is not among them does not exist.
    pub is_complete: bool,
}

impl Admission<'_> {
    /// What the webhook says when `object` replaces `old`.
    pub fn review(&self, id: &Id, object: &Value, old: Option<&Value>) -> Report {
        self.request(id, object, old).review(&Around(self, id)).now_or_never().expect("these lookups never wait")
    }

    /// The same as if its spec had changed.
    pub fn validate(&self, id: &Id, object: &Value, old: Option<&Value>) -> Report {
        self.request(id, object, old).validate(&Around(self, id)).now_or_never().expect("these lookups never wait")
    }

    fn request<'r>(&'r self, id: &'r Id, object: &'r Value, old: Option<&'r Value>) -> Request<'r, Value> {
        Request { operator: self.operator, kind: &id.kind, namespace: &id.namespace, name: &id.name, object, old }
    }
}

/// The objects in the namespace of one.
struct Around<'a>(&'a Admission<'a>, &'a Id);

impl Around<'_> {
    fn get(&self, kind: &str, name: &str) -> Found<&Value> {
        let absent = if self.0.is_complete { Found::No } else { Found::Unknown };
        self.0.around.get(&self.1.beside(kind, name)).map_or(absent, Found::Yes)
    }
}

impl Lookup for Around<'_> {
    fn knows_deployment(&self, name: &str) -> bool {
        matches!(self.get(Kind::Deployment.as_str(), name), Found::Yes(_))
    }

    /// `plan` weighs them itself, since they bear on its exit code.
    fn snapshots(&self, _: &str) -> Vec<Arc<FlinkStateSnapshot>> {
        Vec::new()
    }

    async fn cluster(&self, name: &str, _: bool) -> Found<FlinkDeploymentSpec> {
        match self.get(Kind::Deployment.as_str(), name).map(Object::spec) {
            Found::Yes(Ok(spec)) => Found::Yes(spec),
            Found::No => Found::No,
            Found::Yes(Err(_)) | Found::Unknown => Found::Unknown,
        }
    }

    async fn has_job(&self, kind: JobKind, name: &str) -> Found<bool> {
        self.get(kind.as_str(), name).map(|found| !found["spec"]["job"].is_null())
    }
}
