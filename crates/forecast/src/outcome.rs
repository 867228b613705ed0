//! What a dry run has done to one resource, summed up as a forecast.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::Condition;
use weir_plan::reason::Readiness;

use crate::flink::History;
use crate::group::name;
use crate::position::{Lifecycle, Position};
use crate::{Course, Forecast};

#[derive(Clone, Default)]
pub struct Edits {
    pub fields: BTreeSet<String>,
    /// The last reconcile still had one to apply.
    pub pending: bool,
}

/// One resource, once the dry run is over.
pub struct Outcome<'a> {
    pub kind: &'static str,
    pub meta: &'a ObjectMeta,
    pub start: Position,
    pub end: Position,
    pub history: History,
    pub edits: Edits,
    pub conditions: Option<Vec<Condition>>,
    /// A blue/green deployment's own move, which goes before what its sides did.
    pub course: Option<Course>,
}

impl Outcome<'_> {
    pub fn forecast(self) -> Forecast {
        let Self { kind, meta, start, end, history, edits, conditions, course } = self;
        let ready = Condition::find(&conditions, "Ready").filter(|ready| !ready.is_true());
        let stall = Readiness::stored_stall(&conditions);
        let invalid = stall.is_some_and(|it| it.reason.is_invalid_spec());
        let course = match course.or_else(|| start.course_to(&end, &history, !edits.fields.is_empty())) {
            _ if meta.deletion_timestamp.is_some() => Course::Delete,
            Some(course) => course,
            None if invalid && !history.stopped => Course::Refused,
            None if ready.is_some() && (edits.pending || history.stopped || !end.is_where_wanted()) => Course::Blocked,
            None => Course::Nothing,
        };

        let mut origins = history.starts;
        if end.lifecycle == Lifecycle::Suspended
            && (start.lifecycle != Lifecycle::Suspended || end.kept() != start.kept())
        {
            origins.push(end.kept());
        }
        origins.retain(|_| end.has_job);
        let stranded = course == Course::Blocked && history.stopped && end.has_job;
        let moved = history.stopped || course == Course::Switch;
        // The fake world knows less of a standing problem than its status does.
        let standing = start.stall.clone().filter(|_| course == Course::Nothing).map(|stall| stall.message.into());
        Forecast {
            kind,
            name: name(meta),
            course,
            loses_state: stranded || origins.iter().any(|origin| start.would_lose(origin)),
            drops_state: false,
            origin: origins.pop(),
            interrupts: moved && start.is_running() && !matches!(course, Course::Finish | Course::Delete),
            fields: edits.fields,
            obstacle: ready.and_then(|ready| standing.or(ready.message.clone())),
            assumptions: BTreeSet::new(),
            inspection: None,
            warnings: Vec::new(),
            wait: None,
        }
    }
}
