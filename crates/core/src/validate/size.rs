//! The limits on a whole spec. Past one, no other rule is tried.

use serde::Serialize;
use weir_api::JobSpec;

use super::Report;
use crate::json_outline::Outline;
use crate::record::{Storable, recorded};

/// Of the 1,536 KiB that etcd takes, this leaves some for metadata and the rest of status.
const MAX_STORED: usize = 1440 << 10;
/// A parsed map takes a hundred times the memory of its text.
const MAX_VALUES: usize = 20_000;
const MAX_DEPTH: usize = 64;
/// No spec this short comes near [`MAX_STORED`], so its record need not be made to find out.
const SURELY_STORABLE: usize = 16 << 10;

/// Whatever reads a resource may drop what lies deeper. That leaves a spec which is refused as it was before, and that
/// a parser with a limit of 128 levels can read.
pub const READ_DEPTH: usize = MAX_DEPTH + 32;

/// Why the spec with this JSON is not worth parsing. It completes "spec ...".
pub fn excess(text: &str) -> Option<String> {
    if text.len() > MAX_STORED {
        let (size, limit) = (text.len().div_ceil(1024), MAX_STORED >> 10);
        return Some(format!("has {size} KiB, and with its copies in status may have {limit} KiB; {SHORTEN}"));
    }
    // Nearly every spec is too short to be crowded, and has too few brackets to be deep.
    if text.len() <= MAX_VALUES && text.bytes().filter(|byte| matches!(byte, b'{' | b'[')).count() <= MAX_DEPTH {
        return None;
    }
    match Outline::of(text) {
        Outline { depth, .. } if depth > MAX_DEPTH => {
            Some(format!("is nested more than {MAX_DEPTH} levels deep; join the keys of settings with dots instead"))
        }
        Outline { values, .. } if values > MAX_VALUES => {
            Some(format!("has {values} fields and list items, and may have {MAX_VALUES}; {SHORTEN}"))
        }
        _ => None,
    }
}

const SHORTEN: &str = "move the bulk into the image or a ConfigMap";

/// `records` is how many copies of the spec its kind's status holds.
pub(super) fn refusal(spec: &(impl Storable + Serialize), job: Option<&JobSpec>, records: usize) -> Option<Report> {
    let text = serde_json::to_string(spec).expect("a spec has only string keys, so it is always JSON");
    let problem = excess(&text).or_else(|| {
        // A record is JSON in a string, where these are escaped.
        let in_status = |record: String| record.len() + record.matches(['"', '\\']).count();
        let stored = (text.len() > SURELY_STORABLE).then(|| text.len() + records * in_status(recorded(spec)))?;
        let (size, limit) = (stored.div_ceil(1024), MAX_STORED >> 10);
        (stored > MAX_STORED)
            .then(|| format!("has {size} KiB with its copies in status, and may have {limit} KiB; {SHORTEN}"))
    })?;
    let mut report = Report::default();
    match job.and_then(crate::sql::scripts).and_then(super::sql::excess) {
        Some(problem) => report.refuse("spec.job.args", problem),
        None => report.refuse("spec", problem),
    }
    Some(report)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::config::OperatorConfig;
    use crate::validate::tests::spec;
    use crate::validate::{blue_green, deployment, session_job};

    /// What is said of the whole spec, as an application, a session job and a template.
    fn refusals(patch: Value) -> [String; 3] {
        let (operator, spec) = (OperatorConfig::default(), spec(patch));
        let guest =
            json!({ "deploymentName": "shared", "job": spec.job, "flinkConfiguration": spec.flink_configuration });
        let pair = json!({ "template": { "spec": spec } });
        [
            deployment(&operator, "streams", "orders", &spec, None),
            session_job(&operator, "streams", &serde_json::from_value(guest).unwrap(), None, None),
            blue_green(&operator, "streams", "orders", &serde_json::from_value(pair).unwrap(), None),
        ]
        .map(|report| {
            let whole = report.errors.into_iter().filter(|it| ["spec", "spec.template.spec"].contains(&&*it.field));
            whole.map(|it| it.message).collect()
        })
    }

    #[test]
    fn a_spec_must_fit_beside_its_copies() {
        let args = |text: &str, kib: usize| json!({ "job": { "args": [text.repeat(kib << 10)] } });
        assert_eq!(refusals(args("a", 470)), ["", "", ""]);
        for patch in [args("a", 490), args("a", 800), args("\"", 150), args("a", 2000)] {
            for refusal in refusals(patch) {
                assert!(refusal.contains("copies in status") && refusal.contains("may have 1440 KiB"), "{refusal:?}");
            }
        }
    }

    #[test]
    fn a_short_spec_cannot_be_crowded_or_deep() {
        let args = |count: usize| json!({ "job": { "args": vec![""; count] } });
        assert_eq!(refusals(args(19_900)), ["", "", ""]);
        assert!(refusals(args(20_000)).iter().all(|it| it.contains("may have 20000")));
        let deep = (0..64).fold(json!(1), |inner, _| json!({ "a": inner }));
        assert!(refusals(json!({ "flinkConfiguration": deep })).iter().all(|it| it.contains("64 levels")));
    }
}
