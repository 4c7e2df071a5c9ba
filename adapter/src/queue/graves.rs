//! The last states of deleted objects, each kept until its delete has run.

use std::collections::VecDeque;

use super::item::Uid;
use crate::{
    informer::object::Object,
    ledger::{Entry, Ledger},
};

#[derive(Default)]
pub(super) struct Graves(Ledger<Lines>);

/// One key's graves by [`State`], oldest first. Deletes run in that order, so what is sought is nearly always in front.
#[derive(Default)]
struct Lines([VecDeque<(Uid, Object)>; 4]);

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

impl Graves {
    /// Keeps `last`.
    pub fn bury(&self, last: &Object, state: State) {
        let uid = Uid::of(last);
        self.0.edit(last.key(), |lines| {
            lines.0[State::Leaving as usize].retain(|grave| grave.0 != uid);
            lines.0[state as usize].push_back((uid, last.clone()));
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
            awaited.any(|grave| grave.0 != Uid::of(live))
        })
    }

    /// Ends the oldest grave of `uid` that is in `state`. With `keep` it stays readable, as spent.
    pub fn close(&self, key: &str, uid: Uid, state: State, keep: bool) {
        self.0.visit(key, |lines| {
            let line = &mut lines.0[state as usize];
            let closed =
                line.iter().position(|grave| grave.0 == uid).and_then(|at| line.remove(at));
            lines.0[State::Spent as usize].extend(closed.filter(|_| keep));
        });
    }

    /// Lets go of every grave of `key` that is in `state`.
    pub fn sweep(&self, key: &str, state: State) {
        self.0.visit(key, |lines| lines.0[state as usize].clear());
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
