//! How long a core lives: for its running work too, without a reference count for each item.
//!
//! While a handle exists, that is enough. When the last one goes, it flags every participant's count of
//! finished work as `ORPHANED`, and leaves its reference to the work that those counts lack. Whichever of
//! that ends last drops the reference.
//!
//! So the step that counts work as finished is its last access to the core, unless it takes a reference
//! first. It cannot look for drainers afterwards. It looks before, and a drainer that arrives in between
//! flags the count as `WATCHED`, which makes that step's CAS fail.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use super::entry::Storage;
use super::{Core, Running};
use crate::parts::counters::{Count, ORPHANED, WATCHED};
use crate::parts::epoch::Number;
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed, SeqCst, fence_after_rmw};

// SAFETY: by the rules in `entry`, a payload is used by one thread at a time, except while a turn clones
// it, which asks for `P: Sync`. Keys are shared between threads and dropped on any of them.
unsafe impl<K: Send + Sync, P: Send> Send for Core<K, P> {}
// SAFETY: as above.
unsafe impl<K: Send + Sync, P: Send> Sync for Core<K, P> {}

/// The reference that all handles share.
pub(crate) struct Handles<K, P>(pub(crate) Arc<Core<K, P>>);

impl<K, P> Drop for Handles<K, P> {
    fn drop(&mut self) {
        let core = &self.0;
        // This goes first, since the work may end as soon as the counts are flagged.
        let reference = Arc::into_raw(core.clone());
        let started = core.collector.sum(&[Count::Started]);
        let running = started - core.flag_finished(ORPHANED);
        if core.orphans.fetch_add(running, AcqRel).wrapping_add(running) == 0 {
            // SAFETY: it is the reference made above, and the count shows that no work is left to drop it.
            unsafe { Arc::decrement_strong_count(reference) };
        }
    }
}

/// Running work that is counted as started, and so keeps its core alive. Dropping it is a retry.
pub(crate) struct Started<K, P> {
    running: ManuallyDrop<Running<K, P>>,
    core: NonNull<Core<K, P>>,
}

// SAFETY: it is `Running` and a share of the core, as in an `Arc`.
unsafe impl<K: Send + Sync, P: Send> Send for Started<K, P> {}
// SAFETY: as above.
unsafe impl<K: Send + Sync, P: Send + Sync> Sync for Started<K, P> {}

impl<K, P> Started<K, P> {
    /// `core` has just started `running`, in a call on a handle.
    #[inline(always)]
    pub(super) fn new(running: Running<K, P>, core: &Core<K, P>) -> Self {
        Self { running: ManuallyDrop::new(running), core: core.into() }
    }

    #[inline(always)]
    pub(crate) fn running(&self) -> &Running<K, P> {
        &self.running
    }

    #[inline(always)]
    pub(crate) fn parts(&mut self) -> (&Core<K, P>, &mut Running<K, P>) {
        // SAFETY: work that is not yet counted as finished keeps its core alive.
        (unsafe { self.core.as_ref() }, &mut self.running)
    }

    /// Gives the work its verdict.
    #[inline(always)]
    pub(crate) fn end<R>(self, verdict: impl FnOnce(&Core<K, P>, Running<K, P>) -> R) -> R {
        // SAFETY: `self` is consumed, and `ManuallyDrop` keeps it from being dropped.
        unsafe { ManuallyDrop::new(self).end_in_place(verdict) }
    }

    /// # Safety
    /// `self` is not used again.
    #[inline(always)]
    unsafe fn end_in_place<R>(
        &mut self,
        verdict: impl FnOnce(&Core<K, P>, Running<K, P>) -> R,
    ) -> R {
        let participant = self.running.participant();
        // SAFETY: this is the last use of `running`, and its work is not yet counted as finished.
        let (running, core) =
            unsafe { (ManuallyDrop::take(&mut self.running), self.core.as_ref()) };
        // No verdict unwinds, since each contains the user's panics. One that did would only leak the core.
        let outcome = verdict(core, running);

        let finished = core.finished(participant);
        // Acquire: after a drainer's flag, even one that is cleared by now, this sees the drainer.
        let word = finished.load(Acquire);
        // Once the CAS has succeeded the core may be gone, and nothing here uses it again.
        if word & (ORPHANED | WATCHED) != 0
            || core.drainers.any()
            || finished.compare_exchange(word, word + 1, SeqCst, Relaxed).is_err()
        {
            core.itself
                .upgrade()
                .expect("its work keeps it alive")
                .finish_with_reference(participant);
        }
        outcome
    }
}

impl<K, P> Drop for Started<K, P> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: nothing uses a value after its `drop`.
        unsafe { self.end_in_place(|core, running| core.retry(running, None)) };
    }
}

/// Counts the work of a batch as finished, with one step as it is dropped. Its borrow keeps the core alive.
pub(super) struct Finishing<'a, K, P> {
    core: &'a Core<K, P>,
    participant: Number,
    works: u64,
}

impl<'a, K, P> Finishing<'a, K, P> {
    pub(super) fn new(core: &'a Core<K, P>) -> Self {
        Self { core, participant: 0, works: 0 }
    }

    /// Takes over the counting of `work`, which the caller must give its verdict. Another core's comes back.
    #[inline(always)]
    pub(super) fn adopt(&mut self, work: Started<K, P>) -> Result<Running<K, P>, Started<K, P>> {
        if work.core != self.core.into() {
            return Err(work);
        }
        (self.participant, self.works) = (work.running.participant(), self.works + 1);
        // SAFETY: `work` is consumed, and the outer `ManuallyDrop` keeps it from being dropped.
        Ok(unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(work).running) })
    }
}

impl<K, P> Drop for Finishing<'_, K, P> {
    fn drop(&mut self) {
        if self.works != 0 {
            self.core.count_finished(self.participant, self.works);
        }
    }
}

impl<K, P> Core<K, P> {
    #[inline(always)]
    fn finished(&self, number: Number) -> &AtomicU64 {
        // SAFETY: the number is 0 or comes from this core's `Running`, so the participant exists.
        unsafe { self.collector.participant(number).unwrap_unchecked() }.counters.finished()
    }

    /// Flags each participant's count of finished work, and returns their total.
    fn flag_finished(&self, flag: u64) -> u64 {
        let words =
            self.collector.iter().map(|each| each.counters.finished().fetch_or(flag, SeqCst));
        words.map(|word| word & !(ORPHANED | WATCHED)).sum()
    }

    /// [`Self::is_idle`] for a drainer. If it is among the sleepers already, the end of the last work wakes it.
    pub(crate) fn watch_for_idle(&self) -> bool {
        self.flag_finished(WATCHED);
        self.is_idle()
    }

    /// Counts work as finished, for a caller whose handle or reference keeps the core alive. Returns
    /// whether the last handle had gone.
    fn count_finished(&self, participant: Number, works: u64) -> bool {
        debug_assert_ne!(works, 0);
        // The flag goes only together with a step, so that no stale CAS can succeed.
        let step = |word| Some((word + works) & !WATCHED);
        let (Ok(before) | Err(before)) =
            self.finished(participant).fetch_update(SeqCst, Relaxed, step);
        fence_after_rmw();
        self.announce_idle();
        before & ORPHANED != 0
    }

    #[cold]
    fn finish_with_reference(self: Arc<Self>, participant: Number) {
        // Until the last handle has added the work that it found running, `orphans` is zero or has wrapped.
        if self.count_finished(participant, 1) && self.orphans.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: the last handle left a reference, and the count shows that this was its last work.
            unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self)) };
        }
    }
}

impl<K, P> Drop for Core<K, P> {
    /// The index then drops the keys, and the collector what was retired.
    fn drop(&mut self) {
        self.give_up_pending();
        let guard = self.collector.pin();
        // SAFETY: handles, work and the clock's waker each keep the core alive, so no other thread is in
        // it. The fields that are dropped next follow no ticket and no place in the cache.
        unsafe {
            Storage::free_all(self, &guard);
            self.groups.as_ref().inspect(|groups| groups.lines.free_all(&guard));
        }
    }
}
