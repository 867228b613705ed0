//! A job for the rules' tables. A row lists how its case differs from this one:
//!
//! An application in savepoint mode, started a minute ago from `/sp/1`. It is stable, runs all its tasks, and has
//! completed checkpoint 7, which a cancellation would keep. It has a savepoint directory, and no high availability.

use std::sync::Arc;

use serde_json::{Value, json};
use weir_api::{
    FlinkDeploymentSpec, FlinkSessionJobSpec, FlinkVersion, JobState, JobStatus, SavepointInfo, TriggerType,
    UpgradeMode,
};
use weir_core::config::{FlinkConfig, Key, keys, settings};
use weir_core::flink::{
    Bounds, Checkpointing, Checkpoints, HaContents, Job, JobCounters, Operation, RestError, Snapshot, Tasks, Vertex,
};
use weir_core::history::Subject;
use weir_core::render::Owner;

use super::host::{Host, Intent, LaunchAttempt, Launching};
use super::known::KnownJob;
use super::last_look::StartupPhase;
use super::memory::Calm;
use super::observed::Observed;
use super::progress::RunProgress;
use super::stored_point::StoredPoint;
use super::view::JobView;
use crate::context::{Context, Deletion};
use crate::engine::{
    Answer, Ask, Effects, Endpoint, Facts, FlinkAnswer, FlinkQuery, FlinkStep, Query, Retries, Step, Wait,
};
use crate::objects::Life;
use crate::preflight::{self, Check, Preflight};
use crate::reach::Silence;
use crate::reason::{PreviousStatus, Readiness, Reason, Stamp};
use crate::scaling::Scaling;
use crate::specs::{Basis, Change, Reader, Specs, Target};
use crate::state::{Phase, Run, Spec, State, Stop, StoredSpec};
use crate::time::{Millis, Uptime};
use crate::turn::Turn;

pub const NOW: Millis = 1_800_000_000_000;
pub const GENERATION: i64 = 2;

pub const fn ago(seconds: i64) -> Millis {
    NOW - seconds * 1000
}

#[derive(Clone, Debug)]
pub enum Given {
    SessionJob,
    Deleted,
    InForeground,
    Paused,
    /// By its parent, in a hand-over.
    Told(weir_core::hand_over::Order<'static>),
    /// Its rollout group has none free.
    NoSlot,
    /// It has waited for its turn, and has not worked for this many seconds of that.
    UnwellInQueue(i64),

    // The specs.
    Mode(UpgradeMode),
    /// In every spec.
    Config(&'static str, &'static str),
    /// JSON to merge into every spec.
    Always(&'static str),
    /// JSON to merge into the user's spec alone.
    Edit(&'static str),

    // The state.
    In(Phase),
    Stopping(Stop),
    Rescaling,
    /// Recorded this many seconds ago.
    Recorded(i64),
    /// The restore point in status.
    Stored(StoredPoint),
    /// The first spec, which has never been stable.
    FirstRun,
    NeverStable,
    /// Rollback is on, and another spec is the stable one.
    OnTrial,
    RolledBack,
    /// What status said of this generation.
    Reported(Readiness),

    // The job.
    Listed(JobState),
    /// How many of its tasks there are, and how many run.
    WithTasks(u32, u32),
    Batch,
    /// Flink started it this many seconds ago.
    Started(i64),
    /// Flink does not list it as live.
    Seen(JobView<'static>),
    NoCheckpointYet,
    /// The same, and no task has ever run.
    Untouched(StartupPhase),
    /// What else is known of it.
    Known(fn(&mut JobStatus, &mut RunProgress)),
    JustThrew,
    Unhealthy,
    SavepointInProgress,
    /// A better way has been waited for this many seconds.
    Waited(i64),
    WasCalm(Calm),

    // What can be read.
    InHa(Result<HaContents, &'static str>),
    FlinkFails(fn(&FlinkQuery) -> bool),
    Checkpoints(Checkpoints),
    CheckpointsEvery(Option<u64>),
    NotRetained,
    Savepoint(Operation<String>),
    Restarts(u64),
    /// This has failed so many times in a row.
    Refused(FlinkStep, u32),

    // The host.
    JobManagerRestarted,
    JobManagerShutDown,
    /// The host waits for pods to go.
    PodsRemain,
    PreflightSays(Check),
    /// It has a cluster to make an inspection's pod like.
    Inspectable,
    TaskManagersScale(Scaling),
}

pub const NEW_BUILD: Given = Given::Edit(r#"{"job": {"jarURI": "new.jar"}}"#);
pub const NEW_FLINK: Given = Given::Edit(r#"{"flinkVersion": "v2_0"}"#);
/// An edit that needs no restart.
pub const MINOR_EDIT: Given = Given::Edit(r#"{"job": {"autoscalerResetNonce": 1}}"#);
pub const NEW_STORE: Given = Given::Edit(r#"{"flinkConfiguration": {"high-availability.type": "zookeeper"}}"#);
pub const SUSPEND: Given = Given::Edit(r#"{"job": {"state": "suspended"}}"#);
pub const REDEPLOY: Given =
    Given::Edit(r#"{"job": {"savepointRedeployNonce": 1, "initialSavepointPath": "/sp/named"}}"#);
pub const HA: Given = Given::Config("high-availability.type", "kubernetes");
pub const NO_DIRECTORY: Given = Given::Config(SAVEPOINT_DIR, "");
pub const GONE: Given = Given::Seen(JobView::GONE);
pub const BLIP: Given = Given::Seen(JobView::Silent(Silence::Blip));
pub const ABSENT: Given = Given::Seen(JobView::Absent);
pub const ENDING: Given = Given::Seen(JobView::Ending);
pub const RESTARTING: Given = Given::Listed(JobState::Restarting);
pub const FLINK_AWAY: Given = Given::FlinkFails(|_| true);
pub const IMPATIENT: Given = Given::Waited(30);
pub const INERT: Given = Given::Untouched(StartupPhase::NoProcess);
pub const STARTING: Given = Given::Untouched(StartupPhase::SettingUp);
pub const FROM_HA: Given = Given::Stored(StoredPoint::Unresolved);
pub const REGISTERED: HaContents = HaContents { job: true, newest_checkpoint: None, job_graph: true, anything: true };
pub const HA_HAS_JOB: Given = Given::InHa(Ok(REGISTERED));
pub const HA_HAS_CHECKPOINT: Given = Given::InHa(Ok(HaContents { newest_checkpoint: Some(7), ..REGISTERED }));
pub const HA_UNREADABLE: Given = Given::InHa(Err("no quorum"));

const SAVEPOINT_DIR: &str = "execution.checkpointing.savepoint-dir";

pub fn set<T>(key: &Key<T>, value: &'static str) -> Given {
    Given::Config(key.name(), value)
}

pub fn ended(state: JobState) -> Given {
    Given::Seen(JobView::Ended { state, listed: true })
}

/// The JobManager does not answer, and is on its way back.
pub fn down() -> Given {
    Given::Seen(JobView::Silent(Silence::Down(Readiness::reconciling(Reason::JobManagerStarting, "starting"))))
}

pub fn crashing() -> Given {
    Given::Seen(JobView::Silent(Silence::Down(Readiness::stalled(Reason::CrashLoopBackOff, "crashing"))))
}

pub fn stalled(reason: Reason) -> Given {
    Given::Reported(Readiness::stalled(reason, "stalled"))
}

pub fn path(path: &str) -> StoredPoint {
    StoredPoint::Path(path.into())
}

/// The newest checkpoint was completed this many seconds ago.
pub fn checkpoint(age: i64) -> Checkpoints {
    let completed = Snapshot { id: 7, path: Some("/cp/chk-7".into()), time: ago(age), size: 0, discarded: false };
    Checkpoints { completed: Some(completed), ..Checkpoints::default() }
}

pub fn vertex(parallelism: i32, max_parallelism: i32) -> Vertex {
    Vertex { id: "a".into(), name: "count".into(), parallelism, max_parallelism }
}

/// The steps, the events, and in how many seconds the deadline is.
pub fn outline(effects: &Effects) -> String {
    let steps = effects.steps.iter().map(|step| format!(" {:?}", step.kind()));
    let events = effects.events.iter().map(|event| format!(" !{}", event.reason));
    steps.chain(events).chain(effects.deadline.map(|deadline| format!(" +{}s", (deadline - NOW) / 1000))).collect()
}

pub fn outline_wait(wait: &Wait) -> String {
    format!("{}{}", wait.readiness.reason, outline(&wait.effects))
}

/// The last of a case's conditions that matches.
macro_rules! given {
    ($case:expr, $pattern:pat => $value:expr) => {
        $case.0.iter().rev().find_map(|given| if let $pattern = given { Some($value) } else { None })
    };
    ($case:expr, $pattern:pat) => {
        $case.0.iter().any(|given| matches!(given, $pattern))
    };
}

/// Asks a rule about each row's case, and reports every row whose answer is not the one on its right.
macro_rules! table {
    (|$seen:ident| $rule:expr; $([$($given:expr),*] => $expected:expr,)+) => {{
        use $crate::job::fixture::Case;
        let mut wrong = String::new();
        for (row, given, expected) in [$((stringify!([$($given),*]), vec![$($given),*], $expected)),+] {
            let case = Case(given);
            let actual = match case.is_session_job() {
                true => case.ask::<weir_api::FlinkSessionJobSpec, _>(|$seen| $rule),
                false => case.ask::<weir_api::FlinkDeploymentSpec, _>(|$seen| $rule),
            };
            if actual != expected {
                wrong += &format!("\n{row}\n    expected {expected:?}\n    but got  {actual:?}");
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }};
}
pub(crate) use table;

pub struct Case(pub Vec<Given>);

impl Case {
    pub fn is_session_job(&self) -> bool {
        given!(self, Given::SessionJob)
    }

    /// Answers the rule's queries until it has none left.
    pub fn ask<S: Compare, T>(&self, rule: impl Fn(&Observed<S>) -> Ask<T>) -> T {
        let (job, listed, retries) = (self.job::<S>(), self.listed(), self.retries());
        let basis = Basis::of(GENERATION, &job.state, &Default::default());
        let specs = Specs::new(&FakeReader(std::marker::PhantomData), &self.spec(true), &job.state, basis);
        let live = JobView::Live { job: &listed, batch: given!(self, Given::Batch) };
        let view = given!(self, Given::Seen(view) => view.clone()).unwrap_or(live);
        let stamp = Stamp { before: &None, generation: GENERATION, now: NOW };
        let conditions = &given!(self, Given::Reported(readiness) => stamp.conditions(readiness).into());
        let owner = &Owner { namespace: "ns".into(), name: "job".into(), uid: "uid".into() };
        let mut facts = Facts::default();
        for _ in 0..20 {
            let ctx = Context {
                owner,
                subject: Subject { kind: S::KIND.as_str(), name: &owner.name },
                generation: GENERATION,
                created: ago(3600),
                deleted: given!(self, Given::Deleted => NOW),
                deletion: given!(self, Given::InForeground => Deletion::Foreground),
                pause: given!(self, Given::Paused => weir_core::pause::Pause::Annotation),
                order: given!(self, Given::Told(order) => *order),
                now: NOW,
                specs: &specs,
                previous: PreviousStatus { generation: Some(GENERATION), conditions, error: None, lifecycle: None },
                facts: &facts,
                retries: &retries,
            };
            match rule(&Observed { ctx: &ctx, host: &FakeHost(self), job: &job, view: &view }) {
                Ok(answer) => return answer,
                Err(query) => facts.insert(query.clone(), self.answer(&query), Uptime::default(), Uptime::default()),
            }
        }
        panic!("the rule keeps asking: {facts:?}");
    }

    fn spec<S: Spec>(&self, is_users: bool) -> S {
        let mode = given!(self, Given::Mode(mode) => *mode).unwrap_or(UpgradeMode::Savepoint);
        let job = json!({ "jarURI": "job.jar", "upgradeMode": mode });
        let mut spec = json!({ "flinkVersion": "v1_20", "flinkConfiguration": { SAVEPOINT_DIR: "/sp" }, "job": job });
        for given in &self.0 {
            match given {
                Given::Config(key, value) => spec["flinkConfiguration"][key] = json!(value),
                Given::OnTrial | Given::RolledBack => {
                    spec["flinkConfiguration"][settings::ROLLBACK_ENABLED.name()] = json!("true")
                }
                Given::Always(patch) => merge(&mut spec, serde_json::from_str(patch).unwrap()),
                _ => {}
            }
        }
        for given in self.0.iter().filter(|_| is_users) {
            if let Given::Edit(patch) = given {
                merge(&mut spec, serde_json::from_str(patch).unwrap());
            }
        }
        serde_json::from_value(spec).unwrap()
    }

    fn state<S: Spec>(&self, point: &StoredPoint) -> State<S> {
        let first = given!(self, Given::FirstRun | Given::In(Phase::New));
        let recorded =
            StoredSpec::new(self.spec::<S>(false).with_job(|job| job.upgrade_mode = Some(point.mode())), first);
        let stable = match given!(self, Given::OnTrial | Given::RolledBack) {
            true => Some(StoredSpec::new(recorded.spec.with_job(|job| job.jar_uri = Some("stable.jar".into())), false)),
            false => Some(recorded.clone()).filter(|_| !first && !given!(self, Given::NeverStable)),
        };
        let stop = given!(self, Given::Stopping(stop) => stop.clone());
        let running = Phase::Running(Run { launch: None, rescaling: given!(self, Given::Rescaling), stop });
        let phase = given!(self, Given::In(phase) => phase.clone()).unwrap_or(running);
        let since = ago(given!(self, Given::Recorded(age) => *age).unwrap_or(60));
        State { phase, recorded, stable, rollback: given!(self, Given::RolledBack), since, rollout: None }
    }

    fn job<S: Spec>(&self) -> KnownJob<S> {
        let point = given!(self, Given::Stored(point) => point.clone()).unwrap_or(path("/sp/1"));
        let listed = self.listed();
        let savepoint = SavepointInfo {
            trigger_timestamp: Some(NOW),
            trigger_type: Some(TriggerType::Manual),
            ..Default::default()
        };
        let mut status = JobStatus {
            job_id: Some(listed.id),
            state: Some(given!(self, Given::Seen(JobView::Ended { state, .. }) => *state).unwrap_or(listed.state)),
            start_time: Some(listed.start_time.to_string()),
            upgrade_savepoint_path: point.savepoint(),
            savepoint_info: given!(self, Given::SavepointInProgress).then_some(savepoint),
            ..JobStatus::default()
        };
        let advanced = !given!(self, Given::NoCheckpointYet | Given::Untouched(_));
        let mut progress = RunProgress { advanced, ..RunProgress::of_run(Some("run".into())) };
        given!(self, Given::Known(edit) => edit(&mut status, &mut progress));

        let mut job = KnownJob::new(self.state(&point), status, progress, Default::default());
        job.latest.startup = given!(self, Given::Untouched(phase) => *phase);
        job.latest.unhealthy = given!(self, Given::Unhealthy => "it is sick".into());
        job.memory.run.waiting_since = given!(self, Given::Waited(seconds) => ago(*seconds));
        job.memory.run.exceptions.last = given!(self, Given::JustThrew => (NOW, Arc::from("it threw")));
        job.memory.run.worked_in_queue = given!(self, Given::UnwellInQueue(seconds) => ago(*seconds));
        job.memory.run.calm = given!(self, Given::WasCalm(calm) => *calm).unwrap_or_default();
        job
    }

    fn listed(&self) -> Job {
        let state = given!(self, Given::Listed(state) => *state).unwrap_or(JobState::Running);
        let by_state = (2, if state == JobState::Running { 2 } else { 0 });
        let (total, running) = given!(self, Given::WithTasks(total, running) => (*total, *running)).unwrap_or(by_state);
        let start_time = ago(given!(self, Given::Started(age) => *age).unwrap_or(50));
        Job {
            id: "id".into(),
            name: "job".into(),
            state,
            start_time,
            modified: start_time,
            tasks: Tasks { total, running, ..Tasks::default() },
        }
    }

    fn retries(&self) -> Retries {
        let endpoint = || Endpoint { cluster: "job".into(), config: FlinkConfig::default() };
        given!(self, Given::Refused(step, times) => Retries::failing(&Step::Flink(endpoint(), step.clone()), *times))
            .unwrap_or_default()
    }

    fn answer(&self, query: &Query) -> Answer {
        match query {
            Query::Ha { .. } => {
                let contents = given!(self, Given::InHa(contents) => *contents).unwrap_or(Ok(HaContents::default()));
                Answer::Ha(contents.map_err(Into::into))
            }
            Query::SnapshotsAt(_) | Query::SnapshotsOf(_) => Answer::Snapshots(Some(Vec::new())),
            Query::Turn(_) => Answer::Turn(match given!(self, Given::NoSlot) {
                true => Turn::Queued { group: "ns".into(), limit: 1, place: 1 },
                false => Turn::Unlimited,
            }),
            Query::Pods(_) => Answer::Pods(Vec::new()),
            Query::History(_) => Answer::History(Ok(None)),
            Query::Flink(_, query) if given!(self, Given::FlinkFails(fails) => fails(query)) == Some(true) => {
                Answer::Flink(Err(RestError::Unreachable("no answer".into())))
            }
            Query::Flink(endpoint, query) => Answer::Flink(Ok(self.flink(&endpoint.config, query))),
            _ => panic!("no case answers {query:?}"),
        }
    }

    fn flink(&self, config: &FlinkConfig, query: &FlinkQuery) -> FlinkAnswer {
        match query {
            FlinkQuery::Checkpoints(_) => {
                let usual = if given!(self, Given::NoCheckpointYet | Given::Untouched(_)) {
                    Checkpoints::default()
                } else {
                    checkpoint(10)
                };
                FlinkAnswer::Checkpoints(given!(self, Given::Checkpoints(all) => all.clone()).unwrap_or(usual))
            }
            FlinkQuery::Checkpointing(_) => FlinkAnswer::Checkpointing(Checkpointing {
                interval: given!(self, Given::CheckpointsEvery(seconds) => *seconds)
                    .unwrap_or(Some(10))
                    .map(|it| it * 1000),
                retained_on_cancel: !given!(self, Given::NotRetained),
            }),
            FlinkQuery::Savepoint { .. } => FlinkAnswer::Savepoint(
                given!(self, Given::Savepoint(operation) => operation.clone()).unwrap_or(Operation::Unknown),
            ),
            FlinkQuery::Counters(_) => {
                let restarts = given!(self, Given::Restarts(count) => *count).unwrap_or(0);
                FlinkAnswer::Counters(JobCounters { restarts, completed_checkpoints: 0 })
            }
            // Its one vertex runs with a parallelism of 2.
            FlinkQuery::Vertices(_) => FlinkAnswer::Vertices(vec![vertex(2, 128)]),
            FlinkQuery::Requirements(_) => FlinkAnswer::Requirements(
                config.text(&keys::SCHEDULER).map(|_| [("a".into(), Bounds { lower: 1, upper: 2 })].into()),
            ),
            _ => panic!("no case answers {query:?}"),
        }
    }
}

fn merge(value: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) => fields.into_iter().for_each(|(name, field)| merge(&mut value[name], field)),
        other => *value = other,
    }
}

pub trait Compare: Spec {
    fn version(&self) -> Option<FlinkVersion>;
    fn change(&self, new: &Self) -> Change;
}

impl Compare for FlinkDeploymentSpec {
    fn version(&self) -> Option<FlinkVersion> {
        self.flink_version
    }

    fn change(&self, new: &Self) -> Change {
        Change::of_deployment(self, new)
    }
}

impl Compare for FlinkSessionJobSpec {
    fn version(&self) -> Option<FlinkVersion> {
        Some(FlinkVersion::V1_20)
    }

    fn change(&self, new: &Self) -> Change {
        Change::of_session_job(self, new)
    }
}

/// It refuses nothing, and adds no defaults.
struct FakeReader<S>(std::marker::PhantomData<S>);

impl<S: Compare> Reader for FakeReader<S> {
    type Spec = S;

    fn refusal(&self, _: &S, _: Option<&S>) -> Option<Readiness> {
        None
    }

    fn config(&self, spec: &S) -> FlinkConfig {
        FlinkConfig::from_spec(spec.configuration())
    }

    fn process_config(&self, _: &S) -> FlinkConfig {
        FlinkConfig::default()
    }

    fn version(&self, spec: &S) -> Option<FlinkVersion> {
        spec.version()
    }

    fn change(&self, old: &S, new: &S) -> Change {
        old.change(new)
    }
}

struct FakeHost<'a>(&'a Case);

impl<S: Spec> Host<S> for FakeHost<'_> {
    fn life(&self, _: &KnownJob<S>) -> Ask<Life> {
        Ok(if given!(self.0, Given::JobManagerRestarted) { Life::Later } else { Life::First })
    }

    fn diagnose_task_managers(&self, _: bool) -> Ask<Option<Readiness>> {
        Ok(None)
    }

    fn scale_task_managers(&self, _: &KnownJob<S>) -> Ask<Option<Scaling>> {
        Ok(given!(self.0, Given::TaskManagersScale(scaling) => scaling.clone()))
    }

    fn check(&self, _: Target, preflight: Preflight) -> Ask<preflight::Attempt> {
        Ok(preflight.attempt(given!(self.0, Given::PreflightSays(check) => check.clone()).unwrap_or(Check::Passed)))
    }

    fn cluster_spec(&self, _: Target) -> Option<Arc<FlinkDeploymentSpec>> {
        given!(self.0, Given::Inspectable => Arc::default())
    }

    fn shut_down(&self, job: &KnownJob<S>) -> Ask<Option<Wait>> {
        self.tear_down(job)
    }

    fn is_shut_down(&self, _: &KnownJob<S>) -> Ask<bool> {
        Ok(given!(self.0, Given::JobManagerShutDown))
    }

    fn tear_down(&self, _: &KnownJob<S>) -> Ask<Option<Wait>> {
        Ok(given!(self.0, Given::PodsRemain => Readiness::reconciling(Reason::RemovingCluster, "pods remain").into()))
    }

    fn launch(&self, _: &KnownJob<S>, target: Target, from: &StoredPoint) -> Ask<Launching> {
        let wait = Readiness::reconciling(Reason::Submitting, format!("{target:?} from {from:?}")).into();
        Ok(Launching::Now(LaunchAttempt { intent: Intent::Submission, job_id: "next".into(), is_first: true, wait }))
    }
}
