//! What `why` says: the wait, the way out, and the evidence.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, Pod};
use serde::Serialize;
use weir_api::Condition;

use super::advice;
use super::pods::{self, PodState};
use super::readiness::{Readiness, ReadyState};
use super::words::{self, age_or_dash, line, or_dash, section};
use super::workload::Family;
use crate::kind::Kind;
use crate::output::{self, plain};

const EVENTS_SHOWN: usize = 10;
const PODS_SHOWN: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    kind: Kind,
    namespace: String,
    name: String,
    #[serde(flatten)]
    readiness: Readiness,
    /// Set if no operator is at work.
    operator_outage: Option<String>,
    way_out: Option<String>,
    error: Option<String>,
    conditions: Vec<Condition>,
    depends_on: Vec<Dependency>,
    /// Those with a problem come first.
    pods: Vec<PodState>,
    /// The newest, oldest first.
    events: Vec<EventRow>,
}

#[derive(Serialize)]
struct Dependency {
    name: String,
    #[serde(flatten)]
    readiness: Readiness,
}

#[derive(Serialize)]
struct EventRow {
    time: Option<Timestamp>,
    #[serde(rename = "type")]
    type_: String,
    reason: String,
    object: String,
    message: String,
}

impl Explanation {
    /// `pods` is unset if they cannot be read.
    pub fn of(family: &Family, pods: Option<&[Pod]>, events: &[Event], operator_outage: Option<String>) -> Self {
        let head = family.head;
        let readiness = pods.into_iter().fold(Readiness::of(head), |it, all| pods::checked(it, family, all));
        let way_out = match operator_outage {
            Some(_) => Some(advice::WITH_NO_OPERATOR.into()),
            None => advice::way_out(&readiness, family),
        };
        let mut pods: Vec<_> = pods.into_iter().flatten().map(PodState::of).collect();
        pods.sort_by_key(|pod| (pod.problem.is_none(), pod.name.clone()));
        let mut events: Vec<_> = events.iter().map(EventRow::of).collect();
        events.sort_by_key(|event| event.time);
        events.drain(..events.len().saturating_sub(EVENTS_SHOWN));
        Self {
            kind: head.kind(),
            namespace: head.namespace().into(),
            name: head.name().into(),
            readiness,
            operator_outage,
            way_out,
            error: head.error(),
            conditions: head.conditions().into(),
            depends_on: family
                .needed
                .iter()
                .map(|it| Dependency { name: it.to_string(), readiness: Readiness::of(it) })
                .collect(),
            pods,
            events,
        }
    }

    pub fn text(&self, now: Timestamp) -> String {
        let Readiness { state, reason, message, since } = &self.readiness;
        let since = since.map(|it| format!(" since {}", words::time_and_age(it, now)));
        let waits =
            if *state == ReadyState::Ready { "It waits for nothing, and is ready" } else { "It has been waiting" };
        let mut text =
            format!("{}/{} is {}: {}\n", self.kind.short(), self.name, self.readiness.painted(), line(reason));
        text += &words::indent(&plain(self.readiness.cause_and_ways_out().map_or(message, |(cause, _)| cause)));
        if since.is_some() || *state == ReadyState::Ready {
            text += &format!("  {waits}{}.\n", since.unwrap_or_default());
        }
        text.extend(self.operator_outage.iter().map(|outage| words::indent(&plain(outage))));

        let error = self.error.as_deref().filter(|error| !message.contains(error));
        let conditions = self.conditions.iter().map(|it| {
            let since = age_or_dash(words::time(it.last_transition_time.as_deref()), now);
            vec![or_dash(it.type_.as_ref()), or_dash(it.status.as_ref()), or_dash(it.reason.as_ref()), since]
        });
        let dependencies = self.depends_on.iter().map(|Dependency { name, readiness }| {
            vec![name.clone(), readiness.painted(), line(&readiness.reason), line(&readiness.message)]
        });
        let pods = self.pods.iter().take(PODS_SHOWN).map(|it| {
            vec![
                it.name.clone(),
                line(&it.state),
                it.restarts.to_string(),
                it.problem.as_deref().map_or("-".into(), line),
            ]
        });
        let more = (self.pods.len() > PODS_SHOWN).then(|| format!("and {} more", self.pods.len() - PODS_SHOWN));
        let events = self.events.iter().map(|it| {
            vec![age_or_dash(it.time, now), line(&it.type_), line(&it.reason), line(&it.object), line(&it.message)]
        });
        let sections = [
            section("Way out:", &plain(self.way_out.as_deref().unwrap_or_default())),
            section("Error:", &plain(error.unwrap_or_default())),
            section("Conditions:", &table("TYPE STATUS REASON AGE", conditions)),
            section("Depends on:", &table("NAME STATE REASON MESSAGE", dependencies)),
            section("Pods:", &(table("NAME STATE RESTARTS PROBLEM", pods) + &more.unwrap_or_default())),
            section("Events:", &table("AGE TYPE REASON OBJECT MESSAGE", events)),
        ];
        text + &sections.concat()
    }
}

/// Empty if there is no row.
fn table(header: &str, rows: impl ExactSizeIterator<Item = Vec<String>>) -> String {
    if rows.len() == 0 {
        return String::new();
    }
    output::table([header.split(' ').map(String::from).collect()].into_iter().chain(rows))
}

impl EventRow {
    fn of(event: &Event) -> Self {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        let repeated = event.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
        let precise = repeated.or(event.event_time.as_ref()).map(|time| time.0);
        Self {
            time: precise.max(event.last_timestamp.as_ref().map(|time| time.0)),
            type_: text(&event.type_),
            reason: text(&event.reason),
            object: text(&event.involved_object.name),
            message: text(&event.message),
        }
    }
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use serde_json::{from_value, json};

    use super::*;
    use crate::live::fixtures::{conditions, now, session_job, stored};

    fn text(family: &Family, pods: &[Pod], events: &[Event]) -> String {
        strip_str(&Explanation::of(family, Some(pods), events, None).text(now())).to_string()
    }

    #[test]
    fn a_stall_has_its_cause_its_age_its_way_out_and_its_evidence() {
        let status = json!({ "conditions": conditions("Stalled", "CrashLoopBackOff", 3), "error": "The cause" });
        let orders = stored("savepoint-running", json!({ "status": status }));
        let crashing = json!({
            "name": "flink", "restartCount": 4, "image": "", "imageID": "", "ready": false,
            "state": { "waiting": { "reason": "CrashLoopBackOff" } },
            "lastState": { "terminated": { "exitCode": 137, "reason": "OOMKilled" } },
        });
        let no_room =
            json!({ "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no room" });
        let pods = json!([
            { "metadata": { "name": "a" }, "status": { "phase": "Running" } },
            { "metadata": { "name": "b" }, "status": { "containerStatuses": [crashing] } },
            { "metadata": { "name": "c" }, "status": { "conditions": [no_room] } },
        ]);
        let event = |reason, time| {
            json!({
                "metadata": {}, "involvedObject": { "name": "orders" },
                "type": "Normal", "reason": reason, "message": "Said", "lastTimestamp": time,
            })
        };
        let events = json!([event("Submit", "2026-12-25T09:59:00Z"), event("SpecChanged", "2026-12-25T09:50:00Z")]);
        let (pods, events): (Vec<_>, Vec<_>) = (from_value(pods).unwrap(), from_value(events).unwrap());
        let expected = "\
flinkdep/orders is Stalled: CrashLoopBackOff
  The cause
  It has been waiting since 2026-12-25T09:55:00Z (5m ago).

Way out:
  Read the log, then correct the spec: kubectl logs deployment/orders -n streams --previous

Conditions:
  TYPE          STATUS   REASON             AGE
  Ready         False    CrashLoopBackOff   5m
  Reconciling   False    CrashLoopBackOff   5m
  Stalled       True     CrashLoopBackOff   5m

Pods:
  NAME   STATE              RESTARTS   PROBLEM
  b      CrashLoopBackOff   4          flink: exited with 137 (OOMKilled)
  c      Unschedulable      0          no room
  a      Running            0          -

Events:
  AGE   TYPE     REASON        OBJECT   MESSAGE
  10m   Normal   SpecChanged   orders   Said
  60s   Normal   Submit        orders   Said
";
        assert_eq!(text(&Family::new(&orders, []), &pods, &events), expected);
    }

    #[test]
    fn a_way_out_from_status_cannot_steer_the_terminal() {
        let mut conditions = conditions("Stalled", "JobFailed", 3);
        conditions[2]["message"] = "The cause\nMend\u{1b}[2Jit".into();
        let orders = stored("savepoint-running", json!({ "status": { "conditions": conditions } }));
        let text = Explanation::of(&Family::new(&orders, []), None, &[], None).text(now());
        assert!(text.contains("Mend [2Jit"), "{text}");
    }

    #[test]
    fn pods_that_do_not_run_are_believed_over_a_status_that_says_they_do() {
        let orders = stored("savepoint-running", json!({}));
        let pod = |component: &str, status: &serde_json::Value| -> Pod {
            let metadata = json!({ "name": component, "labels": { "app": "orders", "component": component } });
            from_value(json!({ "metadata": metadata, "status": status })).unwrap()
        };
        let container = |name, state| json!({ "name": name, "restartCount": 0, "image": "", "imageID": "", "ready": false, "state": state });
        let containers = [
            container("logs", json!({ "waiting": { "reason": "CrashLoopBackOff" } })),
            container("flink-main-container", json!({ "running": {} })),
        ];
        let no_room = json!({ "type": "PodScheduled", "status": "False", "reason": "Unschedulable" });
        let (up, down) =
            (&json!({ "containerStatuses": containers }), &json!({ "phase": "Pending", "conditions": [no_room] }));
        let stale = "Pending: StatusStale\n  Status says Running, but";
        for (pods, expected) in [
            (vec![pod("jobmanager", up), pod("taskmanager", up), pod("taskmanager", down)], "Ready: Running".into()),
            (vec![pod("jobmanager", down)], format!("{stale} no JobManager pod runs: jobmanager is Unschedulable")),
            (vec![pod("jobmanager", up)], format!("{stale} no TaskManager pod runs\n")),
        ] {
            let text = text(&Family::new(&orders, []), &pods, &[]);
            assert!(text.starts_with(&format!("flinkdep/orders is {expected}")), "{text}");
        }
        assert_eq!(Explanation::of(&Family::new(&orders, []), None, &[], None).readiness.state, ReadyState::Ready);
    }

    #[test]
    fn an_unobserved_spec_points_at_the_operator_and_a_session_job_at_its_cluster() {
        let (clicks, shared) = (session_job("savepoint"), stored("session-cluster", json!({})));
        let text = text(&Family::new(&clicks, [&shared]), &[], &[]);
        assert!(text.contains("check that one runs and watches the namespace streams"), "{text}");
        assert!(text.contains("flinkdep/shared   Ready   JobManagerReady"), "{text}");
    }
}
