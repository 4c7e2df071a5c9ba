//! `rest_client_*`, with controller-runtime's names, labels and buckets. They cover the process.

use std::sync::{Arc, LazyLock};

use http::{Method, StatusCode};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tokio::time::Instant;

const SECONDS: [f64; 12] = [0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0];

type Labels<const N: usize> = [(&'static str, String); N];

static REQUESTS: LazyLock<Family<Labels<3>, Counter>> = LazyLock::new(Family::default);
static RETRIES: LazyLock<Family<Labels<3>, Counter>> = LazyLock::new(Family::default);
static DURATIONS: LazyLock<Family<Labels<2>, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(SECONDS)));

pub(crate) fn register(registry: &mut Registry) {
    let registry = registry.sub_registry_with_prefix("rest_client");
    registry.register("requests", "Requests to the API server", REQUESTS.clone());
    registry.register("request_retries", "Requests that were sent again", RETRIES.clone());
    registry.register("request_duration_seconds", "Time until an answer began", DURATIONS.clone());
}

pub(super) fn retried(status: StatusCode, method: &Method, host: &str) {
    let labels =
        [("code", status.as_str().into()), ("verb", method.to_string()), ("host", host.into())];
    RETRIES.get_or_create(&labels).inc();
}

/// Counted when it is dropped, so that a request that timed out is counted too.
pub(super) struct Attempt {
    pub(super) status: Option<StatusCode>,
    method: Method,
    host: Arc<str>,
    began: Instant,
}

impl Attempt {
    pub(super) fn begin(method: &Method, host: &Arc<str>) -> Self {
        Self { status: None, method: method.clone(), host: host.clone(), began: Instant::now() }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let code = self.status.as_ref().map_or("<error>", StatusCode::as_str).to_owned();
        let (method, host) = (self.method.to_string(), self.host.to_string());
        let duration = [("verb", method.clone()), ("host", host.clone())];
        DURATIONS.get_or_create(&duration).observe(self.began.elapsed().as_secs_f64());
        REQUESTS.get_or_create(&[("code", code), ("method", method), ("host", host)]).inc();
    }
}
