//! Adding an item, or joining one.

use super::Core;
use super::entry::Entry;
use super::node::{JOINS, Kind, METERED, Note, PATIENT, SLOT};
use super::state::{BARE, DEAD, DIRTY, QUEUED, State};
use crate::parts::counters::Count;
use crate::parts::ptr::Ptr;
use crate::parts::seats::Pin;
use crate::sync::{OnDrop, Relaxed, SeqCst, fence};
use crate::{Added, AsKey, Pressure, Priority};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) lane: Priority,
    pub(crate) marks: u8,
    pub(crate) event: bool,
    pub(crate) force: bool,
    pub(crate) patient: bool,
    pub(crate) metered: bool,
    /// The caller will try again, so a refusal is not counted.
    pub(crate) waits: bool,
}

/// [`Added`] without the payload, which fits into registers.
enum Attempt {
    Queued(u64),
    Coalesced,
    Refused,
    ShutDown,
}

impl<K, P> Core<K, P> {
    #[inline(always)]
    pub(crate) fn add(
        &self,
        key: &impl AsKey<K>,
        options: Options,
        mut payload: Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
    ) -> Added<P> {
        let attempt = if payload.is_none() && options == Options::default() {
            self.add_plain(key, judge)
        } else {
            self.add_with(key, options, &mut payload, judge)
        };
        match attempt {
            Attempt::Queued(event_id) => Added::Queued { event_id },
            Attempt::Coalesced => Added::Coalesced,
            Attempt::Refused => Added::Refused(payload),
            Attempt::ShutDown => Added::ShutDown(payload),
        }
    }

    /// The add with no options, which usually needs no node.
    #[inline(never)]
    fn add_plain(&self, key: &impl AsKey<K>, judge: &mut dyn FnMut(Pressure) -> bool) -> Attempt {
        let hash = self.hash(key);
        // The pin's fence puts the caller's writes before the load of the state. So a worker that starts
        // the item which this add joins sees them, though the add writes nothing.
        let pin = self.seats.pin();
        if self.is_shut() {
            return Attempt::ShutDown;
        }
        let entry = self.find_or_insert(hash, key, &pin);
        let state = entry.state();
        if self.absorbs(state, Options::default()) {
            pin.count(Count::Coalesced);
            return Attempt::Coalesced;
        }
        if self.plain && state.is_plain() && self.add_bare(entry, state, &pin) {
            pin.count(Count::Adds);
            return Attempt::Queued(0);
        }
        self.add_from(entry, key, Options::default(), &mut None, judge, &pin)
    }

    #[inline(never)]
    fn add_with(
        &self,
        key: &impl AsKey<K>,
        options: Options,
        payload: &mut Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
    ) -> Attempt {
        let hash = self.hash(key);
        // Its fence serves as in `add_plain`.
        let pin = self.seats.pin();
        if self.is_shut() {
            return Attempt::ShutDown;
        }
        let entry = self.find_or_insert(hash, key, &pin);
        if payload.is_none() && self.absorbs(entry.state(), options) {
            pin.count(Count::Coalesced);
            return Attempt::Coalesced;
        }
        self.add_from(entry, key, options, payload, judge, &pin)
    }

    /// Whether an add with no payload would change nothing.
    #[inline(always)]
    fn absorbs(&self, state: State, options: Options) -> bool {
        options.marks == 0
            && !options.event
            && state.absorbs(options.lane, options.patient | self.settings.respect_backoff)
            && self.settings.debounce.is_none()
    }

    /// Adds a node to `entry`, or to the entry that follows it if it dies.
    #[inline(never)]
    fn add_from(
        &self,
        mut entry: Ptr<Entry<K, P>>,
        key: &impl AsKey<K>,
        options: Options,
        payload: &mut Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
        pin: &Pin<'_>,
    ) -> Attempt {
        let attempt = loop {
            match self.add_node(entry, options, payload, judge, pin) {
                Some(attempt) => break attempt,
                None => entry = self.find_or_insert(entry.hash, key, pin),
            }
        };
        match attempt {
            Attempt::Queued(_) => pin.count(Count::Adds),
            Attempt::Coalesced => pin.count(Count::Coalesced),
            Attempt::Refused if !options.waits => pin.count(Count::Refused),
            Attempt::Refused | Attempt::ShutDown => {}
        }
        attempt
    }

    /// Counts an item that is about to be made, and returns whether it may be (rule 4). If it is not
    /// made after all, the caller counts it as gone.
    #[inline(always)]
    #[must_use]
    pub(super) fn count_made(&self, lane: Priority, pin: &Pin<'_>) -> bool {
        pin.seat.counters.bump_fenced(Count::MADE[lane as usize]);
        !self.is_shut()
    }

    #[cold]
    pub(super) fn count_unmade(&self, lane: Priority, pin: &Pin<'_>) {
        pin.count(Count::GONE[lane as usize]);
        fence(SeqCst);
        self.announce();
    }

    /// Tries once to make an item that needs no node.
    #[inline(always)]
    fn add_bare(&self, entry: Ptr<Entry<K, P>>, state: State, pin: &Pin<'_>) -> bool {
        const LANE: Priority = Priority::Normal;
        let Some(next) = state.scheduling(LANE) else { return false };
        if self.count_made(LANE, pin) && entry.change(state, next.dirty(LANE).with(BARE)) {
            self.schedule_if_new(entry, (state, next), LANE, pin);
            return true;
        }
        self.count_unmade(LANE, pin);
        false
    }

    #[inline(always)]
    fn schedule_if_new(
        &self,
        entry: Ptr<Entry<K, P>>,
        (state, next): (State, State),
        lane: Priority,
        pin: &Pin<'_>,
    ) {
        if next.has(QUEUED) && !state.has(QUEUED) {
            self.schedule(entry, lane, pin);
        }
    }

    /// The general add. It leaves `payload` in place unless it succeeds. `None` if the entry has died.
    #[inline(always)]
    fn add_node(
        &self,
        entry: Ptr<Entry<K, P>>,
        options: Options,
        payload: &mut Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
        pin: &Pin<'_>,
    ) -> Option<Attempt> {
        let Options { lane, marks, event, .. } = options;
        let held = options.metered || self.settings.debounce.is_some();
        let takes_slot = self.settings.limits.on() && !options.force;
        // Whatever way this add fails, by a panic too, a new entry must not stay behind idle.
        let unused = OnDrop(|| {
            if entry.state() == State(0) {
                self.tell(entry, Note::of(Kind::Nothing), pin);
            }
        });
        let time = if held || self.stopwatch.is_some() { self.now() } else { 0 };
        let patient = options.patient | self.settings.respect_backoff;
        let flags = (u8::from(patient) * PATIENT) | (u8::from(options.metered) * METERED);
        let mut note = Note { kind: Kind::Item, lane, marks, flags, value: 0, time };
        // Whether this add holds a count as an item, and a slot if it takes one.
        let mut reserved = false;
        let attempt = loop {
            let state = entry.calm_state();
            let creates = event || !state.has(DIRTY);
            if state.has(DEAD) {
                break None;
            }
            if creates && !reserved {
                if takes_slot && !self.take_slot(&entry, judge) {
                    // The last slot may have gone to an item that this add can join.
                    if event || !entry.state().has(DIRTY) {
                        break Some(Attempt::Refused);
                    }
                    continue;
                }
                reserved = true;
                if !self.count_made(lane, pin) {
                    break Some(Attempt::ShutDown);
                }
                if event {
                    note.value = self.last_event.fetch_add(1, Relaxed) + 1;
                }
            }
            let role = if creates { u8::from(takes_slot) * SLOT } else { JOINS };
            let node = self.node(Note { flags: flags | role, ..note }, payload.take(), pin);
            let next = if event { state } else { state.dirty(lane) };
            let posted = match next.scheduling(lane).filter(|_| creates && !held) {
                // The node can stay in the inbox until somebody takes the turn.
                Some(next) => {
                    node.next.set(state.inbox());
                    let posted = entry.change(state, next.posting(node));
                    if posted {
                        self.schedule_if_new(entry, (state, next), lane, pin);
                    }
                    posted
                }
                None => self.try_post(entry, (state, next), node, pin),
            };
            if posted {
                if creates {
                    std::mem::forget(unused);
                    return Some(Attempt::Queued(note.value));
                }
                break Some(Attempt::Coalesced);
            }
            // SAFETY: the node was never posted.
            unsafe {
                *payload = node.replace_payload(None);
                self.free(node, pin);
            }
        };
        if reserved {
            self.count_unmade(lane, pin);
            if takes_slot {
                self.release_slots(&entry, 1);
            }
        }
        attempt
    }
}
