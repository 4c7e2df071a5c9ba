//! A small read-only HTTP server.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use tracing::warn;

use crate::aside::Aside;
use crate::error::Error;

/// One more ends the oldest. So clients can neither use up the operator's file descriptors, nor
/// keep a probe waiting.
const CONNECTIONS: usize = 256;
const CONNECTION_LIFE: Duration = Duration::from_secs(30);

pub(super) fn reply(status: StatusCode, kind: &'static str, body: String) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

pub(super) fn text(status: StatusCode, line: &str) -> Response<String> {
    reply(status, "text/plain; charset=utf-8", format!("{line}\n"))
}

/// Answers each GET with `route`, which also learns whether the caller is on this machine. It does
/// so on a thread of its own, until the result is dropped.
pub(crate) fn start(
    listener: std::net::TcpListener,
    route: impl Fn(&Uri, bool) -> Response<String> + Send + Sync + 'static,
) -> Result<Aside, Error> {
    let thread = Aside::start("keyq-http")?;
    let listener = {
        let _context = thread.handle().enter();
        TcpListener::from_std(listener).map_err(|error| Error(format!("cannot listen: {error}")))?
    };
    thread.handle().spawn(serve(listener, route));
    Ok(thread)
}

async fn serve(
    listener: TcpListener,
    route: impl Fn(&Uri, bool) -> Response<String> + Send + Sync + 'static,
) {
    let route = Arc::new(route);
    let mut connections = VecDeque::<AbortOnDropHandle<_>>::new();
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                warn!(%error, "cannot accept an HTTP connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let route = route.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(answer(&request, Some(peer), &*route)))
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(Duration::from_secs(5))
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        connections.retain(|connection| !connection.is_finished());
        if connections.len() == CONNECTIONS {
            connections.pop_front();
        }
        let connection = tokio::spawn(tokio::time::timeout(CONNECTION_LIFE, connection));
        connections.push_back(AbortOnDropHandle::new(connection));
    }
}

pub(super) fn answer<B>(
    request: &Request<B>,
    peer: Option<SocketAddr>,
    route: impl Fn(&Uri, bool) -> Response<String>,
) -> Response<String> {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut response = text(StatusCode::METHOD_NOT_ALLOWED, "every route is read-only");
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        return response;
    }
    // A sidecar proxy or a browser connects from loopback on behalf of others. The name that they
    // were asked for gives that away.
    let host = request.headers().get(header::HOST).map(HeaderValue::as_bytes);
    let host = host.and_then(|host| Authority::try_from(host).ok());
    let asked_locally = host.is_some_and(|host| {
        let host = host.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(is_loopback)
    });
    route(request.uri(), asked_locally && peer.is_some_and(|peer| is_loopback(peer.ip())))
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(method: Method, peer: &str, host: &str) -> Response<String> {
        let request =
            Request::builder().method(method).header(header::HOST, host).body(()).unwrap();
        answer(&request, peer.parse().ok(), |_, local| text(StatusCode::OK, &local.to_string()))
    }

    #[test]
    fn a_caller_is_local_only_if_it_comes_from_loopback_and_asks_for_loopback() {
        for (peer, host, local) in [
            ("127.0.0.1:1", "127.0.0.1:8080", true),
            ("[::1]:1", "[::1]:8080", true),
            ("[::ffff:127.0.0.1]:1", "localhost", true),
            ("192.0.2.1:1", "localhost", false),
            ("127.0.0.6:1", "192.0.2.1:8080", false),
            ("127.0.0.1:1", "localhost.example", false),
            ("127.0.0.1:1", "", false),
        ] {
            assert_eq!(
                ask(Method::GET, peer, host).body().trim(),
                local.to_string(),
                "{peer} {host}"
            );
        }
    }

    #[test]
    fn half_sent_requests_make_way_for_a_whole_one() {
        use std::io::{Read, Write};

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let _server = start(listener, |_, _| text(StatusCode::OK, "ok")).unwrap();
        let send = |request: &str| {
            let mut stream = std::net::TcpStream::connect(address).unwrap();
            stream.write_all(request.as_bytes()).unwrap();
            stream
        };
        let is_answered = |mut stream: std::net::TcpStream| {
            let mut answer = String::new();
            stream.read_to_string(&mut answer).is_ok() && answer.ends_with("ok\n")
        };
        let mut halves = Vec::new();
        for _ in 0..CONNECTIONS + 14 {
            halves.push(send("GET /healthz HTTP/1.1\r\n"));
            assert!(is_answered(send("GET /healthz HTTP/1.1\r\n\r\n")));
        }
        // It was room that let those in, and not the others' timeout: this one is still open.
        let mut recent = halves.swap_remove(CONNECTIONS - 10);
        recent.write_all(b"\r\n").unwrap();
        assert!(is_answered(recent));
    }

    #[test]
    fn only_reads_are_answered() {
        assert_eq!(ask(Method::POST, "127.0.0.1:1", "localhost").status(), 405);
    }
}
