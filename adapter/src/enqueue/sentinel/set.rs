//! The sentinels that one box or one watch declares.

use keyq::{SentinelNames, Sentinels};

use super::{Sentinel, text};
use crate::{error::BuildError, informer::object::Object};

const MOST: usize = SentinelNames::MAX;

/// Declared sentinels, ready to be computed together.
#[derive(Clone)]
pub struct SentinelSet {
    declared: Vec<Sentinel>,
    names: SentinelNames,
    /// The bits of those that capture.
    capturing: u64,
}

impl SentinelSet {
    /// Checks that the names differ, and that there are at most 64.
    ///
    /// # Errors
    /// If a name is repeated, or there are too many.
    pub fn new(declared: impl IntoIterator<Item = Sentinel>) -> Result<Self, BuildError> {
        let declared: Vec<_> = declared.into_iter().collect();
        if declared.len() > MOST {
            let count = declared.len();
            return Err(BuildError::new(format!(
                "{count} sentinels are declared; the most is {MOST}"
            )));
        }
        let mut capturing = 0;
        for (index, sentinel) in declared.iter().enumerate() {
            let name = sentinel.name();
            if declared[..index].iter().any(|earlier| earlier.name() == name) {
                return Err(BuildError::new(format!("the sentinel {name:?} is declared twice")));
            }
            capturing |= u64::from(sentinel.captured_path().is_some()) << index;
        }
        Ok(Self {
            names: SentinelNames::new(declared.iter().map(Sentinel::name)),
            declared,
            capturing,
        })
    }

    /// Their values for the step from `old` to `new`. Only a capture allocates.
    #[inline]
    pub fn compute(&self, old: &Object, new: &Object) -> Sentinels {
        let mut bits = 0;
        for (index, sentinel) in self.declared.iter().enumerate() {
            bits |= u64::from(sentinel.test(old, new)) << index;
        }
        let mut sentinels = Sentinels::from_bits(self.names, bits);
        if bits & self.capturing != 0 {
            self.capture(bits, old, new, &mut sentinels);
        }
        sentinels
    }

    fn capture(&self, bits: u64, old: &Object, new: &Object, sentinels: &mut Sentinels) {
        for (index, sentinel) in self.declared.iter().enumerate() {
            if let Some(path) = sentinel.captured_path().filter(|_| bits >> index & 1 == 1) {
                for (side, object) in [("from", old), ("to", new)] {
                    sentinels.insert(format!("{}.{side}", sentinel.name()), text(object.get(path)));
                }
            }
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Sentinel> {
        self.declared.iter().find(|sentinel| sentinel.name() == name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().map(Sentinel::name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    pub(crate) fn reads_managed_fields(&self) -> bool {
        self.declared.iter().any(Sentinel::reads_managed_fields)
    }
}

impl std::fmt::Debug for SentinelSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(&self.declared).finish()
    }
}
