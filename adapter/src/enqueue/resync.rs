//! The periodic run of every object.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::Enqueue;

/// A round is spread over this fraction of the period.
const SPREAD: u32 = 10;
/// In this many steps at most.
const STEPS: usize = 100;

/// It never ends. The store's order is that of a seeded hash, which gives each key a random offset.
pub(crate) async fn resync(enqueue: Arc<Enqueue>, period: Duration) {
    let mut spent = Duration::ZERO;
    loop {
        sleep(period.saturating_sub(spent)).await;
        let began = Instant::now();
        let keys = enqueue.queue.store().keys();
        let steps = keys.chunks(keys.len().div_ceil(STEPS).max(1));
        let pause = period / SPREAD / steps.len().max(1) as u32;
        for (done, step) in (1..).zip(steps) {
            for key in step {
                enqueue.resync(key);
                tokio::task::coop::consume_budget().await;
            }
            if let Some(ahead) = (pause * done).checked_sub(began.elapsed()) {
                sleep(ahead).await;
            }
        }
        spent = began.elapsed();
    }
}
