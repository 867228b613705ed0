//! FlinkStateSnapshots: what users do with them, what the operator does about them, and what must never happen.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use weir_api::{
    CheckpointSpec, FlinkDeployment, FlinkStateSnapshot, FlinkStateSnapshotSpec, FlinkStateSnapshotStatus, JobKind,
    JobReference, JobStatus, SavepointInfo, SavepointSpec, SnapshotState, TriggerType, UpgradeMode,
};
use weir_core::flink::SavepointRequest;
use weir_plan::snapshot::{self, NONCE_ANNOTATION, SnapshotPlanner};
use weir_plan::{Endpoint, Fault, FlinkStep, Step, reconcile};

use crate::action::Action;
use crate::api::{Store, bump_generation, name_of, stamp};
use crate::manifest::Manifest;
use crate::operator::{Kind, Worker, Workers};
use crate::promises::{self, CRASH_ANYWHERE, NO_DEAD_END, NO_LOSS};
use crate::sim::{NAME, Sim};
use crate::world::View;
use crate::{MINUTE, SECOND, START, Time};

/// An edit this recent may have come after the operator decided.
const RACE: Time = 30 * SECOND;

#[derive(Clone, Copy, Debug)]
pub enum SnapshotAction {
    /// Creates a FlinkStateSnapshot for a savepoint, with this `backoffLimit`.
    Savepoint(i32),
    Checkpoint,
    DeleteAll,
    /// Sets `disposeOnDelete` to false on them all.
    KeepFiles,
    /// Creates another job, which is to start from the first savepoint.
    Borrow,
    /// Apache's operator triggers a savepoint for a new nonce, with no resource, and Weir takes over.
    Inherit,
    /// The operator starts again, and finds no CRD.
    RemoveCrd,
}

#[derive(Default)]
pub struct Snapshots {
    pub store: Store<FlinkStateSnapshot>,
    workers: Workers<FlinkStateSnapshot>,
    crd_missing: bool,
    /// The trigger ids that Flink has been sent, by the snapshot that they are for.
    requests: BTreeMap<String, Vec<String>>,
    /// How many resources a nonce has brought about.
    by_nonce: usize,
    /// When the user last applied a manifest.
    pub edited: Time,
}

impl Sim {
    pub fn act_on_snapshots(&mut self, action: SnapshotAction) {
        let kind = if &*self.host() == NAME { JobKind::FlinkDeployment } else { JobKind::FlinkSessionJob };
        let mut spec = FlinkStateSnapshotSpec {
            job_reference: Some(JobReference { kind: Some(kind), name: Some(NAME.into()) }),
            ..Default::default()
        };
        match action {
            SnapshotAction::Savepoint(limit) => {
                (spec.savepoint, spec.backoff_limit) = (Some(SavepointSpec::default()), Some(limit));
            }
            SnapshotAction::Checkpoint => spec.checkpoint = Some(CheckpointSpec {}),
            SnapshotAction::DeleteAll => return self.snapshot_names().iter().for_each(|it| self.delete_snapshot(it)),
            SnapshotAction::KeepFiles => {
                for name in self.snapshot_names() {
                    self.snapshots.store.edit(&name, |it| {
                        it.spec.savepoint.iter_mut().for_each(|it| it.dispose_on_delete = Some(false));
                        bump_generation(&mut it.metadata);
                    });
                    self.enqueue::<FlinkStateSnapshot>(&name);
                }
                return;
            }
            SnapshotAction::Borrow => {
                let initial_savepoint = Some("/sp/savepoint-1".into());
                let other = Manifest { suspended: true, initial_savepoint, ..Manifest::job(UpgradeMode::Savepoint) };
                return self.deployments.create(FlinkDeployment::new("other", other.spec()));
            }
            SnapshotAction::Inherit => return self.inherit_savepoint(),
            SnapshotAction::RemoveCrd => {
                self.snapshots.crd_missing = true;
                return self.crash_operator(0);
            }
        }
        let name = format!("own-{}-{}", self.truth.now, self.snapshot_names().len());
        self.create_snapshot(FlinkStateSnapshot::new(&name, spec));
    }

    fn inherit_savepoint(&mut self) {
        let (trigger_id, now) = ("a".repeat(32), self.truth.now);
        self.edit(|it| it.savepoint_nonce = Some(1));
        self.deployments.edit(NAME, |resource| {
            resource.status.get_or_insert_default().job_status.get_or_insert_default().savepoint_info =
                Some(SavepointInfo {
                    trigger_id: Some(trigger_id.clone()),
                    trigger_timestamp: Some(now),
                    trigger_type: Some(TriggerType::Manual),
                    ..Default::default()
                });
        });
        let job = self.job_status().and_then(|job| job.job_id.clone()).unwrap_or_default();
        let request = SavepointRequest { trigger_id, directory: "/sp".into(), format: Default::default() };
        let endpoint = Endpoint { cluster: NAME.into(), config: Default::default() };
        // Whether it was taken shows in the outcome.
        let _ = self.carry_out(&NAME.into(), &Step::Flink(endpoint, FlinkStep::Savepoint { job, request }));
        self.crash_operator(0);
    }

    /// That of the resource that the user edits.
    pub fn job_status(&self) -> Option<&JobStatus> {
        let own = self.deployments.get(NAME).and_then(|it| it.status.as_ref()?.job_status.as_ref());
        own.or_else(|| self.session_jobs.get(NAME)?.status.as_ref()?.job_status.as_ref())
    }

    fn snapshot_names(&self) -> Vec<Arc<str>> {
        self.snapshots.store.iter().map(|(name, _)| name.clone()).collect()
    }

    fn create_snapshot(&mut self, mut snapshot: FlinkStateSnapshot) {
        snapshot.metadata.creation_timestamp = stamp(self.truth.now);
        self.enqueue::<FlinkStateSnapshot>(name_of(&snapshot.metadata));
        self.snapshots.store.create(snapshot);
    }

    fn delete_snapshot(&mut self, name: &str) {
        self.snapshots.store.delete(name, self.truth.now);
        self.enqueue::<FlinkStateSnapshot>(name);
    }

    /// What the watch's cache holds, which now and then is behind.
    pub fn cached_snapshots(&mut self) -> Option<Vec<Arc<FlinkStateSnapshot>>> {
        let store = &self.snapshots.store;
        let lags = self.stale_reads && store.iter().next().is_some() && self.calls.rng("snapshots").u8(..6) == 0;
        if lags {
            self.denials.note_news();
        }
        let horizon = stamp(self.truth.now - 4 * SECOND).filter(|_| lags);
        let known = store.iter().filter(|(_, it)| !lags || it.metadata.creation_timestamp < horizon);
        let cached = known.filter_map(|(name, _)| store.cached(name, if lags { 2 } else { 0 }).cloned());
        (!self.snapshots.crd_missing).then(|| cached.collect())
    }

    /// Carries out a step that concerns a snapshot resource, and checks one that concerns a savepoint.
    pub fn change_snapshots(&mut self, cluster: &Arc<str>, step: &Step) -> Result<(), Fault> {
        let store = &self.snapshots.store;
        match step {
            Step::CreateSnapshot(_) if self.snapshots.crd_missing => return Err(Fault::Failed("not found".into())),
            Step::CreateSnapshot(snapshot) if store.get(name_of(&snapshot.metadata)).is_none() => {
                if snapshot.metadata.annotations.as_ref().is_some_and(|all| all.contains_key(NONCE_ANNOTATION)) {
                    self.snapshots.by_nonce += 1;
                    self.check_nonces();
                }
                self.create_snapshot(FlinkStateSnapshot::clone(snapshot));
            }
            Step::DeleteSnapshot { name, uid } => match store.get(name) {
                Some(snapshot) if snapshot.metadata.uid.as_ref() != Some(uid) => return Err(Fault::Conflict),
                _ => self.delete_snapshot(name),
            },
            Step::Flink(_, FlinkStep::Savepoint { job, request }) => {
                self.check_request(cluster, job, &request.trigger_id)
            }
            Step::Flink(_, FlinkStep::Dispose { path }) => self.check_disposal(cluster, path),
            _ => {}
        }
        Ok(())
    }

    fn check_nonces(&mut self) {
        let changes = self.manifests.windows(2).map(|pair| {
            usize::from(pair[0].savepoint_nonce != pair[1].savepoint_nonce)
                + usize::from(pair[0].checkpoint_nonce != pair[1].checkpoint_nonce)
        });
        // A resource that the user deletes before the operator has seen it is made again.
        if self.snapshots.by_nonce > changes.sum::<usize>() + self.snapshots.store.removed {
            self.truth.trace.fail(CRASH_ANYWHERE, format_args!("a nonce fired twice"));
        }
    }

    /// A snapshot must not have a second savepoint taken while Flink could still tell of the first.
    fn check_request(&mut self, cluster: &Arc<str>, job: &str, id: &str) {
        let has_id =
            |it: &FlinkStateSnapshot| it.status.as_ref().is_some_and(|it| it.trigger_id.as_deref() == Some(id));
        let snapshot = self.snapshots.store.iter().find(|(_, snapshot)| has_id(snapshot));
        let asker = snapshot.and_then(|(_, it)| it.metadata.uid.clone()).unwrap_or_else(|| id.into());
        let ids = self.snapshots.requests.entry(asker).or_default();
        ids.push(id.into());
        let now = self.truth.now;
        let processes = self.clusters.get_mut(cluster).into_iter().flat_map(|cluster| cluster.processes());
        let Some(job) = processes.flat_map(|it| &it.jobs).find(|it| it.program.id == job) else { return };
        let newest = job.savepoint.as_ref().map(|record| &record.path);
        let mut earlier = job.triggers.iter().filter(|it| ids.contains(&it.id) && it.result != Some(None));
        if earlier.any(|it| if it.is_known(now) { it.id != id } else { it.result.iter().flatten().next() == newest }) {
            self.truth.trace.fail(CRASH_ANYWHERE, format_args!("a savepoint was taken twice"));
        }
    }

    fn check_disposal(&mut self, cluster: &Arc<str>, path: &str) {
        let settled = self.manifests.last().filter(|_| self.truth.now > self.snapshots.edited + RACE);
        let stateful = settled.is_some_and(|it| it.mode != Some(UpgradeMode::Stateless) && !it.invalid);
        let mut needed = settled.is_some_and(|it| it.initial_savepoint.as_deref() == Some(path) && !it.invalid);
        needed |= self.job_status().is_some_and(|job| job.upgrade_savepoint_path.as_deref() == Some(path));
        let processes = self.clusters.get_mut(cluster).into_iter().flat_map(|cluster| cluster.processes());
        for job in processes.flat_map(|it| it.live_jobs()) {
            let newest = [&job.restored, &job.savepoint, &job.completed].into_iter().flatten().max_by_key(|it| it.id);
            needed |= job.program.savepoint.as_deref() == Some(path);
            needed |= stateful && newest.is_some_and(|newest| *newest.path == *path);
        }
        if needed {
            self.truth.trace.fail(NO_LOSS, format_args!("{path} was disposed of, and a restore may need it"));
        }
    }

    /// Runs until each snapshot has reached its end, or says what a person has to do.
    pub fn settle_snapshots(&mut self) {
        let at_rest = |snapshot: &FlinkStateSnapshot| {
            let status =
                snapshot.status.as_ref().filter(|it| it.observed_generation == snapshot.metadata.generation)?;
            let readiness = promises::readiness(&status.conditions)?;
            let is_final = !matches!(status.state?, SnapshotState::TriggerPending | SnapshotState::InProgress);
            let is_blocked = matches!(readiness.reason.as_deref()?, "ValidationError" | "DeletionBlocked");
            (is_blocked || (is_final && snapshot.metadata.deletion_timestamp.is_none())).then_some(())
        };
        if !self.run(20 * MINUTE, |sim| sim.snapshots.store.iter().all(|(_, it)| at_rest(it).is_some())) {
            self.truth.trace.fail(NO_DEAD_END, format_args!("a snapshot neither ends nor says why"));
        }
    }

    /// With the job gone, nothing may hold a snapshot's deletion up.
    pub fn delete_snapshots_for_good(&mut self) {
        self.act_on_snapshots(SnapshotAction::DeleteAll);
        if !self.run(10 * MINUTE, |sim| sim.snapshots.store.iter().next().is_none()) {
            self.truth.trace.fail(NO_DEAD_END, format_args!("a snapshot outlives its deletion and its job"));
        }
    }

    /// Each resource's labelled cause, type and state, and the reason if its deletion is held up.
    pub fn snapshot_outcomes(&self) -> Vec<String> {
        let describe = |snapshot: &FlinkStateSnapshot| {
            let labels = snapshot.metadata.labels.as_ref()?;
            let [cause, type_, state] =
                ["trigger-type", "type", "state"].map(|it| labels.get(&format!("snapshot.{it}")));
            let held = snapshot.metadata.deletion_timestamp.as_ref().map_or("", |_| " held");
            Some(format!("{} {} {}{held}", cause?, type_?, state?))
        };
        let mut all: Vec<_> = self.snapshots.store.iter().map(|(_, it)| describe(it).unwrap_or_default()).collect();
        all.sort();
        all
    }

    /// Gives some histories snapshots, at any moment up to `end`.
    pub fn script_snapshots(&mut self, manifest: &mut Manifest, end: Time) {
        let rng = &mut self.rng;
        if rng.u8(..4) > 0 {
            return;
        }
        let settings = [Manifest::LEGACY_SNAPSHOTS, Manifest::PERIODIC, Manifest::DISPOSE, Manifest::KEEP_ONE];
        let chosen = settings.into_iter().zip([4, 2, 2, 2]).filter(|(_, one_in)| rng.u8(..one_in) == 0);
        manifest.settings.extend(chosen.map(|(setting, _)| setting));
        let mut time = START;
        for _ in 0..rng.u8(1..=4) {
            let action = match rng.u8(..10) {
                0..=2 => Action::Snapshot(SnapshotAction::Savepoint(rng.i32(-1..2))),
                3 => Action::Snapshot(SnapshotAction::Checkpoint),
                4..=5 => Action::Snapshot(SnapshotAction::DeleteAll),
                6..=8 => Action::Edit(|it| it.savepoint_nonce = Some(it.savepoint_nonce.unwrap_or(0) + 1)),
                _ => Action::Edit(|it| it.checkpoint_nonce = Some(it.checkpoint_nonce.unwrap_or(0) + 1)),
            };
            // Close to another event, or to the one before.
            let near = if rng.bool() { time } else { self.script[rng.usize(..self.script.len())].0 };
            time = (near + rng.i64(-5 * SECOND..15 * SECOND)).clamp(START, end);
            self.script.push((time, action));
        }
        self.script.sort_by_key(|(at, _)| -at);
    }
}

impl Kind for FlinkStateSnapshot {
    type Status = FlinkStateSnapshotStatus;
    type Memory = snapshot::Memory;
    const FINALIZER: &str = snapshot::FINALIZER;

    fn store(sim: &mut Sim) -> &mut Store<Self> {
        &mut sim.snapshots.store
    }

    fn workers(sim: &mut Sim) -> &mut Workers<Self> {
        &mut sim.snapshots.workers
    }

    fn set_status(&mut self, status: Self::Status) {
        self.status = Some(status);
    }

    fn check_status(&self, before: &Self, sim: &mut Sim) {
        let (Some(status), truth) = (&self.status, &mut sim.truth) else { return };
        let Some(readiness) = promises::readiness(&status.conditions) else {
            return truth.trace.fail(NO_DEAD_END, format_args!("the conditions do not say where a snapshot stands"));
        };
        let (name, message) = (name_of(&self.metadata), readiness.message.as_deref().unwrap_or_default());
        truth.trace.note(truth.now, format_args!("status    {name}: {:?}: {message}", status.state));
        let earlier = before.status.as_ref().and_then(|status| status.state).unwrap_or_default();
        if !matches!(earlier, SnapshotState::TriggerPending | SnapshotState::InProgress)
            && status.state != Some(earlier)
        {
            truth.trace.fail(CRASH_ANYWHERE, format_args!("{name} left the final state {earlier}"));
        }
    }

    fn reconcile(sim: &mut Sim, seen: Arc<Self>, worker: &mut Worker<Self>) -> Option<Duration> {
        let config = sim.config.clone();
        let planner = SnapshotPlanner::new(&seen, &config, &worker.memory, sim.timestamp());
        let mut view = View { sim, seen: seen.clone(), cluster: NAME.into() };
        let (memory, requeue_after) = reconcile(&planner, &mut view, &mut worker.retries).now_or_never()?;
        if let Some(memory) = memory {
            worker.memory = memory;
        }
        requeue_after
    }
}
