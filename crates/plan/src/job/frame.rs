//! What every pass over a job's resource starts from: its identity, its decoded record and its brief.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{JobStatus, ReconciliationStatus};
use weir_core::config::settings;
use weir_core::render::Owner;

use super::brief::Basis;
use super::{Before, Brief, Decision, Effects, Host, Kept, Pass, Recall, Trail, backoff};
use crate::ledger::{Ledger, Phase, Spec};
use crate::time::Millis;
use crate::verdict::Verdict;
use crate::{Facts, Plan, Retries, Step};

/// The parts that every kind of resource has.
pub struct Subject<'a, S> {
    pub meta: &'a ObjectMeta,
    pub finalizer: &'static str,
    pub spec: &'a S,
    pub record: Option<&'a ReconciliationStatus>,
    pub job: Option<&'a JobStatus>,
    pub before: Before<'a>,
    pub decision: &'a Decision,
}

/// The [`Subject`] of a resource. The kinds have these fields in common, but no type.
macro_rules! subject {
    ($resource:ident, $status:ident, $finalizer:expr, $decision:expr) => {
        $crate::job::Subject {
            meta: &$resource.metadata,
            finalizer: $finalizer,
            decision: $decision,
            spec: &$resource.spec,
            record: $status.reconciliation_status.as_ref(),
            job: $status.job_status.as_ref(),
            before: $crate::job::Before {
                generation: $status.observed_generation,
                conditions: &$status.conditions,
                error: $status.error.as_deref(),
                lifecycle: $status.lifecycle_state,
            },
        }
    };
}
pub(crate) use subject;

pub struct Frame<'a, S> {
    subject: Subject<'a, S>,
    owner: Owner,
    now: Millis,
    ledger: Ledger<S>,
    briefed: Arc<(Brief<S>, Ledger<S>)>,
    /// Why the stored record cannot be read, if it cannot.
    unreadable: Option<String>,
}

impl<'a, S: Spec> Frame<'a, S> {
    /// `write_brief` is called unless the `earlier` brief still holds.
    pub fn new(
        subject: Subject<'a, S>,
        earlier: Option<&Kept<S>>,
        now: Timestamp,
        write_brief: impl FnOnce(&Owner, &Ledger<S>, Basis) -> Brief<S>,
    ) -> Self {
        let meta = subject.meta;
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let owner = Owner { namespace: text(&meta.namespace), name: text(&meta.name), uid: text(&meta.uid) };
        let generation = meta.generation.unwrap_or(0);

        let job = subject.job.and_then(|job| job.state);
        let decoded = Ledger::decode(subject.record, job, earlier.and_then(Kept::whole).map(|(_, ledger)| ledger));
        let unreadable =
            decoded.as_ref().err().map(|error| format!("{:?} at column {}", error.classify(), error.column()));
        let ledger = decoded.ok().flatten().unwrap_or_else(|| Ledger::new(subject.spec));
        let basis = Basis::of(generation, &ledger, subject.decision);
        let briefed = earlier.and_then(|kept| kept.recall(&basis, subject.spec, &ledger));
        let briefed = briefed.unwrap_or_else(|| Arc::new((write_brief(&owner, &ledger, basis), ledger.clone())));
        Self { subject, owner, now: now.as_millisecond(), ledger, briefed, unreadable }
    }

    pub fn brief(&self) -> &Brief<S> {
        &self.briefed.0
    }

    pub fn keep(&self) -> Kept<S> {
        Kept::Whole(self.briefed.clone())
    }

    pub fn pass<'p, H: Host<Spec = S>>(
        &'p self,
        host: H,
        trail: Trail,
        recall: Recall,
        facts: &'p Facts,
        retries: &'p Retries,
    ) -> Pass<'p, H> {
        let mut pass = Pass {
            owner: &self.owner,
            generation: self.brief().basis.generation,
            created: self.subject.meta.creation_timestamp.as_ref().map_or(0, |time| time.0.as_millisecond()),
            now: self.now,
            brief: self.brief(),
            before: self.subject.before,
            facts,
            retries,
            host,
            ledger: self.ledger.clone(),
            job: self.subject.job.cloned().unwrap_or_default(),
            trail,
            recall,
            out: Effects::default(),
        };
        pass.resume_run();
        pass
    }

    pub fn deleted_at(&self) -> Option<Millis> {
        self.subject.meta.deletion_timestamp.as_ref().map(|time| time.0.as_millisecond())
    }

    /// The whole plan, if the finalizer is all that there is to see to.
    pub fn formalities<Status, Memory>(&self, memory: impl FnOnce() -> Memory) -> Option<Plan<Status, Memory>> {
        let finalized = self.subject.meta.finalizers.iter().flatten().any(|name| name == self.subject.finalizer);
        let is_new = self.ledger.phase == Phase::New;
        let owes_savepoint =
            self.unreadable.is_some() && self.brief().desired.config.get(&settings::SAVEPOINT_ON_DELETION);
        let (steps, requeue_after) = match self.deleted_at() {
            Some(_) if !finalized => (Vec::new(), None),
            // Whatever it owns goes by garbage collection.
            Some(_) if is_new && !owes_savepoint => (vec![Step::RemoveFinalizer], None),
            None if !finalized && (!is_new || self.brief().refusal.is_none()) => {
                (vec![Step::AddFinalizer], Some(Duration::ZERO))
            }
            _ => return None,
        };
        Some(Plan { status: None, requeue_after, steps, best_effort: Vec::new(), events: Vec::new(), memory: memory() })
    }

    /// Why there is no spec to act on, if there is none.
    pub fn impasse(&self) -> Option<Verdict> {
        let Some(cause) = &self.unreadable else {
            return self.brief().refusal.clone().filter(|_| self.ledger.phase == Phase::New);
        };
        let message = format!(
            "status.reconciliationStatus.lastReconciledSpec is damaged ({cause}), so Weir leaves the cluster alone. \
             Put back an intact copy, such as lastStableSpec, with kubectl edit --subresource=status."
        );
        Some(Verdict::stalled("UnreadableStatus", message))
    }

    pub fn backoff(&self, retry: u32) -> Duration {
        // A failing step must not keep the job from being observed.
        backoff(&self.brief().process, retry).min(self.brief().process.get(&settings::RECONCILE_INTERVAL))
    }
}
