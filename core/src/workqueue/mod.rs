//! The Kubernetes-shaped queue: identities of key, kind and EventID, with sentinels as payloads.

mod gvk;
mod intern;
mod resource;
mod sentinels;
mod text;

use std::fmt;
use std::ops::Deref;

pub use self::gvk::Gvk;
pub use self::resource::{Named, Resource};
pub use self::sentinels::{SentinelNames, Sentinels};
use crate::{Added, Offer, Queue, Work};

/// The identity of an item.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
pub struct QueueItem {
    /// `namespace/name`, or the name alone.
    pub key: String,
    /// The kind of the object.
    pub gvk: Gvk,
    /// 0 for a coalescing item, and unique for an event.
    pub event_id: u64,
}

/// A [`Queue`] of Kubernetes resources. It has every method of one, and there a key is `(&str, Gvk)`.
///
/// ```
/// use keyq::{Gvk, Sentinels, Workqueue};
///
/// let (queue, web) = (Workqueue::new(), Gvk::new("shop.example", "v1", "Web"));
/// for changed in ["true", "false"] {
///     let sentinels = Sentinels::from([("generationChanged", changed)]);
///     let _ = queue.enqueue_with_event_sentinels(&("shop", "front"), web, sentinels);
/// }
/// let work = queue.try_get().unwrap();
/// let item = work.item();
/// assert_eq!((item.key.as_str(), item.event_id), ("shop/front", 1));
/// assert_eq!(queue.sentinels(&item).unwrap().flag("generationChanged"), Some(true));
/// work.done();
/// ```
///
/// For other settings or another payload, convert a `Queue<Resource, P>` with `from`.
pub struct Workqueue<P = Sentinels>(Queue<Resource, P>);

impl Workqueue {
    /// An unbounded queue with the default settings.
    pub fn new() -> Self {
        Self(Queue::new())
    }
}

impl<P> Workqueue<P> {
    /// Adds an object's key, coalescing. The sentinels of a pending item stay.
    ///
    /// ```
    /// let (queue, pod) = (keyq::Workqueue::new(), keyq::Gvk::new("", "v1", "Pod"));
    /// assert!(queue.enqueue(&("shop", "web"), pod).is_accepted());
    /// assert_eq!(queue.enqueue_with_key("shop/web", pod), keyq::Added::Coalesced);
    /// ```
    pub fn enqueue(&self, object: &(impl Named + ?Sized), gvk: Gvk) -> Added<P> {
        self.enqueue_with_key(Resource::of(object, gvk).key(), gvk)
    }

    /// Like [`Self::enqueue`], for a key.
    #[inline]
    pub fn enqueue_with_key(&self, key: &str, gvk: Gvk) -> Added<P> {
        self.add((key, gvk))
    }

    /// Adds an object's key, coalescing. These sentinels replace those of a pending item whole.
    ///
    /// ```
    /// let (queue, pod) = (keyq::Workqueue::new(), keyq::Gvk::new("", "v1", "Pod"));
    /// for name in ["generationChanged", "labelsChanged"] {
    ///     let sentinels = keyq::Sentinels::from([(name, "true")]);
    ///     assert!(queue.enqueue_with_sentinels(&("shop", "web"), pod, sentinels).is_accepted());
    /// }
    /// assert_eq!(queue.try_get().unwrap().payload().unwrap().get("generationChanged"), None);
    /// ```
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn enqueue_with_sentinels(
        &self,
        object: &(impl Named + ?Sized),
        gvk: Gvk,
        sentinels: P,
    ) -> Added<P> {
        self.enqueue_with_key_sentinels(Resource::of(object, gvk).key(), gvk, sentinels)
    }

    /// Like [`Self::enqueue_with_sentinels`], for a key.
    #[inline]
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn enqueue_with_key_sentinels(&self, key: &str, gvk: Gvk, sentinels: P) -> Added<P> {
        self.add_with((key, gvk), sentinels)
    }

    /// Adds an event of an object: an item with its own EventID and its own sentinels.
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn enqueue_with_event_sentinels(
        &self,
        object: &(impl Named + ?Sized),
        gvk: Gvk,
        sentinels: P,
    ) -> Added<P> {
        self.enqueue_with_key_event_sentinels(Resource::of(object, gvk).key(), gvk, sentinels)
    }

    /// Like [`Self::enqueue_with_event_sentinels`], for a key.
    #[inline]
    #[must_use = "an add that is not accepted gives its payload back"]
    pub fn enqueue_with_key_event_sentinels(&self, key: &str, gvk: Gvk, sentinels: P) -> Added<P> {
        self.add_event((key, gvk), sentinels)
    }

    /// Starts an add with options.
    ///
    /// ```
    /// let (queue, pod) = (keyq::Workqueue::new(), keyq::Gvk::new("", "v1", "Pod"));
    /// assert!(queue.offer_for("shop/web", pod).priority(keyq::Priority::Low).add().is_accepted());
    /// ```
    #[inline]
    pub fn offer_for<'k>(&self, key: &'k str, gvk: Gvk) -> Offer<'_, Resource, P, (&'k str, Gvk)> {
        self.offer((key, gvk))
    }

    /// A copy of the sentinels of the running item with this identity, or else of the pending one.
    ///
    /// A worker reads its own with [`Work::payload`], which needs no look-up.
    pub fn sentinels(&self, item: &QueueItem) -> Option<P>
    where
        P: Clone + Sync,
    {
        self.payload((item.key.as_str(), item.gvk), item.event_id)
    }
}

impl<P> Work<Resource, P> {
    /// The item's identity.
    pub fn item(&self) -> QueueItem {
        let resource = self.key();
        QueueItem { key: resource.key().to_owned(), gvk: resource.gvk(), event_id: self.event_id() }
    }
}

impl<P> Deref for Workqueue<P> {
    type Target = Queue<Resource, P>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<P> From<Queue<Resource, P>> for Workqueue<P> {
    fn from(queue: Queue<Resource, P>) -> Self {
        Self(queue)
    }
}

impl Default for Workqueue {
    fn default() -> Self {
        Self::new()
    }
}

impl<P> Clone for Workqueue<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P> fmt::Debug for Workqueue<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workqueue").field(&self.0).finish()
    }
}
