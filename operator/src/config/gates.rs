//! `preReconcile`: the sentinels to compute, and the two gates.

use keyq_kube::Builtin;
use keyq_kube::object::Path;

use super::blocks::BoxBlocks;
use super::conditions::{self, Conditions};
use super::names;
use crate::expr::{How, Read, Scope};
use crate::text::{excerpt, nearest};
use crate::yaml::diagnostic::Place;
use crate::yaml::{Block, Entry, Field, Shape, Type, field, misplaced};

pub(super) static PRE_RECONCILE: Shape = Shape::new(
    "preReconcile",
    &[
        field(
            "sentinels",
            Type::List(&Type::Either(&[
                Type::Schema("builtInSentinel", built_in_schema),
                Type::Block(&CUSTOM),
            ])),
            "Facts to compute about each update.",
        ),
        field("enqueueGate", Type::Block(&ENQUEUE_GATE), "Tests each event before it is queued."),
        field("reconcileGate", Type::Block(&RECONCILE_GATE), "Tests each item before it runs."),
    ],
);

static CUSTOM: Shape = Shape::new(
    "customSentinel",
    &[
        field("name", Type::Text, "What gates and templates call it.").required(),
        field("changed", Type::Text, "The path of the field to compare.").required(),
        field("from", Type::Scalar, "True only if this was the old value."),
        field("to", Type::Scalar, "True only if this is the new value."),
        field("capture", Type::Bool, "Carry both values, as NAME.from and NAME.to."),
    ],
);

const LISTED: Field = field("sentinels", Type::List(&Type::Text), "One of these must be true.");

pub(super) static ENQUEUE_GATE: Shape = Shape::new(
    "enqueueGate",
    &[
        LISTED,
        conditions::WHEN,
        conditions::OR,
        conditions::FAIL_POLICY,
        misplaced(
            "eventAware",
            "this gate sees every event anyway; move it to the `reconcileGate`",
        ),
    ],
);

static RECONCILE_GATE: Shape = Shape::new(
    "reconcileGate",
    &[
        field(
            "eventAware",
            Type::Bool,
            "Give each event a run of its own, with its own sentinels.",
        ),
        LISTED,
        conditions::WHEN,
        conditions::OR,
        conditions::FAIL_POLICY,
    ],
);

fn built_in_schema() -> serde_json::Value {
    serde_json::json!({"enum": built_in_names().collect::<Vec<_>>()})
}

fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
    Builtin::ALL.iter().map(|sentinel| -> &'a str { sentinel.name() })
}

pub(crate) struct PreReconcile {
    pub(super) place: Place,
    pub(crate) sentinels: Vec<Declared>,
    pub(crate) enqueue: Option<Gate>,
    pub(crate) reconcile: Option<Gate>,
    pub(crate) event_aware: bool,
}

/// A sentinel. One that compares no field of its own is built in.
#[derive(Clone)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) changed: Option<Path>,
    pub(crate) from: Option<String>,
    pub(crate) to: Option<String>,
    pub(crate) capture: bool,
}

/// A gate that tests something.
pub(crate) struct Gate {
    pub(super) place: Place,
    pub(crate) sentinels: Vec<String>,
    pub(crate) conditions: Conditions,
}

impl PreReconcile {
    pub(super) fn read(entry: Entry<'_>, scope: &Scope) -> Option<Self> {
        let block = entry.block(&PRE_RECONCILE)?;
        let sentinels = block.get("sentinels").map(declarations).unwrap_or_default();
        // One that a watch's gate names is compared on the watched kind.
        let is_own = |item: &Entry| {
            let name = item.child("name").and_then(Entry::scalar).unwrap_or_default();
            !scope.subject().watch_sentinels.contains(name)
        };
        let items = block.get("sentinels").into_iter().flat_map(Entry::list).filter(is_own);
        for changed in items.filter_map(|item| item.child("changed")) {
            if let Some(path) = changed.scalar().and_then(|text| Path::parse(text).ok()) {
                scope.review_path(&Read::new(path.segments(), How::Test), changed);
                if let ["metadata", key] = path.segments().collect::<Vec<_>>()[..]
                    && let Some(why) = scope.subject().why_never(&format!("{key}Changed"))
                {
                    changed.warn(format_args!("this sentinel is never true: {why}"));
                }
            }
        }
        let gate = |block: &Block<'_>| Gate::read(block, &sentinels, scope);
        let reconcile = block.block("reconcileGate", &RECONCILE_GATE);
        Some(Self {
            place: entry.place(),
            enqueue: block.block("enqueueGate", &ENQUEUE_GATE).as_ref().and_then(gate),
            event_aware: reconcile.as_ref().and_then(|gate| gate.get("eventAware")?.boolean())
                == Some(true),
            reconcile: reconcile.as_ref().and_then(gate),
            sentinels,
        })
    }
}

impl Declared {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), changed: None, from: None, to: None, capture: false }
    }

    pub(super) fn reads_managed_fields(&self) -> bool {
        self.name == Builtin::ManagedFieldsChanged.name()
            || self.changed.as_ref().is_some_and(Path::reads_managed_fields)
    }

    /// The path of the values that it carries, if it carries any.
    pub(super) fn captured(&self) -> Option<&Path> {
        self.changed.as_ref().filter(|_| self.capture)
    }

    pub(super) fn reads_body(&self) -> bool {
        self.changed.as_ref().is_some_and(|path| path.segments().next() != Some("metadata"))
    }

    /// All that are built in, and the custom ones among `declared`.
    pub(super) fn with_built_in(declared: &[Self]) -> Vec<Self> {
        let custom = declared.iter().filter(|one| Builtin::from_name(&one.name).is_none());
        built_in_names().map(Self::named).chain(custom.cloned()).collect()
    }
}

/// The sentinels of a box, ahead of the rest of it.
pub(super) fn declared_in(blocks: &BoxBlocks<'_>) -> Vec<Declared> {
    let list =
        blocks.get("preReconcile").and_then(|pre| pre.block(&PRE_RECONCILE)?.get("sentinels"));
    list.map(declarations).unwrap_or_default()
}

/// A faulty declaration keeps its name, so that its uses are not reported as well.
fn declarations(list: Entry<'_>) -> Vec<Declared> {
    let mut all: Vec<Declared> = Vec::new();
    for item in list.list() {
        let Some(one) = (if item.is_map() { custom(item) } else { built_in(item) }) else {
            continue;
        };
        let twice = format_args!("the sentinel `{}` is declared twice", one.name);
        match all.iter().find(|earlier| earlier.name == one.name) {
            None if all.len() == MAX_SENTINELS => {
                item.error(format_args!("more than {MAX_SENTINELS} sentinels are declared"));
                break;
            }
            None => all.push(one),
            Some(_) if item.is_map() => item.error(twice).help("rename one of them"),
            Some(_) => item.warn(twice).help("once is enough"),
        }
    }
    all
}

/// An item carries its sentinels as the bits of one word.
const MAX_SENTINELS: usize = 64;

fn built_in(item: Entry<'_>) -> Option<Declared> {
    let name = item.text()?;
    if Builtin::from_name(name).is_some() {
        return Some(Declared::named(name));
    }
    let error = item.error(format_args!("unknown sentinel `{}`", excerpt(name)));
    let near = nearest(name, built_in_names());
    match near {
        Some(near) => error.help(format_args!("did you mean `{near}`?")),
        None => error.help(format_args!(
            "declare your own as `{{name: NAME, changed: PATH}}`, or use one of: {}",
            built_in_names().collect::<Vec<_>>().join(", ")
        )),
    }
    Some(Declared::named(near.unwrap_or(name)))
}

fn custom(item: Entry<'_>) -> Option<Declared> {
    let block = item.block(&CUSTOM)?;
    let text = |name| block.get(name)?.text().map(str::to_owned);
    let changed = block.get("changed").and_then(|changed| {
        changed.parse(|path| match path.contains("{{") {
            true => Err("this takes a path such as spec.replicas, not a template".to_owned()),
            false => Path::parse(path).map_err(|error| error.to_string()),
        })
    });
    let (from, to) = (text("from"), text("to"));
    ["from", "to"].into_iter().filter_map(|end| block.get(end)).for_each(names::warn_of_template);
    if from.is_some() && from == to {
        item.warn("this sentinel is never true: `from` and `to` are the same");
    }
    let capture = block.get("capture").and_then(Entry::boolean) == Some(true);
    let entry = block.get("name")?;
    let name = entry.parse(names::sentinel)?;
    if Builtin::from_name(&name).is_some() {
        entry.error(format_args!("`{name}` is a built-in sentinel")).help("choose another name");
    }
    Some(Declared { name, changed, from, to, capture })
}

/// The scope of conditions that may use these sentinels.
pub(super) fn scope_with(scope: &Scope, sentinels: &[Declared]) -> Scope {
    let scope = scope.clone().sentinels(sentinels.iter().map(|one| one.name.as_str()));
    // A path that was faulty has been reported, and its uses need not be as well.
    let faulty = Path::from_segments(["spec"]);
    let captures = sentinels.iter().filter(|one| one.capture);
    captures.fold(scope, |scope, one| scope.capture(&one.name, one.captured().unwrap_or(&faulty)))
}

impl Gate {
    pub(super) fn read(block: &Block<'_>, declared: &[Declared], scope: &Scope) -> Option<Self> {
        let list = block.get("sentinels");
        let items = list.map(Entry::list).unwrap_or_default();
        if let Some(list) = list.filter(|list| list.is_list() && items.is_empty()) {
            list.warn("an empty `sentinels` list tests nothing").help("name some, or remove it");
        }
        for item in &items {
            scope.review_sentinel(item.scalar().unwrap_or_default(), *item);
        }
        let gate = Self {
            place: block.entry().place(),
            sentinels: items.into_iter().filter_map(|item| listed(item, declared)).collect(),
            conditions: Conditions::read(block, &scope_with(scope, declared)),
        };
        (!gate.sentinels.is_empty() || !gate.conditions.is_empty()).then_some(gate)
    }

    /// Every sentinel that it tests, in its list or its conditions.
    pub(crate) fn named(&self) -> impl Iterator<Item = &String> {
        self.sentinels.iter().chain(self.conditions.iter().flat_map(|one| one.sentinels()))
    }
}

fn listed(item: Entry<'_>, declared: &[Declared]) -> Option<String> {
    let name = item.text()?;
    let declared = || declared.iter().map(|one| one.name.as_str());
    if declared().any(|known| known == name) {
        return Some(name.to_owned());
    }
    if Builtin::from_name(name).is_some() {
        item.error(format_args!("the sentinel `{name}` is not declared"))
            .help("add it to `preReconcile.sentinels`");
        return None;
    }
    let error = item.error(format_args!("unknown sentinel `{}`", excerpt(name)));
    match nearest(name, declared().chain(built_in_names())) {
        Some(near) => error.help(format_args!("did you mean `{near}`?")),
        None => {
            error.help("declare it in `preReconcile.sentinels` as `{name: NAME, changed: PATH}`")
        }
    }
    None
}
