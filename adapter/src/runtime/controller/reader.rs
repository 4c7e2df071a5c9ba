//! Typed reads from a controller's caches.

use std::{
    any::{TypeId, type_name},
    fmt::{self, Debug},
    hash::Hash,
    marker::PhantomData,
    sync::atomic::Ordering::Relaxed,
};

use kube::{Resource, runtime::reflector::ObjectRef};
use serde::de::DeserializeOwned;

use super::{Controller, stores::key_of};
use crate::{
    BuildError,
    informer::{Cache, Index, Store},
    object::{self, Object},
};

/// The cached objects of one kind, as your type.
///
/// The cache holds JSON, and a read decodes only what it returns. It has its first list by the time that a reconciler
/// runs. A mapper or another task may find it still filling.
///
/// ```
/// use k8s_openapi::api::core::v1::Secret;
/// use keyq_kube::informer::{Cache, Index};
/// use keyq_kube::object::Object;
/// use keyq_kube::runtime::{controller::Reader, reflector::ObjectRef};
///
/// let mut cache = Cache::new();
/// cache.add_index(Index::label("tier"));
/// cache.put(Object::parse(br#"{"metadata":{"name":"tls","namespace":"shop","labels":{"tier":"web"}}}"#)?);
///
/// let secrets = Reader::<Secret>::new(cache.store());
/// assert!(secrets.get(&ObjectRef::new("tls").within("shop"))?.is_some());
/// assert_eq!(secrets.by_index("label:tier", "web")?, secrets.list()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<K> {
    store: Store,
    kind: PhantomData<fn() -> K>,
}

/// Why a [`Reader`] has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// A cached object does not fit the type. The error names the object.
    #[error(transparent)]
    Undecodable(#[from] object::Error),
    /// No index has this name.
    #[error("there is no index {0:?}")]
    NoSuchIndex(String),
}

impl<K: Resource + DeserializeOwned> Reader<K> {
    /// Reads any store, such as a pipeline's or one that a test fills.
    pub fn new(store: Store) -> Self {
        Self { store, kind: PhantomData }
    }

    /// One object.
    ///
    /// # Errors
    /// If it does not decode.
    pub fn get(&self, object: &ObjectRef<K>) -> Result<Option<K>, ReadError> {
        let cached = self.store.get(&key_of(object, &self.store));
        Ok(cached.as_ref().map(Object::decode).transpose()?)
    }

    /// Every object, in no order. It decodes them all, so prefer an index where there are many.
    ///
    /// # Errors
    /// If one of them does not decode.
    pub fn list(&self) -> Result<Vec<K>, ReadError> {
        decode_all(self.store.list())
    }

    /// The objects that the named [`Index`] files under `value`, in key order.
    ///
    /// # Errors
    /// If there is no such index, or one of those objects does not decode.
    pub fn by_index(&self, index: &str, value: &str) -> Result<Vec<K>, ReadError> {
        let found = self.store.by_index(index, value);
        decode_all(found.ok_or_else(|| ReadError::NoSuchIndex(index.into()))?)
    }
}

fn decode_all<K: DeserializeOwned>(objects: Vec<Object>) -> Result<Vec<K>, ReadError> {
    objects.iter().map(|object| Ok(object.decode()?)).collect()
}

impl<K> Clone for Reader<K> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone(), kind: PhantomData }
    }
}

impl<K> Debug for Reader<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.store).finish()
    }
}

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// Typed reads of the primaries, without the second copy that [`store`](Self::store) keeps.
    ///
    /// With a stream for input, it is a [wrong setting](Self::try_run): read that stream's store.
    ///
    /// ```no_run
    /// # use keyq_kube::{informer::Index, runtime::Controller};
    /// # fn example(controller: Controller<k8s_openapi::api::core::v1::Pod>) {
    /// let controller = controller.index(Index::label("tier"));
    /// let pods = controller.primaries();
    /// // In the reconciler:
    /// let peers = pods.by_index("label:tier", "web");
    /// # }
    /// ```
    pub fn primaries(&self) -> Reader<K> {
        self.typed_wanted.store(true, Relaxed);
        Reader::new(self.cache.clone())
    }

    /// Typed reads of the objects of the latest [`owns`](Self::owns) or [`watches`](Self::watches) of type `T`, with
    /// these indexes.
    ///
    /// That watch then caches whole objects, and no reconcile starts before it has its first list. For an update, its
    /// mapper is given the old version as well, before the new.
    ///
    /// ```no_run
    /// # use k8s_openapi::api::core::v1::{Pod, Secret};
    /// # use keyq_kube::{informer::Index, runtime::{Controller, watcher}};
    /// # fn example(controller: Controller<Pod>, api: kube::Api<Secret>, uid: &str) -> Result<(), keyq_kube::BoxError> {
    /// let mut controller = controller.owns(api, watcher::Config::default());
    /// let secrets = controller.related::<Secret>([Index::owner()])?;
    /// // In the reconciler:
    /// let children = secrets.by_index("owner", uid)?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there has been no such `owns` or `watches`. Their `_stream` forms have no cache.
    pub fn related<T: Resource + DeserializeOwned + 'static>(
        &mut self,
        indexes: impl IntoIterator<Item = Index>,
    ) -> Result<Reader<T>, BuildError> {
        let Some(related) = self.related.iter_mut().rfind(|it| it.type_id == TypeId::of::<T>())
        else {
            let (name, kind) = (&self.name, type_name::<T>());
            return Err(BuildError::new(format!(
                "controller {name:?}: `related` needs an earlier `owns` or `watches` of {kind}"
            )));
        };
        let cache = related.read.get_or_insert_with(Cache::new);
        indexes.into_iter().for_each(|index| cache.add_index(index));
        Ok(Reader::new(cache.store()))
    }
}
