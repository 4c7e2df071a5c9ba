//! The values that expressions work on, and the rules for reading one kind as another.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::io::{Cursor, Write};

use keyq_kube::object::{Json, Kind, Path};

use super::{Input, observed};
use crate::text::excerpt;

/// The most text that a template may build. Kubernetes itself stores no object this large.
pub(super) const LONGEST_TEXT: usize = 4 << 20;

pub(super) fn too_long() -> String {
    format!("the text is longer than {} MiB", LONGEST_TEXT >> 20)
}

/// A value, borrowed from the object where it can be.
#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    /// An absent or null field: empty text, or 0 where a number is wanted.
    Missing,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    Text(Cow<'a, str>),
    /// A captured number or boolean. A sentinel carries only text, and the field may have been a
    /// version such as `"1.1"`. So it prints, equals and fills a manifest as text, and is otherwise
    /// what it spells.
    Spelt(&'a str),
    /// A list or a map, not decoded.
    Json(Json<'a>),
    /// The whole object, whose fields can be found without a scan.
    Root(&'a Input<'a>),
}

impl<'a> From<Json<'a>> for Value<'a> {
    fn from(json: Json<'a>) -> Self {
        match json.kind() {
            Kind::Null => Self::Missing,
            Kind::Bool => Self::Bool(json.raw() == "true"),
            Kind::Number => Self::parse_number(json.raw()).unwrap_or(json.raw().into()),
            Kind::String => Self::Text(json.text()),
            Kind::Array | Kind::Object => Self::Json(json),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Cow::Borrowed(text))
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(Cow::Owned(text))
    }
}

impl<'a> Value<'a> {
    pub(super) fn parse_number(text: &str) -> Option<Value<'static>> {
        let float = || text.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float);
        text.parse().ok().map(Value::Int).or_else(float)
    }

    /// `NAME.from` or `NAME.to`.
    pub(super) fn captured(text: &'a str) -> Self {
        let mut own = Cursor::new([0; 32]);
        let written = match Self::spelt(text) {
            Value::Bool(_) => return Self::Spelt(text),
            Value::Int(number) => write!(own, "{number}"),
            Value::Float(number) => write!(own, "{number}"),
            _ => return text.into(),
        };
        let own = &own.get_ref()[..own.position() as usize];
        if written.is_ok() && own == text.as_bytes() { Self::Spelt(text) } else { text.into() }
    }

    /// The boolean or the number in `text`, or else `Missing`.
    fn spelt(text: &str) -> Value<'static> {
        let flag = text.parse().ok().map(Value::Bool);
        flag.or_else(|| Self::parse_number(text)).unwrap_or(Value::Missing)
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Spelt(text) => Some(text),
            _ => None,
        }
    }

    fn json(&self) -> Option<Json<'a>> {
        match self {
            Self::Json(json) => Some(*json),
            Self::Root(input) => Some(input.facts.object().root()),
            _ => None,
        }
    }

    /// As it prints. A list or a map prints as JSON.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            other => other.clone().into_text(),
        }
    }

    pub fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Bool(flag) => Cow::Borrowed(if flag { "true" } else { "false" }),
            Self::Int(number) => number.to_string().into(),
            Self::Float(number) => number.to_string().into(),
            Self::Text(text) => text,
            Self::Spelt(text) => Cow::Borrowed(text),
            other => other.json().map_or("", Json::raw).into(),
        }
    }

    /// Whether it prints as nothing.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Missing) || matches!(self, Self::Text(text) if text.is_empty())
    }

    /// Go's rule: false, zero, and whatever is missing or empty are false.
    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Spelt(text) => Self::spelt(text).is_true(),
            Self::Json(json) => !json.is_empty(),
            other => !other.is_blank(),
        }
    }

    /// How many bytes it stands for, as a measure of the work of handling it.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Spelt(text) => text.len(),
            other => other.json().map_or(0, |json| json.raw().len()),
        }
    }

    /// The same for handing it on. A list or a map costs nothing until something looks into it.
    pub(super) fn cost(&self) -> usize {
        self.as_text().map_or(0, str::len)
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Missing => "null",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::Float(_) => "number",
            Self::Text(_) => "string",
            Self::Spelt(text) => Self::spelt(text).type_name(),
            Self::Json(json) if json.kind() == Kind::Array => "list",
            Self::Json(_) | Self::Root(_) => "map",
        }
    }

    /// For a message.
    pub fn shown(&self) -> String {
        match self {
            Self::Missing => "a missing value".into(),
            Self::Text(text) => format!("{:?}", excerpt(text)),
            Self::Json(_) | Self::Root(_) => format!("a {}", self.type_name()),
            other => excerpt(&other.text()),
        }
    }

    pub(super) fn as_number(&self) -> Option<Value<'static>> {
        match self {
            Self::Int(number) => Some(Value::Int(*number)),
            Self::Float(number) => Some(Value::Float(*number)),
            blank if blank.is_blank() => Some(Value::Int(0)),
            Self::Text(text) => Self::parse_number(text.trim()),
            Self::Spelt(text) => Self::parse_number(text),
            _ => None,
        }
    }

    /// An `Int` or a `Float`.
    pub(super) fn number(&self) -> Result<Value<'static>, String> {
        self.as_number().ok_or_else(|| format!("{} is not a number", self.shown()))
    }

    pub fn float(&self) -> Result<f64, String> {
        match self {
            Self::Int(number) => Ok(*number as f64),
            Self::Float(number) => Ok(*number),
            other => other.number()?.float(),
        }
    }

    /// The number without its fraction. A boolean is 0 or 1.
    pub(super) fn truncated(&self) -> Result<i64, String> {
        match self {
            Self::Bool(flag) => Ok(i64::from(*flag)),
            Self::Int(number) => Ok(*number),
            Self::Float(number) if number.abs() < i64::MAX as f64 => Ok(*number as i64),
            Self::Float(_) => Err(format!("{} is too large", self.shown())),
            Self::Spelt(text) => Self::spelt(text).truncated(),
            other => other.number()?.truncated(),
        }
    }

    /// The number, which must have no fraction.
    pub fn whole(&self) -> Result<i64, String> {
        match self.number()? {
            Value::Float(number) if number.fract() != 0.0 => {
                Err(format!("{number} is not a whole number"))
            }
            number => number.truncated(),
        }
    }

    pub fn boolean(&self) -> Result<bool, String> {
        let text = self.text();
        let is = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
        match (is(["true", "yes", "on", "1"]), is(["false", "no", "off", "0"]) || self.is_blank()) {
            (false, false) => Err(format!("{} is not true or false", self.shown())),
            (flag, _) => Ok(flag),
        }
    }

    /// Orders two values as numbers.
    pub(super) fn compare(&self, other: &Value) -> Result<Ordering, String> {
        Ok(match (self.number()?, other.number()?) {
            (Value::Int(left), Value::Int(right)) => left.cmp(&right),
            (left, right) => left.float()?.partial_cmp(&right.float()?).unwrap_or(Ordering::Equal),
        })
    }

    /// Equal as numbers if either is a number, and otherwise as they print.
    pub(super) fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(_) | Value::Float(_), Value::Text(text))
            | (Value::Text(text), Value::Int(_) | Value::Float(_))
                if text.is_empty() =>
            {
                false
            }
            (Value::Int(_) | Value::Float(_), _) | (_, Value::Int(_) | Value::Float(_)) => {
                let numbers = self.as_number().zip(other.as_number());
                numbers.is_some_and(|(left, right)| left.compare(&right) == Ok(Ordering::Equal))
            }
            (Value::Bool(_), _) | (_, Value::Bool(_)) => {
                self.text().eq_ignore_ascii_case(&other.text())
            }
            (Value::Json(left), Value::Json(right)) => left == right,
            _ => self.text() == other.text(),
        }
    }

    /// An item of a list, a key of a map, or else a part of the text.
    pub(super) fn contains(&self, part: &Value) -> bool {
        match self.json() {
            Some(list) if list.kind() == Kind::Array => {
                list.items().any(|item| Value::from(item).equals(part))
            }
            Some(map) => map.get(&part.text()).is_some(),
            None => self.text().contains(&*part.text()),
        }
    }

    pub(super) fn get(&self, path: &Path) -> Self {
        let found = match self {
            Self::Root(input) => match input.children {
                Some(children) if path.segments().next() == Some("children") => children.at(path),
                _ => observed::find(input.facts, path)
                    .unwrap_or_else(|| input.facts.object().get(path)),
            },
            Self::Json(json) => json.at(path),
            _ => None,
        };
        found.map_or(Self::Missing, Self::from)
    }

    pub(super) fn index(&self, key: &Value) -> Result<Self, String> {
        let found = match self {
            Self::Missing => None,
            Self::Root(_) => return Ok(self.get(&Path::from_segments([key.text()]))),
            Self::Json(list) if list.kind() == Kind::Array => {
                let item = usize::try_from(key.whole()?).ok().and_then(|index| list.index(index));
                Some(item.ok_or_else(|| format!("the list has no item {}", key.shown()))?)
            }
            Self::Json(map) => map.get(&key.text()),
            other => return Err(format!("{} is not a list or a map", other.shown())),
        };
        Ok(found.map_or(Self::Missing, Self::from))
    }

    pub(super) fn length(&self) -> Result<usize, String> {
        match (self, self.json()) {
            (_, Some(json)) => Ok(json.items().count() + json.entries().count()),
            (Self::Missing | Self::Text(_) | Self::Spelt(_), _) => Ok(self.size()),
            _ => Err(format!("{} has no length", self.shown())),
        }
    }

    /// What `range` visits: a list's items, a map's entries in key order, or 0 up to a number.
    pub(super) fn members(&self) -> Result<Box<dyn Iterator<Item = (Self, Self)> + 'a>, String> {
        Ok(match (self, self.json()) {
            (_, Some(list)) if list.kind() == Kind::Array => {
                Box::new((0..).map(Self::Int).zip(list.items().map(Self::from)))
            }
            (_, Some(map)) => {
                let mut entries: Vec<_> = map.entries().collect();
                entries.sort_by(|left, right| left.0.cmp(&right.0));
                Box::new(entries.into_iter().map(|(key, value)| (Self::Text(key), value.into())))
            }
            (Self::Int(end), _) => Box::new((0..*end).map(|n| (Self::Int(n), Self::Int(n)))),
            (Self::Spelt(text), _) => {
                let value: Self = Self::spelt(text);
                value.members()?
            }
            (Self::Missing, _) => Box::new(std::iter::empty()),
            _ => return Err(format!("{} is not a list or a map", self.shown())),
        })
    }

    pub fn to_json(&self) -> Result<serde_json::Value, String> {
        Ok(match (self, self.json()) {
            (_, Some(json)) => json.decode().map_err(|error| error.to_string())?,
            (Self::Missing, _) => serde_json::Value::Null,
            (Self::Bool(flag), _) => (*flag).into(),
            (Self::Int(number), _) => (*number).into(),
            (Self::Float(number), _) => (*number).into(),
            (text, _) => text.text().into(),
        })
    }
}
