use proptest::prelude::*;
use serde_json::{Value, json};
use weir_api::{FlinkDeployment, FlinkDeploymentSpec};

use super::{Problem, Report, SnapshotTarget, deployment, session_job, snapshot};
use crate::config::{FlinkConfig, OperatorConfig};

pub(super) fn merge(base: &mut Value, patch: &Value) {
    match patch.as_object().filter(|_| base.is_object()) {
        Some(fields) => fields.iter().for_each(|(name, value)| merge(&mut base[name], value)),
        None => *base = patch.clone(),
    }
}

/// A valid application, with `patch` laid over it.
pub(super) fn spec(patch: Value) -> FlinkDeploymentSpec {
    let pods = json!({"resource": {"cpu": 1, "memory": "2048m"}});
    let mut spec = json!({
        "flinkVersion": "v1_20", "serviceAccount": "flink", "jobManager": pods, "taskManager": pods,
        "job": {"jarURI": "local:///job.jar", "parallelism": 2},
    });
    merge(&mut spec, &patch);
    serde_json::from_value(spec).unwrap()
}

fn under(defaults: &[(&str, &str)], patch: Value) -> Report {
    let operator = OperatorConfig::from(defaults.iter().copied().collect::<FlinkConfig>());
    deployment(&operator, "streams", "orders", &spec(patch), None)
}

pub(super) fn report(patch: Value) -> Report {
    under(&[], patch)
}

fn configured(configuration: Value) -> Report {
    report(json!({"flinkConfiguration": configuration}))
}

fn fields(problems: &[Problem]) -> Vec<&str> {
    problems.iter().map(|problem| problem.field.as_str()).collect()
}

#[track_caller]
fn only_warning(report: &Report) -> String {
    assert!(report.is_valid() && report.warnings.len() == 1, "{report:#?}");
    report.warnings[0].to_string()
}

#[test]
fn a_plain_application_has_nothing_to_report() {
    assert_eq!(report(json!({})), Report::default());
    let newer_form = json!({"resource": null, "resources": {"requests": {"cpu": 1, "memory": "2048m"}}});
    assert_eq!(report(json!({"jobManager": newer_form})), Report::default());
}

#[test]
fn every_problem_is_reported_at_once() {
    let report = report(json!({
        "serviceAccount": null,
        "job": {"parallelism": 0, "upgradeMode": "savepoint", "savepointTriggerNonce": 1},
        "jobManager": {"replicas": 2},
        "taskManager": {"resource": {"memory": "2 gigs"}},
        "flinkConfiguration": {"state": {"savepoints.dir": " "}},
    }));
    assert_eq!(
        fields(&report.errors),
        [
            "spec.serviceAccount",
            "spec.flinkConfiguration[execution.checkpointing.dir]",
            "spec.flinkConfiguration[state.savepoints.dir]",
            "spec.job.parallelism",
            "spec.jobManager.replicas",
            "spec.taskManager.resource.memory",
        ]
    );
    assert!(report.to_string().starts_with("6 problems:\n- spec.serviceAccount: is missing"));
}

#[test]
fn a_key_from_the_defaults_is_not_blamed_on_the_resource() {
    let report = under(&[("kubernetes.namespace", "x")], json!({}));
    assert_eq!(fields(&report.errors), ["kubernetes.namespace (from the operator's defaults)"]);
}

#[test]
fn naming_the_state_allows_a_new_version_after_a_last_state_suspension() {
    let job = |version: &str, job: Value| {
        let mut patch = json!({
            "flinkVersion": version, "job": {"upgradeMode": "last-state", "savepointRedeployNonce": 1},
            "flinkConfiguration": {"state.checkpoints.dir": "s3://b/c"},
        });
        merge(&mut patch["job"], &job);
        spec(patch)
    };
    let last = job("v1_19", json!({"state": "suspended"}));
    let change = |to| deployment(&OperatorConfig::default(), "streams", "orders", &job("v1_20", to), Some(&last));

    assert_eq!(fields(&change(json!({"initialSavepointPath": "s3://b/s"})).errors), ["spec.flinkVersion"]);
    assert_eq!(fields(&change(json!({"savepointRedeployNonce": 2})).errors), ["spec.job.initialSavepointPath"]);
    assert!(change(json!({"savepointRedeployNonce": 2, "initialSavepointPath": "s3://b/s"})).is_valid());
}

#[test]
fn periodic_savepoints_that_are_off_need_no_directory() {
    for off in ["", "0", "0 s"] {
        assert_eq!(configured(json!({"kubernetes.operator.periodic.savepoint.interval": off})), Report::default());
    }
}

#[test]
fn too_little_memory_is_explained_with_the_size_that_would_do() {
    assert_eq!(
        report(json!({"jobManager": {"resource": {"memory": "512m"}}})).to_string(),
        "spec.jobManager.resource.memory: Flink cannot start in this memory: of 512m, metaspace takes 256m and JVM \
         overhead 192m, which leaves 64m; off-heap memory takes 128m, so no heap is left. Use 577m, or change the \
         jobmanager.memory.* settings"
    );
    assert_eq!(
        report(json!({"taskManager": {"resource": null, "resources": {"limits": {"memory": "768Mi"}}}})).to_string(),
        "spec.taskManager.resources.limits.memory: Flink cannot start in this memory: of 768m, metaspace takes 256m \
         and JVM overhead 192m, which leaves 320m; framework and off-heap memory take 256m, managed memory 128m and \
         network memory 64m, which is 128m too much. Use 982m, or change the taskmanager.memory.* settings"
    );
}

#[test]
fn the_memory_model_has_flinks_edges() {
    // Each line is the settings of one role, then a value of the last one that fits and one that does not.
    for (role, settings, fits, fails) in [
        ("jobmanager", "flink.size", "129m", "128m"),
        ("jobmanager", "heap.size=1024m process.size", "1600m", "1599m"),
        ("jobmanager", "heap.size=1024m process.size", "2432m", "2433m"),
        ("jobmanager", "flink.size=1g heap.size", "1g", "1025m"),
        ("jobmanager", "flink.size=1g off-heap.size=24m heap.size", "1000m", "999m"),
        ("jobmanager", "process.size=2g jvm-overhead.min", "1g", "1025m"),
        ("jobmanager", "process.size=2g jvm-overhead.fraction", "0", "1"),
        ("taskmanager", "flink.size", "534m", "533m"),
        ("taskmanager", "flink.size=1g managed.size=0 task.heap.size", "704m", "705m"),
        ("taskmanager", "flink.size=1g size=0 network.max=128m task.heap.size", "640m", "639m"),
        ("taskmanager", "task.heap.size=256m managed.size=0 process.size", "1024m", "1023m"),
        ("taskmanager", "process.size=768m managed.fraction=0 task.off-heap.size", "0", "1"),
        ("taskmanager", "process.size=2g managed.size=1m managed.fraction=7 framework.heap.size", "1m", "1Mi"),
    ] {
        for (value, valid) in [(fits, true), (fails, false)] {
            let settings = format!("{settings}={value}");
            let pairs = settings.split(' ').filter_map(|pair| pair.split_once('='));
            let configuration: Value = pairs.map(|(key, value)| (format!("{role}.memory.{key}"), value)).collect();
            let pods = role.replace("manager", "Manager");
            let report = report(json!({pods: null, "flinkConfiguration": configuration}));
            assert_eq!(report.is_valid(), valid, "{role} {settings}: {report}");
        }
    }
}

#[test]
fn the_oldest_memory_keys_still_count() {
    assert!(report(json!({"jobManager": null, "flinkConfiguration": {"jobmanager.heap.mb": 512}})).is_valid());
    assert!(configured(json!({"jobmanager.heap.size": "8g"})).is_valid());
    assert!(configured(json!({"taskmanager.network.numberOfBuffers": 2048})).is_valid());
    assert!(!configured(json!({"taskmanager.network.numberOfBuffers": 32768})).is_valid());
}

#[test]
fn what_cannot_run_is_refused() {
    for (patch, field) in [
        (json!({"jobManager": {"resource": {"cpu": -1}}}), "spec.jobManager.resource.cpu"),
        (
            json!({"jobManager": {"resource": {"ephemeralStorage": "-1Gi"}}}),
            "spec.jobManager.resource.ephemeralStorage",
        ),
        (json!({"jobManager": {"resources": {"limits": {"cpu": 1}}}}), "spec.jobManager.resource.memory"),
        (json!({"flinkConfiguration": "a: b"}), "spec.flinkConfiguration"),
        (
            json!({"flinkConfiguration": {"taskmanager.numberOfTaskSlots": 0}}),
            "spec.flinkConfiguration[taskmanager.numberOfTaskSlots]",
        ),
    ] {
        assert_eq!(fields(&report(patch).errors), [field]);
    }
}

#[test]
fn a_configuration_that_would_explode_when_flattened_is_refused_first() {
    let leaves: Value = (0..15_000).map(|n| (n.to_string(), 1)).collect();
    assert_eq!(fields(&configured(json!({"k".repeat(200_000): leaves})).errors), ["spec.flinkConfiguration"]);
}

#[test]
fn a_list_that_would_explode_when_quoted_is_refused_by_its_key() {
    let nested = |levels: usize, text: &str| {
        let maps = (0..levels).fold(json!(text), |inner, _| json!({"a": inner}));
        configured(json!({"my": {"list": [maps]}}))
    };
    assert!(nested(6, "x").is_valid());
    for report in [nested(7, "x"), nested(29, "x"), nested(3, &"'".repeat(10_000))] {
        assert_eq!(fields(&report.errors), ["spec.flinkConfiguration[my.list]"]);
        assert!(report.to_string().ends_with("write the value as one string"), "{report}");
    }
}

#[test]
fn a_configuration_may_nest_32_deep() {
    for wrap in [|inner: Value| json!({"a": inner}), |inner: Value| json!([inner])] {
        let nested = |depth| configured(json!({"a": (1..depth).fold(json!(1), |inner, _| wrap(inner))}));
        assert_eq!(nested(32), Report::default());
        assert_eq!(fields(&nested(33).errors), ["spec.flinkConfiguration"]);
    }
}

#[test]
fn parallelism_ends_where_flinks_does() {
    for (parallelism, refused) in [(32768, vec![]), (32769, vec!["spec.job.parallelism"])] {
        let patch = json!({"job": {"parallelism": parallelism}});
        assert_eq!(fields(&report(patch.clone()).errors), refused);
        assert_eq!(fields(&on_session(json!({}), None, patch).errors), refused);
    }
}

#[test]
fn what_runs_today_gets_a_warning() {
    for (patch, expected) in [
        (json!({"ingress": {"template": "{{nmae}}.example.com/ui"}}), "the host \"{{nmae}}.example.com\""),
        (json!({"serviceAccount": ""}), "spec.serviceAccount: is empty"),
        (
            json!({"flinkConfiguration": {"job.autoscaler.target.utilization": 0.6}}),
            "use job.autoscaler.utilization.target",
        ),
        (json!({"flinkVersion": "v1_17"}), "v1_17 is deprecated"),
        (json!({"jobManager": {"resource": {"cpu": 0}}}), "reserves no CPU"),
        (json!({"jobManager": {"resources": {"limits": {"memory": "2Gi"}}}}), "spec.jobManager.resource: is ignored"),
        (json!({"jobManager": {"resource": null, "resources": {"limits": {"memory": "2G"}}}}), "as 2048Mi"),
    ] {
        let warning = only_warning(&report(patch));
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn settings_that_would_be_ignored_get_a_warning() {
    for (key, value, expected) in [
        ("recovery.zookeeper.path.namespace", "x", "is set from metadata.name"),
        ("kubernetes.operator.job.restart.faild", "true", "did you mean kubernetes.operator.job.restart.failed?"),
        ("kubernetes.operator.zzz", "true", "remove it"),
        ("job.autoscaler.metric.window", "1h", "did you mean job.autoscaler.metrics.window?"),
        ("kubernetes.operator.reconcile.interval", "1s", "move it to the operator's configuration"),
        ("kubernetes.operator.job.restart.failed", "yes", "it is not true or false"),
        ("kubernetes.operator.session.block-on-unmanaged-jobs", "true", "is deprecated"),
        ("kubernetes.operator.periodic.checkpoint.interval", "hourly", "will never trigger"),
    ] {
        let warning = only_warning(&configured(json!({key: value})));
        assert!(warning.contains(key) && warning.contains(expected), "{warning}");
    }
}

#[test]
fn only_real_credentials_get_a_warning() {
    for key in ["s3.secret-key", "fs.s3a.secret.key", "security.ssl.rest.key-password", "metrics.reporter.d.apikey"] {
        assert!(only_warning(&configured(json!({key: "hunter2"}))).contains("looks like a credential"));
        assert!(only_warning(&configured(json!({key: "${FROM_ENV}"}))).contains("has a ${VARIABLE}"));
    }
    let references = json!({
        "kubernetes.secrets.db-password": "/etc/db",
        "kubernetes.env.secretKeyRef": "env:A,secret:b,key:c",
        "security.delegation.tokens.enabled": false,
    });
    assert_eq!(configured(references), Report::default());
}

#[test]
fn the_metrics_window_is_held_against_the_operators_own_interval() {
    let window = |window: &str, own_interval: &str| {
        let configuration = json!({
            "job.autoscaler": {"enabled": true, "metrics.window": window},
            "kubernetes.operator.reconcile.interval": own_interval,
        });
        let report = configured(configuration);
        (
            report.is_valid(),
            fields(&report.warnings).contains(&"spec.flinkConfiguration[job.autoscaler.metrics.window]"),
        )
    };
    assert_eq!(window("2min", "5min"), (true, false));
    assert_eq!(window("30s", "10s"), (true, true));
    assert_eq!(window("30s", "60s"), (false, false));
}

const READ_KEYS: [&str; 12] = [
    "jobmanager.memory.heap.size",
    "jobmanager.memory.jvm-overhead.min",
    "taskmanager.memory.flink.size",
    "taskmanager.memory.managed.fraction",
    "taskmanager.memory.segment-size",
    "taskmanager.network.numberOfBuffers",
    "taskmanager.numberOfTaskSlots",
    "kubernetes.operator.deployment.rollback.enabled",
    "kubernetes.operator.periodic.savepoint.interval",
    "job.autoscaler.utilization.target",
    "job.autoscaler.excluded.periods",
    "s3.secret-key",
];

#[test]
fn no_message_repeats_a_setting() {
    let mut configuration: Value = READ_KEYS.into_iter().map(|key| (key, "hunter2")).collect();
    configuration["job.autoscaler.enabled"] = true.into();
    let report = configured(configuration);
    assert!(report.errors.len() >= 10 && !format!("{report:?}").contains("hunter2"), "{report:#?}");
}

proptest! {
    #[test]
    fn any_value_gets_a_verdict_that_names_its_fields(
        values in prop::collection::btree_map(
            prop::sample::select(&READ_KEYS[..]),
            r"[0-9]{1,19}|[0-9]{1,6}[kmgt]|0\.[0-9]{1,9}|([0-9*?L#/,W-]{1,4} ){6}|\PC{0,8}",
            0..4,
        ),
        memory in r"[0-9]{1,19}|[0-9.]{1,6}[kMGE]i?|\PC{0,6}",
    ) {
        let mut configuration: Value = values.into_iter().collect();
        configuration["job.autoscaler.enabled"] = true.into();
        let pods = json!({"resource": {"memory": memory}});
        let report = report(json!({"jobManager": pods, "taskManager": pods, "flinkConfiguration": configuration}));
        prop_assert!(fields(&report.errors).iter().all(|field| field.starts_with("spec.")));
    }
}

/// A valid session job with `patch` laid over it, last deployed with `last` laid over it, on a cluster with `settings`.
fn on_session(settings: Value, last: Option<Value>, patch: Value) -> Report {
    let job = |patch: Value| {
        let job = json!({"jarURI": "https://jars.invalid/job.jar", "parallelism": 1});
        let mut spec = json!({"deploymentName": "shared", "job": job});
        merge(&mut spec, &patch);
        serde_json::from_value(spec).unwrap()
    };
    let cluster = FlinkDeployment::new("shared", spec(json!({"job": null, "flinkConfiguration": settings})));
    session_job(&OperatorConfig::default(), "streams", &job(patch), last.map(job).as_ref(), Some(&cluster))
}

#[test]
fn a_session_job_cannot_redirect_calls_or_loosen_the_rules_for_jars() {
    let configured = |own| on_session(json!({"rest.port": 9000}), None, json!({"flinkConfiguration": own}));
    assert_eq!(configured(json!({"rest.port": "9000", "security.ssl.rest.enabled": false})), Report::default());
    for (key, value) in [
        ("kubernetes.cluster-id", "other"),
        ("kubernetes.namespace", "other"),
        ("rest.port", "8081"),
        ("security.ssl.enabled", "true"),
        ("security.ssl.rest.enabled", "true"),
        ("kubernetes.operator.user.artifacts.http.header", "no map"),
    ] {
        assert_eq!(fields(&configured(json!({key: value})).errors), [format!("spec.flinkConfiguration[{key}]")]);
    }

    let loose = json!({"kubernetes.operator.user.artifacts": {"allowed-schemes": "https;file", "disallow-restricted-hosts": false}});
    for uri in ["file:///job.jar", "https://127.0.0.1/job.jar"] {
        let report = on_session(loose.clone(), None, json!({"job": {"jarURI": uri}, "flinkConfiguration": loose}));
        assert_eq!(fields(&report.errors), ["spec.job.jarURI"]);
    }
}

#[test]
fn a_session_job_is_told_where_an_inherited_setting_comes_from() {
    let report = on_session(json!({"job.autoscaler": {"enabled": true, "utilization.target": 2}}), None, json!({}));
    assert_eq!(
        fields(&report.errors),
        ["job.autoscaler.utilization.target (from the cluster or the operator's defaults)"]
    );
}

#[test]
fn a_session_jobs_redeployment_names_its_savepoint() {
    let report = on_session(json!({}), Some(json!({})), json!({"job": {"savepointRedeployNonce": 1}}));
    assert_eq!(fields(&report.errors), ["spec.job.initialSavepointPath"]);
}

#[test]
fn a_job_whose_jar_cannot_be_fetched_can_only_be_suspended() {
    let job = |state| json!({"job": {"jarURI": "hdfs:///job.jar", "state": state}});
    let edit = |state| on_session(json!({}), Some(job("running")), job(state));
    assert!(only_warning(&edit("suspended")).contains("scheme hdfs"));
    assert_eq!(fields(&edit("running").errors), ["spec.job.jarURI"]);
}

#[test]
fn an_existing_savepoint_needs_a_path_and_a_new_one_a_whole_reference() {
    for (spec, field) in [
        (json!({"savepoint": {"alreadyExists": true, "path": " "}}), "spec.savepoint.path"),
        (json!({"savepoint": {}, "jobReference": {"name": "orders"}}), "spec.jobReference"),
        (json!({"checkpoint": {}, "jobReference": {"kind": "FlinkDeployment"}}), "spec.jobReference"),
    ] {
        assert_eq!(fields(&snapshot(&serde_json::from_value(spec).unwrap(), SnapshotTarget::Unknown).errors), [field]);
    }
}
