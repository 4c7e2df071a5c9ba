//! `observe`: secondary watches, and Kubernetes Events.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::BoxBlocks;
use super::gates::{Declared, ENQUEUE_GATE, Gate};
use super::kinds::Kind;
use super::names;
use super::selection::{self, Selection};
use crate::expr::{Condition, Extract, Observed, Scope, Subject};
use crate::text::excerpt;
use crate::yaml::diagnostic::Place;
use crate::yaml::{Block, Entry, Field, Shape, Type, field, ignored, refused};

pub(crate) const CHANGES: [&str; 3] = ["create", "update", "delete"];

const NAMESPACE: Field = field("namespace", Type::Text, "Watch only this namespace.");
const NAME: Field = field("name", Type::Text, "Watch only the object with this name.");
const LABELS: Field =
    field("labelSelector", Type::Map(&Type::Scalar), "Watch only objects with all these labels.");
const ON: Field =
    field("on", Type::List(&Type::OneOf(&CHANGES)), "Which changes count. All by default.");
const KEY: Field = field(
    "keyFrom",
    Type::Block(&KEY_FROM),
    "Which primary to wake. By default its owners, else all.",
);
const GATE: Field = field("enqueueGate", Type::Block(&ENQUEUE_GATE), "Tests the watched object.");

pub(super) static OBSERVE: Shape = Shape::new(
    "observe",
    &[
        field("watch", Type::List(&Type::Block(&WATCH)), "Kinds whose changes wake a primary."),
        field("events", Type::Map(&Type::Block(&EVENT)), "Kubernetes Events that wake a primary."),
        refused("cross", "keyq reads no other controller's objects; do that in a Rust hook"),
    ],
);

pub(super) static WATCH: Shape = Shape::new(
    "watch",
    &[
        field("apiVersion", Type::Text, "As in a manifest.").required(),
        field("kind", Type::Text, "As in a manifest.").required(),
        NAMESPACE,
        NAME,
        LABELS,
        ON,
        KEY,
        GATE,
        ignored("index"),
    ],
);

static EVENT: Shape = Shape::new(
    "event",
    &[
        field("reason", Type::Text, "Only Events with this reason."),
        field("action", Type::Text, "Only Events with this action."),
        field("type", Type::Text, "Normal or Warning."),
        field("reportingController", Type::Text, "Only Events from this controller."),
        field("reportingInstance", Type::Text, "Only Events from this instance of it."),
        field("regarding", Type::Block(&REFERENCE), "Only Events about such an object."),
        field("related", Type::Block(&REFERENCE), "Only Events with such a second object."),
        NAMESPACE,
        NAME,
        LABELS,
        ON,
        KEY,
        GATE,
    ],
);

static REFERENCE: Shape = Shape::new(
    "reference",
    &[
        field("apiVersion", Type::Text, "The object's apiVersion."),
        field("kind", Type::Text, "Its kind."),
        field("name", Type::Text, "Its name."),
        field("namespace", Type::Text, "Its namespace."),
    ],
);

static KEY_FROM: Shape = Shape::new(
    "keyFrom",
    &[
        field("label", Type::Text, "A label of the watched object that holds the primary's name."),
        field("name", Type::Text, "The name of one fixed primary."),
        field("namespace", Type::Text, "That primary's namespace."),
        field("regarding", Type::Bool, "For an Event: the object that it is about."),
    ],
);

pub(crate) struct Watch {
    pub(super) place: Place,
    pub(crate) selection: Selection,
    /// Some of [`CHANGES`], or none for all.
    pub(crate) on: Vec<&'static str>,
    pub(crate) key_from: Option<KeyFrom>,
    pub(crate) gate: Option<Gate>,
    pub(crate) reads_managed_fields: bool,
    /// Whether it looks at more of the objects than their metadata.
    pub(super) reads_body: bool,
    /// Set for an entry of `observe.events`: the fields that must match, such as `regarding.kind`.
    pub(crate) events: Option<Vec<(String, String)>>,
    /// That entry's name.
    pub(super) entry: Option<String>,
    /// What its gate reads of `.events`.
    pub(crate) gated_on: Option<Extract>,
    /// What the runs that it causes read of `.events`.
    pub(crate) carried: Option<Extract>,
}

impl Watch {
    /// Under `keyFrom.regarding`, leaves out the Events that cannot be about one of `primaries`.
    pub(super) fn narrow_to(&mut self, primaries: &Selection) {
        let (Some(KeyFrom::Regarding), Some(matched)) = (&self.key_from, &mut self.events) else {
            return;
        };
        if matched.iter().all(|(path, _)| path != "regarding.kind") {
            matched.push(("regarding.kind".into(), primaries.kind.name.clone()));
        }
        // An Event is recorded in the namespace of the object that it is about.
        if self.selection.namespace.is_none() {
            self.selection.namespace.clone_from(&primaries.namespace);
        }
    }

    /// Its selection, with as much of the match on Events as the API server can do itself.
    pub(crate) fn asked_for(&self) -> Selection {
        let selectable = |(path, value): &(String, String)| {
            let field = match path.as_str() {
                "reason" | "type" => path.clone(),
                "reportingController" => "reportingComponent".into(),
                _ => format!("involvedObject.{}", path.strip_prefix("regarding.")?),
            };
            Some((field, value.clone()))
        };
        let mut selection = self.selection.clone();
        selection.fields.extend(self.events.iter().flatten().filter_map(selectable));
        selection.fields.sort();
        selection
    }
}

pub(crate) enum KeyFrom {
    Label(String),
    Name { name: String, namespace: Option<String> },
    Regarding,
}

pub(super) fn read(blocks: &BoxBlocks<'_>, declared: &[Declared], scope: &Scope) -> Vec<Watch> {
    let Some(top) = &blocks.top else { return Vec::new() };
    let observe = top.block("observe", &OBSERVE);
    let observed = |name| observe.as_ref()?.get(name);
    let usable = Declared::with_built_in(declared);
    let mut watches = Vec::new();

    let mut items: Vec<_> =
        [observed("watch"), top.get("watch")].into_iter().flatten().flat_map(Entry::list).collect();
    items.sort_by_key(|item| (item.place().line, item.place().column));
    let mut lines = HashMap::new();
    for block in items.into_iter().filter_map(|item| item.block(&WATCH)) {
        let kind = Kind::of_watch(&block);
        let watch = common(&block, kind.clone().unwrap_or_default(), None, &usable, scope);
        let Some(kind) = kind else { continue };
        if let Some(line) = lines.insert(watch.selection.clone(), watch.place.line) {
            (block.entry().error(format_args!(
                "duplicate watch: line {line} already watches these {kind} objects"
            )))
            .help("merge the two, or give each its own `namespace`, `name` or `labelSelector`");
        }
        watches.push(watch);
    }

    for entry in observed("events").map(Entry::entries).unwrap_or_default() {
        let Some(block) = entry.block(&EVENT) else { continue };
        let mut watch =
            common(&block, Kind::new("", "v1", "Event"), Some(entry.name()), &usable, scope);
        let matched = event_fields(&block);
        let Selection { labels, fields, .. } = &watch.selection;
        if matched.is_empty()
            && labels.is_empty()
            && fields.is_empty()
            && watch.gate.is_none()
            && !matches!(watch.key_from, Some(KeyFrom::Regarding))
        {
            entry
                .warn(format_args!("`{}` matches every Event", excerpt(entry.name())))
                .help("give it a `reason`");
        }
        watch.events = Some(matched);
        watch.reads_body = true;
        watches.push(watch);
    }
    watches
}

/// `entry` is the name under `observe.events`, if that is where it stands.
fn common(
    block: &Block<'_>,
    kind: Kind,
    entry: Option<&str>,
    usable: &[Declared],
    scope: &Scope,
) -> Watch {
    let on = block.get("on").map(Entry::list).unwrap_or_default();
    let namespace = selection::namespace(block, &kind);
    // The server does the selecting, so the other objects of that kind never arrive.
    let name = filled(block, "name").and_then(|name| name.parse(names::object));
    let fields = name.into_iter().map(|name| ("metadata.name".to_owned(), name)).collect();
    let subject = Subject { observed: Observed::of(entry), ..Subject::of(&kind.group, &kind.name) };
    let scope = &scope.clone().about(subject);
    let gate =
        block.block("enqueueGate", &ENQUEUE_GATE).and_then(|gate| Gate::read(&gate, usable, scope));
    let reads_managed_fields = |gate: &Gate| {
        let named = |one: &&Declared| gate.named().any(|name| *name == one.name);
        gate.conditions.iter().any(Condition::reads_managed_fields)
            || usable.iter().filter(named).any(Declared::reads_managed_fields)
    };
    let is_named =
        |one: &&Declared| gate.iter().flat_map(Gate::named).any(|name| *name == one.name);
    let reads_body = scope.subject().body_is_read.load(Relaxed)
        || usable.iter().filter(is_named).any(Declared::reads_body);
    Watch {
        reads_body,
        place: block.entry().place(),
        selection: Selection { kind, namespace, labels: selection::labels(block), fields },
        on: on.into_iter().filter_map(|item| Some(CHANGES[item.one_of(&CHANGES)?])).collect(),
        key_from: block.block("keyFrom", &KEY_FROM).and_then(|it| key_from(&it, entry.is_some())),
        reads_managed_fields: gate.as_ref().is_some_and(reads_managed_fields),
        gate,
        events: None,
        entry: entry.map(Into::into),
        gated_on: entry.and_then(|name| scope.subject().observed.extract(name)),
        carried: None,
    }
}

/// A field, unless it is absent or empty text.
fn filled<'a>(block: &Block<'a>, name: &str) -> Option<Entry<'a>> {
    block.get(name).filter(|entry| entry.scalar() != Some(""))
}

fn key_from(block: &Block<'_>, of_events: bool) -> Option<KeyFrom> {
    const HELP: &str =
        "give `label` to read the primary's name from a label, or `name` for one fixed primary";
    if let Some(regarding) = block.get("regarding").filter(|it| it.boolean() == Some(true)) {
        if !of_events {
            regarding.error("`regarding` works only under `observe.events`").help(HELP);
        } else if let Some((other, _)) = block.fields().find(|(name, _)| *name != "regarding") {
            regarding
                .error(format_args!("`{other}` cannot stand beside `regarding`"))
                .help("keep one of the two");
        }
        return Some(KeyFrom::Regarding);
    }
    let namespace = filled(block, "namespace");
    match (filled(block, "label"), filled(block, "name")) {
        (Some(label), None) => {
            if let Some(namespace) = namespace {
                namespace
                    .warn("`namespace` is ignored beside `label`")
                    .help("the primary is looked for in the watched object's namespace");
            }
            return label.parse(names::label_key).map(KeyFrom::Label);
        }
        (None, Some(name)) => {
            let namespace = namespace.and_then(|namespace| namespace.parse(names::namespace));
            return Some(KeyFrom::Name { name: name.parse(names::object)?, namespace });
        }
        (Some(_), Some(_)) => {
            block.entry().error("`keyFrom` has both `label` and `name`").help(HELP)
        }
        (None, None) => block.entry().error("`keyFrom` has neither `label` nor `name`").help(HELP),
    }
    None
}

fn event_fields(block: &Block<'_>) -> Vec<(String, String)> {
    let mut matched = Vec::new();
    let mut add = |path: String, entry: Entry<'_>| {
        names::warn_of_template(entry);
        if path == "type" && !matches!(entry.scalar(), None | Some("" | "Normal" | "Warning")) {
            entry.warn("an Event's `type` is Normal or Warning, so this never matches");
        }
        matched.extend(
            entry.text().filter(|text| !text.is_empty()).map(|text| (path, text.to_owned())),
        );
    };
    for (name, entry) in block.fields() {
        match name {
            "reason" | "action" | "type" | "reportingController" | "reportingInstance" => {
                add(name.into(), entry)
            }
            "regarding" | "related" => {
                let Some(reference) = entry.block(&REFERENCE) else { continue };
                reference.fields().for_each(|(part, entry)| add(format!("{name}.{part}"), entry));
            }
            _ => {}
        }
    }
    matched
}
