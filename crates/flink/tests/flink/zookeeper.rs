//! A ZooKeeper that cannot be asked is not an empty one.

use weir_flink::zookeeper::{Error, contents, delete, remove_job_graphs};

use crate::server::{config, listen};

#[tokio::test]
async fn silence_is_an_error() {
    let (_listener, address) = listen().await;
    let quorum = address.to_string();
    let config = config(&[
        ("high-availability.zookeeper.quorum", &quorum),
        ("kubernetes.operator.flink.client.timeout", "200ms"),
    ]);
    let calls = tokio::spawn(async move {
        let read = contents("orders", &config, None).await.map(drop);
        [read, remove_job_graphs("orders", &config).await, delete("orders", &config).await]
    });
    for outcome in calls.await.unwrap() {
        assert!(matches!(outcome, Err(Error::Timeout { .. })), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_missing_quorum_is_named() {
    let error = contents("orders", &config(&[]), None).await.unwrap_err();
    assert!(error.to_string().starts_with("high-availability.zookeeper.quorum is unset"));
}
