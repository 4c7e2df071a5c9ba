//! What a history's answers show about the order of its calls, before any search.
//!
//! Racing adds of events can take effect in millions of orders, and a wrong guess shows only when
//! those events run, many calls later. But a key's events run in the order of their adds
//! (guarantee 3), so the runs tell the search which order to try.

use super::overlap::event_id;
use super::{Call, History};
use crate::script::{Answer, Op, Payload, UNTOLD};

pub(super) type Event = (u64, Option<Payload>);

/// The event that `call` made, if it made one.
fn event(call: &Call) -> Option<Event> {
    let Op::Add(add) = call.op else { return None };
    let id = if add.event && call.answer == Answer::Flag(true) { UNTOLD } else { event_id(call) };
    (id != 0).then_some((id, add.payload))
}

/// Where `event` stands among the items that `call` was handed.
fn position(call: &Call, event: Event) -> Option<usize> {
    match &call.answer {
        Answer::Work(run) => ((run.event_id, run.payload) == event).then_some(0),
        Answer::Gathered(_, items, _) => items.iter().position(|&item| item == event),
        _ => None,
    }
}

impl History {
    /// When the event that `add` made was first seen to run, if it ever was.
    fn first_run(&self, add: &Call) -> Option<(u64, usize)> {
        let event = event(add)?;
        self.calls.iter().filter_map(|call| Some((call.end, position(call, event)?))).min()
    }

    /// For each call, a bit for each other that must have taken effect before it.
    pub(super) fn predecessors(&self) -> Vec<u128> {
        let runs: Vec<_> = self.calls.iter().map(|call| self.first_run(call)).collect();
        let each = || self.calls.iter().zip(&runs).enumerate();
        let of = |at: usize, call: &Call, run: &Option<(u64, usize)>| {
            let earlier = each().filter(|&(other_at, (other, other_run))| {
                let in_batch = other.start == call.start && other_at < at;
                let ran_first = other_run.is_some() && other_run < run;
                in_batch || (other.op.key() == call.op.key() && ran_first)
            });
            earlier.fold(0, |all, (at, _)| all | 1 << at)
        };
        each().map(|(at, (call, run))| of(at, call, run)).collect()
    }

    /// For each call, the event that it made, if no answer shows that. Which of those stands where
    /// makes no difference, so the search need not tell them apart.
    pub(super) fn unseen_events(&self) -> Vec<Option<Event>> {
        let lists = |call: &Call| matches!(call.op, Op::Dump | Op::Stop | Op::PayloadOf(_, 1..));
        let listed = self.calls.iter().any(lists);
        let unseen = |call| event(call).filter(|_| !listed && self.first_run(call).is_none());
        self.calls.iter().map(unseen).collect()
    }
}
