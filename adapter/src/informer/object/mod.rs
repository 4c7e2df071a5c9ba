//! Kubernetes objects kept as JSON text.
//!
//! Decoding is most of an operator's CPU, and most events are never reconciled. So an [`Object`] is checked once,
//! remembers where its metadata sits, and is decoded only for work that runs.
//!
//! ```
//! use keyq_kube::object::{Object, Path};
//!
//! let web = Object::parse(br#"{"spec":{"replicas":3},"metadata":{"name":"web","namespace":"shop"}}"#)?;
//! let replicas = Path::parse("spec.replicas")?;
//! assert_eq!(web.key(), "shop/web");
//! assert_eq!(web.get(&replicas).and_then(|n| n.as_i64()), Some(3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod equal;
mod error;
mod json;
pub(crate) mod layout;
mod path;
pub(crate) mod scan;
mod slot;
mod spare;
mod stops;
mod stub;

use std::{borrow::Cow, fmt, sync::Arc};

pub(crate) use equal::equivalent;
pub use error::Error;
pub use json::{Json, Kind};
pub use layout::Meta;
use layout::{Layout, SLOTS, Span, Top};
pub use path::{Path, PathError};
use scan::Scanner;
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use slot::Slot;
pub(crate) use spare::Unshared;

/// One version of one Kubernetes object. It never changes, and a clone shares its text.
#[derive(Clone)]
pub struct Object(Arc<Inner>);

#[derive(Default)]
pub(crate) struct Inner {
    /// The JSON, followed by the key.
    text: String,
    key_start: u32,
    name_start: u32,
    spans: [Span; SLOTS],
    stub: bool,
}

/// One entry of an object's `ownerReferences`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Owner<'a> {
    /// The owner's `group/version`.
    pub api_version: Cow<'a, str>,
    /// The owner's kind.
    pub kind: Cow<'a, str>,
    /// The owner's name.
    pub name: Cow<'a, str>,
    /// The owner's uid.
    pub uid: Cow<'a, str>,
    /// Whether this owner is the managing controller.
    pub controller: bool,
}

impl Owner<'_> {
    /// The owner's API group: empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

impl Object {
    /// Checks that `json` is one object with a name and well-typed metadata, and keeps all of it.
    ///
    /// ```
    /// use keyq_kube::object::Object;
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web"}}"#)?;
    /// assert_eq!(web.name(), "web");
    /// assert!(Object::parse(b"{}").is_err());
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If it is not JSON, has no `metadata.name`, or has a field of the metadata of the wrong type.
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let mut scanner = Scanner::new(json);
        let layout = Layout::scan(&mut scanner)?;
        scanner.end()?;
        layout.build(json, true, None)
    }

    /// Encodes a typed object or a [`serde_json::Value`].
    ///
    /// ```
    /// use keyq_kube::object::Object;
    ///
    /// let web = Object::from_value(&serde_json::json!({"metadata": {"name": "web", "namespace": "shop"}}))?;
    /// assert_eq!(web.key(), "shop/web");
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If it cannot be encoded, or as [`parse`](Self::parse).
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        Self::parse(
            &serde_json::to_vec(value).map_err(|cause| Error::invalid(None, cause.to_string()))?,
        )
    }

    /// The queue's key: `namespace/name`, or `name` for an object of cluster scope.
    #[inline]
    pub fn key(&self) -> &str {
        &self.0.text[self.0.key_start as usize..]
    }

    /// `metadata.name`.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.text[self.0.name_start as usize..]
    }

    /// `metadata.namespace`, unless it is absent or empty.
    #[inline]
    pub fn namespace(&self) -> Option<&str> {
        let Inner { key_start, name_start, ref text, .. } = *self.0;
        (name_start > key_start).then(|| &text[key_start as usize..name_start as usize - 1])
    }

    /// `metadata.uid`, or empty text.
    #[inline]
    pub fn uid(&self) -> &str {
        self.meta(Meta::Uid).map_or("", Json::between_quotes)
    }

    /// `metadata.resourceVersion`, or empty text.
    #[inline]
    pub fn resource_version(&self) -> &str {
        self.meta(Meta::ResourceVersion).map_or("", Json::between_quotes)
    }

    /// `apiVersion`, or empty text.
    pub fn api_version(&self) -> Cow<'_, str> {
        self.slot(Top::ApiVersion.slot()).map(Json::text).unwrap_or_default()
    }

    /// `kind`, or empty text.
    pub fn kind(&self) -> Cow<'_, str> {
        self.slot(Top::Kind.slot()).map(Json::text).unwrap_or_default()
    }

    /// `metadata.generation`.
    pub fn generation(&self) -> Option<i64> {
        self.meta(Meta::Generation)?.as_i64()
    }

    /// Whether it has a deletion timestamp.
    #[inline]
    pub fn is_deleting(&self) -> bool {
        self.meta(Meta::DeletionTimestamp).is_some()
    }

    /// The value of one label.
    ///
    /// ```
    /// use keyq_kube::object::Object;
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web","labels":{"tier":"front"}}}"#)?;
    /// assert_eq!(web.label("tier").as_deref(), Some("front"));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn label(&self, key: &str) -> Option<Cow<'_, str>> {
        self.meta(Meta::Labels)?.get(key).map(Json::text)
    }

    /// The value of one annotation.
    pub fn annotation(&self, key: &str) -> Option<Cow<'_, str>> {
        self.meta(Meta::Annotations)?.get(key).map(Json::text)
    }

    /// The owner references, in their order.
    ///
    /// ```
    /// use keyq_kube::object::Object;
    ///
    /// let pod = Object::parse(br#"{"metadata":{"name":"web","ownerReferences":[{"kind":"Job","name":"nightly"}]}}"#)?;
    /// assert!(pod.owners().any(|owner| owner.kind == "Job"));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn owners(&self) -> impl Iterator<Item = Owner<'_>> {
        self.meta(Meta::OwnerReferences).into_iter().flat_map(Json::items).map(|reference| {
            let [api_version, kind, name, uid] = Default::default();
            let mut owner = Owner { api_version, kind, name, uid, controller: false };
            for (field, value) in reference.entries() {
                match &*field {
                    "apiVersion" => owner.api_version = value.text(),
                    "kind" => owner.kind = value.text(),
                    "name" => owner.name = value.text(),
                    "uid" => owner.uid = value.text(),
                    "controller" => owner.controller = value.as_bool() == Some(true),
                    _ => {}
                }
            }
            owner
        })
    }

    /// One field of the metadata, with no search. A `null` reads as absent.
    ///
    /// ```
    /// use keyq_kube::object::{Meta, Object};
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web","finalizers":["a","b"]}}"#)?;
    /// assert_eq!(web.meta(Meta::Finalizers).map(|list| list.items().count()), Some(2));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    #[inline]
    pub fn meta(&self, field: Meta) -> Option<Json<'_>> {
        self.slot(field as usize).filter(|value| !value.is_null())
    }

    /// The value at `path`. It allocates nothing, and reads only the part of the text that leads there.
    ///
    /// ```
    /// use keyq_kube::object::{Object, Path};
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web"},"spec":{"ports":[80,443]}}"#)?;
    /// assert_eq!(web.get(&Path::parse("spec.ports.1")?).and_then(|port| port.as_i64()), Some(443));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn get(&self, path: &Path) -> Option<Json<'_>> {
        match path.shortcut() {
            Some((slot, used)) => path.follow(self.slot(slot)?, used),
            None => self.root().at(path),
        }
    }

    /// The whole object as a value.
    pub fn root(&self) -> Json<'_> {
        Json::checked(self.as_json())
    }

    /// The whole object as JSON text.
    #[inline]
    pub fn as_json(&self) -> &str {
        &self.0.text[..self.0.key_start as usize]
    }

    /// Decodes the typed object. The error names the object.
    ///
    /// ```
    /// use k8s_openapi::api::core::v1::ConfigMap;
    /// use keyq_kube::object::Object;
    ///
    /// let object = Object::parse(br#"{"metadata":{"name":"web"},"data":{"mode":"fast"}}"#)?;
    /// let map: ConfigMap = object.decode()?;
    /// assert_eq!(map.data.unwrap()["mode"], "fast");
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If the JSON does not fit `T`.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_str(self.as_json())
            .map_err(|cause| Error::invalid(Some(self.key().into()), cause.to_string()))
    }

    /// The same object with `metadata.managedFields` cut out.
    ///
    /// ```
    /// use keyq_kube::object::Object;
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web","managedFields":[]}}"#)?;
    /// assert_eq!(web.without_managed_fields().as_json(), r#"{"metadata":{"name":"web"}}"#);
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    #[must_use]
    pub fn without_managed_fields(&self) -> Self {
        match self.meta(Meta::ManagedFields) {
            Some(_) => self.rebuilt(self.as_json(), false),
            None => self.clone(),
        }
    }

    /// `json` is made of this object's checked parts, so it cannot fail the checks.
    fn rebuilt(&self, json: &str, stub: bool) -> Self {
        let json = json.as_bytes();
        let layout = Layout::scan(&mut Scanner::new(json)).ok();
        layout
            .and_then(|layout| layout.assemble(json, false, None, stub).ok())
            .unwrap_or_else(|| self.clone())
    }

    #[inline]
    fn slot(&self, slot: usize) -> Option<Json<'_>> {
        self.0.spans[slot].range().map(|range| Json::checked(&self.0.text[range]))
    }
}

/// Shows the identity only: the body may be a Secret's.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object")
            .field("key", &self.key())
            .field("uid", &self.uid())
            .field("resource_version", &self.resource_version())
            .finish_non_exhaustive()
    }
}

impl keyq::Named for Object {
    fn namespace(&self) -> Option<&str> {
        self.namespace()
    }

    fn name(&self) -> &str {
        self.name()
    }
}
