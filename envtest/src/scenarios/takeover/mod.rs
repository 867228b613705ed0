//! Weir starts on the namespaces in `testdata/stored`, which Apache's operator left.

mod chart;
mod crds;
mod objects;
mod recording;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use objects::{Objects, marks};
use recording::{Recording, is_resource, name, text};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use weir_envtest::{Act, ClusterId, Operator, Origin, Progress, Scenario, Start, TestEnv, wait_for};

const SETTINGS: &[&str] = &[
    "kubernetes.operator.reconcile.interval: 1 s",
    // For the jar that this process serves.
    "kubernetes.operator.user.artifacts.allowed-schemes: http",
    "kubernetes.operator.user.artifacts.disallow-restricted-hosts: false",
    Operator::METRICS,
];
const POLLS: usize = 5;

/// The state that a job must start from.
#[derive(Clone, Copy, Debug)]
enum Source {
    Savepoint(&'static str),
    /// The one that has just been taken of its predecessor.
    NewSavepoint,
    Checkpoint(i64),
    CheckpointAfter(i64),
}

/// Each recording, with the start that finishes its upgrade, if it is in one, and the start after the next edit.
const CASES: [(&str, Option<Source>, Source); 9] = {
    use Source::*;
    [
        ("autoscaled-last-state-2-2", None, CheckpointAfter(79)),
        ("blue-green-active-green", None, NewSavepoint),
        ("last-state-mid-upgrade", Some(Checkpoint(9)), CheckpointAfter(9)),
        ("last-state-suspended", None, Checkpoint(79)),
        (
            "savepoint-mid-upgrade",
            Some(Savepoint("file:/flink-data/savepoints/savepoint-df921b-02a70c876d0d")),
            NewSavepoint,
        ),
        ("savepoint-running-with-snapshots", None, NewSavepoint),
        ("savepoint-suspended", None, Savepoint("file:/flink-data/savepoints/savepoint-4abf6c-355722d8e288")),
        ("session-cluster-and-job", None, NewSavepoint),
        ("standalone-running", None, CheckpointAfter(4)),
    ]
};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("takeover::restarts_nothing_on_weirs_crds", async |env| take_over(env, true).await),
        Scenario::new("takeover::restarts_nothing_on_apaches_crds", async |env| {
            crds::install_apaches(env).await?;
            take_over(env, false).await
        }),
        Scenario::new("takeover::the_chart_keeps_the_job_account", chart::keeps_the_job_account),
        Scenario::new("takeover::the_chart_keeps_the_settings_file_in_use", chart::keeps_the_settings_file_in_use),
        Scenario::new("takeover::the_chart_takes_apaches_values", chart::takes_apaches_values),
        Scenario::new("takeover::the_chart_suits_each_platform", chart::suits_each_platform),
    ]
}

async fn take_over(env: &TestEnv, has_weirs_crds: bool) -> Result<()> {
    let jar_server = serve_a_jar().await?;
    let recordings = CASES.iter().map(|case| Recording::read(case.0, &jar_server)).collect::<Result<Vec<_>>>()?;
    for recording in &recordings {
        recording.load(env).await?;
    }
    let before = wait_for("the recorded clusters run", async || {
        let objects = Objects::list(env).await?;
        let is_down = |it: &&Value| it["kind"] == "Deployment" && it["status"]["availableReplicas"].is_null();
        Ok(match objects.0.iter().find(is_down).map(|it| it["metadata"]["namespace"].to_string()) {
            Some(namespace) => Progress::Waiting(namespace),
            None => Progress::Done(objects),
        })
    })
    .await?;
    ensure!(env.flink.happenings() == 0, "loading started {:?}", env.flink.starts());

    let operator = Operator::weir(env, SETTINGS).await?;
    let adopted = settled(env, &operator, has_weirs_crds).await?;
    for (recording, (namespace, upgrade, _)) in recordings.iter().zip(CASES) {
        let starts = starts_in(env, namespace);
        match upgrade {
            Some(source) => ensure_one_start(env, recording, &starts, source)?,
            None => {
                let acts: Vec<_> = recording.clusters().flat_map(|cluster| env.flink.acts(cluster)).collect();
                ensure!(starts.is_empty() && acts.is_empty(), "{namespace} was disturbed: {starts:?}, {acts:?}");
                adopted.ensure_as(&before, namespace)?;
            }
        }
    }

    for recording in &recordings {
        edit(env, recording).await?;
    }
    let edits_seen = |case: &(&str, Option<Source>, _)| starts_in(env, case.0).len() > case.1.iter().count();
    wait_for("a start in each namespace", async || {
        let behind: Vec<_> = CASES.iter().filter(|case| !edits_seen(case)).map(|case| case.0).collect();
        Ok(Progress::when(behind.is_empty(), format!("none in {behind:?}")))
    })
    .await?;
    let edited = settled(env, &operator, has_weirs_crds).await?;
    for (recording, (namespace, upgrade, next)) in recordings.iter().zip(CASES) {
        ensure_one_start(env, recording, &starts_in(env, namespace)[upgrade.iter().count()..], next)?;
        edited.ensure_marked_as(recording).context(namespace)?;
    }
    ensure_decisions_kept(&before, &edited)?;
    ensure_upgrade_snapshots_alike(&edited)
}

/// Waits until every resource has been looked at and is ready, and then until each running job has been polled
/// several more times, so that a late step would have been taken.
async fn settled(env: &TestEnv, operator: &Operator, has_weirs_crds: bool) -> Result<Objects> {
    let ready = async || {
        let (objects, metrics) = (Objects::list(env).await?, operator.metrics().await?);
        let mut resources = objects.0.iter().filter(|object| is_resource(object));
        let behind = resources.find(|it| !(was_reconciled(&metrics, it) && is_ready(it, has_weirs_crds)));
        let behind = behind
            .map(|it| format!("{}/{}: {}", text(it, "/metadata/namespace"), name(it), it["status"]["conditions"]));
        anyhow::Ok(behind.map_or(Progress::Done(objects), Progress::Waiting))
    };
    let objects = wait_for("every resource ready", ready).await?;
    let running =
        objects.0.iter().filter(|it| it["kind"] == "FlinkDeployment" && it["status"]["lifecycleState"] == "STABLE");
    let mut polls: HashMap<_, _> =
        running.map(|it| (ClusterId::new(text(it, "/metadata/namespace"), name(it)), 0)).collect();
    ensure!(!polls.is_empty(), "nothing runs");
    env.flink.take_traffic();
    wait_for(&format!("{POLLS} polls of {} clusters", polls.len()), async || {
        for (cluster, _) in env.flink.take_traffic().polls {
            polls.entry(cluster).and_modify(|count| *count += 1);
        }
        Ok(Progress::when(polls.values().all(|count| *count >= POLLS), format!("{polls:?}")))
    })
    .await?;
    wait_for("every resource still ready", ready).await
}

fn was_reconciled(metrics: &str, resource: &Value) -> bool {
    let labels = [
        ("resourcens", text(resource, "/metadata/namespace")),
        ("resourcename", name(resource)),
        ("resourcetype", text(resource, "/kind")),
    ];
    let labels = labels.map(|(key, value)| format!("{key}=\"{}\"", value.replace('-', "_")));
    let mut counts = metrics.lines().filter(|line| line.contains("JOSDK_Reconciliation_finished_Count{"));
    counts.any(|line| {
        labels.iter().all(|label| line.contains(label))
            && line.rsplit(' ').next().and_then(|count| count.parse().ok()) >= Some(1.0)
    })
}

fn is_ready(resource: &Value, has_weirs_crds: bool) -> bool {
    let (kind, status) = (text(resource, "/kind"), &resource["status"]);
    let is_current = status["observedGeneration"] == resource["metadata"]["generation"];
    if has_weirs_crds || kind == "FlinkDeployment" {
        let mut conditions = status["conditions"].as_array().into_iter().flatten();
        return is_current && conditions.any(|it| it["type"] == "Ready" && it["status"] == "True");
    }
    // A condition here would mean that the CRDs are not Apache's.
    status["conditions"].is_null()
        && match kind {
            "FlinkSessionJob" => is_current && status["lifecycleState"] == "STABLE",
            "FlinkStateSnapshot" => status["state"] == "COMPLETED",
            _ => text(status, "/blueGreenState").starts_with("ACTIVE") && status["jobStatus"]["state"] == "RUNNING",
        }
}

/// Resumes a suspended job, and gives any other a setting that needs a restart.
async fn edit(env: &TestEnv, recording: &Recording) -> Result<()> {
    let kinds = ["FlinkBlueGreenDeployment", "FlinkSessionJob", "FlinkDeployment"];
    let resource = kinds.into_iter().find_map(|kind| recording.of_kind(kind).next()).context("there is no job")?;
    let spec = match resource["spec"]["job"]["state"].as_str() {
        Some("suspended") => json!({ "job": { "state": "running" } }),
        _ => json!({ "flinkConfiguration": { "execution.checkpointing.timeout": "9 min" } }),
    };
    let spec = if resource["spec"]["template"].is_object() { json!({ "template": { "spec": spec } }) } else { spec };
    let patch = json!({ "spec": spec }).to_string();
    let target = ["patch", text(resource, "/kind"), name(resource), "--namespace", recording.namespace];
    env.control.kubectl(&[&target[..], &["--type=merge", "--patch", &patch]].concat()).await.map(drop)
}

fn starts_in(env: &TestEnv, namespace: &str) -> Vec<Start> {
    env.flink.starts().into_iter().filter(|start| start.cluster.namespace == namespace).collect()
}

fn ensure_one_start(env: &TestEnv, recording: &Recording, starts: &[Start], source: Source) -> Result<()> {
    let mut taken = recording.clusters().flat_map(|cluster| env.flink.acts(cluster)).filter_map(|act| match act {
        Act::Stop { path, .. } | Act::Savepoint { path, .. } => Some(path),
        _ => None,
    });
    let is_right = match (starts.first().map(|start| &start.from), source) {
        (Some(Origin::Path(path)), Source::Savepoint(expected)) => path == expected,
        // A blue/green side is given the path without its scheme.
        (Some(Origin::Path(path)), Source::NewSavepoint) => {
            let bare = |path: &str| path.trim_start_matches("file:").trim_start_matches('/').to_owned();
            taken.next().is_some_and(|taken| bare(&taken) == bare(path)) && taken.next().is_none()
        }
        (Some(Origin::HighAvailability { checkpoint }), Source::Checkpoint(expected)) => *checkpoint == expected,
        (Some(Origin::HighAvailability { checkpoint }), Source::CheckpointAfter(older)) => *checkpoint > older,
        _ => false,
    };
    ensure!(is_right && starts.len() == 1, "{} needs one start from {source:?}, not {starts:?}", recording.namespace);
    Ok(())
}

/// Without them, the jobs would be back at the parallelism of their manifests.
fn ensure_decisions_kept(before: &Objects, after: &Objects) -> Result<()> {
    for namespace in ["autoscaled-last-state-2-2", "last-state-suspended"] {
        let decided = text(before.get(namespace, "ConfigMap", "autoscaler-orders")?, "/data/parallelismOverrides");
        let configuration = text(after.get(namespace, "ConfigMap", "flink-config-orders")?, "/data/config.yaml");
        let is_kept = decided.contains(':') && decided.split(',').all(|vertex| configuration.contains(vertex));
        ensure!(is_kept, "{namespace} lost the autoscaler's decision {decided}: {configuration}");
    }
    Ok(())
}

/// One is Apache's operator's, and the other Weir's.
fn ensure_upgrade_snapshots_alike(objects: &Objects) -> Result<()> {
    let snapshots = objects.within("savepoint-running-with-snapshots");
    let outlines = snapshots.filter(|it| name(it).starts_with("orders-savepoint-upgrade-")).map(|snapshot| {
        let mut spec = snapshot["spec"].clone();
        let is_registered = spec["savepoint"]["path"].take() == snapshot["status"]["path"];
        json!([marks(snapshot), spec, is_registered])
    });
    let outlines: Vec<_> = outlines.collect();
    ensure!(outlines.len() == 2 && outlines[0] == outlines[1], "the snapshots of the upgrades are {}", json!(outlines));
    Ok(())
}

/// Answers every request with an empty archive, and returns its address.
async fn serve_a_jar() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();
    let reply =
        [&b"HTTP/1.1 200 OK\r\ncontent-length: 22\r\nconnection: close\r\n\r\nPK\x05\x06"[..], &[0; 18]].concat();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut head = BufReader::new(&mut stream).lines();
            while head.next_line().await.is_ok_and(|line| line.is_some_and(|line| !line.is_empty())) {}
            stream.write_all(&reply).await.ok();
        }
    });
    Ok(address)
}
