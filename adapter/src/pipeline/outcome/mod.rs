//! How each event ends, and why.

mod counters;
mod reason;

use std::time::Duration;

pub use counters::Counters;
use keyq::Sentinels;
pub use reason::Reason;
pub(super) use {counters::Tally, reason::Why};

pub use crate::queue::Cause;
use crate::{
    guard::guarded,
    named::named,
    queue::{EventName, Subject},
    reconcile::Verdict,
};

/// The end of one event or one run. An observer borrows it, so nothing is copied or put into words unasked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outcome<'a> {
    /// How it ended.
    pub kind: OutcomeKind,
    /// Where.
    pub stage: Stage,
    /// The controller's name.
    pub controller: &'a str,
    /// The primary's key.
    pub key: &'a str,
    /// The item's EventID. It is 0 for coalescing work, and for an event that made no item.
    pub event_id: u64,
    /// The item's name in every process, if it is an event of its own.
    pub event_name: Option<EventName>,
    /// What brought it about.
    pub cause: Cause,
    /// The event's sentinels, or the item's.
    pub sentinels: &'a Sentinels,
    /// Why it ended so. It is empty for a reconcile that succeeded.
    pub reason: Reason<'a>,
    /// How long the reconciler took, if it ran. Of the events of one batch, only the first says.
    pub duration: Option<Duration>,
    /// The resource's failures before this run.
    pub attempts: u32,
    /// Whether a success set the resource's timer.
    pub requeued: bool,
}

named! {
    /// The six ends of an event.
    OutcomeKind {
        /// It was not for this reconciler.
        Filtered "filtered",
        /// Queue behaviour shed it.
        Dropped "dropped",
        /// Another item does its work.
        Coalesced "coalesced",
        /// The reconcile gate was shut. That is no error, and it is not retried.
        Gated "gated",
        /// The reconciler succeeded.
        Reconciled "reconciled",
        /// The reconciler returned an error, panicked or was cut off.
        Failed "failed",
    }
}

named! {
    /// The step of the pipeline that decided an outcome.
    Stage {
        /// A secondary watch's own gate.
        WatchGate "watchGate",
        /// The namespace filter.
        Namespace "namespace",
        /// Another replica has the key.
        Ownership "ownership",
        /// The primary is not cached, or is gone.
        Cache "cache",
        /// The gate before the queue.
        EnqueueGate "enqueueGate",
        /// Queue behaviour.
        Behaviour "behaviour",
        /// The queue itself.
        Queue "queue",
        /// The controller is shutting down.
        Shutdown "shutdown",
        /// The gate after the queue.
        ReconcileGate "reconcileGate",
        /// The reconciler.
        Reconcile "reconcile",
    }
}

pub(super) type Observer = dyn Fn(&Outcome<'_>) + Send + Sync;

/// Hears how each stage ends an event, counts it, and tells the observers.
pub(super) struct Outcomes {
    pub controller: String,
    pub tally: Tally,
    pub observers: Vec<Box<Observer>>,
}

impl Outcomes {
    #[inline]
    pub fn report(&self, subject: Subject<'_>, why: Why<'_>) {
        let (stage, kind) = why.place();
        self.tally.outcome(stage, kind);
        for observer in &self.observers {
            let Subject { key, cause, sentinels, event_id, name: event_name, attempts } = subject;
            let (controller, reason) = (&*self.controller, Reason(why));
            let (duration, requeued) = match why {
                Why::Ran(Verdict::Reconciled { requeued }, took) => (took, requeued),
                Why::Ran(_, took) => (took, false),
                _ => (None, false),
            };
            #[rustfmt::skip]
            let outcome = Outcome {
                kind, stage, controller, key, event_id, event_name, cause, sentinels, reason, duration, attempts,
                requeued,
            };
            if let Err(panic) = guarded(|| observer(&outcome)) {
                tracing::error!(controller, %panic, "an observer of outcomes failed");
            }
        }
    }
}
