//! The lock-free structures that the queue is built from. None knows what an item is.

pub(crate) mod alarms;
pub(crate) mod chain;
pub(crate) mod counters;
pub(crate) mod epoch;
pub(crate) mod fifo;
pub(crate) mod index;
pub(crate) mod ptr;
pub(crate) mod slab;
mod table;
pub(crate) mod waiters;
mod wheel;
