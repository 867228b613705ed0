//! The proxy that kubectl would use. kube's own choice differs: in `NO_PROXY` a domain does not cover its subdomains and
//! a stray comma is fatal, and `NO_PROXY` overrides the kubeconfig.

use std::fmt;
use std::net::IpAddr;

use anyhow::{Result, anyhow};
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::rt::TokioExecutor;
use ipnet::IpNet;
use kube::Config;
use kube::client::{Body, ConfigExt};
use percent_encoding::percent_decode_str;
use tower::{BoxError, ServiceBuilder};
use url::{Host, Url};

const SOCKS_PORT: u16 = 1080;

/// It displays without its credentials.
pub struct Proxy(Url);

impl Proxy {
    /// `configured` is the kubeconfig's `proxy-url`, and `variable` reads the environment.
    pub fn choose(
        server: &Url,
        configured: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>> {
        if let Some(text) = configured.filter(|text| !text.is_empty()) {
            return Self::parse(text, "the kubeconfig's proxy-url").map(Some);
        }
        let set = |name: &str| variable(name).filter(|value| !value.is_empty());
        let either = |name: &str| set(name).or_else(|| set(&name.to_lowercase()));
        let exceptions = either("NO_PROXY").unwrap_or_default().to_lowercase();
        if is_local(server) || exceptions.split(',').any(|entry| exempts(entry.trim(), server)) {
            return Ok(None);
        }
        let name = if server.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        either(name).map(|text| Self::parse(&text, name)).transpose()
    }

    /// The error does not quote `text`, which may hold a password.
    fn parse(text: &str, source: &str) -> Result<Self> {
        let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") }).ok();
        let url = url.filter(|url| url.has_host() && matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h"));
        let mut url = url.ok_or_else(|| anyhow!("{source} must be an http://, https:// or socks5:// address"))?;
        let _ = url.set_port(url.port_or_known_default().or(Some(SOCKS_PORT)));
        Ok(Self(url))
    }

    /// A client that goes through this proxy.
    pub fn client(&self, mut config: Config) -> Result<kube::Client> {
        let (url, address) = (&self.0, self.0.as_str().parse::<Uri>()?);
        if !url.scheme().starts_with("socks") || url.username().is_empty() {
            config.proxy_url = Some(address);
            return Ok(config.try_into()?);
        }
        // kube gives a SOCKS proxy no credentials.
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        let socks =
            SocksV5::new(address, tcp).with_auth(decoded(url.username()), decoded(url.password().unwrap_or("")));
        let connector = config.rustls_https_connector_with_connector(socks)?;
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(BoxError::from)
            .service(hyper_util::client::legacy::Builder::new(TokioExecutor::new()).build::<_, Body>(connector));
        Ok(kube::Client::new(service, config.default_namespace))
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[url::Position::BeforeHost..url::Position::AfterPort])
    }
}

fn address(server: &Url) -> Option<IpAddr> {
    match server.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

fn is_local(server: &Url) -> bool {
    server.domain() == Some("localhost") || address(server).is_some_and(|address| address.is_loopback())
}

/// Whether one entry of `NO_PROXY` covers the server.
fn exempts(entry: &str, server: &Url) -> bool {
    if let Ok(range) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address(server).is_some_and(|address| range.contains(&address));
    }
    let port = format!(":{}", server.port_or_known_default().unwrap_or_default());
    let host = entry.strip_suffix(&port).unwrap_or(entry);
    let parent = host.strip_prefix("*.").or(host.strip_prefix('.')).unwrap_or(host);
    entry == "*"
        || server.host_str() == Some(host)
        || !parent.is_empty() && server.domain().is_some_and(|name| name.ends_with(&format!(".{parent}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, configured: Option<&str>, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|(it, _)| *it == name).map(|(_, value)| value.to_string());
        Proxy::choose(&server.parse().unwrap(), configured, variable).unwrap().map(|proxy| proxy.to_string())
    }

    #[test]
    fn no_proxy_means_what_it_does_to_kubectl() {
        for (server, direct, proxied) in [
            (
                "api.corp.test:6443",
                "* a,* corp.test .corp.test *.corp.test API.Corp.Test corp.test:6443 ,a,,corp.test, a/b,corp.test",
                ", . orp.test .api.corp.test *.api.corp.test corp.test:443 api.* 192.0.2.0/24",
            ),
            ("api.corp.test", "api.corp.test:443", "api.corp.test:80"),
            ("192.0.2.5:6443", "192.0.2.5 192.0.2.5:6443 192.0.2.0/24", "192.0.2.5:443 192.0.2.8/29 .2.5 192.0.2.*"),
            ("[2001:db8::5]:6443", "2001:db8::5 [2001:db8::5]:6443 2001:db8::/32", "2001:db8::6 0.0.0.0/0"),
            ("localhost:6443", "a", ""),
            ("127.0.0.2", "a", ""),
            ("[::1]", "a", ""),
        ] {
            let is_direct = |list| {
                let variables = [("HTTPS_PROXY", "proxy.test:3128"), ("no_proxy", list)];
                chosen(&format!("https://{server}"), None, &variables).is_none()
            };
            direct.split_whitespace().for_each(|list| assert!(is_direct(list), "{server} {list}"));
            proxied.split_whitespace().for_each(|list| assert!(!is_direct(list), "{server} {list}"));
        }
    }

    #[test]
    fn the_kubeconfig_comes_first_and_then_the_variable_for_the_scheme() {
        let variables = [("HTTPS_PROXY", ""), ("https_proxy", "me:secret@a:1"), ("HTTP_PROXY", "socks5://b")];
        assert_eq!(chosen("https://api.test", None, &variables).unwrap(), "http://a:1");
        assert_eq!(chosen("http://api.test", Some(""), &variables).unwrap(), "socks5://b:1080");
        assert_eq!(chosen("https://api.test", None, &[("HTTP_PROXY", "a"), ("ALL_PROXY", "a")]), None);
        assert_eq!(chosen("https://localhost", Some("https://c"), &[("NO_PROXY", "*")]).unwrap(), "https://c");
    }
}
