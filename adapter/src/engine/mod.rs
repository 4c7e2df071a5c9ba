//! The state that one controller's watches and workers share.

mod arrival;
mod graves;
mod health;
mod item;
mod ledger;
mod namespaces;
mod ownership;
mod pressure;
mod secondary;
mod stuck;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst, fence},
    },
    time::{Duration, SystemTime},
};

pub(crate) use arrival::Arrival;
pub(crate) use graves::{Graves, State as GraveState};
pub(crate) use health::Health;
pub(crate) use item::{Marks, Payload, Queue, Uid, Work};
pub(crate) use ledger::Ledger;
pub(crate) use namespaces::Namespaces;
pub use ownership::Ownership;
pub(crate) use pressure::{Lost, Pressure};
pub(crate) use secondary::Secondary;
pub(crate) use stuck::FAILURES as STUCK_AFTER;

use crate::{
    BoxError, Cause, Condition, Facts, Gate, Outcome, Reason, Sentinels,
    gate::{Described, Reading, Shut},
    guard::guarded,
    informer::{Source, Store},
    object::Object,
    outcome::{Extra, Tally, Why},
    target::{Boxes, EffectiveBox},
};

pub(crate) type Observer = dyn Fn(&Outcome<'_>) + Send + Sync;

/// All of it is synchronous. Its way in is in `enqueue`, and its way out in `workers`.
pub(crate) struct Engine {
    pub name: String,
    pub source: Source,
    pub store: Store,
    pub watched: Option<Arc<[Store]>>,
    pub secondaries: Vec<Secondary>,
    pub namespaces: Namespaces,
    pub boxes: Boxes,
    pub pressure: Pressure,
    pub rules: Rules,
    pub ownership: Option<Arc<dyn Ownership>>,
    pub observers: Vec<Box<Observer>>,

    pub queue: Queue,
    pub gvk: keyq::Gvk,
    /// Whether any event can have sentinels. If none can, coalescing items need no payload.
    pub has_sentinels: bool,

    /// Owed work that a gate shut out, left to each resource's next event.
    pub debts: Ledger<Marks>,
    pub graves: Graves,
    pub health: Health,
    pub tally: Tally,
    pub stopping: AtomicBool,
}

/// The builder's plain switches.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub reconcile_gone: bool,
    pub replace_timers: bool,
    /// Any event ends a backoff, even one that came during the failed run.
    pub any_event_ends_backoff: bool,
    pub max_attempts: u32,
    pub frozen_at: Option<SystemTime>,
}

/// The part of an outcome that says whose it is.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub key: &'a str,
    pub cause: Cause,
    pub sentinels: &'a Sentinels,
    pub event_id: u64,
    pub attempts: u32,
}

impl<'a> Subject<'a> {
    /// An event that has made no item.
    #[inline]
    pub fn event(key: &'a str, cause: Cause, sentinels: &'a Sentinels) -> Self {
        Self { key, cause, sentinels, event_id: 0, attempts: 0 }
    }
}

/// What a gate said.
pub(crate) enum Passage<'a> {
    Open,
    Shut(Shut<'a>),
    /// It was shut to owed work, but the object has changed since: ask again, with the cached one.
    Stale,
}

impl Engine {
    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(SeqCst)
    }

    #[inline]
    pub fn owns(&self, key: &str) -> bool {
        self.ownership
            .as_ref()
            .is_none_or(|ownership| guarded(|| ownership.owns(key)).unwrap_or(false))
    }

    #[inline]
    pub fn facts<'a>(&self, object: &'a Object, sentinels: &'a Sentinels) -> Facts<'a> {
        let facts = Facts::new(object, sentinels);
        match self.rules.frozen_at {
            Some(now) => facts.at(now),
            None => facts,
        }
    }

    /// Takes either of the primary's gates, under the owed-work rule.
    ///
    /// The resource's debt joins `marks`. If the gate is shut, they go back to the ledger. An update may have slipped
    /// past the ledger meanwhile, so work that read its object from the cache passes `cached` and is told if that is so.
    #[inline]
    pub fn take_gate<'a>(
        &self,
        gate: &'a Gate,
        facts: &Facts<'_>,
        marks: &mut Marks,
        cached: bool,
    ) -> Passage<'a> {
        let (object, key) = (facts.object(), facts.object().key());
        if gate.is_empty() && self.debts.is_empty() {
            return Passage::Open;
        }
        // Pairs with the fence in `leave_debt`: the watch sees the debt, or whoever left it sees the watch's new object.
        fence(SeqCst);
        *marks |= self.debts.take(key);
        if object.is_deleting() {
            return Passage::Open;
        }
        let errors =
            |condition: &dyn Condition, error| self.condition_failed(key, condition, error);
        let Err(shut) = gate.check(facts, Reading::gate(marks.is_owed(), &errors)) else {
            return Passage::Open;
        };
        if marks.is_owed() && !self.leave_debt(object, marks, cached) {
            return Passage::Stale;
        }
        Passage::Shut(shut)
    }

    /// Leaves what `marks` owe to the object's next event. If it is `cached`, that event may have passed already:
    /// then the debt is back in `marks`, and this is false.
    pub fn leave_debt(&self, object: &Object, marks: &mut Marks, cached: bool) -> bool {
        // Each of a stream's events is owed by itself, and none says that a debt has died with its object.
        if self.store.is_foreign() {
            return true;
        }
        let key = object.key();
        self.debts.edit(key, |debt| *debt |= marks.owed());
        fence(SeqCst);
        let same = |now: Object| std::ptr::eq(now.as_json(), object.as_json());
        let left = !cached || self.store.get(key).is_some_and(same);
        if !left {
            *marks |= self.debts.take(key);
        }
        left
    }

    #[cold]
    pub fn condition_failed(&self, key: &str, condition: &dyn Condition, error: BoxError) {
        self.tally.bump(Extra::ConditionError);
        let (controller, condition) = (&self.name, Described(condition));
        tracing::warn!(controller, key, %condition, %error, "a condition failed to evaluate");
    }

    /// Drops what is remembered of a resource that is gone, or is another replica's.
    pub fn forget(&self, key: &str) {
        self.debts.take(key);
        self.health.retain(|failing| failing != key);
        self.pressure.cancel_catch_up(key);
        self.queue.cancel_timer((key, self.gvk));
    }

    pub fn any_box(&self, test: impl Fn(&EffectiveBox) -> bool) -> bool {
        self.boxes.all().iter().any(test)
    }

    #[inline]
    pub fn report(&self, subject: Subject<'_>, why: Why<'_>) {
        self.report_run(subject, why, None, false);
    }

    #[inline]
    pub fn report_run(
        &self,
        subject: Subject<'_>,
        why: Why<'_>,
        duration: Option<Duration>,
        requeued: bool,
    ) {
        let (stage, kind) = why.place();
        self.tally.outcome(stage, kind);
        for observer in &self.observers {
            let Subject { key, cause, sentinels, event_id, attempts } = subject;
            let (controller, reason) = (&*self.name, Reason(why));
            let outcome = Outcome {
                kind,
                stage,
                controller,
                key,
                event_id,
                cause,
                sentinels,
                reason,
                duration,
                attempts,
                requeued,
            };
            if let Err(panic) = guarded(|| observer(&outcome)) {
                tracing::error!(controller, %panic, "an observer of outcomes failed");
            }
        }
    }
}
