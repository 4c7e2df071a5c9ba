//! What keyq adds to kube's `Controller`, one call each.

use std::{fmt::Debug, hash::Hash, sync::atomic::Ordering::Relaxed, time::Duration};

use kube::Resource;
use serde::de::DeserializeOwned;

use super::Controller;
use crate::{
    Behaviour, FairBy, Gate, PipelineBuilder, Sentinel,
    informer::{Index, Store},
};

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// Computes a sentinel for each update. Gates test it, and [`current_request`](super::current_request) has it.
    ///
    /// A stream has no old object to compare with, so there this is a [wrong setting](Self::try_run).
    #[must_use]
    pub fn sentinel(self, sentinel: impl Into<Sentinel>) -> Self {
        Self { pre_reconcile: self.pre_reconcile.sentinel(sentinel), ..self }
    }

    /// Filters events before the queue, and before any decoding.
    ///
    /// An update that adds a finalizer passes any test of sentinels, at either gate, because kube's `finalizer` does
    /// its work in the run after that.
    #[must_use]
    pub fn enqueue_gate(self, gate: Gate) -> Self {
        Self { pre_reconcile: self.pre_reconcile.enqueue_gate(gate), ..self }
    }

    /// Holds back work after the queue, by the current object and the item's sentinels.
    #[must_use]
    pub fn reconcile_gate(self, gate: Gate) -> Self {
        Self { pre_reconcile: self.pre_reconcile.reconcile_gate(gate), ..self }
    }

    /// Gives each event a reconcile of its own, in order. A requeue from the error policy keeps the failed event.
    #[must_use]
    pub fn event_aware(self, event_aware: bool) -> Self {
        Self { pre_reconcile: self.pre_reconcile.event_aware(event_aware), ..self }
    }

    /// Sets the queue's depth, and what happens as it fills.
    #[must_use]
    pub fn behaviour(self, max_depth: usize, behaviour: Behaviour) -> Self {
        self.configure(move |builder| builder.max_depth(max_depth).behaviour(behaviour))
    }

    /// Cancels a reconcile that takes longer, and retries it after a backoff.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        self.configure(move |builder| builder.timeout(timeout))
    }

    /// Serves groups of objects in turn, so that a group with a long backlog delays no other.
    ///
    /// Work waits only under a limit: set `Config::concurrency`, or `max_workers_per_group` through
    /// [`configure`](Self::configure).
    ///
    /// ```no_run
    /// # use keyq_kube::{FairBy, runtime::{Config, Controller}};
    /// # fn example(controller: Controller<k8s_openapi::api::core::v1::Pod>) {
    /// let controller = controller.with_config(Config::default().concurrency(8)).fair_by(FairBy::Namespace);
    /// # }
    /// ```
    #[must_use]
    pub fn fair_by(self, fair_by: FairBy) -> Self {
        self.configure(move |builder| builder.fair_by(fair_by))
    }

    /// Lets changes overtake the first list, so that a restart with a long backlog delays no edit.
    ///
    /// An object's second run can then follow its first at once, before the cache shows what the first one wrote.
    /// Write through a [tracked](crate::reconcile::tracked) client if that would do harm.
    ///
    /// ```no_run
    /// # fn example(controller: keyq_kube::runtime::Controller<k8s_openapi::api::core::v1::Pod>) {
    /// let controller = controller.changes_first();
    /// # }
    /// ```
    #[must_use]
    pub fn changes_first(self) -> Self {
        self.configure(|mut builder| {
            builder.queue.one_lane = false;
            builder
        })
    }

    /// Its name in logs and metrics. The default is the plural of its kind.
    ///
    /// ```no_run
    /// # fn example(controller: keyq_kube::runtime::Controller<k8s_openapi::api::core::v1::Pod>) {
    /// let controller = controller.named("pod-reaper");
    /// # }
    /// ```
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Cuts `metadata.managedFields` from what is cached and decoded, which often halves both.
    #[must_use]
    pub fn without_managed_fields(self) -> Self {
        Self { managed_fields: false, ..self }
    }

    /// The cached primaries, as JSON. With a stream for input, it shows only the metadata in that stream's store.
    pub fn cache(&self) -> Store {
        self.cache_wanted.store(true, Relaxed);
        self.cache.clone()
    }

    /// Adds an index to the [`primaries`](Self::primaries). With a stream for input, it is a
    /// [wrong setting](Self::try_run).
    #[must_use]
    pub fn index(mut self, index: Index) -> Self {
        match &mut self.own {
            Some(own) => own.cache.add_index(index),
            None => self.index_refused = true,
        }
        self
    }

    /// Anything else that a pipeline can do: targets, resync, a rate limit, observers. It is applied last.
    #[must_use]
    pub fn configure(
        mut self,
        edit: impl FnOnce(PipelineBuilder) -> PipelineBuilder + Send + 'static,
    ) -> Self {
        self.edits.push(Box::new(edit));
        self
    }
}
