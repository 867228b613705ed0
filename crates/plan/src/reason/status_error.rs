//! `status.error`, in the JSON form of Apache's operator.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Serialize;
use serde_json::{Value, json};
use weir_core::config::{FlinkConfig, settings};

use super::name::Reason;
use super::readiness::Readiness;
use super::text::cut;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Thrown<'a> {
    #[serde(rename = "type")]
    class: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack_trace: Option<&'a str>,
    additional_metadata: BTreeMap<&'static str, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    throwable_list: Option<Vec<Thrown<'a>>>,
}

/// Tools match on these class names, so each reason keeps the one that it has always had.
fn exception(reason: &Reason) -> &'static str {
    match reason {
        Reason::Missing => "MissingJobManagerException",
        Reason::UpgradeFailed | Reason::RestoreFailed | Reason::SavepointError => "UpgradeFailureException",
        reason if reason.is_invalid_spec() => "ValidationException",
        reason if reason.is_pod_failure() => "DeploymentFailedException",
        _ => "ReconciliationException",
    }
}

pub fn encode(readiness: &Readiness, config: &FlinkConfig) -> String {
    let limit = config.get(&settings::EXCEPTION_FIELD_MAX_LENGTH);
    let thrown = |class, message| Thrown {
        class,
        message: cut(message, limit),
        stack_trace: None,
        additional_metadata: BTreeMap::new(),
        throwable_list: None,
    };

    let exception = exception(&readiness.reason);
    let own_class = format!("org.apache.flink.kubernetes.operator.exception.{exception}");
    let failure = readiness.failure.as_deref();
    let (class, message) = match failure {
        Some(failure) => (failure.class.as_str(), failure.message.as_str()),
        None => (own_class.as_str(), &*readiness.message),
    };
    let causes = failure.map_or(&[][..], |failure| &failure.causes);

    let mut error = thrown(class, message);
    let listed = causes.iter().take(config.get(&settings::EXCEPTION_MAX_CAUSES));
    error.throwable_list = Some(listed.map(|(class, message)| thrown(class, message)).collect());
    if config.get(&settings::EXCEPTION_STACKTRACE_ENABLED) {
        let limit = config.get(&settings::EXCEPTION_STACKTRACE_MAX_LENGTH);
        error.stack_trace = failure.map(|failure| cut(&failure.stack_trace, limit));
    }
    if readiness.reason.is_pod_failure() {
        error.additional_metadata.insert("reason", json!(readiness.reason.as_str()));
    }

    let mut labels = Vec::new();
    for (pattern, label) in config.get(&settings::EXCEPTION_LABEL_MAPPER).unwrap_or_default() {
        let mut messages = causes.iter().map(|(_, message)| message.as_str()).chain([message]);
        if Regex::new(&pattern).is_ok_and(|pattern| messages.any(|message| pattern.is_match(message))) {
            labels.push(label);
        }
    }
    if !labels.is_empty() {
        error.additional_metadata.insert("labels", json!(labels));
    }
    serde_json::to_string(&error).expect("an error has only string keys, so it is always JSON")
}

#[cfg(test)]
mod tests {
    use weir_core::flink::Failure;

    use super::*;

    #[test]
    fn a_pod_failure_has_its_class_and_reason() {
        assert_eq!(
            encode(&Readiness::stalled(Reason::ImagePullBackOff, "no such image"), &FlinkConfig::default()),
            concat!(
                r#"{"type":"org.apache.flink.kubernetes.operator.exception.DeploymentFailedException","#,
                r#""message":"no such image","additionalMetadata":{"reason":"ImagePullBackOff"},"throwableList":[]}"#
            )
        );
    }

    #[test]
    fn a_job_failure_is_cut_and_labelled_as_configured() {
        let mut config = FlinkConfig::default();
        config.set("kubernetes.operator.exception.field.max.length", "4");
        config.set("kubernetes.operator.exception.throwable.list.max.count", "1");
        config.set("kubernetes.operator.exception.stacktrace.enabled", "true");
        config.set("kubernetes.operator.exception.label.mapper", "dis+k:storage,network:net");
        let causes = vec![("B".into(), "middle".into()), ("C".into(), "the disk is full".into())];
        let failure = Failure { class: "A".into(), message: "ééééé".into(), causes, stack_trace: "at x".into() };

        let error = encode(&Readiness::stalled(Reason::JobFailed, "").caused_by(failure), &config);
        assert_eq!(
            serde_json::from_str::<Value>(&error).unwrap(),
            json!({
                "type": "A", "message": "éééé", "stackTrace": "at x", "additionalMetadata": { "labels": ["storage"] },
                "throwableList": [{ "type": "B", "message": "midd", "additionalMetadata": {} }],
            })
        );
    }
}
