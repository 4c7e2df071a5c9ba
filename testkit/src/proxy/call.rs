//! A request as the proxy saw it.

use std::time::Instant;

use http::{HeaderMap, Method, Uri};

/// A request that reached a [`Proxy`](crate::Proxy).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// Its method.
    pub method: Method,
    /// Its path and query.
    pub uri: Uri,
    /// Its headers.
    pub headers: HeaderMap,
    /// When it arrived.
    pub at: Instant,
}

impl Call {
    /// Whether it opens a watch.
    pub fn is_watch(&self) -> bool {
        self.parameter("watch").is_some()
    }

    /// Whether it lists the resource with this plural.
    pub fn is_list_of(&self, plural: &str) -> bool {
        !self.is_write() && !self.is_watch() && self.uri.path().rsplit('/').next() == Some(plural)
    }

    /// Whether it creates, changes or deletes.
    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }

    /// Whether its path has this segment, such as a plural, a name or `status`.
    pub fn names(&self, segment: &str) -> bool {
        self.uri.path().split('/').any(|one| one == segment)
    }

    /// A parameter of its query, as it was sent.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.uri.query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}
