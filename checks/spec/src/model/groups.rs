//! Groups: whose turn it is in a lane, and who is at the cap (guarantee 27).

use std::collections::BTreeMap;

use keyq::Priority;

use super::{Model, Moment, Place, Resource};
use crate::script::Key;

/// A group's one place in a lane: it joined at some step from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Turn {
    first: u64,
    last: u64,
    /// A bit for each resource that has left the lane without running. Until a take comes to where one
    /// stood, the group may keep its place even with nothing ready.
    left: u64,
    /// At most how often the group was drawn in this lane, and was at its cap, since it last ran there.
    losses: u32,
    /// It may have lost so often that one of the group's runs is kept for this lane. Until the lane has
    /// had it, that counts against the cap.
    may_hold_a_run: bool,
}

impl Turn {
    fn new(first: u64, last: u64, left: u64) -> Self {
        Self { first, last, left, losses: 0, may_hold_a_run: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Groups {
    /// The last [`script::Op::Regroup`].
    pub(super) shift: u8,
    turns: BTreeMap<(u8, Priority), Turn>,
}

impl Model {
    /// What `fair_by` answers now.
    pub(super) fn group_of(&self, key: Key) -> Option<u8> {
        self.settings.groups.map(|_| self.settings.group(key, self.groups.shift).unwrap_or(0))
    }

    /// How many more of a group's resources may start.
    pub(super) fn room_in(&self, group: u8) -> usize {
        let Some(cap) = self.settings.per_group_running else { return usize::MAX };
        cap - self.count(|resource| resource.running.is_some() && resource.group == group)
    }

    /// Whether it is at its cap if the runs that may be kept for its lanes, all but `besides`, count too.
    pub(super) fn may_be_at_cap(&self, group: u8, besides: Option<Priority>) -> bool {
        let holds =
            |lane| self.groups.turns.get(&(group, lane)).is_some_and(|it| it.may_hold_a_run);
        let held = Priority::ALL.into_iter().filter(|&lane| Some(lane) != besides && holds(lane));
        self.settings.per_group_running.is_some() && self.room_in(group) <= held.count()
    }

    pub(super) fn capped_groups(&self, seen: usize) -> usize {
        let groups = || 0..self.settings.per_group_running.and(self.settings.groups).unwrap_or(0);
        let least = groups().filter(|&group| self.room_in(group) == 0).count();
        seen.clamp(least, groups().filter(|&group| self.may_be_at_cap(group, None)).count())
    }

    /// This asks `fair_by` anew, even for a resource that stands in the line of another group.
    pub(super) fn is_capped(&self, key: Key, resource: &Resource, seen: bool) -> bool {
        let at_cap = |group| self.room_in(group) == 0 || (seen && self.may_be_at_cap(group, None));
        !resource.pending.is_empty() && self.group_of(key).is_some_and(at_cap)
    }

    /// One of the group's runs has ended.
    pub(super) fn free_run(&mut self, group: u8) {
        let share = self.settings.lane_share.unwrap_or(16);
        for (_, turn) in self.groups.turns.iter_mut().filter(|(line, _)| line.0 == group) {
            turn.may_hold_a_run |= turn.losses >= share - 1;
        }
    }

    /// The groups that may have a run kept for a lane in which they have nothing ready. A take or a
    /// compaction that comes to such a line frees the run, which another lane may then keep.
    pub(super) fn with_unused_runs(&self) -> Vec<u8> {
        let kept = self.groups.turns.iter().filter(|(_, turn)| turn.may_hold_a_run);
        kept.filter(|&(&line, _)| self.ready_of(line) == 0).map(|(line, _)| line.0).collect()
    }

    fn ready_of(&self, (group, lane): (u8, Priority)) -> usize {
        self.count(|it| it.group == group && it.place.is_some_and(|place| place.lane == lane))
    }

    /// The group and lane of a ready resource, in a queue that has groups.
    fn line_of(&self, key: Key) -> Option<(u8, Priority)> {
        let resource = &self.resources[&key];
        self.settings.groups.and(Some((resource.group, resource.place?.lane)))
    }

    /// Whether `key` is ready in a lane where it has left a place in another group. The queue cannot tell
    /// the two apart at a glance.
    fn has_changed_groups(&self, key: Key) -> bool {
        let Some((group, lane)) = self.line_of(key) else { return false };
        let mut others = self.groups.turns.iter().filter(|(it, _)| it.0 != group && it.1 == lane);
        others.any(|(_, turn)| turn.left >> key & 1 != 0)
    }

    /// Whether the order is still defined after a `remove`. One that compacts the lanes gives a new place
    /// to each resource that has changed groups.
    pub fn keeps_order_in_a_removal(&self) -> bool {
        !self.resources.keys().any(|&key| self.has_changed_groups(key))
    }

    pub(super) fn leave_group(&mut self, key: Key) {
        if let Some(turn) = self.line_of(key).and_then(|line| self.groups.turns.get_mut(&line)) {
            turn.left |= 1 << key;
        }
    }

    pub(super) fn join_group(&mut self, key: Key) {
        let Some((group, place)) = self.group_of(key).zip(self.resources[&key].place) else {
            return;
        };
        self.resource(key).group = group;
        let Place { lane, first, last } = place;
        let alone = self.ready_of((group, lane)) == 1;
        let new = Turn::new(first, last, 0);
        let turn = self.groups.turns.entry((group, lane)).or_insert(new);
        turn.first = turn.first.min(first);
        if alone {
            turn.last = turn.last.max(last);
        }
    }

    /// Whether one ready resource must be served before another of the same lane.
    pub(super) fn is_ahead(&self, one: (Key, Place), other: (Key, Place)) -> bool {
        match self.line_of(one.0).zip(self.line_of(other.0)) {
            Some((one, other)) if one != other => {
                self.groups.turns[&one].last < self.groups.turns[&other].first
            }
            _ => one.1.last < other.1.first,
        }
    }

    /// Under a cap, a take that reaches a resource which another call is at leaves it to that call, and
    /// that puts it at the back.
    pub(super) fn turn_away_busy(&mut self, moment: &Moment) {
        if self.settings.per_group_running.is_none() {
            return;
        }
        let busy: Vec<_> = self.places().filter(|(key, _)| moment.busy >> key & 1 != 0).collect();
        for (key, place) in busy {
            let last = place.last.max(moment.busy_until);
            self.resource(key).place = Some(Place { last, ..place });
            let turn = self.line_of(key).and_then(|line| self.groups.turns.get_mut(&line));
            turn.into_iter().for_each(|turn| turn.last = turn.last.max(last));
        }
    }

    /// A take has come to `served`, which is still ready, or has found nothing.
    pub(super) fn take_turn(&mut self, served: Option<Key>, moment: &Moment) {
        if self.settings.groups.is_none() {
            return;
        }
        let (before, unused) = (self.groups.turns.clone(), self.with_unused_runs());
        let served = served.and_then(|key| self.line_of(key));
        let open: Vec<_> = self.in_sight(moment).filter_map(|(key, _)| self.line_of(key)).collect();
        for (&line @ (group, lane), &turn) in &before {
            if self.may_be_at_cap(group, Some(lane)) {
                // A group that is drawn at its cap returns to the front, in no set order with others.
                let shields =
                    |other: &(u8, Priority)| other.1 == lane && before[other].last < turn.first;
                if !open.iter().any(shields) {
                    self.groups
                        .turns
                        .insert(line, Turn { first: 0, losses: turn.losses + 1, ..turn });
                }
            } else if self.ready_of(line) == 0 && moment.busy == 0 {
                let behind =
                    |other: (u8, Priority)| other.1 == lane && turn.last < before[&other].first;
                if served.is_none_or(behind) {
                    self.groups.turns.remove(&line);
                }
            }
        }
        unused.into_iter().for_each(|group| self.free_run(group));
        let Some(line) = served else { return };
        let (left, first, last) = (before[&line].left, moment.first, moment.last);
        if left != 0 || self.ready_of(line) > 1 {
            self.groups.turns.insert(line, Turn::new(first, last, left));
        } else {
            self.groups.turns.remove(&line);
        }
    }
}
