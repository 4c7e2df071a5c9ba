//! Batches of one operation on one thread, for criterion to time and callgrind to count.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Duration;

use harness::Subject;
use harness::keys::Shape;

/// The operations in a batch.
pub const KEYS: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// Add, take and finish a key that has been through the queue before.
    Cycle,
    /// Add a key that is pending.
    Coalesce,
    /// Add, take and finish an event with two sentinels.
    Event,
    /// Format, add, take and finish a key never seen before.
    NewKey,
    /// Set a timer that loses to the key's earlier one.
    LaterTimer,
}

impl Operation {
    pub const ALL: [Self; 5] =
        [Self::Cycle, Self::Coalesce, Self::Event, Self::NewKey, Self::LaterTimer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cycle => "cycle",
            Self::Coalesce => "coalesce",
            Self::Event => "event",
            Self::NewKey => "new-key",
            Self::LaterTimer => "later-timer",
        }
    }

    /// Brings the queue to its steady state, and returns a function that runs one batch.
    pub fn prepare(self, queue: impl Subject) -> impl FnMut() {
        let (keys, mut fresh, mut serial) = (Shape::Short.keys(KEYS), String::new(), 0u64);
        let mut batch = move || {
            for key in &keys {
                match self {
                    Self::Cycle | Self::Coalesce => queue.add(key),
                    Self::Event => queue.add_event(key, 1),
                    Self::LaterTimer => queue.add_after(key, Duration::from_secs(86_400)),
                    Self::NewKey => {
                        serial += 1;
                        fresh.clear();
                        let _ = write!(fresh, "namespace-0042/workload-name-{serial}");
                        queue.add(&fresh);
                    }
                }
            }
            if !matches!(self, Self::Coalesce | Self::LaterTimer) {
                queue.take(KEYS, |taken| _ = black_box(taken));
            }
        };
        (0..3).for_each(|_| batch());
        batch
    }
}
