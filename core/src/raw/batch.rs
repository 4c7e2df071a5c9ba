//! Many adds, takes or finishes in one call.
//!
//! Each works on up to [`BATCH`] items at a time. It asks for the cache lines of all of them before it uses
//! any, so their misses overlap. And it pays once for the guard, the counts, the EventIDs and the lane's
//! slot. An item that needs more than one CAS takes the single call's path, under the same guard.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::add::Attempt;
use super::entry::{Entry, EntryRef, Header, Ticket};
use super::lifetime::Finishing;
use super::{Core, Options, Started};
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::fifo::{BATCH, Bundle};
use crate::parts::index::Hash;
use crate::sync::{fence_after_rmw, prefetch_to_read};
use crate::{AsKey, Pressure, Priority};

const LANE: Priority = Priority::Normal;

/// Hands the values of `all` to `each_batch`, which empties the vector.
///
/// It reads ahead only as far as the iterator vouches for, so the values of a channel are not held back.
/// If the iterator panics, the values before are still handled, as they would have been by single calls.
#[inline(always)]
fn in_batches<T>(all: impl IntoIterator<Item = T>, mut each_batch: impl FnMut(&mut Vec<T>)) {
    let (mut all, mut batch) = (all.into_iter(), Vec::new());
    loop {
        let (least, most) = all.size_hint();
        let wanted = least.clamp(1, BATCH);
        if most == Some(0) {
            return;
        }
        batch.reserve_exact(wanted);
        let fill = || batch.extend(all.by_ref().take(wanted));
        let filled = catch_unwind(AssertUnwindSafe(fill));
        let last = batch.len() < wanted;
        if !batch.is_empty() {
            each_batch(&mut batch);
        }
        filled.unwrap_or_else(|panic| resume_unwind(panic));
        if last {
            return;
        }
    }
}

/// What a batch has done and not yet told the others. Dropping it tells them, also in a panic.
struct Untold<'g, K, P> {
    core: &'g Core<K, P>,
    guard: &'g Guard<'g>,
    /// Tickets of the normal lane.
    tickets: Bundle<Ticket<K, P>>,
    /// Items that are counted as made, and have not been made.
    spare: u64,
}

impl<'g, K, P> Untold<'g, K, P> {
    #[inline(always)]
    fn new(core: &'g Core<K, P>, guard: &'g Guard<'g>) -> Self {
        Self { core, guard, tickets: Bundle::new(), spare: 0 }
    }

    /// Makes sure that an item is counted, by counting all that are `left` at once. False after a shutdown.
    #[inline(always)]
    fn count_ahead(&mut self, left: usize) -> bool {
        if self.spare == 0 {
            self.spare = left as u64;
            return self.core.count_made(LANE, self.spare, self.guard);
        }
        !self.core.is_shut()
    }

    #[inline(always)]
    fn made(&mut self, ticket: Option<Ticket<K, P>>) {
        self.spare -= 1;
        self.guard.count(Count::Adds);
        self.schedule(ticket);
    }

    #[inline(always)]
    fn schedule(&mut self, ticket: Option<Ticket<K, P>>) {
        match ticket {
            Some(ticket) if self.core.groups.is_none() => self.tickets.push(ticket),
            Some(ticket) => self.core.schedule(ticket, self.guard),
            None => {}
        }
    }

    /// Puts the tickets out. That comes before any step which may put out one of its own, to keep their order.
    #[inline]
    fn push_tickets(&mut self) {
        let (core, tickets) = (self.core, self.tickets.len());
        if tickets != 0 {
            core.lanes.back(LANE).push_all(&mut self.tickets, self.guard);
            // Pairs with the fence of a worker that goes to sleep.
            fence_after_rmw();
            (0..tickets).all(|_| core.workers.wake_one(self.guard));
        }
    }
}

impl<K, P> Drop for Untold<'_, K, P> {
    fn drop(&mut self) {
        self.push_tickets();
        if self.spare != 0 {
            self.core.count_unmade(LANE, self.spare, self.guard);
        }
    }
}

impl<K, P> Core<K, P> {
    /// Looks up the key of each value in `batch`, and hands the values to `add` in order, with their entries
    /// and the number that are left. After a shutdown there is no entry.
    #[inline(always)]
    fn add_batch<T, Q: AsKey<K>>(
        &self,
        batch: &mut Vec<T>,
        key_of: impl Fn(&T) -> &Q,
        mut add: impl for<'g> FnMut(T, Option<EntryRef<'g, K, P>>, usize, &mut Untold<'g, K, P>),
    ) {
        batch.iter().for_each(|value| key_of(value).prefetch(prefetch_to_read));
        // As in a single add, the guard's fence follows whatever the caller wrote.
        let guard = &self.collector.pin();
        let (mut hashes, mut hashed) = ([Hash(0); BATCH], 0);
        let hashing = catch_unwind(AssertUnwindSafe(|| {
            for (value, hash) in batch.iter().zip(&mut hashes) {
                *hash = self.hash(key_of(value));
                self.index.prefetch_slots(*hash, guard);
                hashed += 1;
            }
        }));
        let hashes = &hashes[..hashed];
        let mut likely = [None; BATCH];
        for (likely, &hash) in likely.iter_mut().zip(hashes) {
            *likely = self.index.likely(hash, guard);
            likely.inspect(|entry| Entry::<K, P>::prefetch(entry.pointer().addr().get() as u64));
        }

        let mut untold = Untold::new(self, guard);
        for (at, (&hash, value)) in hashes.iter().zip(batch.drain(..)).enumerate() {
            let entry = match likely[at] {
                _ if self.is_shut() => None,
                Some(entry) if entry.serves(key_of(&value)) => Some(entry),
                _ => Some(self.search_or_insert(hash, key_of(&value), guard)),
            };
            add(value, entry, hashed - at, &mut untold);
        }
        hashing.unwrap_or_else(|panic| resume_unwind(panic));
    }

    /// The path of a single add. Returns whether the add was accepted.
    #[inline(never)]
    fn add_alone<'g>(
        (entry, key): (EntryRef<'g, K, P>, &impl AsKey<K>),
        options: Options,
        payload: &mut Option<P>,
        untold: &mut Untold<'g, K, P>,
    ) -> bool {
        untold.push_tickets();
        let mut admit = |pressure: Pressure| !pressure.at_limit;
        let attempt = untold.core.add_to(entry, key, options, payload, &mut admit, untold.guard);
        matches!(attempt, Attempt::Queued(_) | Attempt::Coalesced)
    }

    pub(crate) fn add_many<Q: AsKey<K>>(&self, keys: impl IntoIterator<Item = Q>) -> Vec<Q> {
        let mut refused = Vec::new();
        in_batches(keys, |batch| {
            self.add_batch(
                batch,
                |key| key,
                |key, entry, left, untold| {
                    let Some(entry) = entry else { return refused.push(key) };
                    let state = entry.state();
                    if self.plain && state.absorbs(LANE, false) {
                        untold.guard.count(Count::Coalesced);
                    } else if self.plain
                        && state.takes_bare()
                        && untold.count_ahead(left)
                        && let Some(ticket) = entry.try_add_bare(state)
                    {
                        untold.made(ticket);
                    } else if !Self::add_alone((entry, &key), Options::default(), &mut None, untold)
                    {
                        refused.push(key);
                    }
                },
            );
        });
        refused
    }

    pub(crate) fn add_events<Q: AsKey<K>>(
        &self,
        events: impl IntoIterator<Item = (Q, P)>,
    ) -> Vec<(Q, P)> {
        let (mut refused, options) = (Vec::new(), Options { event: true, ..Options::default() });
        in_batches(events, |batch| {
            let mut event_ids = 0..0;
            self.add_batch(
                batch,
                |event| &event.0,
                |(key, payload), entry, left, untold| {
                    let Some(entry) = entry else { return refused.push((key, payload)) };
                    if !(self.plain && untold.count_ahead(left)) {
                        let mut payload = Some(payload);
                        Self::add_alone((entry, &key), options, &mut payload, untold);
                        return refused.extend(payload.map(|payload| (key, payload)));
                    }
                    if event_ids.is_empty() {
                        let first = self.take_event_ids(left as u64);
                        event_ids = first..first + left as u64;
                    }
                    let header = Header { event_id: event_ids.start, ..self.header(options) };
                    event_ids.start += 1;
                    let item = self.storage.item(header, Some(payload), untold.guard);
                    match entry.try_add_item(entry.state(), item, (LANE, false), true) {
                        Ok(ticket) => untold.made(ticket),
                        Err(item) => {
                            untold.push_tickets();
                            untold.spare -= 1;
                            self.add_event_to(entry, &key, item, untold.guard);
                            untold.guard.count(Count::Adds);
                        }
                    }
                },
            );
        });
        refused
    }

    /// Starts up to `most` ready items, and hands each to `receive`. Returns their number.
    #[inline]
    pub(crate) fn take_many(&self, most: usize, mut receive: impl FnMut(Started<K, P>)) -> usize {
        let mut taken = 0;
        while taken < most {
            match self.take_batch((most - taken).min(BATCH), &mut receive) {
                Some(more) => taken += more,
                None => {
                    let Some(work) = self.take() else { break };
                    receive(work);
                    taken += 1;
                }
            }
        }
        taken
    }

    /// `None` if it could draw no run of tickets.
    #[inline]
    fn take_batch(&self, most: usize, receive: &mut impl FnMut(Started<K, P>)) -> Option<usize> {
        let guard = &self.collector.pin();
        let mut tickets = Bundle::new();
        self.lanes.pop_many(most, &mut tickets, guard);
        let (mut lane, mut without_turn, mut taken) = (None, 0, 0);
        for ticket in tickets.drain() {
            lane = Some(ticket.lane());
            let running = match ticket.try_start(guard) {
                Ok(running) => {
                    without_turn += 1;
                    running
                }
                Err(ticket) => match self.start_in_turn(ticket, &mut None, guard) {
                    Some(running) => running,
                    None => continue,
                },
            };
            receive(Started::new(running, self));
            taken += 1;
        }
        self.count_taken(lane?, without_turn, guard);
        Some(taken)
    }

    pub(crate) fn done_many(&self, works: impl IntoIterator<Item = Started<K, P>>) {
        in_batches(works, |batch| {
            let guard = &self.collector.pin();
            // The tickets go out before the work counts as finished.
            let mut finishing = Finishing::new(self);
            let mut untold = Untold::new(self, guard);
            for work in batch.drain(..) {
                let work = match finishing.adopt(work) {
                    Ok(work) => work,
                    Err(foreign) => {
                        foreign.end(Self::done);
                        continue;
                    }
                };
                self.time_work(&work);
                match work.try_finish_bare() {
                    Ok(ticket) => untold.schedule(ticket),
                    Err(work) => {
                        untold.push_tickets();
                        self.done_under(work, guard);
                    }
                }
            }
        });
    }
}
