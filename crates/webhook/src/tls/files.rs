//! A certificate that someone else issues and renews.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::Serving;
use crate::upkeep::PeriodicTask;

pub(crate) struct PemFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub serving: Arc<Serving>,
}

// Reading by path each time also follows the symbolic links that the kubelet swaps.
impl PeriodicTask for PemFiles {
    async fn run(&mut self) -> anyhow::Result<()> {
        let (chain, key) = (read(&self.certificate).await?, read(&self.key).await?);
        self.serving.swap(&chain, &key, None).with_context(|| {
            format!("cannot serve --tls-cert {} with --tls-key {}", self.certificate.display(), self.key.display())
        })
    }
}

async fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    tokio::fs::read(path).await.with_context(|| format!("cannot read {}", path.display()))
}
