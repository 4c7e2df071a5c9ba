//! An add with options.

use std::fmt;
use std::future::poll_fn;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::wait::block_on;
use crate::raw::{Core, Options, Producer};
use crate::{Added, AsKey, Pressure, Priority};

/// An add that has not happened yet, from [`Queue::offer`](crate::Queue::offer). Options combine freely.
///
/// ```
/// use keyq::{Priority, Queue};
///
/// let queue: Queue<String, u32> = Queue::new();
/// queue.add("ns/a");
/// let _ = queue.offer("ns/b").payload(7).event().priority(Priority::High).add();
/// assert_eq!(queue.try_get().unwrap().key(), "ns/b");
/// ```
#[must_use = "an offer does nothing until it is added"]
pub struct Offer<'a, K, P, Q, J = fn(Pressure) -> bool> {
    core: &'a Core<K, P>,
    key: Q,
    payload: Option<P>,
    options: Options,
    judge: J,
}

impl<'a, K, P, Q> Offer<'a, K, P, Q> {
    #[inline(always)]
    pub(crate) fn new(core: &'a Core<K, P>, key: Q) -> Self {
        let judge = |pressure: Pressure| !pressure.at_limit;
        Self { core, key, payload: None, options: Options::default(), judge }
    }
}

impl<'a, K, P, Q: AsKey<K>, J: FnMut(Pressure) -> bool> Offer<'a, K, P, Q, J> {
    /// Gives the item a payload. It replaces that of a pending item which this add joins.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.offer("a").payload(7).add().is_accepted());
    /// assert_eq!(queue.try_get().unwrap().payload(), Some(&7));
    /// ```
    #[inline(always)]
    pub fn payload(self, payload: P) -> Self {
        Self { payload: Some(payload), ..self }
    }

    /// Makes it an item of its own, with a new EventID.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.offer("a").event().add();
    /// queue.offer("a").event().add();
    /// assert_eq!(queue.len(), 2);
    /// ```
    #[inline(always)]
    pub fn event(mut self) -> Self {
        self.options.event = true;
        self
    }

    /// Chooses the lane. An add never lowers the lane of an item that it joins.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("routine");
    /// queue.offer("urgent").priority(keyq::Priority::High).add();
    /// assert_eq!(queue.try_get().unwrap().key(), "urgent");
    /// ```
    pub fn priority(mut self, priority: Priority) -> Self {
        self.options.lane = priority;
        self
    }

    /// Sets bits whose meaning is the caller's. Unlike payloads, they accumulate when adds and timers
    /// join an item. [`Work::marks`](crate::Work::marks) reads them.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.offer("a").marks(0b01).add();
    /// queue.offer("a").marks(0b10).add();
    /// assert_eq!(queue.try_get().unwrap().marks(), 0b11);
    /// ```
    pub fn marks(mut self, marks: u8) -> Self {
        self.options.marks |= marks;
        self
    }

    /// Takes no capacity slot, and so is never refused.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(1).build()?;
    /// queue.add("a");
    /// assert!(!queue.add("b").is_accepted());
    /// assert!(queue.offer("b").force().add().is_accepted());
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn force(mut self) -> Self {
        self.options.force = true;
        self
    }

    /// Lets a backoff of this key run its course.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.try_get().unwrap().retry_after(std::time::Duration::from_secs(3600));
    /// queue.offer("a").respect_backoff().add();
    /// assert!(queue.try_get().is_none());
    /// ```
    pub fn respect_backoff(mut self) -> Self {
        self.options.respects_backoff = true;
        self
    }

    /// Also cancels the backoff that has yet to begin: if the key is running now and that run fails, it is
    /// retried at once. So an add that brings news works the same just before the failure as just after.
    ///
    /// It does nothing for a timer, or where the offer or the queue respects backoff.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let work = queue.try_get().unwrap();
    /// queue.offer("a").skip_backoff().add();
    /// work.retry_after(std::time::Duration::from_secs(3600));
    /// assert!(queue.try_get().is_some());
    /// ```
    pub fn skip_backoff(mut self) -> Self {
        self.options.skips_backoff = true;
        self
    }

    /// If the key has nothing pending, spends a token of [`Builder::retry_rate`](crate::Builder::retry_rate)
    /// and holds the item back until that token is due. Otherwise it spends nothing.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().retry_rate(0.001, 1).build()?;
    /// queue.offer("a").rate_limited().add();
    /// queue.offer("b").rate_limited().add();
    /// assert_eq!(queue.try_get_many(2).len(), 1);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn rate_limited(mut self) -> Self {
        self.options.rate_limited = true;
        self
    }

    /// Decides whether a new item may have a slot. `judge` is asked only from the threshold or a limit
    /// on, and true admits the item even past the limit. Without it, an add is refused at the limit.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(100).threshold(1).build()?;
    /// queue.add("a");
    /// assert!(!queue.offer("routine").admit(|_| false).add().is_accepted());
    /// assert!(queue.offer("urgent").admit(|pressure| !pressure.at_limit).add().is_accepted());
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn admit<F: FnMut(Pressure) -> bool>(self, judge: F) -> Offer<'a, K, P, Q, F> {
        let Self { core, key, payload, options, .. } = self;
        Offer { core, key, payload, options, judge }
    }

    /// Adds it now, or is refused.
    #[inline(always)]
    #[allow(clippy::should_implement_trait, reason = "it adds to a queue, not to a number")]
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add(self) -> Added<P> {
        // Taken apart, the offer never has to exist in memory.
        let Self { core, key, payload, options, mut judge } = self;
        core.add(&key, options, payload, &mut judge)
    }

    /// Adds it, blocking the thread until there is a slot or the queue is shut down.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(1).build()?;
    /// queue.add("a");
    /// std::thread::scope(|scope| {
    ///     scope.spawn(|| queue.get().unwrap().done());
    ///     assert!(queue.offer("b").add_blocking().is_accepted());
    /// });
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add_blocking(mut self) -> Added<P> {
        let mut producer = Producer::new(self.core);
        block_on(|waker| self.poll(&mut producer, waker))
    }

    /// Adds it, waiting until there is a slot or the queue is shut down.
    ///
    /// Producers that wait are served in their order of arrival. One that could join a coalescing item of
    /// its key does so as soon as there is one.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(1).build()?;
    /// # futures::executor::block_on(async {
    /// queue.add("a");
    /// let worker = async { queue.recv().await.unwrap().done() };
    /// let (added, ()) = futures::future::join(queue.offer("b").add_async(), worker).await;
    /// assert!(added.is_accepted());
    /// # });
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    ///
    /// # Cancel safety
    /// If the future is dropped before it is ready, nothing was added and the payload is dropped. A
    /// wake-up that was meant for it goes to another producer.
    #[must_use = "an add that is not accepted gives its payload back"]
    pub async fn add_async(mut self) -> Added<P> {
        let mut producer = Producer::new(self.core);
        poll_fn(|context| self.poll(&mut producer, context.waker())).await
    }

    fn poll(&mut self, producer: &mut Producer<'_, K, P>, waker: &Waker) -> Poll<Added<P>> {
        producer.poll(waker, (&self.key, self.options), &mut self.payload, &mut self.judge)
    }

    /// Sets the key's one timer to fire after `delay`, unless it is set to fire earlier.
    ///
    /// A timer fires as a coalescing add with this offer's lane and marks. It carries no payload and
    /// is no event, so an offer with either is refused and gets its payload back.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.offer("a").priority(keyq::Priority::Low).add_after(Duration::from_secs(5));
    /// clock.advance(Duration::from_secs(5));
    /// assert_eq!(queue.try_get().unwrap().priority(), keyq::Priority::Low);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add_after(self, delay: Duration) -> Added<P> {
        self.set_timer(delay, false)
    }

    /// Like [`Self::add_after`], but replaces the time and the lane of a timer that is set.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.add_after("a", Duration::from_secs(5));
    /// queue.offer("a").move_timer(Duration::from_secs(60));
    /// assert_eq!(queue.state("a").timer, Some(Duration::from_secs(60)));
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn move_timer(self, delay: Duration) -> Added<P> {
        self.set_timer(delay, true)
    }

    fn set_timer(self, delay: Duration, replace: bool) -> Added<P> {
        if self.payload.is_some() || self.options.event {
            return Added::Refused(self.payload);
        }
        self.core.set_timer(&self.key, self.options, delay, replace)
    }
}

impl<K, P, Q, J> fmt::Debug for Offer<'_, K, P, Q, J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offer").field("priority", &self.options.lane).finish_non_exhaustive()
    }
}
