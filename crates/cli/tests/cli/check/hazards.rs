//! Edits that the operator would carry out faithfully, and that cost state all the same.

use serde_json::{Value, json};

use super::plan::{RUNNING, edit, plan};
use super::{Folder, JOB, list, manifest, settings_map, stored, weir};

fn renamed(stored: &Value, metadata: Value, spec: Value) -> Value {
    let mut renamed = manifest(stored, spec);
    renamed["metadata"] = metadata;
    renamed
}

#[test]
fn pruning_a_job_loses_its_state() {
    let mut dump = stored(RUNNING);
    dump[0]["metadata"]["labels"] = json!({ "team": "orders" });
    let other = renamed(&dump[0], json!({ "name": "other" }), json!({ "job": { "args": ["other"] } }));
    plan(&dump, &other, &[]).says(3, &["0 to lose state"]);
    plan(&dump, &other, &["--prune"]).says(4, &["orders (has no manifest): delete, STATE IS LOST", "1 to stop"]);
    plan(&dump, &other, &["--prune", "-l", "team=orders"]).says(4, &["orders (has no manifest)"]);
    plan(&dump, &other, &["--prune", "-l", "team=search"]).says(3, &["1 of 1 resource"]);
    plan(&dump, &other, &["--prune", "-l", "team!=search"]).says(2, &["expected labels such as"]);
    plan(&dump, &json!({ "kind": "Secret" }), &["--prune", "-n", "streams"]).says(4, &["orders (has no manifest)"]);
    plan(&dump, &manifest(&dump[0], json!({})), &["--prune"]).says(0, &["No change to 1 resource."]);

    dump[0]["status"]["jobStatus"]["state"] = "FINISHED".into();
    plan(&dump, &other, &["--prune"]).says(3, &["orders (has no manifest): delete\n"]);
}

#[test]
fn pruning_spares_sides_and_counts_the_jobs_of_a_session_cluster() {
    let pair = stored("blue-green-active-green");
    plan(&pair, &manifest(&pair[0], json!({})), &["--prune"]).says(0, &["No change to 1 resource."]);
    let mut shared = stored("session-cluster-and-job");
    shared.push(settings_map(
        "kubernetes.operator.user.artifacts.allowed-schemes: http\n\
         kubernetes.operator.user.artifacts.disallow-restricted-hosts: false",
    ));
    let job = shared.iter().find(|it| it["kind"] == "FlinkSessionJob").unwrap();
    plan(&shared, &manifest(job, json!({})), &["--prune"])
        .says(4, &["shared (has no manifest): delete, STATE IS LOST"]);
}

#[test]
fn state_does_not_follow_a_new_name_or_namespace() {
    let dump = stored(RUNNING);
    for (metadata, field) in [
        (json!({ "name": "orders-v2" }), "metadata.name"),
        (json!({ "name": "orders", "namespace": "shop" }), "metadata.namespace"),
    ] {
        let moved = |spec| plan(&dump, &renamed(&dump[0], metadata.clone(), spec), &[]);
        let warning = format!("{field}: FlinkDeployment streams/orders is the same job");
        moved(json!({ "image": "flink:1.20.3" })).says(4, &["(new): start, STATE IS LOST", &warning]);
        moved(json!({ "job": { "initialSavepointPath": "s3://state/savepoint-1" } })).says(3, &[]);
    }
    let sibling = json!({ "flinkConfiguration": { "topic": "payments" } });
    let payments = plan(&dump, &renamed(&dump[0], json!({ "name": "payments" }), sibling.clone()), &[]);
    assert!(!payments.says(3, &[]).text.contains("streams/orders"), "{payments:?}");
    plan(&dump, &renamed(&dump[0], json!({ "name": "orders", "namespace": "shop" }), sibling), &[])
        .says(3, &["streams/orders runs the same program"]);

    let mut committed = dump.clone();
    committed[0]["spec"]["job"]["initialSavepointPath"] = "s3://state/long-ago".into();
    plan(&committed, &renamed(&committed[0], json!({ "name": "orders-v2" }), json!({})), &[])
        .says(4, &["the same job"]);

    let twin = renamed(&dump[0], json!({ "name": "twin" }), json!({}));
    plan(&dump, &json!({ "kind": "List", "items": [manifest(&dump[0], json!({})), twin] }), &[]).says(3, &[]);
}

#[test]
fn a_job_that_becomes_stateless_loses_its_state_though_nothing_restarts_yet() {
    for mode in [json!(null), json!("stateless")] {
        edit(RUNNING, json!({ "job": { "upgradeMode": mode } }))
            .says(4, &["orders: nothing, STATE IS LOST", "spec.job.upgradeMode: is no longer savepoint"]);
    }
    edit("blue-green-active-green", json!({ "template": { "spec": { "job": { "upgradeMode": "stateless" } } } }))
        .says(4, &["STATE IS LOST"]);
    edit(RUNNING, json!({ "job": { "upgradeMode": "last-state" } })).says(3, &["orders: nothing\n"]);
}

#[test]
fn a_path_with_no_new_nonce_is_said_to_be_ignored() {
    let ignored = "initialSavepointPath: is ignored, since the job has run";
    edit(RUNNING, json!({ "job": { "initialSavepointPath": "s3://old" } })).says(3, &[ignored]);
    edit(RUNNING, json!({ "image": "b", "job": { "initialSavepointPath": "s3://old" } })).says(3, &[ignored]);
    let redeploy = edit(RUNNING, json!({ "job": { "initialSavepointPath": "s3://old", "savepointRedeployNonce": 9 } }));
    assert!(!redeploy.text.contains(ignored), "{redeploy:?}");
}

#[test]
fn a_job_that_is_put_back_is_told_of_its_newest_snapshot() {
    let whole = stored(RUNNING);
    let mut snapshots: Vec<_> = whole.iter().filter(|it| it["kind"] == "FlinkStateSnapshot").cloned().collect();
    snapshots.retain(|it| it["status"]["state"] == "COMPLETED" && it["spec"]["savepoint"].is_object());
    snapshots.sort_by_key(|it| it["status"]["triggerTimestamp"].to_string());
    let [oldest, newest] = [&snapshots[0], &snapshots[snapshots.len() - 1]].map(|it| &it["status"]["path"]);
    let from = |path| plan(&snapshots, &manifest(&whole[0], json!({ "job": { "initialSavepointPath": path } })), &[]);
    for path in [oldest, &Value::Null] {
        from(path).says(
            4,
            &["(new): start, STATE IS LOST", &format!("earlier job of this name, {}", newest.as_str().unwrap())],
        );
    }
    assert!(!from(newest).says(3, &[]).text.contains("earlier job"));
    from(&json!("s3://state/chk-900")).says(3, &["may be older than"]);

    // A path of its own still wins over the search.
    for (path, code) in [(&Value::Null, 3), (oldest, 4)] {
        let resumes = json!({ "kubernetes.operator.weir.recovery.on-create": "resume" });
        let spec = json!({ "flinkConfiguration": resumes, "job": { "initialSavepointPath": path } });
        let ran = plan(&snapshots, &manifest(&whole[0], spec), &[]);
        assert_eq!(ran.says(code, &[]).text.contains("earlier job"), code == 4, "{ran:?}");
    }
}

#[test]
fn a_session_job_that_is_put_back_resumes_if_its_cluster_says_so() {
    let (jobs, mut dump): (Vec<_>, Vec<_>) =
        stored("session-cluster-and-job").into_iter().partition(|it| it["kind"] == "FlinkSessionJob");
    let (job, cluster) = (manifest(&jobs[0], json!({})), dump[0].clone());
    dump.push(settings_map(
        "kubernetes.operator.user.artifacts.allowed-schemes: http\n\
         kubernetes.operator.user.artifacts.disallow-restricted-hosts: false",
    ));
    dump.push(json!({
        "apiVersion": job["apiVersion"],
        "kind": "FlinkStateSnapshot",
        "metadata": { "name": "last", "namespace": cluster["metadata"]["namespace"] },
        "spec": { "jobReference": { "kind": job["kind"], "name": job["metadata"]["name"] }, "savepoint": {} },
        "status": { "state": "COMPLETED", "path": "s3://state/savepoint-1" },
    }));
    let here = ["-n", cluster["metadata"]["namespace"].as_str().unwrap()];
    plan(&dump, &job, &here).says(4, &["earlier job of this name"]);

    let key = "kubernetes.operator.weir.recovery.on-create";
    let edited = manifest(&cluster, json!({ "flinkConfiguration": { key: "resume" } }));
    plan(&dump, &json!({ "apiVersion": "v1", "kind": "List", "items": [edited, job] }), &here)
        .says(3, &["0 to lose state"]);
    dump[0]["spec"]["flinkConfiguration"][key] = "resume".into();
    plan(&dump, &job, &here).says(3, &["0 to lose state"]);
}

#[test]
fn a_blue_green_deployment_that_is_put_back_is_told_of_its_own_sides_snapshots() {
    let pair = manifest(&stored("blue-green-active-green")[0], json!({}));
    for (namespace, job, code) in [("streams", "pair-green", 4), ("streams", "pair", 3), ("shop", "pair-green", 3)] {
        let snapshot = json!({
            "apiVersion": pair["apiVersion"],
            "kind": "FlinkStateSnapshot",
            "metadata": { "name": "last", "namespace": namespace },
            "spec": { "jobReference": { "kind": "FlinkDeployment", "name": job }, "savepoint": {} },
            "status": { "state": "COMPLETED", "path": "s3://state/savepoint-1" },
        });
        plan(&[snapshot], &pair, &["-n", "streams"]).says(code, &[]);
    }
}

#[test]
fn namesakes_must_not_share_their_high_availability_data() {
    let job = |namespace: &str, directory: &str| {
        let ha = format!(
            "    high-availability.type: kubernetes\n    high-availability.storageDir: {directory}\n  jobManager"
        );
        JOB.replace("name: orders", &format!("name: orders\n  namespace: {namespace}")).replace("  jobManager", &ha)
    };
    let both = |other: &str| format!("{}---\n{}", job("a", "s3://state/ha"), job("b", other));
    let warnings = ["is also that of FlinkDeployment a/orders", "is also that of FlinkDeployment b/orders"];
    weir(&["lint", "-f", "-"], both("s3://state/ha/")).says(0, &warnings);
    weir(&["lint", "-f", "-"], both("s3://state/ha/b")).says(0, &["0 warnings"]);

    let (folder, mut dump) = (Folder::new(), stored(RUNNING));
    let ha = json!({ "high-availability.type": "kubernetes", "high-availability.storageDir": "s3://state/ha" });
    json_patch::merge(&mut dump[0]["spec"]["flinkConfiguration"], &ha);
    weir(&["plan", "-f", "-", "--against", &folder.file("dump.json", list(&dump))], job("a", "s3://state/ha"))
        .says(0, &["is also that of FlinkDeployment streams/orders"]);
}

#[test]
fn an_upgrade_that_flink_could_not_start_is_blocked_with_the_job_running() {
    let blocked = edit(RUNNING, json!({ "flinkConfiguration": { "state.backend.type": "rocksdbb" } }));
    blocked.says(1, &["orders: blocked", "the new spec has a mistake", "0 to stop"]);
    let volumes =
        json!({ "podTemplate": { "spec": { "volumes": [{ "name": "other", "emptyDir": {} }], "containers": [] } } });
    edit(RUNNING, volumes).says(1, &["orders: blocked", "on the new JobManager's own disk", "0 to stop"]);
}

#[test]
fn only_the_directories_that_a_stop_would_use_must_outlive_the_pod() {
    let case = |running: Value, edit: Value| {
        let mut dump = stored(RUNNING);
        let durable = json!({ "state.checkpoints.dir": "s3://b/c", "execution.checkpointing.dir": "s3://b/c" });
        let record = dump[0]["status"]["reconciliationStatus"]["lastReconciledSpec"].as_str().unwrap();
        let mut record: Value = serde_json::from_str(record).unwrap();
        for spec in [&mut record["spec"], &mut dump[0]["spec"]] {
            [&durable, &running].iter().for_each(|it| json_patch::merge(&mut spec["flinkConfiguration"], it));
            spec["job"]["upgradeMode"] = "last-state".into();
        }
        dump[0]["status"]["reconciliationStatus"]["lastReconciledSpec"] = record.to_string().into();
        plan(&dump, &manifest(&dump[0], edit), &[])
    };
    let savepoints = json!({ "execution.checkpointing.savepoint-dir": "file:///tmp/savepoints" });
    case(savepoints.clone(), json!({ "restartNonce": 99 })).says(3, &["from its last checkpoint"]);
    case(savepoints, json!({ "image": "flink:2.0", "flinkVersion": "v2_0" }))
        .says(1, &["savepoint-dir is on the running"]);

    let ha = |directory| json!({ "high-availability.type": "kubernetes", "high-availability.storageDir": directory });
    case(ha("file:///tmp/ha"), json!({ "restartNonce": 99 })).says(1, &["storageDir is on the running"]);
    case(ha("file:///tmp/ha"), json!({ "flinkConfiguration": { "high-availability.type": "none" } }))
        .says(3, &["from its last checkpoint"]);
    // The metadata would still point into the old directory.
    case(ha("file:///tmp/ha"), json!({ "flinkConfiguration": ha("s3://b/ha") }))
        .says(1, &["storageDir is on the running"]);
}
