//! What a running operator shows of itself: logs, metrics, health and recent outcomes.

pub(crate) mod http;
mod line;
pub(crate) mod logs;
mod metrics;
mod outlet;
mod probe;
mod process;
pub(crate) mod reader;
mod recent;
#[allow(missing_docs, clippy::exhaustive_structs)]
pub mod report;
mod role;
mod routes;

pub(crate) use probe::{Probe, Recorder};
pub(crate) use role::Role;
pub use routes::Routes;
