//! Sharing keys with other replicas.

/// Says which keys are this replica's, for leader election and sharding. Any `Fn(&str) -> bool` is one.
///
/// Events for other keys are filtered, though the cache follows them. When the answer changes, tell the pipeline:
/// [`catch_up`](crate::Pipeline::catch_up) before gaining keys, [`adopt`](crate::Pipeline::adopt) after that, and
/// [`released`](crate::Pipeline::released) after losing them.
pub trait Ownership: Send + Sync + 'static {
    /// It is asked for each event, and again as the last step before each reconcile.
    fn owns(&self, key: &str) -> bool;
}

impl<F: Fn(&str) -> bool + Send + Sync + 'static> Ownership for F {
    fn owns(&self, key: &str) -> bool {
        self(key)
    }
}
