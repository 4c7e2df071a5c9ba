//! Tests that need no cluster.

mod drop_in;
mod informer;
mod layers;
mod object;
mod pipeline;
