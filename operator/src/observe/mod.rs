//! What a running operator shows of itself: logs, metrics, health and recent outcomes.

pub(crate) mod http;
pub(crate) mod logs;
mod recent;
pub(crate) mod report;
