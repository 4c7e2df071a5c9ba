//! Open watches, and their lag.

use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use serde_json::{Value, json};

use super::call::Reply;
use super::select::Selection;
use super::{Call, Refusal, Server, shaped};
use crate::sim::world::Change;

/// Clients ask for longer, and at random. Ending each watch before that keeps a run repeatable.
const LONGEST: u64 = 90;

pub(super) struct Watch {
    selection: Selection,
    metadata_only: bool,
    /// The version up to which it has been told.
    version: usize,
    lines: UnboundedSender<String>,
}

fn line(verb: &str, object: Value) -> String {
    format!("{}\n", json!({"type": verb, "object": object}))
}

impl Watch {
    /// An object that enters or leaves the selection is added or deleted, as far as this watch knows.
    fn event(&self, Change { place, old, object, gone }: &Change) -> Option<String> {
        let before = old.as_ref().filter(|old| self.selection.takes(place, old));
        let (verb, mut shown) = match (before, !gone && self.selection.takes(place, object)) {
            (None, false) => return None,
            (None, true) => ("ADDED", object.clone()),
            (Some(_), true) => ("MODIFIED", object.clone()),
            (Some(old), false) => ("DELETED", old.clone()),
        };
        shown["metadata"]["resourceVersion"] = object["metadata"]["resourceVersion"].clone();
        Some(line(verb, shaped(&shown, self.metadata_only)))
    }
}

impl Server {
    pub(super) fn watch(&mut self, selection: Selection, call: &Call) -> Result<Reply, Refusal> {
        let ((lines, body), metadata_only, now) =
            (unbounded(), call.wants_metadata(), self.world.version());
        let number = |name| {
            call.parameter(name).and_then(|text| text.parse::<u64>().ok()).filter(|&n| n > 0)
        };
        let streams_list = call.parameter("sendInitialEvents").is_some();
        let from = number("resourceVersion").filter(|_| !streams_list);
        for object in self.selected(&selection).filter(|_| from.is_none()) {
            _ = lines.unbounded_send(line("ADDED", shaped(object, metadata_only)));
        }
        if streams_list {
            let annotations = json!({"k8s.io/initial-events-end": "true"});
            let metadata = json!({"resourceVersion": now.to_string(), "annotations": annotations});
            let object = json!({"apiVersion": selection.collection.api_version, "kind": "", "metadata": metadata});
            _ = lines.unbounded_send(line("BOOKMARK", object));
        }
        self.watches.push(Watch {
            selection,
            metadata_only,
            version: from.map_or(now, |from| from as usize),
            lines,
        });
        let lasts = Duration::from_secs(number("timeoutSeconds").unwrap_or(LONGEST).min(LONGEST));
        Ok(Reply::Lines(body.take_until(tokio::time::sleep(lasts)).boxed()))
    }

    /// What a watch is owed goes in one chunk, so that its client sees a burst.
    pub(super) fn feed_watches(&mut self) {
        self.watches.retain(|watch| !watch.lines.is_closed());
        let primary = &self.kinds[0];
        for watch in &mut self.watches {
            let kind = &watch.selection.collection;
            let is_primary =
                (&kind.api_version, &kind.plural) == (&primary.api_version, &primary.plural);
            let until = self.lag[usize::from(is_primary)].unwrap_or(self.world.version());
            let owed = self.world.changes.get(watch.version - 1..until - 1).unwrap_or_default();
            let chunk: String = owed.iter().filter_map(|change| watch.event(change)).collect();
            watch.version += owed.len();
            if !chunk.is_empty() {
                _ = watch.lines.unbounded_send(chunk);
            }
        }
    }

    pub(in crate::sim) fn lag(&mut self, primary: bool) {
        self.lag[usize::from(primary)].get_or_insert(self.world.version());
    }

    /// Ends any lag, and says whether there was one.
    pub(in crate::sim) fn catch_up(&mut self) -> bool {
        std::mem::take(&mut self.lag) != [None; 2]
    }

    pub(in crate::sim) fn expire_watches(&mut self) {
        let expired = Refusal::new(410, "Expired", "too old resource version").status();
        for watch in self.watches.drain(..) {
            _ = watch.lines.unbounded_send(line("ERROR", expired.clone()));
        }
    }
}
