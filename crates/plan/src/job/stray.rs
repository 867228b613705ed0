//! A job that Flink runs in place of the recorded one.
//!
//! From 2.3, a new JobManager runs `main` again and recovers only the jobs whose names it asks for. A job with another
//! name is a stray: it gets a new id, and starts from where the run was launched. The recorded job stays in the
//! high-availability metadata until the application ends, so a stateful job's stray must never be cancelled.

use weir_core::flink::Job;

use crate::event::{Component, Event};
use crate::reason::{Readiness, Reason};

/// The job among `listed` that has taken the place of `recorded`, one that still runs for choice.
pub fn find<'a>(recorded: &str, listed: &'a [Job]) -> Option<&'a Job> {
    let related = listed.iter().filter(|job| are_related(recorded, &job.id));
    related.max_by_key(|job| (!job.state.is_terminal(), job.start_time))
}

/// Flink makes a stray's id by adding the 32-bit hash of its name to each half of the configured one. Either of these
/// may be a stray's.
fn are_related(one: &str, other: &str) -> bool {
    let halves = |id: &str| u128::from_str_radix(id, 16).ok().map(|id| [(id >> 64) as i64, id as i64]);
    let Some((one, other)) = halves(one).zip(halves(other)) else { return false };
    let [first, second] = [0, 1].map(|half| one[half].wrapping_sub(other[half]));
    first == second && (1..=u32::MAX.into()).contains(&first.unsigned_abs())
}

/// A stray that has ended may be no stray at all, but another job of the same application.
pub fn may_follow(stray: &Job, stateless: bool) -> bool {
    stateless && !stray.state.is_terminal()
}

pub fn followed(recorded: &str, stray: &Job) -> Event {
    let message = format!("{} Weir follows the new job, since the upgrade mode is stateless.", cause(recorded, stray));
    Event::warning(Component::Job, Reason::JobIdChanged, message)
}

/// `restore_point` is the recorded job's newest.
pub fn stalled(recorded: &str, stray: &Job, restore_point: Option<&str>) -> Readiness {
    let state = match restore_point {
        Some(path) => format!("The old job's last restore point is {path}"),
        None => "Weir saw no restore point of the old job".into(),
    };
    let alternative = match stray.state.is_terminal() {
        true => "",
        false => " To keep the new job instead, set spec.job.upgradeMode to stateless.",
    };
    let message = format!(
        "{} {state}. Give the job a constant name: that upgrade goes on from the old job's state, and drops what the \
         new one has done.{alternative}",
        cause(recorded, stray)
    );
    Readiness::stalled(Reason::JobIdChanged, message)
}

fn cause(recorded: &str, stray: &Job) -> String {
    format!(
        "The job's name changed when its JobManager restarted, so Flink started job {} in place of job {recorded}, \
         with none of its checkpoints.",
        stray.id
    )
}

#[cfg(test)]
mod tests {
    use weir_api::JobState;

    use super::*;

    const RECORDED: &str = "0000000000000010ffffffffffffffff";

    #[test]
    fn only_an_id_that_flink_could_have_derived_is_a_strays() {
        for (id, expected) in [
            ("00000000000000110000000000000000", true),
            ("0000000000000000ffffffffffffffef", true),
            ("000000010000000f00000000fffffffe", true),
            ("000000010000001000000000ffffffff", false),
            ("0000000000000011ffffffffffffffff", false),
            ("1b5f0ff374e2af8496b8a5d638791e74", false),
            (RECORDED, false),
            ("not an id", false),
        ] {
            assert_eq!(are_related(RECORDED, id), expected, "{id}");
        }
    }

    #[test]
    fn a_job_that_has_ended_is_the_last_choice_and_is_not_followed() {
        let job = |id: &str, state, start_time| Job {
            id: id.into(),
            name: String::new(),
            state,
            start_time,
            modified: start_time,
            tasks: Default::default(),
        };
        let listed = [
            job("00000000000000110000000000000000", JobState::Running, 1),
            job("00000000000000120000000000000001", JobState::Finished, 2),
        ];
        assert_eq!(find(RECORDED, &listed), Some(&listed[0]));
        assert!(may_follow(&listed[0], true) && !may_follow(&listed[0], false) && !may_follow(&listed[1], true));
    }
}
