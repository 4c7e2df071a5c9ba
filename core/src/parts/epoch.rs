//! Epoch-based reclamation (Fraser, *Practical lock-freedom*, 2004), for one queue.
//!
//! Every operation claims a free **participant** with one CAS, and leaves it with a store. The participant
//! holds counters, slab cursors and a bag of retired memory, so none of them needs further
//! synchronisation, and a thread usually finds its last one still in its cache. A taken participant is
//! passed over, never waited for, and there are as many as there have been operations at once.
//!
//! The claim also pins the current epoch, for as long as its [`Guard`] lives. The epoch moves on only
//! when every guard has seen it, so what was unlinked in epoch `e` is out of everyone's reach at `e + 2`.
//! Retired memory belongs to the queue, not to a thread or the process: it is gone when the queue is, and
//! a thread stalled in one queue holds up no other.

use std::collections::VecDeque;

use crossbeam_utils::CachePadded;

use super::counters::{Count, Counters};
use super::once::OnceBox;
use super::segment::SegmentPool;
use super::slab::Cursors;
use crate::sync::{
    AcqRel, Acquire, AtomicBool, AtomicU64, AtomicUsize, Cell, Relaxed, SeqCst, UnsafeCell,
    collects, fence, fence_after_rmw, size, store_shared, thread_local,
};

const FREE: u64 = 0;
/// Taken in order to empty its bag, which pins nothing.
const SWEEPING: u64 = 1;
/// The first epoch. A participant's state is `FREE`, `SWEEPING`, or the epoch that it pins.
const FIRST_EPOCH: u64 = 2;

/// So many participants are found by one load. It is all that a [`Number`] can name.
const TABLE: usize = size(256, 4);
/// A participant collects each time it has retired this many bytes.
const COLLECT_BYTES: usize = size(16 << 10, 1);
/// A bag that holds more than this is emptied by whoever can, without waiting for its participant's next use.
const HEAVY_BYTES: usize = size(128 << 10, 0);

/// A place in the first table of participants.
pub(crate) type Number = u8;

#[cfg(not(any(loom, shuttle)))]
thread_local! {
    /// The participant that this thread tries first, in any queue that has one of this number.
    static USUAL: std::cell::Cell<Number> = const { std::cell::Cell::new(0) };
}
#[cfg(any(loom, shuttle))]
thread_local! {
    static USUAL: std::cell::Cell<Number> = std::cell::Cell::new(0);
}

/// Frees the retired memory that a word names.
pub(super) type Free = unsafe fn(u64, &SegmentPool);

struct Retired {
    word: u64,
    free: Free,
    bytes: usize,
    epoch: u64,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Participant {
    state: AtomicU64,
    /// Bytes retired since this participant last collected.
    fresh: Cell<usize>,
    pub(crate) counters: Counters,
    pub(super) cursors: Cursors,
    bag_bytes: AtomicUsize,
    bag: UnsafeCell<VecDeque<Retired>>,
}

/// Its places are filled in order, and stay filled.
struct Table {
    places: [OnceBox<CachePadded<Participant>>; TABLE],
    next: OnceBox<Table>,
}

impl Default for Table {
    fn default() -> Self {
        Self { places: std::array::from_fn(|_| OnceBox::default()), next: OnceBox::default() }
    }
}

pub(crate) struct Collector {
    epoch: CachePadded<AtomicU64>,
    /// Whether the last collection had to leave a heavy bag.
    backlog: AtomicBool,
    pub(super) segments: SegmentPool,
    table: Table,
}

// SAFETY: a participant's cells are used only by the thread whose CAS has claimed it, and `retire` takes
// only memory that any thread may free.
unsafe impl Sync for Collector {}

/// A claimed participant. Nothing that was linked when it was claimed, or since, is freed until it is dropped.
pub(crate) struct Guard<'a> {
    collector: &'a Collector,
    participant: &'a Participant,
    number: Number,
}

impl Collector {
    pub(crate) fn new() -> Self {
        let table = Table::default();
        // The checkers start with two, so that a race need not search the making of the second.
        table.places.iter().take(size(1, 2)).for_each(|place| _ = place.get_or_default());
        Self {
            epoch: CachePadded::new(AtomicU64::new(FIRST_EPOCH)),
            backlog: AtomicBool::new(false),
            segments: SegmentPool::new(),
            table,
        }
    }

    /// Claims a participant. It ends in a `SeqCst` fence, which pairs with the one in [`Self::advance`],
    /// and which an add that only coalesces relies on.
    #[inline(always)]
    pub(crate) fn pin(&self) -> Guard<'_> {
        let number = USUAL.with(std::cell::Cell::get);
        let (participant, number) = match self.participant(number) {
            Some(usual) if self.claim(usual) => (usual, number),
            _ => self.claim_another(),
        };
        Guard { collector: self, participant, number }
    }

    /// It exists if a guard of this collector has had that number.
    #[inline(always)]
    pub(crate) fn participant(&self, number: Number) -> Option<&Participant> {
        self.table.places[usize::from(number) % TABLE].get().map(|padded| &**padded)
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

    /// Claims the first free participant, and makes one only if all are taken.
    #[cold]
    fn claim_another(&self) -> (&Participant, Number) {
        let mut table = &self.table;
        loop {
            for (number, place) in table.places.iter().enumerate() {
                let participant = place.get_or_default();
                if participant.state.load(Relaxed) == FREE && self.claim(participant) {
                    USUAL.with(|usual| usual.set(number as Number));
                    return (participant, number as Number);
                }
            }
            table = table.next.get_or_default();
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Participant> {
        let tables = std::iter::successors(Some(&self.table), |table| table.next.get());
        tables.flat_map(|table| &table.places).map_while(OnceBox::get).map(|padded| &**padded)
    }

    /// The total of `counts` over all participants.
    pub(crate) fn sum(&self, counts: &[Count]) -> u64 {
        self.iter().flat_map(|each| counts.iter().map(|&count| each.counters.get(count))).sum()
    }

    /// What has risen and not fallen. It reads the rises first, so that it never overstates.
    pub(crate) fn level(&self, rises: &[Count], falls: &[Count]) -> usize {
        self.sum(rises).saturating_sub(self.sum(falls)) as usize
    }

    /// Collects now if memory was left behind. For a thread that is about to sleep.
    pub(crate) fn collect_backlog(&self) {
        if collects() && self.backlog.load(Relaxed) {
            self.collect(None);
        }
    }

    fn advance(&self) -> bool {
        let epoch = self.epoch.load(Acquire);
        // Pairs with the fence in `pin`: a guard that this misses sees all that was unlinked by now.
        fence(SeqCst);
        let lags = |each: &Participant| (FIRST_EPOCH..epoch).contains(&each.state.load(Acquire));
        !self.iter().any(lags)
            && self.epoch.compare_exchange(epoch, epoch + 1, AcqRel, Relaxed).is_ok()
    }

    #[cold]
    fn leave_and_collect(&self, participant: &Participant) {
        let due = participant.fresh.get() >= COLLECT_BYTES;
        if due {
            participant.fresh.set(0);
        }
        // A guard that the epoch has passed may be the one that caused the backlog.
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
                // SAFETY: that CAS claimed the participant, and `advance` has waited for every guard
                // that was pinned two epochs ago.
                unsafe { self.sweep(participant, self.epoch.load(Acquire) - 2) };
                store_shared(&participant.state, FREE);
            }
            backlog |= heavy();
        }
        if self.backlog.load(Relaxed) != backlog {
            self.backlog.swap(backlog, Relaxed);
        }
    }

    /// Frees what `participant` retired in `expired` and earlier epochs.
    ///
    /// # Safety
    /// The caller has the participant to itself, and no guard of those epochs is left.
    unsafe fn sweep(&self, participant: &Participant, expired: u64) {
        participant.bag.with_mut(|bag| {
            // SAFETY: the participant is claimed, so a `Drop` that calls the queue claims another.
            let bag = unsafe { &mut *bag };
            let mut bytes = participant.bag_bytes.load(Relaxed);
            while let Some(retired) = bag.pop_front_if(|retired| retired.epoch <= expired) {
                bytes -= retired.bytes;
                // SAFETY: it was unlinked in an expired epoch, so no later guard can have reached it.
                unsafe { (retired.free)(retired.word, &self.segments) };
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
        // SAFETY: guards borrow the collector, so `&mut self` shows that none is left.
        self.iter().for_each(|participant| unsafe { self.sweep(participant, u64::MAX) });
    }
}

impl<'a> Guard<'a> {
    #[inline(always)]
    pub(super) fn collector(&self) -> &'a Collector {
        self.collector
    }

    /// Nobody else uses its cursors or writes its counters while the guard lives.
    #[inline(always)]
    pub(crate) fn participant(&self) -> &Participant {
        self.participant
    }

    /// Names a participant that exists, and is this one unless over [`TABLE`] are in use.
    #[inline(always)]
    pub(crate) fn number(&self) -> Number {
        self.number
    }

    #[inline(always)]
    pub(crate) fn count(&self, count: Count) {
        self.participant.counters.add(count, 1);
    }

    /// Calls `free` on `word`, which names about `bytes`, once no guard can reach that.
    ///
    /// # Safety
    /// The caller's last atomic operation was the `SeqCst` read-modify-write that unlinked it, it is
    /// retired only once, and `free` may be called on it from any thread.
    pub(super) unsafe fn retire(&self, word: u64, bytes: usize, free: Free) {
        // The unlinking comes before the epoch is read, so a guard pinned at a later one misses it.
        fence_after_rmw();
        let retired = Retired { word, free, bytes, epoch: self.collector.epoch.load(Relaxed) };
        let participant = self.participant;
        // SAFETY: this guard's CAS in `claim` gave it the participant.
        participant.bag.with_mut(|bag| unsafe { (*bag).push_back(retired) });
        participant.bag_bytes.store(participant.bag_bytes.load(Relaxed) + bytes, Relaxed);
        participant.fresh.set(participant.fresh.get() + bytes);
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let due = self.participant.fresh.get() >= COLLECT_BYTES;
        if collects() && (due || self.collector.backlog.load(Relaxed)) {
            self.collector.leave_and_collect(self.participant);
        } else {
            store_shared(&self.participant.state, FREE);
        }
    }
}
