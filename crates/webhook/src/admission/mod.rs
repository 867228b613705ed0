//! The answer to one AdmissionReview.

mod review;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tokio::sync::watch;
use weir_api::FlinkSessionJobSpec;
use weir_core::config::{ConfigValue, OperatorConfig, settings};
use weir_core::protection;
use weir_core::validate::Report;
use weir_core::validate::admission::{self as rules, Object as _};
pub(crate) use weir_core::validate::admission::{CANARY_LABEL, SESSION_LABEL};

use self::review::{Object, Request, Review};
use crate::eviction::Evictions;
use crate::informers::Lookup;

#[derive(Clone, Copy)]
pub(crate) enum Route {
    Validate,
    Mutate,
}

impl Route {
    pub fn of(path: &str) -> Option<Self> {
        [Self::Validate, Self::Mutate].into_iter().find(|route| route.path() == path)
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Validate => "/validate",
            Self::Mutate => "/mutate",
        }
    }
}

pub(crate) struct Admission {
    pub config: watch::Receiver<Arc<OperatorConfig>>,
    pub lookup: Lookup,
    pub evictions: Option<Evictions>,
}

impl Admission {
    /// Fails only if the body is not a review at all.
    pub async fn review(&self, route: Route, body: &[u8], is_closing: &AtomicBool) -> serde_json::Result<Value> {
        let Review { request } = serde_json::from_slice(body)?;
        Ok(match (route, request.kind.kind.as_str(), &request.object) {
            (Route::Validate, "Eviction", Some(object)) => {
                review::deferral(&request.uid, self.eviction(&request, object, is_closing).await)
            }
            (Route::Validate, _, Some(object)) => review::verdict(&request.uid, &self.validate(&request, object).await),
            (Route::Mutate, "FlinkSessionJob", Some(object)) => review::patched(&request.uid, session_label(object)),
            (Route::Validate, _, None) => review::verdict(&request.uid, &deletion(request.old_object.as_ref())),
            _ => review::patched(&request.uid, None),
        })
    }

    async fn eviction(&self, request: &Request<'_>, eviction: &Object<'_>, is_closing: &AtomicBool) -> Option<String> {
        let evictions = self.evictions.as_ref().filter(|_| request.dry_run != Some(true) && !eviction.is_dry_run())?;
        let (config, may_hold) = (self.config.borrow().clone(), || !is_closing.load(Ordering::Relaxed));
        evictions.review(&config, request.namespace.as_ref()?, &eviction.metadata.name, may_hold).await
    }

    async fn validate(&self, request: &Request<'_>, object: &Object<'_>) -> Report {
        let (kind, name, old) = (request.kind.kind.as_str(), &object.metadata.name, request.old_object.as_ref());
        let namespace = request.namespace.as_ref().unwrap_or(&object.metadata.namespace);
        let config = self.config.borrow().clone();
        let mut report = rules::Request { operator: &config, kind, namespace, name, object, old }
            .review(&self.lookup.within(namespace))
            .await;
        if self.evictions.is_none()
            && let Some(field) = checkpoint_first(kind, object)
        {
            report.ignore(
                field,
                "has no effect, since evictions are not reviewed; set webhook.drain.create in Weir's chart",
            );
        }
        if !report.is_valid() {
            let fields: Vec<_> = report.errors.iter().take(10).map(|problem| &problem.field).collect();
            tracing::info!(namespace, name, ?fields, "refused a {kind}");
        }
        report
    }
}

/// The field in which a spec asks for a checkpoint before a drain, if it does.
fn checkpoint_first(kind: &str, object: &Object<'_>) -> Option<String> {
    // Almost no spec has the words, and the others are not parsed again.
    if !object.mentions("checkpoint-first") {
        return None;
    }
    let (whole, key) = (object.spec::<Value>().ok()?, settings::DRAIN_CHECKPOINT_FIRST.name());
    let (path, spec) = match kind {
        "FlinkBlueGreenDeployment" => ("spec.template.spec", &whole["template"]["spec"]),
        _ => ("spec", &whole),
    };
    is_on(&spec["flinkConfiguration"], key).then(|| format!("{path}.flinkConfiguration[{key}]"))
}

/// It follows the key however that is nested. A tree that validation has not passed may be too large to flatten.
fn is_on(tree: &Value, key: &str) -> bool {
    tree.as_object().into_iter().flatten().any(|(name, inner)| match key.strip_prefix(name.as_str()) {
        Some("") => inner.as_bool().or_else(|| <bool as ConfigValue>::parse(inner.as_str()?)) == Some(true),
        rest => rest.and_then(|rest| rest.strip_prefix('.')).is_some_and(|rest| is_on(inner, rest)),
    })
}

fn deletion(object: Option<&Object<'_>>) -> Report {
    let mut report = Report::default();
    if object.and_then(|it| it.metadata.annotations.as_ref()?.protect.as_deref()).is_some_and(protection::protects) {
        let field = format!("metadata.annotations[{}]", protection::ANNOTATION);
        report.refuse(field, "keeps this resource from being deleted; remove the annotation first");
    }
    report
}

/// The patch that labels a session job with its cluster, and touches nothing else.
fn session_label(object: &Object<'_>) -> Option<Value> {
    let name = object.spec::<FlinkSessionJobSpec>().ok()?.deployment_name;
    let cluster = rules::session_label(name.as_deref())?;
    let (path, value) = match &object.metadata.labels {
        _ if object.label(SESSION_LABEL) == Some(cluster) => return None,
        Some(_) => (format!("/metadata/labels/{SESSION_LABEL}"), json!(cluster)),
        None => ("/metadata/labels".into(), json!({ SESSION_LABEL: cluster })),
    };
    Some(json!([{ "op": "add", "path": path, "value": value }]))
}
