//! Which shards this replica may work on, as of this instant.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use tokio::time::Instant;

use crate::hash::stable_hash;

const NOT_HELD: u64 = 0;

/// For each shard, the time until which its Lease allows work.
///
/// A lapse that anybody has seen is final. Whoever saw it may have discarded an event, so a late
/// renewal must not paper over it: the shard has to be taken afresh, which reconciles all of it.
#[derive(Debug)]
pub(crate) struct Holdings {
    origin: Instant,
    /// Nanoseconds after `origin`, or `NOT_HELD`.
    until: Box<[AtomicU64]>,
}

impl Holdings {
    pub(crate) fn new(shards: usize) -> Self {
        let until = (0..shards).map(|_| AtomicU64::new(NOT_HELD)).collect();
        Self { origin: Instant::now(), until }
    }

    pub(crate) fn shards(&self) -> usize {
        self.until.len()
    }

    /// Replicas of different versions must agree on this, so it can never change.
    pub(crate) fn shard_of(&self, key: &str) -> usize {
        match self.shards() {
            1 => 0,
            shards => (stable_hash(key.as_bytes()) % shards as u64) as usize,
        }
    }

    /// Checks the shard's Lease against the monotonic clock.
    pub(crate) fn holds(&self, shard: usize) -> bool {
        let lapse =
            |until| (until != NOT_HELD && self.stamp(Instant::now()) >= until).then_some(NOT_HELD);
        self.until[shard].fetch_update(SeqCst, SeqCst, lapse).is_err_and(|until| until != NOT_HELD)
    }

    pub(crate) fn held(&self) -> impl Iterator<Item = usize> {
        (0..self.shards()).filter(|&shard| self.holds(shard))
    }

    pub(super) fn begin(&self, shard: usize, until: Instant) {
        self.until[shard].store(self.stamp(until), SeqCst);
    }

    /// False if the shard has been seen to lapse.
    #[must_use]
    pub(super) fn extend(&self, shard: usize, until: Instant) -> bool {
        let extend = |old| (old != NOT_HELD).then_some(self.stamp(until));
        self.until[shard].fetch_update(SeqCst, SeqCst, extend).is_ok()
    }

    pub(super) fn end(&self, shard: usize) {
        self.until[shard].store(NOT_HELD, SeqCst);
    }

    fn stamp(&self, time: Instant) -> u64 {
        time.duration_since(self.origin).as_nanos() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn a_shard_lapses_by_the_clock_alone_and_a_late_renewal_does_not_revive_it() {
        let holdings = Holdings::new(2);
        holdings.begin(1, Instant::now() + SECOND);
        assert!(holdings.extend(1, Instant::now() + 2 * SECOND));
        tokio::time::advance(SECOND).await;
        assert_eq!(holdings.held().collect::<Vec<_>>(), [1]);
        tokio::time::advance(SECOND).await;
        assert!(!holdings.holds(1));
        assert!(!holdings.extend(1, Instant::now() + SECOND));
        assert!(!holdings.holds(1));
    }

    #[test]
    fn the_shard_of_a_key_never_changes_between_versions() {
        let holdings = Holdings::new(256);
        assert_eq!(
            ["shop/web", "shop/web-1", "node"].map(|key| holdings.shard_of(key)),
            [237, 40, 218]
        );
    }

    #[test]
    fn keys_that_differ_only_in_a_number_spread_evenly() {
        let holdings = Holdings::new(16);
        let mut sizes = [0; 16];
        (0..16_000).for_each(|n| sizes[holdings.shard_of(&format!("shop/web-{n}"))] += 1);
        assert!(sizes.iter().all(|size| (880..1120).contains(size)), "{sizes:?}");
    }
}
