//! Producers that wait for a slot (guarantee 26).
//!
//! A producer sleeps in one of three lines, according to what it lacks. A free slot **calls** the first in
//! line, and counts as spoken for until that one has taken it or left. So one slot wakes one producer, and
//! a producer that comes later goes behind those that wait. Only adds that don't wait can overtake, and
//! after a few such losses a slot is set aside.
//!
//! A producer also registers [at its key](super::key_waiters) if that has a limit, or if it could join an
//! item there. It gets its key's slot first, and keeps that claim while it waits for a slot of the queue.
//! Otherwise a crowd at one key would be passed to and fro between the two.

use std::num::NonZero;
use std::task::{Poll, Waker};

use super::Core;
use super::add::{Admit, Attempt, Options};
use super::capacity::{Refusal, Standing};
use super::entry::{Entry, Message};
use super::key_waiters::{Claim, Registration};
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::parts::sleeper::Owner;
use crate::parts::waiters::{Place, Waiters};
use crate::sync::{AtomicU64, MODEL, Relaxed, SeqCst, fence_after_rmw};
use crate::{Added, AsKey};

/// After losing its slot this often, a producer has one set aside.
const LOSSES: u8 = if MODEL { 1 } else { 4 };

#[derive(Clone, Copy, PartialEq)]
enum Line {
    /// Its key calls it. Only a shutdown wakes this line.
    Key,
    Slot,
    /// Its own judgement refused it below the limit.
    Judged,
}

#[derive(Default)]
pub(super) struct Producers {
    lines: [Waiters; 3],
    arrivals: AtomicU64,
}

impl Producers {
    fn line(&self, line: Line) -> &Waiters {
        &self.lines[line as usize]
    }

    pub(super) fn wake_judged(&self, guard: &Guard<'_>) {
        self.line(Line::Judged).wake_all(guard);
    }

    pub(super) fn wake_all(&self, guard: &Guard<'_>) {
        self.lines.iter().for_each(|line| line.wake_all(guard));
    }
}

impl<K, P> Core<K, P> {
    /// How many producers are ahead of one that comes now.
    pub(super) fn producers_ahead(&self) -> usize {
        self.producers.line(Line::Slot).asleep().saturating_add(self.slots.called.load(SeqCst))
    }

    /// Wakes up to `most` producers, while there are slots that are not spoken for. Those that their own
    /// judgement refused come last, and only with `judged`.
    ///
    /// Each step that frees a slot, ends a call or lengthens the line makes one such try, after a fence.
    #[inline]
    pub(super) fn call_producers(&self, most: usize, judged: bool, guard: &Guard<'_>) {
        if self.producers.line(Line::Slot).any() || self.producers.line(Line::Judged).any() {
            (0..most).all(|_| self.call_producer(judged, guard));
        }
    }

    #[cold]
    fn call_producer(&self, judged: bool, guard: &Guard<'_>) -> bool {
        let (line, called) = (self.producers.line(Line::Slot), &self.slots.called);
        let capacity = self.settings.limits.capacity.unwrap_or(usize::MAX);
        loop {
            let before = called.load(SeqCst);
            // A shutdown wakes producers without counting them, so after it the count may have wrapped.
            if self.depth().saturating_add(before) >= capacity {
                return false;
            } else if !line.has_first(guard) {
                return judged && self.producers.line(Line::Judged).wake_one(guard);
            } else if called.compare_exchange(before, before + 1, SeqCst, Relaxed).is_ok() {
                fence_after_rmw();
                if line.wake_first(guard).is_some() {
                    return true;
                }
                // A producer that entered meanwhile may have taken this slot for spoken for.
                called.fetch_sub(1, SeqCst);
                fence_after_rmw();
            }
        }
    }
}

/// One add that waits. Dropping it passes its wake-up on.
pub(crate) struct Producer<'a, K, P> {
    core: &'a Core<K, P>,
    place: Place,
    line: Line,
    at_key: Option<AtKey>,
    /// Whether one of its key's slots is meant for it.
    called_at_key: bool,
    /// How often a slot that it was called for went to an add that does not wait.
    losses: u8,
    /// Whether it is counted in `Slots::set_aside`.
    set_aside: bool,
    arrival: Option<u64>,
}

/// A registration at an entry. The address finds the entry again with no call to the key's `Eq`.
struct AtKey {
    owner: Owner,
    hash: Hash,
    address: NonZero<usize>,
}

impl<'a, K, P> Producer<'a, K, P> {
    pub(crate) fn new(core: &'a Core<K, P>) -> Self {
        Self {
            core,
            place: Place::default(),
            line: Line::Slot,
            at_key: None,
            called_at_key: false,
            losses: 0,
            set_aside: false,
            arrival: None,
        }
    }

    /// Tries the add if it is new or was called. The caller drops the producer once it is ready.
    pub(crate) fn poll(
        &mut self,
        waker: &Waker,
        (key, options): (&impl AsKey<K>, Options),
        payload: &mut Option<P>,
        admit: Admit<'_>,
    ) -> Poll<Added<P>> {
        let core = self.core;
        if !core.settings.limits.on() {
            return Poll::Ready(core.add(key, options, payload.take(), admit));
        }
        let woken = self.place.is_taken()
            && !core.producers.line(self.line).sleeps_on(&mut self.place, waker);
        let woken_at_key = self.at_key.as_mut().is_some_and(|at| !at.owner.sleeps_on(waker));
        if self.place.is_taken() && !woken && !woken_at_key {
            return Poll::Pending;
        }
        self.called_at_key |= woken_at_key;
        let standing = Standing::waiting(woken && self.line != Line::Key, self.called_at_key);

        let hash = core.hash(key);
        let guard = core.collector.pin();
        if !core.is_shut() {
            let entry = core.find_or_insert(hash, key, &guard);
            match core.add_to(entry, key, Options { standing, ..options }, payload, admit, &guard) {
                Attempt::Refused(refusal) => {
                    self.wait_in_line(refusal, woken, waker, &guard);
                    self.wait_at_key(refusal, (hash, key, !options.event), waker, &guard);
                }
                attempt => return Poll::Ready(attempt.answer(payload.take())),
            }
        }
        // A shutdown that this misses finds the producer in its line.
        if core.is_shut() { Poll::Ready(Added::ShutDown(payload.take())) } else { Poll::Pending }
    }

    fn wait_in_line(&mut self, refusal: Refusal, woken: bool, waker: &Waker, guard: &Guard<'_>) {
        let core = self.core;
        let (line, depth_fell) = match refusal {
            Refusal::Key => (Line::Key, None),
            Refusal::Slot => (Line::Slot, None),
            Refusal::Judged(depth) => (Line::Judged, Some(move || core.depth() < depth)),
        };
        let lost_slot = woken && [self.line, line] == [Line::Slot; 2];
        let lost_key = self.called_at_key && line == Line::Key;
        self.losses = self.losses.saturating_add((lost_slot || lost_key).into());
        self.set_slot_aside(line == Line::Slot && self.losses >= LOSSES);
        if self.place.is_taken() && !woken && line == self.line {
            return;
        }

        // It enters before it leaves, so that no newcomer slips in between.
        let mut place = Place::default();
        core.producers.line(line).enter(&mut place, waker, lost_slot, guard);
        let (mut old, old_line) =
            (std::mem::replace(&mut self.place, place), std::mem::replace(&mut self.line, line));
        let was_called = self.leave(&mut old, old_line);
        // A judged producer is not called for the depth that it has just turned down.
        let judged = depth_fell.is_none_or(|fell| fell() || old_line == Line::Slot && was_called);
        core.call_producers(
            usize::from(was_called) + usize::from(line != Line::Key),
            judged,
            guard,
        );
    }

    fn wait_at_key(
        &mut self,
        refusal: Refusal,
        (hash, key, joins): (Hash, &impl AsKey<K>, bool),
        waker: &Waker,
        guard: &Guard<'_>,
    ) {
        let core = self.core;
        let claim = match refusal {
            Refusal::Key => Claim::Queued,
            Refusal::Slot if core.settings.limits.per_key.is_some() => Claim::Called,
            _ => Claim::None,
        };
        self.called_at_key = claim == Claim::Called;
        if claim == Claim::None && !joins {
            return self.leave_key(guard);
        }
        let arrival =
            *self.arrival.get_or_insert_with(|| core.producers.arrivals.fetch_add(1, Relaxed));
        let starving = claim != Claim::None && self.losses >= LOSSES;
        loop {
            // An earlier registration keeps the entry alive, so this one replaces it there.
            let (entry, owner) = (core.find_or_insert(hash, key, guard), Owner::new(waker));
            let new =
                Registration { arrival, claim, joins, starving, sleeper: Some(owner.sleeper()) };
            let old = self.at_key.replace(AtKey { owner, hash, address: entry.pointer().addr() });
            old.map(|old| old.owner.leave());
            if core.send(entry, Message::Producer(Box::new(new)), guard).is_some() {
                return;
            }
        }
    }

    fn set_slot_aside(&mut self, wanted: bool) {
        match (std::mem::replace(&mut self.set_aside, wanted), wanted) {
            (false, true) => _ = self.core.slots.set_aside.fetch_add(1, Relaxed),
            (true, false) => _ = self.core.slots.set_aside.fetch_sub(1, Relaxed),
            _ => {}
        }
    }

    /// Returns whether the producer had been woken there. A slot that it was called for is free again.
    fn leave(&self, place: &mut Place, line: Line) -> bool {
        let woken = self.core.producers.line(line).leave(place, &self.core.collector);
        if woken && line == Line::Slot {
            self.core.slots.called.fetch_sub(1, SeqCst);
            fence_after_rmw();
        }
        woken
    }

    fn leave_key(&mut self, guard: &Guard<'_>) {
        let Some((AtKey { owner, hash, address }, arrival)) = self.at_key.take().zip(self.arrival)
        else {
            return;
        };
        owner.leave();
        let is_it = |entry: &Entry<K, P>| std::ptr::from_ref(entry).addr() == address.get();
        if let Some(entry) = self.core.index.find(hash, is_it, guard) {
            self.core.send(
                entry,
                Message::Producer(Box::new(Registration::leaving(arrival))),
                guard,
            );
        }
    }
}

impl<K, P> Drop for Producer<'_, K, P> {
    fn drop(&mut self) {
        if !self.place.is_taken() {
            return;
        }
        self.set_slot_aside(false);
        let mut place = std::mem::take(&mut self.place);
        let was_called = self.leave(&mut place, self.line);
        let guard = self.core.collector.pin();
        self.leave_key(&guard);
        self.core.call_producers(was_called.into(), true, &guard);
    }
}
