//! Configurations that the chart owns, which get nothing from here but the CA.

use std::fmt::Debug;
use std::sync::Arc;

use anyhow::Context;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration, WebhookClientConfig,
};
use kube::{Api, Client, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::installation::Installation;
use crate::registration::Wanted;
use crate::tls::Serving;
use crate::upkeep::{PeriodicTask, converge, plain};

pub(crate) struct Injection {
    pub client: Client,
    pub installation: Installation,
    /// The name of both configurations.
    pub name: String,
    pub wanted: Wanted,
    pub serving: Arc<Serving>,
}

impl Injection {
    async fn fill<K>(&self, targets: fn(&mut K) -> Vec<&mut WebhookClientConfig>) -> anyhow::Result<()>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned,
    {
        let (api, kind, name) = (Api::<K>::all(self.client.clone()), K::kind(&()), &self.name);
        let failed = || format!("cannot put the CA in the {kind} {name}");
        // It may not have been applied yet, or have been deleted to let resources through.
        if api.get_opt(name).await.map_err(plain).with_context(failed)?.is_none() {
            tracing::warn!("there is no {kind} {name}, so no request comes here; apply the chart again");
            return Ok(());
        }
        let edit = |configuration: &mut K| {
            anyhow::ensure!(configuration.meta().uid.is_some(), "it has just been deleted");
            for target in targets(configuration).into_iter().filter(|target| self.leads_here(target)) {
                target.ca_bundle = Some(ByteString(self.serving.bundle()));
            }
            Ok(())
        };
        converge(&api, name, edit).await.map(drop).with_context(failed)
    }

    fn leads_here(&self, target: &WebhookClientConfig) -> bool {
        let Installation { namespace, name, .. } = &self.installation;
        target.service.as_ref().is_some_and(|service| (&service.namespace, &service.name) == (namespace, name))
    }
}

impl PeriodicTask for Injection {
    async fn run(&mut self) -> anyhow::Result<()> {
        if self.wanted.validator {
            self.fill::<ValidatingWebhookConfiguration>(|configuration| {
                configuration.webhooks.iter_mut().flatten().map(|webhook| &mut webhook.client_config).collect()
            })
            .await?;
        }
        if self.wanted.mutator {
            self.fill::<MutatingWebhookConfiguration>(|configuration| {
                configuration.webhooks.iter_mut().flatten().map(|webhook| &mut webhook.client_config).collect()
            })
            .await?;
        }
        Ok(())
    }
}
