//! Keys, and the orders in which they are offered.

/// Where a key's number starts.
const NUMBER_AT: usize = "namespace-0000/workload-name-".len();

/// Key number `index`.
pub fn key(index: usize) -> String {
    let mut key = format!("namespace-{:04}/workload-name-{index:06}", index % 1000);
    key.shrink_to_fit();
    key
}

/// The first `count` keys.
pub fn keys(count: usize) -> Vec<String> {
    (0..count).map(key).collect()
}

/// The inverse of [`key`].
#[inline]
pub fn index_of(key: &str) -> u32 {
    key.as_bytes()[NUMBER_AT..]
        .iter()
        .fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

/// Fractions in `0..1` from SplitMix64 with a fixed seed, so that every process draws the same.
fn fractions() -> impl Iterator<Item = f64> {
    (1u64..).map(|step| {
        let z = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    })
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
    use super::*;

    #[test]
    fn a_key_gives_its_number_back() {
        assert_eq!(key(42), "namespace-0042/workload-name-000042");
        for index in [0, 999_999, 9_999_999] {
            assert_eq!(index_of(&key(index)) as usize, index);
        }
    }

    #[test]
    fn the_first_zipf_key_is_about_twice_as_common_as_the_second() {
        let order = zipf(1000, 100_000);
        let count = |key| order.iter().filter(|drawn| **drawn == key).count() as f64;
        assert!((1.85..2.15).contains(&(count(0) / count(1))));
        assert!(order.iter().all(|key| *key < 1000));
    }
}
