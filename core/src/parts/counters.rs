//! Counters that only rise, one set to a participant, so that counting shares no cache line.
//!
//! A level, such as the number of pending items, is the difference of two sums. Summing the falls
//! before the rises can only overstate it, and the other order can only understate it.

use crate::sync::{Acquire, AtomicU64, Relaxed, Release, SeqCst, fence_after_rmw};

/// Flags in the word of [`Count::Finished`]: see `raw::lifetime`.
pub(crate) const ORPHANED: u64 = 1 << 63;
pub(crate) const WATCHED: u64 = 1 << 62;

/// What is counted. The three lanes of `Made` and `Gone` follow each other, lowest first.
#[derive(Clone, Copy)]
pub(crate) enum Count {
    /// Work that ended. The only counter written by threads that have not claimed the participant.
    Finished,
    Started,
    MadeLow,
    MadeNormal,
    MadeHigh,
    GoneLow,
    GoneNormal,
    GoneHigh,
    Adds,
    Coalesced,
    Refused,
    Retries,
    GivenUp,
    TimersSet,
    TimersEnded,
    TimersDropped,
    BackoffsBegun,
    BackoffsEnded,
    DeferralsBegun,
    DeferralsEnded,
    CapsReached,
    CapsLeft,
    VoidsMade,
    VoidsSpent,
}

impl Count {
    /// Items that became pending, by lane.
    pub(crate) const MADE: [Self; 3] = [Self::MadeLow, Self::MadeNormal, Self::MadeHigh];
    /// Items that stopped being pending, by lane.
    pub(crate) const GONE: [Self; 3] = [Self::GoneLow, Self::GoneNormal, Self::GoneHigh];
}

#[derive(Default)]
pub(crate) struct Counters([AtomicU64; Count::VoidsSpent as usize + 1]);

impl Counters {
    /// Only the guard that has claimed the participant may call this.
    #[inline(always)]
    pub(crate) fn add(&self, count: Count, number: u64) {
        let counter = &self.0[count as usize];
        // Release: whoever sees a fall also sees the rise that came before it.
        counter.store(counter.load(Relaxed) + number, Release);
    }

    /// Counts, and orders that before every later load: of two threads that each write and then look
    /// for the other's write, one sees it.
    #[inline(always)]
    pub(crate) fn add_fenced(&self, count: Count, number: u64) {
        self.0[count as usize].fetch_add(number, SeqCst);
        fence_after_rmw();
    }

    pub(crate) fn get(&self, count: Count) -> u64 {
        self.0[count as usize].load(Acquire) & !(ORPHANED | WATCHED)
    }

    #[inline(always)]
    pub(crate) fn finished(&self) -> &AtomicU64 {
        &self.0[Count::Finished as usize]
    }
}
