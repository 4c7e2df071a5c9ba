//! The queue through its public API. `threads` has the tests that race real threads.

mod batches;
mod capacity;
mod deferrals;
mod drops;
mod ending;
mod field_failures;
mod gathering;
mod groups;
mod identity;
mod inside;
mod lanes;
mod producers;
mod retries;
mod support;
mod threads;
mod timers;
mod waking;
mod workqueue;
