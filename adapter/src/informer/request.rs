//! The requests of one watch. Each has a time limit, and is sent once: what follows a failure is the driver's decision.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use kube::{
    Client,
    api::{ListParams, VersionMatch, WatchParams},
    client::Body,
    core::{self, Status},
};

use super::{
    Source, WatchError,
    error::{Fault, Stage},
    event::Page,
    source::Detail,
};
use crate::{guard::lock, object::layout::TypeNames};

/// An extension on a request whose sender limits its time and repeats it, so that `keyq-serve`'s client does neither.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OwnPolicy;

/// Which page of a list to ask for.
pub(super) struct Paging {
    pub limit: Option<u32>,
    pub token: Option<String>,
    /// The version to list at, and how strictly. Without one, the list is of the present.
    pub at: Option<(u64, VersionMatch)>,
}

/// Where a source is served. Clones share what discovery has found.
#[derive(Clone)]
pub(super) struct Endpoint {
    client: Client,
    pub source: Arc<Source>,
    pub detail: Detail,
    pub types: Arc<TypeNames>,
    /// The plural, and whether the kind has namespaces: from the source, or else from discovery.
    resource: Arc<Mutex<Option<(String, bool)>>>,
}

impl Endpoint {
    pub fn new(client: Client, source: Source) -> Self {
        Self {
            client,
            detail: source.detail,
            types: Arc::new(TypeNames::new(source.api_version(), source.kind_name())),
            resource: Arc::new(source.plural_name().map(|plural| (plural.into(), true)).into()),
            source: Arc::new(source),
        }
    }

    pub fn plural(&self) -> Option<String> {
        lock(&self.resource).as_ref().map(|(plural, _)| plural.clone())
    }

    pub fn error(&self, stage: Stage, fault: Fault) -> WatchError {
        let resource = match (self.plural(), self.source.group()) {
            (None, _) => format!("{} {}", self.source.api_version(), self.source.kind_name()),
            (Some(plural), "") => plural,
            (Some(plural), group) => format!("{plural}.{group}"),
        };
        let namespace = self.namespace().map(Into::into);
        WatchError { stage, resource, namespace, cluster_scoped: false, fault }
    }

    /// Finds the plural and the scope, unless they are known.
    pub async fn discover(&self) -> Result<(), Fault> {
        if self.plural().is_none() {
            let found = self.served_as().await?;
            *lock(&self.resource) = Some(found);
        }
        Ok(())
    }

    /// Whether the source names a namespace for a kind that has none. Naming the plural skips the discovery that would
    /// have shown it, and the server then answers as if the kind did not exist.
    pub async fn has_needless_namespace(&self) -> bool {
        self.source.plural_name().is_some()
            && self.namespace().is_some()
            && matches!(self.served_as().await, Ok((_, false)))
    }

    async fn served_as(&self) -> Result<(String, bool), Fault> {
        let (api_version, kind) = (self.source.api_version(), self.source.kind_name());
        let request =
            Request::get(self.group_path()).body(Vec::new()).map_err(kube::Error::HttpError)?;
        let text = self.read_all(self.send(request, "discover").await?.into_body()).await?;
        let served: APIResourceList =
            serde_json::from_slice(&text).map_err(kube::Error::SerdeError)?;
        let found = served
            .resources
            .into_iter()
            .find(|found| found.kind == kind && !found.name.contains('/'));
        let absent = || {
            Status::failure(&format!("{api_version} has no kind {kind}"), "NotFound").with_code(404)
        };
        let found = found.ok_or_else(|| Fault::Refused(absent().boxed()))?;
        Ok((found.name, found.namespaced))
    }

    /// A CRD that has gone may come back with another plural or scope.
    pub fn forget_discovery(&self) {
        if self.source.plural_name().is_none() {
            *lock(&self.resource) = None;
        }
    }

    pub async fn page(&self, paging: &Paging) -> Result<Vec<u8>, Fault> {
        let params = ListParams {
            label_selector: self.source.config.label_selector.clone(),
            field_selector: self.source.config.field_selector.clone(),
            limit: paging.limit,
            continue_token: paging.token.clone(),
            resource_version: paging.at.as_ref().map(|(version, _)| version.to_string()),
            version_match: paging.at.as_ref().map(|(_, how)| how.clone()),
            ..ListParams::default()
        };
        self.list(&params, self.detail.body).await
    }

    /// The version that the server is at, if it is a number.
    pub async fn latest_version(&self) -> Result<Option<u64>, Fault> {
        // A selector could make the server search far for the one item. A role may allow only one name, though.
        let by_name =
            self.source.field_selector().filter(|fields| fields.contains("metadata.name"));
        let params = ListParams {
            limit: Some(1),
            field_selector: by_name.map(Into::into),
            ..ListParams::default()
        };
        let page = Page::scan(&self.list(&params, false).await?).map_err(Fault::Garbled)?;
        Ok(page.version.and_then(|version| version.parse().ok()))
    }

    async fn list(&self, params: &ListParams, body: bool) -> Result<Vec<u8>, Fault> {
        let build = if body { core::Request::list } else { core::Request::list_metadata };
        let request = build(&self.collection(), params).map_err(kube::Error::BuildRequest)?;
        self.read_all(self.send(request, "list").await?.into_body()).await
    }

    /// Opens a watch after `version`; or with none, one that starts by streaming the list.
    pub async fn watch(
        &self,
        version: Option<&str>,
        seconds: u32,
    ) -> Result<Response<Body>, Fault> {
        let config = &self.source.config;
        let params = WatchParams {
            label_selector: config.label_selector.clone(),
            field_selector: config.field_selector.clone(),
            timeout: Some(seconds),
            bookmarks: config.bookmarks || version.is_none(),
            send_initial_events: version.is_none(),
        };
        let build =
            if self.detail.body { core::Request::watch } else { core::Request::watch_metadata };
        let mut request = build(&self.collection(), &params, version.unwrap_or(""))
            .map_err(kube::Error::BuildRequest)?;
        // A compressed watch is one gzip member per event, of which kube's decoder reads only the first.
        request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        self.send(request, "watch").await
    }

    fn namespace(&self) -> Option<&str> {
        self.source.namespace_name().filter(|_| !matches!(*lock(&self.resource), Some((_, false))))
    }

    fn group_path(&self) -> String {
        let root = if self.source.group().is_empty() { "api" } else { "apis" };
        format!("/{root}/{}", self.source.api_version())
    }

    fn collection(&self) -> core::Request {
        core::Request::new(self.source.url.clone().unwrap_or_else(|| {
            let namespace =
                self.namespace().map(|name| format!("namespaces/{}/", path_segment(name)));
            let plural = path_segment(&self.plural().unwrap_or_default());
            format!("{}/{}{plural}", self.group_path(), namespace.unwrap_or_default())
        }))
    }

    async fn send(
        &self,
        mut request: Request<Vec<u8>>,
        verb: &'static str,
    ) -> Result<Response<Body>, Fault> {
        // kube's tracing layer names its span after this.
        request.extensions_mut().insert(verb);
        request.extensions_mut().insert(OwnPolicy);
        let request = Request::from_parts(request.into_parts().0, unrepeatable_body().await?);
        let (head, body) = self.patiently(self.client.send(request)).await??.into_parts();
        if head.status.is_success() {
            return Ok(Response::from_parts(head, body));
        }
        let text = self.read_all(body).await.unwrap_or_default();
        let status =
            serde_json::from_slice(&text).ok().filter(Status::is_failure).unwrap_or_else(|| {
                let start = String::from_utf8_lossy(&text[..text.len().min(200)]);
                Status::failure(start.trim(), head.status.canonical_reason().unwrap_or_default())
            });
        let mut status = status.with_code(head.status.as_u16());
        if let Some(seconds) = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok())
        {
            let [name, group, kind, uid] = Default::default();
            let none = core::response::StatusDetails {
                name,
                group,
                kind,
                uid,
                causes: vec![],
                retry_after_seconds: 0,
            };
            status.details.get_or_insert(none).retry_after_seconds = seconds;
        }
        Err(Fault::Refused(status.boxed()))
    }

    async fn read_all(&self, mut body: Body) -> Result<Vec<u8>, Fault> {
        let mut all = Vec::new();
        while let Some(chunk) = self.patiently(next_chunk(&mut body)).await?? {
            all.extend_from_slice(&chunk);
        }
        Ok(all)
    }

    async fn patiently<T>(&self, answer: impl Future<Output = T>) -> Result<T, Fault> {
        tokio::time::timeout(self.source.patience, answer)
            .await
            .map_err(|_| Fault::Silent(self.source.patience))
    }
}

/// An empty body that cannot be cloned.
///
/// A `Client` of kube's own making repeats a refused request up to 15 times, unseen, if it can clone the body. The watch
/// would then report silence in place of the server's words. The only such body that kube hands out is an answer's.
async fn unrepeatable_body() -> kube::Result<Body> {
    let empty = |_| std::future::ready(Ok::<_, Infallible>(Response::new(Body::empty())));
    let answer =
        Client::new(tower::service_fn(empty), "").send(Request::new(Body::empty())).await?;
    Ok(answer.into_body())
}

/// Cancel-safe.
pub(super) async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Fault> {
    Ok(body.frame().await.transpose()?.map(|frame| frame.into_data().unwrap_or_default()))
}

/// Keeps a configured name from changing the path's meaning.
fn path_segment(name: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    name.bytes()
        .map(|byte| if plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}
