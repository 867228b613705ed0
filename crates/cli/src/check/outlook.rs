//! A forecast, in words and for programs.

use std::collections::BTreeMap;
use std::sync::Arc;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;
use weir_core::inspection::Inspection;
use weir_forecast::{Course, Forecast, Origin, forecast};

use super::inventory::Inventory;
use super::resource::Id;
use super::settings::Settings;
use crate::output::{BAD, GOOD, WARN, inline, paint};

const STATE_FITS: &str = "the edited script runs, and has an operator for all of the job's state";
const STATE_FITS_UNLESS_HELD: &str = "the edited script runs, and has an operator for all of the job's state. Weir \
                                      checks that before it stops the job, and --inspect does so now";
const SCRIPT_UNCHECKED: &str =
    "This assumes that the edited script runs. Weir checks that before it stops the job, and --inspect does so now.";

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    #[serde(serialize_with = "as_word")]
    pub action: Course,
    restore: Option<Restore>,
    pub state_lost: bool,
    pub stops_running_job: bool,
    pub obstacle: Option<String>,
    pub assumptions: Vec<&'static str>,
    /// An inspection has been run for it, and has reported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    inspected: bool,
    /// What its check warns of and lets through.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    /// Why its restart would not begin at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    queued: Option<String>,
    #[serde(skip)]
    pub inspection: Option<Arc<Inspection>>,
    #[serde(skip)]
    pub fields: Vec<String>,
    #[serde(skip)]
    drops_state: bool,
    /// Its deletion has yet to be asked for.
    #[serde(skip)]
    is_pruned: bool,
    /// The job restarts empty with an edited script, which an inspection would check.
    #[serde(skip)]
    is_script_unchecked: bool,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "from", rename_all = "camelCase")]
enum Restore {
    Empty,
    NewSavepoint,
    LastCheckpoint,
    Path { path: String },
}

impl From<Forecast> for Outlook {
    fn from(forecast: Forecast) -> Self {
        Self {
            action: forecast.course,
            restore: forecast.origin.map(|origin| match origin {
                Origin::Empty => Restore::Empty,
                Origin::NewSavepoint => Restore::NewSavepoint,
                Origin::LastCheckpoint => Restore::LastCheckpoint,
                Origin::Path(path) => Restore::Path { path },
            }),
            state_lost: forecast.loses_state || forecast.drops_state,
            drops_state: forecast.drops_state,
            stops_running_job: forecast.interrupts,
            obstacle: forecast.obstacle,
            assumptions: forecast.assumptions.into_iter().collect(),
            fields: forecast.fields.into_iter().collect(),
            inspected: false,
            warnings: forecast.warnings,
            queued: forecast.wait,
            inspection: forecast.inspection,
            is_pruned: false,
            is_script_unchecked: false,
        }
    }
}

fn as_word<S: serde::Serializer>(course: &Course, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(word(*course).0)
}

fn word(course: Course) -> (&'static str, Style) {
    match course {
        Course::Nothing => ("nothing", GOOD),
        Course::Start => ("start", GOOD),
        Course::Rescale => ("rescale", GOOD),
        Course::Restart => ("restart", WARN),
        Course::Switch => ("switch", WARN),
        Course::Suspend => ("suspend", WARN),
        Course::Resume => ("resume", GOOD),
        Course::Recover => ("recover", GOOD),
        Course::Finish => ("finish", GOOD),
        Course::Delete => ("delete", WARN),
        Course::Refused => ("refused", BAD),
        Course::Blocked => ("blocked", BAD),
    }
}

impl Outlook {
    /// For each resource of the namespace that has a job or a cluster of its own.
    pub fn all(inventory: &Inventory, namespace: &str, settings: &Settings) -> Result<BTreeMap<Id, Self>> {
        let forecasts = forecast(&inventory.dump(namespace)?, &settings.config, jiff::Timestamp::now());
        let id = |it: &Forecast| Id { namespace: namespace.into(), kind: it.kind.into(), name: it.name.clone() };
        let outlook = |forecast: Forecast| {
            let id = id(&forecast);
            let inspected = inventory.findings.get(&id).is_some_and(|it| matches!(it.report, Some(Ok(_))));
            (id, Self { inspected, ..forecast.into() })
        };
        Ok(forecasts.into_iter().map(outlook).collect())
    }

    pub fn refused() -> Self {
        Self { action: Course::Refused, ..Self::default() }
    }

    pub fn deleted(stops_running_job: bool, state_lost: bool) -> Self {
        Self { action: Course::Delete, stops_running_job, state_lost, is_pruned: true, ..Self::default() }
    }

    /// Only Flink can tell whether a script runs, and what becomes of a query's state.
    pub fn note_edited_script(&mut self) {
        let is_planned = self.inspection.as_ref().is_some_and(|it| it.request.graph.is_some());
        if is_planned && self.inspected {
            return;
        }
        match self.restore {
            None => {}
            Some(Restore::Empty) => self.is_script_unchecked = is_planned,
            Some(_) => self.assumptions.push(if is_planned { STATE_FITS_UNLESS_HELD } else { STATE_FITS }),
        }
    }

    pub fn starts_from(&self, wanted: &str) -> bool {
        matches!(&self.restore, Some(Restore::Path { path }) if path == wanted)
    }

    pub fn headline(&self) -> String {
        let (word, style) = word(self.action);
        paint(style, word) + &if self.state_lost { paint(BAD, ", STATE IS LOST") } else { String::new() }
    }

    /// What happens and from which state, as sentences.
    pub fn story(&self) -> String {
        let from = match &self.restore {
            None => String::new(),
            Some(Restore::Empty) => " with no state".into(),
            Some(Restore::NewSavepoint) => " from a new savepoint".into(),
            Some(Restore::LastCheckpoint) => " from its last checkpoint".into(),
            Some(Restore::Path { path }) => format!(" from {}", inline(path)),
        };
        let what = if self.restore.is_some() { "The job" } else { "The cluster" };
        let story = match self.action {
            Course::Nothing => "Nothing is stopped or started.".into(),
            Course::Start => format!("{what} starts{from}."),
            Course::Rescale => "It is rescaled in place, with no new cluster.".into(),
            Course::Restart => format!("{what} restarts{from}."),
            Course::Switch => format!("The other side starts{from}, and then takes over."),
            Course::Suspend => format!("The job stops, and will resume{from}."),
            Course::Resume => format!("The job resumes{from}."),
            Course::Recover => format!("{what} is down, and is started again{from}."),
            Course::Finish if from.is_empty() => "A change is already under way, and is finished.".into(),
            Course::Finish => format!("An upgrade is already under way, and is finished: the job goes on{from}."),
            Course::Delete if self.is_pruned && self.state_lost => {
                "It is deleted, and no job goes on from its state.".into()
            }
            Course::Delete if self.is_pruned => "It is deleted.".into(),
            Course::Delete => "Its deletion is already under way, and goes on.".into(),
            Course::Refused => "The spec is invalid, and is not applied. Whatever runs is left running.".into(),
            Course::Blocked if self.stops_running_job => "The job stops, and cannot start again without help.".into(),
            Course::Blocked => "The spec cannot be reached without help.".into(),
        };
        let state = match &self.restore {
            _ if self.action == Course::Start => "",
            Some(Restore::Empty) if self.state_lost => " The state that it has is lost.",
            Some(_) if self.drops_state => " Some of its state is dropped.",
            Some(_) if self.state_lost => " Any later state is lost.",
            Some(_) => " No state is lost.",
            _ => "",
        };
        story + state
    }

    /// What stands in the way, and what could not be seen.
    pub fn caveats(&self) -> Vec<String> {
        let obstacle = self.obstacle.iter().flat_map(|text| text.lines()).map(inline);
        let obstacle =
            obstacle.enumerate().map(|(n, line)| if n == 0 { format!("It will not be ready: {line}") } else { line });
        let is_clear = self.inspected && self.obstacle.is_none() && self.warnings.is_empty();
        let clear = is_clear.then(|| "An inspection found nothing in its way.".into());
        let warnings = self.warnings.iter().map(|warning| format!("{}.", inline(warning)));
        let assumptions = self.assumptions.iter().map(|assumption| format!("This assumes that {assumption}."));
        let queued = self.queued.iter().map(|why| format!("It would queue. {}.", inline(why).trim_end_matches('.')));
        let unchecked = self.is_script_unchecked.then(|| SCRIPT_UNCHECKED.to_owned());
        queued.chain(obstacle).chain(clear).chain(warnings).chain(assumptions).chain(unchecked).collect()
    }
}
