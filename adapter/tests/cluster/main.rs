//! Tests on a real API server.

mod drop_in;
mod informer;
mod pipeline;
