//! Runs the pipeline, and turns what it does into kube's stream of results.

use std::{fmt::Debug, hash::Hash, sync::Arc, task::Poll, time::Duration};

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
use tokio::sync::{Semaphore, mpsc};

use super::{
    Action, Controller, Error, RunnerError,
    bridge::{Bridge, Job, Jobs, Output, Typed},
    connect::{Connected, Listed, report},
    private::Limits,
    stores::View,
    triggers::{forward, forward_when_stored},
    wakes,
};
use crate::{
    BuildError, Pipeline, PipelineBuilder,
    guard::lock,
    informer::{Informer, Subscriber},
};

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// The stream of results. Nothing happens until it is polled, and dropping it cancels what is running.
    ///
    /// A reconcile that panics or times out yields nothing: it is logged, counted and retried after a backoff.
    ///
    /// # Panics
    /// At the call, if one of keyq's own settings is wrong. tokio would hide a panic in a spawned task, so there the
    /// process exits instead, with status 1. [`try_run`](Self::try_run) returns the error.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn run<ReconcilerFut, Ctx>(
        self,
        reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> ReconcilerFut,
        error_policy: impl Fn(Arc<K>, &ReconcilerFut::Error, Arc<Ctx>) -> Action,
        context: Arc<Ctx>,
    ) -> impl Stream<Item = Result<(ObjectRef<K>, Action), Error<ReconcilerFut::Error, watcher::Error>>>
    where
        K::DynamicType: Debug + Unpin,
        ReconcilerFut: TryFuture<Ok = Action> + Send + 'static,
        ReconcilerFut::Error: std::error::Error + Send + 'static,
    {
        match self.try_run(reconciler, error_policy, context) {
            Ok(results) => results,
            Err(error) => refuse(&error),
        }
    }

    /// [`run`](Self::run), for a program that handles a wrong setting itself.
    ///
    /// ```no_run
    /// # use std::sync::Arc;
    /// # use keyq_kube::{Gate, runtime::{Controller, controller::Action}};
    /// # fn example(controller: Controller<k8s_openapi::api::core::v1::Pod>) {
    /// let reconcile = |_, _| async { Ok::<_, kube::Error>(Action::await_change()) };
    /// let misspelt = controller.enqueue_gate(Gate::new().sentinels(["generationChnaged"]));
    /// assert!(misspelt.try_run(reconcile, |_, _, _| Action::await_change(), Arc::new(())).is_err());
    /// # }
    /// ```
    ///
    /// # Errors
    /// If a gate names a sentinel that is not declared, a limit is out of range, or a controller on a stream asks for
    /// something that needs a watch of its own. The error names the setting.
    #[allow(clippy::type_complexity)]
    pub fn try_run<ReconcilerFut, Ctx>(
        self,
        reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> ReconcilerFut,
        error_policy: impl Fn(Arc<K>, &ReconcilerFut::Error, Arc<Ctx>) -> Action,
        context: Arc<Ctx>,
    ) -> Result<
        impl Stream<Item = Result<(ObjectRef<K>, Action), Error<ReconcilerFut::Error, watcher::Error>>>,
        BuildError,
    >
    where
        K::DynamicType: Debug + Unpin,
        ReconcilerFut: TryFuture<Ok = Action> + Send + 'static,
        ReconcilerFut::Error: std::error::Error + Send + 'static,
    {
        let (builder, launch) = Launch::new(self);
        Ok(launch.connect(builder, reconciler, error_policy, context)?.1)
    }

    async fn drive<Fut>(self, connected: Connected, jobs: Jobs<K, Fut>)
    where
        Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send + 'static,
    {
        let Connected { pipeline, typed, subscriptions, waiting, listed, backoff, given_up } =
            connected;
        let view = View { reader: self.reader, dyntype: self.dyntype };
        let pauses = backoff.map_or_else(
            || Box::new(DefaultBackoff::default()) as Box<dyn Backoff>,
            |shared| Box::new(shared),
        );
        let triggers =
            StreamBackoff::new(stream::select_all(self.triggers), pauses).filter_map(|trigger| {
                let failed = |error| {
                    tracing::warn!(controller = pipeline.name(), %error, "an input stream had an error");
                    report(&jobs, Error::QueueError(error));
                };
                future::ready(trigger.map_err(failed).ok())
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
                            tracing::error!(controller = pipeline.name(), error = %dropped, "the store will never be ready");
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
        let bridge = Bridge {
            jobs: jobs.clone(),
            view: view.clone(),
            typed,
            wakes: self.wakes,
            debounce: Limits::of(&self.config).debounce,
            starting: Semaphore::new(64),
        };
        tokio::select! {
            biased;
            () = any(self.forceful) => {}
            () = graceful => {}
            () = complete_missed_caches(&pipeline) => {}
            _ = pipeline.run(bridge) => {}
        }
    }
}

/// A controller whose builder has been handed out, so that a host can add its own settings.
pub(super) struct Launch<K, Fut>
where
    K: Clone + Resource + Debug + 'static,
    K::DynamicType: Eq + Hash,
    Fut: TryFuture<Error: 'static>,
{
    controller: Controller<K>,
    sender: Jobs<K, Fut>,
    jobs: mpsc::UnboundedReceiver<Job<K, Fut>>,
    listed: Arc<Listed>,
}

impl<K, Fut> Launch<K, Fut>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
    Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send + 'static,
{
    pub fn new(mut controller: Controller<K>) -> (PipelineBuilder, Self) {
        let ((sender, jobs), listed) = (mpsc::unbounded_channel(), Arc::<Listed>::default());
        let builder = controller.builder(sender.clone(), listed.clone());
        (builder, Self { controller, sender, jobs, listed })
    }

    /// Checks the settings. Polling the stream runs the pipeline.
    pub fn connect<Ctx>(
        self,
        builder: PipelineBuilder,
        mut reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> Fut,
        error_policy: impl Fn(Arc<K>, &Fut::Error, Arc<Ctx>) -> Action,
        context: Arc<Ctx>,
    ) -> Result<(Pipeline, impl Stream<Item = Output<K, Fut::Error>>), BuildError> {
        let Self { mut controller, sender, mut jobs, listed } = self;
        let connected = controller.connect(builder, &sender, listed)?;
        let (pipeline, typed) = (connected.pipeline.clone(), connected.typed);
        let dyntype = controller.dyntype.clone();
        // In a set of one, so that it is polled when it is woken, and not for each result.
        let mut driving =
            FuturesUnordered::from_iter([controller.drive(connected, sender).boxed()]);
        let results = stream::poll_fn(move |cx| {
            if driving.poll_next_unpin(cx).is_ready() {
                jobs.close();
            }
            loop {
                match std::task::ready!(jobs.poll_recv(cx)) {
                    Some(Job::Start(..)) if driving.is_empty() => {}
                    Some(Job::Start(call, reason)) => {
                        let span =
                            wakes::span(&*call.object, &dyntype, &call.request, reason, typed);
                        call.answer(&span, |object| {
                            (reconciler(object, context.clone()), span.clone())
                        })
                    }
                    Some(Job::Failed(call, span, error, object)) => {
                        call.answer(&span, |object| error_policy(object, &error, context.clone()));
                        let error = Error::ReconcilerFailed(error, Box::new(object.erase()));
                        return Poll::Ready(Some(Err(error)));
                    }
                    Some(Job::Yield(output)) => return Poll::Ready(Some(output)),
                    None => return Poll::Ready(None),
                }
            }
        });
        Ok((pipeline, results))
    }
}

/// A controller that cannot start must not leave a process that looks healthy.
#[track_caller]
fn refuse(error: &BuildError) -> ! {
    tracing::error!(%error, "the controller cannot run");
    if tokio::task::try_id().is_some() {
        eprintln!("the controller at {} cannot run: {error}", std::panic::Location::caller());
        std::process::exit(1);
    }
    panic!("the controller cannot run: {error}");
}

/// `Request::watched` can ask for a cache that the controller did not declare. It is fetched then, and every object runs
/// again, since any of them may have run without it. This never ends.
async fn complete_missed_caches(pipeline: &Pipeline) {
    let complete = async |watch: &Informer| {
        watch.complete_when_missed().await;
        pipeline.cache().keys().iter().for_each(|key| pipeline.trigger_listed(key));
    };
    future::join_all(pipeline.informers().iter().skip(1).map(complete)).await;
    future::pending().await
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
