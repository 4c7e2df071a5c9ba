//! Every setting of one controller.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use wildmatch::WildMatch;

use super::{
    outcome::{Observer, Outcome},
    resume::PartOf,
};
use crate::{
    enqueue::{
        self,
        secondary::Watch,
        target::{PreReconcile, Target},
    },
    informer::{Index, Source},
    queue::{self, FairBy, Ownership, behaviour::Behaviour},
    reconcile::{self, Backoff, Requeue},
};

/// The settings of a [`Pipeline`](super::Pipeline). They are checked by [`connect`](Self::connect) or
/// [`build`](Self::build).
#[must_use]
pub struct PipelineBuilder {
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) indexes: Vec<Index>,
    pub(super) enqueue: enqueue::Settings,
    pub(crate) queue: queue::Settings,
    pub(crate) reconcile: reconcile::Settings,
    pub(super) resync: Option<Duration>,
    pub(super) frozen_at: Option<SystemTime>,
    pub(super) observers: Vec<Box<Observer>>,
    pub(super) parts: Option<(usize, PartOf)>,
    pub(super) revision: String,
}

/// What it watches.
impl PipelineBuilder {
    pub(super) fn new(name: String, source: Source) -> Self {
        let (indexes, enqueue, queue, reconcile, resync, frozen_at, observers) = Default::default();
        let (parts, revision) = Default::default();
        #[rustfmt::skip]
        let builder = Self { name, source, indexes, enqueue, queue, reconcile, resync, frozen_at, observers, parts, revision };
        builder
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn with_base(self, change: impl FnOnce(Target) -> Target) -> Self {
        self.with(|it| it.enqueue.base = change(std::mem::take(&mut it.enqueue.base)))
    }

    /// The primary's source, then that of each secondary watch.
    pub fn sources(&self) -> Vec<&Source> {
        std::iter::once(&self.source)
            .chain(self.enqueue.watches.iter().map(|watch| &watch.source))
            .collect()
    }

    /// Changes the primary's source.
    pub fn primary_with(self, change: impl FnOnce(Source) -> Source) -> Self {
        Self { source: change(self.source), ..self }
    }

    /// Adds an index to the primary's cache, when it is [connected](Self::connect).
    pub fn index(self, index: Index) -> Self {
        self.with(|it| it.indexes.push(index))
    }

    /// Adds a secondary watch.
    pub fn watch(self, watch: Watch) -> Self {
        self.with(|it| it.enqueue.watches.push(watch))
    }

    /// Works only on primaries whose namespace matches one of these globs, with `*` and `?`. None is no limit.
    pub fn allowed_namespaces(self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(|it| it.enqueue.namespaces.allowed.extend(globs.into_iter().map(glob)))
    }

    /// Never works on primaries whose namespace matches one of these globs, allowed or not.
    pub fn restricted_namespaces(self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(|it| it.enqueue.namespaces.restricted.extend(globs.into_iter().map(glob)))
    }

    /// Works only on the keys that this replica owns.
    pub fn ownership(self, ownership: Arc<dyn Ownership>) -> Self {
        self.with(|it| it.queue.ownership = Some(ownership))
    }

    /// Keeps track of how far its work has got, so that another process can take up from there. For `keyq-serve` alone;
    /// it may change in any release.
    ///
    /// `part_of` divides the keys into this many `parts`, such as shards. Nothing runs in a part until it is
    /// [resumed](super::Pipeline::resume).
    #[doc(hidden)]
    pub fn resumable(
        self,
        parts: usize,
        part_of: impl Fn(&str) -> usize + Send + Sync + 'static,
    ) -> Self {
        Self { parts: Some((parts, Box::new(part_of))), ..self }
    }

    /// Names the version of its configuration. Under `--resume`, it gets the events that it missed only if the last
    /// holder had the same one, and the same source, namespaces, targets, event awareness and names of sentinels.
    pub fn revision(self, revision: impl Into<String>) -> Self {
        Self { revision: revision.into(), ..self }
    }
}

/// What gets into the queue.
impl PipelineBuilder {
    /// The base box's sentinels, gates and event awareness.
    pub fn pre_reconcile(self, pre_reconcile: PreReconcile) -> Self {
        self.with_base(|base| base.pre_reconcile(pre_reconcile))
    }

    /// Other settings for the objects that [name](crate::target::ANNOTATIONS) this target.
    pub fn target(self, name: impl Into<String>, target: Target) -> Self {
        self.with(|it| it.enqueue.targets.push((name.into(), target)))
    }

    /// The depth at which the queue counts as full. Without a [behaviour](Self::behaviour), that is only logged and
    /// counted. 0, the default, is no limit.
    pub fn max_depth(self, max_depth: usize) -> Self {
        self.with(|it| it.queue.max_depth = max_depth)
    }

    /// What happens to events that find the queue deep.
    pub fn behaviour(self, behaviour: Behaviour) -> Self {
        self.with(|it| it.queue.behaviour = Some(behaviour))
    }

    /// The most slots that one resource's events may hold. Further ones are dropped, under any behaviour, and a
    /// catch-up follows unless that is [turned off](Behaviour::catch_up).
    pub fn max_per_resource(self, most: usize) -> Self {
        self.with(|it| it.queue.max_per_resource = Some(most))
    }

    /// Holds a resource's work back until it has been quiet for `quiet`, but no longer than `max`.
    pub fn debounce(self, quiet: Duration, max: Duration) -> Self {
        self.with(|it| it.queue.debounce = Some((quiet, max)))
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
        self.with(|it| it.reconcile.workers = Some(workers))
    }

    /// Runs every ready resource at once, however many there are.
    pub fn unbounded(self) -> Self {
        self.with(|it| it.reconcile.workers = None)
    }

    /// Serves groups of resources in turn, so that a group with a long backlog delays no other.
    pub fn fair_by(self, fair_by: FairBy) -> Self {
        self.with(|it| it.queue.fair_by = Some(fair_by))
    }

    /// How many reconciles of one [group](Self::fair_by) run at once, even if other workers are idle.
    pub fn max_workers_per_group(self, most: usize) -> Self {
        self.with(|it| it.queue.max_workers_per_group = Some(most))
    }

    /// Hands the reconciler up to this many (1 to 1000) of an object's pending [events](crate::Request::events) in one
    /// run. Each has passed the reconcile gate on its own. They succeed together, or are retried together.
    pub fn batch(self, most: usize) -> Self {
        self.with(|it| it.queue.batch = Some(most))
    }

    /// Cancels a reconcile that takes longer, at its next `.await`, and fails its item.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with_base(|base| base.timeout(timeout))
    }

    /// Starts at most this many reconciles a second, evenly spaced.
    pub fn max_per_second(self, rate: f64) -> Self {
        self.with(|it| it.reconcile.max_per_second = Some(rate))
    }

    /// Runs an object again after each success.
    pub fn requeue(self, requeue: Requeue) -> Self {
        self.with_base(|base| base.requeue(requeue))
    }

    /// The waits between attempts.
    pub fn retry_backoff(self, backoff: Backoff) -> Self {
        self.with(|it| it.queue.backoff = backoff)
    }

    /// Whether the reconciler also gets objects that [are gone](crate::Request::is_gone). By default their work is
    /// filtered, and their last state is not kept.
    pub fn reconcile_gone(self, reconcile_gone: bool) -> Self {
        self.with(|it| it.queue.keep_gone = reconcile_gone)
    }

    /// For replaying a recording: conditions see this time, and there is no debounce, requeue or resync.
    pub fn frozen_at(self, now: SystemTime) -> Self {
        self.with(|it| it.frozen_at = Some(now))
    }
}

/// What can be seen of it.
impl PipelineBuilder {
    /// Adds a function that hears each outcome, on the watch's or the worker's task. It must be quick, must not block,
    /// and must not feed this pipeline or shut it down.
    pub fn observer(self, observer: impl Fn(&Outcome<'_>) + Send + Sync + 'static) -> Self {
        self.with(|it| it.observers.push(Box::new(observer)))
    }

    /// This many different objects failing in a row make it [unhealthy](super::Pipeline::is_healthy). The default is
    /// 5, and 0 is never.
    pub fn failure_threshold(self, failure_threshold: usize) -> Self {
        self.with(|it| it.reconcile.failure_threshold = failure_threshold)
    }

    /// Whether the queue [measures](super::Pipeline::queue_timing) waits, for a few clock reads an item.
    pub fn timing(self, timing: bool) -> Self {
        self.with(|it| it.queue.timing = timing)
    }
}

fn glob(glob: impl AsRef<str>) -> WildMatch {
    WildMatch::new(glob.as_ref())
}

impl fmt::Debug for PipelineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PipelineBuilder({}, {})", self.name, self.source)
    }
}
