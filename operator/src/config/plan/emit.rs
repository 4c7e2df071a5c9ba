//! The `emit.events` block.

use std::sync::Arc;

use super::holds::holds;
use crate::config::conditions::{Conditions, OR, WHEN};
use crate::expr::{Input, Scope, Template, Uses};
use crate::yaml::diagnostic::Place;
use crate::yaml::{Entry, Shape, Type, field};

const TYPES: &[&str] = &["Normal", "Warning"];
const OUTCOMES: &[&str] = &["success", "always", "failure"];
/// The API server's own limits on an Event.
const LONGEST_REASON: usize = 128;
const LONGEST_MESSAGE: usize = 1024;

pub(crate) static EMITTED: Shape = Shape::new(
    "emittedEvent",
    &[
        field("type", Type::OneOf(TYPES), "Default Normal."),
        field("reason", Type::Text, "One word, or a template. By default this entry's name."),
        field("message", Type::Scalar, "Text or a template.").required(),
        field("on", Type::List(&Type::OneOf(OUTCOMES)), "Only a run that succeeds emits."),
        WHEN,
        OR,
    ],
);

/// One Kubernetes Event that a run may emit.
pub(crate) struct Emit {
    pub name: String,
    pub place: Place,
    /// One of [`TYPES`].
    pub kind: &'static str,
    reason: Option<Template>,
    message: Template,
    conditions: Conditions,
}

/// The first release took anything here and ignored it, so no mistake may stop a file from loading.
pub(super) fn read_all(events: Entry, scope: &Scope) -> Arc<[Emit]> {
    const FATE: &str = "so it is not emitted";
    let entries = events.leniently(FATE, || Some(events.entries())).unwrap_or_default();
    let read = |entry: Entry| entry.leniently(FATE, || Emit::read(entry, scope));
    entries.into_iter().filter_map(read).collect()
}

/// Orkestra's `on`. keyq reports a run that fails with a Warning Event of its own.
fn check_outcomes(on: Entry) {
    const HELP: &str = "keyq reports a failure in a Warning Event of its own";
    let named: Vec<_> =
        on.list().into_iter().filter_map(|item| Some(OUTCOMES[item.one_of(OUTCOMES)?])).collect();
    if named.iter().all(|outcome| *outcome == "success") {
        return;
    }
    match named.iter().all(|outcome| *outcome == "failure") {
        true => on.error("a run that fails emits no entry").help(HELP),
        false => on.warn("this is emitted only after a run that succeeds").help(HELP),
    }
}

impl Emit {
    fn read(entry: Entry, scope: &Scope) -> Option<Self> {
        let block = entry.block(&EMITTED)?;
        let template = |name| {
            let written = block.get(name)?;
            let template = written.parse(|source| Template::compile(source, scope))?;
            scope.review_public(template.uses(), written);
            Some(template)
        };
        let kind = block.get("type").map_or(Some(0), |kind| kind.one_of(TYPES));
        block.get("on").into_iter().for_each(check_outcomes);
        let (reason, message) = (template("reason"), template("message"));
        Some(Self {
            name: entry.name().into(),
            place: entry.place(),
            conditions: Conditions::read(&block, scope),
            kind: TYPES[kind?],
            reason,
            message: message?,
        })
    }

    /// Whether any of its expressions passes `test`.
    pub fn mentions(&self, test: &impl Fn(&Uses) -> bool) -> bool {
        self.texts().any(test) || self.conditions.mentions(test)
    }

    /// What its reason and its message use.
    pub fn texts(&self) -> impl Iterator<Item = &Uses> {
        self.reason.iter().chain([&self.message]).map(Template::uses)
    }

    /// Its reason, unless that is a template.
    pub fn fixed_reason(&self) -> Option<&str> {
        self.reason.as_ref().map_or(Some(&self.name), Template::as_constant)
    }

    /// Its reason and its message, or `None` if its conditions do not hold.
    pub fn render(&self, input: &Input) -> Result<Option<[String; 2]>, String> {
        if !holds(&self.conditions, input)? {
            return Ok(None);
        }
        let reason = match &self.reason {
            Some(reason) => reason.publish(input)?.into_text(),
            None => self.name.as_str().into(),
        };
        let message = self.message.publish(input)?.into_text();
        let cut = |text: &str, most| text[..text.floor_char_boundary(most)].to_owned();
        Ok(Some([cut(&reason, LONGEST_REASON), cut(&message, LONGEST_MESSAGE)]))
    }
}
