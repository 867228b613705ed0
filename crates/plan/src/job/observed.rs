//! All that a rule may look at. It holds only shared references, so no rule can change anything.

use std::time::Duration;

use weir_core::config::{FlinkConfig, keys, settings};
use weir_core::flink::HaContents;
use weir_core::hand_over::Order;
use weir_core::render::Role;
use weir_core::version::Feature;

use super::host::Host;
use super::known::KnownJob;
use super::view::JobView;
use crate::context::Context;
use crate::engine::{Ask, HaStore};
use crate::objects::Life;
use crate::specs::Target;
use crate::state::Spec;
use crate::time::Timer;

/// How long a job must run with no restart to count as working, where no checkpoint shows it.
pub const CALM: Duration = Duration::from_secs(15);
/// After this many failed savepoints, the last state is used if the settings allow.
pub const MAX_SAVEPOINTS: u32 = 3;
/// How long to wait for a better way to stop or rescale before taking a worse one, or asking for help.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long tasks may take to start before their pods are examined.
const START_ALLOWANCE: Duration = Duration::from_secs(15);

/// Whatever needs a fact returns an [`Ask`], so that nothing is read which no decision rests on.
pub struct Observed<'a, S> {
    pub ctx: &'a Context<'a, S>,
    pub host: &'a dyn Host<S>,
    pub job: &'a KnownJob<S>,
    pub view: &'a JobView<'a>,
}

/// Why a spec could not read what the deployed one left in its high-availability store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HaMismatch {
    OtherFlink,
    OtherStore,
}

impl<'a, S: Spec> Observed<'a, S> {
    /// It runs from now if nothing has been waited for yet. The transition of a decision to wait starts it.
    pub fn patience(&self) -> Timer {
        self.ctx.timer(self.job.memory.run.waiting_since.unwrap_or(self.ctx.now), PATIENCE)
    }

    pub fn start_allowance(&self) -> Timer {
        self.ctx.timer(self.job.state_since(), START_ALLOWANCE)
    }

    /// The root cause of an exception that the job has yet to get over.
    pub fn recent_exception(&self) -> Option<&'a str> {
        let (noticed, cause) = self.job.memory.run.exceptions.last.as_ref()?;
        // Between the restarts of such a job, its tasks run for a moment.
        let since = if self.keeps_failing() { self.job.state_since().max(*noticed) } else { *noticed };
        (!self.ctx.timer(since, CALM).has_expired()).then_some(cause)
    }

    /// Whether its tasks fail again and again before their first checkpoint, as when they cannot restore their state.
    pub fn keeps_failing(&self) -> bool {
        let streak = self.job.memory.run.exceptions.streak;
        !self.job.progress.advanced && streak.is_some_and(|streak| streak.persists(self.ctx.now))
    }

    /// Whether an upgrade in savepoint mode may go on from a checkpoint instead, after this many failed savepoints.
    pub fn may_fall_back(&self, failures: u32) -> bool {
        let specs = self.ctx.specs;
        let is_allowed = self.ctx.setting(&settings::LAST_STATE_FALLBACK_ENABLED);
        // The next upgrade would have no savepoint either.
        let is_broken_by_edit = specs.moves_savepoints && failures > 0;
        // A hand-over can do without this job's state, by leaving it running.
        let may_run_on = self.ctx.order == Some(Order::StopWithSavepoint) && failures > 0;
        (is_allowed || specs.desired.version != specs.deployed.version) && !is_broken_by_edit && !may_run_on
    }

    /// Without high availability, a JobManager that restarts runs `main` again, from where the run first started.
    pub fn may_have_rewound(&self) -> Ask<bool> {
        let has_ha = self.ctx.config().high_availability().is_on();
        Ok(S::OWNS_CLUSTER && !has_ha && self.host.life(self.job)? != Life::First)
    }

    /// A JobManager that exits before its first probe leaves no trace in its Deployment, only in its pod.
    pub fn may_have_restarted(&self) -> Ask<bool> {
        let has_exited = || Ok(self.ctx.facts.cached_pods(Role::JobManager)?.any(|pod| pod.exits > 0));
        let lacks_job = S::OWNS_CLUSTER && matches!(self.view, JobView::Absent);
        Ok(self.host.life(self.job)? != Life::First || (lacks_job && has_exited()?))
    }

    /// What the job could be restored from in the store that it runs with, or why that cannot be read.
    pub fn ha(&self) -> Ask<Result<HaContents, &'a str>> {
        self.ha_in(self.ctx.config())
    }

    /// The same for any store. A session cluster's is not the job's.
    pub fn ha_in(&self, config: &FlinkConfig) -> Ask<Result<HaContents, &'a str>> {
        let all = if S::OWNS_CLUSTER { self.ctx.facts.ha(config)? } else { Ok(HaContents::default()) };
        // A stray files its checkpoints there too, whether or not Weir has seen it.
        let may_have_strays = Feature::JobIdsByName.is_in(self.ctx.specs.deployed.version);
        let job = self.job.status.job_id.as_deref().filter(|_| may_have_strays);
        let (Ok(all @ HaContents { job: true, .. }), Some(job)) = (all, job) else { return Ok(all) };
        let own = match config.text(&keys::JOB_ID) {
            // The next launch would look under the user's id, and not under that of the stray which Weir has followed.
            Some(chosen) if !chosen.eq_ignore_ascii_case(job) => Ok(HaContents::default()),
            _ => self.ctx.facts.ha_of(config, Some(job))?,
        };
        Ok(own.map(|own| HaContents { job: own.job, newest_checkpoint: own.newest_checkpoint, ..all }))
    }

    /// Flink registers a job before it runs and lists each checkpoint as it completes, so a job that is registered and
    /// has none has not moved from its origin.
    pub fn ha_vouches_for_origin(&self, ha: HaContents) -> bool {
        ha.job && ha.job_graph && ha.newest_checkpoint.is_none() && !self.job.progress.advanced
    }
}

pub fn ha_mismatch<S: Spec>(ctx: &Context<S>, target: Target) -> Option<HaMismatch> {
    let (old, new) = (&ctx.specs.deployed, &ctx.specs[target]);
    if old.version != new.version {
        return Some(HaMismatch::OtherFlink);
    }
    let [old, new] = [old, new].map(|it| (HaStore::of(&it.config), it.config.text(&keys::JOB_ID)));
    (old != new).then_some(HaMismatch::OtherStore)
}

/// Whether Flink denies having the job. Its list alone proves nothing: a job whose master fails to answer is left out.
pub fn is_disowned<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>) -> Ask<bool> {
    let Some(id) = &job.status.job_id else { return Ok(true) };
    Ok(ctx.flink().failure(id)?.is_err_and(|error| error.status() == Some(404)))
}
