//! Notes: named templates that any other template can call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use keyq_kube::Builtin;

use super::regexes::Regexes;
use super::template::lex::{self, Piece, Token};
use super::template::parse::{self, DEEPEST, KEYWORDS};
use super::{Scope, Template};
use crate::yaml::{Entry, Shape, Type, field, ignored};

/// The block, or its list alone.
pub(crate) const NOTES: Type = Type::Either(&[
    Type::Block(&BLOCK),
    Type::Schema("noteList", || serde_json::json!({"type": "array"})),
]);

static BLOCK: Shape = Shape::new(
    "notes",
    &[field(
        "functions",
        Type::List(&Type::Block(&NOTE)),
        "Named templates, callable from any other.",
    )],
);

static NOTE: Shape = Shape::new(
    "note",
    &[
        field("name", Type::Text, "The word that calls it.").required(),
        field("expression", Type::Scalar, "A template. It sees the same object as its caller.")
            .required(),
        ignored("shadow"),
    ],
);

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    compiled: Arc<BTreeMap<String, Arc<Template>>>,
    /// Every sentinel that some scope has declared so far.
    declared: Arc<Mutex<BTreeSet<String>>>,
    /// They are here because every scope of a file shares its notes.
    regexes: Arc<Mutex<Regexes>>,
}

fn functions(notes: Option<Entry<'_>>) -> Vec<Entry<'_>> {
    let list = notes.and_then(|notes| match notes.is_list() {
        true => Some(notes),
        false => notes.block(&BLOCK)?.get("functions"),
    });
    list.map(Entry::list).unwrap_or_default()
}

impl Notes {
    /// Compiles the `notes:` block. A faulty note is reported and left empty, so that its callers
    /// are not reported too.
    pub fn read(entry: Option<Entry>) -> Self {
        let mut reader = Reader::default();
        for note in functions(entry) {
            let Some(block) = note.block(&NOTE) else { continue };
            let Some(place) = block.get("name") else { continue };
            let Some(name) = place.parse(valid_name) else { continue };
            if reader.sources.insert(name, block.get("expression")).is_some() {
                place.error(format_args!("there is already a note called `{name}`"));
            }
        }
        for name in reader.sources.clone().into_keys() {
            reader.compile(name);
        }
        reader.scope.notes
    }

    /// Reports the words in notes that nothing in the file declares. Only once every controller
    /// has been read is it known which custom sentinels there are.
    pub fn report_unknown_names(&self, entry: Option<Entry>) {
        let declared = self.declared.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let scope = Scope::new(self).sentinels(&declared);
        for note in functions(entry) {
            let compiled = note.child("name").and_then(|name| self.get(name.scalar()?));
            let Some((compiled, place)) = compiled.zip(note.child("expression")) else { continue };
            for (slip, help) in &compiled.uses.slips {
                place.warn(slip).help(help);
            }
            for name in &compiled.uses.sentinels {
                let own = place.scalar().is_some_and(|source| source.contains(name.as_str()));
                if own && !declared.contains(name) && Builtin::from_name(name).is_none() {
                    place.error(scope.unknown(name));
                }
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Arc<Template>> {
        self.compiled.get(name)
    }

    pub(super) fn regexes(&self) -> MutexGuard<'_, Regexes> {
        self.regexes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.compiled.keys().map(String::as_str)
    }

    pub(super) fn declare(&self, sentinels: &[String]) {
        self.declared
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(sentinels.iter().cloned());
    }
}

fn valid_name(name: &str) -> Result<&str, String> {
    if !name.starts_with(|c: char| !c.is_numeric()) || !name.chars().all(lex::is_word) {
        Err("a note's name has only letters, digits and `_`, and no digit first".into())
    } else if KEYWORDS.contains(&name) || Builtin::from_name(name).is_some() {
        Err(format!("`{name}` already has a meaning in templates"))
    } else {
        Ok(name)
    }
}

/// Compiles each note after those that it calls.
#[derive(Default)]
struct Reader<'a> {
    sources: BTreeMap<&'a str, Option<Entry<'a>>>,
    /// The notes that wait for a callee, outermost first.
    callers: Vec<&'a str>,
    scope: Scope,
}

impl<'a> Reader<'a> {
    fn compile(&mut self, name: &'a str) {
        if self.scope.note(name).is_some() {
            return;
        }
        self.callers.push(name);
        let source = self.sources[name];
        let template = source.and_then(|entry| entry.parse(|source| self.template(source)));
        self.callers.pop();
        Arc::make_mut(&mut self.scope.notes.compiled)
            .insert(name.into(), Arc::new(template.unwrap_or_default()));
    }

    fn template(&mut self, source: &'a str) -> Result<Template, String> {
        // A YAML block ends in a line break that nobody means to be part of the value.
        let pieces = lex::lex(source.trim_end_matches('\n'))?;
        for piece in &pieces {
            let Piece::Action(tokens, _) = piece else { continue };
            for token in tokens {
                let &Token::Word(word, _) = token else { continue };
                if let Some(start) = self.callers.iter().position(|caller| *caller == word) {
                    let circle = self.callers[start..].join(" → ");
                    return Err(format!("notes call each other in a circle: {circle} → {word}"));
                }
                if self.sources.contains_key(word) {
                    if self.callers.len() > DEEPEST {
                        return Err(format!("notes call each other more than {DEEPEST} deep"));
                    }
                    self.compile(word);
                }
            }
        }
        parse::parse(pieces, &self.scope)
    }
}
