//! The children that one reconcile has dealt with, as templates see them under `.children`.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use keyq_kube::object::Object;
use serde_json::value::RawValue;

use super::Fault;
use super::enrich::Enricher;
use crate::config::plan::Child;

pub(super) struct Family<'a> {
    enricher: Enricher<'a>,
    members: Vec<Member<'a>>,
    /// Each one's place, by its uid.
    places: HashMap<String, usize>,
    pub setback: Option<Setback>,
    /// A setback has left a child unmade, so nothing that reads children can be trusted.
    pub lacks_one: bool,
}

/// A child that cannot be put right now. The owner says so, but its run does not fail: an early
/// retry would not help, and a backoff would hold up the repair of its other children.
pub(super) struct Setback {
    pub fault: Fault,
    pub again_in: Option<Duration>,
    /// It has just happened, and is not only remembered.
    pub is_news: bool,
}

struct Member<'a> {
    declared: &'a Child,
    object: Object,
    /// The object with what `enrich` adds, once a template has needed it.
    enriched: Option<Box<RawValue>>,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Slot<'a> {
    First(&'a RawValue),
    ByName(BTreeMap<&'a str, &'a RawValue>),
}

impl<'a> Family<'a> {
    pub fn new(enricher: Enricher<'a>) -> Self {
        Self {
            enricher,
            members: Vec::new(),
            places: HashMap::new(),
            setback: None,
            lacks_one: false,
        }
    }

    pub fn add(&mut self, declared: &'a Child, object: Object) {
        let at = *self.places.entry(object.uid().into()).or_insert(self.members.len());
        let member = Member { declared, object: object.without_managed_fields(), enriched: None };
        match self.members.get_mut(at) {
            Some(old) => *old = member,
            None => self.members.push(member),
        }
    }

    /// The first one is reported, and the earliest time is kept.
    pub fn set_back(&mut self, new: Setback) {
        match &mut self.setback {
            Some(first) => first.again_in = first.again_in.into_iter().chain(new.again_in).min(),
            none => *none = Some(new),
        }
    }

    /// `{"children": …}`, with the first child of each kind under that kind's name, and each group
    /// as a map by name.
    pub async fn view(&mut self) -> Result<String, Fault> {
        let broken = |error| Fault::new("RequestFailed", format_args!("reading a child: {error}"));
        for member in self.members.iter_mut().filter(|member| member.enriched.is_none()) {
            let mut text = member.object.as_json().trim_end().to_owned();
            for (key, value) in self.enricher.fields(member.declared, &member.object).await? {
                text.pop();
                text.push_str(&format!(",\"{key}\":{value}}}"));
            }
            member.enriched = Some(RawValue::from_string(text).map_err(broken)?);
        }

        let mut slots = BTreeMap::new();
        for Member { declared, object, enriched } in &self.members {
            let Some(json) = enriched.as_deref() else { continue };
            let [group, firsts @ ..] = declared.group.slots(&declared.kind.name);
            let by_name = slots.entry(group).or_insert(Slot::ByName(BTreeMap::new()));
            if let Slot::ByName(by_name) = by_name {
                by_name.entry(object.name()).or_insert(json);
            }
            for name in firsts {
                slots.entry(name).or_insert(Slot::First(json));
            }
        }
        serde_json::to_string(&BTreeMap::from([("children", slots)])).map_err(broken)
    }
}
