//! The owed-work rule: owed work that a gate shuts out is left, as a debt, to the resource's next event.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::{Marks, Queue};
use crate::{
    gate::{Facts, Gate, Shut},
    informer::object::Object,
};

/// What a gate said.
pub(crate) enum Passage<'a> {
    Open,
    Shut(Shut<'a>),
    /// It was shut to owed work, but the object has changed since: ask again, with the cached one.
    Stale,
}

impl Queue {
    /// Takes either of the primary's gates.
    ///
    /// The resource's debt joins `marks`. If the gate is shut, they go back to the ledger. An update may have slipped
    /// past the ledger meanwhile, so work that read its object from the cache passes `cached` and is told if that is so.
    #[inline]
    pub fn take_gate<'a>(
        &self,
        gate: &'a Gate,
        facts: &Facts<'_>,
        marks: &mut Marks,
        cached: bool,
    ) -> Passage<'a> {
        let object = facts.object();
        if gate.is_empty() && self.debts.is_empty() {
            return Passage::Open;
        }
        // Pairs with the fence in `leave_debt`: the watch sees the debt, or whoever left it sees the watch's new object.
        fence(SeqCst);
        *marks |= self.debts.take(object.key());
        if object.is_deleting() {
            return Passage::Open;
        }
        match gate.check(facts, self.evaluator.reading(marks.is_owed())) {
            Ok(()) => Passage::Open,
            Err(_) if marks.is_owed() && !self.leave_debt(object, marks, cached) => Passage::Stale,
            Err(shut) => Passage::Shut(shut),
        }
    }

    /// Leaves what `marks` owe to the object's next event. If it is `cached`, that event may have passed already:
    /// then the debt is back in `marks`, and this is false.
    pub(super) fn leave_debt(&self, object: &Object, marks: &mut Marks, cached: bool) -> bool {
        // Each event for a store that somebody else keeps is owed by itself, and none tells of a deletion.
        if self.store.is_foreign() {
            return true;
        }
        let key = object.key();
        self.debts.edit(key, |debt| *debt |= marks.owed());
        fence(SeqCst);
        let same = |now: Object| std::ptr::eq(now.as_json(), object.as_json());
        let left = !cached || self.store.get(key).is_some_and(same);
        if !left {
            *marks |= self.debts.take(key);
        }
        left
    }
}
