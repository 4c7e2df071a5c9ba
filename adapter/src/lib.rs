//! Kubernetes informer, gates and workers on the keyq work queue.

#![forbid(unsafe_code)]
#![allow(dead_code, unused_imports)] // Until the pipeline that joins the layers is there.

pub mod behaviour;
pub mod gate;
pub mod informer;
pub mod object;
pub mod outcome;
pub mod reconcile;
pub mod secondary;
pub mod sentinel;
pub mod target;

mod error;
mod guard;
mod interim;

pub use error::{BoxError, BuildError};
pub use interim::{SentinelNames, Sentinels};
#[doc(no_inline)]
pub use {
    behaviour::{Behaviour, Shed},
    gate::{Condition, Conditions, Facts, FailPolicy, Gate},
    outcome::{Cause, Counters, Outcome, OutcomeKind, Reason, Stage},
    reconcile::{Action, Backoff, Failure, Reconciler, Request, Requeue},
    secondary::{EventMatch, KeyFrom, On, Reference, Watch},
    sentinel::{Builtin, Sentinel},
    target::{PreReconcile, Target},
};
