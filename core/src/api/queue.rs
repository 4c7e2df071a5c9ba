//! The queue's handle.

use std::fmt;
use std::future::poll_fn;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use super::builder::Settings;
use super::wait::{Waiting, block_for};
use crate::raw::{Core, Handles, Running};
use crate::sync::{MODEL, thread};
use crate::{Added, AsKey, Builder, Leftover, Offer, Work, WorkStream};

/// How often a worker that finds nothing looks again before it sleeps. Most gaps in a busy queue are short.
const LOOKS: usize = 4;
/// The pause between looks, of a few microseconds. Each look takes the lane's cache line from the
/// producers, so they get on faster if a few items gather.
const SPINS: usize = 128;
const NEARLY_DUE: Duration = Duration::from_millis(1);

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
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    /// Starts from the default settings.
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
    #[inline(always)]
    pub fn add(&self, key: impl AsKey<K>) -> Added<P> {
        self.offer(key).add()
    }

    /// Like [`Self::add`], with a payload that replaces the pending one.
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
    pub fn add_after(&self, key: impl AsKey<K>, delay: Duration) -> Added<P> {
        self.offer(key).add_after(delay)
    }

    /// [Adds](Self::add) each key, and returns those that were not accepted.
    pub fn add_many<Q: AsKey<K> + Copy>(&self, keys: impl IntoIterator<Item = Q>) -> Vec<Q> {
        keys.into_iter().filter(|&key| !self.add(key).is_accepted()).collect()
    }

    /// Starts an add with options.
    #[inline(always)]
    pub fn offer<Q: AsKey<K>>(&self, key: Q) -> Offer<'_, K, P, Q> {
        Offer::new(&self.core, key)
    }

    /// Cancels the key's timer. Returns whether one was set, which will then not fire.
    pub fn cancel_timer(&self, key: impl AsKey<K>) -> bool {
        self.core.cancel_timer(&key)
    }

    /// Sets the key's count of attempts to zero, that of its running work too. A backoff that has begun runs on.
    pub fn forget(&self, key: impl AsKey<K>) {
        self.core.reset_attempts(&key);
    }

    /// Drops the key's pending items, and returns their number. That ends their backoff or debounce, and
    /// resets the key's attempts unless it is running. Its timer and its running work stay.
    ///
    /// It waits while another thread is in the middle of a call on the same key. The key stays in memory
    /// until a worker passes the place that it had in its lane.
    pub fn remove(&self, key: impl AsKey<K>) -> usize {
        self.core.remove(&key)
    }
}

/// # Taking
impl<K, P> Queue<K, P> {
    /// The next ready item, if there is one.
    #[inline(always)]
    pub fn try_get(&self) -> Option<Work<K, P>> {
        Some(self.work(self.core.take()?))
    }

    #[inline(always)]
    pub(crate) fn work(&self, running: Running<K, P>) -> Work<K, P> {
        Work::new(running, &self.core)
    }

    /// Up to `most` ready items, each of a different key.
    pub fn try_get_many(&self, most: usize) -> Vec<Work<K, P>> {
        std::iter::from_fn(|| self.try_get()).take(most).collect()
    }

    /// The next item, blocking until there is one. `None` once the queue is shut down and empty.
    #[inline(always)]
    pub fn get(&self) -> Option<Work<K, P>> {
        let running = match self.core.take() {
            None => self.wait_for_work(None)?,
            Some(running) => running,
        };
        Some(self.work(running))
    }

    /// Like [`Self::get`], but `None` also after `timeout` of real time.
    pub fn get_timeout(&self, timeout: Duration) -> Option<Work<K, P>> {
        self.try_get().or_else(|| Some(self.work(self.wait_for_work(Some(timeout))?)))
    }

    #[inline(never)]
    fn wait_for_work(&self, timeout: Option<Duration>) -> Option<Running<K, P>> {
        // On a busy machine each yield can cost a time slice, which neither a timeout nor a timer that
        // is nearly due can spare.
        let lingers = !MODEL && timeout.is_none() && !self.core.is_due_within(NEARLY_DUE);
        for _ in 0..if lingers { LOOKS } else { 0 } {
            thread::yield_now();
            (0..SPINS).for_each(|_| std::hint::spin_loop());
            if let Some(running) = self.core.take() {
                return Some(running);
            }
        }
        let mut waiting = Waiting::new(&self.core.workers);
        block_for(timeout, |waker| waiting.poll(waker, |woken| self.core.next(woken)))?
    }

    /// The next item, on any executor. `None` once the queue is shut down and empty.
    ///
    /// While work is ready it returns at once, so a loop that never awaits anything else should yield
    /// to its executor now and then.
    ///
    /// # Cancel safety
    /// No item is taken until the future is ready, and dropping it passes its wake-up on.
    pub async fn recv(&self) -> Option<Work<K, P>> {
        let mut waiting = Waiting::new(&self.core.workers);
        let next = poll_fn(|context| waiting.poll(context.waker(), |woken| self.core.next(woken)));
        Some(self.work(next.await?))
    }

    /// What repeated calls of [`Self::recv`] give.
    pub fn stream(&self) -> WorkStream<K, P> {
        WorkStream::new(self.clone())
    }
}

/// # Ending
impl<K, P> Queue<K, P> {
    /// Refuses further adds, drops the timers and ends every backoff. The backlog is still handed out.
    pub fn shutdown(&self) {
        self.core.shutdown();
    }

    /// Whether the queue is shut down.
    pub fn is_shut_down(&self) -> bool {
        self.core.is_shut()
    }

    /// Shuts down, and blocks until the workers have finished the backlog. False if `timeout` came first.
    pub fn drain(&self, timeout: Option<Duration>) -> bool {
        self.shutdown();
        self.wait_idle(timeout)
    }

    /// Shuts down, and waits until the workers have finished the backlog.
    ///
    /// # Cancel safety
    /// The first poll shuts the queue down. Dropping the future only ends the wait.
    pub async fn drain_async(&self) {
        self.shutdown();
        self.idle().await;
    }

    /// Blocks until nothing is pending or running, timers aside. False if `timeout` came first.
    pub fn wait_idle(&self, timeout: Option<Duration>) -> bool {
        let mut waiting = Waiting::new(&self.core.drainers);
        block_for(timeout, |waker| {
            waiting.poll(waker, |_| self.core.watch_for_idle().then_some(()))
        })
        .is_some()
    }

    /// Waits until nothing is pending or running, timers aside.
    ///
    /// # Cancel safety
    /// Dropping the future only ends the wait.
    pub async fn idle(&self) {
        let mut waiting = Waiting::new(&self.core.drainers);
        poll_fn(|context| {
            waiting.poll(context.waker(), |_| self.core.watch_for_idle().then_some(()))
        })
        .await;
    }

    /// Shuts down, and returns the pending items instead of running them: each key's in order.
    ///
    /// It waits for calls that other threads have begun, but not for running work.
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
