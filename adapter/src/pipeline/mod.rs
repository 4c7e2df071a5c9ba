//! One controller: every layer joined, with its own queue and workers.

mod assemble;
mod builder;
mod feed;
mod run;

use std::{
    collections::BTreeSet,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use builder::PipelineBuilder;
pub use run::Stopped;
use tokio::{sync::watch, time::Instant};

use crate::{
    Action, Cause, Counters, Failure, Intake, Request,
    clock::TokioClock,
    engine::Engine,
    informer::{Change, Informer, Source, Store, Subscriber, Subscription},
    workers::Running,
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

/// Watches and workers hold only the engine, so that dropping the last handle ends the subscriptions.
struct Shared {
    engine: Arc<Engine>,
    running: Arc<Running>,
    clock: TokioClock,
    workers: Option<usize>,
    interval: Option<Duration>,
    resync: Option<Duration>,
    informers: Vec<Informer>,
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
        self.0.engine.primary(change)
    }

    /// Takes a change seen by a secondary watch. They are numbered from 0, in the order in which they were added.
    pub fn secondary(&self, watch: usize, change: &Change) -> Intake {
        self.0.engine.secondary(watch, change)
    }

    /// Takes a secondary event, without sentinels, for the primary with this key: news from outside the cluster.
    pub fn trigger(&self, key: &str) -> Intake {
        self.0.engine.trigger(key)
    }

    /// A [trigger](Self::trigger) that is part of a first list, and so is never shed.
    pub(crate) fn trigger_listed(&self, key: &str) {
        self.0.engine.adopt(key, Cause::Watch);
    }

    /// Ends when no event is [paused](Intake::Paused).
    pub(crate) async fn room(&self) {
        self.0.engine.pressure.room().await;
    }

    /// One subscriber for each of its [sources](PipelineBuilder::sources). [`run`](Self::run) starts no reconcile
    /// before each has been told that it is synced.
    pub fn handlers(&self) -> Vec<Arc<dyn Subscriber>> {
        let Shared { engine, unsynced, .. } = &*self.0;
        let feed =
            |source| feed::Feed { engine: engine.clone(), source, unsynced: unsynced.clone() };
        (0..=engine.secondaries.len()).map(|source| Arc::new(feed(source)) as _).collect()
    }

    /// Works off one ready item on this thread, and says whether there was one.
    ///
    /// Every rule applies but those that need a runtime: the wait for the first lists, the timeout, the pace and the
    /// resync.
    pub fn step(&self, reconcile: impl FnMut(&Request) -> Result<Action, Failure>) -> bool {
        self.0.clock.ring();
        self.0.engine.step(reconcile)
    }
}

/// Gaining and losing keys, under an [`Ownership`](crate::Ownership).
impl Pipeline {
    /// Queues each cached object among `keys`, as a first list would. Call it once they are owned.
    pub fn adopt(&self, keys: impl Fn(&str) -> bool) {
        let mut cached = self.0.engine.store.keys();
        cached.retain(|key| keys(key));
        cached.sort_unstable();
        cached.iter().for_each(|key| self.0.engine.adopt(key, Cause::Create));
    }

    /// Ends when none of `keys` is being reconciled, and drops their timers and debts. Call it once they are no longer
    /// owned: then none can start either. Their pending items are filtered as they come up.
    pub async fn released(&self, keys: impl Fn(&str) -> bool) {
        let engine = &self.0.engine;
        let cached = engine.store.keys();
        let lost: Vec<_> = cached.into_iter().filter(|key| keys(key)).collect();
        self.0.running.none_of(keys).await;
        engine.health.retain(|key| engine.owns(key));
        for key in lost {
            if !engine.owns(&key) {
                engine.forget(&key);
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Cancels the running reconciles of `keys`, each at its next `.await`. They count as failed.
    pub fn abort(&self, keys: impl Fn(&str) -> bool) {
        self.0.running.abort(keys);
    }
}

/// Looking at it.
impl Pipeline {
    /// The controller's name.
    pub fn name(&self) -> &str {
        &self.0.engine.name
    }

    /// How many reconciles may run at once. `None` is no bound.
    pub fn workers(&self) -> Option<usize> {
        self.0.workers
    }

    /// The cached primaries.
    pub fn cache(&self) -> &Store {
        &self.0.engine.store
    }

    /// Its watches, the primary's first. A pipeline that is fed by hand has none.
    pub fn informers(&self) -> &[Informer] {
        &self.0.informers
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
        self.0.engine.health.is_good()
    }

    /// Whether any box or watch declares a sentinel.
    pub(crate) fn has_sentinels(&self) -> bool {
        self.0.engine.has_sentinels
    }

    /// Its outcomes so far, and more.
    pub fn counters(&self) -> Counters {
        self.0.engine.tally.read()
    }

    /// Its queue's sizes and counts.
    pub fn queue_stats(&self) -> keyq::Stats {
        self.0.engine.queue.stats()
    }

    /// Its queue's waits, if it was built with [timing](PipelineBuilder::timing).
    pub fn queue_timing(&self) -> Option<keyq::Timing> {
        self.0.engine.queue.timing()
    }

    /// Where one resource stands in the queue.
    pub fn key_state(&self, key: &str) -> keyq::KeyState {
        self.0.engine.queue.state((key, self.0.engine.gvk))
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({}, {})", self.name(), self.0.engine.source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Facts, Gate, PreReconcile, informer::Cache, object::Object};

    #[test]
    fn a_deleted_object_leaves_no_debt_at_either_gate() {
        for side in [PreReconcile::enqueue_gate, PreReconcile::reconcile_gate] {
            let shut = side(PreReconcile::new(), Gate::new().when(|_: &Facts| false));
            let builder = Pipeline::builder("web", Source::kind("v1", "Pod")).pre_reconcile(shut);
            let mut cache = Cache::new();
            let pipeline = builder.build(cache.store()).unwrap();
            let web = Object::parse(br#"{"metadata":{"name":"web"}}"#).unwrap();
            for (write, owed) in [(Cache::put as fn(&mut _, _) -> _, true), (Cache::remove, false)]
            {
                write(&mut cache, web.clone()).for_each(|change| _ = pipeline.primary(&change));
                while pipeline.step(|_| Ok(Action::done())) {}
                assert_eq!(!pipeline.0.engine.debts.is_empty(), owed);
            }
        }
    }

    #[tokio::test]
    async fn an_object_without_work_that_is_deleted_after_a_shutdown_is_not_kept() {
        let builder = Pipeline::builder("web", Source::kind("v1", "Pod")).reconcile_gone(true);
        let pipeline = builder.build(Cache::new().store()).unwrap();
        pipeline.shutdown(Duration::ZERO);
        let last = Object::parse(br#"{"metadata":{"name":"web"}}"#).unwrap();
        pipeline.0.engine.leaving(&last);
        assert!(!pipeline.0.engine.graves.is_empty());
        _ = pipeline.primary(&Change::Delete { last });
        assert!(pipeline.0.engine.graves.is_empty());
    }

    #[test]
    fn a_store_that_tells_of_no_deletions_is_left_no_debts() {
        struct Always(Object);

        impl crate::informer::Foreign for Always {
            fn get(&self, _: &str) -> Option<Object> {
                Some(self.0.clone())
            }

            fn list(&self) -> Vec<Object> {
                vec![self.0.clone()]
            }

            fn len(&self) -> usize {
                1
            }
        }

        let shut = PreReconcile::new().enqueue_gate(Gate::new().when(|_: &Facts| false));
        let builder = Pipeline::builder("web", Source::kind("v1", "Pod")).pre_reconcile(shut);
        let web = Object::parse(br#"{"metadata":{"name":"web"}}"#).unwrap();
        let pipeline = builder.build(Store::foreign(Always(web))).unwrap();
        pipeline.trigger("web");
        assert_eq!(pipeline.counters().total(crate::OutcomeKind::Filtered), 1);
        assert!(pipeline.0.engine.debts.is_empty());
    }
}
