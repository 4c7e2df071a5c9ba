//! What a deep queue has shed or held back.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use tokio::sync::Notify;

use super::{Arrival, Ledger};
use crate::{Behaviour, object::Object};

/// Queue behaviour, with what it has yet to make good.
pub(crate) struct Pressure {
    pub max_depth: usize,
    pub behaviour: Behaviour,
    pub catch_up_below: Option<usize>,
    /// The resources that lost events, each with its turn.
    pub lost: Ledger<Option<u64>>,
    pub turns: AtomicU64,
    /// The events whose watches are paused: one change of each watch at most.
    pub held: Mutex<VecDeque<(Object, Arrival<'static>)>>,
    pub holding: AtomicBool,
    pub room: Notify,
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
        }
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
