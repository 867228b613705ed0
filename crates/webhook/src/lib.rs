//! The admission webhook: it refuses Flink resources that cannot work, before Kubernetes stores them.

mod admission;
mod clients;
mod eviction;
mod informers;
mod injection;
mod installation;
mod options;
mod registration;
mod server;
#[cfg(test)]
mod tests;
mod tls;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;
use weir_api::{FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::OperatorConfig;
use weir_lifecycle::Stack;
use weir_runtime::{Health, Namespaces, Settings, Watches};

use crate::admission::Admission;
use crate::eviction::Evictions;
use crate::informers::Informers;
use crate::injection::Injection;
use crate::installation::Installation;
pub use crate::options::Options;
use crate::registration::{Registration, Wanted};
use crate::server::{Drain, Server};
use crate::tls::{CertificateSecret, PemFiles, Serving};

/// Starts the webhook, pushing each part on the stack as it comes up.
pub async fn start(stack: &mut Stack, options: Options) -> anyhow::Result<()> {
    let settings = Settings::from_env()?;
    let (config, namespaces) = (settings.config(), settings.namespaces());
    let (health, at_start) = (Health::default(), config.borrow().clone());
    health.serve(stack, &at_start).await?;
    settings.reload(stack);

    let listener = weir_runtime::listen(options.port).await?;
    let client = weir_runtime::connect().await?;
    let installation = options::installation(&client);
    Webhook { options, installation, client, config, namespaces }.serve(stack, listener).await?;
    health.started();
    Ok(())
}

/// Everything that the webhook takes from its process's environment.
struct Webhook {
    options: Options,
    installation: Installation,
    client: kube::Client,
    config: watch::Receiver<Arc<OperatorConfig>>,
    namespaces: watch::Receiver<Namespaces>,
}

impl Webhook {
    async fn serve(self, stack: &mut Stack, listener: TcpListener) -> anyhow::Result<()> {
        let Self { options, installation, client, config, namespaces } = self;
        let supervisor = stack.supervisor();

        let watched = namespaces.borrow().clone();
        weir_runtime::require_kind::<FlinkDeployment>(&client, &watched).await?;
        weir_runtime::require_kind::<FlinkSessionJob>(&client, &watched).await?;
        // Admission works without them, so the webhook starts. It then holds no eviction, and omits one warning.
        let has_snapshots = weir_runtime::has_kind::<FlinkStateSnapshot>(&client, &watched).await?;
        if !has_snapshots {
            tracing::warn!("the FlinkStateSnapshot CRD is not installed, so none is watched until a restart");
        }
        let watches = Watches::new(client.clone(), namespaces.clone(), supervisor.clone());
        let informers = stack.push("informers", Informers::start(&watches, client.clone(), has_snapshots));
        let (lookup, listed) = (informers.lookup(), informers.listed());
        listed.await;

        let serving = Arc::new(Serving::default());
        if let Some((certificate, key)) = options.tls_cert.zip(options.tls_key) {
            upkeep::start(stack, "certificate", PemFiles { certificate, key, serving: serving.clone() }).await?;
        } else {
            let secret = CertificateSecret::new(&client, installation.clone(), serving.clone());
            upkeep::start(stack, "certificate", secret).await?;
        }

        tracing::info!("webhook server listens on {}", listener.local_addr()?);
        let evictions = options.review_evictions.then(|| Evictions { client: client.clone(), lookup: lookup.clone() });
        let server = Server::new(serving.clone().acceptor()?, Admission { config, lookup, evictions });
        let serve = |stop| server.clone().serve(listener, stop);
        stack.push("webhook server", supervisor.spawn("webhook server", serve));
        if options.drain_seconds > 0 {
            stack.push("drain", Drain { server, time: Duration::from_secs(options.drain_seconds) });
        }

        // Last, so that requests are sent here only while the server answers.
        let wanted = Wanted {
            validator: !options.no_validator,
            mutator: !options.no_mutator,
            evictions: options.review_evictions,
            fails_open: options.fail_open,
        };
        if let Some(name) = options.inject_into {
            upkeep::start(stack, "CA injection", Injection { client, installation, name, wanted, serving }).await?;
        } else if !options.no_register {
            let registration = Registration::new(client, installation, wanted, serving, namespaces);
            upkeep::start(stack, "registration", registration).await?;
        }
        Ok(())
    }
}
