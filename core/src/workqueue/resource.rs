//! The key type of a [`Workqueue`](crate::Workqueue).

use std::fmt;
use std::hash::{Hash, Hasher};

use super::text::{self, Text};
use crate::Gvk;
use crate::api::key::sealed::Key;

/// A key and a kind: what runs one item at a time.
#[derive(Clone)]
#[repr(C)]
pub struct Resource {
    gvk: Gvk,
    key: Text,
}

impl Resource {
    /// The resource with this key, which is usually `namespace/name`.
    #[inline]
    pub fn new(key: &str, gvk: Gvk) -> Self {
        Self { gvk, key: Text::joining(&[key]) }
    }

    /// The resource of an object: `namespace/name`, or the name alone if it has no namespace.
    ///
    /// ```
    /// let pod = keyq::Gvk::new("", "v1", "Pod");
    /// assert_eq!(keyq::Resource::of(&("shop", "web"), pod).key(), "shop/web");
    /// ```
    pub fn of(object: &(impl Named + ?Sized), gvk: Gvk) -> Self {
        match object.namespace() {
            None | Some("") => Self::new(object.name(), gvk),
            Some(namespace) => Self { gvk, key: Text::joining(&[namespace, "/", object.name()]) },
        }
    }

    /// The key.
    #[inline(always)]
    pub fn key(&self) -> &str {
        self.key.as_str()
    }

    /// The kind.
    #[inline(always)]
    pub fn gvk(&self) -> Gvk {
        self.gvk
    }
}

/// Anything with a namespace and a name, such as a pair of them.
pub trait Named {
    /// The namespace, if it has one.
    fn namespace(&self) -> Option<&str>;
    /// The name.
    fn name(&self) -> &str;
}

impl<A: AsRef<str>, B: AsRef<str>> Named for (A, B) {
    fn namespace(&self) -> Option<&str> {
        Some(self.0.as_ref())
    }

    fn name(&self) -> &str {
        self.1.as_ref()
    }
}

impl Key<Resource> for (&str, Gvk) {
    #[inline(always)]
    fn feed(&self, hasher: &mut impl Hasher) {
        text::feed(self.0, self.1.number(), hasher);
    }

    #[inline(always)]
    fn matches(&self, resource: &Resource) -> bool {
        self.1 == resource.gvk && resource.key.equals(self.0)
    }

    #[inline]
    fn to_key(&self) -> Resource {
        Resource::new(self.0, self.1)
    }

    #[inline]
    unsafe fn to_stored(&self) -> (Resource, &[u8]) {
        const {
            assert!(
                std::mem::offset_of!(Resource, key) + size_of::<Text>() == size_of::<Resource>()
            )
        };
        // SAFETY: the text is the last part of the resource, so the tail will stand straight after it.
        let (key, tail) = unsafe { Text::with_tail(self.0) };
        (Resource { gvk: self.1, key }, tail)
    }

    #[inline(always)]
    fn lend<R>(&self, read: impl FnOnce(&Resource) -> R) -> Option<R> {
        // SAFETY: `read` only borrows the resource, which is dropped in this call.
        Some(read(&Resource { gvk: self.1, key: unsafe { Text::lent(self.0) } }))
    }

    #[inline(always)]
    fn prefetch(&self, fetch: impl Fn(*const u8)) {
        let std::ops::Range { start, end } = self.0.as_bytes().as_ptr_range();
        fetch(start);
        fetch(end.wrapping_sub(1));
    }
}

impl Hash for Resource {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.key(), self.gvk).feed(state);
    }
}

impl PartialEq for Resource {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.key(), self.gvk).matches(other)
    }
}

impl Eq for Resource {}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource").field("key", &self.key()).field("gvk", &self.gvk).finish()
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Resource {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("Resource", 2)?;
        fields.serialize_field("key", self.key())?;
        fields.serialize_field("gvk", &self.gvk)?;
        fields.end()
    }
}
