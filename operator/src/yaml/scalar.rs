//! What a scalar's text means, once it is known which type is wanted.

use serde_json::Value;

/// For a field that can only be a boolean, so YAML 1.1's words are safe to take too.
pub(super) fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// A leading zero means octal, as it does to kubectl and to Go's YAML readers.
pub(super) fn integer(text: &str) -> Option<i64> {
    let (negative, digits) = sign(text.trim())?;
    let digits = digits.replace('_', "");
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', rest @ ..] if rest.iter().all(|digit| (b'0'..=b'7').contains(digit)) => {
            (8, &*digits)
        }
        _ => (10, &*digits),
    };
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    i64::try_from(if negative { -i128::from(size) } else { i128::from(size) }).ok()
}

pub(super) fn number(text: &str) -> Option<f64> {
    sign(text.trim())?;
    text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Splits off the sign of something that starts as a number does.
fn sign(text: &str) -> Option<(bool, &str)> {
    let rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        .then(|| (text.starts_with('-'), rest))
}

/// An unquoted scalar as JSON.
pub(super) fn typed(text: &str) -> Value {
    match text {
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => (integer(text).map(Value::from))
            .or_else(|| number(text).map(Value::from))
            .unwrap_or_else(|| text.into()),
    }
}
