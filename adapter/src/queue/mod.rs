//! The third layer, and the only user of the core's queue.
//!
//! ```text
//! Arrival ─► add.rs ─► the core ─► job.rs ─► Due
//!            depth.rs              tombstones.rs: the last states of deleted objects
//!            behaviour.rs          owed.rs: work that a gate has shut out
//!            stalled.rs            verdict.rs: what follows a run
//!                                  progress.rs: how far a restart would have to go back
//! ```

mod add;
mod backoff;
pub mod behaviour;
pub mod clock;
mod depth;
mod groups;
mod item;
mod job;
mod name;
mod owed;
mod ownership;
mod progress;
mod settings;
mod stalled;
mod tombstones;
mod verdict;

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use futures::{Stream, StreamExt};
pub use {
    add::Intake, backoff::Backoff, groups::FairBy, item::Cause, job::Event, name::EventName,
    ownership::Ownership,
};
pub(crate) use {
    backoff::Retry,
    item::{Arrival, Marks, Subject},
    job::{Due, Job},
    name::stable_hash,
    owed::Passage,
    progress::{Position, Stop, Tracker},
    settings::Settings,
    stalled::Stall,
};
use {clock::TokioClock, depth::Depth, item::Payload, tombstones::Tombstones};

use crate::{
    count::Count,
    error::BuildError,
    gate::{Evaluator, Shut},
    guard::{guarded, lock},
    informer::{Source, Store},
    ledger::Ledger,
};

type Core = keyq::Queue<keyq::Resource, Payload>;
type Work = keyq::Work<keyq::Resource, Payload>;
type Report = dyn Fn(Subject<'_>, End<'_>) + Send + Sync;

/// How an event ended in the queue, or on its way out.
#[derive(Clone, Copy)]
pub(crate) enum End<'a> {
    Shed {
        depth: usize,
        max_depth: usize,
        percent: Option<u8>,
        catch_up: bool,
    },
    /// Its resource holds this many slots, which is all that it may.
    ResourceFull {
        most: usize,
        catch_up: bool,
    },
    Joined,
    Covered,
    Gone,
    NotOwned,
    ShuttingDown,
    Gated {
        shut: Shut<'a>,
        masked: bool,
    },
}

#[derive(Default)]
pub(crate) struct Counts {
    pub over_limit: Count,
    pub spared: Count,
    pub waited: Count,
    pub catch_ups: Count,
    pub masked: Count,
}

/// One controller's pending work, for the objects of one store.
pub(crate) struct Queue {
    pub counts: Counts,
    core: Core,
    gvk: keyq::Gvk,
    clock: TokioClock,
    store: Store,
    evaluator: Evaluator,
    settings: Settings,
    depth: Depth,
    /// Owed work that a gate shut out, left to each resource's next event.
    debts: Ledger<Marks>,
    tombstones: Tombstones,
    stopping: AtomicBool,
    /// Keeps a deferral from crossing a shutdown, after which the core would give the item up.
    closing: Mutex<()>,
    report: Box<Report>,
}

impl Queue {
    pub fn new(
        settings: Settings,
        (source, store): (&Source, Store),
        evaluator: Evaluator,
        report: impl Fn(Subject<'_>, End<'_>) + Send + Sync + 'static,
    ) -> Result<Self, BuildError> {
        let (clock, report) = (TokioClock::new(), Box::new(report));
        let core = settings.core(clock.clone(), &store, evaluator.frozen_at.is_some())?;
        let gvk = keyq::Gvk::new(source.group(), source.version(), source.kind_name());
        let depth = Depth::new(settings.max_depth, settings.behaviour.clone().unwrap_or_default());
        let (counts, debts, tombstones, stopping, closing) = Default::default();
        #[rustfmt::skip]
        let queue = Self { counts, core, gvk, clock, store, evaluator, settings, depth, debts, tombstones, stopping, closing, report };
        Ok(queue)
    }

    /// The next ready item.
    #[inline]
    pub fn try_job(&self) -> Option<Job<'_>> {
        Some(Job::new(self, self.core.try_get()?))
    }

    /// Each item as it becomes ready, until the queue has shut down and is empty.
    pub fn jobs(&self) -> impl Stream<Item = Job<'_>> {
        self.core.stream().map(|work| Job::new(self, work))
    }

    /// Whether other replicas may have some of the keys.
    pub fn is_shared(&self) -> bool {
        self.settings.ownership.is_some()
    }

    #[inline]
    pub fn owns(&self, key: &str) -> bool {
        let ownership = self.settings.ownership.as_ref();
        ownership.is_none_or(|ownership| guarded(|| ownership.owns(key)).unwrap_or(false))
    }

    /// Drops what is remembered of a resource that is gone, or is another replica's.
    pub fn forget(&self, key: &str) {
        self.debts.take(key);
        self.depth.lost.take(key);
        self.core.cancel_timer((key, self.gvk));
    }

    /// Takes nothing more, but an event that paused its watch was observed, so it still runs.
    pub fn shutdown(&self) {
        self.stopping.store(true, SeqCst);
        drop(lock(&self.closing));
        self.relieve();
        self.core.shutdown();
    }

    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(SeqCst)
    }

    #[inline]
    pub fn store(&self) -> &Store {
        &self.store
    }

    #[inline]
    pub fn evaluator(&self) -> &Evaluator {
        &self.evaluator
    }

    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn clock(&self) -> &TokioClock {
        &self.clock
    }

    pub fn stats(&self) -> keyq::Stats {
        self.core.stats()
    }

    pub fn timing(&self) -> Option<keyq::Timing> {
        self.core.timing()
    }

    pub fn state(&self, key: &str) -> keyq::KeyState {
        self.core.state((key, self.gvk))
    }
}

#[cfg(test)]
pub(crate) mod tests;
