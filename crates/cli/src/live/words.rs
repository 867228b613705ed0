//! Times and other people's text, as they are printed.

use jiff::Timestamp;

use crate::output::{BOLD, paint, plain};

/// The time since `then`, in kubectl's style. A clock that is a little behind the cluster's gives `0s`.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match (now.as_second() - then.as_second()).max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn time_and_age(then: Timestamp, now: Timestamp) -> String {
    format!("{} ({} ago)", then.strftime("%Y-%m-%dT%H:%M:%SZ"), age(then, now))
}

pub fn age_or_dash(then: Option<Timestamp>, now: Timestamp) -> String {
    or_dash(then.map(|then| age(then, now)))
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| plain(&value.to_string()))
}

/// The first line, for a cell of a table.
pub fn line(text: &str) -> String {
    const WIDTH: usize = 200;
    let text = plain(text);
    let cut: String = text.chars().take_while(|c| *c != '\n').take(WIDTH).collect();
    if cut.len() < text.len() { cut + " ..." } else { cut }
}

/// A heading and its indented text, or nothing if there is no text.
pub fn section(heading: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("\n{}\n{}", paint(BOLD, heading), indent(text))
}

pub fn indent(text: &str) -> String {
    text.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}

pub fn time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}

pub fn millis(millis: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(millis).ok().filter(|_| millis > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_has_one_unit_and_is_never_negative() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let ages = [-5, 119, 120, 7200, 172_800].map(|seconds| age(at(0), at(seconds)));
        assert_eq!(ages, ["0s", "119s", "2m", "2h", "2d"]);
    }

    #[test]
    fn an_exception_cannot_steer_the_terminal() {
        assert_eq!(line("bad\u{1b}[2Jé\n\tat Main"), "bad [2Jé ...");
    }
}
