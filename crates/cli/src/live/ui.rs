//! `kubectl weir ui`
//!
//! Each request goes through the API server's proxy to the cluster's Service, so no connection is tied to one pod.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, HOST, HeaderMap, HeaderName, ORIGIN};
use http::request::Parts;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kube::client::Body;
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use super::api;
use super::target::Target;
use super::workload::Family;
use crate::connection::{Client, Connection, flink};
use crate::output;

/// A blue/green switch moves the job to another Service.
const SERVICE_LIFE: Duration = Duration::from_secs(2);
/// Flink's own default.
const MAX_BODY: usize = 100 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The job or session cluster
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    /// The local port; 0 for any that is free
    #[arg(short, long, default_value_t = 8081)]
    port: u16,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.connection.client().await?;
    let forwarder = Arc::new(Forwarder { client, target: args.target.clone(), service: Mutex::default() });
    forwarder.service().await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await;
    let listener =
        listener.with_context(|| format!("cannot listen on port {}; choose another with --port", args.port))?;
    output::raw(&format!("http://{}\n", listener.local_addr()?))?;
    output::note(format_args!("Flink's web UI for {} is at that address. Press Ctrl-C to stop.", args.target.name()));
    loop {
        let (socket, forwarder) = (listener.accept().await?.0, forwarder.clone());
        let answer = service_fn(move |request| {
            let forwarder = forwarder.clone();
            async move { Ok::<_, Infallible>(forwarder.answer(request).await) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), answer));
    }
}

struct Forwarder {
    client: Client,
    target: Target,
    service: Mutex<Option<(String, Instant)>>,
}

impl Forwarder {
    async fn service(&self) -> Result<String> {
        let mut known = self.service.lock().await;
        if let Some((path, _)) = known.as_ref().filter(|(_, at)| at.elapsed() < SERVICE_LIFE) {
            return Ok(path.clone());
        }
        let workload = self.target.find(&self.client).await?;
        let needed = api::needed(&self.client, &workload).await?;
        let path = Family::new(&workload, &needed).cluster().and_then(flink::service).with_context(|| {
            format!("{workload} has no JobManager; see kubectl weir why {workload} -n {}", workload.namespace())
        })?;
        Ok(known.insert((path, Instant::now())).0.clone())
    }

    async fn answer(&self, request: Request<Incoming>) -> Response<Body> {
        let (head, body) = request.into_parts();
        let (status, text) = match refusal(&head) {
            Some(why) => (StatusCode::FORBIDDEN, why.to_owned()),
            None => match self.forward(head, body).await {
                Ok(response) => return response,
                Err(error) => (StatusCode::BAD_GATEWAY, format!("{error:#}")),
            },
        };
        let mut response = Response::new(Body::from(text.into_bytes()));
        response.headers_mut().insert(CONTENT_TYPE, http::HeaderValue::from_static("text/plain; charset=utf-8"));
        *response.status_mut() = status;
        response
    }

    async fn forward(&self, head: Parts, body: Incoming) -> Result<Response<Body>> {
        let body = Limited::new(body, MAX_BODY).collect().await.map_err(|error| anyhow!("{error}"))?.to_bytes();
        let path = self.service().await? + head.uri.path_and_query().map_or("/", |path| path.as_str());
        let mut request = Request::builder().method(head.method).uri(path).body(Body::from(body))?;
        *request.headers_mut() = only(&head.headers, &[ACCEPT, CONTENT_TYPE]);
        let mut response = self.client.call(self.client.kube.send(request)).await?;
        *response.headers_mut() = only(response.headers(), &[CACHE_CONTROL, CONTENT_TYPE]);
        *response.version_mut() = head.version;
        Ok(response)
    }
}

/// Any other header would speak to the API server, as those for impersonation do.
fn only(headers: &HeaderMap, names: &[HeaderName]) -> HeaderMap {
    names.iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}

/// Requests are sent on with the user's credentials, so none may come from another site or leave the Service.
fn refusal(head: &Parts) -> Option<&'static str> {
    let header = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or_default();
    let is_local = matches!(host.split(':').next(), Some("127.0.0.1" | "localhost"));
    let is_own = header(ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        && header(HeaderName::from_static("sec-fetch-site")).is_none_or(|site| matches!(site, "same-origin" | "none"));
    if !is_local || !is_own {
        return Some("Only the UI itself may make requests. Type its address into the browser.");
    }
    let path = percent_decode_str(head.uri.path()).decode_utf8_lossy();
    (!path.starts_with('/') || path.split('/').any(|segment| segment == "..")).then_some("That is no path of Flink's.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_uis_own_requests_are_forwarded() {
        let passes = |path: &str, headers: &[(&str, &str)]| {
            let request = headers.iter().fold(Request::get(path), |it, (name, value)| it.header(*name, *value));
            refusal(&request.body(()).unwrap().into_parts().0).is_none()
        };
        let local = ("host", "localhost:8081");
        assert!(passes("/jobs/overview?a=..", &[local]));
        assert!(passes("/", &[local, ("origin", "http://localhost:8081"), ("sec-fetch-site", "same-origin")]));
        assert!(!passes("/", &[]));
        assert!(!passes("/", &[("host", "example.com:8081")]));
        assert!(!passes("/", &[local, ("origin", "http://localhost:3000")]));
        assert!(!passes("/", &[local, ("sec-fetch-site", "cross-site")]));
        assert!(!passes("/../x", &[local]) && !passes("/a/%2e%2E%2fx", &[local]));
    }
}
