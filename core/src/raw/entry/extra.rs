//! What few resources need, kept out of the entry in two blocks. Each exists only while it says something.
//!
//! A turn lends them out as unsized types. Safe code can then change their open fields, but cannot swap a
//! whole block with another entry's.

use std::ptr::NonNull;

use super::node::{Node, Storage};
use super::{Entry, Turn};
use crate::Priority;
use crate::parts::alarms::{Expired, Handle, NEVER};
use crate::parts::epoch::Guard;
use crate::parts::slab::{Hint, SlabBox, SlabKind, Slotted};
use crate::raw::groups::Permit;
use crate::raw::key_waiters::KeyWaiters;

#[derive(Clone, Copy)]
pub(in crate::raw) struct Timer {
    pub(in crate::raw) deadline: u64,
    pub(in crate::raw) lane: Priority,
    pub(in crate::raw) marks: u8,
    pub(in crate::raw) respects_backoff: bool,
}

/// What a resource with a timer or a failure needs.
#[repr(align(16))]
pub(in crate::raw) struct Extra<K, P, End: ?Sized = [(); 0]> {
    pub(in crate::raw) timer: Option<Timer>,
    /// When the backoff or the deferral ends, or `NEVER`.
    pub(in crate::raw) put_back_until: u64,
    /// Whether that is a deferral.
    pub(in crate::raw) deferred: bool,
    /// An add that skips backoff came during the present run, whose retry therefore has none.
    pub(in crate::raw) skips_backoff: bool,
    pub(in crate::raw) attempts: u32,
    /// Expires no later than the first deadline.
    alarm: Option<Handle<Entry<K, P>>>,
    rare: Option<SlabBox<Rare<P>>>,
    slot: u8,
    _end: End,
}

/// What fewer resources still need.
#[repr(align(16))]
pub(in crate::raw) struct Rare<P, End: ?Sized = [(); 0]> {
    /// When the debounce or the wait for a token ends, or `NEVER`.
    pub(in crate::raw) held_until: u64,
    /// The latest time to which adds may put that off.
    pub(in crate::raw) held_limit: u64,
    /// What the running work uses of its group's cap.
    pub(in crate::raw) permit: Option<Permit>,
    pub(in crate::raw) producers: Option<Box<KeyWaiters>>,
    /// The void tickets in each lane.
    pub(super) void: [u32; 3],
    /// The reminders that are out, and how many the queue had seen drawn when the last of them was made.
    pub(super) reminders: u32,
    pub(super) reminded_at: u32,
    /// That of the valid ticket, or of the next. It is zero again once no ticket is out.
    pub(super) generation: u8,
    /// The listed nodes in each lane. All zero while they share one lane and nobody has counted them.
    pub(super) by_lane: [u32; 3],
    /// The last node that was gathered into the present run, and the number of those.
    pub(super) last_gathered: Option<NonNull<Node<P>>>,
    pub(super) gathered: u32,
    /// While a coalescing item runs, the node before the pending one, unless that is the first in the list.
    pub(super) before_joinable: Option<NonNull<Node<P>>>,
    slot: u8,
    _end: End,
}

// SAFETY: `extra_or_new` stores the slot that it is given, and a queue has one `Storage`.
unsafe impl<K, P> Slotted for Extra<K, P> {
    const KIND: SlabKind = SlabKind::Extras;

    fn slot(&self) -> u8 {
        self.slot
    }
}

// SAFETY: `rare_or_new` stores the slot that it is given, and a queue has one `Storage`.
unsafe impl<P> Slotted for Rare<P> {
    const KIND: SlabKind = SlabKind::Rares;

    fn slot(&self) -> u8 {
        self.slot
    }
}

impl<K, P> Extra<K, P> {
    #[inline]
    fn wait_end(&self) -> u64 {
        self.put_back_until.min(self.rare.as_ref().map_or(NEVER, |rare| rare.held_until))
    }

    /// Whether the pending items are held back.
    #[inline]
    pub(super) fn waits(&self) -> bool {
        self.wait_end() != NEVER
    }

    #[inline]
    fn next_deadline(&self) -> u64 {
        self.timer.map_or(NEVER, |timer| timer.deadline).min(self.wait_end())
    }

    fn in_use(&self) -> bool {
        self.alarm.is_some()
            || self.rare.is_some()
            || self.attempts != 0
            || self.skips_backoff
            || self.next_deadline() != NEVER
    }
}

impl<P> Rare<P> {
    fn in_use(&self) -> bool {
        self.held_until != NEVER
            || self.generation != 0
            || self.reminders != 0
            || self.permit.is_some()
            || self.producers.is_some()
            || [self.void, self.by_lane] != [[0; 3]; 2]
            || self.last_gathered.or(self.before_joinable).is_some()
    }
}

impl<K, P> Turn<'_, K, P> {
    #[inline(always)]
    pub(in crate::raw) fn extra(&self) -> Option<&Extra<K, P>> {
        self.private().extra.as_deref()
    }

    #[inline(always)]
    pub(in crate::raw) fn extra_mut(&mut self) -> Option<&mut Extra<K, P, [()]>> {
        Some(&mut **self.private_mut().extra.as_mut()?)
    }

    #[inline(always)]
    pub(in crate::raw) fn rare(&self) -> Option<&Rare<P>> {
        self.extra()?.rare.as_deref()
    }

    #[inline(always)]
    pub(in crate::raw) fn rare_mut(&mut self) -> Option<&mut Rare<P, [()]>> {
        Some(&mut **self.extra_mut()?.rare.as_mut()?)
    }

    #[inline]
    pub(in crate::raw) fn extra_or_new(&mut self) -> &mut Extra<K, P, [()]> {
        &mut **self.boxed_extra()
    }

    #[inline]
    fn boxed_extra(&mut self) -> &mut SlabBox<Extra<K, P>> {
        let (extras, guard) = (&self.core.storage.extras, self.guard);
        self.private_mut().extra.get_or_insert_with(|| {
            extras.store(guard, |slot| Extra {
                timer: None,
                put_back_until: NEVER,
                deferred: false,
                skips_backoff: false,
                attempts: 0,
                alarm: None,
                rare: None,
                slot,
                _end: [],
            })
        })
    }

    pub(in crate::raw) fn rare_or_new(&mut self) -> &mut Rare<P, [()]> {
        let (rares, guard) = (&self.core.storage.rares, self.guard);
        &mut **self.extra_or_new().rare.get_or_insert_with(|| {
            rares.store(guard, |slot| Rare {
                held_until: NEVER,
                held_limit: 0,
                permit: None,
                producers: None,
                void: [0; 3],
                reminders: 0,
                reminded_at: 0,
                generation: 0,
                by_lane: [0; 3],
                last_gathered: None,
                gathered: 0,
                before_joinable: None,
                slot,
                _end: [],
            })
        })
    }

    /// Frees the blocks that say nothing.
    #[inline(always)]
    pub(super) fn shed_extra(&mut self) {
        let (storage, guard) = (&self.core.storage, self.guard);
        let no_ticket = self.holds.ticket().is_none();
        let extra = &mut self.private_mut().extra;
        let Some(rare) = extra.as_mut().map(|extra| &mut extra.rare) else { return };
        if let Some(rare) = rare.as_mut().filter(|rare| no_ticket && rare.void == [0; 3]) {
            rare.generation = 0;
        }
        if let Some(rare) = rare.take_if(|rare| !rare.in_use()) {
            storage.rares.free(rare, guard);
        }
        if let Some(extra) = extra.take_if(|extra| !extra.in_use()) {
            storage.extras.free(extra, guard);
        }
    }

    /// Makes sure that an alarm expires no later than the first deadline, and that none is set without
    /// one. It sets `drive` if the caller must drive the wheel after the turn.
    #[inline]
    pub(in crate::raw) fn update_alarm(&mut self, drive: &mut bool) {
        let Some(extra) = self.extra() else { return };
        let deadline = extra.next_deadline();
        // An alarm that is too early stays: its expiry sets the next one.
        let set = extra.alarm.as_ref().map_or(NEVER, Handle::deadline);
        if deadline < set || deadline == NEVER && set != NEVER {
            self.replace_alarm(deadline, drive);
        }
    }

    /// Returns false, and sets no alarm, if the old one has expired. The news of that is on its way.
    pub(super) fn replace_alarm(&mut self, deadline: u64, drive: &mut bool) -> bool {
        let (alarms, guard, entry) = (&self.core.storage.alarms, self.guard, self.entry.pointer());
        let extra = &mut **self.boxed_extra();
        let (kept_in, alarm) = (Hint::of(extra), &mut extra.alarm);
        *alarm = alarm.take().and_then(|old| alarms.cancel(old, drive, guard).err());
        let replaced = alarm.is_none();
        if replaced && deadline != NEVER {
            // SAFETY: the handle keeps the `Extra` in use, and an entry with an `Extra` does not die.
            *alarm = Some(unsafe { alarms.set((entry, kept_in), deadline, drive, guard) });
        }
        replaced
    }

    pub(super) fn alarm_has_expired(&self) -> bool {
        self.extra().and_then(|extra| extra.alarm.as_ref()).is_some_and(Handle::has_expired)
    }

    pub(in crate::raw) fn free_alarm(&mut self, expired: Expired<Entry<K, P>>) {
        let handle = self.extra_mut().and_then(|extra| extra.alarm.take());
        self.core.storage.alarms.free_expired(
            handle.expect("it set the alarm"),
            expired,
            self.guard,
        );
    }
}

impl<K, P> Storage<K, P> {
    /// # Safety
    /// The queue is being dropped, so its wheel is not driven again.
    pub(super) unsafe fn free_extra(&self, mut extra: SlabBox<Extra<K, P>>, guard: &Guard<'_>) {
        if let Some(alarm) = extra.alarm.take() {
            // SAFETY: only a driver or a turn uses an `Expired`, and no thread is left to be either.
            unsafe { self.alarms.abandon(alarm, guard) };
        }
        if let Some(rare) = extra.rare.take() {
            self.rares.free(rare, guard);
        }
        self.extras.free(extra, guard);
    }
}
