//! What to do about a job. Each function reads an `Observed` and returns a value, and each has its table of tests.
//!
//! | To learn | Read |
//! |---|---|
//! | Which rule goes before which | [`rules`] |
//! | Whether a run has to end, why, and what follows it | [`restart`] |
//! | What holds a restart back | [`gates`] |
//! | Whether it ends by a savepoint, a cancellation or a shutdown | [`stop_method`] |
//! | How a stop that has begun goes on | [`stop`] |
//! | Where the next run starts from | [`restore_point`] |
//! | When a spec counts as stable | [`stability`] |
//! | When a new size needs no restart | [`rescale`] |

mod rescale;
mod restore_point;
mod stability;

mod restart;

mod gates;
mod stop_method;

mod stop;

mod decision;

mod rules;

pub use self::decision::{Decision, Steady, Stopped, Submission};
pub use self::gates::Hold;
pub use self::restart::{Cause, Restart};
pub use self::restore_point::is_false_start;
pub use self::rules::{decide, follow_up};
pub use self::stop::StopStep;
