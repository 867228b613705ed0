//! The configuration files, and following their changes.

mod files;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tracing::{error, info, warn};
use weir_core::config::OperatorConfig;
use weir_core::config::settings;
use weir_core::validate;
use weir_lifecycle::Stack;

use self::files::{Loaded, Sources};
use crate::Namespaces;

/// Reading a few small files is cheap, and unlike inotify it survives a ConfigMap's symlink swap.
const SLOWEST_CHECK: Duration = Duration::from_secs(2);
const FASTEST_CHECK: Duration = Duration::from_millis(10);

/// The current configuration and watched namespaces.
pub struct Settings {
    sources: Sources,
    config: watch::Sender<Arc<OperatorConfig>>,
    namespaces: watch::Sender<Namespaces>,
}

impl Settings {
    /// Reads `FLINK_CONF_DIR`, `CONF_OVERRIDE_DIR` and `WATCH_NAMESPACES`.
    pub fn from_env() -> anyhow::Result<Self> {
        Self::load(Sources::from_env())
    }

    fn load(sources: Sources) -> anyhow::Result<Self> {
        let Loaded { config, namespaces } = sources.load()?;
        info!("watching {namespaces}");
        warn_of_ignored(&OperatorConfig::default(), &config);
        let config = watch::Sender::new(Arc::new(config));
        Ok(Self { sources, config, namespaces: watch::Sender::new(namespaces) })
    }

    /// The newest configuration that could be read.
    pub fn config(&self) -> watch::Receiver<Arc<OperatorConfig>> {
        self.config.subscribe()
    }

    /// The namespaces to watch. They change only if dynamic namespaces are enabled.
    pub fn namespaces(&self) -> watch::Receiver<Namespaces> {
        self.namespaces.subscribe()
    }

    /// Starts following the files, unless the configuration turns that off.
    pub fn reload(self, stack: &mut Stack) {
        let config = self.config.borrow().global().clone();
        if !config.get(&settings::DYNAMIC_CONFIG_ENABLED) {
            return;
        }
        let interval = config.get(&settings::DYNAMIC_CONFIG_CHECK_INTERVAL);
        let task = stack.supervisor().spawn("config reload", |stop| async move {
            let follow = self.follow(interval.clamp(FASTEST_CHECK, SLOWEST_CHECK));
            stop.run_until_cancelled(follow).await.unwrap_or(Ok(()))
        });
        stack.push("config reload", task);
    }

    async fn follow(self, interval: Duration) -> anyhow::Result<()> {
        let (mut previous, mut handled) = (None, None);
        loop {
            tokio::time::sleep(interval).await;
            let sources = self.sources.clone();
            let read = tokio::task::spawn_blocking(move || sources.load()).await?;
            let read = Some(read.map_err(|cause| format!("{cause:#}")));
            // A file caught half-written may well parse, so a change must be seen twice.
            if read == previous && read != handled {
                match &read {
                    Some(Ok(loaded)) => self.publish(loaded),
                    Some(Err(cause)) => error!("keeping the old configuration: {cause}"),
                    None => {}
                }
                handled.clone_from(&read);
            }
            previous = read;
        }
    }

    fn publish(&self, Loaded { config, namespaces }: &Loaded) {
        let old = self.config.borrow().clone();
        if *old == *config {
            return;
        }
        let dynamic = config.global().get(&settings::DYNAMIC_NAMESPACES_ENABLED);
        if dynamic && *self.namespaces.borrow() != *namespaces {
            info!("now watching {namespaces}");
            self.namespaces.send_replace(namespaces.clone());
        }
        self.config.send_replace(Arc::new(config.clone()));
        info!("reloaded the configuration");
        warn_of_ignored(&old, config);
        for name in needing_restart(&old, config) {
            if !(dynamic && name == settings::WATCHED_NAMESPACES.name()) {
                warn!("{name} has changed, which takes effect at the next restart");
            }
        }
    }
}

fn warn_of_ignored(old: &OperatorConfig, new: &OperatorConfig) {
    for (key, _) in new.global().iter().filter(|(key, _)| old.global().raw(key).is_none()) {
        if let Some(problem) = validate::concern_in_file(key) {
            warn!("{key} {problem}");
        }
    }
}

fn needing_restart<'a>(old: &'a OperatorConfig, new: &'a OperatorConfig) -> Vec<&'a str> {
    let keys = BTreeSet::from_iter(old.global().iter().chain(new.global().iter()).map(|(key, _)| key));
    let changed = keys.into_iter().filter(|key| old.global().raw(key) != new.global().raw(key));
    changed.filter(|key| settings::is_read_at_start(key)).collect()
}
