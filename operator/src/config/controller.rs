//! One entry of `spec.crds`: which objects it takes, its box, and its targets.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use keyq_serve::internal::digest;

use super::blocks::{BoxBlocks, Shared};
use super::gates::{self, Declared, Gate, PreReconcile};
use super::kinds::API_TYPES;
use super::names;
use super::operator_box::{
    self, ALLOWED, BASE_BOX, LIFECYCLE, OperatorBox, RESTRICTED, TARGET_BOX,
};
use super::plan::{self, Child, Model, Namespace, Plan};
use super::queue::{QUEUE, Tuning};
use super::selection::{self, Selection};
use super::siblings::Siblings;
use super::watches::{self, Watch};
use crate::expr::{Condition, Observed, Scope, Subject};
use crate::yaml::{Block, Entry, Shape, Type, field, ignored, older, refused};

pub(super) static CONTROLLER: Shape = Shape::new(
    "controller",
    &[
        field("apiTypes", Type::Block(&API_TYPES), "The kind that it reconciles."),
        field("crdFile", Type::Text, "A file with the CRD, to take the kind from."),
        field("enabled", Type::Bool, "With false, it is checked but does not run."),
        field("namespace", Type::Text, "Watch only this namespace."),
        field("namespaced", Type::Bool, "False for a cluster-scoped kind."),
        field(
            "labelSelector",
            Type::Map(&Type::Scalar),
            "Watch only objects with all these labels.",
        ),
        field(
            "fieldSelector",
            Type::Map(&Type::Scalar),
            "Watch only objects with all these fields.",
        ),
        ALLOWED,
        RESTRICTED,
        field(
            "enrich",
            Type::List(&Type::OneOf(plan::ENRICH)),
            "Live data about children to fetch: pods, events.",
        ),
        field(
            "operatorBox",
            Type::Block(&BASE_BOX),
            "What it lets through, and what it does then.",
        ),
        field("serve", Type::Block(&SERVE), "Other boxes, which an object picks by annotation."),
        field("adopt", Type::Bool, "Take over the children of an earlier owner of the same name."),
        older("workers", Type::Int),
        older("resync", Type::Duration),
        older("queue", Type::Block(&QUEUE)),
        ignored("crFiles setup mode endpoints webhooks crossAccess critical workersActive"),
        ignored("katalogName katalogNamespace katalogDescription katalogVersion"),
        LIFECYCLE,
        refused("conversion", "keyq runs no webhooks"),
        refused("normalize labels", "keyq does not change the objects that it reconciles"),
        refused("imports", "keyq has no Motifs; write the children out"),
        refused("enrichAll", "name what you need: `enrich: [pods, events]`"),
        field("forceConflict", Type::Bool, "Must be true: children are always applied with force."),
    ],
);

static SERVE: Shape = Shape::new(
    "serve",
    &[
        field(
            "target",
            Type::Either(&[Type::Map(&Type::Block(&TARGET)), Type::Text]),
            "Boxes by name.",
        ),
        ignored("enabled modes include fields labels annotations ignore title category apply"),
        ignored("matchFields name namespace config tokens clusters"),
    ],
);

static TARGET: Shape = Shape::new(
    "target",
    &[
        field(
            "operatorBox",
            Type::Block(&TARGET_BOX),
            "Each block here replaces the base's whole.",
        ),
        ignored("primary enabled apply fieldSelector modes include tokens config clusters"),
    ],
);

pub(crate) struct Controller {
    pub(crate) name: String,
    /// Changes with anything that it is configured by, but not with comments or layout.
    pub(crate) revision: String,
    pub(crate) enabled: bool,
    pub(crate) selection: Selection,
    pub(crate) allowed_namespaces: Vec<String>,
    pub(crate) restricted_namespaces: Vec<String>,
    pub(crate) tuning: Tuning,
    pub(crate) base: OperatorBox,
    pub(crate) targets: Vec<(String, OperatorBox)>,
    pub(crate) watches: Vec<Watch>,
    pub(crate) siblings: Siblings,
    pub(crate) adopts: bool,
    /// The sentinels whose captured values may be a Secret's.
    pub(crate) secret_captures: Vec<String>,
    /// Whether any expression or sentinel reads more of the primary than its metadata.
    reads_body: bool,
}

impl Controller {
    /// The base box, then each target's.
    pub(crate) fn boxes(&self) -> impl Iterator<Item = &OperatorBox> {
        [&self.base].into_iter().chain(self.targets.iter().map(|(_, target)| target))
    }

    /// Each `preReconcile` that is declared.
    pub(crate) fn pre_reconciles(&self) -> impl Iterator<Item = &PreReconcile> {
        self.boxes().filter_map(|one| one.pre_reconcile.as_ref())
    }

    /// Whether a sentinel or condition on the primary looks at `managedFields`, which are cut out otherwise.
    pub(crate) fn reads_managed_fields(&self) -> bool {
        let gates = self.pre_reconciles().flat_map(|pre| [&pre.enqueue, &pre.reconcile]).flatten();
        let requeues = self.boxes().filter_map(|one| one.requeue.as_ref());
        (gates.map(|gate| &gate.conditions))
            .chain(requeues.map(|requeue| &requeue.conditions))
            .chain(self.tuning.sheds().map(|shed| &shed.conditions))
            .any(|conditions| conditions.iter().any(Condition::reads_managed_fields))
            || self.boxes().flat_map(OperatorBox::sentinels).any(Declared::reads_managed_fields)
            || self.boxes().any(|one| one.plan.reads_managed_fields())
    }

    /// Whether any of its watches keeps `managedFields`.
    pub(crate) fn keeps_managed_fields(&self) -> bool {
        self.reads_managed_fields() || self.watches.iter().any(|watch| watch.reads_managed_fields)
    }

    /// Whether any box declares a reconciler. If none does, it only reports its events.
    pub(crate) fn reconciles(&self) -> bool {
        self.boxes().any(|one| one.plan.is_declared())
    }

    /// Whether any box has `emit.events`.
    pub(crate) fn emits(&self) -> bool {
        self.boxes().any(|one| !one.plan.events.is_empty())
    }

    /// The plan for an object that names `target`.
    pub(crate) fn plan_of(&self, target: Option<&str>) -> &Plan {
        let own = self.targets.iter().find(|(name, _)| Some(name.as_str()) == target);
        &own.map_or(&self.base, |(_, own)| own).plan
    }

    /// The plans whose templates can run.
    pub(crate) fn templated(&self) -> impl Iterator<Item = &Plan> {
        let plans = self.boxes().map(|one| &one.plan);
        plans.filter(|plan| !plan.is_constructor() && self.reconciles())
    }

    /// The one namespace that a child can be in, if there is one.
    pub(crate) fn namespace_of(&self, child: &Child) -> Option<String> {
        match &child.namespace {
            _ if child.kind.cluster_scoped => None,
            Namespace::Owners => self.selection.namespace.clone(),
            Namespace::Fixed(namespace) => Some(namespace.clone()),
            Namespace::Any(_) => None,
        }
    }

    /// Whether a hook or a constructor runs, which may read anything that is cached.
    fn has_code(&self) -> bool {
        self.boxes().any(|one| !matches!(one.plan.model, Model::Declarative))
    }

    /// Whether it only reports on Secrets, and reads none of their data. A reconciler needs its
    /// primary whole: metadata alone does not even name the kind.
    pub(crate) fn needs_only_metadata(&self) -> bool {
        self.selection.kind.is_secret() && !self.reads_body && !self.reconciles() && !self.emits()
    }

    /// For each of its watches, whether the objects' metadata is all that it needs.
    pub(crate) fn watches_only_metadata(&self) -> impl Iterator<Item = bool> {
        let has_code = self.has_code();
        self.watches.iter().map(move |watch| !watch.reads_body && !has_code)
    }

    pub(crate) fn is_ever_event_aware(&self) -> bool {
        self.pre_reconciles().any(|pre| pre.event_aware)
    }
}

pub(super) fn read(entry: Entry<'_>, shared: &Shared<'_>) -> Option<Controller> {
    let block = entry.block(&CONTROLLER)?;
    if entry.name().is_empty() {
        entry.error("a controller's name is empty").help("name it after its kind");
    }
    if let Some(force) = block.get("forceConflict").filter(|force| force.boolean() == Some(false)) {
        force.error("`forceConflict: false` is not supported").help("keyq always repairs drift");
    }
    let blocks = operator_box::base_blocks(&block, shared);
    let target_blocks: Vec<_> = target_boxes(&block).collect();
    let (selection, schema) = selection::read(&block, shared.folder);
    let scope = Scope::new(&shared.notes);
    let mut watches = watches::read(&blocks, &gates::declared_in(&blocks), &scope);
    watches.iter_mut().for_each(|watch| watch.narrow_to(&selection));

    let mut subject =
        Subject { schema, ..Subject::of(&selection.kind.group, &selection.kind.name) };
    for own in target_blocks.iter().map(|(_, own)| own).chain([&blocks]) {
        plan::foresee_children(own, &mut subject);
    }
    for watch in &watches {
        let named = || watch.gate.iter().flat_map(Gate::named);
        subject.watch_sentinels.extend(named().cloned());
        subject
            .secret_sentinels
            .extend(named().filter(|_| watch.selection.kind.is_secret()).cloned());
    }
    subject.observed = Observed::of(watches.iter().filter_map(|watch| watch.entry.as_ref()));
    let scope = scope.about(subject);
    let base = OperatorBox::read(&blocks, None, &scope);
    let targets: Vec<_> = (target_blocks.iter())
        .map(|(name, own)| ((*name).to_owned(), OperatorBox::read(own, Some(&base), &scope)))
        .collect();

    let globs = |name| {
        let lists =
            [block.get(name), blocks.runtime.as_ref().and_then(|runtime| runtime.get(name))];
        let items = lists.into_iter().flatten().flat_map(Entry::list);
        items.filter_map(|item| item.parse(names::namespace_glob)).collect()
    };
    let mut controller = Controller {
        name: entry.name().to_owned(),
        revision: digest_of(entry) + &shared.notes_digest,
        enabled: block.get("enabled").and_then(Entry::boolean).unwrap_or(true),
        adopts: block.get("adopt").and_then(Entry::boolean) == Some(true),
        allowed_namespaces: globs("allowedNamespaces"),
        restricted_namespaces: globs("restrictedNamespaces"),
        tuning: Tuning::default(),
        secret_captures: Vec::new(),
        reads_body: false,
        selection,
        watches,
        siblings: Siblings::default(),
        base,
        targets,
    };
    // The queue is shared by all targets, so its conditions may name any of their sentinels.
    let declared: Vec<_> = controller.boxes().flat_map(OperatorBox::sentinels).cloned().collect();
    controller.tuning = Tuning::read(&blocks, &gates::scope_with(&scope, &declared));
    let is_secret = |one: &&Declared| {
        one.captured().is_some_and(|path| scope.captures_a_secret(&one.name, path))
    };
    controller.secret_captures =
        declared.iter().filter(is_secret).map(|one| one.name.clone()).collect();
    controller.reads_body =
        scope.subject().body_is_read.load(Relaxed) || declared.iter().any(Declared::reads_body);
    for watch in &mut controller.watches {
        watch.carried =
            watch.entry.as_ref().and_then(|name| scope.subject().observed.extract(name));
    }
    Some(controller)
}

pub(super) fn digest_of(entry: Entry<'_>) -> String {
    let mut json = entry.json_as_written();
    json.sort_all_objects();
    digest(&json.to_string())
}

fn target_boxes<'a>(controller: &Block<'a>) -> impl Iterator<Item = (&'a str, BoxBlocks<'a>)> {
    let targets = controller.block("serve", &SERVE).and_then(|serve| serve.get("target"));
    // A lone name is Orkestra's way to name the base box.
    let targets = targets.filter(|targets| !targets.is_scalar()).map(Entry::entries);
    let blocks = |target: Entry<'a>| {
        Some((target.name(), operator_box::target_blocks(&target.block(&TARGET)?)))
    };
    targets.into_iter().flatten().filter_map(blocks)
}

/// Tells the enabled controllers of each kind about each other.
pub(super) fn introduce_siblings(controllers: &mut [Controller]) {
    let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
    for controller in controllers.iter_mut().filter(|controller| controller.enabled) {
        let kind = &controller.selection.kind;
        by_kind.entry((kind.group.clone(), kind.name.clone())).or_default().push(controller);
    }
    for all in by_kind.into_values() {
        let names: Arc<HashSet<_>> = Arc::new(all.iter().map(|one| one.name.clone()).collect());
        let shares = |one: &Controller| {
            let ours = held(one);
            !ours.is_empty()
                && all.iter().any(|other| {
                    other.name != one.name
                        && held(other).iter().any(|finalizer| ours.contains(finalizer))
                        && !one.selection.excludes(&other.selection)
                })
        };
        let sharing: Vec<_> = all.iter().map(|one| shares(one)).collect();
        for (one, share_a_finalizer) in all.into_iter().zip(sharing) {
            one.siblings = Siblings { names: names.clone(), share_a_finalizer };
        }
    }
}

/// The declared finalizers that keyq holds for it. They are the same under every target.
fn held(controller: &Controller) -> &[String] {
    controller.templated().next().map_or(&[], |plan| &plan.finalizers)
}
