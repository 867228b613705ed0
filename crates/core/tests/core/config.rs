use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};
use weir_api::{FlinkConfiguration, FlinkVersion};
use weir_core::config::*;

#[test]
fn every_default_and_built_in_setting_can_be_read() {
    let built_in = OperatorConfig::chart_defaults();
    for setting in settings::ALL {
        for text in setting.default.into_iter().chain(built_in.global().raw(setting.names[0])) {
            assert_eq!((setting.check)(text), Ok(()), "{}", setting.names[0]);
        }
    }
    assert_eq!(built_in.global().get(&settings::RECONCILE_INTERVAL), Duration::from_secs(15));
}

#[test]
fn nested_configuration_is_flattened() {
    let tree = json!({ "a": { "b": 1, "c": [true, "x"], "d": null, "e": [], "f": {} }, "g": [{ "k": "v", "l": 2 }] });
    let config = FlinkConfig::from_spec(Some(&FlinkConfiguration(tree)));
    assert_eq!(Vec::from_iter(config.iter()), [("a.b", "1"), ("a.c", "true;x"), ("a.d", "null"), ("g", "k:v,l:2")]);
}

#[test]
fn what_is_nested_in_a_list_is_quoted() {
    let tree = json!({ "k": [{ "a": { "b": "c" } }, { "d": [1, 2] }] });
    let config = FlinkConfig::from_spec(Some(&FlinkConfiguration(tree)));
    assert_eq!(config.raw("k"), Some("'''a:''''b:c''''''';'d:1;2'"));
}

#[test]
fn what_would_explode_is_left_out_of_a_spec_and_refused_in_a_file() {
    let deep = (0..30).fold(json!("x"), |inner, _| json!({ "a": inner }));
    let leaves: Value = (0..19_000).map(|n| (n.to_string(), 1)).collect();
    let tree = json!({ "a": [deep], "k".repeat(500_000): leaves, "z": "kept" });
    let config = FlinkConfig::from_spec(Some(&FlinkConfiguration(tree)));
    assert_eq!(Vec::from_iter(config.iter()), [("z", "kept")]);

    let text = format!("z: 1\nk: [{}x{}]\n", "{a: ".repeat(12), "}".repeat(12));
    let error = FileFormat::Yaml.parse(&text).unwrap_err();
    assert!(error.line == 2 && error.problem.contains("flattened"), "{error}");
}

#[test]
fn a_later_layer_wins_in_any_spelling() {
    let (new, old) = ("execution.checkpointing.dir", "state.checkpoints.dir");
    for (earlier, later) in [(new, old), (old, new)] {
        let mut config = FlinkConfig::from_iter([(earlier, "default")]);
        config.overlay(&FlinkConfig::from_iter([(later, "own")]));
        assert_eq!(config.entry(&keys::CHECKPOINT_DIR), Some((later, "own")));
        assert!(config.iter().all(|(_, value)| value == "own"));
    }
}

#[test]
fn defaults_go_from_file_to_namespace_to_versions() {
    let text = "\u{feff}k: file\r\nkubernetes.operator.default-configuration:\r\n  namespace.team.k: team\r\n  \
        flink-version: {v1_18+.k: a, v1_20+.k: b, v2_0.k: c}\r\n";
    let operator = OperatorConfig::parse(FileFormat::Yaml, text).unwrap();
    use FlinkVersion::*;
    for (namespace, version, expected) in [
        ("other", V1_17, "file"),
        ("team", V1_17, "team"),
        ("team", V1_19, "a"),
        ("team", V2_0, "c"),
        ("team", V2_1, "b"),
    ] {
        assert_eq!(Vec::from_iter(operator.defaults(namespace, Some(version)).iter()), [("k", expected)]);
    }
}

#[test]
fn files_take_the_last_duplicate_and_name_a_bad_line() {
    for format in FileFormat::ALL {
        assert_eq!(format.parse("a: 1\nb:\na: on # why\n"), Ok(FlinkConfig::from_iter([("a", "on")])));
        assert_eq!(format.parse("# nothing\n"), Ok(FlinkConfig::default()));
        let error = format.parse("a: 1\n\npassword=hunter2\n").unwrap_err();
        assert!(error.line == 3 && !error.problem.contains("hunter2"), "{error}");
    }
}

#[test]
fn nesting_in_the_flat_format_is_refused_rather_than_misread() {
    let nested = "kubernetes.operator:\n  # why\n  watched.namespaces: a\n";
    assert_eq!(FileFormat::Legacy.parse(nested).unwrap_err().line, 3);
    let indented = FileFormat::Legacy.parse("  a:\n  b: 1\n    c: 2\n");
    assert_eq!(indented, Ok(FlinkConfig::from_iter([("b", "1"), ("c", "2")])));
}

#[test]
fn an_unreadable_value_names_the_key_as_typed() {
    let config = FlinkConfig::from_iter([("kubernetes.operator.reconciler.reschedule.interval", "soon")]);
    assert_eq!(config.get(&settings::RECONCILE_INTERVAL), Duration::from_secs(60));
    let error = config.try_get(&settings::RECONCILE_INTERVAL).unwrap_err();
    assert_eq!(error.key, "kubernetes.operator.reconciler.reschedule.interval");
}

#[test]
fn units() {
    for text in ["2048m", "2g", "2G", "2 gb", "2Gi", "2gi", "2 GiB", "2147483648"] {
        assert_eq!(MemorySize::parse_spec(text), Some(MemorySize(2 << 30)), "{text}");
    }
    for text in ["1.5g", "1.5Gi"] {
        assert_eq!((MemorySize::parse(text), MemorySize::parse_spec(text)), (None, Some(MemorySize(3 << 29))));
    }
    for text in ["", "-1Gi", "g", "inf", "99999999999t"] {
        assert_eq!(MemorySize::parse_spec(text), None, "{text}");
    }
    assert_eq!(["500m", "1e3", "1Ki", "10g"].map(parse_quantity), [Some(0.5), Some(1e3), Some(1024.0), None]);
    for text in ["120000", "2m", "2 Minutes", "120s", "PT2M"] {
        assert_eq!(parse_duration(text), Some(Duration::from_secs(120)), "{text}");
    }
    assert_eq!(["", "1.5h", "-1min", "99999999999999999d"].map(parse_duration), [None; 4]);
}

proptest! {
    #[test]
    fn lists_and_maps_hold_any_text(map in prop::collection::btree_map("[a;:,'\" \\[{]{0,4}", "[a;:,'\" \n]{0,4}", 0..4)) {
        let list: Vec<String> = map.keys().chain(map.values()).cloned().collect();
        prop_assert_eq!(parse_list(&format_list(&list)), Some(list));
        prop_assert_eq!(parse_map(&format_map(&map)), Some(map));
    }
}

#[test]
fn the_last_of_a_flat_and_a_nested_spelling_wins() {
    let (flat, nested) = ("taskmanager.numberOfTaskSlots: 1\n", "taskmanager:\n  numberOfTaskSlots: 6\n");
    let read = |parts: &[&str]| {
        let config = FileFormat::Yaml.parse(&parts.concat()).unwrap();
        config.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>()
    };
    assert_eq!(read(&[flat, nested]), ["taskmanager.numberOfTaskSlots=6"]);
    assert_eq!(read(&[nested, flat]), ["taskmanager.numberOfTaskSlots=1"]);
    assert_eq!(read(&[flat, nested, flat]), ["taskmanager.numberOfTaskSlots=1"]);
    assert_eq!(read(&["---\n", nested, flat, nested]), ["taskmanager.numberOfTaskSlots=6"]);
}
