//! The parts of an object that an expression reads, as far as that shows at load.

use std::sync::Arc;

/// A key that only a run can tell, such as each one that a `range` visits.
pub(crate) const ANY: &str = "*";
/// The first key of a captured value. The second is its sentinel's name.
pub(crate) const CAPTURED: &str = "(captured)";

/// A template may call many notes, and each brings its own reads along.
const MOST: usize = 64;

/// How much of a value an expression takes in, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum How {
    /// Whether it is there, or its length or its keys, but nothing below it.
    Glance,
    /// All of it, but only to decide something.
    Test,
    /// It may show in the result.
    Copy,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Read {
    /// From the top of the object.
    pub keys: Arc<[Box<str>]>,
    pub how: How,
}

impl Read {
    pub fn new<'k>(keys: impl IntoIterator<Item = &'k str>, how: How) -> Self {
        Self { keys: keys.into_iter().map(Into::into).collect(), how }
    }

    pub fn key(&self, at: usize) -> Option<&str> {
        self.keys.get(at).map(|key| &**key)
    }

    /// Whether it reads `place`, something in it, or all of something around it. If it reads a
    /// child, `place` is in that child.
    pub fn reaches(&self, place: &[&str]) -> bool {
        self.depths().iter().any(|depth| self.reaches_below(*depth, place))
    }

    /// The same, for a `place` in what its first `depth` keys lead to.
    pub fn reaches_below(&self, depth: usize, place: &[&str]) -> bool {
        let keys = self.keys.get(depth..).unwrap_or_default();
        keys.iter().zip(place).all(|(key, step)| &**key == *step || &**key == ANY)
            && (keys.len() >= place.len() || self.how > How::Glance)
    }

    /// The key under `.children`, if it may read a child.
    pub fn slot(&self) -> Option<&str> {
        (self.key(0) == Some("children")).then(|| self.key(1).unwrap_or(ANY))
    }

    /// How many keys may lead to that child: two, or three in a group's map by name.
    pub fn depths(&self) -> &'static [usize] {
        match self.slot() {
            None => &[0],
            Some(ANY) => &[2, 3],
            Some("customs" | "configMaps" | "secrets" | "deployments" | "services") => &[3],
            Some(_) => &[2],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reads {
    list: Vec<Read>,
    /// There were too many to keep them all.
    pub incomplete: bool,
}

impl Reads {
    pub fn add(&mut self, read: Read) {
        self.list.push(read);
        if self.list.len() > 4 * MOST {
            self.settle();
        }
    }

    /// Adds those of `other`, where their result is used no further than `how`.
    pub fn absorb(&mut self, other: &Self, how: How) {
        self.incomplete |= other.incomplete;
        for read in other.iter() {
            self.add(Read { keys: read.keys.clone(), how: read.how.min(how) });
        }
    }

    /// Drops repeats. If too many are left, those go first that cannot be of a Secret or a child.
    pub fn settle(&mut self) {
        let is_plain = |read: &Read| matches!(read.key(0), Some("spec" | "status"));
        self.list.sort_by(|a, b| (is_plain(a), a).cmp(&(is_plain(b), b)));
        self.list.dedup();
        self.incomplete |= self.list.len() > MOST && !is_plain(&self.list[MOST - 1]);
        self.list.truncate(MOST);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Read> {
        self.list.iter()
    }
}
