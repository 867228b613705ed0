use serde_json::{Value, json};

use super::super::tests::{report, spec};
use super::fatal_to_deployment;
use crate::config::FlinkConfig;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Warned,
    Fatal,
}

use Verdict::*;

/// The patch must give one warning, which holds `text`.
#[track_caller]
fn assert_finds(patch: Value, verdict: Verdict, text: &str) {
    let report = report(patch.clone());
    let said: Vec<_> = report.warnings.iter().filter(|it| !it.message.contains("is deprecated; plan")).collect();
    assert!(report.is_valid() && said.len() == 1 && said[0].to_string().contains(text), "{patch}: {report:#?}");
    let is_fatal = !fatal_to_deployment(&FlinkConfig::default(), &spec(patch.clone())).is_empty();
    assert_eq!(if is_fatal { Fatal } else { Warned }, verdict, "{patch}");
}

#[track_caller]
fn assert_quiet(patch: Value) {
    let report = report(patch.clone());
    assert!(
        report.is_valid() && report.warnings.iter().all(|it| it.message.contains("is deprecated; plan")),
        "{patch}: {report:#?}"
    );
}

fn set(version: &str, key: &str, value: &str) -> Value {
    json!({ "flinkVersion": version, "flinkConfiguration": { key: value } })
}

#[test]
fn a_slip_in_a_key_names_the_option_that_was_meant() {
    for (typed, meant) in [
        ("execution.checkpointing.intervall", "execution.checkpointing.interval"),
        ("execution.checkpointing.itnerval", "execution.checkpointing.interval"),
        ("taskmanager.numberoftaskslots", "taskmanager.numberOfTaskSlots"),
        ("taskmanager.number-of-task-slots", "taskmanager.numberOfTaskSlots"),
        ("high_availability.storage_dir", "high-availability.storageDir"),
        ("state.checkpoint.dir", "state.checkpoints.dir"),
    ] {
        assert_finds(set("v1_20", typed, "1"), Warned, &format!("did you mean {meant}?"));
    }
}

#[test]
fn keys_of_the_users_own_stay_quiet() {
    for key in [
        "port",
        "path",
        "interval",
        "format",
        "app.port",
        "job.name",
        "orders.batch.size",
        "sink.parallelism",
        "s3.endpoint",
        "s3.path.style.access",
        "fs.s3a.connection.maximum",
        "kafka.bootstrap.servers",
        "metrics.reporter.prom.port",
        "metrics.reporter.prom.factory.class",
        "containerized.taskmanager.env.REGION",
        "kubernetes.secrets.a",
        "pipeline.global-job-parameters.x",
    ] {
        assert_quiet(set("v1_20", key, "/anything"));
    }
}

#[test]
fn a_key_of_another_release_says_what_to_write() {
    let text = "came with v1_20, so v1_19 does not read it; write state.checkpoints.num-retained";
    assert_finds(set("v1_19", "execution.checkpointing.num-retained", "3"), Warned, text);
    assert_finds(set("v1_16", "state.backend.type", "rocksdb"), Warned, "write state.backend");
    assert_finds(set("v2_3", "taskmanager.network.memory.buffers-per-channel", "2"), Warned, "was dropped after v1_20");

    assert_quiet(set("v1_15", "execution.checkpointing.dir", "s3://state/checkpoints"));
    assert_quiet(set("v2_4", "execution.checkpointing.mode", "A_MODE_TO_COME"));
    let both = json!({ "state.backend.type": "rocksdb", "state.backend": "rocksdb" });
    assert_quiet(json!({ "flinkVersion": "v1_16", "flinkConfiguration": both }));
}

#[test]
fn a_value_that_flink_cannot_read_is_fatal_and_is_not_quoted() {
    for (key, wrong, right, expected) in [
        ("execution.checkpointing.timeout", "ten", "10 min", "a whole number and a unit, such as 30s"),
        ("execution.checkpointing.mode", "exactly-twice", "at_least_once", "one of EXACTLY_ONCE, AT_LEAST_ONCE"),
        ("execution.checkpointing.incremental", "yes", "TRUE", "true or false"),
        ("execution.checkpointing.num-retained", "3.5", " 3", "a whole number"),
        ("restart-strategy.exponential-delay.jitter-factor", "some", "0.1f", "a number"),
        ("state.backend.rocksdb.block.cache-size", "64Mi", "64 mb", "a whole number and a unit, such as 512m"),
        ("state.backend.type", "rocksdbb", "com.example.Backend", "a class or one of hashmap, rocksdb"),
        ("high-availability.type", "kubernets", "NONE", "a class or one of kubernetes"),
        ("restart-strategy.type", "fixed_delay", "fixed-delay", "a class or one of exponential-delay"),
    ] {
        assert_finds(set("v1_20", key, wrong), Fatal, &format!("must be {expected}"));
        assert!(!report(set("v1_20", key, wrong)).warnings[0].message.contains(wrong));
        assert_quiet(set("v1_20", key, right));
    }
    // It was a number of milliseconds before it was a duration.
    assert_finds(set("v1_19", "heartbeat.timeout", "50 s"), Fatal, "must be a whole number");
    assert_quiet(set("v1_20", "heartbeat.timeout", "50 s"));
}

#[test]
fn what_a_release_accepts_is_its_own() {
    for (key, value, lacks, has) in [
        ("state.backend", "filesystem", "v2_0", "v1_20"),
        ("state.backend.type", "forst", "v1_20", "v2_0"),
        ("table.exec.state.ttl", "P1D", "v2_0", "v2_1"),
    ] {
        assert_finds(set(lacks, key, value), Fatal, "must be");
        assert_quiet(set(has, key, value));
    }
}

#[test]
fn a_value_that_flink_never_reads_or_reads_by_another_name_is_no_mistake() {
    assert_quiet(set("v1_20", "kubernetes.taskmanager.cpu.amount", "500m"));
    assert_quiet(set("v1_20", "slotmanager.taskmanager-timeout", "5 min"));
    assert_quiet(json!({ "flinkConfiguration": { "state.backend": "rocks", "state.backend.type": "rocksdb" } }));
}

#[test]
fn a_fatal_mistake_is_found_behind_any_number_of_others() {
    let mut settings = json!({ "state.backend.type": "rocksdbb" });
    (0..100).for_each(|number| settings[format!("a.{number}")] = "${A}".into());
    let patch = json!({ "flinkConfiguration": settings });
    assert_eq!(fatal_to_deployment(&FlinkConfig::default(), &spec(patch.clone())).len(), 1);
    assert_eq!(report(patch).warnings.len(), 21);
}

#[test]
fn a_variable_that_nothing_expands_is_pointed_out() {
    assert_finds(set("v1_20", "s3.endpoint", "https://${S3_HOST:-a}"), Warned, "neither Kubernetes nor Flink expands");
    assert_finds(set("v1_20", "execution.checkpointing.interval", "${EVERY}"), Fatal, "${VARIABLE}");
    assert_quiet(set("v1_20", "env.java.opts.all", "-Xloggc:${FLINK_LOG_PREFIX}.gc"));
    assert_quiet(set("v1_20", "fs.s3a.endpoint", "${env.S3_HOST}"));

    let job = json!({ "args": ["--region", "$(REGION)", "--password", "$(PASSWORD)"] });
    assert_finds(json!({ "job": { "args": ["--region", "$(REGION)"] } }), Warned, "args[1]: has a $(VARIABLE)");
    assert_quiet(json!({ "mode": "standalone", "job": job }));
}

#[test]
fn a_password_among_the_arguments_is_pointed_out() {
    for args in [["--db.password", "aHVudGVyMg=="], ["-v", "--api-key=hunter2"], ["--url", "jdbc:a?user=b&password=c"]]
    {
        assert_finds(json!({ "job": { "args": args } }), Warned, "args[1]: looks like a credential");
    }
    assert_quiet(
        json!({ "job": { "args": ["--password-file", "/secrets/db", "--use-token", "true", "--secret", "-v"] } }),
    );
}

#[test]
fn what_a_cluster_cannot_start_without_is_fatal() {
    assert_finds(set("v1_20", "high-availability.type", "kubernetes"), Fatal, "storageDir]: is missing");
    let zookeeper = json!({ "high-availability.type": "zookeeper", "high-availability.storageDir": "s3://state/ha" });
    assert_finds(json!({ "flinkConfiguration": zookeeper }), Fatal, "quorum]: is missing");

    assert_finds(json!({ "job": { "jarURI": null } }), Fatal, "jarURI: is missing, and so is entryClass");
    assert_quiet(json!({ "job": { "jarURI": null, "entryClass": "com.example.Orders" } }));
    assert_quiet(json!({ "job": { "jarURI": null, "args": ["-py", "/job.py"] } }));
    assert_quiet(json!({ "mode": "standalone", "job": { "jarURI": null } }));
}

#[test]
fn an_official_image_must_be_the_declared_release() {
    for image in ["flink:2.2", "apache/flink:2.2.1-java17", "mirror:5000/library/flink:2.2@sha256:ab"] {
        assert_finds(json!({ "image": image }), Fatal, "is v1_20, but spec.image is Flink 2.2");
    }
    assert_finds(json!({ "image": "flink:1.19" }), Warned, "is Flink 1.19");
    for image in ["flink:1.20.3-scala_2.12", "flink:latest", "flink", "team/flink:2.2", "orders-flink:2.2"] {
        assert_quiet(json!({ "image": image }));
    }
}

#[test]
fn an_address_needs_its_slashes() {
    let key = "execution.checkpointing.dir";
    for address in ["s3:/bucket/x", "s3:///bucket/x", "gs:bucket", "s3://"] {
        assert_finds(set("v1_20", key, address), Fatal, "names no bucket");
    }
    assert_finds(set("v1_20", key, "/state/x"), Fatal, "has no scheme");
    assert_finds(set("v1_20", key, "file://state/x"), Fatal, "start it with file:///");
    assert_finds(json!({ "job": { "initialSavepointPath": "s3:/bucket/x" } }), Warned, "names no bucket");
    assert_quiet(set("v1_20", key, "hdfs:///flink/x"));
}

#[test]
fn a_local_directory_needs_a_volume_that_outlives_the_pod() {
    let pod = |container: &str, path: &str, source: &str| {
        let containers = json!([{ "name": container, "volumeMounts": [{ "name": "state", "mountPath": path }] }]);
        json!({ "spec": { "containers": containers, "volumes": [{ "name": "state", source: {} }] } })
    };
    let with = |field: &str, value: Value| json!({ "flinkConfiguration": { "execution.checkpointing.dir": "file:///state/checkpoints" }, field: value });
    let (main, claim) = ("flink-main-container", "persistentVolumeClaim");
    assert_quiet(with("podTemplate", pod(main, "/state/", claim)));
    for (template, why) in [
        (Value::Null, "JobManager's pod, since no volume is mounted there"),
        (pod(main, "/stat", claim), "no volume is mounted there"),
        (pod("flink", "/state", claim), "mounted in flink, and not in flink-main-container"),
        (pod(main, "/state", "emptyDir"), "its volume is an ephemeral one"),
    ] {
        assert_finds(with("podTemplate", template), Warned, why);
    }
    let mut replaced = with("podTemplate", pod(main, "/state", "emptyDir"));
    let own: Value =
        serde_json::from_str(&pod(main, "/state", claim).to_string().replace("\"state\"", "\"own\"")).unwrap();
    ["jobManager", "taskManager"].into_iter().for_each(|role| replaced[role] = json!({ "podTemplate": own }));
    assert_quiet(replaced);

    let only_job_manager = with("jobManager", json!({ "podTemplate": pod(main, "/state", claim) }));
    assert_finds(only_job_manager, Warned, "lost with the TaskManager's pod");
}
