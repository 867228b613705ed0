//! What validation found.

use std::fmt;

/// A report goes into events and conditions, whose size is limited.
const MAX_SHOWN: usize = 30;
const MAX_QUOTED: usize = 120;

/// One thing that is wrong, and how to put it right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The path as the user typed it, such as `spec.job.parallelism` or `spec.flinkConfiguration[rest.port]`.
    pub field: String,
    pub message: String,
    /// The field is accepted, but nothing reads it.
    pub is_ignored: bool,
}

impl Problem {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into(), is_ignored: false }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

/// Everything that is wrong with one resource. It displays as its errors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Report {
    pub fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn refuse(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.errors.push(Problem::new(field, message));
    }

    pub fn warn(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.warnings.push(Problem::new(field, message));
    }

    /// Warns that a field has no effect.
    pub fn ignore(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.warnings.push(Problem { is_ignored: true, ..Problem::new(field, message) });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.errors.as_slice() {
            [] => Ok(()),
            [only] => only.fmt(f),
            all => {
                write!(f, "{} problems:", all.len())?;
                all.iter().take(MAX_SHOWN).try_for_each(|problem| write!(f, "\n- {problem}"))?;
                match all.len().saturating_sub(MAX_SHOWN) {
                    0 => Ok(()),
                    more => write!(f, "\n- and {more} more"),
                }
            }
        }
    }
}

/// A user's text, made short and printable.
pub(super) fn excerpt(text: &str) -> String {
    let shown = text.chars().take(MAX_QUOTED).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(MAX_QUOTED).map(|_| '…')).collect()
}
