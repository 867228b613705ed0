//! The resources that a command acts on: one by name, or many by label and namespace.

use anyhow::Result;
use kube::api::ListParams;

use super::api;
use super::target::Target;
use super::workload::Workload;
use crate::connection::{Client, Scope};

#[derive(clap::Args)]
pub struct Selection {
    /// The resource
    #[arg(
        value_name = "[TYPE/]NAME",
        required_unless_present_any = ["selector", "all", "all_namespaces"],
        conflicts_with_all = ["selector", "all", "all_namespaces"],
    )]
    pub target: Option<Target>,
    /// Act on every resource that this label selector matches
    #[arg(short = 'l', long, value_parser = selector)]
    selector: Option<String>,
    /// Act on every resource of the namespace
    #[arg(long, conflicts_with = "selector")]
    all: bool,
    /// Do not ask before acting on many
    #[arg(short, long)]
    pub yes: bool,
    #[command(flatten)]
    pub scope: Scope,
}

/// An empty one matches everything, and is what an unset shell variable gives.
fn selector(text: &str) -> Result<String, &'static str> {
    (!text.trim().is_empty()).then(|| text.into()).ok_or("it is empty; to act on every resource, pass --all")
}

impl Selection {
    /// Fails if any kind cannot be listed, so that "all" is never some. A side is left to its parent.
    pub async fn list(&self, client: &Client) -> Result<Vec<Workload>> {
        let filter = ListParams { label_selector: self.selector.clone(), ..Default::default() };
        let (mut listed, refusal) = api::list_kinds(client, self.scope.namespace(client), &filter).await;
        listed.retain(|workload| workload.parent().is_none() && !workload.is_canary());
        refusal.map_or(Ok(listed), |error| Err(error.into()))
    }
}
