//! The calls that look inside entries or empty them. They need an answer from the private part, so
//! they alone wait for an entry's turn. They hold up nothing but the entry that they are at.

use std::time::Duration;

use super::Core;
use super::entry::Entry;
use super::node::{Node, SLOT};
use super::state::{DEAD, FIRST_RUNS, RUNNING, State, TURN};
use super::turn::Turn;
use crate::parts::alarms::NEVER;
use crate::parts::epoch::Guard;
use crate::parts::index::SHARDS;
use crate::parts::ptr::Ptr;
use crate::sync::{Release, thread};
use crate::{AsKey, KeyState, Leftover, Pending};

impl<K, P> Core<K, P> {
    /// Calls `look` in the entry's turn, unless the entry is idle or dead.
    fn in_turn<R>(
        &self,
        entry: Ptr<Entry<K, P>>,
        guard: &Guard<'_>,
        look: impl FnOnce(&mut Turn<'_, K, P>) -> R,
    ) -> Option<R> {
        loop {
            let state = entry.calm_state();
            if state.without(DEAD).is_idle() {
                return None;
            } else if state.has(TURN) {
                thread::yield_now();
            } else if entry.change(state, state.in_turn()) {
                let mut turn = Turn::new(self, entry, state, guard);
                turn.open(state);
                return Some(look(&mut turn));
            }
        }
    }

    fn at_key<R>(
        &self,
        key: &impl AsKey<K>,
        look: impl FnOnce(&mut Turn<'_, K, P>) -> R,
    ) -> Option<R> {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        self.in_turn(self.find(hash, key, &guard)?, &guard, look)
    }

    fn each_entry(&self, mut visit: impl FnMut(Ptr<Entry<K, P>>, &Guard<'_>)) {
        for shard in 0..SHARDS {
            let guard = self.collector.pin();
            self.index.for_each(shard, &guard, |entry| visit(entry, &guard));
        }
    }

    pub(crate) fn entries(&self) -> usize {
        self.index.len(&self.collector.pin())
    }

    pub(crate) fn state_of(&self, key: &impl AsKey<K>) -> KeyState {
        let state = self.at_key(key, |turn| {
            let extra = turn.entry.extra();
            let state = KeyState {
                pending: turn.pending().count(),
                running: turn.flags.has(RUNNING),
                backing_off: extra.is_some_and(|extra| extra.backoff.get() != NEVER),
                attempts: turn.entry.attempts(),
                timer: None,
            };
            (state, extra.and_then(|extra| extra.timer.get()))
        });
        let (state, timer) = state.unwrap_or_default();
        let left = |deadline: u64| Duration::from_nanos(deadline.saturating_sub(self.now()));
        KeyState { timer: timer.map(|timer| left(timer.deadline)), ..state }
    }

    /// A copy of the payload of the running item with this identity, or else of the pending one.
    pub(crate) fn payload_of(&self, key: &impl AsKey<K>, event_id: u64) -> Option<P>
    where
        P: Clone + Sync,
    {
        self.cloner.swap(P::clone as fn(&P) -> P as *mut (), Release);
        self.at_key(key, |turn| {
            let runs_bare = turn.flags.has(RUNNING) && !turn.flags.has(FIRST_RUNS);
            if event_id == 0 && runs_bare {
                return None;
            }
            let mut nodes =
                turn.entry.items.iter().filter(|node| node.note.get().value == event_id);
            // SAFETY: this is the turn, and the function is stored.
            nodes.find_map(|node| unsafe { node.peek() })?
        })?
    }

    pub(crate) fn dump(&self) -> Vec<Pending<K>>
    where
        K: Clone,
    {
        let mut all = Vec::new();
        self.each_entry(|entry, guard| {
            let notes =
                |turn: &mut Turn<'_, K, P>| turn.pending().map(|node| node.note.get()).collect();
            for note in self.in_turn::<Vec<_>>(entry, guard, notes).unwrap_or_default() {
                all.push(Pending {
                    key: entry.key.clone(),
                    event_id: note.value,
                    priority: note.lane,
                });
            }
        });
        all
    }

    /// Calls `visit` with whether it is running, and since when, for the first items of each entry.
    pub(crate) fn each_time(&self, mut visit: impl FnMut(bool, u64)) {
        self.each_entry(|entry, guard| {
            self.in_turn(entry, guard, |turn| {
                let running = entry.items.first().filter(|_| turn.flags.has(FIRST_RUNS));
                running.inspect(|node| visit(true, node.note.get().time));
                // A retry renews the time of the first item, so the second may be the oldest.
                turn.pending().take(2).for_each(|node| visit(false, node.note.get().time));
            });
        });
    }

    pub(crate) fn remove(&self, key: &impl AsKey<K>) -> usize {
        self.at_key(key, |turn| turn.clear(|_| {})).unwrap_or(0)
    }

    /// Shuts down, and takes out every pending item.
    pub(crate) fn stop(&self) -> Vec<Leftover<K, P>>
    where
        K: Clone,
    {
        self.shutdown();
        let (mut all, mut taken) = (Vec::new(), Vec::new());
        // An add that was accepted just before the shutdown may still be on its way in.
        while !self.is_drained() {
            self.each_entry(|entry, guard| {
                self.in_turn(entry, guard, |turn| {
                    turn.clear(|node| {
                        // SAFETY: the node has left the list, and was not running.
                        taken.push((node.note.get().value, unsafe { node.replace_payload(None) }))
                    })
                });
                let leftover =
                    |(event_id, payload)| Leftover { key: entry.key.clone(), event_id, payload };
                all.extend(taken.drain(..).map(leftover));
            });
            thread::yield_now();
        }
        all
    }
}

impl<K, P> Turn<'_, K, P> {
    fn pending(&self) -> impl Iterator<Item = Ptr<Node<P>>> {
        self.entry.items.iter().skip(self.flags.has(FIRST_RUNS).into())
    }

    /// Takes out the pending items, showing each to `see`, and ends their wait. Returns their number.
    fn clear(&mut self, mut see: impl FnMut(Ptr<Node<P>>)) -> usize {
        while !self.withdraw(State::clean) {}
        let entry = self.entry;
        entry.joinable.set(None);
        let running = if self.flags.has(FIRST_RUNS) { entry.items.pop() } else { None };
        let mut cleared = 0;
        while let Some(node) = entry.items.pop() {
            let note = node.note.get();
            self.count_out(note.lane);
            self.count_gone(note.lane, note.has(SLOT));
            see(node);
            self.throw(node);
            cleared += 1;
        }
        if let Some(running) = running {
            entry.items.push_back(running);
        }
        self.void_ticket();
        self.end_backoff();
        if let Some(extra) = entry.extra() {
            extra.hold.set(NEVER);
            extra.urged.set(false);
        }
        if !self.flags.has(RUNNING) {
            self.reset_attempts();
        }
        cleared
    }
}
