use serde_json::json;

use super::{Folder, JOB, weir};

const SESSION_JOB: &str = "\
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata: {name: audit}
spec:
  deploymentName: orders
  job: {jarURI: 'http://example.com/a.jar', parallelism: 1}
";

#[test]
fn the_examples_have_no_error_or_warning() {
    weir(&["lint", "-f", "../../examples"], "").says(0, &["0 errors and 0 warnings"]);
}

#[test]
fn every_problem_has_its_line() {
    let broken = JOB.replace("parallelism: 2", "parallelism: 0\n    entryclass: a.B").replace(
        "  jobManager",
        "    kubernetes.operator.job.restart.faild: true\n  podTemplate:\n    spek:\n      a: b\n  jobManager",
    );
    let ran = weir(&["lint", "-f", "-"], format!("kind: Secret\n---\n{broken}"));
    ran.says(
        1,
        &[
            "standard input:14: warning: spec.flinkConfiguration[kubernetes.operator.job.restart.faild]: is no setting",
            "standard input:16: error: spec.podTemplate.spek: is not a field; did you mean spec?",
            "standard input:24: error: spec.job.parallelism: ",
            "standard input:25: error: spec.job.entryclass: is not a field; did you mean entryClass?",
            "3 errors and 1 warning in 1 Flink resource.",
        ],
    );
    let report = weir(&["lint", "-o", "json", "-f", "-"], broken).json();
    assert_eq!((&report["errors"], &report["warnings"]), (&json!(3), &json!(1)));
    assert_eq!(
        (&report["findings"][2]["line"], &report["findings"][2]["field"]),
        (&json!(22), &json!("spec.job.parallelism"))
    );
}

#[test]
fn values_of_the_wrong_type_are_named_and_not_quoted() {
    let env = "  podTemplate: {spec: {containers: [{name: a, env: [{name: PIN, value: 918273}]}]}}\n  job:";
    for (from, to, expected) in [
        ("  job:", env, ":16: error: spec.podTemplate.spec.containers[0].env[0].value: must be text; put it in quotes"),
        ("parallelism: 2", "parallelism: '918273'", ":18: error: spec.job.parallelism: must be a whole number"),
        ("Mode: savepoint", "Mode: last_state", ":19: error: spec.job.upgradeMode: must be one of "),
        ("name: orders", "name: orders\n  labels: {canary: yes}", ":5: error: metadata.labels[canary]: must be text"),
        ("name: orders", "name: 918273", ":4: error: metadata.name: must be text"),
        ("v1beta1", "v1", ":1: error: apiVersion: must be"),
        ("FlinkDeployment", "FlinkDeploymnet", ":2: error: kind: must be one of"),
    ] {
        let ran = weir(&["lint", "-f", "-"], JOB.replace(from, to));
        assert!(!ran.says(1, &[expected]).text.contains("918273"), "{ran:?}");
    }
}

#[test]
fn a_reference_is_checked_if_both_ends_are_given() {
    let (folder, job) = (Folder::new(), SESSION_JOB.replace("http:", "https:"));
    weir(&["lint", "-f", "-"], &job).says(0, &["0 errors and 0 warnings"]);
    weir(&["lint", "-f", "-", &folder.file("a.yaml", JOB)], job)
        .says(1, &["input:5: error: spec.deploymentName: names an application"]);
}

#[test]
fn the_operators_settings_may_be_given() {
    let (folder, line) = (Folder::new(), "kubernetes.operator.user.artifacts.allowed-schemes: http;https\r\n");
    weir(&["lint", "-f", "-"], SESSION_JOB).says(1, &["spec.job.jarURI"]);
    for config in [
        folder.file("flink-conf.yaml", format!("\u{feff}# Ours\r\n{line}")),
        folder.file("config.yaml", "kubernetes.operator:\n  user.artifacts.allowed-schemes: [http]\n"),
        folder.file("flink-conf/config.yaml", "kubernetes.operator:\n  user.artifacts.allowed-schemes: [http]\n"),
        folder.file("map.json", super::settings_map(line).to_string()),
    ] {
        weir(&["lint", "--config", &config, "-f", "-"], SESSION_JOB).says(0, &["0 errors"]);
    }
    let wrong = folder.file("wrong.yaml", "kubernetes.operator.reconcile.interval: soon");
    weir(&["lint", "--config", &wrong, "-f", "-"], SESSION_JOB).says(1, &["wrong.yaml", "reconcile.interval must be"]);
}

#[test]
fn a_folder_is_read_whole_and_one_broken_file_hides_nothing() {
    let folder = Folder::new();
    folder.file("a/broken.yaml", JOB.replace("  image", "\timage"));
    folder.file("b/c/job.YML", JOB.replace("parallelism: 2", "parallelism: 0"));
    folder.file(".git/job.yaml", JOB);
    folder.file(".ci.yml", "script: kubectl get flinkdeployments.flink.apache.org");
    folder.file(".job.yaml", JOB);
    folder.file("values.yaml", "replicas: 2");
    folder.file("empty.yaml", "");
    folder.file("README.md", "kind: FlinkDeployment");
    weir(&["lint", "-f", folder.path()], "")
        .says(1, &["broken.yaml:6: error", "job.YML:18: error", "2 errors and 0 warnings in 2 "]);
    weir(&["lint", "-f", Folder::new().path()], "").says(1, &["has no .yaml"]);
    weir(&["lint"], "").says(2, &["--filename"]);
}

#[test]
fn canaries_and_rivals_are_judged_as_the_webhook_judges_them() {
    let canary = JOB.replace("name: orders", "name: orders\n  labels: {flink.apache.org/canary: 'true'}");
    weir(&["lint", "-f", "-"], canary.replace("parallelism: 2", "parallelism: 0")).says(0, &["0 errors"]);
    let deep = format!("    a: {}1{}\n  jobManager", "{a: ".repeat(33), "}".repeat(33));
    weir(&["lint", "-f", "-"], canary.replace("  jobManager", &deep)).says(1, &["error: spec: is nested more than"]);

    weir(&["lint", "-f", "-"], format!("{JOB}---\n{}", JOB.replace("orders", "orders-rest")))
        .says(0, &["orders-rest may need the Service orders-rest too", "orders may need the Service orders-rest too"]);
}

#[test]
fn a_file_in_another_encoding_matters_only_if_it_mentions_flink() {
    let (folder, dump) = (Folder::new(), format!("{}/standalone-running.yaml", super::STORED));
    folder.file("job.yaml", JOB);
    folder.file("values.yaml", b"owner: caf\xe9\n");
    weir(&["lint", "-f", folder.path()], "").says(0, &["in 1 Flink resource"]);
    let plan = weir(&["plan", "-f", folder.path(), "--against", &dump], "");
    assert!(plan.text.contains("streams/orders"), "{plan:?}");

    folder.file("wide.yaml", JOB.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    weir(&["lint", "-f", folder.path()], "")
        .says(1, &["wide.yaml:1: error: this is not UTF-8", "1 error and 0 warnings in 1 "]);
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_opened_hides_nothing() {
    let folder = Folder::new();
    folder.file("job.yaml", JOB);
    std::os::unix::fs::symlink("absent", format!("{}/dangling.yaml", folder.path())).unwrap();
    weir(&["lint", "-f", folder.path()], "").says(1, &["dangling.yaml:1: error: cannot read", "in 1 Flink resource"]);
}

#[test]
fn a_resource_that_is_defined_twice_in_a_folder_is_pointed_out() {
    let folder = Folder::new();
    folder.file("prod/orders.yaml", JOB);
    folder.file("staging/orders.yaml", JOB);
    weir(&["lint", "-f", folder.path()], "").says(0, &["0 warnings"]);
    folder.file("prod/payments.yaml", JOB);
    weir(&["lint", "-f", folder.path()], "")
        .says(0, &["payments.yaml:4: warning: metadata.name: FlinkDeployment default/orders is also at", " 1 warning"]);
}

#[test]
fn state_on_the_pods_own_disk_is_pointed_out() {
    weir(&["lint", "-f", "tests/data/reported/state-on-the-pods-own-disk.yaml"], "")
        .says(0, &[":13: warning: ", ":14: warning: ", "is lost with the JobManager's pod", "2 warnings"]);
}
