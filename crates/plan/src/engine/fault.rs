//! Why a request to Kubernetes or Flink did not succeed.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Something changed since it was read. The next reconcile sees what.
    #[error("it changed in the meantime")]
    Conflict,
    /// The request was not carried out, and will not be.
    #[error("{0}")]
    Refused(String),
    /// The request may or may not have been carried out.
    #[error("{0}")]
    Failed(String),
}
