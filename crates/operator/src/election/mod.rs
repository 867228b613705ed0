//! Leader election on a Lease. Every write names the version that was read, and no replica trusts another's clock.

mod leadership;
mod terms;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::bail;
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, OwnerReference};
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::{info, warn};
use weir_lifecycle::{Supervisor, Task};
use weir_runtime::describe;

pub use self::leadership::Leadership;
pub use self::terms::Terms;

/// A standby looks at least this often, so that it takes a released Lease at once.
const STANDBY_POLL: Duration = Duration::from_millis(500);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

/// Stands for election in the client's namespace. Closing the task releases the Lease; losing the Lease fails the task.
pub async fn stand(client: Client, terms: Terms, supervisor: &Supervisor) -> anyhow::Result<(Leadership, Task)> {
    let leases = Api::default_namespaced(client.clone());
    if let Err(error) = leases.get_opt(&terms.lease).await {
        bail!("cannot read Lease {}, which leader election needs: {}", terms.lease, describe(&error));
    }
    let owner = owner(client, terms.deployment.as_deref()).await?;
    let (end, leadership) = watch::channel(None);
    let mut candidate = Candidate { leases, terms, owner, rival: None, end };
    let task = supervisor.spawn("leader election", |stop| async move {
        if let Some(lost) = stop.run_until_cancelled(candidate.serve()).await {
            bail!(lost);
        }
        candidate.release().await;
        Ok(())
    });
    Ok((Leadership::until(leadership), task))
}

async fn owner(client: Client, deployment: Option<&str>) -> anyhow::Result<Option<OwnerReference>> {
    let Some(name) = deployment else { return Ok(None) };
    match Api::<Deployment>::default_namespaced(client).get_metadata(name).await {
        Ok(found) => Ok(Some(OwnerReference {
            api_version: "apps/v1".into(),
            kind: "Deployment".into(),
            name: name.into(),
            uid: found.uid().unwrap_or_default(),
            ..Default::default()
        })),
        Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {
            warn!("the Lease will outlive Deployment {name}, which cannot be read: {}", status.message);
            Ok(None)
        }
        Err(error) => bail!("cannot read Deployment {name}: {}", describe(&error)),
    }
}

struct Candidate {
    leases: Api<Lease>,
    terms: Terms,
    owner: Option<OwnerReference>,
    /// The version in which another replica was last seen to hold the Lease, and when that runs out by this clock.
    rival: Option<(Option<String>, Instant)>,
    end: watch::Sender<Option<Instant>>,
}

impl Candidate {
    /// Returns why the Lease was lost.
    async fn serve(&mut self) -> String {
        info!("standing for Lease {} as {}", self.terms.lease, self.terms.identity);
        let mut failure = None;
        loop {
            let (began, end) = (Instant::now(), *self.end.borrow());
            let deadline = end.unwrap_or(began + self.terms.renew_deadline);
            if began >= deadline {
                let cause = failure.unwrap_or_else(|| "this process was held up".into());
                return format!("Lease {} was not renewed in time: {cause}", self.terms.lease);
            }
            // One request that hangs must leave time for another.
            let patience = (deadline - began).min(self.terms.renew_deadline / 2);
            let claimed = timeout(patience, self.claim()).await.unwrap_or_else(|_| Err("no answer".into()));
            match &claimed {
                // Leadership that has lapsed stays so: reconciles have been cut short.
                Ok(true) if Instant::now() >= deadline => continue,
                Ok(true) => {
                    self.end.send_replace(Some(began + self.terms.renew_deadline));
                    if end.is_none() {
                        info!("leading");
                    }
                }
                Ok(false) if end.is_some() => {
                    self.end.send_replace(None);
                    return format!("another replica has taken Lease {}", self.terms.lease);
                }
                Err(cause) if failure.as_ref() != Some(cause) => {
                    warn!("cannot claim Lease {}: {cause}", self.terms.lease)
                }
                _ => {}
            }
            failure = claimed.err();
            let end = *self.end.borrow();
            match end {
                Some(end) => sleep_until(end.min(began + self.terms.retry_period)).await,
                None => sleep(self.terms.retry_period.min(STANDBY_POLL)).await,
            }
        }
    }

    /// Takes or renews the Lease, unless another replica may still be leading.
    async fn claim(&mut self) -> Result<bool, String> {
        let found = self.leases.get_opt(&self.terms.lease).await.map_err(|error| describe(&error))?;
        let mut lease = found.clone().unwrap_or_default();
        let version = lease.resource_version();
        let spec = lease.spec.get_or_insert_default();
        let holder = spec.holder_identity.as_deref().filter(|holder| !holder.is_empty());
        let is_own = holder == Some(&self.terms.identity);
        match holder {
            Some(_) if !is_own && self.rival.as_ref().is_none_or(|(seen, _)| *seen != version) => {
                let seconds = spec.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
                self.rival = Some((version, Instant::now() + seconds.map_or(self.terms.duration, Duration::from_secs)));
                return Ok(false);
            }
            Some(_) if !is_own => {}
            // Deleting the Lease does not stop its holder, which may not have noticed yet.
            None if found.is_none() => {}
            _ => self.rival = None,
        }
        if self.rival.as_ref().is_some_and(|(_, expiry)| Instant::now() < *expiry) {
            return Ok(false);
        }

        let now = Some(MicroTime(Timestamp::now()));
        if !is_own {
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.holder_identity = Some(self.terms.identity.clone());
        spec.lease_duration_seconds = Some(self.terms.duration.as_secs_f64().ceil() as i32);
        spec.renew_time = now;
        lease.metadata.name = Some(self.terms.lease.clone());
        lease.labels_mut().insert("app.kubernetes.io/managed-by".into(), "weir-operator".into());
        // Some clusters let only those who may delete an object change its owners.
        if found.is_none() {
            lease.metadata.owner_references = self.owner.clone().map(|owner| vec![owner]);
        }
        let written = match found {
            Some(_) => self.leases.replace(&self.terms.lease, &PostParams::default(), &lease).await,
            None => self.leases.create(&PostParams::default(), &lease).await,
        };
        written.map(|_| true).map_err(|error| describe(&error))
    }

    /// Best effort: a Lease that is not released runs out.
    async fn release(&mut self) {
        self.end.send_replace(None);
        let release = async {
            let Some(mut lease) = self.leases.get_opt(&self.terms.lease).await? else { return Ok(()) };
            let holder = &mut lease.spec.get_or_insert_default().holder_identity;
            if holder.take().as_ref() == Some(&self.terms.identity) {
                self.leases.replace(&self.terms.lease, &PostParams::default(), &lease).await?;
                info!("released Lease {}", self.terms.lease);
            }
            kube::Result::<()>::Ok(())
        };
        match timeout(RELEASE_TIMEOUT, release).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => warn!("cannot release Lease {}: {}", self.terms.lease, describe(&error)),
            Err(_) => warn!("cannot release Lease {}: no answer", self.terms.lease),
        }
    }
}
