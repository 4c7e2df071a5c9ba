//! How long a failed item waits.

use std::time::Duration;

use crate::sync::contain;

type Policy<K> = Box<dyn Fn(&K, u32) -> Option<Duration> + Send + Sync>;

#[derive(Clone, Copy)]
pub(crate) struct Rate {
    /// Nanoseconds between tokens.
    pub(crate) interval: u64,
    pub(crate) burst: u32,
}

pub(crate) struct Retries<K> {
    pub(crate) first: Duration,
    pub(crate) longest: Duration,
    pub(crate) multiplier: f64,
    pub(crate) jitter: f64,
    pub(crate) policy: Option<Policy<K>>,
    pub(crate) max_attempts: Option<u32>,
    pub(crate) rate: Option<Rate>,
}

impl<K> Default for Retries<K> {
    fn default() -> Self {
        Self {
            first: Duration::from_millis(5),
            longest: Duration::from_secs(1000),
            multiplier: 2.0,
            jitter: 0.0,
            policy: None,
            max_attempts: None,
            rate: None,
        }
    }
}

impl<K> Retries<K> {
    /// The wait after a failure that follows `attempts` others, or `None` to give up.
    pub(crate) fn delay(
        &self,
        key: &K,
        attempts: u32,
        draw: impl FnOnce() -> f64,
    ) -> Option<Duration> {
        // A policy that panics must not lose the item.
        if let Some(delay) =
            self.policy.as_ref().and_then(|policy| contain(|| policy(key, attempts)))
        {
            return delay;
        }
        let longest = self.longest.as_nanos() as f64;
        let growth = self.multiplier.powf(attempts.into()).min(f64::MAX);
        let base = (self.first.as_nanos() as f64 * growth).min(longest);
        // The range of the jitter slides down where it would pass the longest backoff.
        let spread = base * self.jitter;
        let jitter = if spread > 0.0 { spread * draw() } else { 0.0 };
        let nanos = base.min(longest - spread) + jitter;
        Some(Duration::from_nanos(nanos.round() as u64).min(self.longest))
    }
}
