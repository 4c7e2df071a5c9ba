//! The `status` block.

use keyq_kube::object::Path;
use serde_json::Value as Json;

use super::holds::holds;
use crate::config::conditions::{Conditions, OR, WHEN};
use crate::expr::{How, Input, Read, Scope, Template, Uses};
use crate::secrets::HIDDEN;
use crate::yaml::{Entry, Shape, Type, field};

pub(crate) static STATUS: Shape = Shape::new(
    "status",
    &[
        field("fields", Type::List(&Type::Block(&FIELD)), "What to write after each reconcile."),
        field(
            "conditions",
            Type::Bool,
            "With false, keyq writes no Ready and no observedGeneration.",
        ),
    ],
);

const TYPES: &[&str] = &["string", "int", "float", "bool"];

static FIELD: Shape = Shape::new(
    "statusField",
    &[
        field("path", Type::Text, "Where it goes, below `status`.").required(),
        field("value", Type::Scalar, "Text or a template.").required(),
        field("type", Type::OneOf(TYPES), "Default string."),
        field("clearOnFalse", Type::Bool, "Remove the field when its conditions do not hold."),
        WHEN,
        OR,
    ],
);

#[derive(Default)]
pub(crate) struct Status {
    pub fields: Vec<StatusField>,
    pub without_ready: bool,
}

pub(crate) struct StatusField {
    pub path: Path,
    pub clear_on_false: bool,
    value: Template,
    /// One of [`TYPES`].
    kind: &'static str,
    conditions: Conditions,
}

impl Status {
    pub(super) fn read(entry: Entry, scope: &Scope) -> Self {
        let Some(block) = entry.block(&STATUS) else { return Self::default() };
        let without_ready = block.get("conditions").and_then(Entry::boolean) == Some(false);
        let fields = block.get("fields").map(Entry::list).unwrap_or_default();
        let fields =
            fields.into_iter().filter_map(|entry| StatusField::read(entry, without_ready, scope));
        Self { fields: fields.collect(), without_ready }
    }

    /// Whether any of its expressions passes `test`.
    pub fn mentions(&self, test: &impl Fn(&Uses) -> bool) -> bool {
        self.fields.iter().any(|field| test(field.value.uses()) || field.conditions.mentions(test))
    }

    pub fn reads_children(&self) -> bool {
        self.mentions(&|uses| uses.children)
    }

    pub(super) fn reads_managed_fields(&self) -> bool {
        self.mentions(&|uses| uses.managed_fields)
    }
}

impl StatusField {
    fn read(entry: Entry, without_ready: bool, scope: &Scope) -> Option<Self> {
        let block = entry.block(&FIELD)?;
        let conditions = Conditions::read(&block, scope);
        let clear_on_false = block.get("clearOnFalse").and_then(Entry::boolean) == Some(true);
        let kind = block.get("type").map_or(Some(0), |kind| kind.one_of(TYPES)).map(|at| TYPES[at]);
        let path = block.get("path").and_then(|entry| {
            let path = entry.parse(Path::parse)?;
            let first = path.segments().next()?;
            match first {
                "conditions" | "observedGeneration" if !without_ready => {
                    let help = "choose another path, or set `conditions: false` beside `fields`";
                    entry.error(format_args!("keyq writes `{first}` itself")).help(help);
                }
                "status" if path.segments().len() > 1 => {
                    entry
                        .warn(format_args!("this writes `status.{path}`"))
                        .help("a path starts below `status`");
                }
                _ => {
                    let keys = ["status"].into_iter().chain(path.segments());
                    scope.review_path(&Read::new(keys, How::Copy), entry);
                }
            }
            Some(path)
        });
        let written = block.get("value")?;
        let value = written.parse(|source| {
            let template = Template::compile(source, scope)?;
            scope.review_public(template.uses(), written);
            if conditions.is_empty() {
                warn_of_one_event(template.uses(), scope, written);
            }
            if let Some((constant, kind)) = template.as_constant().zip(kind) {
                cast(kind, &constant.into())?;
            }
            Ok::<_, String>(template)
        });
        Some(Self { path: path?, clear_on_false, value: value?, kind: kind?, conditions })
    }

    /// Its value, or `None` if its conditions do not hold.
    pub fn render(&self, input: &Input) -> Result<Option<Json>, String> {
        if !holds(&self.conditions, input)? {
            return Ok(None);
        }
        let (value, uses) = (self.value.publish(input)?, self.value.uses());
        // A number or a boolean cannot say that it is hidden, so it is left out.
        if self.kind != "string" && (uses.copies_secret() || value.text() == HIDDEN) {
            return Ok(None);
        }
        cast(self.kind, &value).map(Some).map_err(|why| uses.discreet(why))
    }
}

/// A field with no conditions is written in each run, and these describe one event.
fn warn_of_one_event(uses: &Uses, scope: &Scope, at: Entry) {
    let (fate, guard) = match (uses.captures.first(), uses.sentinels.first()) {
        (Some(name), _) => (
            format!("the next run has no captured `{name}`, and blanks this field"),
            format!("\"{{{{ {name} }}}}\" is true"),
        ),
        (None, Some(name)) => (
            format!("`{name}` describes one event, so the next run overwrites this field"),
            format!("\"{{{{ {name} }}}}\" is true"),
        ),
        _ if uses.reads.of_events().any(|read| scope.subject().observed.has(read)) => (
            "the next run has no observed Event, and blanks this field".into(),
            "that value exists".into(),
        ),
        _ => return,
    };
    at.warn(fate).help(format_args!(
        "write it only `when` {guard}, or record the change with `emit.events`"
    ));
}

fn cast(kind: &str, value: &crate::expr::Value) -> Result<Json, String> {
    Ok(match kind {
        "int" => value.whole()?.into(),
        // The server hands 2.0 back as 2, which must not look like a change.
        "float" => value.whole().map(Json::from).or_else(|_| value.float().map(Json::from))?,
        "bool" => value.boolean()?.into(),
        _ => value.text().into(),
    })
}
