use serde_json::{Value, json};

use super::{Folder, JOB, Ran, list, manifest, stored, weir};

pub(super) const RUNNING: &str = "savepoint-running-with-snapshots";

pub(super) fn plan(dump: &[Value], manifest: &Value, flags: &[&str]) -> Ran {
    let folder = Folder::new();
    let dump = folder.file("dump.json", list(dump));
    weir(&[&["plan", "--exit-code", "-f", "-", "--against", &dump], flags].concat(), manifest.to_string())
}

pub(super) fn edit(case: &str, spec: Value) -> Ran {
    let dump = stored(case);
    plan(&dump, &manifest(&dump[0], spec), &[])
}

#[test]
fn the_exit_code_tells_no_change_from_change_from_loss() {
    edit(RUNNING, json!({})).says(0, &["No change to 1 resource."]);
    edit(RUNNING, json!({ "image": "flink:1.20.3" })).says(
        3,
        &[
            "FlinkDeployment streams/orders: restart\n  ~ spec.image: \"flink:1.20\" -> \"flink:1.20.3\"\n",
            "The job restarts from a new savepoint. No state is lost.",
        ],
    );
    edit(RUNNING, json!({ "image": "b", "job": { "upgradeMode": "stateless" } })).says(4, &["restart, STATE IS LOST"]);
    edit(RUNNING, json!({ "job": { "savepointRedeployNonce": 9, "initialSavepointPath": "s3://old" } }))
        .says(4, &["from s3://old. Any later state is lost."]);
    edit(RUNNING, json!({ "mode": "standalone" })).says(1, &["orders: refused", "error: spec.mode: cannot change"]);
    edit(RUNNING, json!({ "ingress": { "template": "a.example.com" } })).says(3, &["orders: nothing"]);

    let dump = format!("{}/{RUNNING}.yaml", super::STORED);
    weir(&["plan", "-f", "-", "--against", &dump], JOB.replace("savepoint\n", "stateless\n"))
        .says(0, &["STATE IS LOST"]);
    weir(&["plan", "-f", "-", "--against", &dump], JOB.replace("orders", "other"))
        .says(0, &["streams/other (new): start"]);
}

#[test]
fn a_broken_job_has_state_unless_it_was_seen_to_get_nowhere() {
    let broken = |case: &str, state: &str| {
        let mut dump = stored(case);
        json_patch::merge(&mut dump[0]["status"], &json!({ "error": "broken", "jobStatus": { "state": state } }));
        dump
    };
    for state in ["RECONCILING", "FAILED"] {
        let dump = broken("standalone-running", state);
        plan(&dump, &manifest(&dump[0], json!({ "image": "b", "job": { "upgradeMode": "stateless" } })), &[])
            .says(4, &["The state that it has is lost."]);
    }

    let mut dump = broken(RUNNING, "RECONCILING");
    let start = dump[0]["status"]["jobStatus"]["upgradeSavepointPath"].clone();
    let again = manifest(&dump[0], json!({ "job": { "savepointRedeployNonce": 9, "initialSavepointPath": start } }));
    plan(&dump, &again, &[]).says(4, &["Any later state is lost."]);
    for (progress, code) in [
        (json!({ "run": "taken-over" }), 4),
        (json!({ "launched_from": start, "advanced": true }), 4),
        (json!({ "launched_from": start }), 3),
    ] {
        dump[0]["status"]["clusterInfo"]["weir-restore-point"] = progress.to_string().into();
        plan(&dump, &again, &[]).says(code, &["orders: restart"]);
    }
}

#[test]
fn each_stored_resource_goes_on_from_its_own_state() {
    let (image, resume) = (json!({ "image": "b" }), json!({ "job": { "state": "running" } }));
    let kept = json!({ "from": "path", "path": "file:/flink-data/savepoints/savepoint-4abf6c-355722d8e288" });
    let [savepoint, checkpoint] = ["newSavepoint", "lastCheckpoint"].map(|from| json!({ "from": from }));
    for (case, spec, action, restore) in [
        ("autoscaled-last-state-2-2", image.clone(), "restart", checkpoint.clone()),
        ("blue-green-active-green", json!({ "template": { "spec": image } }), "switch", savepoint.clone()),
        ("last-state-mid-upgrade", image.clone(), "finish", checkpoint.clone()),
        ("last-state-suspended", resume.clone(), "resume", checkpoint),
        ("savepoint-suspended", resume, "resume", kept),
        (RUNNING, json!({ "job": { "state": "suspended" } }), "suspend", savepoint),
    ] {
        let whole = stored(case);
        let alone: Vec<_> =
            whole.iter().filter(|it| it["kind"].as_str().unwrap().starts_with("Flink")).cloned().collect();
        for dump in [&whole, &alone] {
            let said = plan(dump, &manifest(&dump[0], spec.clone()), &["-o", "json"]).says(3, &[]).json()["resources"]
                [0]
            .take();
            assert_eq!(
                (&said["action"], &said["restore"], &said["stateLost"]),
                (&json!(action), &restore, &json!(false)),
                "{case}"
            );
            assert!(dump == &alone || said["assumptions"] == json!([]), "{case}: {said}");
        }
    }
}

#[test]
fn an_edit_of_a_session_cluster_reports_its_jobs() {
    let case = "session-cluster-and-job";
    edit(case, json!({ "image": "b" })).says(3, &["orders (through its cluster): restart", "from its last checkpoint"]);
    edit(case, json!({ "flinkConfiguration": { "high-availability.type": "none" } }))
        .says(4, &["orders (through its cluster)"]);
}

#[test]
fn a_session_job_outlives_its_cluster_only_if_it_takes_checkpoints() {
    let text = json!(stored("session-cluster-and-job")).to_string();
    let text = text.replace("execution.checkpointing.interval", "pipeline.auto-watermark-interval");
    let mut dump: Vec<Value> = serde_json::from_str(&text).unwrap();
    let restart = manifest(&dump[0], json!({ "image": "b" }));
    // Its metadata shows that the job's own code turns them on.
    plan(&dump, &restart, &[]).says(3, &["from its last checkpoint"]);
    dump.retain(|it| it["kind"] != "ConfigMap");
    plan(&dump, &restart, &[]).says(4, &["(through its cluster): restart, STATE IS LOST", "takes no checkpoints"]);
}

#[test]
fn a_field_goes_only_if_an_earlier_apply_set_it() {
    let mut dump = stored(RUNNING);
    let (whole, without) =
        (manifest(&dump[0], json!({})), manifest(&dump[0], json!({ "image": "b", "job": { "upgradeMode": null } })));
    plan(&dump, &without, &["--replace"]).says(4, &["- spec.job.upgradeMode: \"savepoint\""]);

    let owner = |manager: &str, operation: &str, field: &str| {
        let fields = json!({ "f:spec": { "f:job": { field: {} } } });
        json!([{ "manager": manager, "operation": operation, "fieldsV1": fields }])
    };
    dump[0]["metadata"]["managedFields"] = owner("kustomize-controller", "Apply", "f:jarURI");
    plan(&dump, &without, &[]).says(3, &["kept unless it replaces the spec: spec.job.upgradeMode"]);

    dump[0]["metadata"]["annotations"] =
        json!({ "kubectl.kubernetes.io/last-applied-configuration": without.to_string() });
    for (manager, operation) in [("kustomize-controller", "Apply"), ("helm", "Update"), ("helm-controller", "Update")] {
        dump[0]["metadata"]["managedFields"] = owner(manager, operation, "f:upgradeMode");
        plan(&dump, &without, &[]).says(4, &["- spec.job.upgradeMode"]);
    }

    dump[0]["metadata"]["managedFields"] = json!([]);
    dump[0]["metadata"]["annotations"] =
        json!({ "kubectl.kubernetes.io/last-applied-configuration": whole.to_string() });
    dump[0]["spec"]["job"]["allowNonRestoredState"] = true.into();
    plan(&dump, &without, &[]).says(4, &["- spec.job.upgradeMode", "spec: spec.job.allowNonRestoredState"]);
}

#[test]
fn with_no_apply_on_record_a_field_whose_removal_loses_state_counts_as_removed() {
    edit(RUNNING, json!({ "image": "b", "job": { "upgradeMode": null } }))
        .says(4, &["- spec.job.upgradeMode", "no earlier apply is on record"]);
    edit(RUNNING, json!({ "image": "b", "restartNonce": null })).says(3, &["the spec: spec.restartNonce"]);
    edit("session-cluster-and-job", json!({ "flinkConfiguration": { "high-availability.type": null } }))
        .says(4, &["orders (through its cluster)", "no earlier apply is on record"]);
}

#[test]
fn a_canary_label_on_a_deployed_job_gets_the_webhooks_warning() {
    let dump = stored(RUNNING);
    let mut labelled = manifest(&dump[0], json!({}));
    labelled["metadata"]["labels"] = json!({ "flink.apache.org/canary": "true" });
    plan(&dump, &labelled, &[]).says(3, &["orders: nothing", "can be a canary; remove it"]);
}

#[test]
fn secrets_are_hidden() {
    let env = json!([{ "name": "DB_PASSWORD", "value": "hunter2" }, { "name": "REGION", "value": "north" }]);
    let spec = json!({
        "flinkConfiguration": { "s3": { "secret-key": "hunter2" }, "env.java.opts.all": "-Dtoken=hunter2" },
        "job": { "args": ["--api-key", "hunter2", "--password=hunter2", "jdbc://me:hunter2@db", "--rate", "5"] },
        "jobManager": { "podTemplate": { "spec": { "containers": [{ "name": "flink-main-container", "env": env }] } } },
    });
    let dump = stored(RUNNING);
    for flags in [&[][..], &["-o", "json"]] {
        let ran = plan(&dump, &manifest(&dump[0], spec.clone()), flags);
        assert!(
            !ran.says(3, &["[s3.secret-key]", "(hidden)", "north", "--rate"]).text.contains("hunter2"),
            "{}",
            ran.text
        );
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    let mut dump = stored(RUNNING);
    let same = manifest(&dump[0], json!({}));
    plan(std::slice::from_ref(&same), &same, &[]).says(1, &["has no status, so this is a manifest"]);
    plan(&dump, &json!({ "kind": "List", "items": [same, same] }), &[]).says(1, &["is also at"]);
    plan(&dump, &dump[0], &["-n", "other"]).says(1, &["the namespace is streams"]);
    dump.push(dump[0].clone());
    dump[0]["metadata"]["namespace"] = "other".into();
    plan(&dump, &same, &[]).says(1, &["choose one with -n"]);
    plan(&dump, &same, &["-n", "streams"]).says(0, &[]);
}

/// The stored job, as if it had always been this script.
fn as_sql(script: &str) -> Vec<Value> {
    let (mut dump, job) = (stored(RUNNING), json!({ "jarURI": null, "entryClass": "weir.Sql", "args": [script] }));
    json_patch::merge(&mut dump[0]["spec"]["job"], &job);
    for field in ["lastReconciledSpec", "lastStableSpec"] {
        let text = &mut dump[0]["status"]["reconciliationStatus"][field];
        let mut record: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
        json_patch::merge(&mut record["spec"]["job"], &job);
        *text = record.to_string().into();
    }
    dump
}

#[test]
fn an_edit_of_sql_is_a_diff_and_says_what_becomes_of_the_state() {
    let script = "CREATE TABLE t (a INT) WITH (\n  'password' = 'hunter2'\n);\nINSERT INTO t\nSELECT a FROM s;\n";
    let dump = as_sql(script);
    let edited =
        |from, to| plan(&dump, &manifest(&dump[0], json!({ "job": { "args": [script.replace(from, to)] } })), &[]);

    let lines =
        "~ spec.job.args[0]:\n      @@ -3,3 +3,3 @@\n       );\n       INSERT INTO t\n      -SELECT a FROM s;\n";
    edited("a FROM", "b FROM")
        .says(3, &["orders: restart", lines, "+SELECT b", "has an operator for all of the job's state"]);
    let layout = edited("INSERT INTO t\n", "-- Why.\nINSERT  INTO t ");
    assert!(!layout.says(3, &["orders: nothing", "+-- Why."]).text.contains("assumes"));
    for ran in [edited("hunter2", "hunter3"), edited("a INT", "a BIGINT")] {
        assert!(!ran.says(3, &["orders: restart", "(hidden)"]).text.contains("hunter"));
    }
    edited("INSERT INTO t\n", "").says(1, &["orders: refused", "spec.job.args[0]: line 4: a bare query"]);
}

#[test]
fn an_edit_of_stateless_sql_points_at_inspect() {
    let script = "CREATE TABLE t (a INT) WITH ('connector' = 'print');\nINSERT INTO t SELECT a FROM s;\n";
    let dump = as_sql(script);
    let job = json!({ "upgradeMode": "stateless", "args": [script.replace("a FROM", "b FROM")] });
    plan(&dump, &manifest(&dump[0], json!({ "job": job })), &[])
        .says(4, &["restarts with no state", "the edited script runs. Weir checks", "--inspect does so now"]);
}

#[test]
fn an_edit_beyond_its_groups_limit_is_said_to_queue() {
    let mut dump = stored(RUNNING)[..1].to_vec();
    dump.push(dump[0].clone());
    (dump[1]["metadata"]["name"], dump[1]["metadata"]["uid"]) = ("payments".into(), "other".into());
    let queued = |limit: &str| {
        let spec =
            json!({ "image": "b", "flinkConfiguration": { "kubernetes.operator.weir.rollout.max-concurrent": limit } });
        let both = json!({ "kind": "List", "items": [manifest(&dump[0], spec.clone()), manifest(&dump[1], spec)] });
        let resources = plan(&dump, &both, &["-o", "json"]).json()["resources"].take();
        [0, 1].map(|n| resources[n]["queued"].as_str().is_some_and(|why| why.contains("1 at a time")))
    };
    assert_eq!([queued("1"), queued("2")], [[false, true], [false, false]]);
}
