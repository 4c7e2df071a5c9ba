//! Changes to watched objects, on their way to the common path.

use std::sync::Mutex;

use keyq::{Priority, Sentinels};

use super::{
    Enqueue, Filter,
    secondary::{Keys, Watch},
    sentinel::{Builtin, Sentinel, SentinelSet},
    target::Boxes,
};
use crate::{
    error::BuildError,
    guard::lock,
    informer::Change,
    queue::{Arrival, Cause, Intake, stable_hash},
};

/// A [`Watch`] with the sentinels that its gate names.
pub(crate) struct Secondary {
    pub watch: Watch,
    pub sentinels: SentinelSet,
    /// Only this watch's task takes it.
    keys: Mutex<Keys>,
}

impl Secondary {
    pub(super) fn new(watch: Watch, boxes: &Boxes) -> Result<Self, BuildError> {
        let mut named = Vec::<Sentinel>::new();
        for name in watch.gate.mentioned() {
            if named.iter().all(|earlier| earlier.name() != name) {
                let declared = boxes.all().iter().find_map(|one| one.sentinels.get(name)).cloned();
                let found = declared.or_else(|| Builtin::from_name(name).map(Into::into));
                named.push(found.ok_or_else(|| BuildError::undeclared(name))?);
            }
        }
        Ok(Self { watch, sentinels: SentinelSet::new(named)?, keys: Mutex::default() })
    }
}

impl Enqueue {
    /// The number of secondary watches.
    pub fn watches(&self) -> usize {
        self.secondaries.len()
    }

    pub fn secondary(&self, index: usize, change: &Change) -> Intake {
        // Nothing runs before every list is in, and then every primary does: a listed object is no news.
        // A store that somebody else keeps, though, need not tell of every primary.
        let news = !change.is_initial() || self.queue.store().is_foreign();
        let is_news = |watch: &Watch| news || watch.lists_are_news;
        let intake = match self.secondaries.get(index) {
            Some(secondary) if is_news(&secondary.watch) && secondary.watch.wants(change) => {
                let mut keys = std::mem::take(&mut *lock(&secondary.keys));
                keys.resolve(&secondary.watch, change, &self.source, self.queue.store());
                let intake = self.fan_out(index, change, &keys);
                *lock(&secondary.keys) = keys;
                intake
            }
            _ => Intake::Ignored,
        };
        if intake == Intake::Ignored {
            self.ignored.bump();
        }
        intake
    }

    /// A secondary event without sentinels, from outside any watch.
    pub fn trigger(&self, key: &str) -> Intake {
        self.admit_cached(key, Arrival::new(Cause::Watch, Sentinels::new()))
    }

    fn fan_out(&self, index: usize, change: &Change, keys: &Keys) -> Intake {
        let secondary = &self.secondaries[index];
        if keys.iter().next().is_none() {
            return Intake::Ignored;
        }
        let (watched, deleted) = (change.object(), matches!(change, Change::Delete { .. }));
        let sentinels = match change {
            Change::Update { old, new, .. } => secondary.sentinels.compute(old, new),
            _ => Sentinels::new(),
        };
        let gate = if deleted || watched.is_deleting() {
            Ok(())
        } else {
            let evaluator = self.queue.evaluator();
            let facts = evaluator.facts(watched, &sentinels);
            secondary.watch.gate.check(&facts, evaluator.reading(sentinels.is_empty()))
        };
        let (mut intake, listed) = (Intake::Taken, change.is_initial());
        let mut own = Arrival::new(Cause::Watch, sentinels);
        if self.queue.settings().has_events {
            let parts = [watched.uid(), if deleted { "" } else { watched.resource_version() }];
            own.step = parts.into_iter().fold(index as u64, stable_hash);
        }
        // After the marks are set: what is carried is no sentinel, so the work stays owed.
        if gate.is_ok() {
            secondary.watch.load(watched, deleted, &mut own.sentinels);
        }
        for key in keys.iter() {
            let arrival = Arrival {
                sentinels: own.sentinels.clone(),
                unfinished: None,
                lane: if listed { Priority::Low } else { Priority::Normal },
                forced: deleted || listed,
                changeless: listed,
                ..own
            };
            if let Err(shut) = gate {
                let (kind, watched) = (secondary.watch.source.kind_name(), watched.key());
                self.filter(key, &arrival, Filter::WatchGate { kind, watched, shut });
            } else if self.admit_cached(key, arrival) == Intake::Paused {
                intake = Intake::Paused;
            }
        }
        intake
    }
}
