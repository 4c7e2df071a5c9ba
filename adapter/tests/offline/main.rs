//! Tests that need no cluster.

mod informer;
mod object;
