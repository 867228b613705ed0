//! `kubectl weir pause` and `unpause`

use anyhow::{Context, Result};
use serde_json::{Value, json};
use weir_core::config::settings;
use weir_core::pause::{ANNOTATION, is_annotated};

use super::api;
use super::bulk::{self, Operation};
use super::selection::Selection;
use super::workload::Workload;
use super::writing::{DryRun, Effect, Writing};
use crate::connection::Client;
use crate::output::Format;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    Pause,
    Unpause,
}

pub async fn run(Args { selection, writing }: &Args, switch: Switch) -> Result<()> {
    let client = selection.scope.connection.client().await?;
    let Some(target) = &selection.target else { return bulk::run(&client, selection, writing, &switch).await };
    let workload = target.find(&client).await?;
    let (effect, ()) = switch.begin(&client, workload.clone(), writing.dry_run).await?;
    let mut manifest = workload.identity();
    manifest["metadata"]["annotations"] = switch.annotations();
    writing.output.unwrap_or(Format::Yaml).print(&manifest)?;
    writing.announce(&workload, &effect);
    Ok(())
}

impl Switch {
    fn annotations(self) -> Value {
        json!({ ANNOTATION: (self == Self::Pause).then_some("true") })
    }
}

impl Operation for Switch {
    type Begun = ();

    fn verb(&self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Unpause => "unpause",
        }
    }

    fn skips(&self, _: &Workload) -> Option<&'static str> {
        None
    }

    async fn begin(&self, client: &Client, workload: Workload, dry_run: Option<DryRun>) -> Result<(Effect, ())> {
        workload.ensure_not_a_side()?;
        let is_change = is_annotated(workload.meta()) != (*self == Self::Pause);
        if is_change {
            let patch = json!({ "metadata": { "annotations": self.annotations() } });
            let written = api::patch(client, &workload, &patch, dry_run).await;
            written.with_context(|| format!("cannot {} {workload}", self.verb()))?;
        }
        let message = match (self, is_change) {
            (Self::Pause, true) => "Weir leaves it as it is, and what runs goes on running",
            (Self::Pause, false) => "it is paused already",
            (Self::Unpause, true) => "Weir acts on it again, and applies any edit that has waited",
            (Self::Unpause, false) => "it has no annotation that pauses it",
        };
        let stays = *self == Self::Unpause && workload.config().get(&settings::PAUSED);
        let warning = stays.then(|| format!("its spec sets {}, so it stays paused", settings::PAUSED.name()));
        Ok((Effect { is_change, message: message.into(), warnings: warning.into_iter().collect() }, ()))
    }

    async fn finish(&self, _: &Client, (): ()) -> Result<Option<String>> {
        Ok(None)
    }
}
