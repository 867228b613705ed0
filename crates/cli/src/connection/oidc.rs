//! Renewing the token of the `oidc` auth-provider.
//!
//! kube renews one in memory only. Where a refresh token is good for one use, that spends the one in the kubeconfig,
//! and logs kubectl out. So kubectl, which stores the new tokens, goes first.

use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use kube::Config;
use serde_json::Value;

use super::{Connection, within};

/// How many seconds before its end both kubectl and kube give a token up.
const MARGIN: i64 = 10;

pub fn has_expired(config: &Config) -> bool {
    let provider = config.auth_info.auth_provider.as_ref().filter(|provider| provider.name == "oidc");
    let end = |token: &String| {
        let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
        serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_f64()
    };
    let soon = (Timestamp::now().as_second() + MARGIN) as f64;
    provider.is_some_and(|provider| provider.config.get("id-token").and_then(end).is_none_or(|end| end <= soon))
}

/// Has kubectl make a call. If that renews nothing, kube tries, and says why it cannot.
pub async fn renew(connection: &Connection) {
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["get", "--raw", "/version"]).stdin(Stdio::null());
    kubectl.arg(format!("--request-timeout={}ms", connection.request_timeout.as_millis()));
    if let Some(file) = &connection.kubeconfig {
        kubectl.arg("--kubeconfig").arg(file);
    }
    if let Some(context) = &connection.context {
        kubectl.arg("--context").arg(context);
    }
    within(connection.request_timeout, tokio::task::spawn_blocking(move || kubectl.output())).await;
}
