//! When a request is sent again: only when the server asks for that.
//!
//! Any other failure goes back to the reconciler, whose queue has a backoff and holds no worker.

use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response, StatusCode, header};
use keyq_kube::informer::OwnPolicy;
use kube::client::Body;
use tokio::time::{Sleep, sleep};
use tower::retry::Policy;
use tracing::warn;

use super::metrics;

/// As in client-go.
const MOST_RETRIES: u32 = 10;
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// An API server under load asks for a second, which is not worth a line in the log.
const NOTABLE_WAIT: Duration = Duration::from_secs(5);

/// Each request gets a clone.
#[derive(Clone)]
pub(super) struct AsAsked {
    host: Arc<str>,
    retries: u32,
    /// No further wait begins once the waits add up to the request's time limit.
    patience: Duration,
}

impl AsAsked {
    pub(super) fn new(host: Arc<str>, patience: Duration) -> Self {
        Self { host, retries: 0, patience }
    }
}

impl<B, E> Policy<Request<Body>, Response<B>, E> for AsAsked {
    type Future = Sleep;

    fn retry(
        &mut self,
        request: &mut Request<Body>,
        result: &mut Result<Response<B>, E>,
    ) -> Option<Sleep> {
        let answer = result.as_ref().ok()?;
        let wait = asked_wait(answer)?;
        if self.retries == MOST_RETRIES || self.patience.is_zero() {
            return None;
        }
        self.retries += 1;
        self.patience = self.patience.saturating_sub(wait);
        metrics::retried(answer.status(), request.method(), &self.host);
        if wait >= NOTABLE_WAIT {
            let (method, path, status) = (request.method(), request.uri().path(), answer.status());
            warn!(%method, path, %status, ?wait, "waiting as long as the API server asks");
        }
        Some(sleep(wait))
    }

    fn clone_request(&mut self, request: &Request<Body>) -> Option<Request<Body>> {
        if request.extensions().get::<OwnPolicy>().is_some() {
            return None;
        }
        let mut clone = Request::new(request.body().try_clone()?);
        clone.method_mut().clone_from(request.method());
        clone.uri_mut().clone_from(request.uri());
        clone.headers_mut().clone_from(request.headers());
        clone.extensions_mut().clone_from(request.extensions());
        Some(clone)
    }
}

/// A 429 was turned away unread. After a 5xx a write may have happened, so it takes `Retry-After`.
fn asked_wait<B>(answer: &Response<B>) -> Option<Duration> {
    let header = answer.headers().get(header::RETRY_AFTER);
    let seconds = header.and_then(|value| value.to_str().ok()?.parse().ok());
    let seconds = match answer.status() {
        StatusCode::TOO_MANY_REQUESTS => seconds.unwrap_or(1),
        status if status.is_server_error() => seconds?,
        _ => return None,
    };
    Some(Duration::from_secs(seconds).clamp(SHORTEST_WAIT, LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use tokio::time::Instant;
    use tower::retry::Retry;
    use tower::{BoxError, ServiceExt, service_fn};

    use super::*;

    /// The seconds at which a write is sent, to a server that always answers like this.
    async fn attempts(status: u16, retry_after: Option<&str>) -> Vec<u64> {
        let (began, seen) = (Instant::now(), Mutex::new(Vec::new()));
        let server = service_fn(async |request: Request<Body>| {
            assert_eq!(request.method(), "POST");
            assert_eq!(request.into_body().collect_bytes().await?, "{}");
            seen.lock().unwrap().push(began.elapsed().as_secs());
            let mut answer = Response::builder().status(status);
            if let Some(value) = retry_after {
                answer = answer.header(header::RETRY_AFTER, value);
            }
            Ok::<_, BoxError>(answer.body(())?)
        });
        let client = Retry::new(AsAsked::new("host".into(), Duration::from_secs(35)), server);
        let request = Request::post("/a").body(b"{}".to_vec().into()).unwrap();
        assert_eq!(client.oneshot(request).await.unwrap().status(), status);
        seen.into_inner().unwrap()
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_is_repeated_when_the_server_asks_and_no_sooner() {
        assert_eq!(attempts(429, Some("120")).await, [0, 120]);
        assert_eq!(attempts(503, Some("20")).await, [0, 20, 40]);
        assert_eq!(attempts(429, Some("99999999999")).await, [0, 300]);
        assert_eq!(attempts(429, None).await, Vec::from_iter(0..=10));
        assert_eq!(attempts(429, Some("soon")).await.len(), 11);
    }

    #[tokio::test(start_paused = true)]
    async fn any_other_failure_goes_back_to_the_caller_at_once() {
        for (status, retry_after) in [(500, None), (503, None), (504, None), (409, Some("1"))] {
            assert_eq!(attempts(status, retry_after).await, [0], "{status}");
        }
    }
}
