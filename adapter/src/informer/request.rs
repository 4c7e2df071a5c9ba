//! The requests of one watch. Each has a timeout, and is sent through kube's `Client`.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::BodyExt;
use kube::{
    Client,
    api::{ListParams, VersionMatch, WatchParams},
    client::Body,
    core::{self, Status},
    runtime::watcher::ListSemantic,
};

use super::{
    Source, WatchError,
    error::{Fault, Stage},
    source::Detail,
};
use crate::object::layout::TypeNames;

/// Where a source is served. A clone shares nothing that changes.
#[derive(Clone)]
pub(super) struct Endpoint {
    client: Client,
    pub source: Arc<Source>,
    pub detail: Detail,
    pub types: Arc<TypeNames>,
    /// The plural, and whether the kind has namespaces: from the source, or else from discovery.
    resource: Option<(String, bool)>,
}

impl Endpoint {
    pub fn new(client: Client, source: Source) -> Self {
        Self {
            client,
            detail: source.detail,
            types: Arc::new(TypeNames::new(source.api_version(), source.kind_name())),
            resource: source.plural_name().map(|plural| (plural.into(), true)),
            source: Arc::new(source),
        }
    }

    pub fn error(&self, stage: Stage, fault: Fault) -> WatchError {
        let resource = match (&self.resource, self.source.group()) {
            (None, _) => format!("{} {}", self.source.api_version(), self.source.kind_name()),
            (Some((plural, _)), "") => plural.clone(),
            (Some((plural, _)), group) => format!("{plural}.{group}"),
        };
        let namespace = self.namespace().map(Into::into);
        WatchError { stage, resource, namespace, cluster_scoped: false, fault }
    }

    /// Finds the plural and the scope, unless they are known.
    pub async fn discover(&mut self) -> Result<(), Fault> {
        if self.resource.is_none() {
            self.resource = Some(self.served_as().await?);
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
        let served = match self.source.group() {
            "" => self.patiently(self.client.list_core_api_resources(api_version)).await??,
            _ => self.patiently(self.client.list_api_group_resources(api_version)).await??,
        };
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
    pub fn forget_discovery(&mut self) {
        if self.source.plural_name().is_none() {
            self.resource = None;
        }
    }

    /// One page of a list. Only a `first` list may be served stale: a later one would take the cache back in time.
    pub async fn page(&self, token: Option<String>, first: bool) -> Result<Vec<u8>, Fault> {
        let config = &self.source.config;
        let stale = first && config.list_semantic == ListSemantic::Any;
        let params = ListParams {
            label_selector: config.label_selector.clone(),
            field_selector: config.field_selector.clone(),
            limit: config.page_size,
            continue_token: token,
            resource_version: stale.then(|| "0".into()),
            version_match: stale.then_some(VersionMatch::NotOlderThan),
            ..ListParams::default()
        };
        let build =
            if self.detail.body { core::Request::list } else { core::Request::list_metadata };
        let request = build(&self.collection(), &params).map_err(kube::Error::BuildRequest)?;
        self.read_all(self.send(request, "list").await?).await
    }

    /// Opens a watch after `version`; or with none, one that starts by streaming the list.
    pub async fn watch(&self, version: Option<&str>) -> Result<Body, Fault> {
        let config = &self.source.config;
        let params = WatchParams {
            label_selector: config.label_selector.clone(),
            field_selector: config.field_selector.clone(),
            timeout: config.timeout,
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
        self.source.namespace_name().filter(|_| !matches!(self.resource, Some((_, false))))
    }

    fn collection(&self) -> core::Request {
        core::Request::new(self.source.url.clone().unwrap_or_else(|| {
            let root = if self.source.group().is_empty() { "api" } else { "apis" };
            let namespace =
                self.namespace().map(|name| format!("namespaces/{}/", path_segment(name)));
            let plural = self.resource.as_ref().map_or("", |(plural, _)| plural);
            format!(
                "/{root}/{}/{}{}",
                self.source.api_version(),
                namespace.unwrap_or_default(),
                path_segment(plural)
            )
        }))
    }

    async fn send(&self, mut request: Request<Vec<u8>>, verb: &'static str) -> Result<Body, Fault> {
        // kube's tracing layer names its span after this.
        request.extensions_mut().insert(verb);
        let (head, body) =
            self.patiently(self.client.send(request.map(Body::from))).await??.into_parts();
        if head.status.is_success() {
            return Ok(body);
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
