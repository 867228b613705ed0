//! Reaching a cluster as kubectl does, with a deadline on every call.

pub mod flink;
mod kubeconfig;
pub mod log;
mod oidc;
mod proxy;

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::client::AuthError;
use kube::{Api, Config, Resource};
use serde::de::DeserializeOwned;

use self::proxy::Proxy;

const PAGE: u32 = 500;

/// Which cluster, and which namespace of it.
#[derive(clap::Args, Clone)]
pub struct Connection {
    /// The namespace [default: the context's]
    #[arg(short, long, value_parser = name)]
    pub namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// How long to wait for each answer of the API server; 0 for ever
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    request_timeout: Duration,
}

/// A connection for a command that can span namespaces.
#[derive(clap::Args)]
pub struct Scope {
    #[command(flatten)]
    pub connection: Connection,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}

impl Scope {
    /// The namespace in force, or none for all of them.
    pub fn namespace<'a>(&self, client: &'a Client) -> Option<&'a str> {
        (!self.all_namespaces).then_some(&client.namespace)
    }
}

impl Connection {
    /// Reads the kubeconfig, and renews its token if need be.
    pub async fn client(&self) -> Result<Client> {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small and easy to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (mut config, mut proxy) = self.config()?;
        if oidc::has_expired(&config) {
            oidc::renew(self).await;
            (config, proxy) = self.config()?;
        }
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let mut server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        server.extend(proxy.as_ref().map(|proxy| format!(" (through the proxy {proxy})")));
        // Retries would hide the server's answer until the deadline.
        config.default_retry = false;
        let kube = match proxy {
            Some(proxy) => proxy.client(config),
            None => kube::Client::try_from(config).map_err(Into::into),
        };
        let kube = kube.with_context(|| format!("cannot set up a client for {server}"))?;
        Ok(Client { kube, namespace, server, deadline: self.request_timeout })
    }

    fn config(&self) -> Result<(Config, Option<Proxy>)> {
        let chosen = self.kubeconfig.is_some() || self.context.is_some() || std::env::var_os("KUBECONFIG").is_some();
        // kube's errors quote their own causes.
        let config = match kubeconfig::read(self.kubeconfig.as_deref()).map_err(|error| anyhow!("{error}")) {
            Ok(file) => kubeconfig::resolve(file, self.context.as_deref()),
            // A pod's own cluster never stands in for one that the user named.
            Err(error) if chosen => Err(error),
            Err(error) => Config::incluster().map(|config| (config, None)).map_err(|_| error),
        };
        config.map_err(|error| anyhow!("no cluster to use: {error:#}; check --kubeconfig and --context"))
    }
}

/// Why a call failed, in words for the user.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("the cluster at {server} did not answer in {deadline:?}; --request-timeout allows longer")]
    Timeout { server: String, deadline: Duration },
    #[error("cannot reach the cluster at {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("the cluster at {server} did not accept your credentials; log in again")]
    Unauthorized { server: String },
    #[error("cannot renew your OIDC token: {0}; log in again")]
    Expired(String),
    #[error(
        "the cluster at {server} serves a CA's certificate as its own, which kubectl accepts and Weir does not; \
         give the API server a certificate that is issued by that CA, and is not a CA itself"
    )]
    ServedCa { server: String },
    #[error("the cluster has no {0}; install the CRDs with: kubectl weir crds | kubectl apply --server-side -f -")]
    NoCrd(String),
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("cannot read the cluster's answer: {0}")]
    Unreadable(String),
}

impl CallError {
    fn unanswered(server: String, error: &anyhow::Error) -> Self {
        let cause = error.root_cause().to_string();
        if error.chain().any(|cause| matches!(cause.downcast_ref(), Some(AuthError::Oidc(_)))) {
            Self::Expired(cause)
        } else if cause.contains("CaUsedAsEndEntity") {
            Self::ServedCa { server }
        } else {
            Self::Unreachable { server, cause }
        }
    }

    /// Whether trying again may help.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Timeout { .. } | Self::Unreachable { .. }) || matches!(self.code(), Some(429 | 500..))
    }

    /// The HTTP status, if the API server refused the call.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }
}

/// A kind that lives in namespaces.
pub trait Namespaced:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + Debug
{
}

impl<K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + Debug> Namespaced
    for K
{
}

#[derive(Clone)]
pub struct Client {
    /// Pass each call through [`Client::call`].
    pub kube: kube::Client,
    /// From `-n`, or else the context.
    pub namespace: String,
    server: String,
    deadline: Duration,
}

impl Client {
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// Puts the deadline on a call.
    pub async fn call<T>(&self, call: impl Future<Output = kube::Result<T>>) -> Result<T, CallError> {
        let server = || self.server.clone();
        let answer = within(self.deadline, call).await;
        answer.ok_or_else(|| CallError::Timeout { server: server(), deadline: self.deadline })?.map_err(|error| {
            match error {
                kube::Error::Api(status) if status.code == 401 => CallError::Unauthorized { server: server() },
                kube::Error::Api(status) => CallError::Refused { code: status.code, message: status.message },
                kube::Error::SerdeError(error) => CallError::Unreadable(error.to_string()),
                other => CallError::unanswered(server(), &other.into()),
            }
        })
    }

    /// A kind in one namespace, or in all.
    pub fn api<K: Namespaced>(&self, namespace: Option<&str>) -> Api<K> {
        match namespace {
            Some(namespace) => Api::namespaced(self.kube.clone(), namespace),
            None => Api::all(self.kube.clone()),
        }
    }

    /// One object, if it and its CRD exist.
    pub async fn get<K: Namespaced>(&self, namespace: &str, name: &str) -> Result<Option<K>, CallError> {
        match self.call(self.api::<K>(Some(namespace)).get(name)).await {
            Err(error) if error.code() == Some(404) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Every object that matches, a page at a time.
    pub async fn list<K: Namespaced>(&self, namespace: Option<&str>, filter: &ListParams) -> Result<Vec<K>, CallError> {
        let (api, mut filter, mut objects) = (self.api::<K>(namespace), filter.clone().limit(PAGE), Vec::new());
        loop {
            let page = self.call(api.list(&filter)).await.map_err(|error| match error.code() {
                Some(404) => CallError::NoCrd(K::plural(&()).into_owned()),
                _ => error,
            })?;
            objects.extend(page.items);
            filter.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if filter.continue_token.is_none() {
                return Ok(objects);
            }
        }
    }
}

/// The outcome, unless it takes longer than `limit`. As in kubectl, zero is no limit.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    if limit.is_zero() { Some(work.await) } else { tokio::time::timeout(limit, work).await.ok() }
}

/// Reads a duration as kubectl does: `90s`, `1h30m`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let duration = text.parse().ok().map(Duration::from_secs).or_else(with_unit);
    duration.ok_or_else(|| "expected a duration such as 30s, 5m or 1h".into())
}

/// Admits only what Kubernetes admits as a name, since names go into URLs.
pub fn name(text: &str) -> Result<String, String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if text.starts_with(plain) && text.chars().all(|c| plain(c) || c == '-' || c == '.') {
        return Ok(text.into());
    }
    Err("a name has only lower-case letters, digits, '-' and '.', and starts with a letter or digit".into())
}
