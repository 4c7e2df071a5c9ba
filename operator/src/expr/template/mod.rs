//! Templates in Go's syntax: `lex` → `parse` at load, then `eval` for each event.
//!
//! They are written here, not taken from a crate, because the ones on offer need the whole object
//! decoded into a tree of their own before each run. These read fields from the cached bytes.

mod eval;
pub(super) mod functions;
pub(super) mod lex;
mod lookup;
pub(super) mod parse;
mod printf;
mod trace;

use std::borrow::Cow;
use std::sync::Arc;

use jiff::tz::TimeZone;
use keyq_kube::object::Path;

use self::functions::Function;
use super::calendar::Calendar;
use super::reads::{How, Reads};
use super::value::Value;
use super::{Enrich, Input, Scope};
use crate::secrets::{HIDDEN, Secrets, without_values};

/// Text with `{{ actions }}` in it, compiled. Plain text is a template too.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    nodes: Arc<[Node]>,
    /// How many variables it declares.
    slots: usize,
    pub(super) uses: Uses,
}

impl Template {
    /// Compiles `source`, and checks each name in it against `scope`.
    pub fn compile(source: &str, scope: &Scope) -> Result<Self, String> {
        let pieces = lex::lex(source);
        let mut template = pieces.and_then(|pieces| parse::parse(pieces, scope))?;
        scope.allows(&template.uses)?;
        scope.take_in(&mut template.uses);
        Ok(template)
    }

    /// The whole text, if it has no actions.
    pub fn as_constant(&self) -> Option<&str> {
        match &self.nodes[..] {
            [] => Some(""),
            [Node::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether it reads `metadata.managedFields`, which a watch keeps only when asked to.
    pub fn reads_managed_fields(&self) -> bool {
        self.uses.managed_fields
    }

    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    pub fn reads_children(&self) -> bool {
        self.uses.children
    }

    /// The value of its action if it is just one action, else the text that it renders.
    pub fn evaluate<'a>(&'a self, input: &'a Input<'a>) -> Result<Value<'a>, String> {
        let value = eval::Run::new(input).template(self).map_err(|why| self.uses.discreet(why))?;
        if let (Some(secrets), Some(How::Copy)) = (input.secrets, self.uses.secret) {
            secrets.note(&value.to_json().unwrap_or_default());
        }
        Ok(value)
    }

    /// As [`evaluate`](Self::evaluate), for a status or an Event, where no Secret's value may show.
    pub fn publish<'a>(&'a self, input: &'a Input<'a>) -> Result<Value<'a>, String> {
        let value = self.evaluate(input)?;
        let quotes_events = self.uses.enrich.iter().any(|(what, _)| *what == Enrich::Events);
        let may_quote = |secrets: &&Secrets| {
            matches!(value.type_name(), "string" | "list" | "map")
                && (quotes_events || self.uses.children && secrets.are_copied_out())
        };
        Ok(match input.secrets.filter(may_quote) {
            _ if self.uses.copies_secret() && !value.is_blank() => HIDDEN.into(),
            Some(secrets) => secrets.hide(&value.text()).into(),
            None => value,
        })
    }

    /// The text that it renders. What the object supplies is never read as a template again.
    pub fn render<'a>(&'a self, input: &'a Input<'a>) -> Result<Cow<'a, str>, String> {
        self.evaluate(input).map(Value::into_text)
    }
}

/// What a template mentions, itself or through notes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uses {
    pub sentinels: Vec<String>,
    /// The sentinels whose `.from` or `.to` it reads.
    pub captures: Vec<String>,
    /// With the function that needs it.
    pub enrich: Vec<(Enrich, &'static str)>,
    pub clock: bool,
    pub managed_fields: bool,
    /// It may read `.children`.
    pub children: bool,
    pub reads: Reads,
    /// How much it takes in of any Secret's values.
    pub secret: Option<How>,
    /// Warnings about its own text, each with how to put it right.
    pub slips: Vec<(String, &'static str)>,
    depth: usize,
}

impl Uses {
    pub fn absorb(&mut self, other: &Self) {
        self.sentinels.extend_from_slice(&other.sentinels);
        self.captures.extend_from_slice(&other.captures);
        self.enrich.extend_from_slice(&other.enrich);
        self.clock |= other.clock;
        self.children |= other.children;
        self.secret = self.secret.max(other.secret);
        self.managed_fields |= other.managed_fields;
        self.settle();
    }

    pub fn copies_secret(&self) -> bool {
        self.secret == Some(How::Copy)
    }

    /// A complaint about this expression or its result, made safe to show.
    pub fn discreet(&self, why: String) -> String {
        if self.secret.is_some() { without_values(&why) } else { why }
    }

    /// Drops repeats.
    pub fn settle(&mut self) {
        fn unique<T: Ord>(list: &mut Vec<T>) {
            list.sort();
            list.dedup();
        }
        unique(&mut self.sentinels);
        unique(&mut self.captures);
        unique(&mut self.enrich);
        self.reads.settle();
    }
}

#[derive(Debug)]
enum Node {
    Text(Box<str>),
    Print(Expr),
    /// An assignment, which prints nothing.
    Run(Expr),
    /// `if`, or `with` when it moves the dot.
    Branch {
        head: Expr,
        moves_dot: bool,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Range {
        head: Expr,
        key: Option<usize>,
        item: Option<usize>,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
enum Expr {
    Literal(Value<'static>),
    Dot,
    Root,
    Variable(usize),
    Set(usize, Box<Expr>),
    Field(Box<Expr>, Path),
    Sentinel(Box<str>),
    /// `NAME.from` or `NAME.to`.
    Capture(Box<str>),
    Note(Box<str>, Arc<Template>),
    Clock(Calendar, Option<TimeZone>),
    Call(Call),
    /// Each stage gets the value so far as its last argument.
    Pipe(Box<Expr>, Vec<Call>),
}

impl Expr {
    fn literal(&self) -> Option<&Value<'static>> {
        if let Self::Literal(value) = self { Some(value) } else { None }
    }
}

#[derive(Debug)]
struct Call {
    function: &'static Function,
    arguments: Vec<Expr>,
}

fn located(action: &str, why: &str) -> String {
    format!("bad template `{}`: {why}", crate::text::excerpt(action))
}
