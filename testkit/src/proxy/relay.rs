//! The proxy's server: it passes requests on, and applies the faults.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use http::{Request, Response, header};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kube::client::Body;
use kube::{Client, Config};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Call;
use super::rules::{Effect, State};

type Chunks = BoxStream<'static, kube::Result<Bytes>>;
type Answer = Response<StreamBody<BoxStream<'static, kube::Result<Frame<Bytes>>>>>;

pub(super) async fn run(listener: std::net::TcpListener, mut config: Config, state: Arc<State>) {
    // Credentials, retries and compression are the caller's business.
    config.auth_info = Default::default();
    (config.default_retry, config.disable_compression) = (false, true);
    let server = Client::try_from(config).unwrap();
    listener.set_nonblocking(true).unwrap();
    let listener = TcpListener::from_std(listener).unwrap();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        tokio::spawn(connection(stream, server.clone(), state.clone()));
    }
}

async fn connection(stream: TcpStream, server: Client, state: Arc<State>) {
    let mut stalled = state.stalled.subscribe();
    let flows = !*stalled.borrow_and_update();
    _ = stream.set_nodelay(true);
    let service = service_fn(|request| relay(request, server.clone(), state.clone()));
    let traffic = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    tokio::select! {
        biased;
        _ = stalled.changed() => {}
        _ = traffic, if flows => {}
    }
}

/// An error ends the caller's connection, as a server that is away would.
async fn relay(
    request: Request<Incoming>,
    server: Client,
    state: Arc<State>,
) -> kube::Result<Answer> {
    let (mut head, body) = request.into_parts();
    let (method, uri, headers) = (head.method.clone(), head.uri.clone(), head.headers.clone());
    let call = Call { method, uri, headers, at: Instant::now() };
    state.calls.lock().unwrap().push(call.clone());
    let body = body.collect().await.map_err(kube::Error::HyperError)?.to_bytes();

    let made_up = state.apply(&call, |effect| match effect {
        Effect::Answer(answer) => Some(answer.clone()),
        _ => None,
    });
    if let Some(answer) = made_up {
        return Ok(answer.map(|text| framed(stream::iter([Ok(text.into())]).boxed())));
    }
    head.headers.remove(header::HOST);
    if state.rewrites() {
        head.headers.remove(header::ACCEPT_ENCODING);
    }
    let mut answer = server.send(Request::from_parts(head, body.into())).await?;
    if state.apply(&call, |effect| matches!(effect, Effect::Hang).then_some(())).is_some() {
        return std::future::pending().await;
    }
    answer.headers_mut().remove(header::CONTENT_LENGTH);
    Ok(answer.map(|body| framed(with_faults(body, call, state))))
}

fn framed(chunks: Chunks) -> StreamBody<BoxStream<'static, kube::Result<Frame<Bytes>>>> {
    StreamBody::new(chunks.map_ok(Frame::data).boxed())
}

/// A task reads ahead, so that the server never finds a held watch slow, and ends it.
fn with_faults(body: Body, call: Call, state: Arc<State>) -> Chunks {
    let (sender, lines) = mpsc::unbounded_channel();
    let reader = AbortOnDropHandle::new(tokio::spawn(read_lines(body, sender)));
    let next = |(mut lines, call, state, reader): (Lines, Call, Arc<State>, _)| async move {
        let line = lines.recv().await;
        let lag = state.apply(&call, |effect| match effect {
            Effect::Lag(by) => Some(*by),
            _ => None,
        });
        if let Some((lag, (sent, _))) = lag.zip(line.as_ref()) {
            tokio::time::sleep_until((*sent + lag).into()).await;
        }
        let mut faults = state.faults.subscribe();
        while state.apply(&call, |effect| matches!(effect, Effect::Hold).then_some(())).is_some() {
            _ = faults.changed().await;
        }
        let line = line?.1.map(|line| {
            let edited = state.apply(&call, |effect| match effect {
                Effect::Rewrite(edit) => Some(edit(String::from_utf8_lossy(&line).trim_end())),
                _ => None,
            });
            edited.map_or(line, |text| format!("{text}\n").into())
        });
        Some((line, (lines, call, state, reader)))
    };
    stream::unfold((lines, call, state, reader), next).boxed()
}

type Line = (Instant, kube::Result<Bytes>);
type Lines = mpsc::UnboundedReceiver<Line>;

async fn read_lines(body: Body, lines: mpsc::UnboundedSender<Line>) {
    let send = |line| _ = lines.send((Instant::now(), line));
    let (mut chunks, mut begun) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = match chunk {
            Ok(chunk) => chunk,
            Err(error) => return send(Err(error)),
        };
        for part in chunk.split_inclusive(|&byte| byte == b'\n') {
            begun.extend_from_slice(part);
            if part.ends_with(b"\n") {
                send(Ok(std::mem::take(&mut begun).into()));
            }
        }
    }
    if !begun.is_empty() {
        send(Ok(begun.into()));
    }
}
