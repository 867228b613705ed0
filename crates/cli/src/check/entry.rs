//! What `plan` says of each resource, and its text.

use std::collections::BTreeSet;

use serde::Serialize;
use weir_forecast::Course;

use super::admission::Finding;
use super::count;
use super::outlook::Outlook;
use super::resource::Id;
use crate::diff::Difference;
use crate::output::{self, BOLD, paint};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Edit {
    Unchanged,
    Created,
    Changed,
    /// It is not edited itself, but its session cluster is.
    Affected,
    /// It has no manifest, and is pruned.
    Removed,
}

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub id: Id,
    pub edit: Edit,
    pub changes: Vec<Difference>,
    /// The fields of the spec that stay, although the manifest lacks them.
    pub kept: Vec<String>,
    #[serde(flatten)]
    pub outlook: Outlook,
    pub findings: Vec<Finding>,
    /// It is shown even if nothing changes, as when a repeated key may be why nothing does.
    #[serde(skip)]
    pub is_notable: bool,
}

impl Entry {
    pub fn without_manifest(id: Id, edit: Edit, outlook: Outlook) -> Self {
        Self { id, edit, changes: Vec::new(), kept: Vec::new(), outlook, findings: Vec::new(), is_notable: false }
    }
}

pub fn describe(entries: &[Entry], sources: &BTreeSet<String>) -> String {
    let mut lines = Vec::new();
    let is_idle = |entry: &Entry| entry.edit == Edit::Unchanged && entry.outlook.action == Course::Nothing;
    for entry in entries.iter().filter(|entry| !is_idle(entry) || !entry.kept.is_empty() || entry.is_notable) {
        let edit = match entry.edit {
            Edit::Unchanged => " (unchanged)",
            Edit::Created => " (new)",
            Edit::Changed => "",
            Edit::Affected => " (through its cluster)",
            Edit::Removed => " (has no manifest)",
        };
        lines.push(format!("{}{edit}: {}", paint(BOLD, &entry.id), entry.outlook.headline()));
        lines.extend(entry.changes.iter().map(|change| format!("  {change}")));
        if !entry.kept.is_empty() {
            lines.push(format!(
                "  Not in the manifest, but kept unless it replaces the spec: {}",
                output::inline(&entry.kept.join(", "))
            ));
        }
        lines.extend(entry.findings.iter().map(|finding| format!("  {finding}")));
        lines
            .extend([entry.outlook.story()].into_iter().chain(entry.outlook.caveats()).map(|line| format!("  {line}")));
        lines.push(String::new());
    }

    let edited = || entries.iter().filter(|entry| entry.edit != Edit::Unchanged);
    let number = |test: fn(&Outlook) -> bool| edited().filter(|entry| test(&entry.outlook)).count();
    let failing = number(|it| matches!(it.action, Course::Refused | Course::Blocked));
    lines.push(match edited().count() {
        _ if entries.is_empty() => "Found no Flink resource to plan.".into(),
        0 => format!("No change to {}.", count(entries.len(), "resource")),
        changed => format!(
            "{changed} of {} to change: {} to stop, {} to lose state, {failing} refused or blocked.",
            count(entries.len(), "resource"),
            number(|it| it.stops_running_job),
            number(|it| it.state_lost),
        ),
    });
    lines.extend(sources.iter().map(|source| format!("The operator's settings are from {source}.")));
    lines.join("\n") + "\n"
}
