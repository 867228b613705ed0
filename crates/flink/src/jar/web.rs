//! Downloads over HTTP, behind the host guard.

use std::net::SocketAddr;

use futures::stream;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use reqwest::Response;
use tokio::fs::File;
use url::Url;
use weir_core::config::{FlinkConfig, settings};
use weir_core::jar::{AddressError, check_scheme, literal};

use super::network::{self, Network, root_cause};
use super::{FetchError, spool};

const MAX_REDIRECTS: usize = 10;

pub(super) async fn download(
    network: &Network,
    mut url: Url,
    job: &FlinkConfig,
    operator: &FlinkConfig,
) -> Result<File, FetchError> {
    let mut headers = headers(job)?;
    for hop in 0..=MAX_REDIRECTS {
        let origin = url.origin().ascii_serialization();
        let here = |error: FetchError| match hop {
            0 => error,
            _ => FetchError::Other(format!("after a redirect to {origin}, {error}")),
        };
        let response = get(network, &url, &headers, operator).await.map_err(here)?;
        let (status, location) = (response.status(), response.headers().get(header::LOCATION));
        if status == StatusCode::OK {
            let size = response.content_length();
            let chunks = stream::try_unfold(response, |mut response| async move {
                Ok(response.chunk().await.map_err(broken)?.map(|chunk| (chunk, response)))
            });
            return spool(size, chunks, operator).await;
        }
        let Some(location) = location.filter(|_| status.is_redirection()) else {
            return Err(here(FetchError::Other(format!("the server answered {status}"))));
        };
        let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let Some(next) = next.filter(|next| matches!(next.scheme(), "https" | "http")) else {
            return Err(here(FetchError::Other("the server redirects to something other than a web address".into())));
        };
        if !may_share_headers(&url, &next) {
            headers.clear();
        }
        url = next;
    }
    Err(FetchError::Other(format!("there are more than {MAX_REDIRECTS} redirects")))
}

async fn get(
    network: &Network,
    url: &Url,
    headers: &HeaderMap,
    operator: &FlinkConfig,
) -> Result<Response, FetchError> {
    check_scheme(url.scheme(), operator)?;
    let mut client = network::client(network.tls().await?, operator.get(&settings::ARTIFACTS_HTTP_SOCKET_TIMEOUT));
    if operator.get(&settings::ARTIFACTS_DISALLOW_RESTRICTED_HOSTS) {
        // Connect only to what was judged: a second lookup, here or by a proxy, may get another answer.
        let addresses = vetted(network, url).await?;
        client = client.no_proxy().resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
    }
    client.build().map_err(broken)?.get(url.clone()).headers(headers.clone()).send().await.map_err(broken)
}

/// The host's addresses, if not one of them is restricted.
async fn vetted(network: &Network, url: &Url) -> Result<Vec<SocketAddr>, FetchError> {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let addresses = match literal(url) {
        Some(address) => vec![SocketAddr::new(address, port)],
        None => (network.resolve)(host.into(), port)
            .await
            .map_err(|error| FetchError::Other(format!("the host cannot be resolved: {error}")))?,
    };
    match addresses.iter().find_map(|address| (network.judge)(*address)) {
        Some(kind) => Err(AddressError::Restricted { kind }.into()),
        None => Ok(addresses),
    }
}

/// Within one origin, or from a host's plain port to its secure one.
fn may_share_headers(from: &Url, to: &Url) -> bool {
    let upgrade = to.scheme() == "https" && from.host() == to.host() && from.port().or(to.port()).is_none();
    upgrade || from.origin() == to.origin()
}

fn headers(job: &FlinkConfig) -> Result<HeaderMap, FetchError> {
    let key = settings::ARTIFACTS_HTTP_HEADERS;
    let entries = job.try_get(&key).map_err(|error| FetchError::Other(error.to_string()))?;
    let header = |(name, value): (String, String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| FetchError::Other(format!("{} holds a name or value that no header may have", key.name())))
    };
    entries.into_iter().flatten().map(header).collect()
}

fn broken(error: reqwest::Error) -> FetchError {
    if error.is_timeout() {
        let key = settings::ARTIFACTS_HTTP_SOCKET_TIMEOUT.name();
        return FetchError::Other(format!(
            "the server timed out; if it is only slow, raise {key} in the operator's configuration"
        ));
    }
    FetchError::Other(root_cause(&error.without_url()).to_string())
}
