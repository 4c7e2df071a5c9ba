//! What the enabled controllers of one kind must know of each other.

use std::collections::HashSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Siblings {
    /// With the controller's own.
    pub(crate) names: Arc<HashSet<String>>,
    /// Another of them holds, and so releases, one of the controller's `finalizers`, on an object
    /// that both may see.
    pub(crate) share_a_finalizer: bool,
}
