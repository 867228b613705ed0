//! `kubectl weir suspend`, `resume`, `restart`, `restore` and `rollback`

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, Result, ensure};
use kube::api::{ListParams, PatchParams};
use serde_json::json;
use weir_api::{FlinkStateSnapshot, JobState};

use super::edit::{Action, Edit};
use super::readiness::Readiness;
use super::snapshot::{self, Source};
use super::target::{self, Target};
use super::wait::{DryRun, Options};
use super::workload::{Family, Workload};
use super::{history, rollback, savepoint};
use crate::connection::{CallError, Client, Connection};
use crate::kind::Kind;
use crate::output::{self, Format};

/// The operator's writes of status conflict with an edit too.
const ATTEMPTS: u32 = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The resource to edit
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Guarded {
    /// Go ahead even if that loses state
    #[arg(long)]
    pub discard_state: bool,
    #[command(flatten)]
    pub args: Args,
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

pub async fn run(args: &Args, action: &Action) -> Result<()> {
    let client = args.connection.client().await?;
    steer(&client, args.target.find(&client).await?, action, &args.options).await
}

pub async fn restore(Restore { from, precaution, args }: &Restore) -> Result<()> {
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
    let sides = sides(client, &workload).await?;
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
    if options.dry_run.is_some() || !stdin().is_terminal() || !stderr().is_terminal() {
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

async fn sides(client: &Client, workload: &Workload) -> Result<Vec<Workload>> {
    if workload.kind() == Kind::BlueGreen { Ok(target::needed(client, workload).await?) } else { Ok(Vec::new()) }
}

async fn steer(client: &Client, mut workload: Workload, action: &Action, options: &Options) -> Result<()> {
    let mut attempts = 1;
    let (edit, is_news) = loop {
        let edit = decide(client, &workload, action).await?;
        if edit.holds(&workload) {
            break (edit, false);
        }
        match write(client, &workload, &edit, options.dry_run).await {
            Err(error) if error.code() == Some(409) && attempts < ATTEMPTS => attempts += 1,
            Err(error @ (CallError::Timeout { .. } | CallError::Unreachable { .. })) => {
                return Err(error).with_context(|| format!("{workload} may or may not have been edited"));
            }
            written => break written.map(|()| (edit, true)).with_context(|| format!("cannot edit {workload}"))?,
        }
        workload = reread(client, &workload).await?;
    };

    options.output.unwrap_or(Format::Yaml).print(&edit.manifest(&workload))?;
    let verb = if options.dry_run.is_some() { "would be edited (dry run)" } else { "edited" };
    if is_news {
        output::note(format_args!("{workload} {verb}: {}", output::plain(&edit.effect)));
        edit.warnings.iter().for_each(|warning| output::note(format_args!("warning: {}", output::plain(warning))));
    } else {
        output::note(format_args!("{workload} unchanged: its spec says so already"));
    }
    if options.wait {
        let hint = format!("See: kubectl weir why {workload} -n {}", client.namespace);
        let mut old_error = workload.error().filter(|_| is_news);
        let look = async || {
            let seen = reread(client, &workload).await?;
            ensure!(edit.holds(&seen), "something has undone or replaced the edit of {workload}");
            if old_error != seen.error() {
                old_error = None;
            }
            Ok((Readiness::after_edit(&seen, old_error.is_some()), ()))
        };
        options.until_ready(&workload.to_string(), &hint, look).await?;
    }
    Ok(())
}

async fn decide(client: &Client, workload: &Workload, action: &Action) -> Result<Edit> {
    let sides = sides(client, workload).await?;
    let mut guests = Vec::new();
    if workload.is_session_cluster() && matches!(action, Action::Restart { discard_state: false }) {
        guests = target::list(client, Kind::SessionJob, Some(&client.namespace), &ListParams::default()).await?;
    }
    Edit::of(action, &Family::new(workload, &sides), &guests)
}

/// Conditional on the version that the edit was decided on.
async fn write(client: &Client, workload: &Workload, edit: &Edit, dry_run: Option<DryRun>) -> Result<(), CallError> {
    if dry_run == Some(DryRun::Client) {
        return Ok(());
    }
    let patch = json!({ "metadata": { "resourceVersion": workload.meta().resource_version }, "spec": edit.spec });
    let params =
        PatchParams { dry_run: dry_run.is_some(), field_manager: Some("kubectl-weir".into()), ..Default::default() };
    target::patch(client, workload, &params, &patch).await.map(drop)
}

async fn reread(client: &Client, workload: &Workload) -> Result<Workload> {
    let found = target::get(client, workload.kind(), workload.name()).await?;
    found
        .filter(|found| found.meta().uid == workload.meta().uid)
        .with_context(|| format!("{workload} has been deleted"))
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
