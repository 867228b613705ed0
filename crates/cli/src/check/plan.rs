//! `kubectl weir plan`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use weir_core::config::OperatorConfig;
use weir_forecast::Course;

use super::admission::{Admission, Finding, shape};
use super::apply::{applied, earlier_apply};
use super::entry::{Edit, Entry, describe};
use super::hazards::{self, Hazard, Surroundings};
use super::inspect;
use super::inventory::Inventory;
use super::outlook::Outlook;
use super::prune::Prune;
use super::resource::{self, Id, Objects};
use super::settings::{Prefer, Settings, SettingsArg};
use super::shared_ha;
use super::{CHANGE, STATE_LOSS};
use crate::connection::{Client, Connection};
use crate::diff;
use crate::manifest::{self, Manifest};
use crate::output::{self, Format};

const REPLACED: &str = "the fields that a manifest lacks are removed, since no earlier apply is on record";

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files of manifests, folders of them, or - for standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// Compare with the output of `kubectl get -o yaml` instead of a cluster
    #[arg(long, value_name = "DUMP", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Run the pod that the operator would run to check each upgrade, and take what it finds into account
    #[arg(long, conflicts_with = "against")]
    inspect: bool,
    /// Take each manifest for the whole spec, as `kubectl replace` does
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    prune: Prune,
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

pub async fn run(args: &Args) -> Result<ExitCode> {
    let mut manifests = Vec::new();
    for path in &args.files {
        let (flinks, others): (Vec<_>, Vec<_>) = manifest::read(path)?.into_iter().partition(Manifest::is_flinks);
        manifests.extend(flinks);
        others.iter().for_each(Manifest::warn_of_repeats);
    }
    let given = args.settings.read()?;
    let (mut inventory, manifests) = survey(args, &manifests, given.is_none()).await?;

    let placed =
        manifests.iter().flat_map(|(namespace, all)| all.iter().map(|it| (Id::of(&it.object, namespace), *it)));
    let by_id: BTreeMap<_, _> = placed.collect();

    let (mut entries, mut sources) = (Vec::new(), BTreeSet::new());
    for (namespace, manifests) in &manifests {
        let settings = given.clone().map_or_else(|| Settings::find(&inventory, namespace, Prefer::Weir), Ok)?;
        let mut planned = plan_warily(&inventory, namespace, manifests, &settings, args.replace)?;
        if args.inspect {
            find_out(&args.connection.client().await?, &mut inventory, &planned, &settings.config).await?;
            planned = plan_warily(&inventory, namespace, manifests, &settings, args.replace)?;
        }
        weigh_against_others(&mut planned, &by_id, &inventory.objects, &settings.config);
        let pruned = args.prune.entries(&inventory.objects, namespace, |id| by_id.contains_key(id));
        let pruned_ids: BTreeSet<Id> = pruned.iter().map(|entry| entry.id.clone()).collect();
        planned.retain(|entry| !pruned_ids.contains(&entry.id));
        entries.extend(planned.into_iter().chain(pruned));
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

/// Adds the findings of each edit that would disturb a job. One pod runs at a time.
async fn find_out(
    client: &Client,
    inventory: &mut Inventory,
    entries: &[Entry],
    operator: &OperatorConfig,
) -> Result<()> {
    let is_edited = |entry: &&Entry| matches!(entry.edit, Edit::Created | Edit::Changed);
    for Entry { id, outlook, .. } in entries.iter().filter(is_edited) {
        if matches!(outlook.action, Course::Nothing | Course::Refused) {
            continue;
        }
        let mut findings = inspect::ask_flink(client, &inventory.objects, id).await;
        if let Some(inspection) = &outlook.inspection {
            output::note(format_args!("Inspecting {id}"));
            let uid = inventory.objects.get(id).and_then(|object| object["metadata"]["uid"].as_str());
            let report = inspect::run(client, operator, (id, uid), inspection).await;
            findings.report = Some(report.with_context(|| format!("cannot inspect {id}"))?);
        }
        inventory.findings.insert(id.clone(), findings);
    }
    Ok(())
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
    // Only a new resource, or a new place for its high-availability data, can clash with another namespace's.
    let is_new = |namespace: &str, manifest: &Manifest| {
        let id = Id::of(&manifest.object, namespace);
        inventory.objects.get(&id).is_none_or(|old| shared_ha::moves(&id, old, &manifest.object))
    };
    if placed.iter().any(|(namespace, all)| all.iter().any(|manifest| is_new(namespace, manifest))) {
        inventory.read_jobs_everywhere(&client).await?;
    }
    if needs_settings && !namespaces.is_empty() {
        inventory.read_settings(&client, &namespaces).await?;
    }
    Ok((inventory, placed))
}

fn place<'a>(manifests: &'a [Manifest], chosen: Option<&str>, fallback: Option<&str>) -> Result<ByNamespace<'a>> {
    let (mut placed, mut first) = (ByNamespace::new(), BTreeMap::new());
    // It can be pruned although none of the manifests is for it.
    placed.extend(chosen.map(|namespace| (namespace.into(), Vec::new())));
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
    let mut after = before.only(namespace);
    let mut around = after.objects.clone();
    around.extend(manifests.iter().map(|manifest| (id(manifest), merge(manifest))));
    let admission = Admission { operator: &settings.config, around: &around, is_complete: true };

    let mut entries = Vec::new();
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
        let (findings, is_notable) = (Finding::all(manifest, report), !manifest.repeats().is_empty());
        entries.push(Entry { id, edit, changes, kept, outlook, findings, is_notable });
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
            None if is_affected => entries.push(Entry::without_manifest(id, Edit::Affected, outlook)),
            None => {}
        }
    }
    // The first entries are the manifests', in their order.
    for (entry, manifest) in entries.iter_mut().zip(manifests) {
        if entry.changes.iter().any(|change| !change.lines.is_empty()) {
            entry.outlook.note_edited_script();
        }
        if let Some((old, new)) = before.objects.get(&entry.id).zip(after.objects.get(&entry.id)) {
            hazards::of_edit(old, new, &entry.outlook).into_iter().for_each(|hazard| warn(entry, manifest, hazard));
        }
    }
    Ok(entries)
}

/// Adds what shows only beside the resources that exist, in any namespace.
fn weigh_against_others(
    entries: &mut [Entry],
    manifests: &BTreeMap<Id, &Manifest>,
    objects: &Objects,
    operator: &OperatorConfig,
) {
    let names: BTreeSet<_> = entries.iter().map(|entry| entry.id.name.clone()).collect();
    let mut namesakes: BTreeMap<_, _> =
        objects.iter().filter(|(id, _)| names.contains(&id.name)).map(|(id, it)| (id, it.clone())).collect();
    for (id, manifest) in manifests.iter().filter(|(id, _)| names.contains(&id.name)) {
        namesakes.insert(id, applied(&manifest.object, objects.get(id), false));
    }
    let namesakes: Vec<_> = namesakes.iter().map(|(id, object)| (*id, object)).collect();
    let collisions = shared_ha::collisions(operator, &namesakes);

    let surroundings = Surroundings { objects, has_manifest: &|id| manifests.contains_key(id) };
    for entry in entries.iter_mut().filter(|entry| entry.outlook.action != Course::Refused) {
        let Some(manifest) = manifests.get(&entry.id) else { continue };
        let own = collisions.iter().filter(|(index, _)| *namesakes[*index].0 == entry.id);
        let mut found: Vec<_> = own.map(|(_, it)| Hazard { problem: it.clone(), loses_state: false }).collect();
        found.extend(
            (entry.edit == Edit::Created).then(|| surroundings.of_creation(&entry.id, &manifest.object)).flatten(),
        );
        found.into_iter().for_each(|hazard| warn(entry, manifest, hazard));
    }
}

fn warn(entry: &mut Entry, manifest: &Manifest, hazard: Hazard) {
    entry.findings.push(Finding::warning(manifest, hazard.problem));
    entry.outlook.state_lost |= hazard.loses_state;
    entry.is_notable = true;
}

fn kept(manifest: &Value, merged: &Value) -> Vec<String> {
    let extra = diff::between(&json!({ "spec": manifest["spec"] }), &json!({ "spec": merged["spec"] }));
    extra.into_iter().filter(|extra| extra.from.is_null()).map(|extra| extra.field).collect()
}
