//! What is sent to Kubernetes to try a spec out while its predecessor still runs.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use weir_api::FlinkDeploymentSpec;

use super::{API_VERSION, Cluster, Launch, Owner, Result, build};
use crate::config::OperatorConfig;
use crate::json::{items, pick};

/// On a trial pod: the UID of its resource. It has none of the cluster's labels, so no Service or watch selects it.
pub const TRIAL_LABEL: &str = "weir.flink.apache.org/preflight";

/// No image has this file. A container that fails to start it has been pulled and set up, and has run nothing.
pub const TRIAL_COMMAND: &str = "/weir-preflight-runs-nothing";

/// Ends a trial pod that no operator is left to delete.
const TRIAL_DEADLINE_SECONDS: u32 = 900;

/// It creates Secrets, but only once a pod mounts its volume.
const SECRETS_DRIVER: &str = "secrets-store.csi.k8s.io";

/// With what an image is pulled.
const CREDENTIALS: [&str; 3] = ["serviceAccountName", "serviceAccount", "imagePullSecrets"];
/// Where a pod may run, and as whom. Its priority is left out, or a trial pod could evict the job that it protects.
const PLACEMENT: [&str; 7] =
    ["nodeName", "nodeSelector", "tolerations", "runtimeClassName", "securityContext", "hostUsers", "os"];

/// An object for a server-side dry run.
#[derive(Clone, Debug, PartialEq)]
pub struct Rehearsal {
    /// What to call it in a message.
    pub title: String,
    pub object: Value,
}

/// The spec's objects and a pod of each role, under names that the running cluster does not use. The names are the
/// same each time, and so is a refusal that quotes them.
pub fn rehearsals(operator: &OperatorConfig, owner: &Owner, spec: &FlinkDeploymentSpec) -> Result<Vec<Rehearsal>> {
    let cluster = both_roles(operator, owner, spec)?;
    let standalone = spec.mode() == weir_api::DeploymentMode::Standalone;
    let workloads = [&cluster.job_manager].into_iter().chain(cluster.task_managers.iter().filter(|_| standalone));
    let objects = workloads.chain(&cluster.dependents).map(|object| {
        let title = format!("{} {}", text(&object["kind"]), text(&object["metadata"]["name"]));
        (title, object.clone())
    });
    let pods = ["JobManager", "TaskManager"].into_iter().zip(deployments(&cluster)).map(|(role, deployment)| {
        let template = &deployment["spec"]["template"];
        let mut metadata = pick(&template["metadata"], &["labels", "annotations"]);
        metadata.extend(pick(&deployment["metadata"], &["name", "namespace", "ownerReferences"]));
        let pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] });
        (format!("{role} pod"), pod)
    });
    let rename = |(title, mut object): (String, Value)| {
        let name = text(&object["metadata"]["name"]);
        // A Service's name has at most 63 characters.
        let stem: String = name.chars().take(54).collect();
        object["metadata"]["name"] = format!("{stem}-{}", digest((&owner.uid, name))).into();
        Rehearsal { title, object }
    };
    Ok(objects.chain(pods).map(rename).collect())
}

/// Pods that show whether `new`'s images pull and its Secrets and ConfigMaps exist: one for each role that needs
/// something which it does not under `old`, or one for both if they are alike. A pod's name follows from its contents.
pub fn trial_pods(
    operator: &OperatorConfig,
    owner: &Owner,
    old: &FlinkDeploymentSpec,
    new: &FlinkDeploymentSpec,
) -> Result<Vec<Value>> {
    let specs = |spec| -> Result<Vec<Value>> {
        let cluster = both_roles(operator, owner, spec)?;
        Ok(deployments(&cluster)
            .map(|it| trial_pod_spec(&it["spec"]["template"]["spec"], &cluster.dependents))
            .collect())
    };
    let mut proven = specs(old).unwrap_or_default().into_iter().map(|spec| needs(&spec));
    let mut specs = specs(new)?;
    specs.retain(|spec| !needs(spec).is_subset(&proven.next().unwrap_or_default()));
    specs.dedup();
    Ok(specs.into_iter().map(|spec| trial_pod(owner, spec)).collect())
}

fn both_roles(operator: &OperatorConfig, owner: &Owner, spec: &FlinkDeploymentSpec) -> Result<Cluster> {
    let launch = Launch::default();
    build(operator, owner, spec, &launch, true).or_else(|_| build(operator, owner, spec, &launch, false))
}

fn deployments(cluster: &Cluster) -> impl Iterator<Item = &Value> {
    [&cluster.job_manager].into_iter().chain(&cluster.task_managers)
}

fn trial_pod(owner: &Owner, spec: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": format!("{}-preflight-{}", owner.name, digest((&owner.uid, spec.to_string()))),
            "namespace": owner.namespace,
            "labels": {
                TRIAL_LABEL: owner.uid,
                "sidecar.istio.io/inject": "false",
                "istio.io/dataplane-mode": "none",
                "kuma.io/sidecar-injection": "disabled",
            },
            "annotations": {
                "sidecar.istio.io/inject": "false",
                "linkerd.io/inject": "disabled",
                "consul.hashicorp.com/connect-inject": "false",
                "vault.hashicorp.com/agent-inject": "false",
                "appmesh.k8s.aws/sidecarInjectorWebhook": "disabled",
            },
            "ownerReferences": [
                { "apiVersion": API_VERSION, "kind": "FlinkDeployment", "name": owner.name, "uid": owner.uid },
            ],
        },
        "spec": spec,
    })
}

/// Only what is named here is copied, so no field that is unknown to this build can make the trial pod run anything.
fn trial_pod_spec(pod: &Value, objects: &[Value]) -> Value {
    let any_secret = items(&pod["volumes"]).any(|volume| volume["csi"]["driver"] == SECRETS_DRIVER);
    let own = Own { objects, any_secret };
    let originals = || items(&pod["initContainers"]).chain(items(&pod["containers"]));
    // The kubelet passes over a volume that nothing mounts.
    let mounted: HashSet<&Value> =
        originals().flat_map(|it| items(&it["volumeMounts"])).map(|it| &it["name"]).collect();
    let is_mounted = |volume: &&Value| mounted.contains(&volume["name"]);
    let volumes: Vec<_> =
        items(&pod["volumes"]).filter(is_mounted).filter_map(|it| trial_pod_volume(it, own)).collect();
    let mut containers: Vec<_> = originals().map(|container| trial_pod_container(container, own)).collect();
    if let Some(last) = containers.last_mut() {
        let mount = |(index, volume): (usize, &Value)| json!({ "name": volume["name"], "mountPath": format!("/preflight/{index}"), "readOnly": true });
        last["volumeMounts"] = volumes.iter().enumerate().map(mount).collect();
    }

    let mut spec = json!({
        "containers": containers,
        "volumes": volumes,
        "restartPolicy": "Never",
        "activeDeadlineSeconds": TRIAL_DEADLINE_SECONDS,
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
    });
    for (field, value) in pick(pod, &CREDENTIALS).into_iter().chain(pick(pod, &PLACEMENT)) {
        spec[field] = value;
    }
    if let Some(nodes) = pod["affinity"].get("nodeAffinity") {
        spec["affinity"] = json!({ "nodeAffinity": nodes });
    }
    spec
}

fn trial_pod_container(original: &Value, own: Own) -> Value {
    let env = items(&original["env"]).filter(|it| is_outside(&it["valueFrom"], "secretKeyRef", "configMapKeyRef", own));
    let env_from = items(&original["envFrom"]).filter(|it| is_outside(it, "secretRef", "configMapRef", own));
    // A quota may demand both requests and limits.
    let size = json!({ "cpu": "50m", "memory": "64Mi" });
    let mut container = Value::from(pick(original, &["name", "image", "imagePullPolicy", "securityContext"]));
    container["command"] = json!([TRIAL_COMMAND]);
    container["env"] = env.cloned().collect();
    container["envFrom"] = env_from.cloned().collect();
    container["resources"] = json!({ "requests": size, "limits": size });
    container
}

fn trial_pod_volume(volume: &Value, own: Own) -> Option<Value> {
    let is_needed = |source: &&Value| is_outside(source, "secret", "configMap", own);
    if is_needed(&volume) {
        return Some(pick(volume, &["name", "secret", "configMap"]).into());
    }
    let sources: Vec<_> = items(&volume["projected"]["sources"]).filter(is_needed).collect();
    (!sources.is_empty()).then(|| json!({ "name": volume["name"], "projected": { "sources": sources } }))
}

/// What a launch brings into being.
#[derive(Clone, Copy)]
struct Own<'a> {
    objects: &'a [Value],
    any_secret: bool,
}

impl Own<'_> {
    fn includes(self, kind: &str, name: &Value) -> bool {
        (self.any_secret && kind == "Secret")
            || self.objects.iter().any(|it| it["kind"] == kind && it["metadata"]["name"] == *name)
    }
}

/// Whether `holder` refers, in one of these fields, to an object that has to exist and that the launch does not create.
fn is_outside(holder: &Value, secret: &str, config_map: &str, own: Own) -> bool {
    [("Secret", secret), ("ConfigMap", config_map)].into_iter().any(|(kind, field)| {
        holder.get(field).is_some_and(|reference| {
            let name = reference.get("secretName").unwrap_or(&reference["name"]);
            reference["optional"] != true && !own.includes(kind, name)
        })
    })
}

/// What a trial pod with this spec would prove.
fn needs(spec: &Value) -> BTreeSet<String> {
    let containers = || items(&spec["containers"]);
    let images = containers().map(|it| json!([it["image"], it["imagePullPolicy"], pick(spec, &CREDENTIALS)]));
    let env = containers().flat_map(|it| items(&it["env"])).map(|it| &it["valueFrom"]);
    let references = containers().flat_map(|it| items(&it["envFrom"])).chain(env).chain(items(&spec["volumes"]));
    images.map(|image| image.to_string()).chain(references.map(Value::to_string)).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn digest(contents: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:08x}", hasher.finish() >> 32)
}
