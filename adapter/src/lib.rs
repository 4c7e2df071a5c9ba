//! Kubernetes informer, gates and workers on the keyq work queue.

#![forbid(unsafe_code)]

pub mod informer;
pub mod object;
