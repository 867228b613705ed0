//! What follows from a resource's specs alone. It is worked out when one of them changes, not on every reconcile.

mod cache;
mod change;
mod resolve;
mod scaling_decision;

pub(crate) use self::cache::SpecCache;
pub(crate) use self::change::is_ignored_key;
pub use self::change::{Change, Class};
pub(crate) use self::resolve::{Basis, EditAction, Reader, Resolved, Specs, Target};
pub(crate) use self::scaling_decision::{Autoscaling, ScalingDecision, TUNED_FROM};
