//! What takes a cluster of three nodes: a control plane and two workers.

use anyhow::{Context, Result, ensure};
use weir_api::UpgradeMode;
use weir_e2e::{Continuity, Deployment, Flink, Namespace, Scenario, command};

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("nodes::a_drained_job_goes_on_elsewhere::v2_3", drained)]
}

async fn drained(namespace: &Namespace) -> Result<()> {
    let manifest = namespace.application("orders", Flink::V2_3, &[]).highly_available();
    let orders = namespace.deploy(manifest.upgrade_mode(UpgradeMode::LastState)).await?;
    orders.started().await?;

    let node = node_of(&orders, "taskmanager").await?;
    let kubectl = async |args: &[&str]| command("kubectl", &namespace.name, args).await;
    let outcome = async {
        kubectl(&["drain", &node, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=3m"]).await?;
        orders.goes_on::<2>(Continuity::FromCheckpoint).await?;
        orders.ready().await?;
        for component in ["jobmanager", "taskmanager"] {
            ensure!(node_of(&orders, component).await? != node, "the {component} is still on {node}");
        }
        Ok(())
    };
    outcome.await.and(kubectl(&["uncordon", &node]).await.map(drop))
}

async fn node_of(cluster: &Deployment<'_>, component: &str) -> Result<String> {
    cluster.pod(component).await?.spec.and_then(|spec| spec.node_name).context("the pod has no node")
}
