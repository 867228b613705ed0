//! What a scalar means to kubectl, whose YAML is neither quite 1.1 nor 1.2.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// The value of a scalar. `tag` is the name of a standard tag, such as `int`, and empty for any other.
pub fn value(text: &str, is_plain: bool, tag: Option<&str>) -> Result<Value, String> {
    let fits: fn(&Value) -> bool = match tag {
        None if is_plain => |_| true,
        Some("null") => Value::is_null,
        Some("bool") => Value::is_boolean,
        Some("int" | "float") => Value::is_number,
        Some("binary") => {
            let bytes = STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| "this value is not base64")?;
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        _ => return Ok(text.into()),
    };
    let value = match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ if is_not_finite(text) => return Err(format!("JSON has no number {text}; put it in quotes")),
        _ => integer(text).map(Value::from).or_else(|| float(text).map(number)).unwrap_or_else(|| text.into()),
    };
    if fits(&value) { Ok(value) } else { Err(format!("this value is no !!{}", tag.unwrap_or_default())) }
}

/// The name that a scalar gives to a field: `on` is `true`, and `1.10` is `1.1`.
pub fn key(text: &str, value: Value) -> Option<String> {
    match (value, float(text).filter(|_| integer(text).is_none())) {
        (Value::Null, _) => None,
        (Value::String(name), _) => Some(name),
        // Go's %g, in single precision.
        (_, Some(float)) => {
            let scientific = format!("{:e}", float as f32);
            let (digits, exponent) = scientific.split_once('e')?;
            Some(match exponent.parse::<i32>().ok()? {
                -4..6 => (float as f32).to_string(),
                exponent => format!("{digits}e{exponent:+03}"),
            })
        }
        (value, None) => Some(value.to_string()),
    }
}

fn is_not_finite(text: &str) -> bool {
    matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF")
        || matches!(text, ".nan" | ".NaN" | ".NAN")
}

/// The text without its underscores, if it begins as a number does.
fn numeral(text: &str) -> Option<String> {
    text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)).then(|| text.replace('_', ""))
}

fn integer(text: &str) -> Option<i64> {
    let numeral = numeral(text)?.to_ascii_lowercase();
    let (sign, unsigned) = numeral.split_at(usize::from(numeral.starts_with(['+', '-'])));
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, radix) = prefixes.iter().find_map(|(prefix, radix)| {
        Some((unsigned.strip_prefix(prefix).filter(|digits| !digits.is_empty())?, *radix))
    })?;
    i64::from_str_radix(&format!("{sign}{digits}"), radix).ok().filter(|_| !digits.starts_with(['+', '-']))
}

fn float(text: &str) -> Option<f64> {
    numeral(text)?.parse().ok().filter(|float: &f64| float.is_finite())
}

/// kubectl sends `2.0` as `2`.
pub fn number(float: f64) -> Value {
    let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    if is_whole { (float as i64).into() } else { float.into() }
}
