//! keyq, through its public `Workqueue` with the default settings except where a workload is about one.

use std::sync::Arc;
use std::time::Duration;

use harness::wake::{PAUSE, Probe};
use harness::{BATCH, Flags, Outcome, Plan, Subject, Taken};
use keyq::{Builder, Gvk, Queue, Resource, SentinelNames, Sentinels, Work, Workqueue};

const NAMES: [&str; 2] = ["generationChanged", "labelsChanged"];

pub struct Keyq {
    queue: Workqueue,
    gvk: Gvk,
    names: SentinelNames,
}

impl Keyq {
    pub fn new(metrics: bool) -> Self {
        Self::built_by(Queue::builder().timing(metrics))
    }

    /// A group for each namespace. It is found as a user must find it, by cutting the namespace
    /// from the key and hashing it, each time that the queue asks.
    pub fn fair() -> Self {
        let hasher = ahash::RandomState::new();
        Self::built_by(Queue::builder().fair_by(move |resource: &Resource| {
            hasher.hash_one(resource.key().split_once('/').map_or("", |(namespace, _)| namespace))
        }))
    }

    fn built_by(builder: Builder<Resource, Sentinels>) -> Self {
        let queue = builder.build().expect("the settings are valid");
        Self {
            queue: queue.into(),
            gvk: Gvk::new("apps", "v1", "Deployment"),
            names: SentinelNames::new(NAMES),
        }
    }

    /// Runs up to `most` items, and returns how many: 0 when the queue is closed and empty.
    #[inline]
    fn run_batch(
        &self,
        works: &mut Vec<Work<Resource, Sentinels>>,
        most: usize,
        run: &mut impl FnMut(Taken<'_>),
    ) -> usize {
        let count = self.queue.get_many(works, most);
        works.iter().map(taken).for_each(run);
        self.queue.done_many(works.drain(..));
        count
    }
}

#[inline(always)]
fn taken(work: &Work<Resource, Sentinels>) -> Taken<'_> {
    let flags = work.payload().map_or(0, |sentinels| {
        let [generation, labels] =
            NAMES.map(|name| Flags::from(sentinels.flag(name) == Some(true)));
        generation | labels << 1
    });
    Taken { key: work.key().key(), flags }
}

#[inline]
fn finish(work: Work<Resource, Sentinels>, run: &mut impl FnMut(Taken<'_>)) {
    run(taken(&work));
    work.done();
}

impl Subject for Keyq {
    #[inline]
    fn add(&self, key: &str) {
        let _ = self.queue.enqueue_with_key(key, self.gvk);
    }

    #[inline]
    fn add_event(&self, key: &str, flags: Flags) {
        let sentinels = Sentinels::from_bits(self.names, flags.into());
        let _ = self.queue.enqueue_with_key_event_sentinels(key, self.gvk, sentinels);
    }

    #[inline]
    fn add_after(&self, key: &str, delay: Duration) {
        let _ = self.queue.offer_for(key, self.gvk).add_after(delay);
    }

    fn take(&self, count: usize, mut run: impl FnMut(Taken<'_>)) {
        for _ in 0..count {
            finish(self.queue.get().expect("the queue is open"), &mut run);
        }
    }

    fn work(&self, mut run: impl FnMut(Taken<'_>)) {
        while let Some(work) = self.queue.get() {
            finish(work, &mut run);
        }
    }

    fn close(&self) {
        self.queue.shutdown();
    }

    #[inline]
    fn try_take(&self, mut run: impl FnMut(Taken<'_>)) {
        if let Some(work) = self.queue.try_get() {
            finish(work, &mut run);
        }
    }

    fn add_batch(&self, keys: &[&str]) {
        let _ = self.queue.add_many(keys.iter().map(|key| (*key, self.gvk)));
    }

    fn add_event_batch(&self, events: &[(&str, Flags)]) {
        let _ = self.queue.add_events(events.iter().map(|&(key, flags)| {
            ((key, self.gvk), Sentinels::from_bits(self.names, flags.into()))
        }));
    }

    fn take_batches(&self, mut count: usize, mut run: impl FnMut(Taken<'_>)) {
        let mut works = Vec::with_capacity(BATCH);
        while count > 0 {
            count -= self.run_batch(&mut works, count.min(BATCH), &mut run);
        }
    }

    fn work_batches(&self, mut run: impl FnMut(Taken<'_>)) {
        let mut works = Vec::with_capacity(BATCH);
        while self.run_batch(&mut works, BATCH, &mut run) > 0 {}
    }
}

/// `wake` between two tasks of a multi-threaded runtime, as Go's is between two goroutines. With
/// `apart`, the worker has a runtime of its own.
pub fn wake_on_tokio(plan: &Plan, apart: bool) -> Outcome {
    let new_runtime = || tokio::runtime::Runtime::new().map_err(|error| error.to_string());
    let (runtime, own) = (new_runtime()?, apart.then(new_runtime).transpose()?);
    let shared = Arc::new((Keyq::new(false), Probe::new(plan)));
    let (for_worker, for_producer) = (shared.clone(), shared.clone());
    let worker = own.as_ref().unwrap_or(&runtime).spawn(async move {
        let (subject, probe) = &*for_worker;
        while let Some(work) = subject.queue.recv().await {
            finish(work, &mut |taken| probe.receive(taken.key));
        }
    });
    runtime.spawn(async move {
        let (subject, probe) = &*for_producer;
        for round in 0..probe.rounds() {
            tokio::time::sleep(PAUSE).await;
            probe.offer(round, |key| subject.add(key));
        }
        tokio::time::sleep(PAUSE).await;
        subject.close();
    });
    runtime.block_on(worker).map_err(|error| error.to_string())?;
    shared.1.outcome()
}
