//! The HTTP routes.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use hyper::{Request, Response, StatusCode, Uri};
use keyq_kube::informer::Informers;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use serde::Serialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::http::{self, reply, text};
use super::metrics::Metrics;
use super::process::Process;
use super::reader::STANDARD_OUTPUT;
use super::report::{EXPLAIN, Overview, TOP};
use super::{Probe, Role};
use crate::client;
use crate::text::Escaped;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A replica's metrics, health and debugging routes, to mount in a program's own server or registry.
///
/// ```no_run
/// # async fn example(mut replica: keyq_serve::Replica, request: http::Request<()>, peer: std::net::SocketAddr)
/// # -> Result<(), keyq_serve::Error> {
/// let routes = replica.routes()?;
///
/// // In your server, for the paths that it does not know:
/// let response = routes.answer(&request, Some(peer));
///
/// // In your prometheus-client registry:
/// let mut registry = prometheus_client::registry::Registry::default();
/// routes.register(&mut registry);
///
/// // Or after the text from any other registry:
/// let page = format!("my_requests_total 7\n{}", routes.metrics());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Routes {
    state: Arc<Metrics>,
    started: Instant,
    stopping: CancellationToken,
    expose_debug: bool,
}

impl Routes {
    pub(crate) fn new(
        informers: Informers,
        role: Role,
        stopping: CancellationToken,
        expose_debug: bool,
    ) -> Self {
        let state = Arc::new(Metrics { probes: OnceLock::new(), informers, role });
        Self { state, started: Instant::now(), stopping, expose_debug }
    }

    pub(crate) fn start(&self, probes: Vec<Probe>) {
        self.state.probes.get_or_init(|| probes);
    }

    /// Answers `/metrics`, `/healthz`, `/readyz`, and the `/debug` routes behind `keyq explain` and
    /// `keyq top`. Any other path gets a 404.
    ///
    /// `peer` is the address that the request came from. Without it, the caller counts as remote,
    /// and the `/debug` routes need [`Options::expose_debug`](crate::Options::expose_debug).
    pub fn answer<B>(&self, request: &Request<B>, peer: Option<SocketAddr>) -> Response<String> {
        http::answer(request, peer, |uri, local| self.route(uri, local))
    }

    /// Adds every metric to a registry of prometheus-client 0.26. A prefix on it renames them.
    pub fn register(&self, registry: &mut Registry) {
        registry.register_collector(Box::new(self.state.clone()));
        registry.register_collector(Box::new(Process));
        client::metrics::register(registry);
    }

    /// Every metric, as OpenMetrics text. It ends in `# EOF`, so put other metrics before it.
    pub fn metrics(&self) -> String {
        let (mut registry, mut page) = (Registry::default(), String::new());
        self.register(&mut registry);
        encode(&mut page, &registry).expect("writing to a String cannot fail");
        page
    }

    /// `local` says that the caller is on this machine.
    pub(crate) fn route(&self, uri: &Uri, local: bool) -> Response<String> {
        match uri.path() {
            // Restarting cures neither an API server that is away nor objects that fail.
            "/healthz" => text(StatusCode::OK, "ok"),
            "/readyz" => self.readiness(local || self.expose_debug),
            "/metrics" => reply(StatusCode::OK, OPEN_METRICS, self.metrics()),
            EXPLAIN | TOP if !local && !self.expose_debug => text(
                StatusCode::FORBIDDEN,
                "loopback only: use kubectl port-forward, or --expose-debug",
            ),
            EXPLAIN => self.explain(uri.query().unwrap_or_default()),
            TOP => json(&Overview {
                role: self.state.role.to_string(),
                uptime_seconds: self.started.elapsed().as_secs_f64(),
                controllers: self.state.probes().iter().map(Probe::activity).collect(),
            }),
            _ => text(StatusCode::NOT_FOUND, "try /metrics, /healthz or /readyz"),
        }
    }

    /// Errors can name objects, so they are `detailed` only for those who may use explain.
    fn readiness(&self, detailed: bool) -> Response<String> {
        if self.stopping.is_cancelled() {
            return text(StatusCode::SERVICE_UNAVAILABLE, "shutting down");
        }
        let Some(probes) = self.state.probes.get() else {
            return text(StatusCode::SERVICE_UNAVAILABLE, "starting");
        };
        let fault = |probe: &Probe| {
            let line = format!("{}: {}", probe.pipeline.name(), probe.faults(detailed)?);
            Some(Escaped(&line).to_string())
        };
        match &probes.iter().filter_map(fault).chain(STANDARD_OUTPUT.fault()).collect::<Vec<_>>()[..]
        {
            [] => text(StatusCode::OK, "ok"),
            faults => text(StatusCode::SERVICE_UNAVAILABLE, &faults.join("\n")),
        }
    }

    fn explain(&self, query: &str) -> Response<String> {
        let Some((_, key)) = form_urlencoded::parse(query.as_bytes()).find(|pair| pair.0 == "key")
        else {
            return text(StatusCode::BAD_REQUEST, "name the object with ?key=NAMESPACE/NAME");
        };
        let explain = |probe: &Probe| probe.explain(&key, &self.state.role);
        json(&self.state.probes().iter().map(explain).collect::<Vec<_>>())
    }
}

fn json(value: &impl Serialize) -> Response<String> {
    match serde_json::to_string(value) {
        Ok(body) => reply(StatusCode::OK, "application/json", body),
        Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}
