//! The queue's guarantees as code, for any key and payload type.
//!
//! A [`script`] is a list of operations. The [`model`] says what each must answer, [`subject`] asks the
//! queue, and [`sequence`] compares the two. The [`ledger`] keeps the accounts of a soak.
//!
//! It is published because `keyq-testkit` is built on it. Use that crate: anything here may change in
//! any release.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "only keyq's own crates use it")]

pub mod ledger;
pub mod model;
pub mod script;
pub mod sequence;
pub mod subject;
pub mod tally;
pub mod task;
