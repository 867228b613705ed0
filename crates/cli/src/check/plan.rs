//! `kubectl weir plan`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use weir_forecast::Course;

use super::admission::{Admission, Finding, shape};
use super::apply::{applied, earlier_apply};
use super::diff::{self, Difference};
use super::inventory::Inventory;
use super::outlook::Outlook;
use super::resource::{self, Id};
use super::settings::{Prefer, Settings, SettingsArg};
use super::{CHANGE, STATE_LOSS, count};
use crate::connection::Connection;
use crate::manifest::{self, Manifest};
use crate::output::{self, BOLD, Format, paint};

const REPLACED: &str = "the fields that a manifest lacks are removed, since no earlier apply is on record";

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files of manifests, folders of them, or - for standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// Compare with the output of `kubectl get -o yaml` instead of a cluster
    #[arg(long, value_name = "DUMP", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Take each manifest for the whole spec, as `kubectl replace` does
    #[arg(long)]
    replace: bool,
    /// Exit with 0 for no change, 3 for a change, and 4 if state is lost
    #[arg(long)]
    exit_code: bool,
    /// Print for programs instead
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    settings: SettingsArg,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Edit {
    Unchanged,
    Created,
    Changed,
    /// It is not edited itself, but its session cluster is.
    Affected,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    id: Id,
    edit: Edit,
    changes: Vec<Difference>,
    /// The fields of the spec that stay, although the manifest lacks them.
    kept: Vec<String>,
    #[serde(flatten)]
    outlook: Outlook,
    findings: Vec<Finding>,
    /// A repeated key may be why an edit changes nothing.
    #[serde(skip)]
    has_repeats: bool,
}

pub async fn run(args: &Args) -> Result<ExitCode> {
    let mut manifests = Vec::new();
    for path in &args.files {
        let (flinks, others): (Vec<_>, Vec<_>) = manifest::read(path)?.into_iter().partition(Manifest::is_flinks);
        manifests.extend(flinks);
        others.iter().for_each(Manifest::warn_of_repeats);
    }
    let given = args.settings.read()?;
    let (inventory, manifests) = survey(args, &manifests, given.is_none()).await?;

    let (mut entries, mut sources) = (Vec::new(), BTreeSet::new());
    for (namespace, manifests) in manifests {
        let settings = given.clone().map_or_else(|| Settings::find(&inventory, &namespace, Prefer::Weir), Ok)?;
        entries.extend(plan_warily(&inventory, &namespace, &manifests, &settings, args.replace)?);
        sources.insert(settings.source);
    }
    match args.output {
        Some(format) => format.print(&json!({ "resources": entries, "settings": sources }))?,
        None => output::text(&describe(&entries, &sources))?,
    }

    let any = |test: fn(&Outlook) -> bool| entries.iter().any(|it| it.edit != Edit::Unchanged && test(&it.outlook));
    Ok(match args.exit_code {
        _ if any(|it| it.action == Course::Refused) => ExitCode::FAILURE,
        true if any(|it| it.state_lost) => STATE_LOSS.into(),
        _ if any(|it| it.action == Course::Blocked) => ExitCode::FAILURE,
        true if any(|_| true) => CHANGE.into(),
        _ => ExitCode::SUCCESS,
    })
}

type ByNamespace<'a> = BTreeMap<String, Vec<&'a Manifest>>;

/// What exists, and where each manifest goes.
async fn survey<'a>(
    args: &Args,
    manifests: &'a [Manifest],
    needs_settings: bool,
) -> Result<(Inventory, ByNamespace<'a>)> {
    let chosen = args.connection.namespace.as_deref();
    if !args.against.is_empty() {
        let inventory = Inventory::from_files(&args.against, chosen.unwrap_or("default"))?;
        let present = Vec::from_iter(inventory.namespaces());
        let fallback = match present[..] {
            [] => Some("default"),
            [only] => Some(only),
            _ => None,
        };
        let placed = place(manifests, chosen, fallback)?;
        return Ok((inventory, placed));
    }
    let client =
        args.connection.client().await.context("cannot compare with a cluster; --against takes a dump instead")?;
    let (mut inventory, placed) = (Inventory::default(), place(manifests, chosen, Some(&client.namespace))?);
    let namespaces: Vec<_> = placed.keys().map(String::as_str).collect();
    for namespace in &namespaces {
        inventory.read_resources(&client, Some(namespace)).await?;
    }
    if needs_settings && !namespaces.is_empty() {
        inventory.read_settings(&client, &namespaces).await?;
    }
    Ok((inventory, placed))
}

fn place<'a>(manifests: &'a [Manifest], chosen: Option<&str>, fallback: Option<&str>) -> Result<ByNamespace<'a>> {
    let (mut placed, mut first) = (ByNamespace::new(), BTreeMap::new());
    for manifest in manifests {
        let at = manifest.locate("metadata.namespace");
        let Some(namespace) = resource::namespace(&manifest.object).or(chosen).or(fallback) else {
            bail!("{at}: this manifest names no namespace, and the dump has several; choose one with -n");
        };
        ensure!(chosen.is_none_or(|chosen| chosen == namespace), "{at}: the namespace is {namespace}, not that of -n");
        if let Err(why) = crate::connection::name(namespace) {
            bail!("{at}: metadata.namespace: {why}");
        }
        let id = Id::of(&manifest.object, namespace);
        if let Some(earlier) = first.insert(id.clone(), manifest.locate("")).filter(|_| !id.name.is_empty()) {
            bail!("{}: {id} is also at {earlier}; give only one of the two", manifest.locate(""));
        }
        placed.entry(namespace.into()).or_default().push(manifest);
    }
    Ok(placed)
}

/// Where it is unknown whether the fields that a manifest lacks would stay, a loss that their removal causes counts.
fn plan_warily(
    before: &Inventory,
    namespace: &str,
    manifests: &[&Manifest],
    settings: &Settings,
    replace: bool,
) -> Result<Vec<Entry>> {
    let mut entries = plan(before, namespace, manifests, settings, |_| replace)?;
    let is_unknown = |id: &Id| before.objects.get(id).is_some_and(|old| earlier_apply(old).is_none());
    let doubtful = entries.iter().filter(|entry| !entry.kept.is_empty() && is_unknown(&entry.id));
    let doubtful: BTreeSet<Id> = doubtful.map(|entry| entry.id.clone()).collect();
    if doubtful.is_empty() {
        return Ok(entries);
    }
    let replaced = plan(before, namespace, manifests, settings, |id| replace || doubtful.contains(id))?;
    for mut worse in replaced.into_iter().filter(|entry| entry.outlook.state_lost) {
        worse.outlook.assumptions.push(REPLACED);
        match entries.iter_mut().find(|entry| entry.id == worse.id) {
            Some(entry) if entry.outlook.state_lost || entry.outlook.action == Course::Refused => {}
            Some(entry) => *entry = worse,
            None => entries.push(worse),
        }
    }
    Ok(entries)
}

/// `replaces` says of a resource whether its manifest is the whole spec.
fn plan(
    before: &Inventory,
    namespace: &str,
    manifests: &[&Manifest],
    settings: &Settings,
    replaces: impl Fn(&Id) -> bool,
) -> Result<Vec<Entry>> {
    let id = |manifest: &Manifest| Id::of(&manifest.object, namespace);
    let merge =
        |manifest: &Manifest| applied(&manifest.object, before.objects.get(&id(manifest)), replaces(&id(manifest)));
    let mut around = before.objects.clone();
    around.extend(manifests.iter().map(|manifest| (id(manifest), merge(manifest))));
    let admission = Admission { operator: &settings.config, around: &around, is_complete: true };

    let (mut after, mut entries) = (before.clone(), Vec::new());
    for manifest in manifests {
        let (id, new) = (id(manifest), merge(manifest));
        let old = before.objects.get(&id);
        let (mut report, is_readable) = shape(manifest);
        if is_readable {
            let judged = admission.review(&id, &new, old);
            report.errors.extend(judged.errors);
            report.warnings.extend(judged.warnings);
        }
        let changes = old.map(|old| diff::between(old, &new)).unwrap_or_default();
        let edit = match old {
            None => Edit::Created,
            Some(_) if changes.is_empty() && report.is_valid() => Edit::Unchanged,
            Some(_) => Edit::Changed,
        };
        let kept = kept(&manifest.object, &new);
        let outlook = if report.is_valid() { Outlook::default() } else { Outlook::refused() };
        if report.is_valid() {
            after.objects.insert(id.clone(), new);
        }
        let (findings, has_repeats) = (Finding::all(manifest, report), !manifest.repeats().is_empty());
        entries.push(Entry { id, edit, changes, kept, outlook, findings, has_repeats });
    }

    let otherwise = Outlook::all(before, namespace, settings)?;
    for (id, outlook) in Outlook::all(&after, namespace, settings)? {
        let is_affected = otherwise
            .get(&id)
            .is_some_and(|otherwise| (otherwise.action, otherwise.state_lost) != (outlook.action, outlook.state_lost));
        match entries.iter_mut().find(|entry| entry.id == id) {
            Some(entry) if entry.outlook.action == Course::Refused => {}
            Some(entry) if entry.edit == Edit::Unchanged && is_affected => {
                (entry.edit, entry.outlook) = (Edit::Affected, outlook)
            }
            Some(entry) => entry.outlook = outlook,
            None if is_affected => {
                let (changes, kept, findings, has_repeats) = Default::default();
                entries.push(Entry { id, edit: Edit::Affected, changes, kept, outlook, findings, has_repeats });
            }
            None => {}
        }
    }
    Ok(entries)
}

fn kept(manifest: &Value, merged: &Value) -> Vec<String> {
    let extra = diff::between(&json!({ "spec": manifest["spec"] }), &json!({ "spec": merged["spec"] }));
    extra.into_iter().filter(|extra| extra.from.is_null()).map(|extra| extra.field).collect()
}

fn describe(entries: &[Entry], sources: &BTreeSet<String>) -> String {
    let mut lines = Vec::new();
    let is_idle = |entry: &Entry| entry.edit == Edit::Unchanged && entry.outlook.action == Course::Nothing;
    for entry in entries.iter().filter(|entry| !is_idle(entry) || !entry.kept.is_empty() || entry.has_repeats) {
        let edit = match entry.edit {
            Edit::Unchanged => " (unchanged)",
            Edit::Created => " (new)",
            Edit::Changed => "",
            Edit::Affected => " (through its cluster)",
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
