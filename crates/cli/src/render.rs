//! `kubectl weir render`

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment};
use weir_core::config::{OperatorConfig, keys};
use weir_core::render::{self, API_VERSION, Colour, Launch, Owner, RenderError};
use weir_core::validate;

use crate::check::{Settings, SettingsArg};
use crate::kind::{KINDS, Kind};
use crate::manifest::{self, Manifest};
use crate::output;

/// Stands for the ids that only a real start can give.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

type Render = fn(&OperatorConfig, &Manifest, Option<&str>) -> Result<Vec<Value>>;

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files of manifests, folders of them, or - for standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// The namespace to render for [default: each manifest's own, or "default"]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    settings: SettingsArg,
}

/// Prints nothing unless every deployment is valid, so that a pipe never gets half of a file.
pub fn run(args: &Args) -> Result<()> {
    let operator = args.settings.read()?.unwrap_or_else(Settings::chart_defaults).config;
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    for file in &args.files {
        for manifest in manifest::read(file)? {
            manifest.warn_of_repeats();
            let render = match manifest.object["kind"].as_str().and_then(Kind::named) {
                Some(Kind::Deployment) => Some(deployment as Render),
                Some(Kind::BlueGreen) => Some(blue_green as Render),
                _ => None,
            };
            if let Some(render) = render {
                match render(&operator, &manifest, args.namespace.as_deref()) {
                    Ok(rendered) => objects.extend(rendered),
                    Err(error) => errors.push(error.to_string()),
                }
            } else if manifest.is_flinks() && !KINDS.iter().any(|kind| manifest.object["kind"] == *kind) {
                let place = manifest.locate("kind");
                errors.push(format!("{place}: kind must be one of {}", KINDS.join(", ")));
            }
        }
    }
    if !errors.is_empty() {
        bail!(errors.join("\n").replace('\n', "\nerror: "));
    }
    if objects.is_empty() {
        output::note("warning: found no FlinkDeployment to render");
    }
    output::print(&objects)
}

fn deployment(operator: &OperatorConfig, manifest: &Manifest, namespace: Option<&str>) -> Result<Vec<Value>> {
    let (resource, owner) = open::<FlinkDeployment>(manifest, namespace)?;
    accept(manifest, &validate::deployment(operator, &owner.namespace, &owner.name, &resource.spec, None))?;
    objects(operator, &owner, &resource).map_err(|error| {
        let field = match error.field.starts_with("spec.") {
            true => error.field.clone(),
            false => format!("spec.flinkConfiguration.{}", error.field),
        };
        anyhow!("{}: {error}", manifest.locate(&field))
    })
}

/// The blue side with its objects, and the Ingress that leads to it once it is ready.
fn blue_green(operator: &OperatorConfig, manifest: &Manifest, namespace: Option<&str>) -> Result<Vec<Value>> {
    let (parent, owner) = open::<FlinkBlueGreenDeployment>(manifest, namespace)?;
    accept(manifest, &validate::blue_green(operator, &owner.namespace, &owner.name, &parent.spec, None))?;
    let template = parent.spec.template.unwrap_or_default();
    let mut side = render::side(&owner, Colour::Blue, &template.spec.unwrap_or_default());
    render::copy_metadata(&mut side.metadata, &parent.metadata, template.metadata.as_ref(), false);

    let blue = Owner { name: Colour::Blue.name(&owner.name), uid: NO_UID.into(), ..owner.clone() };
    let mut all = vec![serde_json::to_value(&side)?];
    all.extend(objects(operator, &blue, &side)?);
    if let Some(ingress) = &parent.spec.ingress {
        let port = operator.for_deployment(&owner.namespace, &side.spec).try_get(&keys::REST_PORT)?;
        all.push(serde_json::json!(render::ingress(&owner, Kind::BlueGreen.as_str(), ingress, &blue.name, port)?));
    }
    Ok(all)
}

fn open<K: DeserializeOwned>(manifest: &Manifest, namespace: Option<&str>) -> Result<(K, Owner)> {
    let (object, metadata) = (&manifest.object, &manifest.object["metadata"]);
    if object["apiVersion"] != API_VERSION {
        bail!("{}: apiVersion must be {API_VERSION}", manifest.locate("apiVersion"));
    }
    if metadata["name"].is_null() {
        bail!("{}: metadata.name is required", manifest.locate("metadata"));
    }
    let resource: K = manifest.parse()?;
    for unknown in manifest.misfits().warnings {
        output::note(format_args!("warning: {}: {unknown}", manifest.locate(&unknown.field)));
    }
    let owner = Owner {
        namespace: namespace.or(metadata["namespace"].as_str()).unwrap_or("default").into(),
        name: metadata["name"].as_str().unwrap_or_default().into(),
        uid: metadata["uid"].as_str().unwrap_or(NO_UID).into(),
    };
    Ok((resource, owner))
}

/// Prints the warnings, and fails with the errors.
fn accept(manifest: &Manifest, report: &validate::Report) -> Result<()> {
    let located = |problem: &validate::Problem| format!("{}: {problem}", manifest.locate(&problem.field));
    report.warnings.iter().for_each(|problem| output::note(format_args!("warning: {}", located(problem))));
    if !report.errors.is_empty() {
        bail!(report.errors.iter().map(located).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}

/// The objects of the resource's first start.
fn objects(operator: &OperatorConfig, owner: &Owner, resource: &FlinkDeployment) -> Result<Vec<Value>, RenderError> {
    let spec = &resource.spec;
    let savepoint = spec.job.as_ref().and_then(|job| job.initial_savepoint_path.clone());
    let launch = Launch {
        gate: None,
        generation: resource.metadata.generation.unwrap_or(1),
        job_id: Some(NO_UID.replace('-', "")),
        savepoint: savepoint.filter(|path| !path.trim().is_empty()),
        result_store_id: NO_UID.into(),
    };
    let mut cluster = render::cluster(operator, owner, spec, &launch)?;
    cluster.dependents.iter_mut().for_each(|dependent| render::adopt(dependent, &owner.name, NO_UID));

    let mut objects = vec![cluster.job_manager];
    objects.extend(cluster.task_managers);
    objects.extend(cluster.dependents);
    if let Some(ingress) = &spec.ingress {
        let port = operator.for_deployment(&owner.namespace, spec).try_get(&keys::REST_PORT)?;
        objects.push(serde_json::json!(render::ingress(owner, Kind::Deployment.as_str(), ingress, &owner.name, port)?));
    }
    Ok(objects)
}
