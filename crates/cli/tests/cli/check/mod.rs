//! `plan`, `lint` and `takeover`.

mod files;
mod hazards;
mod lint;
mod live;
mod plan;
mod slips;
mod takeover;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const STORED: &str = "../../testdata/stored";

const JOB: &str = "\
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: orders
spec:
  image: flink:1.20
  flinkVersion: v1_20
  serviceAccount: flink
  flinkConfiguration:
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.savepoint-dir: s3://state/savepoints
  jobManager:
    resources: &size {requests: {memory: 2Gi, cpu: 1}}
  taskManager:
    resources: *size
  job:
    jarURI: local:///job.jar
    parallelism: 2
    upgradeMode: savepoint
";

#[derive(Debug)]
struct Ran {
    code: i32,
    /// Standard output, and then standard error.
    text: String,
}

impl Ran {
    #[track_caller]
    fn says(&self, code: i32, phrases: &[&str]) -> &Self {
        assert_eq!(self.code, code, "{}", self.text);
        phrases.iter().for_each(|phrase| assert!(self.text.contains(phrase), "no {phrase:?} in:\n{}", self.text));
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).expect(&self.text)
    }
}

fn weir(args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-weir"));
    command.args(args).env("KUBECONFIG", "absent").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may fail before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    Ran {
        code: output.status.code().unwrap(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

fn stored(case: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(&fs::read_to_string(format!("{STORED}/{case}.yaml")).unwrap()).unwrap()
}

fn list(objects: &[Value]) -> String {
    json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string()
}

/// The manifest that a stored resource came from, with `spec` merged into it.
fn manifest(stored: &Value, spec: Value) -> Value {
    let metadata = json!({ "name": stored["metadata"]["name"] });
    let mut manifest = json!({ "apiVersion": stored["apiVersion"], "kind": stored["kind"], "metadata": metadata, "spec": stored["spec"] });
    json_patch::merge(&mut manifest["spec"], &spec);
    manifest
}

fn settings_map(text: &str) -> Value {
    let metadata = json!({ "name": "flink-operator-config", "namespace": "flink" });
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": { "flink-conf.yaml": text } })
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().into()
    }
}
