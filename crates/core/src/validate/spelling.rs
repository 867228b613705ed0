//! At most one warning for each of a resource's settings, mostly about keys that would be ignored.

use std::fmt;

use super::check::Check;
use super::credentials;
use crate::config::autoscaler;
use crate::config::settings::{self, PREFIX, Scope};

/// Families of keys that only the operator's files can set.
const OPERATOR_ONLY: [&str; 3] = ["default-configuration.", "metrics.", "plugins."];
const MISPLACED: &str = "has no effect in a resource; move it to the operator's configuration";
pub(super) const BLUE_GREEN_ONLY: &str =
    "has no effect here; it belongs in a FlinkBlueGreenDeployment's spec.configuration";
/// The API server cuts warnings off at 4 KiB anyway, and suggestions are not free.
const MAX_WARNINGS: usize = 20;
const MAX_COMPARED: usize = 150;
const SUCCESSORS: [(&str, &str); 3] = [
    ("target.utilization", "utilization.target"),
    ("target.utilization.boundary", "utilization.min and utilization.max"),
    ("scaling.key-group.partitions.adjust.mode", "scaling.parallelism-alignment.mode"),
];

/// What is wrong with a key, as the rest of a sentence that starts with it.
#[derive(Debug)]
pub enum Concern {
    Ignored(String),
    /// The key works, but should go.
    Discouraged(String),
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Ignored(message) | Self::Discouraged(message)) = self;
        f.write_str(message)
    }
}

pub(super) fn check(check: &mut Check) {
    let own = check.own.clone();
    let found = own.iter().filter_map(|(key, value)| Some((key, concern(key, value)?)));
    for (key, concern) in found.take(MAX_WARNINGS) {
        let field = check.field(key);
        if !check.report.errors.iter().any(|error| error.field == field) {
            match concern {
                Concern::Ignored(message) => check.report.ignore(field, message),
                Concern::Discouraged(message) => check.report.warn(field, message),
            }
        }
    }
}

fn concern(key: &str, value: &str) -> Option<Concern> {
    let rest = key.strip_prefix(PREFIX);
    let of_setting = match rest.unwrap_or(key).strip_prefix(autoscaler::PREFIX) {
        Some(name) => autoscaler_key(name),
        None => rest.and_then(|rest| operator_key(key, rest, value)),
    };
    of_setting.or_else(|| credentials::warning(key, value).map(|message| Concern::Discouraged(message.into())))
}

pub(super) fn autoscaler_key(name: &str) -> Option<Concern> {
    if let Some((_, successor)) = SUCCESSORS.iter().find(|(older, _)| *older == name) {
        return Some(Concern::Discouraged(format!("is deprecated; use {}{successor}", autoscaler::PREFIX)));
    }
    let known =
        autoscaler::NAMES.contains(&name) || autoscaler::PLUGIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    (!known).then(|| unknown(name, autoscaler::PREFIX, autoscaler::NAMES.iter().copied()))
}

fn operator_key(key: &str, rest: &str, value: &str) -> Option<Concern> {
    let Some(setting) = settings::find(key) else {
        let is_header = key.strip_prefix(settings::ARTIFACTS_HTTP_HEADERS.name()).is_some_and(|s| s.starts_with('.'));
        if OPERATOR_ONLY.iter().any(|family| rest.starts_with(family)) {
            return Some(Concern::Ignored(MISPLACED.into()));
        }
        let names = settings::ALL.iter().filter_map(|setting| setting.names[0].strip_prefix(PREFIX));
        return (!is_header).then(|| unknown(rest, PREFIX, names));
    };
    match (setting.scope, (setting.check)(value)) {
        (Scope::BlueGreen, _) => Some(Concern::Ignored(BLUE_GREEN_ONLY.into())),
        (Scope::Namespace | Scope::Global | Scope::Startup, _) => Some(Concern::Ignored(MISPLACED.into())),
        (Scope::Resource, Err(expected)) => Some(Concern::Ignored(format!("is ignored, because it is not {expected}"))),
        (Scope::Resource, Ok(())) => (key != setting.names[0])
            .then(|| Concern::Discouraged(format!("is deprecated; write {}", setting.names[0]))),
    }
}

pub(super) fn unknown<'a>(name: &str, prefix: &str, known: impl Iterator<Item = &'a str>) -> Concern {
    let reach = |known: &str| known.len().max(name.len()) / 3;
    let letters = Letters::of(name);
    let nearest = known
        .filter(|known| name.len() <= MAX_COMPARED && name.len().abs_diff(known.len()) <= reach(known))
        .filter(|known| letters.least_edits(known) <= reach(known))
        .map(|known| (strsim::osa_distance(name, known), known))
        .filter(|(distance, known)| *distance <= reach(known))
        .min();
    Concern::Ignored(match nearest {
        Some((_, known)) => format!("is no setting, and is ignored; did you mean {prefix}{known}?"),
        None => "is no setting, and is ignored; remove it".into(),
    })
}

/// How often each byte occurs in a name. That rules most names out at a fraction of the cost of a comparison.
struct Letters {
    counts: [u8; 256],
    length: usize,
}

impl Letters {
    fn of(name: &str) -> Self {
        let mut counts = [0_u8; 256];
        name.bytes().map(usize::from).for_each(|byte| counts[byte] = counts[byte].saturating_add(1));
        Self { counts, length: name.chars().count() }
    }

    /// Each letter that only one of the names has takes an edit. `known` is ASCII.
    fn least_edits(&self, known: &str) -> usize {
        let (mut unused, mut shared) = (self.counts, 0);
        for byte in known.bytes().map(usize::from) {
            shared += usize::from(unused[byte] > 0);
            unused[byte] = unused[byte].saturating_sub(1);
        }
        self.length.max(known.len()) - shared
    }
}
