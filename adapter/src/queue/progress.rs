//! The version up to which every event has finished (guarantee 32).
//!
//! Each event that a restart could lose carries an [`Unfinished`], which keeps the mark below it. While the replica is
//! at work, any end of the event is final, so dropping that lets the mark pass. Once it is letting go of the keys, events
//! are also thrown away for the next holder to run. Then only one that is known to have finished lets the mark pass.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use crate::{guard::lock, informer::Store};

/// The unfinished events of one spell of holding some keys.
pub(crate) struct Tracker {
    store: Store,
    stop: Arc<Stop>,
    closed: AtomicBool,
    floors: Mutex<Floors>,
}

struct Floors {
    /// How many unfinished events came after each version.
    unfinished: BTreeMap<u64, usize>,
    /// Something after this version was left to the next holder.
    left: u64,
}

/// The version at which a pipeline stopped taking events, once it has.
pub(crate) struct Stop(AtomicU64);

impl Stop {
    pub fn never() -> Self {
        Self(u64::MAX.into())
    }

    /// Call it before any event is turned away.
    pub fn now(&self, store: &Store) {
        self.0.fetch_min(store.delivered(), SeqCst);
    }
}

impl Tracker {
    pub fn new(store: Store, stop: Arc<Stop>) -> Self {
        let floors = Mutex::new(Floors { unfinished: BTreeMap::new(), left: u64::MAX });
        Self { store, stop, closed: false.into(), floors }
    }

    /// The mark, and whether an event holds it back.
    pub fn mark(&self) -> (u64, bool) {
        // In this order: an event is counted before the watch says that it was delivered.
        let delivered = self.store.delivered().min(self.stop.0.load(SeqCst));
        let floors = lock(&self.floors);
        let oldest = floors.unfinished.keys().next().copied();
        (delivered.min(floors.left).min(oldest.unwrap_or(u64::MAX)), oldest.is_some())
    }

    /// Call it before any event is turned away.
    pub fn close(&self) {
        let mut floors = lock(&self.floors);
        floors.left = floors.left.min(self.store.delivered());
        self.closed.store(true, SeqCst);
    }
}

/// Where an event of the primary stands in its kind's history.
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    pub tracker: &'a Arc<Tracker>,
    /// A watch from this version would bring it again.
    pub after: u64,
    /// It comes in one burst with all that was missed, and so is never shed.
    pub resumed: bool,
}

impl Position<'_> {
    pub fn unfinished(self) -> Arc<Unfinished> {
        *lock(&self.tracker.floors).unfinished.entry(self.after).or_default() += 1;
        let (tracker, after) = (self.tracker.clone(), self.after);
        Arc::new(Unfinished { tracker, after, finished: false.into() })
    }
}

/// Keeps the mark below one event.
pub(crate) struct Unfinished {
    tracker: Arc<Tracker>,
    after: u64,
    finished: AtomicBool,
}

impl Unfinished {
    pub fn finish(&self) {
        self.finished.store(true, SeqCst);
    }

    /// Whether its keys were let go of. If they are taken again, the event comes again, in its right place.
    pub fn is_handed_over(&self) -> bool {
        self.tracker.closed.load(SeqCst)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut floors = lock(&self.tracker.floors);
        let letting_go = self.is_handed_over() || self.tracker.stop.0.load(SeqCst) != u64::MAX;
        if letting_go && !self.finished.load(SeqCst) {
            floors.left = floors.left.min(self.after);
        }
        if let Entry::Occupied(mut count) = floors.unfinished.entry(self.after) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}
