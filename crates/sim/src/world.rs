//! The model as one pass sees it: queries answered, steps carried out, and calls going wrong on the way.

use std::sync::Arc;

use weir_api::DeploymentMode;
use weir_core::flink::RestError;
use weir_core::render::{self, Colour, Role};
use weir_plan::{Event, Facts, Fault, FlinkStep, Query, Step, World};

use crate::cluster::Deployment;
use crate::faults::Mishap;
use crate::flink::{Config, JobManager};
use crate::manifest::Build;
use crate::operator::Kind;
use crate::promises::{NO_LOSS, NO_SECOND_COPY, TAKEOVER};
use crate::sim::Sim;
use crate::{SECOND, api, formats};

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
    /// `Err` if the call never arrives.
    fn dial(&mut self, is_write: bool) -> Result<Option<Mishap>, Fault> {
        let sim = &mut *self.sim;
        if sim.is_operator_down() {
            return Err(lost());
        }
        let mishap = sim.calls.next(is_write, &mut sim.rng);
        if let Some(mishap) = mishap {
            sim.ground.trace.note(sim.ground.now, format_args!("mishap    {mishap:?} at the next call"));
        }
        match mishap {
            Some(Mishap::Fail) => return Err(lost()),
            Some(Mishap::Dawdle(time)) => {
                sim.advance_to(sim.ground.now + time);
                return Ok(None);
            }
            Some(Mishap::Crash(downtime)) => sim.crash_operator(downtime),
            _ => {}
        }
        Ok(mishap)
    }

    fn write(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let mishap = self.dial(true)?;
        let result = write(self);
        if mishap.is_some() {
            // The watch brings the news that the reply did not.
            self.sim.wake::<K>(api::name_of(self.seen.meta()));
            return Err(lost());
        }
        result
    }

    fn set_finalizer(&mut self, present: bool) -> Result<(), Fault> {
        let finalizers = present.then(|| vec![K::FINALIZER.to_owned()]);
        self.seen = K::store(self.sim).update(&self.seen, |it| it.meta_mut().finalizers = finalizers)?;
        Ok(())
    }
}

impl<K: Kind> World<K::Status> for View<'_, K> {
    async fn observe(&mut self, query: Query, facts: &mut Facts) -> Result<(), Fault> {
        let is_local = matches!(query, Query::Snapshots | Query::TimeZone | Query::Jar { .. });
        let arrives = is_local || matches!(self.dial(false), Ok(None));
        if !arrives && !matches!(query, Query::Flink(..) | Query::DryRun(_)) {
            return Err(lost());
        }
        let cluster = match &query {
            Query::Flink(endpoint, _) => endpoint.cluster.as_str().into(),
            _ => self.cluster.clone(),
        };
        self.sim.answer(&cluster, query, arrives, facts);
        Ok(())
    }

    async fn store(&mut self, status: K::Status) -> Result<(), Fault> {
        self.write(|view| {
            let before = view.seen.clone();
            view.seen = K::store(view.sim).update(&before, |it| it.set_status(status))?;
            view.sim.status_writes += 1;
            view.sim.golden.status(view.sim.ground.now, &*view.seen);
            view.seen.check_status(&before, view.sim);
            if view.sim.checks_formats
                && let Err(finding) = formats::check(&serde_json::json!(*view.seen))
            {
                view.sim.ground.trace.fail(TAKEOVER, format_args!("{finding}"));
            }
            Ok(())
        })
    }

    async fn confirm(&mut self) -> Result<(), Fault> {
        match self.dial(false)? {
            None => K::store(self.sim).confirm(&self.seen),
            Some(_) => Err(lost()),
        }
    }

    async fn apply(&mut self, step: &Step) -> Result<(), Fault> {
        self.sim.golden.step(self.sim.ground.now, step);
        if let Step::AddFinalizer | Step::RemoveFinalizer = step {
            return self.write(|view| view.set_finalizer(matches!(step, Step::AddFinalizer)));
        }
        if let Step::Label(labels) = step {
            return self.write(|view| {
                let label = |it: &mut K| it.meta_mut().labels.get_or_insert_default().extend(labels.clone());
                view.seen = K::store(view.sim).update(&view.seen, label)?;
                Ok(())
            });
        }
        let mishap = self.dial(true)?;
        let cluster = match step {
            Step::Flink(endpoint, _) | Step::Submit(endpoint, _) => endpoint.cluster.as_str().into(),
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
                .ground
                .trace
                .fail(NO_SECOND_COPY, format_args!("{cluster} was created while its predecessor was there"));
        }
        if mishap == Some(Mishap::LandLate) && is_one_call {
            // A job's `main` can take its time.
            let delay = if matches!(step, Step::Submit(..)) { 20 * SECOND } else { 2 * SECOND };
            self.sim.late.push((self.sim.ground.now + delay, cluster, step.clone()));
            return Err(lost());
        }
        let result = self.sim.carry_out(&cluster, step);
        if mishap.is_some() { Err(lost()) } else { result }
    }

    async fn emit(&mut self, event: &Event) {
        if !self.sim.is_operator_down() {
            self.sim.golden.event(self.sim.ground.now, event);
            self.sim.events.push(event.clone());
        }
    }
}

impl Sim {
    fn answer(&mut self, name: &Arc<str>, query: Query, reachable: bool, facts: &mut Facts) {
        let cluster = self.clusters.entry(name.clone()).or_default();
        match query {
            Query::Workload(Role::JobManager) => {
                facts.job_manager = Some(cluster.job_manager.as_ref().map(Deployment::view))
            }
            Query::Workload(Role::TaskManager) => {
                facts.task_managers = Some(cluster.task_managers.as_ref().map(Deployment::view))
            }
            Query::Pods => facts.pods = Some(cluster.pod_views()),
            Query::ConfigMap => {
                facts.config_map = Some(cluster.config_map.as_ref().map(|(owner, _)| owner.to_string()))
            }
            Query::MountFailure { .. } => facts.mount_failure = Some(Some("the ConfigMap is not found".into())),
            Query::CrashLog { .. } => facts.crash_log = Some("Caused by: java.io.IOException: cannot restore".into()),
            Query::Ha(config) => facts.ha.push((config, Ok(cluster.ha.contents()))),
            Query::JobHa { config, job } => facts.job_ha.push((config, Ok(cluster.ha.contents_of(&job)))),
            Query::Ingress => facts.ingress = Some(cluster.ingress.clone()),
            Query::SessionJobs => {
                facts.session_jobs = Some(self.session_jobs.iter().map(|(name, _)| name.to_string()).collect())
            }
            Query::AutoscalerState => facts.autoscaler_state = Some(cluster.autoscaler_state.clone()),
            Query::DryRun(spec) => facts.dry_run = Some(self.trials.dry_run(&spec, reachable)),
            Query::Probes => facts.probes = Some(self.trials.probes(name, self.ground.now)),
            Query::Jar { uri, .. } => facts.jar = Some(self.trials.fetch(uri, self.ground.now)),
            Query::LastException => facts.last_exception = Some(None),
            Query::Deployment(name) => facts.deployment = Some(self.deployments.get(&name).cloned()),
            Query::SessionJob(name) => facts.session_job = Some(self.session_jobs.get(&name).cloned()),
            Query::Sides => facts.sides = Some(Colour::ALL.map(|colour| self.side(colour).cloned())),
            Query::Snapshots => facts.snapshots = Some(self.cached_snapshots()),
            Query::Neighbours => facts.neighbours = Some(self.neighbours()),
            Query::TimeZone => facts.time_zone = Some(jiff::tz::TimeZone::UTC),
            Query::Flink(_, query) => {
                let process = cluster.endpoint(self.ground.now).filter(|_| reachable).map(|(process, _)| &*process);
                JobManager::answer(process.ok_or_else(unreachable), query, &self.ground, facts);
            }
        }
    }

    pub fn carry_out(&mut self, name: &Arc<str>, step: &Step) -> Result<(), Fault> {
        self.steps += 1;
        self.tidying +=
            u32::from(matches!(step, Step::DeleteSnapshot { .. } | Step::Flink(_, FlinkStep::Dispose { .. })));
        self.ground.trace.note(self.ground.now, format_args!("operator  {name}: {}", step.action()));
        let result = self
            .change_snapshots(name, step)
            .and_then(|()| self.change_sides(step))
            .and_then(|()| self.change_cluster(name, step));
        self.advance_to(self.ground.now);
        result
    }

    fn change_cluster(&mut self, name: &Arc<str>, step: &Step) -> Result<(), Fault> {
        let (cluster, ground) = (self.clusters.entry(name.clone()).or_default(), &mut self.ground);
        let uid = u64::from(self.steps);
        match step {
            Step::AddFinalizer | Step::RemoveFinalizer | Step::Label(_) => {}
            Step::PutSide(_) | Step::DeleteSide { .. } => {}
            Step::CreateSnapshot(_) | Step::DeleteSnapshot { .. } => {}
            Step::CreateJobManager(_) if cluster.job_manager.is_some() => return Err(Fault::Conflict),
            Step::CreateProbe(pod) => return self.trials.create(name, pod, uid, ground.now),
            Step::DeleteProbe { uid, .. } => self.trials.delete(uid),
            Step::CreateJobManager(blueprint) => {
                let lacks_secret = self.trials.admit(&blueprint.spec)?;
                let build = Build::of(blueprint.spec.image.as_deref().unwrap_or_default());
                let deployment = Deployment::new(uid, 1, blueprint.launch.generation, build);
                cluster.job_manager.insert(deployment).lacks_secret = lacks_secret;
                cluster.changed = true;
            }
            Step::CreateDependents { blueprint, job_manager_uid } => {
                // What is made for an owner that has gone is collected at once.
                let owner =
                    cluster.job_manager.as_ref().filter(|it| it.uid.to_string() == *job_manager_uid && !it.deleting);
                let Some(owner) = owner.map(|owner| owner.uid) else { return Ok(()) };
                cluster.config_map.get_or_insert_with(|| (owner, Arc::new(Config::new(name, blueprint, ground.now))));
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
                Some(_) => cluster.delete(*role, *foreground, true, ground),
                None => {}
            },
            Step::DeleteConfigMap { uid } => drop(cluster.config_map.take_if(|(owner, _)| owner.to_string() == *uid)),
            Step::DeleteHa(_) => {
                let resource = self.deployments.get(name).filter(|it| it.metadata.deletion_timestamp.is_none());
                let path =
                    resource.map(|it| it.status.as_ref()?.job_status.as_ref()?.upgrade_savepoint_path.as_deref());
                let needed = path.is_some_and(|path| !ground.lines.of(name).may_start_from(&path.map(Into::into)));
                if needed && cluster.ha.contents().newest_checkpoint.is_some() {
                    ground.trace.fail(NO_LOSS, format_args!("metadata that a restore needs was deleted"));
                }
                cluster.ha.erase();
            }
            Step::RemoveJobGraphs(_) => cluster.ha.jobs.values_mut().for_each(|job| job.graph = None),
            Step::PutIngress(ingress) => {
                cluster.ingress.insert(ingress.clone()).metadata.uid = Some("ingress".into());
                cluster.changed = true;
            }
            Step::PutAutoscalerState(map) => cluster.autoscaler_state = Some(map.clone()),
            Step::DeleteIngress { .. } => cluster.changed |= cluster.ingress.take().is_some(),
            Step::Submit(_, submission) => return self.submit(name, submission),
            Step::Flink(_, step) => {
                let sent =
                    cluster.endpoint(ground.now).ok_or_else(unreachable).and_then(|(it, _)| it.obey(step, ground));
                return sent.map_err(|error| Fault::Failed(error.to_string()));
            }
        }
        Ok(())
    }
}

fn unreachable() -> RestError {
    RestError::Unreachable("connection refused".into())
}
