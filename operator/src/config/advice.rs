//! Warnings about settings that are valid one by one, and surprising together.

use std::collections::HashMap;

use super::controller::Controller;
use super::gates::{Gate, PreReconcile};
use super::operator_box::OperatorBox;
use super::plan::{Child, Emit};
use super::watches::{KeyFrom, Watch};
use crate::expr::{Condition, Uses};
use crate::yaml::diagnostic::Report;

pub(super) fn give(controller: &Controller, report: &Report) {
    let own_gates = controller.pre_reconciles().flat_map(|pre| [&pre.enqueue, &pre.reconcile]);
    let gates = own_gates.chain(controller.watches.iter().map(|watch| &watch.gate)).flatten();
    for gate in gates.filter(|_| controller.tuning.resync.is_none()) {
        if gate.conditions.iter().any(Condition::uses_clock) {
            report
                .warn(gate.place, "this gate tests the clock, and a time window that opens triggers nothing by itself")
                .help("set `reconciler.resync`, or work that was shut out waits for its object's next event");
        }
    }

    for gate in controller.pre_reconciles().filter_map(maskable) {
        report
            .warn(
                gate.place,
                "this reconcileGate tests sentinels while updates coalesce, so a later update \
                 (to the status, say) can hide an earlier change",
            )
            .help("put the same test on the `enqueueGate`, or set `eventAware: true`");
    }

    for (_, target) in &controller.targets {
        lost_sentinels(controller, target, report);
    }

    let observed: HashMap<_, _> = controller
        .watches
        .iter()
        .filter_map(|watch| Some((watch.entry.as_deref()?, watch)))
        .collect();
    for emit in controller.boxes().flat_map(|one| &*one.plan.events) {
        let feeds_itself = |uses: &Uses| {
            let mut read = uses.reads.of_events().filter_map(|read| observed.get(read.key(1)?));
            read.any(|watch| hears(controller, watch, emit))
        };
        if emit.mentions(&feeds_itself) {
            report
                .warn(
                    emit.place,
                    "this controller observes its own Event, and would answer each with another",
                )
                .help("give the two different reasons");
        }
    }

    for watch in controller.watches.iter().filter(|watch| is_about_others(controller, watch)) {
        let primary = &controller.selection.kind.name;
        report
            .warn(
                watch.place,
                format_args!("this wakes nothing: its Events are about no {primary}"),
            )
            .help("with `keyFrom.regarding`, leave `regarding.kind` out");
    }

    for watch in controller.watches.iter().filter(|watch| watch.key_from.is_none()) {
        if controller.is_ever_event_aware() {
            let (watched, primary) = (&watch.selection.kind.name, &controller.selection.kind.name);
            report
                .warn(
                    watch.place,
                    format_args!(
                        "with no `keyFrom`, each change to an unowned {watched} goes to every \
                         {primary}, and under `eventAware` none of those items coalesce"
                    ),
                )
                .help("add `keyFrom`, or narrow the watch with `name` or an `enqueueGate`");
        }
    }
}

/// Whether an entry wakes what its Events are about, and asks for those about another kind.
fn is_about_others(controller: &Controller, watch: &Watch) -> bool {
    let is_other = |(path, kind): &(String, String)| {
        path == "regarding.kind" && *kind != controller.selection.kind.name
    };
    matches!(watch.key_from, Some(KeyFrom::Regarding))
        && watch.events.iter().flatten().any(is_other)
}

/// Whether an entry of `observe.events` is sure to match what `emit` makes.
fn hears(controller: &Controller, watch: &Watch, emit: &Emit) -> bool {
    let matches = |(path, wanted): &(String, String)| match path.as_str() {
        "reason" => emit.fixed_reason() == Some(wanted),
        "type" => emit.kind == wanted,
        "reportingController" => wanted == "keyq",
        "reportingInstance" => *wanted == controller.name,
        "regarding.kind" => *wanted == controller.selection.kind.name,
        _ => path.starts_with("regarding."),
    };
    watch.gate.is_none()
        && watch.selection.labels.is_empty()
        && watch.events.iter().flatten().all(matches)
}

/// What a target inherits was checked against the base's sentinels, and runs with its own.
fn lost_sentinels(controller: &Controller, target: &OperatorBox, report: &Report) {
    let Some(pre) = &target.pre_reconcile else { return };
    let plan = Some(&target.plan).filter(|plan| !plan.is_constructor());
    let requeue = target.requeue.as_ref().or(controller.base.requeue.as_ref());
    let watch_gates = || controller.watches.iter().filter_map(|watch| watch.gate.as_ref());
    for name in controller.base.sentinels().iter().map(|declared| &declared.name) {
        let own = pre.sentinels.iter().find(|own| own.name == *name);
        // A watch computes those that its gate names, under any target.
        if own.is_some_and(|own| own.capture)
            || watch_gates().flat_map(Gate::named).any(|n| n == name)
        {
            continue;
        }
        let needs = |uses: &Uses| match own {
            Some(_) => uses.captures.contains(name),
            None => uses.sentinels.contains(name),
        };
        let any = |children: &[Child]| children.iter().any(|child| child.mentions(&needs));
        let blocks = [
            ("onCreate", plan.is_some_and(|plan| any(&plan.on_create))),
            ("onReconcile", plan.is_some_and(|plan| any(&plan.on_reconcile))),
            ("onDelete", plan.is_some_and(|plan| any(&plan.on_delete))),
            ("status", plan.is_some_and(|plan| plan.status.mentions(&needs))),
            ("emit.events", target.plan.events.iter().any(|emit| emit.mentions(&needs))),
            ("requeue", requeue.is_some_and(|requeue| requeue.mentions(&needs))),
        ];
        let verb = if own.is_some() { "capture" } else { "declare" };
        for (block, _) in blocks.into_iter().filter(|(_, used)| *used) {
            let message = format!(
                "this `preReconcile` does not {verb} `{name}`, which the base's `{block}` uses"
            );
            report
                .warn(pre.place, message)
                .help(format_args!("{verb} it here too, or give this target its own `{block}`"));
        }
    }
}

/// The reconcile gate, if an update that fails its sentinel tests can replace one that passes.
fn maskable(pre: &PreReconcile) -> Option<&Gate> {
    let after =
        pre.reconcile.as_ref().filter(|gate| !pre.event_aware && gate.named().next().is_some())?;
    let Some(before) = &pre.enqueue else { return Some(after) };

    let words = |list: &[Condition]| list.iter().map(Condition::to_string).collect::<Vec<_>>();
    let on_sentinels = |one: &&Condition| !one.sentinels().is_empty();
    // "One of these" is assured if the enqueue gate asks for one of the same, or of fewer.
    let narrower = |before: &[String], after: &[String]| {
        !before.is_empty() && before.iter().all(|one| after.contains(one))
    };
    let required = words(&before.conditions.all);
    let (all, any) = (&after.conditions.all, &after.conditions.any);
    let assured = (after.sentinels.is_empty() || narrower(&before.sentinels, &after.sentinels))
        && all.iter().filter(on_sentinels).all(|one| required.contains(&one.to_string()))
        && (!any.iter().any(|one| on_sentinels(&one))
            || narrower(&words(&before.conditions.any), &words(any)));
    (!assured).then_some(after)
}
