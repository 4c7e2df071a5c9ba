//! A lock-free set of sleeping tasks and threads.
//!
//! A sleeper enters, fences, and looks once more for what it wants. A waker provides that, fences,
//! and looks for sleepers. So one of them sees the other.
//!
//! Waking has three steps: claim a sleeper, wake it, and only then unmark it. A waker that meets a
//! claimed sleeper wakes it as well and goes on to claim another. So each wake-up gets a sleeper of
//! its own, and a waker that stalls after its claim strands nobody.
//!
//! A slot's `Waker` is written before the slot is marked, and is then only read, by threads that hold
//! a reference in the slot's state. The last reference to go frees the slot.

use std::task::{Poll, Waker};

use super::chain::Chain;
use crate::sync::{
    AcqRel, Acquire, AtomicU32, AtomicUsize, Relaxed, Release, SeqCst, UnsafeCell, contain,
    discard, fence_after_rmw, size,
};

/// The sleeper has neither been woken nor left.
const MARKED: u32 = 1;
/// A wake-up is meant for this sleeper.
const CLAIMED: u32 = 2;
const REFERENCE: u32 = 4;

const SLOTS: usize = size(32, 2);

#[derive(Default)]
struct Slot {
    state: AtomicU32,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: the waker is written only by a thread that has the slot to itself, and `Waker` is `Sync`.
unsafe impl Sync for Slot {}

#[derive(Default)]
struct Block {
    used: AtomicU32,
    /// A bit is set before its slot's `MARKED` and cleared after it.
    marked: AtomicU32,
    slots: [Slot; SLOTS],
}

#[derive(Default)]
pub(crate) struct Waiters {
    /// At least the number of marked slots.
    marked: AtomicUsize,
    blocks: Chain<Block>,
}

/// One sleeper's place, if it has one. Its owner uses it with one `Waiters`, and cancels it there.
#[derive(Default)]
pub(crate) struct Place(Option<usize>);

impl Waiters {
    /// Returns what `attempt` gives, or else arranges for `waker` to be woken.
    ///
    /// A wake-up that has arrived is used up by the first attempt, which is told so.
    pub(crate) fn poll<T>(
        &self,
        place: &mut Place,
        waker: &Waker,
        mut attempt: impl FnMut(bool) -> Option<T>,
    ) -> Poll<T> {
        if let Some(value) = attempt(self.leave(place)) {
            return Poll::Ready(value);
        }
        *place = Place(Some(self.enter(waker.clone())));
        let Some(value) = attempt(false) else { return Poll::Pending };
        self.cancel(place);
        Poll::Ready(value)
    }

    /// Leaves, and passes on a wake-up that was meant for this sleeper.
    pub(crate) fn cancel(&self, place: &mut Place) {
        if self.leave(place) {
            crate::sync::fence(SeqCst);
            self.wake_one();
        }
    }

    /// Wakes one sleeper. The caller has fenced since it provided what the sleepers want.
    #[inline(always)]
    pub(crate) fn wake_one(&self) {
        if self.any() {
            self.wake(false);
        }
    }

    /// Wakes every sleeper, under the same condition as [`Self::wake_one`].
    pub(crate) fn wake_all(&self) {
        if self.any() {
            self.wake(true);
        }
    }

    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        self.marked.load(Relaxed) != 0
    }

    fn enter(&self, waker: Waker) -> usize {
        let (mut link, mut first) = (&self.blocks, 0);
        let take = |used: u32| (used.trailing_ones() < SLOTS as u32).then(|| used | (used + 1));
        let at = loop {
            match link.block.used.fetch_update(Acquire, Relaxed, take) {
                Ok(used) => break used.trailing_ones() as usize,
                Err(_) => (link, first) = (link.grow(), first + SLOTS),
            }
        };
        let slot = &link.block.slots[at];
        // SAFETY: the `used` bit is ours, and the slot has no reference yet.
        slot.waker.with_mut(|stored| unsafe { *stored = Some(waker) });
        self.marked.fetch_add(1, Relaxed);
        link.block.marked.fetch_or(1 << at, Relaxed);
        slot.state.swap(MARKED | REFERENCE, SeqCst);
        // Pairs with the fence that precedes every `wake_one` and `wake_all`.
        fence_after_rmw();
        first + at
    }

    /// Returns whether a wake-up was meant for the sleeper.
    #[inline]
    fn leave(&self, place: &mut Place) -> bool {
        let Some(number) = place.0.take() else { return false };
        self.unmark_and_release(self.blocks.nth(number / SLOTS), number % SLOTS) & CLAIMED != 0
    }

    #[cold]
    fn wake(&self, all: bool) {
        for block in self.blocks.blocks() {
            let mut marked = block.marked.load(Relaxed);
            while marked != 0 {
                let at = marked.trailing_zeros() as usize;
                marked &= marked - 1;
                let slot = &block.slots[at];
                let claim = |state| (state & MARKED != 0).then(|| (state | CLAIMED) + REFERENCE);
                let Ok(before) = slot.state.fetch_update(AcqRel, Relaxed, claim) else { continue };
                // SAFETY: the reference keeps the waker in place.
                slot.waker
                    .with(|waker| contain(|| unsafe { &*waker }.as_ref().map(Waker::wake_by_ref)));
                self.unmark_and_release(block, at);
                if !all && before & CLAIMED == 0 {
                    return;
                }
            }
        }
    }

    /// Gives up the caller's reference. Returns the slot's state from before it was unmarked.
    fn unmark_and_release(&self, block: &Block, at: usize) -> u32 {
        let slot = &block.slots[at];
        let before = slot.state.fetch_and(!MARKED, AcqRel);
        if before & MARKED != 0 {
            block.marked.fetch_and(!(1 << at), Relaxed);
            self.marked.fetch_sub(1, Relaxed);
        }
        if slot.state.fetch_sub(REFERENCE, AcqRel) / REFERENCE == 1 {
            // SAFETY: that was the last reference, and an unmarked slot gets no new one.
            let waker = slot.waker.with_mut(|waker| unsafe { (*waker).take() });
            block.used.fetch_and(!(1 << at), Release);
            discard(waker);
        }
        before
    }
}
