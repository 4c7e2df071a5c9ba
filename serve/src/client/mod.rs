//! The API client: the one layer that every request goes through.
//!
//! ```text
//! reconciler ─► retry ─► time limit ─┐
//! watch ─────────────────────────────┴─► transport ─► kube: proxy, TLS, credentials, gzip
//! Leases ──────────────────────────────► a transport of their own
//! ```
//!
//! Watches and Leases set their own time limits, and decide for themselves when to ask again.

mod limit;
pub(crate) mod metrics;
mod retry;
mod settings;
mod transport;
mod warnings;

use std::time::Duration;

use http::Request;
use kube::client::Body;
use kube::{Client, Config};
use tower::retry::Retry;
use tower::service_fn;

pub(crate) use self::settings::infer;
use self::transport::Transport;
pub use self::warnings::Redact;
use crate::error::Error;

/// kube-apiserver gives up on a write after 34 s, and its own answer says more than a timeout.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(35);

/// A client for the cluster of the current kubeconfig, or in a pod for the pod's own.
///
/// Use it in place of [`Client::try_default`] where there is no [`Replica`](crate::Replica). Each
/// request has a time limit of 35 s, is repeated only when the server asks for that, and carries a
/// `User-Agent`. The server's warnings are logged, and refused credentials are fetched again.
///
/// ```no_run
/// # async fn example() -> Result<(), keyq_serve::Error> {
/// let informers = keyq_kube::informer::Informers::new(keyq_serve::client().await?);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If there is no cluster to connect to, or its credentials cannot be had.
pub async fn client() -> Result<Client, Error> {
    limited(infer().await?, TIME_LIMIT).await
}

pub(crate) async fn limited(config: Config, limit: Duration) -> Result<Client, Error> {
    let namespace = config.default_namespace.clone();
    let transport = Transport::new(config).await?;
    let policy = retry::AsAsked::new(transport.host(), limit);
    let attempt = service_fn(move |request: Request<Body>| {
        let transport = transport.clone();
        async move { limit::send(&transport, request, limit).await }
    });
    Ok(Client::new(Retry::new(policy, attempt), namespace))
}

/// With connections of its own, and no time limit or retry.
pub(crate) async fn bare(config: Config) -> Result<Client, Error> {
    let namespace = config.default_namespace.clone();
    let transport = Transport::new(config).await?;
    let send = service_fn(move |request| {
        let transport = transport.clone();
        async move { transport.send(request).await }
    });
    Ok(Client::new(send, namespace))
}
