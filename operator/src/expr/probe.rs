//! A way to reach expressions alone, for the fuzzer and for tests.

use std::time::{Duration, SystemTime};

use keyq_kube::Facts;
use keyq_kube::Sentinels;
use keyq_kube::object::{Object, Path};

use super::{Condition, Input, Notes, Scope, Template};
use crate::yaml::diagnostic::Report;
use crate::yaml::{self, Entry};

/// Compiles a YAML map of `notes`, `when` and `templates`, and evaluates it against an object.
///
/// Gives every diagnostic if there are any, and otherwise each condition's answer and each
/// template's text. The sentinels are `generationChanged` (true), `labelsChanged` (false) and
/// `phase` (from `Pending` to `Running`). It is noon UTC on Wednesday 1 July 2026.
///
/// It is for keyq's own fuzz targets, and may change or go in any release.
pub fn probe_expressions(source: &[u8], object: &[u8]) -> Vec<Result<String, String>> {
    probe_at(source, object, SystemTime::UNIX_EPOCH + Duration::from_secs(1_782_907_200))
}

pub(super) fn probe_at(
    source: &[u8],
    object: &[u8],
    now: SystemTime,
) -> Vec<Result<String, String>> {
    let (conditions, templates) = match compile(source) {
        Ok(compiled) => compiled,
        Err(diagnostics) => return diagnostics.into_iter().map(Err).collect(),
    };
    let object = match Object::parse(object) {
        Ok(object) => object,
        Err(error) => return vec![Err(error.to_string())],
    };
    let sentinels = sentinels();
    let facts = Facts::new(&object, &sentinels).at(now);
    let input = Input::new(&facts);
    let answers = conditions.iter().map(|c| c.evaluate(&input).map(|holds| holds.to_string()));
    answers.chain(templates.iter().map(|t| t.render(&input).map(String::from))).collect()
}

pub(super) fn sentinels() -> Sentinels {
    let pairs = [
        ("generationChanged", "true"),
        ("labelsChanged", "false"),
        ("phase", "true"),
        ("phase.from", "Pending"),
        ("phase.to", "Running"),
    ];
    pairs.into_iter().collect()
}

pub(super) fn compile(source: &[u8]) -> Result<(Vec<Condition>, Vec<Template>), Vec<String>> {
    let report = Report::new("probe");
    let (mut conditions, mut templates) = (Vec::new(), Vec::new());
    for document in yaml::parse(source, &report).unwrap_or_default() {
        let root = Entry::root("probe", &document.root, &report);
        let list = |key| root.child(key).map(Entry::list).unwrap_or_default();
        let notes = Notes::read(root.child("notes"));
        let scope = Scope::new(&notes)
            .sentinels(["generationChanged", "labelsChanged", "phase"])
            .capture("phase", &Path::from_segments(["status", "phase"]))
            .children(true, false);
        conditions.extend(list("when").into_iter().filter_map(|e| Condition::read(e, &scope)));
        let compile = |entry: Entry| entry.parse(|text| Template::compile(text, &scope));
        templates.extend(list("templates").into_iter().filter_map(compile));
        notes.report_unknown_names(root.child("notes"));
    }
    match report.finish() {
        found if found.is_empty() => Ok((conditions, templates)),
        found => Err(found.iter().map(ToString::to_string).collect()),
    }
}
