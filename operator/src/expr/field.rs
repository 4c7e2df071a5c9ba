//! The tests that a condition can make on a field.

use std::cmp::Ordering;

use regex::Regex;

use super::template::Uses;
use super::value::Value;
use super::{How, Input, Scope, Template};
use crate::text::excerpt;
use crate::yaml::Entry;

/// What `operator:` may be. All but the last five are also keys of a condition.
pub(super) const OPERATORS: [&str; 26] = [
    "exists",
    "notExists",
    "equals",
    "notEquals",
    "prefix",
    "notPrefix",
    "suffix",
    "notSuffix",
    "contains",
    "notContains",
    "regex",
    "greaterThan",
    "lessThan",
    "greaterThanOrEqual",
    "lessThanOrEqual",
    "min",
    "max",
    "between",
    "notBetween",
    "in",
    "notIn",
    "gt",
    "lt",
    "gte",
    "lte",
    "typeOf",
];

#[derive(Debug)]
pub(super) enum Test {
    Exists,
    Equals(Operand),
    Prefix(Operand),
    Suffix(Operand),
    Contains(Operand),
    Regex(Regex),
    Compare(fn(Ordering) -> bool, Operand),
    Between(Operand, Operand),
    In(Vec<Operand>),
    /// A template that gives a list, or text with commas.
    InRendered(Template),
    TypeOf(&'static str),
}

/// What a field is held against.
#[derive(Debug)]
pub(super) enum Operand {
    Fixed(Value<'static>),
    Template(Template),
}

impl Operand {
    fn value<'a>(&'a self, input: &'a Input<'a>) -> Result<Value<'a>, String> {
        match self {
            Self::Fixed(Value::Text(text)) => Ok(Value::from(&**text)),
            Self::Fixed(value) => Ok(value.clone()),
            Self::Template(template) => template.evaluate(input),
        }
    }
}

impl Test {
    pub fn holds(&self, field: &Value, input: &Input) -> Result<bool, String> {
        // A missing field is empty text here, though a template would take it to equal 0.
        let equals = |other: &Value| match field.is_blank() || other.is_blank() {
            true => field.is_blank() && other.is_blank(),
            false => field.equals(other),
        };
        Ok(match self {
            Self::Exists => !matches!(field, Value::Missing),
            Self::Equals(other) => equals(&other.value(input)?),
            Self::Prefix(part) => field.text().starts_with(&*part.value(input)?.text()),
            Self::Suffix(part) => field.text().ends_with(&*part.value(input)?.text()),
            Self::Contains(part) => field.contains(&part.value(input)?),
            Self::Regex(regex) => regex.is_match(&field.text()),
            Self::Compare(wanted, other) => wanted(field.compare(&other.value(input)?)?),
            Self::Between(low, high) => {
                field.compare(&low.value(input)?)?.is_ge()
                    && field.compare(&high.value(input)?)?.is_le()
            }
            Self::In(options) => {
                for option in options {
                    if equals(&option.value(input)?) {
                        return Ok(true);
                    }
                }
                false
            }
            Self::InRendered(options) => match options.evaluate(input)? {
                Value::Json(list) => list.items().any(|option| equals(&option.into())),
                text if text.is_blank() => false,
                text => text.text().split(',').any(|option| equals(&option.trim().into())),
            },
            Self::TypeOf(name) => field.type_name() == *name,
        })
    }
}

/// Compiles a test, and keeps track of what its templates mention.
pub(super) struct Reader<'a> {
    pub scope: &'a Scope,
    pub uses: Uses,
}

impl Reader<'_> {
    /// The test for one of [`OPERATORS`], and whether its answer is to be inverted.
    pub fn test(&mut self, operator: &str, value: Entry) -> Option<(Test, bool)> {
        let inverted = operator.starts_with("not");
        let mut compare = |wanted| {
            value.parse(|text| self.number(text)).map(|number| Test::Compare(wanted, number))
        };
        let test = match operator {
            "exists" | "notExists" => return Some((Test::Exists, inverted == value.boolean()?)),
            "greaterThan" | "gt" => compare(Ordering::is_gt)?,
            "lessThan" | "lt" => compare(Ordering::is_lt)?,
            "greaterThanOrEqual" | "gte" | "min" => compare(Ordering::is_ge)?,
            "lessThanOrEqual" | "lte" | "max" => compare(Ordering::is_le)?,
            "equals" | "notEquals" => Test::Equals(value.parse(|text| self.text(text))?),
            "prefix" | "notPrefix" => Test::Prefix(value.parse(|text| self.text(text))?),
            "suffix" | "notSuffix" => Test::Suffix(value.parse(|text| self.text(text))?),
            "contains" | "notContains" => Test::Contains(value.parse(|text| self.text(text))?),
            "regex" => {
                let mut regexes =
                    Some(self.scope.notes.regexes()).filter(|all| !all.are_over_the_limit())?;
                Test::Regex(value.parse(|pattern| regexes.compile(pattern))?)
            }
            "between" | "notBetween" => self.between(value)?,
            "in" | "notIn" => self.one_of(value)?,
            _ => Test::TypeOf(type_name(value)?),
        };
        Some((test, inverted))
    }

    pub fn template(&mut self, source: &str) -> Result<Template, String> {
        let template = Template::compile(source, self.scope)?;
        self.uses.reads.absorb(&template.uses.reads, How::Test);
        self.uses.slips.extend_from_slice(&template.uses.slips);
        self.uses.absorb(&template.uses);
        Ok(template)
    }

    fn text(&mut self, text: &str) -> Result<Operand, String> {
        if text.contains("{{") {
            return self.template(text).map(Operand::Template);
        }
        Ok(Operand::Fixed(text.to_owned().into()))
    }

    fn number(&mut self, text: &str) -> Result<Operand, String> {
        match self.text(text)? {
            Operand::Fixed(_) => Value::parse_number(text.trim())
                .map(Operand::Fixed)
                .ok_or_else(|| format!("`{}` is not a number", excerpt(text))),
            template => Ok(template),
        }
    }

    fn between(&mut self, value: Entry) -> Option<Test> {
        let ends: Vec<_> = match value.scalar() {
            Some(text) => text.split(',').collect(),
            None => value.list().into_iter().map(Entry::text).collect::<Option<_>>()?,
        };
        let [low, high] = ends[..] else { return value.mismatch("two numbers, such as \"1,10\"") };
        let ends = self.number(low).and_then(|low| Ok((low, self.number(high)?)));
        match ends.map_err(|why| value.error(format_args!("`{}`: {why}", value.name()))).ok()? {
            (Operand::Fixed(low), Operand::Fixed(high))
                if low.compare(&high) == Ok(Ordering::Greater) =>
            {
                value.error(format_args!("`{}` must give its lower end first", value.name()));
                None
            }
            (low, high) => Some(Test::Between(low, high)),
        }
    }

    fn one_of(&mut self, value: Entry) -> Option<Test> {
        let Some(text) = value.scalar() else {
            let items = value.list().into_iter();
            let items: Vec<_> = items.map(|item| item.parse(|text| self.text(text))).collect();
            return items.into_iter().collect::<Option<_>>().map(Test::In);
        };
        if text.contains("{{") {
            return value.parse(|text| self.template(text)).map(Test::InRendered);
        }
        let options = text.split(',').map(|option| Operand::Fixed(option.trim().to_owned().into()));
        Some(Test::In(options.collect()))
    }
}

fn type_name(value: Entry) -> Option<&'static str> {
    const NAMES: [&str; 6] = ["string", "number", "bool", "list", "map", "null"];
    Some(match value.text()? {
        "boolean" => "bool",
        "array" | "slice" => "list",
        "object" => "map",
        _ => NAMES[value.one_of(&NAMES)?],
    })
}
