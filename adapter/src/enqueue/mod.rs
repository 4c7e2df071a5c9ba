//! The second layer. It alone knows both where an event came from and the configuration, and so picks the identity.
//!
//! ```text
//! primary.rs ─┐
//!             ├─► namespace filter ─► effective box ─► enqueue gate ─► identity ─► queue
//! watched.rs ─┘   (this file)
//! ```

mod namespaces;
mod primary;
mod resync;
pub mod secondary;
pub mod sentinel;
mod settings;
pub mod target;
mod watched;

use std::sync::Arc;

use namespaces::Namespaces;
use target::{Boxes, EffectiveBox};
use watched::Secondary;
pub(crate) use {
    resync::resync,
    settings::{Checked, Settings},
};

use crate::{
    count::Count,
    gate::Shut,
    informer::{Source, object::Object},
    queue::{Arrival, Cause, Intake, Marks, Passage, Queue, Subject},
};

#[cfg(test)]
mod tests;

/// Why an event was kept out of the queue.
#[derive(Clone, Copy)]
pub(crate) enum Filter<'a> {
    WatchGate { kind: &'a str, watched: &'a str, shut: Shut<'a> },
    NamespaceRestricted(&'a str),
    NamespaceNotAllowed(&'a str),
    NotOwned,
    NoPrimary,
    Gate(Shut<'a>),
    ShuttingDown,
}

type Report = dyn Fn(Subject<'_>, Filter<'_>) + Send + Sync;

/// Turns changes into items. All of it is synchronous, and runs on the watches' tasks.
pub(crate) struct Enqueue {
    pub source: Source,
    pub queue: Arc<Queue>,
    /// Whether any event can have sentinels. If none can, coalescing items need no payload.
    pub has_sentinels: bool,
    /// Secondary changes that led to no event.
    pub ignored: Count,
    namespaces: Namespaces,
    boxes: Arc<Boxes>,
    secondaries: Vec<Secondary>,
    report: Box<Report>,
}

/// Where an event's primary came from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// Its own watch, with the version before an update.
    Watch { old: Option<&'a Object> },
    /// The cache, in which its watch may replace it at any moment.
    Cache,
}

impl Enqueue {
    pub fn new(
        source: Source,
        checked: Checked,
        queue: Arc<Queue>,
        report: impl Fn(Subject<'_>, Filter<'_>) + Send + Sync + 'static,
    ) -> Self {
        let Checked { namespaces, boxes, secondaries } = checked;
        let has_sentinels = boxes.all().iter().any(|one| !one.sentinels.is_empty())
            || secondaries.iter().any(|one| !one.sentinels.is_empty());
        let (ignored, report) = (Count::default(), Box::new(report));
        Self { source, queue, has_sentinels, ignored, namespaces, boxes, secondaries, report }
    }

    /// Whether this replica takes work for the key now.
    #[inline]
    fn check_open(&self, key: &str) -> Result<(), Filter<'static>> {
        if self.queue.is_stopping() {
            Err(Filter::ShuttingDown)
        } else if self.queue.owns(key) {
            Ok(())
        } else {
            Err(Filter::NotOwned)
        }
    }

    /// The common path of creates, updates and secondary events.
    #[inline]
    fn admit(
        &self,
        primary: &Object,
        effective: &EffectiveBox,
        mut arrival: Arrival,
        origin: Origin<'_>,
    ) -> Intake {
        let key = primary.key();
        if let Err(why) = self.namespaces.check(primary) {
            return self.filter(key, &arrival, why);
        }
        let facts = self.queue.evaluator().facts(primary, &arrival.sentinels);
        let cached = matches!(origin, Origin::Cache);
        match self.queue.take_gate(&effective.enqueue_gate, &facts, &mut arrival.marks, cached) {
            Passage::Open => {}
            Passage::Shut(shut) => return self.filter(key, &arrival, Filter::Gate(shut)),
            Passage::Stale => return self.admit_cached(key, arrival),
        }
        if effective.can_mask
            && !arrival.marks.is_owed()
            && effective.reconcile_gate.sentinels_pass(&facts)
        {
            arrival.marks |= Marks::WOULD_PASS;
        }
        if let Origin::Watch { old: Some(old) } = origin {
            arrival.respects_backoff = !self.queue.settings().any_event_ends_backoff
                && primary::only_status_differs(old, primary);
        }
        arrival.event = effective.event_aware && !arrival.changeless;
        if arrival.event && arrival.cause != Cause::Watch {
            arrival.step = self.step(primary, arrival.cause);
        }
        arrival.forced |= primary.is_deleting();
        self.queue.submit(primary, arrival)
    }

    /// The common path, for an event that knows only its primary's key.
    fn admit_cached(&self, key: &str, arrival: Arrival) -> Intake {
        let cached = || self.queue.store().get(key).ok_or(Filter::NoPrimary);
        match self.check_open(key).and_then(|()| cached()) {
            Ok(primary) => self.admit(&primary, self.boxes.of(&primary), arrival, Origin::Cache),
            Err(why) => self.filter(key, &arrival, why),
        }
    }

    #[inline]
    fn filter(&self, key: &str, arrival: &Arrival, why: Filter<'_>) -> Intake {
        (self.report)(arrival.subject(key), why);
        Intake::Taken
    }
}
