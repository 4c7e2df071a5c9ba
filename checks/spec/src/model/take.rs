//! Taking: which resource may be next (guarantees 3, 5 and 12), and gathering (guarantee 29).

use keyq::Priority;

use super::{Item, Model, Moment, Place};
use crate::script::{Answer, Key, Run};

/// A lane gets at least one in `share` items while it waits, and goes ahead of a higher one no oftener.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Shares {
    /// By lane, the items in a row that went to others while it waited.
    passed_over: [u32; 3],
    /// By lane, the items that must be handed out before it goes ahead of a higher lane again.
    not_before: [u32; 3],
}

impl Model {
    /// The ready resources, but for those whose group is at its cap.
    pub(super) fn places(&self) -> impl Iterator<Item = (Key, Place)> + Clone {
        let ready = self.resources.iter().filter_map(|(&key, it)| Some((key, it.place?, it.group)));
        ready.filter(|&(.., group)| self.room_in(group) != 0).map(|(key, place, _)| (key, place))
    }

    /// The ready resources that a take at `moment` cannot miss.
    pub(super) fn in_sight(&self, moment: &Moment) -> impl Iterator<Item = (Key, Place)> + Clone {
        self.places().filter(|&(key, place)| {
            let group = self.resources[&key].group;
            moment.busy >> key & 1 == 0 && !self.may_be_at_cap(group, Some(place.lane))
        })
    }

    /// The shares after `key` is served, if it may be.
    fn serve(&self, (key, place): (Key, Place), moment: &Moment) -> Option<Shares> {
        if moment.drawn >> key & 1 != 0 {
            return Some(self.shares);
        }
        let ahead =
            |rival: (Key, Place)| rival.1.lane == place.lane && self.is_ahead(rival, (key, place));
        if self.in_sight(moment).any(ahead) {
            return None;
        }
        let mut rivals = self.in_sight(moment).map(|(_, rival)| rival);
        let share = self.settings.lane_share.unwrap_or(16);
        let mut shares = self.shares;
        for lane in Priority::ALL {
            let waits = lane != place.lane && rivals.clone().any(|rival| rival.lane == lane);
            let passed_over = &mut shares.passed_over[lane as usize];
            *passed_over = if waits { *passed_over + 1 } else { 0 };
            if *passed_over >= share {
                return None;
            }
        }
        let outranked = rivals.any(|rival| rival.lane > place.lane && rival.last < moment.first);
        if outranked {
            // A share that no script can reach stands for strict priority.
            if share == u32::MAX || shares.not_before[place.lane as usize] != 0 {
                return None;
            }
            shares.not_before[place.lane as usize] = share;
        }
        shares.not_before = shares.not_before.map(|items| items.saturating_sub(1));
        Some(shares)
    }

    pub(super) fn take(&mut self, seen: &Answer, moment: &Moment) -> Answer {
        self.turn_away_busy(moment);
        let seen = if let Answer::Work(run) = seen { Some(run.key) } else { None };
        let may_miss = self.in_sight(moment).all(|(_, place)| place.last >= moment.first);
        let allowed = |ready: (Key, Place)| Some((ready.0, ready.1, self.serve(ready, moment)?));
        let next = self.places().filter(|&(key, _)| Some(key) == seen).find_map(allowed);
        let next = next.or_else(|| {
            let others = self.places().filter(|_| !may_miss).filter_map(allowed);
            others.max_by_key(|(_, place, _)| place.lane)
        });
        self.take_turn(next.map(|(key, ..)| key), moment);
        let Some((key, _, shares)) = next else {
            self.shares = Shares::default();
            return if may_miss { Answer::Nothing } else { Answer::Count(self.ready()) };
        };

        self.shares = shares;
        let item = Item { since: self.now, ..self.start(key) };
        let resource = self.resource(key);
        (resource.running, resource.place) = (Some((item, resource.attempts)), None);
        let Item { event_id, payload, lane, marks, .. } = item;
        let attempts = if moment.crossed_forget { 0 } else { resource.attempts };
        Answer::Work(Run { key, event_id, payload, lane, marks, attempts })
    }

    /// Takes out the first pending item of `key`.
    fn start(&mut self, key: Key) -> Item {
        let item = self.resource(key).pending.pop_front().expect("one is pending");
        let (waits, waited) = &mut self.times.waits;
        (*waits, *waited) = (*waits + 1, *waited + (self.now - item.since));
        Item { has_slot: false, ..item }
    }

    pub(super) fn gather(
        &mut self,
        key: Key,
        most: usize,
        seen: &Answer,
        moment: &Moment,
    ) -> Answer {
        let gave_way = moment.busy >> key & 1 != 0 && matches!(seen, Answer::Gathered(0, ..));
        let held_back = self.resource(key).hold.is_some();
        let events = self.resource(key).pending.iter().take_while(|item| item.event_id != 0);
        let taken = if gave_way || held_back { 0 } else { events.take(most).count() };
        for _ in 0..taken {
            let item = self.start(key);
            self.resource(key).gathered.push(item);
        }
        let resource = self.resource(key);
        let marks = resource.in_hand().fold(0, |marks, item| marks | item.marks);
        let items = resource.in_hand().map(|item| (item.event_id, item.payload));
        Answer::Gathered(taken, items.collect(), marks)
    }
}
