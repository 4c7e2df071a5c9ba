//! What a workload asks of a queue.

use std::time::Duration;

/// Two sentinels: bit 0 is `generationChanged`, bit 1 is `labelsChanged`.
pub type Flags = u8;

/// The most items in one call, in the `-batch` workloads.
pub const BATCH: usize = 32;

/// An item while a worker holds it.
#[derive(Clone, Copy)]
pub struct Taken<'a> {
    pub key: &'a str,
    pub flags: Flags,
}

/// A queue under test. It is handed borrowed keys, and adds the GVK itself.
///
/// A queue that has no batch calls keeps the defaults for them, and so works one item at a time.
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

    /// Takes, runs and finishes an item if one is ready. Only `mixed` needs it.
    fn try_take(&self, _run: impl FnMut(Taken<'_>)) {
        panic!("this subject cannot take without waiting");
    }

    /// Up to [`BATCH`] coalescing adds.
    fn add_batch(&self, keys: &[&str]) {
        keys.iter().for_each(|key| self.add(key));
    }

    /// Up to [`BATCH`] events.
    fn add_event_batch(&self, events: &[(&str, Flags)]) {
        events.iter().for_each(|(key, flags)| self.add_event(key, *flags));
    }

    /// As [`take`](Self::take), with up to [`BATCH`] items to a call.
    fn take_batches(&self, count: usize, run: impl FnMut(Taken<'_>)) {
        self.take(count, run);
    }

    /// As [`work`](Self::work), with up to [`BATCH`] items to a call.
    fn work_batches(&self, run: impl FnMut(Taken<'_>)) {
        self.work(run);
    }
}
