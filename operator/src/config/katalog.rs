//! The top of the file: which document is the configuration, its header, and its controllers.

use std::path::Path;

use super::blocks::Shared;
use super::controller::{self, CONTROLLER, Controller};
use super::{advice, placement};
use crate::expr::{NOTES, Notes};
use crate::yaml::diagnostic::{Place, Report};
use crate::yaml::{Document, Entry, Shape, Type, field, ignored, refused};

const API_VERSION: &str = "orkestra.orkspace.io/v1";

/// One short line can stand for each of these through an alias, and each takes time to build.
const MAX_CONTROLLERS: usize = 1000;
const MAX_REGEXES: usize = 1000;
/// A target that inherits children and status fields costs as much as one that spells them out.
const MAX_DECLARED: usize = 200_000;

pub(super) static KATALOG: Shape = Shape::new(
    "keyq configuration",
    &[
        field("apiVersion", Type::OneOf(&[API_VERSION]), "Optional."),
        field("kind", Type::OneOf(&["Katalog"]), "Optional. Documents of other kinds are skipped."),
        field("metadata", Type::Block(&METADATA), "For people; nothing depends on it."),
        field("anchors", Type::Any, "A place to define YAML anchors."),
        field("notes", NOTES, "Named expressions that any template can call."),
        field("spec", Type::Block(&SPEC), "The controllers.").required(),
        ignored("gateway notification lifecycle policy publish profiles crossAccess"),
        refused("imports sources", "keyq reads one file; list every controller under `spec.crds`"),
        refused("security", "keyq runs no webhooks, so it cannot protect anything"),
        refused("providers", "keyq manages no cloud resources; do that in a Rust hook"),
    ],
)
.holding_anchors();

static METADATA: Shape = Shape::new(
    "metadata",
    &[
        field("name", Type::Text, "A name for this file."),
        field("namespace", Type::Text, "Not the namespace that is watched."),
        field("labels", Type::Map(&Type::Scalar), "For your own tools."),
        field("annotations", Type::Map(&Type::Scalar), "For your own tools."),
        ignored("author version license tags deprecation projects"),
    ],
);

static SPEC: Shape = Shape::new(
    "spec",
    &[
        field("crds", Type::Map(&Type::Block(&CONTROLLER)), "One controller per entry.").required(),
        field("finalizers", Type::List(&Type::Text), "For controllers that name none themselves."),
        refused("imports", "keyq reads one file; list every controller under `spec.crds`"),
    ],
);

pub(super) fn read(
    documents: &[Document],
    folder: &Path,
    report: &Report,
) -> Option<Vec<Controller>> {
    let (document, root) = choose(documents, report)?;
    document.report_faults(report);
    let top = root.block(&KATALOG)?;
    if let Some(kind) = top.get("kind") {
        kind.one_of(&["Katalog"]);
    }
    if let Some(version) =
        top.get("apiVersion").filter(|version| version.text() != Some(API_VERSION))
    {
        version.warn("unknown `apiVersion`").help(format_args!("it is read as {API_VERSION}"));
    }
    top.block("metadata", &METADATA);
    let notes = Notes::read(top.get("notes"));

    let spec = top.block("spec", &SPEC)?;
    let crds = spec.get("crds")?;
    if crds.is_list() {
        let help = "write each controller as `NAME:` with its fields below, not as `- name: NAME`";
        crds.error("`crds` must be a map, but is a list").help(help);
        return None;
    }
    let entries = crds.entries();
    if entries.is_empty() && crds.is_map() {
        crds.error("`crds` has no controllers").help("add one, such as `web: {apiTypes: …}`");
    }
    let is_regex = |entry: Entry<'_>| entry.name() == "regex" || entry.scalar() == Some("regex");
    for (count, limit, what) in [
        (entries.len(), MAX_CONTROLLERS, "controllers"),
        (crds.count(&is_regex), MAX_REGEXES, "regular expressions"),
    ] {
        if count > limit {
            crds.error(format_args!("there are {count} {what} in here, and the limit is {limit}"));
            return None;
        }
    }
    let notes_digest = top.get("notes").map(controller::digest_of).unwrap_or_default();
    let shared = Shared { notes, notes_digest, folder, finalizers: spec.get("finalizers") };
    let mut read: Vec<_> =
        entries.iter().filter_map(|&entry| controller::read(entry, &shared)).collect();
    let boxes =
        read.iter().flat_map(|one| one.boxes().map(|own| own.plan.size() + one.watches.len()));
    let count: usize = boxes.sum();
    if count > MAX_DECLARED {
        crds.error(format_args!(
            "there are {count} children, status fields, finalizers and watches in here, counting \
             those that each target inherits, and the limit is {MAX_DECLARED}"
        ));
        return None;
    }
    for controller in &read {
        placement::check(controller, report);
        if controller.enabled {
            advice::give(controller, report);
        }
    }
    controller::introduce_siblings(&mut read);
    if !read.is_empty() && read.len() == entries.len() && !read.iter().any(|one| one.enabled) {
        crds.warn("every controller is disabled, so nothing will run");
    }
    shared.notes.report_unknown_names(top.get("notes"));
    Some(read)
}

/// The first document that says it is a Katalog, or else the one that looks most like it.
fn choose<'a>(documents: &'a [Document], report: &'a Report) -> Option<(&'a Document, Entry<'a>)> {
    let likeness = |root: Entry<'_>| {
        let kind = root.child("kind").and_then(Entry::scalar);
        let has_crds = root.child("spec").is_some_and(|spec| spec.child("crds").is_some());
        match (kind, has_crds) {
            (Some("Katalog"), _) => 4,
            (None, true) => 3,
            (Some(_), true) => 2,
            (None, false) => u8::from(!root.is_null()),
            (Some(_), false) => 0,
        }
    };
    let roots =
        || documents.iter().map(|one| (one, Entry::root("the top level", &one.root, report)));
    let Some(best) = roots().map(|(_, root)| likeness(root)).max().filter(|&best| best > 0) else {
        let help = "a configuration has `kind: Katalog`, or no kind, and a `spec.crds`";
        report.error(Place { line: 1, column: 1 }, "the file holds no configuration").help(help);
        return None;
    };
    let (document, root) = roots().find(|(_, root)| likeness(*root) == best)?;
    for (_, other) in
        roots().filter(|(_, other)| likeness(*other) >= 3 && other.place() != root.place())
    {
        let line = root.place().line;
        other
            .warn(format_args!(
                "this configuration is skipped: only the one on line {line} is read"
            ))
            .help("move its controllers into that one");
    }
    Some((document, root))
}
