//! `kubectl weir plan`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use weir_core::config::OperatorConfig;
use weir_forecast::{Course, Findings};

use super::changes;
use super::entry::{Edit, Entry, describe};
use super::hazards::Surroundings;
use super::inspect;
use super::inventory::Inventory;
use super::outlook::Outlook;
use super::prune::Prune;
use super::resource::{self, Id, Objects};
use super::settings::{Prefer, Settings, SettingsArg};
use super::shared_ha;
use super::{CHANGE, STATE_LOSS};
use crate::connection::{Client, Connection};
use crate::manifest::{self, Manifest};
use crate::output::{self, Format};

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
    let surroundings = Surroundings::new(&inventory.objects, |id| by_id.contains_key(id));

    let (mut entries, mut sources) = (Vec::new(), BTreeSet::new());
    for (namespace, manifests) in &manifests {
        let settings = given.clone().map_or_else(|| Settings::find(&inventory, namespace, Prefer::Weir), Ok)?;
        let mut planned = changes::entries(&inventory, namespace, manifests, &settings, args.replace)?;
        if args.inspect {
            let client = args.connection.client().await?;
            let findings = inspect_edits(&client, &inventory.objects, &planned, &settings.config).await?;
            inventory.findings.extend(findings);
            planned = changes::entries(&inventory, namespace, manifests, &settings, args.replace)?;
        }
        changes::warn_of_neighbours(&mut planned, &by_id, &inventory.objects, &surroundings, &settings.config);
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

/// The findings of each edit that would disturb a job. One pod runs at a time.
async fn inspect_edits(
    client: &Client,
    objects: &Objects,
    entries: &[Entry],
    operator: &OperatorConfig,
) -> Result<BTreeMap<Id, Findings>> {
    let mut all = BTreeMap::new();
    let is_edited = |entry: &&Entry| matches!(entry.edit, Edit::Created | Edit::Changed);
    for Entry { id, outlook, .. } in entries.iter().filter(is_edited) {
        if matches!(outlook.action, Course::Nothing | Course::Refused) {
            continue;
        }
        let mut findings = inspect::ask_flink(client, objects, id).await;
        if let Some(inspection) = &outlook.inspection {
            output::note(format_args!("Inspecting {id}"));
            let uid = objects.get(id).and_then(|object| object["metadata"]["uid"].as_str());
            let report = inspect::run(client, operator, (id, uid), inspection).await;
            findings.report = Some(report.with_context(|| format!("cannot inspect {id}"))?);
        }
        all.insert(id.clone(), findings);
    }
    Ok(all)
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
