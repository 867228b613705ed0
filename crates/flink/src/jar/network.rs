//! What a download takes from its surroundings, so that tests can replace it.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use rustls::{ClientConfig, RootCertStore};
use tokio::sync::OnceCell;
use weir_core::jar::restriction;

use super::FetchError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The longest silence in a download.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

type Resolve = dyn Fn(String, u16) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>> + Send + Sync;
type Judge = dyn Fn(SocketAddr) -> Option<&'static str> + Send + Sync;

pub(super) struct Network {
    pub resolve: Box<Resolve>,
    /// Why the host guard refuses an address, if it does.
    pub judge: Box<Judge>,
    /// The system's, unless set before the first use.
    pub roots: OnceCell<Arc<RootCertStore>>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            resolve: Box::new(|host, port| {
                Box::pin(async move { Ok(tokio::net::lookup_host((host, port)).await?.collect()) })
            }),
            judge: Box::new(|address| restriction(address.ip())),
            roots: OnceCell::new(),
        }
    }
}

impl Network {
    pub async fn tls(&self) -> Result<ClientConfig, FetchError> {
        let load = async || {
            let found = tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await;
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(found.map(|found| found.certs).unwrap_or_default());
            Arc::new(roots)
        };
        let roots = self.roots.get_or_init(load).await.clone();
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small and easy to build")]
        let provider = rustls::crypto::ring::default_provider();
        let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| FetchError::Other(error.to_string()))?;
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

/// A client that follows no redirect, and keeps no connection beyond its request. `socket_timeout` replaces the limits
/// on connecting and on silence; as in Java, zero means none.
pub(super) fn client(tls: ClientConfig, socket_timeout: Option<Duration>) -> ClientBuilder {
    let client = ClientBuilder::new()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("weir/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .pool_max_idle_per_host(0);
    match socket_timeout {
        None => client.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT),
        Some(Duration::ZERO) => client,
        Some(timeout) => client.connect_timeout(timeout).read_timeout(timeout),
    }
}

/// The innermost error. Those around it quote the whole URL.
pub(super) fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error)
}
