//! What a history's answers show about the order of its calls, before any search.
//!
//! Racing adds of events can take effect in millions of orders, and a wrong guess shows only when
//! those events run, many calls later. But a key's events run in the order of their adds
//! (guarantee 3), so the runs tell the search which order to try.

use super::overlap::event_id;
use super::{Call, History};
use crate::script::{Answer, Op};

/// Whether `call` was handed the event `id`.
fn runs(call: &Call, id: u64) -> bool {
    matches!(call.answer, Answer::Work(run) if run.event_id == id)
}

impl History {
    /// When the event that `add` made was first seen to run, if it ever was.
    fn first_run(&self, add: &Call) -> Option<u64> {
        let id = Some(event_id(add)).filter(|&id| id != 0)?;
        self.calls.iter().filter(|call| runs(call, id)).map(|call| call.end).min()
    }

    /// For each call, a bit for each other that must have taken effect before it.
    pub(super) fn predecessors(&self) -> Vec<u128> {
        let runs: Vec<_> = self.calls.iter().map(|call| self.first_run(call)).collect();
        let each = || self.calls.iter().zip(&runs).enumerate();
        let of = |call: &Call, run: &Option<u64>| {
            let earlier = each().filter(|(_, (other, other_run))| {
                other.op.key() == call.op.key() && other_run.is_some() && *other_run < run
            });
            earlier.fold(0, |all, (at, _)| all | 1 << at)
        };
        each().map(|(_, (call, run))| of(call, run)).collect()
    }

    /// For each call, whether it made an event that no later answer shows. Which of those stands where
    /// makes no difference, so the search need not tell them apart.
    pub(super) fn unseen_events(&self) -> Vec<bool> {
        let lists = |call: &Call| matches!(call.op, Op::Dump | Op::Stop | Op::PayloadOf(_, 1..));
        let listed = self.calls.iter().any(lists);
        let unseen = |call| event_id(call) != 0 && !listed && self.first_run(call).is_none();
        self.calls.iter().map(unseen).collect()
    }
}
