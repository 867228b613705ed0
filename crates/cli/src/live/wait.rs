//! `--wait`: follows a resource until it is ready, and shows each step on standard error.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::readiness::{Readiness, ReadyState};
use super::words;
use super::writing::Writing;
use crate::connection::{self, CallError};
use crate::output;

const POLL: Duration = Duration::from_millis(500);

/// For a write that the operator acts on.
#[derive(clap::Args)]
pub struct Options {
    /// Wait until it has taken effect, and fail if it stalls
    #[arg(long, conflicts_with = "dry_run")]
    pub wait: bool,
    /// How long to wait; 0 for ever
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = connection::duration, requires = "wait")]
    timeout: Duration,
    #[command(flatten)]
    pub writing: Writing,
}

impl Options {
    /// Calls `look` until what it sees is ready. `hint` says where to learn more if it never is.
    pub async fn until_ready<T>(
        &self,
        subject: &str,
        hint: &str,
        mut look: impl AsyncFnMut() -> Result<(Readiness, T)>,
    ) -> Result<T> {
        let mut progress = Progress::start();
        let follow = async {
            loop {
                match look().await {
                    Ok((readiness, seen)) => match readiness.state {
                        ReadyState::Ready => {
                            progress.step(describe(&readiness));
                            return Ok(seen);
                        }
                        ReadyState::Stalled => {
                            let Readiness { reason, message, .. } = readiness;
                            bail!("{subject} is stalled: {}\n{hint}", output::plain(&format!("{reason}: {message}")))
                        }
                        ReadyState::Pending | ReadyState::Reconciling => progress.step(describe(&readiness)),
                    },
                    Err(error) if error.downcast_ref().is_some_and(CallError::is_transient) => {
                        progress.step(error.to_string())
                    }
                    Err(error) => return Err(error),
                }
                tokio::time::sleep(POLL).await;
            }
        };
        match connection::within(self.timeout, follow).await {
            Some(outcome) => outcome,
            None => bail!("{subject} is not ready after {:?}; the request stands\n{hint}", self.timeout),
        }
    }
}

fn describe(readiness: &Readiness) -> String {
    words::line(&format!("{}: {}", readiness.reason, readiness.message))
}

/// A line for each step. On a terminal, a spinner below them counts the time.
struct Progress {
    spinner: ProgressBar,
    start: Instant,
    last: String,
}

impl Progress {
    fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed}").expect("a valid template");
        let spinner = ProgressBar::new_spinner().with_style(style);
        spinner.enable_steady_tick(Duration::from_millis(120));
        Self { spinner, start: Instant::now(), last: String::new() }
    }

    fn step(&mut self, step: String) {
        if step != self.last {
            self.spinner.suspend(|| output::note(format_args!("{:>4}s  {step}", self.start.elapsed().as_secs())));
            self.last = step;
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
