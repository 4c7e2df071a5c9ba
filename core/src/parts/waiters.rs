//! A lock-free line of sleeping tasks and threads, which are woken in their order of arrival.
//!
//! A sleeper enters, fences, and looks once more for what it wants. A waker provides that, fences,
//! and looks for sleepers. So one of them sees the other.
//!
//! A waker wakes the first sleeper before it pops it, and goes on to the next if another waker had
//! claimed that one. So each wake-up gets a sleeper of its own, and no sleeper is ever out of sight.
//! One that leaves without being woken stays in the line, dead, until a waker or a compaction pops it.
//!
//! In front of the line is one **seat**, for a sleeper that polls and finds nobody there. Waking that one reads
//! only the cache line that says whether anybody sleeps. After a quiet spell, each further line would be a miss.

use std::ptr::NonNull;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::epoch::{Collector, Guard};
use super::fifo::{Fifo, Front};
use super::line::Line;
use super::ptr::{self, Packed};
use super::segment::SegmentPool;
use super::sleeper::{Owner, Roused, Seat, Seated, Sleeper};
use crate::sync::{Acquire, AtomicUsize, Relaxed, SeqCst, fence, fence_after_rmw, size, throttle};

/// So many dead sleepers may stay in the line, beyond one for each that is asleep.
const DEAD_KEPT: usize = size(64, 0);

// SAFETY: the word is an address.
unsafe impl Packed for Arc<Sleeper> {
    fn pack(self) -> u64 {
        NonNull::new(Arc::into_raw(self).cast_mut()).map(ptr::checked).map_or(0, ptr::to_word)
    }

    unsafe fn unpack(word: u64) -> Self {
        // SAFETY: `pack` made the word from an `Arc`, whose count it kept.
        unsafe { Arc::from_raw(std::ptr::with_exposed_provenance(word as usize)) }
    }
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Waiters {
    seat: Seat,
    /// At least the number of sleepers that are asleep.
    asleep: AtomicUsize,
    /// About the length of the line, dead sleepers included.
    len: AtomicUsize,
    /// How often a compaction has moved a sleeper forward.
    moves: AtomicUsize,
    line: Line<Arc<Sleeper>>,
}

/// One sleeper's place, if it has one. Its owner uses it with one `Waiters`, and leaves it there.
#[derive(Default)]
pub(crate) struct Place(Option<Taken>);

enum Taken {
    Seat(Seated),
    Line(Owner),
}

impl Place {
    #[inline(always)]
    pub(crate) fn is_taken(&self) -> bool {
        self.0.is_some()
    }
}

/// The first sleeper of a part of the line.
struct First<'g>(Front<'g>, &'g Guard<'g>);

impl<'g> First<'g> {
    fn of(part: &Fifo<Arc<Sleeper>>, guard: &'g Guard<'g>) -> Option<Self> {
        part.front(guard).map(|front| Self(front, guard))
    }

    fn pointer(&self) -> *const Sleeper {
        std::ptr::with_exposed_provenance(self.0.word as usize)
    }

    fn sleeper(&self) -> &Sleeper {
        // SAFETY: the line held a count of it during this guard, and `pop` retires that count.
        unsafe { &*self.pointer() }
    }

    fn to_arc(&self) -> Arc<Sleeper> {
        // SAFETY: the line's count is still there, as in `sleeper`, and this adds one for the result.
        unsafe {
            Arc::increment_strong_count(self.pointer());
            Arc::from_raw(self.pointer())
        }
    }

    fn pop(self, len: &AtomicUsize) {
        unsafe fn free(word: u64, _: &SegmentPool) {
            // SAFETY: it is the count that the line held, which only one pop retires.
            drop(unsafe { Arc::<Sleeper>::unpack(word) });
        }
        if self.0.pop() {
            // SAFETY: that CAS took the word out of the line.
            unsafe { self.1.retire(self.0.word, 2 * size_of::<Sleeper>(), free) };
            len.fetch_sub(1, Relaxed);
        }
    }
}

impl Waiters {
    /// Returns what `attempt` gives, or else arranges for `waker` to be woken.
    ///
    /// A wake-up that has arrived is used up by the first attempt, which is told so.
    #[inline]
    pub(crate) fn poll<T>(
        &self,
        place: &mut Place,
        waker: &Waker,
        collector: &Collector,
        mut attempt: impl FnMut(bool) -> Option<T>,
    ) -> Poll<T> {
        if !self.sleeps_on(place, waker) {
            if let Some(value) = attempt(self.leave(place, collector)) {
                return Poll::Ready(value);
            }
            if !self.sit(place, waker) {
                self.enter(place, waker, false, &collector.pin());
            }
        }
        let Some(value) = attempt(false) else { return Poll::Pending };
        self.cancel(place, collector);
        Poll::Ready(value)
    }

    /// Whether it has a place, and no wake-up yet. If so, the wake-up will go to `waker`.
    #[inline]
    pub(crate) fn sleeps_on(&self, place: &mut Place, waker: &Waker) -> bool {
        match &mut place.0 {
            None => false,
            Some(Taken::Seat(seated)) => self.seat.sleeps_on(seated, waker),
            Some(Taken::Line(owner)) => owner.sleeps_on(waker),
        }
    }

    /// As [`Self::enter`], if the seat is vacant and the line is empty. Returns whether they were.
    fn sit(&self, place: &mut Place, waker: &Waker) -> bool {
        if self.len.load(Relaxed) != 0 {
            return false;
        }
        place.0 = self.seat.take(waker, || _ = self.asleep.fetch_add(1, Relaxed)).map(Taken::Seat);
        if place.is_taken() {
            fence_after_rmw();
        }
        place.is_taken()
    }

    /// Takes a place at the back or, for a sleeper that has waited in line already, at the `front`. It
    /// ends in a `SeqCst` fence, which pairs with the one before every wake-up.
    pub(crate) fn enter(&self, place: &mut Place, waker: &Waker, front: bool, guard: &Guard<'_>) {
        debug_assert!(!place.is_taken());
        let owner = Owner::new(waker);
        let sleeper = owner.sleeper();
        place.0 = Some(Taken::Line(owner));
        self.asleep.fetch_add(1, Relaxed);
        self.len.fetch_add(1, Relaxed);
        if front { self.line.returned() } else { self.line.main() }.push(sleeper, guard);
        fence_after_rmw();
    }

    /// Gives up the place, if there is one. Returns whether a wake-up was meant for it.
    #[inline(always)]
    pub(crate) fn leave(&self, place: &mut Place, collector: &Collector) -> bool {
        let claimed = self.count(match place.0.take() {
            None => return false,
            Some(Taken::Seat(seated)) => self.seat.leave(seated),
            Some(Taken::Line(owner)) => owner.leave(),
        });
        if !claimed {
            self.compact_if_due(collector);
        }
        claimed
    }

    /// Leaves, and passes on a wake-up that was meant for this sleeper.
    #[inline]
    pub(crate) fn cancel(&self, place: &mut Place, collector: &Collector) {
        if self.leave(place, collector) {
            // Pinning is the fence that a wake-up needs.
            self.wake_one(&collector.pin());
        }
    }

    fn count(&self, roused: Roused) -> bool {
        if roused.ended {
            self.asleep.fetch_sub(1, Relaxed);
        }
        roused.claimed
    }

    /// At least the number of sleepers. Whoever finds that one was woken also sees what its waker wrote
    /// before its last fence, such as that the slot is spoken for.
    pub(crate) fn asleep(&self) -> usize {
        self.asleep.load(Acquire)
    }

    /// False only if nobody is asleep.
    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        self.asleep.load(Relaxed) != 0
    }

    /// Whether the line holds a sleeper, alive or dead.
    pub(crate) fn has_first(&self, guard: &Guard<'_>) -> bool {
        self.first(guard).is_some()
    }

    /// Wakes one sleeper, and returns whether there was one. The caller has fenced since it provided
    /// what the sleepers want.
    #[inline(always)]
    pub(crate) fn wake_one(&self, guard: &Guard<'_>) -> bool {
        self.any() && self.wake_seated_or_first(guard)
    }

    #[inline(never)]
    fn wake_seated_or_first(&self, guard: &Guard<'_>) -> bool {
        self.count(self.seat.wake()) || self.wake_first(guard).is_some()
    }

    /// Wakes every sleeper that has entered, under the same condition as [`Self::wake_one`]. Those that
    /// enter again meanwhile cannot keep it going.
    #[cold]
    pub(crate) fn wake_all(&self, guard: &Guard<'_>) {
        let mut left = self.asleep.load(Relaxed);
        // Whoever has the seat may be a latecomer too.
        if left != 0 {
            self.count(self.seat.wake());
        }
        while left != 0
            && let Some(part) = self.wake_first(guard)
        {
            // One that entered at the front may be a latecomer, and must not use up another's wake-up.
            left -= usize::from(!self.line.is_returned(part));
        }
    }

    /// [`Self::wake_one`] for the line alone, which also clears it of dead sleepers. Returns the part in which it woke one.
    #[cold]
    pub(crate) fn wake_first(&self, guard: &Guard<'_>) -> Option<&Fifo<Arc<Sleeper>>> {
        loop {
            let (part, first) = self.first(guard)?;
            let claimed = self.count(first.sleeper().wake());
            first.pop(&self.len);
            if claimed {
                return Some(part);
            }
        }
    }

    fn first<'g>(&self, guard: &'g Guard<'g>) -> Option<(&Fifo<Arc<Sleeper>>, First<'g>)> {
        loop {
            let moves = self.moves.load(SeqCst);
            let first = self.line.parts().find_map(|part| Some((part, First::of(part, guard)?)));
            if first.is_some() {
                return first;
            }
            // A compaction may have moved a sleeper into a part that had been searched already. This
            // pairs with the fence between its count and its pop.
            fence(SeqCst);
            if self.moves.load(SeqCst) == moves {
                return None;
            }
        }
    }

    /// A live sleeper is copied forward before it is popped. Having two places for a moment does no harm.
    fn compact_if_due(&self, collector: &Collector) {
        let (len, allowed) = (self.len.load(Relaxed), 2 * self.asleep.load(Relaxed) + DEAD_KEPT);
        if len <= allowed {
            return;
        }
        let guard = collector.pin();
        let compacted = self.line.compact(len, |from, to| {
            let Some(first) = First::of(from, &guard) else { return false };
            if first.sleeper().is_asleep() {
                self.len.fetch_add(1, Relaxed);
                to.push(first.to_arc(), &guard);
                self.moves.fetch_add(1, SeqCst);
                fence_after_rmw();
            }
            first.pop(&self.len);
            true
        });
        drop(guard);
        if !compacted && len > 2 * allowed {
            throttle();
        }
    }
}
