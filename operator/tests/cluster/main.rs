//! Tests on a real API server. See `scripts/cluster`.

#![cfg(feature = "cli")]

mod reconcile;
mod run;

mod deploy;
mod events;
mod faults;
mod operator;
mod pages;
mod process;
mod rbac;
mod release;
#[path = "../common/releases.rs"]
mod releases;
mod replicas;
mod scrape;
mod seeing;
