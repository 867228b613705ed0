//! `kubectl weir rollout`

mod progress;

use std::time::Duration;

use anyhow::{Result, bail};
use kube::api::ListParams;
use serde_json::json;
use weir_core::config::OperatorConfig;

use self::progress::{Progress, Verdict};
use super::api;
use super::screen::{self, Screen};
use super::workload::Workload;
use crate::check::Settings;
use crate::connection::{self, CallError, Client, Scope};
use crate::output::{self, Format};

/// An argument and not a subcommand, so that flags may stand on either side of it.
#[derive(clap::ValueEnum, Clone, Copy)]
enum Action {
    /// Show how far each group's restarts have come
    Status,
}

#[derive(clap::Args)]
pub struct Args {
    action: Action,
    /// The rollout group [default: each that has a job in the namespace]
    #[arg(value_parser = connection::name)]
    group: Option<String>,
    /// Go on until the rollout ends, and fail if it halts
    #[arg(short, long, conflicts_with = "output")]
    watch: bool,
    /// How long to watch; 0 for ever
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = connection::duration, requires = "watch")]
    timeout: Duration,
    /// Print data instead of text
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    scope: Scope,
}

pub async fn run(args @ Args { action: Action::Status, .. }: &Args) -> Result<()> {
    let client = args.scope.connection.client().await?;
    let settings = Settings::of_cluster(&client).await?;
    if settings.is_assumed {
        output::note("warning: cannot read the operator's settings, so only groups and limits in specs are known");
    }
    let (mut within, mut listed) = (None, list(&client, None).await);
    if !args.scope.all_namespaces && listed.as_ref().is_err_and(|error| error.code() == Some(403)) {
        output::note("warning: cannot list other namespaces, so a group's members there are not counted");
        within = Some(client.namespace.as_str());
        listed = list(&client, within).await;
    }
    let groups = args.groups(&client, &listed?, &settings.config)?;
    if !args.watch {
        return match args.output {
            Some(format) => format.print(&json!({ "items": groups })),
            None => output::text(&text(&groups)),
        };
    }
    let watch = watch(args, &client, within, &settings.config, groups);
    match connection::within(args.timeout, watch).await {
        Some(outcome) => outcome,
        None => bail!("the rollout has not ended after {:?}; it goes on", args.timeout),
    }
}

async fn watch(
    args: &Args,
    client: &Client,
    within: Option<&str>,
    config: &OperatorConfig,
    mut groups: Vec<Progress>,
) -> Result<()> {
    let mut screen = Screen::default();
    loop {
        screen.show(&text(&groups), groups.iter().map(Progress::gist).collect())?;
        match groups.iter().map(Progress::verdict).max().unwrap_or(Verdict::Complete) {
            Verdict::Complete => return Ok(()),
            Verdict::Failed(why) | Verdict::Halted(why) => bail!("{why}"),
            Verdict::UnderWay => tokio::time::sleep(screen::INTERVAL).await,
        }
        match list(client, within).await {
            Err(error) if error.is_transient() => output::note(format_args!("warning: {error}")),
            listed => groups = args.groups(client, &listed?, config)?,
        }
    }
}

async fn list(client: &Client, namespace: Option<&str>) -> Result<Vec<Workload>, CallError> {
    let (mut listed, refusal) = api::list_kinds(client, namespace, &ListParams::default()).await;
    listed.retain(|workload| !workload.is_canary());
    refusal.map_or(Ok(listed), Err)
}

impl Args {
    fn groups(&self, client: &Client, workloads: &[Workload], config: &OperatorConfig) -> Result<Vec<Progress>> {
        let (all, namespace) = (Progress::of_each(workloads, config), self.scope.namespace(client));
        let names: Vec<_> = all.iter().map(|group| group.group.clone()).collect();
        let is_wanted = |group: &Progress| match &self.group {
            Some(name) => group.group == *name,
            None => namespace.is_none_or(|namespace| group.reaches(namespace)),
        };
        let wanted: Vec<_> = all.into_iter().filter(is_wanted).collect();
        match (&self.group, namespace) {
            _ if !wanted.is_empty() => Ok(wanted),
            (Some(name), _) if !names.is_empty() => {
                bail!("no job is in the group {name}; there are {}", names.join(", "))
            }
            (_, Some(namespace)) => bail!("namespace {namespace} has no Flink resources"),
            (_, None) => bail!("the cluster has no Flink resources"),
        }
    }
}

fn text(groups: &[Progress]) -> String {
    groups.iter().map(Progress::text).collect::<Vec<_>>().join("\n")
}
