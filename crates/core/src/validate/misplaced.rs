//! Warnings about fields of the spec that were indented too far, into a map that takes any key.

use std::collections::BTreeMap;

use serde_json::Value;
use weir_api::{FlinkConfiguration, FlinkDeploymentSpec, FlinkSessionJobSpec, PodTemplate};

use super::Report;
use super::report::excerpt;

/// The path of an object, and its fields.
type Fields<'a> = (&'a str, &'a [&'a str]);

const DEPLOYMENT: Fields = (
    "spec",
    &[
        "flinkConfiguration",
        "flinkVersion",
        "image",
        "imagePullPolicy",
        "ingress",
        "job",
        "jobManager",
        "logConfiguration",
        "mode",
        "podTemplate",
        "restartNonce",
        "serviceAccount",
        "taskManager",
    ],
);
const SESSION_JOB: Fields = ("spec", &["deploymentName", "flinkConfiguration", "job", "restartNonce"]);
const JOB: Fields = (
    "spec.job",
    &[
        "allowNonRestoredState",
        "args",
        "autoscalerResetNonce",
        "checkpointTriggerNonce",
        "entryClass",
        "initialSavepointPath",
        "jarURI",
        "parallelism",
        "savepointRedeployNonce",
        "savepointTriggerNonce",
        "state",
        "upgradeMode",
    ],
);
/// Those of a pod's fields that hold text, and so fit into its node selector.
const POD: [&str; 6] =
    ["dnsPolicy", "nodeName", "priorityClassName", "runtimeClassName", "schedulerName", "serviceAccountName"];
const MAX_WARNINGS: usize = 20;

pub(super) fn deployment(report: &mut Report, spec: &FlinkDeploymentSpec) {
    configuration(report, spec.flink_configuration.as_ref(), DEPLOYMENT);
    let mut maps = Maps { report, spec, left: MAX_WARNINGS };
    if let Some(ingress) = &spec.ingress {
        for (name, map) in [("annotations", &ingress.annotations), ("labels", &ingress.labels)] {
            let entries = map.iter().flatten().map(|(key, value)| (key, value.as_str()));
            maps.check(("spec.ingress", &["className"]), name, entries);
        }
    }
    maps.pod("spec", spec.pod_template.as_ref());
    for (path, pods) in [("spec.jobManager", &spec.job_manager), ("spec.taskManager", &spec.task_manager)] {
        let Some(pods) = pods else { continue };
        maps.pod(path, pods.pod_template.as_ref());
        let Some(resources) = &pods.resources else { continue };
        for (name, map) in [("resources.limits", &resources.limits), ("resources.requests", &resources.requests)] {
            let entries = map.iter().flat_map(BTreeMap::keys).map(|key| (key, ""));
            maps.check((path, &["replicas"]), name, entries);
        }
    }
}

pub(super) fn session_job(report: &mut Report, spec: &FlinkSessionJobSpec) {
    configuration(report, spec.flink_configuration.as_ref(), SESSION_JOB);
}

fn configuration(report: &mut Report, configuration: Option<&FlinkConfiguration>, spec: Fields) {
    let mut found = Vec::new();
    if let Some(FlinkConfiguration(tree)) = configuration {
        search(tree, &mut Vec::new(), spec, &mut found);
    }
    found.into_iter().for_each(|(key, message)| report.warn(format!("spec.flinkConfiguration[{key}]"), message));
}

fn search<'a>(tree: &'a Value, path: &mut Vec<&'a str>, spec: Fields, found: &mut Vec<(String, String)>) {
    for (key, value) in tree.as_object().into_iter().flatten() {
        let name = key.strip_prefix("job.").unwrap_or(key);
        let home = match path.is_empty() {
            true if JOB.1.contains(&name) => is_field(name, value).then_some((JOB.0, name)),
            true => (spec.1.contains(&key.as_str()) && is_field(key, value)).then_some((spec.0, key.as_str())),
            // Further in, a plain word or a single value is as likely a setting: `kubernetes.container.image` is one.
            false => (value.is_object() && key.contains(char::is_uppercase) && spec.1.contains(&key.as_str()))
                .then_some((spec.0, key.as_str())),
        };
        path.push(key);
        match home {
            Some(_) if found.len() == MAX_WARNINGS => {}
            Some((home, name)) => found.push((
                excerpt(&path.join(".")),
                format!("is no setting of Flink's; if you mean the field {home}.{name}, move it there"),
            )),
            None => search(value, path, spec, found),
        }
        path.pop();
    }
}

/// Tells a field from a setting of the same name, such as the `state` of a nested `state.backend`.
fn is_field(name: &str, value: &Value) -> bool {
    match name {
        "job" => value.as_object().into_iter().flatten().any(|(name, _)| JOB.1.contains(&name.as_str())),
        "mode" => value == "native" || value == "standalone",
        "state" => value == "running" || value == "suspended",
        "image" | "parallelism" => !value.is_object(),
        "ingress" => value.get("template").is_some(),
        "args" => value.is_array(),
        _ => true,
    }
}

/// Checks the maps of text. A label may well be called `flinkVersion`, so only a field that is not set counts.
struct Maps<'a> {
    report: &'a mut Report,
    spec: &'a FlinkDeploymentSpec,
    left: usize,
}

impl Maps<'_> {
    fn pod(&mut self, owner: &str, template: Option<&PodTemplate>) {
        let maps: [(_, _, &[&str]); 3] =
            [("metadata", "annotations", &[]), ("metadata", "labels", &[]), ("spec", "nodeSelector", &POD)];
        for (part, name, fields) in maps {
            if let Some(map) = template.and_then(|template| template.0.get(part)?.get(name)?.as_object()) {
                let entries = map.iter().map(|(key, value)| (key, value.as_str().unwrap_or_default()));
                self.check((&format!("{owner}.podTemplate.{part}"), fields), name, entries);
            }
        }
    }

    /// The map is the field `name` of `parent`.
    fn check<'e>(&mut self, parent: Fields, name: &str, entries: impl Iterator<Item = (&'e String, &'e str)>) {
        for (key, value) in entries {
            let home = [parent, DEPLOYMENT].into_iter().find(|(_, fields)| fields.contains(&key.as_str()));
            let Some((home, _)) = home.filter(|_| self.left > 0 && is_field(key, &value.into())) else { continue };
            self.left -= 1;
            if !is_set(self.spec, &format!("{home}.{key}")) {
                let message =
                    format!("is one more entry of this map; if you mean the field {home}.{key}, move it there");
                self.report.warn(format!("{}.{name}[{key}]", parent.0), message);
            }
        }
    }
}

fn is_set(spec: &FlinkDeploymentSpec, field: &str) -> bool {
    let spec = serde_json::to_value(spec).unwrap_or_default();
    !field.split('.').skip(1).fold(&spec, |object, name| &object[name]).is_null()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::config::OperatorConfig;
    use crate::validate::renderable;

    #[test]
    fn admission_warns_and_admits() {
        let pods = json!({"resource": {"cpu": 1, "memory": "2048m"}});
        let spec = serde_json::from_value(json!({
            "flinkVersion": "v1_20", "serviceAccount": "flink", "jobManager": pods, "taskManager": pods,
            "flinkConfiguration": {"logConfiguration": {"log4j-console.properties": "a", "logback-console.xml": "b"}},
        }));
        let report = renderable(&OperatorConfig::chart_defaults(), "streams", "orders", &spec.unwrap(), None);
        let warned: Vec<_> = report.warnings.iter().map(|warning| warning.field.as_str()).collect();
        assert_eq!((report.is_valid(), warned), (true, vec!["spec.flinkConfiguration[logConfiguration]"]));
    }
}
