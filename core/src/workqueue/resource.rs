//! The key type of a [`Workqueue`](crate::Workqueue).

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::Gvk;
use crate::api::key::sealed::Key;

/// What is left of an entry's 96 bytes.
const INLINE: usize = 46;

/// Text that is kept inside the entry if it fits, which saves an allocation and a cache miss.
#[derive(Clone)]
enum Text {
    Inline { len: u8, bytes: [u8; INLINE] },
    Heap(Box<str>),
}

impl Text {
    #[inline]
    fn joining(parts: &[&str]) -> Self {
        if parts.iter().map(|part| part.len()).sum::<usize>() > INLINE {
            return Self::Heap(parts.concat().into());
        }
        let (mut bytes, mut len) = ([0; INLINE], 0);
        for part in parts {
            bytes[len..len + part.len()].copy_from_slice(part.as_bytes());
            len += part.len();
        }
        Self::Inline { len: len as u8, bytes }
    }

    #[inline(always)]
    fn as_str(&self) -> &str {
        match self {
            // SAFETY: `joining` copied whole strings into that many bytes.
            Self::Inline { len, bytes } => unsafe {
                str::from_utf8_unchecked(&bytes[..usize::from(*len)])
            },
            Self::Heap(text) => text,
        }
    }
}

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

/// Equality without a call into the C library, for the lengths that most keys have.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    match (a.split_first_chunk::<16>(), b.split_first_chunk::<16>()) {
        (Some((a_first, a_rest)), Some((b_first, b_rest)))
            if a.len() == b.len() && a.len() <= 48 =>
        {
            a_first == b_first
                && a.last_chunk::<16>() == b.last_chunk()
                && a_rest.first_chunk::<16>() == b_rest.first_chunk()
        }
        _ => a == b,
    }
}

impl Key<Resource> for (&str, Gvk) {
    #[inline(always)]
    fn feed(&self, hasher: &mut impl Hasher) {
        self.1.hash(hasher);
        hasher.write(self.0.as_bytes());
    }
    #[inline(always)]
    fn matches(&self, resource: &Resource) -> bool {
        self.1 == resource.gvk && same(self.0.as_bytes(), resource.key().as_bytes())
    }

    #[inline]
    fn to_key(&self) -> Resource {
        Resource::new(self.0, self.1)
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
