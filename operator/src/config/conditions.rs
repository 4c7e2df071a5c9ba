//! `when`, `or` and `failPolicy`, which gates, queue behaviour and requeues all have.

use std::fmt;

use crate::expr::{CONDITION, Condition, Scope, Uses};
use crate::yaml::{Block, Entry, Field, Type, field};

const LIST: Type = Type::List(&Type::Block(&CONDITION));
const POLICIES: &[&str] = &["open", "closed"];

pub(crate) const WHEN: Field = field("when", LIST, "Conditions that must all hold.");
pub(crate) const OR: Field = field("or", LIST, "Conditions of which one must hold.").alias("anyOf");
pub(super) const FAIL_POLICY: Field = field(
    "failPolicy",
    Type::OneOf(POLICIES),
    "When a condition cannot be evaluated, open lets the work through and closed holds it back.",
);

#[derive(Default)]
pub(crate) struct Conditions {
    pub(crate) all: Vec<Condition>,
    pub(crate) any: Vec<Condition>,
    pub(crate) fail_closed: bool,
}

impl Conditions {
    pub(crate) fn read(block: &Block<'_>, scope: &Scope) -> Self {
        let list = |name| {
            let items = block.get(name).map(Entry::list).unwrap_or_default();
            items.into_iter().filter_map(|item| Condition::read(item, scope)).collect()
        };
        let policy = block.get("failPolicy").and_then(|policy| policy.one_of(POLICIES));
        Self { all: list("when"), any: list("or"), fail_closed: policy == Some(1) }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.all.iter().chain(&self.any)
    }

    /// Whether any of them passes `test`.
    pub(crate) fn mentions(&self, test: &impl Fn(&Uses) -> bool) -> bool {
        self.iter().any(|condition| test(condition.uses()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<_> = self.all.iter().map(Condition::to_string).collect();
        let any = self.any.iter().map(Condition::to_string).collect::<Vec<_>>().join(" or ");
        match self.any.len() {
            0 => {}
            1 => parts.push(any),
            _ => parts.push(format!("either {any}")),
        }
        f.write_str(&parts.join(" and "))?;
        if self.fail_closed {
            f.write_str(" (failing closed)")?;
        }
        Ok(())
    }
}
