//! Where the queue is weaker than linearizable, as what each call of a history may get away with.
//!
//! 1. **A resource that another call is at may be passed over.** A take need not see it, and it joins
//!    its lane only by the time that call returns. One that a take had reached keeps its turn, and so
//!    may go ahead of a higher lane. Under `per_group_running` it goes to the back instead.
//! 2. **A call in flight may hold a slot.** An add takes its slot before its item exists, and a take
//!    or a removal frees it afterwards. So an add may be refused early, but is never admitted wrongly.
//! 3. **A shutdown is seen late** by calls that began before it returned. What they add still runs. It may
//!    also drop a timer that had begun to fire, and whose key has been given a new one since.
//! 4. **Timers and backoffs end late**, at worst when no call is in flight any more. A delay counts
//!    from a time that was read during the call.
//! 5. **An add may say `Queued` and yet join** the item of a timer that another call is firing.
//! 6. **EventIDs** of overlapping adds come in any order, and may leave gaps.
//! 7. **`requeue_after` is two steps**: the timer is set, and then the run ends.
//! 8. **Work may read its attempts** from either side of a `forget` that races with it.
//! 9. **A `gather` may take nothing** while another call is at its key.
//! 10. **`finish` is two steps**: the payload leaves, and then the run ends.
//!
//! With `fair_by`, a call that is at a resource is at its whole group. A batch is at all of its resources.

use std::time::Duration;

use keyq::{Added, Priority};

use super::{Call, History};
use crate::model::Moment;
use crate::script::{Answer, Op, Verdict};

/// A stretch of time in which some call is always in flight.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    /// Its first call, and its last tick.
    pub(super) opener: usize,
    pub(super) end: u64,
    pub(super) has_shutdown: bool,
    has_advance: bool,
}

pub(super) struct Overlaps {
    /// For each call, the ways in which it may have taken place.
    pub(super) moments: Vec<Vec<Moment>>,
    pub(super) stretches: Vec<Stretch>,
}

/// The key that a call named or was handed, as a bit.
fn named(call: &Call) -> u64 {
    let key = if let Answer::Work(run) = call.answer { Some(run.key) } else { call.op.key() };
    key.map_or(0, |key| 1 << key)
}

fn union<'a>(calls: impl Iterator<Item = &'a Call>, keys: impl Fn(&Call) -> u64) -> u64 {
    calls.fold(0, |all, call| all | keys(call))
}

/// A removal or a change of lane leaves a stale place in a lane, which a take may come to.
fn may_leave_a_lane(call: &Call) -> bool {
    match call.op {
        Op::Add(add) | Op::AddAfter(add, _) | Op::MoveTimer(add, _) => add.lane != Priority::Normal,
        Op::Remove(_) => true,
        _ => false,
    }
}

fn sets_an_alarm(call: &Call) -> bool {
    use Verdict::{Defer, RequeueAfter, Retry, RetryAfter};
    matches!(call.op, Op::AddAfter(..) | Op::MoveTimer(..))
        || matches!(call.op, Op::End(_, Retry | RetryAfter(_) | RequeueAfter(_) | Defer(_), _))
}

fn slots_held(call: &Call) -> usize {
    match (call.op, &call.answer) {
        (Op::Add(add), _) => (!add.force).into(),
        (Op::TryGet, Answer::Work(_)) => 1,
        (Op::Remove(_), &Answer::Count(taken)) | (_, &Answer::Gathered(taken, ..)) => taken,
        _ => 0,
    }
}

pub(super) fn event_id(call: &Call) -> u64 {
    if let Answer::Added(Added::Queued { event_id }, _) = call.answer { event_id } else { 0 }
}

fn stretches(calls: &[Call]) -> Vec<Stretch> {
    let mut all: Vec<Stretch> = Vec::new();
    for (at, call) in calls.iter().enumerate() {
        let mut stretch = match all.last() {
            Some(&open) if call.start < open.end => open,
            _ => Stretch { opener: at, ..Stretch::default() },
        };
        stretch.end = stretch.end.max(call.end);
        stretch.has_shutdown |= call.op == Op::Shutdown;
        stretch.has_advance |= matches!(call.op, Op::Advance(_));
        all.push(stretch);
        all[stretch.opener..].fill(stretch);
    }
    all
}

impl History {
    fn during<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> + Clone {
        self.calls.iter().filter(|other| other.overlaps(call))
    }

    /// The keys of the calls that pass `test` and began before `call` ended.
    fn keys_so_far(&self, call: &Call, test: fn(&Call) -> bool) -> u64 {
        union(self.calls.iter().filter(|other| other.start < call.end && test(other)), named)
    }

    /// The keys that a call may be at, beyond its own.
    fn strays(&self, call: &Call, stretch: Stretch) -> u64 {
        let mut keys = 0;
        // Any call may be the one that fires the due timers.
        if stretch.has_advance || stretch.has_shutdown {
            keys |= self.keys_so_far(call, sets_an_alarm);
        }
        // The end of a run may push any key out of a full cache of idle ones.
        let ends = |call: &Call| matches!(call.op, Op::End(..));
        if self.settings.idle_entries > Some(0) && (ends(call) || self.during(call).any(ends)) {
            keys = u64::MAX;
        }
        if call.op == Op::TryGet {
            keys |= self.keys_so_far(call, may_leave_a_lane);
        }
        // A take may draw a group that is at its cap, and park it.
        if call.op == Op::TryGet && self.settings.per_group_running.is_some() {
            keys |= self.keys_so_far(call, |other| other.op == Op::TryGet);
        }
        keys
    }

    /// `keys`, and the others of their groups.
    fn with_groups(&self, keys: u64) -> u64 {
        if self.settings.groups.is_none() {
            return keys;
        }
        let group = |key| self.settings.group(key, 0).unwrap_or(0);
        let has = |bits: u64, bit: u8| bits >> bit & 1 != 0;
        let groups =
            (0..64).filter(|&key| has(keys, key)).fold(0, |all, key| all | 1 << group(key));
        (0..64).filter(|&key| has(groups, group(key))).fold(0, |all, key| all | 1 << key)
    }

    pub(super) fn overlaps(&self) -> Overlaps {
        let stretches = stretches(&self.calls);
        let each = || self.calls.iter().zip(0..);
        let at: Vec<_> = each()
            .map(|(call, i)| self.with_groups(named(call) | self.strays(call, stretches[i])))
            .collect();
        let others_at = |keys: &[u64], call: &Call| {
            each().filter(|(other, _)| other.overlaps(call)).fold(0, |all, (_, i)| all | keys[i])
        };
        // A take that reaches a key which another call is at leaves it to that call.
        let left: Vec<_> = each()
            .map(|(call, _)| if call.op == Op::TryGet { others_at(&at, call) } else { 0 })
            .collect();
        let touches: Vec<_> = at.iter().zip(&left).map(|(at, left)| at | left).collect();

        let moments = |(call, i): (&Call, usize)| {
            let before = self.calls.iter().filter(|other| other.end < call.start);
            let helpers =
                each().filter(|&(other, i)| other.overlaps(call) && touches[i] & named(call) != 0);
            let earlier_takes = each().filter(|&(other, at)| at != i && other.start < call.end);
            let mut moments = vec![Moment {
                first: call.start,
                last: helpers.clone().fold(call.end, |last, (helper, _)| last.max(helper.end)),
                last_event_id: before.clone().map(event_id).max().unwrap_or(0),
                busy: others_at(&touches, call),
                busy_until: self.during(call).map(|other| other.end).max().unwrap_or(0),
                drawn: earlier_takes.fold(0, |all, (_, i)| all | left[i]),
                ..Moment::default()
            }];
            let mut or = |applies: bool, change: &dyn Fn(Moment) -> Moment| {
                if applies {
                    moments.extend(moments.clone().into_iter().map(change));
                }
            };
            let during = self.during(call);
            let same_key = during.clone().filter(|other| named(other) == named(call));
            let held_slots = (during.clone().map(slots_held).sum(), same_key.map(slots_held).sum());
            let refused = matches!(
                (call.op, &call.answer),
                (Op::Add(_), Answer::Added(Added::Refused(_), _) | Answer::Flag(false))
            );
            or(refused, &|moment| Moment { held_slots, ..moment });
            or(during.clone().any(|other| other.op == Op::Shutdown), &|moment| Moment {
                missed_shutdown: true,
                ..moment
            });
            or(matches!(call.op, Op::Add(_)) && helpers.count() != 0, &|moment| Moment {
                missed_timer: true,
                ..moment
            });
            let finishes = |other: &Call| {
                matches!(other.op, Op::End(_, Verdict::Finish, _)) && named(other) == named(call)
            };
            or(matches!(call.op, Op::PayloadOf(..)) && during.clone().any(finishes), &|moment| {
                Moment { met_finish: true, ..moment }
            });
            let forgets = |(other, at): (&Call, usize)| {
                matches!(other.op, Op::Forget(_))
                    && named(other) == named(call)
                    && stretches[at].opener == stretches[i].opener
            };
            or(each().any(forgets), &|moment| Moment { crossed_forget: true, ..moment });
            let step =
                |call: &Call| if let Op::Advance(by) = call.op { by } else { Duration::ZERO };
            let stale_time = Some(before.map(step).sum());
            or(during.clone().any(|other| !step(other).is_zero()), &|moment| Moment {
                stale_time,
                ..moment
            });
            moments
        };
        Overlaps { moments: each().map(moments).collect(), stretches }
    }
}
