//! Reaching a cluster through proxies, and logging in. Only the proxies know where `cluster.test` is.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};
use tempfile::TempDir;

const HIDDEN: &str = "https://cluster.test:6443";

/// A loopback server, and what it was asked.
struct Server {
    address: SocketAddr,
    log: Log,
}

type Log = Arc<Mutex<String>>;

impl Server {
    fn start(serve: impl Fn(TcpStream, &Log) -> io::Result<()> + Clone + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), log: Log::default() };
        let log = server.log.clone();
        thread::spawn(move || {
            for socket in listener.incoming() {
                let (serve, log) = (serve.clone(), log.clone());
                thread::spawn(move || serve(socket?, &log));
            }
        });
        server
    }

    /// What it was asked since the last look.
    fn asked(&self) -> String {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

fn take(from: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    from.read_exact(&mut bytes).map(|()| bytes)
}

/// Reads an HTTP request, and logs it.
fn request(from: &mut impl Read, log: &Log) -> io::Result<String> {
    let mut text = String::new();
    while !text.ends_with("\r\n\r\n") {
        text.push(take(from, 1)?[0].into());
    }
    let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    text += &String::from_utf8_lossy(&take(from, length.unwrap_or(0))?);
    log.lock().unwrap().push_str(&text);
    Ok(text)
}

fn relay(mut client: TcpStream, to: SocketAddr) -> io::Result<()> {
    let mut server = TcpStream::connect(to)?;
    let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
    thread::spawn(move || io::copy(&mut from_client, &mut to_server));
    io::copy(&mut server, &mut client).map(drop)
}

fn http_proxy(to: SocketAddr) -> Server {
    Server::start(move |mut socket, log| {
        request(&mut socket, log)?;
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        relay(socket, to)
    })
}

/// RFC 1928 and 1929. It logs `user password host:port`.
fn socks_proxy(to: SocketAddr) -> Server {
    fn counted(socket: &mut TcpStream, skip: usize) -> io::Result<String> {
        let count = take(socket, skip + 1)?[skip];
        Ok(String::from_utf8_lossy(&take(socket, count.into())?).into())
    }
    Server::start(move |mut socket, log| {
        let has_password = counted(&mut socket, 1)?.contains('\u{2}');
        socket.write_all(&[5, if has_password { 2 } else { 0 }])?;
        let mut entry = String::new();
        if has_password {
            entry = format!("{} {} ", counted(&mut socket, 1)?, counted(&mut socket, 0)?);
            socket.write_all(&[1, 0])?;
        }
        let (host, port) = (counted(&mut socket, 4)?, take(&mut socket, 2)?);
        *log.lock().unwrap() = format!("{entry}{host}:{}", u16::from_be_bytes([port[0], port[1]]));
        socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        relay(socket, to)
    })
}

/// An ID token that ends at this Unix time.
fn token(end: u64) -> String {
    format!("e30.{}.", URL_SAFE_NO_PAD.encode(json!({ "exp": end }).to_string()))
}

const LATER: u64 = 99_999_999_999;

/// An API server with no objects, which is an OIDC provider too.
struct Cluster {
    server: Server,
    folder: TempDir,
}

impl Cluster {
    fn start() -> Self {
        Self::serving(false)
    }

    fn serving(its_ca: bool) -> Self {
        #[expect(deprecated, reason = "it is the provider that the plugin uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let names = || CertificateParams::new(["cluster.test".to_owned(), "127.0.0.1".to_owned()]).unwrap();
        let (mut params, key) = (names(), KeyPair::generate().unwrap());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "CA");
        let ca = CertifiedIssuer::self_signed(params, &key).unwrap();
        let served = if its_ca { ca.der().clone() } else { names().signed_by(&key, &ca).unwrap().der().clone() };
        let tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![served], key.serialize_der().try_into().unwrap()).unwrap());
        let server = Server::start(move |socket, log| {
            let endpoint = format!("https://{}/token", socket.local_addr()?);
            let mut stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
            loop {
                let status = if request(&mut stream, log)?.contains("=revoked") { 400 } else { 200 };
                let body = json!({ "metadata": {}, "items": [], "token_endpoint": endpoint, "id_token": token(LATER) });
                write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n{body}", body.to_string().len())?;
            }
        });
        let cluster = Self { server, folder: tempfile::tempdir().unwrap() };
        fs::write(cluster.folder.path().join("ca.pem"), ca.pem()).unwrap();
        cluster
    }

    fn url(&self) -> String {
        format!("https://{}", self.server.address)
    }

    fn write(&self, file: &str, mut cluster: Value, user: Value) {
        cluster["certificate-authority"] = "ca.pem".into();
        let kubeconfig = json!({
            "current-context": "a",
            "contexts": [{ "name": "a", "context": { "cluster": "a", "user": "a", "namespace": "streams" } }],
            "clusters": [{ "name": "a", "cluster": cluster }],
            "users": [{ "name": "a", "user": user }],
        });
        fs::write(self.folder.path().join(file), kubeconfig.to_string()).unwrap();
    }

    /// Runs `status`. A failure gives standard error.
    fn status(&self, cluster: Value, user: Value, variables: &[(&str, &str)]) -> Result<(), String> {
        self.write("config", cluster, user);
        let folder = self.folder.path();
        let list = std::env::join_paths([folder.join("absent"), folder.join("config")]).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-weir"));
        command.env_clear().env("KUBECONFIG", list).env("PATH", folder).env("SSL_CERT_FILE", folder.join("ca.pem"));
        let output = command.current_dir(folder).envs(variables.iter().copied()).arg("status").output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    }

    fn oidc(&self, id_token: &str, refresh_token: &str) -> Value {
        let config = json!({
            "idp-issuer-url": self.url(), "client-id": "a", "id-token": id_token, "refresh-token": refresh_token,
        });
        json!({ "auth-provider": { "name": "oidc", "config": config } })
    }
}

#[test]
fn an_http_proxy_is_used_wherever_it_is_named() {
    let cluster = Cluster::start();
    let proxy = http_proxy(cluster.server.address);
    let (bare, url) = (proxy.address.to_string(), format!("http://me:p@s%3As@{}", proxy.address));
    for (configured, variables) in [
        ("", [("HTTPS_PROXY", &*bare), ("NO_PROXY", "other.test,,")]),
        ("", [("https_proxy", &*url), ("no_proxy", "")]),
        (&*url, [("HTTPS_PROXY", "ftp://unused"), ("NO_PROXY", "*")]),
    ] {
        cluster.status(json!({ "server": HIDDEN, "proxy-url": configured }), json!({}), &variables).unwrap();
        let asked = proxy.asked();
        assert!(asked.starts_with("CONNECT cluster.test:6443 "), "{asked}");
        assert_eq!(asked.contains(&STANDARD.encode("me:p@s:s")), variables[0].1 != bare, "{asked}");
        assert!(cluster.server.asked().contains("/namespaces/streams/flinkdeployments"));
    }
    cluster.status(json!({ "server": cluster.url() }), json!({}), &[("HTTPS_PROXY", &bare)]).unwrap();
    assert_eq!(proxy.asked(), "");
}

#[test]
fn a_socks_proxy_gets_the_name_and_its_password() {
    let cluster = Cluster::start();
    let proxy = socks_proxy(cluster.server.address);
    for (start, asked) in [("socks5://", "cluster.test:6443"), ("socks5h://me:p%40ss@", "me p@ss cluster.test:6443")] {
        let settings = json!({ "server": HIDDEN, "proxy-url": format!("{start}{}", proxy.address) });
        cluster.status(settings, json!({ "token": "mine", "as": "you" }), &[]).unwrap();
        assert_eq!(proxy.asked(), asked);
        let asked = cluster.server.asked();
        assert!(asked.contains("Bearer mine") && asked.contains("impersonate-user: you"), "{asked}");
    }
}

#[test]
fn a_failing_proxy_is_named_without_its_password() {
    let cluster = Cluster::start();
    let proxy = Server::start(|mut socket, log| {
        request(&mut socket, log).and_then(|_| socket.write_all(b"HTTP/1.1 407 -\r\n\r\n"))
    });
    let refused = format!("(through the proxy http://{}): tunnel error: proxy authorization required", proxy.address);
    for (scheme, expected) in [("http", &*refused), ("socks4", "HTTPS_PROXY must be an http://, https:// or socks5://")]
    {
        let url = format!("{scheme}://me:hunter2@{}", proxy.address);
        let error = cluster.status(json!({ "server": HIDDEN }), json!({}), &[("HTTPS_PROXY", &url)]).unwrap_err();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn an_oidc_token_is_renewed_once_it_has_expired() {
    let cluster = Cluster::start();
    let status =
        |end, refresh| cluster.status(json!({ "server": cluster.url() }), cluster.oidc(&token(end), refresh), &[]);
    for (end, is_renewed) in [(LATER, false), (1, true)] {
        status(end, "fresh").unwrap();
        let asked = cluster.server.asked();
        assert_eq!(asked.contains("refresh_token=fresh"), is_renewed, "{asked}");
        assert!(asked.contains(&format!("Bearer {}", token(LATER))) && !asked.contains(&token(1)), "{asked}");
    }
    let error = status(1, "revoked").unwrap_err();
    assert!(error.contains("cannot renew your OIDC token") && error.contains("log in again"), "{error}");
}

#[cfg(unix)]
#[test]
fn kubectl_does_the_renewing_so_that_its_refresh_token_is_not_spent() {
    let cluster = Cluster::start();
    let settings = json!({ "server": cluster.url() });
    cluster.write("renewed", settings.clone(), cluster.oidc(&token(LATER + 1), "second"));
    // As `kubectl get …`, a shell runs the script `get`. A program that was just written could be busy.
    std::os::unix::fs::symlink("/bin/sh", cluster.folder.path().join("kubectl")).unwrap();
    fs::write(cluster.folder.path().join("get"), "/bin/cp renewed config").unwrap();
    cluster.status(settings, cluster.oidc(&token(1), "first"), &[]).unwrap();
    let asked = cluster.server.asked();
    assert!(asked.contains(&token(LATER + 1)) && !asked.contains("refresh_token"), "{asked}");
}

#[cfg(unix)]
#[test]
fn the_rest_of_a_kubeconfig_counts() {
    let cluster = Cluster::start();
    let named = |name| json!({ "server": cluster.url(), "tls-server-name": name });
    let error = cluster.status(named("other.test"), json!({}), &[]).unwrap_err();
    assert!(error.contains("not valid for name"), "{error}");

    let version = "client.authentication.k8s.io/v1";
    let credential = json!({ "apiVersion": version, "kind": "ExecCredential", "status": { "token": "made" } });
    let script = format!("case $KUBERNETES_EXEC_INFO in *cluster.test*) echo '{credential}';; esac");
    let exec =
        json!({ "apiVersion": version, "command": "/bin/sh", "args": ["-c", script], "provideClusterInfo": true });
    cluster.status(named("cluster.test"), json!({ "exec": exec }), &[]).unwrap();
    assert!(cluster.server.asked().contains("Bearer made"));
}

#[test]
fn a_ca_that_is_served_is_refused_with_the_cure() {
    let cluster = Cluster::serving(true);
    let error = cluster.status(json!({ "server": cluster.url() }), json!({ "token": "mine" }), &[]).unwrap_err();
    assert!(error.contains("serves a CA's certificate") && error.contains("issued by that CA"), "{error}");
    assert_eq!(cluster.server.asked(), "");
}

/// Stands before an API server, and sends only the first line of each log. Then it hangs up, or falls silent.
fn log_cutter(to: SocketAddr, hangs_up: bool) -> Server {
    Server::start(move |mut socket, log| {
        let mut server = TcpStream::connect(to)?;
        let (mut from_server, mut to_client) = (server.try_clone()?, socket.try_clone()?);
        thread::spawn(move || io::copy(&mut from_server, &mut to_client));
        loop {
            let asked = request(&mut socket, log)?;
            if !asked.contains("/log?") {
                server.write_all(asked.as_bytes())?;
                continue;
            }
            socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\nfirst\n")?;
            if hangs_up {
                socket.shutdown(Shutdown::Write)?;
            }
        }
    })
}

#[test]
fn a_log_that_breaks_off_or_stalls_is_not_taken_for_the_whole() {
    let (cluster, folder) = (crate::cluster::Cluster::start(), tempfile::tempdir().unwrap());
    let labels = json!({ "app": "orders", "type": "flink-native-kubernetes" });
    let pod = json!({
        "metadata": { "name": "orders-1", "namespace": "streams", "labels": labels },
        "spec": { "containers": [{ "name": "main" }] },
        "status": { "containerStatuses": [{ "name": "main", "containerID": "1", "image": "flink" }] },
    });
    cluster.server.put("pods", pod);
    let config: Value = serde_json::from_str(&cluster.server.kubeconfig()).unwrap();
    let url = config["clusters"][0]["cluster"]["server"].as_str().unwrap();
    let address: SocketAddr = url.trim_start_matches("http://").parse().unwrap();

    for (hangs_up, timeout, cause) in [(true, "30s", "cannot reach"), (false, "2s", "did not answer in 2s")] {
        let cutter = log_cutter(address, hangs_up);
        fs::write(&cluster.kubeconfig, weir_runtime::testing::kubeconfig(cutter.address)).unwrap();
        let (code, out, error) = cluster.run(&format!("logs orders -c main --no-follow --request-timeout {timeout}"));
        assert!(code == 1 && out.contains("first"), "{code} {out} {error}");
        assert!(error.contains("the log of orders-1 is cut short") && error.contains(cause), "{error}");

        let file = folder.path().join(timeout);
        let (code, _, error) = cluster.run(&format!("report orders -f {} --request-timeout {timeout}", file.display()));
        assert!(code == 0 && error.contains("left out: the rest of logs/orders-1/main"), "{error}");
    }
}
