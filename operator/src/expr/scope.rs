//! The names that an expression may use where it stands.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use keyq_kube::Builtin;
use keyq_kube::object::Path;

use super::reads::{CAPTURED, How, Read};
use super::template::{Uses, functions};
use super::{Notes, Subject, Template, did_you_mean};
use crate::secrets::PLACES;
use crate::yaml::Entry;

/// Live data about children, which is fetched only when the configuration declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Enrich {
    /// A list of `{name, ready, crashing, restartCount, reasons}`.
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
    /// Those of them that may carry a Secret's value.
    secret_captures: Vec<String>,
    subject: Arc<Subject>,
    /// What is rendered here goes into a Secret.
    confidential: bool,
    /// Whether there is a `.children`.
    children: bool,
    enrich: [bool; 2],
}

impl Scope {
    pub fn new(notes: &Notes) -> Self {
        Self { notes: notes.clone(), ..Self::default() }
    }

    /// Says what kind of object is seen here.
    pub fn about(self, subject: Subject) -> Self {
        Self { subject: subject.into(), ..self }
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// For the values of a Secret child.
    pub fn confidential(self) -> Self {
        Self { confidential: true, ..self }
    }

    /// Adds sentinels that may be named here.
    pub fn sentinels(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.sentinels.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self.notes.declare(&self.sentinels);
        self
    }

    /// Adds a sentinel that has the values at `path` as `.from` and `.to`.
    pub fn capture(mut self, name: &str, path: &Path) -> Self {
        self.captures.push(name.into());
        if self.captures_a_secret(name, path) {
            self.secret_captures.push(name.into());
        }
        self
    }

    pub fn captures_a_secret(&self, name: &str, path: &Path) -> bool {
        let read = Read::new(path.segments(), How::Copy);
        (self.subject.is_secret() || self.subject.secret_sentinels.contains(name))
            && PLACES.iter().any(|place| read.reaches(place))
    }

    /// Adds `.children`, and allows the functions on their pods and events as given.
    pub fn children(self, pods: bool, events: bool) -> Self {
        Self { children: true, enrich: [pods, events], ..self }
    }

    /// Works out what an expression that stands here sees of Secrets, and of the object.
    pub fn take_in(&self, uses: &mut Uses) {
        let subject = &self.subject;
        subject.observed.note(&uses.reads);
        let is_secret = |read: &&Read| match (read.key(0), read.key(1)) {
            (Some(CAPTURED), Some(name)) => self.secret_captures.iter().any(|known| known == name),
            _ => subject.is_secret_in(read),
        };
        let sees_any = subject.is_secret()
            || !subject.secret_children.is_empty()
            || !self.secret_captures.is_empty();
        let unsure = (sees_any && uses.reads.incomplete).then_some(How::Copy);
        let sure = uses.reads.iter().filter(is_secret).map(|read| read.how).max();
        uses.secret = sure.max(unsure).max(self.confidential.then_some(How::Copy));

        let is_of_body =
            |read: &Read| !matches!(read.key(0), Some("metadata" | "children" | CAPTURED));
        if uses.reads.incomplete || uses.reads.iter().any(is_of_body) {
            subject.body_is_read.store(true, Relaxed);
        }
    }

    /// Warns of what can never have a value. None of it is an error: keyq may not know the kind.
    pub fn review(&self, uses: &Uses, at: Entry) {
        for read in uses.reads.iter() {
            if read.slot().is_some() && !self.children {
                at.warn("`.children` has no value here: only children and status fields see it")
                    .help("copy what you need to a status field, and read that");
            } else {
                self.review_path(read, at);
            }
        }
        uses.sentinels.iter().for_each(|name| self.review_sentinel(name, at));
        uses.slips.iter().for_each(|(slip, help)| at.warn(slip).help(help));
    }

    /// The same, for a template that is [published](Template::publish).
    pub fn review_public(&self, uses: &Uses, at: Entry) {
        self.review(uses, at);
        if uses.copies_secret() {
            at.warn("this would copy a Secret's value out, so keyq writes `[hidden]` in its place")
                .help("give the Secret's name, or whether the value is set");
        }
    }

    /// The same, for a template in a child.
    pub fn review_in_child(&self, uses: &Uses, at: Entry) {
        self.review(uses, at);
        if uses.copies_secret() && !self.confidential {
            at.warn("this copies a Secret's value to where anyone who may read the child sees it")
                .help("refer to the Secret by name, as `secretKeyRef` does");
        }
    }

    pub fn review_path(&self, read: &Read, at: Entry) {
        if let Some((doubt, help)) = self.subject.doubt(read) {
            at.warn(doubt).help(help);
        }
    }

    pub fn review_sentinel(&self, name: &str, at: Entry) {
        // A watch's event brings the sentinels of another kind along.
        let is_brought = name == "generationChanged" && !self.subject.watch_sentinels.is_empty();
        if let Some(why) = self.subject.why_never(name).filter(|_| !is_brought) {
            at.warn(format_args!("`{name}` is never true: {why}")).help(
                "declare a sentinel on the field that matters, as `{name: NAME, changed: PATH}`",
            );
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
