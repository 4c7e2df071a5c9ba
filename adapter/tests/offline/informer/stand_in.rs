//! An API server in the test's own hands, for faults that a real one will not produce on demand.

use std::{io, time::Duration};

use bytes::Bytes;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use http::{Request, Response};
use http_body::Frame;
use http_body_util::StreamBody;
use keyq_kube::informer::Source;
use kube::{Client, client::Body};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

type Chunk = io::Result<Frame<Bytes>>;
type Answer = Response<StreamBody<futures::channel::mpsc::UnboundedReceiver<Chunk>>>;

pub fn webs() -> Source {
    Source::kind("shop.example/v1", "Web").plural("webs").namespace("shop")
}

/// An object whose generation is its resource version.
pub fn web(name: &str, uid: &str, version: u64) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": uid, "resourceVersion": version.to_string(), "generation": version});
    json!({"metadata": metadata, "spec": {"n": version}})
}

/// An object that cannot be decoded.
pub fn broken(name: &str, version: u64) -> Value {
    let mut object = web(name, "1", version);
    object["metadata"]["labels"] = json!(3);
    object
}

pub fn status(code: u16) -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "no", "code": code})
}

pub struct StandIn(mpsc::UnboundedReceiver<Call>);

/// A request that waits for its answer.
pub struct Call {
    pub request: Request<Body>,
    answer: oneshot::Sender<Answer>,
}

/// An answer's body. Dropping it ends the body cleanly.
pub struct Open(UnboundedSender<Chunk>);

impl StandIn {
    pub fn new() -> (Self, Client) {
        let (sender, calls) = mpsc::unbounded_channel();
        let service = tower::service_fn(move |request| {
            let (answer, answered) = oneshot::channel();
            _ = sender.send(Call { request, answer });
            answered
        });
        (Self(calls), Client::new(service, "default"))
    }

    pub async fn call(&mut self) -> Call {
        tokio::time::timeout(Duration::from_secs(600), self.0.recv())
            .await
            .expect("no request came")
            .unwrap()
    }

    /// The next request, which must be for a list.
    pub async fn list(&mut self) -> Call {
        let call = self.call().await;
        assert_eq!(call.parameter("watch"), None, "{}", call.request.uri());
        call
    }

    /// The next request, which must be for a watch from `version`.
    pub async fn watch(&mut self, version: &str) -> Call {
        let call = self.call().await;
        assert_eq!(
            (call.parameter("watch"), call.parameter("resourceVersion")),
            (Some("true"), Some(version))
        );
        call
    }

    /// Answers a list and the watch after it.
    pub async fn serve(&mut self, items: &[Value], version: &str) -> Open {
        self.list().await.page(items, version, "");
        self.watch(version).await.open(200)
    }
}

impl Call {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.request
            .uri()
            .query()?
            .split('&')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn open(self, code: u16) -> Open {
        self.open_with(Response::builder().status(code))
    }

    pub fn open_with(self, head: http::response::Builder) -> Open {
        let (sender, body) = unbounded();
        _ = self.answer.send(head.body(StreamBody::new(body)).unwrap());
        Open(sender)
    }

    pub fn page(self, items: &[Value], version: &str, token: &str) {
        self.open(200).send(
            json!({"items": items, "metadata": {"resourceVersion": version, "continue": token}})
                .to_string(),
        );
    }

    pub fn refuse(self, code: u16) {
        self.open(code).send(status(code).to_string());
    }
}

impl Open {
    pub fn send(&self, bytes: impl Into<Bytes>) {
        _ = self.0.unbounded_send(Ok(Frame::data(bytes.into())));
    }

    pub fn event(&self, verb: &str, object: Value) {
        self.send(format!("{}\n", json!({"type": verb, "object": object})));
    }

    pub fn cut(self) {
        _ = self.0.unbounded_send(Err(io::ErrorKind::ConnectionReset.into()));
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}
