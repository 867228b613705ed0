//! HTTP for object stores. It follows no redirect, and its errors quote neither a request nor a reply, which may hold
//! a signature or a token.

use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use rustls::ClientConfig;
use serde_json::Value;
use weir_core::config::parse_duration;

use super::network::{self, root_cause};

#[derive(Clone, Debug)]
pub(super) struct Transport(pub ClientConfig);

/// A failed request to a store, or to where its credentials come from.
#[derive(Debug, thiserror::Error)]
#[error("{host}: {why}")]
pub(super) struct Failure {
    host: String,
    why: String,
    /// Where S3 says that the bucket is.
    pub region: Option<String>,
}

impl HttpConnector for Transport {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let mut client = network::client(self.0.clone(), None);
        // Short for an instance's credentials, whose service may well be absent.
        let timeout = options.get_config_value(&ClientConfigKey::ConnectTimeout);
        if let Some(timeout) = timeout.as_deref().and_then(parse_duration) {
            client = client.connect_timeout(timeout);
        }
        let failed = |error: reqwest::Error| object_store::Error::Generic { store: "HTTP", source: error.into() };
        Ok(HttpClient::new(Service(client.build().map_err(failed)?)))
    }
}

#[derive(Debug)]
struct Service(reqwest::Client);

#[async_trait::async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (head, body) = request.into_parts();
        let host = head.uri.host().unwrap_or_default().to_owned();
        let broken = {
            let host = host.clone();
            move |error: reqwest::Error| {
                let why = root_cause(&error.without_url()).to_string();
                HttpError::new(HttpErrorKind::Interrupted, Failure { host: host.clone(), why, region: None })
            }
        };
        let request = self.0.request(head.method, head.uri.to_string()).headers(head.headers);
        let mut response = request.body(body.collect().await?.to_bytes()).send().await.map_err(&broken)?;

        let status = response.status();
        if status.is_success() {
            return Ok(http::Response::from(response).map(|body| HttpResponseBody::new(body.map_err(broken))));
        }
        let start = response.chunk().await.ok().flatten().unwrap_or_default();
        let code = code(&String::from_utf8_lossy(&start)).map(|code| format!(" ({code})")).unwrap_or_default();
        let passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        let kind = if passing { HttpErrorKind::Request } else { HttpErrorKind::Unknown };
        Err(HttpError::new(kind, Failure { host, why: format!("{status}{code}"), region: region(response.headers()) }))
    }
}

/// The one word in which all three stores name an error, such as `NoSuchKey`, or a token service does, such as
/// `invalid_grant`.
fn code(reply: &str) -> Option<String> {
    let json: Value = serde_json::from_str(reply).unwrap_or_default();
    let in_xml = || Some(reply.split_once("<Code>")?.1.split_once("</Code>")?.0);
    let code = json["error"].as_str().or(json["error"]["status"].as_str()).or_else(in_xml)?;
    is_word(code).then(|| code.into())
}

fn region(headers: &HeaderMap) -> Option<String> {
    headers.get("x-amz-bucket-region")?.to_str().ok().filter(|region| is_word(region)).map(Into::into)
}

fn is_word(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
