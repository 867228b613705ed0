//! HTTPS, with limits on what one client can cost.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ALLOW, CONNECTION, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use weir_lifecycle::Resource;

use crate::admission::{Admission, Route};
use crate::clients::{Client, Clients, MAX_CONNECTIONS};

const MIB: usize = 1 << 20;
/// The API server takes objects of up to 3 MiB, and an update carries two.
const MAX_BODY: usize = 8 * MIB;
const MAX_BODIES_TOGETHER: usize = 32 * MIB;
const MAX_HEAD: usize = 64 << 10;
/// Connections that have been told to make room, and are finishing their last request.
const MAX_CLOSING: usize = 64;
/// For the handshake, for the first request's head, and for each body.
const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// Longer than the API server's 90 s, so that we never close a connection that it is about to reuse.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

type Reply = Response<Full<Bytes>>;

pub(crate) struct Server {
    tls: TlsAcceptor,
    admission: Admission,
    buffers: Semaphore,
    draining: AtomicBool,
}

impl Server {
    pub fn new(tls: TlsAcceptor, admission: Admission) -> Arc<Self> {
        Arc::new(Self { tls, admission, buffers: Semaphore::new(MAX_BODIES_TOGETHER), draining: false.into() })
    }

    /// Serves until `stop`, then closes the port and answers the requests in flight.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, stop: CancellationToken) -> anyhow::Result<()> {
        let (mut connections, mut clients) = (JoinSet::new(), Clients::default());
        loop {
            tokio::select! {
                () = stop.cancelled() => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() <= MAX_CONNECTIONS + MAX_CLOSING => match accepted {
                    Ok((stream, peer)) => {
                        let connection = self.clone().connection(stream, clients.admit(&stop));
                        connections.spawn(async move {
                            if let Err(error) = connection.await {
                                tracing::debug!("dropped a connection from {peer}: {error:#}");
                            }
                        });
                    }
                    // Usually a lack of file descriptors, which passes.
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        sleep(Duration::from_millis(100)).await;
                    }
                },
            }
        }
        drop(listener);
        while connections.join_next().await.is_some() {}
        Ok(())
    }

    async fn connection(self: Arc<Self>, stream: TcpStream, client: Arc<Client>) -> anyhow::Result<()> {
        let stop = &client.stop;
        stream.set_nodelay(true)?;
        let Some(handshake) = stop.run_until_cancelled(timeout(READ_TIMEOUT, self.tls.accept(stream))).await else {
            return Ok(());
        };
        let asked = CancellationToken::new();
        let service = service_fn(|request| {
            asked.cancel();
            client.note_request();
            let server = self.clone();
            async move { Ok::<_, Infallible>(server.answer(request).await.unwrap_or_else(Rejection::into_reply)) }
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(IDLE_TIMEOUT)
                .max_buf_size(MAX_HEAD)
                .serve_connection(TokioIo::new(handshake??), service)
        );
        tokio::select! {
            served = &mut connection => return Ok(served?),
            Some(()) = asked.run_until_cancelled(sleep(READ_TIMEOUT)) => anyhow::bail!("it sent no request"),
            () = stop.cancelled() => connection.as_mut().graceful_shutdown(),
        }
        Ok(timeout(READ_TIMEOUT, connection).await??)
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Reply, Rejection> {
        let route = Route::of(request.uri().path()).ok_or(Rejection::NoSuchRoute)?;
        if request.method() != Method::POST {
            return Err(Rejection::NotPost);
        }
        let (body, _held) = timeout(READ_TIMEOUT, self.read(request.into_body())).await.or(Err(Rejection::Slow))??;
        let review = self.admission.review(route, &body, &self.draining).await.map_err(Rejection::NotAReview)?;
        let mut reply = reply(StatusCode::OK, "application/json", serde_json::to_string(&review).unwrap_or_default());
        if self.draining.load(Ordering::Relaxed) {
            reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(reply)
    }

    /// Charges the shared budget as bytes arrive, so that merely announcing a large body takes nothing from others.
    async fn read(&self, mut body: Incoming) -> Result<(Vec<u8>, SemaphorePermit<'_>), Rejection> {
        if body.size_hint().lower() > MAX_BODY as u64 {
            return Err(Rejection::TooLarge);
        }
        let charge = |bytes: usize| self.buffers.try_acquire_many(bytes as u32).or(Err(Rejection::Busy));
        let (mut bytes, mut held) = (Vec::with_capacity(body.size_hint().lower() as usize), charge(0)?);
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.or(Err(Rejection::CutShort))?.into_data() else { continue };
            if bytes.len() + data.len() > MAX_BODY {
                return Err(Rejection::TooLarge);
            }
            held.merge(charge(data.len())?);
            bytes.extend_from_slice(&data);
        }
        Ok((bytes, held))
    }
}

/// Holds up the server's closing, while it ends each connection with an answer.
///
/// The API server keeps its connections whatever the Service says, and does not repeat a request that it has sent
/// down one just as we close it.
pub(crate) struct Drain {
    pub server: Arc<Server>,
    pub time: Duration,
}

impl Resource for Drain {
    async fn close(self) -> anyhow::Result<()> {
        self.server.draining.store(true, Ordering::Relaxed);
        sleep(self.time).await;
        Ok(())
    }

    fn close_timeout(&self) -> Duration {
        self.time + READ_TIMEOUT
    }
}

/// Why a request got no verdict.
enum Rejection {
    NoSuchRoute,
    NotPost,
    TooLarge,
    Slow,
    CutShort,
    Busy,
    NotAReview(serde_json::Error),
}

impl Rejection {
    fn into_reply(self) -> Reply {
        let (status, text) = match self {
            Self::NoSuchRoute => (StatusCode::NOT_FOUND, "the routes are /validate and /mutate".into()),
            Self::NotPost => (StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview".into()),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, format!("the body exceeds {} MiB", MAX_BODY / MIB)),
            Self::Slow => (StatusCode::REQUEST_TIMEOUT, format!("the body took longer than {READ_TIMEOUT:?}")),
            Self::CutShort => (StatusCode::BAD_REQUEST, "the body was cut short".into()),
            Self::Busy => (StatusCode::SERVICE_UNAVAILABLE, "too many large requests at once; try again".into()),
            Self::NotAReview(error) => (StatusCode::BAD_REQUEST, format!("the body is no AdmissionReview: {error}")),
        };
        let mut reply = reply(status, "text/plain", text + "\n");
        reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        if status == StatusCode::METHOD_NOT_ALLOWED {
            reply.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        }
        reply
    }
}

fn reply(status: StatusCode, content_type: &'static str, body: String) -> Reply {
    let mut reply = Response::new(body.into());
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}
