//! Manifests that kubectl applies, but that do not say what their author meant.

use serde_json::{Value, json};

use super::{Folder, JOB, STORED, weir};

const REPEATED: &str = "tests/data/reported/repeated-key.yaml";
const INDENTED: &str = "tests/data/reported/log-configuration-indented-too-far.yaml";

/// Each of `lint`'s warnings whose message has `words`, as `line field: message`.
fn warnings(manifest: &str, words: &str) -> Vec<String> {
    let report = weir(&["lint", "-o", "json", "-f", "-"], manifest).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "warning");
    let lines = found.map(|it| format!("{} {}: {}", it["line"], text(&it["field"]), text(&it["message"])));
    lines.filter(|line| line.contains(words)).collect()
}

#[track_caller]
fn warns_once(manifest: &str, words: &str, expected: &str) {
    let found = warnings(manifest, words);
    assert!(found.len() == 1 && found[0].starts_with(expected), "{found:?} is not {expected:?} for:\n{manifest}");
}

fn configured(lines: &str) -> String {
    JOB.replace("  jobManager", &format!("    {lines}\n  jobManager"))
}

#[test]
fn the_last_of_two_equal_keys_counts_with_a_warning() {
    let warning = "spec.flinkConfiguration[taskmanager.numberOfTaskSlots]: is set on lines 11 and 13";
    weir(&["lint", "-f", REPEATED], "").says(0, &[&format!("repeated-key.yaml:13: warning: {warning}")]);
    let rendered = weir(&["render", "-f", REPEATED], "");
    rendered.says(0, &[&format!("repeated-key.yaml:13: {warning}")]);

    let manifest = std::fs::read_to_string(REPEATED).unwrap();
    let only = |other: &str| {
        let manifest = manifest.replace(&format!("    taskmanager.numberOfTaskSlots: \"{other}\"\n"), "");
        weir(&["render", "-f", "-"], manifest).text
    };
    let objects = |text: &str| text.split("warning: ").next().unwrap().to_owned();
    assert_eq!(objects(&rendered.text), objects(&only("1")));
    assert_ne!(objects(&rendered.text), objects(&only("2")));
}

#[test]
fn a_key_may_be_repeated_anywhere() {
    let pod = "  podTemplate:\n    spec:\n      containers:\n      - name: a\n        name: b\n  job:";
    let json = serde_json::to_string_pretty(&serde_saphyr::from_str::<Value>(JOB).unwrap()).unwrap();
    for (manifest, expected) in [
        (format!("{JOB}  image: a\n  'image': b\n"), "21 spec.image: is set on lines 6, 20 and 21"),
        (format!("{JOB}metadata: {{name: a}}\n"), "20 metadata: is set on lines 3 and 20"),
        (JOB.replace("  job:", pod), "20 spec.podTemplate.spec.containers[0].name: is set on lines 19 and 20"),
        (configured("on: a\n    yes: b"), "13 spec.flinkConfiguration.true: is set on lines 12 and 13"),
        (JOB.replace("cpu: 1", "cpu: 1, cpu: 2"), "13 spec.jobManager.resources.requests.cpu: is set on lines 13 "),
        (
            format!("{{\"kind\": \"A\"}} {}", json.replacen('{', "{\n\"apiVersion\": 1,", 1)),
            "3 apiVersion: is set on lines 2 and 3",
        ),
        (
            configured("a: 1\n    <<: {a: 2}"),
            "12 spec.flinkConfiguration.a: is set on line 12, but kubectl lets the << on line 13",
        ),
        (
            format!("{JOB}apiVersion: v1\nkind: Secret\n"),
            "21 kind: is set on lines 2 and 21, and only the last counts; put a",
        ),
        ("kind: List\nitems: []\nitems: []".into(), "3 items: is set on lines 2 and 3"),
    ] {
        warns_once(&manifest, "is set on", expected);
    }
    for manifest in [configured("<<: {a: 2}\n    a: 1"), "kind: ConfigMap\ndata: {a: b, a: c}".into()] {
        assert_eq!(warnings(&manifest, "is set on"), [""; 0]);
    }
}

#[test]
fn a_plan_shows_an_edit_that_a_repeated_key_hides() {
    let case = "savepoint-running-with-snapshots";
    let dump = format!("{STORED}/{case}.yaml");
    let stored = super::stored(case).into_iter().find(|it| it["kind"] == "FlinkDeployment").unwrap();
    let manifest =
        super::manifest(&stored, json!({})).to_string().replacen(r#""spec":{"#, r#""spec":{"image":"new","#, 1);
    weir(&["plan", "-f", "-", "--against", &dump], manifest).says(0, &["spec.image: is set on lines", "No change"]);

    let folder = Folder::new();
    let joined = folder.file("dump.yaml", "kind: List\nitems: []\n".repeat(2));
    weir(&["plan", "-f", "-", "--against", &joined], JOB).says(1, &["dump.yaml:4: items: is set on lines 2 and 4"]);
}

#[test]
fn a_field_under_flink_configuration_is_named_on_its_own_line() {
    let warning = "spec.flinkConfiguration[logConfiguration]: is no setting of Flink's; if you mean the field spec.logConfiguration";
    weir(&["lint", "-f", INDENTED], "").says(0, &[&format!("too-far.yaml:12: warning: {warning}")]);
    weir(&["render", "-f", INDENTED], "").says(0, &[&format!("too-far.yaml:12: {warning}")]);

    for (lines, expected) in [
        ("state:\n      backend: a\n      podTemplate: {}", "14 spec.flinkConfiguration[state.podTemplate]"),
        ("job.upgradeMode: savepoint", "12 spec.flinkConfiguration[job.upgradeMode]"),
    ] {
        warns_once(&configured(lines), "if you mean", expected);
    }
    let template = configured("mode: standalone").split_once("spec:\n").unwrap().1.replace('\n', "\n    ");
    let blue_green = format!(
        "apiVersion: flink.apache.org/v1beta1\nkind: FlinkBlueGreenDeployment\nmetadata: {{name: a}}\n\
         spec:\n  template:\n    spec:\n    {template}"
    );
    warns_once(&blue_green, "field spec.template.spec.mode,", "13 spec.template.spec.flinkConfiguration[mode]");
}

#[test]
fn so_is_every_field_of_the_crds() {
    let crds: Vec<Value> = serde_saphyr::from_multiple(&weir(&["crds"], "").text).unwrap();
    for kind in ["FlinkDeployment", "FlinkSessionJob"] {
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == kind).unwrap();
        let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
        for (home, fields) in [("spec", spec), ("spec.job", &spec["job"]["properties"])] {
            for (name, schema) in fields.as_object().unwrap() {
                let value = match schema["type"].as_str() {
                    Some("object") | None => json!({ "template": "a", "jarURI": "a" }),
                    Some("array") => json!(["a"]),
                    _ => schema["enum"].get(0).cloned().unwrap_or(json!("a")),
                };
                let manifest = json!({
                    "apiVersion": "flink.apache.org/v1beta1", "kind": kind, "metadata": { "name": "a" },
                    "spec": { "flinkConfiguration": { name: value } },
                });
                let expected = format!("1 spec.flinkConfiguration[{name}]");
                warns_once(&manifest.to_string(), &format!("the field {home}.{name},"), &expected);
            }
        }
    }
}

#[test]
fn so_is_a_field_in_another_map_that_takes_any_key() {
    let with = |lines: &str| format!("{JOB}  {lines}\n");
    for (manifest, expected) in [
        (with("ingress:\n    annotations:\n      className: a"), "22 spec.ingress.annotations[className]"),
        (with("ingress:\n    labels:\n      mode: standalone"), "22 spec.ingress.labels[mode]"),
        (
            with("podTemplate:\n    spec:\n      nodeSelector:\n        priorityClassName: a"),
            "23 spec.podTemplate.spec.nodeSelector[priorityClassName]",
        ),
        (JOB.replace("*size", "{limits: {replicas: 2}}"), "15 spec.taskManager.resources.limits[replicas]"),
    ] {
        warns_once(&manifest, "if you mean", expected);
    }
}

#[test]
fn settings_and_labels_that_share_a_fields_name_are_left_alone() {
    let settings = "job: {autoscaler: {enabled: 'true'}}\n    state: {backend: {type: rocksdb}}\n    mode: batch\n    \
        parallelism: {default: 2}\n    kubernetes: {container: {image: a}}\n    mine: {serviceAccount: a}";
    let labels = "  podTemplate: {metadata: {labels: {flinkVersion: a, job: a, image: a}}}\n";
    assert_eq!(warnings(&(configured(settings) + labels), "if you mean"), [""; 0]);
    for folder in ["../../examples", "tests/data/manifests"] {
        let ran = weir(&["lint", "-f", folder], "");
        assert!(!ran.text.contains("if you mean") && !ran.text.contains("is set on"), "{ran:?}");
    }
}
