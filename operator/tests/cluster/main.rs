//! Tests on a real API server. See `scripts/cluster`.

#![cfg(feature = "cli")]

mod reconcile;
mod run;
