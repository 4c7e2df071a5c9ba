//! The queue through its public API. `threads` has the tests that race real threads.

mod capacity;
mod drops;
mod ending;
mod field_failures;
mod identity;
mod inside;
mod lanes;
mod retries;
mod support;
mod threads;
mod timers;
mod waking;
mod workqueue;
