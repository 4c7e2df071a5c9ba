//! Durations as Go writes them, with `d` and `w` added.

use std::fmt::Write;
use std::time::Duration;

const SECOND: u128 = 1_000_000_000;

/// Largest first. Days are 24 hours and weeks are 7 days, whatever the calendar does.
const UNITS: [(&str, u128); 8] = [
    ("w", 604_800 * SECOND),
    ("d", 86_400 * SECOND),
    ("h", 3_600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
];

/// Go's own limit, about 292 years. It keeps every sum with a clock reading in range.
const LONGEST: u128 = i64::MAX as u128;

/// Reads a duration such as `90s`, `1h30m`, `1.5d` or `0`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let bad = |why: &str| format!("{text:?} is not a duration: {why}");
    let mut rest = text.trim();
    rest = rest.strip_prefix('+').unwrap_or(rest);
    match rest {
        "0" => return Ok(Duration::ZERO),
        "" => return Err(bad("write a number and a unit, such as 30s")),
        _ if rest.starts_with('-') => return Err(bad("it cannot be negative")),
        _ => {}
    }
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanos = 0u128;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !in_number(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        rest = tail;

        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
            return Err(bad("write a number and a unit, such as 30s"));
        }
        if unit.is_empty() {
            return Err(bad(&format!("{number} needs a unit, such as {number}s")));
        }
        let name = if unit == "µs" || unit == "μs" { "us" } else { unit };
        let Some(&(_, scale)) = UNITS.iter().find(|(known, _)| *known == name) else {
            return Err(bad(&format!("the unit {unit:?} is not ns, us, ms, s, m, h, d or w")));
        };
        let fraction = &fraction[..fraction.len().min(20)];
        let part = digits(fraction) * scale / 10u128.pow(fraction.len() as u32);
        nanos = nanos.saturating_add(digits(whole).saturating_mul(scale)).saturating_add(part);
    }
    if nanos > LONGEST {
        return Err(bad("it is longer than 292 years"));
    }
    Ok(Duration::from_nanos(nanos as u64))
}

fn digits(text: &str) -> u128 {
    text.bytes().fold(0, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
}

/// Writes a duration in the form that [`parse_duration`] reads.
pub fn format_duration(duration: Duration) -> String {
    let mut left = duration.as_nanos();
    let mut text = String::new();
    for (unit, scale) in UNITS {
        if left >= scale {
            let _ = write!(text, "{}{unit}", left / scale);
            left %= scale;
        }
    }
    if text.is_empty() { "0s".into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_gos_with_days_and_weeks() {
        for (text, nanos) in [
            ("0", 0),
            ("5ns", 5),
            ("2us", 2_000),
            ("2µs", 2_000),
            ("5ms", 5_000_000),
            ("+90s", 90 * SECOND),
            (".5m", 30 * SECOND),
            ("1h30m", 5_400 * SECOND),
            ("1.5d", 129_600 * SECOND),
            ("2w1d", 1_296_000 * SECOND),
            ("0.1000000000000000000000000000000000000000001s", SECOND / 10),
        ] {
            let duration = parse_duration(text).unwrap();
            assert_eq!(duration.as_nanos(), nanos, "{text}");
            assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }
        assert_eq!(format_duration(Duration::from_secs(90)), "1m30s");
    }

    #[test]
    fn a_bad_duration_says_what_is_wrong_with_it() {
        for (text, cause) in [
            ("", "a number and a unit"),
            ("soon", "a number and a unit"),
            ("1.2.3s", "a number and a unit"),
            ("30", "30 needs a unit"),
            ("1h30", "30 needs a unit"),
            ("-1s", "negative"),
            ("5 min", "the unit \" min\""),
            ("99999999999999999999999999999999999999999999w", "292 years"),
        ] {
            let error = parse_duration(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
