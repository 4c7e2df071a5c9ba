//! What few resources need: deadlines, attempts, void tickets, and items in more than one lane.

use super::entry::Entry;
use super::node::Node;
use super::turn::Turn;
use crate::Priority;
use crate::parts::alarms::{Alarm, NEVER};
use crate::parts::ptr::Ptr;
use crate::parts::slab::{SlabKind, Slotted};
use crate::sync::Cell;

#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub(super) deadline: u64,
    pub(super) lane: Priority,
    pub(super) marks: u8,
    pub(super) respects_backoff: bool,
}

/// Part of an entry, kept out of line. It exists only while some field is in use.
pub(super) struct Extra<K, P> {
    pub(super) timer: Cell<Option<Timer>>,
    /// When the backoff ends, and when the debounce or the wait for a token does; or `NEVER`.
    pub(super) backoff: Cell<u64>,
    pub(super) hold: Cell<u64>,
    /// The latest time to which adds may put `hold` off.
    pub(super) hold_limit: Cell<u64>,
    /// Rings no later than the first of those deadlines.
    pub(super) alarm: Cell<Option<EntryAlarm<K, P>>>,
    pub(super) attempts: Cell<u32>,
    /// An skips_backoff add came during the present run, whose retry therefore has no backoff.
    pub(super) urged: Cell<bool>,
    /// Tickets in each lane that a promotion or a removal made void.
    pub(super) void: [Cell<u32>; 3],
    /// The listed nodes in each lane. All zero for as long as they share one lane.
    by_lane: [Cell<u32>; 3],
    slot: u8,
}

impl<K, P> Slotted for Extra<K, P> {
    const KIND: SlabKind = SlabKind::Extras;

    fn slot(&self) -> u8 {
        self.slot
    }
}

type EntryAlarm<K, P> = Ptr<Alarm<Ptr<Entry<K, P>>>>;

pub(super) fn adjust(count: &Cell<u32>, by: i32) {
    count.set(count.get().saturating_add_signed(by));
}

impl<K, P> Extra<K, P> {
    pub(super) fn waits(&self) -> bool {
        self.backoff.get().min(self.hold.get()) != NEVER
    }

    pub(super) fn next_deadline(&self) -> u64 {
        let timer = self.timer.get().map_or(NEVER, |timer| timer.deadline);
        timer.min(self.backoff.get()).min(self.hold.get())
    }

    fn is_mixed(&self) -> bool {
        self.by_lane.iter().any(|count| count.get() != 0)
    }

    fn in_use(&self) -> bool {
        self.alarm.get().is_some()
            || self.attempts.get() != 0
            || self.urged.get()
            || self.is_mixed()
            || self.void.iter().any(|count| count.get() != 0)
    }
}

impl<K, P> Entry<K, P> {
    #[inline(always)]
    pub(super) fn attempts(&self) -> u32 {
        self.extra().map_or(0, |extra| extra.attempts.get())
    }

    #[inline(always)]
    fn mixed(&self) -> Option<Ptr<Extra<K, P>>> {
        self.extra().filter(|extra| extra.is_mixed())
    }

    /// The lane of the highest listed item.
    #[inline(always)]
    pub(super) fn top_lane(&self) -> Option<Priority> {
        match self.mixed() {
            Some(extra) => {
                Priority::ALL.into_iter().find(|&l| extra.by_lane[l as usize].get() != 0)
            }
            None => self.items.last().map(|node| node.note.get().lane),
        }
    }
}

impl<K, P> Turn<'_, K, P> {
    pub(super) fn extra_or_new(&self) -> Ptr<Extra<K, P>> {
        self.entry.extra().unwrap_or_else(|| {
            let extra = self.core.extras.store(self.guard, |slot| Extra {
                timer: Cell::new(None),
                backoff: Cell::new(NEVER),
                hold: Cell::new(NEVER),
                hold_limit: Cell::new(0),
                alarm: Cell::new(None),
                attempts: Cell::new(0),
                urged: Cell::new(false),
                void: Default::default(),
                by_lane: Default::default(),
                slot,
            });
            self.entry.extra.set(Some(extra));
            extra
        })
    }

    /// Frees an `Extra` that says nothing. Every deadline in it has an alarm by now.
    ///
    /// # Safety
    /// The caller keeps no pointer to the `Extra`.
    #[inline(always)]
    pub(super) unsafe fn shed_extra(&self) {
        if let Some(extra) = self.entry.extra().filter(|extra| !extra.in_use()) {
            self.entry.extra.set(None);
            // SAFETY: the caller's promise.
            unsafe { self.core.extras.free(extra, self.guard) };
        }
    }

    /// Records that a node of `lane` is about to be listed.
    #[inline(always)]
    pub(super) fn count_in(&self, lane: Priority) {
        let entry = self.entry;
        if let Some(extra) = entry.mixed() {
            adjust(&extra.by_lane[lane as usize], 1);
        } else if let Some(shared) = entry.top_lane().filter(|&shared| shared != lane) {
            let by_lane = &self.extra_or_new().by_lane;
            by_lane[shared as usize].set(entry.items.iter().count() as u32);
            by_lane[lane as usize].set(1);
        }
    }

    /// Records that a node of `lane` has left the list.
    #[inline(always)]
    pub(super) fn count_out(&self, lane: Priority) {
        if let Some(extra) = self.entry.extra() {
            adjust(&extra.by_lane[lane as usize], -1);
        }
    }

    /// Moves a listed node to `lane`.
    pub(super) fn promote(&self, node: Ptr<Node<P>>, lane: Priority) {
        if self.entry.mixed().is_some() || node.next.get() != Some(node) {
            self.count_in(lane);
            self.count_out(node.note.get().lane);
        }
        node.edit(|note| note.lane = lane);
    }
}
