//! The control plane's certificate, its users and their kubeconfigs.

use std::fs;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::json;

pub(super) const ADMIN: &str = "admin";
pub(super) const OPERATOR: &str = "operator";

/// Writes tls.crt, tls.key, tokens.csv, and a kubeconfig named after each user.
pub(super) fn write(folder: &Path) -> Result<()> {
    let (mut authority, authority_key) = (CertificateParams::default(), KeyPair::generate()?);
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "envtest");
    let trusted = BASE64_STANDARD.encode(authority.self_signed(&authority_key)?.pem());
    let (server, key) = (CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?, KeyPair::generate()?);
    fs::write(folder.join("tls.crt"), server.signed_by(&key, &Issuer::new(authority, authority_key))?.pem())?;
    fs::write(folder.join("tls.key"), key.serialize_pem())?;

    let mut tokens = String::new();
    // The operator's group gets it the share of the API server that a pod has.
    for (user, group) in [(ADMIN, "system:masters"), (OPERATOR, "system:serviceaccounts")] {
        let token = format!("{:032x}", fastrand::u128(..));
        tokens += &format!("{token},{user},{user},{group}\n");
        let cluster = json!({ "server": "https://127.0.0.1:6443", "certificate-authority-data": trusted });
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "envtest", "cluster": cluster }],
            "users": [{ "name": user, "user": { "token": token } }],
            "contexts": [{ "name": "envtest", "context": { "cluster": "envtest", "user": user, "namespace": crate::NAMESPACE } }],
            "current-context": "envtest",
        });
        fs::write(folder.join(user), kubeconfig.to_string())?;
    }
    Ok(fs::write(folder.join("tokens.csv"), tokens)?)
}
