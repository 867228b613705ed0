//! The cluster and the user that a kubeconfig names.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use kube::Config;
use kube::config::{ExecAuthCluster, Kubeconfig, KubeconfigError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use super::proxy::Proxy;

/// Reads `file`, or else `$KUBECONFIG` or the default. As in kubectl, not every file of a list need exist.
pub fn read(file: Option<&Path>) -> Result<Kubeconfig, KubeconfigError> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let present: Vec<PathBuf> = env::split_paths(&listed).filter(|path| path.exists()).collect();
    match file {
        Some(file) => Kubeconfig::read_from(file),
        None if present.is_empty() => Kubeconfig::read(),
        None => present.iter().try_fold(Kubeconfig::default(), |all, path| all.merge(Kubeconfig::read_from(path)?)),
    }
}

/// What `Config::from_custom_kubeconfig` does, which cannot be kept from failing on a `NO_PROXY` that kubectl takes.
pub fn resolve(file: Kubeconfig, context: Option<&str>) -> Result<(Config, Option<Proxy>)> {
    let name = context.or(file.current_context.as_deref()).context("the kubeconfig has no current context")?;
    let context = file.contexts.into_iter().find(|it| it.name == name).and_then(|it| it.context);
    let context = context.with_context(|| format!("the kubeconfig has no context {name}"))?;
    let cluster = file.clusters.into_iter().find(|it| it.name == context.cluster).and_then(|it| it.cluster);
    let cluster = cluster.with_context(|| format!("the kubeconfig has no cluster {}", context.cluster))?;
    let user = file.auth_infos.into_iter().find(|it| Some(&it.name) == context.user.as_ref());

    let server = cluster.server.as_deref().unwrap_or_default();
    let url = Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.with_context(|| format!("the server of the cluster {} must be an https:// address", context.cluster))?;
    let proxy = Proxy::choose(&url, cluster.proxy_url.as_deref(), |name| env::var(name).ok())?;
    // This has the CA's certificates, whether they are in the kubeconfig or beside it. Its errors quote their causes.
    let loaded = ExecAuthCluster::try_from(&cluster).map_err(|error| anyhow!("{error}"))?;
    let certificates = |pem: &Vec<u8>| CertificateDer::pem_slice_iter(pem).map(|der| Ok(der?.to_vec())).collect();
    let roots: Option<Result<_>> = loaded.certificate_authority_data.as_ref().map(certificates);

    let mut config = Config::new(server.parse()?);
    config.default_namespace = context.namespace.filter(|name| !name.is_empty()).unwrap_or(config.default_namespace);
    config.root_cert = roots.transpose().context("the certificate-authority is not PEM")?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = cluster.tls_server_name;
    config.auth_info = user.and_then(|it| it.auth_info).unwrap_or_default();
    if let Some(exec) = config.auth_info.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(loaded);
    }
    if let Some(provider) = config.auth_info.auth_provider.as_mut().filter(|provider| provider.name == "oidc") {
        // A public client has none, and kube insists on one.
        provider.config.entry("client-secret".into()).or_default();
    }
    Ok((config, proxy))
}
