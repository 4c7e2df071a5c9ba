//! What users hold of a watch, and the sharing of watches.

use std::{
    fmt,
    sync::{
        Arc, Mutex, Weak,
        atomic::{
            AtomicU64,
            Ordering::{Relaxed, Release},
        },
    },
};

use kube::Client;
use tokio::{
    sync::{mpsc, oneshot},
    task::AbortHandle,
};
use tracing::Instrument;

use super::{
    Cache, History, Index, Source, Stats, Store, Subscriber, WatchError,
    backoff::Backoff,
    driver::Driver,
    error::{Fault, Stage},
    fresh,
    pager::Pager,
    request::Endpoint,
    sink::{Command, Sink},
    stats::Counters,
};
use crate::guard::lock;

/// The watches of one cluster: one for each kind, namespace and pair of selectors, however many ask for it.
#[derive(Clone)]
pub struct Informers {
    client: Client,
    all: Arc<Mutex<Vec<Weak<Shared>>>>,
    maker: Option<Arc<Maker>>,
}

type Maker = Mutex<dyn FnMut(Source) -> Informer + Send>;

impl Informers {
    /// No watches yet.
    pub fn new(client: Client) -> Self {
        Self { client, all: Arc::default(), maker: None }
    }

    /// Shares nothing, and leaves each watch to `maker`: in the drop-in, each `Api` brings its own client.
    pub(crate) fn made_by(
        client: Client,
        maker: impl FnMut(Source) -> Informer + Send + 'static,
    ) -> Self {
        Self { maker: Some(Arc::new(Mutex::new(maker))), ..Self::new(client) }
    }

    /// The client that they use.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The watch for `source`, which may exist already.
    ///
    /// Until it is started, a watch widens to keep what any of its sources needs. After that, a source that needs the
    /// body or the managed fields that it lacks gets a second watch.
    pub fn informer(&self, source: Source) -> Informer {
        if let Some(maker) = &self.maker {
            return lock(maker)(source);
        }
        let mut all = lock(&self.all);
        all.retain(|shared| shared.strong_count() > 0);
        let mut informers = all.iter().filter_map(Weak::upgrade).map(Informer);
        informers.find(|informer| informer.widen_for(&source)).unwrap_or_else(|| {
            let informer = Informer::new(self.client.clone(), source);
            all.push(Arc::downgrade(&informer.0));
            informer
        })
    }

    /// Every watch that somebody still holds, oldest first.
    pub fn all(&self) -> Vec<Informer> {
        lock(&self.all).iter().filter_map(Weak::upgrade).map(Informer).collect()
    }
}

/// One watch with its cache. It ends when its last clone and its last [`Subscription`] are dropped.
#[derive(Clone)]
pub struct Informer(Arc<Shared>);

struct Shared {
    source: Arc<Source>,
    store: Store,
    counters: Arc<Counters>,
    commands: mpsc::UnboundedSender<Command>,
    subscriptions: AtomicU64,
    state: Mutex<State>,
}

struct State {
    endpoint: Endpoint,
    /// Until the start.
    sink: Option<Sink>,
    /// After it.
    task: Option<AbortHandle>,
}

impl Drop for State {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

impl Informer {
    /// A watch of its own, not yet started.
    pub fn new(client: Client, source: Source) -> Self {
        Self::with_cache(client, source, Cache::new())
    }

    /// For a cache whose store was handed out before the source was settled.
    pub(crate) fn with_cache(client: Client, source: Source, cache: Cache) -> Self {
        let (commands, receiver) = mpsc::unbounded_channel();
        let sink = Sink::new(cache, receiver, source.whole_only.clone());
        let endpoint = Endpoint::new(client, source);
        Self(Arc::new(Shared {
            source: endpoint.source.clone(),
            store: sink.cache.store(),
            counters: sink.counters.clone(),
            commands,
            subscriptions: 0.into(),
            state: Mutex::new(State { endpoint, sink: Some(sink), task: None }),
        }))
    }

    /// What it watches: the first source that asked for it.
    pub fn source(&self) -> &Source {
        &self.0.source
    }

    /// Its objects.
    pub fn store(&self) -> Store {
        self.0.store.clone()
    }

    /// Hands every change to `subscriber`, until the result is dropped.
    pub fn subscribe(&self, subscriber: Arc<dyn Subscriber>) -> Subscription {
        let id = self.0.subscriptions.fetch_add(1, Relaxed);
        self.send(Command::Subscribe(id, subscriber));
        Subscription { informer: self.clone(), id }
    }

    /// Adds an index to the store. On a watch that has started, it is there before any later subscriber is synced.
    pub fn add_index(&self, index: Index) {
        match &mut lock(&self.0.state).sink {
            Some(sink) => sink.cache.add_index(index),
            None => self.send(Command::AddIndex(index)),
        }
    }

    /// Starts the watch's task, unless it has started.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn start(&self) {
        let mut state = lock(&self.0.state);
        if let Some(sink) = state.sink.take() {
            let span = tracing::info_span!(parent: None, "watch", source = %self.0.source);
            state.task = Some(
                tokio::spawn(Driver::new(state.endpoint.clone(), sink).run().instrument(span))
                    .abort_handle(),
            );
        }
    }

    /// Whether the first list is complete.
    pub fn is_synced(&self) -> bool {
        *self.0.counters.synced.borrow()
    }

    /// Waits for the first list to be complete.
    pub async fn synced(&self) {
        _ = self.0.counters.synced.subscribe().wait_for(|synced| *synced).await;
    }

    /// Its counters.
    pub fn stats(&self) -> Stats {
        self.0.counters.read(&self.0.store)
    }

    /// Why the cache may be out of date: the latest failure of a watch that has been failing for ten seconds, or has
    /// gone silent. It is `None` again once a watch works.
    pub fn problem(&self) -> Option<Arc<WatchError>> {
        lock(&self.0.counters.problem).clone()
    }

    /// The resource's plural, once it is known.
    pub(crate) fn plural(&self) -> Option<String> {
        lock(&self.0.state).endpoint.plural()
    }

    /// Ends when the cache shows at least what the server had at the time of the call.
    ///
    /// It lists the objects' metadata beside the watch, and waits for the watch to get that far, so no event is
    /// collapsed. Failures are logged and tried again. It is safe to cancel.
    pub async fn catch_up(&self) {
        self.synced().await;
        let endpoint = lock(&self.0.state).endpoint.clone();
        fresh::catch_up(endpoint, &self.0.store).await;
    }

    /// Brings the cache in line with [`Source::whole_only`], and ends once every object that is wanted is whole.
    ///
    /// Stubs are filled from a list made beside the watch, which goes on, so this gives no change and collapses no
    /// event. Failures are logged and tried again. It is safe to cancel.
    pub async fn refetch(&self) {
        self.synced().await;
        let endpoint = lock(&self.0.state).endpoint.clone();
        let mut backoff = Backoff::new(&self.0.source);
        while !self.reshape().await {
            let pause = match self.restore(&endpoint).await {
                Ok(()) if self.reshape().await => return,
                // What is left changed meanwhile, and the watch is about to bring it.
                Ok(()) => backoff.next(),
                Err(fault) => {
                    let pause = backoff.after(&fault);
                    let error = endpoint.error(Stage::List, fault);
                    tracing::warn!(%error, "cannot fetch whole objects yet");
                    pause
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// Runs `call` on the watch's task, when subscribers have heard of all that the store shows. It is given the version
    /// of the last event or list: nothing has happened since then.
    pub(crate) async fn between_events<T: Send + 'static>(
        &self,
        call: impl FnOnce(u64) -> T + Send + 'static,
    ) -> T {
        let (tell, answer) = oneshot::channel();
        self.send(Command::Call(Box::new(move |version| _ = tell.send(call(version)))));
        // Only the end of the runtime leaves it unanswered.
        let Ok(answer) = answer.await else { return std::future::pending().await };
        answer
    }

    /// What the server still knows of the `wanted` keys between two versions. The watch goes on meanwhile.
    pub(crate) async fn history(
        &self,
        versions: (u64, u64),
        wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> History {
        let endpoint = lock(&self.0.state).endpoint.clone();
        History::fetch(&endpoint, versions, wanted).await
    }

    /// Whether the server says that it has not reached `version`.
    pub(crate) async fn is_before(&self, version: u64) -> bool {
        let endpoint = lock(&self.0.state).endpoint.clone();
        matches!(endpoint.latest_version().await, Ok(Some(latest)) if latest < version)
    }

    /// Waits until a reconciler has missed its partial cache, and ends once that cache is complete.
    pub(crate) async fn complete_when_missed(&self) {
        _ = self.0.store.0.missed.subscribe().wait_for(|missed| *missed).await;
        self.refetch().await;
        self.0.store.0.partial.store(false, Release);
    }

    async fn reshape(&self) -> bool {
        let (ask, answer) = oneshot::channel();
        self.send(Command::Reshape(ask));
        answer.await.unwrap_or(true)
    }

    async fn restore(&self, endpoint: &Endpoint) -> Result<(), Fault> {
        endpoint.discover().await?;
        let mut pager = Pager::new(endpoint, false);
        loop {
            let objects = match pager.next(endpoint).await {
                Ok(Some(items)) => items.objects(endpoint).flatten().collect(),
                Ok(None) => return Ok(()),
                Err(fault) if pager.starts_over(&fault) => continue,
                Err(fault) => return Err(fault),
            };
            let (tell, done) = oneshot::channel();
            self.send(Command::Restore(objects, tell));
            _ = done.await;
        }
    }

    fn widen_for(&self, source: &Source) -> bool {
        if !self.0.source.shares_with(source) {
            return false;
        }
        let mut state = lock(&self.0.state);
        let wider = state.endpoint.detail.or(source.detail);
        if state.sink.is_some() {
            state.endpoint.detail = wider;
        }
        state.endpoint.detail == wider
    }

    /// The task outlives every handle, unless its runtime has shut down.
    fn send(&self, command: Command) {
        _ = self.0.commands.send(command);
    }
}

/// Keeps a [`Subscriber`] subscribed, and its watch alive. A few more changes may arrive after it is dropped.
#[derive(Debug)]
#[must_use = "dropping it unsubscribes"]
pub struct Subscription {
    informer: Informer,
    id: u64,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.informer.send(Command::Unsubscribe(self.id));
    }
}

impl fmt::Debug for Informer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Informer({})", self.0.source)
    }
}

impl fmt::Debug for Informers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.all()).finish()
    }
}
