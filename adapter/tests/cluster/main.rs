//! Tests on a real API server.

mod informer;
