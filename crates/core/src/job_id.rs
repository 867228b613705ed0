//! The ids that Weir gives jobs. Flink files checkpoints under them, so storage alone tells whose state is whose.
//!
//! An id is twelve hex digits of a hash of the namespace and name, twelve of the time, and eight that tell where the
//! run began. Those are a checksum, so that an id which is random there is not mistaken for one that tells.

use uuid::Uuid;

const PREFIX: usize = 12;
const TIME_END: usize = 24;
const MAX_TIME: i64 = (1 << 48) - 1;

/// Where a run began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beginning {
    /// With the state that the run before it left.
    Continued,
    Empty,
    /// At a path that a spec named.
    Named,
}

impl Beginning {
    /// `None` if the id does not tell.
    pub fn of(id: &str) -> Option<Self> {
        let (head, checksum) = id.split_at_checked(TIME_END)?;
        [Self::Continued, Self::Empty, Self::Named].into_iter().find(|it| it.checksum(head) == checksum)
    }

    fn checksum(self, head: &str) -> String {
        let word = match self {
            Self::Continued => "continued",
            Self::Empty => "empty",
            Self::Named => "named",
        };
        hash(&format!("{head}/{word}"))[..32 - TIME_END].into()
    }
}

/// How the ids of the jobs of this name begin, in whichever Kubernetes cluster.
pub fn prefix(namespace: &str, name: &str) -> String {
    hash(&format!("{namespace}/{name}"))[..PREFIX].into()
}

/// Whether both are runs of one name.
pub fn have_one_prefix(one: &str, other: &str) -> bool {
    one.get(..PREFIX).is_some_and(|prefix| other.starts_with(prefix))
}

/// An id that sorts after the `previous` one, even if the clock has stepped back since.
pub fn next(prefix: &str, previous: Option<&str>, now: i64, beginning: Beginning) -> String {
    let earlier = previous.filter(|id| id.starts_with(prefix)).and_then(|id| id.get(PREFIX..TIME_END));
    let earlier = earlier.and_then(|digits| i64::from_str_radix(digits, 16).ok()).unwrap_or(0);
    let head = format!("{prefix}{:012x}", now.max(earlier + 1).min(MAX_TIME));
    format!("{head}{}", beginning.checksum(&head))
}

/// 32 hex digits, which every release of Weir works out alike.
pub(crate) fn hash(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes()).simple().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Storage holds ids from earlier releases, so this may never change.
    #[test]
    fn an_id_is_a_stored_format() {
        let id = next(&prefix("streams", "orders"), None, 1_800_000_000_000, Beginning::Empty);
        assert_eq!(id, "d5db54f186b801a3185c500088da5ca8");
        assert_eq!(Beginning::of(&id), Some(Beginning::Empty));
    }

    #[test]
    fn later_runs_sort_later_whatever_the_clock_says() {
        let prefix = prefix("streams", "orders");
        let first = next(&prefix, Some("not an id"), 5000, Beginning::Named);
        let second = next(&prefix, Some(&first), 10, Beginning::Continued);
        assert!(first < second && have_one_prefix(&first, &second) && second.len() == 32);
        assert_eq!([&first, &second].map(|id| Beginning::of(id)), [Some(Beginning::Named), Some(Beginning::Continued)]);
    }

    #[test]
    fn other_ids_tell_nothing() {
        for id in ["", "é", "cbc357ccb763df2852fee8c4fc7d55f2"] {
            assert_eq!(Beginning::of(id), None);
        }
    }
}
