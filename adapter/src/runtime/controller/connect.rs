//! From a controller's settings to a pipeline on its watches.

use std::{
    fmt::Debug,
    hash::Hash,
    sync::{
        Arc, Mutex,
        atomic::{
            AtomicBool,
            Ordering::{Relaxed, SeqCst},
        },
    },
    time::Duration,
};

use futures::TryFuture;
use kube::{Resource, runtime::watcher};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use super::{
    Controller, Error, OwnWatch,
    bridge::{Job, Jobs, Typed},
    private::Limits,
    related::Related,
    stores::reference,
    triggers::SharedBackoff,
};
use crate::{
    BuildError, Cause, Pipeline, PipelineBuilder, Stage,
    guard::lock,
    informer::{
        self, Cache, Change, Fault, Flow, Informer, Informers, Source, Subscriber, Subscription,
        WatchError,
    },
};

pub(super) struct Connected {
    pub pipeline: Pipeline,
    pub typed: Typed,
    /// The facade's own. There are none if every input is a stream.
    pub subscriptions: Arc<Mutex<Vec<Subscription>>>,
    /// With a stream for input, the related watches. They start once its store is ready, so that they find their keys.
    pub waiting: Vec<Informer>,
    pub listed: Arc<Listed>,
    pub backoff: Option<SharedBackoff>,
    /// Told when the inputs have failed for good.
    pub given_up: Arc<Notify>,
}

/// Whether the first list of the primaries is in. Until then, an object that is not found may yet come with it.
#[derive(Default)]
pub(super) struct Listed(AtomicBool);

impl Subscriber for Listed {
    fn change(&self, _: &Change) -> Flow {
        Flow::Continue
    }

    fn synced(&self) {
        self.0.store(true, SeqCst);
    }
}

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    pub(super) fn connect<Fut>(
        &mut self,
        builder: PipelineBuilder,
        jobs: &Jobs<K, Fut>,
        listed: Arc<Listed>,
    ) -> Result<Connected, BuildError>
    where
        Fut: TryFuture<Error: Send> + Send + 'static,
    {
        let given_up = Arc::new(Notify::new());
        let backoff = (self.trigger_backoff.take()).map(|pauses| SharedBackoff {
            pauses: Arc::new(Mutex::new(pauses)),
            given_up: given_up.clone(),
        });
        let subscriptions = Arc::<Mutex<Vec<Subscription>>>::default();
        let (kept, pauses, managed_fields) =
            (subscriptions.clone(), backoff.clone(), self.managed_fields);
        let errors: Arc<dyn Subscriber> = Arc::new(Errors(jobs.clone()));
        let informer =
            move |client, mut source: Source, cache, first: Option<Arc<dyn Subscriber>>| {
                source.pauses = pauses.clone().map(|pauses| Arc::new(pauses) as _);
                let source = if managed_fields { source.keep_managed_fields() } else { source };
                let informer = Informer::with_cache(client, source, cache);
                lock(&kept).extend(
                    first.into_iter().chain([errors.clone()]).map(|one| informer.subscribe(one)),
                );
                informer
            };
        let mut related = std::mem::take(&mut self.related).into_iter();

        let Some(OwnWatch { client, cache, feeder }) = self.own.take() else {
            let more_watches = builder.sources().len() > 1 + related.len();
            let pipeline = builder.build(self.cache.clone())?;
            let asked = [
                (pipeline.has_sentinels(), "a sentinel"),
                (self.index_refused, "an index"),
                (self.typed_wanted.load(Relaxed), "`primaries`"),
                (more_watches, "a watch added through `configure`"),
            ];
            if let Some((_, what)) = asked.iter().find(|(asked, _)| *asked) {
                return Err(BuildError::new(format!(
                    "controller {:?}: {what} needs the controller's own watch: use `Controller::new`, not a stream",
                    self.name
                )));
            }
            let waiting = (related.zip(pipeline.handlers().into_iter().skip(1)))
                .map(|(related, handler)| {
                    let source = related.watch().source;
                    let (client, cache) = related.into_parts();
                    informer(client, source, cache, Some(handler))
                })
                .collect();
            let typed = Typed::Store;
            return Ok(Connected {
                pipeline,
                typed,
                subscriptions,
                waiting,
                listed,
                backoff,
                given_up,
            });
        };

        let feeder = self.reader_wanted.load(Relaxed).then_some(feeder);
        let typed = if feeder.is_some() { Typed::Either } else { Typed::Cache };
        let mut primary = Some((cache, feeder));
        let is_read = [&self.reader_wanted, &self.cache_wanted, &self.typed_wanted]
            .iter()
            .any(|it| it.load(Relaxed));
        // The pipeline asks for the primary's watch first, and then for the others in their order.
        let informers = Informers::made_by(client.clone(), move |mut source| {
            if let Some((cache, feeder)) = primary.take() {
                // Under shards, a program that reads other primaries must not find stubs of them.
                source.whole_only.take_if(|_| is_read);
                return informer(client.clone(), source, cache, feeder);
            }
            let configured = || (client.clone(), Cache::new());
            let (client, cache) = related.next().map_or_else(configured, Related::into_parts);
            informer(client, source, cache, None)
        });
        let pipeline = builder.connect(&informers)?;
        lock(&subscriptions).push(pipeline.informers()[0].subscribe(listed.clone()));
        Ok(Connected {
            pipeline,
            typed,
            subscriptions,
            waiting: Vec::new(),
            listed,
            backoff,
            given_up,
        })
    }

    /// The settings under which a pipeline behaves as kube's controller does, and then the user's.
    pub(super) fn builder<Fut>(
        &mut self,
        jobs: Jobs<K, Fut>,
        listed: Arc<Listed>,
    ) -> PipelineBuilder
    where
        Fut: TryFuture<Error: Send> + Send + 'static,
    {
        let (dyntype, cache, wakes) =
            (self.dyntype.clone(), self.cache.clone(), self.wakes.clone());
        let mut builder = Pipeline::builder(&self.name, self.source.clone())
            .pre_reconcile(self.pre_reconcile.clone())
            .observer(move |outcome| {
                wakes.observe(outcome);
                // kube hears nothing of a primary's deletion, and reports any other trigger for an object that is gone.
                if outcome.stage == Stage::Cache
                    && outcome.cause != Cause::Delete
                    && listed.0.load(SeqCst)
                    && !cache.contains(outcome.key)
                {
                    let gone = reference::<K>(outcome.key, dyntype.clone());
                    report(&jobs, Error::ObjectNotFound(Box::new(gone.erase())));
                }
            });
        (builder.queue.runs_replace_timers, builder.queue.any_event_ends_backoff) = (true, true);
        (builder.queue.one_lane, builder.queue.owes_new_finalizers) = (true, true);
        builder.reconcile.spans = false;
        let Limits { debounce, concurrency } = Limits::of(&self.config);
        builder = match concurrency {
            0 => builder.unbounded(),
            workers => builder.workers(workers.into()),
        };
        if !debounce.is_zero() {
            builder = builder.debounce(debounce, Duration::MAX);
        }
        builder = self.related.iter().map(Related::watch).fold(builder, PipelineBuilder::watch);
        self.edits.drain(..).fold(builder, |builder, edit| edit(builder))
    }
}

pub(super) fn report<K: Resource, Fut: TryFuture>(
    jobs: &Jobs<K, Fut>,
    error: Error<Fut::Error, watcher::Error>,
) {
    _ = jobs.send(Job::Yield(Err(error)));
}

/// Passes on a watch's errors as those of kube's watcher.
struct Errors<K: Resource, Fut: TryFuture<Error: 'static>>(Jobs<K, Fut>);

impl<K, Fut> Subscriber for Errors<K, Fut>
where
    K: Resource + Send + Sync + 'static,
    Fut: TryFuture<Error: Send> + Send + 'static,
{
    fn change(&self, _: &Change) -> Flow {
        Flow::Continue
    }

    fn error(&self, error: &Arc<WatchError>) {
        use informer::Stage::*;
        let cause = match &error.fault {
            Fault::Refused(status) => kube::Error::Api(status.clone()),
            _ => kube::Error::Service(Box::new(error.clone())),
        };
        let error = match (&error.fault, error.stage) {
            (Fault::NoVersion, _) => watcher::Error::NoResourceVersion,
            (_, Discover | List) => watcher::Error::InitialListFailed(cause),
            (_, Open) => watcher::Error::WatchStartFailed(cause),
            (Fault::Refused(status), Read) => watcher::Error::WatchError(status.clone()),
            (_, Read) => watcher::Error::WatchFailed(cause),
        };
        report(&self.0, Error::QueueError(error));
    }
}
