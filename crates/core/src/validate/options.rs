//! Mistakes in Flink's own settings: a slip in a key, a key of another release, a value that Flink cannot read.

use std::collections::BTreeSet;

use weir_api::FlinkVersion;

use super::Problem;
use super::check::Check;
use crate::config::flink_options::{self, Definition};
use crate::config::{FlinkConfig, is_operator_key, keys};
use crate::secret;
use crate::version::Feature;

const MAX_WARNINGS: usize = 20;

/// Weir writes these from the spec's own fields, whatever the settings say.
const OVERWRITTEN: [&str; 6] = [
    ".memory.process.size",
    "manager.cpu",
    "manager.cpu.amount",
    ".limit-factor",
    "parallelism.default",
    "shutdown-on-application-finish",
];
/// The options of Flink's other programs, which no cluster reads.
const OF_OTHER_PROGRAMS: [&str; 2] = ["sql-gateway.", "historyserver."];
/// What a session job's own settings can change. The rest is its cluster's.
const OF_A_JOB: [&str; 6] = ["execution.", "pipeline.", "python.", "restart-strategy", "state.", "table."];

/// Who reads the settings.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// Unknown for a session job whose cluster is.
    pub version: Option<FlinkVersion>,
    pub is_session_job: bool,
}

enum Mistake {
    /// Flink starts, and passes over it.
    Harmless(String),
    Fatal(String),
}

pub(super) fn check(check: &mut Check, reader: Reader) {
    let own = check.own.clone();
    let (mut harmless, mut fatal) = (0..MAX_WARNINGS, 0..MAX_WARNINGS);
    let fields = |problems: &[Problem]| problems.iter().map(|it| it.field.clone()).collect::<BTreeSet<_>>();
    let (refused, mut warned) = (fields(&check.report.errors), fields(&check.report.warnings));
    for (key, value) in own.iter().filter(|(key, _)| !is_operator_key(key)) {
        let Some(mistake) = mistake(&own, key, value.trim(), reader) else { continue };
        let field = check.field(key);
        match mistake {
            _ if refused.contains(&field) => {}
            Mistake::Fatal(message) if fatal.next().is_some() => check.cannot_start(field, message),
            Mistake::Harmless(message) if warned.insert(field.clone()) && harmless.next().is_some() => {
                check.report.warn(field, message);
            }
            _ => {}
        }
    }
}

fn mistake(own: &FlinkConfig, key: &str, value: &str, reader: Reader) -> Option<Mistake> {
    let (definitions, version) = (flink_options::definitions(key), reader.version);
    let is_unexpanded = has_variable(key, value);
    if version.is_some_and(|version| !flink_options::lists(version)) {
        return is_unexpanded.then(|| Mistake::Harmless(UNEXPANDED.into()));
    }
    let of_key = match (definitions.iter().any(|it| it.is_in(version)), version) {
        (true, _) => None,
        _ if definitions.is_empty() => flink_options::near_miss(key, version)
            .map(|meant| format!("is no option of Flink's; did you mean {meant}?")),
        (false, _) if is_weirs_to_read(key) => None,
        (false, version) => of_another_release(own, key, definitions, version?),
    };
    match unreadable(key, value, definitions, version).filter(|_| is_read(own, key, definitions, reader)) {
        Some(_) if is_unexpanded => Some(Mistake::Fatal(UNEXPANDED.into())),
        Some(expected) => Some(Mistake::Fatal(format!("must be {expected}, or Flink cannot start"))),
        None => of_key.or_else(|| is_unexpanded.then(|| UNEXPANDED.into())).map(Mistake::Harmless),
    }
}

/// What the value must be, if it is not.
fn unreadable(
    key: &str,
    value: &str,
    definitions: &'static [Definition],
    version: Option<FlinkVersion>,
) -> Option<String> {
    if value.is_empty() || value == "null" || secret::has_reference(value) {
        return None;
    }
    let own = definitions.iter().filter(|it| it.is_in(version));
    // An older name is read through the option that replaces it, whose type may differ.
    let successors = own.clone().filter_map(|it| it.successor).flat_map(flink_options::definitions);
    let readers = own.chain(successors.filter(|it| it.is_in(version)));
    readers.map(|it| it.check(value, version)).reduce(Result::or)?.err().or_else(|| unknown_name(key, value, version))
}

/// Whether the value reaches Flink, and Flink looks at it.
fn is_read(own: &FlinkConfig, key: &str, definitions: &[Definition], reader: Reader) -> bool {
    let mut successors = definitions.iter().filter(|it| it.is_in(reader.version)).filter_map(|it| it.successor);
    !successors.any(|name| own.raw(name).is_some())
        && !OVERWRITTEN.iter().any(|ending| key.ends_with(ending))
        && !OF_OTHER_PROGRAMS.iter().any(|prefix| key.starts_with(prefix))
        && (!reader.is_session_job || OF_A_JOB.iter().any(|prefix| key.starts_with(prefix)))
}

const UNEXPANDED: &str = "has a ${VARIABLE}, which neither Kubernetes nor Flink expands, so it is read as it stands";

/// Weir makes a cluster's objects itself, and repeats these three under their older names where it must.
fn is_weirs_to_read(key: &str) -> bool {
    [keys::HA_TYPE.name(), keys::CHECKPOINT_DIR.name(), keys::SAVEPOINT_DIR.name()].contains(&key)
        || key.starts_with("kubernetes.") && keys::ALL.iter().any(|names| names.contains(&key))
}

fn of_another_release(own: &FlinkConfig, key: &str, all: &[Definition], version: FlinkVersion) -> Option<String> {
    let instead = match flink_options::spelling_in(key, version) {
        // A manifest for several releases has both.
        Some(name) if own.raw(name).is_some() => return None,
        Some(name) => format!("write {name}"),
        None => "remove it".into(),
    };
    let when = match all.iter().map(|it| it.releases.end()).rfind(|last| **last < version) {
        Some(last) => format!("was dropped after {last}"),
        None => format!("came with {}", all.first()?.releases.start()),
    };
    Some(format!("{when}, so {version} does not read it; {instead}"))
}

/// For the options that take one of a few names, or else a class.
fn unknown_name(key: &str, value: &str, version: Option<FlinkVersion>) -> Option<String> {
    let names: &[&str] = match key {
        "high-availability.type" | "high-availability" => &["kubernetes", "zookeeper", "none", "standalone"],
        "state.backend.type" | "state.backend" => match version.map(|it| Feature::ForStBackend.is_in(it)) {
            Some(true) => &["hashmap", "rocksdb", "forst"],
            Some(false) => &["hashmap", "rocksdb", "filesystem", "jobmanager"],
            None => &["hashmap", "rocksdb", "forst", "filesystem", "jobmanager"],
        },
        "execution.checkpointing.storage" | "state.checkpoint-storage" => &["filesystem", "jobmanager"],
        "restart-strategy.type" | "restart-strategy" => {
            &["exponential-delay", "fixed-delay", "failure-rate", "none", "off", "disable"]
        }
        _ => return None,
    };
    let is = |name: &&str| name.eq_ignore_ascii_case(value) || name.replace('-', "").eq_ignore_ascii_case(value);
    (!value.contains('.') && !names.iter().any(is)).then(|| format!("a class or one of {}", names.join(", ")))
}

/// Other forms, such as Hadoop's `${env.NAME}`, are expanded by whatever reads them.
fn has_variable(key: &str, value: &str) -> bool {
    let is_shell_text =
        || key.starts_with("env.") || key.ends_with(".entrypoint.args") || key.ends_with("start-command-template");
    has_placeholder(value, "${", &["}", ":-"]) && !is_shell_text()
}

/// Whether the name of an environment variable stands between `open` and one of `ends`.
pub(super) fn has_placeholder(text: &str, open: &str, ends: &[&str]) -> bool {
    let is_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let is_name = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_uppercase())
            && ends.iter().any(|end| rest.trim_start_matches(is_part).starts_with(end))
    };
    text.contains('$') && text.split(open).skip(1).any(is_name)
}
