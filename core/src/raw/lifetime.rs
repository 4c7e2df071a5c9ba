//! What keeps a core alive for its running work, without a reference count for each item.
//!
//! While a handle exists, that is enough. When the last one goes, it marks every participant's count of finished
//! work as `ORPHANED`, and leaves its reference to the work that those counts lack. Whichever of that ends
//! last drops the reference.
//!
//! So the step that counts work as finished is its last access to the core, unless it takes a reference
//! first. It cannot look for drainers afterwards. It looks before, and a drainer that arrives in between
//! marks the count as `WATCHED`, which makes that step's CAS fail.

use std::ptr::NonNull;
use std::sync::Arc;

use super::Core;
use crate::parts::counters::{Count, ORPHANED, WATCHED};
use crate::sync::{AcqRel, Acquire, Relaxed, SeqCst, fence_after_rmw};

/// The reference that all handles share.
pub(crate) struct Handles<K, P>(pub(crate) Arc<Core<K, P>>);

impl<K, P> Drop for Handles<K, P> {
    fn drop(&mut self) {
        let core = &self.0;
        // This goes first, since the work may end as soon as the counts are marked.
        let reference = Arc::into_raw(core.clone());
        let started = core.collector.sum(&[Count::Started]);
        let running = started - core.mark_finished(ORPHANED);
        if core.orphans.fetch_add(running, AcqRel).wrapping_add(running) == 0 {
            // SAFETY: it is the reference made above, and no work is left to drop it.
            unsafe { Arc::decrement_strong_count(reference) };
        }
    }
}

impl<K, P> Core<K, P> {
    /// Marks each participant's count of finished work, and returns their total.
    fn mark_finished(&self, mark: u64) -> u64 {
        let marked = self
            .collector
            .iter()
            .map(|participant| participant.counters.finished().fetch_or(mark, SeqCst));
        marked.map(|word| word & !(ORPHANED | WATCHED)).sum()
    }

    /// [`Self::is_idle`] for a drainer. If it is among the sleepers already, the end of the last work wakes it.
    pub(crate) fn watch_for_idle(&self) -> bool {
        self.mark_finished(WATCHED);
        self.is_idle()
    }

    /// Counts work as finished, after which the core may be gone. So it takes no reference to that.
    ///
    /// # Safety
    /// `core` gave out the work with this `participant`, which has had its verdict and is counted only here.
    #[inline(always)]
    pub(crate) unsafe fn release_work(core: NonNull<Self>, participant: usize) {
        // SAFETY: work that is not yet counted keeps its core alive.
        let core = unsafe { core.as_ref() };
        let finished = core.collector.participant(participant).counters.finished();
        // Acquire: after a drainer's mark, even one that is cleared by now, this sees the drainer.
        let word = finished.load(Acquire);
        if word & (ORPHANED | WATCHED) != 0
            || core.drainers.any()
            || finished.compare_exchange(word, word + 1, SeqCst, Relaxed).is_err()
        {
            Self::release_work_and_announce(
                core.itself.upgrade().expect("its work keeps it alive"),
                participant,
            );
        }
    }

    #[cold]
    fn release_work_and_announce(self: Arc<Self>, participant: usize) {
        // The mark goes only together with a step, so that no stale CAS can succeed.
        let step = |word| Some((word + 1) & !WATCHED);
        let finished = self.collector.participant(participant).counters.finished();
        let (Ok(before) | Err(before)) = finished.fetch_update(SeqCst, Relaxed, step);
        fence_after_rmw();
        self.announce_idle();
        // Until the last handle has added the work that it found running, this is zero or has wrapped.
        if before & ORPHANED != 0 && self.orphans.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: the last handle left a reference, and this was the last of its work.
            unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self)) };
        }
    }
}
