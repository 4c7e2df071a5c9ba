//! The arithmetic of capacity slots.

use super::Core;
use super::add::Admit;
use super::entry::{Entry, EntryRef, Message};
use crate::Pressure;
use crate::parts::epoch::Guard;
use crate::sync::{AtomicU32, AtomicUsize, Relaxed, SeqCst, fence_after_rmw};

/// The queue's slots.
#[derive(Default)]
pub(super) struct Slots {
    used: AtomicUsize,
    /// Producers that were woken for a free slot, and have yet to take it.
    pub(super) called: AtomicUsize,
    /// Free slots that only a called producer may take, since adds that don't wait keep overtaking one.
    pub(super) set_aside: AtomicUsize,
}

/// The slots that one key's items hold, and two flags. Counted only under a limit per key.
#[derive(Default)]
pub(super) struct KeySlots(AtomicU32);

impl KeySlots {
    /// Producers wait for, or were called for, every slot of the key that is not in use.
    const SPOKEN_FOR: u32 = 1 << 31;
    /// As [`Slots::set_aside`], for one slot of the key.
    const SET_ASIDE: u32 = 1 << 30;
    const COUNT: u32 = Self::SET_ASIDE - 1;

    /// Returns whether a producer may be waiting for that slot.
    pub(super) fn release(&self) -> bool {
        self.0.fetch_sub(1, SeqCst) & Self::SPOKEN_FOR != 0
    }

    /// For the entry's turn. Returns the slots in use, after which each release sees the flags.
    pub(super) fn set_flags(&self, spoken_for: bool, set_aside: bool) -> usize {
        let flags =
            (u32::from(spoken_for) * Self::SPOKEN_FOR) | (u32::from(set_aside) * Self::SET_ASIDE);
        let (Ok(word) | Err(word)) =
            self.0.fetch_update(SeqCst, SeqCst, |word| Some(word & Self::COUNT | flags));
        (word & Self::COUNT) as usize
    }
}

/// Where an add stands among the producers that wait. By default it is not one of them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Standing(u8);

impl Standing {
    const WAITS: u8 = 1;
    const CALLED: u8 = 2;
    const CALLED_AT_KEY: u8 = 4;

    /// That of an add which will wait if it is refused, and so goes behind the others unless it was called.
    pub(super) fn waiting(called: bool, called_at_key: bool) -> Self {
        Self(
            Self::WAITS
                | (u8::from(called) * Self::CALLED)
                | (u8::from(called_at_key) * Self::CALLED_AT_KEY),
        )
    }

    #[inline(always)]
    pub(super) fn waits(self) -> bool {
        self.has(Self::WAITS)
    }

    fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }
}

/// What an add that got no slot lacks.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    /// A slot of its key.
    Key,
    /// A slot of the queue.
    Slot,
    /// The approval of its own judgement, which was asked at this depth.
    Judged(usize),
}

impl<K, P> Core<K, P> {
    pub(crate) fn depth(&self) -> usize {
        self.slots.used.load(SeqCst)
    }

    /// Takes a slot for an item of `entry`, if there is room or `admit` says so.
    ///
    /// Each count moves by a CAS from the value that was judged, so the limits are exact.
    pub(super) fn take_slot(
        &self,
        entry: &Entry<K, P>,
        standing: Standing,
        admit: Admit<'_>,
        guard: &Guard<'_>,
    ) -> Result<(), Refusal> {
        let limits = self.settings.limits;
        // The worst tier that `admit` has approved for this item: over the threshold, or at a limit.
        let mut approved = None;
        loop {
            let (depth, own) = (self.depth(), entry.slots.0.load(SeqCst));
            // Free slots that are meant for others count as taken.
            let ahead = if standing.waits() { self.producers_ahead() } else { 0 };
            let (ahead, aside) = match standing.has(Standing::CALLED) {
                true => (0, 0),
                false => (ahead, self.slots.set_aside.load(Relaxed)),
            };
            let key_flags = if standing.has(Standing::CALLED_AT_KEY) { 0 } else { own };
            let key_depth =
                (own & KeySlots::COUNT) + u32::from(key_flags & KeySlots::SET_ASIDE != 0);
            let key_at_limit = limits.per_key.is_some_and(|limit| key_depth as usize >= limit)
                || standing.waits() && key_flags & KeySlots::SPOKEN_FOR != 0;
            let taken = depth.saturating_add(ahead.max(aside));
            let at_limit = key_at_limit || limits.capacity.is_some_and(|limit| taken >= limit);

            let lacks = if key_at_limit { Refusal::Key } else { Refusal::Slot };
            // Even with a slot for each, it lines up. Else a task that adds in a loop would take them all.
            if !at_limit && ahead != 0 {
                return Err(lacks);
            }
            let over = at_limit || limits.threshold.is_some_and(|threshold| depth >= threshold);
            if over && approved < Some(at_limit) {
                if !admit(Pressure { depth, at_limit, key_at_limit }) {
                    return Err(if at_limit { lacks } else { Refusal::Judged(depth) });
                }
                approved = Some(at_limit);
            }

            if self.slots.used.compare_exchange(depth, depth + 1, SeqCst, Relaxed).is_err() {
                continue;
            }
            if limits.per_key.is_none()
                || entry.slots.0.compare_exchange(own, own + 1, SeqCst, Relaxed).is_ok()
            {
                return Ok(());
            }
            self.release_slots(1, guard);
        }
    }

    /// Gives back the slot of an add that made no item after all.
    pub(super) fn give_slot_back(&self, entry: EntryRef<'_, K, P>, guard: &Guard<'_>) {
        if self.settings.limits.per_key.is_some() && entry.slots.release() {
            self.send(entry, Message::Check, guard);
        }
        self.release_slots(1, guard);
    }

    /// Releases slots of the queue. Those of the key are released in its turn.
    pub(super) fn release_slots(&self, slots: usize, guard: &Guard<'_>) {
        let before = self.slots.used.fetch_sub(slots, SeqCst);
        // Pairs with the fence of a producer that goes to sleep.
        fence_after_rmw();
        self.call_producers(slots, true, guard);
        // No later release would reach a producer that is judged even in an empty queue.
        if before == slots && self.settings.limits.threshold == Some(0) {
            self.producers.wake_judged(guard);
        }
    }
}
