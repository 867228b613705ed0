//! A blue/green deployment as Apache's operator 1.15.0 left it, and in the other states that it stores.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::networking::v1::Ingress;
use serde_json::{Value, json};
use weir_api::BlueGreenState::*;
use weir_api::{BlueGreenState, Condition, DesiredState, FlinkBlueGreenDeployment, FlinkDeployment, JobState};
use weir_core::config::{FlinkConfig, OperatorConfig, settings};
use weir_core::flink::Operation;
use weir_plan::blue_green::{BlueGreenPlanner, Memory};
use weir_plan::{Answer, FlinkAnswer, Planner, Query, Step};

use crate::planning::plan;
use crate::takeover::stored;

struct Namespace {
    parent: FlinkBlueGreenDeployment,
    blue: Option<FlinkDeployment>,
    green: FlinkDeployment,
    ingress: Ingress,
    operator: Arc<OperatorConfig>,
    memory: Memory,
    now: Timestamp,
    wrote: bool,
}

impl Namespace {
    fn open() -> Self {
        Self {
            parent: stored("blue-green-active-green", "FlinkBlueGreenDeployment").remove(0),
            blue: None,
            green: stored("blue-green-active-green", "FlinkDeployment").remove(0),
            ingress: stored("blue-green-active-green", "Ingress").remove(0),
            operator: OperatorConfig::chart_defaults().into(),
            memory: Memory::default(),
            now: "2026-12-25T10:00:00Z".parse().unwrap(),
            wrote: false,
        }
    }

    fn with_blue(mut self, state: BlueGreenState) -> Self {
        self.blue.insert(self.green.clone()).metadata.name = Some("pair-blue".into());
        self.parent.status.as_mut().unwrap().blue_green_state = Some(state);
        self
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Value)) {
        let mut spec = json!(self.parent.spec);
        edit(&mut spec);
        self.parent.spec = serde_json::from_value(spec).unwrap();
        self.parent.metadata.generation = self.parent.metadata.generation.map(|it| it + 1);
    }

    /// Runs a reconcile after this many seconds, stores its status and its Ingress, and returns its other steps.
    fn reconcile(&mut self, seconds: i64) -> Vec<Step> {
        self.now += SignedDuration::from_secs(seconds);
        let planner = BlueGreenPlanner::new(&self.parent, &self.operator, &self.memory, self.now);
        let plan = plan(&planner, |query| match query {
            Query::Deployment(name) if name.ends_with("blue") => Answer::Deployment(self.blue.clone().map(Arc::new)),
            Query::Deployment(_) => Answer::Deployment(Some(Arc::new(self.green.clone()))),
            Query::Ingress => Answer::Ingress(Some(Box::new(self.ingress.clone()))),
            _ => Answer::Flink(Ok(FlinkAnswer::Savepoint(Operation::Completed("file:/sp/new".into())))),
        });
        (self.memory, self.wrote) = (plan.memory, plan.status.is_some());
        self.parent.status = plan.status.or(self.parent.status.take());
        let mut steps: Vec<_> = plan.steps.into_iter().chain(plan.best_effort).collect();
        steps.retain(|step| match step {
            Step::PutIngress(ingress) => {
                self.ingress = (**ingress).clone();
                false
            }
            _ => true,
        });
        steps
    }

    /// Edits the template so that a switch to blue begins, and creates that side, which has no status yet.
    fn switching(edit: impl FnOnce(&mut Value)) -> Self {
        let mut namespace = Self::open();
        namespace.edit(|spec| {
            spec["template"]["spec"]["image"] = "flink:new".into();
            edit(&mut spec["template"]["spec"]);
        });
        namespace.blue = (0..2).flat_map(|_| namespace.reconcile(0)).find_map(|step| match step {
            Step::PutSide(blue) => Some(*blue),
            _ => None,
        });
        namespace.blue.as_mut().unwrap().metadata.generation = Some(1);
        namespace
    }

    /// The side of this name, as the next reconcile writes it.
    fn written(&mut self, name: &str) -> FlinkDeployment {
        let side = self.reconcile(0).into_iter().find_map(|step| match step {
            Step::PutSide(side) if side.metadata.name.as_deref() == Some(name) => Some(*side),
            _ => None,
        });
        side.expect("the side is written")
    }

    fn state_and_reason(&self) -> (BlueGreenState, &str) {
        let status = self.parent.status.as_ref().unwrap();
        let ready = Condition::find(&status.conditions, "Ready").unwrap();
        (status.blue_green_state.unwrap(), ready.reason.as_deref().unwrap())
    }

    fn backend(&self) -> Value {
        json!(self.ingress)["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"].take()
    }
}

#[test]
fn a_settled_pair_is_left_alone() {
    let mut namespace = Namespace::open();
    let rules = namespace.ingress.spec.clone();
    assert!(namespace.reconcile(0).is_empty());
    assert_eq!((namespace.state_and_reason(), &namespace.ingress.spec), ((ActiveGreen, "Running"), &rules));
    assert!(namespace.reconcile(60).is_empty() && !namespace.wrote);
}

#[test]
fn an_inherited_switch_moves_the_ingress_and_waits_before_it_deletes() {
    let mut namespace = Namespace::open().with_blue(TransitioningToBlue);
    for (seconds, backend) in
        [(0, "pair-green-rest"), (2, "pair-blue-rest"), (0, "pair-blue-rest"), (4, "pair-blue-rest")]
    {
        assert!(namespace.reconcile(seconds).is_empty());
        assert_eq!(namespace.backend(), backend);
    }
    assert!(matches!(&namespace.reconcile(1)[..], [Step::DeleteSide { name, .. }] if name == "pair-green"));
}

#[test]
fn an_unmanaged_ingress_is_not_touched_or_waited_for() {
    let mut namespace = Namespace::open().with_blue(TransitioningToBlue);
    namespace.operator = Arc::new(FlinkConfig::from_iter([(settings::MANAGE_INGRESS.name(), "false")]).into());
    let ingress = namespace.ingress.clone();
    assert!(namespace.reconcile(0).is_empty());
    assert!(matches!(&namespace.reconcile(2)[..], [Step::DeleteSide { .. }]));
    assert_eq!(namespace.ingress, ingress);
}

#[test]
fn an_inherited_savepoint_is_used_only_by_the_switch_that_asked_for_it() {
    let open = |state| {
        let mut namespace = Namespace::open();
        let status = namespace.parent.status.as_mut().unwrap();
        (status.blue_green_state, status.savepoint_trigger_id) = (Some(state), Some("ab".repeat(16)));
        namespace
    };
    let mut wanted = open(SavepointingGreen);
    wanted.edit(|spec| spec["template"]["spec"]["image"] = "flink:new".into());
    let [Step::PutSide(blue)] = &wanted.reconcile(0)[..] else { panic!("blue is not created") };
    assert_eq!(json!(blue.spec)["job"]["initialSavepointPath"], "/sp/new");

    let mut stale = open(ActiveGreen);
    assert!(stale.reconcile(0).is_empty());
    assert_eq!(stale.parent.status.unwrap().savepoint_trigger_id, None);
}

#[test]
fn an_inherited_abort_of_a_patch_keeps_the_side_that_has_the_state() {
    let mut namespace = Namespace::open().with_blue(ActiveBlue);
    for side in [namespace.blue.as_mut().unwrap(), &mut namespace.green] {
        side.spec.job.as_mut().unwrap().state = Some(DesiredState::Suspended);
    }
    namespace.parent.status.as_mut().unwrap().job_status.as_mut().unwrap().state = Some(JobState::Failing);
    assert!(namespace.reconcile(0).is_empty());
    assert_eq!(namespace.state_and_reason(), (ActiveGreen, "Diverged"));
}

#[test]
fn a_side_that_belongs_to_something_else_is_never_written() {
    let mut namespace = Namespace::open().with_blue(ActiveGreen);
    namespace.blue.as_mut().unwrap().metadata.owner_references = None;
    namespace.edit(|spec| spec["template"]["spec"]["image"] = "flink:new".into());
    assert!(namespace.reconcile(0).is_empty());
    assert_eq!(namespace.state_and_reason(), (ActiveGreen, "NameTaken"));
}

#[test]
fn a_lost_status_starts_nothing_anew() {
    let mut namespace = Namespace::open();
    namespace.parent.status = None;
    let [Step::PutSide(green)] = &namespace.reconcile(0)[..] else { panic!("green is not patched") };
    assert_eq!(green.spec, namespace.green.spec);
}

fn report_ready(side: &mut FlinkDeployment, reason: &str) {
    let conditions = json!([{ "type": "Ready", "status": "True", "reason": reason }]);
    let job = json!({ "state": reason.to_uppercase(), "jobId": "ab".repeat(16) });
    let status = json!({ "observedGeneration": 1, "conditions": conditions, "jobStatus": job });
    side.status = serde_json::from_value(status).unwrap();
}

#[test]
fn a_finished_side_replaces_only_one_that_has_ended() {
    for (old, end) in [("Running", (ActiveGreen, "Aborted")), ("Finished", (TransitioningToBlue, "Routing"))] {
        let mut namespace = Namespace::switching(|_| ());
        report_ready(namespace.blue.as_mut().unwrap(), "Finished");
        report_ready(&mut namespace.green, old);
        assert!(namespace.reconcile(1).is_empty());
        namespace.reconcile(600);
        assert_eq!(namespace.state_and_reason(), end);
    }
}

#[test]
fn the_new_side_becomes_active_once_it_is_the_only_one() {
    for is_edited in [false, true] {
        let mut namespace = Namespace::switching(|_| ());
        namespace.green.metadata.deletion_timestamp = serde_json::from_value(json!(namespace.now)).unwrap();
        if is_edited {
            namespace.edit(|spec| spec["template"]["spec"]["image"] = "flink:newer".into());
        }
        assert!(namespace.reconcile(601).is_empty());
        assert_eq!(
            namespace.state_and_reason(),
            (ActiveBlue, if is_edited { "AwaitingActiveSide" } else { "Deploying" })
        );
        assert_eq!(namespace.backend(), "pair-blue-rest");
    }
}

#[test]
fn another_resources_ingress_is_left_alone_and_holds_nothing_up() {
    let owned_by = |api_version: &str, kind: &str| {
        let mut namespace = Namespace::open();
        let owner = &mut namespace.ingress.metadata.owner_references.as_mut().unwrap()[0];
        (owner.api_version, owner.kind, owner.uid) = (api_version.into(), kind.into(), "other".into());
        namespace
    };
    let mut namespace = owned_by("flink.apache.org/v1beta1", "FlinkDeployment");
    let ingress = namespace.ingress.clone();
    assert!(namespace.reconcile(0).is_empty());
    assert_eq!((namespace.state_and_reason(), &namespace.ingress), ((ActiveGreen, "NameTaken"), &ingress));
    namespace.edit(|spec| spec["template"]["spec"]["image"] = "flink:new".into());
    namespace.reconcile(0);
    namespace.written("pair-blue");

    let mut namespace = owned_by("apps/v1", "Deployment");
    namespace.reconcile(0);
    assert_eq!(namespace.ingress.metadata.owner_references.unwrap()[0].kind, "FlinkBlueGreenDeployment");
}

#[test]
fn an_edit_does_not_send_the_ingress_back() {
    let mut namespace = Namespace::switching(|_| ());
    report_ready(namespace.blue.as_mut().unwrap(), "Running");
    assert!(namespace.reconcile(0).is_empty() && namespace.reconcile(2).is_empty());
    namespace.edit(|spec| spec["template"]["spec"]["image"] = "flink:newer".into());
    assert!(namespace.reconcile(0).is_empty());
    assert!(matches!(&namespace.reconcile(5)[..], [Step::DeleteSide { name, .. }] if name == "pair-green"));
    assert_eq!(namespace.backend(), "pair-blue-rest");
}

#[test]
fn after_an_abort_the_active_side_gets_only_what_is_edited() {
    let mut namespace = Namespace::switching(|template| {
        template["job"]["upgradeMode"] = "stateless".into();
        template["flinkConfiguration"]["job.autoscaler.enabled"] = "true".into();
        template["ingress"] = json!({ "template": "side.example.com" });
    });
    namespace.reconcile(601);
    assert_eq!(namespace.state_and_reason(), (ActiveGreen, "Aborted"));

    // The first write is lost, so the second has to carry both edits.
    let (key, mut expected) = ("kubernetes.operator.job.restart.failed", json!(namespace.green.spec));
    namespace.edit(|spec| spec["template"]["spec"]["flinkConfiguration"][key] = "true".into());
    expected["flinkConfiguration"][key] = "true".into();
    assert_eq!(json!(namespace.written("pair-green").spec), expected);
    namespace.edit(|spec| spec["template"]["spec"]["job"]["state"] = "suspended".into());
    expected["job"]["state"] = "suspended".into();
    assert_eq!(json!(namespace.written("pair-green").spec), expected);
}

#[test]
fn a_failure_that_weir_reports_is_not_inherited_as_an_abort() {
    for is_blind in [false, true] {
        let mut namespace = Namespace::open();
        namespace.green.spec.image = Some("mirror/flink:1.20".into());
        let record = |it: &Namespace| it.parent.status.as_ref().unwrap().last_reconciled_spec.clone();
        let inherited = record(&namespace);
        namespace.reconcile(0);
        assert_eq!(record(&namespace), inherited);
        if is_blind {
            let planner =
                BlueGreenPlanner::new(&namespace.parent, &namespace.operator, &namespace.memory, namespace.now);
            namespace.parent.status = planner.plan_blind("no answer").status;
        } else {
            namespace.edit(|spec| spec["template"]["spec"]["job"]["parallelism"] = (-1).into());
            namespace.reconcile(0);
            namespace.edit(|spec| spec["template"]["spec"]["job"]["parallelism"] = 1.into());
        }
        assert_eq!(namespace.state_and_reason().1, if is_blind { "Error" } else { "ValidationError" });
        namespace.reconcile(0);
        assert_eq!(namespace.state_and_reason(), (ActiveGreen, "Running"));
    }
}

#[test]
fn a_first_start_takes_a_corrected_savepoint_and_keeps_a_removed_one() {
    let mut namespace = Namespace::open();
    (namespace.parent.status, namespace.green.metadata.owner_references) = (None, None);
    for (named, given) in [(Some("/sp/1"), "/sp/1"), (Some("/sp/2"), "/sp/2"), (None, "/sp/2")] {
        namespace.edit(|spec| spec["template"]["spec"]["job"]["initialSavepointPath"] = named.into());
        let blue = namespace.written("pair-blue");
        assert_eq!(json!(blue.spec)["job"]["initialSavepointPath"], given);
        namespace.blue = Some(blue);
    }
}
