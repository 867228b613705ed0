//! CRDs like those of Apache's operator.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;
use weir_envtest::{TestEnv, repository, say};

/// Installs Weir's without the fields that it adds, or else those in the folder that `WEIR_ENVTEST_APACHE_CRDS` names.
pub async fn install_apaches(env: &TestEnv) -> Result<()> {
    if let Some(folder) = env::var_os("WEIR_ENVTEST_APACHE_CRDS").map(PathBuf::from) {
        say(format_args!("using the CRDs in {}", folder.display()));
        return env.control.install_crds(&folder).await;
    }
    let fields: Value = serde_saphyr::from_str(&fs::read_to_string(repository("testdata/status-fields.yaml"))?)?;
    let folder = tempfile::tempdir()?;
    for file in fs::read_dir(repository("charts/weir/crds"))? {
        let mut crd: Value = serde_saphyr::from_str(&fs::read_to_string(file?.path())?)?;
        let kind = crd["spec"]["names"]["kind"].as_str().context("a CRD has no kind")?.to_owned();
        let version = &mut crd["spec"]["versions"][0];
        let status = &mut version["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"];
        for added in fields["added"][&kind].as_array().context("a kind has no list of added fields")? {
            let removed = status.as_object_mut().zip(added.as_str()).and_then(|(all, name)| all.remove(name));
            removed.with_context(|| format!("{kind} has no status field {added}"))?;
        }
        fs::write(folder.path().join(format!("{kind}.json")), crd.to_string())?;
    }
    env.control.install_crds(folder.path()).await
}
