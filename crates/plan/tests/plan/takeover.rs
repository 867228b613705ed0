//! Namespaces as Apache's operator 1.15.0 and Weir's releases left them, with real jobs.

use std::cell::RefCell;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use weir_api::{
    Condition, FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentSpec, FlinkDeployment, FlinkDeploymentSpec,
    FlinkDeploymentStatus, FlinkSessionJob, FlinkSessionJobSpec, FlinkStateSnapshot,
};
use weir_core::config::OperatorConfig;
use weir_core::flink::{Checkpoints, Job, Release, RestError, Snapshot, Tasks};
use weir_core::record::{Record, Storable};
use weir_core::render::{Launch, Role};
use weir_plan::blue_green::BlueGreenPlanner;
use weir_plan::deployment::{DeploymentPlanner, Memory};
use weir_plan::objects::{Lack, Pod, PodTrouble, TrialPod, TrialState, Workload, ha_contents, is_ha_map};
use weir_plan::{Answer, FlinkAnswer, FlinkQuery, FlinkStep, Query, Source, Step};

use crate::planning::plan;

const SETTLED: [(&str, &str); 7] = [
    ("autoscaled-last-state-2-2", "Running"),
    ("blue-green-active-green", "Running"),
    ("last-state-suspended", "Suspended"),
    ("savepoint-running-with-snapshots", "Running"),
    ("savepoint-suspended", "Suspended"),
    ("session-cluster-and-job", "JobManagerReady"),
    ("standalone-running", "Running"),
];
const MID_UPGRADE: [&str; 2] = ["last-state-mid-upgrade", "savepoint-mid-upgrade"];

/// From the folder of Apache's recordings.
const BY_WEIR: &str = "../stored-by-weir/6acebab";

pub fn stored<K: DeserializeOwned>(case: &str, kind: &str) -> Vec<K> {
    let text = std::fs::read_to_string(format!("../../testdata/stored/{case}.yaml")).unwrap();
    let documents = serde_saphyr::from_multiple::<Value>(&text).unwrap().into_iter();
    let objects = documents.flat_map(|it| it["items"].as_array().cloned().unwrap_or_else(|| vec![it]));
    objects.filter(|object| object["kind"] == kind).map(|object| serde_json::from_value(object).unwrap()).collect()
}

struct Namespace {
    resource: FlinkDeployment,
    deployments: Vec<Deployment>,
    maps: Vec<ConfigMap>,
    operator: Arc<OperatorConfig>,
    memory: Memory,
    now: Timestamp,
    /// Whether the last reconcile wrote the status.
    wrote: bool,
    /// What it read.
    reads: RefCell<Vec<Query>>,
    pods: Vec<Pod>,
    /// Where the cache of them is behind.
    live_pods: Option<Vec<Pod>>,
    trial_pods: Vec<TrialPod>,
    checkpoints: Checkpoints,
}

impl Namespace {
    fn open(case: &str) -> Self {
        let resource: FlinkDeployment = stored(case, "FlinkDeployment").remove(0);
        let left = json!(resource.status)["reconciliationStatus"]["reconciliationTimestamp"].as_i64().unwrap();
        Self {
            resource,
            deployments: stored(case, "Deployment"),
            maps: stored(case, "ConfigMap"),
            operator: OperatorConfig::chart_defaults().into(),
            memory: Memory::default(),
            now: Timestamp::from_millisecond(left).unwrap(),
            wrote: false,
            reads: RefCell::default(),
            pods: Vec::new(),
            live_pods: None,
            trial_pods: Vec::new(),
            checkpoints: Checkpoints::default(),
        }
    }

    fn status(&self) -> &FlinkDeploymentStatus {
        self.resource.status.as_ref().unwrap()
    }

    /// The reason and message of a condition that must hold.
    #[track_caller]
    fn holding(&self, type_: &str) -> (&str, &str) {
        let condition = Condition::find(&self.status().conditions, type_).unwrap();
        assert!(condition.is_true(), "{:?}", self.status().conditions);
        (condition.reason.as_deref().unwrap(), condition.message.as_deref().unwrap())
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Value)) {
        let mut resource = json!(self.resource);
        edit(&mut resource);
        self.resource = serde_json::from_value(resource).unwrap();
        *self.resource.metadata.generation.as_mut().unwrap() += 1;
    }

    /// Plans a reconcile a minute later and stores its status. The steps are returned, not carried out.
    fn reconcile(&mut self) -> Vec<Step> {
        self.now += SignedDuration::from_mins(1);
        self.reads.take();
        let planner = DeploymentPlanner::new(&self.resource, &self.operator, &self.memory, self.now);
        let plan = plan(&planner, |query| self.answer(query));
        self.wrote = plan.status.is_some();
        self.resource.status = plan.status.or(self.resource.status.take());
        self.memory = plan.memory;
        if !self.wrote && plan.steps.is_empty() && plan.requeue_after == Some(std::time::Duration::ZERO) {
            // It only read the autoscaler's decision.
            return self.reconcile();
        }
        [plan.steps, plan.best_effort].concat()
    }

    fn answer(&self, query: &Query) -> Answer {
        self.reads.borrow_mut().push(query.clone());
        let meta = &self.resource.metadata;
        let workload = |role: Role| {
            let has_role = |it: &&Deployment| it.metadata.labels.as_ref().unwrap()["component"] == role.as_str();
            self.deployments.iter().find(has_role).map(|it| Workload::new(it, meta.uid.as_deref().unwrap()))
        };
        match query {
            Query::Workload(role) => Answer::Workload(workload(*role)),
            Query::Pods(Source::Live) if let Some(pods) = &self.live_pods => Answer::Pods(pods.clone()),
            Query::Pods(_) if self.deployments.is_empty() || !self.pods.is_empty() => Answer::Pods(self.pods.clone()),
            Query::MountFailure { pod } => Answer::MountFailure((pod == "second").then(|| "no such volume".into())),
            Query::DryRun(_) => Answer::DryRun(Vec::new()),
            Query::ConfigMap if self.deployments.is_empty() => Answer::ConfigMap(None),
            Query::TrialPods(_) => Answer::TrialPods(self.trial_pods.clone()),
            Query::MissingObjects(_) => Answer::MissingObjects(Vec::new()),
            Query::History(_) => Answer::History(Ok(None)),
            Query::Ingress => Answer::Ingress(None),
            Query::SnapshotsAt(_) | Query::SnapshotsOf(_) => Answer::Snapshots(Some(Vec::new())),
            Query::Ha { .. } => {
                let maps: Vec<_> =
                    self.maps.iter().filter(|map| is_ha_map(meta.name.as_deref().unwrap(), map)).cloned().collect();
                Answer::Ha(Ok(ha_contents(&maps)))
            }
            Query::AutoscalerState => {
                let state = self.maps.iter().find(|map| map.metadata.name.as_deref() == Some("autoscaler-orders"));
                Answer::AutoscalerState(state.cloned().map(Box::new))
            }
            Query::Turn(_) => Answer::Turn(weir_plan::Turn::Unlimited),
            Query::Budgets => Answer::Budgets(Default::default()),
            Query::TimeZone => Answer::TimeZone(jiff::tz::TimeZone::UTC),
            Query::Flink(_, query) => Answer::Flink(self.answer_as_flink(query)),
            other => panic!("unexpected {other:?}"),
        }
    }

    /// Flink agrees with what Apache's operator last saw of it.
    fn answer_as_flink(&self, query: &FlinkQuery) -> Result<FlinkAnswer, RestError> {
        let info = |key: &str| self.status().cluster_info.as_ref().unwrap()[key].clone();
        let job = self.status().job_status.as_ref().and_then(|job| {
            Some(Job {
                id: job.job_id.clone()?,
                name: job.job_name.clone()?,
                state: job.state?,
                start_time: job.start_time.as_ref()?.parse().ok()?,
                modified: 0,
                tasks: Tasks { total: 2, running: 2, ..Tasks::default() },
            })
        });
        Ok(match query {
            FlinkQuery::Jobs => FlinkAnswer::Jobs(job.into_iter().collect()),
            FlinkQuery::Release => {
                FlinkAnswer::Release(Release { version: info("flink-version"), revision: info("flink-revision") })
            }
            FlinkQuery::JobMetrics { .. } => return Err(RestError::Unreachable("no metrics".into())),
            FlinkQuery::Registered => FlinkAnswer::Registered(1),
            FlinkQuery::Batch(_) => FlinkAnswer::Batch(false),
            FlinkQuery::Exceptions(_) => FlinkAnswer::Exceptions(Vec::new()),
            FlinkQuery::Checkpoints(_) => FlinkAnswer::Checkpoints(self.checkpoints.clone()),
            other => panic!("unexpected {other:?}"),
        })
    }
}

/// Without the differences that mean nothing: `null` for an absent field, and `1.0` for `1`.
fn meaning(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(meaning).collect(),
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, meaning(value))).collect()
        }
        other => other,
    }
}

#[track_caller]
fn launch(step: &Step) -> &Launch {
    let Step::CreateJobManager(blueprint) = step else { panic!("{step:?}") };
    &blueprint.launch
}

/// Reads and writes again every resource of a kind, and returns them as they were recorded.
fn reopened<K: DeserializeOwned + Serialize>(kind: &str) -> Vec<Value> {
    let cases = SETTLED.map(|(case, _)| case).into_iter().chain(MID_UPGRADE);
    let recorded: Vec<Value> = cases.flat_map(|case| stored(case, kind)).collect();
    for written in &recorded {
        assert_eq!(meaning(json!(K::deserialize(written).unwrap())), meaning(written.clone()));
    }
    recorded
}

/// Apache's autoscaler adds its key at the end of the configuration, where Weir sorts it in. Apache's operator keeps
/// whichever order it reads there.
fn with_sorted_configuration(text: &str) -> String {
    let (before, rest) = text.split_once(r#""flinkConfiguration":"#).unwrap();
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
    let sorted = values.next().unwrap().unwrap();
    format!(r#"{before}"flinkConfiguration":{sorted}{}"#, &rest[values.byte_offset()..])
}

#[test]
fn every_resource_and_its_records_are_written_back_byte_for_byte() {
    fn records<S: DeserializeOwned + Storable>(resources: Vec<Value>) -> usize {
        for resource in &resources {
            for field in ["lastReconciledSpec", "lastStableSpec"] {
                let text = resource["status"]["reconciliationStatus"][field].as_str().unwrap();
                assert_eq!(Record::<S>::parse(text).unwrap().encode(), with_sorted_configuration(text));
            }
        }
        resources.len()
    }
    assert_eq!(records::<FlinkDeploymentSpec>(reopened::<FlinkDeployment>("FlinkDeployment")), 9);
    assert_eq!(records::<FlinkSessionJobSpec>(reopened::<FlinkSessionJob>("FlinkSessionJob")), 1);
    assert_eq!(reopened::<FlinkStateSnapshot>("FlinkStateSnapshot").len(), 8);

    let pair = reopened::<FlinkBlueGreenDeployment>("FlinkBlueGreenDeployment").remove(0);
    let text = pair["status"]["lastReconciledSpec"].as_str().unwrap();
    let spec = Record::<FlinkBlueGreenDeploymentSpec>::parse(text).unwrap().spec;
    assert_eq!(format!(r#"{{"spec":{}}}"#, spec.stored()), text);
}

#[test]
fn what_an_earlier_weir_recorded_stays_stable_and_gets_no_step() {
    for (case, reason) in [
        ("blue-green", "Running"),
        ("running-with-autoscaler", "Running"),
        ("session-job", "JobManagerReady"),
        ("suspended", "Suspended"),
    ] {
        let mut namespace = Namespace::open(&format!("{BY_WEIR}/{case}"));
        let before = namespace.status().clone();
        for _ in 0..3 {
            let steps = namespace.reconcile();
            assert!(steps.is_empty(), "{case}: {steps:?}");
        }
        let after = namespace.status();
        assert_eq!(namespace.holding("Ready").0, reason, "{case}");
        assert_eq!(after.reconciliation_status, before.reconciliation_status, "{case}");
        assert_eq!((&after.job_status, after.lifecycle_state), (&before.job_status, before.lifecycle_state), "{case}");
        assert_eq!((&after.conditions, &after.cluster_info), (&before.conditions, &before.cluster_info), "{case}");
    }
}

#[test]
fn an_earlier_weirs_other_kinds_are_recorded_as_they_were() {
    let job: FlinkSessionJob = stored(&format!("{BY_WEIR}/session-job"), "FlinkSessionJob").remove(0);
    let text = job.status.unwrap().reconciliation_status.unwrap().last_reconciled_spec.unwrap();
    assert_eq!(Record::<FlinkSessionJobSpec>::parse(&text).unwrap().encode(), text);

    let pair: FlinkBlueGreenDeployment = stored(&format!("{BY_WEIR}/blue-green"), "FlinkBlueGreenDeployment").remove(0);
    let side: FlinkDeployment = stored(&format!("{BY_WEIR}/blue-green"), "FlinkDeployment").remove(0);
    let (operator, memory) = (Arc::new(OperatorConfig::chart_defaults()), Default::default());
    let planner = BlueGreenPlanner::new(&pair, &operator, &memory, "2027-01-01T00:00:00Z".parse().unwrap());
    let plan = plan(&planner, |query| match query {
        Query::Deployment(name) => Answer::Deployment(name.ends_with("blue").then(|| Arc::new(side.clone()))),
        _ => Answer::Ingress(None),
    });
    assert!(plan.status.is_none() && plan.steps.is_empty(), "{:?}, {:?}", plan.status, plan.steps);
}

#[test]
fn an_earlier_weirs_upgrade_goes_on_and_its_waiting_edit_can_be_taken_back() {
    let mut namespace = Namespace::open(&format!("{BY_WEIR}/halfway-through-an-upgrade"));
    let savepoint = namespace.status().job_status.clone().unwrap().upgrade_savepoint_path.unwrap();
    namespace.deployments.clear();
    let steps = namespace.reconcile();
    let created = steps.iter().find(|step| matches!(step, Step::CreateJobManager(_)));
    assert_eq!(launch(created.unwrap_or_else(|| panic!("{steps:?}"))).savepoint, Some(savepoint));

    let mut namespace = Namespace::open(&format!("{BY_WEIR}/preflight-failed"));
    let before = namespace.status().reconciliation_status.clone();
    namespace.edit(|it| it["spec"]["image"] = "flink:1.20".into());
    let steps = namespace.reconcile();
    assert!(steps.is_empty(), "{steps:?}");
    assert_eq!(namespace.holding("Ready").0, "Running");
    assert_eq!(namespace.status().reconciliation_status, before);
}

#[test]
fn an_earlier_weirs_failed_check_holds_its_edit_back_for_as_long_as_it_fails() {
    let mut namespace = Namespace::open(&format!("{BY_WEIR}/preflight-failed"));
    let before = namespace.status().clone();
    for _ in 0..4 {
        for step in namespace.reconcile() {
            match step {
                Step::CreateTrialPod(pod) => namespace.trial_pods.push(TrialPod {
                    name: pod["metadata"]["name"].as_str().unwrap().into(),
                    uid: String::new(),
                    created: namespace.now.as_millisecond(),
                    state: TrialState::Failed(vec![Lack::Image { image: "flink:1.2O".into(), error: "no".into() }]),
                }),
                Step::DeleteTrialPod { .. } => namespace.trial_pods.clear(),
                other => panic!("{other:?}"),
            }
        }
        let after = namespace.status();
        assert_eq!((&after.conditions, &after.error), (&before.conditions, &before.error));
        assert_eq!(after.reconciliation_status, before.reconciliation_status);
    }
}

#[test]
fn a_settled_job_costs_two_calls_to_flink_and_none_to_kubernetes() {
    let mut namespace = Namespace::open("savepoint-running-with-snapshots");
    (0..9).for_each(|_| drop(namespace.reconcile()));
    let reads = namespace.reads.take();
    // A cache answers for the snapshots.
    let calls: Vec<_> = reads.iter().filter(|query| !matches!(query, Query::SnapshotsOf(_))).collect();
    assert!(calls.len() == 2 && calls.iter().all(|query| matches!(query, Query::Flink(..))), "{calls:?}");
}

#[test]
fn after_a_start_working_clusters_are_checked_for_lost_objects_a_few_at_a_time() {
    let minute_of_check = |seed: u8, has_lost_one: bool| {
        let mut namespace = Namespace::open("savepoint-running-with-snapshots");
        namespace.now += SignedDuration::from_millis(seed.into());
        namespace.reconcile();
        if has_lost_one {
            namespace.memory.notify();
        }
        (1..=5).find(|_| {
            namespace.reconcile();
            namespace.reads.take().iter().any(|query| matches!(query, Query::MissingObjects(_)))
        })
    };
    let minutes =
        |has_lost_one| std::collections::BTreeSet::from_iter((0..50).map(|it| minute_of_check(it, has_lost_one)));
    assert_eq!(minutes(false), (1..=5).map(Some).collect());
    assert_eq!(minutes(true), [Some(1)].into());
}

#[test]
fn after_a_start_jobs_store_their_figures_at_different_times() {
    let first_minute = |seed: u8| {
        let mut namespace = Namespace::open("savepoint-running-with-snapshots");
        namespace.now += SignedDuration::from_millis(seed.into());
        let checkpoint = |size| Some(Snapshot { id: 900, path: None, time: 0, size, discarded: false });
        namespace.checkpoints.completed = checkpoint(0);
        (0..3).for_each(|_| drop(namespace.reconcile()));
        namespace.memory = Memory::default();
        let writes = (0..=20).filter(|minute| {
            namespace.checkpoints.completed = checkpoint(minute + 1);
            namespace.reconcile();
            namespace.wrote
        });
        let minutes = Vec::from_iter(writes);
        assert_eq!(minutes, [minutes[0], minutes[0] + 10]);
        minutes[0]
    };
    assert_eq!(std::collections::BTreeSet::from_iter((0..50).map(first_minute)), (3..=10).collect());
}

#[test]
fn a_wait_for_pods_reads_a_cache_and_a_stop_does_not_trust_it() {
    let pod = |started: bool| {
        let container = json!({ "name": "flink-main-container", "started": started });
        let metadata = json!({ "name": "orders-1", "labels": { "component": "jobmanager" } });
        let pod = json!({ "metadata": metadata, "status": { "phase": "Running", "containerStatuses": [container] } });
        vec![Pod::new(&serde_json::from_value(pod).unwrap()).unwrap()]
    };
    for has_started in [false, true] {
        let mut namespace = Namespace::open("savepoint-running-with-snapshots");
        (namespace.deployments[0].status, namespace.deployments[0].metadata.generation) = (None, Some(1));
        (namespace.pods, namespace.live_pods) = (pod(false), Some(pod(has_started)));
        namespace.reconcile();
        let reads = namespace.reads.take();
        assert!(
            reads.contains(&Query::Pods(Source::Cache)) && !reads.contains(&Query::Pods(Source::Live)),
            "{reads:?}"
        );

        namespace.edit(|it| {
            it["spec"]["restartNonce"] = 7.into();
            it["spec"]["flinkConfiguration"]["kubernetes.operator.weir.preflight.enabled"] = "false".into();
        });
        let steps = namespace.reconcile();
        assert_eq!(steps.iter().any(|step| matches!(step, Step::Scale { replicas: 0, .. })), !has_started, "{steps:?}");
    }
}

#[test]
fn each_pod_gets_its_own_diagnosis() {
    let mut namespace = Namespace::open("savepoint-running-with-snapshots");
    namespace.deployments[0].status = None;
    let pod = |name: &str, created: &str| {
        let condition = json!({ "type": "PodReadyToStartContainers", "status": "False" });
        let metadata = json!({ "name": name, "creationTimestamp": created, "labels": { "component": "jobmanager" } });
        let pod = json!({ "metadata": metadata, "status": { "phase": "Pending", "conditions": [condition] } });
        Pod::new(&serde_json::from_value(pod).unwrap()).unwrap()
    };
    // Pods that are too new to ask about do not count towards the limit on such reads.
    namespace.pods = (0..20).map(|number| pod(&format!("new-{number}"), "2100-01-01T00:00:00Z")).collect();
    namespace.pods.extend(["first", "second"].map(|name| pod(name, "2000-01-01T00:00:00Z")));
    assert!(namespace.pods.iter().all(|pod| pod.trouble == Some(PodTrouble::NoSandbox)));
    namespace.reconcile();
    let (reason, message) = namespace.holding("Stalled");
    let cause = "A volume of the JobManager cannot be mounted: no such volume";
    assert_eq!((reason, message.lines().next()), ("FailedMount", Some(cause)));
}

#[test]
fn an_edit_that_needs_no_restart_rewrites_both_of_an_earlier_weirs_records() {
    let mut namespace = Namespace::open(&format!("{BY_WEIR}/running-with-autoscaler"));
    namespace.edit(|it| it["spec"]["ingress"] = json!({ "template": "example.com" }));
    let steps = namespace.reconcile();
    assert!(matches!(steps[..], [Step::PutIngress(_)]), "{steps:?}");
    let record = namespace.status().reconciliation_status.as_ref().unwrap();
    assert_eq!(record.last_reconciled_spec, record.last_stable_spec);
    assert!(!record.last_reconciled_spec.as_ref().unwrap().contains(r#""resources""#));
}

#[test]
fn a_pod_template_that_the_record_spells_differently_is_no_edit() {
    let mut namespace = Namespace::open("savepoint-running-with-snapshots");
    namespace.edit(|it| {
        let template = &mut it["spec"]["podTemplate"];
        template["kind"] = "Pod".into();
        template["spec"]["tolerations"] = json!([]);
        template["spec"]["containers"][0]["resources"] = json!({ "limits": { "example.com/gpu": 1 } });
    });
    let text = Record { spec: namespace.resource.spec.clone(), first: false }.encode();
    let record = namespace.resource.status.as_mut().unwrap().reconciliation_status.as_mut().unwrap();
    (record.last_reconciled_spec, record.last_stable_spec) = (Some(text.clone()), Some(text));
    let before = record.clone();
    for round in 0..3 {
        let steps = namespace.reconcile();
        assert!(steps.is_empty() && namespace.wrote == (round == 0), "{steps:?}");
    }
    assert_eq!(namespace.status().reconciliation_status, Some(before));
}

#[test]
fn the_autoscalers_config_map_gets_the_name_labels_and_owner_that_apaches_operator_gives_it() {
    let mut namespace = Namespace::open("autoscaled-last-state-2-2");
    let map = namespace.maps.iter_mut().find(|map| map.metadata.name.as_deref() == Some("autoscaler-orders")).unwrap();
    let recorded = map.metadata.clone();
    (map.metadata.labels, map.metadata.owner_references) = (None, None);
    namespace.edit(|it| it["spec"]["job"]["autoscalerResetNonce"] = 1.into());
    let [Step::PutAutoscalerState(written)] = &namespace.reconcile()[..] else { panic!("the state is not written") };
    assert_eq!(written.metadata, recorded);
}

#[test]
fn a_settled_resource_gets_no_step_and_keeps_its_record() {
    for (case, reason) in SETTLED {
        let mut namespace = Namespace::open(case);
        let before = namespace.status().clone();
        for round in 0..3 {
            let steps = namespace.reconcile();
            assert!(steps.is_empty(), "{case}: {steps:?}");
            assert_eq!(namespace.wrote, round == 0, "{case}: only the new conditions are worth a write");
        }
        let after = namespace.status();
        assert_eq!(namespace.holding("Ready").0, reason, "{case}");
        assert_eq!(after.reconciliation_status, before.reconciliation_status, "{case}");
        assert_eq!((&after.job_status, after.lifecycle_state), (&before.job_status, before.lifecycle_state), "{case}");
    }
}

#[test]
fn an_edit_keeps_the_autoscalers_decision_and_a_reset_wipes_it() {
    let mut namespace = Namespace::open("autoscaled-last-state-2-2");
    let overrides = |namespace: &Namespace| {
        let record =
            namespace.status().reconciliation_status.as_ref().unwrap().last_reconciled_spec.as_deref().unwrap();
        json!(Record::<FlinkDeploymentSpec>::parse(record).unwrap().spec.flink_configuration)["pipeline.jobvertex-parallelism-overrides"].take()
    };
    let decided = overrides(&namespace);
    namespace.edit(|it| it["spec"]["ingress"] = json!({ "template": "example.com" }));
    let steps = namespace.reconcile();
    assert!(matches!(steps[..], [Step::PutIngress(_)]), "{steps:?}");
    assert!(decided.is_string() && overrides(&namespace) == decided);

    namespace.edit(|it| it["spec"]["job"]["autoscalerResetNonce"] = 1.into());
    let steps = namespace.reconcile();
    assert!(
        matches!(&steps[..], [Step::PutAutoscalerState(map)] if map.data.as_ref().unwrap().is_empty()),
        "{steps:?}"
    );
}

#[test]
fn a_last_state_upgrade_or_suspension_goes_on_from_its_metadata() {
    for case in ["last-state-mid-upgrade", "last-state-suspended"] {
        let mut namespace = Namespace::open(case);
        if case.ends_with("suspended") {
            namespace.edit(|it| it["spec"]["job"]["state"] = "running".into());
        }
        let job_id = namespace.status().job_status.as_ref().unwrap().job_id.clone();
        let steps = namespace.reconcile();
        let [Step::RemoveJobGraphs(_), create, Step::ReleaseLease] = &steps[..] else { panic!("{case}: {steps:?}") };
        assert_eq!(launch(create).savepoint.as_deref(), Some("KUBERNETES_OPERATOR_LAST_STATE"));
        assert_eq!(launch(create).job_id, job_id);
    }
}

#[test]
fn a_savepoint_upgrade_or_suspension_goes_on_from_its_savepoint() {
    for case in ["savepoint-mid-upgrade", "savepoint-suspended"] {
        let mut namespace = Namespace::open(case);
        if case.ends_with("suspended") {
            namespace.edit(|it| it["spec"]["job"]["state"] = "running".into());
        }
        let job = namespace.status().job_status.clone().unwrap();
        let steps = namespace.reconcile();
        assert!(matches!(steps[..], [Step::Delete { role: Role::JobManager, .. }]), "{case}: {steps:?}");

        namespace.deployments.clear();
        let steps = namespace.reconcile();
        let [Step::DeleteHa(_), create] = &steps[..] else { panic!("{case}: {steps:?}") };
        assert_eq!(launch(create).savepoint, Some(job.upgrade_savepoint_path.unwrap()));
        assert_ne!(launch(create).job_id, job.job_id);
    }
}

#[test]
fn a_number_out_of_range_is_reported_and_holds_no_deletion_up() {
    let mut namespace = Namespace::open("savepoint-running-with-snapshots");
    namespace.edit(|it| it["spec"]["job"]["parallelism"] = 99_999_999_999_i64.into());
    assert!(namespace.reconcile().is_empty());
    let (reason, message) = namespace.holding("Stalled");
    assert!(reason == "ValidationError" && message.contains("spec.job.parallelism"), "{reason}: {message}");

    let now = namespace.now;
    namespace.edit(|it| it["metadata"]["deletionTimestamp"] = json!(now));
    let steps = namespace.reconcile();
    assert!(matches!(steps[..], [Step::Flink(_, FlinkStep::Cancel { .. })]), "{steps:?}");
    namespace.deployments.clear();
    let steps = namespace.reconcile();
    assert!(steps.iter().any(|step| matches!(step, Step::RemoveFinalizer)), "{steps:?}");
}
