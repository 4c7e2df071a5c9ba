//! Facts about one old→new transition.
//!
//! True and false values are bits beside a shared list of names. The lists form a tree in which each
//! extends its parent by one name, so equal lists are one pointer however they were put together.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::intern::Interned;

/// [`Sentinels::insert`] makes no more lists than this, in case its names come from users.
const MOST_LISTS: usize = 1024;

static NO_NAMES: Names = Names { names: &[], longer: Interned::new() };
static LISTS: AtomicUsize = AtomicUsize::new(0);

struct Names {
    names: &'static [&'static str],
    longer: Interned<Names>,
}

/// The names of true-or-false sentinels, for [`Sentinels::from_bits`].
#[derive(Clone, Copy)]
pub struct SentinelNames(&'static Names);

impl SentinelNames {
    /// How many names a list holds.
    pub const MAX: usize = u64::BITS as usize;

    /// The list of the first [`Self::MAX`] different names. The process never forgets a list.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        names.into_iter().fold(Self::default(), |list, name| match list.index_of(name.as_ref()) {
            None if list.0.names.len() < Self::MAX => list.and(name.as_ref()),
            _ => list,
        })
    }

    /// The bit that stands for `name`.
    pub fn index_of(self, name: &str) -> Option<usize> {
        self.0.names.iter().position(|known| *known == name)
    }

    fn and(self, name: &str) -> Self {
        Self(self.0.longer.find_or(
            name,
            |list| list.names.last() == Some(&name),
            || {
                LISTS.fetch_add(1, Relaxed);
                let names = [self.0.names, &[&*name.to_owned().leak()]].concat().leak();
                Names { names, longer: Interned::new() }
            },
        ))
    }

    /// Like `and`, within the limits on names and lists.
    fn try_and(self, name: &str) -> Option<Self> {
        let known = self.0.longer.find(name, |list| list.names.last() == Some(&name)).map(Self);
        let room = self.0.names.len() < Self::MAX && LISTS.load(Relaxed) < MOST_LISTS;
        known.or_else(|| room.then(|| self.and(name)))
    }
}

impl Default for SentinelNames {
    fn default() -> Self {
        Self(&NO_NAMES)
    }
}

impl fmt::Debug for SentinelNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.names.fmt(f)
    }
}

type Texts = Vec<(Box<str>, Box<str>)>;

/// A map of sentinel name to text. While every value is `"true"` or `"false"` it allocates nothing.
///
/// ```
/// use keyq::{SentinelNames, Sentinels};
///
/// let names = SentinelNames::new(["generationChanged", "labelsChanged"]);
/// let mut sentinels = Sentinels::from_bits(names, 0b01);
/// sentinels.insert("phase.to", "Failed");
/// assert_eq!(sentinels.get("labelsChanged"), Some("false"));
/// assert_eq!(sentinels.flag("generationChanged"), Some(true));
/// assert_eq!(&sentinels["phase.to"], "Failed");
/// ```
#[derive(Clone, Default)]
pub struct Sentinels {
    names: SentinelNames,
    bits: u64,
    /// The other values. One of these hides a bit of the same name.
    texts: Option<Arc<Texts>>,
}

impl Sentinels {
    /// No sentinels.
    pub fn new() -> Self {
        Self::default()
    }

    /// One sentinel for each of `names`: the first is true if the lowest bit is set, and so on.
    #[inline]
    pub fn from_bits(names: SentinelNames, bits: u64) -> Self {
        Self { names, bits, texts: None }
    }

    /// Sets the value of `name`.
    pub fn insert(&mut self, name: impl AsRef<str>, value: impl AsRef<str>) {
        let (name, value) = (name.as_ref(), value.as_ref());
        if let (Ok(flag), None) = (value.parse::<bool>(), self.text(name))
            && let Some(bit) = self.bit_for(name)
        {
            self.bits = self.bits & !(1 << bit) | u64::from(flag) << bit;
            return;
        }
        let texts = Arc::make_mut(self.texts.get_or_insert_default());
        match texts.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, old)) => *old = value.into(),
            None => texts.push((name.into(), value.into())),
        }
    }

    fn bit_for(&mut self, name: &str) -> Option<usize> {
        self.names.index_of(name).or_else(|| {
            self.names = self.names.try_and(name)?;
            Some(self.names.0.names.len() - 1)
        })
    }

    fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().flat_map(|texts| texts.iter()).map(|(name, value)| (&**name, &**value))
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.texts().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    fn bit(&self, bit: usize) -> &'static str {
        if self.bits >> bit & 1 == 1 { "true" } else { "false" }
    }

    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.text(name).or_else(|| self.names.index_of(name).map(|bit| self.bit(bit)))
    }

    /// The value of `name`, if that is `"true"` or `"false"`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.parse().ok()
    }

    /// Each name with its value: the true-or-false ones first, and each sort in the order given.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let flags = self.names.0.names.iter().enumerate().map(|(bit, name)| (*name, self.bit(bit)));
        flags.filter(|(name, _)| self.text(name).is_none()).chain(self.texts())
    }

    /// The number of sentinels.
    pub fn len(&self) -> usize {
        self.iter().count()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

/// Panics if there is no such sentinel, as a map does.
impl std::ops::Index<&str> for Sentinels {
    type Output = str;

    fn index(&self, name: &str) -> &str {
        self.get(name).unwrap_or_else(|| panic!("no sentinel is named {name:?}"))
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Sentinels {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut sentinels = Self::new();
        pairs.into_iter().for_each(|(name, value)| sentinels.insert(name, value));
        sentinels
    }
}

impl<N: AsRef<str>, V: AsRef<str>, const LEN: usize> From<[(N, V); LEN]> for Sentinels {
    fn from(pairs: [(N, V); LEN]) -> Self {
        pairs.into_iter().collect()
    }
}

/// The order of the names does not count.
impl PartialEq for Sentinels {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(name, value)| other.get(name) == Some(value))
    }
}

impl Eq for Sentinels {}

impl fmt::Debug for Sentinels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Sentinels {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
