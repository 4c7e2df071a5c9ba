//! What a deep queue has shed or held back.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use tokio::sync::Notify;

use super::{Arrival, Ledger, stuck::Stuck};
use crate::{Behaviour, object::Object};

/// Queue behaviour, with what it has yet to make good.
pub(crate) struct Pressure {
    pub max_depth: usize,
    pub behaviour: Behaviour,
    pub catch_up_below: Option<usize>,
    pub lost: Ledger<Option<Lost>>,
    pub turns: AtomicU64,
    /// The events whose watches are paused: one change of each watch at most.
    pub held: Mutex<VecDeque<(Object, Arrival<'static>)>>,
    pub holding: AtomicBool,
    pub room: Notify,
    pub stuck: Stuck,
}

/// The catch-up that a resource is owed for the events that it lost.
#[derive(Clone, Copy)]
pub(crate) struct Lost {
    pub turn: u64,
    /// Whether all of those events did.
    pub respects_backoff: bool,
}

impl Pressure {
    pub fn new(max_depth: usize, behaviour: Behaviour) -> Self {
        Self {
            max_depth,
            catch_up_below: behaviour.catch_up_below(max_depth),
            behaviour,
            lost: Ledger::new(),
            turns: AtomicU64::new(0),
            held: Mutex::default(),
            holding: AtomicBool::new(false),
            room: Notify::new(),
            stuck: Stuck::new(),
        }
    }

    /// Whether a watch that waits at the limit must do so at this depth.
    pub fn is_full(&self, depth: usize) -> bool {
        depth.saturating_sub(self.stuck.slots()) >= self.max_depth
    }

    pub fn cancel_catch_up(&self, key: &str) {
        self.lost.take(key);
    }

    /// Ends when no event is held.
    pub async fn room(&self) {
        loop {
            let room = self.room.notified();
            if !self.holding.load(SeqCst) {
                return;
            }
            room.await;
        }
    }
}
