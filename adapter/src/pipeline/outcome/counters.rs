//! One controller's counts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use super::{OutcomeKind, Stage};
use crate::pipeline::Grade;

/// Every pair that occurs.
const PLACES: [(Stage, OutcomeKind); 11] = [
    (Stage::WatchGate, OutcomeKind::Filtered),
    (Stage::Namespace, OutcomeKind::Filtered),
    (Stage::Ownership, OutcomeKind::Filtered),
    (Stage::Cache, OutcomeKind::Filtered),
    (Stage::EnqueueGate, OutcomeKind::Filtered),
    (Stage::Behaviour, OutcomeKind::Dropped),
    (Stage::Queue, OutcomeKind::Coalesced),
    (Stage::Shutdown, OutcomeKind::Filtered),
    (Stage::ReconcileGate, OutcomeKind::Gated),
    (Stage::Reconcile, OutcomeKind::Reconciled),
    (Stage::Reconcile, OutcomeKind::Failed),
];

/// A snapshot of one controller's counts, all since it was built.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    outcomes: [u64; PLACES.len()],
    pub(crate) resumes: Option<[u64; 3]>,
    /// Secondary changes that no watch asked for, that led to no key, or that were part of a first list.
    pub ignored: u64,
    /// Events admitted though the queue was at its maximum depth.
    pub over_limit: u64,
    /// Events that a tier set only to count would have dropped.
    pub spared: u64,
    /// Events that paused their watch.
    pub waited: u64,
    /// Catch-up runs that were queued.
    pub catch_ups: u64,
    /// Conditions that failed to evaluate.
    pub condition_errors: u64,
    /// Items that were gated because a later update's sentinels replaced some that would have passed.
    pub masked: u64,
    /// Reconciles that panicked.
    pub panics: u64,
    /// Reconciles that overran their timeout.
    pub timeouts: u64,
    /// Items that failed and will not be retried.
    pub given_up: u64,
    /// Runs that the reconciler [deferred](crate::Action::defer).
    pub deferred: u64,
    /// Runs that waited for the caches to show earlier writes of a [tracked](crate::reconcile::tracked) client.
    pub waited_for_writes: u64,
    /// Waits for a cache that passed their limit: those, and those of [`catch_up`](crate::Pipeline::catch_up).
    pub overdue_waits: u64,
}

impl Counters {
    /// Outcomes of one kind, at any stage.
    pub fn total(&self, kind: OutcomeKind) -> u64 {
        self.iter().filter(|(_, other, _)| *other == kind).map(|(.., count)| count).sum()
    }

    /// Outcomes of one kind at one stage.
    pub fn at(&self, stage: Stage, kind: OutcomeKind) -> u64 {
        self.iter().find(|place| (place.0, place.1) == (stage, kind)).map_or(0, |place| place.2)
    }

    /// How often it has [resumed](crate::Pipeline::resume) at each grade. It is empty unless the pipeline is resumable.
    /// For `keyq-serve` alone; it may change in any release.
    #[doc(hidden)]
    pub fn resumes(&self) -> impl Iterator<Item = (Grade, u64)> + use<> {
        Grade::ALL.iter().copied().zip(self.resumes.into_iter().flatten())
    }

    /// Each pair of stage and kind that can occur, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Stage, OutcomeKind, u64)> + use<> {
        PLACES.into_iter().zip(self.outcomes).map(|((stage, kind), count)| (stage, kind, count))
    }
}

/// The live counts. Watches and workers write different ones, so each outcome has a cache line of its own.
#[derive(Default)]
pub(crate) struct Tally {
    outcomes: [CachePadded<AtomicU64>; PLACES.len()],
}

impl Tally {
    #[inline]
    pub fn outcome(&self, stage: Stage, kind: OutcomeKind) {
        let index = stage as usize + usize::from(kind == OutcomeKind::Failed);
        debug_assert_eq!(PLACES[index], (stage, kind));
        self.outcomes[index].fetch_add(1, Relaxed);
    }

    /// The outcomes alone. The stages keep the other counts.
    pub fn read(&self) -> Counters {
        let outcomes = self.outcomes.each_ref().map(|count| count.load(Relaxed));
        Counters { outcomes, ..Counters::default() }
    }
}
