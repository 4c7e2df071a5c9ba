//! What a reconciler is asked, and what it answers.

use std::{fmt, sync::Arc, time::Duration};

use keyq::Sentinels;

use crate::{
    error::BoxError,
    guard::write_guarded,
    informer::{Store, object::Object},
    queue::{Cause, Due, Event, EventName, Retry},
};

/// Brings the world in line with one object. Any `Fn(Request) -> impl Future` with the right output is one.
///
/// One resource is never reconciled twice at once. An error, a panic or a timeout fails that one item, which is
/// logged, counted and retried.
pub trait Reconciler: Send + Sync + 'static {
    /// Does the work.
    fn reconcile(&self, request: Request) -> impl Future<Output = Result<Action, Failure>> + Send;
}

impl<F, Fut> Reconciler for F
where
    F: Fn(Request) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Action, Failure>> + Send,
{
    #[inline]
    fn reconcile(&self, request: Request) -> impl Future<Output = Result<Action, Failure>> + Send {
        self(request)
    }
}

/// One run's input. It is the same whether or not the work is event-aware.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) due: Due,
    pub(super) target: Option<Arc<str>>,
    pub(super) watched: Option<Arc<[Store]>>,
}

impl Request {
    /// The object as it is cached now, or its last state if it [is gone](Self::is_gone). It is never an earlier
    /// version: what an event changed is in the [sentinels](Self::sentinels).
    pub fn object(&self) -> &Object {
        &self.due.object
    }

    /// `namespace/name`, or `name` for an object of cluster scope.
    pub fn key(&self) -> &str {
        self.due.object.key()
    }

    /// Whether the object has been deleted. Only a controller that asks for such objects gets them.
    pub fn is_gone(&self) -> bool {
        self.due.gone
    }

    /// The declared target that the object names. `None` is the base.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// The event's sentinels or, for coalesced work, those of the last event that had any.
    pub fn sentinels(&self) -> &Sentinels {
        &self.due.first.sentinels
    }

    /// Why it runs.
    pub fn cause(&self) -> Cause {
        self.due.first.cause
    }

    /// The event's own number, which a retry keeps, or 0 for coalescing work.
    pub fn event_id(&self) -> u64 {
        self.due.first.event_id
    }

    /// The event's name, which is the same in every process. Coalescing work has none.
    ///
    /// ```
    /// # fn example(request: keyq_kube::Request) {
    /// // The receiver ignores a key that it has seen, so a retry or a restart sends no second mail.
    /// let idempotency_key = request.event_name().map(|name| format!("mail-{name}"));
    /// # }
    /// ```
    pub fn event_name(&self) -> Option<EventName> {
        self.due.first.name
    }

    /// The events that this run is for, oldest first. There are several only under
    /// [`batch`](crate::PipelineBuilder::batch), and then the four methods above tell of the first.
    pub fn events(&self) -> &[Event] {
        self.due.events()
    }

    /// Keeps the [mark](crate::Progress::mark) below this run's events until the result is dropped, for work that
    /// outlasts the run. For `keyq-operator` alone; it may change in any release.
    #[doc(hidden)]
    pub fn hold_mark(&self) -> impl Send + use<> {
        Vec::from_iter(
            self.events().iter().filter_map(|event| event.unfinished.as_ref()?.upgrade()),
        )
    }

    /// Failures since the resource last succeeded.
    pub fn attempts(&self) -> u32 {
        self.due.attempts
    }

    /// The cache of a secondary watch, by the order in which they were added. A pipeline that is fed by hand has none.
    /// A drop-in controller is sure to have one only for a kind that it [reads](crate::runtime::Controller::related).
    pub fn watched(&self, watch: usize) -> Option<&Store> {
        self.watched.as_ref()?.get(watch)?.for_reading()
    }
}

/// What follows a run that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Action {
    requeue: Option<Duration>,
    defer: Option<Duration>,
}

impl Action {
    /// Nothing, until the next event.
    pub fn done() -> Self {
        Self { requeue: None, defer: None }
    }

    /// Another run after `delay`. A resource has one timer, and the earliest time wins.
    pub fn requeue(delay: Duration) -> Self {
        Self { requeue: Some(delay), defer: None }
    }

    /// Not now: the same work runs again after `delay`, with its EventID and sentinels, and later events wait behind
    /// it. That is no failure, and no outcome yet. No event ends the wait early, not even a deletion.
    pub fn defer(delay: Duration) -> Self {
        Self { requeue: None, defer: Some(delay) }
    }

    /// The delay, if it is a deferral.
    pub fn deferred_for(&self) -> Option<Duration> {
        self.defer
    }

    /// The delay, if it is a requeue.
    pub fn requeue_after(&self) -> Option<Duration> {
        self.requeue
    }
}

/// Why a reconcile failed. Any error or text converts into it, so `?` works.
///
/// The item is retried after its backoff, with its EventID and sentinels, and later events wait behind it.
pub struct Failure {
    error: BoxError,
    pub(crate) retry: Retry,
}

impl Failure {
    /// Retries after `delay` in place of the backoff.
    #[must_use]
    pub fn retry_after(self, delay: Duration) -> Self {
        Self { retry: Retry::After(delay), ..self }
    }

    /// Gives this item up.
    #[must_use]
    pub fn no_retry(self) -> Self {
        Self { retry: Retry::Never, ..self }
    }

    /// The same retry with another error. For `keyq-operator` alone; it may change in any release.
    #[doc(hidden)]
    #[must_use]
    pub fn reworded(self, text: String) -> Self {
        Self { error: text.into(), ..self }
    }

    /// The error that it was made from.
    pub fn error(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.error
    }
}

impl<E> From<E> for Failure
where
    BoxError: From<E>,
{
    fn from(error: E) -> Self {
        Self { error: error.into(), retry: Retry::Backoff }
    }
}

/// The error, then each of its sources that it has not already quoted.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_guarded(f, || {
            let mut text = self.error.to_string();
            // An error may name itself as its source.
            for source in std::iter::successors(self.error.source(), |it| it.source()).take(64) {
                let source = source.to_string();
                if !text.contains(&source) {
                    text.extend([": ", &source]);
                }
            }
            text
        })
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure").field("error", &self.error).field("retry", &self.retry).finish()
    }
}
