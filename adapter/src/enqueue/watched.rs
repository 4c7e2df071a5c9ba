//! Changes to watched objects, on their way to the common path.

use keyq::Priority;

use super::Intake;
use crate::{
    Cause, Condition, Sentinels,
    engine::{Arrival, Engine, Secondary},
    gate::Reading,
    guard::lock,
    informer::Change,
    outcome::{Extra, Why},
    secondary::Keys,
};

impl Engine {
    pub(crate) fn secondary(&self, index: usize, change: &Change) -> Intake {
        // Nothing runs before every list is in, and then every primary does: a listed object is no news.
        // A stream, though, need not yield every primary.
        let news = !change.is_initial() || self.store.is_foreign();
        let intake = match self.secondaries.get(index) {
            Some(secondary) if news && secondary.watch.wants(change) => {
                let mut keys = std::mem::take(&mut *lock(&secondary.keys));
                keys.resolve(&secondary.watch, change, &self.source, &self.store);
                let intake = self.fan_out(secondary, change, &keys);
                *lock(&secondary.keys) = keys;
                intake
            }
            _ => Intake::Ignored,
        };
        if intake == Intake::Ignored {
            self.tally.bump(Extra::Ignored);
        }
        intake
    }

    /// A secondary event without sentinels, from outside any watch.
    pub(crate) fn trigger(&self, key: &str) -> Intake {
        self.admit_cached(key, Arrival::new(Cause::Watch, Sentinels::new()))
    }

    fn fan_out(&self, secondary: &Secondary, change: &Change, keys: &Keys) -> Intake {
        if keys.iter().next().is_none() {
            return Intake::Ignored;
        }
        let (watched, deleted) = (change.object(), matches!(change, Change::Delete { .. }));
        let sentinels = match change {
            Change::Update { old, new, .. } => secondary.sentinels.compute(old, new),
            _ => Sentinels::new(),
        };
        let errors =
            |test: &dyn Condition, error| self.condition_failed(watched.key(), test, error);
        let gate = if deleted || watched.is_deleting() {
            Ok(())
        } else {
            let reading = Reading::gate(sentinels.is_empty(), &errors);
            secondary.watch.gate.check(&self.facts(watched, &sentinels), reading)
        };
        let (mut intake, listed) = (Intake::Taken, change.is_initial());
        for key in keys.iter() {
            let arrival = Arrival {
                lane: if listed { Priority::Low } else { Priority::Normal },
                forced: deleted || listed,
                changeless: listed,
                ..Arrival::new(Cause::Watch, sentinels.clone())
            };
            if let Err(shut) = gate {
                let (kind, watched) = (secondary.watch.source.kind_name(), watched.key());
                self.report(arrival.subject(key), Why::WatchGate { kind, watched, shut });
            } else if self.admit_cached(key, arrival) == Intake::Paused {
                intake = Intake::Paused;
            }
        }
        intake
    }
}
