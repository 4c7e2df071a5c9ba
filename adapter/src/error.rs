//! Errors that the layers share.

use std::fmt;

/// Any error.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A configuration that cannot run. Its text names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BuildError(String);

impl BuildError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }

    pub(crate) fn undeclared(sentinel: &str) -> Self {
        Self(format!("the sentinel {sentinel:?} is not declared"))
    }

    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    pub(crate) fn unless(holds: bool, cause: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(cause)) }
    }
}
