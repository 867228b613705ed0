//! An inspection's pod, which is the JobManager's with another program to run, and the files that it mounts.

use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::names::{self, MAIN_CONTAINER, Role};
use super::{API_VERSION, Launch, Owner, Result, build};
use crate::config::{FileFormat, OperatorConfig, keys, parse_quantity};
use crate::inspection::{FOLDER, Inspection, LABEL, SCRIPT};
use crate::json::{entries, items, push, remove};
use crate::{companion, redact, sql};

const VOLUME: &str = "weir-inspection";
/// Flink's `config.sh` has to be `$0`.
const START: &str =
    r#"exec bash -c 'source /opt/weir/inspection/inspect.sh' "${FLINK_HOME:-/opt/flink}/bin/config.sh""#;
/// Ends a pod that no operator is left to delete, this many seconds after its timeout.
const DEADLINE_MARGIN: u64 = 60;

/// How the keys of the labels begin that give a pod its identity or its network. A Service or a disruption budget might
/// select any other.
const KEPT_LABELS: [&str; 5] =
    ["azure.workload.identity/", "aadpodidbinding", "sidecar.istio.io/", "istio.io/", "kuma.io/"];
/// With them a pod would be scraped, or would keep its node from being removed.
const DROPPED_ANNOTATIONS: [&str; 3] = ["prometheus.io/", "karpenter.sh/", names::GENERATION_ANNOTATION];
/// With its priority it could evict the job that it protects, and the others would give it a JobManager's name or place.
const DROPPED_FIELDS: [&str; 6] =
    ["priorityClassName", "priority", "hostname", "subdomain", "topologySpreadConstraints", "readinessGates"];
const SERVER_FIELDS: [&str; 6] =
    ["ports", "startupProbe", "livenessProbe", "readinessProbe", "lifecycle", "restartPolicy"];
/// Those that an image, Flink's scripts or Kubernetes set.
const USUAL_VARIABLES: &str =
    "(FLINK|JAVA|KUBERNETES|LC)_.*|.*_(HOME|SERVICE_HOST|PROTO)|(OLD)?PWD|PATH|HOME|HOSTNAME|LANG.*|_";
/// Its limits are the JobManager's. It asks for no more than this, so that it fits beside the running cluster.
const REQUESTS: [(&str, &str); 2] = [("cpu", "100m"), ("memory", "256Mi")];

pub struct InspectionObjects {
    pub pod: Value,
    /// ConfigMaps and Secrets. Pass each to [`Self::adopt`] once the pod exists.
    pub files: Vec<Value>,
}

impl InspectionObjects {
    /// Has one of the files go when the pod does.
    pub fn adopt(file: &mut Value, pod: &str, uid: &str) {
        file["metadata"]["ownerReferences"] = json!([{ "apiVersion": "v1", "kind": "Pod", "name": pod, "uid": uid }]);
    }
}

/// `owner` is the resource that it is for, and `kind` that one's.
pub fn inspection(
    operator: &OperatorConfig,
    owner: &Owner,
    kind: &str,
    inspection: &Inspection,
) -> Result<InspectionObjects> {
    let Inspection { name, cluster, spec, .. } = inspection;
    let rendered = build(operator, &Owner { name: cluster.clone(), ..owner.clone() }, spec, &Launch::default(), false)?;
    let template = &rendered.job_manager["spec"]["template"];
    let mut pod = template["spec"].clone();
    let mut files = copy_mounted(&mut pod, &rendered.dependents, name);

    let mut main = items(&pod["containers"]).find(|it| it["name"] == MAIN_CONTAINER).cloned().unwrap_or_default();
    let mut request = json!(inspection.request);
    request["hide"] = secret_variables(&main).into();
    if inspection.request.program.is_some() {
        let downloads = operator.for_deployment(&owner.namespace, spec).get(&keys::ARTIFACTS_DIR);
        request["program"]["downloadTo"] = downloads.into();
    }
    files.push(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": { "name": name },
        "data": { "inspect.sh": SCRIPT, "request.json": request.to_string() },
        "binaryData": { "companion.jar": ByteString(companion::JAR.to_vec()) },
    }));
    let mut sources = vec![json!({ "configMap": { "name": name } })];
    if let Some(statements) = inspection.request.graph.as_ref().and_then(|graph| graph.statements.as_ref()) {
        // They may fill a ConfigMap by themselves.
        let metadata = json!({ "name": format!("{name}-sql") });
        sources.push(json!({ "configMap": metadata }));
        files.push(
            json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": { sql::FILE: statements } }),
        );
    }
    for file in &mut files {
        file["metadata"]["namespace"] = owner.namespace.as_str().into();
        file["metadata"]["labels"] = json!({ LABEL: owner.uid });
    }
    run_companion(&mut main);
    pod["containers"] = json!([main]);
    push(&mut pod["volumes"], json!({ "name": VOLUME, "projected": { "sources": sources } }));
    make_transient(&mut pod, inspection);

    let mut labels = entries(&template["metadata"]["labels"], |key| starts_with_any(key, &KEPT_LABELS));
    labels.insert(LABEL.into(), owner.uid.as_str().into());
    let mut annotations =
        entries(&template["metadata"]["annotations"], |key| !starts_with_any(key, &DROPPED_ANNOTATIONS));
    annotations.insert("cluster-autoscaler.kubernetes.io/safe-to-evict".into(), "true".into());
    // `kubectl drain` stops at a pod that has no controller.
    let controller =
        json!({ "apiVersion": API_VERSION, "kind": kind, "name": owner.name, "uid": owner.uid, "controller": true });
    let metadata = json!({
        "name": name,
        "namespace": owner.namespace,
        "labels": labels,
        "annotations": annotations,
        "ownerReferences": [controller],
    });
    Ok(InspectionObjects {
        pod: json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod }),
        files,
    })
}

/// The cluster's own ConfigMaps and Secrets are those of the spec that runs, or are gone, so the pod gets copies.
fn copy_mounted(pod: &mut Value, objects: &[Value], name: &str) -> Vec<Value> {
    let mut copies = Vec::new();
    for volume in pod["volumes"].as_array_mut().into_iter().flatten() {
        for (kind, source, field) in [("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")] {
            let is_mounted = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == volume[source][field];
            let Some(mut copy) = objects.iter().find(is_mounted).cloned() else { continue };
            copy["metadata"] = json!({ "name": format!("{name}-{}", copies.len()) });
            volume[source][field] = copy["metadata"]["name"].clone();
            // Flink 2 would not start without its own file, and could then not say that it is the wrong Flink.
            let newer = FileFormat::Yaml.file_name();
            if copy["data"].get(FileFormat::Legacy.file_name()).is_some() {
                copy["data"][newer] = "parallelism.default: 1\n".into();
                push(&mut volume[source]["items"], json!({ "key": newer, "path": newer }));
            }
            copies.push(copy);
        }
    }
    copies
}

/// The image's entry point stays, since it may enable plugins or set up credentials.
fn run_companion(main: &mut Value) {
    remove(main, &SERVER_FIELDS);
    main["args"] = json!(["bash", "-c", START]);
    push(&mut main["volumeMounts"], json!({ "name": VOLUME, "mountPath": FOLDER, "readOnly": true }));
    for (resource, most) in REQUESTS {
        let asked = &mut main["resources"]["requests"][resource];
        if asked.as_str().and_then(parse_quantity) > parse_quantity(most) {
            *asked = most.into();
        }
    }
}

fn make_transient(pod: &mut Value, inspection: &Inspection) {
    remove(pod, &DROPPED_FIELDS);
    pod["restartPolicy"] = "Never".into();
    pod["terminationGracePeriodSeconds"] = 0.into();
    let deadline = inspection.timeout.as_secs().saturating_add(DEADLINE_MARGIN);
    pod["activeDeadlineSeconds"] = deadline.min(i32::MAX.unsigned_abs().into()).into();
    // A claim of its own would be empty too, and slow to come.
    for volume in pod["volumes"].as_array_mut().into_iter().flatten().filter(|it| it.get("ephemeral").is_some()) {
        *volume = json!({ "name": volume["name"], "emptyDir": {} });
    }
    // The JobManager's node has the image's layers, and any volume that only one node can mount.
    let job_manager = names::labels(&inspection.cluster, inspection.spec.mode(), Role::JobManager);
    let beside = json!({ "labelSelector": { "matchLabels": job_manager }, "topologyKey": "kubernetes.io/hostname" });
    let mut affinity = entries(&pod["affinity"], |key| key == "nodeAffinity");
    let preferred = json!([{ "weight": 100, "podAffinityTerm": beside }]);
    affinity.insert("podAffinity".into(), json!({ "preferredDuringSchedulingIgnoredDuringExecution": preferred }));
    pod["affinity"] = affinity.into();
}

/// A pattern for the names of the variables whose values must not be reported.
fn secret_variables(main: &Value) -> String {
    let from_secrets = items(&main["env"]).filter(|it| it["valueFrom"].get("secretKeyRef").is_some());
    let names = from_secrets.filter_map(|it| it["name"].as_str()).map(regex::escape);
    // Only Kubernetes knows the names in a whole Secret, so then all that are not known otherwise count.
    let in_the_open = items(&main["env"]).filter_map(|it| it["name"].as_str()).map(regex::escape);
    let known = in_the_open.chain([USUAL_VARIABLES.into()]).collect::<Vec<_>>().join("|");
    let unknown =
        items(&main["envFrom"]).any(|it| it.get("secretRef").is_some()).then(|| format!("(?!(?:{known})$).*"));
    names.chain(unknown).chain([redact::secret_name_pattern()]).collect::<Vec<_>>().join("|")
}

fn starts_with_any(key: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::inspection::Request;

    fn rendered(template: &Value) -> InspectionObjects {
        let spec = json!({
            "image": "flink:1.20",
            "flinkVersion": "v1_20",
            "serviceAccount": "jobs",
            "jobManager": { "resource": { "cpu": 2, "memory": "2g" } },
            "taskManager": { "resource": { "cpu": 2, "memory": "2g" } },
            "job": { "jarURI": "local:///job.jar" },
            "podTemplate": template,
        });
        let inspection = Inspection {
            name: "orders-inspection-1".into(),
            cluster: "orders".into(),
            spec: serde_json::from_value::<weir_api::FlinkDeploymentSpec>(spec).unwrap().into(),
            request: Request::default(),
            timeout: Duration::from_secs(60),
        };
        let owner = Owner { namespace: "ns".into(), name: "orders".into(), uid: "uid".into() };
        super::inspection(&OperatorConfig::default(), &owner, "FlinkDeployment", &inspection).unwrap()
    }

    #[test]
    fn the_pod_has_the_job_managers_means_and_not_its_place() {
        let secret = json!({ "name": "DSN", "valueFrom": { "secretKeyRef": { "name": "db", "key": "dsn" } } });
        let InspectionObjects { pod, files } = rendered(&json!({
            "metadata": { "labels": { "team": "a", "azure.workload.identity/use": "true" } },
            "spec": {
                "priorityClassName": "high",
                "initContainers": [{ "name": "fetch" }],
                "containers": [{ "name": MAIN_CONTAINER, "env": [secret] }, { "name": "logs" }],
            },
        }));
        assert_eq!(pod["metadata"]["labels"], json!({ "azure.workload.identity/use": "true", LABEL: "uid" }));
        let (spec, main) = (&pod["spec"], &pod["spec"]["containers"][0]);
        assert_eq!(
            [&spec["serviceAccountName"], &main["image"], &spec["initContainers"][0]["name"]],
            ["jobs", "flink:1.20", "fetch"]
        );
        assert_eq!((&spec["restartPolicy"], &spec["activeDeadlineSeconds"]), (&json!("Never"), &json!(120)));
        assert!(spec["containers"][1].is_null() && spec["priorityClassName"].is_null() && main["ports"].is_null());
        assert_eq!(main["resources"]["requests"], json!({ "cpu": "100m", "memory": "256Mi" }));
        assert!(items(&main["env"]).any(|variable| *variable == secret));
        assert!(files.last().unwrap()["data"]["request.json"].as_str().unwrap().contains(r#""hide":"DSN|"#));
    }

    #[test]
    fn a_whole_secret_hides_every_variable_that_is_not_known() {
        let main = json!({ "env": [{ "name": "MODE", "value": "a" }], "envFrom": [{ "secretRef": { "name": "db" } }] });
        assert!(secret_variables(&main).starts_with("(?!(?:MODE|"));
        let by_name = regex::Regex::new(&secret_variables(&json!({}))).unwrap();
        assert_eq!(
            ["SASL_JAAS_CONFIG", "AWS_ACCESS_KEY_ID", "MODE"].map(|it| by_name.is_match(it)),
            [true, true, false]
        );
    }

    #[test]
    fn it_mounts_only_its_own_copies_of_the_clusters_files() {
        let InspectionObjects { pod, files } = rendered(&Value::Null);
        let sources = items(&pod["spec"]["volumes"]).flat_map(|it| items(&it["projected"]["sources"]).chain([it]));
        let mounted: Vec<_> = sources.filter_map(|it| it["configMap"]["name"].as_str()).collect();
        let made: Vec<_> = files.iter().filter_map(|file| file["metadata"]["name"].as_str()).collect();
        assert_eq!(mounted, made);
        assert!(made.len() > 1 && made.iter().all(|name| name.starts_with("orders-inspection-1")), "{made:?}");
    }
}
