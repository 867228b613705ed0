//! The savepoint that carries the state to the new side. The old side runs on.

use std::time::Duration;

use weir_core::config::{keys, settings};

use super::Pass;
use super::ledger::Tries;
use super::side::Side;
use crate::snapshot::Kind;
use crate::snapshot::attempt::{self, Attempt, Fate};
use crate::verdict::Verdict;
use crate::{Ask, Endpoint, job, time};

/// How long after Flink's own timeout a savepoint is given up.
const MARGIN: Duration = Duration::from_mins(1);

const WAY_OUT: &str = "To switch without it, set spec.template.spec.job.initialSavepointPath to an earlier restore point \
                       and change spec.template.spec.job.savepointRedeployNonce, or set its upgradeMode to stateless.";

impl Pass<'_> {
    /// A side that keeps restarting is fit for a savepoint only for moments. That is no progress, so a stall stands, and
    /// waiting becomes one.
    pub(super) fn judge_wait(&mut self, verdict: Verdict) -> Verdict {
        if verdict.is_stalled() || !["AwaitingActiveSide", "Savepointing"].contains(&&*verdict.reason) {
            self.awaiting_since = None;
            return verdict;
        }
        let status = self.planner.status;
        let stall = Verdict::stored_stall(&status.conditions)
            .filter(|stall| ["SavepointError", "AwaitingActiveSide"].contains(&&*stall.reason))
            .filter(|_| status.observed_generation == Some(self.reading.generation));
        let since = *self.awaiting_since.get_or_insert(self.now);
        let grace = self.reading.settings.get(&settings::BLUE_GREEN_ABORT_GRACE_PERIOD);
        match stall {
            Some(stall) => stall,
            None if verdict.reason == "AwaitingActiveSide" && self.reached(time::after(since, grace)) => {
                Verdict::stalled(verdict.reason, format!("{}. {WAY_OUT}", verdict.message))
            }
            None => verdict,
        }
    }

    /// The savepoint's path, or what it waits for.
    pub(super) fn hand_over(&mut self, side: Side) -> Ask<Result<String, Verdict>> {
        let (operator, namespace, name) = (&self.reading.operator, &self.planner.owner.namespace, side.name());
        let config = operator.for_session(namespace, Some(side.resource));
        let wanted = operator.for_deployment(namespace, self.template);
        let mut tries = self.ledger.tries.clone().unwrap_or(Tries { since: self.now, ..Tries::default() });
        // The directory may be what is wrong, and the template is the only place to correct it.
        let [own, new] = [&config, &wanted].map(|config| config.text(&keys::SAVEPOINT_DIR));
        let Some(directory) = (if tries.failures == 0 { own.or(new) } else { new.or(own) }) else {
            let key = keys::SAVEPOINT_DIR.name();
            let message = format!("A switch needs a savepoint. Set {key} in spec.template.spec.flinkConfiguration.");
            return Ok(Err(Verdict::stalled("SavepointError", message)));
        };

        let is_new = self.ledger.trigger_id.is_none();
        if is_new {
            let pause = job::backoff(&self.reading.process, tries.failures);
            if tries.failures > 0 && !self.reached(time::after(tries.since, pause)) {
                return Ok(Err(waiting(name, &tries)));
            }
            tries.since = self.now;
        }
        let id = self.ledger.trigger_id.take().unwrap_or_else(|| self.fresh_id("savepoint"));
        let attempt = Attempt {
            endpoint: Endpoint { cluster: name.into(), config: config.clone() },
            job: side.job().and_then(|job| job.job_id.as_deref()).unwrap_or_default(),
            kind: Kind::Savepoint,
            id: &id,
            // So that a forgotten result is not guessed at: a new savepoint is better than an old one.
            since: self.now,
            directory,
            format: config.get(&settings::SAVEPOINT_FORMAT),
            checkpoint_type: Default::default(),
        };
        // Also a savepoint that did complete is dropped by then: the older it is, the more output is repeated.
        let deadline = time::after(tries.since, config.get(&keys::CHECKPOINT_TIMEOUT).saturating_add(MARGIN));
        let fate = if is_new {
            Fate::Unheard
        } else if self.reached(deadline) {
            Fate::Failed(attempt::failure("Flink did not report it in time"))
        } else {
            attempt.fate(self.facts, self.retries, None, self.now)?
        };

        match fate {
            Fate::Savepoint(path) => return Ok(Ok(path.strip_prefix("file:").unwrap_or(&path).into())),
            Fate::Failed(failure) => {
                let failures = tries.failures.saturating_add(1);
                tries = Tries { since: self.now, failures, cause: Some(attempt::cause(&failure)) };
                self.reached(time::after(self.now, job::backoff(&self.reading.process, failures)));
            }
            Fate::Unheard if !is_new && time::between(tries.since, self.now) >= config.get(&keys::RESULT_EXPIRY) => {
                self.out.due = Some(self.now);
            }
            fate => {
                if matches!(fate, Fate::Unheard) {
                    self.out.steps.push(attempt.request());
                }
                self.reached(time::after(
                    self.now,
                    job::poll_interval(&self.reading.process, time::between(tries.since, self.now)),
                ));
                self.ledger.trigger_id = Some(id);
            }
        }
        Ok(Err(waiting(name, self.ledger.tries.insert(tries))))
    }
}

fn waiting(name: &str, tries: &Tries) -> Verdict {
    match &tries.cause {
        None => Verdict::working("Savepointing", format!("Taking a savepoint of {name} for the new side")),
        Some(cause) => Verdict::stalled(
            "SavepointError",
            format!("The savepoint for the switch failed: {cause}. {name} runs on, and Weir tries again. {WAY_OUT}"),
        ),
    }
}
