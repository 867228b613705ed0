//! A namespace as Apache's operator left it, put into the API server.

use std::fs;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch};
use serde_json::{Value, json};
use weir_envtest::{ClusterId, JobState, Seed, TestEnv, repository};

const RECORDED_NAMESPACE: &str = "streams";
const RECORDED_JAR_SERVER: &str = "10.244.0.1:8000";

pub struct Recording {
    /// Named after its file.
    pub namespace: &'static str,
    pub objects: Vec<Value>,
}

pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

pub fn is_resource(object: &Value) -> bool {
    object["apiVersion"] == "flink.apache.org/v1beta1"
}

impl Recording {
    /// Moves it to a namespace of its own and to the present, since ages decide what is cleaned up.
    pub fn read(namespace: &'static str, jar_server: &str) -> Result<Self> {
        let file = fs::read_to_string(repository(&format!("testdata/stored/{namespace}.yaml")))?;
        let file = file.replace(RECORDED_NAMESPACE, namespace).replace(RECORDED_JAR_SERVER, jar_server);
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(&file)?;
        let mut times = Vec::new();
        for resource in objects.iter_mut().filter(|object| is_resource(object)) {
            resource.get_mut("status").into_iter().for_each(|status| find_times(status, &mut times));
        }
        let newest = times.iter().map(|(time, _)| *time).max().context("the recording has no time")?;
        let age = SignedDuration::from_secs(Timestamp::now().duration_since(newest).as_secs() - 1);
        for (time, field) in times {
            let time = time + age;
            *field = match field.as_str() {
                None => time.as_millisecond().into(),
                Some(text) if text.ends_with('Z') => time.to_string().into(),
                Some(_) => time.as_millisecond().to_string().into(),
            };
        }
        Ok(Self { namespace, objects })
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.objects.iter().filter(move |object| object["kind"] == kind)
    }

    /// The clusters that have a JobManager.
    pub fn clusters(&self) -> impl Iterator<Item = ClusterId> {
        let job_managers =
            self.of_kind("Deployment").filter(|it| it["metadata"]["labels"]["component"] == "jobmanager");
        job_managers.map(|deployment| ClusterId::new(self.namespace, name(deployment)))
    }

    pub async fn load(&self, env: &TestEnv) -> Result<()> {
        env.control.kubectl(&["create", "namespace", self.namespace]).await?;
        env.create(json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "name": "flink", "namespace": self.namespace } })).await?;
        for cluster in self.clusters() {
            let jobs = self.jobs_on(&cluster.name)?;
            env.flink.seed(cluster, jobs);
        }
        // Owners come first. A JobManager starts on seeing its configuration, so that comes after its metadata.
        let mut objects: Vec<_> = self.objects.iter().collect();
        objects.sort_by_key(|object| name(object).starts_with("flink-config-"));
        let mut uids = Vec::<(&str, String)>::new();
        for recorded in objects {
            let remapped = uids.iter().fold(recorded.to_string(), |json, (old, new)| json.replace(old, new));
            let uid = self.create(env, serde_json::from_str(&remapped)?).await;
            let uid = uid.with_context(|| format!("loading {} {}", recorded["kind"], name(recorded)))?;
            uids.push((text(recorded, "/metadata/uid"), uid));
        }
        Ok(())
    }

    /// Returns its new UID. A resource is edited until it has its recorded generation, so that whatever names a
    /// generation of it, current or past, stays true.
    async fn create(&self, env: &TestEnv, mut object: Value) -> Result<String> {
        object["metadata"]["uid"] = Value::Null;
        let recorded: DynamicObject = serde_json::from_value(object.clone())?;
        let kind = GroupVersionKind::try_from(recorded.types.as_ref().context("it has no kind")?)?;
        let api = Api::namespaced_with(env.control.client(), self.namespace, &ApiResource::from_gvk(&kind));
        if !is_resource(&object) {
            return api.create(&Default::default(), &recorded).await?.metadata.uid.context("it has no UID");
        }

        let last = recorded.metadata.generation.context("it has no generation")?;
        let mut stored = recorded.clone();
        for generation in 1..=last {
            stored.data["spec"] = recorded.data["spec"].clone();
            if generation < last {
                let spec = &mut stored.data["spec"];
                let spec = if spec.get("template").is_some() { &mut spec["template"]["spec"] } else { spec };
                spec["restartNonce"] = (-generation).into();
            }
            stored = match generation {
                1 => api.create(&Default::default(), &stored).await?,
                _ => api.replace(name(&object), &Default::default(), &stored).await?,
            };
        }
        anyhow::ensure!(stored.metadata.generation == Some(last), "it is not at generation {last}");
        if let Some(status) = object.get("status") {
            api.patch_status(name(&object), &Default::default(), &Patch::Merge(json!({ "status": status }))).await?;
        }
        stored.metadata.uid.context("it has no UID")
    }

    /// What Apache's operator last saw on a cluster.
    fn jobs_on(&self, cluster: &str) -> Result<Vec<Seed>> {
        let own = self.of_kind("FlinkDeployment").filter(|it| name(it) == cluster && it["spec"]["job"].is_object());
        let guests = self.of_kind("FlinkSessionJob").filter(|it| it["spec"]["deploymentName"] == cluster);
        let seed = |resource: &Value| {
            let job = &resource["status"]["jobStatus"];
            let has_stopped = job["state"] == "FINISHED";
            Ok(Seed {
                id: text(job, "/jobId").into(),
                name: text(job, "/jobName").into(),
                state: if has_stopped { JobState::Finished } else { JobState::Running },
                savepoint: has_stopped.then(|| text(job, "/upgradeSavepointPath").into()),
                started: text(job, "/startTime").parse()?,
            })
        };
        own.chain(guests).map(seed).collect()
    }
}

/// Times are stored as ISO text, or as milliseconds in a number or in text. The epoch means unset.
fn find_times<'a>(value: &'a mut Value, found: &mut Vec<(Timestamp, &'a mut Value)>) {
    let millis = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    let time = millis.map_or_else(|| value.as_str()?.parse().ok(), |it| Timestamp::from_millisecond(it).ok());
    match (time.filter(|time| time.as_second() > 1_000_000_000), value) {
        (Some(time), value) => found.push((time, value)),
        (None, Value::Object(fields)) => fields.values_mut().for_each(|field| find_times(field, found)),
        (None, Value::Array(items)) => items.iter_mut().for_each(|item| find_times(item, found)),
        (None, _) => {}
    }
}
