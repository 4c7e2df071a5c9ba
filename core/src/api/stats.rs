//! Seeing inside the queue.

use std::time::Duration;

use crate::parts::counters::Count;
use crate::{AsKey, Priority, Queue};

/// The queue's counters, from [`Queue::stats`]. They are exact while no call is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
#[non_exhaustive]
pub struct Stats {
    /// Pending items, backing off or not.
    pub pending: usize,
    /// Pending items in the order of [`Priority::ALL`]: high, normal, low.
    pub pending_by_lane: [usize; 3],
    /// Work that has no verdict yet.
    pub running: usize,
    /// Timers that are set.
    pub timers: usize,
    /// Keys that wait for a backoff.
    pub backing_off: usize,
    /// Keys whose first item is [deferred](crate::Work::defer).
    pub deferred: usize,
    /// Groups that have [as many runs as they may](crate::Builder::per_group_running).
    pub capped_groups: usize,
    /// Capacity slots in use: see [`Queue::depth`].
    pub slots: usize,
    /// Keys that the queue holds in memory, the cached idle ones included.
    pub entries: usize,
    /// Adds and fired timers that made an item.
    pub adds: u64,
    /// Adds and fired timers that joined an item.
    pub coalesced: u64,
    /// Adds that got no slot.
    pub refused: u64,
    /// Items that were put back after a failure.
    pub retries: u64,
    /// Items that failed for good.
    pub given_up: u64,
    /// Timers that a shutdown dropped.
    pub timers_dropped: u64,
}

/// Where one key stands, from [`Queue::state`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
#[non_exhaustive]
pub struct KeyState {
    /// Its pending items.
    pub pending: usize,
    /// Whether one of its items is running.
    pub running: bool,
    /// Whether it waits for a backoff.
    pub backing_off: bool,
    /// Whether its first item is [deferred](crate::Work::defer).
    pub deferred: bool,
    /// Whether it has pending items, and its group has as many runs as it may.
    pub capped: bool,
    /// The time until its timer fires.
    pub timer: Option<Duration>,
    /// Its failures since it last succeeded.
    pub attempts: u32,
}

/// The identity of a pending item, from [`Queue::dump`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
#[non_exhaustive]
pub struct Pending<K> {
    /// Its key.
    pub key: K,
    /// Its EventID: 0 for a coalescing item.
    pub event_id: u64,
    /// Its lane.
    pub priority: Priority,
    /// Whether it is [deferred](crate::Work::defer), or stands behind an item that is.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub deferred: bool,
    /// Whether its group has as many runs as it may.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub capped: bool,
}

/// An item that never ran, from [`Queue::stop`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leftover<K, P = ()> {
    /// Its key.
    pub key: K,
    /// Its EventID: 0 for a coalescing item.
    pub event_id: u64,
    /// Its payload.
    pub payload: Option<P>,
}

/// # Seeing inside
impl<K, P> Queue<K, P> {
    fn level(&self, rises: &[Count], falls: &[Count]) -> usize {
        self.core().collector.level(rises, falls)
    }

    /// The pending items, backing off or not. Running work and timers don't count.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "b"]);
    /// let _running = queue.try_get();
    /// assert_eq!(queue.len(), 1);
    /// ```
    pub fn len(&self) -> usize {
        self.level(&Count::MADE, &Count::GONE)
    }

    /// Whether no item is pending.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The capacity slots in use. It is 0 in a queue with no capacity and no limit per key.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(10).build()?;
    /// queue.add("a");
    /// queue.offer("b").force().add();
    /// assert_eq!((queue.len(), queue.depth()), (2, 1));
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn depth(&self) -> usize {
        self.core().depth()
    }

    /// A snapshot of the counters. Its cost does not depend on what is pending.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "a", "b"]);
    /// let stats = queue.stats();
    /// assert_eq!((stats.pending, stats.coalesced), (2, 1));
    /// ```
    pub fn stats(&self) -> Stats {
        let total = |count| self.core().collector.sum(&[count]);
        let in_lane =
            |lane| self.level(&[Count::MADE[lane as usize]], &[Count::GONE[lane as usize]]);
        Stats {
            pending: self.len(),
            pending_by_lane: Priority::ALL.map(in_lane),
            running: self.level(&[Count::Started], &[Count::Finished]),
            timers: self.level(&[Count::TimersSet], &[Count::TimersEnded]),
            backing_off: self.level(&[Count::BackoffsBegun], &[Count::BackoffsEnded]),
            deferred: self.level(&[Count::DeferralsBegun], &[Count::DeferralsEnded]),
            capped_groups: self.level(&[Count::CapsReached], &[Count::CapsLeft]),
            slots: self.depth(),
            entries: self.core().entries(),
            adds: total(Count::Adds),
            coalesced: total(Count::Coalesced),
            refused: total(Count::Refused),
            retries: total(Count::Retries),
            given_up: total(Count::GivenUp),
            timers_dropped: total(Count::TimersDropped),
        }
    }

    /// Where `key` stands. It waits while another thread is in the middle of a call on that key.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let _work = queue.try_get();
    /// assert!(queue.state("a").running && !queue.state("b").running);
    /// ```
    pub fn state(&self, key: impl AsKey<K>) -> KeyState {
        self.core().state_of(&key)
    }

    /// A copy of the payload of the running item with this identity, or else of the pending one.
    ///
    /// It waits as [`Self::state`] does, and takes time in the number of the key's items.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_with("a", 7).is_accepted());
    /// assert_eq!(queue.payload("a", 0), Some(7));
    /// ```
    pub fn payload(&self, key: impl AsKey<K>, event_id: u64) -> Option<P>
    where
        P: Clone + Sync,
    {
        self.core().payload_of(&key, event_id)
    }

    /// The pending items: each key's in order, the keys in no order.
    ///
    /// It visits one key at a time while the queue goes on, and waits at each as [`Self::state`] does.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_events([("a", 7), ("a", 8)]).is_empty());
    /// assert!(queue.dump().iter().map(|item| item.event_id).eq([1, 2]));
    /// ```
    pub fn dump(&self) -> Vec<Pending<K>>
    where
        K: Clone,
    {
        self.core().dump()
    }
}
