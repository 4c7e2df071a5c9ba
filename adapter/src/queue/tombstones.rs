//! The last states of deleted objects, each kept until its delete has run.

use std::{collections::VecDeque, sync::Arc};

use super::{item::Uid, progress::Unfinished};
use crate::{
    informer::object::Object,
    ledger::{Entry, Ledger},
};

#[derive(Default)]
pub(super) struct Tombstones(Ledger<Lines>);

/// One key's tombstones by [`State`], oldest first. Deletes run in that order, so what is sought is nearly always in front.
#[derive(Default)]
struct Lines([VecDeque<Tombstone>; 4]);

/// A coalescing item has no payload that lasts, so what keeps the mark below its delete lies here.
type Tombstone = (Uid, Object, Option<Arc<Unfinished>>);

impl Entry for Lines {
    fn is_blank(&self) -> bool {
        self.0.iter().all(VecDeque::is_empty)
    }
}

/// Who is to run a delete.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// An event of its own.
    Event,
    /// It has run, in a coalescing item that stood ahead of some of the object's events.
    Spent,
    /// The resource's coalescing item.
    Coalescing,
    /// Nobody yet: the cache is losing the object, and the change follows.
    Leaving,
}

impl Tombstones {
    /// Keeps `last`.
    pub fn insert(&self, last: &Object, state: State, unfinished: Option<Arc<Unfinished>>) {
        let uid = Uid::of(last);
        self.0.edit(last.key(), |lines| {
            lines.0[State::Leaving as usize].retain(|it| it.0 != uid);
            lines.0[state as usize].push_back((uid, last.clone(), unfinished));
        });
    }

    /// The last state of one uid.
    pub fn find(&self, key: &str, uid: Uid) -> Option<Object> {
        self.0.visit(key, |lines| Some(lines.0.iter().flatten().find(|it| it.0 == uid)?.1.clone()))
    }

    pub fn oldest(&self, key: &str, state: State) -> Option<Object> {
        self.0.visit(key, |lines| Some(lines.0[state as usize].front()?.1.clone()))
    }

    /// Whether another uid's delete has yet to reach the coalescing item, or to run in it.
    #[inline]
    pub fn precede(&self, live: &Object) -> bool {
        self.0.visit(live.key(), |lines| {
            let mut awaited = lines.0[State::Coalescing as usize..].iter().flatten();
            awaited.any(|it| it.0 != Uid::of(live))
        })
    }

    /// Ends the oldest tombstone of `uid` that is in `state`. With `keep` it stays readable, as spent.
    pub fn close(&self, key: &str, uid: Uid, state: State, keep: bool) {
        self.0.visit(key, |lines| {
            let line = &mut lines.0[state as usize];
            let closed = line.iter().position(|it| it.0 == uid).and_then(|at| line.remove(at));
            let spent = closed.filter(|_| keep).map(|(uid, last, _)| (uid, last, None));
            lines.0[State::Spent as usize].extend(spent);
        });
    }

    /// Says that the oldest coalescing delete has succeeded.
    pub fn finish(&self, key: &str) {
        self.0.visit(key, |lines| {
            let oldest = lines.0[State::Coalescing as usize].front();
            oldest.iter().flat_map(|it| &it.2).for_each(|it| it.finish());
        });
    }

    /// Lets go of every tombstone of `key` that is in `state`.
    pub fn sweep(&self, key: &str, state: State) {
        self.0.visit(key, |lines| lines.0[state as usize].clear());
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
