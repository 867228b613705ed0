//! TLS with stores made by keytool, against a server that offers only Flink's default cipher suite.

use std::path::PathBuf;

use openssl::hash::MessageDigest;
use openssl::ssl::{SslContext, SslFiletype, SslMethod, SslVerifyMode, SslVersion};
use openssl::x509::X509;
use weir_core::flink::RestError;
use weir_flink::{Clients, OperatorStores};

use crate::server::{JobManager, config, recordings};

const PASSWORD: &str = "store-secret";
pub const MUTUAL: (&str, &str) = ("security.ssl.rest.authentication-enabled", "true");

fn store(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/flink/stores").join(name)
}

pub async fn job_manager(identity: &str, trusts: Option<&str>) -> JobManager {
    let mut tls = SslContext::builder(SslMethod::tls_server()).unwrap();
    tls.set_max_proto_version(Some(SslVersion::TLS1_2)).unwrap();
    tls.set_cipher_list("AES128-SHA").unwrap();
    tls.set_certificate_chain_file(store(identity)).unwrap();
    tls.set_private_key_file(store(identity), SslFiletype::PEM).unwrap();
    if let Some(trusted) = trusts {
        tls.set_ca_file(store(trusted)).unwrap();
        tls.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
    }
    let server = JobManager::start(Some(tls.build())).await;
    server.on("/overview", &recordings()[0]["overview"]);
    server
}

pub fn stores(trust: &str, key: Option<&str>) -> OperatorStores {
    OperatorStores { truststore: Some(store(trust)), keystore: key.map(store), password: PASSWORD.into() }
}

async fn call(clients: &Clients, entries: &[(&str, &str)]) -> Result<u32, RestError> {
    let mut config = config(entries);
    config.set("security.ssl.rest.enabled", "true");
    clients.cluster("streams", "orders", &config).task_managers().await
}

#[track_caller]
fn assert_refused(outcome: Result<u32, RestError>, words: &str) {
    let Err(RestError::Tls(message)) = outcome else { panic!("{outcome:?} instead of {words:?}") };
    assert!(message.contains(words) && !message.contains("-secret"), "{message}");
}

#[tokio::test]
async fn a_self_signed_certificate_for_another_host_is_trusted_from_every_format() {
    let server = job_manager("flink.pem", None).await;
    for trust in ["trust.pem", "trust.p12", "trust.jks", "flink.jks", "legacy.p12"] {
        assert_eq!(call(&server.clients(stores(trust, None)), &[]).await, Ok(1), "{trust}");
    }
}

#[tokio::test]
async fn a_client_key_is_presented_from_every_format() {
    let server = job_manager("issued.pem", Some("authority.pem")).await;
    for key in ["issued.pem", "issued.p12", "issued.jks"] {
        assert_eq!(call(&server.clients(stores("authority.pem", Some(key))), &[MUTUAL]).await, Ok(1), "{key}");
    }
    assert_refused(call(&server.clients(stores("authority.pem", None)), &[MUTUAL]).await, "OPERATOR_KEYSTORE_PATH");
    assert_refused(
        call(&server.clients(stores("authority.pem", Some("trust.p12"))), &[MUTUAL]).await,
        "no private key",
    );
    assert!(call(&server.clients(stores("authority.pem", Some("flink.p12"))), &[MUTUAL]).await.is_err());
}

#[tokio::test]
async fn the_clusters_stores_serve_while_the_operator_has_none() {
    let server = job_manager("flink.pem", Some("trust.pem")).await;
    let clients = server.clients(stores("not-mounted.jks", None));
    let (trust, key) = (store("trust.p12"), store("flink.jks"));
    let mut entries = vec![
        MUTUAL,
        ("security.ssl.truststore", trust.to_str().unwrap()),
        ("security.ssl.truststore-password", PASSWORD),
        ("security.ssl.rest.keystore", key.to_str().unwrap()),
        ("security.ssl.rest.keystore-password", PASSWORD),
    ];
    assert_refused(call(&clients, &entries).await, "the key's password is wrong");
    entries.push(("security.ssl.rest.key-password", "key-secret"));
    assert_eq!(call(&clients, &entries).await, Ok(1));
}

#[tokio::test]
async fn a_stranger_is_refused() {
    for (identity, trust) in [("flink.pem", "authority.pem"), ("issued.pem", "trust.jks"), ("expired.pem", "trust.jks")]
    {
        let server = job_manager(identity, None).await;
        assert_refused(call(&server.clients(stores(trust, None)), &[]).await, "is not trusted");
        assert_refused(call(&server.clients(OperatorStores::default()), &[]).await, "is not trusted");
    }
}

#[tokio::test]
async fn a_certificate_that_is_itself_trusted_may_have_expired() {
    let server = job_manager("expired.pem", None).await;
    assert_eq!(call(&server.clients(stores("expired.pem", None)), &[]).await, Ok(1));
}

#[tokio::test]
async fn a_fingerprint_decides_alone() {
    let server = job_manager("flink.pem", None).await;
    let certificate = X509::from_pem(&std::fs::read(store("trust.pem")).unwrap()).unwrap();
    let bytes: Vec<_> =
        certificate.digest(MessageDigest::sha1()).unwrap().iter().map(|byte| format!("{byte:02X}")).collect();
    let key = "security.ssl.rest.cert.fingerprint";
    let pinned = format!("00:11, {}", bytes.join(":"));
    assert_eq!(call(&server.clients(stores("authority.pem", None)), &[(key, &pinned)]).await, Ok(1));
    assert_refused(call(&server.clients(stores("trust.pem", None)), &[(key, "00:11")]).await, key);
}

#[tokio::test]
async fn a_replaced_store_is_used_without_a_restart() {
    let server = job_manager("flink.pem", None).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("truststore.jks");
    let clients = server.clients(stores(path.to_str().unwrap(), None));
    std::fs::copy(store("authority.pem"), &path).unwrap();
    assert_refused(call(&clients, &[]).await, "is not trusted");
    std::fs::copy(store("trust.p12"), &path).unwrap();
    assert_eq!(call(&clients, &[]).await, Ok(1));
}

#[tokio::test]
async fn a_bad_store_is_named_and_its_password_is_not() {
    let server = job_manager("flink.pem", None).await;
    for trust in ["trust.jks", "trust.p12"] {
        let wrong = OperatorStores { password: "wrong-secret".into(), ..stores(trust, None) };
        assert_refused(call(&server.clients(wrong), &[]).await, "(OPERATOR_TRUSTSTORE_PATH) cannot be opened");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let clients = server.clients(OperatorStores::default());
    let entries =
        [("security.ssl.rest.truststore", path.to_str().unwrap()), ("security.ssl.rest.truststore-password", PASSWORD)];
    assert_refused(call(&clients, &entries).await, "mount it into the operator's pod");
    let jks = std::fs::read(store("flink.jks")).unwrap();
    for (bytes, words) in [(&b""[..], "is empty"), (b"text", "not PEM, PKCS12 or JKS"), (&jks[..100], "damaged")] {
        std::fs::write(&path, bytes).unwrap();
        assert_refused(call(&clients, &entries).await, words);
    }
}

#[tokio::test]
async fn the_older_switch_counts_unless_the_newer_is_set() {
    let (secure, plain) = (job_manager("flink.pem", None).await, JobManager::start(None).await);
    plain.on("/overview", &recordings()[0]["overview"]);
    let old = ("security.ssl.enabled", "true");
    for (server, entries) in [(secure, &[old][..]), (plain, &[old, ("security.ssl.rest.enabled", "false")])] {
        let rest = server.clients(stores("trust.pem", None)).cluster("streams", "orders", &config(entries));
        assert_eq!(rest.task_managers().await, Ok(1));
    }
}
