//! What an operator needs in production, around its [`keyq_kube`] pipelines: leader election or
//! sharding, signals, health routes, metrics, logs, and an API client that never hangs.
//!
//! Start with [`Replica`]. It is what `keyq run` runs.

#![forbid(unsafe_code)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, unnameable_types)]

// Each group of modules imports only from those above it.
mod duration;
mod error;
mod hash;
mod signals;
mod text;

mod aside;
mod client;
mod lease;

mod observe;
mod owner;

mod options;

mod replica;

mod controller;

pub use client::client;
pub use error::Error;
pub use lease::NamespacedName;
pub use observe::Routes;
pub use observe::logs::LogFormat;
pub use options::{LeaseOptions, Options};
pub use replica::Replica;

/// For `keyq-operator` alone, which asks for this exact version. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::client::Redact;
    pub use crate::duration::{format_duration, parse_duration};
    pub use crate::hash::digest;
    pub use crate::observe::logs::{Logs, install as install_logs, log_panics};
    pub use crate::observe::reader::{Reader, STANDARD_OUTPUT};
    pub use crate::observe::report;
    pub use crate::signals::stop_requested;
    pub use crate::text::Escaped;
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/operating.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/observing.md")]
struct Observing;
