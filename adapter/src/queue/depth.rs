//! What a deep queue has shed or held back, and how it makes that good.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst, fence},
    },
};

use keyq::{Priority, Sentinels};
use tokio::sync::Notify;

use super::{Arrival, Cause, Intake, Queue, behaviour::Behaviour, stalled::Stuck};
use crate::{count::Count, guard::lock, informer::object::Object, ledger::Ledger};

#[derive(Default)]
pub(super) struct Depth {
    pub max: usize,
    pub behaviour: Behaviour,
    pub catch_up_below: Option<usize>,
    pub lost: Ledger<Option<Lost>>,
    pub stuck: Stuck,
    pub holding: AtomicBool,
    turns: Count,
    /// The events whose watches are paused: one change of each watch at most.
    held: Mutex<VecDeque<(Object, Arrival)>>,
    room: Notify,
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

    /// Whether a watch that waits at the limit must do so at this depth.
    pub fn is_full(&self, depth: usize) -> bool {
        depth.saturating_sub(self.stuck.slots()) >= self.max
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
        held.push_back((primary.clone(), arrival));
        self.depth.holding.store(true, SeqCst);
        drop(held);
        self.relieve();
        if self.depth.holding.load(SeqCst) { Intake::Paused } else { Intake::Taken }
    }

    /// Ends when no event is held.
    pub async fn room(&self) {
        loop {
            let room = self.depth.room.notified();
            if !self.depth.holding.load(SeqCst) {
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
        if depth.holding.load(SeqCst) {
            self.let_in_held();
        }
        if !depth.lost.is_empty() && depth.catch_up_below.is_some_and(|low| self.core.depth() < low)
        {
            let mut lost = depth.lost.drain();
            lost.sort_unstable_by_key(|(_, lost)| lost.map(|lost| lost.turn));
            for (key, lost) in lost {
                self.catch_up(&key, lost.is_some_and(|lost| lost.respects_backoff));
            }
        }
    }

    fn let_in_held(&self) {
        let mut held = lock(&self.depth.held);
        while let Some((primary, arrival)) = held.front() {
            let admits = |now: keyq::Pressure| !self.depth.is_full(now.depth) || self.is_stopping();
            if !self.offer(primary, arrival, admits) {
                return;
            }
            held.pop_front();
        }
        self.depth.holding.store(false, SeqCst);
        self.depth.room.notify_waiters();
    }

    fn catch_up(&self, key: &str, respects_backoff: bool) {
        self.counts.catch_ups.bump();
        if let Some(object) = self.store.get(key).filter(|_| !self.is_stopping() && self.owns(key))
        {
            let arrival = Arrival::new(Cause::CatchUp, Sentinels::new());
            let arrival =
                Arrival { lane: Priority::Low, forced: true, respects_backoff, ..arrival };
            self.offer(&object, &arrival, |_| true);
        }
    }
}
