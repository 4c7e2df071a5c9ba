//! The counts at the end of a replay.

use std::collections::BTreeMap;
use std::fmt;

use keyq_kube::OutcomeKind;

use super::Record;
use crate::text::{Escaped, counted, excerpt};

/// A recording can name any number of kinds, so only this many are remembered.
const KINDS_NAMED: usize = 8;

/// How many events a replay read, and what came of them. It prints as `keyq replay`'s summary.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(super) events: u64,
    pub(super) bookmarks: u64,
    pub(super) watch_errors: u64,
    /// Watched, but a repeat of the cached version.
    pub(super) repeats: u64,
    /// Watched, but passed over by the watch's own terms, or leading to no key.
    pub(super) keyless: u64,
    pub(super) undecodable: u64,
    pub(super) unevaluated: u64,
    pub(super) masked: u64,
    emitted: u64,
    unwatched: u64,
    unwatched_kinds: Vec<String>,
    /// In file order.
    controllers: Vec<(String, BTreeMap<&'static str, u64>)>,
}

impl Summary {
    /// The events read, bookmarks and watch errors aside.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// How many outcomes of this kind there were, over all controllers.
    pub fn outcomes(&self, kind: OutcomeKind) -> u64 {
        self.controllers.iter().filter_map(|(_, counts)| counts.get(kind.as_str())).sum()
    }

    pub(super) fn add_controller(&mut self, name: &str) {
        self.controllers.push((name.to_owned(), BTreeMap::new()));
    }

    pub(super) fn count(&mut self, controller: usize, record: &Record) {
        *self.controllers[controller].1.entry(record.outcome.as_str()).or_default() += 1;
        self.emitted += record.emits.len() as u64;
    }

    pub(super) fn count_unwatched(&mut self, api_version: &str, kind: &str) {
        self.unwatched += 1;
        let name = excerpt(&format!("{api_version} {kind}"));
        if self.unwatched_kinds.len() < KINDS_NAMED && !self.unwatched_kinds.contains(&name) {
            self.unwatched_kinds.push(name);
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} read", counted(self.events, "event"))?;
        for (count, what) in [(self.bookmarks, "bookmark"), (self.watch_errors, "watch error")] {
            if count > 0 {
                write!(f, ", {} skipped", counted(count, what))?;
            }
        }
        for (name, counts) in &self.controllers {
            // What got furthest comes first.
            let kinds = OutcomeKind::ALL.iter().rev().map(|kind| kind.as_str());
            let parts: Vec<_> =
                kinds.filter_map(|kind| Some(format!("{} {kind}", counts.get(kind)?))).collect();
            let parts = if parts.is_empty() { "no outcomes".into() } else { parts.join(", ") };
            write!(f, "\n  {}: {parts}", Escaped(name))?;
        }
        let unwatched = format!("not watched ({})", Escaped(&self.unwatched_kinds.join(", ")));
        let rest = [
            (self.emitted, "Event", "would be emitted"),
            (self.unwatched, "event", &*unwatched),
            (self.keyless, "event", "led to no key"),
            (self.repeats, "event", "repeated what was already cached"),
            (self.undecodable, "event", "could not be decoded"),
            (self.unevaluated, "condition", "failed to evaluate"),
            (self.masked, "change", "hidden from a reconcileGate by a later update"),
        ];
        for (count, noun, what) in rest.into_iter().filter(|(count, ..)| *count > 0) {
            write!(f, "\n  {} {what}", counted(count, noun))?;
        }
        Ok(())
    }
}
