//! Seats: what one operation has to itself, and epoch-based reclamation on top of that.
//!
//! Every operation claims a free seat with one CAS and leaves it with a store. The seat holds
//! counters, slab cursors and a bag of garbage, so none of them needs further synchronisation, and
//! a thread usually finds its last seat still in its cache. A taken seat is passed over, never
//! waited for, and there are as many seats as there have been operations at once.
//!
//! The claim also pins the current epoch (Fraser, *Practical lock-freedom*, 2004). The epoch moves on
//! only when every pinned seat has seen it, so what was unlinked in epoch `e` is out of everyone's
//! reach at `e + 2`. All garbage belongs to the queue, not to a thread or the process: it is gone
//! when the queue is, and a thread stalled in one queue holds up no other.

use std::collections::VecDeque;

use crossbeam_utils::CachePadded;

use super::chain::Chain;
use super::counters::{Count, Counters};
use super::fifo::Spares;
use super::ptr::Ptr;
use super::slab::Cursors;
use crate::sync::{
    AcqRel, Acquire, AtomicBool, AtomicU64, AtomicUsize, Cell, Relaxed, SeqCst, UnsafeCell,
    discard, fence, fence_after_rmw, size, store_shared, thread_local,
};

const FREE: u64 = 0;
/// Taken in order to empty its bag, which pins nothing.
const SWEEPING: u64 = 1;
/// The first epoch. A seat's state is `FREE`, `SWEEPING`, or the epoch that it pins.
const FIRST_EPOCH: u64 = 2;

const SEATS_PER_BLOCK: usize = size(8, 2);
/// A seat collects each time it has retired this many bytes.
const COLLECT_BYTES: usize = size(16 << 10, 1);
/// A bag that holds more than this is emptied by whoever can, without waiting for its seat's next use.
const HEAVY_BYTES: usize = size(128 << 10, 0);

#[cfg(not(any(loom, shuttle)))]
thread_local! {
    /// The seat that this thread tries first.
    static USUAL: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}
#[cfg(any(loom, shuttle))]
thread_local! {
    static USUAL: std::cell::Cell<usize> = std::cell::Cell::new(0);
}

/// Frees the piece of garbage that a word names.
pub(crate) type Free = unsafe fn(u64, &Spares);

struct Garbage {
    word: u64,
    free: Free,
    bytes: usize,
    epoch: u64,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Seat {
    state: AtomicU64,
    pub(crate) counters: Counters,
    pub(crate) cursors: Cursors,
    /// Bytes retired since this seat last collected.
    fresh: Cell<usize>,
    bag_bytes: AtomicUsize,
    bag: UnsafeCell<VecDeque<Garbage>>,
}

pub(crate) struct Seats {
    epoch: CachePadded<AtomicU64>,
    /// Whether the last collection had to leave a heavy bag.
    backlog: AtomicBool,
    pub(crate) spares: Spares,
    seats: Chain<[CachePadded<Seat>; SEATS_PER_BLOCK]>,
}

/// A claimed seat. Nothing reachable when it was claimed, or since, is freed until it is dropped.
pub(crate) struct Pin<'a> {
    pub(crate) seats: &'a Seats,
    pub(crate) seat: &'a Seat,
    pub(crate) number: usize,
}

impl Seats {
    pub(crate) fn new() -> Self {
        Self {
            epoch: CachePadded::new(AtomicU64::new(FIRST_EPOCH)),
            backlog: AtomicBool::new(false),
            spares: Spares::new(),
            seats: Chain::default(),
        }
    }

    /// Claims a seat. It ends in a `SeqCst` fence, which pairs with the one in [`Self::advance`], and
    /// which an add that only coalesces relies on.
    #[inline(always)]
    pub(crate) fn pin(&self) -> Pin<'_> {
        let number = USUAL.with(std::cell::Cell::get);
        let seat = self.seat(number);
        let (seat, number) =
            if self.claim(seat) { (seat, number) } else { self.claim_another(number) };
        Pin { seats: self, seat, number }
    }

    #[inline(always)]
    pub(crate) fn seat(&self, number: usize) -> &Seat {
        &self.seats.nth(number / SEATS_PER_BLOCK)[number % SEATS_PER_BLOCK]
    }

    #[inline(always)]
    fn claim(&self, seat: &Seat) -> bool {
        // A stale epoch is safe: it only keeps the epoch from moving.
        let epoch = self.epoch.load(Relaxed);
        let claimed = seat.state.compare_exchange(FREE, epoch, SeqCst, Relaxed).is_ok();
        if claimed {
            fence_after_rmw();
        }
        claimed
    }

    #[cold]
    fn claim_another(&self, taken: usize) -> (&Seat, usize) {
        let mut number = 0;
        loop {
            let seat = self.seat(number);
            if number != taken && seat.state.load(Relaxed) == FREE && self.claim(seat) {
                USUAL.with(|usual| usual.set(number));
                return (seat, number);
            }
            number += 1;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Seat> {
        self.seats.blocks().flatten().map(|seat| &**seat)
    }

    /// The total of `counts` over all seats.
    pub(crate) fn sum(&self, counts: &[Count]) -> u64 {
        self.iter().flat_map(|seat| counts.iter().map(|&count| seat.counters.get(count))).sum()
    }

    /// Collects now if garbage was left behind. For a thread that is about to sleep.
    pub(crate) fn tidy(&self) {
        if self.backlog.load(Relaxed) {
            self.collect(None);
        }
    }

    fn advance(&self) -> bool {
        let epoch = self.epoch.load(Acquire);
        // Pairs with the fence in `pin`: a seat that this misses sees all that was unlinked by now.
        fence(SeqCst);
        let lags = |seat: &Seat| (FIRST_EPOCH..epoch).contains(&seat.state.load(Acquire));
        !self.iter().any(lags)
            && self.epoch.compare_exchange(epoch, epoch + 1, AcqRel, Relaxed).is_ok()
    }

    #[cold]
    fn leave_and_collect(&self, seat: &Seat) {
        let due = seat.fresh.get() >= COLLECT_BYTES;
        if due {
            seat.fresh.set(0);
        }
        // A pin that the epoch has passed may be the one that caused the backlog.
        let lagged = seat.state.load(Relaxed) != self.epoch.load(Relaxed);
        store_shared(&seat.state, FREE);
        if due || lagged {
            self.collect(Some(seat));
        }
    }

    /// Frees what has expired in the bag of `own`, and in every heavy bag.
    #[cold]
    fn collect(&self, own: Option<&Seat>) {
        if self.advance() {
            self.advance();
        }
        let mut backlog = false;
        for seat in self.iter() {
            let heavy = || seat.bag_bytes.load(Relaxed) > HEAVY_BYTES;
            if (own.is_some_and(|own| std::ptr::eq(own, seat)) || heavy())
                && seat.state.compare_exchange(FREE, SWEEPING, Acquire, Relaxed).is_ok()
            {
                self.sweep(seat, self.epoch.load(Acquire) - 2);
                store_shared(&seat.state, FREE);
            }
            backlog |= heavy();
        }
        if self.backlog.load(Relaxed) != backlog {
            self.backlog.swap(backlog, Relaxed);
        }
    }

    /// Frees the garbage of `expired` and earlier epochs. The caller has the seat to itself.
    fn sweep(&self, seat: &Seat, expired: u64) {
        seat.bag.with_mut(|bag| {
            // SAFETY: the caller has the seat, and a `Drop` that calls the queue claims another.
            let bag = unsafe { &mut *bag };
            let mut bytes = seat.bag_bytes.load(Relaxed);
            while let Some(garbage) = bag.pop_front_if(|garbage| garbage.epoch <= expired) {
                bytes -= garbage.bytes;
                // SAFETY: every seat that could reach it has been left since it was retired.
                unsafe { (garbage.free)(garbage.word, &self.spares) };
            }
            seat.bag_bytes.store(bytes, Relaxed);
            if bag.capacity() > 1024 && bag.len() < bag.capacity() / 8 {
                bag.shrink_to(512);
            }
        });
    }
}

impl Drop for Seats {
    fn drop(&mut self) {
        self.iter().for_each(|seat| self.sweep(seat, u64::MAX));
    }
}

impl Pin<'_> {
    #[inline(always)]
    pub(crate) fn count(&self, count: Count) {
        self.seat.counters.bump(count);
    }

    /// Frees a boxed value, of about `bytes`, once no seat can reach it.
    ///
    /// # Safety
    /// As for [`Self::retire_with`], and `value` came from [`Ptr::boxed`].
    pub(crate) unsafe fn retire<T>(&self, value: Ptr<T>, bytes: usize) {
        unsafe fn free<T>(word: u64, _: &Spares) {
            // SAFETY: it is the box given to `retire`.
            discard(unsafe { Ptr::<T>::from_bits(word).map(|value| value.into_box()) });
        }
        // SAFETY: the caller's promise.
        unsafe { self.retire_with(value.bits(), bytes, free::<T>) }
    }

    /// Calls `free` on `word` once no seat can reach what it names.
    ///
    /// # Safety
    /// The caller's last atomic operation was the `SeqCst` read-modify-write that unlinked that, it
    /// is retired only once, and `free` may be called on it from any thread.
    pub(crate) unsafe fn retire_with(&self, word: u64, bytes: usize, free: Free) {
        // The unlinking comes before the epoch is read, so a seat pinned at a later one misses it.
        fence_after_rmw();
        let garbage = Garbage { word, free, bytes, epoch: self.seats.epoch.load(Relaxed) };
        let seat = self.seat;
        // SAFETY: this pin has the seat to itself.
        seat.bag.with_mut(|bag| unsafe { (*bag).push_back(garbage) });
        seat.bag_bytes.store(seat.bag_bytes.load(Relaxed) + bytes, Relaxed);
        seat.fresh.set(seat.fresh.get() + bytes);
    }
}

impl Drop for Pin<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.seat.fresh.get() >= COLLECT_BYTES || self.seats.backlog.load(Relaxed) {
            self.seats.leave_and_collect(self.seat);
        } else {
            store_shared(&self.seat.state, FREE);
        }
    }
}
