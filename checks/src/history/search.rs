//! The search for an order of calls (Wing and Gong, 1993), which remembers its dead ends (Lowe, 2017).

use std::collections::HashSet;
use std::time::Duration;

use super::History;
use super::overlap::{Overlaps, event_id};
use crate::model::{Model, Moment};
use crate::script::{Answer, Op, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    Linearizable,
    /// It needs something that [`super::overlap`] allows.
    Allowed,
    Wrong,
}

/// A bit for each call that has begun to take effect, and for each that has done so in full.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Placed {
    begun: u128,
    whole: u128,
}

struct Search<'a> {
    history: &'a History,
    overlaps: &'a Overlaps,
    strict: bool,
    dead_ends: HashSet<(Placed, Model)>,
}

impl History {
    pub fn grade(&self) -> Grade {
        let mut ids = HashSet::new();
        if !self.calls.iter().map(event_id).all(|id| id == 0 || ids.insert(id)) {
            return Grade::Wrong;
        }
        let overlaps = &self.overlaps();
        let finds_order = |strict| {
            let mut search = Search { history: self, overlaps, strict, dead_ends: HashSet::new() };
            search.from(Placed::default(), Model::new(self.settings))
        };
        if finds_order(true) {
            Grade::Linearizable
        } else if finds_order(false) {
            Grade::Allowed
        } else {
            Grade::Wrong
        }
    }
}

/// The time that a timer has left is read after the rest of a key's state, so it is not compared.
fn alike(mut one: Answer, mut other: Answer) -> bool {
    for answer in [&mut one, &mut other] {
        if let Answer::State(state) = answer {
            state.timer = state.timer.and(Some(Duration::ZERO));
        }
    }
    one == other
}

impl Search<'_> {
    fn from(&mut self, placed: Placed, model: Model) -> bool {
        if !self.dead_ends.insert((placed, model.clone())) {
            return false;
        }
        let (calls, due) = (&self.history.calls, model.due());
        let open = calls.iter().enumerate().filter(|(at, _)| placed.whole >> at & 1 == 0);
        let Some(first_end) = open.clone().map(|(_, call)| call.end).min() else {
            return match due.is_empty() {
                true => self.history.stats.is_none_or(|stats| stats == model.stats()),
                false => self.ring(placed, &model),
            };
        };
        for (at, _) in open.filter(|(_, call)| call.start < first_end) {
            // Alarms may wait only while some call is in flight.
            let after_a_rest = placed.begun >> self.overlaps.stretches[at].opener == 0;
            if (due.is_empty() || !after_a_rest) && self.place(at, placed, &model) {
                return true;
            }
        }
        self.ring(placed, &model)
    }

    fn place(&mut self, at: usize, placed: Placed, model: &Model) -> bool {
        let (call, moments) = (&self.history.calls[at], &self.overlaps.moments[at]);
        let exact = [Moment::at(placed.whole.count_ones().into(), moments[0].last_event_id)];
        let begun = placed.begun | 1 << at;
        (if self.strict { &exact[..] } else { moments }).iter().any(|moment| {
            let (mut model, mut op) = (model.clone(), call.op);
            if let (Op::End(key, Verdict::RequeueAfter(delay), marks), false) = (op, self.strict) {
                if begun != placed.begun {
                    return model.begin_requeue(key, delay, marks, moment)
                        && self.from(Placed { begun, ..placed }, model);
                }
                op = Op::End(key, Verdict::Done, 0);
            }
            let expected = model.apply(op, &call.answer, moment);
            if self.strict {
                model.ring_all(moment);
            }
            alike(expected, call.answer.clone())
                && self.from(Placed { begun, whole: placed.whole | 1 << at }, model)
        })
    }

    fn ring(&mut self, placed: Placed, model: &Model) -> bool {
        let Some(latest) = placed.begun.checked_ilog2().map(|at| at as usize) else { return false };
        let stretch = self.overlaps.stretches[latest];
        let (first, last) = (self.history.calls[stretch.opener].start, stretch.end);
        model.due().into_iter().any(|(key, alarm)| {
            [false, true].into_iter().take(1 + usize::from(stretch.has_shutdown)).any(|missed| {
                let mut model = model.clone();
                let moment = Moment { first, last, missed_shutdown: missed, ..Moment::default() };
                model.ring(key, alarm, &moment);
                self.from(placed, model)
            })
        })
    }
}
