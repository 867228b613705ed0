//! What the operator and the webhook share: settings, watches, health, metrics and logs.
//!
//! Whatever keeps running is a [`Resource`](weir_lifecycle::Resource), owned by the stack that
//! [`run`] provides.

mod client;
mod health;
mod logs;
mod metrics;
mod namespaces;
mod server;
mod settings;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod watch;

use std::process::ExitCode;

pub use client::{connect, describe, has_kind, is_name, require_kind};
pub use health::Health;
pub use metrics::{Group, Metrics, Page, Samples};
pub use namespaces::Namespaces;
pub use server::listen;
pub use settings::Settings;
pub use watch::{Change, Key, Kind, Packed, Store, Watch, Watches};
use weir_lifecycle::Stack;

/// Sets up logs and TLS, then hands over to [`weir_lifecycle::run`].
pub fn run(start: impl AsyncFnOnce(&mut Stack) -> anyhow::Result<()>) -> ExitCode {
    let logging = logs::init();
    install_crypto();
    weir_lifecycle::run(async |stack| {
        logging?;
        start(stack).await
    })
}

/// kube and reqwest would each pick another provider.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small and easy to build")]
fn install_crypto() {
    // It fails only if one is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
