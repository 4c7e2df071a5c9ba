//! Checks that hold the real queue to its guarantees, through its public API alone.
//!
//! A [`script`] is a list of operations. The [`model`] says what each must answer, and [`subject`]
//! asks the queue. [`sequence`] compares the two on one thread, and `history` on several.
//! `freeze` tries lock-freedom, and `soak` is the long run behind `scripts/stress`.
//!
//! It is published because `keyq-testkit` is built on it. Use that crate: anything here may change in
//! any release.

#![allow(missing_docs, reason = "only keyq's own crates use it")]

#[cfg(all(feature = "threads", target_os = "linux"))]
pub mod freeze;
#[cfg(feature = "threads")]
pub mod heap;
#[cfg(feature = "threads")]
pub mod history;
#[cfg(all(feature = "threads", target_os = "linux"))]
mod interrupt;
pub mod ledger;
pub mod model;
pub mod script;
pub mod sequence;
#[cfg(feature = "threads")]
pub mod soak;
pub mod subject;
mod tally;
mod task;

use std::ops::Range;

/// The seeds of a seeded test that runs `usual` of them by default.
///
/// `KEYQ_SCALE` multiplies their number, and `KEYQ_SEED` names the first.
pub fn seeds(usual: u64) -> Range<u64> {
    let number = |name, default: f64| match std::env::var(name) {
        Ok(text) => text.parse().unwrap_or_else(|_| panic!("{name} is {text:?}, not a number")),
        Err(_) => default,
    };
    let first = number("KEYQ_SEED", 0.0) as u64;
    first..first + ((usual as f64 * number("KEYQ_SCALE", 1.0)) as u64).max(1)
}
