//! The commands that look at a cluster's jobs, or steer them.
//!
//! `readiness`, `summary`, `detail`, `explanation`, `edit`, `rollback` and `snapshot` are pure. The commands fetch and print.

mod advice;
mod api;
mod bulk;
mod detail;
mod edit;
mod explanation;
mod figures;
#[cfg(test)]
mod fixtures;
mod history;
mod logs;
mod operator;
mod pause;
mod pods;
mod readiness;
mod report;
mod restore;
mod rollback;
mod rollout;
mod savepoint;
mod screen;
mod selection;
mod snapshot;
mod status;
mod steer;
mod summary;
mod target;
mod ui;
mod wait;
mod why;
mod words;
mod workload;
mod writing;

use anyhow::Result;

pub use self::api::names;
use self::edit::Action;
use self::pause::Switch;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show every job and session cluster as a table, or one in detail
    Status(status::Args),
    /// Explain what a resource waits for, since when, the evidence, and the way out
    Why(why::Args),
    /// Follow the logs of a job's JobManagers and TaskManagers, across restarts
    Logs(logs::Args),
    /// Serve Flink's web UI on a local port
    Ui(ui::Args),
    /// Write a support bundle, with secrets hidden
    Report(report::Args),
    /// Follow the restarts that a change to many jobs sets off
    Rollout(rollout::Args),
    /// Keep Weir from acting on a resource, and leave its job running
    Pause(pause::Args),
    /// Let Weir act on it again
    Unpause(pause::Args),
    /// Take a savepoint of a running job
    Savepoint(savepoint::Args),
    /// Stop a job, keeping its state as its upgrade mode says
    Suspend(steer::Args),
    /// Start a suspended job again
    Resume(steer::Guarded),
    /// Restart a job or session cluster with no other change
    Restart(steer::Guarded),
    /// Give up a job's current state, and start it from a savepoint
    Restore(restore::Restore),
    /// List a job's last revisions, with what changed and the snapshots that each began and ended with
    History(history::Args),
    /// Put an earlier revision's spec back
    Rollback(restore::Rollback),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Status(args) => status::run(&args).await,
            Self::Why(args) => why::run(&args).await,
            Self::Logs(args) => logs::run(&args).await,
            Self::Ui(args) => ui::run(&args).await,
            Self::Report(args) => report::run(&args).await,
            Self::Rollout(args) => rollout::run(&args).await,
            Self::Pause(args) => pause::run(&args, Switch::Pause).await,
            Self::Unpause(args) => pause::run(&args, Switch::Unpause).await,
            Self::Savepoint(args) => savepoint::run(&args).await,
            Self::Suspend(args) => steer::run(&args, &Action::Suspend).await,
            Self::Resume(it) => steer::run(&it.args, &Action::Resume { discard_state: it.discard_state }).await,
            Self::Restart(it) => steer::run(&it.args, &Action::Restart { discard_state: it.discard_state }).await,
            Self::Restore(args) => restore::run(&args).await,
            Self::History(args) => history::run(&args).await,
            Self::Rollback(args) => restore::roll_back(&args).await,
        }
    }
}
