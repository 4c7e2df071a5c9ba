//! Sentinels, gates and their conditions.

use keyq_kube::{Builtin, Conditions, FailPolicy, Gate, PreReconcile, Sentinel};

use super::set;
use crate::config::{conditions, gates};
use crate::expr::Condition;

pub(super) fn pre_reconcile(declared: &gates::PreReconcile) -> PreReconcile {
    let mut pre = PreReconcile::new().event_aware(declared.event_aware);
    pre = declared.sentinels.iter().filter_map(sentinel).fold(pre, PreReconcile::sentinel);
    pre = set(pre, declared.enqueue.as_ref().map(gate), PreReconcile::enqueue_gate);
    set(pre, declared.reconcile.as_ref().map(gate), PreReconcile::reconcile_gate)
}

fn sentinel(declared: &gates::Declared) -> Option<Sentinel> {
    let Some(path) = &declared.changed else {
        return Builtin::from_name(&declared.name).map(Into::into);
    };
    let mut sentinel = Sentinel::changed(&declared.name, path.clone());
    sentinel = set(sentinel, declared.from.as_ref(), |sentinel, from| sentinel.from(from));
    sentinel = set(sentinel, declared.to.as_ref(), |sentinel, to| sentinel.to(to));
    Some(if declared.capture { sentinel.capture().into() } else { sentinel.into() })
}

fn gate(declared: &gates::Gate) -> Gate {
    gate_with(declared, |condition| condition)
}

/// A gate whose conditions have each been through `wrap`.
pub(super) fn gate_with<C: keyq_kube::Condition>(
    declared: &gates::Gate,
    wrap: impl Fn(Condition) -> C,
) -> Gate {
    let gate = Gate::new().conditions(conditions_with(&declared.conditions, wrap));
    match declared.sentinels.is_empty() {
        true => gate,
        false => gate.sentinels(&declared.sentinels),
    }
}

pub(super) fn conditions(declared: &conditions::Conditions) -> Conditions {
    conditions_with(declared, |condition| condition)
}

fn conditions_with<C: keyq_kube::Condition>(
    declared: &conditions::Conditions,
    wrap: impl Fn(Condition) -> C,
) -> Conditions {
    let policy = if declared.fail_closed { FailPolicy::Closed } else { FailPolicy::Open };
    let all = declared
        .all
        .iter()
        .cloned()
        .map(&wrap)
        .fold(Conditions::new().fail_policy(policy), Conditions::when);
    declared.any.iter().cloned().map(&wrap).fold(all, Conditions::or)
}
