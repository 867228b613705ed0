//! The two FlinkDeployments of a FlinkBlueGreenDeployment.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, IngressSpec};

use super::{API_VERSION, IngressTarget, Owner};
use crate::config::TextMap;
use crate::validate::admission::CANARY_LABEL;

const COLOUR_LABEL: &str = "flink/blue-green-deployment-type";
/// Lists the labels and annotations that were copied, so that removing one at its source removes it here too.
const COPIED_KEYS: &str = "weir.flink.apache.org/keys";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Blue,
    Green,
}

impl Colour {
    pub const ALL: [Self; 2] = [Self::Blue, Self::Green];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Blue => "blue",
            Self::Green => "green",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Blue => Self::Green,
            Self::Green => Self::Blue,
        }
    }

    /// The name of this side of `parent`.
    pub fn name(self, parent: &str) -> String {
        format!("{parent}-{}", self.as_str())
    }

    /// The name of the parent, if `name` is spelled like a side's.
    pub fn parent_of(name: &str) -> Option<&str> {
        Self::ALL.into_iter().find_map(|colour| name.strip_suffix(colour.as_str())?.strip_suffix('-'))
    }
}

/// A new side, without the metadata that [`copy_metadata`] adds.
pub fn side(parent: &Owner, colour: Colour, template: &FlinkDeploymentSpec) -> FlinkDeployment {
    let metadata = ObjectMeta {
        name: Some(colour.name(&parent.name)),
        namespace: Some(parent.namespace.clone()),
        labels: Some([(COLOUR_LABEL.into(), colour.as_str().to_uppercase())].into()),
        owner_references: Some(vec![OwnerReference {
            api_version: API_VERSION.into(),
            kind: "FlinkBlueGreenDeployment".into(),
            name: parent.name.clone(),
            uid: parent.uid.clone(),
            controller: Some(false),
            block_owner_deletion: Some(true),
        }]),
        ..ObjectMeta::default()
    };
    let ingress = template.ingress.as_ref().map(|ingress| side_ingress(parent, colour, ingress));
    FlinkDeployment { metadata, spec: FlinkDeploymentSpec { ingress, ..template.clone() }, status: None }
}

/// Gives a side its parent's labels, and the template's labels and annotations. What others have added stays.
pub fn copy_metadata(side: &mut ObjectMeta, parent: &ObjectMeta, template: Option<&ObjectMeta>, is_paused: bool) {
    let mut labels: TextMap =
        [Some(parent), template].into_iter().flatten().flat_map(|it| it.labels.clone()).flatten().collect();
    // A side with the canary label would not be run.
    labels.retain(|key, _| key != COLOUR_LABEL && key != CANARY_LABEL);
    let mut annotations = template.and_then(|it| it.annotations.clone()).unwrap_or_default();
    // Weir deletes a side after each switch.
    annotations.remove(crate::protection::ANNOTATION);
    annotations.extend(is_paused.then(|| (crate::pause::ANNOTATION.into(), "true".into())));
    let keys = labels.keys().chain(annotations.keys()).map(String::as_str).collect::<Vec<_>>().join(",");
    if !keys.is_empty() {
        annotations.insert(COPIED_KEYS.into(), keys);
    }

    let earlier = side.annotations.as_mut().and_then(|all| all.remove(COPIED_KEYS)).unwrap_or_default();
    let earlier: BTreeSet<&str> = earlier.split(',').collect();
    for (field, copied) in [(&mut side.labels, labels), (&mut side.annotations, annotations)] {
        let all = field.get_or_insert_default();
        all.retain(|key, _| !earlier.contains(key.as_str()));
        all.extend(copied);
        field.take_if(|all| all.is_empty());
    }
}

/// Moves the template's Ingress to an address that the other side does not have.
fn side_ingress(parent: &Owner, colour: Colour, ingress: &IngressSpec) -> IngressSpec {
    let Some(template) = ingress.template.as_deref().map(str::trim) else { return ingress.clone() };
    let (lower, word) = (template.to_ascii_lowercase(), colour.as_str());
    let scheme = ["http://", "https://"].into_iter().find(|scheme| lower.starts_with(scheme));
    let (scheme, rest) = template.split_at(scheme.map_or(0, str::len));
    let moved = match rest.strip_prefix("*.") {
        Some(domain) => format!("{scheme}*.{word}.{domain}"),
        None if !rest.is_empty() && !rest.starts_with('/') => format!("{scheme}{word}-{rest}"),
        None if lower.contains("{{name}}") => template.into(),
        None => format!("{scheme}/{word}{rest}"),
    };

    let host = |template, name| IngressTarget::parse(template, name, &parent.namespace).ok()?.host;
    let name = colour.name(&parent.name);
    let mut tls = ingress.tls.clone();
    if let Some(new) = host(&moved, &name) {
        let old = [host(template, &parent.name), host(template, &name)];
        for listed in tls.iter_mut().flatten().flat_map(|tls| tls.hosts.iter_mut().flatten()) {
            if old.iter().flatten().any(|old| old == listed) {
                listed.clone_from(&new);
            }
        }
    }
    IngressSpec { template: Some(moved), tls, ..ingress.clone() }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn green(ingress: Value) -> Value {
        let parent = Owner { namespace: "ns".into(), name: "app".into(), uid: "uid".into() };
        json!(side_ingress(&parent, Colour::Green, &serde_json::from_value(ingress).unwrap()))
    }

    #[test]
    fn each_side_gets_an_address_of_its_own() {
        for (template, expected) in [
            ("{{name}}.example.com", "green-{{name}}.example.com"),
            ("example.com/a/(.*)", "green-example.com/a/(.*)"),
            ("HTTPS://example.com", "HTTPS://green-example.com"),
            ("*.example.com", "*.green.example.com"),
            ("/{{namespace}}/{{Name}}", "/{{namespace}}/{{Name}}"),
            ("/flink", "/green/flink"),
            ("", "/green"),
        ] {
            assert_eq!(green(json!({ "template": template }))["template"], expected);
        }
    }

    #[test]
    fn a_tls_host_follows_its_rule() {
        let tls = json!([{ "hosts": ["app.example.com", "*.example.com"] }]);
        let moved = green(json!({ "template": "{{name}}.example.com", "tls": tls }));
        assert_eq!(moved["tls"][0]["hosts"], json!(["green-app-green.example.com", "*.example.com"]));
    }

    #[test]
    fn copied_metadata_follows_its_source_and_the_rest_stays() {
        let meta = |value: Value| serde_json::from_value::<ObjectMeta>(value).unwrap();
        let original = meta(json!({ "labels": { COLOUR_LABEL: "BLUE", "theirs": "1" } }));
        let parent = meta(json!({ "labels": { "team": "a", "tier": "a", COLOUR_LABEL: "RED" } }));
        let template = meta(json!({ "labels": { "tier": "b" }, "annotations": { "note": "c" } }));

        let mut side = original.clone();
        copy_metadata(&mut side, &parent, Some(&template), false);
        assert_eq!(json!(side.labels), json!({ COLOUR_LABEL: "BLUE", "theirs": "1", "team": "a", "tier": "b" }));
        assert_eq!(json!(side.annotations)["note"], "c");
        copy_metadata(&mut side, &ObjectMeta::default(), None, false);
        assert_eq!(side, original);
    }
}
