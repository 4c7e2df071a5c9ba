//! The work that a thread holds, and what it does with that.

use std::cell::RefCell;
use std::collections::BTreeMap;

use keyq::{Queue, Work};

use super::{Key, KeyType, Payload, PayloadType, number};
use crate::script::{self, Answer, Op, Run, Verdict};

type GivenUp = Vec<(script::Key, Option<script::Payload>)>;

thread_local! {
    static GIVEN_UP: RefCell<GivenUp> = const { RefCell::new(Vec::new()) };
}

pub(super) fn on_give_up<K, P>(key: &Key<K>, payload: Option<Payload<P>>) {
    GIVEN_UP.with_borrow_mut(|all| all.push((key.number, number(payload))));
}

/// What `on_give_up` receives on this thread during `body`.
pub fn given_up_in(body: impl FnOnce()) -> GivenUp {
    GIVEN_UP.take();
    body();
    GIVEN_UP.take()
}

pub struct Hands<K: KeyType = u8, P: PayloadType = ()>(
    BTreeMap<script::Key, Work<Key<K>, Payload<P>>>,
);

impl<K: KeyType, P: PayloadType> Default for Hands<K, P> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: KeyType, P: PayloadType> Hands<K, P> {
    /// The keys that are held, from `key` on and round again.
    fn held_from(&self, key: script::Key) -> impl Iterator<Item = script::Key> {
        self.0.range(key..).chain(self.0.range(..key)).map(|(&key, _)| key)
    }

    /// Points a call on work at some that is held: its key's, or the next key's. `None` if there is none.
    pub fn aim(&self, op: Op) -> Option<Op> {
        Some(match op {
            Op::End(key, verdict, marks) => Op::End(self.held_from(key).next()?, verdict, marks),
            Op::Gather(key, most) => Op::Gather(self.held_from(key).next()?, most),
            Op::DoneMany(key, most) => Op::DoneMany(self.held_from(key).next()?, most),
            op => op,
        })
    }

    pub fn take_over(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    fn hold(&mut self, work: Work<Key<K>, Payload<P>>) -> Run {
        let run = Run {
            key: work.key().number,
            event_id: work.event_id(),
            payload: work.payload().map(|payload| payload.number),
            lane: work.priority(),
            marks: work.marks(),
            attempts: work.attempts(),
        };
        // A key that is handed out twice is the model's to report. A verdict now could corrupt memory.
        std::mem::forget(self.0.insert(run.key, work));
        run
    }

    pub fn receive(&mut self, work: Option<Work<Key<K>, Payload<P>>>) -> Answer {
        work.map_or(Answer::Nothing, |work| Answer::Work(self.hold(work)))
    }

    pub fn receive_many(&mut self, works: Vec<Work<Key<K>, Payload<P>>>, most: usize) -> Answer {
        Answer::Runs(works.into_iter().map(|work| self.hold(work)).collect(), most)
    }

    pub(super) fn gather(&mut self, key: script::Key, most: usize) -> Answer {
        let work = self.0.get_mut(&key).expect("the call was aimed");
        let taken = work.gather(most);
        let items = work.items().map(|(id, payload)| (id, payload.map(|payload| payload.number)));
        Answer::Gathered(taken, items.collect(), work.marks())
    }

    pub(super) fn end(&mut self, key: script::Key, verdict: Verdict, marks: u8) -> Answer {
        let mut work = self.0.remove(&key).expect("the verdict was aimed");
        work.mark(marks);
        let mut returned = None;
        let given_up = given_up_in(|| match verdict {
            Verdict::Finish => returned = number(work.finish()),
            Verdict::Fail => returned = number(work.fail()),
            Verdict::Done => work.done(),
            Verdict::Retry => work.retry(),
            Verdict::RetryAfter(delay) => work.retry_after(delay),
            Verdict::RequeueAfter(delay) => work.requeue_after(delay),
            Verdict::Defer(delay) => work.defer(delay),
        });
        assert!(given_up.iter().all(|item| item.0 == key), "k{key} gave up {given_up:?}");
        let given_up: Vec<_> = given_up.into_iter().map(|(_, payload)| payload).collect();
        match verdict {
            Verdict::Fail => Answer::Failed(returned, given_up),
            _ if !given_up.is_empty() => Answer::GivenUp(given_up),
            Verdict::Finish => Answer::Payload(returned),
            _ => Answer::Nothing,
        }
    }

    pub(super) fn done_many(
        &mut self,
        queue: &Queue<Key<K>, Payload<P>>,
        from: script::Key,
        most: usize,
    ) -> Answer {
        let keys: Vec<_> = self.held_from(from).take(most).collect();
        queue.done_many(keys.iter().filter_map(|key| self.0.remove(key)));
        Answer::Finished(keys)
    }
}
