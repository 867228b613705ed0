//! The commands that say what would happen, and change no resource.

mod admission;
mod apply;
mod changes;
mod entry;
mod hazards;
mod ignored;
mod inspect;
mod inventory;
mod job;
mod lint;
mod outlook;
mod plan;
mod predecessor;
mod prune;
mod resource;
mod settings;
mod shared_ha;
mod takeover;
mod verbatim;

use std::process::ExitCode;

use anyhow::Result;

pub use self::settings::{Settings, SettingsArg};

/// The exit code for "something would happen". 1 is an error, and 2 a mistake on the command line.
const CHANGE: u8 = 3;
const STATE_LOSS: u8 = 4;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what applying manifests would do to each job and its state
    Plan(plan::Args),
    /// Check manifests as the API server and the webhook would, without a cluster
    Lint(lint::Args),
    /// Say what Weir would do if it took over from Apache's operator
    Takeover(takeover::Args),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Plan(args) => plan::run(&args).await,
            Self::Lint(args) => lint::run(&args),
            Self::Takeover(args) => takeover::run(&args).await,
        }
    }
}

/// `1 error`, `2 errors`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
