//! Everything that the operator does in a story, written out so that two commits can be compared: see `just traces`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use weir_core::config::FlinkConfig;
use weir_plan::{Blueprint, Event, Step};

use crate::{START, Time};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("WEIR_TRACES").map(Into::into));

pub fn is_wanted() -> bool {
    FOLDER.is_some()
}

/// Reads are left out, since their order is nobody's business.
#[derive(Default)]
pub struct GoldenTrace(Option<String>);

impl GoldenTrace {
    pub fn new() -> Self {
        Self(is_wanted().then(String::new))
    }

    pub fn status(&mut self, now: Time, resource: &impl serde::Serialize) {
        self.add(now, || format!("status {}", json!(resource)["status"]));
    }

    pub fn step(&mut self, now: Time, step: &Step) {
        self.add(now, || format!("step {}: {}", step.action(), arguments(step)));
    }

    pub fn event(&mut self, now: Time, event: &Event) {
        let Event { component, reason, message, annotations, labels, .. } = event;
        self.add(now, || {
            format!("event {component:?} {} {reason}: {message} {annotations:?} {labels:?}", event.type_())
        });
    }

    pub fn requeue(&mut self, now: Time, name: &str, after: Option<Duration>) {
        self.add(now, || format!("requeue {name} {after:?}"));
    }

    fn add(&mut self, now: Time, line: impl FnOnce() -> String) {
        if let Some(text) = &mut self.0 {
            writeln!(text, "{} {}", now - START, line()).expect("a string can be written to");
        }
    }

    /// Adds it to the file of the test that is running.
    pub fn save(&self, title: &str) {
        let Some((folder, text)) = FOLDER.as_ref().zip(self.0.as_ref()) else { return };
        let path = folder.join(std::thread::current().name().unwrap_or("histories").replace("::", "."));
        let file = std::fs::File::options().create(true).append(true).open(path);
        file.and_then(|mut file| write!(file, "# {title}\n{text}")).expect("WEIR_TRACES names a writable folder");
    }
}

fn arguments(step: &Step) -> String {
    let blueprint = |Blueprint { spec, launch }: &Blueprint| format!("{launch:?} {}", json!(spec));
    let config = |config: &FlinkConfig| format!("{:?}", Vec::from_iter(config.iter()));
    match step {
        Step::CreateJobManager(it) => blueprint(it),
        Step::CreateDependents { blueprint: it, job_manager_uid } => format!("{job_manager_uid} {}", blueprint(it)),
        Step::CreateTrialPod(pod) => pod.to_string(),
        Step::DeleteTrialPod { name, uid } => format!("{name} {uid}"),
        Step::DeleteHa(it) | Step::RemoveJobGraphs(it) => config(it),
        Step::PutIngress(ingress) => json!(ingress).to_string(),
        Step::PutSide(side) => json!(side).to_string(),
        Step::CreateSnapshot(snapshot) => json!(snapshot).to_string(),
        Step::CreateInspection(it) => format!("{} {}", it.name, json!(it.request)),
        Step::PutAutoscalerState(map) | Step::PutHistory(map) => json!(map).to_string(),
        Step::Flink(endpoint, step) => format!("{} {step:?}", endpoint.cluster),
        Step::Submit(endpoint, submission) => format!("{} {submission:?}", endpoint.cluster),
        step => format!("{step:?}"),
    }
}
