//! How each event ends, and why.

mod counters;
mod reason;

use std::time::Duration;

pub use counters::Counters;
pub(crate) use counters::{Extra, Tally};
pub use reason::Reason;
pub(crate) use reason::Why;

use crate::Sentinels;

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
    /// What brought it about.
    pub cause: Cause,
    /// The event's sentinels, or the item's.
    pub sentinels: &'a Sentinels,
    /// Why it ended so. It is empty for a reconcile that succeeded.
    pub reason: Reason<'a>,
    /// How long the reconciler took, if it ran.
    pub duration: Option<Duration>,
    /// The resource's failures before this run.
    pub attempts: u32,
    /// Whether a success set the resource's timer.
    pub requeued: bool,
}

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Every one of them, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in output, logs and metrics.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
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
    /// What brought work about. Coalesced work that is owed reports the first owed cause in this order.
    Cause {
        /// The primary is new, or was in the first list.
        Create "create",
        /// The primary changed.
        Update "update",
        /// The primary is gone.
        Delete "delete",
        /// A secondary watch led to it.
        Watch "watch",
        /// An earlier run failed.
        Retry "retry",
        /// Its timer fell due.
        Requeue "requeue",
        /// The periodic run of every object.
        Resync "resync",
        /// It lost events to queue behaviour.
        CatchUp "catchUp",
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
