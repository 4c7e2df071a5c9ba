//! Every setting of one controller.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use wildmatch::WildMatch;

use crate::{
    Backoff, Behaviour, Outcome, Ownership, PreReconcile, Requeue, Target, Watch,
    engine::{Namespaces, Observer, Rules},
    informer::{Index, Source},
};

/// The settings of a [`Pipeline`](super::Pipeline). They are checked by [`connect`](Self::connect) or
/// [`build`](Self::build).
#[must_use]
pub struct PipelineBuilder {
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) indexes: Vec<Index>,
    pub(super) watches: Vec<Watch>,
    pub(super) namespaces: Namespaces,
    pub(super) base: Target,
    pub(super) targets: Vec<(String, Target)>,
    pub(super) workers: Option<usize>,
    pub(super) max_per_second: Option<f64>,
    pub(super) resync: Option<Duration>,
    pub(super) max_depth: usize,
    pub(super) behaviour: Option<Behaviour>,
    pub(super) failure_threshold: usize,
    pub(super) debounce: Option<(Duration, Duration)>,
    pub(super) backoff: Backoff,
    pub(super) timing: bool,
    pub(super) rules: Rules,
    pub(super) ownership: Option<Arc<dyn Ownership>>,
    pub(super) observers: Vec<Box<Observer>>,
}

/// What it watches.
impl PipelineBuilder {
    pub(super) fn new(name: String, source: Source) -> Self {
        Self {
            name,
            source,
            indexes: Vec::new(),
            watches: Vec::new(),
            namespaces: Namespaces::default(),
            base: Target::new(),
            targets: Vec::new(),
            workers: Some(1),
            max_per_second: None,
            resync: None,
            max_depth: 0,
            behaviour: None,
            failure_threshold: 5,
            debounce: None,
            backoff: Backoff::default(),
            timing: false,
            rules: Rules::default(),
            ownership: None,
            observers: Vec::new(),
        }
    }

    /// The primary's source, then that of each secondary watch.
    pub fn sources(&self) -> Vec<&Source> {
        std::iter::once(&self.source)
            .chain(self.watches.iter().map(|watch| &watch.source))
            .collect()
    }

    /// Changes the primary's source.
    pub fn primary_with(self, change: impl FnOnce(Source) -> Source) -> Self {
        Self { source: change(self.source), ..self }
    }

    /// Adds an index to the primary's cache, when it is [connected](Self::connect).
    pub fn index(mut self, index: Index) -> Self {
        self.indexes.push(index);
        self
    }

    /// Adds a secondary watch.
    pub fn watch(mut self, watch: Watch) -> Self {
        self.watches.push(watch);
        self
    }

    /// Works only on primaries whose namespace matches one of these globs, with `*` and `?`. None is no limit.
    pub fn allowed_namespaces(mut self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.namespaces.allowed.extend(globs.into_iter().map(|glob| WildMatch::new(glob.as_ref())));
        self
    }

    /// Never works on primaries whose namespace matches one of these globs, allowed or not.
    pub fn restricted_namespaces(
        mut self,
        globs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        self.namespaces
            .restricted
            .extend(globs.into_iter().map(|glob| WildMatch::new(glob.as_ref())));
        self
    }

    /// Works only on the keys that this replica owns.
    pub fn ownership(self, ownership: Arc<dyn Ownership>) -> Self {
        Self { ownership: Some(ownership), ..self }
    }
}

/// What gets into the queue.
impl PipelineBuilder {
    /// The base box's sentinels, gates and event awareness.
    pub fn pre_reconcile(self, pre_reconcile: PreReconcile) -> Self {
        Self { base: self.base.pre_reconcile(pre_reconcile), ..self }
    }

    /// Other settings for the objects that [name](crate::target::ANNOTATIONS) this target.
    pub fn target(mut self, name: impl Into<String>, target: Target) -> Self {
        self.targets.push((name.into(), target));
        self
    }

    /// The depth at which the queue counts as full. Without a [behaviour](Self::behaviour), that is only logged and
    /// counted. 0, the default, is no limit.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// What happens to events that find the queue deep.
    pub fn behaviour(self, behaviour: Behaviour) -> Self {
        Self { behaviour: Some(behaviour), ..self }
    }

    /// Holds a resource's work back until it has been quiet for `quiet`, but no longer than `max`.
    pub fn debounce(self, quiet: Duration, max: Duration) -> Self {
        Self { debounce: Some((quiet, max)), ..self }
    }

    /// Runs every cached object once in each `period`, in the low lane, spread over a tenth of it.
    pub fn resync(self, period: Duration) -> Self {
        Self { resync: Some(period), ..self }
    }
}

/// How work runs.
impl PipelineBuilder {
    /// How many reconciles run at once. The default is 1.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Runs every ready resource at once, however many there are.
    pub fn unbounded(self) -> Self {
        Self { workers: None, ..self }
    }

    /// Cancels a reconcile that takes longer, at its next `.await`, and fails its item.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { base: self.base.timeout(timeout), ..self }
    }

    /// Starts at most this many reconciles a second, evenly spaced.
    pub fn max_per_second(self, rate: f64) -> Self {
        Self { max_per_second: Some(rate), ..self }
    }

    /// Runs an object again after each success.
    pub fn requeue(self, requeue: Requeue) -> Self {
        Self { base: self.base.requeue(requeue), ..self }
    }

    /// The waits between attempts.
    pub fn retry_backoff(mut self, backoff: Backoff) -> Self {
        (self.backoff, self.rules.max_attempts) = (backoff, backoff.max_attempts);
        self
    }

    /// Whether the reconciler also gets objects that [are gone](crate::Request::is_gone). By default their work is
    /// filtered, and their last state is not kept.
    pub fn reconcile_gone(mut self, reconcile_gone: bool) -> Self {
        self.rules.reconcile_gone = reconcile_gone;
        self
    }

    /// As in kube-runtime, each run replaces the resource's timer, and any event ends a backoff.
    pub(crate) fn with_kube_timing(mut self) -> Self {
        (self.rules.replace_timers, self.rules.any_event_ends_backoff) = (true, true);
        self
    }

    /// For replaying a recording: conditions see this time, and there is no debounce, requeue or resync.
    pub fn frozen_at(mut self, now: SystemTime) -> Self {
        self.rules.frozen_at = Some(now);
        self
    }
}

/// What can be seen of it.
impl PipelineBuilder {
    /// Adds a function that hears each outcome, on the watch's or the worker's task. It must be quick, must not block,
    /// and must not feed this pipeline or shut it down.
    pub fn observer(mut self, observer: impl Fn(&Outcome<'_>) + Send + Sync + 'static) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// This many different objects failing in a row make it [unhealthy](super::Pipeline::is_healthy). The default is
    /// 5, and 0 is never.
    pub fn failure_threshold(self, failure_threshold: usize) -> Self {
        Self { failure_threshold, ..self }
    }

    /// Whether the queue [measures](super::Pipeline::queue_timing) waits, for a few clock reads an item.
    pub fn timing(self, timing: bool) -> Self {
        Self { timing, ..self }
    }
}

impl fmt::Debug for PipelineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PipelineBuilder({}, {})", self.name, self.source)
    }
}
