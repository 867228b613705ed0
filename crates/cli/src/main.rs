//! `kubectl weir`: each command is a module with its own arguments.

mod check;
mod completion;
mod connection;
mod crds;
mod diff;
mod kind;
mod live;
mod manifest;
mod output;
mod render;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Work with Flink on Kubernetes.
#[derive(Parser)]
#[command(name = "kubectl-weir", bin_name = "kubectl weir", version)]
enum Command {
    #[command(flatten)]
    Live(live::Command),
    #[command(flatten)]
    Check(check::Command),
    /// Print the CustomResourceDefinitions, for `kubectl apply --server-side -f -`
    Crds(crds::Args),
    /// Print the objects that a file's FlinkDeployments would get, without a cluster
    Render(render::Args),
    /// Print a completion script
    Completion(completion::Args),
    #[command(name = "__complete", hide = true)]
    Complete { words: Vec<OsString> },
}

impl Command {
    async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Live(command) => command.run().await?,
            Self::Check(command) => return command.run().await,
            Self::Crds(args) => crds::run(&args)?,
            Self::Render(args) => render::run(&args)?,
            Self::Completion(args) => completion::script(&args, Self::command())?,
            Self::Complete { words } => completion::answer(words, Self::command()).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn main() -> ExitCode {
    run(Command::parse_from(command_first(std::env::args_os().collect()))).unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Moves the command in front of any flags for the connection, which kubectl takes on either side of it.
fn command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let at = command_at(&words);
    if at < words.len() {
        words[1..=at].rotate_right(1);
    }
    words
}

/// Where the command is or, if it has yet to be typed, will be.
fn command_at(words: &[OsString]) -> usize {
    const FLAGS: [&str; 5] = ["-n", "--namespace", "--context", "--kubeconfig", "--request-timeout"];
    let mut at = 1;
    while let Some(flag) = words.get(at).and_then(|word| word.to_str()).filter(|word| word.starts_with('-')) {
        at += if FLAGS.contains(&flag) { 2 } else { 1 };
    }
    at
}

fn run(command: Command) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command.run());
    // A name lookup that outlived its deadline must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
