//! An item that has been handed out.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use crate::Priority;
use crate::raw::{Core, Started};

/// A running item. No other item of its key starts until it has a verdict.
///
/// Dropping it without one, in a panic for instance, is a [`retry`](Self::retry). It can be sent to
/// another thread, held across `.await`, and outlive its queue.
#[must_use = "dropping work without a verdict retries it"]
pub struct Work<K, P = ()> {
    pub(super) started: Started<K, P>,
}

impl<K, P> Work<K, P> {
    /// The key.
    #[inline]
    pub fn key(&self) -> &K {
        self.started.running().key()
    }

    /// The EventID: 0 for coalescing work.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.offer("b").event().add();
    /// assert!(queue.try_get_many(2).iter().map(|work| work.event_id()).eq([0, 1]));
    /// ```
    #[inline]
    pub fn event_id(&self) -> u64 {
        self.started.running().event_id()
    }

    /// The payload. Adds during the run never change it.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_with("a", 1).is_accepted());
    /// let work = queue.try_get().unwrap();
    /// assert!(queue.add_with("a", 2).is_accepted());
    /// assert_eq!(work.payload(), Some(&1));
    /// ```
    #[inline]
    pub fn payload(&self) -> Option<&P> {
        self.started.running().payload()
    }

    /// The failures of this key since it last succeeded, was given up, or was forgotten.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.get().unwrap().retry();
    /// assert_eq!(queue.get().unwrap().attempts(), 1);
    /// ```
    pub fn attempts(&self) -> u32 {
        self.started.running().attempts()
    }

    /// The item's lane, which a retry or a requeue keeps.
    pub fn priority(&self) -> Priority {
        self.started.running().lane()
    }

    /// The [marks](crate::Offer::marks) of every add and timer that made the item or joined it, and of
    /// the events that were gathered.
    pub fn marks(&self) -> u8 {
        self.started.running().marks()
    }

    /// Sets marks for what follows: a retry adds them to the item's own, and a requeue carries only them.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let mut work = queue.get().unwrap();
    /// work.mark(0b100);
    /// work.retry();
    /// assert_eq!(queue.get().unwrap().marks(), 0b100);
    /// ```
    pub fn mark(&mut self, marks: u8) {
        self.started.parts().1.mark(marks);
    }

    /// Takes up to `most` more of this key's pending events into this run, and returns how many it took.
    ///
    /// Each keeps its own EventID and payload, which [`Self::items`] gives, and the verdict is for them all:
    /// a retry or a deferral puts them back in order. It stops at a coalescing item. It takes none that a
    /// debounce or the rate limit holds back, and none while another thread is stalled in a call on this key.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_events([("a", 10), ("a", 20), ("a", 30)]).is_empty());
    /// let mut work = queue.try_get().unwrap();
    /// assert_eq!(work.gather(100), 2);
    /// assert!(work.items().eq([(1, Some(&10)), (2, Some(&20)), (3, Some(&30))]));
    /// work.done();
    /// ```
    pub fn gather(&mut self, most: usize) -> usize {
        let (core, running) = self.started.parts();
        core.gather(running, most)
    }

    /// The EventID and payload of the item, and then of each event that was [gathered](Self::gather).
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = (u64, Option<&P>)> {
        self.started.running().items()
    }

    /// It succeeded.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let work = queue.try_get().unwrap();
    /// queue.add("a");
    /// assert!(queue.try_get().is_none()); // one run of a key at a time
    /// work.done();
    /// assert!(queue.try_get().is_some());
    /// ```
    #[inline(always)]
    pub fn done(self) {
        self.started.end(Core::done);
    }

    /// It succeeded, and the caller keeps the payload. Those of gathered events are dropped.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_event("a", 7).is_accepted());
    /// assert_eq!(queue.try_get().unwrap().finish(), Some(7));
    /// ```
    pub fn finish(self) -> Option<P> {
        self.started.end(Core::finish)
    }

    /// It succeeded, and the key's timer is set to `delay`, unless that is set earlier.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.add("a");
    /// queue.try_get().unwrap().requeue_after(Duration::from_secs(60));
    /// clock.advance(Duration::from_secs(60));
    /// assert_eq!(queue.try_get().unwrap().attempts(), 0);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn requeue_after(self, delay: Duration) {
        self.started.end(|core, running| core.requeue(running, delay));
    }

    /// It failed. It goes back ahead of its key's other items, and waits for a backoff.
    ///
    /// An add that comes after this call ends the wait, unless it respects backoff. Past the cap on
    /// attempts, and after a shutdown, the item goes to
    /// [`Builder::on_give_up`](crate::Builder::on_give_up) instead.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_events([("a", 1), ("a", 2)]).is_empty());
    /// queue.get().unwrap().retry();
    /// assert_eq!(queue.get().unwrap().finish(), Some(1));
    /// ```
    pub fn retry(self) {
        drop(self);
    }

    /// Like [`Self::retry`], but it waits for `delay`, with no jitter and no rate limit.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.add("a");
    /// queue.try_get().unwrap().retry_after(Duration::from_secs(60));
    /// assert!(queue.try_get().is_none());
    /// clock.advance(Duration::from_secs(60));
    /// assert_eq!(queue.try_get().unwrap().attempts(), 1);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn retry_after(self, delay: Duration) {
        self.started.end(|core, running| core.retry(running, Some(delay)));
    }

    /// Not now: the item goes back ahead of its key's others for `delay`, and that is no failure.
    ///
    /// It keeps its payload and its attempts, and no add or timer ends the wait. A shutdown does. As with a
    /// retry, work that is deferred after a shutdown goes to
    /// [`Builder::on_give_up`](crate::Builder::on_give_up).
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.add("a");
    /// queue.try_get().unwrap().defer(Duration::from_secs(1));
    /// queue.add("a");
    /// assert!(queue.try_get().is_none());
    /// clock.advance(Duration::from_secs(1));
    /// assert_eq!(queue.try_get().unwrap().attempts(), 0);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn defer(self, delay: Duration) {
        self.started.end(|core, running| core.defer(running, delay));
    }

    /// It failed for good: it is counted as given up, and the caller keeps the payload. Gathered events go
    /// to [`Builder::on_give_up`](crate::Builder::on_give_up).
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_event("a", 7).is_accepted());
    /// assert_eq!(queue.try_get().unwrap().fail(), Some(7));
    /// assert_eq!(queue.stats().given_up, 1);
    /// ```
    pub fn fail(self) -> Option<P> {
        self.started.end(Core::fail)
    }
}

impl<K: RefUnwindSafe, P: UnwindSafe> UnwindSafe for Work<K, P> {}
impl<K: RefUnwindSafe, P: RefUnwindSafe> RefUnwindSafe for Work<K, P> {}

impl<K: fmt::Debug, P: fmt::Debug> fmt::Debug for Work<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Work")
            .field("key", self.key())
            .field("event_id", &self.event_id())
            .field("payload", &self.payload())
            .field("attempts", &self.attempts())
            .finish_non_exhaustive()
    }
}
