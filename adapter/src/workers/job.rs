//! One item, from the queue to the reconciler: which object it is for, and the reconcile gate.

use crate::{
    Cause, Request, Sentinels,
    engine::{Engine, GraveState, Marks, Passage, Subject, Uid, Work},
    object::Object,
    outcome::{Extra, Why},
    target::EffectiveBox,
};

/// An item that a worker holds. An event is one run. Coalesced work is one for each deleted uid, then one for the
/// live object.
pub(crate) struct Job {
    pub(super) work: Work,
    pub(super) marks: Marks,
    pub(super) attempts: u32,
    /// Whether it has had an outcome already.
    pub(super) has_run: bool,
}

/// A job whose reconcile is due now.
pub(crate) struct Run<'a> {
    pub(super) job: Job,
    pub request: Request,
    pub effective: &'a EffectiveBox,
}

impl Job {
    #[inline]
    pub fn key(&self) -> &str {
        self.work.key().key()
    }

    #[inline]
    pub(super) fn is_event(&self) -> bool {
        self.work.event_id() != 0
    }

    /// Sentinels belong to the uid whose change they describe.
    #[inline]
    fn sentinels_for(&self, object: &Object) -> Sentinels {
        let own = self.work.payload().filter(|payload| payload.uid == Uid::of(object));
        own.map(|payload| payload.sentinels.clone()).unwrap_or_default()
    }

    /// Coalesced work reports the first of `marks` that is owed. An event reports its own cause, whatever debt it took
    /// over, and `retry` if that is all that it is owed for.
    #[inline]
    fn cause(&self, marks: Marks) -> Cause {
        let own = self.work.payload().map(|payload| payload.cause);
        match own {
            Some(own) if self.is_event() => {
                let owed_as_such = own != Cause::Update && marks.has(own);
                if Marks(self.work.marks()).has(Cause::Retry) && !owed_as_such {
                    Cause::Retry
                } else {
                    own
                }
            }
            _ => marks.first_owed().or(own).unwrap_or(Cause::Update),
        }
    }

    /// Whether anything but a delete asked for this coalescing item.
    #[inline]
    fn is_for(&self, live: &Object) -> bool {
        !self.marks.has(Cause::Delete)
            || self.marks.without(Cause::Delete).without(Cause::Retry).is_owed()
            || self.work.payload().is_some_and(|payload| payload.uid == Uid::of(live))
    }
}

impl Engine {
    /// Takes charge of an item that the queue has just handed out.
    #[inline]
    pub(crate) fn job(&self, work: Work) -> Job {
        self.relieve();
        Job { marks: Marks(work.marks()), attempts: work.attempts(), has_run: false, work }
    }

    /// The job's next run. Without one, the job is over and has had its outcome.
    #[inline]
    pub(crate) fn start(&self, mut job: Job) -> Option<Run<'_>> {
        let why = loop {
            if !self.owns(job.key()) {
                self.forget(job.key());
                self.graves.sweep(job.key(), GraveState::Coalescing);
                break Why::NotOwned;
            }
            let (object, gone) = match self.object_of(&job) {
                Ok(found) => found,
                Err(why) => break why,
            };
            let effective = self.boxes.of(&object);
            let sentinels = job.sentinels_for(&object);
            let passage = match gone {
                true => Passage::Open,
                false => {
                    let facts = self.facts(&object, &sentinels);
                    self.take_gate(&effective.reconcile_gate, &facts, &mut job.marks, true)
                }
            };
            let request = Request {
                cause: self.cause_of(&job, gone),
                target: effective.target.clone(),
                event_id: job.work.event_id(),
                attempts: job.attempts,
                watched: self.watched.clone(),
                object,
                gone,
                sentinels,
            };
            match passage {
                // A gate takes time, and a Lease runs out by the clock.
                Passage::Open if self.owns(job.key()) => {
                    if self.rules.replace_timers {
                        self.queue.cancel_timer((job.key(), self.gvk));
                    }
                    return Some(Run { job, request, effective });
                }
                Passage::Open | Passage::Stale => {}
                Passage::Shut(shut) => {
                    let masked = job.marks.would_pass() && !job.marks.is_owed() && {
                        let facts = self.facts(&request.object, &request.sentinels);
                        !effective.reconcile_gate.sentinels_pass(&facts)
                    };
                    if masked {
                        self.tally.bump(Extra::Masked);
                    }
                    self.report(request.subject(), Why::ReconcileGate { shut, masked });
                    self.finish(job);
                    return None;
                }
            }
        };
        if !job.has_run {
            let none = Sentinels::new();
            let sentinels = job.work.payload().map_or(&none, |payload| &payload.sentinels);
            let subject = Subject::event(job.key(), job.cause(job.marks), sentinels);
            self.report(
                Subject { event_id: job.work.event_id(), attempts: job.attempts, ..subject },
                why,
            );
        }
        self.finish(job);
        None
    }

    /// The object for the job's next run, and whether it is gone.
    #[inline]
    fn object_of(&self, job: &Job) -> Result<(Object, bool), Why<'static>> {
        let key = job.key();
        let nothing = if self.rules.reconcile_gone { Why::Covered } else { Why::Gone };
        if let Some(event) = job.work.payload().filter(|_| job.is_event()) {
            // The store first: an object is in its grave before the store loses it.
            let own = |live: &Object| event.cause != Cause::Delete && Uid::of(live) == event.uid;
            return match self.store.get(key).filter(own) {
                Some(live) => Ok((live, false)),
                None => self.graves.find(key, event.uid).map(|last| (last, true)).ok_or(nothing),
            };
        }
        // No first list brings a deleted object back, so even a shutdown runs these.
        if job.marks.has(Cause::Delete)
            && let Some(last) = self.graves.next_coalescing(key)
        {
            return Ok((last, true));
        }
        match self.store.get(key).filter(|live| job.is_for(live)) {
            Some(_) if self.is_stopping() => Err(Why::ShuttingDown),
            // It was replaced after this item was handed out. The next item has the delete, and then the create.
            Some(live) if self.graves.precede(&live) => Err(Why::Covered),
            Some(live) => Ok((live, false)),
            None => Err(nothing),
        }
    }

    #[inline]
    fn cause_of(&self, job: &Job, gone: bool) -> Cause {
        if job.is_event() {
            job.cause(job.marks)
        } else if !gone {
            job.cause(job.marks.without(Cause::Delete))
        } else if job.has_run || self.store.contains(job.key()) {
            // The item's create, if it has one, is another uid's.
            Cause::Delete
        } else {
            job.cause(job.marks)
        }
    }

    /// Ends a job that will not be retried.
    #[inline]
    pub(super) fn finish(&self, job: Job) {
        self.close(&job);
        job.work.done();
    }

    /// Lets go of what was kept for a job that is ending.
    #[inline]
    pub(super) fn close(&self, job: &Job) {
        self.pressure.stuck.clear(job.key());
        self.close_graves(job);
    }

    #[inline]
    fn close_graves(&self, job: &Job) {
        if self.graves.is_empty() {
            return;
        }
        let key = job.key();
        if let Some(event) = job.work.payload().filter(|event| event.cause == Cause::Delete) {
            self.graves.close(key, event.uid, GraveState::Event, false);
        }
        if self.graves.any(key, GraveState::Spent) && self.queue.state((key, self.gvk)).pending == 0
        {
            self.graves.sweep(key, GraveState::Spent);
        }
    }
}

impl Request {
    #[inline]
    pub(super) fn subject(&self) -> Subject<'_> {
        let Self { cause, event_id, attempts, ref sentinels, .. } = *self;
        Subject { key: self.key(), cause, sentinels, event_id, attempts }
    }
}
