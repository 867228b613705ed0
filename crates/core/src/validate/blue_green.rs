//! The rules for a FlinkBlueGreenDeployment.

use weir_api::{FlinkBlueGreenDeploymentSpec, FlinkDeploymentSpec, UpgradeMode};

use super::deployment::{MAX_NAME, cluster_name, ingress};
use super::report::excerpt;
use super::{Report, change, hand_over, renderable, size, spelling};
use crate::config::settings::{self, Scope};
use crate::config::{FlinkConfig, HandOver, OperatorConfig, keys};
use crate::hand_over::is_gate;
use crate::render::{self, Colour, Owner};

const TEMPLATE: &str = "spec.template.spec";

/// Checks a FlinkBlueGreenDeployment. `last` is the spec that the operator last acted on, if it has.
pub fn blue_green(
    operator: &OperatorConfig,
    namespace: &str,
    name: &str,
    spec: &FlinkBlueGreenDeploymentSpec,
    last: Option<&FlinkBlueGreenDeploymentSpec>,
) -> Report {
    let mut report = Report::default();
    if let Some(job) = spec.side().and_then(|template| template.job.as_ref()) {
        super::sql::check_template(&mut report, TEMPLATE, job);
    }
    if !report.is_valid() {
        return report;
    }
    if let Some(report) = size::refusal(spec, None, 1) {
        return report;
    }
    let longest = MAX_NAME - Colour::Green.name("").len();
    if name.len() > longest {
        let message = format!("has {} characters; shorten it to {longest}, so that -green can be added", name.len());
        report.refuse("metadata.name", message);
    } else {
        cluster_name(&mut report, "metadata.name", name);
    }
    configuration(&mut report, spec);
    ingress(&mut report, namespace, name, spec.ingress.as_ref());

    let Some(template) = spec.side() else {
        report.refuse(TEMPLATE, "is missing; give the spec of a FlinkDeployment that has a job");
        return report;
    };
    let parent = Owner { namespace: namespace.into(), name: name.into(), uid: String::new() };
    let own: FlinkConfig = spec.configuration.iter().flatten().collect();
    let last = last.and_then(FlinkBlueGreenDeploymentSpec::side);
    let inner = side(operator, &parent, template, last, own.get(&settings::BLUE_GREEN_HAND_OVER));
    for (all, found) in [(&mut report.errors, inner.errors), (&mut report.warnings, inner.warnings)] {
        all.extend(found.into_iter().filter(|problem| problem.field != "metadata.name").map(|mut problem| {
            let field = if problem.field == "spec" { TEMPLATE.into() } else { in_template(&problem.field) };
            (problem.field, problem.message) = (field, in_template(&problem.message));
            problem
        }));
    }
    report
}

/// Rewrites the fields that a text about a side names, to where the user edits them. It is idempotent.
pub fn in_template(text: &str) -> String {
    let mut result = String::new();
    for word in text.split_inclusive([' ', '\n']) {
        let is_of_parent = |field: &str| field.starts_with("template.") || field.starts_with("configuration");
        let is_of_side = |field: &str| field.starts_with(char::is_alphabetic) && !is_of_parent(field);
        if word.strip_prefix("spec.").is_some_and(is_of_side) {
            result.push_str("spec.template.");
        }
        result.push_str(word);
    }
    result
}

/// A new side is a new FlinkDeployment, so it may differ from the last in ways that an edit of one may not.
fn side(
    operator: &OperatorConfig,
    parent: &Owner,
    template: &FlinkDeploymentSpec,
    last: Option<&FlinkDeploymentSpec>,
    way: HandOver,
) -> Report {
    let (namespace, name) = (&parent.namespace, Colour::Green.name(&parent.name));
    let spec = render::side(parent, Colour::Green, template).spec;
    let mut report = renderable(operator, namespace, &name, &spec, None);
    let Some(job) = &spec.job else {
        report.refuse("spec.job", "is missing; add one, or use a FlinkDeployment for a session cluster");
        return report;
    };
    if let Some(last) = last.and_then(|last| last.job.as_ref()) {
        change::redeployment(&mut report, job, last);
    }
    if job.initial_savepoint_path.as_deref().is_some_and(|path| is_gate(path.trim())) {
        report.refuse(
            "spec.job.initialSavepointPath",
            "is a gate, which only Weir may name; name a savepoint, or remove it",
        );
    }
    let config = operator.for_deployment(namespace, &spec);
    if way == HandOver::Exact {
        hand_over::check(&mut report, &config, &spec, job);
    } else if job.upgrade_mode() == UpgradeMode::LastState && config.text(&keys::SAVEPOINT_DIR).is_none() {
        let field = format!("spec.flinkConfiguration[{}]", keys::SAVEPOINT_DIR.name());
        report.warn(field, "is missing, so no switch can hand the state over; set it to durable storage");
    }
    report
}

fn configuration(report: &mut Report, spec: &FlinkBlueGreenDeploymentSpec) {
    for (key, value) in spec.configuration.iter().flatten() {
        let field = format!("spec.configuration[{}]", excerpt(key));
        match settings::find(key).filter(|setting| setting.scope == Scope::BlueGreen).map(|it| (it.check)(value)) {
            Some(Ok(())) => {}
            Some(Err(expected)) => report.refuse(field, format!("must be {expected}")),
            None if settings::find(key).is_none() && key.contains("bluegreen") => {
                let known = settings::ALL.iter().filter(|it| it.scope == Scope::BlueGreen).map(|it| it.names[0]);
                report.ignore(field, spelling::unknown(key, "", known).to_string());
            }
            None => report.ignore(
                field,
                format!("is no blue/green setting, and is ignored; others go in {TEMPLATE}.flinkConfiguration"),
            ),
        }
    }
}
