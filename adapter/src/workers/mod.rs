//! The way out: from the queue, through the reconcile gate, to the reconciler and back.
//!
//! `job` and `settle` are synchronous, and hold every rule. This file only gives them tasks, time limits and a pace.

mod job;
mod pace;
mod resync;
mod running;
mod settle;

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
use job::Job;
use pace::Pace;
pub(crate) use resync::resync;
use running::Entered;
pub(crate) use running::Running;
use tokio::{sync::mpsc, task::JoinSet, time::Instant};
use tracing::Instrument;

use crate::{
    Action, Failure, Reconciler, Request,
    engine::Engine,
    guard::{Panic, guarded, lock},
    outcome::Extra,
};

/// The tasks of one `run`. Dropping it aborts them.
pub(crate) struct Pool {
    tasks: Arc<Mutex<JoinSet<()>>>,
    /// Closes when the last worker ends.
    alive: mpsc::Receiver<()>,
}

/// What the workers share.
struct Crew<R> {
    engine: Arc<Engine>,
    running: Arc<Running>,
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
    /// Starts `workers` of them, or as many as the work needs. `interval` is the least time between two starts.
    pub fn start(
        engine: Arc<Engine>,
        running: Arc<Running>,
        reconciler: impl Reconciler,
        workers: Option<usize>,
        interval: Option<Duration>,
    ) -> Self {
        let (tasks, (_alive, alive)) = (Arc::default(), mpsc::channel(1));
        let count =
            workers.unwrap_or_else(|| tokio::runtime::Handle::current().metrics().num_workers());
        let elastic = workers.is_none().then(|| Elastic { free: count.into(), kept: count });
        let (pace, weak) = (interval.map(Pace::new), Arc::downgrade(&tasks));
        let crew =
            Arc::new(Crew { engine, running, reconciler, pace, elastic, tasks: weak, _alive });
        (0..count).for_each(|_| crew.hire());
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

impl<R: Reconciler> Crew<R> {
    fn hire(self: &Arc<Self>) {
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
            let mut items = self.engine.queue.stream();
            while let Some(work) = items.next().await {
                if let Some(elastic) = &self.elastic {
                    elastic.free.fetch_sub(1, SeqCst);
                }
                let mut next = Some(self.engine.job(work));
                while let Some(job) = next {
                    next = self.run(job).await;
                }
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

    async fn run(self: &Arc<Self>, job: Job) -> Option<Job> {
        let engine = &*self.engine;
        let start = || {
            let entered = engine.ownership.is_some().then(|| self.running.enter(job.key()));
            Some((engine.start(job)?, entered))
        };
        let (run, entered) = match &self.pace {
            Some(pace) => pace.turn(start).await?,
            None => start()?,
        };
        let began = engine.stopwatch();
        let result = {
            let attempt =
                self.attempt(run.request.clone(), run.effective.timeout, entered.as_ref());
            let attempt = AssertUnwindSafe(attempt).catch_unwind();
            let mut attempt = pin!(attempt.instrument(engine.span(&run.request)));
            let mut elastic = self.elastic.as_ref();
            poll_fn(|context| {
                let poll = attempt.poll_unpin(context);
                if poll.is_pending()
                    && let Some(elastic) = elastic.take()
                    && elastic.free.compare_exchange(0, 1, SeqCst, SeqCst).is_ok()
                {
                    self.hire();
                }
                poll
            })
            .await
        };
        let result = result.unwrap_or_else(|panic| Err(engine.panicked(panic.into())));
        engine.settle(run, result, began.map(|began| began.elapsed()))
    }

    async fn attempt(
        &self,
        request: Request,
        timeout: Option<Duration>,
        entered: Option<&Entered<'_>>,
    ) -> Result<Action, Failure> {
        let reconcile = self.reconciler.reconcile(request);
        if timeout.is_none() && entered.is_none() {
            return reconcile.await;
        }
        let overrun = async {
            let Some(limit) = timeout else { return pending().await };
            tokio::time::sleep(limit).await;
            self.engine.tally.bump(Extra::Timeout);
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
        }
    }
}

impl Engine {
    /// Runs one ready item on this thread. False if there is none.
    pub(crate) fn step(
        &self,
        mut reconcile: impl FnMut(&Request) -> Result<Action, Failure>,
    ) -> bool {
        let Some(work) = self.queue.try_get() else { return false };
        let mut next = Some(self.job(work));
        while let Some(run) = next.and_then(|job| self.start(job)) {
            let began = self.stopwatch();
            let result = guarded(|| self.span(&run.request).in_scope(|| reconcile(&run.request)));
            let result = result.unwrap_or_else(|panic| Err(self.panicked(panic)));
            next = self.settle(run, result, began.map(|began| began.elapsed()));
        }
        true
    }

    /// The clock is read only for observers.
    #[inline]
    fn stopwatch(&self) -> Option<Instant> {
        (!self.observers.is_empty()).then(Instant::now)
    }

    #[inline]
    fn span(&self, request: &Request) -> tracing::Span {
        tracing::info_span!(
            "reconcile",
            controller = self.name,
            key = request.key(),
            event_id = request.event_id,
            cause = request.cause.as_str(),
        )
    }

    fn panicked(&self, panic: Panic) -> Failure {
        self.tally.bump(Extra::Panic);
        panic.into()
    }
}
