//! The CPU, memory and storage of one role's pods.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use weir_api::{ComponentSpec, FlinkDeploymentSpec, Resource};

use super::Report;
use super::report::excerpt;
use crate::config::{MemorySize, parse_quantity};

const A_SIZE: &str = "a size above zero, such as 2Gi or 2048Mi";
const A_QUANTITY: &str = "a Kubernetes quantity of 0 or more, such as 10Gi";

/// What a spec says about the size of Flink's process.
pub(super) enum SpecMemory {
    Unset,
    /// Already refused.
    Invalid,
    Set {
        field: String,
        size: MemorySize,
    },
}

/// Warns of fields that still work, but have a successor. Nearly every older manifest has them, so say it only once.
pub fn deprecated_fields(report: &mut Report, spec: &FlinkDeploymentSpec) {
    for (role, pods) in [("spec.jobManager", &spec.job_manager), ("spec.taskManager", &spec.task_manager)] {
        if pods.as_ref().is_some_and(|pods| pods.resource.is_some() && pods.resources.is_none()) {
            report.warn(format!("{role}.resource"), "is deprecated; use resources.requests, as in a container");
        }
    }
}

pub(super) fn check(report: &mut Report, role: &str, pods: Option<&ComponentSpec>) -> SpecMemory {
    let Some(pods) = pods else { return SpecMemory::Unset };
    let none = BTreeMap::new();
    let requests = pods.resources.as_ref().and_then(|given| given.requests.as_ref()).unwrap_or(&none);
    let limits = pods.resources.as_ref().and_then(|given| given.limits.as_ref()).unwrap_or(&none);
    let replaced = !requests.is_empty() || !limits.is_empty();
    let older = pods.resource.as_ref().map(|resource| older_form(report, role, resource, replaced));
    if !replaced {
        return older.unwrap_or(SpecMemory::Unset);
    }

    let mut read = |side: &str, given: &BTreeMap<String, Quantity>| -> BTreeMap<String, (String, Option<f64>)> {
        let entries = given.iter().map(|(name, Quantity(text))| {
            let field = format!("{role}.resources.{side}.{}", excerpt(name));
            let amount = amount(report, &field, name, text);
            (name.clone(), (field, amount))
        });
        entries.collect()
    };
    let (mut requested, mut limited) = (read("requests", requests), read("limits", limits));
    for name in ["cpu", "memory"] {
        if let (Some((field, Some(request))), Some((_, Some(limit)))) = (requested.get(name), limited.get(name))
            && request > limit
        {
            let (request, limit) = (excerpt(&requests[name].0), excerpt(&limits[name].0));
            report.refuse(field, format!("{request} is above the limit of {limit}; lower it, or raise the limit"));
        }
    }
    match requested.remove("memory").or_else(|| limited.remove("memory")) {
        None => SpecMemory::Unset,
        Some((_, None)) => SpecMemory::Invalid,
        Some((field, Some(bytes))) => SpecMemory::Set { field, size: MemorySize(bytes as u64) },
    }
}

/// One request or limit, in cores, bytes or units.
fn amount(report: &mut Report, field: &str, name: &str, text: &str) -> Option<f64> {
    let quantity = parse_quantity(text);
    let (amount, expected) = match name {
        "memory" => (MemorySize::parse_spec(text).map(|size| size.bytes() as f64).filter(|n| *n > 0.0), A_SIZE),
        "cpu" => (quantity.filter(|cores| *cores > 0.0), "a number of cores above zero, such as 2 or 500m"),
        _ => (quantity.filter(|amount| *amount >= 0.0), A_QUANTITY),
    };
    match (amount, quantity) {
        (None, _) => refuse(report, field.into(), text, expected),
        // `2048m` is Flink's idiom, and nobody means thousandths of a byte by it.
        (Some(ours), Some(theirs)) if (ours - theirs).abs() >= 1.0 && !text.ends_with('m') => {
            let (text, size) = (excerpt(text), MemorySize(ours as u64).mebibytes());
            let meaning = format!("{text} is read in Flink's binary units, as {size}Mi, and not as Kubernetes would");
            report.warn(field, format!("{meaning}; write Mi or Gi"));
        }
        _ => {}
    }
    amount
}

fn older_form(report: &mut Report, role: &str, resource: &Resource, replaced: bool) -> SpecMemory {
    let field = |name: &str| format!("{role}.resource.{name}");
    if replaced && *resource != Resource::default() {
        report.ignore(format!("{role}.resource"), format!("is ignored, because {role}.resources is set; remove it"));
    }
    match resource.cpu.filter(|_| !replaced) {
        Some(cores) if cores < 0.0 => report.refuse(field("cpu"), format!("is {cores}; use a number above zero")),
        Some(0.0) => report.warn(field("cpu"), "is 0, which reserves no CPU; use a number above zero"),
        _ => {}
    }
    if let Some(text) = &resource.ephemeral_storage
        && !parse_quantity(text).is_some_and(|bytes| bytes >= 0.0 || replaced)
    {
        refuse(report, field("ephemeralStorage"), text, A_QUANTITY);
    }
    let Some(text) = &resource.memory else { return SpecMemory::Unset };
    let Some(size) = MemorySize::parse_spec(text) else {
        refuse(report, field("memory"), text, A_SIZE);
        return SpecMemory::Invalid;
    };
    SpecMemory::Set { field: field("memory"), size }
}

fn refuse(report: &mut Report, field: String, text: &str, expected: &str) {
    report.refuse(field, format!("is {:?}; use {expected}", excerpt(text)));
}
