//! kube's own client, made again when its credentials stop working.

use std::env::consts::{ARCH, OS};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use http::{HeaderValue, Request, Response, StatusCode, header};
use k8s_openapi::jiff::Timestamp;
use kube::client::Body;
use kube::{Client, Config};
use tokio::time::{Instant, timeout};
use tracing::warn;

use super::{metrics, warnings};
use crate::error::Error;

/// Credentials are fetched at most this often, however many requests are refused.
const LEAST_AGE: Duration = Duration::from_secs(1);
/// Long enough for a plugin that asks a person to log in.
const PLUGIN_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub(super) struct Transport(Arc<Inner>);

struct Inner {
    config: Config,
    host: Arc<str>,
    current: Mutex<Making>,
}

/// Shared, so that one run of a plugin serves every request, and outlives those that time out.
type Making = Shared<BoxFuture<'static, Arc<Made>>>;

struct Made {
    client: Client,
    at: Instant,
}

impl Transport {
    pub(super) async fn new(mut config: Config) -> Result<Self, Error> {
        config.default_retry = false;
        if !config.headers.iter().any(|(name, _)| name == header::USER_AGENT) {
            config.headers.extend(user_agent().map(|value| (header::USER_AGENT, value)));
        }
        let client = make(config.clone()).await;
        let client = client.map_err(|why| Error(format!("no cluster to run on: {why}")))?;
        let made = Arc::new(Made { client, at: Instant::now() });
        let host = config.cluster_url.authority().map_or("", |authority| authority.as_str());
        let host = host.rsplit('@').next().unwrap_or_default().into();
        let current = std::future::ready(made).boxed().shared().into();
        Ok(Self(Arc::new(Inner { config, host, current })))
    }

    pub(super) fn host(&self) -> Arc<str> {
        self.0.host.clone()
    }

    pub(super) async fn send(&self, request: Request<Body>) -> kube::Result<Response<Body>> {
        let mut attempt = metrics::Attempt::begin(request.method(), &self.0.host);
        let mut made = self.current().await;
        // kube renews a plugin's token when it runs out, but not a plugin's certificate.
        if made.client.valid_until().is_some_and(|end| end <= Timestamp::now()) {
            self.replace(&made);
            made = self.current().await;
        }
        let redact = request.extensions().get::<warnings::Redact>().cloned();
        let answer = made.client.send(request).await?;
        attempt.status = Some(answer.status());
        warnings::log(answer.headers(), redact.as_ref());
        if answer.status() == StatusCode::UNAUTHORIZED {
            self.replace(&made);
        }
        Ok(answer)
    }

    fn current(&self) -> Making {
        self.0.current.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Has the next request fetch new credentials, unless that has happened since `old` was made.
    fn replace(&self, old: &Arc<Made>) {
        let mut current = self.0.current.lock().unwrap_or_else(PoisonError::into_inner);
        if old.at.elapsed() < LEAST_AGE || !current.peek().is_some_and(|now| Arc::ptr_eq(now, old))
        {
            return;
        }
        let (config, old) = (self.0.config.clone(), old.client.clone());
        let making = async move {
            let client = timeout(PLUGIN_PATIENCE, make(config)).await;
            let client =
                client.unwrap_or_else(|_| Err(format!("no answer in {PLUGIN_PATIENCE:?}")));
            let client = client.inspect_err(|error| warn!(error, "cannot fetch new credentials"));
            Arc::new(Made { client: client.unwrap_or(old), at: Instant::now() })
        };
        *current = making.boxed().shared();
    }
}

/// This reads the credentials' files, and runs their plugin.
async fn make(config: Config) -> Result<Client, String> {
    let made = tokio::task::spawn_blocking(|| Client::try_from(config)).await;
    made.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
}

/// The server takes the part before the slash for the field manager of a write that names none.
fn user_agent() -> Option<HeaderValue> {
    let program = std::env::current_exe().unwrap_or_default();
    let mut program = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    program.retain(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let agent = format!("keyq/{} ({OS}/{ARCH}) {program}", env!("CARGO_PKG_VERSION"));
    agent.trim_end().parse().ok()
}
