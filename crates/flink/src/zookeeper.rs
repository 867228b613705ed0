//! A cluster's high-availability metadata in ZooKeeper.
//!
//! ```text
//! <root>/<cluster>/jobs/<job>/checkpoints/<checkpoint id>
//!                 /jobgraphs/<job>          Flink 1.x
//!                 /execution-plans/<job>    Flink 2.x
//! ```

use std::time::Duration;

use weir_core::config::{FlinkConfig, Key, keys, settings};
use weir_core::flink::HaContents;
use zookeeper_client::{self as zk, Client};

const JOB_GRAPHS: Key<String> =
    Key::new(&["high-availability.zookeeper.path.jobgraphs", "recovery.zookeeper.path.jobgraphs"]).or("/jobgraphs");
const EXECUTION_PLANS: Key<String> = Key::new(&[
    "high-availability.zookeeper.path.execution-plans",
    "high-availability.zookeeper.path.jobgraphs",
    "recovery.zookeeper.path.jobgraphs",
])
.or("/execution-plans");
const JOBS: &str = "/jobs";

/// None of these says that anything is absent.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(String),
    #[error("ZooKeeper at {quorum} gave no answer within {timeout:?}")]
    Timeout { quorum: String, timeout: Duration },
    #[error("ZooKeeper at {quorum} failed under {root}: {cause}")]
    Failed { quorum: String, root: String, cause: zk::Error },
}

/// With `only`, other jobs and their checkpoints are left out.
pub async fn contents(cluster_name: &str, config: &FlinkConfig, only: Option<&str>) -> Result<HaContents, Error> {
    let layout = Layout::of(cluster_name, config)?;
    let root = &layout.root;
    layout
        .session(async |client| {
            let mut found = HaContents { anything: client.check_stat(root).await?.is_some(), ..HaContents::default() };
            let jobs = children(client, &format!("{root}{JOBS}")).await?;
            for job in jobs.iter().filter(|job| only.is_none_or(|only| only == *job)) {
                found.job = true;
                // Flink makes the parent as the job starts, long before a checkpoint completes.
                let checkpoints = children(client, &format!("{root}{JOBS}/{job}/checkpoints")).await?;
                let newest = checkpoints.iter().filter_map(|name| name.parse().ok()).max();
                found.newest_checkpoint = found.newest_checkpoint.max(newest);
            }
            for path in &layout.job_graphs {
                found.job_graph |= !children(client, path).await?.is_empty();
            }
            Ok(found)
        })
        .await
}

/// Makes the next JobManager build its job anew, while keeping the checkpoints that it restores from.
pub async fn remove_job_graphs(cluster_name: &str, config: &FlinkConfig) -> Result<(), Error> {
    let layout = Layout::of(cluster_name, config)?;
    let jobs = format!("{}{JOBS}", layout.root);
    if layout.job_graphs.iter().any(|path| *path == layout.root || *path == jobs) {
        return Err(Error::Config(format!(
            "{} must name a node of its own: removing this one would remove the checkpoints too",
            config.entry(&EXECUTION_PLANS).map_or(JOB_GRAPHS.name(), |(spelling, _)| spelling)
        )));
    }
    layout.session(async |client| remove_trees(client, layout.job_graphs.to_vec()).await).await
}

/// Removes this cluster's node and all below it.
pub async fn delete(cluster_name: &str, config: &FlinkConfig) -> Result<(), Error> {
    let layout = Layout::of(cluster_name, config)?;
    layout.session(async |client| remove_trees(client, vec![layout.root.clone()]).await).await
}

struct Layout {
    quorum: String,
    timeout: Duration,
    root: String,
    /// Where Flink 1 and Flink 2 keep them. An upgrade between the two may find either.
    job_graphs: [String; 2],
}

impl Layout {
    fn of(cluster_name: &str, config: &FlinkConfig) -> Result<Self, Error> {
        if cluster_name.is_empty() || cluster_name.contains('/') {
            return Err(Error::Config(format!("{cluster_name:?} is not the name of a cluster")));
        }
        let quorum = config.get(&keys::ZOOKEEPER_QUORUM).unwrap_or_default().replace(char::is_whitespace, "");
        if quorum.is_empty() {
            return Err(Error::Config(format!(
                "{} is unset; add it to spec.flinkConfiguration",
                keys::ZOOKEEPER_QUORUM.name()
            )));
        }
        let path = |key: &Key<String>| normalize(&config.get(key));
        let root = format!("{}/{cluster_name}", path(&keys::ZOOKEEPER_ROOT));
        let job_graphs = [&JOB_GRAPHS, &EXECUTION_PLANS].map(|key| format!("{root}{}", path(key)));
        Ok(Self { quorum, timeout: config.get(&settings::CLIENT_TIMEOUT), root, job_graphs })
    }

    async fn session<T>(&self, work: impl AsyncFnOnce(&Client) -> Result<T, zk::Error>) -> Result<T, Error> {
        let session = async {
            let client = Client::connector().with_fail_eagerly().connect(&self.quorum).await?;
            // A follower may lag, and what it has not heard of yet would read as absent.
            client.sync("/").await?;
            work(&client).await
        };
        let quorum = self.quorum.clone();
        match tokio::time::timeout(self.timeout, session).await {
            Ok(outcome) => outcome.map_err(|cause| Error::Failed { quorum, root: self.root.clone(), cause }),
            Err(_) => Err(Error::Timeout { quorum, timeout: self.timeout }),
        }
    }
}

/// One slash before each segment and none after, so the root is empty.
fn normalize(path: &str) -> String {
    path.split('/').map(str::trim).filter(|segment| !segment.is_empty()).flat_map(|segment| ["/", segment]).collect()
}

async fn children(client: &Client, path: &str) -> Result<Vec<String>, zk::Error> {
    match client.list_children(path).await {
        Err(zk::Error::NoNode) => Ok(Vec::new()),
        listed => listed,
    }
}

async fn remove_trees(client: &Client, mut pending: Vec<String>) -> Result<(), zk::Error> {
    while let Some(path) = pending.pop() {
        match client.delete(&path, None).await {
            Ok(()) | Err(zk::Error::NoNode) => {}
            Err(zk::Error::NotEmpty) => {
                let below = children(client, &path).await?;
                pending.push(path.clone());
                pending.extend(below.iter().map(|child| format!("{path}/{child}")));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(entries: &[(&str, &str)]) -> FlinkConfig {
        [("recovery.zookeeper.quorum", "127.0.0.1:1, 127.0.0.1:2")].iter().chain(entries).copied().collect()
    }

    #[test]
    fn paths_default_to_flinks() {
        let layout = Layout::of("orders", &config(&[])).unwrap();
        assert_eq!(layout.quorum, "127.0.0.1:1,127.0.0.1:2");
        assert_eq!(layout.root, "/flink/orders");
        assert_eq!(layout.job_graphs, ["/flink/orders/jobgraphs", "/flink/orders/execution-plans"]);
    }

    #[test]
    fn older_spellings_count_unless_a_newer_one_is_set() {
        let old = [("recovery.zookeeper.path.root", "a//b/"), ("recovery.zookeeper.path.jobgraphs", "graphs/")];
        assert_eq!(Layout::of("orders", &config(&old)).unwrap().job_graphs, ["/a/b/orders/graphs"; 2]);
        let both = config(&[
            old[0],
            old[1],
            ("high-availability.zookeeper.path.root", "/"),
            ("high-availability.zookeeper.path.execution-plans", "/plans"),
        ]);
        assert_eq!(Layout::of("orders", &both).unwrap().job_graphs, ["/orders/graphs", "/orders/plans"]);
    }

    #[tokio::test]
    async fn nothing_wider_than_asked_is_removed() {
        for name in ["", "/", "a/b"] {
            assert!(matches!(delete(name, &config(&[])).await, Err(Error::Config(_))), "{name:?}");
        }
        for path in ["/", "jobs/"] {
            let outcome = remove_job_graphs("orders", &config(&[(JOB_GRAPHS.name(), path)])).await;
            assert!(matches!(outcome, Err(Error::Config(_))), "{path:?}");
        }
    }
}
