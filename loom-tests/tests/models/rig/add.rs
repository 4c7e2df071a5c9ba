//! Adds as the ledger sees them, and what each accepted one is owed.

use std::sync::atomic::Ordering::Relaxed;

use keyq::{Added, Priority};

use super::checker::thread;
use super::{Key, Load, Rig, Run};

#[derive(Clone, Copy, Debug)]
pub struct Add {
    key: char,
    load: Option<u32>,
    event: bool,
    lane: Priority,
    marks: u8,
    news: bool,
    waits: bool,
}

pub fn add(key: char) -> Add {
    Add {
        key,
        load: None,
        event: false,
        lane: Priority::Normal,
        marks: 0,
        news: false,
        waits: false,
    }
}

impl Add {
    pub fn load(self, load: u32) -> Self {
        Self { load: Some(load), ..self }
    }

    pub fn event(self, load: u32) -> Self {
        Self { event: true, ..self.load(load) }
    }

    pub fn lane(self, lane: Priority) -> Self {
        Self { lane, ..self }
    }

    pub fn marks(self, marks: u8) -> Self {
        Self { marks, ..self }
    }

    /// With `skip_backoff`.
    pub fn news(self) -> Self {
        Self { news: true, ..self }
    }

    /// Blocks until there is a slot.
    pub fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Queued,
    Coalesced,
    Refused,
    ShutDown,
}

impl Answer {
    pub fn of(added: &Added<Load>) -> Self {
        match added {
            Added::Queued { .. } => Self::Queued,
            Added::Coalesced => Self::Coalesced,
            Added::Refused(_) => Self::Refused,
            _ => Self::ShutDown,
        }
    }
}

#[derive(Debug)]
pub(super) struct Accepted {
    add: Add,
    event_id: u64,
    version: u32,
    producer: thread::ThreadId,
}

impl Rig {
    /// Changes the key's object, and then adds the key.
    pub fn put(&self, add: Add) -> Answer {
        let version = self.object(add.key).version.fetch_add(1, Relaxed) + 1;
        let key = Key::new(add.key);
        let mut offer = self.queue.offer(&key).priority(add.lane).marks(add.marks);
        if let Some(load) = add.load {
            offer = offer.payload(Load::new(load));
        }
        if add.event {
            offer = offer.event();
        }
        if add.news {
            offer = offer.skip_backoff();
        }
        let added = if add.waits { offer.add_blocking() } else { offer.add() };

        let answer = Answer::of(&added);
        if added.is_accepted() {
            let event_id = if let Added::Queued { event_id } = added { event_id } else { 0 };
            assert_eq!(event_id != 0, add.event, "the EventID of {add:?}");
            let accepted = Accepted { add, event_id, version, producer: thread::current().id() };
            self.ledger(|ledger| ledger.accepted.push(accepted));
        } else {
            assert_eq!(added.into_payload().as_ref().map(Load::read), add.load, "handed back");
        }
        answer
    }

    /// Adds the keys in one call: as events with `load`, if there is one. Returns how many were accepted.
    pub fn put_many(&self, names: &[char], load: Option<u32>) -> usize {
        let raise = |&name| self.object(name).version.fetch_add(1, Relaxed) + 1;
        let versions: Vec<_> = names.iter().map(raise).collect();
        let keys: Vec<_> = names.iter().copied().map(Key::new).collect();
        let Some(load) = load else {
            let accepted = keys.len() - self.queue.add_many(&keys).len();
            let producer = thread::current().id();
            let record =
                |(&name, version)| Accepted { add: add(name), event_id: 0, version, producer };
            let records = names.iter().zip(versions).take(accepted).map(record);
            self.ledger(|ledger| ledger.accepted.extend(records));
            return accepted;
        };
        // The call does not tell the EventIDs, so the race audits these runs itself.
        keys.len() - self.queue.add_events(keys.iter().map(|key| (key, Load::new(load)))).len()
    }
}

/// Holds the runs against guarantees 2, 3, 4 and 6.
pub(super) fn audit(accepted: &[Accepted], runs: &[Run], removes: bool) {
    let first_run = |event_id| runs.iter().position(|run| run.event_id == event_id);
    for (at, this) in accepted.iter().enumerate() {
        let Accepted { add, event_id, version, producer } = *this;
        let own = || runs.iter().filter(|run| run.key == add.key && run.event_id == event_id);
        let serves = |run: &Run| {
            run.version >= version && run.marks & add.marks == add.marks && run.lane >= add.lane
        };
        assert!(removes || own().any(serves), "no run saw {this:?}: {runs:?}");
        if !add.event {
            continue;
        }
        assert!(own().all(|run| run.load == add.load), "{this:?} ran with another's payload");
        assert!(own().skip(1).all(|run| run.attempts > 0), "{this:?} ran twice: {runs:?}");
        for earlier in accepted[..at].iter().filter(|earlier| earlier.add.event) {
            assert_ne!(earlier.event_id, event_id, "an EventID was given twice");
            if earlier.producer == producer {
                assert!(earlier.event_id < event_id, "a producer's EventIDs fell");
                let in_order = first_run(earlier.event_id) < first_run(event_id);
                assert!(
                    removes || earlier.add.key != add.key || in_order,
                    "out of order: {runs:?}"
                );
            }
        }
    }
}
