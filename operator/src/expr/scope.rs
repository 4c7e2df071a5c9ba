//! The names that an expression may use where it stands.

use std::sync::Arc;

use keyq_kube::Builtin;

use super::template::{Uses, functions};
use super::{Notes, Template, did_you_mean};
use crate::yaml::Entry;

/// Live data about children, which is fetched only when the configuration declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Enrich {
    /// A list of `{name, ready, crashing}`.
    Pods,
    /// A list of `{reason, message}`, oldest first.
    Events,
}

impl Enrich {
    /// Its word in `enrich:`.
    pub fn name(self) -> &'static str {
        ["pods", "events"][self as usize]
    }

    /// The field of a child that holds it.
    pub fn key(self) -> &'static str {
        ["_pods", "_warnings"][self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    pub(super) notes: Notes,
    pub(super) sentinels: Vec<String>,
    captures: Vec<String>,
    /// Whether there is a `.children`.
    children: bool,
    enrich: [bool; 2],
}

impl Scope {
    pub fn new(notes: &Notes) -> Self {
        Self { notes: notes.clone(), ..Self::default() }
    }

    /// Adds sentinels that may be named here.
    pub fn sentinels(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.sentinels.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self.notes.declare(&self.sentinels);
        self
    }

    /// Adds sentinels that have `.from` and `.to`.
    pub fn captures(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.captures.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Adds `.children`, and allows the functions on their pods and events as given.
    pub fn children(self, pods: bool, events: bool) -> Self {
        Self { children: true, enrich: [pods, events], ..self }
    }

    /// No error, since the object may have a field of that name.
    pub fn warn_of_children(&self, uses: &Uses, at: Entry) {
        if uses.top_children && !self.children {
            at.warn("`.children` has no value here: only children and status fields see it")
                .help("copy what you need to a status field, and read that");
        }
    }

    pub(super) fn note(&self, name: &str) -> Option<&Arc<Template>> {
        self.notes.get(name)
    }

    pub(super) fn allows(&self, uses: &Uses) -> Result<(), String> {
        if let Some(name) = uses.sentinels.iter().find(|name| !self.sentinels.contains(name)) {
            return Err(self.unknown(name));
        }
        if let Some(name) = uses.captures.iter().find(|name| !self.captures.contains(name)) {
            return Err(format!(
                "`{name}.from` and `{name}.to` need `capture: true` on the sentinel `{name}`"
            ));
        }
        match uses.enrich.iter().find(|(what, _)| !self.enrich[*what as usize]) {
            Some((what, function)) => Err(format!(
                "`{function}` needs `enrich: [{}]`, and works only in children and status fields",
                what.name()
            )),
            None => Ok(()),
        }
    }

    pub(super) fn unknown(&self, name: &str) -> String {
        if Builtin::from_name(name).is_some() {
            return format!(
                "the sentinel `{name}` is not declared; add it to `preReconcile.sentinels`"
            );
        }
        let known = (self.sentinels.iter().map(String::as_str))
            .chain(self.notes.names())
            .chain(Builtin::ALL.iter().map(|builtin| builtin.name()))
            .chain(functions::names());
        format!("unknown sentinel, note or function `{name}`{}", did_you_mean(name, known))
    }
}
