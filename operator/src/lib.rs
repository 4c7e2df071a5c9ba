//! Kubernetes operators from YAML, and the `keyq` command.
//!
//! | For | See |
//! |---|---|
//! | the `keyq` command, with hooks and reconcilers of your own | [`Operator`] |
//! | checking a configuration, and testing it on a recording | [`Config`], [`Replay`] |
//! | Leases, signals, metrics and logs around pipelines written in Rust | [`serve`] |

#![forbid(unsafe_code)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, unnameable_types)]

// Each group of modules imports only from those above it.
mod secrets;
mod text;

mod yaml;

mod expr;

mod config;
mod inspect;

mod reconcile;

mod compile;

mod rbac;
mod record;
mod replay;

mod cli;

pub use config::{Config, ConfigError};
#[cfg(feature = "unstable-fuzzing")]
pub use expr::probe_expressions;
pub use keyq_serve as serve;
pub use reconcile::{Context, Operator};
pub use replay::{Replay, ReplayError, Summary};
pub use yaml::diagnostic::Diagnostic;
