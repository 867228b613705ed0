//! A job's exceptions, as events.

use std::time::Duration;

use weir_core::config::settings;
use weir_core::flink::Exception;

use super::{Host, Pass};
use crate::verdict::root_cause;
use crate::{Ask, Component, Event, time};

/// Flink caches its answer for about this long, so fast polls need not ask.
const READ_INTERVAL: Duration = Duration::from_secs(3);
/// How far back to report when nothing says what has been reported.
const LOOK_BACK: i64 = 30 * 60 * 1000;

impl<H: Host> Pass<'_, H> {
    pub(super) fn report_exceptions(&mut self, state_changed: bool) -> Ask<()> {
        let recent = self.recall.run.exceptions_read.is_some_and(|read| time::between(read, self.now) < READ_INTERVAL);
        if recent && !state_changed {
            return Ok(());
        }
        self.recall.run.exceptions_read = Some(self.now);
        let Ok(exceptions) = self.flink().exceptions(&self.job_id())? else {
            return Ok(());
        };

        let horizon = self.recall.run.exception_watermark.unwrap_or(self.now - LOOK_BACK);
        let mut new: Vec<_> = exceptions.iter().filter(|exception| exception.time > horizon).collect();
        new.sort_by_key(|exception| std::cmp::Reverse(exception.time));
        let Some(&newest) = new.first() else { return Ok(()) };
        if self.recall.run.exception_watermark.replace(newest.time).is_none() {
            let reported = self.facts.last_exception()?;
            new.retain(|exception| Some(exception.time) > reported);
        }
        self.recall.run.last_exception = Some((newest.time.min(self.now), root_cause(&newest.failure).into()));

        let process = &self.brief.process;
        let lines = process.get(&settings::EVENT_STACKTRACE_LINES);
        let limit = process.get(&settings::EVENT_EXCEPTION_LIMIT);
        self.out.events.extend(new.into_iter().take(limit).map(|exception| event(exception, lines)));
        Ok(())
    }
}

fn event(exception: &Exception, lines: usize) -> Event {
    let failure = &exception.failure;
    let trace: Vec<_> = failure.stack_trace.lines().take(lines).collect();
    let message = if trace.is_empty() { root_cause(failure) } else { trace.join("\n") };
    let mut event = Event::warning(Component::Job, "JobException", crate::verdict::cut(&message, 4096));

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
