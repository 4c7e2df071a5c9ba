//! The calls that look inside entries or empty them. They need an answer from the private part, so
//! they alone wait for an entry's turn. They hold up nothing but the entry that they are at.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Core;
use super::entry::{EntryRef, Header, Item};
use super::visit::Visit;
use crate::parts::alarms::NEVER;
use crate::parts::epoch::Guard;
use crate::parts::index::SHARDS;
use crate::sync::{contain, thread};
use crate::{AsKey, KeyState, Leftover, Pending};

impl<K, P> Core<K, P> {
    /// Calls `look` in the entry's turn, unless the entry is idle or dead.
    fn in_turn<R>(
        &self,
        entry: EntryRef<'_, K, P>,
        guard: &Guard<'_>,
        look: impl FnOnce(&mut Visit<'_, K, P>) -> R,
    ) -> Option<R> {
        loop {
            let state = entry.state();
            if state.is_dead() || state.is_idle() {
                return None;
            } else if let Some(turn) = self.try_take_turn(entry, guard) {
                // A payload's `Clone` may panic, and the turn must end all the same.
                let seen = self.visit(turn, |visit| catch_unwind(AssertUnwindSafe(|| look(visit))));
                return Some(seen.unwrap_or_else(|panic| resume_unwind(panic)));
            }
            thread::yield_now();
        }
    }

    fn at_key<R>(
        &self,
        key: &impl AsKey<K>,
        look: impl FnOnce(&mut Visit<'_, K, P>) -> R,
    ) -> Option<R> {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        self.in_turn(self.find(hash, key, &guard)?, &guard, look)
    }

    fn each_entry(&self, mut visit: impl FnMut(EntryRef<'_, K, P>, &Guard<'_>)) {
        for shard in 0..SHARDS {
            let guard = self.collector.pin();
            self.index.records(shard, &guard).for_each(|entry| visit(entry, &guard));
        }
    }

    pub(crate) fn entries(&self) -> usize {
        self.index.len(&self.collector.pin())
    }

    pub(crate) fn state_of(&self, key: &impl AsKey<K>) -> KeyState {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        let Some(entry) = self.find(hash, key, &guard) else { return KeyState::default() };
        let seen = self.in_turn(entry, &guard, |Visit { turn, .. }| {
            let pending = turn.count_pending();
            let extra = turn.extra();
            let state = KeyState {
                pending,
                running: turn.is_running(),
                backing_off: extra
                    .is_some_and(|extra| extra.put_back_until != NEVER && !extra.deferred),
                deferred: extra.is_some_and(|extra| extra.deferred),
                attempts: extra.map_or(0, |extra| extra.attempts),
                ..KeyState::default()
            };
            (state, extra.and_then(|extra| extra.timer))
        });
        let (state, timer) = seen.unwrap_or_default();
        let left = |deadline: u64| Duration::from_nanos(deadline.saturating_sub(self.time.now()));
        let capped = state.pending != 0 && self.is_group_capped(entry.key(), &guard);
        KeyState { timer: timer.map(|timer| left(timer.deadline)), capped, ..state }
    }

    /// A copy of the payload of the running item with this identity, or else of the pending one.
    pub(crate) fn payload_of(&self, key: &impl AsKey<K>, event_id: u64) -> Option<P>
    where
        P: Clone + Sync,
    {
        self.at_key(key, |visit| {
            visit.turn.copy_payload(event_id, true).or_else(|| {
                // The run has just ended, and an add that came before its end may still be in the inbox.
                visit.turn.take_inbox();
                visit.read();
                visit.turn.copy_payload(event_id, false)
            })?
        })?
    }

    pub(crate) fn dump(&self) -> Vec<Pending<K>>
    where
        K: Clone,
    {
        let (mut all, mut items) = (Vec::new(), Vec::new());
        self.each_entry(|entry, guard| {
            let deferred = self.in_turn(entry, guard, |Visit { turn, .. }| {
                items.extend(turn.pending());
                turn.extra().is_some_and(|extra| extra.deferred)
            });
            let capped = !items.is_empty() && self.is_group_capped(entry.key(), guard);
            all.extend(items.drain(..).map(|Header { event_id, lane, .. }| Pending {
                key: entry.key().clone(),
                event_id,
                priority: lane,
                deferred: deferred == Some(true),
                capped,
            }));
        });
        all
    }

    /// Calls `visit` with whether it is running, and since when, for the first items of each entry.
    pub(crate) fn each_time(&self, mut visit: impl FnMut(bool, u64)) {
        self.each_entry(|entry, guard| {
            self.in_turn(entry, guard, |Visit { turn, .. }| {
                turn.running().inspect(|item| visit(true, item.time));
                // A retry renews the time of the first item, so the second may be the oldest.
                turn.pending().take(2).for_each(|item| visit(false, item.time));
            });
        });
    }

    pub(crate) fn remove(&self, key: &impl AsKey<K>) -> usize {
        let removed = self.at_key(key, |visit| visit.clear(|_| {})).unwrap_or(0);
        if removed != 0 {
            self.compact_if_due();
        }
        removed
    }

    /// Takes out every pending item, and hands its key, EventID and payload to `receive`.
    fn clear_all(&self, mut receive: impl FnMut(&K, u64, Option<P>)) {
        let mut taken = Vec::new();
        self.each_entry(|entry, guard| {
            let take = |item: &mut Item<P>| {
                taken.push((item.header().event_id, item.replace_payload(None)))
            };
            self.in_turn(entry, guard, |visit| visit.clear(take));
            taken.drain(..).for_each(|(event_id, payload)| receive(entry.key(), event_id, payload));
        });
    }

    /// Shuts down, and takes out every pending item.
    pub(crate) fn stop(&self) -> Vec<Leftover<K, P>>
    where
        K: Clone,
    {
        self.shutdown();
        let mut all = Vec::new();
        // An add that was accepted just before the shutdown may still be on its way in.
        while !self.is_drained() {
            self.clear_all(|key, event_id, payload| {
                all.push(Leftover { key: key.clone(), event_id, payload })
            });
            thread::yield_now();
        }
        self.compact_if_due();
        all
    }

    /// For a queue that is being dropped.
    pub(super) fn give_up_pending(&self) {
        if let Some(receive) = &self.settings.on_give_up
            && !self.is_idle()
        {
            self.clear_all(|key, _, payload| _ = contain(|| receive(key, payload)));
        }
    }
}

impl<K, P> Visit<'_, K, P> {
    /// Takes out the pending items, showing each to `see`, and ends their wait. Returns their number.
    fn clear(&mut self, mut see: impl FnMut(&mut Item<P>)) -> usize {
        self.turn.close_item();
        self.read();
        let mut cleared = 0;
        while let Some(mut item) = self.turn.pop_pending() {
            self.count_gone(item.header().lane, item.header().has(Header::HAS_SLOT));
            see(&mut item);
            self.after.to_free.push(item);
            cleared += 1;
        }
        self.turn.void_ticket();
        self.end_put_back();
        if let Some(rare) = self.turn.rare_mut() {
            rare.held_until = NEVER;
        }
        if let Some(extra) = self.turn.extra_mut() {
            extra.skips_backoff = false;
        }
        if !self.turn.is_running() {
            self.turn.reset_attempts();
        }
        cleared
    }
}
