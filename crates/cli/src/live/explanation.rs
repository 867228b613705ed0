//! What `why` says: the wait, the way out, and the evidence.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Event, Pod};
use kube::ResourceExt;
use serde::Serialize;
use weir_api::Condition;

use super::advice;
use super::readiness::{Readiness, ReadyState};
use super::words::{self, age, age_or_dash, line, or_dash, section};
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
    way_out: Option<String>,
    error: Option<String>,
    conditions: Vec<Condition>,
    depends_on: Vec<Dependency>,
    /// Those with a problem come first.
    pods: Vec<PodState>,
    /// The newest, oldest first.
    events: Vec<Happening>,
}

#[derive(Serialize)]
struct Dependency {
    name: String,
    #[serde(flatten)]
    readiness: Readiness,
}

#[derive(Serialize)]
struct PodState {
    name: String,
    state: String,
    restarts: i64,
    problem: Option<String>,
}

#[derive(Serialize)]
struct Happening {
    time: Option<Timestamp>,
    #[serde(rename = "type")]
    type_: String,
    reason: String,
    object: String,
    message: String,
}

impl Explanation {
    pub fn of(family: &Family, pods: &[Pod], events: &[Event]) -> Self {
        let head = family.head;
        let readiness = Readiness::of(head);
        let mut pods: Vec<_> = pods.iter().map(PodState::of).collect();
        pods.sort_by_key(|pod| (pod.problem.is_none(), pod.name.clone()));
        let mut events: Vec<_> = events.iter().map(Happening::of).collect();
        events.sort_by_key(|event| event.time);
        events.drain(..events.len().saturating_sub(EVENTS_SHOWN));
        Self {
            kind: head.kind(),
            namespace: head.namespace().into(),
            name: head.name().into(),
            way_out: advice::way_out(&readiness, family),
            readiness,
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
        let since = since.map(|it| format!(" since {} ({} ago)", it.strftime("%Y-%m-%dT%H:%M:%SZ"), age(it, now)));
        let waits =
            if *state == ReadyState::Ready { "It waits for nothing, and is ready" } else { "It has been waiting" };
        let mut text =
            format!("{}/{} is {}: {}\n", self.kind.short(), self.name, self.readiness.painted(), line(reason));
        text += &words::indent(&plain(message));
        if since.is_some() || *state == ReadyState::Ready {
            text += &format!("  {waits}{}.\n", since.unwrap_or_default());
        }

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
            section("Way out:", self.way_out.as_deref().unwrap_or_default()),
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

pub fn has_problem(pod: &Pod) -> bool {
    PodState::of(pod).problem.is_some()
}

impl PodState {
    fn of(pod: &Pod) -> Self {
        let status = pod.status.clone().unwrap_or_default();
        let containers = || status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let unscheduled =
            status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False");
        let unscheduled = unscheduled.map(|it| (it.reason.clone(), it.message.clone().unwrap_or_default()));
        let ending = pod.metadata.deletion_timestamp.as_ref().map(|_| {
            let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref());
            (Some("Terminating".into()), format!("it has yet to end on the node {}", or_dash(node)))
        });
        let evicted = status.reason.clone().map(|reason| (Some(reason), status.message.clone().unwrap_or_default()));
        let (state, problem) = ending.or(evicted).or(unscheduled).or_else(|| containers().find_map(trouble)).unzip();
        Self {
            name: pod.name_any(),
            state: state.flatten().or(status.phase.clone()).unwrap_or("Pending".into()),
            restarts: containers().map(|it| i64::from(it.restart_count)).sum(),
            problem,
        }
    }
}

/// The reason and the account of a container that waits, or has failed.
fn trouble(container: &ContainerStatus) -> Option<(Option<String>, String)> {
    let (state, name) = (container.state.as_ref()?, &container.name);
    let ended = state.terminated.as_ref().or(container.last_state.as_ref().and_then(|it| it.terminated.as_ref()));
    let ended = ended.filter(|it| it.exit_code != 0);
    let exit = ended.map(|it| format!("exited with {} ({})", it.exit_code, or_dash(it.reason.as_ref())));
    match (&state.waiting, &state.terminated) {
        (Some(waiting), _) => {
            let account = exit.or(waiting.message.clone()).unwrap_or("has not started".into());
            Some((waiting.reason.clone(), format!("{name}: {account}")))
        }
        (None, Some(ended)) => Some((ended.reason.clone(), format!("{name}: {}", exit?))),
        (None, None) => None,
    }
}

impl Happening {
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
        strip_str(&Explanation::of(family, pods, events).text(now())).to_string()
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
    fn an_unobserved_spec_points_at_the_operator_and_a_session_job_at_its_cluster() {
        let (clicks, shared) = (session_job("savepoint"), stored("session-cluster", json!({})));
        let text = text(&Family::new(&clicks, [&shared]), &[], &[]);
        assert!(text.contains("check that one runs and watches the namespace streams"), "{text}");
        assert!(text.contains("flinkdep/shared   Ready   JobManagerReady"), "{text}");
    }
}
