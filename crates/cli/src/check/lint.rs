//! `kubectl weir lint`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use weir_core::validate::{Problem, Report};

use super::admission::{Admission, Finding, Severity, shape};
use super::apply::applied;
use super::resource::{Id, Objects};
use super::settings::{Settings, SettingsArg};
use super::{count, shared_ha};
use crate::connection;
use crate::manifest::{self, Malformed, Manifest};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files of manifests, folders of them, or - for standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// The namespace of manifests that name none
    #[arg(short, long, default_value = "default", value_parser = connection::name)]
    namespace: String,
    #[command(flatten)]
    settings: SettingsArg,
    /// Print for programs instead
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let settings = args.settings.read()?.unwrap_or_else(Settings::chart_defaults);
    let (mut manifests, mut findings) = (Vec::new(), Vec::new());
    for path in &args.files {
        for file in manifest::files(path)? {
            match manifest::read_file(&file, file != *path) {
                Ok(read) => {
                    let (flinks, others): (Vec<_>, Vec<_>) = read.into_iter().partition(Manifest::is_flinks);
                    manifests.extend(flinks);
                    findings.extend(others.iter().flat_map(|other| Finding::all(other, Report::default())));
                }
                // One broken file must not hide the others' problems.
                Err(error) => {
                    let Malformed { file, line, problem } = match error.downcast::<Malformed>() {
                        Ok(malformed) => malformed,
                        Err(error) if file == *path => return Err(error),
                        Err(error) => {
                            Malformed { file: file.display().to_string(), line: 1, problem: format!("{error:#}") }
                        }
                    };
                    findings.push(Finding {
                        file,
                        line,
                        severity: Severity::Error,
                        field: "".into(),
                        message: problem,
                    });
                }
            }
        }
    }

    let id = |manifest: &Manifest| Id::of(&manifest.object, &args.namespace);
    let stored = |manifest: &Manifest| applied(&manifest.object, None, false);
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for manifest in &manifests {
        by_folder.entry(std::path::Path::new(&manifest.file).parent()).or_default().push(manifest);
    }
    let mut around: Objects = manifests.iter().map(|manifest| (id(manifest), stored(manifest))).collect();
    for nearby in by_folder.into_values() {
        // Folders for several environments repeat their names, so what lies nearest counts.
        around.extend(nearby.iter().map(|manifest| (id(manifest), stored(manifest))));
        let admission = Admission { operator: &settings.config, around: &around, is_complete: false };
        findings.extend(repeated(&nearby, &args.namespace));
        for manifest in nearby {
            let (mut report, is_readable) = shape(manifest);
            if is_readable {
                let judged = admission.validate(&id(manifest), &stored(manifest), None);
                report.errors.extend(judged.errors);
                report.warnings.extend(judged.warnings);
            }
            findings.extend(Finding::all(manifest, report));
        }
    }
    let all: Vec<_> = manifests.iter().map(|manifest| (id(manifest), &manifest.object)).collect();
    let collisions = shared_ha::collisions(&settings.config, &Vec::from_iter(all.iter().map(|(id, it)| (id, *it))));
    findings.extend(collisions.into_iter().map(|(index, problem)| Finding::warning(&manifests[index], problem)));
    findings.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));

    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let (warnings, resources) = (findings.len() - errors, manifests.len());
    match args.output {
        Some(format) => {
            format.print(
                &json!({ "resources": resources, "errors": errors, "warnings": warnings, "findings": findings }),
            )?;
        }
        None => {
            let lines: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
            let (errors, warnings) = (count(errors, "error"), count(warnings, "warning"));
            output::text(&format!("{lines}{errors} and {warnings} in {}.\n", count(resources, "Flink resource")))?;
        }
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A warning for each manifest of a resource that an earlier one defines too.
fn repeated(manifests: &[&Manifest], namespace: &str) -> Vec<Finding> {
    let mut first = BTreeMap::new();
    let repeat = |manifest: &&Manifest| {
        let id = Some(Id::of(&manifest.object, namespace)).filter(|id| !id.name.is_empty())?;
        let earlier = first.insert(id.clone(), manifest.locate(""))?;
        let message = format!("{id} is also at {earlier}, and each apply would undo the other; keep one of the two");
        Some(Finding::warning(manifest, Problem::new("metadata.name", message)))
    };
    manifests.iter().filter_map(repeat).collect()
}
