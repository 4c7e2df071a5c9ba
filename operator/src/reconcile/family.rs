//! The children that one reconcile has dealt with, as templates see them under `.children`.

use std::collections::BTreeMap;

use keyq_kube::object::Object;
use serde_json::value::RawValue;

use super::Fault;
use super::enrich::Enricher;
use crate::config::plan::{Child, Group};

pub(super) struct Family<'a> {
    enricher: Enricher<'a>,
    members: Vec<Member<'a>>,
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
        Self { enricher, members: Vec::new() }
    }

    pub fn add(&mut self, declared: &'a Child, object: Object) {
        self.members.retain(|member| member.object.uid() != object.uid());
        self.members.push(Member { declared, object, enriched: None });
    }

    /// `{"children": …}`, with the first child of each kind under that kind's name, and each group
    /// as a map by name.
    pub async fn view(&mut self) -> Result<String, Fault> {
        let broken = |error| Fault::new("RequestFailed", format_args!("reading a child: {error}"));
        for member in self.members.iter_mut().filter(|member| member.enriched.is_none()) {
            let mut text = member.object.as_json().trim_end().to_owned();
            for (key, value) in self.enricher.fields(&member.object).await? {
                text.pop();
                text.push_str(&format!(",\"{key}\":{value}}}"));
            }
            member.enriched = Some(RawValue::from_string(text).map_err(broken)?);
        }

        let mut slots = BTreeMap::new();
        for Member { declared, object, enriched } in &self.members {
            let Some(json) = enriched.as_deref() else { continue };
            let group = match declared.group {
                Group::Custom => "customs",
                group => group.key(),
            };
            let by_name = slots.entry(group.to_owned()).or_insert(Slot::ByName(BTreeMap::new()));
            if let Slot::ByName(by_name) = by_name {
                by_name.entry(object.name()).or_insert(json);
            }
            let kind = &declared.kind.name;
            let camel = kind[..1].to_lowercase() + &kind[1..];
            for name in [group[..group.len() - 1].to_owned(), camel, kind.to_lowercase()] {
                slots.entry(name).or_insert(Slot::First(json));
            }
        }
        serde_json::to_string(&BTreeMap::from([("children", slots)])).map_err(broken)
    }
}
