//! Reads kube's `Action` and `Config`, whose fields are private.
//!
//! The drop-in uses kube's own types, so that a library which is written on them works with either runtime. Their
//! derived `Debug` is the only view of what they hold. It shows a `Duration` to the nanosecond.

use std::time::Duration;

use super::{Action, Config};

const UNREADABLE: &str = "this version of kube shows its Action or Config in a new way";

/// The delay of a requeue.
#[inline]
pub(super) fn requeue_after(action: &Action) -> Option<Duration> {
    let read = || duration(field(&format!("{action:?}"), "requeue_after: Some(")?);
    (*action != Action::await_change()).then(|| read().expect(UNREADABLE))
}

/// What a [`Config`] holds.
pub(super) struct Limits {
    pub debounce: Duration,
    pub concurrency: u16,
}

impl Limits {
    pub fn of(config: &Config) -> Self {
        let shown = format!("{config:?}");
        let debounce = field(&shown, "debounce: ").and_then(duration);
        let concurrency = field(&shown, "concurrency: ").and_then(|number| number.parse().ok());
        Self { debounce: debounce.expect(UNREADABLE), concurrency: concurrency.expect(UNREADABLE) }
    }
}

fn field<'a>(shown: &'a str, label: &str) -> Option<&'a str> {
    shown.split_once(label)?.1.split([',', ')', ' ']).next()
}

/// From a form such as `300s` or `1.5ms`.
fn duration(shown: &str) -> Option<Duration> {
    let (number, unit) = shown.split_at(shown.find(char::is_alphabetic)?);
    let (_, places) =
        [("ns", 0), ("µs", 3), ("ms", 6), ("s", 9)].into_iter().find(|it| it.0 == unit)?;
    let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len() as u32);
    let mut digits = number.chars().filter(|digit| *digit != '.');
    let digits =
        digits.try_fold(0, |sum, digit| Some(sum * 10 + u128::from(digit.to_digit(10)?)))?;
    Some(Duration::from_nanos_u128(digits * 10u128.pow(u32::checked_sub(places, decimals)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_of_delay_is_read_back_exactly() {
        assert_eq!(requeue_after(&Action::await_change()), None);
        let powers = (0..19).map(|power| 10u64.pow(power));
        let nanos = powers.flat_map(|power| [power - 1, power, power + 1, power + power / 2]);
        for delay in nanos.map(Duration::from_nanos).chain([Duration::MAX]) {
            assert_eq!(requeue_after(&Action::requeue(delay)), Some(delay));
            let limits = Limits::of(&Config::default().debounce(delay).concurrency(u16::MAX));
            assert_eq!((limits.debounce, limits.concurrency), (delay, u16::MAX));
        }
    }
}
