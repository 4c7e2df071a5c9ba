//! Sentinels: facts about one step from an old object to a new one.
//!
//! ```
//! use keyq_kube::object::{Object, Path};
//! use keyq_kube::sentinel::{Builtin, Sentinel, SentinelSet};
//!
//! let phase = Sentinel::changed("phase", Path::parse("status.phase")?).capture();
//! let declared = SentinelSet::new([Builtin::LabelsChanged.into(), phase.into()])?;
//!
//! let old = Object::parse(br#"{"metadata":{"name":"job"},"status":{"phase":"Pending"}}"#)?;
//! let new = Object::parse(br#"{"metadata":{"name":"job"},"status":{"phase":"Failed"}}"#)?;
//! let sentinels = declared.compute(&old, &new);
//! assert_eq!(sentinels.flag("labelsChanged"), Some(false));
//! assert_eq!(sentinels.get("phase.to"), Some("Failed"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod set;

use std::{borrow::Cow, fmt, sync::Arc};

pub use builtin::Builtin;
pub use set::SentinelSet;

use crate::{
    guard::guarded,
    object::{Json, Kind, Object, Path, equivalent},
};

/// One declared sentinel: a [`Builtin`], a [changed field](Self::changed) or a [closure](Self::custom).
#[derive(Clone)]
pub struct Sentinel(Test);

#[derive(Clone)]
enum Test {
    Builtin(Builtin),
    Field(FieldChange),
    Closure(String, Arc<Compare>),
}

type Compare = dyn Fn(&Object, &Object) -> bool + Send + Sync;

/// A sentinel on one field, from [`Sentinel::changed`]. It converts into a [`Sentinel`].
#[derive(Clone, Debug)]
#[must_use]
pub struct FieldChange {
    name: String,
    path: Path,
    from: Option<String>,
    to: Option<String>,
    capture: bool,
}

impl Sentinel {
    /// True when the value at `path` differs in meaning. An absent value equals an empty map or list, but an empty one
    /// within the value counts.
    ///
    /// ```
    /// use keyq_kube::{Sentinel, object::{Object, Path}};
    ///
    /// let failed: Sentinel = Sentinel::changed("failed", Path::parse("status.phase")?).to("Failed").into();
    /// let old = Object::parse(br#"{"metadata":{"name":"web"},"status":{"phase":"Running"}}"#)?;
    /// let new = Object::parse(br#"{"metadata":{"name":"web"},"status":{"phase":"Failed"}}"#)?;
    /// assert!(failed.test(&old, &new) && !failed.test(&new, &old));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn changed(name: impl Into<String>, path: Path) -> FieldChange {
        FieldChange { name: name.into(), path, from: None, to: None, capture: false }
    }

    /// True when `test(old, new)` is. A panic is logged and counts as true, so that it hides no change.
    ///
    /// ```
    /// use keyq_kube::{Sentinel, object::Object};
    ///
    /// let adopted = Sentinel::custom("adopted", |old, new| new.owners().count() > old.owners().count());
    /// let old = Object::parse(br#"{"metadata":{"name":"web"}}"#)?;
    /// let new = Object::parse(br#"{"metadata":{"name":"web","ownerReferences":[{"uid":"7"}]}}"#)?;
    /// assert!(adopted.test(&old, &new));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn custom(
        name: impl Into<String>,
        test: impl Fn(&Object, &Object) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self(Test::Closure(name.into(), Arc::new(test)))
    }

    /// The name that gates and reconcilers know it by.
    pub fn name(&self) -> &str {
        match &self.0 {
            Test::Builtin(builtin) => builtin.name(),
            Test::Field(field) => &field.name,
            Test::Closure(name, _) => name,
        }
    }

    /// Its value for the step from `old` to `new`.
    #[inline]
    pub fn test(&self, old: &Object, new: &Object) -> bool {
        match &self.0 {
            Test::Builtin(builtin) => builtin.test(old, new),
            Test::Field(field) => field.test(old, new),
            Test::Closure(name, test) => guarded(|| test(old, new)).unwrap_or_else(|panic| {
                tracing::error!(sentinel = name, key = new.key(), %panic, "a sentinel counts as true");
                true
            }),
        }
    }

    fn captured_path(&self) -> Option<&Path> {
        match &self.0 {
            Test::Field(field) if field.capture => Some(&field.path),
            _ => None,
        }
    }

    fn reads_managed_fields(&self) -> bool {
        match &self.0 {
            Test::Builtin(builtin) => *builtin == Builtin::ManagedFieldsChanged,
            Test::Field(field) => field.path.reads_managed_fields(),
            Test::Closure(..) => false,
        }
    }
}

impl FieldChange {
    /// Only when the old value reads as `text`. A missing field is empty text.
    pub fn from(mut self, text: impl Into<String>) -> Self {
        self.from = Some(text.into());
        self
    }

    /// Only when the new value reads as `text`. A missing field is empty text.
    pub fn to(mut self, text: impl Into<String>) -> Self {
        self.to = Some(text.into());
        self
    }

    /// When it is true, the event also carries both values, as `NAME.from` and `NAME.to`.
    pub fn capture(mut self) -> Self {
        self.capture = true;
        self
    }

    fn test(&self, old: &Object, new: &Object) -> bool {
        let (old, new) = (old.get(&self.path), new.get(&self.path));
        !equivalent(old, new)
            && self.from.as_ref().is_none_or(|from| *from == text(old))
            && self.to.as_ref().is_none_or(|to| *to == text(new))
    }
}

/// Maps and lists are written compactly, so that the layout of the input never shows.
fn text(value: Option<Json<'_>>) -> Cow<'_, str> {
    let Some(value) = value else { return Cow::Borrowed("") };
    if matches!(value.kind(), Kind::Array | Kind::Object)
        && let Ok(tree) = value.decode::<serde_json::Value>()
    {
        return tree.to_string().into();
    }
    value.text()
}

impl From<Builtin> for Sentinel {
    fn from(builtin: Builtin) -> Self {
        Self(Test::Builtin(builtin))
    }
}

impl From<FieldChange> for Sentinel {
    fn from(field: FieldChange) -> Self {
        Self(Test::Field(field))
    }
}

impl fmt::Debug for Sentinel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sentinel({})", self.name())
    }
}
