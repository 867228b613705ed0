//! The figures that only Flink has fresh, asked for through the API server's service proxy.

use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use super::words;
use super::workload::Family;
use crate::connection::{Client, flink};
use crate::kind::Kind;

const CONCURRENCY: usize = 32;
/// For one call, so that a JobManager that hangs does not use up the round.
const CALL: Duration = Duration::from_millis(1500);
/// For one round of calls, whatever the size of the fleet.
const ROUND: Duration = Duration::from_secs(2);
/// Flink collects metrics when asked, and answers with those that it had before.
const COLLECTION: Duration = Duration::from_millis(200);

/// `None` wherever Flink did not answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figures {
    pub task_managers: Option<u64>,
    pub checkpoint: Option<Newest>,
    pub restarts: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Newest {
    /// This run has completed none.
    None,
    At {
        time: Timestamp,
        path: Option<String>,
    },
}

/// The paths to ask. The job's are unset for a session cluster, and for a job that has ended.
#[derive(Default)]
pub struct Endpoints {
    overview: Option<String>,
    job: Option<String>,
}

impl Endpoints {
    pub fn of(family: &Family) -> Self {
        let Some(root) = family.cluster().and_then(flink::root) else { return Self::default() };
        let job = family.runner().and_then(|runner| runner.job_status());
        Self {
            overview: (family.head.kind() != Kind::SessionJob).then(|| format!("{root}/overview")),
            job: job.and_then(|job| flink::job(&root, job)),
        }
    }
}

/// One answer for each, in order.
pub async fn fetch(client: &Client, all: &[Endpoints]) -> Vec<Figures> {
    let metrics = |it: &Endpoints| Some(format!("{}/metrics?get=numRestarts", it.job.as_ref()?));
    let checkpoints = |it: &Endpoints| Some(format!("{}/checkpoints", it.job.as_ref()?));
    let first = all.iter().flat_map(|it| [it.overview.clone(), checkpoints(it), metrics(it)]);
    let first = round(client, first.collect()).await;
    let (first, _) = first.as_chunks::<3>();

    let again: Vec<_> =
        all.iter().zip(first).map(|(it, [.., asked])| metrics(it).filter(|_| !asked.is_null())).collect();
    if again.iter().any(Option::is_some) {
        sleep(COLLECTION).await;
    }
    let second = round(client, again).await;
    first
        .iter()
        .zip(&second)
        .map(|([overview, checkpoints, _], metrics)| read(overview, checkpoints, metrics))
        .collect()
}

/// `Null` for a call that is not made, or not answered in time.
async fn round(client: &Client, paths: Vec<Option<String>>) -> Vec<Value> {
    let (mut answers, end) = (vec![Value::Null; paths.len()], Instant::now() + ROUND);
    let calls = paths.into_iter().enumerate().filter_map(|(index, path)| Some((index, path?)));
    let calls = stream::iter(calls).map(|(index, path)| async move { (index, flink::get(client, path, CALL).await) });
    let mut calls = calls.buffer_unordered(CONCURRENCY);
    while Instant::now() < end
        && let Ok(Some((index, answer))) = timeout_at(end, calls.next()).await
    {
        answers[index] = answer.unwrap_or_default();
    }
    answers
}

fn read(overview: &Value, checkpoints: &Value, metrics: &Value) -> Figures {
    let latest = &checkpoints["latest"];
    let taken = [&latest["completed"], &latest["savepoint"]].into_iter().filter_map(|it| {
        Some((words::millis(it["trigger_timestamp"].as_i64()?)?, it["external_path"].as_str().map(String::from)))
    });
    let newest = taken.max().map_or(Newest::None, |(time, path)| Newest::At { time, path });
    Figures {
        task_managers: overview["taskmanagers"].as_u64(),
        checkpoint: latest.is_object().then_some(newest),
        restarts: metrics[0]["value"].as_str().and_then(|count| count.parse().ok()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::live::fixtures::stored;

    #[test]
    fn silence_differs_from_no_checkpoint() {
        assert_eq!(read(&Value::Null, &Value::Null, &json!([])), Figures::default());
        let none = json!({ "latest": { "completed": null, "savepoint": null } });
        assert_eq!(
            read(&json!({ "taskmanagers": 2 }), &none, &json!([{ "id": "numRestarts", "value": "3" }])),
            Figures { task_managers: Some(2), checkpoint: Some(Newest::None), restarts: Some(3) }
        );
    }

    #[test]
    fn only_a_cluster_that_exists_is_asked_and_only_for_a_plain_id() {
        let asked = |fixture, edit| {
            let Endpoints { overview, job } = Endpoints::of(&Family::new(&stored(fixture, edit), []));
            (overview, job)
        };
        assert_eq!(asked("last-state-suspended", json!({})), (None, None));
        let overview = "/api/v1/namespaces/streams/services/orders-rest:rest/proxy/v1/overview";
        let odd = json!({ "status": { "jobStatus": { "jobId": "../x" } } });
        assert_eq!(asked("savepoint-running", odd), (Some(overview.into()), None));
    }
}
