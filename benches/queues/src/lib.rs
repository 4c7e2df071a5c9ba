//! The subjects that need no Kubernetes crate, so that they rebuild in seconds.

pub mod mutex;
pub mod operations;
pub mod workqueue;
