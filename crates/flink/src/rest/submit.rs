//! Starting a job on a session cluster.

use std::time::Duration;

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use weir_core::config::{FlinkConfig, is_operator_key, keys};
use weir_core::flink::{RestError, Submission, SubmitError};
use weir_core::quoting::Quoting;
use weir_core::redact::Secrets;
use weir_core::version::Feature;

use super::{Call, Rest, segment, shorten};
use crate::Download;
use crate::jar::{Jar, is_storage_key};

/// An upload has as long as any call, and a second more for each of these.
const SLOWEST_BYTES_PER_SECOND: u64 = 1 << 20;

impl Rest {
    /// The job's jar: that of `download`, if that is the job's and has arrived, or else a new download. `operator` is
    /// the operator's own configuration, which says where jars may come from.
    pub async fn fetch_jar(
        &self,
        submission: &Submission,
        operator: &FlinkConfig,
        download: Option<Download>,
    ) -> Result<Jar, SubmitError> {
        let uri = submission.jar_uri.as_deref();
        let ready = download.filter(|it| uri.is_some_and(|uri| it.is_of(uri))).and_then(Download::into_jar);
        let fetch = Box::pin(async {
            let jar = match ready {
                Some(jar) => jar,
                None => Jar::fetch(uri, &submission.config, operator).await?,
            };
            match submission.statements.clone() {
                Some(statements) => jar.with_runner(statements, operator).await,
                None => Ok(jar),
            }
        });
        let fetched = self.clients.closed().run_until_cancelled(fetch).await;
        let jar = fetched.unwrap_or_else(|| Err("the client is closed".into()));
        jar.map_err(|why| SubmitError::NotSubmitted(shorten(why)))
    }

    /// Uploads the jar, runs it, and deletes it from Flink. Only the JobManager that took the upload has it, so the
    /// client must be [pinned](Self::pinned).
    pub async fn submit(&self, submission: &Submission, operator: &FlinkConfig, jar: Jar) -> Result<(), SubmitError> {
        let path = self.upload(jar).await.map_err(|error| {
            let hint = if error.status() == Some(404) { "; the cluster needs web.submit.enable: true" } else { "" };
            SubmitError::NotSubmitted(format!("cannot upload the jar: {error}{hint}"))
        })?;

        let run = Call {
            body: Some(run_request(submission, operator)),
            timeout: self.submission_timeout,
            secrets: Secrets::of(&submission.config, &submission.args),
            quoting: Quoting::of(&submission.config),
            ..self.call(Method::POST, format!("{path}/run"))
        };
        let outcome = self.send::<Started>(run).await;
        if let Err(error) = self.send::<IgnoredAny>(self.call(Method::DELETE, path)).await {
            tracing::warn!("cannot delete an uploaded jar from {}/{}: {error}", self.namespace, self.name);
        }
        match outcome {
            Ok(Started { id }) if id.eq_ignore_ascii_case(&submission.job_id) => Ok(()),
            // Nothing would ever stop, upgrade or save a job under another id.
            Ok(Started { id }) => {
                let fate = if self.cancel(&id).await.is_ok() { "was cancelled" } else { "must be cancelled by hand" };
                Err(SubmitError::NotSubmitted(format!("main must not set its own job id; job {} {fate}", segment(&id))))
            }
            Err(error) if self.started_nothing(&error, &submission.job_id).await => {
                Err(SubmitError::NotSubmitted(format!("cannot run the jar: {error}")))
            }
            Err(error) => {
                Err(SubmitError::Unknown(format!("the job may have started, but running its jar failed: {error}")))
            }
        }
    }

    /// Returns the jar's path in the API.
    async fn upload(&self, jar: Jar) -> Result<String, RestError> {
        #[derive(Deserialize)]
        struct Reply {
            filename: String,
        }
        let timeout = self.timeout.saturating_add(Duration::from_secs(jar.size / SLOWEST_BYTES_PER_SECOND));
        let call = Call { jar: Some(jar), timeout, ..self.call(Method::POST, "/jars/upload".into()) };
        let Reply { filename } = self.send(call).await?;
        match filename.rsplit('/').next().and_then(|id| id.strip_suffix(".jar")) {
            Some(stem) => Ok(format!("/jars/{}.jar", segment(stem))),
            None => Err(RestError::Unreadable("it names no jar".into())),
        }
    }

    /// Flink answers 400 whenever `main` throws, even if that is after it has started the job or while it does.
    async fn started_nothing(&self, error: &RestError, job: &str) -> bool {
        let RestError::Refused { status, message } = error else { return false };
        let said = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        // A jar whose entry class cannot be loaded gets a 500.
        let is_final = (400..500).contains(status) || said(&["ProgramInvocationException"]);
        let ended = is_final && !said(&["AskTimeoutException", "java.util.concurrent.TimeoutException"]);
        ended && self.failure(job).await.is_err_and(|error| error.status() == Some(404))
    }
}

#[derive(Deserialize)]
struct Started {
    #[serde(rename = "jobid")]
    id: String,
}

/// Flink refuses a field that its version does not know.
fn run_request(submission: &Submission, operator: &FlinkConfig) -> Value {
    let has = |feature: Feature| submission.version.is_none_or(|version| feature.is_in(version));
    let claim_field = if has(Feature::JarRunClaimMode) { "claimMode" } else { "restoreMode" };
    let claim_mode = submission.config.text(&keys::CLAIM_MODE).unwrap_or("NO_CLAIM").to_ascii_uppercase();
    let fields = [
        ("jobId", json!(submission.job_id)),
        ("entryClass", json!(submission.entry_class)),
        ("programArgsList", json!(submission.args)),
        ("parallelism", json!(submission.parallelism.filter(|count| *count > 0))),
        ("allowNonRestoredState", json!(submission.allow_non_restored_state)),
        ("savepointPath", json!(submission.savepoint)),
        (claim_field, json!(claim_mode)),
        ("flinkConfiguration", json!(has(Feature::JarRunConfiguration).then(|| configuration(submission, operator)))),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn configuration(submission: &Submission, operator: &FlinkConfig) -> Value {
    let mut config = submission.config.clone();
    config.unset(&keys::HAS_SECRETS);
    let is_operators = |key, value| is_operator_key(key) || is_storage_key(key) && operator.raw(key) == Some(value);
    config.iter().filter(|(key, value)| !is_operators(key, value)).collect()
}
