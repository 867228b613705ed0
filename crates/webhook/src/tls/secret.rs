//! The Secret through which replicas agree on one CA and certificate.

use std::sync::Arc;

use anyhow::Context;
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client};

use super::Serving;
use super::authority::Credentials;
use crate::installation::{Installation, Owner};
use crate::upkeep::{PeriodicTask, converge};

pub(crate) struct CertificateSecret {
    secrets: Api<Secret>,
    deployments: Api<Deployment>,
    installation: Installation,
    owner: Owner,
    serving: Arc<Serving>,
}

impl CertificateSecret {
    pub fn new(client: &Client, installation: Installation, serving: Arc<Serving>) -> Self {
        Self {
            secrets: Api::namespaced(client.clone(), &installation.namespace),
            deployments: Api::namespaced(client.clone(), &installation.namespace),
            installation,
            owner: Owner::default(),
            serving,
        }
    }
}

impl PeriodicTask for CertificateSecret {
    async fn run(&mut self) -> anyhow::Result<()> {
        let Installation { namespace, name, .. } = &self.installation;
        self.owner.refresh(&self.deployments, name).await?;
        let name = self.installation.secret_name();
        let stored = converge(&self.secrets, &name, |secret| {
            self.installation.claim(&mut secret.metadata, &self.owner)?;
            secret.type_.get_or_insert_with(|| "kubernetes.io/tls".into());
            let data = secret.data.get_or_insert_default();
            data.extend(
                Credentials::from_secret(data).renewed(&self.installation.host(), Timestamp::now())?.to_secret(),
            );
            Ok(())
        })
        .await
        .with_context(|| format!("cannot keep the certificate in the Secret {namespace}/{name}"))?;

        let credentials = Credentials::from_secret(&stored.data.unwrap_or_default());
        self.serving.swap(&credentials.certificate, &credentials.key, Some(&credentials.authority))
    }
}
