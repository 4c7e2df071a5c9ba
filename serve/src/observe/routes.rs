//! The HTTP routes.

use std::sync::Arc;

use hyper::{Response, StatusCode, Uri};
use keyq_kube::informer::Informers;
use prometheus_client::registry::Registry;
use serde::Serialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::http::{reply, text};
use super::metrics::Metrics;
use super::process::Process;
use super::reader::STANDARD_OUTPUT;
use super::report::{EXPLAIN, Overview, TOP};
use super::{Probe, Role};
use crate::client;
use crate::text::Escaped;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Routes {
    probes: Arc<[Probe]>,
    role: Arc<Role>,
    registry: Registry,
    started: Instant,
    stopping: CancellationToken,
    expose_debug: bool,
}

impl Routes {
    pub(crate) fn new(
        probes: Vec<Probe>,
        informers: Informers,
        role: Role,
        stopping: CancellationToken,
        expose_debug: bool,
    ) -> Self {
        let (probes, role) = (Arc::<[_]>::from(probes), Arc::new(role));
        let mut registry = Registry::default();
        let metrics = Metrics { probes: probes.clone(), informers, role: role.clone() };
        registry.register_collector(Box::new(metrics));
        registry.register_collector(Box::new(Process));
        client::metrics::register(&mut registry);
        Self { probes, role, registry, started: Instant::now(), stopping, expose_debug }
    }

    /// `local` says that the caller is on this machine.
    pub(crate) fn answer(&self, uri: &Uri, local: bool) -> Response<String> {
        match uri.path() {
            // Restarting cures neither an API server that is away nor objects that fail.
            "/healthz" => text(StatusCode::OK, "ok"),
            "/readyz" => self.readiness(local || self.expose_debug),
            "/metrics" => self.metrics(),
            EXPLAIN | TOP if !local && !self.expose_debug => text(
                StatusCode::FORBIDDEN,
                "loopback only: use kubectl port-forward, or --expose-debug",
            ),
            EXPLAIN => self.explain(uri.query().unwrap_or_default()),
            TOP => json(&Overview {
                role: self.role.to_string(),
                uptime_seconds: self.started.elapsed().as_secs_f64(),
                controllers: self.probes.iter().map(Probe::activity).collect(),
            }),
            _ => text(StatusCode::NOT_FOUND, "try /metrics, /healthz or /readyz"),
        }
    }

    /// Errors can name objects, so they are `detailed` only for those who may use explain.
    fn readiness(&self, detailed: bool) -> Response<String> {
        if self.stopping.is_cancelled() {
            return text(StatusCode::SERVICE_UNAVAILABLE, "shutting down");
        }
        let fault = |probe: &Probe| {
            let line = format!("{}: {}", probe.pipeline.name(), probe.faults(detailed)?);
            Some(Escaped(&line).to_string())
        };
        match &self
            .probes
            .iter()
            .filter_map(fault)
            .chain(STANDARD_OUTPUT.fault())
            .collect::<Vec<_>>()[..]
        {
            [] => text(StatusCode::OK, "ok"),
            faults => text(StatusCode::SERVICE_UNAVAILABLE, &faults.join("\n")),
        }
    }

    fn metrics(&self) -> Response<String> {
        let mut page = String::new();
        match prometheus_client::encoding::text::encode(&mut page, &self.registry) {
            Ok(()) => reply(StatusCode::OK, OPEN_METRICS, page),
            Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
        }
    }

    fn explain(&self, query: &str) -> Response<String> {
        let Some((_, key)) = form_urlencoded::parse(query.as_bytes()).find(|pair| pair.0 == "key")
        else {
            return text(StatusCode::BAD_REQUEST, "name the object with ?key=NAMESPACE/NAME");
        };
        json(&self.probes.iter().map(|probe| probe.explain(&key, &self.role)).collect::<Vec<_>>())
    }
}

fn json(value: &impl Serialize) -> Response<String> {
    match serde_json::to_string(value) {
        Ok(body) => reply(StatusCode::OK, "application/json", body),
        Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}
