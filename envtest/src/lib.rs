//! The test environment: a real API server, with fakes of Kubernetes' workloads and Flink's JobManagers in this process.
//!
//! A [`Scenario`] gets a [`TestEnv`], starts an [`Operator`] in it and creates resources. [`JobManagers`] tells what
//! became of their jobs, and [`ControlPlane::take_calls`] what the operator asked of Kubernetes.

mod fleet;
mod flink;
mod kubernetes;
mod operator;
mod process;
mod runner;
mod test_env;

pub use fleet::{Fleet, Seen};
pub use flink::{Act, Behaviour, ClusterId, JobManagers, JobState, Origin, Seed, Start, Traffic};
pub use kubernetes::{Call, ControlPlane, Workloads};
pub use operator::Operator;
pub use process::{Process, Usage, beside_this_program};
pub use runner::{Scenario, run};
pub use test_env::{NAMESPACE, Setup, TestEnv, repository};
pub use weir_e2e::{Progress, say, wait_for, wait_up_to};

/// A panic elsewhere has already failed the run, so a poisoned lock needs no second report.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
