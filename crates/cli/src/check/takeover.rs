//! `kubectl weir takeover`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use weir_forecast::Course;

use super::ignored::{self, Ignored};
use super::inventory::Inventory;
use super::outlook::Outlook;
use super::predecessor::Predecessor;
use super::resource::Id;
use super::settings::{Prefer, Settings, SettingsArg};
use super::{CHANGE, count};
use crate::connection::Scope;
use crate::output::{self, BAD, BOLD, Format, GOOD, paint};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if no running job would restart, and with 3 if one would.")]
pub struct Args {
    /// Read the output of `kubectl get -o yaml` instead of a cluster; - is standard input
    #[arg(short, long = "filename", value_name = "DUMP", num_args = 1..)]
    files: Vec<PathBuf>,
    /// Print for programs instead
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    settings: SettingsArg,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    id: Id,
    #[serde(flatten)]
    outlook: Outlook,
    /// Where the spec differs from the one last acted on.
    pending: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Takeover {
    restarts: usize,
    resources: Vec<Entry>,
    ignored_settings: BTreeSet<Ignored>,
    apache_operator: Predecessor,
    settings: BTreeSet<String>,
    /// The one namespace that was looked at.
    namespace: Option<String>,
}

pub async fn run(args: &Args) -> Result<ExitCode> {
    let given = args.settings.read()?;
    let (inventory, only) = survey(args).await?;
    let (mut resources, mut ignored_settings, mut sources) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let namespaces = only.as_deref().map_or_else(|| inventory.namespaces(), |only| [only].into());
    for namespace in namespaces {
        let settings = given.clone().map_or_else(|| Settings::find(&inventory, namespace, Prefer::Apache), Ok)?;
        for (id, outlook) in Outlook::all(&inventory, namespace, &settings)? {
            ignored_settings.extend(ignored::in_resource(&id, &inventory.objects, &settings));
            resources.push(Entry { id, pending: outlook.fields.clone(), outlook });
        }
        ignored_settings.extend(ignored::in_operator(&settings));
        sources.insert(settings.source);
    }

    let restarts = resources.iter().filter(|entry| entry.outlook.stops_running_job).count();
    let apache_operator = Predecessor::find(&inventory);
    let takeover =
        Takeover { restarts, resources, ignored_settings, apache_operator, settings: sources, namespace: only };
    match args.output {
        Some(format) => format.print(&takeover)?,
        None => output::text(&takeover.describe())?,
    }
    Ok(if restarts == 0 { ExitCode::SUCCESS } else { CHANGE.into() })
}

/// What exists, and the namespace to keep to.
async fn survey(args: &Args) -> Result<(Inventory, Option<String>)> {
    let Scope { connection, all_namespaces } = &args.scope;
    if !args.files.is_empty() {
        let inventory = Inventory::from_files(&args.files, connection.namespace.as_deref().unwrap_or("default"))?;
        return Ok((inventory, connection.namespace.clone().filter(|_| !all_namespaces)));
    }
    let (client, mut inventory) = (connection.client().await?, Inventory::default());
    let only = args.scope.namespace(&client);
    inventory.read_resources(&client, only).await?;
    inventory.read_settings(&client, &[&client.namespace]).await?;
    inventory.read_operators(&client).await?;
    Ok((inventory, only.map(Into::into)))
}

impl Takeover {
    fn describe(&self) -> String {
        let mut lines = Vec::new();
        for Entry { id, outlook, pending } in &self.resources {
            lines.push(format!("{}: {}", paint(BOLD, id), outlook.headline()));
            let mut details = Vec::new();
            if outlook.action != Course::Nothing {
                details.push(outlook.story());
                details.extend((!pending.is_empty()).then(|| format!("Not yet applied: {}", pending.join(", "))));
            }
            lines.extend(
                details.into_iter().chain(outlook.caveats()).map(|line| format!("  {}", output::inline(&line))),
            );
        }
        if self.resources.is_empty() {
            let place = self.namespace.as_ref().map(|it| format!(" in the namespace {it}; -A looks in all"));
            lines.push(format!("Found no Flink resource{}.", place.unwrap_or_default()));
        }

        lines.push(String::new());
        lines.extend(self.settings.iter().map(|source| format!("The operator's settings are from {source}.")));
        if self.ignored_settings.is_empty() {
            lines.push("Weir would ignore no setting that is in use.".into());
        }
        let mut source = "";
        for ignored in &self.ignored_settings {
            if std::mem::replace(&mut source, &ignored.source) != ignored.source {
                lines.push(format!("Weir would ignore, of {source}:"));
            }
            lines.push(output::inline(&format!("  {} {}", ignored.setting, ignored.reason)));
        }

        lines.push(String::new());
        lines.extend(self.apache_operator.describe());
        lines.push(String::new());
        lines.push(match self.restarts {
            0 => paint(GOOD, "No running job would restart."),
            some => paint(BAD, format_args!("{} would restart or stop.", count(some, "running job"))),
        });
        if self.resources.iter().any(|entry| entry.outlook.action == Course::Finish) {
            lines.push(
                "Finishing an upgrade that is already under way does not count: it is not Weir's restart.".into(),
            );
        }
        lines.join("\n") + "\n"
    }
}
