//! The parts into which a resumable pipeline's keys are divided, each taken over and let go of by itself.

use std::sync::{Arc, Mutex, Weak};

use arc_swap::ArcSwapOption;

use super::takeover::Takeover;
use crate::{
    count::Count,
    enqueue::Enqueue,
    guard::{guarded, lock},
    informer::Change,
    queue::{Intake, Ownership, Position, Stop, Tracker},
    reconcile::Running,
};

pub(in crate::pipeline) type PartOf = Box<dyn Fn(&str) -> usize + Send + Sync>;

pub(in crate::pipeline) struct Parts {
    part_of: PartOf,
    pub(super) all: Box<[Part]>,
    /// Stands for the settings that a mark is good for.
    pub(super) fingerprint: u64,
    /// Held while history is read, so that the parts that wait meanwhile share the next reading.
    pub(super) reading: tokio::sync::Mutex<()>,
    /// The watch, in words, while that reading is overdue.
    pub overdue: Running,
    pub stop: Arc<Stop>,
    /// Takeovers, by grade.
    pub resumes: [Count; 3],
}

#[derive(Default)]
pub(super) struct Part {
    /// Set while the part is worked on.
    pub tracker: ArcSwapOption<Tracker>,
    /// Alive while it is being taken over.
    pub takeover: Mutex<Weak<Takeover>>,
}

impl Parts {
    pub fn new(count: usize, part_of: PartOf, fingerprint: u64) -> Self {
        let all = (0..count).map(|_| Part::default()).collect();
        let (reading, overdue, resumes) = Default::default();
        Self { part_of, all, fingerprint, reading, overdue, stop: Arc::new(Stop::never()), resumes }
    }

    pub(super) fn index_of(&self, key: &str) -> usize {
        guarded(|| (self.part_of)(key)).unwrap_or(0) % self.all.len()
    }

    /// Narrows `outer` to the parts that have been resumed.
    pub fn ownership(self: Arc<Self>, outer: Option<Arc<dyn Ownership>>) -> impl Ownership {
        move |key: &str| {
            self.all[self.index_of(key)].tracker.load().is_some()
                && outer.as_ref().is_none_or(|outer| outer.owns(key))
        }
    }

    /// Takes a change from the primary's watch.
    pub fn primary(&self, enqueue: &Enqueue, change: &Change) -> Intake {
        let part = &self.all[self.index_of(change.object().key())];
        let after = enqueue.queue.store().delivered();
        if let Some(tracker) = &*part.tracker.load() {
            return enqueue.primary(change, Some(Position { tracker, after, resumed: false }));
        }
        if let Some(takeover) = lock(&part.takeover).upgrade() {
            lock(&takeover.since).push((after, change.clone()));
        }
        enqueue.primary(change, None)
    }
}
