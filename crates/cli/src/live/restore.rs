//! `kubectl weir restore` and `rollback`

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, Result};
use weir_api::{FlinkStateSnapshot, JobState};

use super::api;
use super::edit::{Action, Edit};
use super::snapshot::{self, Source};
use super::steer::steer;
use super::target::Target;
use super::wait::Options;
use super::workload::{Family, Workload};
use super::{history, rollback, savepoint};
use crate::connection::{Client, Connection};
use crate::output;

#[derive(clap::Args)]
struct Args {
    /// The resource to edit
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Restore {
    /// One of the job's FlinkStateSnapshots, or the path of any savepoint or checkpoint
    #[arg(long, value_name = "SNAPSHOT")]
    from: Source,
    #[command(flatten)]
    precaution: Precaution,
    #[command(flatten)]
    args: Args,
}

#[derive(clap::Args)]
#[command(mut_group("Precaution", |group| group.requires("with_state")))]
pub struct Rollback {
    /// A revision that `history` lists [default: the latest with another spec]
    #[arg(long, value_name = "NUMBER")]
    to: Option<u32>,
    /// Also give up today's state, for the snapshot that the revision ended with
    #[arg(long)]
    with_state: bool,
    #[command(flatten)]
    precaution: Precaution,
    #[command(flatten)]
    args: Args,
}

#[derive(clap::Args)]
struct Precaution {
    /// Take a savepoint of the state that is given up, and restore only once that is written
    #[arg(long, conflicts_with_all = ["dry_run", "discard_state"])]
    savepoint_first: bool,
    /// Do not offer that
    #[arg(long)]
    discard_state: bool,
}

pub async fn run(Restore { from, precaution, args }: &Restore) -> Result<()> {
    let client = args.connection.client().await?;
    let (workload, namespace) = (args.target.find(&client).await?, &client.namespace);
    let path = match from {
        Source::Path(path) => path.clone(),
        Source::Snapshot(name) => {
            let found = client.get::<FlinkStateSnapshot>(namespace, name).await?;
            let found =
                found.with_context(|| format!("namespace {namespace} has no FlinkStateSnapshot named {name}"))?;
            snapshot::restore_path(&found, &workload)?
        }
    };
    give_up_state(&client, workload, &Action::Restore { path }, precaution, &args.options).await
}

pub async fn roll_back(Rollback { to, with_state, precaution, args }: &Rollback) -> Result<()> {
    let client = args.connection.client().await?;
    let workload = args.target.find(&client).await?;
    let history = history::read(&client, workload.kind(), workload.name()).await?;
    let history = history.with_context(|| format!("{workload} has no history; {}", history::WHEN))?;
    let action = Action::Rollback { to: rollback::choose(&history, *to, &workload)?, with_state: *with_state };
    match with_state {
        true => give_up_state(&client, workload, &action, precaution, &args.options).await,
        false => steer(&client, workload, &action, &args.options).await,
    }
}

async fn give_up_state(
    client: &Client,
    workload: Workload,
    action: &Action,
    Precaution { savepoint_first, discard_state }: &Precaution,
    options: &Options,
) -> Result<()> {
    let sides = api::sides(client, &workload).await?;
    let family = Family::new(&workload, &sides);
    // An edit that is refused needs no savepoint.
    Edit::of(action, &family, &[])?;
    let is_running = family.runner().is_some_and(|runner| runner.job_state() == Some(JobState::Running));
    if *savepoint_first || (is_running && !discard_state && accepts_savepoint(&workload, options)?) {
        savepoint::take(client, &family, options).await.with_context(|| format!("{workload} is left as it is"))?;
    }
    steer(client, workload, action, options).await
}

/// A script is only told of the choice.
fn accepts_savepoint(workload: &Workload, options: &Options) -> Result<bool> {
    if options.writing.dry_run.is_some() || !stdin().is_terminal() || !stderr().is_terminal() {
        output::note(format_args!("warning: no savepoint is taken of the running job; --savepoint-first takes one"));
        return Ok(false);
    }
    output::note(format_args!(
        "{workload} is running, and gives up its state. Take a savepoint of that first? [Y/n, or q to quit]"
    ));
    let answer = stdin().lines().next().transpose()?;
    answer.as_deref().and_then(yes_or_no).with_context(|| format!("{workload} is left as it is"))
}

/// Both answers stop the job, so anything else must count as neither.
fn yes_or_no(answer: &str) -> Option<bool> {
    match answer.trim().to_lowercase().as_str() {
        "" | "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::yes_or_no;

    #[test]
    fn only_yes_or_no_lets_a_restore_go_ahead() {
        let expected = [Some(true), Some(true), Some(false), None, None];
        assert_eq!(["", "Y", " no ", "q", "cancel"].map(yes_or_no), expected);
    }
}
