//! The commands for many jobs, and the support bundle.

use std::io::Read;

use serde_json::{Value, json};

use crate::cluster::{Cluster, DEPLOYMENTS, SNAPSHOTS, readiness};

const PAUSED: &str = "weir.flink.apache.org/paused";

fn outcomes(data: &Value) -> Vec<String> {
    let row = |row: &Value| format!("{} {}", row["name"], row["outcome"]).replace('"', "");
    data["items"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn many_are_listed_first_and_each_has_its_outcome() {
    let cluster = Cluster::start();
    let planned = ["clicks Planned", "orders Planned", "pair Planned", "shared Skipped"];
    assert_eq!(outcomes(&cluster.data("suspend --all --dry-run")), planned);
    assert_eq!(cluster.get(DEPLOYMENTS, "orders")["metadata"]["generation"], 1);

    cluster.change(DEPLOYMENTS, "orders", json!({ "metadata": { "labels": { "team": "a" } } }));
    let (code, out, error) = cluster.run("suspend -A -l team=a");
    assert!(code == 0 && error.contains("Planned") && out.contains("flinkdep/orders   Done"), "{out}{error}");
    assert_eq!(cluster.get(DEPLOYMENTS, "orders")["spec"]["job"]["state"], "suspended");
    assert_eq!(
        outcomes(&cluster.data("restart --all")),
        ["clicks Done", "orders Skipped", "pair Done", "shared Skipped"]
    );

    // One failure stops no other.
    cluster.change("flinksessionjobs", "clicks", json!({ "status": { "jobStatus": { "state": "FAILED" } } }));
    let (code, out, error) = cluster.run("savepoint --all -o json");
    let expected = ["clicks Failed", "orders Skipped", "pair Done", "shared Skipped"];
    assert_eq!(
        (code, outcomes(&serde_json::from_str(&out).unwrap())),
        (1, expected.map(String::from).into()),
        "{error}"
    );
}

#[test]
fn a_selection_that_may_not_be_what_was_meant_changes_nothing() {
    let cluster = Cluster::start();
    cluster.fails("suspend", 2, "required");
    cluster.fails("suspend orders --all", 2, "cannot be used with");
    cluster.fails("suspend --selector=", 2, "pass --all");
    cluster.fails("savepoint --all --name one", 2, "cannot be used with");
    cluster.fails("suspend -l team=nobody", 1, "no Flink resource in namespace streams matches");
    cluster.server.refuse("flinksessionjobs", Some(403));
    cluster.fails("suspend --all", 1, "Forbidden");
    assert_eq!(cluster.get(DEPLOYMENTS, "orders")["metadata"]["generation"], 1);
}

#[test]
fn a_pause_is_one_annotation() {
    let cluster = Cluster::start();
    let annotation = || cluster.get(DEPLOYMENTS, "orders")["metadata"]["annotations"][PAUSED].take();
    assert_eq!(cluster.data("pause orders --dry-run")["metadata"]["annotations"], json!({ PAUSED: "true" }));
    assert_eq!(annotation(), Value::Null);
    cluster.prints("pause orders");
    assert_eq!(annotation(), "true");
    let expected = ["clicks Unchanged", "orders Done", "pair Unchanged", "shared Unchanged"];
    assert_eq!(outcomes(&cluster.data("unpause --all")), expected);
    assert_eq!(annotation(), Value::Null);
    cluster.fails("pause pair-green", 1, "name flinkbgdep/pair instead");
}

#[test]
fn a_watched_rollout_ends_fails_or_times_out() {
    let cluster = Cluster::start();
    let limit = json!({ "kubernetes.operator.weir.rollout.max-concurrent": "1" });
    cluster.change(DEPLOYMENTS, "orders", json!({ "spec": { "flinkConfiguration": limit } }));
    cluster.change(DEPLOYMENTS, "orders", readiness(2, "Ready", "Running"));
    assert_eq!(cluster.prints("rollout status --watch"), "Group streams (1 at a time): 4 ready\n");
    cluster.fails("rollout status other", 1, "there are streams");

    cluster.change(DEPLOYMENTS, "shared", readiness(1, "Reconciling", "Queued"));
    let (code, out, error) = cluster.run("rollout status --watch --timeout 1s");
    assert!(code == 1 && out.contains("3 ready, 1 queued") && error.contains("has not ended"), "{out}{error}");

    let record = cluster.get(DEPLOYMENTS, "orders")["status"]["reconciliationStatus"]["lastReconciledSpec"].take();
    let record = record.as_str().unwrap().replacen('{', r#"{"weir":{"rollout":"failed"},"#, 1);
    cluster.change(
        DEPLOYMENTS,
        "orders",
        json!({ "status": { "reconciliationStatus": { "lastReconciledSpec": record } } }),
    );
    cluster.change(DEPLOYMENTS, "orders", readiness(2, "Stalled", "JobFailed"));
    cluster.change(DEPLOYMENTS, "shared", readiness(1, "Stalled", "RolloutHalted"));
    let (code, _, error) = cluster.run("rollout status --watch");
    assert!(code == 1 && error.contains("has halted, because flinkdep/orders failed"), "{error}");
    assert_eq!(cluster.data("rollout status")["items"][0]["isHalted"], true);
}

#[test]
fn a_canary_is_no_job_and_is_not_waited_for() {
    let cluster = Cluster::start();
    let metadata = json!({ "name": "canary", "namespace": "streams", "labels": { "flink.apache.org/canary": "true" } });
    let canary = json!({ "apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "metadata": metadata });
    cluster.server.put(DEPLOYMENTS, canary);
    assert!(cluster.prints("rollout status --watch --timeout 30s").ends_with(": 4 ready\n"));
    assert_eq!(outcomes(&cluster.data("pause --all --dry-run")).len(), 4);
    assert!(cluster.prints("why canary").contains("is Ready: Canary"));
}

#[test]
fn a_report_leaves_out_logs_that_it_cannot_search_and_overwrites_nothing() {
    let cluster = Cluster::start();
    let pod = json!({
        "metadata": { "name": "orders-1", "namespace": "streams", "labels": { "app": "orders", "type": "flink-native-kubernetes" } },
        "spec": { "containers": [{ "name": "main", "envFrom": [{ "secretRef": { "name": "db" } }] }] },
        "status": { "containerStatuses": [{ "name": "main", "containerID": "1", "image": "flink" }], "message": "hunter2" },
    });
    cluster.server.put("pods", pod);
    cluster.server.put(
        "secrets",
        json!({ "metadata": { "name": "db", "namespace": "streams" }, "data": { "a": "aHVudGVyMg==" } }),
    );
    let folder = tempfile::tempdir().unwrap();
    let report = |name: &str| unzipped(&cluster, &format!("report orders --file {}/{name}", folder.path().display()));
    put_operator(&cluster, "weir-1", "kind=FlinkDeployment resource=streams/orders");
    // The stand-in answers a request for a pod's log with the pod.
    let whole = report("a.zip");
    assert!(whole.contains("logs/orders-1/main.log") && !whole.contains("hunter2"), "{whole}");
    cluster.fails(&format!("report orders --file {}/a.zip", folder.path().display()), 1, "exists");

    cluster.server.refuse("secrets", Some(403));
    let part = report("b.zip");
    assert!(!part.contains("logs/orders-1") && part.contains("the Secret db, which you may not read"), "{part}");
    assert!(whole.contains("operator/weir-1.log") && !part.contains("operator/weir-1.log"), "{part}");
    let unchecked = report("c.zip --unchecked-logs");
    assert!(unchecked.contains("logs/orders-1") && unchecked.contains("operator/weir-1.log"), "{unchecked}");
}

#[test]
fn a_report_has_the_operators_lines_about_its_own_job_only() {
    let (cluster, folder) = (Cluster::start(), tempfile::tempdir().unwrap());
    let spec = json!({ "jobReference": { "kind": "FlinkDeployment", "name": "orders" }, "savepoint": {} });
    cluster.server.put(SNAPSHOTS, json!({ "metadata": { "name": "nightly", "namespace": "streams" }, "spec": spec }));
    let lines = [
        ("reconcile{kind=FlinkDeployment resource=streams/orders}: one", "orders"),
        ("reconcile{kind=FlinkStateSnapshot resource=streams/nightly}: two", "orders"),
        ("reconcile{kind=FlinkBlueGreenDeployment resource=streams/pair}: three", "pair"),
        ("reconcile{kind=FlinkDeployment resource=streams/pair-blue}: four", "pair"),
        ("reconcile{kind=FlinkDeployment resource=streams/orders-eu}: five", ""),
        ("reconcile{kind=FlinkDeployment resource=old-streams/orders}: six", ""),
        ("reconcile{kind=FlinkSessionJob resource=streams/orders}: seven", ""),
    ];
    for (index, (line, _)) in lines.into_iter().enumerate() {
        put_operator(&cluster, &format!("weir-{index}"), line);
    }
    for job in ["orders", "pair"] {
        let report = unzipped(&cluster, &format!("report {job} --file {}/{job}.zip", folder.path().display()));
        for (line, owner) in lines {
            assert_eq!(report.contains(line), owner == job, "{job}: {line}");
        }
    }
}

/// An operator's pod whose log has this text, since the stand-in answers with the pod.
fn put_operator(cluster: &Cluster, name: &str, text: &str) {
    let metadata = json!({ "name": name, "namespace": "weir", "labels": { "app.kubernetes.io/part-of": "weir" } });
    let spec = json!({ "containers": [{ "name": "operator" }] });
    cluster.server.put("pods", json!({ "metadata": metadata, "spec": spec, "status": { "message": text } }));
}

/// The name and contents of each file in the report that a command writes.
fn unzipped(cluster: &Cluster, words: &str) -> String {
    let path = cluster.prints(words);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(path.trim()).unwrap()).unwrap();
    let mut all = String::new();
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).unwrap();
        all += &String::from_utf8_lossy(file.name_raw());
        file.read_to_string(&mut all).unwrap();
    }
    all
}
