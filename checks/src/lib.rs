//! Checks that hold the real queue to its guarantees, through its public API alone.
//!
//! A [`script`] is a list of operations. The [`model`] says what each must answer, and [`subject`]
//! asks the queue. [`sequence`] compares the two on one thread, and [`history`] on several.
//! `freeze` tries lock-freedom, and [`soak`] is the long run behind `scripts/stress`.

#![allow(missing_docs, reason = "only this repository's tests and fuzz targets use the crate")]

#[cfg(target_os = "linux")]
pub mod freeze;
pub mod heap;
pub mod history;
#[cfg(target_os = "linux")]
mod interrupt;
pub mod sequence;
pub mod soak;

use std::ops::Range;

pub use keyq_spec::{model, script, subject};
use keyq_spec::{tally, task};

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
