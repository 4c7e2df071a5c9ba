//! Three lanes of tickets, and the order in which workers look at them.

use crossbeam_utils::CachePadded;

use crate::Priority::{self, High, Low, Normal};
use crate::parts::epoch::Guard;
use crate::parts::fifo::{Bundle, Fifo};
use crate::parts::line::Line;
use crate::parts::ptr::Packed;
use crate::sync::{AtomicU32, Relaxed};

// What has ever been used, beside the back of the normal lane.
const OTHER_LANES: u32 = 1;
const FRONTS: u32 = 2;

/// `T` is a ticket, of a resource or of a group.
pub(super) struct Lanes<T: Packed> {
    used: AtomicU32,
    share: u32,
    lines: [Line<T>; 3],
    /// Draws since two lanes have been waiting at once, modulo `share`.
    contest: CachePadded<AtomicU32>,
}

/// The order in which one worker's draws look at the lanes, once it has had to choose.
pub(super) type Order = Option<&'static [Priority; 3]>;

impl<T: Packed> Lanes<T> {
    pub(super) fn new(share: u32) -> Self {
        Self {
            used: AtomicU32::new(0),
            share,
            lines: Default::default(),
            contest: CachePadded::default(),
        }
    }

    /// Relaxed: the fence after the push orders this too, for a worker that is about to sleep.
    fn note(&self, used: u32) {
        if self.used.load(Relaxed) & used != used {
            self.used.fetch_or(used, Relaxed);
        }
    }

    /// The back of `lane`, for a push.
    #[inline(always)]
    pub(super) fn back(&self, lane: Priority) -> &Fifo<T> {
        if lane != Normal {
            self.note(OTHER_LANES);
        }
        self.lines[lane as usize].main()
    }

    /// The front of `lane`, for a ticket that has waited in line already.
    pub(super) fn front(&self, lane: Priority) -> &Fifo<T> {
        self.note(if lane == Normal { FRONTS } else { FRONTS | OTHER_LANES });
        self.lines[lane as usize].returned()
    }

    /// Highest first, except that in every `share` draws one starts at each of the lower lanes.
    fn order(&self, guard: &Guard<'_>) -> &'static [Priority; 3] {
        let waiting = self.lines.each_ref().map(|line| !line.is_empty(guard));
        let first = if waiting.iter().filter(|&&waits| waits).count() < 2 {
            if self.contest.load(Relaxed) != 0 {
                self.contest.swap(0, Relaxed);
            }
            // The draw stays with a lone lane, even if a void ticket there frees a group for a higher one.
            [Low, Normal].into_iter().find(|&lane| waiting[lane as usize]).unwrap_or(High)
        } else {
            let step = |draws| Some((draws + 1) % self.share);
            let (Ok(draws) | Err(draws)) = self.contest.fetch_update(Relaxed, Relaxed, step);
            match self.share - draws {
                1 => Low,
                2 => Normal,
                _ => High,
            }
        };
        match first {
            Low => &[Low, High, Normal],
            Normal => &[Normal, High, Low],
            High => &[High, Normal, Low],
        }
    }

    pub(super) fn is_empty(&self, guard: &Guard<'_>) -> bool {
        self.lines.iter().all(|line| line.is_empty(guard))
    }

    /// Draws a ticket. A worker that draws again, after one that it could not use, keeps its `order`.
    #[inline(always)]
    pub(super) fn pop(&self, order: &mut Order, guard: &Guard<'_>) -> Option<T> {
        match self.used.load(Relaxed) {
            0 => self.lines[Normal as usize].main_if_used()?.pop(guard),
            used => self.pop_any(used, order, guard),
        }
    }

    #[inline(never)]
    fn pop_any(&self, used: u32, order: &mut Order, guard: &Guard<'_>) -> Option<T> {
        if used & OTHER_LANES == 0 {
            return self.lines[Normal as usize].pop(guard);
        }
        let order = order.get_or_insert_with(|| self.order(guard));
        order.iter().find_map(|&lane| self.lines[lane as usize].pop(guard))
    }

    /// Draws up to `most` tickets at once, if single draws would take them all from one place.
    pub(super) fn pop_many(&self, most: usize, tickets: &mut Bundle<T>, guard: &Guard<'_>) {
        let only = match self.used.load(Relaxed) {
            0 => self.lines[Normal as usize].main_if_used(),
            _ => {
                let mut waiting =
                    self.lines.iter().flat_map(Line::parts).filter(|part| !part.is_empty(guard));
                waiting
                    .next()
                    .filter(|_| waiting.next().is_none() && self.contest.load(Relaxed) == 0)
            }
        };
        only.inspect(|only| only.pop_many(most, tickets, guard));
    }

    /// Compacts each lane, with `step` as for [`Line::compact`]. Returns false if it met another thread at that.
    pub(super) fn compact(
        &self,
        most: usize,
        mut step: impl FnMut(&Fifo<T>, &Fifo<T>) -> bool,
    ) -> bool {
        self.note(FRONTS);
        self.lines.iter().all(|line| line.compact(most, &mut step))
    }
}
