//! What a session cluster is asked to run.

use weir_api::{FlinkVersion, JobSpec};

use super::effective::{job_defaults, non_blank};
use crate::config::{FlinkConfig, keys};
use crate::flink::Submission;
use crate::{secret, sql};

/// `config` has every layer below the spec's own fields.
pub fn submission(
    name: &str,
    job: &JobSpec,
    mut config: FlinkConfig,
    version: Option<FlinkVersion>,
    job_id: String,
    savepoint: Option<String>,
) -> Submission {
    job_defaults(&mut config, name, job);
    // The operator alone chooses these, or it could lose track of the job and of its state.
    // Flink would fall back on a path here for a job that must start empty.
    config.unset(&keys::SAVEPOINT_PATH);
    config.unset(&keys::JOB_ID);
    // The cluster has the secrets in its own settings, which these would replace with the references.
    let literal = config.iter().filter(|(_, value)| !secret::has_reference(value));
    let config: FlinkConfig = literal.map(|(key, value)| (key, secret::unescape(value))).collect();
    let (args, statements) = match sql::of(job) {
        Some(sql) => (sql.arguments(sql::FILE, &config), Some(sql.file())),
        None => (job.args().iter().map(|arg| secret::unescape(arg).into()).collect(), None),
    };
    let lenient = job.allow_non_restored_state.unwrap_or_else(|| config.get(&keys::IGNORE_UNCLAIMED_STATE));
    Submission {
        job_id,
        jar_uri: non_blank(&job.jar_uri).map(Into::into),
        entry_class: non_blank(&job.entry_class).map(Into::into),
        args,
        statements,
        parallelism: job.parallelism.filter(|parallelism| *parallelism > 0),
        allow_non_restored_state: lenient,
        savepoint,
        version,
        config,
    }
}

#[cfg(test)]
mod tests {
    use weir_api::UpgradeMode;

    use super::*;

    #[test]
    fn the_clusters_references_are_not_sent_back_over_its_secrets() {
        let job = JobSpec { args: Some(vec!["$${secret:a/b}".into()]), ..Default::default() };
        let config = [("s3.secret-key", "${secret:s3/key}"), ("text", "$${secret:a/b}")].into_iter().collect();
        let Submission { config, args, .. } = submission("orders", &job, config, None, "id".into(), None);
        assert_eq!((config.raw("s3.secret-key"), config.raw("text")), (None, Some("${secret:a/b}")));
        assert_eq!(args, ["${secret:a/b}"]);
    }

    #[test]
    fn a_job_gets_defaults_that_keep_its_state_and_cannot_name_its_own_restore_point() {
        let job = JobSpec { upgrade_mode: Some(UpgradeMode::LastState), ..Default::default() };
        let config = [("execution.savepoint.path", "/old"), (keys::JOB_ID.name(), "other"), ("pipeline.name", "own")]
            .into_iter()
            .collect();
        let Submission { config, .. } = submission("orders", &job, config, None, "id".into(), None);
        assert_eq!(
            config.iter().collect::<Vec<_>>(),
            [
                ("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION"),
                ("execution.checkpointing.interval", "5 min"),
                ("pipeline.name", "own"),
            ]
        );
    }
}
