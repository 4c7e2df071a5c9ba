//! The guarantees as plain sequential code, which shares nothing with the queue.
//!
//! The guarantees leave a few things open: EventIDs, the order of resources that become ready in one
//! step, and when exactly a lower lane gets its share. There the model looks at the queue's answer, and
//! follows it if it is allowed. So [`Model::apply`] returns the same answer if and only if that is right.

mod add;
mod groups;
mod look;
mod producers;
mod take;
mod time;
mod verdict;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use keyq::Priority;

pub use self::time::Alarm;
use crate::script::{Answer, Key, Op, Payload, SLEEPERS, Settings, Times, UNTOLD, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Item {
    event_id: u64,
    payload: Option<Payload>,
    lane: Priority,
    marks: u8,
    has_slot: bool,
    /// A timer made it, and nothing has joined it.
    by_timer: bool,
    /// When it was made, or was last retried or started as the first of its run.
    since: Duration,
}

impl Item {
    /// Guarantees 1 and 12.
    fn absorb(&mut self, newer: Self) {
        self.payload = newer.payload.or(self.payload);
        self.lane = self.lane.max(newer.lane);
        self.marks |= newer.marks;
        self.has_slot |= newer.has_slot;
        self.by_timer &= newer.by_timer;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Timer {
    due: Duration,
    lane: Priority,
    marks: u8,
    respects_backoff: bool,
}

/// A wait for quiet or for a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Hold {
    until: Duration,
    /// Further adds prolong it no further than this.
    longest: Duration,
}

/// Where a ready resource stands: it joined `lane` at some step from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Place {
    lane: Priority,
    first: u64,
    last: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Resource {
    pending: VecDeque<Item>,
    /// The item, and the attempts that it started with.
    running: Option<(Item, u32)>,
    /// The events that run with that item.
    gathered: Vec<Item>,
    /// The group that it last became ready in.
    group: u8,
    attempts: u32,
    backoff: Option<Duration>,
    deferral: Option<Duration>,
    /// If the running item fails, it is retried at once.
    skips_backoff: bool,
    hold: Option<Hold>,
    timer: Option<Timer>,
    place: Option<Place>,
}

impl Resource {
    fn coalescing(&self) -> Option<usize> {
        self.pending.iter().position(|item| item.event_id == 0)
    }

    fn in_hand(&self) -> impl Iterator<Item = &Item> {
        self.running.iter().map(|(item, _)| item).chain(&self.gathered)
    }

    /// Those that run, and then the pending ones.
    fn items(&self) -> impl Iterator<Item = &Item> {
        self.in_hand().chain(&self.pending)
    }

    fn slots(&self) -> usize {
        self.pending.iter().filter(|item| item.has_slot).count()
    }

    fn ready_in(&self) -> Option<Priority> {
        let waits = self.backoff.is_some() || self.deferral.is_some() || self.hold.is_some();
        let free = self.running.is_none() && !waits;
        self.pending.iter().map(|item| item.lane).max().filter(|_| free)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Totals {
    adds: u64,
    coalesced: u64,
    refused: u64,
    retries: u64,
    given_up: u64,
    timers_dropped: u64,
}

/// When a call takes place. Only calls that overlap others get more than [`Moment::at`] gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// The step at which the call began.
    pub first: u64,
    /// The step by which a resource that it makes ready stands in its lane.
    pub last: u64,
    /// Every new EventID is above this.
    pub last_event_id: u64,
    /// A bit for each key that another call is in the middle of, and that a take may pass over.
    pub busy: u64,
    /// The step by which those calls have returned.
    pub busy_until: u64,
    /// A bit for each key that a take may have drawn already, and that may go ahead of any other.
    pub drawn: u64,
    /// Slots that other calls hold, overall and of this call's key.
    pub held_slots: (usize, usize),
    /// Free slots that are set aside for waiting producers, overall and of this call's key.
    pub set_aside: (usize, usize),
    /// The time that the call read, if the clock has moved since.
    pub stale_time: Option<Duration>,
    /// The call checked for a shutdown before that took place.
    pub missed_shutdown: bool,
    /// The timer began to fire before a shutdown, which then dropped it.
    pub met_shutdown: bool,
    /// The add did not yet see the item of a timer that was firing.
    pub missed_timer: bool,
    /// The call read the attempts on the other side of a `forget`.
    pub crossed_forget: bool,
    /// A `finish` had taken the running item's payload, and had yet to end the run.
    pub met_finish: bool,
}

impl Moment {
    pub fn at(step: u64, last_event_id: u64) -> Self {
        Self { first: step, last: step, last_event_id, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Model {
    settings: Settings,
    now: Duration,
    shut: bool,
    resources: BTreeMap<Key, Resource>,
    shares: take::Shares,
    groups: groups::Groups,
    /// The time that the rate limit's bucket needs to be full again.
    token_debt: Duration,
    asleep: [Option<producers::Asleep>; SLEEPERS],
    totals: Totals,
    times: Times,
}

impl Model {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    fn resource(&mut self, key: Key) -> &mut Resource {
        self.resources.entry(key).or_default()
    }

    /// Performs `op`, and returns its answer: `seen`, if that is allowed. Alarms are left to the caller.
    pub fn apply(&mut self, op: Op, seen: &Answer, moment: &Moment) -> Answer {
        let answer = match op {
            Op::Add(add) if matches!(seen, Answer::Flag(_)) => self.add_in_batch(add, moment),
            Op::Add(add) => self.add(add, seen, moment),
            Op::AddAfter(add, delay) => self.offer_timer(add, delay, false, moment),
            Op::MoveTimer(add, delay) => self.offer_timer(add, delay, true, moment),
            Op::CancelTimer(key) => Answer::Flag(self.resource(key).timer.take().is_some()),
            Op::TryGet => self.take(seen, moment),
            Op::End(key, verdict, marks) => self.end(key, verdict, marks, moment),
            Op::Gather(key, most) => self.gather(key, most, seen, moment),
            Op::Remove(key) => Answer::Count(self.remove(key).len()),
            Op::Stop => self.stop(),
            Op::State(key) => Answer::State(self.state(key, seen)),
            Op::PayloadOf(key, event_id) => Answer::Payload(self.payload(key, event_id, moment)),
            Op::Dump => self.dump(seen),
            Op::Timing => Answer::Timing(self.timing()),
            Op::Recv(_) => match self.take(seen, moment) {
                Answer::Nothing if !self.is_spent() => Answer::Asleep,
                answer => answer,
            },
            Op::AddAsync(producer, add) => self.add_async(producer, add, seen, moment),
            Op::Idle if !self.is_idle() => Answer::Asleep,
            _ => {
                match op {
                    Op::Forget(key) => self.resource(key).attempts = 0,
                    Op::Advance(by) => self.advance(by),
                    Op::Regroup(shift) => self.groups.shift = shift,
                    Op::Shutdown => self.shut = true,
                    Op::DropAddAsync(producer) => self.asleep[producer] = None,
                    _ => {}
                }
                Answer::Nothing
            }
        };
        self.line_up(moment);
        if let Op::Remove(_) = op {
            self.with_unused_runs().into_iter().for_each(|group| self.free_run(group));
        }
        answer
    }

    /// Forgets what tells a pending event from others, for one that will never be seen.
    pub fn blur(&mut self, event: (u64, Option<Payload>)) {
        let items = self.resources.values_mut().flat_map(|resource| &mut resource.pending);
        for item in items.filter(|item| (item.event_id, item.payload) == event) {
            (item.event_id, item.payload, item.marks) = (UNTOLD, None, 0);
        }
    }

    /// Guarantees 5 and 12: a resource that becomes ready, or changes its lane, goes to the tail.
    fn line_up(&mut self, &Moment { first, last, .. }: &Moment) {
        let moves = |resource: &Resource| resource.ready_in() != resource.place.map(|at| at.lane);
        while let Some((&key, _)) = self.resources.iter().find(|(_, resource)| moves(resource)) {
            self.leave_group(key);
            let resource = self.resource(key);
            resource.place = resource.ready_in().map(|lane| Place { lane, first, last });
            self.join_group(key);
        }
        let unused =
            |resource: &Resource| Resource { group: resource.group, ..Resource::default() };
        self.resources.retain(|_, resource| *resource != unused(resource));
    }

    fn remove(&mut self, key: Key) -> VecDeque<Item> {
        let resource = self.resource(key);
        (resource.backoff, resource.hold, resource.skips_backoff) = (None, None, false);
        resource.deferral = None;
        if resource.running.is_none() {
            resource.attempts = 0;
        }
        std::mem::take(&mut resource.pending)
    }

    /// What `on_give_up` is owed if the queue and its work are dropped now: by key, and then in order.
    pub fn abandon(mut self, moment: &Moment) -> Vec<(Key, Option<Payload>)> {
        let mut all = Vec::new();
        for key in self.resources.keys().copied().collect::<Vec<_>>() {
            if let Answer::GivenUp(payloads) = self.end(key, Verdict::Retry, 0, moment) {
                all.extend(payloads.into_iter().map(|payload| (key, payload)));
            }
            all.extend(self.resource(key).pending.iter().map(|item| (key, item.payload)));
        }
        all
    }

    /// Guarantee 15.
    fn stop(&mut self) -> Answer {
        self.shut = true;
        let keys: Vec<_> = self.resources.keys().copied().collect();
        let mut left = Vec::new();
        for key in keys {
            if !self.resource(key).pending.is_empty() {
                left.extend(self.remove(key).iter().map(|item| (key, item.event_id, item.payload)));
            }
        }
        Answer::Leftovers(left)
    }
}
