//! Mistakes in what is to run: the image, the jar and the arguments.

use weir_api::{DeploymentMode, FlinkDeploymentSpec, FlinkVersion, JobSpec};

use super::Report;
use super::check::{Check, is_blank};
use super::credentials::is_credential;
use super::options::has_placeholder;
use super::release::is_python;
use crate::config::keys;
use crate::sql;

const MAX_WARNINGS: usize = 5;

pub(super) fn deployment(check: &mut Check, spec: &FlinkDeploymentSpec) {
    if let Some((image, version)) = spec.image.as_deref().zip(spec.flink_version) {
        self::image(check, image.trim(), version);
    }
    let Some(job) = &spec.job else { return };
    let is_native = spec.mode() == DeploymentMode::Native;
    let names_none = is_blank(job.jar_uri.as_deref())
        && is_blank(job.entry_class.as_deref())
        && check.config.text(&keys::JARS).or(check.config.text(&keys::MAIN_CLASS)).is_none();
    if is_native && names_none && !is_python(&check.config, job) {
        check.cannot_start("spec.job.jarURI", "is missing, and so is entryClass; name the job's jar or its class");
    }
    arguments(&mut check.report, job, !is_native);
}

/// Kubernetes `expands` variables only in a container's own arguments, which a standalone job's are.
pub(super) fn arguments(report: &mut Report, job: &JobSpec, expands: bool) {
    let args = if sql::scripts(job).is_some() { &[] } else { job.args() };
    let concern = |index: usize, arg: &str| {
        let before = index.checked_sub(1).map(|before| args[before].as_str());
        let flag = before.filter(|it| it.starts_with('-') && !it.contains('=') && !arg.starts_with('-'));
        // An address may have one among its parameters.
        let within = arg.split(['?', '&', ';']).filter_map(|part| part.split_once('='));
        let mut pairs = flag.zip(Some(arg)).into_iter().chain(within);
        if has_placeholder(arg, "$(", &[")"]) {
            (!expands)
                .then_some("has a $(VARIABLE), which only standalone mode expands; have the job read the variable")
        } else {
            pairs.any(|(name, value)| is_credential(name, value) && value.parse::<bool>().is_err()).then_some(
                "looks like a credential, which anyone who can read this resource or Flink's log can see; keep it in a \
                 Secret, and write ${secret:NAME/KEY}",
            )
        }
    };
    let found = args.iter().enumerate().filter_map(|(index, arg)| Some((index, concern(index, arg)?)));
    found.take(MAX_WARNINGS).for_each(|(index, message)| report.warn(format!("spec.job.args[{index}]"), message));
}

fn image(check: &mut Check, image: &str, version: FlinkVersion) {
    let Some((major, minor)) = official_release(image) else { return };
    let mut declared = version.as_str()[1..].split('_');
    let (is_same_major, is_same_minor) = (declared.next() == Some(major), declared.next() == Some(minor));
    if is_same_major && is_same_minor {
        return;
    }
    let message = format!("is {version}, but spec.image is Flink {major}.{minor}; make them agree");
    // The two lines read different configuration files.
    if is_same_major {
        check.report.warn("spec.flinkVersion", message)
    } else {
        check.cannot_start("spec.flinkVersion", message)
    }
}

/// The tag of any other image may well be the job's own version.
fn official_release(image: &str) -> Option<(&str, &str)> {
    let (repository, tag) = image.split('@').next()?.rsplit_once(':')?;
    let owner = repository.strip_suffix("flink")?;
    let is_official = ["", "docker.io/", "apache/", "library/"].contains(&owner)
        || owner.ends_with("/apache/")
        || owner.ends_with("/library/");
    let mut numbers = tag.split(['.', '-']);
    let is_number = |text: &&str| text.parse::<u8>().is_ok();
    numbers.next().filter(|it| is_official && is_number(it)).zip(numbers.next().filter(is_number))
}
