//! What the API server and the webhook would say of a manifest.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use weir_api::{FlinkDeploymentSpec, FlinkSessionJobSpec, FlinkStateSnapshotSpec};
use weir_core::config::OperatorConfig;
use weir_core::render::API_VERSION;
use weir_core::validate::admission::{self as rules, last_spec};
use weir_core::validate::{self, Problem, Report, SnapshotTarget};

use super::resource::{Id, Objects, canary, record};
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
        let at = |line, severity, Problem { field, message }| Self {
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
    /// Judges `object`, which is to replace `old`.
    pub fn judge(&self, id: &Id, object: &Value, old: Option<&Value>) -> Report {
        let mut report = Report::default();
        if canary(object).holds() {
            validate::nesting(&mut report, "spec", &object["spec"]);
            return report;
        }
        match self.spec(id, object, old) {
            Ok(checked) => report = checked,
            Err(_) => report.refuse("spec", rules::MISFIT),
        }
        canary(object).warn_if_ignored(&mut report, None);
        report
    }

    fn spec(&self, id: &Id, object: &Value, old: Option<&Value>) -> serde_json::Result<Report> {
        let record = record(object);
        Ok(match Kind::named(&id.kind) {
            Some(Kind::Deployment) => self.deployment(id, &spec(object)?, record, old.is_none()),
            Some(Kind::SessionJob) => self.session_job(id, &spec(object)?, record),
            Some(Kind::BlueGreen) => {
                validate::blue_green(self.operator, &id.namespace, &id.name, &spec(object)?, last_spec(record).as_ref())
            }
            None => self.snapshot(id, &spec(object)?, old),
        })
    }

    fn deployment(&self, id: &Id, spec: &FlinkDeploymentSpec, record: Option<&str>, is_new: bool) -> Report {
        let mut report = validate::renderable(self.operator, &id.namespace, &id.name, spec, last_spec(record).as_ref());
        if report.is_valid() && is_new {
            for rival in rules::service_rivals(&id.name) {
                if self.around.contains_key(&id.beside(&id.kind, &rival)) {
                    rules::service_clash(&mut report, &id.name, &rival);
                }
            }
            validate::deprecated_fields(&mut report, spec);
        }
        report
    }

    fn session_job(&self, id: &Id, job: &FlinkSessionJobSpec, record: Option<&str>) -> Report {
        let name = job.deployment_name.as_deref().unwrap_or_default();
        let found = self.around.get(&id.beside(Kind::Deployment.as_str(), name));
        let cluster = found.and_then(|cluster| spec(cluster).ok());
        let mut report = rules::session_job(self.operator, &id.namespace, job, last_spec(record).as_ref(), cluster);
        if found.is_none() && self.is_complete {
            rules::missing_cluster(&mut report, name);
        }
        report
    }

    fn snapshot(&self, id: &Id, snapshot: &FlinkStateSnapshotSpec, old: Option<&Value>) -> Report {
        let triggered = old.filter(|old| rules::is_triggered(&old["status"]["state"]));
        let target = match rules::snapshot_job(snapshot, triggered.is_some()) {
            Some((kind, name)) => match self.around.get(&id.beside(kind.as_str(), name)) {
                Some(found) => rules::snapshot_target(kind, !found["spec"]["job"].is_null()),
                None if self.is_complete => SnapshotTarget::Missing,
                None => SnapshotTarget::Unknown,
            },
            None => SnapshotTarget::Unknown,
        };
        let old_spec: Option<FlinkStateSnapshotSpec> = triggered.and_then(|old| spec(old).ok());
        rules::snapshot(snapshot, target, old_spec.as_ref())
    }
}

fn spec<S: DeserializeOwned + Default>(object: &Value) -> serde_json::Result<S> {
    Option::deserialize(&object["spec"]).map(Option::unwrap_or_default)
}
