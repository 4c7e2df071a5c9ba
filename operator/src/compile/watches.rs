//! Secondary watches.

use std::fmt;

use keyq_kube::{BoxError, EventMatch, Facts, KeyFrom, On, Reference, Watch};

use super::{gates, set, source};
use crate::config::watches;
use crate::expr::{Condition, Extract};

pub(super) fn watch(declared: &watches::Watch, only_metadata: bool) -> Watch {
    let mut source = source(&declared.asked_for());
    if only_metadata {
        source = source.metadata_only();
    }
    if declared.reads_managed_fields {
        source = source.keep_managed_fields();
    }
    let mut watch = Watch::new(source);
    if !declared.on.is_empty() {
        watch = watch.on(declared.on.iter().map(|&change| match change {
            "create" => On::Create,
            "update" => On::Update,
            _ => On::Delete,
        }));
    }
    let key_from = declared.key_from.as_ref().map(|key_from| match key_from {
        watches::KeyFrom::Regarding => KeyFrom::Regarding,
        watches::KeyFrom::Label(label) => KeyFrom::Label(label.clone()),
        watches::KeyFrom::Name { name, namespace } => {
            KeyFrom::Name { name: name.clone(), namespace: namespace.clone() }
        }
    });
    watch = set(watch, key_from, Watch::key_from);
    let on_watched = |condition| OnWatched { condition, event: declared.gated_on.clone() };
    let gate = declared.gate.as_ref().map(|gate| gates::gate_with(gate, on_watched));
    watch = set(watch, gate, Watch::gate);
    watch = set(watch, declared.carried.clone(), |watch, extract| {
        watch.carry(move |event, sentinels| extract.load(event, sentinels))
    });
    set(watch, declared.events.as_deref().map(event_match), Watch::events)
}

/// A condition in a watch's gate. If the watched object is an Event, it may see that as `.events.NAME` too.
struct OnWatched {
    condition: Condition,
    event: Option<Extract>,
}

impl keyq_kube::Condition for OnWatched {
    fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError> {
        let Some(extract) = &self.event else { return self.condition.holds(facts) };
        let mut sentinels = facts.sentinels().clone();
        extract.load(facts.object(), &mut sentinels);
        self.condition.holds(&Facts::new(facts.object(), &sentinels).at(facts.now()))
    }

    fn sentinels(&self) -> &[String] {
        self.condition.sentinels()
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.condition.describe(f)
    }
}

fn event_match(fields: &[(String, String)]) -> EventMatch {
    let field = |name: &str| fields.iter().find(|(path, _)| path == name).map(|(_, value)| value);
    let reference = |name: &str| {
        let part = |part| field(&format!("{name}.{part}"));
        let mut reference = set(Reference::new(), part("apiVersion"), Reference::api_version);
        reference = set(reference, part("kind"), Reference::kind);
        reference = set(reference, part("name"), Reference::name);
        reference = set(reference, part("namespace"), Reference::namespace);
        fields.iter().any(|(path, _)| path.starts_with(name)).then_some(reference)
    };
    let mut events = set(EventMatch::new(), field("reason"), EventMatch::reason);
    events = set(events, field("action"), EventMatch::action);
    events = set(events, field("type"), EventMatch::event_type);
    events = set(events, field("reportingController"), EventMatch::reporting_controller);
    events = set(events, field("reportingInstance"), EventMatch::reporting_instance);
    events = set(events, reference("regarding"), EventMatch::regarding);
    set(events, reference("related"), EventMatch::related)
}
