//! The methods that let other objects, and other streams, cause a reconcile.

use std::{any::TypeId, borrow::Borrow, fmt::Debug, hash::Hash, sync::Arc};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use kube::{
    Api, Client, Resource,
    api::ObjectMeta,
    runtime::{reflector::ObjectRef, watcher},
};
use serde::de::DeserializeOwned;

use super::{
    Controller, source_of,
    stores::{key, key_of},
    triggers::Trigger,
    wakes::{Kind, Reason},
};
use crate::{Watch, informer::Cache, object::Object};

/// The watch of one `owns` or `watches`.
pub(super) struct Related {
    client: Client,
    watch: Watch,
    /// Only its owners matter, and no mapper needs its body.
    owned: bool,
    /// The Rust type of its `Api`.
    pub type_id: TypeId,
    /// Its cache, if reconcilers read that.
    pub read: Option<Cache>,
}

impl Related {
    /// As in kube, it only brings news, unless it is read.
    pub fn watch(&self) -> Watch {
        let mut watch = self.watch.clone();
        (watch.lists_are_news, watch.source.optional) = (true, self.read.is_none());
        if self.owned && self.read.is_none() {
            watch.source = watch.source.metadata_only();
        }
        watch
    }

    pub fn into_parts(self) -> (Client, Cache) {
        (self.client, self.read.unwrap_or_else(|| Cache::unawaited(!self.owned)))
    }
}

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// Reconciles the owners of each child that changes. Only the children's metadata is fetched.
    #[must_use]
    pub fn owns<
        Child: Clone + Resource<DynamicType = ()> + DeserializeOwned + Debug + Send + 'static,
    >(
        self,
        api: Api<Child>,
        wc: watcher::Config,
    ) -> Self {
        self.owns_with(api, (), wc)
    }

    /// [`owns`](Self::owns) for a dynamic type.
    #[must_use]
    pub fn owns_with<Child: Clone + Resource + DeserializeOwned + Debug + Send + 'static>(
        self,
        api: Api<Child>,
        dyntype: Child::DynamicType,
        wc: watcher::Config,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let (primary, cache) = (self.dyntype.clone(), self.cache.clone());
        self.watching(api, &dyntype, wc, true, move |child, keys| {
            for owner in child.owners() {
                if owner.kind == K::kind(&primary) && owner.group() == K::group(&primary) {
                    let namespace = child.namespace().filter(|_| !cache.contains(&owner.name));
                    keys.push(key(namespace, &owner.name));
                }
            }
        })
    }

    /// Reconciles the owners of each child that `trigger` yields.
    #[must_use]
    pub fn owns_stream<Child: Resource<DynamicType = ()> + Send + 'static>(
        self,
        trigger: impl Stream<Item = Result<Child, watcher::Error>> + Send + 'static,
    ) -> Self {
        self.owns_stream_with(trigger, ())
    }

    /// [`owns_stream`](Self::owns_stream) for a dynamic type.
    #[must_use]
    pub fn owns_stream_with<Child: Resource + Send + 'static>(
        self,
        trigger: impl Stream<Item = Result<Child, watcher::Error>> + Send + 'static,
        dyntype: Child::DynamicType,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let primary = self.dyntype.clone();
        self.mapped::<Child, _, _>(trigger, &dyntype, move |child| owners(child.meta(), &primary))
    }

    /// [`owns_stream`](Self::owns_stream) for a stream that several controllers share.
    #[must_use]
    pub fn owns_shared_stream<Child: Resource<DynamicType = ()> + Send + 'static>(
        self,
        trigger: impl Stream<Item = Arc<Child>> + Send + 'static,
    ) -> Self {
        self.owns_shared_stream_with(trigger, ())
    }

    /// [`owns_shared_stream`](Self::owns_shared_stream) for a dynamic type.
    #[must_use]
    pub fn owns_shared_stream_with<Child: Resource<DynamicType = ()> + Send + 'static>(
        self,
        trigger: impl Stream<Item = Arc<Child>> + Send + 'static,
        dyntype: Child::DynamicType,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let primary = self.dyntype.clone();
        self.mapped::<Child, _, _>(trigger.map(Ok), &dyntype, move |child| {
            owners(child.meta(), &primary)
        })
    }

    /// Reconciles what `mapper` makes of each object that changes.
    #[must_use]
    pub fn watches<Other, I>(
        self,
        api: Api<Other>,
        wc: watcher::Config,
        mapper: impl Fn(Other) -> I + Sync + Send + 'static,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Default + Debug + Clone + Eq + Hash,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.watches_with(api, Default::default(), wc, mapper)
    }

    /// [`watches`](Self::watches) for a dynamic type.
    #[must_use]
    pub fn watches_with<Other, I>(
        self,
        api: Api<Other>,
        dyntype: Other::DynamicType,
        wc: watcher::Config,
        mapper: impl Fn(Other) -> I + Sync + Send + 'static,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Debug + Clone + Eq + Hash,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        let cache = self.cache.clone();
        self.watching(api, &dyntype, wc, false, move |object, keys| {
            // Of an earlier version, only a stub is left unless the kind is read.
            match (!object.is_stub()).then(|| object.decode()) {
                Some(Ok(other)) => {
                    keys.extend(mapper(other).into_iter().map(|primary| key_of(&primary, &cache)))
                }
                Some(Err(error)) => {
                    tracing::warn!(%error, "a watched object leads to no reconcile")
                }
                None => {}
            }
        })
    }

    /// Reconciles what `mapper` makes of each object that `trigger` yields.
    #[must_use]
    pub fn watches_stream<Other, I>(
        self,
        trigger: impl Stream<Item = Result<Other, watcher::Error>> + Send + 'static,
        mapper: impl Fn(Other) -> I + Sync + Send + 'static,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Default + Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.watches_stream_with(trigger, mapper, Default::default())
    }

    /// [`watches_stream`](Self::watches_stream) for a dynamic type.
    #[must_use]
    pub fn watches_stream_with<Other, I>(
        self,
        trigger: impl Stream<Item = Result<Other, watcher::Error>> + Send + 'static,
        mapper: impl Fn(Other) -> I + Sync + Send + 'static,
        dyntype: Other::DynamicType,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.mapped::<Other, _, _>(trigger, &dyntype, mapper)
    }

    /// [`watches_stream`](Self::watches_stream) for a stream that several controllers share.
    #[must_use]
    pub fn watches_shared_stream<Other, I>(
        self,
        trigger: impl Stream<Item = Arc<Other>> + Send + 'static,
        mapper: impl Fn(Arc<Other>) -> I + Sync + Send + 'static,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Default + Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.watches_shared_stream_with(trigger, mapper, Default::default())
    }

    /// [`watches_shared_stream`](Self::watches_shared_stream) for a dynamic type.
    #[must_use]
    pub fn watches_shared_stream_with<Other, I>(
        self,
        trigger: impl Stream<Item = Arc<Other>> + Send + 'static,
        mapper: impl Fn(Arc<Other>) -> I + Sync + Send + 'static,
        dyntype: Other::DynamicType,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.mapped::<Other, _, _>(trigger.map(Ok), &dyntype, mapper)
    }

    /// Reconciles every object each time that `trigger` yields.
    #[must_use]
    pub fn reconcile_all_on(self, trigger: impl Stream<Item = ()> + Send + 'static) -> Self {
        let (cache, wakes) = (self.cache.clone(), self.wakes.clone());
        let keys = trigger.flat_map(move |()| stream::iter(cache.keys()));
        self.triggered_by(keys.map(move |key| {
            wakes.note(&key, Reason::Bulk);
            Ok(Trigger::related(key.to_string()))
        }))
    }

    /// Reconciles each object that `trigger` yields.
    #[must_use]
    pub fn reconcile_on(self, trigger: impl Stream<Item = ObjectRef<K>> + Send + 'static) -> Self {
        let (cache, wakes) = (self.cache.clone(), self.wakes.clone());
        self.triggered_by(trigger.map(move |primary| {
            let key = key_of(&primary, &cache);
            wakes.note(&key, Reason::Unknown);
            Ok(Trigger::related(key))
        }))
    }

    /// Adds a watch, whose objects lead to the keys that `keys_of` pushes.
    fn watching<Other: Resource + 'static>(
        mut self,
        api: Api<Other>,
        dyntype: &Other::DynamicType,
        wc: watcher::Config,
        owned: bool,
        keys_of: impl Fn(&Object, &mut Vec<String>) + Send + Sync + 'static,
    ) -> Self {
        let (client, source) = source_of(api, dyntype, wc);
        let (kind, wakes) = (Kind::of::<Other>(dyntype), self.wakes.clone());
        let watch = Watch::new(source).keys_with(move |object, keys| {
            keys_of(object, keys);
            if !keys.is_empty() {
                let reason = kind.updated(object.name(), object.namespace());
                keys.iter().for_each(|key| wakes.note(key, reason.clone()));
            }
        });
        self.related.push(Related {
            client,
            watch,
            owned,
            type_id: TypeId::of::<Other>(),
            read: None,
        });
        self
    }

    fn mapped<Other: Resource, T: Borrow<Other>, I: IntoIterator<Item = ObjectRef<K>>>(
        self,
        trigger: impl Stream<Item = Result<T, watcher::Error>> + Send + 'static,
        dyntype: &Other::DynamicType,
        mapper: impl Fn(T) -> I + Send + 'static,
    ) -> Self {
        let (cache, wakes, kind) =
            (self.cache.clone(), self.wakes.clone(), Kind::of::<Other>(dyntype));
        let keys = trigger.map_ok(move |item| {
            let ObjectMeta { name, namespace, .. } = item.borrow().meta();
            let reason = kind.updated(name.as_deref().unwrap_or_default(), namespace.as_deref());
            let keys = mapper(item).into_iter().map(|primary| {
                let key = key_of(&primary, &cache);
                wakes.note(&key, reason.clone());
                Ok(Trigger::related(key))
            });
            stream::iter(Vec::from_iter(keys))
        });
        self.triggered_by(keys.try_flatten())
    }
}

fn owners<K: Resource>(child: &ObjectMeta, dyntype: &K::DynamicType) -> Vec<ObjectRef<K>>
where
    K::DynamicType: Clone,
{
    let owners = child.owner_references.iter().flatten();
    let group = K::group(dyntype);
    owners
        .filter(|owner| owner.kind == K::kind(dyntype))
        .filter(|owner| owner.api_version.split_once('/').map_or("", |(group, _)| group) == group)
        .map(|owner| {
            let mut primary = ObjectRef::new_with(&owner.name, dyntype.clone());
            primary.namespace.clone_from(&child.namespace);
            primary
        })
        .collect()
}
