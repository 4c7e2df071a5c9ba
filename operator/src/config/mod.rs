//! Reads a configuration file, and finds everything that is wrong with it in one pass.

pub(crate) mod diagnostic;
pub(crate) mod yaml;

pub use diagnostic::Diagnostic;
