use std::{fmt, str::FromStr};

use super::{Json, Kind, Meta, layout::Top};

/// A way into an object, parsed once: `spec.containers.0.image`, `spec.containers[0].image`, or
/// `metadata.labels.app\.kubernetes\.io/name` for a key with dots. A leading dot is allowed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    /// Each key, with the index that it stands for in a list.
    steps: Box<[(Box<str>, Option<usize>)]>,
    /// A field that every object has located already, and how many steps lead there.
    shortcut: Option<(usize, usize)>,
}

/// Why some text is not a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid path {path:?}: {reason}")]
pub struct PathError {
    path: String,
    reason: &'static str,
}

impl Path {
    /// Parses the dotted form. A backslash makes the next character part of the key.
    ///
    /// ```
    /// use keyq_kube::object::Path;
    ///
    /// assert!(Path::parse(r"metadata.labels.a\.b")?.segments().eq(["metadata", "labels", "a.b"]));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If the text is malformed, as with an empty key or an unclosed bracket.
    pub fn parse(path: &str) -> Result<Self, PathError> {
        let error = |reason| PathError { path: path.into(), reason };
        let mut keys = Vec::new();
        let mut rest = path.strip_prefix('.').unwrap_or(path);
        loop {
            if let Some(inside) = rest.strip_prefix('[') {
                let (index, after) = inside.split_once(']').ok_or(error("a `[` is not closed"))?;
                list_index(index).ok_or(error(
                    "only a number goes in brackets; write a dot in a key as `\\.`",
                ))?;
                if !after.is_empty() && !after.starts_with(['.', '[']) {
                    return Err(error("a `.` must follow the `]`"));
                }
                keys.push(index.to_owned());
                rest = after;
            } else {
                let (mut key, mut chars) = (String::new(), rest.chars());
                while !chars.as_str().starts_with(['.', '['])
                    && let Some(next) = chars.next()
                {
                    key.push(if next == '\\' {
                        chars.next().ok_or(error("it ends in a backslash"))?
                    } else {
                        next
                    });
                }
                if key.is_empty() {
                    return Err(error("a key is empty"));
                }
                keys.push(key);
                rest = chars.as_str();
            }
            if rest.is_empty() {
                return Ok(Self::from_segments(keys));
            }
            rest = rest.strip_prefix('.').unwrap_or(rest);
        }
    }

    /// Takes each key as it is. One of only digits is also a list's index.
    ///
    /// ```
    /// use keyq_kube::object::Path;
    ///
    /// let path = Path::from_segments(["metadata", "labels", "app.kubernetes.io/name"]);
    /// assert_eq!(path.segments().len(), 3);
    /// ```
    pub fn from_segments(keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let steps: Box<[(Box<str>, _)]> =
            keys.into_iter().map(|key| (key.as_ref().into(), list_index(key.as_ref()))).collect();
        let shortcut = match &*steps {
            [(first, _), (second, _), ..] if &**first == "metadata" => {
                Meta::named(second.as_bytes()).map(|field| (field as usize, 2))
            }
            [(first, _), ..] => Top::named(first.as_bytes()).map(|field| (field.slot(), 1)),
            [] => None,
        };
        Self { steps, shortcut }
    }

    /// The keys, in order.
    pub fn segments(&self) -> impl ExactSizeIterator<Item = &str> {
        self.steps.iter().map(|(key, _)| &**key)
    }

    /// Whether it leads into `metadata.managedFields`, which a watch keeps only when asked to.
    pub fn reads_managed_fields(&self) -> bool {
        self.shortcut.is_some_and(|(slot, _)| slot == Meta::ManagedFields as usize)
    }

    pub(super) fn shortcut(&self) -> Option<(usize, usize)> {
        self.shortcut
    }

    pub(super) fn follow<'a>(&self, from: Json<'a>, skip: usize) -> Option<Json<'a>> {
        self.steps[skip..].iter().try_fold(from, |value, (key, index)| match value.kind() {
            Kind::Array => value.index((*index)?),
            _ => value.get(key),
        })
    }
}

fn list_index(key: &str) -> Option<usize> {
    key.parse().ok().filter(|_| !key.starts_with('+'))
}

impl FromStr for Path {
    type Err = PathError;

    fn from_str(path: &str) -> Result<Self, PathError> {
        Self::parse(path)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |key: &str| key.replace('\\', "\\\\").replace('.', "\\.").replace('[', "\\[");
        f.write_str(&self.segments().map(escaped).collect::<Vec<_>>().join("."))
    }
}
