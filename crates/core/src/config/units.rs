//! Durations, memory sizes and Kubernetes quantities.

use std::fmt;
use std::time::Duration;

const SECOND: u64 = 1_000_000_000;

/// Nanoseconds per unit.
const TIME_UNITS: [(u64, &[&str]); 7] = [
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (60 * SECOND, &["min", "m", "mins", "minute", "minutes"]),
    (1_000_000, &["", "ms", "milli", "millis", "millisecond", "milliseconds"]),
    (3_600 * SECOND, &["h", "hour", "hours"]),
    (86_400 * SECOND, &["d", "day", "days"]),
    (1_000, &["µs", "micro", "micros", "microsecond", "microseconds"]),
    (1, &["ns", "nano", "nanos", "nanosecond", "nanoseconds"]),
];

/// Bytes per unit, largest first. The first name is the one that Flink prints.
const SIZE_UNITS: [(u64, &[&str]); 5] = [
    (1 << 40, &["tb", "t", "tebibytes"]),
    (1 << 30, &["gb", "g", "gibibytes"]),
    (1 << 20, &["mb", "m", "mebibytes"]),
    (1 << 10, &["kb", "k", "kibibytes"]),
    (1, &["bytes", "b", ""]),
];

fn unit_factor(unit: &str, units: &[(u64, &[&str])]) -> Option<u64> {
    let known = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(unit.trim()));
    units.iter().find(|(_, names)| known(names)).map(|(factor, _)| *factor)
}

fn split_number(text: &str, is_part: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()))
}

fn whole_amount(text: &str, units: &[(u64, &[&str])]) -> Option<u128> {
    let (digits, unit) = split_number(text.trim(), |c| c.is_ascii_digit());
    Some(u128::from(digits.parse::<u64>().ok()?) * u128::from(unit_factor(unit, units)?))
}

/// Reads `30s`, `5 min`, `250` (milliseconds) or ISO 8601's `PT5M`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let duration = if text.trim_start().starts_with(['P', 'p']) {
        let span = text.trim().parse::<jiff::Span>().ok().filter(|span| span.get_weeks() == 0)?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()?
    } else {
        let (nanos, second) = (whole_amount(text, &TIME_UNITS)?, u128::from(SECOND));
        Duration::new((nanos / second).try_into().ok()?, (nanos % second).try_into().ok()?)
    };
    // Flink counts milliseconds in a Java long.
    i64::try_from(duration.as_millis()).is_ok().then_some(duration)
}

/// Reads a Kubernetes quantity, such as `500m` or `2Gi`, in its base unit. It may be negative.
pub fn parse_quantity(text: &str) -> Option<f64> {
    let (number, suffix) = split_number(text, |c| c.is_ascii_digit() || "+-.".contains(c));
    let number: f64 = number.parse().ok()?;
    let position = |suffixes: &[&str]| (1..).zip(suffixes).find(|(_, s)| **s == suffix).map(|(n, _)| n);
    let value = if suffix.is_empty() {
        number
    } else if let Some(power) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        number * 1024_f64.powi(power)
    } else if let Some(power) = position(&["k", "M", "G", "T", "P", "E"]) {
        number * 1000_f64.powi(power)
    } else if let Some(power) = position(&["m", "u", "n"]) {
        number / 1000_f64.powi(power)
    } else {
        // All that is left is an exponent.
        text.parse().ok()?
    };
    value.is_finite().then_some(value)
}

/// A number of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemorySize(pub u64);

impl MemorySize {
    /// Reads Flink's syntax: a whole number and a binary unit, such as `2048m` or `2 gb`.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes = i64::try_from(whole_amount(text, &SIZE_UNITS)?).ok()?;
        Some(Self(bytes.unsigned_abs()))
    }

    /// Reads the memory field of a spec: Flink's syntax, fractions of its units, or a Kubernetes quantity in any
    /// case. `2G`, `2g`, `2Gi` and `2 GiB` all mean the same.
    pub fn parse_spec(text: &str) -> Option<Self> {
        Self::parse(text).or_else(|| {
            let text = text.split_whitespace().collect::<String>().to_ascii_uppercase();
            let (number, unit) = split_number(&text, |c| c.is_ascii_digit() || c == '.');
            let bytes = match unit_factor(unit, &SIZE_UNITS) {
                Some(factor) => number.parse::<f64>().ok()? * factor as f64,
                None => parse_quantity(&text.strip_suffix('B').unwrap_or(&text).replace('I', "i"))?,
            };
            (0.0..i64::MAX as f64).contains(&bytes).then_some(Self(bytes as u64))
        })
    }

    pub fn bytes(self) -> u64 {
        self.0
    }

    /// Whole mebibytes, rounded down.
    pub fn mebibytes(self) -> u64 {
        self.0 >> 20
    }
}

/// Flink's syntax, in the largest unit that is exact.
impl fmt::Display for MemorySize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match SIZE_UNITS.iter().find(|(factor, _)| self.0 > 0 && self.0.is_multiple_of(*factor)) {
            Some((factor, names)) => write!(f, "{} {}", self.0 / factor, names[0]),
            None => f.write_str("0 bytes"),
        }
    }
}
