//! A session cluster with two JobManagers, both behind its REST Service.

use anyhow::{Context, Result, ensure};
use http::{Method, Request, header};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::DeleteParams;
use serde_json::{Value, json};
use weir_api::{FlinkSessionJob, FlinkStateSnapshot, UpgradeMode};
use weir_e2e::{Continuity, Flink, JAR, MAIN_CONTAINER, Namespace, Progress, Scenario, exec, say, wait_for};

const EMPTY_JAR: &[u8] = include_bytes!("../../../crates/flink/src/jar/empty.jar");

pub fn scenarios() -> Vec<Scenario> {
    vec![Scenario::new("standby::a_submission_and_a_disposal_stay_on_one_job_manager", stay_on_one)]
}

async fn stay_on_one(namespace: &Namespace) -> Result<()> {
    let manifest = namespace
        .session("shared", Flink::V1_20)
        .highly_available()
        .config("taskmanager.numberOfTaskSlots", "3")
        .config("pipeline.classpaths", &format!("file://{JAR}"))
        .with(json!({ "jobManager": { "replicas": 2 } }));
    let shared = namespace.deploy(manifest).await?;
    let [one, other] = wait_for("two JobManagers answer", async || {
        let mut answering = Vec::new();
        for pod in shared.pods("jobmanager").await? {
            let job_manager = JobManager { namespace, pod };
            if job_manager.call(Method::GET, "/overview", Value::Null).await.is_ok() {
                answering.push(job_manager);
            }
        }
        Ok(<[_; 2]>::try_from(answering).map_or_else(|few| Progress::Waiting(few.len().to_string()), Progress::Done))
    })
    .await?;
    shared.ready().await?;
    // Both ways round, since either may lead.
    only_the_first_knows(&one, &other).await?;
    only_the_first_knows(&other, &one).await?;

    let job = json!({
        "entryClass": "Counter",
        "parallelism": 1,
        "args": ["--name", "orders"],
        "upgradeMode": UpgradeMode::Savepoint,
    });
    let spec = json!({ "deploymentName": "shared", "job": job });
    namespace.create::<FlinkSessionJob>(json!({ "metadata": { "name": "orders" }, "spec": spec })).await?;
    let orders = namespace.handle::<FlinkSessionJob>("orders");
    orders.started().await?;
    orders.patch(json!({ "restartNonce": 1 })).await?;
    orders.ready().await?;
    orders.goes_on::<2>(Continuity::Exact).await?;
    for job_manager in [&one, &other] {
        let jars = job_manager.call(Method::GET, "/jars", Value::Null).await?["files"].take();
        ensure!(jars == json!([]), "a jar was left on {}: {jars}", job_manager.pod.name_any());
    }

    let snapshots = namespace.api::<FlinkStateSnapshot>();
    let spec = json!({ "jobReference": { "kind": "FlinkSessionJob", "name": "orders" }, "savepoint": { "disposeOnDelete": true } });
    namespace.create::<FlinkStateSnapshot>(json!({ "metadata": { "name": "brief" }, "spec": spec })).await?;
    let path = wait_for("the savepoint taken", async || {
        let status = snapshots.get("brief").await?.status.unwrap_or_default();
        Ok(status.path.map_or(Progress::Waiting(format!("{:?}", status.state)), Progress::Done))
    })
    .await?;
    let is_there = async || {
        let test = ["sh", "-c", r#"if test -e "$0"; then echo there; fi"#, path.trim_start_matches("file:")];
        anyhow::Ok(!exec(&one.pod, MAIN_CONTAINER, &test).await?.is_empty())
    };
    ensure!(is_there().await?, "there is no savepoint at {path}");
    snapshots.delete("brief", &DeleteParams::default()).await?;
    wait_for("the snapshot gone", async || {
        Ok(Progress::when(snapshots.get_opt("brief").await?.is_none(), "it exists"))
    })
    .await?;
    ensure!(!is_there().await?, "{path} was not disposed of");

    let mut events = namespace.events().await?;
    events.retain(|it| it.involved_object.kind.as_deref().is_some_and(|kind| kind.starts_with("Flink")));
    events.retain(|it| it.type_.as_deref() == Some("Warning") && it.involved_object.name.as_deref() != Some("shared"));
    ensure!(events.is_empty(), "a first attempt failed: {events:?}");
    orders.delete().await?;
    orders.gone().await
}

/// Flink's own behaviour, without Weir: what `first` has accepted works there, and is unknown to `second`.
async fn only_the_first_knows(first: &JobManager<'_>, second: &JobManager<'_>) -> Result<()> {
    let jar = format!("/jars/{}", first.upload().await?);
    let args = ["--name", &first.pod.name_any(), "--records", "1"];
    let (run, job) = (format!("{jar}/run"), json!({ "entryClass": "Counter", "programArgsList": args }));
    ensure_refused(second.call(Method::POST, &run, job.clone()).await, 500, "does not exist")?;
    first.call(Method::POST, &run, job).await?;
    first.call(Method::DELETE, &jar, Value::Null).await?;

    let accepted =
        first.call(Method::POST, "/savepoint-disposal", json!({ "savepoint-path": "file:///absent" })).await?;
    let poll = format!("/savepoint-disposal/{}", accepted["request-id"].as_str().context("the disposal has no id")?);
    ensure_refused(second.call(Method::GET, &poll, Value::Null).await, 404, "Operation not found")?;
    first.call(Method::GET, &poll, Value::Null).await?;
    say(format_args!("only {} knew its upload and its disposal", first.pod.name_any()));
    Ok(())
}

fn ensure_refused(reply: Result<Value>, code: u16, words: &str) -> Result<()> {
    let refusal = reply.err().context("the other JobManager knew it too")?.to_string();
    let is_expected = refusal.starts_with(&code.to_string()) && refusal.contains(words);
    ensure!(is_expected, "expected {code} with {words:?} from the other JobManager, but got {refusal}");
    Ok(())
}

/// One pod, through the API server's proxy.
struct JobManager<'a> {
    namespace: &'a Namespace,
    pod: Pod,
}

impl JobManager<'_> {
    async fn call(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into() };
        self.send(method, path, "application/json", body).await
    }

    /// Returns the jar's id.
    async fn upload(&self) -> Result<String> {
        let head = b"--part\r\nContent-Disposition: form-data; name=\"jarfile\"; filename=\"empty.jar\"\r\n\r\n";
        let body = [head.as_slice(), EMPTY_JAR, b"\r\n--part--\r\n"].concat();
        let reply = self.send(Method::POST, "/jars/upload", "multipart/form-data; boundary=part", body).await?;
        let id = reply["filename"].as_str().and_then(|path| path.rsplit('/').next());
        Ok(id.context("the upload has no name")?.into())
    }

    async fn send(&self, method: Method, path: &str, content_type: &str, body: Vec<u8>) -> Result<Value> {
        let uri = format!("/api/v1/namespaces/{}/pods/{}:8081/proxy{path}", self.namespace.name, self.pod.name_any());
        let request = Request::builder().method(method).uri(uri).header(header::CONTENT_TYPE, content_type).body(body);
        // `Client::request` would drop the text of Flink's errors.
        let (head, body) = self.namespace.client.send(request?.map(Into::into)).await?.into_parts();
        let body = body.collect_bytes().await?;
        ensure!(head.status.is_success(), "{}: {}", head.status, String::from_utf8_lossy(&body));
        Ok(serde_json::from_slice(&body)?)
    }
}
