//! Adding an item, or joining one.

use super::Core;
use super::capacity::{Refusal, Standing};
use super::entry::{EntryRef, Header, Item, Message, State, Ticket};
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::sync::{MODEL, OnDrop, Relaxed, prefetch_to_read};
use crate::{Added, AsKey, Pressure, Priority};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) lane: Priority,
    pub(crate) marks: u8,
    pub(crate) event: bool,
    pub(crate) force: bool,
    pub(crate) respects_backoff: bool,
    pub(crate) skips_backoff: bool,
    pub(crate) rate_limited: bool,
    pub(super) standing: Standing,
}

/// The caller's own judgement of whether a new item may have a slot.
pub(super) type Admit<'a> = &'a mut dyn FnMut(Pressure) -> bool;

/// [`Added`] without the payload, which fits into registers.
pub(super) enum Attempt {
    Queued(u64),
    Coalesced,
    Refused(Refusal),
    ShutDown,
}

impl Attempt {
    #[inline(always)]
    pub(super) fn answer<P>(self, payload: Option<P>) -> Added<P> {
        match self {
            Self::Queued(event_id) => Added::Queued { event_id },
            Self::Coalesced => Added::Coalesced,
            Self::Refused(_) => Added::Refused(payload),
            Self::ShutDown => Added::ShutDown(payload),
        }
    }
}

/// An item that is counted and not yet posted. If a key's `Eq` or `Clone` panics meanwhile, it is undone.
struct Unposted<'a, K, P> {
    core: &'a Core<K, P>,
    item: Option<Item<P>>,
    guard: &'a Guard<'a>,
}

impl<K, P> Drop for Unposted<'_, K, P> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(item) = self.item.take() {
            self.core.count_unmade(item.header().lane, 1, self.guard);
            crate::sync::discard(self.core.storage.unpack(item, self.guard));
        }
    }
}

impl<K, P> Core<K, P> {
    /// With many keys, an add waits for three cache misses in a row: the caller's key, its slot in the
    /// index, and its entry. The processor can overlap them with those of the caller's next add, if few
    /// instructions lie between. So the commonest adds are inlined, and do what they can before the
    /// look-up.
    #[inline(always)]
    pub(crate) fn add(
        &self,
        key: &impl AsKey<K>,
        options: Options,
        payload: Option<P>,
        admit: Admit<'_>,
    ) -> Added<P> {
        if payload.is_none() && options == Options::default() {
            return self.add_simple(key, admit);
        }
        let hash = self.hash(key);
        // The guard's fence puts the caller's writes before the load of the state. So a worker that starts
        // the item which this add joins sees them, though the add writes nothing.
        let guard = self.collector.pin();
        if self.is_shut() {
            Added::ShutDown(payload)
        } else if self.direct && options.event && !options.rate_limited {
            self.add_event(hash, key, options, payload, &guard)
        } else {
            let (entry, mut payload) = (self.find_or_insert(hash, key, &guard), payload);
            self.add_to(entry, key, options, &mut payload, admit, &guard).answer(payload)
        }
    }

    /// [`Self::add`] with no payload and no options.
    #[inline(always)]
    fn add_simple(&self, key: &impl AsKey<K>, admit: Admit<'_>) -> Added<P> {
        let hash = self.hash(key);
        let guard = &self.collector.pin();
        if self.is_shut() {
            return Added::ShutDown(None);
        } else if !self.direct {
            return self.add_indirect(hash, key, admit, guard).answer(None);
        }
        let Some(entry) = self.find_near_home(hash, key, guard) else {
            return self.add_far(hash, key, admit, guard).answer(None);
        };
        let state = entry.state();
        // From a constant state, no step waits for the entry to reach the cache.
        if state == State::RESTING {
            if self.add_bare_to_lane(entry, State::RESTING, guard) {
                return Added::Queued { event_id: 0 };
            }
        } else if state.absorbs(Priority::Normal, false) {
            guard.count(Count::Coalesced);
            return Added::Coalesced;
        }
        self.add_to(entry, key, Options::default(), &mut None, admit, guard).answer(None)
    }

    /// [`Self::add_simple`] for a key that is probably new.
    #[cold]
    #[inline(never)]
    fn add_far(
        &self,
        hash: Hash,
        key: &impl AsKey<K>,
        admit: Admit<'_>,
        guard: &Guard<'_>,
    ) -> Attempt {
        if !MODEL {
            // Making an entry takes long enough to hide these misses.
            prefetch_to_read(&*self.workers);
            self.lanes.back(Priority::Normal).prefetch_back(guard);
        }
        let entry = self.search_or_insert(hash, key, guard);
        if entry.state() == State::NEW && self.add_bare_to_lane(entry, State::NEW, guard) {
            return Attempt::Queued(0);
        }
        self.add_to(entry, key, Options::default(), &mut None, admit, guard)
    }

    /// [`Self::add_simple`] where items need nodes, or tickets go through groups.
    #[inline(never)]
    fn add_indirect(
        &self,
        hash: Hash,
        key: &impl AsKey<K>,
        admit: Admit<'_>,
        guard: &Guard<'_>,
    ) -> Attempt {
        if let Some(groups) = self.groups.as_ref().filter(|_| self.plain) {
            return self.add_in_group(groups, hash, key, admit, guard);
        }
        let entry = self.find_or_insert(hash, key, guard);
        self.add_to(entry, key, Options::default(), &mut None, admit, guard)
    }

    /// Adds an event that takes no slot and is not held back, so that its entry has no say in it.
    #[inline(always)]
    fn add_event(
        &self,
        hash: Hash,
        key: &impl AsKey<K>,
        options: Options,
        payload: Option<P>,
        guard: &Guard<'_>,
    ) -> Added<P> {
        let lane = options.lane;
        self.index.prefetch_slots(hash, guard);
        if !self.count_made(lane, 1, guard) {
            self.count_unmade(lane, 1, guard);
            return Added::ShutDown(payload);
        }
        let event_id = self.take_event_ids(1);
        let item = self.storage.item(Header { event_id, ..self.header(options) }, payload, guard);
        let (entry, item) = self.while_unposted(
            item,
            guard,
            #[inline(always)]
            || self.find_or_insert(hash, key, guard),
        );
        let added = match entry.state() {
            State::RESTING => entry.try_add_item(State::RESTING, item, (lane, false), true),
            _ => Err(item),
        };
        match added {
            Ok(ticket) => {
                ticket.into_iter().for_each(|ticket| self.push_ticket(ticket, lane, guard))
            }
            Err(item) => self.add_event_to(entry, key, item, guard),
        }
        guard.count(Count::Adds);
        Added::Queued { event_id }
    }

    /// Posts an event that is counted already: to `entry`, or to the entry that follows it if it dies.
    #[inline(never)]
    pub(super) fn add_event_to<'g>(
        &'g self,
        mut entry: EntryRef<'g, K, P>,
        key: &impl AsKey<K>,
        mut item: Item<P>,
        guard: &'g Guard<'_>,
    ) {
        loop {
            let state = entry.state_after_pause();
            if state.is_dead() {
                let hash = entry.hash();
                (entry, item) =
                    self.while_unposted(item, guard, || self.search_or_insert(hash, key, guard));
            } else if let Err(unsent) = self.try_add((entry, state), item, true, guard) {
                item = unsent;
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn while_unposted<R>(
        &self,
        item: Item<P>,
        guard: &Guard<'_>,
        look_up: impl FnOnce() -> R,
    ) -> (R, Item<P>) {
        let mut unposted = Unposted { core: self, item: Some(item), guard };
        (look_up(), unposted.item.take().expect("it was put there"))
    }

    /// Whether an add with no payload would change nothing.
    #[inline(always)]
    fn absorbs(&self, state: State, options: Options) -> bool {
        options.marks == 0
            && !options.event
            && !(options.skips_backoff && state.may_be_running())
            && state.absorbs(options.lane, options.respects_backoff | self.settings.respect_backoff)
            && self.settings.debounce.is_none()
    }

    /// Any add: to `entry`, or to the entry that follows it if it dies. It leaves `payload` in place unless
    /// it succeeds.
    #[inline(never)]
    pub(super) fn add_to<'g>(
        &'g self,
        mut entry: EntryRef<'g, K, P>,
        key: &impl AsKey<K>,
        options: Options,
        payload: &mut Option<P>,
        admit: Admit<'_>,
        guard: &'g Guard<'_>,
    ) -> Attempt {
        if payload.is_none() {
            let state = entry.state();
            if self.absorbs(state, options) {
                guard.count(Count::Coalesced);
                return Attempt::Coalesced;
            }
            let bare = self.plain && state.takes_bare() && options == Options::default();
            if bare && self.add_bare(entry, state, |ticket| self.schedule(ticket, guard), guard) {
                return Attempt::Queued(0);
            }
        }
        let attempt = loop {
            match self.add_node(entry, options, payload, admit, guard) {
                Some(attempt) => break attempt,
                None => entry = self.search_or_insert(entry.hash(), key, guard),
            }
        };
        match attempt {
            Attempt::Queued(_) => guard.count(Count::Adds),
            Attempt::Coalesced => guard.count(Count::Coalesced),
            Attempt::Refused(_) if !options.standing.waits() => guard.count(Count::Refused),
            Attempt::Refused(_) | Attempt::ShutDown => {}
        }
        attempt
    }

    /// Counts items that are about to be made, and returns whether they may be (rule 4). If they are not
    /// made after all, the caller counts them as gone.
    #[inline(always)]
    #[must_use]
    pub(super) fn count_made(&self, lane: Priority, items: u64, guard: &Guard<'_>) -> bool {
        guard.participant().counters.add_fenced(Count::MADE[lane as usize], items);
        !self.is_shut()
    }

    #[cold]
    pub(super) fn count_unmade(&self, lane: Priority, items: u64, guard: &Guard<'_>) {
        guard.participant().counters.add_fenced(Count::GONE[lane as usize], items);
        self.announce(guard);
    }

    /// Tries once to make an item that needs no node. If that makes the resource ready, `schedule` gets its ticket.
    #[inline(always)]
    pub(super) fn add_bare(
        &self,
        entry: EntryRef<'_, K, P>,
        state: State,
        schedule: impl FnOnce(Ticket<K, P>),
        guard: &Guard<'_>,
    ) -> bool {
        const LANE: Priority = Priority::Normal;
        if self.count_made(LANE, 1, guard)
            && let Some(ticket) = entry.try_add_bare(state)
        {
            if let Some(ticket) = ticket {
                schedule(ticket);
            }
            guard.count(Count::Adds);
            return true;
        }
        self.count_unmade(LANE, 1, guard);
        false
    }

    /// [`Self::add_bare`] in a queue that has no groups.
    #[inline(always)]
    fn add_bare_to_lane(&self, entry: EntryRef<'_, K, P>, state: State, guard: &Guard<'_>) -> bool {
        self.add_bare(
            entry,
            state,
            #[inline(always)]
            |ticket| self.push_ticket(ticket, Priority::Normal, guard),
            guard,
        )
    }

    /// Tries once to add `item`. It is `ready` if it is a new item that is not held back.
    #[inline(always)]
    fn try_add(
        &self,
        (entry, state): (EntryRef<'_, K, P>, State),
        item: Item<P>,
        ready: bool,
        guard: &Guard<'_>,
    ) -> Result<(), Item<P>> {
        let Header { lane, event_id, .. } = item.header();
        if !(ready && state.takes_item(lane)) {
            return self.try_send_item((entry, state), item, guard);
        }
        if let Some(ticket) = entry.try_add_item(state, item, (lane, event_id == 0), self.plain)? {
            self.schedule(ticket, guard);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn header(&self, options: Options) -> Header {
        let respects_backoff = options.respects_backoff | self.settings.respect_backoff;
        let flags = (u8::from(respects_backoff) * Header::RESPECTS_BACKOFF)
            | (u8::from(options.skips_backoff) * Header::SKIPS_BACKOFF)
            | (u8::from(options.rate_limited) * Header::RATE_LIMITED);
        Header { lane: options.lane, marks: options.marks, flags, ..Header::default() }
    }

    /// Returns the first of them.
    #[inline(always)]
    pub(super) fn take_event_ids(&self, count: u64) -> u64 {
        self.last_event.fetch_add(count, Relaxed) + 1
    }

    /// The general add. `None` if the entry has died.
    #[inline(always)]
    fn add_node(
        &self,
        entry: EntryRef<'_, K, P>,
        options: Options,
        payload: &mut Option<P>,
        admit: Admit<'_>,
        guard: &Guard<'_>,
    ) -> Option<Attempt> {
        let Options { lane, event, .. } = options;
        let held = options.rate_limited || self.settings.debounce.is_some();
        let takes_slot = self.settings.limits.on() && !options.force;
        // Whatever way this add fails, by a panic too, a new entry must not stay behind idle.
        let unused = OnDrop(|| {
            if entry.state() == State::NEW {
                self.send(entry, Message::Check, guard);
            }
        });
        let time = if held || self.stopwatch.is_some() { self.time.now() } else { 0 };
        let mut header = Header { time, ..self.header(options) };
        // Whether this add holds a count as an item, and a slot if it takes one.
        let mut reserved = false;
        let attempt = loop {
            let state = entry.state_after_pause();
            let creates = event || !state.is_dirty();
            if state.is_dead() {
                break None;
            }
            if creates && !reserved {
                if takes_slot
                    && let Err(refusal) = self.take_slot(&entry, options.standing, admit, guard)
                {
                    // The last slot may have gone to an item that this add can join.
                    if event || !entry.state().is_dirty() {
                        break Some(Attempt::Refused(refusal));
                    }
                    continue;
                }
                reserved = true;
                if !self.count_made(lane, 1, guard) {
                    break Some(Attempt::ShutDown);
                }
                if event {
                    header.event_id = self.take_event_ids(1);
                }
            }
            let role =
                if creates { u8::from(takes_slot) * Header::HAS_SLOT } else { Header::JOINS };
            let item = self.storage.item(
                Header { flags: header.flags | role, ..header },
                payload.take(),
                guard,
            );
            match self.try_add((entry, state), item, creates && !held, guard) {
                Ok(()) if creates => {
                    std::mem::forget(unused);
                    return Some(Attempt::Queued(header.event_id));
                }
                Ok(()) => break Some(Attempt::Coalesced),
                Err(item) => *payload = self.storage.unpack(item, guard),
            }
        };
        if reserved {
            self.count_unmade(lane, 1, guard);
            if takes_slot {
                self.give_slot_back(entry, guard);
            }
        }
        attempt
    }
}
