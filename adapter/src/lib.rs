//! Kubernetes informer, gates and workers on the keyq work queue.
//!
//! Start with [`Pipeline`] for a new operator, or with [`runtime`] to move one from kube-runtime.
//!
//! ```text
//! informer ─► enqueue ─► queue ─► gate ─► reconcile        each event ends in one outcome
//! ```
//!
//! | Layer | Module | Its job |
//! |---|---|---|
//! | informer | [`informer`] | lists, watches and caches one kind |
//! | | [`object`] | an object as JSON text, decoded only for work that runs |
//! | enqueue | [`sentinel`] | facts about one step from an old object to a new one |
//! | | [`secondary`] | from a watched object to the keys of primaries |
//! | | [`target`] | the settings that apply to one object |
//! | queue | [`behaviour`] | what happens when the queue is deep |
//! | | [`clock`] | the queue's timers on tokio |
//! | gate | [`gate`] | conditions before the queue and after it |
//! | reconcile | [`reconcile`] | what a reconciler is asked, and what it answers |
//! | | [`outcome`] | how each event ended, and why |

#![forbid(unsafe_code)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, unnameable_types)]

pub mod gate;
pub mod informer;
pub mod reconcile;
pub mod runtime;

mod count;
mod enqueue;
mod error;
mod guard;
mod ledger;
mod named;
mod pipeline;
mod queue;

pub use enqueue::{secondary, sentinel, target};
pub use error::{BoxError, BuildError};
#[doc(inline)]
pub use informer::object;
pub use keyq::Sentinels;
pub use pipeline::{Blocker, Pipeline, PipelineBuilder, Stopped, outcome};
// For `keyq-serve` alone. They may change in any release.
#[doc(hidden)]
pub use pipeline::{Grade, Progress};
pub use queue::{EventName, FairBy, Intake, Ownership, behaviour, clock};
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

#[cfg(doctest)]
#[doc = include_str!("../../docs/concepts.md")]
struct Concepts;

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust-operators.md")]
struct RustOperators;
