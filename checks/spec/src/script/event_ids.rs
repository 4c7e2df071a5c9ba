//! The EventIDs of `add_events`, which tells its caller none.
//!
//! The model knows all such events as [`UNTOLD`], and tells them apart by their payloads. Their real
//! EventIDs are checked here, wherever an answer shows one (guarantee 2).

use std::collections::{BTreeMap, BTreeSet};

use keyq::Added;

use super::{Answer, Batch, Op, Payload};

pub const UNTOLD: u64 = u64::MAX;

#[derive(Default)]
pub struct EventIds {
    /// Whether one thread makes all adds, so that EventIDs rise from call to call as payloads do.
    one_producer: bool,
    told: BTreeSet<u64>,
    by_payload: BTreeMap<Payload, u64>,
}

impl EventIds {
    pub fn of_one_producer() -> Self {
        Self { one_producer: true, ..Self::default() }
    }

    /// Notes the EventID that a single add was told.
    pub fn note(&mut self, op: Op, answer: &Answer) {
        if let Answer::Added(Added::Queued { event_id: id @ 1.. }, _) = *answer {
            self.told.insert(id);
            if let Op::Add(add) = op {
                self.by_payload.extend(add.payload.map(|payload| (payload, id)));
            }
        }
    }

    /// Checks every EventID in `answer` that no single add was told, and makes it [`UNTOLD`].
    pub fn hide(&mut self, op: Op, answer: &mut Answer) -> Result<(), String> {
        match (op, answer) {
            (_, Answer::Work(run)) => self.see(&mut run.event_id, run.payload),
            (_, Answer::Gathered(_, items, _)) => {
                items.iter_mut().try_for_each(|(id, payload)| self.see(id, *payload))
            }
            (_, Answer::Leftovers(items)) => {
                items.iter_mut().try_for_each(|(_, id, payload)| self.see(id, *payload))
            }
            (_, Answer::Dump(items)) => {
                items.iter_mut().try_for_each(|item| self.see(&mut item.event_id, None))
            }
            (Op::PayloadOf(_, mut id), Answer::Payload(payload)) => {
                self.see(&mut id, *payload)?;
                payload.take_if(|_| id == UNTOLD);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn see(&mut self, seen: &mut u64, payload: Option<Payload>) -> Result<(), String> {
        if *seen == 0 || self.told.contains(seen) {
            return Ok(());
        }
        let id = std::mem::replace(seen, UNTOLD);
        let Some(payload) = payload else { return Ok(()) };
        let clashes = |&(&other, &other_id): &(&Payload, &u64)| {
            let ordered = self.one_producer || other / Batch::PAYLOADS == payload / Batch::PAYLOADS;
            if ordered { other.cmp(&payload) != other_id.cmp(&id) } else { other_id == id }
        };
        if let Some((other, other_id)) = self.by_payload.iter().find(clashes) {
            return Err(format!("payload {payload} has EventID {id}, and {other} has {other_id}"));
        }
        self.by_payload.insert(payload, id);
        Ok(())
    }
}
