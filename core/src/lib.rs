//! A lock-free work queue in which each key runs one item at a time.
//!
//! ```
//! let queue: keyq::Queue<String, u32> = keyq::Queue::new();
//! let _ = queue.add_with("ns/a", 1);
//! let _ = queue.add_with("ns/a", 2); // joins the pending item, and replaces its payload
//! let _ = queue.add_event("ns/a", 3); // an item of its own
//! queue.shutdown();
//!
//! let mut seen = Vec::new();
//! while let Some(work) = queue.get() {
//!     seen.push((work.event_id(), work.payload().copied()));
//!     work.done(); // or retry(); dropping it is a retry too
//! }
//! assert_eq!(seen, [(0, Some(2)), (1, Some(3))]);
//! ```
//!
//! # The contract
//! - **Adds coalesce, events don't.** A key has at most one pending coalescing item. Each
//!   [`add_event`](Queue::add_event) is handed out once, with its own payload and EventID.
//! - **One at a time, in order.** A key's items never overlap, and an add during a run gives a later run.
//! - **Fair.** Ready keys take turns within a [lane](Priority), and no lane starves.
//! - **Nothing is lost in silence.** [`Work`] without a verdict is retried. An add that is not accepted
//!   [says so](Added). A shutdown still hands out the backlog.
//! - **No call waits for a stalled thread**, except those that look inside the queue or empty it. The thread
//!   delays the keys that it was touching, or their [group](Builder::fair_by). If it was setting or firing a
//!   timer, it can delay every timer and backoff. Other ready work goes on.
//! - **No cost grows with another caller's backlog**, except in the calls that visit everything and say so.
//!
//! # Where to look
//! | For | See |
//! |---|---|
//! | priorities, timers, waiting for capacity | [`Offer`] |
//! | backoff, debounce, capacity, the clock | [`Builder`] |
//! | fairness between tenants | [`Builder::fair_by`], [`Builder::per_group_running`] |
//! | many items in one call | [`Queue::add_many`], [`Queue::get_many`], [`Work::gather`] |
//! | threads, tasks, streams | [`Queue::get`], [`Queue::recv`], [`Queue::stream`] |
//! | metrics | [`Queue::stats`], [`Queue::timing`] |
//! | Kubernetes keys and sentinels | [`Workqueue`] |
//!
//! # Panics in your code
//! A panic in a key's `Hash`, `Eq` or `Clone` reaches the caller, and that key was not added. A panic in the
//! `Drop` of a key or payload that the queue discards, or in a callback of the [`Builder`], is reported
//! by the panic hook and goes no further. The queue stays whole in every case.
//!
//! # Features
//! - `serde`: `Serialize` for [`Stats`], [`KeyState`], [`Pending`] and the Kubernetes types.
//! - `tracing`: an event for each retry, each item given up, and the shutdown.

// Under the checkers, some sizes are 1.
#![cfg_attr(any(loom, shuttle, keyq_tiny, fuzzing), allow(clippy::modulo_one))]

mod api;
mod parts;
mod raw;
mod sync;
mod workqueue;

pub use api::added::{Added, Pressure, Priority};
pub use api::builder::{BuildError, Builder};
pub use api::clock::{Clock, ManualClock};
pub use api::key::AsKey;
pub use api::offer::Offer;
#[doc(hidden)]
pub use api::outline::Outline;
pub use api::queue::Queue;
pub use api::stats::{KeyState, Leftover, Pending, Stats};
pub use api::timing::{Histogram, Timing};
pub use api::wait::WorkStream;
pub use api::work::Work;
#[cfg(loom)]
#[doc(hidden)]
pub use sync::UNCOLLECTED;
pub use workqueue::{Gvk, Named, QueueItem, Resource, SentinelNames, Sentinels, Workqueue};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/queue.md")]
#[doc = include_str!("../../docs/client-go.md")]
struct Manual;
