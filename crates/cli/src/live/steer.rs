//! `kubectl weir suspend`, `resume` and `restart`, and the writing of any edit.

use anyhow::{Context, Result, ensure};
use kube::api::ListParams;
use serde_json::json;

use super::api;
use super::bulk::{self, Operation};
use super::edit::{Action, Edit};
use super::readiness::Readiness;
use super::selection::Selection;
use super::wait::Options;
use super::workload::{Family, Workload};
use super::writing::{DryRun, Effect};
use crate::connection::{CallError, Client};
use crate::kind::Kind;
use crate::output::{self, Format};

/// The operator's writes of status conflict with an edit too.
const ATTEMPTS: u32 = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Guarded {
    /// Go ahead even if that loses state
    #[arg(long)]
    pub discard_state: bool,
    #[command(flatten)]
    pub args: Args,
}

pub async fn run(Args { selection, options }: &Args, action: &Action) -> Result<()> {
    let client = selection.scope.connection.client().await?;
    match &selection.target {
        Some(target) => steer(&client, target.find(&client).await?, action, options).await,
        None => bulk::run(&client, selection, &options.writing, &Steering { action, options }).await,
    }
}

pub async fn steer(client: &Client, workload: Workload, action: &Action, options: &Options) -> Result<()> {
    let (effect, edited) = Steering { action, options }.begin(client, workload, options.writing.dry_run).await?;
    options.writing.output.unwrap_or(Format::Yaml).print(&edited.edit.manifest(&edited.workload))?;
    options.writing.announce(&edited.workload, &effect);
    if options.wait { edited.until_ready(client, options).await } else { Ok(()) }
}

struct Steering<'a> {
    action: &'a Action,
    options: &'a Options,
}

struct Edited {
    /// As it was before.
    workload: Workload,
    edit: Edit,
    is_change: bool,
}

impl Operation for Steering<'_> {
    type Begun = Edited;

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Suspend => "suspend",
            Action::Resume { .. } => "resume",
            Action::Restart { .. } => "restart",
            Action::Restore { .. } => "restore",
            Action::Rollback { .. } => "roll back",
        }
    }

    fn skips(&self, workload: &Workload) -> Option<&'static str> {
        match self.action {
            // Its jobs would be stopped twice, and once with no savepoint.
            Action::Restart { .. } if workload.is_session_cluster() => {
                Some("a session cluster is restarted only by name")
            }
            Action::Restart { .. } if workload.controls().is_suspended() => Some("it is suspended"),
            _ => workload.is_session_cluster().then_some("it is a session cluster"),
        }
    }

    async fn begin(
        &self,
        client: &Client,
        mut workload: Workload,
        dry_run: Option<DryRun>,
    ) -> Result<(Effect, Edited)> {
        let mut attempts = 1;
        let (edit, is_change) = loop {
            let edit = decide(client, &workload, self.action).await?;
            if edit.holds(&workload) {
                break (edit, false);
            }
            // Conditional on the version that the edit was decided on.
            let patch =
                json!({ "metadata": { "resourceVersion": workload.meta().resource_version }, "spec": edit.spec });
            match api::patch(client, &workload, &patch, dry_run).await {
                Err(error) if error.code() == Some(409) && attempts < ATTEMPTS => attempts += 1,
                Err(error @ (CallError::Timeout { .. } | CallError::Unreachable { .. })) => {
                    return Err(error).with_context(|| format!("{workload} may or may not have been edited"));
                }
                written => break written.map(|()| (edit, true)).with_context(|| format!("cannot edit {workload}"))?,
            }
            workload = reread(client, &workload).await?;
        };
        let (message, warnings) = match is_change {
            true => (edit.effect.clone(), edit.warnings.clone()),
            false => ("its spec says so already".into(), Vec::new()),
        };
        Ok((Effect { is_change, message, warnings }, Edited { workload, edit, is_change }))
    }

    async fn finish(&self, client: &Client, edited: Edited) -> Result<Option<String>> {
        if self.options.wait {
            output::note(format_args!("Waiting for {} in namespace {}", edited.workload, client.namespace));
            edited.until_ready(client, self.options).await?;
        }
        Ok(None)
    }
}

impl Edited {
    async fn until_ready(&self, client: &Client, options: &Options) -> Result<()> {
        let Self { workload, edit, is_change } = self;
        let hint = format!("See: kubectl weir why {workload} -n {}", client.namespace);
        let mut old_error = workload.error().filter(|_| *is_change);
        let look = async || {
            let seen = reread(client, workload).await?;
            ensure!(edit.holds(&seen), "something has undone or replaced the edit of {workload}");
            if old_error != seen.error() {
                old_error = None;
            }
            Ok((Readiness::after_edit(&seen, old_error.is_some()), ()))
        };
        options.until_ready(&workload.to_string(), &hint, look).await
    }
}

async fn decide(client: &Client, workload: &Workload, action: &Action) -> Result<Edit> {
    let sides = api::sides(client, workload).await?;
    let mut guests = Vec::new();
    if workload.is_session_cluster() && matches!(action, Action::Restart { discard_state: false }) {
        guests = api::list(client, Kind::SessionJob, Some(&client.namespace), &ListParams::default()).await?;
    }
    Edit::of(action, &Family::new(workload, &sides), &guests)
}

async fn reread(client: &Client, workload: &Workload) -> Result<Workload> {
    let found = api::get(client, workload.kind(), workload.name()).await?;
    found
        .filter(|found| found.meta().uid == workload.meta().uid)
        .with_context(|| format!("{workload} has been deleted"))
}
