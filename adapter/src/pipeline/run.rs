//! A pipeline's life on tokio, and its end.

use std::{future::pending, time::Duration};

use tokio::{task::JoinSet, time::Instant};

use super::{Pipeline, Shared};
use crate::{
    enqueue::resync,
    guard::lock,
    informer::Informer,
    reconcile::{Pool, Reconciler},
};

/// A deadline further off than this is none.
const FAR: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// How a [`Pipeline::run`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stopped {
    /// Whether running work and pending events all ended before the deadline.
    pub drained: bool,
    /// The items that were still running or pending.
    pub left: usize,
}

impl Pipeline {
    /// Starts its watches, waits until all have synced, and reconciles until it is [shut down](Self::shutdown).
    ///
    /// # Cancel safety
    /// Dropping the future cancels the running reconciles. Their items go back to the queue, for another `run`.
    pub async fn run(&self, reconciler: impl Reconciler) -> Stopped {
        let stopped = self.work(reconciler).await;
        lock(&self.0.subscriptions).clear();
        stopped
    }

    async fn work(&self, reconciler: impl Reconciler) -> Stopped {
        let Shared { enqueue, queue, runner, .. } = &*self.0;
        self.informers().iter().for_each(Informer::start);
        let mut chores = JoinSet::new();
        chores.spawn(queue.clock().clone().drive());
        chores.spawn(self.clone().keep_watch());

        let mut deadline = self.0.deadline.subscribe();
        tokio::select! {
            biased;
            () = self.synced() => {}
            _ = deadline.wait_for(Option::is_some) => return self.stopped(),
        }
        tracing::info!(
            controller = self.name(),
            objects = self.cache().len(),
            "watches are synced"
        );
        if let Some(period) = self.0.resync {
            chores.spawn(resync(enqueue.clone(), period));
        }
        let mut pool = Pool::start(runner.clone(), reconciler);
        loop {
            let current = *deadline.borrow_and_update();
            let overdue = async {
                let Some(current) = current else { return pending().await };
                tokio::time::sleep_until(current).await;
            };
            tokio::select! {
                biased;
                () = pool.ended() => return self.stopped(),
                _ = deadline.changed() => {}
                () = overdue => break,
            }
        }
        let stopped = self.stopped();
        pool.abort().await;
        stopped
    }

    /// Stops intake, and gives running work, pending events and pending deletes `grace` to finish. Then
    /// [`run`](Self::run) cancels what is left and returns. Other coalescing work is left to the next first list, and
    /// what fails meanwhile is not retried.
    ///
    /// Another call can only bring the deadline nearer, so one with no grace stops at once.
    pub fn shutdown(&self, grace: Duration) {
        self.0.parts.iter().for_each(|parts| parts.stop.now(self.cache()));
        self.0.queue.shutdown();
        // The primary's stays, to keep the last state of an object that is deleted while its events wait.
        lock(&self.0.subscriptions).truncate(1);
        let new = Instant::now() + grace.min(FAR);
        self.0
            .deadline
            .send_modify(|deadline| *deadline = Some(deadline.map_or(new, |old| old.min(new))));
    }

    pub(crate) fn stopped(&self) -> Stopped {
        let stats = self.queue_stats();
        let left = stats.pending + stats.running;
        Stopped { drained: left == 0, left }
    }
}
