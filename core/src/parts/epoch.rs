//! Collector: what one operation has to itself, and epoch-based reclamation on top of that.
//!
//! Every operation claims a free participant with one CAS and leaves it with a store. The participant holds
//! counters, slab cursors and a bag of garbage, so none of them needs further synchronisation, and
//! a thread usually finds its last participant still in its cache. A taken participant is passed over, never
//! waited for, and there are as many seats as there have been operations at once.
//!
//! The claim also pins the current epoch (Fraser, *Practical lock-freedom*, 2004). The epoch moves on
//! only when every pinned participant has seen it, so what was unlinked in epoch `e` is out of everyone's
//! reach at `e + 2`. All garbage belongs to the queue, not to a thread or the process: it is gone
//! when the queue is, and a thread stalled in one queue holds up no other.

use std::collections::VecDeque;

use crossbeam_utils::CachePadded;

use super::chain::Chain;
use super::counters::{Count, Counters};
use super::fifo::SegmentPool;
use super::ptr::Ptr;
use super::slab::Cursors;
use crate::sync::{
    AcqRel, Acquire, AtomicBool, AtomicU64, AtomicUsize, Cell, Relaxed, SeqCst, UnsafeCell,
    discard, fence, fence_after_rmw, size, store_shared, thread_local,
};

const FREE: u64 = 0;
/// Taken in order to empty its bag, which pins nothing.
const SWEEPING: u64 = 1;
/// The first epoch. A participant's state is `FREE`, `SWEEPING`, or the epoch that it pins.
const FIRST_EPOCH: u64 = 2;

const SEATS_PER_BLOCK: usize = size(8, 2);
/// A participant collects each time it has retired this many bytes.
const COLLECT_BYTES: usize = size(16 << 10, 1);
/// A bag that holds more than this is emptied by whoever can, without waiting for its participant's next use.
const HEAVY_BYTES: usize = size(128 << 10, 0);

#[cfg(not(any(loom, shuttle)))]
thread_local! {
    /// The participant that this thread tries first.
    static USUAL: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}
#[cfg(any(loom, shuttle))]
thread_local! {
    static USUAL: std::cell::Cell<usize> = std::cell::Cell::new(0);
}

/// Frees the piece of garbage that a word names.
pub(crate) type Free = unsafe fn(u64, &SegmentPool);

struct Garbage {
    word: u64,
    free: Free,
    bytes: usize,
    epoch: u64,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Participant {
    state: AtomicU64,
    pub(crate) counters: Counters,
    pub(crate) cursors: Cursors,
    /// Bytes retired since this participant last collected.
    fresh: Cell<usize>,
    bag_bytes: AtomicUsize,
    bag: UnsafeCell<VecDeque<Garbage>>,
}

pub(crate) struct Collector {
    epoch: CachePadded<AtomicU64>,
    /// Whether the last collection had to leave a heavy bag.
    backlog: AtomicBool,
    pub(crate) spares: SegmentPool,
    participants: Chain<[CachePadded<Participant>; SEATS_PER_BLOCK]>,
}

/// A claimed participant. Nothing reachable when it was claimed, or since, is freed until it is dropped.
pub(crate) struct Guard<'a> {
    pub(crate) collector: &'a Collector,
    pub(crate) participant: &'a Participant,
    pub(crate) number: usize,
}

impl Collector {
    pub(crate) fn new() -> Self {
        Self {
            epoch: CachePadded::new(AtomicU64::new(FIRST_EPOCH)),
            backlog: AtomicBool::new(false),
            spares: SegmentPool::new(),
            participants: Chain::default(),
        }
    }

    /// Claims a participant. It ends in a `SeqCst` fence, which pairs with the one in [`Self::advance`], and
    /// which an add that only coalesces relies on.
    #[inline(always)]
    pub(crate) fn pin(&self) -> Guard<'_> {
        let number = USUAL.with(std::cell::Cell::get);
        let participant = self.participant(number);
        let (participant, number) = if self.claim(participant) {
            (participant, number)
        } else {
            self.claim_another(number)
        };
        Guard { collector: self, participant, number }
    }

    #[inline(always)]
    pub(crate) fn participant(&self, number: usize) -> &Participant {
        &self.participants.nth(number / SEATS_PER_BLOCK)[number % SEATS_PER_BLOCK]
    }

    #[inline(always)]
    fn claim(&self, participant: &Participant) -> bool {
        // A stale epoch is safe: it only keeps the epoch from moving.
        let epoch = self.epoch.load(Relaxed);
        let claimed = participant.state.compare_exchange(FREE, epoch, SeqCst, Relaxed).is_ok();
        if claimed {
            fence_after_rmw();
        }
        claimed
    }

    #[cold]
    fn claim_another(&self, taken: usize) -> (&Participant, usize) {
        let mut number = 0;
        loop {
            let participant = self.participant(number);
            if number != taken && participant.state.load(Relaxed) == FREE && self.claim(participant)
            {
                USUAL.with(|usual| usual.set(number));
                return (participant, number);
            }
            number += 1;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Participant> {
        self.participants.blocks().flatten().map(|participant| &**participant)
    }

    /// The total of `counts` over all seats.
    pub(crate) fn sum(&self, counts: &[Count]) -> u64 {
        self.iter()
            .flat_map(|participant| counts.iter().map(|&count| participant.counters.get(count)))
            .sum()
    }

    /// Collects now if garbage was left behind. For a thread that is about to sleep.
    pub(crate) fn tidy(&self) {
        if self.backlog.load(Relaxed) {
            self.collect(None);
        }
    }

    fn advance(&self) -> bool {
        let epoch = self.epoch.load(Acquire);
        // Pairs with the fence in `pin`: a participant that this misses sees all that was unlinked by now.
        fence(SeqCst);
        let lags = |participant: &Participant| {
            (FIRST_EPOCH..epoch).contains(&participant.state.load(Acquire))
        };
        !self.iter().any(lags)
            && self.epoch.compare_exchange(epoch, epoch + 1, AcqRel, Relaxed).is_ok()
    }

    #[cold]
    fn leave_and_collect(&self, participant: &Participant) {
        let due = participant.fresh.get() >= COLLECT_BYTES;
        if due {
            participant.fresh.set(0);
        }
        // A pin that the epoch has passed may be the one that caused the backlog.
        let lagged = participant.state.load(Relaxed) != self.epoch.load(Relaxed);
        store_shared(&participant.state, FREE);
        if due || lagged {
            self.collect(Some(participant));
        }
    }

    /// Frees what has expired in the bag of `own`, and in every heavy bag.
    #[cold]
    fn collect(&self, own: Option<&Participant>) {
        if self.advance() {
            self.advance();
        }
        let mut backlog = false;
        for participant in self.iter() {
            let heavy = || participant.bag_bytes.load(Relaxed) > HEAVY_BYTES;
            if (own.is_some_and(|own| std::ptr::eq(own, participant)) || heavy())
                && participant.state.compare_exchange(FREE, SWEEPING, Acquire, Relaxed).is_ok()
            {
                self.sweep(participant, self.epoch.load(Acquire) - 2);
                store_shared(&participant.state, FREE);
            }
            backlog |= heavy();
        }
        if self.backlog.load(Relaxed) != backlog {
            self.backlog.swap(backlog, Relaxed);
        }
    }

    /// Frees the garbage of `expired` and earlier epochs. The caller has the participant to itself.
    fn sweep(&self, participant: &Participant, expired: u64) {
        participant.bag.with_mut(|bag| {
            // SAFETY: the caller has the participant, and a `Drop` that calls the queue claims another.
            let bag = unsafe { &mut *bag };
            let mut bytes = participant.bag_bytes.load(Relaxed);
            while let Some(garbage) = bag.pop_front_if(|garbage| garbage.epoch <= expired) {
                bytes -= garbage.bytes;
                // SAFETY: every participant that could reach it has been left since it was retired.
                unsafe { (garbage.free)(garbage.word, &self.spares) };
            }
            participant.bag_bytes.store(bytes, Relaxed);
            if bag.capacity() > 1024 && bag.len() < bag.capacity() / 8 {
                bag.shrink_to(512);
            }
        });
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.iter().for_each(|participant| self.sweep(participant, u64::MAX));
    }
}

impl Guard<'_> {
    #[inline(always)]
    pub(crate) fn count(&self, count: Count) {
        self.participant.counters.bump(count);
    }

    /// Frees a boxed value, of about `bytes`, once no participant can reach it.
    ///
    /// # Safety
    /// As for [`Self::retire_with`], and `value` came from [`Ptr::boxed`].
    pub(crate) unsafe fn retire<T>(&self, value: Ptr<T>, bytes: usize) {
        unsafe fn free<T>(word: u64, _: &SegmentPool) {
            // SAFETY: it is the box given to `retire`.
            discard(unsafe { Ptr::<T>::from_bits(word).map(|value| value.into_box()) });
        }
        // SAFETY: the caller's promise.
        unsafe { self.retire_with(value.bits(), bytes, free::<T>) }
    }

    /// Calls `free` on `word` once no participant can reach what it names.
    ///
    /// # Safety
    /// The caller's last atomic operation was the `SeqCst` read-modify-write that unlinked that, it
    /// is retired only once, and `free` may be called on it from any thread.
    pub(crate) unsafe fn retire_with(&self, word: u64, bytes: usize, free: Free) {
        // The unlinking comes before the epoch is read, so a participant pinned at a later one misses it.
        fence_after_rmw();
        let garbage = Garbage { word, free, bytes, epoch: self.collector.epoch.load(Relaxed) };
        let participant = self.participant;
        // SAFETY: this pin has the participant to itself.
        participant.bag.with_mut(|bag| unsafe { (*bag).push_back(garbage) });
        participant.bag_bytes.store(participant.bag_bytes.load(Relaxed) + bytes, Relaxed);
        participant.fresh.set(participant.fresh.get() + bytes);
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.participant.fresh.get() >= COLLECT_BYTES || self.collector.backlog.load(Relaxed) {
            self.collector.leave_and_collect(self.participant);
        } else {
            store_shared(&self.participant.state, FREE);
        }
    }
}
