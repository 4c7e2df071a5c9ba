//! The three lanes of tickets, and the order in which workers look at them.

use crossbeam_utils::CachePadded;

use crate::Priority::{self, High, Low, Normal};
use crate::parts::epoch::Guard;
use crate::parts::fifo::Fifo;
use crate::sync::{AtomicU32, Relaxed};

// What has ever been used, beside the normal lane.
const OTHER_LANES: u32 = 1;
const RETURNS: u32 = 2;

pub(super) struct Lanes {
    used: AtomicU32,
    share: u32,
    lanes: [Fifo; 3],
    /// Tickets that were drawn while their entry's turn was taken. They have waited in line already.
    returned: Fifo,
    /// Draws since two lanes have been waiting at once, modulo `share`.
    contest: CachePadded<AtomicU32>,
}

/// The order in which one worker's draws look at the lanes, once it has had to choose.
pub(super) type Order = Option<&'static [Priority; 3]>;

impl Lanes {
    pub(super) fn new(share: u32) -> Self {
        Self {
            used: AtomicU32::new(0),
            share,
            lanes: std::array::from_fn(|_| Fifo::new()),
            returned: Fifo::new(),
            contest: CachePadded::default(),
        }
    }

    /// Relaxed: the fence after the push orders this too, for a worker that is about to sleep.
    fn note(&self, used: u32) {
        if self.used.load(Relaxed) & used == 0 {
            self.used.fetch_or(used, Relaxed);
        }
    }

    /// A ticket is an entry's address with its lane in the low bits.
    #[inline(always)]
    pub(super) fn push(&self, entry: u64, lane: Priority, guard: &Guard<'_>) {
        if lane != Normal {
            self.note(OTHER_LANES);
        }
        self.lanes[lane as usize].push(entry | lane as u64, guard);
    }

    pub(super) fn hand_back(&self, entry: u64, lane: Priority, guard: &Guard<'_>) {
        self.note(RETURNS);
        self.returned.push(entry | lane as u64, guard);
    }

    /// Highest first, except that in every `share` draws one starts at each of the lower lanes.
    fn order(&self, guard: &Guard<'_>) -> &'static [Priority; 3] {
        if self.lanes.iter().filter(|lane| !lane.is_empty(guard)).count() < 2 {
            if self.contest.load(Relaxed) != 0 {
                self.contest.swap(0, Relaxed);
            }
            return &[High, Normal, Low];
        }
        let step = |draws| Some((draws + 1) % self.share);
        let (Ok(draws) | Err(draws)) = self.contest.fetch_update(Relaxed, Relaxed, step);
        match self.share - draws {
            1 => &[Low, High, Normal],
            2 => &[Normal, High, Low],
            _ => &[High, Normal, Low],
        }
    }

    pub(super) fn is_empty(&self, guard: &Guard<'_>) -> bool {
        self.lanes.iter().chain([&self.returned]).all(|lane| lane.is_empty(guard))
    }

    /// Draws a ticket. A worker that draws again, after a void ticket, keeps its `order`.
    #[inline(always)]
    pub(super) fn pop(&self, order: &mut Order, guard: &Guard<'_>) -> Option<u64> {
        match self.used.load(Relaxed) {
            0 => self.lanes[Normal as usize].pop(guard),
            used => self.pop_any(used, order, guard),
        }
    }

    #[inline(never)]
    fn pop_any(&self, used: u32, order: &mut Order, guard: &Guard<'_>) -> Option<u64> {
        if used & RETURNS != 0
            && let Some(ticket) = self.returned.pop(guard)
        {
            return Some(ticket);
        }
        if used & OTHER_LANES == 0 {
            return self.lanes[Normal as usize].pop(guard);
        }
        let order = order.get_or_insert_with(|| self.order(guard));
        order.iter().find_map(|&lane| self.lanes[lane as usize].pop(guard))
    }
}
