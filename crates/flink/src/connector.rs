//! Opens one connection to a JobManager.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use weir_core::flink::RestError;

use crate::tls;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// A cluster's REST Service.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub host: Arc<str>,
    pub port: u16,
    /// One of its pods, to connect to instead. Requests and TLS still name the Service.
    pub pod: Option<SocketAddr>,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

pub(crate) struct Connector {
    /// Where to connect instead of the target.
    address: Option<SocketAddr>,
    tls: Option<Arc<tls::Client>>,
}

impl Connector {
    pub(crate) fn new(address: Option<SocketAddr>, tls: Option<tls::Settings>) -> Self {
        Self { address, tls: tls.map(|settings| Arc::new(tls::Client::new(settings))) }
    }

    pub(crate) async fn connect(&self, target: &Target) -> Result<Box<dyn Stream>, RestError> {
        let unreachable = |error: io::Error| {
            let pod = target.pod.map(|pod| format!(" at {pod}")).unwrap_or_default();
            RestError::Unreachable(format!("cannot connect to {target}{pod}: {error}"))
        };
        let tcp = match target.pod.or(self.address) {
            Some(address) => TcpStream::connect(address).await,
            None => TcpStream::connect((&*target.host, target.port)).await,
        };
        let tcp = tcp.map_err(unreachable)?;
        tcp.set_nodelay(true).map_err(unreachable)?;
        Ok(match &self.tls {
            Some(tls) => Box::new(tls.clone().handshake(&target.host, tcp).await?),
            None => Box::new(tcp),
        })
    }
}
