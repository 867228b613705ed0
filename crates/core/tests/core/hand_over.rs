//! What an exact hand-over needs of a template, and what its gate adds to a cluster.

use serde_json::{Value, json};
use weir_core::config::{OperatorConfig, keys};
use weir_core::render::{self, Launch, Owner};
use weir_core::validate;

use crate::render::{config, dependent, pod};

const GATE: &str = "weir-gate:/6/0a1b";

fn template(edit: Value) -> Value {
    let size = json!({ "resource": { "memory": "2g" } });
    let mut spec = json!({
        "flinkVersion": "v1_19", "serviceAccount": "flink", "jobManager": size, "taskManager": size,
        "job": { "jarURI": "local:///job.jar", "parallelism": 1, "upgradeMode": "last-state" },
        "flinkConfiguration": {
            "state.checkpoints.dir": "s3://b/cp", "state.savepoints.dir": "s3://b/sp",
            "high-availability.type": "kubernetes", "high-availability.storageDir": "s3://b/ha",
        },
    });
    for (field, value) in edit.as_object().unwrap() {
        match (spec[field].as_object_mut(), value.as_object()) {
            (Some(old), Some(new)) => old.extend(new.clone()),
            _ => spec[field] = value.clone(),
        }
    }
    spec
}

#[test]
fn a_setting_in_the_template_is_told_its_place() {
    let misplaced = json!({ "flinkConfiguration": { "kubernetes.operator.weir.bluegreen.hand-over": "exact" } });
    let spec = serde_json::from_value(json!({ "template": { "spec": template(misplaced) } })).unwrap();
    let report = validate::blue_green(&OperatorConfig::default(), "a", "b", &spec, None);
    assert!(report.warnings.iter().any(|it| it.message.ends_with("Deployment's spec.configuration")), "{report:?}");
}

#[test]
fn a_misspelt_setting_is_told_its_name() {
    let spec = json!({
        "configuration": { "kubernetes.operator.weir.bluegreen.handover": "exact" },
        "template": { "spec": template(json!({})) },
    });
    let report =
        validate::blue_green(&OperatorConfig::default(), "a", "b", &serde_json::from_value(spec).unwrap(), None);
    assert!(report.warnings[0].message.ends_with("mean kubernetes.operator.weir.bluegreen.hand-over?"), "{report:?}");
}

#[test]
fn what_cannot_be_handed_over_is_refused_and_what_may_repeat_records_gets_a_warning() {
    let setting = |key: &str, value: &str| json!({ "flinkConfiguration": { key: value } });
    for (way, edit, error, warning) in [
        ("exact", json!({}), None, None),
        ("exakt", json!({}), Some("must be overlap or exact"), None),
        ("exact", json!({ "flinkVersion": "v1_18" }), Some("spec.template.spec.flinkVersion"), Some("flinkVersion")),
        ("exact", json!({ "job": { "args": ["-py", "job.py"] } }), Some("Python"), None),
        ("overlap", json!({ "job": { "args": ["-py", "job.py"] } }), None, None),
        ("exact", setting("execution.runtime-mode", "BATCH"), Some("would not wait"), None),
        ("exact", setting("state.savepoints.dir", ""), Some("needed for an exact hand-over"), None),
        ("overlap", json!({ "job": { "initialSavepointPath": GATE } }), Some("only Weir may name"), None),
        ("exact", setting("high-availability.type", "none"), None, Some("repeats records")),
        ("exact", json!({ "jobManager": { "replicas": 2 } }), None, Some("a standby repeats")),
        ("exact", json!({ "job": { "upgradeMode": "stateless" } }), None, Some("no state to hand over")),
    ] {
        let configuration = json!({ "kubernetes.operator.weir.bluegreen.hand-over": way });
        let spec = json!({ "configuration": configuration, "template": { "spec": template(edit) } });
        let report =
            validate::blue_green(&OperatorConfig::default(), "ns", "app", &serde_json::from_value(spec).unwrap(), None);
        for (found, expected) in [(&report.errors, error), (&report.warnings, warning)] {
            let said: String = found.iter().map(ToString::to_string).collect();
            assert!(expected.map_or(said.is_empty(), |words| said.contains(words)), "{expected:?} in {said:?}");
        }
    }
}

#[test]
fn a_gate_stays_the_restore_path_and_its_config_map_names_the_savepoint() {
    let cluster = |edit, savepoint: &str, gate: Option<&str>| {
        let owner = Owner { namespace: "ns".into(), name: "app".into(), uid: "1".into() };
        let launch = Launch { savepoint: Some(savepoint.into()), gate: gate.map(Into::into), ..Launch::default() };
        render::cluster(&OperatorConfig::default(), &owner, &serde_json::from_value(template(edit)).unwrap(), &launch)
            .unwrap()
    };
    let (closed, open) = (cluster(json!({}), GATE, None), cluster(json!({}), "s3://b/sp/$1: #", Some(GATE)));
    assert_eq!((config(&closed), &closed.job_manager), (config(&open), &open.job_manager));
    assert_eq!((config(&open).text(&keys::SAVEPOINT_PATH), config(&open).get(&keys::MIN_SLOTS)), (Some(GATE), 6));
    assert_eq!(dependent(&closed, "weir-gate-app")["data"], Value::Null);
    assert_eq!(dependent(&open, "weir-gate-app")["data"], json!({ "0a1b": "s3://b/sp/$1: #" }));
    assert!(pod(&open.job_manager).to_string().contains("/opt/flink/plugins/weir-gate"));

    let adaptive = cluster(json!({ "flinkConfiguration": { "jobmanager.scheduler": "adaptive" } }), GATE, None);
    assert!(!config(&adaptive).is_set(&keys::MIN_SLOTS), "it could never give a TaskManager back");
    assert!(!format!("{:?}", cluster(json!({}), "s3://b/sp/1", None)).contains("weir-gate"));
}
