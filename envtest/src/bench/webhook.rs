//! How fast a webhook admits one manifest, as wrk sees it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use http::Request;
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::process::Command;
use weir_envtest::{NAMESPACE, Process, TestEnv, beside_this_program, repository, say};

use crate::figures::row;

const MANIFEST: &str = "crates/webhook/tests/data/field/09-autoscaler-overrides.yaml";
const ROUNDS: usize = 3;
const AT_ONCE: usize = 8;
const ADDRESS: &str = "127.0.0.1:9443";

#[derive(clap::Args)]
pub struct Options {
    /// How long the warm-up lasts, and then the measurement
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,

    /// A line to add to the chart's configuration
    #[arg(long = "set", value_name = "KEY: VALUE")]
    settings: Vec<String>,

    /// Another build of weir-webhook, to take turns with for a comparison
    #[arg(long, value_name = "PROGRAM")]
    beside: Option<String>,

    /// Run this in place of weir-webhook. It gets KUBECONFIG, FLINK_CONF_DIR and the PEM files TLS_CERT and TLS_KEY, and
    /// must serve /validate on port 9443
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    webhook: Vec<String>,
}

/// What reviews.lua prints. Times are in microseconds.
#[derive(Deserialize)]
struct Load {
    reviews: f64,
    bytes: f64,
    micros: f64,
    errors: u64,
    median: f64,
    p99: f64,
    allowed: bool,
}

impl Options {
    pub async fn run(&self, env: &mut TestEnv) -> Result<()> {
        let ours = beside_this_program("weir-webhook")?;
        let Some(other) = &self.beside else { return self.measure(env, &ours).await.map(drop) };
        let mut ratios = Vec::new();
        for _ in 0..ROUNDS {
            ratios.push(self.measure(env, &ours).await? / self.measure(env, other).await?);
        }
        ratios.sort_by(f64::total_cmp);
        row("CPU a review, against the other's", format_args!("median {:.2} of {ratios:.2?}", ratios[ROUNDS / 2]));
        Ok(())
    }

    /// Returns the microseconds of CPU for a review.
    async fn measure(&self, env: &TestEnv, program: &str) -> Result<f64> {
        let [certificate, key] = env.control.certificate().map(|path| path.display().to_string());
        let weir =
            [program.into(), "--no-register".into(), format!("--tls-cert={certificate}"), format!("--tls-key={key}")];
        let settings: Vec<_> = self.settings.iter().map(String::as_str).collect();
        let mut command = env.pod_command(if self.webhook.is_empty() { &weir } else { &self.webhook }, &settings)?;
        command.env("TLS_CERT", certificate).env("TLS_KEY", key);
        let mut webhook = Process::start(command, env.logs.join("webhook.log"))?;
        webhook.until(async || TcpStream::connect(ADDRESS).await.is_ok()).await?;
        say(format_args!("the webhook is process {}", webhook.outer_id()?));

        let (file, review) = (env.logs.join("review.json"), review()?.to_string());
        fs::write(&file, &review)?;
        let warm_up = self.load(&file, true).await?;
        let before = webhook.usage()?;
        let load = self.load(&file, false).await?;
        let after = webhook.usage()?;
        ensure!(load.errors == 0, "{} of {} reviews failed", load.errors, load.reviews);
        // Reading every reply would slow wrk, which shares the processors. A refusal has another length.
        let [expected, seen] = [&warm_up, &load].map(|load| load.bytes / load.reviews);
        ensure!((seen - expected).abs() < 1.0, "replies had {seen:.0} bytes, but the allowing ones {expected:.0}");

        row("Size of the review", format_args!("{} bytes", review.len()));
        row("Reviews a second", format_args!("{:.0}", load.reviews / load.micros * 1e6));
        row("Latency", format_args!("median {:.2} ms, p99 {:.2} ms", load.median / 1e3, load.p99 / 1e3));
        let micros = (after.cpu - before.cpu).as_micros() as f64 / load.reviews;
        row("CPU a review", format_args!("{micros:.0} µs"));
        row("Memory", format_args!("{:.1} MiB, at its peak {:.1} MiB", after.resident_mib, after.peak_mib));
        let sent = send_crowded_reviews(env).await? as f64 / 1e6;
        let peak = webhook.usage()?.peak_mib;
        row(format_args!("Its peak with {AT_ONCE} crowded reviews of {sent:.1} MB"), format_args!("{peak:.1} MiB"));
        Ok(micros)
    }

    async fn load(&self, review: &Path, reads_replies: bool) -> Result<Load> {
        let mut wrk = Command::new("wrk");
        wrk.args(["-t1", "-c8", &format!("-d{}s", self.seconds), "-s"])
            .arg(repository("envtest/src/bench/reviews.lua"));
        wrk.args([&format!("https://{ADDRESS}/validate"), "--"]).arg(review).args(reads_replies.then_some("read"));
        let output = wrk.kill_on_drop(true).output().await.context("running wrk")?;
        let (printed, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let load: Load = serde_json::from_str(printed.lines().last().unwrap_or_default())
            .with_context(|| format!("wrk gave no figures: {complaint}"))?;
        ensure!(load.reviews > 0.0, "the webhook answered no review");
        ensure!(load.allowed, "the webhook did not allow the manifest: {complaint}");
        Ok(load)
    }
}

/// Small maps take the most memory for their text, once parsed. Returns the size of one review.
async fn send_crowded_reviews(env: &TestEnv) -> Result<usize> {
    let mut review = review()?;
    review["request"]["object"]["spec"]["podTemplate"] = json!({ "spec": { "volumes": "CROWD" } });
    let body = review.to_string().replace("\"CROWD\"", &format!("[{}]", vec![r#"{"a":1}"#; 350_000].join(",")));

    // The webhook serves the API server's certificate.
    let kubeconfig = Kubeconfig::read_from(env.control.kubeconfig())?;
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
    config.cluster_url = format!("https://{ADDRESS}").parse()?;
    let client = Client::try_from(config)?;
    let send = async |_| anyhow::Ok(client.request_text(Request::post("/validate").body(body.clone().into())?).await?);
    try_join_all((0..AT_ONCE).map(send)).await?;
    Ok(body.len())
}

fn review() -> Result<Value> {
    let mut object: Value = serde_saphyr::from_str(&fs::read_to_string(repository(MANIFEST))?)?;
    object["metadata"]["namespace"] = NAMESPACE.into();
    let kind = json!({ "group": "flink.apache.org", "version": "v1beta1", "kind": "FlinkDeployment" });
    let resource = json!({ "group": "flink.apache.org", "version": "v1beta1", "resource": "flinkdeployments" });
    let request = json!({
        "uid": "5d1c0f4e-7b0a-4c55-9d53-0e6f3b1a8c27",
        "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
        "name": object["metadata"]["name"], "namespace": NAMESPACE, "operation": "CREATE",
        "userInfo": { "username": "admin", "groups": ["system:masters", "system:authenticated"] },
        "object": object, "oldObject": null, "dryRun": false,
        "options": { "apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions" },
    });
    Ok(json!({ "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request }))
}
