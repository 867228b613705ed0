//! Kubernetes: a real control plane, and fake workloads.

mod audit;
mod control_plane;
mod credentials;
mod follow;
mod high_availability;
mod pods;
mod workloads;

pub use audit::Call;
pub use control_plane::ControlPlane;
pub(crate) use follow::{Change, follow};
pub use workloads::Workloads;

fn unless_gone<T>(outcome: kube::Result<T>) -> kube::Result<Option<T>> {
    match outcome {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        outcome => outcome.map(Some),
    }
}
