//! The methods that let other objects, and other streams, cause a reconcile.

use std::{fmt::Debug, hash::Hash, sync::Arc};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use kube::{
    Api, Resource,
    api::ObjectMeta,
    runtime::{reflector::ObjectRef, watcher},
};
use serde::de::DeserializeOwned;

use super::{Controller, source_of, stores::key_of, triggers::Trigger};
use crate::{KeyFrom, Watch};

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
        mut self,
        api: Api<Child>,
        dyntype: Child::DynamicType,
        wc: watcher::Config,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let (client, source) = source_of(api, &dyntype, wc);
        self.related.push((client, Watch::new(source.metadata_only()).key_from(KeyFrom::Owner)));
        self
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
        _dyntype: Child::DynamicType,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let dyntype = self.dyntype.clone();
        self.mapped(trigger, move |child| owners(child.meta(), &dyntype))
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
        _dyntype: Child::DynamicType,
    ) -> Self
    where
        Child::DynamicType: Debug + Eq + Hash + Clone,
    {
        let dyntype = self.dyntype.clone();
        self.mapped(trigger.map(Ok), move |child| owners(child.meta(), &dyntype))
    }

    /// Reconciles what `mapper` makes of each object that changes.
    /// For an update it is given the old version, then the new.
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
        mut self,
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
        let ((client, source), cache) = (source_of(api, &dyntype, wc), self.cache.clone());
        let watch = Watch::new(source).keys_with(move |object, keys| match object.decode() {
            Ok(other) => {
                keys.extend(mapper(other).into_iter().map(|primary| key_of(&primary, &cache)))
            }
            Err(error) => tracing::warn!(%error, "a watched object leads to no reconcile"),
        });
        self.related.push((client, watch));
        self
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
        self.mapped(trigger, mapper)
    }

    /// [`watches_stream`](Self::watches_stream) for a dynamic type.
    #[must_use]
    pub fn watches_stream_with<Other, I>(
        self,
        trigger: impl Stream<Item = Result<Other, watcher::Error>> + Send + 'static,
        mapper: impl Fn(Other) -> I + Sync + Send + 'static,
        _dyntype: Other::DynamicType,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.mapped(trigger, mapper)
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
        self.mapped(trigger.map(Ok), mapper)
    }

    /// [`watches_shared_stream`](Self::watches_shared_stream) for a dynamic type.
    #[must_use]
    pub fn watches_shared_stream_with<Other, I>(
        self,
        trigger: impl Stream<Item = Arc<Other>> + Send + 'static,
        mapper: impl Fn(Arc<Other>) -> I + Sync + Send + 'static,
        _dyntype: Other::DynamicType,
    ) -> Self
    where
        Other: Clone + Resource + DeserializeOwned + Debug + Send + 'static,
        Other::DynamicType: Debug + Clone,
        I: 'static + IntoIterator<Item = ObjectRef<K>>,
        I::IntoIter: Send,
    {
        self.mapped(trigger.map(Ok), mapper)
    }

    /// Reconciles every object each time that `trigger` yields.
    #[must_use]
    pub fn reconcile_all_on(self, trigger: impl Stream<Item = ()> + Send + 'static) -> Self {
        let cache = self.cache.clone();
        self.triggered_by(
            trigger
                .flat_map(move |()| stream::iter(cache.keys()))
                .map(|key| Ok(Trigger::related(key.to_string()))),
        )
    }

    /// Reconciles each object that `trigger` yields.
    #[must_use]
    pub fn reconcile_on(self, trigger: impl Stream<Item = ObjectRef<K>> + Send + 'static) -> Self {
        self.mapped(trigger.map(Ok), Some)
    }

    fn mapped<T, I: IntoIterator<Item = ObjectRef<K>>>(
        self,
        trigger: impl Stream<Item = Result<T, watcher::Error>> + Send + 'static,
        mapper: impl Fn(T) -> I + Send + 'static,
    ) -> Self {
        let cache = self.cache.clone();
        let keys = trigger.map_ok(move |item| {
            let keys = mapper(item)
                .into_iter()
                .map(|primary| Ok(Trigger::related(key_of(&primary, &cache))));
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
