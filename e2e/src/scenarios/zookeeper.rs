//! High availability through a real ZooKeeper.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::{Pod, Service};
use serde_json::json;
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Flink, Namespace, Progress, Scenario, exec, wait_for};

const NAME: &str = "zookeeper";
const PORT: u16 = 2181;

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("zookeeper::holds_the_last_state_until_deletion", last_state)]
}

async fn last_state(namespace: &Namespace) -> Result<()> {
    let zookeeper = start_zookeeper(namespace).await?;
    let has_nodes = async || {
        let listing = exec(&zookeeper, NAME, &["zkCli.sh", "ls", "-R", "/"]).await?;
        anyhow::Ok(listing.lines().any(|path| path.starts_with("/flink/orders")))
    };
    let manifest = namespace
        .application("orders", Flink::V1_20, &[])
        .upgrade_mode(UpgradeMode::LastState)
        .highly_available()
        .config("high-availability.type", "zookeeper")
        .config("high-availability.zookeeper.quorum", &quorum(namespace))
        .config("high-availability.zookeeper.client.session-timeout", "10000");
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;

    orders
        .patch(json!({ "job": { "parallelism": 2 }, "flinkConfiguration": { "taskmanager.numberOfTaskSlots": "2" } }))
        .await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;
    ensure!(orders.vertex("work").await?["parallelism"] == 2, "the old job graph still runs");
    ensure!(orders.savepoints().await?.is_empty(), "a savepoint was taken");
    ensure!(has_nodes().await?, "the job keeps nothing in ZooKeeper");

    orders.delete().await?;
    orders.gone().await?;
    ensure!(!has_nodes().await?, "the job's nodes are still in ZooKeeper");
    orders.ensure_never_failed().await
}

fn quorum(namespace: &Namespace) -> String {
    format!("{NAME}.{}:{PORT}", namespace.name)
}

async fn start_zookeeper(namespace: &Namespace) -> Result<Pod> {
    let metadata = json!({ "name": NAME, "labels": { "app": NAME } });
    let service = json!({ "selector": { "app": NAME }, "ports": [{ "port": PORT }] });
    namespace.create::<Service>(json!({ "metadata": metadata, "spec": service })).await?;
    let probe = json!({ "tcpSocket": { "port": PORT }, "periodSeconds": 1 });
    let pod = json!({
        "serviceAccountName": "flink",
        "terminationGracePeriodSeconds": 1,
        "containers": [{ "name": NAME, "image": "zookeeper:3.8", "readinessProbe": probe }],
    });
    let pod = namespace.create::<Pod>(json!({ "metadata": metadata, "spec": pod })).await?;
    // A ready pod is not enough: the port opens before sessions are served, and the Service routes to it later still.
    wait_for("ZooKeeper answer through its Service", async || {
        Ok(match exec(&pod, NAME, &["zkCli.sh", "-server", &quorum(namespace), "ls", "/"]).await {
            Ok(_) => Progress::Done(()),
            Err(error) => Progress::Waiting(error.to_string()),
        })
    })
    .await?;
    Ok(pod)
}
