//! Runs the pipeline, and turns what it does into kube's stream of results.

use std::{
    fmt::Debug,
    hash::Hash,
    sync::{Arc, Mutex},
    task::Poll,
    time::Duration,
};

use futures::{
    FutureExt, Stream, StreamExt, TryFuture,
    future::{self, BoxFuture},
    stream::{self, FuturesUnordered},
};
use kube::{
    Resource,
    runtime::{
        reflector::ObjectRef,
        utils::{Backoff, StreamBackoff},
        watcher::{self, DefaultBackoff},
    },
};
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, Semaphore, mpsc};

use super::{
    Action, Controller, Error, RunnerError,
    bridge::{Bridge, Job, Jobs, Typed},
    connect::{Connected, report},
    stores::View,
    triggers::{SharedBackoff, forward, forward_when_stored},
};
use crate::{BuildError, guard::lock, informer::Subscriber};

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// The stream of results. Nothing happens until it is polled, and dropping it cancels what is running.
    ///
    /// A reconcile that panics or times out yields nothing: it is logged, counted and retried after a backoff.
    /// Settings that cannot run yield one [`Error::QueueError`], and the stream ends.
    #[allow(clippy::type_complexity)]
    pub fn run<ReconcilerFut, Ctx>(
        self,
        mut reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> ReconcilerFut,
        error_policy: impl Fn(Arc<K>, &ReconcilerFut::Error, Arc<Ctx>) -> Action,
        context: Arc<Ctx>,
    ) -> impl Stream<Item = Result<(ObjectRef<K>, Action), Error<ReconcilerFut::Error, watcher::Error>>>
    where
        K::DynamicType: Debug + Unpin,
        ReconcilerFut: TryFuture<Ok = Action> + Send + 'static,
        ReconcilerFut::Error: std::error::Error + Send + 'static,
    {
        let (sender, mut jobs) = mpsc::unbounded_channel::<Job<K, ReconcilerFut>>();
        let drive = async move {
            if let Err(error) = self.drive(sender.clone()).await {
                tracing::error!(%error, "the controller cannot run");
                report(
                    &sender,
                    Error::QueueError(watcher::Error::WatchStartFailed(kube::Error::Service(
                        error.into(),
                    ))),
                );
            }
        };
        // In a set of one, so that it is polled when it is woken, and not for each result.
        let mut driving = FuturesUnordered::from_iter([drive.boxed()]);
        stream::poll_fn(move |cx| {
            if driving.poll_next_unpin(cx).is_ready() {
                jobs.close();
            }
            loop {
                match std::task::ready!(jobs.poll_recv(cx)) {
                    Some(Job::Start(_)) if driving.is_empty() => {}
                    Some(Job::Start(call)) => {
                        call.answer(|object| reconciler(object, context.clone()))
                    }
                    Some(Job::Failed(call, error, object)) => {
                        call.answer(|object| error_policy(object, &error, context.clone()));
                        return Poll::Ready(Some(Err(Error::ReconcilerFailed(
                            error,
                            Box::new(object.erase()),
                        ))));
                    }
                    Some(Job::Yield(output)) => return Poll::Ready(Some(output)),
                    None => return Poll::Ready(None),
                }
            }
        })
    }

    async fn drive<Fut>(mut self, jobs: Jobs<K, Fut>) -> Result<(), BuildError>
    where
        Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send + 'static,
    {
        let given_up = Arc::new(Notify::new());
        let backoff = (self.trigger_backoff.take()).map(|pauses| SharedBackoff {
            pauses: Arc::new(Mutex::new(pauses)),
            given_up: given_up.clone(),
        });
        let Connected { pipeline, typed, subscriptions, waiting, listed } =
            self.connect(&jobs, backoff.clone())?;

        let view = View { reader: self.reader, dyntype: self.dyntype };
        let pauses = backoff.map_or_else(
            || Box::new(DefaultBackoff::default()) as Box<dyn Backoff>,
            |shared| Box::new(shared),
        );
        let triggers =
            StreamBackoff::new(stream::select_all(self.triggers), pauses).filter_map(|trigger| {
                future::ready(trigger.map_err(|error| report(&jobs, Error::QueueError(error))).ok())
            });
        // As in kube, a controller ends with the last of its inputs, and its own watches never end.
        let watches = (!lock(&subscriptions).is_empty()).then(stream::pending);
        let triggers = triggers.chain(stream::iter(watches).flatten());
        let intake = async {
            if typed == Typed::Store {
                let ready = async {
                    match view.reader.wait_until_ready().await {
                        Ok(()) => {
                            listed.synced();
                            pipeline.handlers()[0].synced();
                            waiting.into_iter().for_each(|informer| informer.start());
                        }
                        Err(dropped) => {
                            report(&jobs, Error::RunnerError(RunnerError::Readiness(dropped)));
                            given_up.notify_one();
                        }
                    }
                };
                forward_when_stored(triggers, &pipeline, &view, ready).await;
            } else {
                forward(triggers, &pipeline).await;
            }
        };
        let graceful = async {
            tokio::select! {
                biased;
                () = any(self.graceful) => {}
                () = given_up.notified() => {}
                () = intake => {}
            }
            pipeline.shutdown(Duration::MAX);
            lock(&subscriptions).clear();
            future::pending::<()>().await;
        };
        let bridge =
            Bridge { jobs: jobs.clone(), view: view.clone(), typed, starting: Semaphore::new(64) };
        tokio::select! {
            biased;
            () = any(self.forceful) => {}
            () = graceful => {}
            _ = pipeline.run(bridge) => {}
        }
        Ok(())
    }
}

/// Ends with the first of them, and never if there are none.
async fn any(futures: Vec<BoxFuture<'static, ()>>) {
    future::select_all(futures.into_iter().chain([future::pending().boxed()])).await;
}

/// SIGINT and SIGTERM. It never ends: a signal that cannot be listened for keeps its usual effect.
#[cfg(all(any(unix, windows), not(target_os = "emscripten")))]
pub(super) fn signals() -> impl Stream<Item = ()> + Unpin {
    #[cfg(unix)]
    let listeners = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
    };
    #[cfg(windows)]
    let listeners = [tokio::signal::windows::ctrl_c()];
    let streams = listeners
        .into_iter()
        .flatten()
        .map(|mut listener| stream::poll_fn(move |cx| listener.poll_recv(cx)));
    stream::select_all(streams).chain(stream::pending())
}
