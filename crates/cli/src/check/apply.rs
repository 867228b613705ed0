//! What the API server would hold once a manifest is applied.

use serde_json::{Value, json};
use weir_core::validate::admission::{SESSION_LABEL, session_label};

use crate::diff::LAST_APPLIED;
use crate::kind::Kind;

/// As with `kubectl apply`, a field that the manifest lacks is removed only if an earlier apply set it. With `replace`,
/// every such field of the spec is.
pub fn applied(manifest: &Value, old: Option<&Value>, replace: bool) -> Value {
    let metadata = &manifest["metadata"];
    // A null would remove what others have set, too.
    let part = |value: &Value| if value.is_null() { json!({}) } else { value.clone() };
    let maps = json!({ "labels": part(&metadata["labels"]), "annotations": part(&metadata["annotations"]) });
    let patch = json!({ "metadata": maps, "spec": part(&manifest["spec"]) });

    let identity = json!({ "name": metadata["name"], "namespace": metadata["namespace"], "generation": 1 });
    let new =
        json!({ "apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "metadata": identity, "spec": {} });
    let mut object = old.cloned().unwrap_or(new);
    if let Some(old) = old {
        let mut earlier = earlier_apply(old).unwrap_or_default();
        if replace {
            json_patch::merge(&mut earlier, &json!({ "spec": old["spec"] }));
        }
        for part in ["/spec", "/metadata/labels", "/metadata/annotations"] {
            if let Some((held, earlier)) = object.pointer_mut(part).zip(earlier.pointer(part)) {
                prune(held, earlier, patch.pointer(part).unwrap_or(&Value::Null));
            }
        }
    }
    json_patch::merge(&mut object, &patch);

    // The webhook's one mutation.
    let cluster = session_label(object["spec"]["deploymentName"].as_str())
        .filter(|_| object["kind"] == Kind::SessionJob.as_str());
    if let Some(label) = cluster.map(|name| json!({ "metadata": { "labels": { SESSION_LABEL: name } } })) {
        json_patch::merge(&mut object, &label);
    }
    if let Some(old) = old.filter(|old| old["spec"] != object["spec"]) {
        object["metadata"]["generation"] = old["metadata"]["generation"].as_i64().unwrap_or(0).saturating_add(1).into();
    }
    object
}

/// The fields that were applied before: by kubectl, by Helm, or on the server's side. `None` if nothing on record has
/// applied the spec.
pub fn earlier_apply(object: &Value) -> Option<Value> {
    let metadata = &object["metadata"];
    // The annotation stays when another tool takes over, so it is only one of the sources.
    let annotated = metadata["annotations"][LAST_APPLIED].as_str().and_then(|text| serde_json::from_str(text).ok());
    let mut all: Value = annotated.unwrap_or_default();
    for entry in metadata["managedFields"].as_array().into_iter().flatten() {
        // Such as helm, helm-controller and terraform-provider-helm.
        let is_helm = entry["manager"].as_str().is_some_and(|name| name.to_lowercase().contains("helm"));
        if is_helm || entry["operation"] == "Apply" {
            json_patch::merge(&mut all, &owned(&entry["fieldsV1"]));
        }
    }
    Some(all).filter(|all| all["spec"].is_object())
}

fn owned(fields: &Value) -> Value {
    let members = fields.as_object().into_iter().flatten();
    Value::Object(members.filter_map(|(name, inner)| Some((name.strip_prefix("f:")?.into(), owned(inner)))).collect())
}

fn prune(held: &mut Value, earlier: &Value, wanted: &Value) {
    let (Some(held), Some(earlier)) = (held.as_object_mut(), earlier.as_object()) else { return };
    for (name, earlier) in earlier {
        match (held.get_mut(name), wanted.get(name)) {
            (Some(held), Some(wanted)) => prune(held, earlier, wanted),
            _ => drop(held.remove(name)),
        }
    }
}
