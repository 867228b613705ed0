use serde_json::{Value, json};
use weir_core::config::FlinkConfig;
use weir_lifecycle::Resource;
use weir_runtime::testing::{ApiServer, alive_tasks, eventually};

use super::*;

const LEASE: &str = "weir-leadership-token";

fn terms(identity: &str, settings: &[(&str, &str)]) -> anyhow::Result<Option<Terms>> {
    let mut config = FlinkConfig::default();
    for (key, value) in [("enabled", "true"), ("retry-period", "20ms")].iter().chain(settings) {
        config.set(format!("kubernetes.operator.leader-election.{key}"), value);
    }
    Terms::read(&config, |name| match name {
        "POD_NAME" => Some(identity.into()),
        "OPERATOR_NAME" => Some("weir".into()),
        _ => None,
    })
}

/// By default its Lease outlasts any test, so only a release can hand it over.
async fn candidate(server: &ApiServer, identity: &str, settings: &[(&str, &str)]) -> (Leadership, Task) {
    let terms = terms(identity, &[&[("lease-duration", "1h"), ("renew-deadline", "50min")], settings].concat());
    stand(server.client(), terms.unwrap().unwrap(), &Supervisor::default()).await.unwrap()
}

fn lease(server: &ApiServer) -> Value {
    server.get("leases", "default", LEASE).unwrap_or_default()
}

fn held_by_a_stranger(seconds: u32) -> Value {
    let spec = json!({ "holderIdentity": "stranger", "leaseDurationSeconds": seconds });
    json!({ "metadata": { "namespace": "default", "name": LEASE }, "spec": spec })
}

#[tokio::test]
async fn one_replica_leads_until_it_hands_over() {
    let server = ApiServer::start().await;
    let idle = alive_tasks();
    let deployment = server.put("deployments", json!({ "metadata": { "namespace": "default", "name": "weir" } }));
    let (first, leading) = candidate(&server, "first", &[]).await;
    first.granted().await;
    let (second, waiting) = candidate(&server, "second", &[]).await;
    for _ in 0..5 {
        let before = lease(&server);
        eventually("a renewal", || lease(&server) != before).await;
        assert_eq!((first.is_held(), second.is_held()), (true, false));
    }
    assert_eq!(lease(&server)["metadata"]["ownerReferences"][0]["uid"], deployment["metadata"]["uid"]);

    leading.close().await.unwrap();
    assert!(!first.is_held());
    second.granted().await;
    let spec = &lease(&server)["spec"];
    assert_eq!((&spec["holderIdentity"], &spec["leaseTransitions"]), (&json!("second"), &json!(1)));

    waiting.close().await.unwrap();
    eventually("no task left", || alive_tasks() == idle).await;
}

#[tokio::test]
async fn a_lease_that_is_not_renewed_is_taken() {
    let server = ApiServer::start().await;
    server.put("leases", held_by_a_stranger(1));
    let (leadership, _task) = candidate(&server, "first", &[]).await;
    leadership.granted().await;
    assert_eq!(lease(&server)["spec"]["holderIdentity"], "first");
}

#[tokio::test]
async fn deleting_the_lease_does_not_cut_its_holders_term_short() {
    let server = ApiServer::start().await;
    server.put("leases", held_by_a_stranger(3600));
    let (leases, terms) = (Api::default_namespaced(server.client()), terms("first", &[]).unwrap().unwrap());
    let mut candidate = Candidate { leases, terms, owner: None, rival: None, end: watch::channel(None).0 };
    assert_eq!(candidate.claim().await, Ok(false));
    server.remove("leases", "default", LEASE);
    assert_eq!(candidate.claim().await, Ok(false));
    assert_eq!(lease(&server), Value::Null);
}

#[tokio::test]
async fn a_leader_steps_down_when_it_cannot_renew_or_is_replaced() {
    let server = ApiServer::start().await;
    let (leadership, _task) = candidate(&server, "first", &[]).await;
    leadership.granted().await;
    server.put("leases", held_by_a_stranger(3600));
    eventually("the replaced leader step down", || !leadership.is_held()).await;

    server.remove("leases", "default", LEASE);
    let (leadership, _task) = candidate(&server, "second", &[("renew-deadline", "2s")]).await;
    leadership.granted().await;
    server.stall();
    eventually("the cut-off leader step down", || !leadership.is_held()).await;
}

#[test]
fn terms_under_which_two_could_lead_are_refused() {
    for setting in [("renew-deadline", "15s"), ("retry-period", "10s"), ("retry-period", "0s"), ("lease-name", "a/b")] {
        let error = terms("first", &[setting]).unwrap_err().to_string();
        assert!(error.contains(setting.0), "{error}");
    }
    assert!(terms("first", &[("enabled", "false")]).unwrap().is_none());
}

#[test]
fn the_environment_can_make_election_the_default_or_require_it() {
    let elects = |mode: &str, setting: Option<&str>| {
        let mut config = FlinkConfig::default();
        if let Some(setting) = setting {
            config.set("kubernetes.operator.leader-election.enabled", setting);
        }
        let variable = |name: &str| Some(if name == "WEIR_LEADER_ELECTION" { mode } else { "weir" }.into());
        Terms::read(&config, variable).map(|terms| terms.is_some())
    };
    for (mode, expected) in [("", [false, false, true]), ("default", [true, false, true]), ("required", [true; 3])] {
        assert_eq!([None, Some("false"), Some("true")].map(|it| elects(mode, it).unwrap()), expected, "{mode}");
    }
    assert!(elects("yes", None).unwrap_err().to_string().contains("WEIR_LEADER_ELECTION"));
}
