//! The lock-free structures that the queue is built from. None knows what an item is.

pub(crate) mod alarms;
pub(crate) mod counters;
pub(crate) mod epoch;
pub(crate) mod fifo;
pub(crate) mod index;
pub(crate) mod line;
pub(crate) mod once;
pub(crate) mod ptr;
pub(crate) mod record;
mod segment;
pub(crate) mod slab;
pub(crate) mod sleeper;
mod table;
pub(crate) mod timer_thread;
pub(crate) mod waiters;
mod wheel;
