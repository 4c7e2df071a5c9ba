//! Adding an item, or joining one.

use super::Core;
use super::entry::Entry;
use super::node::{Header, JOINS, Kind, METERED, Node, PATIENT, SLOT, URGENT};
use super::state::{BARE, CACHED, DEAD, DIRTY, QUEUED, RUNNING, SOLE, State, TURN};
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::parts::ptr::Ptr;
use crate::sync::{OnDrop, Relaxed, SeqCst, fence};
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
    /// With many keys, an add waits for three cache misses in a row: the caller's key, its slot in the
    /// index, and its entry. The processor can overlap them with those of the caller's next add, if few
    /// instructions lie between. So the commonest adds are inlined, and do what they can before the
    /// look-up.
    #[inline(always)]
    pub(crate) fn add(
        &self,
        key: &impl AsKey<K>,
        options: Options,
        mut payload: Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
    ) -> Added<P> {
        let hash = self.hash(key);
        // The pin's fence puts the caller's writes before the load of the state. So a worker that starts
        // the item which this add joins sees them, though the add writes nothing.
        let guard = self.collector.pin();
        if self.is_shut() {
            return Added::ShutDown(payload);
        }
        if self.plain && options.event && !options.rate_limited {
            return self.add_event(hash, key, options, payload, &guard);
        }
        let entry = self.find_or_insert(hash, key, &guard);
        if self.plain && payload.is_none() && options == Options::default() {
            let state = entry.state();
            // From a constant state, no step waits for the entry to reach the cache.
            if state == State(CACHED) {
                if self.add_bare(entry, State(CACHED), &guard) {
                    return Added::Queued { event_id: 0 };
                }
            } else if state.absorbs(Priority::Normal, false) {
                guard.count(Count::Coalesced);
                return Added::Coalesced;
            }
        }
        match self.add_to(entry, key, options, &mut payload, judge, &guard) {
            Attempt::Queued(event_id) => Added::Queued { event_id },
            Attempt::Coalesced => Added::Coalesced,
            Attempt::Refused => Added::Refused(payload),
            Attempt::ShutDown => Added::ShutDown(payload),
        }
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
        if !self.count_made(options.lane, guard) {
            self.count_unmade(options.lane, guard);
            return Added::ShutDown(payload);
        }
        let note = Header { value: self.next_event_id(), ..self.item_note(options) };
        let node = self.node(note, payload, guard);
        let entry = self.holding(
            node,
            options.lane,
            guard,
            #[inline(always)]
            || self.find_or_insert(hash, key, guard),
        );
        let idle = State(CACHED);
        if entry.state() != idle || !self.try_add((entry, idle), node, options, true, guard) {
            self.add_event_to(entry, key, options, node, guard);
        }
        guard.count(Count::Adds);
        Added::Queued { event_id: note.value }
    }

    #[inline(never)]
    fn add_event_to(
        &self,
        mut entry: Ptr<Entry<K, P>>,
        key: &impl AsKey<K>,
        options: Options,
        node: Ptr<Node<P>>,
        guard: &Guard<'_>,
    ) {
        loop {
            let state = entry.calm_state();
            if state.has(DEAD) {
                entry = self.holding(node, options.lane, guard, || {
                    self.search_or_insert(entry.hash, key, guard)
                });
            } else if self.try_add((entry, state), node, options, true, guard) {
                return;
            }
        }
    }

    /// Runs a look-up for an item that is counted and not yet posted. If the key's `Eq` or `Clone`
    /// panics, the item is undone.
    #[inline(always)]
    fn holding<R>(
        &self,
        node: Ptr<Node<P>>,
        lane: Priority,
        guard: &Guard<'_>,
        look_up: impl FnOnce() -> R,
    ) -> R {
        let undo = OnDrop(|| {
            self.count_unmade(lane, guard);
            // SAFETY: the node was never posted.
            unsafe { self.free(node, guard) };
        });
        let found = look_up();
        std::mem::forget(undo);
        found
    }

    /// Whether an add with no payload would change nothing.
    #[inline(always)]
    fn absorbs(&self, state: State, options: Options) -> bool {
        options.marks == 0
            && !options.event
            // A turn may be starting a run that it has yet to publish.
            && !(options.skips_backoff && state.has(RUNNING | TURN))
            && state.absorbs(options.lane, options.respects_backoff | self.settings.respect_backoff)
            && self.settings.debounce.is_none()
    }

    /// Any add: to `entry`, or to the entry that follows it if it dies.
    #[inline(never)]
    fn add_to(
        &self,
        mut entry: Ptr<Entry<K, P>>,
        key: &impl AsKey<K>,
        options: Options,
        payload: &mut Option<P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
        guard: &Guard<'_>,
    ) -> Attempt {
        if payload.is_none() {
            let state = entry.state();
            if self.absorbs(state, options) {
                guard.count(Count::Coalesced);
                return Attempt::Coalesced;
            }
            let bare = self.plain && state.is_plain() && options == Options::default();
            if bare && self.add_bare(entry, state, guard) {
                return Attempt::Queued(0);
            }
        }
        let attempt = loop {
            match self.add_node(entry, options, payload, judge, guard) {
                Some(attempt) => break attempt,
                None => entry = self.search_or_insert(entry.hash, key, guard),
            }
        };
        match attempt {
            Attempt::Queued(_) => guard.count(Count::Adds),
            Attempt::Coalesced => guard.count(Count::Coalesced),
            Attempt::Refused if !options.waits => guard.count(Count::Refused),
            Attempt::Refused | Attempt::ShutDown => {}
        }
        attempt
    }

    /// Counts an item that is about to be made, and returns whether it may be (rule 4). If it is not
    /// made after all, the caller counts it as gone.
    #[inline(always)]
    #[must_use]
    pub(super) fn count_made(&self, lane: Priority, guard: &Guard<'_>) -> bool {
        guard.participant.counters.bump_fenced(Count::MADE[lane as usize]);
        !self.is_shut()
    }

    #[cold]
    pub(super) fn count_unmade(&self, lane: Priority, guard: &Guard<'_>) {
        guard.count(Count::GONE[lane as usize]);
        fence(SeqCst);
        self.announce();
    }

    /// Tries once to make an item that needs no node.
    #[inline(always)]
    fn add_bare(&self, entry: Ptr<Entry<K, P>>, state: State, guard: &Guard<'_>) -> bool {
        const LANE: Priority = Priority::Normal;
        let Some(next) = state.scheduling(LANE) else { return false };
        if self.count_made(LANE, guard) && entry.change(state, next.dirty(LANE).with(BARE)) {
            self.schedule_if_new(entry, (state, next), LANE, guard);
            guard.count(Count::Adds);
            return true;
        }
        self.count_unmade(LANE, guard);
        false
    }

    /// Tries once to post the `node` of an add. It is `ready` if it makes an item that is not held back.
    #[inline(always)]
    #[must_use]
    fn try_add(
        &self,
        (entry, state): (Ptr<Entry<K, P>>, State),
        node: Ptr<Node<P>>,
        Options { lane, event, .. }: Options,
        ready: bool,
        guard: &Guard<'_>,
    ) -> bool {
        let promised = if event { state } else { state.dirty(lane) };
        let Some(next) = promised.scheduling(lane).filter(|_| ready) else {
            return self.try_post(entry, (state, promised), node, guard);
        };
        // The node can stay in the inbox until somebody takes the turn.
        node.next.set(state.inbox());
        let sole = self.plain && state.is_idle();
        let posted = entry.change(state, next.posting(node).with_if(sole, SOLE));
        if posted {
            self.schedule_if_new(entry, (state, next), lane, guard);
        }
        posted
    }

    #[inline(always)]
    fn item_note(&self, options: Options) -> Header {
        let Options { lane, marks, respects_backoff, skips_backoff, rate_limited, .. } = options;
        let respects_backoff = respects_backoff | self.settings.respect_backoff;
        let flags = (u8::from(respects_backoff) * PATIENT)
            | (u8::from(skips_backoff) * URGENT)
            | (u8::from(rate_limited) * METERED);
        Header { lane, marks, flags, ..Header::of(Kind::Item) }
    }

    #[inline(always)]
    fn next_event_id(&self) -> u64 {
        self.last_event.fetch_add(1, Relaxed) + 1
    }

    #[inline(always)]
    fn schedule_if_new(
        &self,
        entry: Ptr<Entry<K, P>>,
        (state, next): (State, State),
        lane: Priority,
        guard: &Guard<'_>,
    ) {
        if next.has(QUEUED) && !state.has(QUEUED) {
            self.schedule(entry, lane, guard);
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
        guard: &Guard<'_>,
    ) -> Option<Attempt> {
        let Options { lane, event, .. } = options;
        let held = options.rate_limited || self.settings.debounce.is_some();
        let takes_slot = self.settings.limits.on() && !options.force;
        // Whatever way this add fails, by a panic too, a new entry must not stay behind idle.
        let unused = OnDrop(|| {
            if entry.state() == State(0) {
                self.tell(entry, Header::of(Kind::Nothing), guard);
            }
        });
        let time = if held || self.stopwatch.is_some() { self.now() } else { 0 };
        let mut note = Header { time, ..self.item_note(options) };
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
                if !self.count_made(lane, guard) {
                    break Some(Attempt::ShutDown);
                }
                if event {
                    note.value = self.next_event_id();
                }
            }
            let role = if creates { u8::from(takes_slot) * SLOT } else { JOINS };
            let node =
                self.node(Header { flags: note.flags | role, ..note }, payload.take(), guard);
            if self.try_add((entry, state), node, options, creates && !held, guard) {
                if creates {
                    std::mem::forget(unused);
                    return Some(Attempt::Queued(note.value));
                }
                break Some(Attempt::Coalesced);
            }
            // SAFETY: the node was never posted.
            *payload = unsafe { self.unpack(node, guard) };
        };
        if reserved {
            self.count_unmade(lane, guard);
            if takes_slot {
                self.release_slots(&entry, 1);
            }
        }
        attempt
    }
}
