//! Uses every released Rust item with its released signature. Compiling this is the test.
//!
//! An error here means that a user's program would no longer compile. Mend the crate: these
//! modules are never edited.

#![allow(unused, deprecated, clippy::all)]

mod keys;
mod v0_1_0;

fn is_send(_: impl Send) {}
