//! After a reconcile: its outcome, and the timer or the retry.

use std::time::Duration;

use super::job::{Job, Run};
use crate::{
    Action, Cause, Condition, Failure, Request,
    engine::{Engine, GraveState, Marks, Uid},
    object::Object,
    outcome::{Extra, Why},
    reconcile::Retry,
};

impl Engine {
    /// Gives the job back if it may have another run.
    #[inline]
    pub(crate) fn settle(
        &self,
        run: Run<'_>,
        result: Result<Action, Failure>,
        duration: Option<Duration>,
    ) -> Option<Job> {
        match result {
            Ok(action) => {
                self.health.succeeded();
                let requeued = self.set_timer(&run, action);
                self.report_run(run.request.subject(), Why::Reconciled, duration, requeued);
                self.go_on(run)
            }
            Err(failure) => self.failed(run, &failure, duration),
        }
    }

    #[inline]
    fn go_on(&self, Run { mut job, request, .. }: Run<'_>) -> Option<Job> {
        if job.is_event() || !request.gone {
            self.finish(job);
            return None;
        }
        let key = job.key();
        let events_wait =
            self.any_box(|one| one.event_aware) && self.queue.state((key, self.gvk)).pending > 0;
        self.graves.close(key, Uid::of(&request.object), GraveState::Coalescing, events_wait);
        self.queue.forget((key, self.gvk));
        (job.attempts, job.has_run) = (0, true);
        Some(job)
    }

    #[inline]
    fn set_timer(&self, run: &Run<'_>, action: Action) -> bool {
        let delay = match (action.requeue_after(), &run.effective.requeue) {
            (None, None) => None,
            _ => self.next_run(run, action),
        };
        delay.is_some_and(|delay| {
            let timer = self.queue.offer((run.job.key(), self.gvk));
            let timer = timer.marks(Marks::of(Cause::Requeue).0).priority(run.job.work.priority());
            timer.add_after(delay).is_accepted()
        })
    }

    /// The earlier of the reconciler's delay and the box's.
    fn next_run(&self, run: &Run<'_>, action: Action) -> Option<Duration> {
        let current = self.still_cached(&run.request).filter(|_| self.rules.frozen_at.is_none())?;
        let errors =
            |test: &dyn Condition, error| self.condition_failed(current.key(), test, error);
        let facts = self.facts(&current, &run.request.sentinels);
        let declared =
            run.effective.requeue.as_ref().and_then(|requeue| requeue.delay(&facts, &errors));
        declared.into_iter().chain(action.requeue_after()).min()
    }

    fn still_cached(&self, request: &Request) -> Option<Object> {
        self.store
            .get(request.key())
            .filter(|now| !request.gone && now.uid() == request.object.uid())
    }

    #[cold]
    fn failed(&self, run: Run<'_>, failure: &Failure, duration: Option<Duration>) -> Option<Job> {
        let Run { job, request, .. } = &run;
        let (controller, key, cap) = (&self.name, request.key(), self.rules.max_attempts);
        let failures = job.attempts.saturating_add(1);
        let is_cached = self.still_cached(request).is_some();
        let mut marks = job.marks | Marks::of(Cause::Retry);
        let refused = match failure.retry {
            Retry::NextEvent => !is_cached || self.leave_debt(&request.object, &mut marks, true),
            retry => retry == Retry::Never,
        };
        let given_up = refused || self.is_stopping() || cap != 0 && failures >= cap;
        if given_up {
            self.tally.bump(Extra::GivenUp);
        }
        // The delete of an object that went meanwhile takes over, and the next uid must not inherit a backoff.
        let overtaken = !job.is_event() && !request.gone && !is_cached;
        if !overtaken && self.owns(key) {
            self.health.failed(key);
        }
        let (event_id, cause) = (request.event_id, request.cause.as_str());
        tracing::warn!(controller, key, event_id, cause, failures, given_up, error = %failure, "a reconcile failed");
        self.report_run(request.subject(), Why::Failed { failure, given_up }, duration, false);

        if overtaken || given_up && request.gone && !job.is_event() {
            return self.go_on(run);
        }
        if given_up {
            self.close(job);
            run.job.work.fail();
            return None;
        }
        let mut work = run.job.work;
        work.mark(marks.0);
        self.discount_if_stuck(&work);
        match failure.retry {
            Retry::After(delay) => work.retry_after(delay),
            Retry::NextEvent => work.retry_after(Duration::ZERO),
            _ => work.retry(),
        }
        None
    }
}
