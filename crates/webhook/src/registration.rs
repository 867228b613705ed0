//! The webhook configurations that send requests here.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::Arc;

use anyhow::Context;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::rbac::v1::ClusterRole;
use kube::api::{DeleteParams, Preconditions};
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_runtime::Namespaces;

use crate::admission::{CANARY_LABEL, Route, SESSION_LABEL};
use crate::installation::{Installation, Owner};
use crate::tls::Serving;
use crate::upkeep::{PeriodicTask, converge, plain};

/// Without this, AKS adds terms to each `namespaceSelector`, and we would take turns at rewriting it.
const AKS_OPT_OUT: &str = "admissions.enforcer/disabled";

/// Which configurations should exist.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub validator: bool,
    pub mutator: bool,
    pub evictions: bool,
    pub fails_open: bool,
}

pub(crate) struct Registration {
    client: Client,
    installation: Installation,
    wanted: Wanted,
    serving: Arc<Serving>,
    namespaces: watch::Receiver<Namespaces>,
    role: Owner,
    deployment: Owner,
}

impl Registration {
    pub fn new(
        client: Client,
        installation: Installation,
        wanted: Wanted,
        serving: Arc<Serving>,
        namespaces: watch::Receiver<Namespaces>,
    ) -> Self {
        Self { client, installation, wanted, serving, namespaces, role: Owner::default(), deployment: Owner::default() }
    }

    /// One entry of a configuration. It spells out every default, so that what is stored compares equal to it.
    ///
    /// The API server itself admits updates that leave the spec alone, unless they change the label `key`. So
    /// finalizers can be removed even while no replica is running.
    fn webhook(&self, name: &str, route: Route, resources: &[Cow<'_, str>], key: &str) -> Value {
        let Installation { namespace, name: service, .. } = &self.installation;
        let selector = match &*self.namespaces.borrow() {
            Namespaces::All => json!({}),
            Namespaces::Only(namespaces) => json!({
                "matchExpressions": [{ "key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces }]
            }),
        };
        let changed = "oldObject == null || has(object.spec) != has(oldObject.spec) \
                       || (has(object.spec) && object.spec != oldObject.spec)";
        let also = format!("{} != {}", label("object", key), label("oldObject", key));
        let group = FlinkDeployment::group(&());
        json!({
            "name": format!("{name}.{group}"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": {
                "caBundle": ByteString(self.serving.bundle()),
                "service": { "namespace": namespace, "name": service, "port": 443, "path": route.path() },
            },
            "rules": [{
                "apiGroups": [group],
                "apiVersions": ["*"],
                "resources": resources,
                "operations": ["CREATE", "UPDATE"],
                "scope": "Namespaced",
            }],
            "matchConditions": [{ "name": "needs-review", "expression": format!("{changed} || {also}") }],
            "namespaceSelector": selector,
            "objectSelector": {},
            "matchPolicy": "Equivalent",
            "failurePolicy": if self.wanted.fails_open { "Ignore" } else { "Fail" },
            "sideEffects": "None",
            "timeoutSeconds": 10,
        })
    }

    /// The entry for deletions. Only a protected resource's is sent here, so others go on while no replica is running.
    fn protection_webhook(&self) -> Value {
        let kinds = [FlinkDeployment::plural(&()), FlinkSessionJob::plural(&()), FlinkBlueGreenDeployment::plural(&())];
        let mut webhook = self.webhook("protectionwebhook", Route::Validate, &kinds, "");
        let (all, key) = ("oldObject.metadata.annotations", weir_core::protection::ANNOTATION);
        let expression = format!("has({all}) && '{key}' in {all} && {all}['{key}'] != 'false'");
        webhook["rules"][0]["operations"] = json!(["DELETE"]);
        webhook["matchConditions"] = json!([{ "name": "is-protected", "expression": expression }]);
        webhook["failurePolicy"] = "Fail".into();
        webhook
    }

    /// The entry for evictions. These have no labels to select by, so it goes by the name that a Flink pod would have.
    fn eviction_webhook(&self) -> Value {
        let mut webhook = self.webhook("evictionwebhook", Route::Validate, &["pods/eviction".into()], "");
        let expression = "request.namespace != 'kube-system' \
                          && request.name.matches('-taskmanager-|-[a-z0-9]{5,10}-[a-z0-9]{5}$')";
        (webhook["rules"][0]["apiGroups"], webhook["rules"][0]["operations"]) = (json!([""]), json!(["CREATE"]));
        webhook["matchConditions"] = json!([{ "name": "may-be-flink", "expression": expression }]);
        (webhook["failurePolicy"], webhook["sideEffects"]) = ("Ignore".into(), "NoneOnDryRun".into());
        webhook
    }

    fn deployments(&self) -> Api<Deployment> {
        Api::namespaced(self.client.clone(), &self.installation.namespace)
    }

    /// Whether no replica will follow this one. A rolling update or an eviction leaves the Deployment wanting some.
    async fn is_last(&self) -> kube::Result<bool> {
        Ok(match self.deployments().get_opt(&self.installation.name).await? {
            None => self.deployment.is_known(),
            Some(deployment) => deployment.metadata.deletion_timestamp.is_some() || deployment.spec.replicas == Some(0),
        })
    }

    async fn keep<K>(&self, wanted: bool, fill: impl Fn(&mut K) -> serde_json::Result<()>) -> anyhow::Result<()>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned,
    {
        let (kind, name) = (K::kind(&()), self.installation.cluster_name());
        if !wanted {
            let removed = unless_uninstalled(self.remove::<K>().await);
            return removed.map_err(plain).with_context(|| format!("cannot remove the {kind} {name}"));
        }
        let edit = |configuration: &mut K| {
            fill(configuration)?;
            configuration.annotations_mut().insert(AKS_OPT_OUT.into(), "true".into());
            self.installation.claim(configuration.meta_mut(), &self.role)
        };
        let kept = converge(&Api::all(self.client.clone()), &name, edit).await;
        kept.map(drop).with_context(|| format!("cannot register the {kind} {name}"))
    }

    async fn remove<K>(&self) -> kube::Result<()>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        let (api, name) = (Api::<K>::all(self.client.clone()), self.installation.cluster_name());
        if let Some(ours) = api.get_opt(&name).await?.filter(|found| self.installation.made(found.meta())) {
            let seen = Preconditions { uid: ours.uid(), resource_version: None };
            api.delete(&name, &DeleteParams::default().preconditions(seen)).await?;
            tracing::info!("removed the {} {name}", K::kind(&()));
        }
        Ok(())
    }
}

impl PeriodicTask for Registration {
    async fn run(&mut self) -> anyhow::Result<()> {
        let name = self.installation.cluster_name();
        self.role.refresh(&Api::<ClusterRole>::all(self.client.clone()), &name).await?;
        self.deployment.refresh(&self.deployments(), &self.installation.name).await?;

        let validated = [
            FlinkDeployment::plural(&()),
            FlinkSessionJob::plural(&()),
            FlinkStateSnapshot::plural(&()),
            FlinkBlueGreenDeployment::plural(&()),
        ];
        let validator = self.webhook("validationwebhook", Route::Validate, &validated, CANARY_LABEL);
        let evictions = self.wanted.evictions.then(|| self.eviction_webhook());
        let webhooks = Value::from_iter([validator, self.protection_webhook()].into_iter().chain(evictions));
        self.keep::<ValidatingWebhookConfiguration>(self.wanted.validator, |configuration| {
            serde_json::from_value(webhooks.clone()).map(|webhooks| configuration.webhooks = webhooks)
        })
        .await?;

        let mut mutator =
            self.webhook("mutationwebhook", Route::Mutate, &[FlinkSessionJob::plural(&())], SESSION_LABEL);
        mutator["reinvocationPolicy"] = "Never".into();
        self.keep::<MutatingWebhookConfiguration>(self.wanted.mutator, |configuration| {
            serde_json::from_value(mutator.clone()).map(|webhook| configuration.webhooks = Some(vec![webhook]))
        })
        .await
    }

    /// With no replica to answer, the configurations would block every Flink resource in the cluster.
    async fn finish(&mut self) -> anyhow::Result<()> {
        if !unless_uninstalled(self.is_last().await)
            .map_err(plain)
            .context("cannot tell whether this is the last replica")?
        {
            return Ok(());
        }
        let validating = unless_uninstalled(self.remove::<ValidatingWebhookConfiguration>().await);
        let mutating = unless_uninstalled(self.remove::<MutatingWebhookConfiguration>().await);
        validating.and(mutating).map_err(plain).context("cannot remove the webhook configurations")
    }
}

/// An uninstall may have taken the objects or our permissions first. Garbage collection then does the rest.
fn unless_uninstalled<T: Default>(result: kube::Result<T>) -> kube::Result<T> {
    match result {
        Err(kube::Error::Api(status)) if matches!(status.code, 401 | 403 | 404) => Ok(T::default()),
        other => other,
    }
}

/// A CEL expression for a label's value, empty if it is absent.
fn label(object: &str, key: &str) -> String {
    let labels = format!("{object}.metadata.labels");
    format!("(has({labels}) && '{key}' in {labels} ? {labels}['{key}'] : '')")
}
