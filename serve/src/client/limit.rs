//! The time limit on one attempt at a request.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use keyq_kube::informer::OwnPolicy;
use kube::client::Body;
use tower::BoxError;
use tower_http::timeout::{TimeoutBody, TimeoutError};

use super::transport::Transport;

/// The server has `limit` to begin its answer, and as long again for each further part of it.
pub(super) async fn send(
    transport: &Transport,
    request: Request<Body>,
    limit: Duration,
) -> Result<Response<UnsyncBoxBody<Bytes, BoxError>>, BoxError> {
    let unlimited = |body: Body| body.map_err(BoxError::from).boxed_unsync();
    if request.extensions().get::<OwnPolicy>().is_some() {
        return Ok(transport.send(request).await?.map(unlimited));
    }
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let streams = is_stream(&uri);
    let silence = move || -> BoxError {
        format!("the API server said nothing for {limit:?} in answer to {method} {}", uri.path())
            .into()
    };
    let answer = tokio::time::timeout(limit, transport.send(request)).await;
    let answer = answer.map_err(|_| silence())??;
    if streams {
        return Ok(answer.map(unlimited));
    }
    let explain = move |error: BoxError| if error.is::<TimeoutError>() { silence() } else { error };
    Ok(answer.map(|body| TimeoutBody::new(limit, body).map_err(explain).boxed_unsync()))
}

/// A watch, or a pod's log that is followed, may be quiet for any length of time.
fn is_stream(uri: &Uri) -> bool {
    let mut parameters = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    parameters.any(|(name, value)| {
        matches!(&*name, "watch" | "follow") && !matches!(&*value, "false" | "0")
    })
}
