//! What the queue holds for the adapter: a payload, and marks for what is owed.

use std::{
    ops::{BitOr, BitOrAssign},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicU8, Ordering::Relaxed},
    },
};

use keyq::{Priority, Sentinels};

use super::{EventName, progress::Unfinished, stable_hash};
use crate::{informer::object::Object, ledger::Entry, named::named};

named! {
    /// What brought work about. Coalesced work that is owed reports the first owed cause in this order.
    Cause {
        /// The primary is new, or was in the first list.
        Create "create",
        /// The primary changed.
        Update "update",
        /// The primary is gone.
        Delete "delete",
        /// A secondary watch led to it.
        Watch "watch",
        /// An earlier run failed.
        Retry "retry",
        /// Its timer fell due.
        Requeue "requeue",
        /// The periodic run of every object.
        Resync "resync",
        /// It lost events to queue behaviour.
        CatchUp "catchUp",
    }
}

/// One event for one primary, on its way into the queue.
pub(crate) struct Arrival {
    pub cause: Cause,
    pub sentinels: Sentinels,
    pub marks: Marks,
    pub lane: Priority,
    /// It takes no slot, and so is never shed.
    pub forced: bool,
    pub respects_backoff: bool,
    /// An item of its own.
    pub event: bool,
    /// It tells of no change, and so coalesces in any box.
    pub changeless: bool,
    /// Even if it has no sentinels, it replaces those of the item that it joins.
    pub replaces: bool,
    /// The last part of an event's [name](EventName).
    pub step: u64,
    pub unfinished: Option<Arc<Unfinished>>,
}

impl Arrival {
    #[inline]
    pub fn new(cause: Cause, sentinels: Sentinels) -> Self {
        let owed = cause != Cause::Update && sentinels.is_empty();
        Self {
            cause,
            sentinels,
            marks: if owed { Marks::of(cause) } else { Marks::default() },
            lane: Priority::Normal,
            forced: false,
            respects_backoff: false,
            event: false,
            changeless: false,
            replaces: false,
            step: 0,
            unfinished: None,
        }
    }

    #[inline]
    pub fn subject<'a>(&'a self, key: &'a str) -> Subject<'a> {
        let Self { cause, ref sentinels, .. } = *self;
        Subject { key, cause, sentinels, event_id: 0, name: None, attempts: 0 }
    }
}

/// One event's own facts. A later one replaces it whole.
pub(super) struct Payload {
    pub sentinels: Sentinels,
    pub uid: Uid,
    pub cause: Cause,
    step: u64,
    unfinished: Option<Arc<Unfinished>>,
    /// What an item of its own is owed for. Only the worker that holds it touches this and `ended`.
    marks: AtomicU8,
    /// It has had its outcome, and is not to run again.
    ended: AtomicBool,
}

impl Payload {
    #[inline]
    pub fn new(primary: &Object, arrival: &Arrival) -> Self {
        let (marks, ended) = (arrival.marks.0.into(), false.into());
        let (sentinels, unfinished) = (arrival.sentinels.clone(), arrival.unfinished.clone());
        let Arrival { cause, step, .. } = *arrival;
        Self { sentinels, uid: Uid::of(primary), cause, step, unfinished, marks, ended }
    }

    #[inline]
    pub fn name(&self) -> Option<EventName> {
        EventName::new(self.uid, self.cause, self.step)
    }

    #[inline]
    pub fn unfinished(&self) -> Option<Weak<Unfinished>> {
        self.unfinished.as_ref().map(Arc::downgrade)
    }

    /// Says that no later holder of the key needs to run it.
    #[inline]
    pub fn finish(&self) {
        self.unfinished.iter().for_each(|it| it.finish());
    }

    #[inline]
    pub fn is_handed_over(&self) -> bool {
        self.unfinished.as_ref().is_some_and(|it| it.is_handed_over())
    }

    pub fn marks(&self) -> Marks {
        Marks(self.marks.load(Relaxed))
    }

    pub fn mark(&self, marks: Marks) {
        self.marks.store((self.marks() | marks).0, Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    pub fn end(&self) {
        self.ended.store(true, Relaxed);
    }

    /// An event reports its own cause, whatever debt it took over, and `retry` if that is all that it is owed for.
    pub fn cause_as_event(&self) -> Cause {
        let (own, marks) = (self.cause, self.marks());
        let owed_as_such = own != Cause::Update && marks.has(own);
        if marks.has(Cause::Retry) && !owed_as_such { Cause::Retry } else { own }
    }
}

/// The part of an outcome that says whose it is.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub key: &'a str,
    pub cause: Cause,
    pub sentinels: &'a Sentinels,
    pub event_id: u64,
    pub name: Option<EventName>,
    pub attempts: u32,
}

/// Tells the uids of one key apart, without a copy of the text.
#[derive(Clone, Copy)]
pub(super) struct Uid(pub u64);

#[cfg(test)]
thread_local!(pub(super) static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

impl PartialEq for Uid {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        #[cfg(test)]
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

impl Uid {
    #[inline]
    pub fn of(object: &Object) -> Self {
        Self(stable_hash(0, object.uid()))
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
