//! The names, types and enums of each kind's CRD. Making the CRD itself would take most of a command's time, since
//! kube rewrites each level of its three pod templates once for every level above.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use weir_api::{FlinkBlueGreenDeploymentSpec, FlinkDeploymentSpec, FlinkSessionJobSpec, FlinkStateSnapshotSpec};

use crate::kind::{Kind, SNAPSHOT};

/// The schema of an object of this kind, with `spec` as its only field.
pub fn of(kind: &str) -> Option<&'static JSONSchemaProps> {
    static SHAPES: [(&str, LazyLock<JSONSchemaProps>); 4] = [
        (Kind::Deployment.as_str(), LazyLock::new(with_spec::<FlinkDeploymentSpec>)),
        (Kind::SessionJob.as_str(), LazyLock::new(with_spec::<FlinkSessionJobSpec>)),
        (SNAPSHOT, LazyLock::new(with_spec::<FlinkStateSnapshotSpec>)),
        (Kind::BlueGreen.as_str(), LazyLock::new(with_spec::<FlinkBlueGreenDeploymentSpec>)),
    ];
    SHAPES.iter().find(|(name, _)| *name == kind).map(|(_, shape)| &**shape)
}

fn with_spec<S: JsonSchema>() -> JSONSchemaProps {
    let settings = SchemaSettings::openapi3().with(|it| it.definitions_path = "/definitions".into());
    let schema = settings.into_generator().into_root_schema_for::<S>().to_value();
    let mut spec: JSONSchemaProps = serde_json::from_value(schema).expect("a test makes each of the four");
    let definitions = spec.definitions.take().unwrap_or_default();
    inline(&mut spec, &definitions);
    JSONSchemaProps { properties: Some([("spec".into(), spec)].into()), ..Default::default() }
}

fn inline(schema: &mut JSONSchemaProps, definitions: &BTreeMap<String, JSONSchemaProps>) {
    let named = schema.ref_path.as_deref().and_then(|path| definitions.get(path.rsplit('/').next()?));
    // An optional or documented field wraps its type.
    if let Some(inner) = named.or_else(|| schema.all_of.iter().chain(&schema.any_of).flatten().next()) {
        *schema = inner.clone();
        return inline(schema, definitions);
    }
    // So does each documented variant of an enum.
    for variant in schema.one_of.take().into_iter().flatten() {
        schema.type_ = variant.type_;
        schema.enum_.get_or_insert_default().extend(variant.enum_.into_iter().flatten());
    }
    schema.properties.iter_mut().flatten().for_each(|(_, property)| inline(property, definitions));
    if let Some(JSONSchemaPropsOrArray::Schema(items)) = &mut schema.items {
        inline(items, definitions);
    }
    if let Some(JSONSchemaPropsOrBool::Schema(values)) = &mut schema.additional_properties {
        inline(values, definitions);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use kube::CustomResourceExt;
    use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};

    use super::*;

    /// A line for each field, with all that a manifest is checked against.
    fn fields(path: &str, schema: &JSONSchemaProps) -> BTreeSet<String> {
        let choices = Vec::from_iter(schema.enum_.iter().flatten().filter_map(|it| it.0.as_str()));
        let open = (schema.x_kubernetes_int_or_string, schema.x_kubernetes_preserve_unknown_fields);
        let mut lines = BTreeSet::from([format!("{path}: {:?} {choices:?} {open:?}", schema.type_)]);
        lines.extend(schema.properties.iter().flatten().flat_map(|(name, it)| fields(&format!("{path}.{name}"), it)));
        if let Some(JSONSchemaPropsOrArray::Schema(items)) = &schema.items {
            lines.extend(fields(&format!("{path}[]"), items));
        }
        if let Some(JSONSchemaPropsOrBool::Schema(values)) = &schema.additional_properties {
            lines.extend(fields(&format!("{path}.*"), values));
        }
        lines
    }

    #[test]
    fn each_shape_is_that_of_its_crd() {
        let spec = |schema: &JSONSchemaProps| fields("spec", &schema.properties.as_ref().unwrap()["spec"]);
        for mut crd in
            [FlinkDeployment::crd(), FlinkSessionJob::crd(), FlinkStateSnapshot::crd(), FlinkBlueGreenDeployment::crd()]
        {
            let expected = spec(&crd.spec.versions.remove(0).schema.unwrap().open_api_v3_schema.unwrap());
            let found = spec(of(&crd.spec.names.kind).unwrap());
            let differences = Vec::from_iter(found.symmetric_difference(&expected).take(20));
            assert!(differences.is_empty(), "{differences:#?}");
        }
    }
}
