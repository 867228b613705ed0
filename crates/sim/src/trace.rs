//! The story of a run, and how it went wrong.

use std::fmt;

use crate::{START, Time};

/// How many of the last lines a failure shows.
const SHOWN: usize = 70;

#[derive(Default)]
pub struct Trace {
    /// `None` unless this run repeats one that failed, since formatting would take most of the time.
    lines: Option<Vec<String>>,
    broken: Option<(&'static str, String)>,
}

impl Trace {
    pub fn new(recording: bool) -> Self {
        Self { lines: recording.then(Vec::new), broken: None }
    }

    pub fn note(&mut self, now: Time, line: fmt::Arguments) {
        if let Some(lines) = self.lines.as_mut().filter(|_| self.broken.is_none()) {
            lines.push(format!("{:8.2}s  {line}", (now - START) as f64 / 1000.0));
        }
    }

    /// Only the first fault counts; the rest follow from it.
    pub fn fail(&mut self, promise: &'static str, how: fmt::Arguments) {
        self.broken.get_or_insert_with(|| (promise, how.to_string()));
    }

    pub fn is_broken(&self) -> bool {
        self.broken.is_some()
    }

    pub fn check(&mut self, case: impl FnOnce() -> String) -> Result<(), Broken> {
        let Some((promise, how)) = self.broken.take() else { return Ok(()) };
        Err(Broken { case: case(), promise, how, lines: self.lines.take().unwrap_or_default() })
    }
}

/// A broken promise. With `{:#}` it shows the whole trace.
pub struct Broken {
    case: String,
    promise: &'static str,
    how: String,
    lines: Vec<String>,
}

impl Broken {
    pub fn promise(&self) -> &'static str {
        self.promise
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = if f.alternate() { 0 } else { self.lines.len().saturating_sub(SHOWN) };
        self.lines[skipped..].iter().try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "{}: {}: {}", self.case, self.promise, self.how)
    }
}

impl fmt::Debug for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
