//! Listing, cancelling and rescaling jobs.

use std::collections::BTreeMap;

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use weir_api::JobState;
use weir_core::flink::{Bounds, Job, JobCounters, JobDetails, Requirements, RestError, Tasks, Vertex};

use super::{Call, Rest, bounded, job_path};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Listed {
    #[serde(deserialize_with = "bounded::name")]
    jid: String,
    #[serde(deserialize_with = "bounded::name")]
    name: String,
    pub state: JobState,
    start_time: i64,
    pub end_time: i64,
    duration: i64,
    last_modification: i64,
    #[serde(with = "TaskCounts")]
    pub tasks: Tasks,
}

#[derive(Deserialize)]
#[serde(remote = "Tasks")]
struct TaskCounts {
    total: u32,
    #[serde(default)]
    scheduled: u32,
    running: u32,
    finished: u32,
}

impl Listed {
    /// Milliseconds that a job which has not ended has been in its state, by the JobManager's clock.
    pub(super) fn time_in_state(&self) -> i64 {
        self.start_time.saturating_add(self.duration).saturating_sub(self.last_modification)
    }
}

impl Rest {
    /// Every job that the cluster knows, ended ones too. Flink never serves this from a cache.
    pub async fn jobs(&self) -> Result<Vec<Job>, RestError> {
        let job = |Listed { jid: id, name, state, start_time, last_modification: modified, tasks, .. }| Job {
            id,
            name,
            state,
            start_time,
            modified,
            tasks,
        };
        Ok(self.listing().await?.into_iter().map(job).collect())
    }

    /// Whether the job runs in batch mode. Releases before 1.20 do not say, which reads as no.
    pub async fn is_batch(&self, job: &str) -> Result<bool, RestError> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(rename = "job-type")]
            job_type: Option<String>,
        }
        Ok(self.get_large::<Reply>(job_path(job, "")).await?.job_type.as_deref() == Some("BATCH"))
    }

    /// Empty until Flink's cache shows the job as set up.
    pub async fn vertices(&self, job: &str) -> Result<Vec<Vertex>, RestError> {
        Ok(self.get_large::<JobDetails>(job_path(job, "")).await?.vertices)
    }

    pub(super) async fn listed(&self, job: &str) -> Result<Listed, RestError> {
        let listed = self.listing().await?.into_iter().find(|listed| listed.jid == job);
        listed.ok_or_else(|| RestError::Refused { status: 404, message: format!("job {job} is not listed") })
    }

    async fn listing(&self) -> Result<Vec<Listed>, RestError> {
        #[derive(Deserialize)]
        struct Reply {
            jobs: Vec<Listed>,
        }
        Ok(self.get_large::<Reply>("/jobs/overview".into()).await?.jobs)
    }

    /// Flink collects metrics in the background when asked, so the first call for a job is [`RestError::Stale`] and
    /// later ones tell what the call before set off.
    pub async fn counters(&self, job: &str) -> Result<JobCounters, RestError> {
        #[derive(Deserialize)]
        struct Metric {
            id: String,
            value: String,
        }
        let path = job_path(job, "/metrics?get=fullRestarts,numRestarts,numberOfCompletedCheckpoints");
        let metrics: Vec<Metric> = self.get(path).await?;
        let count = |id: &str| {
            let value = metrics.iter().find(|metric| metric.id == id).map(|metric| metric.value.parse::<u64>());
            value.transpose().map_err(|_| RestError::Unreadable(format!("the metric {id} is not a count")))
        };
        let restarts = count("numRestarts")?.or(count("fullRestarts")?);
        Ok(JobCounters {
            restarts: restarts.ok_or_else(|| RestError::Stale(format!("Flink has no metrics of job {job} yet")))?,
            completed_checkpoints: count("numberOfCompletedCheckpoints")?.unwrap_or(0),
        })
    }

    /// Asks the job to cancel, without waiting for its end. A job that has already ended is a success.
    pub async fn cancel(&self, job: &str) -> Result<(), RestError> {
        let call = Call { timeout: self.cancel_timeout, ..self.call(Method::PATCH, job_path(job, "?mode=cancel")) };
        match self.send::<IgnoredAny>(call).await {
            Ok(_) | Err(RestError::Refused { status: 409, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Needs Flink 1.18. `None` unless the job has the adaptive scheduler.
    pub async fn requirements(&self, job: &str) -> Result<Option<Requirements>, RestError> {
        #[derive(Deserialize)]
        struct Vertex {
            parallelism: Parallelism,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Parallelism {
            lower_bound: i32,
            upper_bound: i32,
        }
        let vertices: BTreeMap<String, Vertex> = match self.get(job_path(job, "/resource-requirements")).await {
            // Only its words tell this from any other 500.
            Err(RestError::Refused { message, .. })
                if message.contains("does not support changing the parallelism") =>
            {
                return Ok(None);
            }
            answer => answer?,
        };
        let bounds = |Vertex { parallelism }| Bounds { lower: parallelism.lower_bound, upper: parallelism.upper_bound };
        Ok(Some(vertices.into_iter().map(|(id, vertex)| (id, bounds(vertex))).collect()))
    }

    /// Flink wants every vertex of the job, changed or not.
    pub async fn set_requirements(&self, job: &str, requirements: &Requirements) -> Result<(), RestError> {
        let vertices = requirements.iter().map(|(id, Bounds { lower, upper })| {
            (id.as_str(), json!({ "parallelism": { "lowerBound": lower, "upperBound": upper } }))
        });
        self.write(Method::PUT, job_path(job, "/resource-requirements"), vertices.collect()).await
    }
}
