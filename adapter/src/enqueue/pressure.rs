//! A deep queue: shedding, catching up and pausing a watch.

use std::sync::atomic::{
    Ordering::{Relaxed, SeqCst},
    fence,
};

use super::{Intake, primary::only_status_differs};
use crate::{
    Cause, Condition,
    behaviour::Verdict,
    engine::{Arrival, Engine, Lost, Marks, STUCK_AFTER, Work},
    guard::lock,
    object::Object,
    outcome::{Extra, Why},
};

impl Engine {
    /// The last steps of every way in: behaviour, then the queue.
    #[inline]
    pub(super) fn submit(&self, primary: &Object, mut arrival: Arrival<'_>) -> Intake {
        let (key, pressure, debt) = (primary.key(), &self.pressure, arrival.marks.owed());
        if let Some(old) = arrival.status_only_since {
            arrival.respects_backoff = only_status_differs(old, primary);
        }
        // A coalescing add does all that a catch-up would. Taking the debt first means that a later drop is never lost.
        let lost = if arrival.event { None } else { pressure.lost.take(key) };
        if let Some(lost) = lost {
            arrival.marks |= Marks::of(Cause::CatchUp);
            arrival.respects_backoff &= lost.respects_backoff;
        }
        let mut judged = None;
        let accepted = self.offer(primary, &arrival, |keyq::Pressure { depth, .. }| {
            let errors = |test: &dyn Condition, error| self.condition_failed(key, test, error);
            let facts = self.facts(primary, &arrival.sentinels);
            let verdict = pressure.behaviour.judge(
                depth,
                pressure.max_depth,
                &facts,
                debt.is_owed(),
                &errors,
            );
            let verdict = match verdict {
                Verdict::Wait if !pressure.is_full(depth) => Verdict::Admit,
                verdict => verdict,
            };
            judged = Some((verdict, depth));
            matches!(verdict, Verdict::Admit | Verdict::Spare)
        });
        match judged {
            Some((verdict, depth)) if accepted => self.admitted_deep(verdict, depth),
            Some((Verdict::Drop(percent), depth)) => {
                let (max_depth, catch_up) = (pressure.max_depth, pressure.catch_up_below.is_some());
                self.report(
                    arrival.subject(key),
                    Why::Shed { depth, max_depth, percent, catch_up },
                );
                self.shed(primary, lost, arrival.respects_backoff, debt);
            }
            _ if accepted => {}
            _ => return self.hold(primary, arrival),
        }
        Intake::Taken
    }

    fn admitted_deep(&self, verdict: Verdict, depth: usize) {
        let (controller, max_depth) = (&self.name, self.pressure.max_depth);
        if verdict == Verdict::Spare {
            self.tally.bump(Extra::Spared);
        }
        if depth >= max_depth {
            let times = self.tally.bump(Extra::OverLimit);
            if times.is_power_of_two() {
                tracing::warn!(
                    controller,
                    depth,
                    max_depth,
                    times,
                    "the queue is past maxDepth, and grows"
                );
            }
        }
    }

    fn shed(
        &self,
        primary: &Object,
        before: Option<Lost>,
        respects_backoff: bool,
        mut debt: Marks,
    ) {
        let pressure = &self.pressure;
        if pressure.catch_up_below.is_some() {
            let turn = || before.map_or_else(|| pressure.turns.fetch_add(1, Relaxed), |it| it.turn);
            pressure.lost.edit(primary.key(), |lost| {
                let lost = lost.get_or_insert_with(|| Lost { turn: turn(), respects_backoff });
                lost.respects_backoff &= respects_backoff;
            });
            self.relieve();
        } else if debt.is_owed() {
            self.leave_debt(primary, &mut debt, false);
        }
    }

    /// Notes a failure that is to be retried, and lets in what a stuck resource's slots have kept out.
    pub(crate) fn discount_if_stuck(&self, work: &Work) {
        let (key, pressure) = (work.key().key(), &self.pressure);
        if !pressure.behaviour.waits() || work.attempts().saturating_add(1) < STUCK_AFTER {
            return;
        }
        // Counting a long line of events is slow, so it is only done again if an error in the count could matter.
        if work.event_id() == 0 || pressure.holding.load(SeqCst) || !pressure.stuck.contains(key) {
            pressure.stuck.set(key, self.queue.state((key, self.gvk)).pending);
        }
        self.relieve();
    }

    fn hold(&self, primary: &Object, arrival: Arrival<'_>) -> Intake {
        let pressure = &self.pressure;
        self.tally.bump(Extra::Waited);
        let mut held = lock(&pressure.held);
        held.push_back((primary.clone(), arrival.detached()));
        pressure.holding.store(true, SeqCst);
        drop(held);
        self.relieve();
        if pressure.holding.load(SeqCst) { Intake::Paused } else { Intake::Taken }
    }

    /// Lets in what waits for a lower depth. It follows each take, and each drop or hold.
    #[inline]
    pub(crate) fn relieve(&self) {
        let pressure = &self.pressure;
        if pressure.max_depth == 0 {
            return;
        }
        // Pairs with itself: a worker sees what was just put aside, or the watch sees the slot that was just freed.
        fence(SeqCst);
        if pressure.holding.load(SeqCst) {
            self.let_in_held();
        }
        if !pressure.lost.is_empty()
            && pressure.catch_up_below.is_some_and(|low| self.queue.depth() < low)
        {
            let mut lost = pressure.lost.drain();
            lost.sort_unstable_by_key(|(_, lost)| lost.map(|lost| lost.turn));
            for (key, lost) in lost {
                self.tally.bump(Extra::CatchUp);
                self.revisit(&key, Cause::CatchUp, lost.is_some_and(|lost| lost.respects_backoff));
            }
        }
    }

    fn let_in_held(&self) {
        let pressure = &self.pressure;
        let mut held = lock(&pressure.held);
        while let Some((primary, arrival)) = held.front() {
            if !self
                .offer(primary, arrival, |now| !pressure.is_full(now.depth) || self.is_stopping())
            {
                return;
            }
            held.pop_front();
        }
        pressure.holding.store(false, SeqCst);
        pressure.room.notify_waiters();
    }
}
