//! Google's workload identity federation (AIP-4117), which `object_store` lacks: a token from another provider is
//! exchanged for one of Google's.
//!
//! Errors name fields and hosts, and never quote a token or a reply.

use std::path::Path;

use bytes::Bytes;
use http::{HeaderValue, Request, header, request};
use http_body_util::{BodyExt, Limited};
use object_store::client::HttpClient;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::network::root_cause;

const CLOUD_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const READ_SCOPE: &str = "https://www.googleapis.com/auth/devstorage.read_only";
const DEFAULT_LIFETIME_SECONDS: u64 = 3600;
const REPLY_LIMIT: usize = 1 << 20;
const MAX_TYPE_CHARS: usize = 40;

/// The members of `credential_source` that mark a source which Weir cannot use.
const UNSUPPORTED_SOURCES: [(&str, &str); 3] =
    [("environment_id", "AWS"), ("executable", "an executable"), ("certificate", "an X.509 certificate")];

/// A credentials file of the type `external_account`.
pub(super) struct ExternalAccount(Value);

impl ExternalAccount {
    /// `None` for a file that `object_store` reads by itself.
    pub async fn read(path: &Path) -> Result<Option<Self>, String> {
        let bytes = tokio::fs::read(path).await.map_err(|error| format!("it cannot be read: {error}"))?;
        let file: Value = serde_json::from_slice(&bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        match file["type"].as_str() {
            Some("external_account") => Ok(Some(Self(file))),
            Some("service_account" | "authorized_user") | None => Ok(None),
            Some(other) => Err(format!(
                "the type {other:.MAX_TYPE_CHARS$} is not supported; use service_account, authorized_user or \
                 external_account"
            )),
        }
    }

    /// A token that reads from Cloud Storage. Each download gets a new one, from the provider's newest.
    pub async fn access_token(&self, client: &HttpClient) -> Result<String, String> {
        if !self.0["client_id"].is_null() {
            return Err("client_id is not supported; use a provider that needs no client authentication".into());
        }
        let (audience, token_type) = (self.text("audience")?, self.text("subject_token_type")?);
        let request = Request::post(self.text("token_url")?);
        let subject_token = self.subject_token(client).await?;
        let project = self.0["workforce_pool_user_project"].as_str();
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                ("audience", audience),
                ("scope", CLOUD_SCOPE),
                ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
                ("subject_token_type", token_type),
                ("subject_token", &subject_token),
            ])
            .extend_pairs(project.map(|project| ("options", json!({ "userProject": project }).to_string())))
            .finish();
        let request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let federated = ask_for_token(client, "token_url", request, form, "access_token").await?;

        let field = "service_account_impersonation_url";
        let Some(url) = self.0[field].as_str().filter(|url| !url.is_empty()) else { return Ok(federated) };
        let lifetime = self.0["service_account_impersonation"]["token_lifetime_seconds"].as_u64();
        let lifetime = format!("{}s", lifetime.unwrap_or(DEFAULT_LIFETIME_SECONDS));
        let request = Request::post(url)
            .header(header::AUTHORIZATION, format!("Bearer {federated}"))
            .header(header::CONTENT_TYPE, "application/json");
        let body = json!({ "scope": [READ_SCOPE], "lifetime": lifetime }).to_string();
        ask_for_token(client, field, request, body, "accessToken").await
    }

    async fn subject_token(&self, client: &HttpClient) -> Result<String, String> {
        let source = &self.0["credential_source"];
        if let Some((field, name)) = UNSUPPORTED_SOURCES.iter().find(|(field, _)| !source[field].is_null()) {
            return Err(format!(
                "a token from {name} (credential_source.{field}) is not supported; use credential_source.file, such \
                 as a projected service account token, or credential_source.url"
            ));
        }
        let (field, bytes) = match (source["file"].as_str(), source["url"].as_str()) {
            (Some(path), _) => {
                let read = tokio::fs::read(path).await;
                ("file", read.map_err(|error| format!("credential_source.file cannot be read: {error}"))?.into())
            }
            (None, Some(url)) => {
                let headers = source["headers"].as_object().into_iter().flatten();
                let request = headers.fold(Request::get(url), |request, (name, value)| {
                    request.header(name, value.as_str().map_or_else(|| value.to_string(), Into::into))
                });
                ("url", send(client, "credential_source.url", request, String::new()).await?)
            }
            (None, None) => return Err("credential_source needs a file or a url".into()),
        };
        match source["format"]["type"].as_str().unwrap_or("text") {
            "text" => {
                let token = str::from_utf8(&bytes).ok().map(str::trim).filter(|token| !token.is_empty());
                token.map(Into::into).ok_or_else(|| format!("credential_source.{field} gives no token"))
            }
            "json" => {
                let name = self.text("credential_source.format.subject_token_field_name")?;
                member(&bytes, name).ok_or_else(|| format!("credential_source.{field} gives no JSON with {name}"))
            }
            _ => Err("credential_source.format.type must be text or json".into()),
        }
    }

    fn text(&self, path: &str) -> Result<&str, String> {
        let value = path.split('.').fold(&self.0, |value, name| &value[name]);
        value.as_str().ok_or_else(|| format!("{path} must be set, as text"))
    }
}

/// `field` is where the file has the request's address, and `name` where the reply has the token.
async fn ask_for_token(
    client: &HttpClient,
    field: &str,
    request: request::Builder,
    body: String,
    name: &str,
) -> Result<String, String> {
    let token = member(&send(client, field, request, body).await?, name);
    let token = token.filter(|token| HeaderValue::from_str(token).is_ok());
    token.ok_or_else(|| format!("{field} answered with no usable {name}"))
}

async fn send(client: &HttpClient, field: &str, request: request::Builder, body: String) -> Result<Bytes, String> {
    let request = request.body(body.into()).map_err(|error| format!("{field} cannot be called: {error}"))?;
    let reply = client.execute(request).await.map_err(|error| format!("{field}: {}", root_cause(&error)))?;
    let body = Limited::new(reply.into_body(), REPLY_LIMIT).collect().await;
    Ok(body.map_err(|error| format!("{field}: {}", root_cause(&*error)))?.to_bytes())
}

fn member(json: &[u8], name: &str) -> Option<String> {
    serde_json::from_slice::<Value>(json).ok()?[name].as_str().filter(|text| !text.is_empty()).map(Into::into)
}
