//! The queue's handle.

use std::fmt;
use std::future::poll_fn;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use super::builder::Settings;
use super::wait::{Waiting, block_for};
use crate::raw::{Core, Handles};
use crate::{Added, AsKey, Builder, Leftover, Offer};

/// A work queue with keys `K` and payloads `P`. Clones are handles to the same queue.
///
/// The [crate's front page](crate) has the contract. Adding, taking and finishing are lock-free. The
/// calls that look inside or empty the queue say where they wait.
pub struct Queue<K, P = ()> {
    core: Arc<Core<K, P>>,
    handles: Arc<Handles<K, P>>,
}

impl<K: Hash + Eq + Send + Sync + 'static, P: Send + 'static> Queue<K, P> {
    /// An unbounded queue with the default settings.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.is_empty());
    /// ```
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    /// Starts from the default settings.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(1000).max_attempts(5).build()?;
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn builder() -> Builder<K, P> {
        Builder::new()
    }

    pub(crate) fn with(settings: Settings<K, P>) -> Self {
        let core = Core::new(settings);
        Self { handles: Arc::new(Handles(core.clone())), core }
    }
}

/// # Adding
impl<K, P> Queue<K, P> {
    /// Makes sure that `key` runs: it joins the key's pending coalescing item, or makes one.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// assert_eq!(queue.add("a"), keyq::Added::Queued { event_id: 0 });
    /// assert_eq!(queue.add("a"), keyq::Added::Coalesced);
    /// ```
    #[inline(always)]
    pub fn add(&self, key: impl AsKey<K>) -> Added<P> {
        self.offer(key).add()
    }

    /// Like [`Self::add`], with a payload that replaces the pending one.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_with("a", 1).is_accepted());
    /// assert!(queue.add_with("a", 2).is_accepted());
    /// assert_eq!(queue.try_get().unwrap().finish(), Some(2));
    /// ```
    #[inline(always)]
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add_with(&self, key: impl AsKey<K>, payload: P) -> Added<P> {
        self.offer(key).payload(payload).add()
    }

    /// Adds an item of its own, which runs after the key's earlier items.
    ///
    /// A full queue gives the payload back, so the compiler objects if the answer is ignored:
    ///
    /// ```compile_fail
    /// #![deny(unused_must_use)]
    /// keyq::Queue::<String, u32>::new().add_event("a", 7);
    /// ```
    #[inline(always)]
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add_event(&self, key: impl AsKey<K>, payload: P) -> Added<P> {
        self.offer(key).payload(payload).event().add()
    }

    /// Adds `key` after `delay`. A key has one timer, and the earliest time wins.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = keyq::ManualClock::new();
    /// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
    /// queue.add_after("a", Duration::from_secs(60));
    /// queue.add_after("a", Duration::from_secs(5));
    /// clock.advance(Duration::from_secs(5));
    /// assert_eq!((queue.len(), queue.stats().timers), (1, 0));
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn add_after(&self, key: impl AsKey<K>, delay: Duration) -> Added<P> {
        self.offer(key).add_after(delay)
    }

    /// [Adds](Self::add) each key, and returns those that were not accepted.
    ///
    /// It is much faster than single adds where the keys are many. For that it reads up to 32 keys ahead,
    /// as far as the iterator's `size_hint` vouches for them. So collect a filtered iterator first.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(2).build()?;
    /// assert_eq!(queue.add_many(["a", "b", "a", "c"]), ["c"]);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn add_many<Q: AsKey<K>>(&self, keys: impl IntoIterator<Item = Q>) -> Vec<Q> {
        self.core.add_many(keys)
    }

    /// [Adds each event](Self::add_event), and returns those that were not accepted. It reads ahead as
    /// [`Self::add_many`] does.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::builder().capacity(2).build()?;
    /// assert_eq!(queue.add_events([("a", 1), ("a", 2), ("b", 3)]), [("b", 3)]);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn add_events<Q: AsKey<K>>(&self, events: impl IntoIterator<Item = (Q, P)>) -> Vec<(Q, P)> {
        self.core.add_events(events)
    }

    /// Starts an add with options.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.offer("a").payload(7).priority(keyq::Priority::High).add().is_accepted());
    /// ```
    #[inline(always)]
    pub fn offer<Q: AsKey<K>>(&self, key: Q) -> Offer<'_, K, P, Q> {
        Offer::new(&self.core, key)
    }

    /// Cancels the key's timer. Returns whether one was set, which will then not fire.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_after("a", std::time::Duration::from_secs(3600));
    /// assert!(queue.cancel_timer("a"));
    /// assert!(!queue.cancel_timer("a"));
    /// ```
    pub fn cancel_timer(&self, key: impl AsKey<K>) -> bool {
        self.core.cancel_timer(&key)
    }

    /// Sets the key's count of attempts to zero, that of its running work too. A backoff that has begun runs on.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.try_get().unwrap().retry();
    /// queue.forget("a");
    /// assert_eq!(queue.state("a").attempts, 0);
    /// ```
    pub fn forget(&self, key: impl AsKey<K>) {
        self.core.reset_attempts(&key);
    }

    /// Drops the key's pending items, and returns their number. That ends their backoff, deferral or debounce, and
    /// resets the key's attempts unless it is running. Its timer and its running work stay.
    ///
    /// It waits while another thread is in the middle of a call on the same key.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_events([("a", 1), ("a", 2)]).is_empty());
    /// assert_eq!(queue.remove("a"), 2);
    /// ```
    pub fn remove(&self, key: impl AsKey<K>) -> usize {
        self.core.remove(&key)
    }
}

/// # Ending
impl<K, P> Queue<K, P> {
    /// Refuses further adds, drops the timers and ends every backoff. The backlog is still handed out.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.shutdown();
    /// assert!(queue.is_shut_down() && !queue.add("b").is_accepted());
    /// queue.get().unwrap().done();
    /// assert!(queue.get().is_none());
    /// ```
    pub fn shutdown(&self) {
        self.core.shutdown();
    }

    /// Whether the queue is shut down.
    pub fn is_shut_down(&self) -> bool {
        self.core.is_shut()
    }

    /// Shuts down, and blocks until the workers have finished the backlog. False if `timeout` came first.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// std::thread::scope(|scope| {
    ///     scope.spawn(|| queue.get().unwrap().done());
    ///     assert!(queue.drain(None));
    /// });
    /// ```
    pub fn drain(&self, timeout: Option<Duration>) -> bool {
        self.shutdown();
        self.wait_idle(timeout)
    }

    /// Shuts down, and waits until the workers have finished the backlog.
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let worker = async { queue.recv().await.unwrap().done() };
    /// futures::future::join(queue.drain_async(), worker).await;
    /// assert!(queue.is_shut_down() && queue.is_empty());
    /// # });
    /// ```
    ///
    /// # Cancel safety
    /// The first poll shuts the queue down. Dropping the future only ends the wait.
    pub async fn drain_async(&self) {
        self.shutdown();
        self.idle().await;
    }

    /// Blocks until nothing is pending or running, timers aside. False if `timeout` came first.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// assert!(!queue.wait_idle(Some(Duration::ZERO)));
    /// queue.try_get().unwrap().done();
    /// assert!(queue.wait_idle(None));
    /// ```
    pub fn wait_idle(&self, timeout: Option<Duration>) -> bool {
        let mut waiting = Waiting::new(&self.core.drainers, &self.core.collector);
        block_for(timeout, |waker| waiting.until(waker, || self.core.watch_for_idle())).is_some()
    }

    /// Waits until nothing is pending or running, timers aside.
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// let worker = async { queue.recv().await.unwrap().done() };
    /// futures::future::join(queue.idle(), worker).await;
    /// assert!(queue.add("b").is_accepted());
    /// # });
    /// ```
    ///
    /// # Cancel safety
    /// Dropping the future only ends the wait.
    pub async fn idle(&self) {
        let mut waiting = Waiting::new(&self.core.drainers, &self.core.collector);
        poll_fn(|context| waiting.until(context.waker(), || self.core.watch_for_idle())).await;
    }

    /// Shuts down, and returns the pending items instead of running them: each key's in order.
    ///
    /// It waits for calls that other threads have begun, but not for running work.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_event("a", 7).is_accepted());
    /// let left = queue.stop();
    /// assert_eq!((left[0].key.as_str(), left[0].payload), ("a", Some(7)));
    /// ```
    pub fn stop(&self) -> Vec<Leftover<K, P>>
    where
        K: Clone,
    {
        self.core.stop()
    }

    #[inline(always)]
    pub(crate) fn core(&self) -> &Core<K, P> {
        &self.core
    }
}

impl<K, P> Clone for Queue<K, P> {
    fn clone(&self) -> Self {
        Self { core: self.core.clone(), handles: self.handles.clone() }
    }
}

impl<K: Hash + Eq + Send + Sync + 'static, P: Send + 'static> Default for Queue<K, P> {
    fn default() -> Self {
        Self::new()
    }
}

// A panic in user code leaves the queue whole.
impl<K, P> UnwindSafe for Queue<K, P> {}
impl<K, P> RefUnwindSafe for Queue<K, P> {}

impl<K, P> fmt::Debug for Queue<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("len", &self.len())
            .field("shut_down", &self.is_shut_down())
            .finish_non_exhaustive()
    }
}
