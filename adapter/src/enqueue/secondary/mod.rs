//! Secondary watches: changes to other objects, turned into keys of primaries.
//!
//! ```
//! use keyq_kube::{Gate, KeyFrom, On, Watch, informer::Source};
//!
//! let settings = Watch::new(Source::kind("v1", "ConfigMap"))
//!     .on([On::Update])
//!     .key_from(KeyFrom::Label("shop.example/web".into()))
//!     .gate(Gate::new().sentinels(["labelsChanged"]));
//! ```

mod events;
mod keys;

use std::{fmt, sync::Arc};

pub use events::{EventMatch, Reference};
pub(crate) use keys::Keys;

use keyq::Sentinels;

use crate::{
    gate::Gate,
    guard::guarded,
    informer::{Change, Index, Source},
    object::Object,
};

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum On {
    /// The object appeared.
    Create,
    /// It has a new version.
    Update,
    /// It is gone.
    Delete,
}

/// The way from a watched object to a primary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyFrom {
    /// This label's value, as a name in the watched object's namespace. Without the label, its owners.
    Label(String),
    /// One fixed primary.
    Name {
        /// Its name.
        name: String,
        /// Its namespace, if that is not the watched object's.
        namespace: Option<String>,
    },
    /// Its owner references of the primary's group and kind, and nothing else.
    Owner,
    /// For a Kubernetes Event: the object that it is about, if that is a primary.
    Regarding,
}

#[derive(Clone)]
enum Route {
    /// The owners or, without any, every cached primary.
    Default,
    Declared(KeyFrom),
    Mapper(Arc<Mapper>),
}

type Mapper = dyn Fn(&Object, &mut Vec<String>) + Send + Sync;
type Carrier = dyn Fn(&Object, &mut Sentinels) + Send + Sync;

/// One secondary watch. Its events take the common path, under the box of each primary that they lead to.
///
/// Unless told otherwise, an event goes to the watched object's owners of the primary's group and kind or, if it has
/// none, to *every* cached primary. Keys come from both the old and the new object, so a former owner hears too.
#[derive(Clone)]
#[must_use]
pub struct Watch {
    pub(crate) source: Source,
    pub(crate) gate: Gate,
    pub(crate) indexes: Vec<Index>,
    /// Whether the objects of its first list lead to primaries, as changes do.
    pub(crate) lists_are_news: bool,
    name: Option<String>,
    on: Vec<On>,
    route: Route,
    events: Option<EventMatch>,
    carrier: Option<Arc<Carrier>>,
}

impl Watch {
    /// Every change to the objects of `source`.
    pub fn new(source: Source) -> Self {
        let on = vec![On::Create, On::Update, On::Delete];
        Self {
            source,
            gate: Gate::new(),
            indexes: Vec::new(),
            lists_are_news: false,
            name: None,
            on,
            route: Route::Default,
            events: None,
            carrier: None,
        }
    }

    /// Only objects of this name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Only objects in this namespace.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { source: self.source.namespace(namespace), ..self }
    }

    /// Only these kinds of change.
    pub fn on(self, on: impl IntoIterator<Item = On>) -> Self {
        Self { on: on.into_iter().collect(), ..self }
    }

    /// Finds the primary this way. An event that leads nowhere is only counted.
    pub fn key_from(self, key_from: KeyFrom) -> Self {
        Self { route: Route::Declared(key_from), ..self }
    }

    /// Finds primaries with `mapper`, which pushes their keys: `namespace/name`, or `name` for cluster scope.
    pub fn keys_with(
        self,
        mapper: impl Fn(&Object, &mut Vec<String>) + Send + Sync + 'static,
    ) -> Self {
        Self { route: Route::Mapper(Arc::new(mapper)), ..self }
    }

    /// A gate on the watched object, which never filters its deletion.
    ///
    /// The sentinels that it names are computed from the watched object's update, and travel on with the event.
    /// Built-in ones need no declaration; the others are declared in one of the controller's boxes.
    pub fn gate(self, gate: Gate) -> Self {
        Self { gate, ..self }
    }

    /// Only the Kubernetes Events that match.
    pub fn events(self, events: EventMatch) -> Self {
        Self { events: Some(events), ..self }
    }

    /// Lets facts of the watched object travel with each event, as texts among its [sentinels](crate::Request::sentinels).
    /// Keep them short. Like any sentinels, they are replaced whole where items coalesce. The deletion of one of
    /// the [Kubernetes Events](Self::events) that it asks for carries none.
    ///
    /// ```
    /// use keyq_kube::{KeyFrom, Watch, informer::Source};
    ///
    /// let events = Watch::new(Source::kind("v1", "Event")).key_from(KeyFrom::Regarding).carry(|event, facts| {
    ///     if let Some(reason) = event.root().get("reason") {
    ///         facts.insert("event.reason", reason.text());
    ///     }
    /// });
    /// ```
    pub fn carry(self, carrier: impl Fn(&Object, &mut Sentinels) + Send + Sync + 'static) -> Self {
        Self { carrier: Some(Arc::new(carrier)), ..self }
    }

    /// Adds an index to its cache, which a reconciler reads through [`Request::watched`](crate::Request::watched).
    pub fn index(mut self, index: Index) -> Self {
        self.indexes.push(index);
        self
    }

    /// Adds what it [carries](Self::carry) to an event's sentinels.
    pub(crate) fn load(&self, watched: &Object, deleted: bool, sentinels: &mut Sentinels) {
        // That a Kubernetes Event has expired is no news of what it said.
        if let Some(carrier) = &self.carrier
            && !(deleted && self.events.is_some())
            && let Err(panic) = guarded(|| carrier(watched, sentinels))
        {
            tracing::error!(watched = watched.key(), %panic, "a carrier of facts failed");
        }
    }

    /// Whether `change` is one that it asks for, before its gate.
    pub(crate) fn wants(&self, change: &Change) -> bool {
        let on = match change {
            Change::Create { .. } => On::Create,
            Change::Update { .. } => On::Update,
            Change::Delete { .. } => On::Delete,
        };
        let object = change.object();
        // A server ignores the namespace for a kind of cluster scope.
        let namespaces = self.source.namespace_name().zip(object.namespace());
        self.on.contains(&on)
            && self.name.as_ref().is_none_or(|name| name == object.name())
            && namespaces.is_none_or(|(wanted, actual)| wanted == actual)
            && self.events.as_ref().is_none_or(|events| events.matches(object))
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Watch({})", self.source)
    }
}
