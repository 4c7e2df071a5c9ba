//! Changes to the primary, and the runs that the pipeline asks for by itself.

use std::sync::LazyLock;

use keyq::Priority;

use super::{Arrival, Intake};
use crate::{
    Cause, Sentinels,
    engine::{Engine, GraveState, Subject, Uid},
    informer::Change,
    object::{Json, Meta, Object, Path},
};

impl Engine {
    #[inline]
    pub(crate) fn primary(&self, change: &Change) -> Intake {
        let (object, cause) = match change {
            Change::Create { new, .. } => (new, Cause::Create),
            Change::Update { new, .. } => (new, Cause::Update),
            Change::Delete { last } => return self.deleted(last),
        };
        if let Err(why) = self.check_open(object.key()) {
            self.report(Subject::event(object.key(), cause, &Sentinels::new()), why);
            return Intake::Taken;
        }
        let effective = self.boxes.of(object);
        let arrival = match change {
            Change::Update { old, new, initial } => Arrival {
                // No worker frees a slot before the first list has ended.
                forced: *initial,
                status_only_since: (!self.rules.any_event_ends_backoff).then_some(old),
                ..Arrival::new(cause, effective.sentinels.compute(old, new))
            },
            Change::Create { initial: true, .. } => in_bulk(cause, object),
            _ => Arrival::new(cause, Sentinels::new()),
        };
        self.admit(object, effective, arrival, false)
    }

    /// Keeps an object that the cache is about to lose, so that its events still find it.
    pub(crate) fn leaving(&self, last: &Object) {
        if self.rules.reconcile_gone {
            self.graves.bury(last, GraveState::Leaving);
        }
    }

    fn deleted(&self, last: &Object) -> Intake {
        let key = last.key();
        let mut arrival = Arrival { forced: true, ..Arrival::new(Cause::Delete, Sentinels::new()) };
        self.forget(key);
        if let Err(why) = self.check_open(key).and_then(|()| self.namespaces.check(last)) {
            // The events that a shutdown still runs need the object.
            let has_work = |state: keyq::KeyState| state.pending != 0 || state.running;
            if !(self.is_stopping() && has_work(self.queue.state((key, self.gvk)))) {
                self.graves.close(key, Uid::of(last), GraveState::Leaving, false);
            }
            self.report(arrival.subject(key), why);
            return Intake::Taken;
        }
        arrival.event = self.boxes.of(last).event_aware;
        if self.rules.reconcile_gone {
            let state = if arrival.event { GraveState::Event } else { GraveState::Coalescing };
            self.graves.bury(last, state);
        }
        if !arrival.event {
            // The next uid starts with no backoff. An event ahead in the queue keeps its own until it ends.
            self.queue.forget((key, self.gvk));
        }
        self.submit(last, arrival)
    }

    /// Queues a cached object as its first list would have.
    pub(crate) fn adopt(&self, key: &str, cause: Cause) {
        if let Some(object) = self.store.get(key) {
            self.admit_cached(key, in_bulk(cause, &object));
        }
    }

    /// A resync or a catch-up: coalescing, past the enqueue gate, and for this replica's own objects only.
    pub(crate) fn revisit(&self, key: &str, cause: Cause, respects_backoff: bool) {
        let ours =
            |object: &Object| self.check_open(key).is_ok() && self.namespaces.check(object).is_ok();
        let Some(object) = self.store.get(key).filter(ours) else { return };
        let arrival = Arrival { respects_backoff, ..in_bulk(cause, &object) };
        let lane = if cause == Cause::Resync { arrival.lane } else { Priority::Low };
        self.submit(&object, Arrival { lane, ..arrival });
    }
}

/// One of many at once. It waits in the low lane, unless somebody is plainly waiting for it.
fn in_bulk(cause: Cause, object: &Object) -> Arrival<'static> {
    let lane = if object.is_deleting() || lags(object) { Priority::Normal } else { Priority::Low };
    Arrival { lane, forced: true, ..Arrival::new(cause, Sentinels::new()) }
}

fn lags(object: &Object) -> bool {
    static OBSERVED: LazyLock<Path> =
        LazyLock::new(|| Path::from_segments(["status", "observedGeneration"]));
    let observed = || object.get(&OBSERVED)?.as_i64();
    object.generation().is_some_and(|generation| observed().is_some_and(|seen| seen < generation))
}

/// Such an update must leave a backoff alone: a reconciler that reports its failure in the status would otherwise
/// retry itself at once, for ever. Asking first whether there is a backoff would race with the failure.
///
/// A server writes an unchanged value the same way each time, so comparing the text is enough.
#[inline]
pub(super) fn only_status_differs(old: &Object, new: &Object) -> bool {
    use Meta::*;
    let same = |field| old.meta(field).map(Json::raw) == new.meta(field).map(Json::raw);
    [Labels, Annotations, Finalizers, OwnerReferences, DeletionTimestamp].into_iter().all(same)
        && (new.meta(Generation).is_some() && same(Generation) || same_body(old, new))
}

/// For kinds that have no generation, or whose status moves it.
fn same_body(old: &Object, new: &Object) -> bool {
    static SPEC: LazyLock<Path> = LazyLock::new(|| Path::from_segments(["spec"]));
    let body = |object| {
        Object::root(object)
            .entries()
            // A list and a watch put the type's names in different places.
            .filter(|(key, _)| !matches!(&**key, "status" | "metadata" | "apiVersion" | "kind"))
            .map(|(key, value)| (key, value.raw()))
    };
    old.get(&SPEC).map(Json::raw) == new.get(&SPEC).map(Json::raw) && body(old).eq(body(new))
}
