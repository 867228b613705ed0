//! The real binary as a child process, on loopback.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;
use weir_runtime::testing::eventually;

const PROMETHEUS: &str = "org.apache.flink.metrics.prometheus.PrometheusReporterFactory";

pub struct Operator {
    child: Child,
    directory: TempDir,
}

impl Operator {
    /// Starts it on free ports. Each setting is a line without `kubernetes.operator.`.
    pub fn start(kubeconfig: &str, settings: &[&str]) -> Self {
        let directory = TempDir::new().expect("a directory");
        let path = |name| directory.path().join(name);
        fs::write(path("kubeconfig"), kubeconfig).expect("a kubeconfig");
        configure(&directory, settings);
        let child = Command::new(env!("CARGO_BIN_EXE_weir-operator"))
            .env_clear()
            .env("KUBECONFIG", path("kubeconfig"))
            .env("FLINK_CONF_DIR", directory.path())
            .env("WEIR_BIND_ADDRESS", "127.0.0.1")
            .env("WEIR_LOG_FORMAT", "json")
            .env("RUST_LOG", "weir_operator=debug")
            .stderr(File::create(path("log")).expect("a log file"))
            .spawn()
            .expect("the binary");
        Self { child, directory }
    }

    pub fn reconfigure(&self, settings: &[&str]) {
        configure(&self.directory, settings);
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().expect("a shell").success());
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        eventually("the exit", || self.child.try_wait().expect("a child").is_some()).await;
        self.child.wait().expect("a child").code()
    }

    fn records(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.directory.path().join("log")).expect("the log");
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).expect("a line of JSON")).collect()
    }

    /// The rest of each logged message that begins with `prefix`.
    pub fn said(&self, prefix: &str) -> Vec<String> {
        let rest = |record: &Value| Some(record["message"].as_str()?.strip_prefix(prefix)?.into());
        self.records().iter().filter_map(rest).collect()
    }

    pub async fn says(&self, prefix: &str) -> String {
        eventually(prefix, || !self.said(prefix).is_empty()).await;
        self.said(prefix).remove(0)
    }

    pub fn last_line(&self) -> String {
        self.said("").pop().unwrap_or_default()
    }

    pub async fn address_of(&self, port: &str) -> SocketAddr {
        self.says(&format!("{port} listens on ")).await.parse().expect("an address")
    }

    pub fn reconciles(&self, name: &str) -> usize {
        let counts = |record: &&Value| record["notified"].is_boolean() && record["span"]["resource"] == name;
        self.records().iter().filter(counts).count()
    }

    /// How many reconciles the resource has had because it was new or notified.
    pub fn notified_reconciles(&self, name: &str) -> usize {
        let counts = |record: &&Value| record["notified"] == true && record["span"]["resource"] == name;
        self.records().iter().filter(counts).count()
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.directory.path().join("log")).unwrap_or_default());
        }
    }
}

fn configure(directory: &TempDir, settings: &[&str]) {
    let reporter = format!("metrics.reporter.prom.factory.class: {PROMETHEUS}");
    let common =
        ["health.probe.port: 0", "metrics.reporter.prom.port: 0", "dynamic.config.check.interval: 20ms", &reporter];
    let lines = common.iter().chain(settings).map(|line| format!("kubernetes.operator.{line}\n"));
    let draft = directory.path().join("draft");
    fs::write(&draft, lines.collect::<String>()).expect("a file");
    fs::rename(draft, directory.path().join("flink-conf.yaml")).expect("a rename");
}
