//! The rules for a SQL job. What only Flink's planner can tell is left to the inspection before an upgrade.

use weir_api::{FlinkVersion, JobSpec};

use super::Report;
use super::check::Check;
use super::credentials::{EXPOSED, is_credential};
use super::report::excerpt;
use super::secrets::{IN_SESSION_JOB, NEAR_MISS, UNMASKED, is_near_miss};
use crate::companion::SQL_CLASS;
use crate::config::{is_read_by_weir, keys};
use crate::secret;
use crate::sql::packed::{self, MAX_PACKED, MAX_PLAIN};
use crate::sql::{self, Mistake, SqlJob};
use crate::version::Feature;

const ARGS: &str = "spec.job.args";
const DIALECT: &str = "table.sql-dialect";
const ONE_DIALECT: &str = "Weir reads scripts in Flink's default dialect only; remove it";
const MAX_WARNINGS: usize = 5;
const MAX_IN_TEMPLATE: usize = 576 << 10;
/// A ConfigMap holds 1 MiB.
const MAX_FILE: usize = 1000 << 10;

/// Weir asks Flink for these, since any job's code may choose them.
const OF_THE_JOB: [&str; 7] = [
    keys::JOB_NAME.name(),
    keys::RUNTIME_MODE.name(),
    keys::MAX_PARALLELISM.name(),
    keys::CHECKPOINT_INTERVAL.name(),
    keys::CHECKPOINT_TIMEOUT.name(),
    keys::CHECKPOINT_PAUSE.name(),
    keys::TOLERABLE_FAILED_CHECKPOINTS.name(),
];

/// `version` is that of the job's cluster, if it is known.
pub(super) fn check(check: &mut Check, job: &JobSpec, version: Option<FlinkVersion>, is_session_job: bool) {
    let Some(scripts) = sql::scripts(job) else {
        if job.entry_class.as_deref().is_some_and(|class| class.trim().eq_ignore_ascii_case(SQL_CLASS)) {
            check.report.refuse("spec.job.entryClass", format!("for a SQL job, write exactly {SQL_CLASS}"));
        }
        return;
    };
    if let Some(version) = version.filter(|version| !Feature::CompiledPlans.is_in(*version)) {
        let message = format!("{SQL_CLASS} does not run on {version}; use {} or later", Feature::CompiledPlans.first());
        check.report.refuse("spec.job.entryClass", message);
    }
    if check.config.raw(DIALECT).is_some_and(is_other_dialect) {
        check.report.refuse(check.field(DIALECT), ONE_DIALECT);
    }
    let report = &mut check.report;
    if let Some(message) = excess(scripts) {
        return report.refuse(ARGS, message);
    }
    match SqlJob::parse(scripts) {
        Err(mistakes) => mistakes.into_iter().for_each(|mistake| refuse(report, mistake)),
        Ok(sql) if sql.file().len() > MAX_FILE => {
            let limit = MAX_FILE >> 10;
            report.refuse(ARGS, format!("has more statements than fit in {limit} KiB with their places; remove some"));
        }
        Ok(sql) => {
            settings(&sql).chain(is_session_job.then(|| reference(&sql)).flatten()).for_each(|it| refuse(report, it));
            let shown =
                sql.settings.iter().filter(|(key, it)| secret::has_reference(&it.value) && !secret::is_masked(key));
            for (_, setting) in shown.take(MAX_WARNINGS) {
                report.warn(format!("{ARGS}[{}]", setting.script), format!("line {}: {UNMASKED}", setting.line));
            }
        }
    }
    literals(report, scripts);
}

/// A blue/green deployment holds its template twice, and neither is compressed.
pub(super) fn check_template(report: &mut Report, field: &str, job: &JobSpec) {
    let size = sql::scripts(job).map_or(0, |scripts| serde_json::json!(scripts).to_string().len());
    if size > MAX_IN_TEMPLATE {
        let (size, limit) = (size.div_ceil(1024), MAX_IN_TEMPLATE >> 10);
        report.refuse(
            format!("{field}.job.args"),
            format!("has {size} KiB of SQL, and a blue/green deployment holds {limit} KiB; shorten it"),
        );
    }
}

fn refuse(report: &mut Report, Mistake { place, message }: Mistake) {
    match place {
        Some((script, line)) => report.refuse(format!("{ARGS}[{script}]"), format!("line {line}: {message}")),
        None => report.refuse(ARGS, message),
    }
}

pub(super) fn excess(scripts: &[String]) -> Option<String> {
    let plain = serde_json::json!(scripts).to_string();
    let (form, size, limit) = match plain.len() > MAX_PLAIN {
        true => ("", plain.len(), MAX_PLAIN),
        false => (" once compressed", packed::pack(&plain)?.len(), MAX_PACKED),
    };
    (size > limit).then(|| {
        format!(
            "has {} KiB of SQL{form}, and the resource's record holds {} KiB; shorten it, or keep definitions in a catalog",
            size.div_ceil(1024),
            limit >> 10
        )
    })
}

fn settings<'a>(sql: &'a SqlJob) -> impl Iterator<Item = Mistake> + 'a {
    sql.settings.iter().filter_map(|(key, setting)| {
        let is_allowed = OF_THE_JOB.contains(&key.as_str()) && !secret::has_reference(&setting.value);
        let advice = match key.as_str() {
            DIALECT if is_other_dialect(&setting.value) => ONE_DIALECT,
            _ if is_allowed || !is_read_by_weir(key) => return None,
            _ if keys::PARALLELISM.names().contains(&key.as_str()) => "Weir must know it; set spec.job.parallelism",
            _ if keys::SAVEPOINT_PATH.names().contains(&key.as_str()) => {
                "Weir chooses what a job restores from; set spec.job.initialSavepointPath"
            }
            _ => "Weir must know it; move it to spec.flinkConfiguration",
        };
        let message = format!("a script cannot set {}: {advice}", excerpt(key));
        Some(Mistake { place: Some((setting.script, setting.line)), message })
    })
}

fn is_other_dialect(name: &str) -> bool {
    !name.trim().eq_ignore_ascii_case("default")
}

/// The first, which a session job cannot have.
fn reference(sql: &SqlJob) -> Option<Mistake> {
    let tokens = sql.statements().flat_map(|it| it.tokens.iter().map(|token| (it.script, token.line, token.text)));
    let mut texts = tokens.chain(sql.settings.values().map(|it| (it.script, it.line, it.value.as_str())));
    let (script, line, _) = texts.find(|(.., text)| secret::has_reference(text))?;
    Some(Mistake { place: Some((script, line)), message: IN_SESSION_JOB.into() })
}

fn literals(report: &mut Report, scripts: &[String]) {
    let all =
        scripts.iter().enumerate().flat_map(|(index, it)| sql::literals(it).into_iter().map(move |it| (index, it)));
    let concerns = all.filter_map(|(index, literal)| {
        let is_exposed = literal.name.is_some_and(|name| is_credential(&name, &literal.value));
        let message = is_near_miss(&literal.value).then_some(NEAR_MISS).or(is_exposed.then_some(EXPOSED))?;
        Some((format!("{ARGS}[{index}]"), format!("line {}: a value {message}", literal.line)))
    });
    concerns.take(MAX_WARNINGS).for_each(|(field, message)| report.warn(field, message));
}

#[cfg(test)]
mod tests;
