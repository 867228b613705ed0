//! Deletion: wait for the cluster's jobs as the settings ask, remove it, and release the finalizer.

use std::time::Duration;

use weir_core::config::settings;
use weir_core::flink::Job;

use crate::cluster::ClusterContext;
use crate::cluster::teardown::{self, Teardown};
use crate::engine::{Ask, Step, Wait};
use crate::reach::Silence;
use crate::reason::{Readiness, Reason};
use crate::time::{self, Millis};

/// How long a cluster that does not answer is taken to have jobs.
const UNREACHABLE: Duration = Duration::from_mins(1);
const MAX_NAMED: usize = 3;

/// `jobs` is `None` if they hold no deletion up.
pub fn finalize(teardown: &Teardown, deleted: Millis, jobs: Option<&Result<&[Job], Silence>>) -> Ask<Wait> {
    let ctx = teardown.ctx;
    let held = jobs.map(|jobs| held_by_jobs(ctx, deleted, jobs)).transpose()?.flatten();
    let wait = match held {
        Some(wait) => wait,
        None => teardown.remove()?.unwrap_or_else(|| {
            Wait::from(teardown::removing()).and(teardown::delete_ha(ctx, deleted)).steps([Step::RemoveFinalizer])
        }),
    };
    Ok(wait.until(jobs.map(|_| time::after(ctx.now, ctx.operator_setting(&settings::PROGRESS_CHECK_INTERVAL)))))
}

fn held_by_jobs(ctx: &ClusterContext, deleted: Millis, jobs: &Result<&[Job], Silence>) -> Ask<Option<Wait>> {
    let managed = ctx.facts.session_jobs()?.iter().map(|job| job.name.as_str()).collect();
    let held = blocked("the cluster's FlinkSessionJobs", managed, settings::BLOCK_ON_SESSION_JOBS.name());
    if held.is_some() || !ctx.setting(&settings::BLOCK_ON_UNMANAGED_JOBS) {
        return Ok(held);
    }
    Ok(match jobs {
        Ok(jobs) => {
            let running = jobs.iter().filter(|job| !job.state.is_terminal()).map(|job| job.id.as_str()).collect();
            blocked(
                "jobs that were submitted to the cluster directly",
                running,
                settings::BLOCK_ON_UNMANAGED_JOBS.name(),
            )
        }
        Err(silence) if *silence == Silence::Blip || silence.is_unreachable() => {
            let message = "Waiting for the JobManager to say whether it runs jobs";
            let waiting = Wait::from(Readiness::reconciling(Reason::Unreachable, message));
            ctx.timer(deleted, UNREACHABLE).pending().map(|end| waiting.until(end))
        }
        Err(_) => None,
    })
}

/// Each new message is a write and a warning, so it has no count, and names the jobs that kubectl would delete last.
fn blocked(what: &str, mut names: Vec<&str>, key: &str) -> Option<Wait> {
    names.sort_unstable();
    let (unnamed, named) = names.split_at(names.len().saturating_sub(MAX_NAMED));
    let more = if unnamed.is_empty() { "" } else { " and more" };
    let message = format!(
        "Deletion waits for {what}: {}{more}. Remove them, or set {key} to false in spec.flinkConfiguration.",
        named.join(", ")
    );
    (!names.is_empty()).then(|| Readiness::stalled(Reason::DeletionBlocked, message).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(numbers: impl Iterator<Item = u32>) -> Option<String> {
        let names: Vec<_> = numbers.map(|number| format!("job-{number:03}")).collect();
        let wait = blocked("jobs", names.iter().map(String::as_str).collect(), "key")?;
        Some(wait.readiness.message.into_owned())
    }

    #[test]
    fn many_jobs_neither_crowd_out_the_way_out_nor_change_the_message_as_they_go() {
        let naming = |names: &str| {
            Some(format!(
                "Deletion waits for jobs: {names}. Remove them, or set key to false in spec.flinkConfiguration."
            ))
        };
        assert_eq!(message(0..900), naming("job-897, job-898, job-899 and more"));
        assert_eq!(message((896..900).rev()), message(0..900));
        assert_eq!(message(897..900), naming("job-897, job-898, job-899"));
        assert_eq!(message(std::iter::empty()), None);
    }
}
