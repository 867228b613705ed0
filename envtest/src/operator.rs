//! An operator, Weir's or any other, as a child process that believes it is in a pod.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::test_env::enclosure;
use crate::{NAMESPACE, Process, TestEnv, beside_this_program, repository};

const HEALTH_PORT: u16 = 8085;
const METRICS_PORT: u16 = 9249;

pub struct Operator {
    pub process: Process,
    /// From its latest start until its health port answered.
    pub startup: Duration,
}

impl Operator {
    /// The setting that [`Self::metrics`] needs.
    pub const METRICS: &str = "kubernetes.operator.metrics.reporter.prom.factory.class: \
                               org.apache.flink.metrics.prometheus.PrometheusReporterFactory";

    /// The `weir-operator` of this build. Each setting is a line to follow the chart's configuration.
    pub async fn weir(env: &TestEnv, settings: &[&str]) -> Result<Self> {
        Self::start(env, &[beside_this_program("weir-operator")?], settings).await
    }

    /// Returns once it is healthy. A script must `exec` the operator, or the script is what gets measured and killed.
    pub async fn start(env: &TestEnv, words: &[String], settings: &[&str]) -> Result<Self> {
        let mut process = Process::start(env.pod_command(words, settings)?, env.logs.join("operator.log"))?;
        let startup = process.until(is_healthy).await?;
        Ok(Self { process, startup })
    }

    /// Kills it if it runs, and returns once it is healthy again.
    pub async fn restart(&mut self) -> Result<()> {
        self.process.restart()?;
        self.startup = self.process.until(is_healthy).await?;
        Ok(())
    }

    /// Its Prometheus page.
    pub async fn metrics(&self) -> Result<String> {
        get(METRICS_PORT, "/metrics").await.context("reading the operator's metrics")
    }
}

impl TestEnv {
    /// A command with what the chart gives a pod: its configuration, followed by `settings`, and the operator's user.
    pub fn pod_command(&self, words: &[String], settings: &[&str]) -> Result<Command> {
        let configuration = TempDir::new_in(enclosure()?)?.keep();
        for file in fs::read_dir(repository("charts/weir/conf"))? {
            let file = file?;
            fs::copy(file.path(), configuration.join(file.file_name()))?;
        }
        let file = configuration.join("flink-conf.yaml");
        let (chart, settings) = (fs::read_to_string(&file)?, settings.join("\n"));
        fs::write(file, format!("{chart}\n{settings}\n"))?;

        let (program, arguments) = words.split_first().context("the command is empty")?;
        let mut command = Command::new(program);
        command.args(arguments).env("FLINK_CONF_DIR", configuration);
        command.env("KUBECONFIG", self.control.operator_kubeconfig());
        command.envs([
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_SERVICE_PORT", "6443"),
            ("OPERATOR_NAMESPACE", NAMESPACE),
        ]);
        Ok(command)
    }
}

async fn is_healthy() -> bool {
    get(HEALTH_PORT, "/").await.is_ok()
}

async fn get(port: u16, path: &str) -> Result<String> {
    let mut reply = String::new();
    let exchange = async {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
        stream.read_to_string(&mut reply).await
    };
    tokio::time::timeout(Duration::from_secs(30), exchange).await??;
    let (head, body) = reply.split_once("\r\n\r\n").context("the reply is not HTTP")?;
    ensure!(head.split(' ').nth(1) == Some("200"), "port {port} answered {head}");
    Ok(body.into())
}
