//! Warnings about the keys in the operator's own file.

use super::spelling::{BLUE_GREEN_ONLY, Concern, autoscaler_key, unknown};
use crate::config::autoscaler;
use crate::config::settings::{self, PREFIX, Scope};

/// Why a key in the operator's file has no effect or should go.
pub fn concern_in_file(key: &str) -> Option<Concern> {
    let Some(scoped) = key.strip_prefix("kubernetes.operator.default-configuration.") else {
        return concern(key, false);
    };
    let selected = ["namespace.", "flink-version."].iter().find_map(|by| scoped.strip_prefix(by)?.split_once('.'));
    match selected {
        Some((_, key)) => concern(key, true),
        None => Some(Concern::Ignored(
            "is ignored; write namespace.<namespace>.<key> or flink-version.<version>.<key>".into(),
        )),
    }
}

fn concern(key: &str, scoped: bool) -> Option<Concern> {
    let rest = key.strip_prefix(PREFIX);
    if let Some(name) = rest.unwrap_or(key).strip_prefix(autoscaler::PREFIX) {
        return autoscaler_key(name);
    }
    let rest = rest?;
    if rest.starts_with("plugins.") {
        return Some(Concern::Ignored("has no effect: Weir loads no Java plugins".into()));
    }
    // A map may be spread over one key for each entry.
    let maps = [settings::ARTIFACTS_HTTP_HEADERS.name(), settings::EXCEPTION_LABEL_MAPPER.name()];
    let map = maps.into_iter().find(|map| key.strip_prefix(map).is_some_and(|entry| entry.starts_with('.')));
    match settings::find(map.unwrap_or(key)).map(|setting| setting.scope) {
        Some(Scope::BlueGreen) => Some(Concern::Ignored(BLUE_GREEN_ONLY.into())),
        Some(Scope::Global | Scope::Startup) if scoped => Some(Concern::Ignored(
            "has no effect for one namespace or Flink version; set it for the whole operator".into(),
        )),
        Some(_) => None,
        None if rest.starts_with("metrics.") => None,
        None => {
            let names = settings::ALL.iter().filter_map(|setting| setting.names[0].strip_prefix(PREFIX));
            Some(unknown(rest, PREFIX, names))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::OperatorConfig;

    #[test]
    fn only_keys_without_effect_are_named() {
        let in_namespace = |key| format!("default-configuration.namespace.a.{PREFIX}{key}");
        for (key, expected) in [
            ("reconcile.intervall".into(), Some("did you mean kubernetes.operator.reconcile.interval?")),
            (in_namespace("label.selector"), Some("for the whole operator")),
            ("default-configuration.a.b".into(), Some("write namespace.")),
            ("bluegreen.abort.grace-period".into(), Some("spec.configuration")),
            ("plugins.listeners.audit.class".into(), Some("no Java plugins")),
            (in_namespace("reconcile.interval"), None),
            ("user.artifacts.http.header.Accept".into(), None),
            ("metrics.reporter.prom.port".into(), None),
        ] {
            let problem = concern_in_file(&format!("{PREFIX}{key}")).map(|concern| concern.to_string());
            assert_eq!(problem.is_some(), expected.is_some(), "{key}");
            assert!(problem.unwrap_or_default().contains(expected.unwrap_or_default()), "{key}");
        }
        assert!(OperatorConfig::chart_defaults().global().iter().all(|(key, _)| concern_in_file(key).is_none()));
    }
}
