//! The producers that wait at one key. They are part of its entry, so only changes of that key wake them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::visit::Visit;
use crate::parts::sleeper::Sleeper;

/// A producer's claim on one of its key's slots.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    None,
    /// It waits for one.
    Queued,
    /// One is free for it, and it waits for a slot of the queue.
    Called,
}

/// All that a key knows of one producer. It replaces that producer's earlier registration.
pub(super) struct Registration {
    /// Names the producer, and gives its order.
    pub(super) arrival: u64,
    pub(super) claim: Claim,
    /// Whether it could join a coalescing item.
    pub(super) joins: bool,
    /// Whether adds that don't wait keep taking the key's slots before it.
    pub(super) starving: bool,
    /// `None` once it waits no more.
    pub(super) sleeper: Option<Arc<Sleeper>>,
}

impl Registration {
    pub(super) fn leaving(arrival: u64) -> Self {
        Self { arrival, claim: Claim::None, joins: false, starving: false, sleeper: None }
    }
}

/// Each is keyed by arrival.
#[derive(Default)]
pub(super) struct KeyWaiters {
    queued: BTreeMap<u64, Arc<Sleeper>>,
    called: BTreeSet<u64>,
    joiners: BTreeMap<u64, Arc<Sleeper>>,
    starving: BTreeSet<u64>,
}

impl KeyWaiters {
    /// The sleepers that this drops have left, so no waker is dropped with them (rule 5).
    pub(super) fn register(
        &mut self,
        Registration { arrival, claim, joins, starving, sleeper }: Registration,
    ) {
        for (map, wanted) in
            [(&mut self.queued, claim == Claim::Queued), (&mut self.joiners, joins)]
        {
            match sleeper.as_ref().filter(|_| wanted) {
                Some(sleeper) => map.insert(arrival, sleeper.clone()),
                None => map.remove(&arrival),
            };
        }
        for (set, wanted) in
            [(&mut self.called, claim == Claim::Called), (&mut self.starving, starving)]
        {
            _ = if wanted { set.insert(arrival) } else { set.remove(&arrival) };
        }
    }

    fn is_empty(&self) -> bool {
        self.queued.is_empty() && self.called.is_empty() && self.joiners.is_empty()
    }
}

impl<K, P> Visit<'_, K, P> {
    /// Has those producers woken that can now join the key's item, or for whom one of its slots is free.
    pub(super) fn call_key_waiters(&mut self) {
        let (entry, joinable) = (self.turn.entry(), self.turn.joinable().is_some());
        let limit = self.core().settings.limits.per_key;
        let Some(producers) = self.turn.rare_mut().map(|rare| &mut rare.producers) else { return };
        let Some(waiters) = producers else { return };
        if joinable && !waiters.joiners.is_empty() {
            self.after
                .others()
                .producers
                .extend(std::mem::take(&mut waiters.joiners).into_values());
        }
        if let Some(limit) = limit {
            let starving = !waiters.starving.is_empty();
            let free = limit.saturating_sub(entry.slots.set_flags(true, starving));
            while waiters.called.len() < free
                && let Some((arrival, sleeper)) = waiters.queued.pop_first()
            {
                waiters.called.insert(arrival);
                self.after.others().producers.push(sleeper);
            }
            if waiters.queued.is_empty() && waiters.called.len() < free.max(1) {
                entry.slots.set_flags(false, starving);
            }
        }
        producers.take_if(|waiters| waiters.is_empty());
    }
}
