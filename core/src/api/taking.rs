//! The ways in which a worker gets work.

use std::future::poll_fn;
use std::time::Duration;

use super::wait::{Waiting, block_for};
use crate::sync::{MODEL, thread};
use crate::{Queue, Work, WorkStream};

/// How often a worker that finds nothing looks again before it sleeps. Most gaps in a busy queue are short.
const LOOKS: usize = 4;
/// The pause between looks, of a few microseconds. Each look takes the lane's cache line from the
/// producers, so they get on faster if a few items gather.
const SPINS: usize = 128;
/// A timer that is due within this keeps a worker from lingering. It is also how often a worker looks at
/// the time while the timer thread cannot be started.
const SOON: Duration = Duration::from_millis(1);

/// # Taking
impl<K, P> Queue<K, P> {
    /// The next ready item, if there is one.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// assert!(queue.try_get().is_none());
    /// queue.add("a");
    /// queue.try_get().unwrap().done();
    /// ```
    #[inline(always)]
    pub fn try_get(&self) -> Option<Work<K, P>> {
        self.core().take().map(|started| Work { started })
    }

    /// The next item, blocking until there is one. `None` once the queue is shut down and empty.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.shutdown();
    /// while let Some(work) = queue.get() {
    ///     println!("{}", work.key());
    ///     work.done();
    /// }
    /// ```
    #[inline(always)]
    pub fn get(&self) -> Option<Work<K, P>> {
        self.try_get().or_else(|| self.block_for_work(None, || self.try_get()))
    }

    /// Like [`Self::get`], but `None` also after `timeout` of real time.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// assert!(queue.get_timeout(std::time::Duration::from_millis(1)).is_none());
    /// ```
    pub fn get_timeout(&self, timeout: Duration) -> Option<Work<K, P>> {
        self.try_get().or_else(|| self.block_for_work(Some(timeout), || self.try_get()))
    }

    /// The next item, on any executor. `None` once the queue is shut down and empty.
    ///
    /// While work is ready it returns at once, so a loop that never awaits anything else should yield
    /// to its executor now and then.
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add("a");
    /// queue.shutdown();
    /// while let Some(work) = queue.recv().await {
    ///     work.done();
    /// }
    /// # });
    /// ```
    ///
    /// # Cancel safety
    /// No item is taken until the future is ready, and dropping it passes its wake-up on.
    pub async fn recv(&self) -> Option<Work<K, P>> {
        let mut waiting = Waiting::new(&self.core().workers, &self.core().collector);
        poll_fn(|context| {
            self.core().poll_work(&mut waiting.place, context.waker(), || self.try_get())
        })
        .await
    }

    /// What repeated calls of [`Self::recv`] give.
    ///
    /// ```
    /// use futures::StreamExt;
    ///
    /// # futures::executor::block_on(async {
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "b"]);
    /// queue.shutdown();
    /// queue.stream().for_each_concurrent(4, async |work| work.done()).await;
    /// assert!(queue.is_empty());
    /// # });
    /// ```
    pub fn stream(&self) -> WorkStream<K, P> {
        WorkStream::new(self.clone())
    }

    /// Up to `most` ready items, each of a different key.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// assert!(queue.add_events([("a", 1), ("a", 2), ("b", 3)]).is_empty());
    /// assert_eq!(queue.try_get_many(10).len(), 2);
    /// ```
    pub fn try_get_many(&self, most: usize) -> Vec<Work<K, P>> {
        let mut works = Vec::new();
        self.take_into(&mut works, most);
        works
    }

    /// Blocks until an item is ready, and appends up to `most` to `works`, each of a different key.
    ///
    /// Returns their number, which is 0 once the queue is shut down and empty, or at once if `most` is 0.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "b", "c"]);
    /// queue.shutdown();
    ///
    /// let mut works = Vec::new();
    /// while queue.get_many(&mut works, 32) != 0 {
    ///     works.iter().for_each(|work| println!("{}", work.key()));
    ///     queue.done_many(works.drain(..));
    /// }
    /// assert_eq!((queue.len(), queue.stats().running), (0, 0));
    /// ```
    pub fn get_many(&self, works: &mut Vec<Work<K, P>>, most: usize) -> usize {
        let mut take = || self.take_into(works, most);
        take().or_else(|| self.block_for_work(None, take)).unwrap_or(0)
    }

    /// Like [`Self::get_many`], on any executor.
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "b", "c"]);
    /// let mut works = Vec::new();
    /// assert_eq!(queue.recv_many(&mut works, 2).await, 2);
    /// queue.done_many(works);
    /// # });
    /// ```
    ///
    /// # Cancel safety
    /// No item is taken until the future is ready, and dropping it passes its wake-up on.
    pub async fn recv_many(&self, works: &mut Vec<Work<K, P>>, most: usize) -> usize {
        let mut waiting = Waiting::new(&self.core().workers, &self.core().collector);
        let mut take = || self.take_into(works, most);
        let taken = poll_fn(|context| {
            self.core().poll_work(&mut waiting.place, context.waker(), &mut take)
        });
        taken.await.unwrap_or(0)
    }

    /// Ends each work with [`Work::done`], at less cost. It reads ahead as [`Self::add_many`] does, and
    /// those keys stay running meanwhile, so give it work that is over.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::new();
    /// queue.add_many(["a", "b"]);
    /// queue.done_many(queue.try_get_many(2));
    /// assert_eq!((queue.len(), queue.stats().running), (0, 0));
    /// ```
    pub fn done_many(&self, works: impl IntoIterator<Item = Work<K, P>>) {
        self.core().done_many(works.into_iter().map(|work| work.started));
    }

    /// `None` if the caller should wait for work.
    fn take_into(&self, works: &mut Vec<Work<K, P>>, most: usize) -> Option<usize> {
        // `push` would build each on the stack first, and copying that stalls the processor.
        let receive = |started| works.extend(std::iter::once_with(|| Work { started }));
        Some(self.core().take_many(most, receive)).filter(|&taken| taken != 0 || most == 0)
    }

    #[inline(never)]
    fn block_for_work<T>(
        &self,
        timeout: Option<Duration>,
        mut take: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let core = self.core();
        // On a busy machine each yield can cost a time slice, which neither a timeout nor a timer that
        // is nearly due can spare.
        let lingers = !MODEL && timeout.is_none() && !core.is_due_within(SOON);
        for _ in 0..if lingers { LOOKS } else { 0 } {
            thread::yield_now();
            (0..SPINS).for_each(|_| std::hint::spin_loop());
            if let Some(work) = take() {
                return Some(work);
            }
        }
        let mut waiting = Waiting::new(&core.workers, &core.collector);
        block_for(timeout, |waker| {
            loop {
                if core.must_watch_time() {
                    std::thread::sleep(SOON);
                }
                let polled = core.poll_work(&mut waiting.place, waker, &mut take);
                if polled.is_ready() || timeout.is_some() || !core.nap_until_due() {
                    return polled;
                }
            }
        })?
    }
}
