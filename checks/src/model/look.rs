//! What can be seen of the model without changing it.

use keyq::{KeyState, Priority, Stats};

use super::{Item, Model, Resource};
use crate::script::{Answer, FAR_OFF, Key, Payload, Times};

impl Model {
    fn pending(&self) -> impl Iterator<Item = &Item> {
        self.resources.values().flat_map(|resource| &resource.pending)
    }

    fn running(&self) -> impl Iterator<Item = &Item> {
        self.resources.values().filter_map(|resource| Some(&resource.running.as_ref()?.0))
    }

    fn count(&self, test: impl Fn(&Resource) -> bool) -> usize {
        self.resources.values().filter(|resource| test(resource)).count()
    }

    pub(super) fn depth(&self) -> usize {
        self.resources.values().map(Resource::slots).sum()
    }

    /// The resources that a worker could take.
    pub fn ready(&self) -> usize {
        self.count(|resource| resource.place.is_some())
    }

    /// The resources about which there is anything to remember.
    pub fn in_use(&self) -> usize {
        self.resources.len()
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

    /// Whether a slot is free for one of the sleeping producers.
    pub fn has_room_for_a_sleeper(&self) -> bool {
        let is_full = |key| self.pressure(key, (0, 0)).is_some_and(|(_, at_limit, _)| at_limit);
        self.asleep.iter().flatten().any(|add| !is_full(add.key))
    }

    /// The payloads that must be alive.
    pub fn payloads(&self) -> usize {
        let items = self.pending().chain(self.running()).map(|item| item.payload);
        items.chain(self.asleep.iter().flatten().map(|add| add.payload)).flatten().count()
    }

    /// All but `entries`, which the guarantees only bound.
    pub fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        stats.pending = self.pending().count();
        stats.pending_by_lane =
            Priority::ALL.map(|lane| self.pending().filter(|item| item.lane == lane).count());
        stats.running = self.running().count();
        stats.timers = self.count(|resource| resource.timer.is_some());
        stats.backing_off = self.count(|resource| resource.backoff.is_some());
        stats.slots = self.depth();
        stats.adds = self.totals.adds;
        stats.coalesced = self.totals.coalesced;
        stats.refused = self.totals.refused;
        stats.retries = self.totals.retries;
        stats.given_up = self.totals.given_up;
        stats.timers_dropped = self.totals.timers_dropped;
        stats
    }

    pub(super) fn state(&self, key: Key) -> KeyState {
        let mut state = KeyState::default();
        if let Some(resource) = self.resources.get(&key) {
            state.pending = resource.pending.len();
            state.running = resource.running.is_some();
            state.backing_off = resource.backoff.is_some();
            state.timer =
                resource.timer.map(|timer| timer.due.saturating_sub(self.now).min(FAR_OFF));
            state.attempts = resource.attempts;
        }
        state
    }

    pub(super) fn payload(&self, key: Key, event_id: u64) -> Option<Payload> {
        let resource = self.resources.get(&key)?;
        let mut items = resource.running.iter().map(|(item, _)| item).chain(&resource.pending);
        items.find(|item| item.event_id == event_id)?.payload
    }

    pub(super) fn dump(&self) -> Answer {
        let mut all = Vec::new();
        for (&key, resource) in &self.resources {
            all.extend(resource.pending.iter().map(|item| (key, item.event_id, item.lane)));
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
