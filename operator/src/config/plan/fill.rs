//! A manifest with templates among its values.
//!
//! Its structure is fixed at load. What a template gives becomes one value and is never parsed, so
//! no text from an object can add a field.

use serde_json::{Map, Value as Json, json};

use crate::expr::{Input, Scope, Template, Value};
use crate::yaml::Entry;

/// The type that a value must have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cast {
    /// Its own type. A missing value leaves the field out.
    Any,
    Text,
    /// Text, left out when blank.
    Word,
    /// A whole number, left out when blank.
    Int,
    /// A port's number or name, left out when blank.
    Port,
    /// A map or a list of text.
    Texts,
    /// A map of [`Cast::Word`].
    Words,
    /// A container's list of variables, from such a list or from a map.
    Env,
}

impl Cast {
    fn apply(self, value: &Value) -> Result<Option<Json>, String> {
        Ok(Some(match self {
            Self::Text => value.text().into(),
            Self::Any if matches!(value, Value::Missing) => return Ok(None),
            Self::Any => value.to_json()?,
            _ if value.is_blank() => return Ok(None),
            Self::Word => value.text().into(),
            Self::Int => value.whole()?.into(),
            Self::Port => value.whole().map_or_else(|_| value.text().into(), Json::from),
            Self::Texts | Self::Words => match value.to_json()? {
                Json::Object(map) => map.into_iter().map(|(key, item)| (key, text(item))).collect(),
                Json::Array(list) => list.into_iter().map(text).collect(),
                _ => return Err(no_collection(value)),
            },
            Self::Env => match value.to_json()? {
                Json::Object(map) => map.into_iter().map(variable).collect(),
                list @ Json::Array(_) => list,
                _ => return Err(no_collection(value)),
            },
        }))
    }

    /// Makes text of the numbers and booleans in what a template gave for the field `name`,
    /// wherever they would be text had it been written out.
    fn conform(self, name: &str, built_in: bool, json: &mut Json) {
        match json {
            Json::Object(fields) => {
                for (key, field) in fields {
                    self.below(name, key, built_in).conform(key, built_in, field);
                }
            }
            Json::Array(items) => {
                let cast = self.below("", "", built_in);
                items.iter_mut().for_each(|item| cast.conform(name, built_in, item));
            }
            Json::Number(_) | Json::Bool(_) if matches!(self, Self::Text | Self::Word) => {
                *json = text(json.take());
            }
            _ => {}
        }
    }

    /// The cast of what stands under `key` in a map that stands under `parent`.
    fn below(self, parent: &str, key: &str, built_in: bool) -> Self {
        match (self, parent, key) {
            (Self::Texts, ..) => Self::Text,
            (Self::Words, ..) | (_, "metadata", "name" | "namespace") => Self::Word,
            (_, "metadata", "labels" | "annotations") | (_, _, "matchLabels") => Self::Texts,
            _ if !built_in => Self::Any,
            (_, "env", "value") => Self::Text,
            (_, "resources", "requests" | "limits") => Self::Words,
            (_, _, "args" | "command" | "nodeSelector") => Self::Texts,
            _ => Self::Any,
        }
    }
}

fn no_collection(value: &Value) -> String {
    format!("{} is not a map or a list", value.shown())
}

/// One entry of an `env` map, as an item of the list.
fn variable((name, value): (String, Json)) -> Json {
    match (value.get("value"), value.get("valueFrom")) {
        (_, Some(from)) => json!({"name": name, "valueFrom": from}),
        (inner, None) => json!({"name": name, "value": text(inner.unwrap_or(&value).clone())}),
    }
}

fn text(item: Json) -> Json {
    match item {
        Json::String(_) => item,
        Json::Null => "".into(),
        other => other.to_string().into(),
    }
}

#[derive(Debug)]
pub(super) struct Fill(Node);

#[derive(Debug)]
enum Node {
    /// `None` leaves the field out.
    Fixed(Option<Json>),
    Template {
        template: Template,
        cast: Cast,
        /// The field that it fills.
        name: Box<str>,
        built_in: bool,
    },
    Map(Vec<(String, Fill)>),
    List(Vec<Fill>),
}

impl Fill {
    pub(super) fn fixed(value: impl Into<Json>) -> Self {
        Self(Node::Fixed(Some(value.into())))
    }

    pub(super) fn absent() -> Self {
        Self(Node::Fixed(None))
    }

    pub(super) fn map<'k>(fields: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self(Node::Map(fields.into_iter().map(|(key, fill)| (key.to_owned(), fill)).collect()))
    }

    pub(super) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self(Node::List(items.into_iter().collect()))
    }

    pub(super) fn without(mut self, keys: &[&str]) -> Self {
        if let Node::Map(fields) = &mut self.0 {
            fields.retain(|(key, _)| !keys.contains(&key.as_str()));
        }
        self
    }

    /// `built_in` says that this is part of one of Kubernetes' own kinds, where some field names
    /// always mean text.
    pub(super) fn read(entry: Entry, cast: Cast, built_in: bool, scope: &Scope) -> Self {
        let is_collection = matches!(cast, Cast::Any | Cast::Texts | Cast::Words);
        if entry.is_map() && is_collection {
            return Self::map(entry.entries().into_iter().map(|field| {
                if field.name().contains("{{") {
                    field.error("a key cannot be a template").help("templates fill values only");
                }
                let cast = cast.below(entry.name(), field.name(), built_in);
                (field.name(), Self::read(field, cast, built_in, scope))
            }));
        }
        if entry.is_list() && is_collection {
            let cast = cast.below("", "", built_in);
            return Self::list(
                entry.list().into_iter().map(|item| Self::read(item, cast, built_in, scope)),
            );
        }
        if entry.is_null() {
            return if cast == Cast::Text { Self::fixed("") } else { Self::absent() };
        }
        let node = entry.parse(|source| match cast {
            _ if source.contains("{{") => Template::compile(source, scope).map(|template| {
                scope.review_in_child(template.uses(), entry);
                Node::Template { template, cast, name: entry.name().into(), built_in }
            }),
            Cast::Any => Ok(Node::Fixed(Some(entry.json()))),
            _ => cast.apply(&source.into()).map(Node::Fixed),
        });
        node.map_or(Self::absent(), Self)
    }

    /// The template that fills the field at `keys`, if one does.
    pub(super) fn template_at(&self, keys: &[&str]) -> Option<&Template> {
        match (&self.0, keys) {
            (Node::Template { template, .. }, []) => Some(template),
            (Node::Map(fields), [first, rest @ ..]) => {
                fields.iter().find(|(key, _)| key == first)?.1.template_at(rest)
            }
            _ => None,
        }
    }

    /// Whether any of its templates passes `test`.
    pub(super) fn any(&self, test: impl Fn(&Template) -> bool + Copy) -> bool {
        match &self.0 {
            Node::Fixed(_) => false,
            Node::Template { template, .. } => test(template),
            Node::Map(fields) => fields.iter().any(|(_, fill)| fill.any(test)),
            Node::List(items) => items.iter().any(|fill| fill.any(test)),
        }
    }

    /// The value, unless it is left out. An error starts with the path of the field.
    pub(super) fn render(&self, input: &Input) -> Result<Option<Json>, String> {
        Ok(match &self.0 {
            Node::Fixed(value) => value.clone(),
            Node::Template { template, cast, name, built_in } => {
                let discreet = |why| template.uses().discreet(why);
                let value =
                    template.evaluate(input).and_then(|value| cast.apply(&value).map_err(discreet));
                let mut value = value.map_err(|why| format!(": {why}"))?;
                value.iter_mut().for_each(|json| cast.conform(name, *built_in, json));
                value
            }
            Node::Map(fields) => {
                let mut map = Map::new();
                for (key, fill) in fields {
                    let value = fill.render(input).map_err(|why| format!(".{key}{why}"))?;
                    map.extend(value.map(|value| (key.clone(), value)));
                }
                Some(map.into())
            }
            Node::List(items) => {
                let mut list = Vec::new();
                for (index, fill) in items.iter().enumerate() {
                    list.extend(fill.render(input).map_err(|why| format!(".{index}{why}"))?);
                }
                Some(list.into())
            }
        })
    }
}
