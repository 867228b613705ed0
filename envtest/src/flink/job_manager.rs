//! One fake JobManager: which jobs it starts with, and what it stores.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Weak};

use tokio::sync::Notify;

use super::job::{Graph, Job, new_id, now};
use super::{Act, ClusterId, Configuration, Metadata, Origin, Seed, Start};

/// What has happened on all clusters, oldest first.
#[derive(Default)]
pub(super) struct Chronicle {
    pub starts: Vec<Start>,
    pub acts: Vec<(ClusterId, Act)>,
    /// The jobs that have ended, with the result store that says so.
    pub results: HashSet<(String, String)>,
}

pub(super) struct JobManager {
    pub cluster: ClusterId,
    pub configuration: Arc<Configuration>,
    pub jobs: Vec<Job>,
    pub jars: HashSet<String>,
    /// Each closes a connection.
    pub connections: Vec<Weak<Notify>>,
    /// The metadata as it was last handed out for storing.
    pub offered: Option<Metadata>,
}

impl JobManager {
    pub fn new(cluster: ClusterId, configuration: Arc<Configuration>) -> Self {
        let (jobs, jars, connections) = Default::default();
        Self { cluster, configuration, jobs, jars, connections, offered: None }
    }

    /// Takes up jobs as if they had been running all along, and had taken the checkpoints in `stored`.
    pub fn adopt(&mut self, seeds: Vec<Seed>, stored: &Metadata) {
        for Seed { id, name, state, savepoint, started } in seeds {
            let graph = Graph { name: Some(name), restore_path: None };
            let mut job = Job::start(id, graph, &Origin::Nothing, self.configuration.clone());
            job.started = started;
            job.changed = job.started;
            if self.configuration.checkpoint_interval.is_some() {
                job.completed = stored.get(&job.id).and_then(|it| it.checkpoint).map_or(0, |newest| newest - 1);
                job.complete(now(), None);
            }
            if savepoint.is_some() {
                let mut taken = job.complete(now(), Some(""));
                taken.savepoint = savepoint;
                (job.history[0], job.savepoint) = (taken.clone(), Some(taken));
            }
            job.state = state;
            self.jobs.push(job);
        }
    }

    /// Recovers the jobs in `stored`, and runs the application's own unless it is among them or is known to have ended.
    pub fn recover(&mut self, mut stored: Metadata, chronicle: &mut Chronicle) {
        let configuration = self.configuration.clone();
        if !configuration.is_session {
            let id = configuration.job_id.clone().unwrap_or_else(|| match configuration.high_availability {
                true => format!("{:032x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.cluster)),
                false => new_id(),
            });
            let graph =
                Graph { name: configuration.job_name.clone(), restore_path: configuration.restore_path.clone() };
            stored.entry(id).or_default().graph.get_or_insert(graph);
        }
        for (id, stored) in stored {
            let result = configuration.result_store.clone().map(|store| (store, id.clone()));
            if let Some(graph) = stored.graph.filter(|_| !result.is_some_and(|it| chronicle.results.contains(&it))) {
                self.run(id, graph, stored.checkpoint, configuration.clone(), chronicle);
            }
        }
    }

    /// A checkpoint in the metadata takes precedence over the graph's path.
    pub fn run(
        &mut self,
        id: String,
        graph: Graph,
        checkpoint: Option<i64>,
        configuration: Arc<Configuration>,
        chronicle: &mut Chronicle,
    ) {
        let from = match (checkpoint, &graph.restore_path) {
            (Some(checkpoint), _) => Origin::HighAvailability { checkpoint },
            (None, Some(path)) => Origin::Path(path.clone()),
            (None, None) => Origin::Nothing,
        };
        self.jobs.push(Job::start(id.clone(), graph, &from, configuration));
        chronicle.starts.push(Start { cluster: self.cluster.clone(), job: id, from });
    }

    pub fn metadata(&mut self) -> Option<Metadata> {
        self.configuration.high_availability.then(|| {
            self.jobs.iter_mut().for_each(|job| job.catch_up(now()));
            self.jobs.iter().filter_map(|job| Some((job.id.clone(), job.stored()?))).collect()
        })
    }

    pub fn close_connections(&mut self) {
        self.connections.drain(..).filter_map(|close| close.upgrade()).for_each(|close| close.notify_one());
    }
}
