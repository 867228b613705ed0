//! Limits how many jobs of a group are restarted by choice at once, and halts the group when restarts fail.
//!
//! A job that restarts says so in its own record, in the write that begins its stop. [`Groups`] is an index of those
//! records, and hands out the slots that are free. So a new leader needs nothing from the last one.

mod admission;
mod member;

mod groups;

pub use self::admission::explain;
pub(crate) use self::admission::{Admission, admit, standing_after};
pub use self::groups::{Groups, Tally};
pub use self::member::{Id, Member};
