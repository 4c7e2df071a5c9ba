//! What keyq adds to kube's `Controller`, one call each.

use std::{fmt::Debug, hash::Hash, time::Duration};

use kube::Resource;
use serde::de::DeserializeOwned;

use super::Controller;
use crate::{
    Behaviour, Gate, PipelineBuilder, Sentinel,
    informer::{Index, Store},
};

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// Computes a sentinel for each update. Gates test it, and [`current_request`](super::current_request) has it.
    ///
    /// A stream has no old object to compare with, so there [`run`](Self::run) yields one error and ends.
    #[must_use]
    pub fn sentinel(self, sentinel: impl Into<Sentinel>) -> Self {
        Self { pre_reconcile: self.pre_reconcile.sentinel(sentinel), ..self }
    }

    /// Filters events before the queue, and before any decoding.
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

    /// Cuts `metadata.managedFields` from what is cached and decoded, which often halves both.
    #[must_use]
    pub fn without_managed_fields(self) -> Self {
        Self { managed_fields: false, ..self }
    }

    /// The lean cache of the primaries. With a stream for input, it shows only the metadata in that stream's store.
    pub fn cache(&self) -> Store {
        self.cache.clone()
    }

    /// Adds an index to the [`cache`](Self::cache). With a stream for input, [`run`](Self::run) yields one error and ends.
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
