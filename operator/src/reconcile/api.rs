//! The requests that reconciling makes, on objects of any kind.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use keyq_kube::object::Object;
use keyq_serve::internal::Redact;
use kube::api::{
    DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions,
};
use kube::core::request::Error::BuildRequest;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind, Request, Status};
use kube::discovery::{Scope, pinned_kind};
use kube::{Client, Error, Resource};
use serde_json::Value as Json;

use super::Fault;
use crate::config::kinds::Kind;
use crate::secrets::Secrets;

pub(super) const FIELD_MANAGER: &str = "keyq";

pub(super) struct Api {
    pub client: Client,
    discovered: Mutex<HashMap<GroupVersionKind, Arc<Endpoint>>>,
}

/// How a kind is served.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub resource: ApiResource,
    pub namespaced: bool,
    pub has_status: bool,
}

/// Where one object is, or would be.
#[derive(Clone)]
pub(super) struct Address {
    pub endpoint: Arc<Endpoint>,
    pub namespace: Option<String>,
    pub name: String,
}

impl Address {
    pub fn of(endpoint: Arc<Endpoint>, object: &Object) -> Self {
        Self { endpoint, namespace: object.namespace().map(Into::into), name: object.name().into() }
    }

    /// As a cache knows it.
    pub fn key(&self) -> String {
        self.namespace
            .as_ref()
            .map_or(self.name.clone(), |namespace| format!("{namespace}/{}", self.name))
    }

    /// Tells it from every other object in the cluster, whatever the API version.
    pub fn identity(&self) -> String {
        let resource = &self.endpoint.resource;
        let dot = if resource.group.is_empty() { "" } else { "." };
        format!("{}{dot}{}/{}", resource.kind, resource.group, self.key())
    }

    /// The request that `build` makes for a name. A Role's may hold a space, a `?` or a `#`, and
    /// kube neither escapes a name nor takes one that is escaped, so it is given a stand-in.
    fn request(&self, build: impl FnOnce(Request, &str) -> Built) -> Built {
        const STAND_IN: &str = "NAME";
        let collection =
            DynamicObject::url_path(&self.endpoint.resource, self.namespace.as_deref());
        let mut request = build(Request::new(collection), STAND_IN)?;
        let name: String = form_urlencoded::byte_serialize(self.name.as_bytes()).collect();
        let name = name.replace('+', "%20").replace("%3A", ":");
        let uri = request.uri().to_string().replacen(STAND_IN, &name, 1);
        *request.uri_mut() = uri.parse().map_err(|error| BuildRequest(http::Error::from(error)))?;
        Ok(request)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.endpoint.resource.kind, self.key())
    }
}

pub(super) fn has_code(error: &Error, code: u16) -> bool {
    matches!(error, Error::Api(status) if status.code == code)
}

impl Api {
    pub fn new(client: Client) -> Self {
        Self { client, discovered: Mutex::default() }
    }

    pub async fn endpoint(&self, kind: &Kind) -> Result<Arc<Endpoint>, Fault> {
        let gvk = GroupVersionKind::gvk(&kind.group, &kind.version, &kind.name);
        let lock = || self.discovered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&gvk) {
            return Ok(known.clone());
        }
        let (resource, served) = (pinned_kind(&self.client, &gvk).await)
            .map_err(|error| Fault::request(format_args!("finding the kind {kind}"), &error))?;
        let endpoint = Arc::new(Endpoint {
            resource,
            namespaced: served.scope == Scope::Namespaced,
            has_status: served.subresources.iter().any(|(sub, _)| sub.plural == "status"),
        });
        lock().insert(gvk, endpoint.clone());
        Ok(endpoint)
    }

    /// For when a CRD seems to have changed.
    pub fn discover_again(&self) {
        self.discovered.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    /// kube's own way to read an answer logs each refusal whole, and one may quote a Secret.
    async fn whole(&self, request: Built) -> Result<Object, Error> {
        let answer =
            self.client.send(request.map_err(Error::BuildRequest)?.map(Into::into)).await?;
        let code = answer.status();
        let body = answer.into_body().collect_bytes().await?;
        if !code.is_success() {
            let plain = || Status::failure(String::from_utf8_lossy(&body).trim(), "");
            let status: Status = serde_json::from_slice(&body).unwrap_or_else(|_| plain());
            return Err(Error::Api(status.with_code(code.as_u16()).boxed()));
        }
        Object::parse(&body).map_err(|error| Error::Service(error.into()))
    }

    async fn object(&self, request: Built) -> Result<Object, Error> {
        Ok(self.whole(request).await?.without_managed_fields())
    }

    /// A write, whose warnings may quote any of `secrets`.
    async fn write(&self, mut request: Built, secrets: &Secrets) -> Result<Object, Error> {
        if let Ok(request) = &mut request {
            let secrets = secrets.clone();
            request.extensions_mut().insert(Redact::new(move |warning| secrets.hide(warning)));
        }
        self.object(request).await
    }

    pub async fn get(&self, at: &Address) -> Result<Option<Object>, Error> {
        Ok(self.get_with_managers(at).await?.map(|object| object.without_managed_fields()))
    }

    pub async fn get_with_managers(&self, at: &Address) -> Result<Option<Object>, Error> {
        match self.whole(at.request(|to, name| to.get(name, &GetParams::default()))).await {
            Err(error) if has_code(&error, 404) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn apply(
        &self,
        at: &Address,
        manifest: &Json,
        secrets: &Secrets,
    ) -> Result<Object, Error> {
        let params = PatchParams::apply(FIELD_MANAGER).force();
        self.write(at.request(|to, name| to.patch(name, &params, &Patch::Apply(manifest))), secrets)
            .await
    }

    pub async fn merge(
        &self,
        at: &Address,
        status: bool,
        patch: &Json,
        secrets: &Secrets,
    ) -> Result<Object, Error> {
        let params =
            PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..Default::default() };
        let patch = Patch::Merge(patch);
        let request = at.request(|to, name| match status {
            true => to.patch_subresource("status", name, &params, &patch),
            false => to.patch(name, &params, &patch),
        });
        self.write(request, secrets).await
    }

    /// Deletes `object` only if it is still exactly that version.
    pub async fn delete(&self, at: &Address, object: &Object) -> Result<(), Error> {
        let params = DeleteParams::background().preconditions(Preconditions {
            uid: Some(object.uid().into()),
            resource_version: Some(object.resource_version().into()),
        });
        let request =
            at.request(|to, name| to.delete(name, &params)).map_err(Error::BuildRequest)?;
        match self.client.request_text(request).await {
            Err(error) if has_code(&error, 404) => Ok(()),
            other => other.map(drop),
        }
    }

    /// Every page of a list.
    pub async fn list(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        params: ListParams,
    ) -> Result<Vec<Object>, Error> {
        #[derive(serde::Deserialize)]
        struct Page {
            metadata: kube::core::ListMeta,
            items: Option<Vec<Box<serde_json::value::RawValue>>>,
        }
        let collection = Request::new(DynamicObject::url_path(resource, namespace));
        let (mut params, mut all) = (params.limit(500), Vec::new());
        loop {
            let request = collection.list(&params).map_err(Error::BuildRequest)?;
            let page: Page = self.client.request(request).await?;
            for item in page.items.unwrap_or_default() {
                all.push(
                    Object::parse(item.get().as_bytes()).map_err(|e| Error::Service(e.into()))?,
                );
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(all);
            }
        }
    }

    pub async fn post_event(&self, namespace: &str, event: &Json) -> Result<(), Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), ..Default::default() };
        let request = Request::new(format!("/api/v1/namespaces/{namespace}/events"));
        self.object(request.create(&params, event.to_string().into())).await.map(drop)
    }
}

type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;
