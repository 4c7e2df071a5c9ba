//! Races of the real core, through its public API, under two model checkers.
//!
//! With `--cfg loom`, each race is searched exhaustively up to a bound on preemptions, with stale reads.
//! With `--cfg shuttle`, the same code runs under seeded random schedules, also with more threads.
//! `scripts/models` sets the flags. Without either, this binary is empty.

#![cfg(any(loom, shuttle))]

#[macro_use]
mod rig;
mod races;
