//! The operator's calls, as the API server logged them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::credentials::OPERATOR;

#[derive(Clone, Debug)]
pub struct Call {
    pub verb: String,
    /// Such as `pods` or `flinkdeployments/status`; empty for discovery.
    pub resource: String,
    pub name: String,
    pub code: u16,
}

impl Call {
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    stage: String,
    verb: String,
    #[serde(default)]
    object_ref: Object,
    #[serde(default)]
    response_status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    resource: String,
    subresource: Option<String>,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
}

pub(super) struct Audit {
    log: PathBuf,
    read: u64,
}

impl Audit {
    /// The API server's flags, for when it runs in the folder of [`Self::new`].
    pub const FLAGS: [&str; 3] =
        ["--audit-policy-file=audit.json", "--audit-log-path=audit.log", "--audit-log-maxsize=100000"];

    pub fn new(folder: &Path) -> Result<Self> {
        let policy = json!({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [{ "level": "Metadata", "users": [OPERATOR] }],
        });
        fs::write(folder.join("audit.json"), policy.to_string())?;
        Ok(Self { log: folder.join("audit.log"), read: 0 })
    }

    pub fn take(&mut self) -> Result<Vec<Call>> {
        let mut file = BufReader::new(File::open(&self.log)?);
        file.seek(SeekFrom::Start(self.read))?;
        let (mut calls, mut line) = (Vec::new(), String::new());
        while file.read_line(&mut line)? > 0 && line.ends_with('\n') {
            self.read += line.len() as u64;
            let Entry { stage, verb, object_ref: object, response_status } = serde_json::from_str(&line)?;
            line.clear();
            // A watch is logged as it starts, and again as it ends.
            if verb != "watch" || stage == "ResponseStarted" {
                let resource = match object.subresource {
                    Some(part) => format!("{}/{part}", object.resource),
                    None => object.resource,
                };
                calls.push(Call { verb, resource, name: object.name, code: response_status.code });
            }
        }
        Ok(calls)
    }
}
