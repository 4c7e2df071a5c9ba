//! Tests that need no cluster.

mod drop_in;
mod informer;
mod object;
mod pipeline;
