//! After a run: the timer, the retry, or the job's next run.

use std::time::Duration;

use super::{
    Cause, Due, End, Event, Job, Marks, Retry, Stall, Work,
    item::{Payload, Uid},
    tombstones::State,
};
use crate::{guard::lock, informer::object::Object};

/// Fewer failures in a row than this may be bad luck, and must not cost a busy queue its limit.
const STUCK_AFTER: u32 = 3;

impl Job<'_> {
    /// The run's object as it is cached now, unless it is gone.
    pub fn still_cached(&self, due: &Due) -> Option<Object> {
        self.queue.store.get(self.key()).filter(|now| !due.gone && now.uid() == due.object.uid())
    }

    /// Sets the resource's timer, and says whether the queue took it.
    pub fn requeue(&self, delay: Duration) -> bool {
        let timer = self.queue.core.offer((self.key(), self.queue.gvk));
        let timer = timer.marks(Marks::of(Cause::Requeue).0).priority(self.work().priority());
        timer.add_after(delay).is_accepted()
    }

    #[inline]
    pub fn succeeded(&mut self, due: &Due) {
        if self.queue.is_shared() {
            self.count_as_finished(due);
        }
        self.move_on(due, Work::done);
    }

    /// Spares the key's next holder the run.
    fn count_as_finished(&self, due: &Due) {
        self.events().take(self.in_run).for_each(|(_, event)| event.finish());
        if self.is_coalescing() {
            let own = self.work().payload().filter(|own| own.uid == Uid::of(&due.object));
            own.inspect(|own| own.finish());
            if due.gone {
                self.queue.tombstones.finish(self.key());
            }
        }
    }

    /// Whether a run that has failed is not to be retried.
    pub fn gives_up(&mut self, due: &Due, retry: Retry) -> bool {
        self.mark(Marks::of(Cause::Retry));
        let refused = match retry {
            Retry::NextEvent if self.still_cached(due).is_some() => {
                let mut marks = self.events().next().map_or(self.marks, |(_, it)| it.marks());
                let left = self.queue.leave_debt(&due.object, &mut marks, true);
                self.mark(marks);
                left
            }
            retry => matches!(retry, Retry::Never | Retry::NextEvent),
        };
        let cap = self.queue.settings.backoff.max_attempts;
        refused || self.queue.is_stopping() || cap != 0 && self.attempts.saturating_add(1) >= cap
    }

    /// Whether the run's object went meanwhile, so that its delete takes over.
    pub fn is_overtaken(&self, due: &Due) -> bool {
        self.is_coalescing() && !due.gone && self.still_cached(due).is_none()
    }

    /// Ends a failed run. Without `retry`, it is given up.
    pub fn failed(&mut self, due: &Due, retry: Option<Retry>) {
        match retry {
            // The next uid must not inherit a backoff.
            _ if self.is_overtaken(due) => self.finish(Work::done),
            None => self.move_on(due, |work| _ = work.fail()),
            Some(retry) => {
                let is_stuck = self.attempts.saturating_add(1) >= STUCK_AFTER;
                self.queue.stall(self.key(), if is_stuck { Stall::Stuck } else { Stall::Failing });
                self.put_back(|work| match retry {
                    Retry::After(delay) => work.retry_after(delay),
                    Retry::NextEvent => work.retry_after(Duration::ZERO),
                    _ => work.retry(),
                });
            }
        }
    }

    /// Puts a run off at the reconciler's wish. It has passed the gate, so from now on it is owed.
    pub fn defer(&mut self, due: &Due, delay: Duration) {
        self.mark(Marks::of(Cause::Requeue));
        if self.is_overtaken(due) {
            self.finish(Work::done);
        } else if !self.put_off(delay, Stall::Waiting) {
            let report = |event: &Event| {
                (self.queue.report)(event.subject(self.key(), due.attempts), End::ShuttingDown)
            };
            due.events().iter().for_each(report);
            self.move_on(due, Work::done);
        }
    }

    /// Puts its next run off until the caches have moved on. False after a shutdown, when the job stays open.
    pub fn wait(&mut self, delay: Duration) -> bool {
        if self.has_run && self.is_coalescing() && self.object_of_coalesced().is_err() {
            self.finish(Work::done);
            return true;
        }
        // The awaited update is sure to join this item, and must not hide one that would pass the gate.
        if self.marks.would_pass() && !self.marks.is_owed() {
            self.mark(Marks::of(Cause::Requeue));
        }
        self.put_off(
            delay,
            if self.queue.depth.is_holding() { Stall::Stuck } else { Stall::Waiting },
        )
    }

    /// False after a shutdown, when the job stays open.
    fn put_off(&mut self, delay: Duration, stall: Stall) -> bool {
        let queue = self.queue;
        queue.stall(self.key(), stall);
        let _open = lock(&queue.closing);
        if !queue.is_stopping() {
            self.put_back(|work| work.defer(delay));
        }
        !self.is_open()
    }

    /// Adds to what the current run is owed for.
    fn mark(&mut self, marks: Marks) {
        self.marks |= marks;
        self.events().take(self.in_run).for_each(|(_, event)| event.mark(marks));
    }

    /// Leaves a run behind for good. If it was the job's last, the core gets `verdict`.
    #[inline]
    fn move_on(&mut self, due: &Due, verdict: impl FnOnce(Work)) {
        let (queue, key) = (self.queue, self.key());
        self.events().take(self.in_run).for_each(|(_, event)| self.end_event(event));
        if self.is_coalescing() && due.gone {
            let events_wait = queue.settings.has_events && queue.state(key).pending > 0;
            queue.tombstones.close(key, Uid::of(&due.object), State::Coalescing, events_wait);
        } else if self.events().next().is_none() {
            return self.finish(verdict);
        }
        queue.core.forget((key, queue.gvk));
        (self.attempts, self.has_run, self.in_run) = (0, true, 0);
    }

    #[inline]
    pub(super) fn end_event(&self, event: &Payload) {
        event.end();
        if event.cause == Cause::Delete {
            self.queue.tombstones.close(self.key(), event.uid, State::Event, false);
        }
    }

    /// Lets go of what was kept for the job, and gives the core its last word.
    #[inline]
    pub(super) fn finish(&mut self, verdict: impl FnOnce(Work)) {
        let (queue, key) = (self.queue, self.key());
        queue.depth.stalled.update(key, |_, _| None);
        if queue.tombstones.oldest(key, State::Spent).is_some() && queue.state(key).pending == 0 {
            queue.tombstones.sweep(key, State::Spent);
        }
        if let Some(work) = self.work.take() {
            verdict(work);
        }
    }

    fn put_back(&mut self, verdict: impl FnOnce(Work)) {
        if let Some(mut work) = self.work.take() {
            work.mark(self.marks.0);
            verdict(work);
        }
    }
}

impl Drop for Job<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.is_open() {
            self.mark(Marks::of(Cause::Retry));
            self.put_back(Work::retry);
        }
    }
}
