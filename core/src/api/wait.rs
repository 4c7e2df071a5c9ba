//! Sleeping, for threads and tasks alike: a thread is a task whose waker unparks it.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use crate::parts::epoch::Collector;
use crate::parts::waiters::{Place, Waiters};
use crate::sync::{thread, thread_local};
use crate::{Queue, Work};

/// One sleeper among `Waiters`. Dropping it passes its wake-up on.
pub(crate) struct Waiting<'a> {
    waiters: &'a Waiters,
    collector: &'a Collector,
    pub(crate) place: Place,
}

impl<'a> Waiting<'a> {
    pub(crate) fn new(waiters: &'a Waiters, collector: &'a Collector) -> Self {
        Self { waiters, collector, place: Place::default() }
    }

    /// Ready once `condition` holds.
    pub(crate) fn until(&mut self, waker: &Waker, condition: impl Fn() -> bool) -> Poll<()> {
        self.waiters.poll(&mut self.place, waker, self.collector, |_| condition().then_some(()))
    }
}

impl Drop for Waiting<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.place.is_taken() {
            self.waiters.cancel(&mut self.place, self.collector);
        }
    }
}

struct Unpark(thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.unpark();
    }
}

fn thread_waker() -> Waker {
    fn new() -> Waker {
        Waker::from(Arc::new(Unpark(thread::current())))
    }
    thread_local! {
        static WAKER: Waker = new();
    }
    WAKER.try_with(Waker::clone).unwrap_or_else(|_| new())
}

pub(crate) fn block_on<T>(mut poll: impl FnMut(&Waker) -> Poll<T>) -> T {
    let waker = thread_waker();
    loop {
        match poll(&waker) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

/// [`block_on`] for at most `timeout` of real time.
pub(crate) fn block_for<T>(
    timeout: Option<Duration>,
    mut poll: impl FnMut(&Waker) -> Poll<T>,
) -> Option<T> {
    let Some(deadline) = timeout.and_then(|timeout| Instant::now().checked_add(timeout)) else {
        return Some(block_on(poll));
    };
    let waker = thread_waker();
    loop {
        if let Poll::Ready(value) = poll(&waker) {
            return Some(value);
        }
        std::thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
    }
}

/// The work of a queue as a [`Stream`](futures_core::Stream), from [`Queue::stream`].
///
/// It ends when [`Queue::recv`] would return `None`. Once it has returned `Pending` it holds a place
/// among the sleeping workers, and so may be given a wake-up: poll it again or drop it.
#[must_use = "a stream does nothing unless it is polled"]
pub struct WorkStream<K, P = ()> {
    queue: Queue<K, P>,
    place: Place,
}

impl<K, P> WorkStream<K, P> {
    pub(crate) fn new(queue: Queue<K, P>) -> Self {
        Self { queue, place: Place::default() }
    }
}

impl<K, P> futures_core::Stream for WorkStream<K, P> {
    type Item = Work<K, P>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { queue, place } = self.get_mut();
        queue.core().poll_work(place, context.waker(), || queue.try_get())
    }
}

impl<K, P> Drop for WorkStream<K, P> {
    fn drop(&mut self) {
        let core = self.queue.core();
        core.workers.cancel(&mut self.place, &core.collector);
    }
}

impl<K, P> fmt::Debug for WorkStream<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkStream").field("queue", &self.queue).finish_non_exhaustive()
    }
}
