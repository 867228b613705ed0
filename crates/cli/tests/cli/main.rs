//! The real binary, as a user runs it.
#![cfg(test)]

mod check;
mod cluster;
mod connection;
mod fleet;
mod live;
mod recorded;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const SESSION: &str = "\
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: shared
spec:
  image: flink:1.20
  flinkVersion: v1_20
  serviceAccount: flink
  jobManager:
    resource: &size {memory: 2048m, cpu: 1}
  taskManager:
    resource: *size
";

/// Standard output on success, and standard error otherwise.
fn weir(args: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-weir"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        return Ok(String::from_utf8(output.stdout).unwrap());
    }
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    Err(String::from_utf8(output.stderr).unwrap())
}

fn render(input: &str) -> Result<String, String> {
    weir(&["render", "-n", "streams", "-f", "-"], input)
}

#[test]
fn the_charts_crds_are_current() {
    let files = |directory: &Path| -> std::collections::BTreeMap<_, _> {
        let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
    };
    let fresh = tempfile::tempdir().unwrap();
    weir(&["crds", "--output-dir", fresh.path().to_str().unwrap()], "").unwrap();
    assert!(
        files(fresh.path()) == files(Path::new("../../charts/weir/crds")),
        "run: cargo run -p weir-cli -- crds --output-dir charts/weir/crds"
    );
}

#[test]
fn every_way_to_write_a_manifest_renders_the_same() {
    let expected = render(SESSION).unwrap();
    assert!(expected.contains("name: shared-rest"));
    let object: Value = serde_saphyr::from_str(SESSION).unwrap();
    for input in [
        format!("\u{feff}{}", SESSION.replace('\n', "\r\n")),
        format!("---\n# nothing\n---\nkind: Secret\n---\n{SESSION}---\n"),
        SESSION.replace("*size", "{<<: *size}"),
        object.to_string(),
        json!({ "kind": "List", "items": [{ "kind": "Service" }, object] }).to_string(),
    ] {
        assert_eq!(render(&input).as_ref(), Ok(&expected), "{input}");
    }
}

#[test]
fn the_operators_settings_shape_what_is_rendered() {
    let folder = tempfile::tempdir().unwrap();
    let with = |text: &str| {
        let file = folder.path().join("flink-conf.yaml");
        fs::write(&file, text).unwrap();
        weir(&["render", "-n", "streams", "--config", file.to_str().unwrap(), "-f", "-"], SESSION)
    };
    let scoped = |namespace| format!("kubernetes.operator.default-configuration.namespace.{namespace}.rest.port: 9091");
    assert!(with(&scoped("streams")).unwrap().contains("containerPort: 9091"));
    assert!(with(&scoped("other")).unwrap().contains("containerPort: 8081"));
    assert!(with("kubernetes.operator.reconcile.interval: soon").unwrap_err().contains("reconcile.interval must be"));
}

#[test]
fn a_warning_into_a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, SESSION.replace("  image", "  unknown: 1\n  image")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-weir"));
    command.args(["render", "-f"]).arg(file.path()).stdout(Stdio::null()).stderr(writer);
    assert!(command.status().unwrap().success());
}

#[test]
fn errors_name_the_line_and_the_field() {
    for (from, to, expected) in [
        ("v1_20", "v9", "standard input:7: spec.flinkVersion: unknown variant"),
        ("cpu: 1", "cpu: lots", "standard input:10: spec.jobManager.resource.cpu: "),
        ("2048m", "plenty", "standard input:10: spec.jobManager.resource.memory"),
        ("  image", "\timage", "standard input:6: "),
        ("FlinkDeployment", "flinkdeployment", "standard input:2: kind must be one of"),
        ("  image", "  flinkConfiguration:\n    a: b\n    kubernetes.namespace: c\n  image", "standard input:8: "),
        (SESSION, "\n", "standard input is empty"),
        (
            "  image",
            "  job: {parallelism: '2'}\n  image",
            "spec.job.parallelism: invalid type: string \"2\", expected a whole",
        ),
        ("  image", "  job: {parallelism: 99999999999}\n  image", "standard input:6: spec.job.parallelism"),
        ("kind: FlinkDeployment", "", "standard input:1: this object has no kind"),
    ] {
        let error = render(&SESSION.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let error = weir(&["render", "-f", "absent.yaml"], "").unwrap_err();
    assert!(error.contains("cannot read absent.yaml"), "{error}");
}
