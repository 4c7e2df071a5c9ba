//! Keys, and the orders in which they are offered.

/// Where a short key's number starts.
const NUMBER_AT: usize = "namespace-0000/workload-name-".len();

/// The least and the greatest length of a long key. Every short key is shorter than the first.
const LONG: (usize, usize) = (40, 90);

/// The digits that end a long key.
const LONG_DIGITS: usize = 8;

/// What a workload's keys look like. Each ends in its own number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// 35 bytes, spread evenly over 1,000 namespaces.
    Short,
    /// From 40 to 90 bytes, as a Deployment's Pods have.
    Long,
    /// As `Short`, but one of the 1,000 namespaces has half of the keys.
    Lopsided,
}

impl Shape {
    /// Key number `index`.
    pub fn key(self, index: usize) -> String {
        let short = |namespace: usize| format!("namespace-{namespace:04}/workload-name-{index:06}");
        let mut key = match self {
            Self::Short => short(index % 1000),
            Self::Long => long(index),
            Self::Lopsided => short(if is_quiet(index as u32) { 1 + index % 999 } else { 0 }),
        };
        key.shrink_to_fit();
        key
    }

    /// The first `count` keys.
    pub fn keys(self, count: usize) -> Vec<String> {
        (0..count).map(|index| self.key(index)).collect()
    }
}

/// A namespace, a Deployment's name, its template's hash, and the Pod's own suffix.
fn long(index: usize) -> String {
    let random = scramble(index as u64 + 1);
    let extra = (random % (LONG.1 - LONG.0 + 1) as u64) as usize;
    let team = &"teamcheckoutprod"[..extra / 3];
    let name = &"orders-fulfilment-notification-consumer"[..5 + extra - team.len()];
    format!(
        "{team}namespace-{:04}/{name}-{:010x}-{index:0LONG_DIGITS$}",
        index % 1000,
        random >> 24
    )
}

/// Whether a [`Shape::Lopsided`] key is outside the large namespace. The two halves alternate in
/// runs of 64 keys, so that the checks which sample one key in 64 see both.
#[inline]
pub fn is_quiet(index: u32) -> bool {
    index & 64 != 0
}

/// The inverse of [`Shape::key`].
#[inline]
pub fn index_of(key: &str) -> u32 {
    let start = if key.len() < LONG.0 { NUMBER_AT } else { key.len() - LONG_DIGITS };
    key.as_bytes()[start..].iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

/// SplitMix64 with a fixed seed, so that every process draws the same.
fn scramble(step: u64) -> u64 {
    let z = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Fractions in `0..1`.
fn fractions() -> impl Iterator<Item = f64> {
    (1u64..).map(|step| (scramble(step) >> 11) as f64 / (1u64 << 53) as f64)
}

/// `count` numbers below `bound`, all equally likely.
pub fn uniform(bound: usize, count: usize) -> Vec<u32> {
    fractions().take(count).map(|fraction| (fraction * bound as f64) as u32).collect()
}

/// `count` numbers below `bound`, by Zipf's law with exponent 0.99.
pub fn zipf(bound: usize, count: usize) -> Vec<u32> {
    let mut total = 0.0;
    let cumulative: Vec<f64> = (1..=bound)
        .map(|rank| {
            total += (rank as f64).powf(-0.99);
            total
        })
        .collect();
    fractions()
        .take(count)
        .map(|fraction| cumulative.partition_point(|sum| *sum < fraction * total) as u32)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_key_gives_its_number_back() {
        for shape in [Shape::Short, Shape::Long, Shape::Lopsided] {
            for index in [0, 64, 999_999, 99_999_999] {
                assert_eq!(index_of(&shape.key(index)) as usize, index);
            }
        }
    }

    #[test]
    fn keys_are_those_that_the_go_subjects_make() {
        assert_eq!(Shape::Short.key(42), "namespace-0042/workload-name-000042");
        assert_eq!(
            Shape::Long.key(42),
            "teamcheckoutpnamespace-0042/orders-fulfilment-notification-co-07dc930b30-00000042"
        );
    }

    #[test]
    fn long_keys_have_every_length_from_40_to_90() {
        let lengths: BTreeSet<usize> = Shape::Long.keys(1000).iter().map(String::len).collect();
        assert_eq!(lengths, (40..=90).collect());
    }

    #[test]
    fn one_of_a_thousand_namespaces_has_half_of_the_lopsided_keys() {
        let keys = Shape::Lopsided.keys(12_800);
        let namespaces = || keys.iter().map(|key| key.split_once('/').unwrap().0);
        assert_eq!(namespaces().collect::<BTreeSet<_>>().len(), 1000);
        assert_eq!(namespaces().filter(|name| *name == "namespace-0000").count(), 6400);
    }

    #[test]
    fn the_first_zipf_key_is_about_twice_as_common_as_the_second() {
        let order = zipf(1000, 100_000);
        let count = |key| order.iter().filter(|drawn| **drawn == key).count() as f64;
        assert!((1.85..2.15).contains(&(count(0) / count(1))));
        assert!(order.iter().all(|key| *key < 1000));
    }
}
