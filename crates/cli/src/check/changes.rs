//! What one namespace's manifests would change, and what would follow from that. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};
use weir_core::config::OperatorConfig;
use weir_forecast::Course;

use super::admission::{Admission, Finding, shape};
use super::apply::{applied, earlier_apply};
use super::entry::{Edit, Entry};
use super::hazards::{self, Hazard, Surroundings};
use super::inventory::Inventory;
use super::outlook::Outlook;
use super::resource::{Id, Objects};
use super::settings::Settings;
use super::{job, shared_ha};
use crate::diff;
use crate::kind::Kind;
use crate::manifest::Manifest;

const REPLACED: &str = "the fields that a manifest lacks are removed, since no earlier apply is on record";

/// Where it is unknown whether the fields that a manifest lacks would stay, a loss that their removal causes counts.
pub fn entries(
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
    let places = positions(&entries);
    for mut worse in replaced.into_iter().filter(|entry| entry.outlook.state_lost) {
        worse.outlook.assumptions.push(REPLACED);
        match places.get(&worse.id).map(|place| &mut entries[*place]) {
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
    let places = positions(&entries);
    for (id, outlook) in Outlook::all(&after, namespace, settings)? {
        let is_affected = otherwise
            .get(&id)
            .is_some_and(|otherwise| (otherwise.action, otherwise.state_lost) != (outlook.action, outlook.state_lost));
        match places.get(&id).map(|place| &mut entries[*place]) {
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

/// Where the first entry of each resource is. Manifests with no name share an id.
fn positions(entries: &[Entry]) -> BTreeMap<Id, usize> {
    let mut places = BTreeMap::new();
    for (place, entry) in entries.iter().enumerate() {
        places.entry(entry.id.clone()).or_insert(place);
    }
    places
}

/// Adds what shows only beside the resources that exist, in any namespace.
pub fn warn_of_neighbours(
    entries: &mut [Entry],
    manifests: &BTreeMap<Id, &Manifest>,
    objects: &Objects,
    surroundings: &Surroundings,
    operator: &OperatorConfig,
) {
    let names: BTreeSet<_> = entries.iter().map(|entry| entry.id.name.clone()).collect();
    let mut namesakes: BTreeMap<_, _> =
        objects.iter().filter(|(id, _)| names.contains(&id.name)).map(|(id, it)| (id, it.clone())).collect();
    for (id, manifest) in manifests.iter().filter(|(id, _)| names.contains(&id.name)) {
        namesakes.insert(id, applied(&manifest.object, objects.get(id), false));
    }
    let namesakes: Vec<_> = namesakes.iter().map(|(id, object)| (*id, object)).collect();
    let mut collisions = BTreeMap::<&Id, Vec<_>>::new();
    for (index, problem) in shared_ha::collisions(operator, &namesakes) {
        collisions.entry(namesakes[index].0).or_default().push(problem);
    }

    let after_apply = |id: &Id| match manifests.get(id) {
        Some(manifest) => Some(applied(&manifest.object, objects.get(id), false)),
        None => objects.get(id).cloned(),
    };
    for entry in entries.iter_mut().filter(|entry| entry.outlook.action != Course::Refused) {
        let Some(manifest) = manifests.get(&entry.id) else { continue };
        let own = collisions.get(&entry.id).into_iter().flatten();
        let mut found: Vec<_> = own.map(|it| Hazard { problem: it.clone(), loses_state: false }).collect();
        if entry.edit == Edit::Created {
            let (id, new) = (&entry.id, &manifest.object);
            let config = || match new["spec"]["deploymentName"].as_str() {
                Some(cluster) => {
                    let cluster = id.beside(Kind::Deployment.as_str(), cluster);
                    job::session_config(operator, &id.namespace, new, after_apply(&cluster))
                }
                None => job::config(operator, &id.namespace, new),
            };
            found.extend(surroundings.of_creation(id, new, config));
        }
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
