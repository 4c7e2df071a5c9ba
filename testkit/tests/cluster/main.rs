//! The tests that need a real API server.

mod fidelity;
mod proxy;
mod script;
