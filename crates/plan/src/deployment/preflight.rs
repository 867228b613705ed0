//! Tries a cluster out before its predecessor is stopped: a dry run of its objects, and then probe pods.
//!
//! Status says that there may be probes before one is created, and until none is left. So they are removed whatever
//! ends the check, and a resource that has none never looks for them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use weir_api::FlinkDeploymentSpec;
use weir_core::config::settings;
use weir_core::render;

use super::host::Cluster;
use crate::job::{Check, Finding, Goal, Pass};
use crate::trial::{Lack, Objection, Probe, ProbeState, Weight};
use crate::{Ask, Step};

/// The key in `clusterInfo` that says so.
pub const PROBING: &str = "weir-preflight";

/// How every finding of a probe begins.
const PROBED: &str = "a trial pod ";
/// The kubelet's own retries slow down to minutes, so a failed probe is replaced after this many pauses.
const PAUSES_PER_PROBE: u32 = 4;

/// Whether probes may exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probing {
    No,
    /// From an earlier pass.
    Left,
    /// This pass waits for them.
    Wanted,
}

impl<'a> Pass<'a, Cluster<'_>> {
    pub(super) fn try_out(&mut self, goal: &Goal<FlinkDeploymentSpec>) -> Ask<Check> {
        let now = self.now;
        let since = *self.preflight_recall().waiting_since.get_or_insert(now);
        let overdue = self.elapsed(since, self.setting(&settings::PREFLIGHT_TIMEOUT));
        if let Some(pods) = self.preflight_recall().probes.clone() {
            return self.probe(&pods, overdue);
        }
        if let Some(check) = self.dry_run(goal, overdue)? {
            // The probes of an operator that has restarted are still of use.
            if self.host.probing == Probing::Left && matches!(check, Check::Pending(_)) {
                self.host.probing = Probing::Wanted;
            }
            return Ok(check);
        }
        let pods = render::probes(self.host.operator, self.owner, &self.brief.deployed.spec, &goal.spec);
        let pods: Arc<[_]> = pods.unwrap_or_default().into_iter().map(Arc::new).collect();
        let recall = self.preflight_recall();
        (recall.waiting_since, recall.probes) = (Some(now), Some(pods.clone()));
        self.probe(&pods, false)
    }

    /// `None` if nothing speaks against the objects.
    fn dry_run(&mut self, goal: &Goal<FlinkDeploymentSpec>, overdue: bool) -> Ask<Option<Check>> {
        let pending = Check::Pending("Kubernetes to answer a dry run of the new cluster");
        if self.is_pausing_preflight() {
            return Ok(Some(pending));
        }
        let objections = self.facts.dry_run(&goal.spec)?;
        let weighing = |weight| objections.iter().filter(move |objection| objection.weight() == weight);
        let finding = |Objection { title, message, .. }: &Objection| Finding {
            cause: format!("Kubernetes refuses the new {title}: {message}"),
            detail: None,
        };
        let refusals: Vec<_> = weighing(Weight::Refusal).map(finding).collect();
        let check = match weighing(Weight::Unanswered).next() {
            _ if !refusals.is_empty() => Check::Failed(refusals),
            None => return Ok(None),
            // Silence does not show that a known cause is mended.
            Some(_) if !overdue || self.has_failed_for("") => pending,
            Some(silence) => Check::Inconclusive(format!("its dry run got no answer: {}", silence.message)),
        };
        self.preflight_recall().tried = Some(self.now);
        Ok(Some(check))
    }

    fn probe(&mut self, pods: &[Arc<Value>], overdue: bool) -> Ask<Check> {
        if pods.is_empty() {
            return Ok(Check::Passed);
        }
        let probes = self.probes()?;
        let is_of = |probe: &Probe, pod: &Value| pod["metadata"]["name"] == probe.name;
        let mut best_effort: Vec<_> =
            probes.iter().filter(|probe| !pods.iter().any(|pod| is_of(probe, pod))).map(deletion).collect();
        let (mut findings, mut doubt, mut pending) = (Vec::new(), None, false);
        let lifetime = self.preflight_pause() * PAUSES_PER_PROBE;
        for pod in pods {
            let Some(probe) = probes.iter().find(|probe| is_of(probe, pod)) else {
                let step = Step::CreateProbe(pod.clone());
                match self.retries.of(&step).filter(|failed| failed.refused) {
                    Some(refusal) => doubt = Some(format!("no trial pod can be created: {}", refusal.cause)),
                    None => pending = true,
                }
                best_effort.push(step);
                continue;
            };
            match &probe.state {
                ProbeState::Passed => continue,
                ProbeState::Pending | ProbeState::Ended => pending = true,
                ProbeState::NoRoom(why) => doubt = Some(format!("there is no room for a trial pod: {why}")),
                ProbeState::Failed(lacks) => findings.extend(lacks.iter().map(finding)),
            }
            if probe.state == ProbeState::Ended
                || (probe.state != ProbeState::Pending && self.elapsed(probe.created, lifetime))
            {
                best_effort.push(deletion(probe));
            }
        }

        let waiting = Check::Pending("a trial pod to show that the new cluster can start");
        let check = match doubt {
            _ if !findings.is_empty() => Check::Failed(findings),
            None if !pending => return Ok(Check::Passed),
            // Otherwise a job would be stopped for a known typo as soon as one of many retries found no room.
            doubt if self.has_failed_for(PROBED) => doubt.map_or(waiting, Check::Unrepeatable),
            _ if pending && !overdue => waiting,
            doubt => {
                let late = || format!("its trial pod showed nothing within {}", settings::PREFLIGHT_TIMEOUT.name());
                return Ok(Check::Inconclusive(doubt.unwrap_or_else(late)));
            }
        };
        self.host.probing = Probing::Wanted;
        self.out.best_effort.extend(best_effort);
        Ok(check)
    }

    /// Removes the probes that no check waits for.
    pub(super) fn sweep_probes(&mut self) -> Ask<()> {
        if self.host.probing != Probing::Left {
            return Ok(());
        }
        let best_effort: Vec<_> = self.probes()?.iter().map(deletion).collect();
        match best_effort.first() {
            None => self.host.probing = Probing::No,
            Some(step) if self.retries.of(step).is_none() => drop(self.elapsed(self.now, Duration::from_secs(1))),
            Some(_) => {}
        }
        self.out.best_effort.extend(best_effort);
        Ok(())
    }

    fn probes(&self) -> Ask<&'a [Probe]> {
        self.facts.probes()
    }
}

fn deletion(probe: &Probe) -> Step {
    Step::DeleteProbe { name: probe.name.clone(), uid: probe.uid.clone() }
}

fn finding(lack: &Lack) -> Finding {
    match lack {
        Lack::Image { image, error } => {
            Finding { cause: format!("{PROBED}cannot pull the image \"{image}\""), detail: Some(error.clone()) }
        }
        Lack::Reference(error) => Finding { cause: format!("{PROBED}cannot be set up: {error}"), detail: None },
    }
}
