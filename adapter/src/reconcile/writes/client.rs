//! The tracked client: it notes each write against the run that made it.

use std::sync::Arc;

use http::{Request, Response};
use kube::{Client, client::Body};

use super::{Writes, address::Address};
use crate::informer::object::Object;

tokio::task_local! {
    /// The run that this task is in: its controller's writes, and its object.
    pub(super) static RUN: (Arc<Writes>, Object);
}

/// A client whose writes its reconciler is sure to read.
///
/// After a run has created, changed or deleted something through it, that resource's next run waits until the
/// controller's caches show those writes, whether or not the run succeeded. No worker waits meanwhile. A write that none
/// of the controller's watches will deliver causes no wait. After 30 s the run goes ahead, which is logged and
/// [counted](crate::Counters::overdue_waits).
///
/// One client serves any number of controllers. Only requests that the reconciler itself awaits are tracked, not those
/// of a task that it spawns.
///
/// ```no_run
/// # async fn example() -> Result<(), kube::Error> {
/// let client = keyq_kube::reconcile::tracked(kube::Client::try_default().await?);
/// # Ok(()) }
/// ```
///
/// # Panics
/// Outside a tokio runtime, as `Client::new` does.
pub fn tracked(client: Client) -> Client {
    let (namespace, valid_until) = (client.default_namespace().to_owned(), *client.valid_until());
    // kube calls a service on a task of its own, but polls the future in the caller's.
    let service = tower::service_fn(move |request| send(client.clone(), request));
    Client::new(service, namespace).with_valid_until(valid_until)
}

async fn send(client: Client, request: Request<Body>) -> kube::Result<Response<Body>> {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let response = client.send(request).await?;
    let address = Address::written_by(&method, &uri).filter(|_| response.status().is_success());
    let (Some(address), Ok((writes, object))) = (address, RUN.try_with(Clone::clone)) else {
        return Ok(response);
    };
    let (head, body) = response.into_parts();
    let reply = body.collect_bytes().await?;
    writes.note(object.key(), &address, &reply);
    Ok(Response::from_parts(head, reply.into()))
}
