//! Tests on a real API server.

mod differential;
mod drop_in;
mod fairness;
mod informer;
mod pipeline;
mod resume;
mod writes;
