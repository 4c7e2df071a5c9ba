//! One replica of an operator: Leases, signals, HTTP and logs around its pipelines.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use keyq_kube::informer::Informers;
use keyq_kube::{Pipeline, PipelineBuilder, Reconciler, Stopped};
use kube::Client;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};

use crate::error::Error;
use crate::lease::{Coordinator, Holdings, Pace};
use crate::observe::logs::{self, Logs};
use crate::observe::{Probe, Recorder, Role, Routes, http};
use crate::options::Options;
use crate::owner::{Controllers, Owner};
use crate::signals;

/// One process's controllers, run together until a signal.
///
/// ```no_run
/// use k8s_openapi::api::core::v1::ConfigMap;
/// use keyq_kube::{Action, Pipeline, Request, informer::Source};
/// use keyq_serve::{Options, Replica};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let mut options = Options::default();
/// options.leases.lease = Some("shop/settings".parse()?);
/// let mut replica = Replica::new(kube::Client::try_default().await?, options).await?;
/// let settings = Pipeline::builder("settings", Source::of::<ConfigMap>());
/// replica.add(settings, |request: Request| async move {
///     println!("reconciling {}", request.key());
///     Ok(Action::done())
/// })?;
/// replica.run().await?;
/// # Ok(()) }
/// ```
pub struct Replica {
    options: Options,
    pace: Pace,
    informers: Informers,
    listener: Option<TcpListener>,
    holdings: Arc<Holdings>,
    controllers: Vec<(Pipeline, Arc<Owner>)>,
    probes: Vec<Probe>,
    runs: Vec<BoxFuture<'static, Stopped>>,
    _logs: Logs,
}

impl Replica {
    /// Checks the options, binds the HTTP port, and sets up logging unless the program has.
    pub async fn new(client: Client, options: Options) -> Result<Self, Error> {
        options.leases.check()?;
        let pace = options.pace()?;
        let logs = logs::install(options.log_format);
        let mut listener = None;
        if let Some(address) = options.listen {
            let refused = |error| Error(format!("cannot listen on {address}: {error}"));
            let bound = listener.insert(TcpListener::bind(address).await.map_err(refused)?);
            info!(address = %bound.local_addr().map_err(refused)?, "serving HTTP");
        }
        Ok(Self {
            holdings: Arc::new(Holdings::new(options.leases.shards.unwrap_or(1).into())),
            options,
            pace,
            informers: Informers::new(client),
            listener,
            controllers: Vec::new(),
            probes: Vec::new(),
            runs: Vec::new(),
            _logs: logs,
        })
    }

    /// Adds a controller, which starts with [`run`](Self::run). It shares watches with the others.
    ///
    /// # Errors
    /// If the pipeline does not build, or another has its name.
    pub fn add(
        &mut self,
        mut builder: PipelineBuilder,
        reconciler: impl Reconciler,
    ) -> Result<Pipeline, Error> {
        let owner = Arc::new(Owner::new(self.holdings.clone()));
        if self.options.leases.lease.is_some() {
            builder = builder.ownership(owner.clone());
        }
        if self.options.leases.shards.is_some() {
            let holdings = self.holdings.clone();
            let held = move |key: &str| holdings.holds(holdings.shard_of(key));
            builder = builder.primary_with(|source| source.whole_only(held));
        }
        // With nobody to read them, outcomes are not recorded and the queue reads no clock.
        let recorder = self.listener.as_ref().map(|_| Arc::new(Recorder::new(&builder.sources())));
        if let Some(recorder) = recorder.clone() {
            builder = builder.timing(true).observer(move |outcome| recorder.record(outcome));
        }
        let pipeline =
            builder.connect(&self.informers).map_err(|error| Error(error.to_string()))?;
        if self.controllers.iter().any(|(other, _)| other.name() == pipeline.name()) {
            return Err(Error(format!("two controllers are named {:?}", pipeline.name())));
        }
        self.probes.extend(recorder.map(|recorder| Probe { pipeline: pipeline.clone(), recorder }));
        self.controllers.push((pipeline.clone(), owner));
        let running = pipeline.clone();
        self.runs.push(async move { running.run(reconciler).await }.boxed());
        Ok(pipeline)
    }

    /// Runs until SIGTERM or SIGINT. Then it stops intake, finishes running work and pending events
    /// within [`Options::shutdown_timeout`], and releases its Leases.
    ///
    /// A second signal ends the process at once.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(std::future::pending()).await
    }

    /// As [`run`](Self::run), but it also shuts down when `stop` ends.
    pub async fn run_until(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (options, informers, holdings) = (&self.options, &self.informers, &self.holdings);
        let signalled = signals::stop_requested()
            .map_err(|error| Error(format!("cannot listen for signals: {error}")))?;
        let (stopping, stopped) = (CancellationToken::new(), CancellationToken::new());
        let sharded = options.leases.shards.is_some();

        let _http = self.listener.map(|listener| {
            let role = Role::new(options.leases.lease.clone(), sharded, holdings.clone());
            let (informers, stopping) = (informers.clone(), stopping.clone());
            let routes = Routes::new(self.probes, informers, role, stopping, options.expose_debug);
            let route = move |uri: &_, local| routes.answer(uri, local);
            AbortOnDropHandle::new(tokio::spawn(http::serve(listener, route)))
        });
        let pipelines: Vec<_> = self.controllers.iter().map(|(one, _)| one.clone()).collect();
        let mut runs: JoinSet<_> = self.runs.into_iter().collect();
        let coordinator = options.leases.lease.as_ref().map(|lease| {
            let (client, grace) = (informers.client().clone(), options.shutdown_timeout);
            let tenant = Arc::new(Controllers { all: self.controllers, sharded });
            let coordinator = Coordinator::new(
                client,
                lease,
                sharded,
                self.pace,
                grace,
                holdings.clone(),
                tenant,
            );
            AbortOnDropHandle::new(tokio::spawn(coordinator.run(stopping.clone(), stopped.clone())))
        });

        // A replica with a dead controller must not sit on its Leases.
        let mut ends = tokio::select! {
            () = signalled.cancelled() => Vec::new(),
            () = stop => Vec::new(),
            Some(end) = runs.join_next() => vec![end],
        };
        stopping.cancel();
        pipelines.iter().for_each(|pipeline| pipeline.shutdown(options.shutdown_timeout));
        info!(timeout = ?options.shutdown_timeout, "shutting down; a second signal stops at once");
        while let Some(end) = runs.join_next().await {
            ends.push(end);
        }
        if ends.iter().flatten().any(|end| !end.drained) {
            let left: usize = ends.iter().flatten().map(|end| end.left).sum();
            warn!(left, "work was cut off at the shutdown deadline");
        }
        stopped.cancel();
        if let Some(coordinator) = coordinator {
            coordinator
                .await
                .map_err(|error| Error(format!("the Leases' task failed: {error}")))?;
        }
        let failed = |error| Error(format!("a controller failed: {error}"));
        ends.into_iter().try_for_each(|end| end.map(drop).map_err(failed))
    }
}

impl std::fmt::Debug for Replica {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replica").field("options", &self.options).finish_non_exhaustive()
    }
}
