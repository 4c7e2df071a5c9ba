//! `emit.events`: which Events a run emits, and under which names.
//!
//! An Event is named after what it is for, so the API server itself turns a second one away. One that
//! tells of a **change** is named after that change. One that tells of a **state** is named after its
//! text, and is emitted only when that is news.

mod post;

use std::time::SystemTime;

use keyq_kube::object::Object;
use keyq_kube::reconcile::Event;
use keyq_kube::{Cause, Facts, Request};
use keyq_serve::internal::digest;
use serde::Serialize;

pub(super) use self::post::Poster;
use super::recent::Recent;
use crate::config::plan::Emit;
use crate::expr::{CARRIED, Input, Uses};

/// One Event to make. The fields that are serialised are part of `replay --output json`.
#[derive(Serialize)]
pub(crate) struct Emission {
    /// The entry's.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub reason: String,
    pub message: String,
    /// The end of the Event's name.
    #[serde(skip)]
    id: String,
    /// The same, if that name is taken though the state is known to have come about anew.
    #[serde(skip)]
    id_of_repeat: Option<String>,
}

/// Decides what one controller's runs emit.
pub(crate) struct Emitter {
    controller: String,
    /// For each object and entry, a digest of the last text, or nothing if its conditions did not hold.
    last: Recent<Option<String>>,
}

impl Emitter {
    pub(crate) fn new(controller: &str) -> Self {
        Self { controller: controller.into(), last: Recent::default() }
    }

    /// The Events of a run that has succeeded, and has left `object` behind.
    pub(crate) fn due(
        &self,
        entries: &[Emit],
        (request, object): (&Request, &Object),
        now: SystemTime,
    ) -> Vec<Emission> {
        let mut all = Vec::new();
        for event in request.events() {
            let facts = Facts::new(object, &event.sentinels).at(now);
            let input = Input::new(&facts);
            all.extend(entries.iter().filter_map(|entry| self.one(entry, request, event, &input)));
        }
        all
    }

    fn one(
        &self,
        entry: &Emit,
        request: &Request,
        event: &Event,
        input: &Input,
    ) -> Option<Emission> {
        let is_change = is_change(entry, event);
        if request.is_gone() && !is_change || lacks_its_facts(entry, event) {
            return None;
        }
        let (controller, key, name) = (&self.controller, request.key(), &entry.name);
        let whose = format!("{controller:?} {name:?} {key} {}", request.object().uid());
        let rendered = entry.render(input).inspect_err(|error| {
            tracing::warn!(controller, key, name, error, "an Event cannot be rendered");
        });
        let Some([reason, message]) = rendered.ok()? else {
            self.last.set(&whose, None);
            return None;
        };
        let text = digest(&format!("{whose} {} {reason:?} {message:?}", entry.kind));
        let before = self.last.get(&whose);
        self.last.set(&whose, Some(text.clone()));

        let (version, facts) = (request.object().resource_version(), event.sentinels.get(CARRIED));
        let dated = digest(&format!("{text} {version} {}", facts.unwrap_or_default()));
        let (id, id_of_repeat) = match event.name {
            Some(event) if is_change => (digest(&format!("{whose} {event}")), None),
            _ if is_change => (dated, None),
            _ if before.as_ref().is_some_and(|last| last.as_ref() == Some(&text)) => return None,
            _ => (text, before.map(|_| dated)),
        };
        Some(Emission { name: name.clone(), kind: entry.kind, reason, message, id, id_of_repeat })
    }
}

fn is_change(entry: &Emit, event: &Event) -> bool {
    // An event of its own that is retried says so, and no longer that it is an update.
    let is_own_update = event.name.is_some() && matches!(event.cause, Cause::Update | Cause::Retry);
    let reads_it = |uses: &Uses| {
        uses.sentinels.iter().any(|name| event.sentinels.get(name).is_some())
            || reads_its_event(uses, event)
    };
    is_own_update || entry.mentions(&reads_it)
}

/// Whether the text is about captured values or an observed Event, and the run has none of them.
fn lacks_its_facts(entry: &Emit, event: &Event) -> bool {
    let wants = |uses: &Uses| !uses.captures.is_empty() || uses.reads.of_events().next().is_some();
    let has = |uses: &Uses| {
        uses.captures.iter().any(|name| event.sentinels.flag(name) == Some(true))
            || reads_its_event(uses, event)
    };
    entry.texts().any(wants) && !entry.texts().any(has)
}

fn reads_its_event(uses: &Uses, event: &Event) -> bool {
    event.sentinels.get(CARRIED).is_some_and(|carried| uses.reads.reach_carried(carried))
}
