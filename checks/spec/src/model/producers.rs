//! Producers that wait for a slot (guarantee 26).

use keyq::Added;

use super::{Model, Moment};
use crate::script::{Add, Answer};

/// After so many losses to adds that don't wait, a producer may have a slot set aside.
const LOSSES: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Asleep {
    add: Add,
    /// How often it was polled again in vain.
    losses: u8,
}

impl Model {
    pub(super) fn sleepers(&self) -> impl Iterator<Item = Add> {
        self.asleep.iter().flatten().map(|asleep| asleep.add)
    }

    fn joins(&self, add: Add) -> bool {
        !add.event && self.resources.get(&add.key).is_some_and(|it| it.coalescing().is_some())
    }

    /// Whether this producer is asleep, and needs no slot any more.
    pub fn can_join(&self, producer: usize) -> bool {
        self.asleep[producer].is_some_and(|asleep| self.joins(asleep.add))
    }

    /// Whether a slot is free for one of the sleeping producers.
    pub fn has_room_for_a_sleeper(&self) -> bool {
        let is_full = |key| self.pressure(key, &Moment::default()).is_some_and(|(_, full, _)| full);
        self.sleepers().any(|add| !is_full(add.key))
    }

    /// Each value that [`Moment::set_aside`] may have for `add`, other than none.
    pub fn slots_set_aside(&self, add: Add) -> Vec<(usize, usize)> {
        let starving = || self.asleep.iter().flatten().filter(|asleep| asleep.losses >= LOSSES);
        let at_key = usize::from(starving().any(|asleep| asleep.add.key == add.key));
        let each = |overall| (0..=at_key).map(move |own| (overall, own));
        (0..=starving().count()).flat_map(each).skip(1).collect()
    }

    pub(super) fn add_async(
        &mut self,
        producer: usize,
        add: Add,
        seen: &Answer,
        moment: &Moment,
    ) -> Answer {
        let again = |asleep: Asleep| Asleep { losses: asleep.losses.saturating_add(1), ..asleep };
        let asleep = self.asleep[producer].take().map_or(Asleep { add, losses: 0 }, again);
        let needs_slot = !(self.shut || asleep.add.force || self.joins(asleep.add));
        let gives_way = needs_slot && *seen == Answer::Asleep && self.sleepers().next().is_some();
        if !gives_way {
            match self.add(asleep.add, seen, moment) {
                Answer::Added(Added::Refused(_), _) => self.totals.refused -= 1,
                answer => return answer,
            }
        }
        self.asleep[producer] = Some(asleep);
        Answer::Asleep
    }
}
