//! Downloads from servers on loopback. Names resolve only as a test says.

mod federation;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustls::pki_types::PrivateKeyDer;
use rustls::{RootCertStore, ServerConfig};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use super::*;

const HEADERS: &str = "kubernetes.operator.user.artifacts.http.header";
const SCHEMES: &str = "kubernetes.operator.user.artifacts.allowed-schemes";
const GUARD: &str = "kubernetes.operator.user.artifacts.disallow-restricted-hosts";

/// Gives its replies in turn and repeats the last. It never hangs up first.
#[derive(Clone)]
struct Server {
    address: SocketAddr,
    replies: Arc<Mutex<Vec<Vec<u8>>>>,
    /// The head of each request, in lower case, and its body.
    requests: watch::Sender<Vec<(String, String)>>,
    accepted: Arc<AtomicUsize>,
}

impl Server {
    async fn start(replies: &[Vec<u8>]) -> Self {
        Self::start_with(None, replies).await
    }

    async fn start_with(tls: Option<TlsAcceptor>, replies: &[Vec<u8>]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, replies) = (listener.local_addr().unwrap(), Arc::new(Mutex::new(replies.to_vec())));
        let this = Self { address, replies, requests: watch::Sender::default(), accepted: Arc::default() };
        let server = this.clone();
        tokio::spawn(async move {
            while let Ok((tcp, _)) = listener.accept().await {
                server.accepted.fetch_add(1, Ordering::SeqCst);
                let (server, tls) = (server.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => server.answer(tls.accept(tcp).await?).await,
                        None => server.answer(tcp).await,
                    }
                });
            }
        });
        this
    }

    async fn answer(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while stream.read_line(&mut head).await? > 2 {}
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = String::new();
        (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut body).await?;
        let reply = {
            let mut replies = self.replies.lock().unwrap();
            if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() }
        };
        stream.write_all(&reply).await?;
        stream.flush().await?;
        self.requests.send_modify(|requests| requests.push((head, body)));
        stream.read_to_end(&mut Vec::new()).await.map(drop)
    }

    fn url(&self, origin: &str) -> String {
        format!("{origin}:{}/v1/job.jar", self.address.port())
    }

    async fn head(&self, index: usize) -> String {
        self.request(index).await.0
    }

    async fn request(&self, index: usize) -> (String, String) {
        let mut requests = self.requests.subscribe();
        let arrival = requests.wait_for(|requests| requests.len() > index);
        let all = tokio::time::timeout(std::time::Duration::from_secs(30), arrival).await.expect("no request came");
        all.unwrap()[index].clone()
    }

    fn accepted(&self) -> usize {
        self.accepted.load(Ordering::SeqCst)
    }
}

fn reply(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\n{headers}content-length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

fn jar() -> Vec<u8> {
    reply("200 OK", "etag: \"1\"\r\nlast-modified: Tue, 01 Dec 2026 00:00:00 GMT\r\n", EMPTY)
}

fn redirect(to: &str) -> Vec<u8> {
    reply("302 Found", &format!("location: {to}\r\n"), b"")
}

struct Operator {
    network: Network,
    config: FlinkConfig,
    job: FlinkConfig,
    directory: TempDir,
}

impl Operator {
    /// Every name resolves to loopback, where the guard takes these servers for public ones.
    fn new(public: &[&Server], entries: &[(&str, &str)]) -> Self {
        let public: Vec<_> = public.iter().map(|server| server.address).collect();
        let real = Network::default().judge;
        let network = Network {
            resolve: Box::new(|_, port| Box::pin(async move { Ok(vec![([127, 0, 0, 1], port).into()]) })),
            judge: Box::new(move |address| real(address).filter(|_| !public.contains(&address))),
            roots: Arc::new(RootCertStore::empty()).into(),
        };
        let directory = tempfile::tempdir().unwrap();
        let mut config = FlinkConfig::from_iter([(SCHEMES, "https;http;file;s3;s3p;gs;abfss;wasb")]);
        config.set(settings::ARTIFACTS_DIR.name(), directory.path().join("jars").to_str().unwrap());
        config.overlay(&entries.iter().copied().collect());
        Self { network, config, job: FlinkConfig::default(), directory }
    }

    /// A server with a certificate for `jars.invalid`, which this operator trusts from now on.
    async fn trust(&mut self) -> TlsAcceptor {
        let issued = rcgen::generate_simple_self_signed(["jars.invalid".to_owned()]).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(issued.cert.der().clone()).unwrap();
        self.network.roots = Arc::new(roots).into();
        let key = PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
        let provider = self.network.tls().await.unwrap().crypto_provider().clone();
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let config = builder.with_no_client_auth().with_single_cert(vec![issued.cert.into()], key);
        Arc::new(config.unwrap()).into()
    }

    async fn fetch(&self, uri: &str) -> Result<Jar, String> {
        Jar::fetch_over(&self.network, Some(uri), &self.job, &self.config).await
    }

    async fn fetches(&self, uri: &str) {
        let (mut jar, mut bytes) = (self.fetch(uri).await.unwrap(), Vec::new());
        jar.file.read_to_end(&mut bytes).await.unwrap();
        assert_eq!((jar.name.as_str(), jar.size, bytes.as_slice()), ("job.jar", EMPTY.len() as u64, EMPTY));
    }

    async fn refuses(&self, uri: &str, expected: &str) {
        let message = self.fetch(uri).await.err().unwrap_or_default();
        assert!(message.contains(expected) && !message.contains("hunter2"), "{uri}: {message}");
    }
}

#[tokio::test]
async fn a_name_is_refused_if_any_of_its_addresses_is() {
    let server = Server::start(&[jar()]).await;
    Operator::new(&[], &[]).refuses(&server.url("http://jars.invalid"), "leads to a loopback address").await;

    let (mut operator, public) = (Operator::new(&[&server], &[]), server.address);
    operator.network.resolve =
        Box::new(move |_, port| Box::pin(async move { Ok(vec![public, ([127, 0, 0, 2], port).into()]) }));
    operator.refuses(&server.url("http://jars.invalid"), "leads to a loopback address").await;
    assert_eq!(server.accepted(), 0);

    Operator::new(&[], &[(GUARD, "false")]).fetches(&server.url("http://127.0.0.1")).await;
}

#[tokio::test]
async fn a_name_is_resolved_once_for_each_hop_and_judged_again() {
    let server = Server::start(&[redirect("/again")]).await;
    let (mut operator, lookups) = (Operator::new(&[&server], &[]), AtomicUsize::new(0));
    operator.network.resolve = Box::new(move |_, port| {
        let last = if lookups.fetch_add(1, Ordering::SeqCst) == 0 { 1 } else { 2 };
        Box::pin(async move { Ok(vec![([127, 0, 0, last], port).into()]) })
    });
    operator.refuses(&server.url("http://jars.invalid"), "leads to a loopback address").await;
    assert_eq!(server.accepted(), 1);
}

#[tokio::test]
async fn a_redirect_is_judged_like_the_first_address() {
    let private = Server::start(&[jar()]).await;
    for (to, expected) in [
        (private.url("http://inside.invalid"), "after a redirect to http://inside.invalid"),
        (private.url("http://me:hunter2@127.1") + "?signature=hunter2", "leads to a loopback address"),
        (private.url("http://[::ffff:127.0.0.1]"), "leads to a loopback address"),
        ("file:///job.jar".into(), "other than a web address"),
        ("/v1/job.jar".into(), "more than 10 redirects"),
    ] {
        let public = Server::start(&[redirect(&to)]).await;
        Operator::new(&[&public], &[]).refuses(&public.url("http://jars.invalid"), expected).await;
    }
    assert_eq!(private.accepted(), 0);
}

#[tokio::test]
async fn headers_and_passwords_stay_with_their_origin() {
    let other = Server::start(&[jar()]).await;
    let first = Server::start(&[redirect("/v2/job.jar"), redirect(&other.url("http://cdn.invalid"))]).await;
    let mut operator = Operator::new(&[&first, &other], &[]);
    operator.job.set(HEADERS, "X-Key:hunter2");
    operator.fetches(&(first.url("http://me:secret@jars.invalid") + "?signature=hunter2")).await;

    for head in [first.head(0).await, first.head(1).await] {
        assert!(head.contains("x-key: hunter2") && head.contains("authorization: basic"), "{head}");
    }
    let head = other.head(0).await;
    assert!(!head.contains("hunter2") && !head.contains("authorization"), "{head}");

    operator.job.set(HEADERS, "X Key:hunter2");
    operator.refuses(&first.url("http://jars.invalid"), "no header may have").await;
}

#[tokio::test]
async fn https_is_verified_and_not_left_for_a_scheme_that_is_not_allowed() {
    let plain = Server::start(&[jar()]).await;
    let mut operator = Operator::new(&[], &[(SCHEMES, "https")]);
    let secure =
        Server::start_with(Some(operator.trust().await), &[jar(), redirect(&plain.url("http://jars.invalid"))]).await;
    operator.network.judge = Box::new(|_| None);

    operator.fetches(&secure.url("https://jars.invalid")).await;
    operator.refuses(&secure.url("https://jars.invalid"), "has the scheme http, but").await;
    operator.refuses(&secure.url("https://other.invalid"), "certificate").await;
    Operator::new(&[&secure], &[]).refuses(&secure.url("https://jars.invalid"), "certificate").await;
    assert_eq!(plain.accepted(), 0);
}

#[tokio::test]
async fn a_bad_download_says_why_and_quotes_no_secret() {
    let endless = [b"HTTP/1.1 200 OK\r\n\r\n".as_slice(), &[0; 2000]].concat();
    for (answer, expected) in [
        (reply("403 Forbidden", "", b"hunter2"), "/v1/job.jar: the server answered 403 Forbidden"),
        (reply("200 OK", "", b"<html>Sign in</html>"), "not a jar"),
        (reply("200 OK", "", &EMPTY[..60]), "cut short"),
        (b"HTTP/1.1 200 OK\r\ncontent-length: 1025\r\n\r\n".to_vec(), "larger than 1 kb; raise"),
        (endless, "larger than 1 kb; raise"),
        (b"hello\r\n\r\n".to_vec(), "cannot fetch http://jars.invalid:"),
    ] {
        let server = Server::start(&[answer]).await;
        let operator = Operator::new(&[&server], &[(settings::ARTIFACTS_MAX_SIZE.name(), "1k")]);
        operator.refuses(&(server.url("http://me:a@hunter2@jars.invalid") + "?s=hunter2#hunter2"), expected).await;
    }
}

#[tokio::test]
async fn a_download_that_stalls_times_out_and_never_has_a_name_on_the_disk() {
    let server = Server::start(&[jar()[..150].to_vec()]).await;
    let operator = Operator::new(&[&server], &[(settings::ARTIFACTS_TIMEOUT.name(), "300ms")]);
    operator.refuses(&server.url("http://jars.invalid"), "takes longer than 300ms; raise").await;

    let held = Jar::fetch(None, &operator.job, &operator.config).await.unwrap();
    assert_eq!((held.name.as_str(), held.size), ("empty.jar", EMPTY.len() as u64));
    assert_eq!(std::fs::read_dir(operator.directory.path().join("jars")).unwrap().count(), 0);
}

#[tokio::test]
async fn apaches_limits_hold_unless_weirs_are_set_and_no_job_can_change_them() {
    let key = |name: &str| format!("kubernetes.operator.{name}");
    let (size, total) = (key("user.artifacts.max-size"), key("user.artifacts.http.total-timeout"));
    let socket = key("user.artifacts.http.socket-timeout");
    let (own_size, own_total) = (key("weir.artifacts.max-size"), key("weir.artifacts.timeout"));
    let (whole, stalled) = (Server::start(&[jar()]).await, Server::start(&[jar()[..150].to_vec()]).await);
    let silent = Server::start(&[Vec::new()]).await;
    let lavish = FlinkConfig::from_iter([(&size, "1g"), (&total, "1h"), (&socket, "1h")]);
    for (server, entries, expected) in [
        (&whole, vec![(&size, "10b")], format!("larger than 10 bytes; raise {size}")),
        (&whole, vec![(&size, "1g"), (&own_size, "20b")], format!("larger than 20 bytes; raise {own_size}")),
        (&stalled, vec![(&total, "50ms"), (&socket, "0")], format!("longer than 50ms; raise {total}")),
        (&stalled, vec![(&total, "1ms"), (&own_total, "60ms")], format!("longer than 60ms; raise {own_total}")),
        (&stalled, vec![(&socket, "50ms")], format!("raise {socket}")),
        (&silent, vec![(&socket, "50ms")], format!("raise {socket}")),
    ] {
        let mut operator = Operator::new(&[server], &[]);
        operator.config.overlay(&entries.into_iter().collect());
        operator.job = lavish.clone();
        operator.refuses(&server.url("http://jars.invalid"), &expected).await;
    }
    Operator::new(&[&whole], &[(&size, "10b"), (&own_size, "1k")]).fetches(&whole.url("http://jars.invalid")).await;

    let mut operator = with_s3(&whole);
    operator.config.set(&total, "1ns");
    operator.fetches("s3://jars/job.jar").await;
    operator.config.set(&size, "10b");
    operator.refuses("s3://jars/job.jar", "larger than 10 bytes").await;
}

#[tokio::test]
async fn a_file_must_be_a_jar_and_a_download_needs_a_directory() {
    let server = Server::start(&[jar()]).await;
    let operator = Operator::new(&[&server], &[]);
    let directory = operator.directory.path();
    std::fs::write(directory.join("job.jar"), EMPTY).unwrap();
    std::fs::write(directory.join("jars"), "hunter2").unwrap();
    let uri = |name: &str| format!("file://{}/{name}", directory.display());

    operator.fetches(&uri("job.jar")).await;
    assert!(directory.join("job.jar").exists());
    for (name, expected) in [("jars", "not a jar"), ("", "not a jar"), ("gone.jar", "No such file")] {
        operator.refuses(&uri(name), expected).await;
    }
    operator.refuses(&server.url("http://jars.invalid"), "or set kubernetes.operator.user.artifacts.base.dir").await;
}

#[test]
fn any_path_gives_a_name_that_flink_takes() {
    for (path, expected) in [("/a/job-1.0.jar", "job-1.0.jar"), ("/", "job.jar"), ("/get\"\r\né", "get____.jar")] {
        assert_eq!(name(path), expected);
    }
}

fn with_s3(server: &Server) -> Operator {
    let endpoint = format!("http://{}", server.address);
    Operator::new(&[], &[("s3.endpoint", &endpoint), ("s3.access-key", "OPERATOR"), ("s3.secret-key", "hunter2")])
}

#[tokio::test]
async fn s3_is_reached_as_the_operator_says_whatever_the_job_does() {
    let (server, other) = (Server::start(&[jar()]).await, Server::start(&[jar()]).await);
    let mut operator = with_s3(&server);
    operator.job = [("s3.endpoint", other.url("http://127.0.0.1")), (HEADERS, "X-Key:1".into())].into_iter().collect();
    operator.fetches("s3p://jars/a b/job.jar").await;

    let head = server.head(0).await;
    assert!(head.starts_with("get /jars/a%20b/job.jar ") && head.contains("credential=operator/"), "{head}");
    assert!(!head.contains("x-key") && other.accepted() == 0);

    operator.config.set("s3.secret-key", "");
    operator.refuses("s3://jars/job.jar", "only one of s3.access-key and s3.secret-key").await;
}

#[tokio::test]
async fn s3_is_asked_again_in_the_buckets_region_or_after_an_outage_but_not_elsewhere() {
    let moved = reply("301 Moved", "x-amz-bucket-region: eu-north-1\r\n", b"");
    let server = Server::start(&[moved, reply("503 Slow Down", "", b""), jar()]).await;
    with_s3(&server).fetches("s3://jars/job.jar").await;
    assert!(server.head(2).await.contains("/eu-north-1/s3/"));

    let redirecting = Server::start(&[redirect(&server.url("http://127.0.0.1"))]).await;
    with_s3(&redirecting).refuses("s3://jars/job.jar", "302 Found").await;
    assert_eq!(server.accepted(), 3);
}

#[tokio::test]
async fn a_stores_refusal_gives_its_code_alone() {
    let body = b"<Error><Code>SignatureDoesNotMatch</Code><CanonicalRequest>hunter2</CanonicalRequest></Error>";
    let server = Server::start(&[reply("403 Forbidden", "", body)]).await;
    let expected = "cannot fetch s3://jars/job.jar: 127.0.0.1: 403 Forbidden (SignatureDoesNotMatch)";
    with_s3(&server).refuses("s3://jars/job.jar", expected).await;
}

#[tokio::test]
async fn google_is_reached_as_the_operator_says() {
    let server = Server::start(&[jar()]).await;
    let root = format!("http://{}/", server.address);
    let operator = Operator::new(&[], &[("gs.storage.root.url", &root), ("gs.auth.type", "UNAUTHENTICATED")]);
    operator.fetches("gs://jars/job.jar").await;
    assert!(server.head(0).await.starts_with("get /jars/job%2ejar "));
}

#[tokio::test]
async fn azure_is_reached_only_for_an_account_that_the_operator_knows() {
    let server = Server::start(&[jar()]).await;
    let endpoint = format!("http://{}", server.address);
    let key = ("fs.azure.account.key.acme.blob.core.windows.net", "aHVudGVyMg==");
    let listed = (settings::ARTIFACTS_AZURE_ACCOUNTS.name(), "listed");
    let operator = Operator::new(&[], &[("fs.azure.abfs.endpoint", &endpoint), key, listed]);

    operator.fetches("abfss://jars@acme.dfs.core.windows.net/job.jar").await;
    let head = server.head(0).await;
    assert!(head.starts_with("get /acme/jars/job.jar ") && head.contains("sharedkey acme:"), "{head}");

    for host in ["other.blob.core.windows.net", "acme.blob.cloud.invalid", "listed.blob.cloud.invalid"] {
        operator.refuses(&format!("wasb://jars@{host}/job.jar"), "does not know this storage account").await;
    }
    assert_eq!(server.accepted(), 1);
}
