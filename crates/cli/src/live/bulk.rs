//! Doing one thing to many resources: list them, ask, act on each, and say how each fared.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::selection::Selection;
use super::words;
use super::workload::Workload;
use super::writing::{DryRun, Effect, Writing};
use crate::connection::Client;
use crate::kind::Kind;
use crate::output::{self, BAD, GOOD, inline, paint};

pub trait Operation {
    /// What is needed to wait for it.
    type Begun;

    /// Completes "... these 3?".
    fn verb(&self) -> &'static str;

    /// Why it makes no sense for this resource, which is then no failure.
    fn skips(&self, workload: &Workload) -> Option<&'static str>;

    async fn begin(&self, client: &Client, of: Workload, dry_run: Option<DryRun>) -> Result<(Effect, Self::Begun)>;

    /// Waits if the user asked to. What it returns is a better account than the effect's.
    async fn finish(&self, client: &Client, begun: Self::Begun) -> Result<Option<String>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
enum Outcome {
    Planned,
    Done,
    Unchanged,
    Skipped,
    Failed,
}

#[derive(Serialize)]
struct Row {
    kind: Kind,
    namespace: String,
    name: String,
    outcome: Outcome,
    message: String,
    warnings: Vec<String>,
}

pub async fn run(client: &Client, selection: &Selection, writing: &Writing, operation: &impl Operation) -> Result<()> {
    let workloads = selection.list(client).await?;
    let place = selection.scope.namespace(client).map(|namespace| format!(" in namespace {namespace}"));
    ensure!(!workloads.is_empty(), "no Flink resource{} matches", place.unwrap_or_default());

    let mut rows = Vec::new();
    for workload in &workloads {
        rows.push(begin(client, workload, operation, Some(writing.dry_run.unwrap_or(DryRun::Client))).await.0);
    }
    let planned = rows.iter().filter(|row| row.outcome == Outcome::Planned).count();
    if writing.dry_run.is_none() && planned > 0 {
        output::note(table(&rows));
        ensure!(selection.yes || is_confirmed(operation.verb(), planned)?, "nothing has been changed");
        act(client, &workloads, &mut rows, operation).await;
    }

    match writing.output {
        Some(format) => format.print(&json!({ "items": rows }))?,
        None => output::text(&table(&rows))?,
    }
    let failed = rows.iter().filter(|row| row.outcome == Outcome::Failed).count();
    ensure!(failed == 0, "cannot {} {failed} of {}", operation.verb(), rows.len());
    Ok(())
}

/// Every request is made before any is waited for, and one failure stops no other.
async fn act(client: &Client, workloads: &[Workload], rows: &mut [Row], operation: &impl Operation) {
    let mut under_way = Vec::new();
    for (workload, row) in workloads.iter().zip(rows).filter(|(_, row)| row.outcome == Outcome::Planned) {
        let begun;
        (*row, begun) = begin(client, workload, operation, None).await;
        under_way.extend(begun.map(|begun| (row, begun)));
    }
    for (row, begun) in under_way {
        match operation.finish(&client.in_namespace(&row.namespace), begun).await {
            Ok(account) => account.into_iter().for_each(|account| row.message = account),
            Err(error) => (row.outcome, row.message) = (Outcome::Failed, format!("{error:#}")),
        }
    }
}

async fn begin<O: Operation>(
    client: &Client,
    workload: &Workload,
    operation: &O,
    dry_run: Option<DryRun>,
) -> (Row, Option<O::Begun>) {
    let row = |outcome, message, warnings| {
        let (namespace, name) = (workload.namespace().into(), workload.name().into());
        Row { kind: workload.kind(), namespace, name, outcome, message, warnings }
    };
    let deleted = workload.meta().deletion_timestamp.as_ref().map(|_| "it is being deleted");
    if let Some(why) = deleted.or_else(|| operation.skips(workload)) {
        return (row(Outcome::Skipped, why.into(), Vec::new()), None);
    }
    match operation.begin(&client.in_namespace(workload.namespace()), workload.clone(), dry_run).await {
        Ok((Effect { is_change: false, message, warnings }, _)) => (row(Outcome::Unchanged, message, warnings), None),
        Ok((Effect { message, warnings, .. }, begun)) => {
            (row(if dry_run.is_some() { Outcome::Planned } else { Outcome::Done }, message, warnings), Some(begun))
        }
        Err(error) => (row(Outcome::Failed, format!("{error:#}"), Vec::new()), None),
    }
}

/// A script is not asked, as with kubectl.
fn is_confirmed(verb: &str, count: usize) -> Result<bool> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(true);
    }
    output::note(format_args!("Go ahead and {verb} the {count} marked Planned? [y/N]"));
    let answer = stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn table(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let style = [(Outcome::Done, GOOD), (Outcome::Failed, BAD)].into_iter().find(|(it, _)| *it == row.outcome);
        let outcome = paint(style.map(|(_, style)| style).unwrap_or_default(), format_args!("{:?}", row.outcome));
        let warnings = row.warnings.iter().map(|warning| format!(" (warning: {})", words::line(warning)));
        let message = inline(&row.message) + &warnings.collect::<String>();
        vec![row.namespace.clone(), format!("{}/{}", row.kind.short(), row.name), outcome, message]
    };
    let header = ["NAMESPACE", "NAME", "OUTCOME", "MESSAGE"].map(Into::into).into();
    output::table([header].into_iter().chain(rows.iter().map(line)))
}
