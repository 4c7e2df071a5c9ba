//! The two ends of a run: its request, and its verdict. Workers and `step` both come through here.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{Action, Failure, Health, Request, running::Running, writes::Writes};
use crate::{
    count::Count,
    enqueue::target::{Boxes, EffectiveBox},
    error::BuildError,
    guard::{Panic, guarded},
    informer::{Informer, Store},
    queue::{Job, Queue, Subject},
};

/// A slower pace than one start in this time is taken for a mistake.
const LONGEST_INTERVAL: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(crate) struct Settings {
    pub workers: Option<usize>,
    pub max_per_second: Option<f64>,
    pub failure_threshold: usize,
    /// Whether anybody wants to know how long a run took.
    pub timed: bool,
    /// Whether a run gets a span from here. The drop-in gives it kube's instead.
    pub spans: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workers: Some(1),
            max_per_second: None,
            failure_threshold: 5,
            timed: false,
            spans: true,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<(), BuildError> {
        BuildError::unless(self.workers != Some(0), "it needs at least one worker")?;
        let sane = |rate: f64| rate.is_finite() && rate * LONGEST_INTERVAL.as_secs_f64() >= 1.0;
        let cause = "a rate must be finite, and at least one a year";
        BuildError::unless(self.max_per_second.is_none_or(sane), cause)
    }

    /// The least time between two starts.
    pub(super) fn interval(&self) -> Option<Duration> {
        self.max_per_second.map(|rate| Duration::from_secs_f64(rate.recip()))
    }
}

/// How a run ended.
#[derive(Clone, Copy)]
pub(crate) enum Verdict<'a> {
    Reconciled { requeued: bool },
    Failed { failure: &'a Failure, given_up: bool },
}

type Report = dyn Fn(Subject<'_>, Verdict<'_>, Option<Duration>) + Send + Sync;

#[derive(Default)]
pub(crate) struct Counts {
    pub panics: Count,
    pub timeouts: Count,
    pub given_up: Count,
    pub deferred: Count,
}

pub(crate) struct Runner {
    pub settings: Settings,
    pub counts: Counts,
    pub health: Arc<Health>,
    pub running: Running,
    /// The runs that have taken longer than [`OVERDUE`](super::OVERDUE).
    pub overdue: Running,
    pub writes: Arc<Writes>,
    pub(super) queue: Arc<Queue>,
    boxes: Arc<Boxes>,
    /// The caches of the secondary watches.
    watched: Option<Arc<[Store]>>,
    report: Box<Report>,
}

/// A reconcile that is due now.
pub(super) struct Run<'a> {
    pub request: Request,
    pub effective: &'a EffectiveBox,
    began: Option<Instant>,
}

impl Runner {
    /// `informers` has the primary's first.
    pub fn new(
        settings: Settings,
        queue: Arc<Queue>,
        boxes: Arc<Boxes>,
        informers: &[Informer],
        report: impl Fn(Subject<'_>, Verdict<'_>, Option<Duration>) + Send + Sync + 'static,
    ) -> Self {
        let health = Arc::new(Health::new(settings.failure_threshold));
        let watched =
            (informers.len() > 1).then(|| informers[1..].iter().map(Informer::store).collect());
        let read = informers.iter().filter(|watch| !watch.source().optional).cloned().collect();
        let writes = Arc::new(Writes::new(queue.evaluator().controller.clone(), read));
        let (counts, running, overdue) = Default::default();
        Self {
            settings,
            counts,
            health,
            running,
            overdue,
            writes,
            queue,
            boxes,
            watched,
            report: Box::new(report),
        }
    }

    /// Runs one ready item on this thread. False if there is none.
    pub fn step(&self, mut reconcile: impl FnMut(&Request) -> Result<Action, Failure>) -> bool {
        let Some(mut job) = self.queue.try_job() else { return false };
        self.survive(guarded(|| {
            while job.is_open()
                && let Some(run) = self.start(&mut job)
            {
                let result =
                    guarded(|| self.span(&run.request).in_scope(|| reconcile(&run.request)));
                self.settle(&mut job, &run, result);
            }
        }));
        true
    }

    /// User code also runs outside a reconcile, as when its error is dropped. A panic there must cost no worker.
    #[inline]
    pub(super) fn survive(&self, job: Result<(), Panic>) {
        if let Err(panic) = job {
            self.counts.panics.bump();
            let controller = &self.queue.evaluator().controller;
            _ = guarded(|| tracing::error!(controller, %panic, "a worker failed between two runs"));
        }
    }

    #[inline]
    pub(super) fn start(&self, job: &mut Job<'_>) -> Option<Run<'_>> {
        self.health.retain(|failing| failing != job.key() || self.queue.owns(failing));
        let due = job.next(|object| &self.boxes.of(object).reconcile_gate)?;
        let effective = self.boxes.of(&due.object);
        let request =
            Request { due, target: effective.target.clone(), watched: self.watched.clone() };
        Some(Run { request, effective, began: self.settings.timed.then(Instant::now) })
    }

    #[inline]
    pub(super) fn span(&self, request: &Request) -> tracing::Span {
        if !self.settings.spans {
            return tracing::Span::none();
        }
        let (controller, key) = (&self.queue.evaluator().controller, request.key());
        let (event_id, cause) = (request.event_id(), request.cause().as_str());
        tracing::info_span!("reconcile", controller, key, event_id, cause)
    }

    #[inline]
    pub(super) fn settle(
        &self,
        job: &mut Job<'_>,
        run: &Run<'_>,
        result: Result<Result<Action, Failure>, Panic>,
    ) {
        let result = result.unwrap_or_else(|panic| {
            self.counts.panics.bump();
            Err(panic.into())
        });
        match result {
            Ok(action) if let Some(delay) = action.deferred_for() => {
                self.counts.deferred.bump();
                job.defer(&run.request.due, delay);
            }
            Ok(action) => {
                self.health.succeeded();
                let requeued =
                    self.next_run(job, run, action).is_some_and(|delay| job.requeue(delay));
                self.report(run, Verdict::Reconciled { requeued });
                job.succeeded(&run.request.due);
            }
            Err(failure) => self.failed(job, run, &failure),
        }
    }

    /// The earlier of the reconciler's delay and the box's.
    #[inline]
    fn next_run(&self, job: &Job<'_>, run: &Run<'_>, action: Action) -> Option<Duration> {
        let (asked, declared) = (action.requeue_after(), run.effective.requeue.as_ref());
        let evaluator = self.queue.evaluator();
        if asked.is_none() && declared.is_none() || evaluator.frozen_at.is_some() {
            return None;
        }
        let current = job.still_cached(&run.request.due)?;
        let facts = evaluator.facts(&current, run.request.sentinels());
        declared.and_then(|requeue| requeue.delay(&facts, evaluator)).into_iter().chain(asked).min()
    }

    #[cold]
    fn failed(&self, job: &mut Job<'_>, run: &Run<'_>, failure: &Failure) {
        let (request, controller) = (&run.request, &self.queue.evaluator().controller);
        let (key, event_id, cause) = (request.key(), request.event_id(), request.cause().as_str());
        let given_up = job.gives_up(&request.due, failure.retry);
        if given_up {
            self.counts.given_up.bump();
        }
        if !job.is_overtaken(&request.due) && self.queue.owns(key) {
            self.health.failed(key);
        }
        let failures = request.attempts().saturating_add(1);
        tracing::warn!(controller, key, event_id, cause, failures, given_up, error = %failure, "a reconcile failed");
        self.report(run, Verdict::Failed { failure, given_up });
        job.failed(&request.due, (!given_up).then_some(failure.retry));
    }

    #[inline]
    fn report(&self, run: &Run<'_>, verdict: Verdict<'_>) {
        let (due, mut took) = (&run.request.due, run.began.map(|began| began.elapsed()));
        for event in due.events() {
            (self.report)(event.subject(due.object.key(), due.attempts), verdict, took.take());
        }
    }
}
