//! The kind of a resource.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::intern::Interned;

static KINDS: Interned<[Box<str>; 3]> = Interned::new();

/// A group, version and kind. It is one pointer, so it is copied, compared and hashed as a number.
#[derive(Clone, Copy, Eq)]
pub struct Gvk(&'static [Box<str>; 3]);

impl Gvk {
    /// Looks the kind up among those that the process has used, which it never forgets. Keep the result
    /// rather than call this for each event.
    ///
    /// ```
    /// let gvk = keyq::Gvk::new("apps", "v1", "Deployment");
    /// assert_eq!(gvk.to_string(), "apps/v1, Kind=Deployment");
    /// ```
    pub fn new(group: &str, version: &str, kind: &str) -> Self {
        let parts = [group, version, kind];
        Self(KINDS.find_or(
            parts,
            |known| known.iter().map(AsRef::as_ref).eq(parts),
            || parts.map(Box::from),
        ))
    }

    /// The API group, which is empty for the core group.
    pub fn group(self) -> &'static str {
        &self.0[0]
    }

    /// The version.
    pub fn version(self) -> &'static str {
        &self.0[1]
    }

    /// The kind.
    pub fn kind(self) -> &'static str {
        &self.0[2]
    }

    #[inline(always)]
    pub(super) fn number(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl PartialEq for Gvk {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Gvk {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.number());
    }
}

/// Prints as Kubernetes does: `apps/v1, Kind=Deployment`.
impl fmt::Display for Gvk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}, Kind={}", self.group(), self.version(), self.kind())
    }
}

impl fmt::Debug for Gvk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gvk")
            .field(&self.group())
            .field(&self.version())
            .field(&self.kind())
            .finish()
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Gvk {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(["group", "version", "kind"].into_iter().zip(self.0))
    }
}
