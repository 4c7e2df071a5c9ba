//! Between kube's `Store` and keyq's, in both directions.

use std::{collections::BTreeMap, hash::Hash, sync::Mutex};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::{
    Resource,
    api::ObjectMeta,
    runtime::{
        reflector::{ObjectRef, Store, store::Writer},
        watcher::Event,
    },
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    guard::lock,
    informer::{self, Change, Flow, Foreign, Subscriber},
    object::Object,
};

pub(super) fn key(namespace: Option<&str>, name: &str) -> String {
    namespace
        .filter(|namespace| !namespace.is_empty())
        .map_or_else(|| name.into(), |namespace| [namespace, name].join("/"))
}

/// As in kube, a reference with a namespace also finds an object of cluster scope.
pub(super) fn key_of<K: Resource>(primary: &ObjectRef<K>, cache: &informer::Store) -> String {
    key(primary.namespace.as_deref().filter(|_| !cache.contains(&primary.name)), &primary.name)
}

pub(super) fn reference<K: Resource>(key: &str, dyntype: K::DynamicType) -> ObjectRef<K> {
    match key.split_once('/') {
        Some((namespace, name)) => ObjectRef::new_with(name, dyntype).within(namespace),
        None => ObjectRef::new_with(key, dyntype),
    }
}

/// Feeds kube's store. It subscribes ahead of the pipeline, so that the store is written before the enqueue.
pub(super) struct Feeder<K: Clone + Resource + 'static>
where
    K::DynamicType: Eq + Hash + Clone,
{
    /// With whether the first list is in it.
    writer: Mutex<(Writer<K>, bool)>,
    view: View<K>,
    cache: informer::Store,
}

impl<K: Clone + Resource> Feeder<K>
where
    K::DynamicType: Eq + Hash + Clone,
{
    pub fn new(writer: Writer<K>, dyntype: K::DynamicType, cache: informer::Store) -> Self {
        Self {
            view: View { reader: writer.as_reader(), dyntype },
            writer: Mutex::new((writer, false)),
            cache,
        }
    }
}

/// An object that does not decode is named when its reconcile fails, and the store keeps its last good version.
impl<K: Clone + Resource + DeserializeOwned + Send + Sync> Subscriber for Feeder<K>
where
    K::DynamicType: Eq + Hash + Clone,
{
    fn change(&self, change: &Change) -> Flow {
        let (writer, true) = &mut *lock(&self.writer) else { return Flow::Continue };
        let event = match change {
            Change::Create { new, .. } | Change::Update { new, .. } => {
                new.decode().ok().map(Event::Apply)
            }
            Change::Delete { last } => {
                self.view.typed(last.key()).map(|held| Event::Delete(K::clone(&held)))
            }
        };
        event.iter().for_each(|event| writer.apply_watcher_event(event));
        Flow::Continue
    }

    fn synced(&self) {
        let (writer, synced) = &mut *lock(&self.writer);
        let objects = self
            .cache
            .list()
            .into_iter()
            .filter_map(|object| object.decode().ok().map(Event::InitApply));
        objects.chain([Event::InitDone]).for_each(|event| writer.apply_watcher_event(&event));
        *synced = true;
    }
}

/// kube's store, read by key. The pipeline sees only metadata through it, since `K` need not be serializable.
#[derive(Clone)]
pub(super) struct View<K: Resource + 'static>
where
    K::DynamicType: Eq + Hash,
{
    pub reader: Store<K>,
    pub dyntype: K::DynamicType,
}

impl<K: Clone + Resource> View<K>
where
    K::DynamicType: Eq + Hash + Clone,
{
    pub fn typed(&self, key: &str) -> Option<std::sync::Arc<K>> {
        self.reader.get(&reference(key, self.dyntype.clone()))
    }
}

impl<K: Clone + Resource + Send + Sync> Foreign for View<K>
where
    K::DynamicType: Eq + Hash + Clone,
{
    fn get(&self, key: &str) -> Option<Object> {
        outline(self.typed(key)?.meta())
    }

    fn list(&self) -> Vec<Object> {
        self.reader.state().iter().filter_map(|object| outline(object.meta())).collect()
    }

    fn len(&self) -> usize {
        self.reader.len()
    }
}

/// The metadata that gates and targets may read, without the bulk of the managed fields.
fn outline(meta: &ObjectMeta) -> Option<Object> {
    #[derive(Serialize)]
    struct Outline<'a> {
        metadata: Metadata<'a>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata<'a> {
        name: &'a Option<String>,
        namespace: &'a Option<String>,
        uid: &'a Option<String>,
        resource_version: &'a Option<String>,
        generation: Option<i64>,
        creation_timestamp: &'a Option<Time>,
        deletion_timestamp: &'a Option<Time>,
        labels: &'a Option<BTreeMap<String, String>>,
        annotations: &'a Option<BTreeMap<String, String>>,
        finalizers: &'a Option<Vec<String>>,
        owner_references: &'a Option<Vec<OwnerReference>>,
    }

    let metadata = Metadata {
        name: &meta.name,
        namespace: &meta.namespace,
        uid: &meta.uid,
        resource_version: &meta.resource_version,
        generation: meta.generation,
        creation_timestamp: &meta.creation_timestamp,
        deletion_timestamp: &meta.deletion_timestamp,
        labels: &meta.labels,
        annotations: &meta.annotations,
        finalizers: &meta.finalizers,
        owner_references: &meta.owner_references,
    };
    Object::from_value(&Outline { metadata }).ok()
}
