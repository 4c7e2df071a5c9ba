//! What a box says about reconciling, checked and compiled at load.

mod child;
mod emit;
mod fill;
mod groups;
mod holds;
mod status;

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value as Json;

pub(crate) use self::child::{Child, Namespace, Stage};
pub(crate) use self::emit::{EMITTED, Emit};
pub(crate) use self::groups::CHILDREN;
pub(crate) use self::groups::Group;
pub(crate) use self::status::STATUS;
pub(crate) use self::status::Status;
use crate::config::blocks::BoxBlocks;
use crate::config::names;
use crate::config::siblings::Siblings;
use crate::expr::{ANY, Enrich, Read, Scope, Subject, Uses};
use crate::yaml::{Block, Entry, Field, Shape, Type, field, ignored};

const ARGS: Field = field("args", Type::Map(&Type::Any), "Handed to the Rust code as written.");
const BUILD_HINTS: Field = ignored("location version fetch alias resources managedResources");

pub(crate) static HOOKS: Shape = Shape::new(
    "hooks",
    &[
        field("function", Type::Text, "The name that the hook is registered under."),
        field("runHooksFirst", Type::Bool, "Run the hook before the children, not after."),
        ARGS,
        BUILD_HINTS,
    ],
);

pub(crate) static CONSTRUCTOR: Shape = Shape::new(
    "constructor",
    &[
        field("function", Type::Text, "The name that the constructor is registered under.")
            .required(),
        ARGS,
        BUILD_HINTS,
    ],
);

pub(crate) const ENRICH: &[&str] = &["pods", "events"];

/// The effective plan of one box: in a target, what it does not declare is the base's.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub(crate) model: Model,
    pub(crate) on_create: Arc<[Child]>,
    pub(crate) on_reconcile: Arc<[Child]>,
    pub(crate) on_delete: Arc<[Child]>,
    pub(crate) status: Arc<Status>,
    pub(crate) events: Arc<[Emit]>,
    pub(crate) finalizers: Vec<String>,
    pub(crate) enrich: Vec<Enrich>,
    has_status: bool,
}

#[derive(Clone, Default)]
pub(crate) enum Model {
    #[default]
    Declarative,
    Hybrid {
        hook: Arc<Code>,
        first: bool,
    },
    Constructor(Arc<Code>),
}

/// Rust code, by the name that it is registered under.
pub(crate) struct Code {
    pub function: String,
    pub args: Json,
    pub line: usize,
}

impl Plan {
    pub(crate) fn read(blocks: &BoxBlocks, base: Option<&Self>, scope: &Scope) -> Self {
        let mut plan = base.cloned().unwrap_or_default();
        if let Some(enrich) = blocks.get("enrich") {
            plan.enrich = enrich.list().into_iter().filter_map(read_enrich).collect();
            plan.enrich.sort();
            plan.enrich.dedup();
        }
        if let Some(entry) = blocks.get("events") {
            plan.events = emit::read_all(entry, scope);
        }
        let has = |what| plan.enrich.contains(&what);
        let scope = &scope.clone().children(has(Enrich::Pods), has(Enrich::Events));

        for (key, stage, children) in [
            ("onCreate", Stage::Create, &mut plan.on_create),
            ("onReconcile", Stage::Reconcile, &mut plan.on_reconcile),
            ("onDelete", Stage::Delete, &mut plan.on_delete),
        ] {
            if let Some(entry) = blocks.get(key) {
                *children = child::read_all(entry, stage, scope);
            }
        }
        if let Some(entry) = blocks.get("status") {
            plan.status = Status::read(entry, scope).into();
            plan.has_status = true;
        }
        if let Some(entry) = blocks.get("finalizers") {
            plan.finalizers = entry.list().into_iter().filter_map(|e| e.parse(finalizer)).collect();
        }
        plan.model = read_model(blocks, plan.model);

        // The base's may still serve a target.
        if base.is_some() && matches!(plan.model, Model::Constructor(_)) {
            for key in ["onCreate", "onReconcile", "onDelete", "status"] {
                if let Some(unused) = blocks.get(key) {
                    unused.warn(format_args!(
                        "`{key}` is ignored: a constructor's reconciler runs alone"
                    ));
                }
            }
        }
        plan
    }

    /// Whether there is anything to reconcile. A controller with no such plan only reports its
    /// events, and may emit some.
    pub(crate) fn is_declared(&self) -> bool {
        !matches!(self.model, Model::Declarative)
            || self.has_status
            || !self.finalizers.is_empty()
            || self.children().next().is_some()
    }

    /// How much it holds, for the limit on a file.
    pub(super) fn size(&self) -> usize {
        let children = self.on_create.len() + self.on_reconcile.len() + self.on_delete.len();
        children + self.status.fields.len() + self.events.len() + self.finalizers.len()
    }

    /// What of `enrich` is read, and of which children.
    pub(crate) fn enriched(&self) -> Enriched {
        let found = RefCell::new(HashSet::new());
        let collect = |uses: &Uses| {
            for &what in &self.enrich {
                let reads = uses.reads.iter().filter(|read| read.reaches(&[what.key()]));
                let slots =
                    reads.filter_map(Read::slot).chain(uses.reads.incomplete.then_some(ANY));
                found.borrow_mut().extend(slots.map(|slot| (slot.to_owned(), what)));
            }
            false
        };
        self.children().for_each(|child| _ = child.mentions(&collect));
        self.status.mentions(&collect);
        Enriched { read: found.into_inner(), has_pods: self.enrich.contains(&Enrich::Pods) }
    }

    pub(crate) fn reads_managed_fields(&self) -> bool {
        self.children().any(Child::reads_managed_fields)
            || self.status.reads_managed_fields()
            || self.events.iter().any(|event| event.mentions(&|uses| uses.managed_fields))
    }

    /// Those of a living owner, then those of `onDelete`.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Child> {
        self.living().chain(&*self.on_delete)
    }

    /// Those of `onCreate` and `onReconcile`.
    pub(crate) fn living(&self) -> impl Iterator<Item = &Child> {
        self.on_create.iter().chain(&*self.on_reconcile)
    }

    pub(crate) fn on_delete_reads_children(&self) -> bool {
        self.on_delete.iter().any(|child| child.reads_children)
    }

    /// Whether every object gets keyq's own finalizer. A shared one goes with the quickest of
    /// the controllers, and so holds the object for none of the others.
    pub(crate) fn holds_own_finalizer(&self, siblings: &Siblings) -> bool {
        !self.on_delete.is_empty() || siblings.share_a_finalizer
    }

    pub(crate) fn is_constructor(&self) -> bool {
        matches!(self.model, Model::Constructor(_))
    }
}

/// Which live data is fetched for which children.
pub(crate) struct Enriched {
    /// By the key under `.children`.
    read: HashSet<(String, Enrich)>,
    has_pods: bool,
}

impl Enriched {
    pub(crate) fn fetches(&self, child: &Child, what: Enrich) -> bool {
        let reads = |what| {
            let mut slots = child.group.slots(&child.kind.name).into_iter().chain([ANY.into()]);
            !self.read.is_empty() && slots.any(|slot| self.read.contains(&(slot, what)))
        };
        // A child's warnings include those of its pods.
        reads(what) || (what == Enrich::Pods && self.has_pods && reads(Enrich::Events))
    }
}

/// Tells `subject` what there will be under `.children`, before any template is compiled.
pub(super) fn foresee_children(blocks: &BoxBlocks, subject: &mut Subject) {
    let stages =
        ["onCreate", "onReconcile", "onDelete"].into_iter().filter_map(|key| blocks.get(key));
    for (stage, group) in stages.flat_map(|stage| Group::ALL.map(|group| (stage, group))) {
        for item in stage.child(group.key()).map(Entry::list).unwrap_or_default() {
            let Some(kind) = group.kind().or_else(|| item.child("kind")?.scalar()) else {
                continue;
            };
            subject.children.extend(group.slots(kind));
            if kind == "Secret" {
                subject.secret_children.extend(group.slots(kind));
            }
        }
    }
}

fn read_model(blocks: &BoxBlocks, inherited: Model) -> Model {
    let default = blocks.get("default").and_then(|entry| Some((entry, entry.boolean()?)));
    let hooks = blocks.get("hooks").and_then(|entry| entry.block(&HOOKS));
    let constructor = blocks.get("constructor");
    let model = match (&hooks, constructor, inherited) {
        (_, Some(entry), _) => match entry.block(&CONSTRUCTOR).as_ref().and_then(read_code) {
            Some(code) => Model::Constructor(code),
            None => return Model::Declarative,
        },
        (Some(hooks), ..) => {
            let first = hooks.get("runHooksFirst").and_then(Entry::boolean) == Some(true);
            // An empty block is how a target switches the base's hook off.
            if hooks.fields().next().is_some() {
                hooks.require("function");
            }
            read_code(hooks).map_or(Model::Declarative, |hook| Model::Hybrid { hook, first })
        }
        (.., Model::Constructor(_)) if matches!(default, Some((_, true))) => Model::Declarative,
        (.., inherited) => inherited,
    };
    match (default, &model) {
        (Some((entry, true)), Model::Constructor(_)) => {
            entry.error("`default: true` contradicts `constructor`").help("write `default: false`");
        }
        (Some((entry, false)), Model::Declarative | Model::Hybrid { .. }) => {
            entry
                .error("`default: false` needs a `constructor`")
                .help("add `constructor: {function: NAME}`");
        }
        _ => {}
    }
    model
}

fn read_code(block: &Block) -> Option<Arc<Code>> {
    let args = block.get("args").map_or(Some(Json::Object(Default::default())), |args| {
        if args.is_map() { Some(args.json()) } else { args.mismatch("a map") }
    });
    let function = block.get("function")?;
    Some(Arc::new(Code {
        function: function.text()?.into(),
        args: args?,
        line: function.place().line,
    }))
}

fn read_enrich(item: Entry) -> Option<Enrich> {
    let all = [Enrich::Pods, Enrich::Events];
    if let Some(at) = ENRICH.iter().position(|name| item.child(name).is_some()) {
        item.warn(format_args!(
            "these settings are ignored: `{}` is fetched whenever it is read",
            ENRICH[at]
        ));
        return Some(all[at]);
    }
    item.one_of(ENRICH).map(|at| all[at])
}

fn finalizer(name: &str) -> Result<String, String> {
    names::label_key(name).ok().filter(|name| name.contains('/')).ok_or_else(|| {
        format!(
            "`{}` is not a finalizer: write it like example.com/cleanup",
            crate::text::excerpt(name)
        )
    })
}
