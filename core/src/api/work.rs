//! An item that has been handed out.

use std::fmt;
use std::mem::ManuallyDrop;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::{self, NonNull};
use std::time::Duration;

use crate::Priority;
use crate::raw::{Core, Running};

/// A running item. No other item of its key starts until it has a verdict.
///
/// Dropping it without one, in a panic for instance, is a [`retry`](Self::retry). It can be sent to
/// another thread, held across `.await`, and outlive its queue.
#[must_use = "dropping work without a verdict retries it"]
pub struct Work<K, P = ()> {
    running: Running<K, P>,
    /// The work keeps it alive until [`Core::release_work`].
    core: NonNull<Core<K, P>>,
}

// SAFETY: it is `Running` and a share of the core, as in an `Arc`.
unsafe impl<K: Send + Sync, P: Send> Send for Work<K, P> {}
// SAFETY: as above.
unsafe impl<K: Send + Sync, P: Send + Sync> Sync for Work<K, P> {}

impl<K, P> Work<K, P> {
    /// `core` is the one that has just started `running`, and it still has a handle.
    #[inline(always)]
    pub(super) fn new(running: Running<K, P>, core: &Core<K, P>) -> Self {
        Self { running, core: core.into() }
    }

    #[inline(always)]
    fn judge<R>(self, verdict: impl FnOnce(&Core<K, P>, Running<K, P>) -> R) -> R {
        // SAFETY: it is never dropped.
        unsafe { ManuallyDrop::new(self).end(verdict) }
    }

    /// # Safety
    /// `self` is not used again.
    #[inline(always)]
    unsafe fn end<R>(&self, verdict: impl FnOnce(&Core<K, P>, Running<K, P>) -> R) -> R {
        let participant = self.running.participant();
        // No verdict unwinds, since each contains the user's panics. One that did would only leak the core.
        // SAFETY: the caller's promise, so this is the work's one verdict.
        unsafe {
            let outcome = verdict(self.core.as_ref(), ptr::read(&self.running));
            Core::release_work(self.core, participant);
            outcome
        }
    }

    /// The key.
    #[inline]
    pub fn key(&self) -> &K {
        self.running.key()
    }

    /// The EventID: 0 for coalescing work.
    #[inline]
    pub fn event_id(&self) -> u64 {
        self.running.event_id()
    }

    /// The payload. Adds during the run never change it.
    #[inline]
    pub fn payload(&self) -> Option<&P> {
        self.running.payload()
    }

    /// The failures of this key since it last succeeded, was given up, or was forgotten.
    pub fn attempts(&self) -> u32 {
        self.running.attempts()
    }

    /// The item's lane, which a retry or a requeue keeps.
    pub fn priority(&self) -> Priority {
        self.running.lane()
    }

    /// The [marks](crate::Offer::marks) of every add and timer that made the item or joined it.
    pub fn marks(&self) -> u8 {
        self.running.marks()
    }

    /// Sets marks for what follows: a retry adds them to the item's own, and a requeue carries only them.
    pub fn mark(&mut self, marks: u8) {
        self.running.mark(marks);
    }

    /// It succeeded.
    #[inline(always)]
    pub fn done(self) {
        self.judge(Core::done);
    }

    /// It succeeded, and the caller keeps the payload.
    pub fn finish(self) -> Option<P> {
        self.judge(Core::finish)
    }

    /// It succeeded, and the key's timer is set to `delay`, unless that is set earlier.
    pub fn requeue_after(self, delay: Duration) {
        self.judge(|core, running| core.requeue(running, delay));
    }

    /// It failed. It goes back ahead of its key's other items, and waits for a backoff.
    ///
    /// An add that comes after this call ends the wait, unless it respects backoff. Past the cap on
    /// attempts, and after a shutdown, the item goes to
    /// [`Builder::on_give_up`](crate::Builder::on_give_up) instead.
    pub fn retry(self) {
        drop(self);
    }

    /// Like [`Self::retry`], but it waits for `delay`, with no jitter and no rate limit.
    pub fn retry_after(self, delay: Duration) {
        self.judge(|core, running| core.retry(running, Some(delay)));
    }

    /// It failed for good: it is counted as given up, and the caller keeps the payload.
    pub fn fail(self) -> Option<P> {
        self.judge(Core::fail)
    }
}

impl<K, P> Drop for Work<K, P> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this is its last use, and its fields have nothing to drop.
        unsafe { self.end(|core, running| core.retry(running, None)) };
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
