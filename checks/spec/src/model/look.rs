//! What can be seen of the model without changing it.

use std::collections::BTreeSet;

use keyq::{KeyState, Priority, Stats};

use super::{Item, Model, Moment, Resource};
use crate::script::{Answer, FAR_OFF, Key, Listed, Payload, Times};

impl Model {
    fn pending(&self) -> impl Iterator<Item = &Item> {
        self.resources.values().flat_map(|resource| &resource.pending)
    }

    fn running(&self) -> impl Iterator<Item = &Item> {
        self.resources.values().filter_map(|resource| Some(&resource.running.as_ref()?.0))
    }

    pub(super) fn count(&self, test: impl Fn(&Resource) -> bool) -> usize {
        self.resources.values().filter(|resource| test(resource)).count()
    }

    pub(super) fn depth(&self) -> usize {
        self.resources.values().map(Resource::slots).sum()
    }

    /// The resources that a worker could take. Of a group, that is one: its next is ready only then.
    pub fn ready(&self) -> usize {
        let line = |(key, _)| {
            if self.settings.groups.is_some() { self.resources[&key].group } else { key }
        };
        self.in_sight(&Moment::default()).map(line).collect::<BTreeSet<_>>().len()
    }

    /// The resources about which there is anything to remember, be it only that a producer waits.
    pub fn in_use(&self) -> usize {
        let keys = self.resources.keys().copied().chain(self.sleepers().map(|add| add.key));
        keys.collect::<BTreeSet<_>>().len()
    }

    pub fn is_shut(&self) -> bool {
        self.shut
    }

    /// Whether there will never be more work.
    pub fn is_spent(&self) -> bool {
        self.shut && self.pending().next().is_none()
    }

    pub fn is_idle(&self) -> bool {
        self.pending().chain(self.running()).next().is_none()
    }

    /// The payloads that must be alive.
    pub fn payloads(&self) -> usize {
        let items = self.resources.values().flat_map(Resource::items).map(|item| item.payload);
        items.chain(self.sleepers().map(|add| add.payload)).flatten().count()
    }

    /// All but `entries`, which the guarantees only bound.
    pub fn stats(&self, seen: &Stats) -> Stats {
        let mut stats = Stats::default();
        stats.pending = self.pending().count();
        stats.pending_by_lane =
            Priority::ALL.map(|lane| self.pending().filter(|item| item.lane == lane).count());
        stats.running = self.running().count();
        stats.timers = self.count(|resource| resource.timer.is_some());
        stats.backing_off = self.count(|resource| resource.backoff.is_some());
        stats.deferred = self.count(|resource| resource.deferral.is_some());
        stats.capped_groups = self.capped_groups(seen.capped_groups);
        stats.slots = self.depth();
        stats.adds = self.totals.adds;
        stats.coalesced = self.totals.coalesced;
        stats.refused = self.totals.refused;
        stats.retries = self.totals.retries;
        stats.given_up = self.totals.given_up;
        stats.timers_dropped = self.totals.timers_dropped;
        stats
    }

    pub(super) fn state(&self, key: Key, seen: &Answer) -> KeyState {
        let mut state = KeyState::default();
        if let Some(resource) = self.resources.get(&key) {
            state.pending = resource.pending.len();
            state.running = resource.running.is_some();
            state.backing_off = resource.backoff.is_some();
            state.deferred = resource.deferral.is_some();
            let seen = matches!(seen, Answer::State(state) if state.capped);
            state.capped = self.is_capped(key, resource, seen);
            state.timer =
                resource.timer.map(|timer| timer.due.saturating_sub(self.now).min(FAR_OFF));
            state.attempts = resource.attempts;
        }
        state
    }

    pub(super) fn payload(&self, key: Key, event_id: u64, moment: &Moment) -> Option<Payload> {
        let resource = self.resources.get(&key)?;
        let gone = usize::from(moment.met_finish && resource.running.is_some());
        resource.items().skip(gone).find(|item| item.event_id == event_id)?.payload
    }

    pub(super) fn dump(&self, seen: &Answer) -> Answer {
        let seen = if let Answer::Dump(items) = seen { &items[..] } else { &[] };
        let mut all = Vec::new();
        for (&key, resource) in &self.resources {
            let seen = seen.iter().any(|item| item.key == key && item.capped);
            let (deferred, capped) =
                (resource.deferral.is_some(), self.is_capped(key, resource, seen));
            let listed =
                |&Item { event_id, lane, .. }| Listed { key, event_id, lane, deferred, capped };
            all.extend(resource.pending.iter().map(listed));
        }
        Answer::Dump(all)
    }

    pub(super) fn timing(&self) -> Option<Times> {
        let age = |item: &Item| self.now - item.since;
        self.settings.timing.then(|| Times {
            unfinished: self.running().map(age).sum(),
            longest_running: self.running().map(age).max().unwrap_or_default(),
            oldest_pending: self.pending().map(age).max().unwrap_or_default(),
            ..self.times
        })
    }
}
