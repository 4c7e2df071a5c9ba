//! The last states of deleted objects, each kept until its delete has run.

use super::{item::Uid, ledger::Ledger};
use crate::object::Object;

/// By key, oldest first.
pub(crate) struct Graves(Ledger<Vec<Grave>>);

struct Grave {
    last: Object,
    state: State,
}

/// Who is to run a delete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Nobody yet: the cache is losing the object, and the change follows.
    Leaving,
    /// The resource's coalescing item.
    Coalescing,
    /// An event of its own.
    Event,
    /// It has run, in a coalescing item that stood ahead of some of the object's events.
    Spent,
}

impl Graves {
    pub fn new() -> Self {
        Self(Ledger::new())
    }

    /// Keeps `last`, in the place held for it if there is one.
    pub fn bury(&self, last: &Object, state: State) {
        self.0.edit(last.key(), |graves| {
            graves.retain(|grave| grave.state != State::Leaving || grave.last.uid() != last.uid());
            graves.push(Grave { last: last.clone(), state });
        });
    }

    /// The last state of one uid.
    pub fn find(&self, key: &str, uid: Uid) -> Option<Object> {
        self.first(key, |grave| Uid::of(&grave.last) == uid)
    }

    /// The oldest that waits for the coalescing item.
    pub fn next_coalescing(&self, key: &str) -> Option<Object> {
        self.first(key, |grave| grave.state == State::Coalescing)
    }

    /// Whether another uid's delete has yet to reach the coalescing item, or to run in it.
    #[inline]
    pub fn precede(&self, live: &Object) -> bool {
        let awaited = |grave: &Grave| matches!(grave.state, State::Leaving | State::Coalescing);
        self.first(live.key(), |grave| awaited(grave) && grave.last.uid() != live.uid()).is_some()
    }

    /// Ends the oldest grave of `uid` that is in `state`. With `keep` it stays readable, until [`Self::sweep`].
    pub fn close(&self, key: &str, uid: Uid, state: State, keep: bool) {
        self.edit(key, |graves| {
            let matches = |grave: &Grave| grave.state == state && Uid::of(&grave.last) == uid;
            match graves.iter().position(matches) {
                Some(index) if keep => graves[index].state = State::Spent,
                Some(index) => _ = graves.remove(index),
                None => {}
            }
        });
    }

    pub fn any(&self, key: &str, state: State) -> bool {
        self.first(key, |grave| grave.state == state).is_some()
    }

    /// Lets go of every grave of `key` that is in `state`.
    pub fn sweep(&self, key: &str, state: State) {
        self.edit(key, |graves| graves.retain(|grave| grave.state != state));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn first(&self, key: &str, test: impl Fn(&Grave) -> bool) -> Option<Object> {
        self.edit(key, |graves| graves.iter().find(|grave| test(grave)).map(|it| it.last.clone()))
    }

    fn edit<T: Default>(&self, key: &str, edit: impl FnOnce(&mut Vec<Grave>) -> T) -> T {
        if self.is_empty() { T::default() } else { self.0.edit(key, edit) }
    }
}
