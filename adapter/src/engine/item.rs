//! What the queue holds for the adapter: a payload, and marks for what is owed.

use std::ops::{BitOr, BitOrAssign};

use super::ledger::Entry;
use crate::{Cause, Sentinels, object::Object};

pub(crate) type Queue = keyq::Queue<keyq::Resource, Payload>;
pub(crate) type Work = keyq::Work<keyq::Resource, Payload>;

/// One event's own facts. A later one replaces it whole.
pub(crate) struct Payload {
    pub sentinels: Sentinels,
    pub uid: Uid,
    pub cause: Cause,
}

/// Tells the uids of one key apart, without a copy of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Uid(u64);

impl Uid {
    #[inline]
    pub fn of(object: &Object) -> Self {
        const HASHER: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
        Self(HASHER.hash_one(object.uid()))
    }
}

/// One bit for each cause that is owed. The queue ORs them as adds and timers join an item, so a later update's
/// payload cancels no debt.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Marks(pub u8);

impl Marks {
    /// An update's sentinels would have passed the reconcile gate. Updates are never owed, so their bit is free.
    pub const WOULD_PASS: Self = Self::of(Cause::Update);

    pub const fn of(cause: Cause) -> Self {
        Self(1 << cause as u8)
    }

    pub fn has(self, cause: Cause) -> bool {
        self.0 & Self::of(cause).0 != 0
    }

    pub fn would_pass(self) -> bool {
        self.0 & Self::WOULD_PASS.0 != 0
    }

    pub fn without(self, cause: Cause) -> Self {
        Self(self.0 & !Self::of(cause).0)
    }

    /// Only the debts.
    pub fn owed(self) -> Self {
        self.without(Cause::Update)
    }

    pub fn is_owed(self) -> bool {
        self.owed().0 != 0
    }

    pub fn first_owed(self) -> Option<Cause> {
        Cause::ALL.get(self.owed().0.trailing_zeros() as usize).copied()
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Entry for Marks {
    fn is_blank(&self) -> bool {
        self.0 == 0
    }
}
