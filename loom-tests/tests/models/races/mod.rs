//! The races, by the guarantees that they put at risk.

mod batches;
mod capacity;
mod deferrals;
mod ending;
#[cfg(shuttle)]
mod frozen;
mod gathering;
mod groups;
mod identity;
mod lanes;
mod memory;
#[cfg(shuttle)]
mod mixed;
mod producers;
mod retries;
mod sole;
mod timers;
mod waking;
