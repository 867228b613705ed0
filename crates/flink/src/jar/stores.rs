//! Downloads from S3, Google Cloud Storage and Azure.
//!
//! Endpoints and credentials come from the operator's configuration, under Flink's keys, or else from its environment.
//! A resource names only a bucket and a path, so these downloads need no host guard.

use std::path::PathBuf;
use std::sync::Arc;

use futures::TryStreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::client::HttpConnector;
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::path::Path;
use object_store::{ClientOptions, GetResult, ObjectStoreExt, RetryConfig, StaticCredentialProvider};
use tokio::fs::File;
use url::Url;
use weir_core::config::{FlinkConfig, settings};
use weir_core::jar::Store;

use super::federation::ExternalAccount;
use super::network::{Network, root_cause};
use super::transport::{Failure, Transport};
use super::{FetchError, spool};

/// The prefixes under which Flink's file systems take each store's settings.
const S3: &[&str] = &["s3.", "s3a.", "fs.s3a.", "presto.s3."];
const GOOGLE: &[&str] = &["gs.", "fs.gs."];
const AZURE: &[&str] = &["fs.azure.", "azure."];
const PUBLIC_AZURE: &str = "core.windows.net";
const GCLOUD_CREDENTIALS: &str = ".config/gcloud/application_default_credentials.json";

pub(crate) fn is_storage_key(key: &str) -> bool {
    S3.iter().chain(GOOGLE).chain(AZURE).any(|prefix| key.starts_with(prefix))
}

impl From<object_store::Error> for FetchError {
    fn from(error: object_store::Error) -> Self {
        Self::Other(root_cause(&error).to_string())
    }
}

pub(super) async fn download(
    network: &Network,
    store: &Store,
    bucket: &str,
    path: &str,
    operator: &FlinkConfig,
) -> Result<File, FetchError> {
    let path = Path::from_url_path(path).map_err(object_store::Error::from)?;
    let transport = Transport(network.tls().await?);
    // The operator tries again later anyway, and says why meanwhile.
    let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
    let object = match store {
        Store::S3 => {
            let builder = s3(operator, bucket)?.with_http_connector(transport).with_retry(retry);
            from_any_region(builder, &path).await?
        }
        Store::Google => {
            let builder = google(operator, bucket, &transport).await?;
            builder.with_http_connector(transport).with_retry(retry).build()?.get(&path).await?
        }
        Store::Azure { account, cloud } => {
            let builder = azure(operator, account, cloud)?.with_container_name(bucket);
            builder.with_http_connector(transport).with_retry(retry).build()?.get(&path).await?
        }
    };
    spool(Some(object.meta.size), object.into_stream().map_err(Into::into), operator).await
}

fn s3(operator: &FlinkConfig, bucket: &str) -> Result<AmazonS3Builder, FetchError> {
    let setting = |names: &[&str]| setting(operator, S3, names);
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
    match (setting(&["access-key", "access.key"]), setting(&["secret-key", "secret.key"])) {
        (Some(id), Some(secret)) => {
            let token = setting(&["session-token", "session.token"]).map(Into::into);
            let credential = AwsCredential { key_id: id.into(), secret_key: secret.into(), token };
            builder = builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential)));
        }
        (None, None) => {}
        _ => {
            let fix = "the operator's configuration has only one of s3.access-key and s3.secret-key; set both";
            return Err(FetchError::Other(fix.into()));
        }
    }
    if setting(&["aws.credentials.provider"]).is_some_and(|class| class.ends_with(".AnonymousAWSCredentialsProvider")) {
        builder = builder.with_skip_signature(true);
    }
    if let Some(region) = setting(&["endpoint.region", "region"]) {
        builder = builder.with_region(region);
    }
    let Some(endpoint) = setting(&["endpoint"]) else { return Ok(builder) };

    let plain = is_false(setting(&["connection.ssl.enabled", "ssl.enabled"]));
    let mut endpoint = endpoint_url("s3.endpoint", endpoint, plain)?;
    // The bucket goes into the host only on request, and only as one label.
    let in_host = is_false(setting(&["path.style.access", "path-style-access"])) && !bucket.contains('.');
    let host = endpoint.domain().filter(|_| in_host).map(|domain| format!("{bucket}.{domain}"));
    let in_host = host.is_some_and(|host| endpoint.set_host(Some(&host)).is_ok());
    let endpoint = endpoint.as_str().trim_end_matches('/');
    Ok(builder.with_config(AmazonS3ConfigKey::S3Endpoint, endpoint).with_virtual_hosted_style_request(in_host))
}

/// Asked in the wrong region, S3 names the right one.
async fn from_any_region(builder: AmazonS3Builder, path: &Path) -> object_store::Result<GetResult> {
    let error = match builder.clone().build()?.get(path).await {
        Ok(object) => return Ok(object),
        Err(error) => error,
    };
    let named = root_cause(&error).downcast_ref::<Failure>().and_then(|failure| failure.region.clone());
    match named.filter(|named| Some(named) != builder.get_config_value(&AmazonS3ConfigKey::Region).as_ref()) {
        Some(region) => builder.with_region(region).build()?.get(path).await,
        None => Err(error),
    }
}

async fn google(
    operator: &FlinkConfig,
    bucket: &str,
    transport: &Transport,
) -> Result<GoogleCloudStorageBuilder, FetchError> {
    let setting = |name| setting(operator, GOOGLE, &[name]);
    let builder = match setting("auth.service.account.json.keyfile") {
        Some(file) => GoogleCloudStorageBuilder::new().with_service_account_path(file),
        None => GoogleCloudStorageBuilder::from_env(),
    };
    let mut builder = builder.with_bucket_name(bucket);
    if let Some(root) = setting("storage.root.url") {
        builder = builder.with_base_url(root.trim_end_matches('/'));
    }
    if setting("auth.type").is_some_and(|kind| kind.eq_ignore_ascii_case("unauthenticated")) {
        // The token is never sent. Having one keeps the builder from reading the environment's credentials.
        return Ok(builder.with_skip_signature(true).with_bearer_token(""));
    }

    let Some(file) = google_credentials_file(&builder) else { return Ok(builder) };
    let failed = |why| FetchError::Other(format!("with the Google credentials in {}, {why}", file.display()));
    let Some(account) = ExternalAccount::read(&file).await.map_err(failed)? else { return Ok(builder) };
    let token = account.access_token(&transport.connect(&ClientOptions::new())?).await.map_err(failed)?;
    // The first builder would still parse the file as a key.
    let root = builder.get_config_value(&GoogleConfigKey::BaseUrl);
    let builder = GoogleCloudStorageBuilder::new().with_bucket_name(bucket).with_bearer_token(token);
    Ok(root.iter().fold(builder, |builder, root| builder.with_base_url(root)))
}

/// The file that the builder would take its credentials from.
fn google_credentials_file(builder: &GoogleCloudStorageBuilder) -> Option<PathBuf> {
    let value = |key| builder.get_config_value(&key);
    if value(GoogleConfigKey::ServiceAccountKey).or(value(GoogleConfigKey::BearerToken)).is_some() {
        return None;
    }
    let named = value(GoogleConfigKey::ServiceAccount).or(value(GoogleConfigKey::ApplicationCredentials));
    let gclouds = || Some(std::env::home_dir()?.join(GCLOUD_CREDENTIALS)).filter(|path| path.exists());
    named.map(Into::into).or_else(gclouds)
}

/// An account is a host, so it must be one that the operator knows.
fn azure(operator: &FlinkConfig, account: &str, cloud: &str) -> Result<MicrosoftAzureBuilder, FetchError> {
    let names = ["dfs", "blob"].map(|service| format!("account.key.{account}.{service}.{cloud}"));
    let from_env = MicrosoftAzureBuilder::from_env();
    let mut known = operator.get(&settings::ARTIFACTS_AZURE_ACCOUNTS);
    known.extend(from_env.get_config_value(&AzureConfigKey::AccountName));
    let builder = match setting(operator, AZURE, &names.each_ref().map(String::as_str)) {
        Some(key) => MicrosoftAzureBuilder::new().with_access_key(key),
        None if cloud == PUBLIC_AZURE && known.iter().any(|known| known.eq_ignore_ascii_case(account)) => from_env,
        None => {
            return Err(FetchError::Other(format!(
                "the operator does not know this storage account; in its configuration, set fs.azure.{}, or add the \
                 account to {}",
                names[0],
                settings::ARTIFACTS_AZURE_ACCOUNTS.name()
            )));
        }
    };
    let endpoint = match setting(operator, AZURE, &["abfs.endpoint"]) {
        Some(endpoint) => {
            let plain = is_false(setting(operator, AZURE, &["always.use.https"]));
            let endpoint = endpoint_url("fs.azure.abfs.endpoint", endpoint, plain)?;
            format!("{}/{account}", endpoint.as_str().trim_end_matches('/'))
        }
        None => {
            builder.get_config_value(&AzureConfigKey::Endpoint).unwrap_or(format!("https://{account}.blob.{cloud}"))
        }
    };
    Ok(builder.with_account(account).with_endpoint(endpoint))
}

fn setting<'a>(operator: &'a FlinkConfig, prefixes: &[&str], names: &[&str]) -> Option<&'a str> {
    let keys = prefixes.iter().flat_map(|prefix| names.iter().map(move |name| format!("{prefix}{name}")));
    keys.filter_map(|key| operator.raw(&key)).map(str::trim).find(|value| !value.is_empty())
}

fn is_false(value: Option<&str>) -> bool {
    value.is_some_and(|value| value.eq_ignore_ascii_case("false"))
}

/// Flink takes an endpoint with or without its scheme.
fn endpoint_url(key: &str, text: &str, plain: bool) -> Result<Url, FetchError> {
    let scheme = if plain { "http" } else { "https" };
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("{scheme}://{text}")) };
    url.map_err(|error| FetchError::Other(format!("{key} in the operator's configuration is not a URL: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environments_google_credentials_count_unless_a_key_is_given() {
        let builder = GoogleCloudStorageBuilder::new().with_application_credentials("default.json");
        assert_eq!(google_credentials_file(&builder), Some("default.json".into()));
        let with_file = builder.clone().with_service_account_path("key.json");
        assert_eq!(google_credentials_file(&with_file), Some("key.json".into()));
        assert_eq!(google_credentials_file(&builder.with_service_account_key("{}")), None);
    }

    #[test]
    fn a_bucket_enters_the_host_only_on_request_and_as_one_label() {
        for (endpoint, path_style, bucket, expected) in [
            ("store.invalid", "", "jars", "https://store.invalid"),
            ("http://store.invalid:9000/", "true", "jars", "http://store.invalid:9000"),
            ("store.invalid:9000", "false", "jars", "https://jars.store.invalid:9000"),
            ("store.invalid", "false", "other.host", "https://store.invalid"),
            ("127.0.0.1:9000", "false", "jars", "https://127.0.0.1:9000"),
        ] {
            let operator = [("fs.s3a.endpoint", endpoint), ("s3.path.style.access", path_style)].into_iter().collect();
            let builder = s3(&operator, bucket).unwrap();
            assert_eq!(builder.get_config_value(&AmazonS3ConfigKey::S3Endpoint).unwrap(), expected);
            let in_host = builder.get_config_value(&AmazonS3ConfigKey::VirtualHostedStyleRequest).unwrap();
            assert_eq!(in_host, expected.contains("jars.").to_string());
        }
    }
}
