//! The races, by the guarantees that they put at risk.

mod capacity;
mod ending;
#[cfg(shuttle)]
mod frozen;
mod identity;
mod lanes;
mod memory;
#[cfg(shuttle)]
mod mixed;
mod retries;
mod sole;
mod timers;
mod waking;
