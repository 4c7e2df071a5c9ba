//! Between the pipeline's workers and the task that polls the results.
//!
//! kube's signature lets the reconciler and the error policy be neither `Send` nor `Sync`, so only that task may call
//! them. A worker asks it for the reconciler's future, and runs the future itself.

use std::{hash::Hash, sync::Arc, time::Duration};

use futures::{TryFuture, TryFutureExt};
use kube::{
    Resource,
    runtime::{reflector::ObjectRef, watcher},
};
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tracing::{Instrument, Span};

use super::{
    Action, Error,
    private::requeue_after,
    stores::View,
    wakes::{Reason, Wakes},
};
use crate::{
    Failure, Reconciler, Request,
    guard::{Panic, guarded},
    queue::Retry,
};

tokio::task_local! {
    static REQUEST: Request;
}

/// The item that is being reconciled, with its sentinels, cause and EventID.
///
/// It is there within a [`Controller`](super::Controller)'s reconciler and error policy, but not in tasks that they spawn.
pub fn current_request() -> Option<Request> {
    REQUEST.try_with(Request::clone).ok()
}

pub(super) type Output<K, E> = Result<(ObjectRef<K>, Action), Error<E, watcher::Error>>;

/// A call of user code on a worker's behalf.
pub(super) struct Call<K, T> {
    pub object: Arc<K>,
    pub request: Request,
    reply: oneshot::Sender<Result<T, Panic>>,
}

impl<K, T> Call<K, T> {
    /// Does nothing for a worker that has timed out or been stopped.
    pub fn answer(self, span: &Span, call: impl FnOnce(Arc<K>) -> T) {
        let Self { object, request, reply } = self;
        if !reply.is_closed() {
            _ = reply
                .send(guarded(|| span.in_scope(|| REQUEST.sync_scope(request, || call(object)))));
        }
    }
}

pub(super) enum Job<K: Resource, Fut: TryFuture<Error: 'static>> {
    /// The span is made where the results are polled, so that it is within the caller's.
    Start(Call<K, (Fut, Span)>, Option<Reason>),
    Failed(Call<K, Action>, Span, Fut::Error, ObjectRef<K>),
    Yield(Output<K, Fut::Error>),
}

pub(super) type Jobs<K, Fut> = mpsc::UnboundedSender<Job<K, Fut>>;

pub(super) struct Bridge<K: Resource + 'static, Fut: TryFuture<Error: 'static>>
where
    K::DynamicType: Eq + Hash,
{
    pub jobs: Jobs<K, Fut>,
    pub view: View<K>,
    pub typed: Typed,
    pub wakes: Arc<Wakes>,
    /// kube adds it to each requeue.
    pub debounce: Duration,
    /// Bounds the objects that are decoded and not yet started, however many workers there are.
    pub starting: Semaphore,
}

/// Where the typed object comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Typed {
    Cache,
    /// From kube's store if that has the same version, which saves decoding it again.
    Either,
    Store,
}

impl<K, Fut> Bridge<K, Fut>
where
    K: Clone + Resource + DeserializeOwned + Send + Sync,
    K::DynamicType: Eq + Hash + Clone,
    Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send,
{
    fn object(&self, request: &Request) -> Result<Arc<K>, Failure> {
        let cached = request.object();
        let stored = (self.typed != Typed::Cache).then(|| self.view.typed(cached.key())).flatten();
        let (error, mut failure) = match stored {
            Some(stored) if self.typed == Typed::Store => return Ok(stored),
            Some(stored)
                if stored.meta().resource_version.as_deref() == Some(cached.resource_version()) =>
            {
                return Ok(stored);
            }
            None if self.typed == Typed::Store => {
                let gone = super::stores::reference::<K>(cached.key(), self.view.dyntype.clone());
                (
                    Error::ObjectNotFound(Box::new(gone.erase())),
                    Failure::from("the object has left the store"),
                )
            }
            _ => match cached.decode() {
                Ok(object) => return Ok(Arc::new(object)),
                Err(error) => {
                    let cause = kube::Error::SerdeError(serde::de::Error::custom(&error));
                    (Error::QueueError(watcher::Error::WatchFailed(cause)), Failure::from(error))
                }
            },
        };
        _ = self.jobs.send(Job::Yield(Err(error)));
        failure.retry = Retry::NextEvent;
        Err(failure)
    }

    #[inline]
    fn delay(&self, action: &Action) -> Option<Duration> {
        requeue_after(action).map(|delay| delay.saturating_add(self.debounce))
    }

    async fn ask<T>(
        &self,
        object: Arc<K>,
        request: Request,
        job: impl FnOnce(Call<K, T>) -> Job<K, Fut>,
    ) -> Result<T, Failure> {
        let (reply, answer) = oneshot::channel();
        _ = self.jobs.send(job(Call { object, request, reply }));
        Ok(answer.await.map_err(|_| "the controller's results were dropped")??)
    }
}

impl<K, Fut> Reconciler for Bridge<K, Fut>
where
    K: Clone + Resource + DeserializeOwned + Send + Sync,
    K::DynamicType: Eq + Hash + Clone,
    Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send + 'static,
{
    async fn reconcile(&self, request: Request) -> Result<crate::Action, Failure> {
        let reason = match self.wakes.begin(&request, self.debounce) {
            Ok(reason) => reason,
            Err(too_soon) => return Ok(crate::Action::defer(too_soon)),
        };
        let place = self.starting.acquire().await;
        let object = self.object(&request)?;
        let (future, span) =
            self.ask(object.clone(), request.clone(), |call| Job::Start(call, reason)).await?;
        drop(place);
        let reference = ObjectRef::from_obj_with(&*object, self.view.dyntype.clone());
        let future = TryFutureExt::into_future(future).instrument(span.clone());
        let result = REQUEST.scope(request.clone(), future).await;
        self.wakes.end(&request);
        match result {
            Ok(action) => {
                let next =
                    self.delay(&action).map_or(crate::Action::done(), crate::Action::requeue);
                _ = self.jobs.send(Job::Yield(Ok((reference, action))));
                Ok(next)
            }
            Err(error) => {
                let failure = Failure::from(error.to_string());
                let job = |call| Job::Failed(call, span, error, reference);
                let delay = self.delay(&self.ask(object, request.clone(), job).await?);
                if delay.is_some() && !self.debounce.is_zero() {
                    self.wakes.retrying(&request);
                }
                Err(match delay {
                    Some(delay) => failure.retry_after(delay),
                    None => failure.no_retry(),
                })
            }
        }
    }
}
