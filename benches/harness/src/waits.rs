//! How long the keys of the quiet namespaces wait in `fair`, from an add until their next run.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

use crate::keys::is_quiet;
use crate::{Outcome, Plan, quantile};

/// One key in this many is timed, which keeps clock reads out of the cost.
const SAMPLE: u32 = 64;

const NOT_WAITING: u64 = 0;

pub struct Waits {
    epoch: Instant,
    /// For each timed key, the time of the oldest add that no run has followed.
    since: Vec<AtomicU64>,
    waits: Vec<AtomicU64>,
    count: AtomicUsize,
}

impl Waits {
    pub fn new(plan: &Plan) -> Self {
        let zeroes = |count| (0..count).map(|_| AtomicU64::new(NOT_WAITING)).collect();
        Self {
            epoch: Instant::now(),
            since: zeroes(plan.keys.div_ceil(SAMPLE as usize)),
            waits: zeroes(plan.order.iter().filter_map(|index| Self::slot(*index)).count()),
            count: AtomicUsize::new(0),
        }
    }

    #[inline]
    fn slot(index: u32) -> Option<usize> {
        (index.is_multiple_of(SAMPLE) && is_quiet(index)).then_some((index / SAMPLE) as usize)
    }

    fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64 + 1
    }

    #[inline]
    pub fn before_add(&self, index: u32) {
        if let Some(slot) = Self::slot(index) {
            let _ = self.since[slot].compare_exchange(NOT_WAITING, self.now(), Relaxed, Relaxed);
        }
    }

    #[inline]
    pub fn during_run(&self, index: u32) {
        if let Some(slot) = Self::slot(index)
            && let since = self.since[slot].swap(NOT_WAITING, Relaxed)
            && since != NOT_WAITING
        {
            let wait = self.now().saturating_sub(since);
            self.waits[self.count.fetch_add(1, Relaxed)].store(wait, Relaxed);
        }
    }

    pub fn figures(self) -> Outcome {
        let recorded = self.waits.into_iter().take(self.count.into_inner());
        let mut waits: Vec<u64> = recorded.map(AtomicU64::into_inner).collect();
        if waits.is_empty() {
            return Err("too few keys to time a quiet namespace".into());
        }
        Ok(vec![
            ("quiet-p50-ns", quantile(&mut waits, 0.5)),
            ("quiet-p99-ns", quantile(&mut waits, 0.99)),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_quiet_key_is_timed_and_once_for_adds_that_coalesce() {
        let waits = Waits::new(&Plan::new("fair", 0.01).unwrap());
        for index in [0, 64, 64] {
            waits.before_add(index);
        }
        for index in [0, 64, 64] {
            waits.during_run(index);
        }
        assert_eq!(waits.count.into_inner(), 1);
    }
}
