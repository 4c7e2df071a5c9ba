//! The fields that a block may have. One table serves the loader's check and the JSON Schema.

use serde_json::{Map, Value, json};

use super::Entry;
use crate::text::{excerpt, nearest};

/// What an editor should offer as a field's value.
pub(crate) enum Type {
    Text,
    /// Text, a number or a boolean.
    Scalar,
    Bool,
    Int,
    Number,
    Duration,
    Any,
    OneOf(&'static [&'static str]),
    List(&'static Type),
    Map(&'static Type),
    Block(&'static Shape),
    Either(&'static [Type]),
    /// A schema from elsewhere, and the name to define it under.
    Schema(&'static str, fn() -> Value),
}

pub(crate) struct Field {
    name: &'static str,
    alias: Option<&'static str>,
    role: Role,
    kind: Type,
    doc: &'static str,
}

#[derive(PartialEq)]
enum Role {
    Optional,
    Required,
    Ignored,
    Refused,
    Misplaced,
    /// Supported, in a place that Orkestra has given up.
    Older,
}

pub(crate) const fn field(name: &'static str, kind: Type, doc: &'static str) -> Field {
    Field { name, alias: None, role: Role::Optional, kind, doc }
}

/// Orkestra fields, separated by spaces, that keyq can do without: each gives a warning.
pub(crate) const fn ignored(names: &'static str) -> Field {
    Field { name: names, alias: None, role: Role::Ignored, kind: Type::Any, doc: "" }
}

/// Orkestra fields that would change what runs: each is an error, unless it is `false`.
pub(crate) const fn refused(names: &'static str, why: &'static str) -> Field {
    Field { name: names, alias: None, role: Role::Refused, kind: Type::Any, doc: why }
}

/// Fields that keyq has, but not in this block: each is an error.
pub(crate) const fn misplaced(names: &'static str, why: &'static str) -> Field {
    Field { name: names, alias: None, role: Role::Misplaced, kind: Type::Any, doc: why }
}

/// A field in the place where older versions of Orkestra had it: it works, and gives a warning.
pub(crate) const fn older(name: &'static str, kind: Type) -> Field {
    let doc = "An older place. Write it under `operatorBox.reconciler`.";
    Field { name, alias: None, role: Role::Older, kind, doc }
}

impl Field {
    pub(crate) const fn required(mut self) -> Self {
        self.role = Role::Required;
        self
    }

    pub(crate) const fn alias(mut self, alias: &'static str) -> Self {
        self.alias = Some(alias);
        self
    }

    fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.name.split_whitespace().chain(self.alias)
    }

    fn is_supported(&self) -> bool {
        matches!(self.role, Role::Optional | Role::Required)
    }
}

pub(crate) struct Shape {
    name: &'static str,
    fields: &'static [Field],
    holds_anchors: bool,
    open: bool,
}

/// These mean the same wherever they stand, and Orkestra's versions differ on where that is.
static EVERYWHERE: [Field; 7] = [
    ignored("description"),
    ignored("location crFiles gateway"),
    refused("external", "keyq makes no calls to outside services; make them in a Rust hook"),
    refused("include", "keyq reads one file; paste the text in, and share it with YAML anchors"),
    refused("dependsOn", "keyq starts all controllers together, and retries what fails"),
    refused("validation mutation", "keyq has no admission rules; put them in the CRD's schema"),
    refused("autoscale", "keyq keeps the number of workers fixed; set `reconciler.workers`"),
];

impl Shape {
    pub(crate) const fn new(name: &'static str, fields: &'static [Field]) -> Self {
        Self { name, fields, holds_anchors: false, open: false }
    }

    /// Leaves fields of any other name to the caller, unless they look like a slip.
    pub(crate) const fn open(mut self) -> Self {
        self.open = true;
        self
    }

    /// Allows fields of any other name, if they are there to define anchors.
    pub(crate) const fn holding_anchors(mut self) -> Self {
        self.holds_anchors = true;
        self
    }

    fn all(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.fields.iter().chain(if self.open { &[] } else { &EVERYWHERE[..] })
    }

    fn supported(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.fields.iter().filter(|field| field.is_supported())
    }

    /// The way down to a block that has a field called `name`, if one is at most `depth` below.
    fn path_to(&self, name: &str, depth: usize) -> Option<String> {
        self.supported().find_map(|field| match field.kind {
            Type::Block(inner) if inner.supported().any(|field| field.name == name) => {
                Some(field.name.to_owned())
            }
            Type::Block(inner) if depth > 1 => {
                Some(format!("{}.{}", field.name, inner.path_to(name, depth - 1)?))
            }
            _ => None,
        })
    }

    /// The JSON Schema of a file that has this shape.
    pub(crate) fn schema(&'static self) -> Value {
        let mut definitions = Map::new();
        let mut schema = self.define(&mut definitions);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = self.name.into();
        schema["definitions"] = definitions.into();
        schema
    }

    fn define(&self, definitions: &mut Map<String, Value>) -> Value {
        let mut properties = Map::new();
        let listed = |field: &&Field| !matches!(field.role, Role::Refused | Role::Misplaced);
        for field in self.fields.iter().filter(listed).chain(&EVERYWHERE[..1]) {
            let mut schema = field.kind.schema(definitions);
            if schema.get("$ref").is_some() {
                // Draft 7 ignores whatever stands beside a reference.
                schema = json!({"allOf": [schema]});
            }
            let doc = if field.role == Role::Ignored {
                "Orkestra's; keyq ignores it."
            } else {
                field.doc
            };
            schema["description"] = doc.into();
            for name in field.names() {
                properties.entry(name).or_insert_with(|| schema.clone());
            }
        }
        let required = self.fields.iter().filter(|field| field.role == Role::Required);
        json!({
            "type": ["object", "null"],
            "properties": properties,
            "required": required.map(|field| field.name).collect::<Vec<_>>(),
            "patternProperties": {"^x-": {}},
            "additionalProperties": self.open,
        })
    }
}

impl Type {
    fn schema(&self, definitions: &mut Map<String, Value>) -> Value {
        let quoted = |pattern| json!({"type": "string", "pattern": pattern});
        match self {
            Type::Text => json!({"type": ["string", "number"]}),
            Type::Scalar => json!({"type": ["string", "number", "boolean", "null"]}),
            Type::Bool => json!({"enum": [true, false, "true", "false"]}),
            Type::Int => json!({"anyOf": [{"type": "integer"}, quoted("^[0-9]+$")]}),
            Type::Number => json!({"anyOf": [{"type": "number"}, quoted("^[0-9.]+$")]}),
            Type::Duration => {
                json!({"anyOf": [quoted("^(0|([0-9.]+(ns|us|µs|ms|s|m|h|d|w))+)$"), {"const": 0}]})
            }
            Type::Any => json!({}),
            Type::OneOf(words) => json!({"enum": words}),
            Type::List(item) => {
                let item = item.schema(definitions);
                json!({"anyOf": [{"type": ["array", "null"], "items": item}, item]})
            }
            Type::Map(value) => {
                json!({"type": ["object", "null"], "additionalProperties": value.schema(definitions)})
            }
            Type::Either(types) => {
                json!({"anyOf": types.iter().map(|t| t.schema(definitions)).collect::<Vec<_>>()})
            }
            Type::Block(shape) => reference(shape.name, definitions, |all| shape.define(all)),
            Type::Schema(name, schema) => reference(name, definitions, |_| schema()),
        }
    }
}

fn reference(
    name: &str,
    definitions: &mut Map<String, Value>,
    define: impl FnOnce(&mut Map<String, Value>) -> Value,
) -> Value {
    if !definitions.contains_key(name) {
        definitions.insert(name.into(), Value::Null);
        let schema = define(definitions);
        definitions.insert(name.into(), schema);
    }
    json!({"$ref": format!("#/definitions/{name}")})
}

/// A map that has been held against its [`Shape`].
#[derive(Clone)]
pub(crate) struct Block<'a> {
    entry: Entry<'a>,
    fields: Vec<(&'static str, Entry<'a>)>,
    /// Fields that an unknown key was probably meant to be.
    misspelt: Vec<&'static str>,
}

impl<'a> Entry<'a> {
    /// Reads a map with fixed fields, and reports those that are unknown, unsupported or missing.
    pub(crate) fn block(self, shape: &'static Shape) -> Option<Block<'a>> {
        if !self.is_map() && !self.is_null() {
            return self.mismatch("a map");
        }
        let mut block = Block { entry: self, fields: Vec::new(), misspelt: Vec::new() };
        for entry in self.pairs() {
            let name = entry.name();
            let Some(field) = shape.all().find(|field| field.names().any(|known| known == name))
            else {
                block.unknown(entry, shape);
                continue;
            };
            if entry.is_null() {
                continue;
            }
            match field.role {
                Role::Misplaced => {
                    let within = excerpt(self.name());
                    entry
                        .error(format_args!("`{name}` is not allowed in `{within}`"))
                        .help(field.doc);
                }
                Role::Refused if entry.scalar() != Some("false") => {
                    entry.error(format_args!("`{name}` is not supported")).help(field.doc);
                }
                Role::Refused | Role::Ignored => {
                    entry.warn(format_args!("`{name}` is ignored: keyq has no use for it"));
                }
                Role::Older => {
                    (entry.warn(format_args!("this is an older place for `{name}`")))
                        .help("it belongs under `operatorBox.reconciler`");
                    block.fields.push((field.name, entry));
                }
                Role::Optional | Role::Required => match block.get(field.name) {
                    Some(first) => entry
                        .error(format_args!("`{name}` is another name for `{}`", first.name()))
                        .help("keep one of the two"),
                    None => block.fields.push((field.name, entry)),
                },
            }
        }
        for field in shape.fields.iter().filter(|field| field.role == Role::Required) {
            block.require(field.name);
        }
        Some(block)
    }
}

impl<'a> Block<'a> {
    pub(crate) fn entry(&self) -> Entry<'a> {
        self.entry
    }

    /// The field with this main name, unless it is absent or null.
    pub(crate) fn get(&self, name: &str) -> Option<Entry<'a>> {
        self.fields().find(|(known, _)| *known == name).map(|(_, entry)| entry)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, Entry<'a>)> + '_ {
        self.fields.iter().copied()
    }

    /// The field read as a block of its own, if it is there.
    pub(crate) fn block(&self, name: &str, shape: &'static Shape) -> Option<Block<'a>> {
        self.get(name)?.block(shape)
    }

    /// Whether the field is neither there nor reported as misspelt.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        self.get(name).is_none() && !self.misspelt.contains(&name)
    }

    pub(crate) fn require(&self, name: &str) -> Option<Entry<'a>> {
        if self.lacks(name) {
            let message = format!("`{}` has no `{name}`", excerpt(self.entry.name()));
            self.entry.error(message).help(format_args!("add `{name}:`"));
        }
        self.get(name)
    }

    fn unknown(&mut self, entry: Entry<'a>, shape: &Shape) {
        let name = entry.name();
        let near = nearest(name, shape.supported().flat_map(Field::names));
        let for_anchors = shape.holds_anchors && entry.node.has_anchor && near.is_none();
        if for_anchors || (shape.open && near.is_none()) || name.starts_with("x-") {
            return;
        }
        let error = entry.error(format_args!("unknown field `{}`", excerpt(name)));
        if let Some(path) = (1..=4).find_map(|depth| shape.path_to(name, depth)) {
            error.help(format_args!("it belongs under `{path}`"));
        } else if name.contains('\u{a0}') {
            error.help("that is a no-break space; use plain ones");
        } else if let Some(near) = near {
            self.misspelt.push(near);
            error.help(format_args!("did you mean `{near}`?"));
        } else {
            error.suggest(name, shape.supported().map(|field| field.name));
        }
    }
}
