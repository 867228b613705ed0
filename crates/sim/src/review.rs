//! The model as `kubectl weir plan` would read it, beside what is really so.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use weir_core::render::names;
use weir_forecast::{Dump, Forecast, forecast};
use weir_plan::objects::Life;

use crate::flink::Store;
use crate::sim::{NAME, Sim};
use crate::{Action, Broken, Manifest, Outcome, SECOND, cluster};

/// A story that can be stopped after each edit, before the operator has seen it.
pub struct Review(Sim);

/// What no planner knows.
#[derive(Clone, Debug)]
pub struct Truth {
    pub outcome: Outcome,
    pub is_ready: bool,
    /// The name of the cluster that the job is on.
    pub host: String,
    /// When the job that runs was started, and the path and time of what it restored.
    pub started: Option<i64>,
    pub restored: Option<(String, i64)>,
    /// The time of the newest checkpoint or savepoint in storage.
    pub newest: Option<i64>,
}

impl Review {
    pub fn new(manifest: Manifest) -> Self {
        let mut sim = Sim::new(0, true);
        sim.apply(manifest);
        Self(sim)
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Wait(seconds) => drop(self.0.run(seconds * SECOND, |_| false)),
            Action::Until(holds) => drop(self.0.run(1200 * SECOND, |sim| holds(&sim.outcome()))),
            action => self.0.act(&action),
        }
    }

    pub fn settle(&mut self) -> Result<(), Broken> {
        self.0.advance_to(self.0.truth.now);
        self.0.settle();
        // Long enough for a checkpoint to complete and be seen.
        self.act(Action::Wait(36));
        self.0.settle();
        if self.0.truth.trace.is_broken() { self.0.truth.trace.check(String::new) } else { Ok(()) }
    }

    /// The forecast for the resource that the user edits: from the resources alone, or with their objects.
    pub fn forecast(&self, with_objects: bool) -> Option<Forecast> {
        let sim = &self.0;
        let clusters = || sim.clusters.iter().map(|(name, cluster)| (&**name, cluster));
        let dump = Dump {
            deployments: sim.deployments.iter().map(|(_, it)| (**it).clone()).collect(),
            session_jobs: sim.session_jobs.iter().map(|(_, it)| (**it).clone()).collect(),
            blue_greens: sim.pair.store.iter().map(|(_, it)| (**it).clone()).collect(),
            workloads: with_objects.then(|| clusters().flat_map(workloads).collect()),
            config_maps: with_objects.then(|| clusters().flat_map(config_maps).collect()),
            ..Dump::default()
        };
        forecast(&dump, &sim.config, sim.timestamp()).into_iter().find(|forecast| forecast.name == NAME)
    }

    /// The restore point that the `Stalled` condition tells the user to name.
    pub fn advice(&self) -> Option<String> {
        self.0.advice().map(|(path, _)| path)
    }

    pub fn truth(&mut self) -> Truth {
        let sim = &mut self.0;
        let (outcome, is_ready, host) = (sim.outcome(), sim.is("Ready"), sim.host());
        let newest = sim.truth.storage.newest().map(|record| record.time);
        let cluster = sim.clusters.entry(host.clone()).or_default();
        let job = cluster.processes().flat_map(|process| &process.jobs).find(|job| job.tasks_run);
        let restored = job.and_then(|job| job.restored.as_ref()).map(|record| (record.path.to_string(), record.time));
        Truth { outcome, is_ready, host: host.to_string(), started: job.map(|job| job.started), restored, newest }
    }
}

fn object<K: serde::de::DeserializeOwned>(value: Value) -> Option<K> {
    serde_json::from_value(value).ok()
}

fn workloads((name, cluster): (&str, &cluster::Cluster)) -> Vec<Deployment> {
    let both = [(name.into(), &cluster.job_manager), (names::task_manager_deployment(name), &cluster.task_managers)];
    let deployment = |(name, deployment): (String, &Option<cluster::Deployment>)| {
        let view = deployment.as_ref()?.view();
        let annotations = json!({ names::GENERATION_ANNOTATION: view.generation?.to_string() });
        object(json!({
            "metadata": {
                "name": name, "uid": view.uid, "labels": { "type": "flink-" }, "annotations": annotations,
                "generation": if view.life == Life::Unstarted { 1 } else { 2 },
                "deletionTimestamp": view.deleting.then_some("2027-01-01T00:00:00Z"),
            },
            "spec": { "replicas": view.replicas },
            "status": { "availableReplicas": i32::from(view.available) },
        }))
    };
    both.into_iter().filter_map(deployment).collect()
}

fn config_maps((name, cluster): (&str, &cluster::Cluster)) -> Vec<ConfigMap> {
    let ha = cluster.ha[Store::ConfigMaps].contents();
    let map = |subject: &str, key: Option<String>| {
        let metadata = json!({ "name": format!("{name}-{subject}-config-map"), "labels": { "app": name } });
        object(json!({ "metadata": metadata, "data": key.map(|key| json!({ key: "" })) }))
    };
    let own = ha.anything.then(|| map("cluster", ha.job_graph.then(|| "jobGraph-0".into())));
    let jobs = ha.job.then(|| map(&"0".repeat(32), ha.newest_checkpoint.map(|id| format!("checkpointID-{id}"))));
    let autoscaler = cluster.autoscaler_state.clone().map(|mut map| {
        map.metadata.name = Some(names::autoscaler_state(NAME));
        *map
    });
    [own.flatten(), jobs.flatten(), autoscaler].into_iter().flatten().collect()
}
