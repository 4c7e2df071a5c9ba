//! Tests for your own queues and operators.
//!
//! | To test | Use | Feature |
//! |---|---|---|
//! | a queue of your own key, payload and settings | [`QueueCheck`] | `queue` |
//! | your reconciler under seeded faults, with no cluster | [`Simulation`] | `kube` |
//! | your operator on a real API server | [`Cluster`] | `kube` |
//! | the same, when the connection lags, is cut or hangs | [`Proxy`] | `kube` |
//!
//! Both features are on by default. `queue` alone builds without kube and tokio.

#![forbid(unsafe_code)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, unnameable_types)]
#![cfg_attr(not(any(feature = "kube", feature = "queue")), allow(dead_code))]

#[cfg(feature = "kube")]
mod cluster;
mod finding;
mod manual;
#[cfg(feature = "kube")]
mod objects;
#[cfg(feature = "kube")]
mod proxy;
#[cfg(feature = "queue")]
mod queue;
#[cfg(feature = "kube")]
mod server;
#[cfg(feature = "kube")]
mod sim;
#[cfg(feature = "kube")]
mod wait;

pub use finding::Finding;
#[cfg(feature = "queue")]
pub use queue::QueueCheck;
#[cfg(feature = "kube")]
pub use {
    cluster::Cluster,
    objects::{Objects, custom_resource},
    proxy::{Call, Proxy, Rule, refusal},
    sim::{Fault, Simulation, World},
    wait::{wait_for, wait_until},
};

// For keyq's own tests. They are no part of the stable API.
#[doc(hidden)]
pub use manual::code_blocks;
#[cfg(feature = "kube")]
#[doc(hidden)]
pub use {objects::unique, server::skip, wait::PATIENCE};

#[cfg(all(doctest, feature = "kube", feature = "queue"))]
#[doc = include_str!("../../docs/testing.md")]
struct Manual;
