use std::{fmt, sync::Arc};

use crate::{guard::guarded, object::Object};

type Values = dyn Fn(&Object) -> Vec<String> + Send + Sync;

/// A named way to find cached objects, for [`Store::by_index`](super::Store::by_index).
#[derive(Clone)]
pub struct Index {
    name: String,
    values: Arc<Values>,
}

impl Index {
    /// Files each object under the values that `values` gives, which must depend on nothing but the object.
    ///
    /// It runs for every event, so read fields with [`Object::get`] rather than decoding. If it panics, the object is
    /// filed under nothing.
    pub fn new(
        name: impl Into<String>,
        values: impl Fn(&Object) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), values: Arc::new(values) }
    }

    /// The index `owner`: objects by the uid of each of their owners.
    ///
    /// ```
    /// use keyq_kube::{informer::{Cache, Index}, object::Object};
    ///
    /// let mut cache = Cache::new();
    /// cache.add_index(Index::owner());
    /// let pod = Object::parse(br#"{"metadata":{"name":"web","ownerReferences":[{"uid":"7"}]}}"#)?;
    /// cache.put(pod).for_each(drop);
    /// assert_eq!(cache.store().by_index("owner", "7").unwrap().len(), 1);
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn owner() -> Self {
        Self::new("owner", |object| object.owners().map(|owner| owner.uid.into_owned()).collect())
    }

    /// The index `label:KEY`: objects by the value of that label.
    ///
    /// ```
    /// use keyq_kube::{informer::{Cache, Index}, object::Object};
    ///
    /// let mut cache = Cache::new();
    /// cache.add_index(Index::label("tier"));
    /// let web = Object::parse(br#"{"metadata":{"name":"web","labels":{"tier":"front"}}}"#)?;
    /// cache.put(web).for_each(drop);
    /// assert_eq!(cache.store().by_index("label:tier", "front").unwrap().len(), 1);
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn label(key: impl Into<String>) -> Self {
        let key = key.into();
        Self::new(format!("label:{key}"), move |object| {
            object.label(&key).map(Into::into).into_iter().collect()
        })
    }

    /// The name to look it up by.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn values(&self, object: &Object) -> Vec<String> {
        guarded(|| (self.values)(object)).unwrap_or_else(|panic| {
            tracing::error!(index = self.name, key = object.key(), %panic, "an index function failed");
            Vec::new()
        })
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Index").field(&self.name).finish()
    }
}
