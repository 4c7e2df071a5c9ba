//! The workers: they give runs their tasks, time limits and a pace.

use std::{
    future::{pending, poll_fn},
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use futures::{FutureExt, StreamExt};
use tokio::{sync::mpsc, task::JoinSet};
use tracing::Instrument;

use super::{Action, Failure, Reconciler, Runner, pace::Pace, runner::Run, running::Entered};
use crate::{
    guard::lock,
    queue::{Job, Stall},
};

/// Once a run has taken this long, the events behind it no longer count against other resources.
const SLOW: Duration = Duration::from_millis(250);
/// What has not moved for this long is named as a blocker.
pub(crate) const OVERDUE: Duration = Duration::from_secs(60);

/// The tasks of one `run`. Dropping it aborts them.
pub(crate) struct Pool {
    tasks: Arc<Mutex<JoinSet<()>>>,
    /// Closes when the last worker ends.
    alive: mpsc::Receiver<()>,
}

/// What the workers share.
struct Workers<R> {
    runner: Arc<Runner>,
    reconciler: R,
    pace: Option<Pace>,
    /// Without a bound on concurrency.
    elastic: Option<Elastic>,
    tasks: Weak<Mutex<JoinSet<()>>>,
    _alive: mpsc::Sender<()>,
}

/// A worker whose reconcile has to wait makes sure that another is free, so tasks follow the waiting, not the backlog.
struct Elastic {
    free: AtomicUsize,
    /// So many stay when there is no work.
    kept: usize,
}

impl Pool {
    /// Starts the runner's number of workers, or as many as the work needs.
    pub fn start(runner: Arc<Runner>, reconciler: impl Reconciler) -> Self {
        let (workers, interval) = (runner.settings.workers, runner.settings.interval());
        let (tasks, (_alive, alive)) = (Arc::default(), mpsc::channel(1));
        let count =
            workers.unwrap_or_else(|| tokio::runtime::Handle::current().metrics().num_workers());
        let elastic = workers.is_none().then(|| Elastic { free: count.into(), kept: count });
        let (pace, weak) = (interval.map(Pace::new), Arc::downgrade(&tasks));
        let all = Arc::new(Workers { runner, reconciler, pace, elastic, tasks: weak, _alive });
        (0..count).for_each(|_| all.add_one());
        Self { tasks, alive }
    }

    /// Ends when the queue has shut down and every worker has finished.
    pub async fn ended(&mut self) {
        self.alive.recv().await;
    }

    /// Cancels every reconcile, and waits until none runs.
    pub async fn abort(self) {
        let Self { tasks, mut alive } = self;
        drop(tasks);
        alive.recv().await;
    }
}

impl<R: Reconciler> Workers<R> {
    fn add_one(self: &Arc<Self>) {
        if let Some(tasks) = self.tasks.upgrade() {
            let mut tasks = lock(&tasks);
            while tasks.try_join_next().is_some() {}
            tasks.spawn(self.clone().work());
        }
    }

    // Spelt out, because a worker spawns its like and the compiler cannot infer `Send` round that circle.
    #[expect(clippy::manual_async_fn)]
    fn work(self: Arc<Self>) -> impl Future<Output = ()> + Send {
        async move {
            let mut jobs = pin!(self.runner.queue.jobs());
            while let Some(mut job) = jobs.next().await {
                if let Some(elastic) = &self.elastic {
                    elastic.free.fetch_sub(1, SeqCst);
                }
                let this = &self;
                let runs = async move {
                    while job.is_open() {
                        this.run(&mut job).await;
                    }
                };
                self.runner
                    .survive(AssertUnwindSafe(runs).catch_unwind().await.map_err(Into::into));
                if let Some(Elastic { free, kept }) = &self.elastic {
                    let rejoin = |free| (free < *kept).then_some(free + 1);
                    if free.fetch_update(SeqCst, SeqCst, rejoin).is_err() {
                        return;
                    }
                }
                // Neither the queue nor a quick reconciler ever yields, and the watches share these threads.
                tokio::task::coop::consume_budget().await;
            }
        }
    }

    async fn run(self: &Arc<Self>, job: &mut Job<'_>) {
        let runner = &*self.runner;
        while let Some(delay) = runner.writes.wait(job.key()) {
            if job.wait(delay) {
                return;
            }
            // A queue that has shut down takes nothing back, so then the worker does the waiting.
            tokio::time::sleep(delay).await;
        }
        let mut start = || {
            let entered = runner.queue.is_shared().then(|| runner.running.enter(job.key()));
            Some((runner.start(job)?, entered))
        };
        let started = match &self.pace {
            Some(pace) => pace.turn(start).await,
            None => start(),
        };
        let Some((run, entered)) = started else { return };
        let result = {
            let attempt = AssertUnwindSafe(self.attempt(&run, entered.as_ref())).catch_unwind();
            let mut attempt = pin!(attempt.instrument(runner.span(&run.request)));
            let mut elastic = self.elastic.as_ref();
            poll_fn(|context| {
                let poll = attempt.poll_unpin(context);
                if poll.is_pending()
                    && let Some(elastic) = elastic.take()
                    && elastic.free.compare_exchange(0, 1, SeqCst, SeqCst).is_ok()
                {
                    self.add_one();
                }
                poll
            })
            .await
        };
        runner.settle(job, &run, result.map_err(Into::into));
    }

    async fn attempt(
        &self,
        run: &Run<'_>,
        entered: Option<&Entered<'_>>,
    ) -> Result<Action, Failure> {
        let reconcile = async { self.reconciler.reconcile(run.request.clone()).await };
        let reconcile = self.runner.writes.track(run.request.object(), reconcile);
        // Only a reconcile that has to wait gets as far as these timers.
        let slow = async {
            let Runner { queue, settings, overdue, .. } = &*self.runner;
            tokio::time::sleep(SLOW).await;
            // With no other worker, nobody could use the room.
            if settings.workers != Some(1) {
                queue.stall(run.request.key(), Stall::Waiting);
            }
            tokio::time::sleep(OVERDUE - SLOW).await;
            let _overdue = overdue.enter(run.request.key());
            pending().await
        };
        let overrun = async {
            let Some(limit) = run.effective.timeout else { return pending().await };
            tokio::time::sleep(limit).await;
            self.runner.counts.timeouts.bump();
            format!("it overran its timeout of {limit:?}")
        };
        let aborted = async {
            let Some(entered) = entered else { return pending().await };
            entered.aborted().await;
        };
        tokio::select! {
            biased;
            () = aborted => Err("it was cut off: this replica is losing the key".into()),
            result = reconcile => result,
            cause = overrun => Err(cause.into()),
            never = slow => never,
        }
    }
}
