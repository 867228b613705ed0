//! `kubectl weir savepoint`

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::PostParams;
use weir_api::{FlinkStateSnapshot, SavepointFormat, SavepointSpec};

use super::bulk::{self, Operation};
use super::selection::Selection;
use super::wait::Options;
use super::words;
use super::workload::{Family, Workload};
use super::writing::{DryRun, Effect};
use super::{api, snapshot};
use crate::connection::{self, Client};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The name of the FlinkStateSnapshot [default: <job>-savepoint-manual-<time>]
    #[arg(long, value_parser = connection::name, conflicts_with_all = ["selector", "all", "all_namespaces"])]
    name: Option<String>,
    /// The directory to write to [default: the job's savepoint directory]
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// Use the state backend's own format, which is faster but tied to it
    #[arg(long)]
    native: bool,
    /// Delete the savepoint's files when its FlinkStateSnapshot is deleted
    #[arg(long)]
    dispose_on_delete: bool,
    #[command(flatten)]
    options: Options,
}

pub async fn run(args: &Args) -> Result<()> {
    let Args { selection, options, .. } = args;
    let (client, writing) = (selection.scope.connection.client().await?, &options.writing);
    let Some(target) = &selection.target else { return bulk::run(&client, selection, writing, args).await };
    let (_, mut stored) = args.begin(&client, target.find(&client).await?, writing.dry_run).await?;
    if writing.dry_run.is_some() {
        return writing.output.unwrap_or(Format::Yaml).print(&stored);
    }
    let title = title(&stored);
    output::note(format_args!("{title} created"));
    if options.wait {
        stored = completed(&client, &stored, options).await?;
    }
    stored.metadata.managed_fields = None;
    writing.output.map_or_else(|| output::raw(&format!("{title}\n")), |format| format.print(&stored))
}

impl Operation for Args {
    type Begun = FlinkStateSnapshot;

    fn verb(&self) -> &'static str {
        "take a savepoint of"
    }

    fn skips(&self, workload: &Workload) -> Option<&'static str> {
        let cluster = workload.is_session_cluster().then_some("it is a session cluster");
        cluster.or(workload.controls().is_suspended().then_some("it is suspended"))
    }

    async fn begin(&self, client: &Client, of: Workload, dry_run: Option<DryRun>) -> Result<(Effect, Self::Begun)> {
        let sides = api::sides(client, &of).await?;
        let spec = SavepointSpec {
            path: self.path.clone(),
            format_type: self.native.then_some(SavepointFormat::Native),
            dispose_on_delete: Some(self.dispose_on_delete),
            already_exists: None,
        };
        let request = snapshot::request(&Family::new(&of, &sides), self.name.as_deref(), spec, Timestamp::now())?;
        let (message, begun) = match dry_run {
            None => (format!("{} created", title(&request)), create(client, &request, false).await?),
            Some(place) => {
                if place == DryRun::Server {
                    create(client, &request, true).await?;
                }
                ("a savepoint is taken, and the job runs on".into(), request)
            }
        };
        Ok((Effect { is_change: true, message, warnings: Vec::new() }, begun))
    }

    async fn finish(&self, client: &Client, request: FlinkStateSnapshot) -> Result<Option<String>> {
        if !self.options.wait {
            return Ok(None);
        }
        Ok(snapshot::path(&completed(client, &request, &self.options).await?).map(Into::into))
    }
}

/// Takes one whose files outlive its resource, and waits for it.
pub async fn take(client: &Client, family: &Family<'_>, options: &Options) -> Result<()> {
    let spec = SavepointSpec { dispose_on_delete: Some(false), ..SavepointSpec::default() };
    let request = snapshot::request(family, None, spec, Timestamp::now())?;
    create(client, &request, false).await?;
    completed(client, &request, options).await.map(drop)
}

fn title(request: &FlinkStateSnapshot) -> String {
    format!("{}/{}", snapshot::SHORT, request.name_any())
}

async fn completed(client: &Client, request: &FlinkStateSnapshot, options: &Options) -> Result<FlinkStateSnapshot> {
    let (title, name) = (title(request), request.name_any());
    let hint = format!("See: kubectl describe {title} -n {}", client.namespace);
    let look = async || {
        let seen = client.get(&client.namespace, &name).await?.with_context(|| format!("{title} has been deleted"))?;
        Ok((snapshot::readiness(&seen), seen))
    };
    let stored = options.until_ready(&title, &hint, look).await?;
    output::note(format_args!("{title} is in {}", words::or_dash(snapshot::path(&stored))));
    Ok(stored)
}

async fn create(client: &Client, request: &FlinkStateSnapshot, dry_run: bool) -> Result<FlinkStateSnapshot> {
    let params = PostParams { dry_run, field_manager: Some("kubectl-weir".into()) };
    match client.call(client.api(Some(&client.namespace)).create(&params, request)).await {
        Err(error) if error.code() == Some(404) => {
            bail!(
                "the cluster has no CRD for FlinkStateSnapshots; install it, or change spec.job.savepointTriggerNonce"
            )
        }
        answer => answer.with_context(|| format!("cannot create {}", title(request))),
    }
}
