//! What a workload asks of a queue.

use std::time::Duration;

/// Two sentinels: bit 0 is `generationChanged`, bit 1 is `labelsChanged`.
pub type Flags = u8;

/// An item while a worker holds it.
#[derive(Clone, Copy)]
pub struct Taken<'a> {
    pub key: &'a str,
    pub flags: Flags,
}

/// A queue under test. It is handed borrowed keys, and adds the GVK itself.
pub trait Subject: Sync {
    /// A coalescing add.
    fn add(&self, key: &str);

    /// An add that is an item of its own, and carries two sentinels.
    fn add_event(&self, key: &str, flags: Flags);

    /// An add after a delay.
    fn add_after(&self, key: &str, delay: Duration);

    /// Returns once earlier adds have left any buffer in front of the queue.
    fn settle(&self) {}

    /// Takes, runs and finishes `count` items, waiting for them if need be.
    fn take(&self, count: usize, run: impl FnMut(Taken<'_>));

    /// Takes, runs and finishes items until the queue is closed and empty.
    fn work(&self, run: impl FnMut(Taken<'_>));

    /// Lets the workers leave once the backlog is done.
    fn close(&self);
}
