//! One replica of an operator: Leases, signals, HTTP and logs around its pipelines.

use std::net::TcpListener;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use keyq_kube::informer::Informers;
use keyq_kube::{BuildError, Pipeline, PipelineBuilder, Reconciler, Stopped};
use kube::{Client, Config};
use tokio::runtime::Handle;
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};

use crate::aside::Aside;
use crate::error::Error;
use crate::lease::{Coordinator, Holdings, Pace};
use crate::observe::logs::{self, Logs};
use crate::observe::{Probe, Recorder, Role, Routes, http};
use crate::options::{LeaseOptions, Options};
use crate::owner::{Controllers, Owner};
use crate::{client, signals};

type Run = BoxFuture<'static, Stopped>;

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
/// let mut replica = Replica::connect(options).await?;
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
    /// With these, Leases wait neither for other requests nor for the reconcilers' threads.
    for_leases: Option<(Client, Aside)>,
    listener: Option<TcpListener>,
    holdings: Arc<Holdings>,
    controllers: Vec<(Pipeline, Arc<Owner>)>,
    probes: Vec<Probe>,
    routes: Routes,
    /// Whether anybody can ask the routes.
    observed: bool,
    stopping: CancellationToken,
    runs: Vec<Run>,
    _logs: Logs,
}

impl Replica {
    /// Connects to the cluster of the current kubeconfig, or in a pod to the pod's own. It also binds
    /// the HTTP port, and sets up logging unless the program has.
    ///
    /// # Errors
    /// If the options do not fit together, there is no cluster, or the port is taken.
    pub async fn connect(options: Options) -> Result<Self, Error> {
        Self::connect_to(client::infer().await?, options).await
    }

    /// As [`connect`](Self::connect), to the cluster that `config` names.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// let staging = kube::config::KubeConfigOptions { context: Some("staging".into()), ..Default::default() };
    /// let config = kube::Config::from_kubeconfig(&staging).await?;
    /// let replica = keyq_serve::Replica::connect_to(config, Default::default()).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the options do not fit together, no client can be made from `config`, or the port is taken.
    pub async fn connect_to(config: Config, options: Options) -> Result<Self, Error> {
        let client = client::limited(config.clone(), options.request_timeout).await?;
        let mut replica = Self::new(client, options).await?;
        if replica.options.leases.lease.is_some() {
            let thread = Aside::start("keyq-leases")?;
            let client = thread.handle().spawn(client::bare(config)).await;
            replica.for_leases = Some((client.map_err(leases_failed)??, thread));
        }
        Ok(replica)
    }

    /// As [`connect`](Self::connect), but with a client of your own, which is used as it is.
    ///
    /// [`Options::request_timeout`] does not apply to it, and no metric counts its requests. Leases
    /// are renewed through it and on the caller's runtime, so whatever blocks those can lose them.
    ///
    /// # Errors
    /// If the options do not fit together, or the port is taken.
    pub async fn new(client: Client, options: Options) -> Result<Self, Error> {
        options.leases.check()?;
        let pace = options.pace()?;
        let logs = logs::install(options.log_format);
        let mut listener = None;
        if let Some(address) = options.listen {
            let refused = |error| Error(format!("cannot listen on {address}: {error}"));
            let bound = tokio::net::TcpListener::bind(address).await.and_then(|new| new.into_std());
            let bound = listener.insert(bound.map_err(refused)?);
            info!(address = %bound.local_addr().map_err(refused)?, "serving HTTP");
        }
        let (LeaseOptions { lease, shards, .. }, informers) =
            (&options.leases, Informers::new(client));
        let holdings = Arc::new(Holdings::new(shards.unwrap_or(1).into()));
        let role = Role::new(lease.clone(), shards.is_some(), holdings.clone());
        let stopping = CancellationToken::new();
        Ok(Self {
            routes: Routes::new(informers.clone(), role, stopping.clone(), options.expose_debug),
            observed: listener.is_some(),
            stopping,
            holdings,
            options,
            pace,
            informers,
            for_leases: None,
            listener,
            controllers: Vec::new(),
            probes: Vec::new(),
            runs: Vec::new(),
            _logs: logs,
        })
    }

    /// The client for reconcilers to use. See [`client`](crate::client()) for what it adds to kube's.
    pub fn client(&self) -> Client {
        self.informers.client().clone()
    }

    /// Its metrics, health and debugging routes, for a program that has a server or a registry of
    /// its own. They work with or without [`Options::listen`]. [`Routes`] has an example.
    ///
    /// # Errors
    /// If a controller was added before anything asked for routes, and so records nothing.
    pub fn routes(&mut self) -> Result<Routes, Error> {
        if self.probes.len() < self.controllers.len() {
            return Err(Error("ask for `routes` before adding controllers".into()));
        }
        self.observed = true;
        Ok(self.routes.clone())
    }

    /// Adds a controller, which starts with [`run`](Self::run). It shares watches with the others.
    /// [`Replica`] has an example.
    ///
    /// # Errors
    /// If the pipeline does not build, or another has its name.
    pub fn add(
        &mut self,
        builder: PipelineBuilder,
        reconciler: impl Reconciler,
    ) -> Result<Pipeline, Error> {
        let informers = self.informers.clone();
        self.enlist(builder, |builder| {
            let pipeline = builder.connect(&informers)?;
            Ok((pipeline.clone(), async move { pipeline.run(reconciler).await }.boxed()))
        })
    }

    /// Adds this replica's settings to `builder`, from which `connect` makes a pipeline and its run.
    pub(super) fn enlist(
        &mut self,
        mut builder: PipelineBuilder,
        connect: impl FnOnce(PipelineBuilder) -> Result<(Pipeline, Run), BuildError>,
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
        if self.options.leases.resume {
            let holdings = self.holdings.clone();
            builder = builder.resumable(holdings.shards(), move |key| holdings.shard_of(key));
        }
        // With nobody to read them, outcomes are not recorded and the queue reads no clock.
        let recorder = self.observed.then(|| Arc::new(Recorder::new(&builder.sources())));
        if let Some(recorder) = recorder.clone() {
            builder = builder.timing(true).observer(move |outcome| recorder.record(outcome));
        }
        let (pipeline, run) = connect(builder).map_err(|error| Error(error.to_string()))?;
        if self.controllers.iter().any(|(other, _)| other.name() == pipeline.name()) {
            return Err(Error(format!("two controllers are named {:?}", pipeline.name())));
        }
        self.probes.extend(recorder.map(|recorder| Probe { pipeline: pipeline.clone(), recorder }));
        self.controllers.push((pipeline.clone(), owner));
        self.runs.push(run);
        Ok(pipeline)
    }

    /// Runs until SIGTERM, SIGINT or SIGHUP. Then it stops intake, finishes running work and pending
    /// events within [`Options::shutdown_timeout`], and releases its Leases.
    ///
    /// A second signal ends the process at once.
    ///
    /// # Errors
    /// If it cannot listen for signals or serve HTTP, or if the task of a controller or of the Leases
    /// panics. A reconcile that fails or panics is retried, and is no error here.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(std::future::pending()).await
    }

    /// As [`run`](Self::run), but it also shuts down when `stop` ends.
    ///
    /// ```no_run
    /// # async fn example(replica: keyq_serve::Replica) -> Result<(), keyq_serve::Error> {
    /// let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    /// // Hand `stop` to whatever decides that the program is done.
    /// replica.run_until(async { _ = stopped.await }).await
    /// # }
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub async fn run_until(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (options, informers, holdings) = (&self.options, &self.informers, &self.holdings);
        let signalled = signals::stop_requested()
            .map_err(|error| Error(format!("cannot listen for signals: {error}")))?;
        let (stopping, stopped) = (self.stopping, CancellationToken::new());
        // Mounted routes outlive this future, even if it is dropped.
        let _ended = stopping.clone().drop_guard();
        let sharded = options.leases.shards.is_some();

        self.routes.start(self.probes);
        let route = move |uri: &_, local| self.routes.route(uri, local);
        let http = self.listener.map(|listener| http::start(listener, route));
        let _http = http.transpose()?;
        let pipelines: Vec<_> = self.controllers.iter().map(|(one, _)| one.clone()).collect();
        let mut runs: JoinSet<_> = self.runs.into_iter().collect();
        let coordinator = options.leases.lease.as_ref().map(|lease| {
            let (client, runtime) = match &self.for_leases {
                Some((client, thread)) => (client.clone(), thread.handle().clone()),
                None => (informers.client().clone(), Handle::current()),
            };
            let grace = options.shutdown_timeout;
            let tenant = Arc::new(Controllers {
                all: self.controllers,
                sharded,
                resumes: options.leases.resume,
                runtime: Handle::current(),
            });
            let coordinator = Coordinator::new(
                client,
                lease,
                sharded,
                self.pace,
                grace,
                holdings.clone(),
                tenant,
            );
            AbortOnDropHandle::new(
                runtime.spawn(coordinator.run(stopping.clone(), stopped.clone())),
            )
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
            coordinator.await.map_err(leases_failed)?;
        }
        let failed = |error| Error(format!("a controller failed: {error}"));
        ends.into_iter().try_for_each(|end| end.map(drop).map_err(failed))
    }
}

fn leases_failed(error: JoinError) -> Error {
    Error(format!("the Leases' task failed: {error}"))
}

impl std::fmt::Debug for Replica {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replica").field("options", &self.options).finish_non_exhaustive()
    }
}
