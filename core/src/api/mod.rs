//! The public face of the queue.

pub(crate) mod added;
pub(crate) mod builder;
pub(crate) mod clock;
pub(crate) mod key;
pub(crate) mod offer;
pub(crate) mod outline;
pub(crate) mod queue;
pub(crate) mod retries;
pub(crate) mod stats;
mod taking;
pub(crate) mod timing;
pub(crate) mod wait;
pub(crate) mod work;
