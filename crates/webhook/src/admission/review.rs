//! AdmissionReview v1 on the wire.
//!
//! kube's types parse a whole object or nothing. These leave the spec unparsed, so that one which cannot be read gets
//! a proper refusal, and can still lose its finalizer.

use base64::Engine;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use weir_core::validate::{Report, admission, size};

#[derive(Deserialize)]
pub(super) struct Review<'a> {
    #[serde(borrow)]
    pub request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    pub uid: String,
    pub kind: Kind,
    pub namespace: Option<String>,
    pub dry_run: Option<bool>,
    #[serde(borrow)]
    pub object: Option<Object<'a>>,
    #[serde(borrow)]
    pub old_object: Option<Object<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Kind {
    pub kind: String,
}

#[derive(Deserialize)]
pub(super) struct Object<'a> {
    #[serde(default)]
    pub metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<Status<'a>>,
    /// An eviction's.
    #[serde(rename = "deleteOptions")]
    delete_options: Option<DeleteOptions>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeleteOptions {
    dry_run: Option<Vec<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub name: String,
    pub namespace: String,
    pub labels: Option<Labels>,
    pub annotations: Option<Annotations>,
}

/// Those that matter here.
#[derive(Deserialize)]
pub(super) struct Labels {
    #[serde(rename = "flink.apache.org/canary")]
    canary: Option<String>,
    #[serde(rename = "target.session")]
    session: Option<String>,
}

/// The one that matters here. Others can hold a whole manifest.
#[derive(Default, Deserialize)]
pub(super) struct Annotations {
    #[serde(rename = "weir.flink.apache.org/protect")]
    pub protect: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
    /// A snapshot's.
    #[serde(borrow)]
    state: Option<&'a RawValue>,
    reconciliation_status: Option<Reconciliation>,
    /// A blue/green deployment's.
    last_reconciled_spec: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reconciliation {
    last_reconciled_spec: Option<String>,
}

impl admission::Object for Object<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        let Labels { canary, session } = self.metadata.labels.as_ref()?;
        match key {
            admission::CANARY_LABEL => canary.as_deref(),
            admission::SESSION_LABEL => session.as_deref(),
            _ => None,
        }
    }

    fn spec<T: DeserializeOwned>(&self) -> Result<T, String> {
        size::excess(self.spec_text()).map_or(Ok(()), Err)?;
        serde_json::from_str(self.spec_text()).map_err(|error| unreadable(&error))
    }

    fn has_spec_of(&self, other: &Self) -> bool {
        self.spec_text() == other.spec_text()
            || matches!((self.spec::<Value>(), other.spec::<Value>()), (Ok(ours), Ok(theirs)) if ours == theirs)
    }

    fn record(&self) -> Option<&str> {
        let status = self.status.as_ref()?;
        status
            .reconciliation_status
            .as_ref()
            .map_or(&status.last_reconciled_spec, |it| &it.last_reconciled_spec)
            .as_deref()
    }

    fn state(&self) -> Option<&str> {
        serde_json::from_str(self.status.as_ref()?.state?.get()).ok()
    }
}

impl Object<'_> {
    /// `kubectl drain` says so here, and not in the request.
    pub fn is_dry_run(&self) -> bool {
        self.delete_options.as_ref().is_some_and(|options| options.dry_run.as_ref().is_some_and(|it| !it.is_empty()))
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.spec_text().contains(text)
    }

    fn spec_text(&self) -> &str {
        self.spec.map_or("{}", RawValue::get)
    }
}

/// Why a spec cannot be read. serde quotes a string of the wrong type, and that may be a secret.
fn unreadable(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.rsplit_once(", expected ") {
        _ if error.is_syntax() => "holds a number out of range".into(),
        Some((_, expected)) => {
            format!("does not fit the CRD's schema, which expects {expected} of its JSON")
        }
        None => admission::MISFIT.into(),
    }
}

pub(super) fn verdict(uid: &str, report: &Report) -> Value {
    let mut response = json!({ "uid": uid, "allowed": report.is_valid() });
    if !report.is_valid() {
        // With the reason `Invalid`, kubectl would print only `details`, and hide the message.
        response["status"] = json!({ "code": 400, "reason": "BadRequest", "message": report.to_string() });
    }
    if !report.warnings.is_empty() {
        // The API server drops a warning that holds a control character.
        let one_line = |warning| ToString::to_string(warning).replace(char::is_control, " ");
        response["warnings"] = report.warnings.iter().map(one_line).collect();
    }
    envelope(response)
}

/// Clients take 429 for a disruption budget's answer, and try again.
pub(super) fn deferral(uid: &str, cause: Option<String>) -> Value {
    let mut response = json!({ "uid": uid, "allowed": cause.is_none() });
    if let Some(message) = cause {
        response["status"] = json!({ "code": 429, "reason": "TooManyRequests", "message": message });
    }
    envelope(response)
}

pub(super) fn patched(uid: &str, patch: Option<Value>) -> Value {
    let mut response = json!({ "uid": uid, "allowed": true });
    if let Some(patch) = patch {
        response["patchType"] = "JSONPatch".into();
        response["patch"] = base64::prelude::BASE64_STANDARD.encode(patch.to_string()).into();
    }
    envelope(response)
}

fn envelope(response: Value) -> Value {
    // `json!` would copy the response.
    let mut review = json!({ "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview" });
    review["response"] = response;
    review
}
