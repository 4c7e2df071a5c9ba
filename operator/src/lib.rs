//! Kubernetes operators from YAML, and the `keyq` command.

#![forbid(unsafe_code)]

#[allow(dead_code, unused_imports)]
mod config;

#[allow(dead_code, unused_imports)]
mod expr;

#[allow(dead_code)]
mod text;

pub use config::{Config, ConfigError, Diagnostic};

#[allow(dead_code)]
mod inspect;
#[allow(dead_code, unused_imports)]
mod lease;
#[allow(dead_code)]
mod observe;
#[doc(hidden)]
pub use expr::probe_expressions;
