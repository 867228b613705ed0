//! The autoscaler, on a job whose load changes.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;
use weir_api::UpgradeMode;
use weir_e2e::{
    Continuity, Deployment, Flink, MAIN_CONTAINER, Namespace, Operator, Progress, Scenario, exec, wait_for,
};

const RATE: &str = "/load/rate";

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("autoscaler::follows_the_load_up_and_down", async |namespace| {
        let operator = Operator::new(namespace);
        let settings = ["kubernetes.operator.reconcile.interval: 2s".into()];
        operator.with_settings(&settings, async || follows_the_load(namespace, &operator).await).await
    })]
}

async fn follows_the_load(namespace: &Namespace, operator: &Operator) -> Result<()> {
    // One task takes ten records a second, and is offered twelve.
    let seed = json!({
        "name": "load",
        "image": Flink::V2_3.spec()["image"],
        "command": ["sh", "-c", format!("echo 12 >{RATE}")],
        "volumeMounts": [{ "name": "load", "mountPath": "/load" }],
    });
    let manifest = namespace
        .application("orders", Flink::V2_3, &["--busy-millis", "100", "--rate-file", RATE])
        .upgrade_mode(UpgradeMode::Savepoint)
        .mount("load", json!({ "emptyDir": {} }))
        .with(json!({ "podTemplate": { "spec": { "initContainers": [seed] } }, "flinkConfiguration": {
            "jobmanager.scheduler": "adaptive",
            "jobmanager.adaptive-scheduler.scaling-interval.min": "0s",
            "taskmanager.numberOfTaskSlots": "2",
            "execution.checkpointing.unaligned.enabled": "true",
            "metrics.fetcher.update-interval": "1s",
            "job.autoscaler.enabled": "true",
            "job.autoscaler.vertex.max-parallelism": "2",
            "job.autoscaler.stabilization.interval": "5s",
            "job.autoscaler.metrics.window": "15s",
            "job.autoscaler.scale-down.interval": "0s",
            "job.autoscaler.catch-up.duration": "0s",
            "job.autoscaler.utilization.max": "0.85",
        } }));
    let orders = namespace.deploy(manifest).await?;
    orders.started().await?;
    // On a busy machine this vertex can look loaded too, and would add rescales of its own.
    let count = orders.vertex("count").await?["id"].take();
    orders.patch(json!({ "flinkConfiguration": { "job.autoscaler.vertex.exclude.ids": count } })).await?;
    let (job_manager, generation) = (orders.pod("jobmanager").await?, orders.get().await?.metadata.generation);

    orders.event("ScalingReport", "").await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;
    orders.works_with(2).await?;

    let samples = async || anyhow::Ok(namespace.api::<ConfigMap>().get("autoscaler-orders").await?.data);
    operator.stop().await?;
    let before = samples().await?;
    operator.start().await?;
    wait_for("a cycle of the new operator", async || Ok(Progress::when(samples().await? != before, "none"))).await?;
    orders.works_with(2).await?;
    orders.goes_on::<2>(Continuity::FromCheckpoint).await?;

    offer(&orders, 2).await?;
    orders.goes_on::<3>(Continuity::FromCheckpoint).await?;
    orders.works_with(1).await?;

    ensure!(orders.get().await?.metadata.generation == generation, "the user's spec was written");
    orders.ensure_job_manager_is(&job_manager).await?;
    orders.delete().await?;
    namespace.emptied().await?;
    orders.ensure_never_failed().await
}

async fn offer(job: &Deployment<'_>, rate: u32) -> Result<()> {
    let write = format!("echo {rate} >{RATE}.new && mv {RATE}.new {RATE}");
    exec(&job.pod("taskmanager").await?, MAIN_CONTAINER, &["sh", "-c", &write]).await.map(drop)
}
