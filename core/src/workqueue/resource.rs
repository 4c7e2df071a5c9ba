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

/// Three blocks that between them cover text of the lengths that most keys have. Hashing and comparing
/// those takes no loop and no call.
#[inline(always)]
fn blocks(text: &[u8]) -> Option<[&[u8; 16]; 3]> {
    let last = text.len().wrapping_sub(16);
    // SAFETY: it is only called if 16 bytes follow `last`, and so every place before that.
    let block = |at: usize| unsafe { &*text.as_ptr().add(at).cast() };
    if last <= INLINE - 16 { Some([block(0), block(last / 2), block(last)]) } else { None }
}

#[inline(always)]
fn same([a, b, c]: [&[u8; 16]; 3], [x, y, z]: [&[u8; 16]; 3]) -> bool {
    a == x && b == y && c == z
}

impl Key<Resource> for (&str, Gvk) {
    #[inline(always)]
    fn feed(&self, hasher: &mut impl Hasher) {
        let text = self.0.as_bytes();
        match blocks(text) {
            Some([first, middle, last]) => {
                hasher.write_u128((self.1.number() as u128) << 64 | text.len() as u128);
                hasher.write_u128(u128::from_ne_bytes(*first));
                hasher.write_u128(u128::from_ne_bytes(*middle));
                hasher.write_u128(u128::from_ne_bytes(*last));
            }
            None => {
                hasher.write_usize(self.1.number());
                hasher.write(text);
            }
        }
    }

    #[inline(always)]
    fn matches(&self, resource: &Resource) -> bool {
        let text = self.0.as_bytes();
        self.1 == resource.gvk
            && match (blocks(text), &resource.key) {
                (Some(wanted), Text::Inline { len, bytes }) => {
                    usize::from(*len) == text.len()
                        && blocks(&bytes[..text.len()]).is_some_and(|held| same(wanted, held))
                }
                (Some(_), Text::Heap(_)) => false,
                (None, _) => self.0 == resource.key(),
            }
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
