//! The enqueue layer's settings, and their checks.

use std::sync::Arc;

use super::{
    Namespaces, Secondary,
    secondary::Watch,
    sentinel::SentinelSet,
    target::{Boxes, Target},
};
use crate::{
    error::BuildError,
    queue::{behaviour::Behaviour, stable_hash},
};

#[derive(Default)]
pub(crate) struct Settings {
    pub namespaces: Namespaces,
    pub base: Target,
    pub targets: Vec<(String, Target)>,
    pub watches: Vec<Watch>,
}

/// Settings in which every sentinel that a test names is declared.
pub(crate) struct Checked {
    pub(super) namespaces: Namespaces,
    pub boxes: Arc<Boxes>,
    pub secondaries: Vec<Secondary>,
}

impl Checked {
    /// Adds to a hash what decides which events there are, as far as it has names.
    pub fn fingerprint(&self, mut hash: u64) -> u64 {
        let Namespaces { allowed, restricted } = &self.namespaces;
        for globs in [allowed, restricted] {
            hash = globs
                .iter()
                .fold(stable_hash(hash, ""), |it, glob| stable_hash(it, &glob.pattern()));
        }
        for one in self.boxes.all() {
            let target = one.target.as_deref().unwrap_or_default();
            let words = [target, if one.event_aware { "events" } else { "" }];
            hash = words.into_iter().chain(one.sentinels.names()).fold(hash, stable_hash);
        }
        hash
    }
}

impl Settings {
    /// A test on a sentinel that no event carries would always be waived, so it is an error.
    pub fn check(self, behaviour: Option<&Behaviour>) -> Result<Checked, BuildError> {
        let boxes = Boxes::new(&self.base, &self.targets)?;
        let mut secondaries = Vec::new();
        for watch in self.watches {
            let place = format!("the gate of the watch on {}", watch.source);
            secondaries.push(Secondary::new(watch, &boxes).map_err(|error| error.within(place))?);
        }

        let carried = || secondaries.iter().map(|secondary| &secondary.sentinels);
        let anywhere = || boxes.all().iter().map(|one| &one.sentinels).chain(carried());
        for one in boxes.all() {
            let here = || carried().chain([&one.sentinels]);
            let requeue = one.requeue.iter().flat_map(|requeue| requeue.conditions.mentioned());
            declared("enqueue gate", one.enqueue_gate.mentioned(), here())
                .and_then(|()| declared("reconcile gate", one.reconcile_gate.mentioned(), here()))
                .and_then(|()| declared("requeue", requeue, anywhere()))
                .map_err(|error| match &one.target {
                    Some(name) => error.within(format_args!("target {name:?}")),
                    None => error,
                })?;
        }
        declared("behaviour", behaviour.into_iter().flat_map(Behaviour::mentioned), anywhere())?;
        Ok(Checked { namespaces: self.namespaces, boxes: Arc::new(boxes), secondaries })
    }
}

fn declared<'a>(
    place: &str,
    mut names: impl Iterator<Item = &'a str>,
    sets: impl Iterator<Item = &'a SentinelSet> + Clone,
) -> Result<(), BuildError> {
    let missing = names.find(|name| sets.clone().all(|set| set.get(name).is_none()));
    missing.map_or(Ok(()), |name| Err(BuildError::undeclared(name).within(place)))
}
