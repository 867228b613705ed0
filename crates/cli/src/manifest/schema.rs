//! What the API server would say of an object, going by its CRD.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use serde_json::{Map, Value};
use weir_core::validate::Report;

use super::shape;

/// Values of the wrong type are its errors, and unknown fields its warnings. No message quotes a value.
pub fn check(object: &Value) -> Report {
    let mut report = Report::default();
    let schema = object["kind"].as_str().and_then(shape::of);
    let Some((schema, fields)) = schema.zip(object.as_object()) else { return report };
    // A status is dropped on the way in, and metadata has no schema in a CRD.
    let own = fields.iter().filter(|(name, _)| !["apiVersion", "kind", "metadata", "status"].contains(&name.as_str()));
    members(&mut report, "", &own.map(|(name, value)| (name.clone(), value.clone())).collect(), schema);
    for map in ["labels", "annotations"] {
        let entries = object["metadata"][map].as_object().into_iter().flatten();
        for (key, _) in entries.filter(|(_, value)| !value.is_string() && !value.is_null()) {
            report.refuse(format!("metadata.{map}[{key}]"), "must be text; put it in quotes");
        }
    }
    report
}

fn value(report: &mut Report, path: &str, given: &Value, schema: &JSONSchemaProps) {
    let is_whole = given.is_i64() || given.is_u64();
    let expected = match (schema.type_.as_deref(), given) {
        (_, Value::Null) => return,
        (Some("object"), Value::Object(fields)) => return members(report, path, fields, schema),
        (Some("array"), Value::Array(items)) => {
            if let Some(JSONSchemaPropsOrArray::Schema(schema)) = &schema.items {
                (0..).zip(items).for_each(|(n, item)| value(report, &format!("{path}[{n}]"), item, schema));
            }
            return;
        }
        (Some("object"), _) => "a map",
        (Some("array"), _) => "a list",
        (Some("string"), _) if schema.enum_.as_ref().is_some_and(|all| all.iter().all(|it| it.0 != *given)) => {
            let choices: Vec<_> = schema.enum_.iter().flatten().filter_map(|it| it.0.as_str()).collect();
            &format!("one of {}", choices.join(", "))
        }
        (Some("string"), Value::Bool(_) | Value::Number(_)) => "text; put it in quotes",
        (Some("string"), Value::Array(_) | Value::Object(_)) => "text",
        (Some("integer"), _) if !is_whole => "a whole number, without quotes",
        (Some("number"), _) if !given.is_number() => "a number, without quotes",
        (Some("boolean"), _) if !given.is_boolean() => "true or false, without quotes",
        _ if schema.x_kubernetes_int_or_string == Some(true) && !is_whole && !given.is_string() => {
            "a whole number or text; put it in quotes"
        }
        _ => return,
    };
    report.refuse(path, format!("must be {expected}"));
}

fn members(report: &mut Report, path: &str, fields: &Map<String, Value>, schema: &JSONSchemaProps) {
    let known = || schema.properties.iter().flatten();
    for (name, given) in fields {
        let field = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        match (known().find(|(known, _)| *known == name), &schema.additional_properties) {
            (Some((_, schema)), _) => value(report, &field, given, schema),
            (None, Some(JSONSchemaPropsOrBool::Schema(schema))) => {
                value(report, &format!("{path}[{name}]"), given, schema)
            }
            (None, _) if schema.x_kubernetes_preserve_unknown_fields == Some(true) => {}
            (None, _) => {
                let distance = |known: &str| strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase());
                let nearest = known().map(|(known, _)| (distance(known), known)).min();
                let hint = nearest.filter(|(distance, known)| *distance <= known.len() / 3);
                let advice =
                    hint.map_or("remove it, or check its indentation".into(), |(_, it)| format!("did you mean {it}?"));
                report.warn(field, format!("is not a field; {advice}"));
            }
        }
    }
}
