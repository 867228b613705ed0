//! What a spec asks for that its release of Flink does not do.

use weir_api::{DeploymentMode, FlinkDeploymentSpec, FlinkVersion, JobSpec, UpgradeMode};

use super::check::Check;
use super::report::excerpt;
use crate::config::{FlinkConfig, autoscaler, is_operator_key, keys};
use crate::version::{Feature, OLDEST_SUPPORTED, metadata_format};

const PYTHON_CLASSES: [&str; 2] =
    ["org.apache.flink.client.python.PythonDriver", "org.apache.flink.client.python.PythonGatewayServer"];
const PYTHON_FLAGS: [&str; 4] = ["-py", "--python", "-pym", "--pyModule"];

pub(super) fn deployment(check: &mut Check, spec: &FlinkDeploymentSpec, last: Option<&FlinkDeploymentSpec>) {
    let Some(version) = spec.flink_version.filter(|version| *version >= OLDEST_SUPPORTED) else { return };
    old_tls_key(check, version);
    let Some(job) = &spec.job else { return };
    overrides(check, version);
    if spec.mode() == DeploymentMode::Native {
        application_jar(check, version, job);
    }
    if let Some(from) = last.and_then(|last| last.flink_version) {
        downgrade(check, from, version, job);
    }
}

/// `version` is that of the job's cluster.
pub(super) fn session_job(check: &mut Check, version: FlinkVersion) {
    overrides(check, version);
    if Feature::JarRunConfiguration.is_in(version) {
        return;
    }
    // Weir itself passes the savepoint directory with each request.
    let is_lost = |(key, value): &(&str, &str)| {
        !is_operator_key(key) && !keys::SAVEPOINT_DIR.names().contains(key) && check.defaults.raw(key) != Some(value)
    };
    if let Some(field) = check.own.iter().find(is_lost).map(|(key, _)| check.field(key)) {
        let since = Feature::JarRunConfiguration.first();
        let message = format!(
            "has no effect, since {version} takes no configuration with a job; set Flink's keys on the cluster, or \
             move it to {since} or later"
        );
        check.report.ignore(field, message);
    }
}

fn old_tls_key(check: &mut Check, version: FlinkVersion) {
    if !Feature::SslEnabledKey.is_in(version) && check.config.get(&keys::SSL_ENABLED) {
        let message = format!(
            "encrypts nothing, since {version} ignores it; set security.ssl.rest.enabled and \
             security.ssl.internal.enabled instead"
        );
        check.warn(&keys::SSL_ENABLED, message);
    }
}

fn overrides(check: &mut Check, version: FlinkVersion) {
    if Feature::ParallelismOverrides.is_in(version) {
        return;
    }
    let cause = format!(
        "since {version} cannot set the parallelism of a vertex; move to {} or later",
        Feature::ParallelismOverrides.first()
    );
    if check.config.get(&autoscaler::ENABLED) && check.config.get(&autoscaler::SCALING_ENABLED) {
        check.warn(&autoscaler::ENABLED, format!("the autoscaler will only advise, {cause}"));
    }
    if !check.config.get(&keys::PARALLELISM_OVERRIDES).is_empty() {
        let field = check.field(check.name(&keys::PARALLELISM_OVERRIDES));
        check.report.ignore(field, format!("has no effect, {cause}"));
    }
}

/// Flink would refuse the jar only after an upgrade had stopped the job.
fn application_jar(check: &mut Check, version: FlinkVersion, job: &JobSpec) {
    if Feature::RemoteApplicationJar.is_in(version) || is_python(&check.config, job) {
        return;
    }
    let (field, jars) = match job.jar_uri.as_deref().map(str::trim).filter(|uri| !uri.is_empty()) {
        Some(uri) => ("spec.job.jarURI".into(), vec![uri.to_owned()]),
        None => (check.field(keys::JARS.name()), check.config.get(&keys::JARS)),
    };
    if let Some(jar) = jars.iter().find(|jar| !jar.starts_with("local:")) {
        // The rest of an address may hold a secret.
        let found = jar.split_once(':').map_or("a bare path".into(), |(scheme, _)| format!("{}:", excerpt(scheme)));
        let since = Feature::RemoteApplicationJar.first();
        let message = format!(
            "{version} runs only a local:// jar in native mode, not {found}; put the jar in the image or fetch it with \
             an init container, or move to {since} or later"
        );
        check.report.refuse(field, message);
    }
}

pub fn is_python(config: &FlinkConfig, job: &JobSpec) -> bool {
    let class = job.entry_class.as_deref().map(str::trim).or(config.text(&keys::MAIN_CLASS));
    let is_flag = |arg: &str| PYTHON_FLAGS.contains(&arg.split_once('=').map_or(arg, |(flag, _)| flag));
    class.is_some_and(|class| PYTHON_CLASSES.contains(&class)) || job.args().iter().any(|arg| is_flag(arg))
}

/// Only a warning: after an upgrade that never ran, the way back restores from the older release's own savepoint.
fn downgrade(check: &mut Check, from: FlinkVersion, to: FlinkVersion, job: &JobSpec) {
    if metadata_format(to) < metadata_format(from) && job.upgrade_mode() != UpgradeMode::Stateless {
        let message = format!(
            "{to} cannot restore state that {from} wrote; if the job has run on {from}, name a savepoint from before \
             that with initialSavepointPath and a new savepointRedeployNonce"
        );
        check.report.warn("spec.flinkVersion", message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::validate::{Problem, Report};

    fn spec(version: &str, mut fields: Value) -> FlinkDeploymentSpec {
        fields["flinkVersion"] = version.into();
        serde_json::from_value(fields).unwrap()
    }

    fn report(spec: &FlinkDeploymentSpec, last: Option<&FlinkDeploymentSpec>) -> Report {
        let mut check = Check::new(FlinkConfig::default(), spec.flink_configuration.as_ref());
        deployment(&mut check, spec, last);
        check.report
    }

    fn fields(problems: &[Problem]) -> Vec<&str> {
        problems.iter().map(|problem| problem.field.as_str()).collect()
    }

    #[test]
    fn an_old_native_application_needs_a_local_jar() {
        for uri in ["https://user:hunter2@example.com/job.jar", "s3://jars/job.jar", "file:///job.jar", "/job.jar"] {
            let job = json!({ "job": { "jarURI": uri } });
            let refused = report(&spec("v1_18", job.clone()), None);
            assert_eq!(fields(&refused.errors), ["spec.job.jarURI"], "{uri}");
            assert!(!refused.to_string().contains("hunter2"));
            assert_eq!(report(&spec("v1_19", job), None), Report::default());
        }
        let by_key = json!({ "job": {}, "flinkConfiguration": { "pipeline.jars": "s3://jars/job.jar" } });
        assert_eq!(fields(&report(&spec("v1_15", by_key), None).errors), ["spec.flinkConfiguration[pipeline.jars]"]);

        let remote = "s3://jars/job.jar";
        for fine in [
            json!({ "job": { "jarURI": "local:///job.jar" } }),
            json!({ "job": { "jarURI": remote }, "mode": "standalone" }),
            json!({ "job": { "jarURI": remote, "entryClass": PYTHON_CLASSES[0] } }),
            json!({ "job": { "jarURI": remote, "args": ["-py", "/job.py"] } }),
        ] {
            assert_eq!(report(&spec("v1_18", fine), None), Report::default());
        }
    }

    #[test]
    fn a_key_that_the_release_ignores_gets_a_warning() {
        for (key, value, ignores, reads) in [
            ("security.ssl.enabled", "true", "v2_0", "v1_20"),
            ("job.autoscaler.enabled", "true", "v1_16", "v1_17"),
            ("pipeline.jobvertex-parallelism-overrides", "a:2", "v1_15", "v1_17"),
        ] {
            let own = json!({ "job": {}, "flinkConfiguration": { key: value } });
            let warned = report(&spec(ignores, own.clone()), None);
            assert!(warned.is_valid());
            assert_eq!(fields(&warned.warnings), [format!("spec.flinkConfiguration[{key}]")]);
            assert_eq!(report(&spec(reads, own), None), Report::default());
        }
    }

    #[test]
    fn a_downgrade_to_an_older_format_gets_a_warning() {
        let warns = |from, to, mode| {
            let job = json!({ "job": { "upgradeMode": mode } });
            !report(&spec(to, job.clone()), Some(&spec(from, job))).warnings.is_empty()
        };
        assert!(warns("v2_0", "v1_20", "savepoint") && warns("v1_16", "v1_15", "last-state"));
        assert!(!warns("v1_20", "v1_19", "savepoint") && !warns("v1_20", "v2_3", "savepoint"));
        assert!(!warns("v2_3", "v1_20", "stateless"));
    }

    #[test]
    fn an_old_session_cluster_takes_no_configuration_with_a_job() {
        let warnings = |version, own: Value| {
            let inherited = [("restart-strategy", "none")].into_iter().collect();
            let mut check = Check::new(inherited, Some(&serde_json::from_value(own).unwrap()));
            session_job(&mut check, version);
            check.report.warnings.len()
        };
        let own = json!({ "execution.checkpointing.interval": "1s" });
        assert_eq!([FlinkVersion::V1_16, FlinkVersion::V1_17].map(|version| warnings(version, own.clone())), [1, 0]);
        let heard = json!({ "restart-strategy": "none", "state.savepoints.dir": "s3://s", "kubernetes.operator.x": 1 });
        assert_eq!(warnings(FlinkVersion::V1_16, heard), 0);
    }
}
