use std::{fmt, sync::Arc, time::Duration};

use kube::{Resource, core::ApiResource, runtime::watcher};

use super::Pauses;

pub(super) type KeyTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// What to watch, and how.
///
/// ```
/// use keyq_kube::informer::Source;
///
/// let source = Source::kind("apps/v1", "Deployment").namespace("shop").labels("tier=web");
/// assert_eq!(source.to_string(), "apps/v1 Deployment in shop with tier=web");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Source {
    api_version: String,
    kind: String,
    plural: Option<String>,
    namespace: Option<String>,
    /// The collection's path, where an `Api` has worked it out already.
    pub(crate) url: Option<String>,
    pub(super) config: watcher::Config,
    pub(super) detail: Detail,
    pub(super) exclusive: bool,
    pub(crate) whole_only: Option<KeyTest>,
    /// It only brings news, and no run depends on its cache. So a pipeline never waits for it.
    pub(crate) optional: bool,
    pub(super) patience: Duration,
    pub(super) backoff: (Duration, Duration),
    /// In place of `backoff`.
    pub(crate) pauses: Option<Arc<dyn Pauses>>,
}

/// How much of each object is kept. A watch can serve everyone who wants no more than it keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Detail {
    pub body: bool,
    pub managed_fields: bool,
}

impl Detail {
    pub fn or(self, other: Self) -> Self {
        Self {
            body: self.body || other.body,
            managed_fields: self.managed_fields || other.managed_fields,
        }
    }
}

impl Source {
    /// Every object of a kind. Discovery finds its plural and scope, and is tried again until the kind exists.
    pub fn kind(api_version: impl Into<String>, kind: impl Into<String>) -> Self {
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            plural: None,
            namespace: None,
            url: None,
            config: watcher::Config::default(),
            detail: Detail { body: true, managed_fields: false },
            exclusive: false,
            whole_only: None,
            optional: false,
            patience: Duration::from_secs(60),
            backoff: (Duration::from_millis(200), Duration::from_secs(30)),
            pauses: None,
        }
    }

    /// Every object of a resource.
    pub fn new(resource: ApiResource) -> Self {
        Self::kind(resource.api_version, resource.kind).plural(resource.plural)
    }

    /// Every object of a Rust type.
    pub fn of<K: Resource<DynamicType = ()>>() -> Self {
        let source = Self::new(ApiResource::erase::<K>(&()));
        if K::metadata_api() { source.metadata_only() } else { source }
    }

    /// Names the resource, so that no discovery is needed.
    pub fn plural(mut self, plural: impl Into<String>) -> Self {
        self.plural = Some(plural.into()).filter(|plural| !plural.is_empty());
        Self { url: None, ..self }
    }

    /// Only this namespace.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into()).filter(|namespace| !namespace.is_empty());
        Self { url: None, ..self }
    }

    /// Only objects that match this label selector.
    pub fn labels(mut self, selector: impl Into<String>) -> Self {
        self.config.label_selector = Some(selector.into());
        self
    }

    /// Only objects that match this field selector.
    pub fn fields(mut self, selector: impl Into<String>) -> Self {
        self.config.field_selector = Some(selector.into());
        self
    }

    /// Takes the page size, timeout, bookmarks and list strategy from kube's configuration, and its selectors if it has
    /// any. Of several sources that share a watch, the first sets these.
    pub fn config(mut self, config: watcher::Config) -> Self {
        let label_selector = config.label_selector.or(self.config.label_selector);
        let field_selector = config.field_selector.or(self.config.field_selector);
        self.config = watcher::Config { label_selector, field_selector, ..config };
        self
    }

    /// Asks the server for metadata alone.
    pub fn metadata_only(mut self) -> Self {
        self.detail.body = false;
        self
    }

    /// Keeps `metadata.managedFields`, which is often half of an object and is otherwise cut out.
    pub fn keep_managed_fields(mut self) -> Self {
        self.detail.managed_fields = true;
        self
    }

    /// Never shares this watch. A subscriber that pauses it must ask for this.
    pub fn exclusive(mut self) -> Self {
        self.exclusive = true;
        self
    }

    /// Keeps whole objects only for the keys that pass, and a [stub](crate::object::Object::is_stub) of the rest. Call
    /// [`Informer::refetch`](super::Informer::refetch) after the answers change. Such a watch is never shared.
    pub fn whole_only(mut self, wanted: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.whole_only = Some(Arc::new(wanted));
        self.exclusive()
    }

    /// How long the server may be silent before it answers a request, or within a list. The default is a minute.
    pub fn request_timeout(mut self, timeout: Duration) -> Self {
        self.patience = timeout;
        self
    }

    /// The first and the longest pause after a failure. The defaults are 200 ms and 30 s.
    pub fn backoff(mut self, initial: Duration, max: Duration) -> Self {
        self.backoff = (initial.min(max), max);
        self
    }

    /// `group/version`, or the version alone for the core group.
    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    /// The API group: empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The API version, without the group.
    pub(crate) fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }

    /// The kind.
    pub fn kind_name(&self) -> &str {
        &self.kind
    }

    /// The plural, unless it is left to discovery.
    pub fn plural_name(&self) -> Option<&str> {
        self.plural.as_deref()
    }

    /// The namespace, unless it is all of them.
    pub fn namespace_name(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The label selector.
    pub fn label_selector(&self) -> Option<&str> {
        self.config.label_selector.as_deref().filter(|selector| !selector.is_empty())
    }

    /// The field selector.
    pub fn field_selector(&self) -> Option<&str> {
        self.config.field_selector.as_deref().filter(|selector| !selector.is_empty())
    }

    /// Whether one watch can serve both.
    pub(super) fn shares_with(&self, other: &Self) -> bool {
        fn identity(source: &Source) -> impl PartialEq {
            (
                &source.api_version,
                &source.kind,
                &source.namespace,
                source.label_selector(),
                source.field_selector(),
            )
        }
        !self.exclusive && !other.exclusive && identity(self) == identity(other)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version, self.kind)?;
        let parts = [
            ("in", self.namespace_name()),
            ("with", self.label_selector()),
            ("where", self.field_selector()),
        ];
        parts
            .iter()
            .try_for_each(|(word, part)| part.map_or(Ok(()), |part| write!(f, " {word} {part}")))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
