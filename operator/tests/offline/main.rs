//! Tests that need no cluster.

#![cfg(feature = "cli")]

mod behaviour;
mod check;
mod command;
mod doubts;
mod events;
mod files;
mod fuzzed;
mod gates;
mod go_templates;
mod pages;
mod reconcile;
mod release;
#[path = "../common/releases.rs"]
mod releases;
mod support;
mod watches;
