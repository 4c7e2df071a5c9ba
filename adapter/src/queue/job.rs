//! The way out: from an item to the runs that it stands for. Nothing past this file asks what identity an item has.

use std::sync::{Arc, Weak};

use keyq::Sentinels;

use super::{
    Cause, End, EventName, Marks, Passage, Queue, Subject, Work,
    item::{Payload, Uid},
    progress::Unfinished,
    tombstones::State,
};
use crate::{gate::Gate, informer::object::Object};

/// An item that a worker holds. A batch of events is one run for each uid. Coalesced work is one for each deleted uid, then one for the live
/// object. If it is dropped while it [is open](Self::is_open), it goes back to the queue as owed work.
pub(crate) struct Job<'a> {
    pub(super) queue: &'a Queue,
    /// Until its verdict.
    pub(super) work: Option<Work>,
    /// What a coalescing item is owed for. An event has its own marks.
    pub(super) marks: Marks,
    pub(super) attempts: u32,
    /// Whether it has had an outcome already.
    pub(super) has_run: bool,
    /// How many of its [events](Self::events) the current run is for.
    pub(super) in_run: usize,
}

/// A run that has passed the reconcile gate.
#[derive(Clone, Debug)]
pub(crate) struct Due {
    pub object: Object,
    pub gone: bool,
    pub attempts: u32,
    pub first: Event,
    /// All of them, if there are several.
    batch: Option<Arc<[Event]>>,
}

impl Due {
    #[inline]
    pub fn events(&self) -> &[Event] {
        self.batch.as_deref().unwrap_or(std::slice::from_ref(&self.first))
    }
}

/// One of the events that a run is for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// Its own number, which a retry keeps, or 0 for coalescing work.
    pub event_id: u64,
    /// Its name in every process. Coalescing work and a [trigger](crate::Pipeline::trigger) have none.
    pub name: Option<EventName>,
    /// Why it runs.
    pub cause: Cause,
    /// Its own sentinels.
    pub sentinels: Sentinels,
    /// Weak, so that a request that is kept after its run holds no mark back.
    pub(crate) unfinished: Option<Weak<Unfinished>>,
}

impl Event {
    #[inline]
    pub(crate) fn subject<'a>(&'a self, key: &'a str, attempts: u32) -> Subject<'a> {
        let Self { event_id, name, cause, ref sentinels, .. } = *self;
        Subject { key, cause, sentinels, event_id, name, attempts }
    }
}

/// What became of one look at a job.
enum Look {
    Due(Due),
    Again,
    Over,
}

impl<'a> Job<'a> {
    #[inline]
    pub(super) fn new(queue: &'a Queue, work: Work) -> Self {
        let (marks, attempts) = (Marks(work.marks()), work.attempts());
        let job = Self { queue, work: Some(work), marks, attempts, has_run: false, in_run: 0 };
        queue.relieve();
        job
    }

    /// Whether it may have another run.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.work.is_some()
    }

    #[inline]
    pub(super) fn work(&self) -> &Work {
        self.work.as_ref().expect("only an open job is used")
    }

    #[inline]
    pub fn key(&self) -> &str {
        self.work().key().key()
    }

    /// Its events that have had no outcome, with their EventIDs.
    #[inline]
    pub(super) fn events(&self) -> impl Iterator<Item = (u64, &Payload)> {
        let items = self.work().items();
        items.filter_map(|(id, event)| Some((id, event.filter(|it| id != 0 && !it.has_ended())?)))
    }

    #[inline]
    pub(super) fn is_coalescing(&self) -> bool {
        self.work().event_id() == 0
    }

    /// Its next run, through the gate that `gate_of` gives for the object. Without one, the job is over and has had
    /// its outcome.
    #[inline]
    pub fn next<'g>(&mut self, gate_of: impl Fn(&Object) -> &'g Gate) -> Option<Due> {
        let queue = self.queue;
        self.gather();
        loop {
            let owned = queue.owns(self.key());
            if !owned {
                queue.forget(self.key());
                queue.tombstones.sweep(self.key(), State::Coalescing);
            }
            let look = match self.is_coalescing() {
                true => self.next_coalesced(owned, &gate_of),
                false => self.next_events(owned, &gate_of),
            };
            match look {
                // A gate takes time, and a Lease runs out by the clock.
                Look::Due(due) if queue.owns(self.key()) => {
                    if queue.settings.runs_replace_timers {
                        queue.core.cancel_timer((self.key(), queue.gvk));
                    }
                    self.in_run = due.events().len();
                    return Some(due);
                }
                Look::Due(_) | Look::Again => {}
                Look::Over => break,
            }
        }
        self.finish(Work::done);
        None
    }

    /// Takes the events that stand behind its own into the job, before its first run.
    #[inline]
    fn gather(&mut self) {
        if let Some(most) =
            self.queue.settings.batch.filter(|_| !self.has_run && !self.is_coalescing())
            && self.work.as_mut().is_some_and(|work| work.gather(most - 1) > 0)
        {
            self.queue.depth.stalled.update(self.key(), |_, _| None);
            self.queue.relieve();
        }
    }

    /// The first events that are for one state of one uid, each through the gate on its own.
    #[inline]
    fn next_events<'g>(&self, owned: bool, gate_of: impl Fn(&Object) -> &'g Gate) -> Look {
        let Some((head_id, head)) = self.events().next() else { return Look::Over };
        let describe = |event_id, own: &Payload| Event {
            event_id,
            name: own.name(),
            cause: own.cause_as_event(),
            sentinels: own.sentinels.clone(),
            unfinished: own.unfinished(),
        };
        let owned = owned && !head.is_handed_over();
        let end = |event: Event, own: &Payload, end| {
            if owned {
                own.finish();
            }
            self.end_event(own);
            (self.queue.report)(event.subject(self.key(), self.attempts), end);
        };
        let (object, gone) =
            match if owned { self.object_of_event(head) } else { Err(End::NotOwned) } {
                Ok(found) => found,
                Err(why) => {
                    end(describe(head_id, head), head, why);
                    return Look::Again;
                }
            };
        let (gate, mut first, mut more) = (gate_of(&object), None, Vec::new());
        // A uid can leave a watch's selection and come back, so its delete parts two runs.
        let belongs = |own: &Payload| own.uid == head.uid && (gone || own.cause != Cause::Delete);
        for (event_id, own) in self.events().take_while(|(_, own)| belongs(own)) {
            let (event, mut marks) = (describe(event_id, own), own.marks());
            let passage = self.pass(gate, (&object, gone), &event.sentinels, &mut marks);
            own.mark(marks);
            match passage {
                Passage::Open if first.is_none() => first = Some(event),
                Passage::Open => more.push(event),
                Passage::Shut(shut) => end(event, own, End::Gated { shut, masked: false }),
                Passage::Stale => return Look::Again,
            }
            if own.cause == Cause::Delete {
                break;
            }
        }
        let Some(first) = first else { return Look::Again };
        let batch = (!more.is_empty()).then(|| [first.clone()].into_iter().chain(more).collect());
        Look::Due(Due { object, gone, attempts: self.attempts, first, batch })
    }

    /// An event's object, and whether it is gone. The store comes first: an object has its tombstone before the store
    /// loses it.
    #[inline]
    fn object_of_event(&self, event: &Payload) -> Result<(Object, bool), End<'static>> {
        let own = |live: &Object| event.cause != Cause::Delete && Uid::of(live) == event.uid;
        let live = self.queue.store.get(self.key()).filter(own).map(|live| (live, false));
        let gone = || Some((self.queue.tombstones.find(self.key(), event.uid)?, true));
        live.or_else(gone).ok_or(self.nothing())
    }

    #[inline]
    fn next_coalesced<'g>(&mut self, owned: bool, gate_of: impl Fn(&Object) -> &'g Gate) -> Look {
        let (queue, attempts) = (self.queue, self.attempts);
        let (object, gone) =
            match if owned { self.object_of_coalesced() } else { Err(End::NotOwned) } {
                Ok(found) => found,
                Err(_) if self.has_run => return Look::Over,
                Err(end) => {
                    let sentinels =
                        self.work().payload().map(|it| it.sentinels.clone()).unwrap_or_default();
                    let (cause, unfinished) = (self.cause(self.marks), None);
                    let event = Event { event_id: 0, name: None, cause, sentinels, unfinished };
                    (queue.report)(event.subject(self.key(), attempts), end);
                    return Look::Over;
                }
            };
        // Sentinels belong to the uid whose change they describe.
        let own = self.work().payload().filter(|payload| payload.uid == Uid::of(&object));
        let sentinels = own.map(|payload| payload.sentinels.clone()).unwrap_or_default();
        let unfinished = own.and_then(Payload::unfinished);
        let (gate, mut marks) = (gate_of(&object), self.marks);
        let passage = self.pass(gate, (&object, gone), &sentinels, &mut marks);
        self.marks = marks;
        let cause = match gone {
            false => self.cause(marks.without(Cause::Delete)),
            // The item's create, if it has one, is another uid's.
            true if self.has_run || queue.store.contains(self.key()) => Cause::Delete,
            true => self.cause(marks),
        };
        let first = Event { event_id: 0, name: None, cause, sentinels, unfinished };
        match passage {
            Passage::Open => Look::Due(Due { object, gone, attempts, first, batch: None }),
            Passage::Stale => Look::Again,
            Passage::Shut(shut) => {
                self.work().payload().into_iter().for_each(Payload::finish);
                let masked = marks.would_pass()
                    && !marks.is_owed()
                    && !gate.sentinels_pass(&queue.evaluator.facts(&object, &first.sentinels));
                if masked {
                    queue.counts.masked.bump();
                }
                (queue.report)(first.subject(self.key(), attempts), End::Gated { shut, masked });
                Look::Over
            }
        }
    }

    #[inline]
    pub(super) fn object_of_coalesced(&self) -> Result<(Object, bool), End<'static>> {
        let (queue, deletes) = (self.queue, self.marks.has(Cause::Delete));
        // No first list brings a deleted object back, so even a shutdown runs these.
        if deletes && let Some(last) = queue.tombstones.oldest(self.key(), State::Coalescing) {
            return Ok((last, true));
        }
        let is_asked_for = |live: &Object| {
            !deletes
                || self.marks.without(Cause::Delete).without(Cause::Retry).is_owed()
                || self.work().payload().is_some_and(|payload| payload.uid == Uid::of(live))
        };
        match queue.store.get(self.key()).filter(is_asked_for) {
            Some(_) if queue.is_stopping() => Err(End::ShuttingDown),
            // It was replaced after this item was handed out. The next item has the delete, and then the create.
            Some(live) if queue.tombstones.precede(&live) => Err(End::Covered),
            Some(live) => Ok((live, false)),
            None => Err(self.nothing()),
        }
    }

    /// Coalesced work reports the first of `marks` that is owed.
    #[inline]
    fn cause(&self, marks: Marks) -> Cause {
        marks.first_owed().or(self.work().payload().map(|it| it.cause)).unwrap_or(Cause::Update)
    }

    #[inline]
    fn nothing(&self) -> End<'static> {
        if self.queue.settings.keep_gone { End::Covered } else { End::Gone }
    }

    #[inline]
    fn pass<'g>(
        &self,
        gate: &'g Gate,
        (object, gone): (&Object, bool),
        sentinels: &Sentinels,
        marks: &mut Marks,
    ) -> Passage<'g> {
        let facts = self.queue.evaluator.facts(object, sentinels);
        if gone { Passage::Open } else { self.queue.take_gate(gate, &facts, marks, true) }
    }
}
