//! Changes to the primary, and the runs that the pipeline asks for by itself.

use std::{collections::HashSet, sync::LazyLock};

use keyq::{Priority, Sentinels};

use super::{Enqueue, Origin};
use crate::{
    informer::{
        Change,
        object::{Json, Meta, Object, Path},
    },
    queue::{Arrival, Cause, Intake, Marks, Position, stable_hash},
};

impl Enqueue {
    /// Only a pipeline that resumes gives a `position`.
    #[inline]
    pub fn primary(&self, change: &Change, position: Option<Position<'_>>) -> Intake {
        let (object, cause) = match change {
            Change::Create { new, .. } => (new, Cause::Create),
            Change::Update { new, .. } => (new, Cause::Update),
            Change::Delete { last } => return self.deleted(last, position),
        };
        if let Err(why) = self.check_open(object.key()) {
            // Dropped unfinished, it leaves the event to the next holder.
            drop(position.map(Position::unfinished));
            return self.filter(object.key(), &Arrival::new(cause, Sentinels::new()), why);
        }
        let effective = self.boxes.of(object);
        let (mut arrival, old) = match change {
            Change::Update { old, new, initial } => {
                let mut arrival = Arrival::new(cause, effective.sentinels.compute(old, new));
                if !arrival.sentinels.is_empty()
                    && self.queue.settings().owes_new_finalizers
                    && gains_finalizer(old, new)
                {
                    arrival.marks |= Marks::of(Cause::Requeue);
                }
                // No worker frees a slot before the first list has ended.
                (Arrival { forced: *initial, replaces: self.has_sentinels, ..arrival }, Some(old))
            }
            Change::Create { initial: true, .. } => (in_bulk(cause, object), None),
            _ => (Arrival::new(cause, Sentinels::new()), None),
        };
        if let Some(position) = position {
            arrival.forced |= position.resumed;
            // The next holder's first reconcile does all that a coalescing item without sentinels would.
            if effective.event_aware || arrival.replaces {
                arrival.unfinished = Some(position.unfinished());
            }
        }
        self.admit(object, effective, arrival, Origin::Watch { old })
    }

    /// The last part of the name of an event of the primary.
    #[inline]
    pub(super) fn step(&self, object: &Object, cause: Cause) -> u64 {
        let selects = || self.source.label_selector().or(self.source.field_selector()).is_some();
        match object.resource_version() {
            "" => 0,
            _ if cause != Cause::Update && !selects() => 0,
            version => version.parse().unwrap_or_else(|_| stable_hash(0, version)),
        }
    }

    fn deleted(&self, last: &Object, position: Option<Position<'_>>) -> Intake {
        let event = self.boxes.of(last).event_aware;
        let arrival = Arrival {
            forced: true,
            event,
            step: self.step(last, Cause::Delete),
            unfinished: position.map(Position::unfinished),
            ..Arrival::new(Cause::Delete, Sentinels::new())
        };
        self.queue.forget(last.key());
        match self.check_open(last.key()).and_then(|()| self.namespaces.check(last)) {
            Ok(()) => self.queue.submit_delete(last, arrival),
            Err(why) => {
                self.queue.skip_delete(last);
                self.filter(last.key(), &arrival, why)
            }
        }
    }

    /// Queues a cached object as its first list would have.
    pub fn adopt(&self, key: &str, cause: Cause) {
        if let Some(object) = self.queue.store().get(key) {
            self.admit_cached(key, in_bulk(cause, &object));
        }
    }

    /// A resync is coalescing, goes past the enqueue gate, and is for this replica's own objects only.
    pub(super) fn resync(&self, key: &str) {
        let ours =
            |object: &Object| self.check_open(key).is_ok() && self.namespaces.check(object).is_ok();
        if let Some(object) = self.queue.store().get(key).filter(ours) {
            let arrival = Arrival { respects_backoff: true, ..in_bulk(Cause::Resync, &object) };
            self.queue.submit(&object, arrival);
        }
    }
}

/// One of many at once. It waits in the low lane, unless somebody is plainly waiting for it.
fn in_bulk(cause: Cause, object: &Object) -> Arrival {
    let lane = if object.is_deleting() || lags(object) { Priority::Normal } else { Priority::Low };
    Arrival { lane, forced: true, ..Arrival::new(cause, Sentinels::new()) }
}

/// kube's `finalizer` adds one and returns. It counts on this update for the run that does the work.
fn gains_finalizer(old: &Object, new: &Object) -> bool {
    let names = |object| Object::meta(object, Meta::Finalizers).into_iter().flat_map(Json::items);
    let text = |object| Object::meta(object, Meta::Finalizers).map(Json::raw);
    text(old) != text(new) && {
        let had: HashSet<_> = names(old).map(Json::raw).collect();
        names(new).any(|name| !had.contains(name.raw()))
    }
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
