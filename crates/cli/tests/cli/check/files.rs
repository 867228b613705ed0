//! However a manifest is saved, it means the same, or the message says why not.

use serde_json::{Value, json};

use super::{JOB, STORED, weir};

fn plan(input: impl AsRef<[u8]>) -> super::Ran {
    weir(
        &["plan", "-o", "json", "-f", "-", "--against", &format!("{STORED}/savepoint-running-with-snapshots.yaml")],
        input,
    )
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_way_to_save_it_gives_the_same_plan() {
    let meaning = |ran: super::Ran| {
        let mut entry = ran.says(0, &[]).json()["resources"][0].take();
        entry["findings"].as_array_mut().unwrap().iter_mut().for_each(|it| it["line"] = Value::Null);
        entry
    };
    let (expected, object) = (meaning(plan(JOB)), serde_saphyr::from_str::<Value>(JOB).unwrap());
    assert_eq!(expected["action"], "restart");
    let windows = format!("\u{feff}{}", JOB.replace('\n', "\r\n"));
    let pretty = serde_json::to_string_pretty(&object).unwrap();
    let texts = [
        windows.clone(),
        JOB.replace('\n', "\r"),
        JOB.replace('\n', "  # a comment\n"),
        JOB.replace("*size", "{<<: *size}"),
        JOB.replace("parallelism: 2", "parallelism: 2.0"),
        format!("---\n---\n# nothing\n---\n{JOB}...\n---\n"),
        format!("kind: Secret\n---\n{windows}"),
        format!("{}{JOB}", "kind: Secret\n---\n".repeat(2000)),
        pretty.replace("  ", "\t"),
        format!("{{\"kind\": \"Secret\"}}\n{pretty}\n"),
        json!({ "kind": "List", "items": [{ "kind": "List", "items": null }, object] }).to_string(),
    ];
    let encoded = [utf16(&windows, u16::to_le_bytes), utf16(&windows, u16::to_be_bytes)];
    for input in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(meaning(plan(&input)), expected, "{}", String::from_utf8_lossy(&input));
    }
}

#[test]
fn unquoted_values_mean_what_kubectl_sends() {
    for (written, sent) in [
        ("yes", "true"),
        ("Off", "false"),
        ("n", "false"),
        ("0644", "420"),
        ("0x10", "16"),
        ("1_000", "1000"),
        ("1.20", "1.2"),
        ("1e3", "1000"),
        ("12:30", "12:30"),
        ("2026-01-02", "2026-01-02"),
        ("'yes'", "yes"),
    ] {
        let report = plan(JOB.replace("  jobManager", &format!("    a.b: {written}\n  jobManager"))).json();
        let changes = report["resources"][0]["changes"].as_array().unwrap();
        assert_eq!(
            changes.iter().find(|it| it["field"] == "spec.flinkConfiguration[a.b]").unwrap()["to"],
            sent,
            "{written}"
        );
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let latin = [JOB.as_bytes(), b"# caf\xe9\n"].concat();
    for (input, expected) in [
        (latin, ":20: this is not UTF-8"),
        (utf16(JOB, u16::to_le_bytes), ":1: this is not UTF-8"),
        (JOB.replace("kind: ", "kind:\u{a0}").into(), ":2: this line has a no-break space"),
        (JOB.replace("*size", "*sise").into(), ":15: "),
        (JOB.replace("flink:1.20", ".inf").into(), ":6: JSON has no number .inf"),
        (JOB.replace("  image", "  {{- if .Values.a }}\n  image").into(), "render it first"),
        (format!("- {}", JOB.replace('\n', "\n  ")).into(), ":1: expected a Kubernetes object"),
    ] {
        plan(input).says(1, &["standard input", expected]);
    }
}

#[test]
fn so_does_a_configuration_file() {
    let folder = super::Folder::new();
    for (name, text, expected) in [
        ("flink-conf.yaml", "a: b\nc:\u{a0}d", "line 2: this line has a no-break space"),
        ("config.yaml", "a:\n  b:\u{a0}c\n  d: e", "line 2: this line has a no-break space"),
        ("flink-conf.yaml", "kubernetes.operator.config.cache.size: '5'", "a whole number, without quotes"),
        ("config.yaml", "a:\n\tb: c", "line 2: tabs"),
        ("config.yaml", "", "is empty"),
        ("config.yaml", "a: b\n---\nc: d", "line 3: a second document"),
        ("config.yaml", "---\n---\nkubernetes.operator.config.cache.size: x\n---\n", "a whole number"),
        ("values.yaml", "defaultConfiguration:\n  flink-conf.yaml: 'a: b'", "holds Helm values"),
    ] {
        weir(&["lint", "-f", "-", "--config", &folder.file(name, text)], JOB).says(1, &[name, expected]);
    }
}
