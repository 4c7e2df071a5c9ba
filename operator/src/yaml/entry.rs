//! A cursor on one value of the file, which reports whatever is wrong with it.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::diagnostic::{Hint, Place, Report};
use super::scalar;
use super::tree::{Kind, Node};
use crate::text::excerpt;

/// A value, with the key that it stands under. An item of a list has the list's key.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    name: &'a str,
    place: Place,
    pub(super) node: &'a Node,
    report: &'a Report,
}

impl<'a> Entry<'a> {
    pub(crate) fn root(name: &'a str, node: &'a Node, report: &'a Report) -> Self {
        Self { name, place: node.place, node, report }
    }

    pub(crate) fn name(self) -> &'a str {
        self.name
    }

    /// Where the key is, or for an item of a list, the item.
    pub(crate) fn place(self) -> Place {
        self.place
    }

    pub(crate) fn error(self, message: impl Display) -> Hint<'a> {
        self.report.error(self.place, message)
    }

    pub(crate) fn warn(self, message: impl Display) -> Hint<'a> {
        self.report.warn(self.place, message)
    }

    /// See [`Report::leniently`].
    pub(crate) fn leniently<T>(self, fate: &str, read: impl FnOnce() -> Option<T>) -> Option<T> {
        self.report.leniently(fate, read)
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self.node.kind, Kind::Null)
    }

    pub(crate) fn is_scalar(self) -> bool {
        matches!(self.node.kind, Kind::Scalar { .. })
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.node.kind, Kind::List(_))
    }

    pub(crate) fn is_map(self) -> bool {
        matches!(self.node.kind, Kind::Map(_))
    }

    /// Reports that the value is not what was `wanted`.
    pub(crate) fn mismatch<T>(self, wanted: impl Display) -> Option<T> {
        let found = match &self.node.kind {
            Kind::Faulty => return None,
            Kind::Null => "empty".into(),
            Kind::Scalar { text, .. } => format!("`{}`", excerpt(text)),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
        };
        self.error(format_args!("`{}` must be {wanted}, but is {found}", excerpt(self.name)));
        None
    }

    /// Any scalar as it was written, with no error if this is not one.
    pub(crate) fn scalar(self) -> Option<&'a str> {
        match &self.node.kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub(crate) fn text(self) -> Option<&'a str> {
        self.scalar().or_else(|| self.mismatch("text"))
    }

    pub(crate) fn boolean(self) -> Option<bool> {
        self.scalar().and_then(scalar::boolean).or_else(|| self.mismatch("true or false"))
    }

    pub(crate) fn integer(self, range: RangeInclusive<i64>) -> Option<i64> {
        let whole = |text| scalar::number(text).filter(|n| n.fract() == 0.0).map(|n| n as i64);
        let found = self.scalar().and_then(|text| scalar::integer(text).or_else(|| whole(text)));
        let (low, high) = (range.start(), range.end());
        (found.filter(|found| range.contains(found)))
            .or_else(|| self.mismatch(format_args!("a whole number from {low} to {high}")))
    }

    pub(crate) fn number(self) -> Option<f64> {
        self.scalar().and_then(scalar::number).or_else(|| self.mismatch("a number"))
    }

    /// Reads text with `parse`, whose error becomes the diagnostic.
    pub(crate) fn parse<T, E: Display>(
        self,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Option<T> {
        let failed = |error| self.error(format_args!("`{}`: {error}", excerpt(self.name)));
        parse(self.text()?).map_err(failed).ok()
    }

    /// Which of `words` this is.
    pub(crate) fn one_of(self, words: &[&str]) -> Option<usize> {
        let text = self.text()?;
        words.iter().position(|word| *word == text).or_else(|| {
            let message = format!("`{}` cannot be `{}`", excerpt(self.name), excerpt(text));
            self.error(message).suggest(text, words.iter().copied());
            None
        })
    }

    /// The items of a list. A lone value is a list of one.
    pub(crate) fn list(self) -> Vec<Self> {
        match &self.node.kind {
            Kind::List(items) => {
                items.iter().map(|node| Self { place: node.place, node, ..self }).collect()
            }
            Kind::Null | Kind::Faulty => Vec::new(),
            _ => vec![self],
        }
    }

    pub(crate) fn texts(self) -> Vec<String> {
        self.list().into_iter().filter_map(Self::text).map(str::to_owned).collect()
    }

    /// The values of a map whose keys are the user's own.
    pub(crate) fn entries(self) -> Vec<Self> {
        if !self.is_map() && !self.is_null() {
            self.mismatch::<()>("a map");
        }
        self.pairs().collect()
    }

    pub(super) fn pairs(self) -> impl Iterator<Item = Self> {
        let pairs = match &self.node.kind {
            Kind::Map(pairs) => &pairs[..],
            _ => &[],
        };
        pairs.iter().map(move |pair| Self {
            name: &pair.key,
            place: pair.place,
            node: &pair.value,
            ..self
        })
    }

    /// The value under a map's key or at a list's index, with no error if there is none.
    pub(crate) fn child(self, step: &str) -> Option<Self> {
        match &self.node.kind {
            Kind::List(items) => {
                let node = items.get(step.parse::<usize>().ok()?)?;
                Some(Self { place: node.place, node, ..self })
            }
            _ => self.pairs().find(|entry| entry.name == step),
        }
    }

    /// How many of the values in here, this one included, pass `test`.
    pub(crate) fn count(self, test: &impl Fn(Self) -> bool) -> usize {
        let below: usize = match self.node.kind {
            Kind::List(_) => self.list().into_iter().map(|item| item.count(test)).sum(),
            _ => self.pairs().map(|pair| pair.count(test)).sum(),
        };
        below + usize::from(test(self))
    }

    /// The value as JSON, with unquoted numbers and booleans typed.
    pub(crate) fn json(self) -> Value {
        self.convert(scalar::typed)
    }

    /// As [`json`](Self::json), but a number that JSON would respell (`1.10`, `007`) stays text.
    pub(crate) fn json_as_written(self) -> Value {
        self.convert(|text| match scalar::typed(text) {
            Value::Number(number) if number.to_string() != text => text.into(),
            value => value,
        })
    }

    fn convert(self, unquoted: fn(&str) -> Value) -> Value {
        match &self.node.kind {
            Kind::Null | Kind::Faulty => Value::Null,
            Kind::Scalar { text, plain: true } => unquoted(text),
            Kind::Scalar { text, .. } => text.as_str().into(),
            Kind::List(_) => self.list().into_iter().map(|item| item.convert(unquoted)).collect(),
            Kind::Map(_) => self.pairs().map(|pair| (pair.name, pair.convert(unquoted))).collect(),
        }
    }
}
