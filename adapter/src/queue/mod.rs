//! The queue's side of a pipeline.

pub mod behaviour;
pub mod clock;
