//! How long items wait and run, for a queue that was built with timing on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::Queue;

/// The buckets end at 10 ns, 100 ns and so on up to 1000 s, as those of Kubernetes' work queues do.
const BUCKETS: usize = 12;
const STRIPES: usize = 8;

/// Durations, counted in buckets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Histogram {
    /// For each upper bound, lowest first, how many durations were no longer.
    pub buckets: Vec<(Duration, u64)>,
    /// How many durations there were.
    pub count: u64,
    /// Their sum.
    pub sum: Duration,
}

/// Waiting and running times, from [`Queue::timing`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// From an item's add or retry to its start, a backoff or debounce included.
    pub wait: Histogram,
    /// From an item's start to its verdict.
    pub work: Histogram,
    /// The time that all running work has taken so far.
    pub unfinished: Duration,
    /// The time that the longest of it has taken.
    pub longest_running: Duration,
    /// The age of the oldest pending item.
    pub oldest_pending: Duration,
}

#[derive(Default)]
struct Tally {
    /// The sum, in whole seconds and the nanoseconds beyond them: nanoseconds alone would overflow.
    seconds: AtomicU64,
    nanos: AtomicU64,
    /// The last bucket has no upper bound.
    buckets: [AtomicU64; BUCKETS + 1],
}

impl Tally {
    fn record(&self, nanos: u64) {
        let bucket = nanos.saturating_sub(1).checked_ilog10().unwrap_or(0) as usize;
        self.buckets[bucket.min(BUCKETS)].fetch_add(1, Relaxed);
        let spent = Duration::from_nanos(nanos);
        self.nanos.fetch_add(spent.subsec_nanos().into(), Relaxed);
        if spent.as_secs() != 0 {
            self.seconds.fetch_add(spent.as_secs(), Relaxed);
        }
    }
}

#[derive(Default)]
pub(crate) struct Stopwatch {
    wait: [CachePadded<Tally>; STRIPES],
    work: [CachePadded<Tally>; STRIPES],
}

impl Stopwatch {
    pub(crate) fn waited(&self, nanos: u64, participant: usize) {
        self.wait[participant % STRIPES].record(nanos);
    }

    pub(crate) fn worked(&self, nanos: u64, participant: usize) {
        self.work[participant % STRIPES].record(nanos);
    }
}

fn histogram(stripes: &[CachePadded<Tally>]) -> Histogram {
    let mut histogram = Histogram::default();
    for bucket in 0..=BUCKETS {
        histogram.count +=
            stripes.iter().map(|tally| tally.buckets[bucket].load(Relaxed)).sum::<u64>();
        if bucket < BUCKETS {
            let bound = Duration::from_nanos(10u64.pow(bucket as u32 + 1));
            histogram.buckets.push((bound, histogram.count));
        }
    }
    for tally in stripes {
        let seconds = Duration::from_secs(tally.seconds.load(Relaxed));
        let nanos = Duration::from_nanos(tally.nanos.load(Relaxed));
        histogram.sum = histogram.sum.saturating_add(seconds).saturating_add(nanos);
    }
    histogram
}

impl<K, P> Queue<K, P> {
    /// Waiting and running times, if [`Builder::timing`](crate::Builder::timing) is on.
    ///
    /// It visits every key as [`Self::dump`] does, so call it for a scrape, not for each item.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().timing(true).clock(clock.clone()).build()?;
    /// queue.add("a");
    /// clock.advance(Duration::from_secs(3));
    /// assert_eq!(queue.timing().unwrap().oldest_pending, Duration::from_secs(3));
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn timing(&self) -> Option<Timing> {
        let core = self.core();
        let stopwatch = core.stopwatch.as_ref()?;
        let (wait, work) = (histogram(&stopwatch.wait), histogram(&stopwatch.work));
        let (mut timing, now) = (Timing { wait, work, ..Timing::default() }, core.now());
        core.each_time(|running, since| {
            let age = Duration::from_nanos(now.saturating_sub(since));
            if running {
                timing.unfinished = timing.unfinished.saturating_add(age);
                timing.longest_running = timing.longest_running.max(age);
            } else {
                timing.oldest_pending = timing.oldest_pending.max(age);
            }
        });
        Some(timing)
    }
}
