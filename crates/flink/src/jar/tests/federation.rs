//! Google's token exchange. One fake plays the provider, the token service, IAM and the store, in the order of the calls.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;

const JAR: &str = "gs://jars/job.jar";
const AUDIENCE: &str = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/a/providers/b";
const JWT: &str = "urn:ietf:params:oauth:token-type:jwt";

fn answer(status: &str, body: Value) -> Vec<u8> {
    reply(status, "", body.to_string().as_bytes())
}

fn exchanged() -> Vec<u8> {
    answer("200 OK", json!({ "access_token": "hunter2-federated", "token_type": "Bearer", "expires_in": 3599 }))
}

/// An operator whose credentials take their token from a file, but for the fields in `changes`.
fn federated(server: &Server, changes: Value) -> Operator {
    let root = format!("http://{}", server.address);
    let mut operator = Operator::new(&[], &[("gs.storage.root.url", &root)]);
    let [token, file] = ["token", "credentials.json"].map(|name| operator.directory.path().join(name));
    let mut credentials = json!({
        "type": "external_account",
        "audience": AUDIENCE,
        "subject_token_type": JWT,
        "token_url": format!("{root}/v1/token"),
        "credential_source": { "file": token },
    });
    credentials.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    std::fs::write(token, "hunter2+a&b=c\n").unwrap();
    std::fs::write(&file, credentials.to_string().replace("ROOT", &root)).unwrap();
    operator.config.set("gs.auth.service.account.json.keyfile", file.to_str().unwrap());
    operator
}

async fn form(server: &Server, index: usize) -> Value {
    let (head, body) = server.request(index).await;
    assert!(head.starts_with("post /v1/token ") && head.contains("application/x-www-form-urlencoded"), "{head}");
    json!(BTreeMap::from_iter(url::form_urlencoded::parse(body.as_bytes())))
}

#[tokio::test]
async fn a_files_token_is_exchanged_anew_for_each_download() {
    let server = Server::start(&[exchanged(), jar(), exchanged(), jar()]).await;
    let operator = federated(&server, json!({}));
    operator.fetches(JAR).await;
    let expected = json!({
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "audience": AUDIENCE,
        "scope": "https://www.googleapis.com/auth/cloud-platform",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "subject_token_type": JWT,
        "subject_token": "hunter2+a&b=c",
    });
    assert_eq!(form(&server, 0).await, expected);
    let head = server.head(1).await;
    assert!(head.starts_with("get /jars/job%2ejar ") && head.contains("bearer hunter2-federated\r"), "{head}");

    std::fs::write(operator.directory.path().join("token"), "rotated").unwrap();
    operator.fetches(JAR).await;
    assert_eq!(form(&server, 2).await["subject_token"], "rotated");
}

#[tokio::test]
async fn a_urls_token_is_asked_for_with_its_headers_as_text_or_json() {
    for (format, provided) in [
        (json!(null), reply("200 OK", "", b"provided")),
        (json!({ "type": "json", "subject_token_field_name": "id" }), answer("200 OK", json!({ "id": "provided" }))),
    ] {
        let server = Server::start(&[provided, exchanged(), jar()]).await;
        let source = json!({ "url": "ROOT/identity?v=1", "headers": { "Metadata": "True" }, "format": format });
        federated(&server, json!({ "credential_source": source, "workforce_pool_user_project": "7" }))
            .fetches(JAR)
            .await;

        let head = server.head(0).await;
        assert!(head.starts_with("get /identity?v=1 ") && head.contains("metadata: true"), "{head}");
        let form = form(&server, 1).await;
        assert_eq!([&form["subject_token"], &form["options"]], ["provided", r#"{"userProject":"7"}"#]);
        assert!(server.head(2).await.contains("bearer hunter2-federated\r"));
    }
}

#[tokio::test]
async fn an_impersonated_account_is_asked_only_to_read() {
    let granted = answer("200 OK", json!({ "accessToken": "impersonated", "expireTime": "2027-01-01T00:00:00Z" }));
    let by_url = json!({ "credential_source": { "url": "ROOT/identity" } });
    let shorter = json!({ "service_account_impersonation": { "token_lifetime_seconds": 600 } });
    for (mut changes, provider, lifetime) in
        [(shorter, vec![], "600s"), (by_url, vec![reply("200 OK", "", b"provided")], "3600s")]
    {
        let server = Server::start(&[provider.clone(), vec![exchanged(), granted.clone(), jar()]].concat()).await;
        changes["service_account_impersonation_url"] = "ROOT/v1/reader:generateAccessToken".into();
        federated(&server, changes).fetches(JAR).await;

        let (head, body) = server.request(provider.len() + 1).await;
        assert!(head.starts_with("post /v1/reader:generateaccesstoken "), "{head}");
        assert!(head.contains("bearer hunter2-federated\r"), "{head}");
        let expected =
            json!({ "scope": ["https://www.googleapis.com/auth/devstorage.read_only"], "lifetime": lifetime });
        assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), expected);
        assert!(server.head(provider.len() + 2).await.contains("bearer impersonated\r"));
    }
}

#[tokio::test]
async fn credentials_that_cannot_be_used_are_named_before_any_call() {
    let server = Server::start(&[jar()]).await;
    let source = |source: Value| json!({ "credential_source": source });
    for (changes, expected) in [
        (
            source(json!({ "environment_id": "aws1", "url": "ROOT/role" })),
            "from AWS (credential_source.environment_id)",
        ),
        (source(json!({ "executable": { "command": "hunter2" } })), "(credential_source.executable) is not supported"),
        (source(json!({ "certificate": {} })), "(credential_source.certificate) is not supported"),
        (source(json!("hunter2")), "credential_source needs a file or a url"),
        (source(json!({ "file": "" })), "credential_source.file cannot be read"),
        (source(json!({ "url": "ROOT/a", "headers": { "a": "hunter2\n" } })), "credential_source.url cannot be called"),
        (json!({ "type": "impersonated_service_account" }), "the type impersonated_service_account is not supported"),
        (json!({ "client_id": "a", "client_secret": "hunter2" }), "client_id is not supported"),
        (json!({ "audience": null }), "credentials.json, audience must be set"),
        (json!({ "token_url": "no url" }), "token_url cannot be called"),
    ] {
        federated(&server, changes).refuses(JAR, expected).await;
    }
    let operator = federated(&server, json!({}));
    for (file, text, expected) in [("token", "\n", "gives no token"), ("credentials.json", "hunter2", "it is not JSON")]
    {
        std::fs::write(operator.directory.path().join(file), text).unwrap();
        operator.refuses(JAR, expected).await;
    }
    assert_eq!(server.accepted(), 0);
}

#[tokio::test]
async fn a_failed_exchange_names_its_step_and_quotes_no_token() {
    let invalid = answer("400 Bad Request", json!({ "error": "invalid_grant", "error_description": "hunter2" }));
    let denied = answer("403 Forbidden", json!({ "error": { "status": "PERMISSION_DENIED", "message": "hunter2" } }));
    for (replies, expected) in [
        (vec![invalid], "token_url: 127.0.0.1: 400 Bad Request (invalid_grant)"),
        (vec![redirect("/elsewhere")], "token_url: 127.0.0.1: 302 Found"),
        (vec![reply("200 OK", "", b"hunter2")], "token_url answered with no usable access_token"),
        (vec![answer("200 OK", json!({ "access_token": "hunter2\n" }))], "no usable access_token"),
        (vec![exchanged(), denied], "impersonation_url: 127.0.0.1: 403 Forbidden (PERMISSION_DENIED)"),
    ] {
        let server = Server::start(&replies).await;
        federated(&server, json!({ "service_account_impersonation_url": "ROOT/iam" })).refuses(JAR, expected).await;
        assert_eq!(server.accepted(), replies.len());
    }
}
