//! Picking Kubernetes Events.

use std::borrow::Cow;

use crate::object::{Json, Object};

/// Which Kubernetes Events count. Every field that is set must be equal.
///
/// It reads `events.k8s.io/v1` and core `v1` alike, though they name two of these fields differently.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct EventMatch {
    texts: Vec<(Names, String)>,
    references: Vec<(Names, Reference)>,
}

/// The names of one field.
type Names = &'static [&'static str];

pub(super) const REGARDING: Names = &["regarding", "involvedObject"];

/// The object that an Event is about. Every field that is set must be equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Reference(Vec<(&'static str, String)>);

impl EventMatch {
    /// Every Event.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its `reason`.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        self.text(&["reason"], reason.into())
    }

    /// Its `action`.
    pub fn action(self, action: impl Into<String>) -> Self {
        self.text(&["action"], action.into())
    }

    /// Its `type`: `Normal` or `Warning`.
    pub fn event_type(self, event_type: impl Into<String>) -> Self {
        self.text(&["type"], event_type.into())
    }

    /// Its `reportingController`.
    pub fn reporting_controller(self, controller: impl Into<String>) -> Self {
        self.text(&["reportingController", "reportingComponent"], controller.into())
    }

    /// Its `reportingInstance`.
    pub fn reporting_instance(self, instance: impl Into<String>) -> Self {
        self.text(&["reportingInstance"], instance.into())
    }

    /// The object in its `regarding`.
    pub fn regarding(mut self, reference: Reference) -> Self {
        self.references.push((REGARDING, reference));
        self
    }

    /// The object in its `related`.
    pub fn related(mut self, reference: Reference) -> Self {
        self.references.push((&["related"], reference));
        self
    }

    /// Whether `event` counts.
    pub(super) fn matches(&self, event: &Object) -> bool {
        let field = |names: Names| names.iter().find_map(|name| event.root().get(name));
        self.texts.iter().all(|(names, wanted)| text(field(names)) == **wanted)
            && self.references.iter().all(|(names, wanted)| wanted.matches(field(names)))
    }

    fn text(mut self, names: Names, wanted: String) -> Self {
        self.texts.push((names, wanted));
        self
    }
}

impl Reference {
    /// Any object.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its `apiVersion`.
    pub fn api_version(self, api_version: impl Into<String>) -> Self {
        self.with("apiVersion", api_version.into())
    }

    /// Its `kind`.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        self.with("kind", kind.into())
    }

    /// Its `name`.
    pub fn name(self, name: impl Into<String>) -> Self {
        self.with("name", name.into())
    }

    /// Its `namespace`.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        self.with("namespace", namespace.into())
    }

    fn with(mut self, field: &'static str, wanted: String) -> Self {
        self.0.push((field, wanted));
        self
    }

    fn matches(&self, reference: Option<Json<'_>>) -> bool {
        self.0
            .iter()
            .all(|(field, wanted)| text(reference.and_then(|it| it.get(field))) == **wanted)
    }
}

pub(super) fn text(value: Option<Json<'_>>) -> Cow<'_, str> {
    value.map(Json::text).unwrap_or_default()
}
