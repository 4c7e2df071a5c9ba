//! kube's `Controller`, as a facade over a [`Pipeline`](crate::Pipeline).

mod bridge;
mod connect;
mod gains;
mod hosted;
mod private;
mod reader;
mod related;
mod run;
mod stores;
mod triggers;
mod wakes;

use std::{
    fmt::Debug,
    hash::Hash,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub use bridge::current_request;
use futures::{FutureExt, Stream, StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
pub use kube::runtime::controller::{
    Action, Config, Error, ReconcileReason, ReconcileRequest, RunnerError, applier, trigger_owners,
    trigger_self, trigger_with,
};
use kube::{
    Api, Client, Resource,
    core::ApiResource,
    runtime::{
        reflector::{Store, store::Writer},
        utils::Backoff,
        watcher,
    },
};
pub use reader::{ReadError, Reader};
use related::Related;
use serde::de::DeserializeOwned;
use triggers::Trigger;
use wakes::Wakes;

use crate::{
    PipelineBuilder, PreReconcile,
    informer::{self, Cache, Source, Subscriber},
};

type Edit = Box<dyn FnOnce(PipelineBuilder) -> PipelineBuilder + Send>;

/// Runs a reconciler for the objects of one kind.
///
/// It has every method of [`kube::runtime::Controller`], and by default behaves as that does. The methods from
/// [`sentinel`](Self::sentinel) on are keyq's own.
pub struct Controller<K>
where
    K: Clone + Resource + Debug + 'static,
    K::DynamicType: Eq + Hash,
{
    name: String,
    dyntype: K::DynamicType,
    source: Source,
    /// `None` if the primaries come from a stream.
    own: Option<OwnWatch>,
    cache: informer::Store,
    reader: Store<K>,
    /// Whether `reader`, `cache` or a typed view of `cache` was handed out.
    reader_wanted: AtomicBool,
    cache_wanted: AtomicBool,
    typed_wanted: AtomicBool,
    related: Vec<Related>,
    wakes: Arc<Wakes>,
    triggers: Vec<BoxStream<'static, Result<Trigger, watcher::Error>>>,
    trigger_backoff: Option<Box<dyn Backoff>>,
    graceful: Vec<BoxFuture<'static, ()>>,
    forceful: Vec<BoxFuture<'static, ()>>,
    config: Config,
    pre_reconcile: PreReconcile,
    managed_fields: bool,
    edits: Vec<Edit>,
    /// Whether an index was asked for, with no cache to put it in.
    index_refused: bool,
}

struct OwnWatch {
    client: Client,
    cache: Cache,
    /// Feeds kube's store, if it is subscribed.
    feeder: Arc<dyn Subscriber>,
}

/// What an `Api` and its watcher configuration ask for.
fn source_of<K: Resource>(
    api: Api<K>,
    dyntype: &K::DynamicType,
    config: watcher::Config,
) -> (Client, Source) {
    let mut source = Source::new(ApiResource::erase::<K>(dyntype))
        .namespace(api.namespace().unwrap_or_default())
        .config(config);
    source.url = Some(api.resource_url().into());
    (api.into_client(), if K::metadata_api() { source.metadata_only() } else { source })
}

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// A controller for the objects that `main_api` and `wc` select.
    #[must_use]
    pub fn new(main_api: Api<K>, wc: watcher::Config) -> Self
    where
        K::DynamicType: Default,
    {
        Self::new_with(main_api, wc, Default::default())
    }

    /// [`new`](Self::new) for a dynamic type.
    pub fn new_with(main_api: Api<K>, wc: watcher::Config, dyntype: K::DynamicType) -> Self {
        let (client, source) = source_of(main_api, &dyntype, wc);
        let (cache, writer) = (Cache::new(), Writer::new(dyntype.clone()));
        let controller = Self::bare(dyntype, source, cache.store(), writer.as_reader());
        let feeder =
            Arc::new(stores::Feeder::new(writer, controller.dyntype.clone(), cache.store()));
        Self { own: Some(OwnWatch { client, cache, feeder }), ..controller }
    }

    /// A controller that reconciles what `trigger` yields, as `reader` holds it.
    pub fn for_stream(
        trigger: impl Stream<Item = Result<K, watcher::Error>> + Send + 'static,
        reader: Store<K>,
    ) -> Self
    where
        K::DynamicType: Default,
    {
        Self::for_stream_with(trigger, reader, Default::default())
    }

    /// [`for_stream`](Self::for_stream) for a dynamic type.
    pub fn for_stream_with(
        trigger: impl Stream<Item = Result<K, watcher::Error>> + Send + 'static,
        reader: Store<K>,
        dyntype: K::DynamicType,
    ) -> Self {
        Self::streamed(reader, dyntype)
            .triggered_by(trigger.map_ok(|object| Trigger::primary(object.meta())))
    }

    /// [`for_stream`](Self::for_stream) for a stream that several controllers share.
    pub fn for_shared_stream(
        trigger: impl Stream<Item = Arc<K>> + Send + 'static,
        reader: Store<K>,
    ) -> Self
    where
        K::DynamicType: Default,
    {
        Self::for_shared_stream_with(trigger, reader, Default::default())
    }

    /// [`for_shared_stream`](Self::for_shared_stream) for a dynamic type.
    pub fn for_shared_stream_with(
        trigger: impl Stream<Item = Arc<K>> + Send + 'static,
        reader: Store<K>,
        dyntype: K::DynamicType,
    ) -> Self {
        Self::streamed(reader, dyntype)
            .triggered_by(trigger.map(|object| Ok(Trigger::primary(object.meta()))))
    }

    /// Sets the debounce and the concurrency.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The pauses after a watch or a stream has failed. If it runs out, the controller shuts down.
    #[must_use]
    pub fn trigger_backoff(self, backoff: impl Backoff + 'static) -> Self {
        Self { trigger_backoff: Some(Box::new(backoff)), ..self }
    }

    /// kube's store of decoded objects.
    ///
    /// It is fed only if this is called, and then every event is decoded and every object is held twice.
    /// [`primaries`](Self::primaries) costs nothing until it is read.
    pub fn store(&self) -> Store<K> {
        self.reader_wanted.store(true, Relaxed);
        self.reader.clone()
    }

    /// Once `trigger` ends, no new coalescing work starts, and the results end when running work and pending events have.
    #[must_use]
    pub fn graceful_shutdown_on(
        mut self,
        trigger: impl Future<Output = ()> + Send + Sync + 'static,
    ) -> Self {
        self.graceful.push(trigger.boxed());
        self
    }

    /// Shuts down gracefully at the first SIGINT or SIGTERM, and at once at the second.
    #[cfg(all(any(unix, windows), not(target_os = "emscripten")))]
    #[must_use]
    pub fn shutdown_on_signal(mut self) -> Self {
        let (first, heard) = tokio::sync::oneshot::channel();
        self.graceful.push(heard.map(drop).boxed());
        self.forceful.push(Box::pin(async move {
            let mut signals = run::signals();
            signals.next().await;
            tracing::info!("shutting down; a second signal stops at once");
            _ = first.send(());
            signals.next().await;
        }));
        self
    }

    fn streamed(reader: Store<K>, dyntype: K::DynamicType) -> Self {
        let cache = informer::Store::foreign(stores::View {
            reader: reader.clone(),
            dyntype: dyntype.clone(),
        });
        let source = Source::new(ApiResource::erase::<K>(&dyntype));
        Self::bare(dyntype, source, cache, reader)
    }

    fn triggered_by(
        mut self,
        triggers: impl Stream<Item = Result<Trigger, watcher::Error>> + Send + 'static,
    ) -> Self {
        self.triggers.push(triggers.boxed());
        self
    }

    fn bare(
        dyntype: K::DynamicType,
        source: Source,
        cache: informer::Store,
        reader: Store<K>,
    ) -> Self {
        Self {
            name: K::plural(&dyntype).into(),
            dyntype,
            source,
            own: None,
            cache,
            reader,
            reader_wanted: false.into(),
            cache_wanted: false.into(),
            typed_wanted: false.into(),
            related: Vec::new(),
            wakes: Arc::default(),
            triggers: Vec::new(),
            trigger_backoff: None,
            graceful: Vec::new(),
            forceful: Vec::new(),
            config: Config::default(),
            pre_reconcile: PreReconcile::new(),
            managed_fields: true,
            edits: Vec::new(),
            index_refused: false,
        }
    }
}
