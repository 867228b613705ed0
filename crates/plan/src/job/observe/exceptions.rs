//! A job's exceptions, as events.

use std::cmp::Reverse;
use std::time::Duration;

use weir_core::config::settings;
use weir_core::flink::{Exception, Job};

use crate::context::Context;
use crate::engine::Ask;
use crate::event::{Component, Event};
use crate::job::memory::{ExceptionMemory, Streak};
use crate::last_read::LastRead;
use crate::reason::{Reason, cut, root_cause};
use crate::state::Spec;
use crate::time;

/// Flink caches its answer for about this long, so fast polls need not ask.
const READ_INTERVAL: Duration = Duration::from_secs(3);
/// How far back to report when nothing says what has been reported.
const LOOK_BACK: i64 = 30 * 60 * 1000;

pub fn read<S: Spec>(
    ctx: &Context<S>,
    job: &Job,
    memory: &ExceptionMemory,
    is_news: bool,
) -> Ask<(ExceptionMemory, Vec<Event>)> {
    let is_fresh = |read: LastRead| time::between(read.at, ctx.now) < READ_INTERVAL || read.still_holds(job, ctx.now);
    if !is_news && memory.read.is_some_and(is_fresh) {
        return Ok((memory.clone(), Vec::new()));
    }
    let all = ctx.flink().exceptions(&job.id)?;
    let read = Some(LastRead::next(memory.read.filter(|_| all.is_ok() && !is_news), job, ctx.now));
    let horizon = memory.watermark.unwrap_or(ctx.now - LOOK_BACK);
    let mut new: Vec<_> = all.into_iter().flatten().filter(|it| it.time > horizon).collect();
    new.sort_by_key(|exception| Reverse(exception.time));
    let Some(&newest) = new.first() else {
        return Ok((ExceptionMemory { read, ..memory.clone() }, Vec::new()));
    };
    let streak = new.iter().rev().fold(memory.streak, |streak, it| Some(Streak::extend(streak, it.time)));
    if memory.watermark.is_none() {
        let reported = ctx.facts.last_exception()?;
        new.retain(|exception| Some(exception.time) > reported);
    }

    let last = Some((newest.time.min(ctx.now), root_cause(&newest.failure).into()));
    let lines = ctx.operator_setting(&settings::EVENT_STACKTRACE_LINES);
    let events =
        new.into_iter().take(ctx.operator_setting(&settings::EVENT_EXCEPTION_LIMIT)).map(|it| event(it, lines));
    Ok((ExceptionMemory { read, watermark: Some(newest.time), last, streak }, events.collect()))
}

fn event(exception: &Exception, lines: usize) -> Event {
    let failure = &exception.failure;
    let trace: Vec<_> = failure.stack_trace.lines().take(lines).collect();
    let message = if trace.is_empty() { root_cause(failure) } else { trace.join("\n") };
    let mut event = Event::warning(Component::Job, Reason::JobException, cut(&message, 4096));

    let time = jiff::Timestamp::from_millisecond(exception.time).ok().map(|time| time.to_string());
    let fields = [
        (Event::EXCEPTION_TIME, &time),
        ("task-name", &exception.task_name),
        ("endpoint", &exception.endpoint),
        ("tm-id", &exception.task_manager),
    ];
    let fields = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?)));
    let labels = exception.labels.iter().map(|(key, value)| (format!("failure-label-{key}"), value.clone()));
    event.annotations = fields.chain(labels).filter(|(key, _)| is_annotation_name(key)).collect();
    event
}

fn is_annotation_name(key: &str) -> bool {
    key.len() <= 63
        && key.ends_with(|last: char| last.is_ascii_alphanumeric())
        && key.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

#[cfg(test)]
mod tests {
    use weir_core::flink::Failure;

    use super::*;

    #[test]
    fn an_event_has_the_first_lines_and_only_valid_annotations() {
        let exception = Exception {
            time: 1500,
            failure: Failure { stack_trace: "Boom\n\tat a\n\tat b".into(), ..Default::default() },
            task_name: Some("count".into()),
            labels: [("type".into(), "user".into()), ("not valid".into(), "x".into())].into(),
            ..Default::default()
        };
        let event = event(&exception, 2);
        assert_eq!(event.message, "Boom\n\tat a");
        assert_eq!(
            serde_json::json!(event.annotations),
            serde_json::json!({
                "exception-timestamp": "1970-01-01T00:00:01.5Z", "task-name": "count", "failure-label-type": "user",
            })
        );
    }
}
