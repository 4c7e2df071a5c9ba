//! The search for an order of calls (Wing and Gong, 1993), which remembers its dead ends (Lowe, 2017).

use std::collections::HashSet;
use std::time::Duration;

use keyq::Stats;

use super::History;
use super::order::Event;
use super::overlap::{Overlaps, event_id};
use crate::model::{Model, Moment};
use crate::script::{Answer, EventIds, Op, Verdict};

/// The most states that one search visits. Each is remembered, at up to 4 KB.
pub const MOST_STATES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grade {
    Linearizable,
    /// It needs something that [`super::overlap`] allows.
    Allowed,
    /// The search reached its bound, which says nothing about the queue.
    Undecided,
    /// No order is allowed. The text, of one line, says where the best one fails.
    Wrong(String),
}

/// A bit for each call that has begun to take effect, and for each that has done so in full.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Placed {
    begun: u128,
    whole: u128,
}

/// Why an order could not go on.
enum Obstacle {
    /// The model gives this answer to the call.
    Answer(usize, Answer),
    /// The first call's event ran after the second's.
    Overtaken(usize, usize),
    /// The model ends with these counters.
    Stats(Stats),
}

struct Search<'a> {
    history: &'a History,
    overlaps: &'a Overlaps,
    predecessors: Vec<u128>,
    unseen_events: Vec<Option<Event>>,
    strict: bool,
    most_states: usize,
    dead_ends: HashSet<(Placed, Model)>,
    /// What stopped the longest order so far, and the number of calls in that.
    furthest: Option<(u32, Obstacle)>,
}

impl History {
    pub fn grade(&self) -> Grade {
        self.grade_within(MOST_STATES)
    }

    /// Searches for a linearizable order, and then for an allowed one, through `most_states` each.
    pub fn grade_within(&self, most_states: usize) -> Grade {
        self.check_event_ids().map_or_else(Grade::Wrong, |history| history.search(most_states))
    }

    /// Returns the history with the EventIDs that the model knows.
    fn check_event_ids(&self) -> Result<Self, String> {
        let mut ids = HashSet::new();
        if let Some(id) = self.calls.iter().map(event_id).find(|&id| id != 0 && !ids.insert(id)) {
            return Err(format!("two adds were given EventID {id}"));
        }
        let (mut history, mut ids) = (self.clone(), EventIds::default());
        self.calls.iter().for_each(|call| ids.note(call.op, &call.answer));
        history.calls.iter_mut().try_for_each(|call| ids.hide(call.op, &mut call.answer))?;
        Ok(history)
    }

    fn search(&self, most_states: usize) -> Grade {
        let mut search = Search {
            history: self,
            overlaps: &self.overlaps(),
            predecessors: self.predecessors(),
            unseen_events: self.unseen_events(),
            strict: true,
            most_states,
            dead_ends: HashSet::new(),
            furthest: None,
        };
        let mut cut_short = false;
        for (strict, grade) in [(true, Grade::Linearizable), (false, Grade::Allowed)] {
            (search.strict, search.furthest) = (strict, None);
            search.dead_ends.clear();
            if search.from(Placed::default(), Model::new(self.settings)) {
                return grade;
            }
            cut_short |= search.is_spent();
        }
        if cut_short { Grade::Undecided } else { Grade::Wrong(search.complaint()) }
    }
}

/// The time that a timer has left is read after the rest of a key's state, so it is not compared.
/// Nor is the cap of its group, while other calls are in flight.
fn alike(mut one: Answer, mut other: Answer, moment: &Moment) -> bool {
    for answer in [&mut one, &mut other] {
        if let Answer::State(state) = answer {
            state.timer = state.timer.and(Some(Duration::ZERO));
            state.capped &= moment.busy == 0;
        }
    }
    one == other
}

impl Search<'_> {
    fn is_spent(&self) -> bool {
        self.dead_ends.len() >= self.most_states
    }

    /// Notes why the order `placed` cannot go on, and returns false.
    fn stop_at(&mut self, placed: Placed, obstacle: Obstacle) -> bool {
        let length = placed.whole.count_ones();
        if self.furthest.as_ref().is_none_or(|(longest, _)| length > *longest) {
            self.furthest = Some((length, obstacle));
        }
        false
    }

    fn complaint(&self) -> String {
        let History { calls, stats, .. } = self.history;
        match &self.furthest {
            Some((_, Obstacle::Answer(at, expected))) => {
                format!("no order explains [{}]: the model answers {expected}", calls[*at])
            }
            Some((_, Obstacle::Overtaken(at, by))) => {
                format!("the event of [{}] ran after that of [{}]", calls[*at], calls[*by])
            }
            Some((_, Obstacle::Stats(expected))) => {
                format!("the queue ends with {:?}, and the model with {expected:?}", stats.unwrap())
            }
            None => "a verdict was given on work that was not running".into(),
        }
    }

    fn from(&mut self, placed: Placed, model: Model) -> bool {
        if self.is_spent() || !self.dead_ends.insert((placed, model.clone())) {
            return false;
        }
        let (calls, due) = (&self.history.calls, model.due());
        let open = calls.iter().enumerate().filter(|(at, _)| placed.whole >> at & 1 == 0);
        let Some(first_end) = open.clone().map(|(_, call)| call.end).min() else {
            if !due.is_empty() {
                return self.ring(placed, &model);
            }
            let Some(seen) = self.history.stats else { return true };
            let expected = model.stats(&seen);
            return seen == expected || self.stop_at(placed, Obstacle::Stats(expected));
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
        if let Some(missing) = (self.predecessors[at] & !placed.whole).checked_ilog2() {
            let (calls, missing) = (&self.history.calls, missing as usize);
            return calls[at].end < calls[missing].start
                && self.stop_at(placed, Obstacle::Overtaken(at, missing));
        }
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
            if !alike(expected.clone(), call.answer.clone(), moment) {
                return self.stop_at(placed, Obstacle::Answer(at, expected));
            }
            if let Some(event) = self.unseen_events[at] {
                model.blur(event);
            }
            self.from(Placed { begun, whole: placed.whole | 1 << at }, model)
        })
    }

    fn ring(&mut self, placed: Placed, model: &Model) -> bool {
        let Some(latest) = placed.begun.checked_ilog2().map(|at| at as usize) else { return false };
        let stretch = self.overlaps.stretches[latest];
        let (first, last) = (self.history.calls[stretch.opener].start, stretch.end);
        let plain = Moment { first, last, ..Moment::default() };
        let racing = match model.is_shut() {
            true => Moment { missed_shutdown: true, ..plain },
            false => Moment { met_shutdown: true, ..plain },
        };
        model.due().into_iter().any(|(key, alarm)| {
            [plain, racing].iter().take(1 + usize::from(stretch.has_shutdown)).any(|moment| {
                let mut model = model.clone();
                model.ring(key, alarm, moment);
                self.from(placed, model)
            })
        })
    }
}
