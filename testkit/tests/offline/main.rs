//! The tests that need no cluster.

mod queue;
mod simulation;
mod tutorial;
