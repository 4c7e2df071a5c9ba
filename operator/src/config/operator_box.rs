//! An `operatorBox`: the base's, or a target's.

use std::sync::Arc;
use std::time::Duration;

use super::blocks::{BoxBlocks, Shared};
use super::conditions::{self, Conditions};
use super::gates::{self, Declared, PRE_RECONCILE, PreReconcile};
use super::plan::{self, Plan};
use super::queue::{QUEUE, period};
use super::watches::{OBSERVE, WATCH};
use crate::expr::{Scope, Template, Uses, parse_duration};
use crate::yaml::{Block, Entry, Field, Shape, Type, field, misplaced, older, refused};

const GLOBS: Type = Type::List(&Type::Text);
pub(super) const ALLOWED: Field =
    field("allowedNamespaces", GLOBS, "Only namespaces that match one of these globs.");
pub(super) const RESTRICTED: Field = field(
    "restrictedNamespaces",
    GLOBS,
    "No object or child in a namespace that matches one of these globs.",
);
pub(super) const LIFECYCLE: Field = refused(
    "deletionProtection removeFinalizers ignoreStatusPatch ignoreObservedGeneration",
    "keyq cannot switch that; a constructor's reconciler has full control",
);
const PRE: Field = field("preReconcile", Type::Block(&PRE_RECONCILE), "Sentinels and gates.");
const ON_CREATE: Field =
    field("onCreate", Type::Block(&plan::CHILDREN), "Children to create when they are absent.");
const ON_RECONCILE: Field =
    field("onReconcile", Type::Block(&plan::CHILDREN), "Children to keep in step.");
const ON_DELETE: Field =
    field("onDelete", Type::Block(&plan::CHILDREN), "Children to create before the object goes.");
const STATUS: Field =
    field("status", Type::Block(&plan::STATUS), "Fields to write to the object's status.");
const EMITS: Field = field("emit", Type::Block(&EMIT), "Events, and another place for `status`.");
const FINALIZERS: Field = field("finalizers", Type::List(&Type::Text), "Finalizers to hold.");
const HOOKS: Field =
    field("hooks", Type::Block(&plan::HOOKS), "A Rust hook to run beside the templates.");
const CONSTRUCTOR: Field =
    field("constructor", Type::Block(&plan::CONSTRUCTOR), "A Rust reconciler to run alone.");
const DEFAULT: Field = field("default", Type::Bool, "False when a constructor takes over.");
const TIMEOUT: Field = field("timeout", Type::Duration, "Fail a reconcile that takes longer.");
const REQUEUES: Field = field("requeue", Type::Block(&REQUEUE), "Run again after a success.");
const NOT_IN_BOX: Field = refused(
    "cross providers rollback rollBackOnError when or anyOf",
    "keyq has nothing like it; use a gate, a secondary watch or a Rust hook",
);
const NOT_IN_RECONCILER: Field =
    refused("profile imports remote normalize", "write the settings and children out in full");
const BASE_ONLY: &str = "all targets share the controller's; set it in the base `operatorBox`";

pub(super) static BASE_BOX: Shape = Shape::new(
    "operatorBox",
    &[
        field("reconciler", Type::Block(&RECONCILER), "Workers, queue and Rust code.")
            .alias("reconcile"),
        PRE,
        field("observe", Type::Block(&OBSERVE), "Other objects that should wake a primary."),
        field("watch", Type::List(&Type::Block(&WATCH)), "Another place for `observe.watch`."),
        field("runtime", Type::Block(&RUNTIME), "Another place for finalizers and namespaces."),
        FINALIZERS,
        ON_CREATE,
        ON_RECONCILE,
        ON_DELETE,
        STATUS,
        EMITS,
        older("default", Type::Bool),
        older("hooks", Type::Block(&plan::HOOKS)),
        older("constructor", Type::Block(&plan::CONSTRUCTOR)),
        NOT_IN_BOX,
    ],
);

pub(super) static TARGET_BOX: Shape = Shape::new(
    "targetBox",
    &[
        field("reconciler", Type::Block(&TARGET_RECONCILER), "Rust code, requeue and timeout.")
            .alias("reconcile"),
        PRE,
        ON_CREATE,
        ON_RECONCILE,
        ON_DELETE,
        STATUS,
        EMITS,
        misplaced("workers resync queue observe watch runtime finalizers", BASE_ONLY),
        NOT_IN_BOX,
    ],
);

static RECONCILER: Shape = Shape::new(
    "reconciler",
    &[
        field("workers", Type::Int, "How many objects are reconciled at once."),
        TIMEOUT,
        field("maxPerSecond", Type::Number, "Start no more reconciles than this."),
        field("resync", Type::Duration, "Reconcile every object this often, in the low lane."),
        REQUEUES,
        field("queue", Type::Block(&QUEUE), "Depth, retries and debouncing."),
        HOOKS,
        DEFAULT,
        CONSTRUCTOR,
        ON_CREATE,
        ON_RECONCILE,
        ON_DELETE,
        NOT_IN_RECONCILER,
    ],
);

static TARGET_RECONCILER: Shape = Shape::new(
    "targetReconciler",
    &[
        TIMEOUT,
        REQUEUES,
        HOOKS,
        DEFAULT,
        CONSTRUCTOR,
        ON_CREATE,
        ON_RECONCILE,
        ON_DELETE,
        misplaced("workers resync queue maxPerSecond", BASE_ONLY),
        NOT_IN_RECONCILER,
    ],
);

static RUNTIME: Shape = Shape::new(
    "runtime",
    &[
        FINALIZERS,
        ALLOWED,
        RESTRICTED,
        LIFECYCLE,
        refused(
            "cleanup rollback",
            "keyq never deletes or rolls back the object that it reconciles",
        ),
    ],
);

static EMIT: Shape = Shape::new(
    "emit",
    &[
        STATUS,
        field(
            "events",
            Type::Map(&Type::Block(&plan::EMITTED)),
            "Kubernetes Events about the object.",
        ),
    ],
);

static REQUEUE: Shape = Shape::new(
    "requeue",
    &[
        field("after", Type::Text, "A duration, or a template that gives one.").required(),
        conditions::WHEN,
        conditions::OR,
        conditions::FAIL_POLICY,
    ],
);

pub(super) fn base_blocks<'a>(controller: &Block<'a>, shared: &Shared<'a>) -> BoxBlocks<'a> {
    let mut blocks = blocks_within(controller.block("operatorBox", &BASE_BOX), &RECONCILER);
    blocks.outer.extend(shared.finalizers.map(|entry| ("finalizers", entry)));
    blocks.outer.extend(controller.get("enrich").map(|entry| ("enrich", entry)));
    let is_older = |name| matches!(name, "workers" | "resync" | "queue");
    blocks.older.extend(controller.fields().filter(|(name, _)| is_older(*name)));
    blocks
}

pub(super) fn target_blocks<'a>(target: &Block<'a>) -> BoxBlocks<'a> {
    blocks_within(target.block("operatorBox", &TARGET_BOX), &TARGET_RECONCILER)
}

fn blocks_within<'a>(top: Option<Block<'a>>, reconciler: &'static Shape) -> BoxBlocks<'a> {
    let inner = |name, shape| top.as_ref()?.block(name, shape);
    BoxBlocks {
        reconciler: inner("reconciler", reconciler),
        runtime: inner("runtime", &RUNTIME),
        emit: inner("emit", &EMIT),
        older: Vec::new(),
        outer: Vec::new(),
        top,
    }
}

/// What one box declares. In a target, `None` stands for the base's.
pub(crate) struct OperatorBox {
    pub(crate) pre_reconcile: Option<PreReconcile>,
    pub(crate) requeue: Option<Requeue>,
    /// `Some(None)` is a timeout that has been switched off.
    pub(crate) timeout: Option<Option<Duration>>,
    /// The reconciler, with whatever it inherits.
    pub(crate) plan: Plan,
}

pub(crate) struct Requeue {
    pub(crate) after: After,
    pub(crate) conditions: Conditions,
}

pub(crate) enum After {
    Never,
    Fixed(Duration),
    Template { source: String, compiled: Arc<Template> },
}

impl Requeue {
    /// Whether any of its expressions passes `test`.
    pub(super) fn mentions(&self, test: &impl Fn(&Uses) -> bool) -> bool {
        matches!(&self.after, After::Template { compiled, .. } if test(compiled.uses()))
            || self.conditions.mentions(test)
    }
}

impl OperatorBox {
    pub(super) fn read(blocks: &BoxBlocks<'_>, base: Option<&Self>, scope: &Scope) -> Self {
        let pre_reconcile =
            blocks.get("preReconcile").and_then(|pre| PreReconcile::read(pre, scope));
        let effective =
            pre_reconcile.as_ref().or(base.and_then(|base| base.pre_reconcile.as_ref()));
        let scope = gates::scope_with(scope, effective.map_or(&[], |pre| &pre.sentinels));
        if let (Some(_), Some(constructor)) = (blocks.get("hooks"), blocks.get("constructor")) {
            constructor
                .error("both `hooks` and `constructor` are given")
                .help("keep one of the two");
        }
        Self {
            requeue: blocks.get("requeue").and_then(|entry| requeue(entry, &scope)),
            timeout: blocks.get("timeout").map(period),
            plan: Plan::read(blocks, base.map(|base| &base.plan), &scope),
            pre_reconcile,
        }
    }

    /// The sentinels that this box itself declares.
    pub(crate) fn sentinels(&self) -> &[Declared] {
        self.pre_reconcile.as_ref().map_or(&[], |pre| &pre.sentinels)
    }
}

fn requeue(entry: Entry<'_>, scope: &Scope) -> Option<Requeue> {
    let block = entry.block(&REQUEUE)?;
    let conditions = Conditions::read(&block, scope);
    let entry = block.get("after")?;
    let after = entry.parse(|text| match text {
        "" => Ok(After::Never),
        _ if text.contains("{{") => Template::compile(text, scope)
            .map(|compiled| After::Template { source: text.to_owned(), compiled: compiled.into() }),
        _ => parse_duration(text)
            .map(|after| if after.is_zero() { After::Never } else { After::Fixed(after) }),
    })?;
    if let After::Template { compiled, .. } = &after {
        scope.review(compiled.uses(), entry);
    }
    Some(Requeue { after, conditions })
}
