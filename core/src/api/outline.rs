//! A builder's settings, opened to `keyq-testkit`, whose model of the queue must know them.

use std::time::Duration;

use super::builder::{Builder, GroupOf};

/// Each field is named for the builder's method. It is no part of the stable API.
#[doc(hidden)]
#[non_exhaustive]
pub struct Outline<K> {
    pub capacity: Option<usize>,
    pub threshold: Option<usize>,
    pub per_key_limit: Option<usize>,
    pub backoff: (Duration, Duration),
    pub backoff_multiplier: f64,
    pub max_attempts: Option<u32>,
    pub respect_backoff: bool,
    pub retry_rate: Option<(f64, u32)>,
    pub debounce: Option<(Duration, Duration)>,
    pub lane_share: u32,
    pub idle_entries: usize,
    pub timing: bool,
    pub fair_by: Option<GroupOf<K>>,
    pub per_group_running: Option<usize>,
}

impl<K, P> Builder<K, P> {
    #[doc(hidden)]
    pub fn into_outline(self) -> Outline<K> {
        let Self { settings, rate } = self;
        let time = Duration::from_nanos;
        Outline {
            capacity: settings.limits.capacity,
            threshold: settings.limits.threshold,
            per_key_limit: settings.limits.per_key,
            backoff: (settings.retries.first, settings.retries.longest),
            backoff_multiplier: settings.retries.multiplier,
            max_attempts: settings.retries.max_attempts,
            respect_backoff: settings.respect_backoff,
            retry_rate: rate,
            debounce: settings.debounce.map(|waits| (time(waits.quiet), time(waits.longest))),
            lane_share: settings.lane_share,
            idle_entries: settings.idle_entries,
            timing: settings.timing,
            fair_by: settings.group_of,
            per_group_running: settings.per_group_running,
        }
    }
}
