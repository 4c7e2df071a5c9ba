//! Kubernetes informer, gates and workers on the keyq work queue.
//!
//! Start with [`Pipeline`] for a new operator, or with [`runtime`] to move one from kube-runtime.
//!
//! ```text
//! informer ─► sentinel ─► target ─► gate ─► behaviour ─► queue ─► gate ─► reconcile
//!    │                      ▲                                                 │
//!    └────► secondary ──────┘                    each event ends in one outcome
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | [`object`] | an object as JSON text, decoded only for work that runs |
//! | [`informer`] | lists, watches and caches one kind |
//! | [`sentinel`] | facts about one step from an old object to a new one |
//! | [`secondary`] | from a watched object to the keys of primaries |
//! | [`target`] | the settings that apply to one object |
//! | [`gate`] | conditions before the queue and after it |
//! | [`behaviour`] | what happens when the queue is deep |
//! | [`reconcile`] | what a reconciler is asked, and what it answers |
//! | [`outcome`] | how each event ended, and why |
//! | [`clock`] | the queue's timers on tokio |

#![forbid(unsafe_code)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, unnameable_types)]

pub mod gate;
pub mod informer;
pub mod outcome;
pub mod reconcile;
pub mod runtime;

mod engine;
mod enqueue;
mod error;
mod guard;
mod pipeline;
mod queue;
mod workers;

pub use engine::Ownership;
pub use enqueue::{Intake, secondary, sentinel, target};
pub use error::{BoxError, BuildError};
#[doc(inline)]
pub use informer::object;
pub use keyq::Sentinels;
pub use pipeline::{Pipeline, PipelineBuilder, Stopped};
pub use queue::{behaviour, clock};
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
