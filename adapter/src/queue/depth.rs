//! What a deep queue has shed or held back, and how it makes that good.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst, fence},
    },
    time::Duration,
};

use keyq::{Added, Priority};
use tokio::{sync::Notify, time::Instant};

use super::{
    Arrival, Cause, Intake, Marks, Queue,
    behaviour::Behaviour,
    stalled::{Stall, Stalled},
};
use crate::{count::Count, guard::lock, informer::object::Object, ledger::Ledger};

#[derive(Default)]
pub(super) struct Depth {
    pub max: usize,
    pub behaviour: Behaviour,
    pub catch_up_below: Option<usize>,
    pub lost: Ledger<Option<Lost>>,
    pub stalled: Stalled,
    holding: AtomicBool,
    turns: Count,
    held: Mutex<Held>,
    room: Notify,
}

#[derive(Default)]
struct Held {
    /// The events whose watches are paused: one change of each watch at most.
    events: VecDeque<(Object, Arrival)>,
    /// Since when the first of them has been first.
    since: Option<Instant>,
}

/// The catch-up that a resource is owed for the events that it lost.
#[derive(Clone, Copy)]
pub(super) struct Lost {
    turn: u64,
    /// Whether all of those events did.
    pub respects_backoff: bool,
}

impl Depth {
    pub fn new(max: usize, behaviour: Behaviour) -> Self {
        Self { max, catch_up_below: behaviour.catch_up_below(max), behaviour, ..Self::default() }
    }

    #[inline]
    pub fn is_holding(&self) -> bool {
        self.holding.load(SeqCst)
    }

    /// Notes a dropped event. A resource that had lost some `before` keeps its turn.
    pub fn lose(&self, key: &str, before: Option<Lost>, respects_backoff: bool) {
        let turn = || before.map_or_else(|| self.turns.bump(), |lost| lost.turn);
        self.lost.edit(key, |lost| {
            let lost = lost.get_or_insert_with(|| Lost { turn: turn(), respects_backoff });
            lost.respects_backoff &= respects_backoff;
        });
    }
}

impl Queue {
    pub(super) fn hold(&self, primary: &Object, arrival: Arrival) -> Intake {
        self.counts.waited.bump();
        let mut held = lock(&self.depth.held);
        held.events.push_back((primary.clone(), arrival));
        held.since.get_or_insert_with(Instant::now);
        self.depth.holding.store(true, SeqCst);
        drop(held);
        self.relieve();
        if self.depth.is_holding() { Intake::Paused } else { Intake::Taken }
    }

    /// Ends when no event is held.
    pub async fn room(&self) {
        loop {
            let room = self.depth.room.notified();
            if !self.depth.is_holding() {
                return;
            }
            room.await;
        }
    }

    /// Lets in what waits for a lower depth. It follows each take, and each drop or hold.
    #[inline]
    pub(super) fn relieve(&self) {
        let depth = &self.depth;
        if depth.max == 0 {
            return;
        }
        // Pairs with itself: a worker sees what was just put aside, or the watch sees the slot that was just freed.
        fence(SeqCst);
        if depth.is_holding() {
            self.let_in_held();
        }
        let has_room = |low| depth.stalled.moving(self.core.depth()) < low;
        if !depth.lost.is_empty() && depth.catch_up_below.is_some_and(has_room) {
            let mut lost = depth.lost.drain();
            lost.sort_unstable_by_key(|(_, lost)| lost.map(|lost| lost.turn));
            for (key, lost) in lost {
                self.catch_up(&key, lost.is_some_and(|lost| lost.respects_backoff));
            }
        }
    }

    fn let_in_held(&self) {
        let mut held = lock(&self.depth.held);
        while let Some((primary, arrival)) = held.events.front() {
            let felt = |depth| self.depth.stalled.felt_by(primary.key(), depth).to_wait;
            let admits =
                |now: keyq::Pressure| felt(now.depth) < self.depth.max || self.is_stopping();
            if !self.offer(primary, arrival, admits) {
                return;
            }
            held.events.pop_front();
            held.since = (!held.events.is_empty()).then(Instant::now);
        }
        self.depth.holding.store(false, SeqCst);
        self.depth.room.notify_waiters();
    }

    pub(super) fn catch_up(&self, key: &str, respects_backoff: bool) {
        if !self.is_stopping() && self.owns(key) && self.store.contains(key) {
            let offer = self.core.offer((key, self.gvk)).marks(Marks::of(Cause::CatchUp).0);
            let offer = offer.priority(Priority::Low).force();
            let offer =
                if respects_backoff { offer.respect_backoff() } else { offer.skip_backoff() };
            if matches!(offer.add(), Added::Queued { .. }) {
                self.counts.catch_ups.bump();
            }
        }
    }

    /// Notes that a running resource gets nowhere, and lets in what its slots have kept out.
    pub fn stall(&self, key: &str, stall: Stall) {
        if self.settings.behaviour.is_some() {
            // This also counts items that hold no slot, which only makes the limit a little more lenient.
            self.depth.stalled.set(key, stall, self.state(key).pending);
            self.relieve();
        }
    }

    /// The key of an event that has kept its watch paused for this long.
    pub fn held_for(&self, time: Duration) -> Option<String> {
        let held = lock(&self.depth.held);
        held.since.filter(|since| since.elapsed() >= time)?;
        Some(held.events.front()?.0.key().into())
    }

    /// Ends a pause that has lasted this long, if it is for an event of a stalled resource.
    pub fn resume_if_stalled(&self, time: Duration) {
        if let Some(key) = self.held_for(time) {
            self.depth.stalled.update(&key, |_, slots| Some((Stall::Stuck, slots)));
            self.relieve();
        }
    }
}
