//! Adding: identity, capacity and admission (guarantees 1, 2, 13 and 14), and the debounce.

use keyq::Added;

use super::{Hold, Item, Model, Moment};
use crate::script::{Add, Answer, Asked, Key, UNTOLD};

impl Model {
    pub(super) fn add(&mut self, add: Add, seen: &Answer, moment: &Moment) -> Answer {
        if self.shut && !moment.missed_shutdown {
            return Answer::Added(Added::ShutDown(add.payload), None);
        }
        let resource = self.resource(add.key);
        let joins = resource.coalescing().filter(|_| !add.event).map(|at| resource.pending[at]);
        let creates = joins.is_none_or(|item| item.by_timer && moment.missed_timer);
        let limited = self.settings.capacity.or(self.settings.per_key_limit).is_some();
        let has_slot = creates && limited && !add.force;
        let pressure = self.pressure(add.key, moment).filter(|_| has_slot);
        let asked = add.admit.and(pressure);
        if pressure.is_some_and(|(_, at_limit, _)| !add.admit.unwrap_or(!at_limit)) {
            self.totals.refused += 1;
            return Answer::Added(Added::Refused(add.payload), asked);
        }

        let event_id = match *seen {
            _ if !add.event => 0,
            Answer::Added(Added::Queued { event_id }, _) if event_id > moment.last_event_id => {
                event_id
            }
            _ => moment.last_event_id + 1,
        };
        self.hold(add);
        let Add { payload, lane, marks, .. } = add;
        let item =
            Item { event_id, payload, lane, marks, has_slot, by_timer: false, since: self.now };
        self.enter(add.key, item, add.respect_backoff);
        if add.skip_backoff && !add.respect_backoff && !self.settings.respect_backoff {
            let resource = self.resource(add.key);
            resource.skips_backoff = resource.running.is_some();
        }
        if creates && joins.is_some() {
            // It is counted as it was answered.
            self.totals.coalesced -= 1;
            self.totals.adds += 1;
        }
        Answer::Added(if creates { Added::Queued { event_id } } else { Added::Coalesced }, asked)
    }

    /// It is told only whether it was accepted.
    pub(super) fn add_in_batch(&mut self, add: Add, moment: &Moment) -> Answer {
        let answer =
            self.add(add, &Answer::Added(Added::Queued { event_id: UNTOLD }, None), moment);
        Answer::Flag(matches!(answer, Answer::Added(added, _) if added.is_accepted()))
    }

    /// How full the queue is for a new item of `key`, if it is at the threshold or a limit.
    pub(super) fn pressure(&self, key: Key, moment: &Moment) -> Asked {
        let (held, aside) = (moment.held_slots, moment.set_aside);
        let depth = self.depth() + held.0;
        let own = self.resources.get(&key).map_or(0, |resource| resource.slots()) + held.1;
        let reaches = |level, limit: Option<usize>| limit.is_some_and(|limit| level >= limit);
        let key_at_limit = reaches(own + aside.1, self.settings.per_key_limit);
        let at_limit = key_at_limit || reaches(depth + aside.0, self.settings.capacity);
        let over = at_limit || reaches(depth, self.settings.threshold);
        over.then_some((depth, at_limit, key_at_limit))
    }

    /// What an accepted add and a fired timer have in common.
    pub(super) fn enter(&mut self, key: Key, item: Item, respects_backoff: bool) {
        let resource = self.resources.entry(key).or_default();
        match resource.coalescing().filter(|_| item.event_id == 0) {
            Some(at) => {
                resource.pending[at].absorb(item);
                self.totals.coalesced += 1;
            }
            None => {
                resource.pending.push_back(item);
                self.totals.adds += 1;
            }
        }
        if !(respects_backoff || self.settings.respect_backoff) {
            resource.backoff = None;
        }
    }

    /// An add to a key with nothing pending starts the wait, and later ones prolong it.
    fn hold(&mut self, add: Add) {
        if self.settings.debounce.is_none() && !add.rate_limited {
            return;
        }
        let (now, (quiet, longest)) = (self.now, self.settings.debounce.unwrap_or_default());
        if self.resource(add.key).pending.is_empty() {
            let until = if add.rate_limited { now + self.spend_token() } else { now };
            self.resource(add.key).hold = Some(Hold { until, longest: now + longest });
        }
        if let Some(hold) = &mut self.resource(add.key).hold {
            hold.until = hold.until.max((now + quiet).min(hold.longest));
        }
    }
}
