//! The model as one reconcile sees it: queries answered, steps carried out, and calls going wrong on the way.

use std::sync::Arc;
use std::time::Duration;

use kube::ResourceExt;
use weir_api::DeploymentMode;
use weir_core::flink::RestError;
use weir_core::hand_over::Gate;
use weir_core::render::{self, Role};
use weir_plan::objects::{Configuration, Guest, Log, Neighbours};
use weir_plan::{Answer, Blueprint, Event, Fault, FlinkStep, Query, Source, Step, Uptime, World};

use crate::api::FOREGROUND;
use crate::cluster::Deployment;
use crate::faults::{Call, InjectedFault};
use crate::flink::{Config, Store};
use crate::manifest::Build;
use crate::operator::{Kind, id_of};
use crate::promises::{NO_NEEDLESS_ROLLBACK, NO_SECOND_COPY, TAKEOVER, is_stable};
use crate::sabotage::Sabotage;
use crate::sim::Sim;
use crate::{MINUTE, SECOND, START, api, formats};

const NO_ZOOKEEPER: &str = "ZooKeeper gave no answer";

pub struct View<'a, K> {
    pub sim: &'a mut Sim,
    /// The resource, as the operator last saw it.
    pub seen: Arc<K>,
    /// The cluster that its queries and steps are about.
    pub cluster: Arc<str>,
}

fn lost() -> Fault {
    Fault::Failed("timed out".into())
}

impl<K: Kind> View<'_, K> {
    /// `Err` if the call never arrives, and otherwise the fault that it meets on its way back.
    fn dial(&mut self, call: Call) -> Result<Option<InjectedFault>, Fault> {
        let sim = &mut *self.sim;
        if sim.is_operator_down() {
            return Err(lost());
        }
        let Some(fault) = sim.calls.next(call) else { return Ok(None) };
        sim.truth.trace.note(sim.truth.now, format_args!("fault     {fault:?} at {call:?}"));
        sim.denials.note_news();
        match fault {
            InjectedFault::Fail => return Err(lost()),
            InjectedFault::SlowRequest(time) => {
                let losses = sim.losses;
                sim.advance_to(sim.truth.now + time);
                return if sim.losses == losses { Ok(None) } else { Err(lost()) };
            }
            InjectedFault::Crash(downtime) => sim.crash_operator(downtime),
            _ => {}
        }
        Ok(Some(fault))
    }

    /// `Err` if the reply is lost.
    fn reply(&mut self, fault: Option<InjectedFault>) -> Result<(), Fault> {
        match fault {
            None => {}
            Some(InjectedFault::SlowReply(time)) => self.sim.advance_to(self.sim.truth.now + time),
            Some(_) => return Err(lost()),
        }
        Ok(())
    }

    fn write(&mut self, call: Call, write: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let fault = self.dial(call)?;
        let result = write(self);
        if self.reply(fault).is_err() {
            // The watch brings the news that the reply did not.
            self.sim.enqueue::<K>(api::name_of(self.seen.meta()));
            return Err(lost());
        }
        result
    }

    /// Inspections belong to a resource, not to a cluster.
    fn uid(&self) -> Arc<str> {
        self.seen.uid().unwrap_or_default().into()
    }

    fn set_finalizer(&mut self, present: bool) -> Result<(), Fault> {
        let own = (self.sim.sabotage == Some(Sabotage::OwnFinalizer)).then_some("weir/finalizer");
        let collector = self.seen.finalizers().iter().map(String::as_str).filter(|name| *name == FOREGROUND);
        let ours = [K::FINALIZER].into_iter().chain(own).filter(|_| present);
        let finalizers = Some(Vec::from_iter(collector.chain(ours).map(Into::into))).filter(|all| !all.is_empty());
        self.seen = K::store(self.sim).update(&self.seen, |it| it.meta_mut().finalizers = finalizers)?;
        Ok(())
    }
}

impl<K: Kind> World<K::Status> for View<'_, K> {
    fn uptime(&self) -> Uptime {
        Uptime(Duration::from_millis(self.sim.truth.now.abs_diff(START)))
    }

    async fn observe(&mut self, query: &Query) -> Result<Answer, Fault> {
        let is_local =
            matches!(query, Query::SnapshotsAt(_) | Query::SnapshotsOf(_) | Query::TimeZone | Query::Jar { .. });
        if let Query::Turn(request) = query {
            let version = self.seen.resource_version().and_then(|text| text.parse().ok()).unwrap_or(0);
            return Ok(Answer::Turn(self.sim.ask_for_turn(&id_of(&*self.seen), version, *request)));
        }
        let fault = if is_local { Ok(None) } else { self.dial(Call::of(query)) };
        let arrives = matches!(fault, Ok(None | Some(InjectedFault::SlowReply(_))));
        let may_fail = matches!(query, Query::Flink(..) | Query::DryRun(_) | Query::Report { .. } | Query::History(_));
        if !arrives && !may_fail {
            return Err(lost());
        }
        let cluster = match query {
            Query::Inspections(_) => self.uid(),
            Query::Flink(endpoint, _) => endpoint.cluster.as_str().into(),
            Query::AutoscalerStateOf(name) => name.as_str().into(),
            _ => self.cluster.clone(),
        };
        let mut answer = self.sim.answer(&cluster, query, arrives);
        if let Some(sabotage) = self.sim.sabotage {
            sabotage.distort(&mut answer, self.sim.truth.now, self.sim.events.iter().any(|event| event.warning));
        }
        self.reply(fault.ok().flatten().filter(|_| arrives))?;
        Ok(answer)
    }

    async fn store(&mut self, status: K::Status) -> Result<(), Fault> {
        self.write(Call::StoreStatus, |view| {
            let before = view.seen.clone();
            view.seen = K::store(view.sim).update(&before, |it| it.set_status(status))?;
            view.sim.status_writes += 1;
            view.sim.denials.note_news();
            view.sim.golden.status(view.sim.truth.now, &*view.seen);
            view.seen.check_status(&before, view.sim);
            if view.sim.checks_formats
                && let Err(finding) = formats::check(&serde_json::json!(*view.seen))
            {
                view.sim.truth.trace.fail(TAKEOVER, format_args!("{finding}"));
            }
            Ok(())
        })
    }

    async fn confirm(&mut self) -> Result<(), Fault> {
        let fault = self.dial(Call::Confirm)?;
        let result = K::store(self.sim).confirm(&self.seen);
        self.reply(fault).and(result)
    }

    async fn apply(&mut self, step: &Step) -> Result<(), Fault> {
        self.sim.golden.step(self.sim.truth.now, step);
        let call = Call::Step(step.kind());
        let (resource, truth) = (api::name_of(self.seen.meta()), &mut self.sim.truth);
        if self.sim.denials.refuses(resource, step, truth.now, &mut truth.trace) {
            truth.trace.note(truth.now, format_args!("denied    {resource}: {}", step.action()));
            return Err(Fault::Refused("forbidden".into()));
        }
        if let Step::AddFinalizer | Step::RemoveFinalizer = step {
            return self.write(call, |view| view.set_finalizer(matches!(step, Step::AddFinalizer)));
        }
        if let Step::Label(labels) = step {
            return self.write(call, |view| {
                let label = |it: &mut K| it.meta_mut().labels.get_or_insert_default().extend(labels.clone());
                view.seen = K::store(view.sim).update(&view.seen, label)?;
                Ok(())
            });
        }
        let fault = self.dial(call)?;
        let cluster = match step {
            Step::Flink(endpoint, _) | Step::Submit(endpoint, _) => endpoint.cluster.as_str().into(),
            Step::CreateInspection(_) => self.uid(),
            _ => self.cluster.clone(),
        };
        // The other steps are several calls, each of which names what the one before it saw.
        let is_one_call = matches!(
            step,
            Step::PutSide(_)
                | Step::DeleteSide { .. }
                | Step::CreateJobManager(_)
                | Step::Scale { .. }
                | Step::Delete { .. }
                | Step::Flink(..)
                | Step::Submit(..)
        );
        // A creation is judged when it is sent: nothing can recall one that lands late. What it leads to is still watched.
        let old = self.sim.clusters.get_mut(&cluster).filter(|old| old.job_manager.is_none());
        if matches!(step, Step::CreateJobManager(_))
            && old.is_some_and(|old| old.processes().next().is_some() || old.config_map.is_some())
        {
            self.sim
                .truth
                .trace
                .fail(NO_SECOND_COPY, format_args!("{cluster} was created while its predecessor was there"));
        }
        if fault == Some(InjectedFault::LandLate) && is_one_call {
            // A job's `main` can take its time.
            let delay = if matches!(step, Step::Submit(..)) { 20 * SECOND } else { 2 * SECOND };
            self.sim.late.push((self.sim.truth.now + delay, cluster, step.clone()));
            return Err(lost());
        }
        match step {
            Step::DeleteHa(config) | Step::RemoveJobGraphs(config)
                if self.sim.truth.is_unreadable(Store::of(config)) =>
            {
                return Err(Fault::Failed(NO_ZOOKEEPER.into()));
            }
            Step::CreateJobManager(blueprint) => self.sim.clean_up_after_move(&cluster, &blueprint.spec),
            Step::DeleteHa(config) => self.sim.check_ha_deletion(&cluster, Store::of(config)),
            Step::RemoveJobGraphs(config) => {
                self.sim.check_graph_removal(&cluster, self.seen.meta().generation, Store::of(config));
            }
            _ => {}
        }
        let result = self.sim.carry_out(&cluster, step);
        self.reply(fault).and(result)
    }

    async fn emit(&mut self, event: &Event) {
        if !self.sim.is_operator_down() {
            self.sim.golden.event(self.sim.truth.now, event);
            self.sim.events.push(event.clone());
            if event.reason.as_str() == "Rollback" && self.sim.subject().and_then(|it| it.record).is_some_and(is_stable)
            {
                self.sim.truth.trace.fail(NO_NEEDLESS_ROLLBACK, format_args!("{}", event.message));
            }
        }
    }
}

impl Sim {
    fn answer(&mut self, name: &Arc<str>, query: &Query, reachable: bool) -> Answer {
        let (cluster, now) = (self.clusters.entry(name.clone()).or_default(), self.truth.now);
        match query {
            Query::Workload(role) => Answer::Workload(cluster.deployment(*role).as_ref().map(Deployment::view)),
            // Every other second, the cache is wrong in the way that would start a second copy.
            Query::Pods(Source::Cache) if cluster.deployment(Role::JobManager).is_none() && now / SECOND % 2 == 0 => {
                Answer::Pods(Vec::new())
            }
            Query::Pods(_) => Answer::Pods(cluster.pod_views()),
            Query::ConfigMap => Answer::ConfigMap(cluster.config_map.as_ref().map(|(owner, _)| Configuration {
                uid: owner.to_string(),
                forbids_start: cluster.start_forbidden.is_some(),
            })),
            Query::MountFailure { .. } => Answer::MountFailure(Some("the ConfigMap is not found".into())),
            Query::CrashLog { .. } => Answer::CrashLog(Log::new(cluster.crash_log())),
            Query::Log { .. } => Answer::Log(Log::default()),
            Query::MissingObjects(Blueprint { spec, .. }) => {
                let lacks_task_managers = spec.mode() == DeploymentMode::Standalone && cluster.task_managers.is_none();
                let objects = [(cluster.config_map.is_none(), "ConfigMap"), (lacks_task_managers, "Deployment")];
                Answer::MissingObjects(
                    objects.iter().filter(|(lacks, _)| *lacks).map(|(_, it)| it.to_string()).collect(),
                )
            }
            Query::Ha { store, job } => Answer::Ha(match (Store::of(store.config()), job) {
                (store, _) if self.truth.is_unreadable(store) => Err(NO_ZOOKEEPER.into()),
                (store, Some(job)) => Ok(cluster.ha[store].contents_of(job)),
                (store, None) => Ok(cluster.ha[store].contents()),
            }),
            Query::Ingress => Answer::Ingress(cluster.ingress.clone()),
            Query::SessionJobs => {
                Answer::SessionJobs(self.session_jobs.iter().map(|(_, job)| Guest::of(job)).collect())
            }
            Query::AutoscalerState | Query::AutoscalerStateOf(_) => {
                Answer::AutoscalerState(cluster.autoscaler_state.clone())
            }
            Query::DryRun(spec) => Answer::DryRun(self.trials.dry_run(spec, reachable)),
            Query::TrialPods(_) => Answer::TrialPods(self.trials.trial_pods(name, now)),
            Query::Inspections(_) => Answer::Inspections(self.inspections.pods(name, now)),
            Query::Report { pod } => Answer::Report(self.inspections.report(pod).filter(|_| reachable).map(Ok)),
            Query::History(_) => Answer::History(reachable.then(|| self.revisions.map.clone()).ok_or_else(lost)),
            Query::Jar { uri, .. } => Answer::Jar(self.trials.fetch(uri.clone(), now)),
            Query::LastException => Answer::LastException(None),
            Query::Deployment(name) => Answer::Deployment(self.deployments.get(name).cloned()),
            Query::SessionJob(name) => Answer::SessionJob(self.session_jobs.get(name).cloned()),
            Query::SnapshotsAt(_) | Query::SnapshotsOf(_) => Answer::Snapshots(self.cached_snapshots()),
            Query::Neighbours(_) => Answer::Neighbours(Neighbours::of(
                self.deployments.iter().map(|(_, it)| &**it),
                self.session_jobs.iter().map(|(_, it)| &**it),
            )),
            Query::Budgets => Answer::Budgets(Default::default()),
            Query::Turn(_) => Answer::Turn(weir_plan::Turn::Unlimited),
            Query::TimeZone => Answer::TimeZone(jiff::tz::TimeZone::UTC),
            Query::Flink(_, query) => {
                let process = cluster.endpoint(now).filter(|_| reachable).ok_or_else(unreachable);
                Answer::Flink(process.and_then(|(process, _)| process.answer(query, &self.truth)))
            }
        }
    }

    pub fn carry_out(&mut self, name: &Arc<str>, step: &Step) -> Result<(), Fault> {
        self.steps += 1;
        self.tidying +=
            u32::from(matches!(step, Step::DeleteSnapshot { .. } | Step::Flink(_, FlinkStep::Dispose { .. })));
        self.truth.trace.note(self.truth.now, format_args!("operator  {name}: {}", step.action()));
        let result = self
            .change_snapshots(name, step)
            .and_then(|()| self.change_sides(step))
            .and_then(|()| self.change_cluster(name, step));
        self.advance_to(self.truth.now);
        result
    }

    fn change_cluster(&mut self, name: &Arc<str>, step: &Step) -> Result<(), Fault> {
        let (cluster, truth) = (self.clusters.entry(name.clone()).or_default(), &mut self.truth);
        let uid = u64::from(self.steps);
        match step {
            Step::AddFinalizer | Step::RemoveFinalizer | Step::Label(_) => {}
            Step::PutSide(_) | Step::DeleteSide { .. } | Step::ReleaseLease => {}
            Step::CreateBudget(_) | Step::DeleteBudget { .. } => {}
            Step::CreateSnapshot(_) | Step::DeleteSnapshot { .. } => {}
            Step::CreateJobManager(_) if cluster.job_manager.is_some() => return Err(Fault::Conflict),
            Step::CreateTrialPod(pod) => return self.trials.create(name, pod, uid, truth.now),
            Step::DeleteTrialPod { uid, .. } => self.trials.delete(uid),
            Step::CreateInspection(it) => return self.inspections.create(name, it, self.trials.hindrance, truth),
            Step::DeleteInspection { uid, .. } => self.inspections.delete(uid),
            Step::PutHistory(map) => return self.revisions.put(map),
            Step::CreateJobManager(blueprint) => {
                let lacks_secret = self.trials.admit(&blueprint.spec)?;
                let build = Build::of(blueprint.spec.image.as_deref().unwrap_or_default());
                let deployment = Deployment::new(uid, 1, blueprint.launch.generation, build);
                cluster.job_manager.insert(deployment).lacks_secret = lacks_secret;
                cluster.changed = true;
            }
            Step::CreateDependents { blueprint, job_manager_uid }
            | Step::RestoreObjects { blueprint, job_manager_uid, .. } => {
                // What is made for an owner that has gone is collected at once.
                let owner =
                    cluster.job_manager.as_mut().filter(|it| it.uid.to_string() == *job_manager_uid && !it.deleting);
                let Some((owner, launched)) = owner.map(|it| (it.uid, *it.launched.get_or_insert(truth.now))) else {
                    return Ok(());
                };
                cluster.start_forbidden.take_if(|_| cluster.config_map.is_none());
                let gate = blueprint.launch.gate.as_deref().and_then(Gate::parse);
                truth.gates.extend(gate.map(|gate| gate.id).zip(blueprint.launch.savepoint.clone()));
                cluster.config_map.get_or_insert_with(|| (owner, Arc::new(Config::new(name, blueprint, launched))));
                if blueprint.spec.mode() == DeploymentMode::Standalone && cluster.task_managers.is_none() {
                    let replicas = render::task_manager_replicas(&Default::default(), &blueprint.spec);
                    cluster.task_managers = Some(Deployment::new(uid, replicas, 0, Build::Good));
                }
            }
            Step::Scale { role, resource_version, replicas } => {
                let deployment = cluster.deployment(*role).as_mut().filter(|it| it.version() == *resource_version);
                deployment.ok_or(Fault::Conflict)?.scale(*replicas);
                cluster.changed = true;
            }
            Step::Delete { role, uid, foreground } => match cluster.deployment(*role) {
                Some(deployment) if deployment.uid.to_string() != *uid => return Err(Fault::Conflict),
                Some(_) => cluster.delete(*role, *foreground, true, truth),
                None => {}
            },
            Step::DeleteConfigMap { uid } => drop(cluster.config_map.take_if(|(owner, _)| owner.to_string() == *uid)),
            Step::ForbidStart { uid } => {
                cluster.config_map.as_ref().filter(|(owner, _)| owner.to_string() == *uid).ok_or(Fault::Conflict)?;
                cluster.start_forbidden.get_or_insert(truth.now);
            }
            Step::Fence => {
                cluster.config_map.as_ref().ok_or_else(|| Fault::Failed("the ConfigMap is missing".into()))?;
                cluster.processes().flat_map(|it| &mut it.jobs).for_each(|job| job.ends_slowly = true);
                if self.sabotage != Some(Sabotage::NoFence) {
                    // The kubelet brings it at once.
                    cluster.start_forbidden.get_or_insert(truth.now - MINUTE);
                }
            }
            Step::Unfence => cluster.start_forbidden = None,
            Step::OpenGate { id, savepoint } if cluster.config_map.is_some() => {
                truth.gates.insert(id.clone(), savepoint.clone());
                let arrives = truth.now.max(cluster.partitioned_until) + SECOND / 5;
                cluster.processes().flat_map(|it| &mut it.jobs).for_each(|job| job.look_at_gate(arrives));
            }
            Step::OpenGate { .. } => {}
            Step::DeleteHa(config) => cluster.ha[Store::of(config)].erase(),
            Step::RemoveJobGraphs(config) => {
                cluster.ha[Store::of(config)].jobs.values_mut().for_each(|job| job.graph = None);
            }
            Step::PutIngress(ingress) => {
                cluster.ingress.insert(ingress.clone()).metadata.uid = Some("ingress".into());
                cluster.changed = true;
            }
            Step::PutAutoscalerState(map) => cluster.autoscaler_state = Some(map.clone()),
            Step::DeleteIngress { .. } => cluster.changed |= cluster.ingress.take().is_some(),
            Step::Submit(_, submission) => return self.submit(name, submission),
            Step::Flink(_, step) => {
                let sent = cluster.endpoint(truth.now).ok_or_else(unreachable).and_then(|(it, _)| it.obey(step, truth));
                return sent.map_err(|error| Fault::Failed(error.to_string()));
            }
        }
        Ok(())
    }
}

fn unreachable() -> RestError {
    RestError::Unreachable("connection refused".into())
}
