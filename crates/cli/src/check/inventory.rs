//! What exists: read from a cluster, or from a dump of one. Past this point the two cannot be told apart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_forecast::{Dump, Findings};

use super::resource::{self, Id, Objects, canary};
use super::settings::CONFIG_MAP;
use super::verbatim::Verbatim;
use crate::connection::{CallError, Client, Namespaced};
use crate::kind::{KINDS, Kind};
use crate::manifest;

const OF_FLINK: &str = "type in (flink-native-kubernetes,flink-standalone-kubernetes)";

/// Objects whose absence proves something only if they were looked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Workloads,
    ConfigMaps,
    Operators,
    Webhooks,
}

#[derive(Default)]
pub struct Inventory {
    pub objects: Objects,
    pub findings: BTreeMap<Id, Findings>,
    /// What was read whole: in one namespace, or in all.
    seen: BTreeSet<(Topic, Option<String>)>,
}

impl Inventory {
    /// `namespace` is for objects that name none.
    pub fn from_files(paths: &[PathBuf], namespace: &str) -> Result<Self> {
        let mut inventory = Self::default();
        for path in paths {
            for manifest in manifest::read(path)? {
                // Dumps that were simply joined would lose all but the last.
                if let Some((line, problem)) = manifest.repeats().first() {
                    bail!("{}:{line}: {problem}", manifest.file);
                }
                let (object, id) = (&manifest.object, Id::of(&manifest.object, namespace));
                let (place, labels) = (manifest.locate(""), &object["metadata"]["labels"]);
                if manifest.is_flinks() {
                    ensure!(KINDS.contains(&&*id.kind), "{place}: kind must be one of {}", KINDS.join(", "));
                    ensure!(!id.name.is_empty(), "{place}: metadata.name is required");
                    if object["status"].is_null() && object["metadata"]["uid"].is_null() {
                        bail!(
                            "{place}: {id} has no status, so this is a manifest; a dump comes from `kubectl get -o yaml`"
                        );
                    }
                }
                match Kind::named(&id.kind) {
                    Some(Kind::Deployment) => drop(manifest.parse::<FlinkDeployment>()?),
                    Some(Kind::SessionJob) => drop(manifest.parse::<FlinkSessionJob>()?),
                    Some(Kind::BlueGreen) => drop(manifest.parse::<FlinkBlueGreenDeployment>()?),
                    None => {}
                }
                // A dump does not say what was asked for, so one object of a sort stands for all.
                let of_flink = labels["type"].as_str().is_some_and(|type_| type_.starts_with("flink-"));
                inventory.seen.extend(match id.kind.as_str() {
                    "Deployment" if of_flink => Some((Topic::Workloads, Some(id.namespace.clone()))),
                    "ConfigMap" if of_flink => Some((Topic::ConfigMaps, Some(id.namespace.clone()))),
                    "Deployment" => Some((Topic::Operators, None)),
                    kind if kind.ends_with("WebhookConfiguration") => Some((Topic::Webhooks, None)),
                    _ => None,
                });
                inventory.objects.insert(id, manifest.object);
            }
        }
        Ok(inventory)
    }

    /// The Flink resources of a namespace or of all, and as many of their objects as the user may read.
    pub async fn read_resources(&mut self, client: &Client, namespace: Option<&str>) -> Result<()> {
        let all = ListParams::default();
        self.list::<Verbatim<FlinkDeployment>>(client, namespace, &all).await?;
        for outcome in [
            self.list::<Verbatim<FlinkSessionJob>>(client, namespace, &all).await,
            self.list::<Verbatim<FlinkStateSnapshot>>(client, namespace, &all).await,
            self.list::<Verbatim<FlinkBlueGreenDeployment>>(client, namespace, &all).await,
        ] {
            // Older releases of Apache's operator have fewer kinds.
            if !matches!(outcome, Err(CallError::NoCrd(_))) {
                outcome?;
            }
        }
        let (of_flink, of_autoscaler) = (all.clone().labels(OF_FLINK), all.labels("component=autoscaler"));
        let workloads = is_allowed(self.list::<Deployment>(client, namespace, &of_flink).await)?;
        let maps = is_allowed(self.list::<ConfigMap>(client, namespace, &of_flink).await)?
            && is_allowed(self.list::<ConfigMap>(client, namespace, &of_autoscaler).await)?;
        let topics = [workloads.then_some(Topic::Workloads), maps.then_some(Topic::ConfigMaps)];
        self.seen.extend(topics.into_iter().flatten().map(|topic| (topic, namespace.map(Into::into))));
        Ok(())
    }

    /// The resources that run something, in every namespace, if the user may list those.
    pub async fn read_jobs_everywhere(&mut self, client: &Client) -> Result<()> {
        let all = ListParams::default();
        for outcome in [
            self.list::<Verbatim<FlinkDeployment>>(client, None, &all).await,
            self.list::<Verbatim<FlinkSessionJob>>(client, None, &all).await,
            self.list::<Verbatim<FlinkBlueGreenDeployment>>(client, None, &all).await,
        ] {
            if !matches!(outcome, Err(CallError::NoCrd(_))) {
                is_allowed(outcome)?;
            }
        }
        Ok(())
    }

    /// The operators' ConfigMaps: wherever they are or, failing the right to look, in these namespaces.
    pub async fn read_settings(&mut self, client: &Client, namespaces: &[&str]) -> Result<()> {
        let by_name = ListParams::default().fields(&format!("metadata.name={CONFIG_MAP}"));
        for filter in [by_name, ListParams::default().labels("app.kubernetes.io/part-of=weir")] {
            if !is_allowed(self.list::<ConfigMap>(client, None, &filter).await)? {
                for namespace in namespaces {
                    is_allowed(self.list::<ConfigMap>(client, Some(namespace), &filter).await)?;
                }
            }
        }
        Ok(())
    }

    /// The Deployments that may be an operator, and the webhook configurations.
    pub async fn read_operators(&mut self, client: &Client) -> Result<()> {
        let named = ListParams::default().labels("app.kubernetes.io/name");
        if is_allowed(self.list::<Deployment>(client, None, &named).await)? {
            self.seen.insert((Topic::Operators, None));
        } else {
            is_allowed(self.list::<Deployment>(client, Some(&client.namespace), &named).await)?;
        }
        if is_allowed(self.list_global::<ValidatingWebhookConfiguration>(client).await)?
            && is_allowed(self.list_global::<MutatingWebhookConfiguration>(client).await)?
        {
            self.seen.insert((Topic::Webhooks, None));
        }
        Ok(())
    }

    async fn list<K: Namespaced + Serialize>(
        &mut self,
        client: &Client,
        namespace: Option<&str>,
        filter: &ListParams,
    ) -> Result<(), CallError> {
        client.list::<K>(namespace, filter).await.map(|objects| self.add(objects))
    }

    async fn list_global<K>(&mut self, client: &Client) -> Result<(), CallError>
    where
        K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Serialize + std::fmt::Debug,
    {
        let api = Api::<K>::all(client.kube.clone());
        client.call(api.list(&ListParams::default())).await.map(|list| self.add(list.items))
    }

    fn add(&mut self, objects: Vec<impl Serialize>) {
        self.objects.extend(objects.iter().map(|object| json!(object)).map(|object| (Id::of(&object, ""), object)));
    }

    pub fn has_seen(&self, topic: Topic, namespace: Option<&str>) -> bool {
        self.seen.contains(&(topic, None)) || self.seen.contains(&(topic, namespace.map(Into::into)))
    }

    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a Id, &'a Value)> {
        self.objects.iter().filter(move |(id, _)| id.kind == kind)
    }

    /// Those that hold a Flink resource.
    pub fn namespaces(&self) -> BTreeSet<&str> {
        self.objects.keys().filter(|id| KINDS.contains(&&*id.kind)).map(|id| id.namespace.as_str()).collect()
    }

    /// A copy of what is in one namespace.
    pub fn only(&self, namespace: &str) -> Self {
        let objects = resource::in_namespace(&self.objects, namespace);
        let findings = self.findings.iter().filter(|(id, _)| id.namespace == namespace);
        Self {
            objects: objects.map(|(id, object)| (id.clone(), object.clone())).collect(),
            findings: findings.map(|(id, it)| (id.clone(), it.clone())).collect(),
            seen: self.seen.clone(),
        }
    }

    pub fn dump(&self, namespace: &str) -> Result<Dump> {
        let mut by_kind = BTreeMap::<&str, Vec<_>>::new();
        for (id, object) in resource::in_namespace(&self.objects, namespace) {
            by_kind.entry(&id.kind).or_default().extend((!canary(object).holds()).then_some((id, object)));
        }
        let seen = |topic| self.has_seen(topic, Some(namespace));
        let findings = self.findings.iter().filter(|(id, _)| id.namespace == namespace);
        Ok(Dump {
            deployments: typed(&by_kind)?,
            session_jobs: typed(&by_kind)?,
            blue_greens: typed(&by_kind)?,
            workloads: seen(Topic::Workloads).then(|| typed(&by_kind)).transpose()?,
            config_maps: seen(Topic::ConfigMaps).then(|| typed(&by_kind)).transpose()?,
            findings: findings.map(|(id, it)| ((id.kind.clone(), id.name.clone()), it.clone())).collect(),
        })
    }
}

fn typed<K: Namespaced>(by_kind: &BTreeMap<&str, Vec<(&Id, &Value)>>) -> Result<Vec<K>> {
    let parse = |(id, object): &(&Id, &Value)| {
        let mut parsed = K::deserialize(*object).map_err(|error| anyhow!("{id} cannot be read: {error}"))?;
        if resource::namespace(object).is_none() {
            parsed.meta_mut().namespace = Some(id.namespace.clone());
        }
        Ok(parsed)
    };
    by_kind.get(&*K::kind(&())).into_iter().flatten().map(parse).collect()
}

/// Whether a read that can be done without was permitted.
fn is_allowed(outcome: Result<(), CallError>) -> Result<bool, CallError> {
    match outcome {
        Err(error) if error.code() == Some(403) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
