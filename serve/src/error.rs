//! The crate's error.

/// Why a replica could not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);
