//! keyq, through its public `Workqueue` with the default settings.

use std::sync::Arc;
use std::time::Duration;

use harness::wake::{PAUSE, Probe};
use harness::{Flags, Outcome, Plan, Subject, Taken};
use keyq::{Gvk, Queue, Resource, SentinelNames, Sentinels, Work, Workqueue};

const NAMES: [&str; 2] = ["generationChanged", "labelsChanged"];

pub struct Keyq {
    queue: Workqueue,
    gvk: Gvk,
    names: SentinelNames,
}

impl Keyq {
    pub fn new(metrics: bool) -> Self {
        let queue = Queue::<Resource, Sentinels>::builder()
            .timing(metrics)
            .build()
            .expect("the defaults are valid");
        Self {
            queue: queue.into(),
            gvk: Gvk::new("apps", "v1", "Deployment"),
            names: SentinelNames::new(NAMES),
        }
    }
}

#[inline]
fn finish(work: Work<Resource, Sentinels>, run: &mut impl FnMut(Taken<'_>)) {
    let flags = work.payload().map_or(0, |sentinels| {
        let [generation, labels] =
            NAMES.map(|name| Flags::from(sentinels.flag(name) == Some(true)));
        generation | labels << 1
    });
    run(Taken { key: work.key().key(), flags });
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
}

/// `wake` between two tasks of a multi-threaded runtime, as Go's is between two goroutines.
pub fn wake_on_tokio(plan: &Plan) -> Outcome {
    let runtime = tokio::runtime::Runtime::new().map_err(|error| error.to_string())?;
    let shared = Arc::new((Keyq::new(false), Probe::new(plan)));
    let (for_worker, for_producer) = (shared.clone(), shared.clone());
    let worker = runtime.spawn(async move {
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
