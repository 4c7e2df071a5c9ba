//! One controller: every layer joined, with its own queue and workers.

mod assemble;
mod blockers;
mod builder;
mod feed;
mod fresh;
pub mod outcome;
mod resume;
mod run;

use std::{
    collections::BTreeSet,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use blockers::Blocker;
pub use builder::PipelineBuilder;
use outcome::{Counters, Outcomes};
pub use resume::{Grade, Progress};
pub use run::Stopped;
use tokio::{sync::watch, time::Instant};

use crate::{
    enqueue::Enqueue,
    informer::{Change, Informer, Source, Store, Subscriber, Subscription},
    queue::{Cause, Intake, Queue},
    reconcile::{Action, Failure, Request, Runner},
};

/// One controller, from its watches to its reconciler. A clone is another handle to the same one.
///
/// On a cluster, [connect](PipelineBuilder::connect) it and [run](Self::run) it. Its core is synchronous, so it can
/// also be fed and stepped by hand, with no cluster and no runtime:
///
/// ```
/// use keyq_kube::informer::{Cache, Source};
/// use keyq_kube::{Action, Pipeline, object::Object};
///
/// let mut cache = Cache::new();
/// let pipeline = Pipeline::builder("web", Source::kind("shop.example/v1", "Web")).build(cache.store())?;
///
/// for version in 1..=10 {
///     let web = serde_json::json!({"metadata": {"name": "web", "resourceVersion": version.to_string()}});
///     for change in cache.put(Object::from_value(&web)?) {
///         pipeline.primary(&change);
///     }
/// }
/// let mut seen = Vec::new();
/// while pipeline.step(|request| {
///     seen.push(request.object().resource_version().to_owned());
///     Ok(Action::done())
/// }) {}
/// assert_eq!(seen, ["10"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pipeline(Arc<Shared>);

/// Watches and workers hold only their own stages, so that dropping the last handle ends the subscriptions.
struct Shared {
    enqueue: Arc<Enqueue>,
    queue: Arc<Queue>,
    runner: Arc<Runner>,
    outcomes: Arc<Outcomes>,
    resync: Option<Duration>,
    informers: Vec<Informer>,
    freshness: fresh::Freshness,
    /// Set if it is resumable.
    parts: Option<Arc<resume::Parts>>,
    subscriptions: Mutex<Vec<Subscription>>,
    /// The sources whose first list is not yet in.
    unsynced: watch::Sender<BTreeSet<usize>>,
    /// Set by a shutdown.
    deadline: watch::Sender<Option<Instant>>,
}

/// Feeding and stepping it by hand.
impl Pipeline {
    /// The settings of a controller for the objects of `primary`. `name` appears in outcomes, logs and spans.
    pub fn builder(name: impl Into<String>, primary: Source) -> PipelineBuilder {
        PipelineBuilder::new(name.into(), primary)
    }

    /// Takes a change of the primary, which its store already shows.
    ///
    /// While workers run on other threads, feed it through its [handlers](Self::handlers) instead, with
    /// [`Subscriber::leaving`] hooked to the cache.
    pub fn primary(&self, change: &Change) -> Intake {
        feed::primary(&self.0.enqueue, &self.0.runner.health, self.0.parts.as_deref(), change)
    }

    /// Takes a change seen by a secondary watch. They are numbered from 0, in the order in which they were added.
    pub fn secondary(&self, watch: usize, change: &Change) -> Intake {
        self.0.enqueue.secondary(watch, change)
    }

    /// Takes a secondary event, without sentinels, for the primary with this key: news from outside the cluster.
    pub fn trigger(&self, key: &str) -> Intake {
        self.0.enqueue.trigger(key)
    }

    /// A [trigger](Self::trigger) that is part of a first list, and so is never shed.
    pub(crate) fn trigger_listed(&self, key: &str) {
        self.0.enqueue.adopt(key, Cause::Watch);
    }

    /// Ends when no event is [paused](Intake::Paused).
    pub(crate) async fn room(&self) {
        self.0.queue.room().await;
    }

    /// One subscriber for each of its [sources](PipelineBuilder::sources). [`run`](Self::run) starts no reconcile
    /// before each has been told that it is synced.
    pub fn handlers(&self) -> Vec<Arc<dyn Subscriber>> {
        (0..=self.0.enqueue.watches()).map(|source| Arc::new(self.feed(source)) as _).collect()
    }

    /// Works off one ready item on this thread, and says whether there was one.
    ///
    /// Every rule applies but those that need a runtime: the wait for the first lists, the timeout, the pace and the
    /// resync.
    pub fn step(&self, reconcile: impl FnMut(&Request) -> Result<Action, Failure>) -> bool {
        self.0.queue.clock().ring();
        self.0.runner.step(reconcile)
    }
}

/// Gaining and losing keys, under an [`Ownership`](crate::Ownership).
impl Pipeline {
    /// Queues each cached object among `keys`, as a first list would. Call it once they are owned.
    pub fn adopt(&self, keys: impl Fn(&str) -> bool) {
        let mut cached = self.cache().keys();
        cached.retain(|key| keys(key));
        cached.sort_unstable();
        cached.iter().for_each(|key| self.0.enqueue.adopt(key, Cause::Create));
    }

    /// Ends when none of `keys` is being reconciled, and drops their timers and debts. Call it once they are no longer
    /// owned: then none can start either. Their pending items are filtered as they come up.
    pub async fn released(&self, keys: impl Fn(&str) -> bool) {
        let Shared { queue, runner, .. } = &*self.0;
        let lost: Vec<_> = queue.store().keys().into_iter().filter(|key| keys(key)).collect();
        runner.running.none_of(keys).await;
        runner.health.retain(|key| queue.owns(key));
        for key in lost {
            if !queue.owns(&key) {
                queue.forget(&key);
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Cancels the running reconciles of `keys`, each at its next `.await`. They count as failed.
    pub fn abort(&self, keys: impl Fn(&str) -> bool) {
        self.0.runner.running.abort(keys);
    }
}

/// Looking at it.
impl Pipeline {
    /// The controller's name.
    pub fn name(&self) -> &str {
        &self.0.outcomes.controller
    }

    /// How many reconciles may run at once. `None` is no bound.
    pub fn workers(&self) -> Option<usize> {
        self.0.runner.settings.workers
    }

    /// The cached primaries.
    pub fn cache(&self) -> &Store {
        self.0.queue.store()
    }

    /// Its watches, the primary's first. A pipeline that is fed by hand has none.
    pub fn informers(&self) -> &[Informer] {
        &self.0.informers
    }

    /// The watches whose caches its runs depend on.
    fn needed(&self) -> impl Iterator<Item = &Informer> {
        self.informers().iter().filter(|watch| !watch.source().optional)
    }

    /// Whether the first list of every watch is in.
    pub fn is_synced(&self) -> bool {
        self.0.unsynced.borrow().is_empty()
    }

    /// Waits until it [is synced](Self::is_synced).
    pub async fn synced(&self) {
        _ = self.0.unsynced.subscribe().wait_for(BTreeSet::is_empty).await;
    }

    /// False from the [failure threshold](PipelineBuilder::failure_threshold) until the next success, or until
    /// failing objects are deleted or pass to another replica.
    pub fn is_healthy(&self) -> bool {
        self.0.runner.health.is_good()
    }

    /// Whether any box or watch declares a sentinel.
    pub(crate) fn has_sentinels(&self) -> bool {
        self.0.enqueue.has_sentinels
    }

    /// Its outcomes so far, and more.
    pub fn counters(&self) -> Counters {
        let Shared { enqueue, queue, runner, outcomes, .. } = &*self.0;
        let mut counters = outcomes.tally.read();
        counters.ignored = enqueue.ignored.get();
        counters.over_limit = queue.counts.over_limit.get();
        counters.spared = queue.counts.spared.get();
        counters.waited = queue.counts.waited.get();
        counters.catch_ups = queue.counts.catch_ups.get();
        counters.masked = queue.counts.masked.get();
        counters.condition_errors = queue.evaluator().errors.get();
        counters.panics = runner.counts.panics.get();
        counters.timeouts = runner.counts.timeouts.get();
        counters.given_up = runner.counts.given_up.get();
        counters.deferred = runner.counts.deferred.get();
        counters.waited_for_writes = runner.writes.waits.get();
        counters.overdue_waits = runner.writes.overdue.get();
        counters.resumes = self.0.parts.as_ref().map(|it| it.resumes.each_ref().map(|n| n.get()));
        counters
    }

    /// Its queue's sizes and counts.
    pub fn queue_stats(&self) -> keyq::Stats {
        self.0.queue.stats()
    }

    /// Its queue's waits, if it was built with [timing](PipelineBuilder::timing).
    pub fn queue_timing(&self) -> Option<keyq::Timing> {
        self.0.queue.timing()
    }

    /// Where one resource stands in the queue.
    pub fn key_state(&self, key: &str) -> keyq::KeyState {
        self.0.queue.state(key)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({}, {})", self.name(), self.0.enqueue.source)
    }
}
