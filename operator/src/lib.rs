//! Kubernetes operators from YAML, and the `keyq` command.

#![forbid(unsafe_code)]

mod cli;
mod compile;
mod config;
mod reconcile;
mod replay;

mod expr;

mod text;

pub use config::{Config, ConfigError, Diagnostic};
pub use reconcile::{Context, Operator};
pub use replay::{Replay, ReplayError, Summary};

mod inspect;
mod lease;
mod observe;
mod rbac;
mod record;
pub mod serve;

#[doc(hidden)]
pub use expr::probe_expressions;
