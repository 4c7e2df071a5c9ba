//! A client whose requests arrive on a channel, and what they can be answered with.

use std::convert::Infallible;
use std::fmt;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::{HeaderMap, Method, Request, Response, Uri, header};
use http_body_util::StreamBody;
use hyper::body::Frame;
use kube::Client;
use kube::client::Body;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::sim::world::Place;

type Answer = Response<StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>>;

/// A request that waits for its answer.
pub(in crate::sim) struct Call {
    pub method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
    answer: oneshot::Sender<Answer>,
}

pub(super) enum Target {
    /// The resources of one API version.
    Discovery(String),
    /// With the subresource, if there is one.
    Objects(Place, Option<String>),
}

pub(in crate::sim) enum Reply {
    Whole(Value),
    Lines(BoxStream<'static, String>),
}

pub(in crate::sim) struct Refusal {
    pub code: u16,
    pub reason: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(code: u16, reason: &'static str, message: impl Into<String>) -> Self {
        Self { code, reason, message: message.into() }
    }

    /// A real server would serve it. `lack` says what this one lacks.
    pub fn unknown(lack: &str) -> Self {
        Self::new(501, "NotImplemented", lack)
    }

    pub fn status(&self) -> Value {
        let Self { code, reason, message } = self;
        json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
    }
}

pub(in crate::sim) fn client() -> (Client, mpsc::UnboundedReceiver<Call>) {
    let (sender, calls) = mpsc::unbounded_channel();
    let service = tower::service_fn(move |request: Request<Body>| {
        let sender = sender.clone();
        async move {
            let ((head, body), (answer, answered)) = (request.into_parts(), oneshot::channel());
            let body = body.collect_bytes().await?;
            _ = sender.send(Call {
                method: head.method,
                uri: head.uri,
                headers: head.headers,
                body,
                answer,
            });
            Ok::<_, tower::BoxError>(answered.await?)
        }
    });
    (Client::new(service, "default"), calls)
}

impl Call {
    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }

    /// Whether it is a list, a watch or discovery.
    pub fn is_of_many(&self) -> bool {
        !self.is_write()
            && !matches!(self.target(), Some(Target::Objects(place, _)) if !place.name.is_empty())
    }

    pub(super) fn target(&self) -> Option<Target> {
        let segments: Vec<_> =
            self.uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let (api_version, rest) = match &segments[..] {
            ["api", version, rest @ ..] => (version.to_string(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (namespace, plural, rest) = match rest {
            [] => return Some(Target::Discovery(api_version)),
            ["namespaces", namespace, plural, rest @ ..] if *plural != "status" => {
                (*namespace, *plural, rest)
            }
            [plural, rest @ ..] => ("", *plural, rest),
        };
        let name = rest.first().copied().unwrap_or_default().into();
        let place = Place { api_version, plural: plural.into(), namespace: namespace.into(), name };
        Some(Target::Objects(place, rest.get(1).map(|part| part.to_string())))
    }

    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.uri.query()?.as_bytes());
        pairs.find(|pair| pair.0 == name).map(|pair| pair.1.into_owned())
    }

    pub(super) fn header(&self, name: header::HeaderName) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(super) fn wants_metadata(&self) -> bool {
        self.header(header::ACCEPT).contains("as=PartialObjectMetadata")
    }

    pub(super) fn json(&self) -> Result<Value, Refusal> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Refusal::new(400, "BadRequest", error.to_string()))
    }

    /// The body, as a map whose `metadata` is one too.
    pub(super) fn object(&self) -> Result<Value, Refusal> {
        super::store::well_formed(self.json()?)
    }

    pub fn answer(self, answer: Result<Reply, Refusal>) {
        let whole = |body: Value| stream::iter([body.to_string()]).boxed();
        let (code, chunks) = match answer {
            Ok(Reply::Whole(body)) => {
                (if self.method == Method::POST { 201 } else { 200 }, whole(body))
            }
            Ok(Reply::Lines(lines)) => (200, lines),
            Err(refusal) => (refusal.code, whole(refusal.status())),
        };
        let body = StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk.into()))).boxed());
        _ = self
            .answer
            .send(Response::builder().status(code).body(body).expect("the code is valid"));
    }
}

/// As a report shows it: `PATCH webs/a/status`.
impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Target::Objects(Place { plural, mut name, .. }, part)) = self.target() else {
            return write!(f, "{} {}", self.method, self.uri.path());
        };
        if self.method == Method::POST && name.is_empty() {
            name = self.json().unwrap_or_default()["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .into();
        }
        write!(f, "{} {plural}", self.method)?;
        [name]
            .iter()
            .chain(&part)
            .filter(|part| !part.is_empty())
            .try_for_each(|part| write!(f, "/{part}"))
    }
}
