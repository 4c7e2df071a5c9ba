//! Kubernetes informer, gates and workers on the keyq work queue.

#![forbid(unsafe_code)]

pub mod behaviour;
pub mod clock;
pub mod gate;
pub mod informer;
pub mod object;
pub mod outcome;
pub mod reconcile;
pub mod runtime;
pub mod secondary;
pub mod sentinel;
pub mod target;

mod enqueue;
mod error;
mod guard;
mod pipeline;
mod workers;

pub use enqueue::Intake;
pub use error::{BoxError, BuildError};
pub use keyq::Sentinels;
pub use pipeline::{Pipeline, PipelineBuilder, Stopped};
pub use workers::Ownership;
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
