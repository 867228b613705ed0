//! Tells that a spec will render without making its objects, which is most of the cost of admitting it.
//!
//! It may doubt a good spec, and then rendering decides. It must never pass one that rendering refuses.

use serde_json::{Map, Value};

use super::services::service_type;
use super::sizing::pod_size;
use super::workloads::pull_policy;
use super::{Context, Role};
use crate::config::{ConfigValue, Key, keys, settings};

/// What the typed part of a pod demands of a field.
enum Shape {
    Text,
    List(&'static Shape),
    Map(&'static Shape),
    Fields(&'static [(&'static str, Shape)]),
    Any,
}

const POD: &[(&str, Shape)] = {
    use Shape::*;
    const CONTAINER: Shape = Fields(&[
        ("name", Text),
        ("image", Text),
        ("imagePullPolicy", Text),
        ("command", List(&Text)),
        ("args", List(&Text)),
        ("env", List(&Any)),
        ("ports", List(&Any)),
        ("resources", Fields(&[("requests", Map(&Any)), ("limits", Map(&Any))])),
        ("volumeMounts", List(&Any)),
    ]);
    const SPEC: Shape = Fields(&[
        ("containers", List(&CONTAINER)),
        ("volumes", List(&Any)),
        ("imagePullSecrets", List(&Any)),
        ("nodeSelector", Map(&Text)),
        ("tolerations", List(&Any)),
    ]);
    &[("metadata", Fields(&[("labels", Map(&Text)), ("annotations", Map(&Text))])), ("spec", SPEC)]
};

impl Shape {
    fn fits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _) | (Self::Text, Value::String(_)) => true,
            (Self::List(each), Value::Array(items)) => items.iter().all(|item| each.fits(item)),
            (Self::Map(each), Value::Object(map)) => map.values().all(|value| each.fits(value)),
            (Self::Fields(fields), Value::Object(object)) => has_fields(object, fields),
            _ => false,
        }
    }
}

fn has_fields(object: &Map<String, Value>, fields: &[(&str, Shape)]) -> bool {
    fields.iter().all(|(name, shape)| object.get(*name).is_none_or(|value| shape.fits(value)))
}

impl Context<'_> {
    pub(super) fn surely_renders(&self) -> bool {
        let config = &self.config;
        let roles = [Role::JobManager, Role::TaskManager];
        let templates = roles.iter().filter_map(|role| role.component(self.spec)?.pod_template.as_ref());
        templates.chain(&self.spec.pod_template).all(|template| has_fields(&template.0, POD))
            && roles.into_iter().all(|role| self.has_plain_pods(role))
            && self.has_plain_keys()
            && config.text(&keys::IMAGE_PULL_POLICY).is_none_or(|policy| pull_policy(policy).is_ok())
            && service_type(config).is_ok()
            && self.check_conf_file().is_ok()
    }

    fn has_plain_pods(&self, role: Role) -> bool {
        let keys = role.keys();
        pod_size(&self.config, self.spec, role).is_ok()
            && self.can_read(&[&keys.labels, &keys.annotations, &keys.node_selector])
            && !self.config.is_set(&keys.tolerations)
    }

    fn has_plain_keys(&self) -> bool {
        use keys::*;
        let files = [&KERBEROS_KEYTAB, &KERBEROS_CONF, &TASK_MANAGER_TEMPLATE_FILE];
        files.into_iter().all(|key| !self.config.is_set(key))
            && !self.config.is_set(&SECRET_ENV)
            && self.can_read(&[&settings::MERGE_ARRAYS_BY_NAME, &settings::STARTUP_PROBE_ENABLED])
            && self.can_read(&[&MOUNT_HADOOP, &MOUNT_KERBEROS, &HOST_NETWORK, &SSL_ENABLED, &REST_SSL_ENABLED])
            && self.can_read(&[&REST_PORT, &RPC_PORT])
            && self.can_read(&[&IMAGE_PULL_SECRETS])
            && self.can_read(&[&SECRETS, &REST_SERVICE_LABELS, &REST_SERVICE_ANNOTATIONS])
            && self.can_read(&[&INTERNAL_SERVICE_LABELS, &INTERNAL_SERVICE_ANNOTATIONS])
    }

    fn can_read<T: ConfigValue>(&self, keys: &[&Key<T>]) -> bool {
        keys.iter().all(|key| self.config.error_in(key).is_none())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use weir_api::FlinkDeploymentSpec;

    use super::super::pod::Pod;
    use super::super::{Launch, Owner, cluster};
    use super::*;
    use crate::config::OperatorConfig;

    /// Whether the spec passes. If so, it must render.
    fn passes(fields: Value) -> bool {
        let size = json!({ "resource": { "memory": "2g" } });
        let mut spec = json!({ "flinkVersion": "v1_18", "jobManager": size, "taskManager": size, "job": {} });
        spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let spec: FlinkDeploymentSpec = serde_json::from_value(spec).unwrap();
        let owner = Owner { namespace: "ns".into(), name: "app".into(), uid: "1".into() };
        let launch = Launch { generation: 1, ..Launch::default() };
        let operator = OperatorConfig::default();
        let passes = Context::new(&operator, &owner, &spec, &launch).is_ok_and(|it| it.surely_renders());
        assert!(!passes || cluster(&operator, &owner, &spec, &launch).is_ok(), "{fields}");
        passes
    }

    #[test]
    fn no_value_of_any_key_passes_that_rendering_refuses() {
        let roles = [keys::JOB_MANAGER, keys::TASK_MANAGER].into_iter().flat_map(|it| {
            let sizes = [it.cpu_factor.name(), it.memory.name(), it.memory_factor.name()];
            let maps = [it.labels.name(), it.annotations.name(), it.node_selector.name(), it.tolerations.name()];
            sizes.into_iter().chain(maps)
        });
        let names = keys::ALL.iter().chain(settings::ALL.iter().map(|it| &it.names)).map(|names| names[0]);
        for name in names.chain(roles) {
            for value in ["", "'", "nonsense", "a#b", "tolerationSeconds:soon"] {
                for mode in ["native", "standalone"] {
                    let configuration = json!({ "security.kerberos.login.principal": "p", name: value });
                    passes(json!({ "mode": mode, "flinkConfiguration": configuration }));
                }
            }
        }
        assert!(passes(json!({})));
        assert!(!passes(json!({ "imagePullPolicy": "Sometimes" })) && !passes(json!({ "jobManager": {} })));
    }

    #[test]
    fn no_value_of_any_typed_field_passes_that_rendering_refuses() {
        let mut pointers = vec![];
        let typed = json!(Pod::with_every_field());
        collect(&typed, "", &mut pointers);
        assert!(passes(json!({ "podTemplate": typed })));
        for pointer in pointers {
            for value in [json!(null), json!(1), json!("a"), json!([1]), json!({ "a": 1 })] {
                let mut template = typed.clone();
                *template.pointer_mut(&pointer).unwrap() = value;
                passes(json!({ "podTemplate": template }));
            }
        }
    }

    fn collect(value: &Value, at: &str, pointers: &mut Vec<String>) {
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, it)| (index.to_string(), it));
        let fields = value.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), it));
        for (step, inner) in items.chain(fields) {
            pointers.push(format!("{at}/{step}"));
            collect(inner, &format!("{at}/{step}"), pointers);
        }
    }
}
