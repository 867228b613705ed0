//! Reads what goes into a report. What cannot be read is noted, and stops nothing else.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::{ListParams, LogParams};
use serde::Serialize;
use serde_json::{Value, json};
use weir_api::FlinkStateSnapshot;

use super::redact::Secrets;
use crate::connection::{self, Client, flink, log};
use crate::kind::{Kind, SNAPSHOT};
use crate::live::explanation::Explanation;
use crate::live::pods::{containers, has_problem};
use crate::live::workload::{Family, Workload};
use crate::live::{api, operator, snapshot, why};

const PODS_WITH_LOGS: usize = 10;
const LOG_LINES: i64 = 5000;
/// The operator's log is about every job, so more of it is searched.
const OPERATOR_LINES: i64 = 50_000;
const FLINK_DEADLINE: Duration = Duration::from_secs(5);

pub enum Content {
    Object(Value),
    Text(String),
}

pub struct Collector<'a> {
    client: &'a Client,
    pub files: Vec<(String, Content)>,
    /// The kind and name of each resource whose lines are taken from the operator's log.
    subjects: Vec<(&'static str, String)>,
    secret_names: BTreeSet<String>,
    pub secrets: Secrets,
    pub omissions: Vec<String>,
}

impl<'a> Collector<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self {
            client,
            files: Vec::new(),
            subjects: Vec::new(),
            secret_names: BTreeSet::new(),
            secrets: Secrets::default(),
            omissions: Vec::new(),
        }
    }

    fn add(&mut self, path: String, object: &impl Serialize) {
        let mut object = json!(object);
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        secret_names(&object["spec"], &mut self.secret_names);
        self.secrets.learn("", &mut object);
        self.files.push((path + ".yaml", Content::Object(object)));
    }

    fn optional<T>(&mut self, what: impl Display, answer: Result<T, impl Display>) -> Option<T> {
        answer.inspect_err(|error| self.omissions.push(format!("{what}: {error}"))).ok()
    }

    /// Returns the pods.
    pub async fn objects(&mut self, family: &Family<'_>) -> Vec<Pod> {
        let (client, head, members) = (self.client, family.head, family.members());
        for member in &members {
            self.add(format!("resources/{}-{}", member.kind().short(), member.name()), member);
        }
        self.subjects.push((head.kind().as_str(), head.name().into()));
        if head.kind() == Kind::BlueGreen {
            self.subjects.extend(head.needs().into_iter().map(|side| (Kind::Deployment.as_str(), side)));
        }
        let (namespace, all) = (Some(head.namespace()), ListParams::default());
        let snapshots = self.optional("snapshots", client.list::<FlinkStateSnapshot>(namespace, &all).await);
        for snapshot in snapshots.iter().flatten().filter(|it| snapshot::is_of(it, head)) {
            self.add(format!("snapshots/{}", snapshot.name_any()), snapshot);
            self.subjects.push((SNAPSHOT, snapshot.name_any()));
        }
        let deployments = client.list::<Deployment>(namespace, &api::of_clusters(head)).await;
        for deployment in self.optional("Deployments", deployments).iter().flatten() {
            self.add(format!("deployments/{}", deployment.name_any()), deployment);
        }
        let pods = self.optional("pods", api::pods(client, head).await);
        pods.iter().flatten().for_each(|pod| self.add(format!("pods/{}", pod.name_any()), pod));
        let events = why::events(client, &members, pods.as_deref().unwrap_or_default()).await;
        let mut events = self.optional("events", events).unwrap_or_default();
        events.iter_mut().for_each(|event| event.metadata.managed_fields = None);
        self.add("events".into(), &events);
        self.add("why".into(), &Explanation::of(family, pods.as_deref(), &events, operator::outage(client).await));
        pods.unwrap_or_default()
    }

    /// Reads the Secrets that the objects name, only to search for their values. Returns those that cannot be read.
    pub async fn learn_secrets(&mut self) -> Vec<String> {
        let mut unread = Vec::new();
        for name in std::mem::take(&mut self.secret_names) {
            match self.client.get::<Secret>(&self.client.namespace, &name).await {
                Ok(secret) => {
                    let values = secret.and_then(|secret| secret.data).unwrap_or_default().into_values();
                    values
                        .filter_map(|value| String::from_utf8(value.0).ok())
                        .for_each(|text| self.secrets.add_whole(&text));
                }
                Err(_) => unread.push(name),
            }
        }
        unread
    }

    pub async fn logs(&mut self, pods: &[Pod]) {
        let mut pods: Vec<_> = pods.iter().collect();
        pods.sort_by_key(|pod| (pod.labels().get("component").cloned(), !has_problem(pod)));
        if pods.len() > PODS_WITH_LOGS {
            self.omissions.push(format!("the logs of all but {PODS_WITH_LOGS} pods"));
        }
        for pod in pods.into_iter().take(PODS_WITH_LOGS) {
            for status in containers(pod).filter(|status| status.container_id.is_some()) {
                for (previous, suffix) in [(false, ""), (true, ".previous")] {
                    if previous && status.restart_count == 0 {
                        continue;
                    }
                    let (container, tail_lines) = (Some(status.name.clone()), Some(LOG_LINES));
                    let params = LogParams { container, previous, tail_lines, ..LogParams::default() };
                    self.log(format!("logs/{}/{}{suffix}", pod.name_any(), status.name), pod, &params, |_| true).await;
                }
            }
        }
    }

    /// Its lines about this resource, its sides and its snapshots.
    pub async fn operator_log(&mut self, head: &Workload) {
        let subjects = std::mem::take(&mut self.subjects);
        let pods = self.client.list::<Pod>(None, &ListParams::default().labels(operator::WEIR.0)).await;
        let container = Some(operator::WEIR.1.to_owned());
        let is_operator =
            |pod: &&Pod| pod.spec.iter().flat_map(|it| &it.containers).any(|it| it.name == operator::WEIR.1);
        let params = LogParams { container, tail_lines: Some(OPERATOR_LINES), ..LogParams::default() };
        for pod in self.optional("the operator's log", pods).iter().flatten().filter(is_operator) {
            let keeps = |line: &str| is_about(line, head.namespace(), &subjects);
            self.log(format!("operator/{}", pod.name_any()), pod, &params, keeps).await;
        }
    }

    async fn log(&mut self, path: String, pod: &Pod, params: &LogParams, keeps: impl Fn(&str) -> bool) {
        let lines = log::lines(self.client, &pod.namespace().unwrap_or_default(), &pod.name_any(), params).await;
        let Some(mut lines) = self.optional(&path, lines) else { return };
        let mut text = String::new();
        while let Some(line) = lines.next().await {
            let line = self.optional(format_args!("the rest of {path}"), line);
            text.extend(line.filter(|line| keeps(line.as_str())).map(|line| line + "\n"));
        }
        self.files.push((path + ".log", Content::Text(text)));
    }

    pub async fn flink(&mut self, family: &Family<'_>) {
        let Some(root) = family.cluster().and_then(flink::root) else { return };
        let job = family.runner().and_then(Workload::job_status).and_then(|status| flink::job(&root, status));
        let of_cluster = ["overview", "taskmanagers"].map(|name| (name, format!("{root}/{name}")));
        let of_job = |job: String| {
            [("job", ""), ("exceptions", "/exceptions"), ("checkpoints", "/checkpoints")]
                .map(|(name, path)| (name, format!("{job}{path}")))
        };
        for (name, path) in of_cluster.into_iter().chain(job.into_iter().flat_map(of_job)) {
            let answer = flink::get::<Value>(self.client, path, FLINK_DEADLINE).await.ok_or("Flink did not answer");
            let path = format!("flink/{name}");
            self.optional(&path, answer).into_iter().for_each(|answer| self.add(path.clone(), &answer));
        }
    }
}

/// The operator names a resource by its kind and `namespace/name`. Another's lines may quote unread Secrets.
fn is_about(line: &str, namespace: &str, subjects: &[(&str, String)]) -> bool {
    let words = line.split(|it: char| !it.is_ascii_alphanumeric() && !"-./".contains(it));
    let mut names = words.filter_map(|word| word.strip_prefix(namespace)?.strip_prefix('/'));
    names.any(|name| subjects.iter().any(|(kind, subject)| subject.as_str() == name && line.contains(*kind)))
}

/// From volumes, projections and variables alike.
fn secret_names(spec: &Value, names: &mut BTreeSet<String>) {
    for (field, inner) in spec.as_object().into_iter().flatten() {
        let name = match field.as_str() {
            "secret" | "secretRef" | "secretKeyRef" => inner["secretName"].as_str().or(inner["name"].as_str()),
            _ => None,
        };
        names.extend(name.and_then(|name| connection::name(name).ok()));
        secret_names(inner, names);
    }
    spec.as_array().into_iter().flatten().for_each(|item| secret_names(item, names));
}
