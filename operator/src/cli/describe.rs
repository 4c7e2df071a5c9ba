//! What a controller does and what it costs, in words, for `keyq check`.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use anstyle::Style;
use keyq_kube::FairBy;

use crate::config::conditions::Conditions;
use crate::config::controller::Controller;
use crate::config::gates::{Declared, Gate, PreReconcile};
use crate::config::operator_box::{After, OperatorBox};
use crate::config::plan::{Child, Model, Plan, Stage};
use crate::config::queue::{Response, Shed, Tuning};
use crate::config::selection::Selection;
use crate::config::watches::{KeyFrom, Watch};
use crate::expr::{Enrich, format_duration as time};
use crate::reconcile;
use crate::text::{Escaped, counted};

/// Labelled lines under a heading.
struct Page {
    text: String,
    indent: usize,
}

impl Page {
    fn line(&mut self, label: &str, words: impl Display) {
        let (indent, width) = (self.indent, 18 - self.indent);
        let _ = writeln!(self.text, "{:indent$}{label:width$}{}", "", Escaped(&words.to_string()));
    }
}

pub(super) fn controller(controller: &Controller) -> String {
    let bold = Style::new().bold();
    let heading = format!("{bold}{}{bold:#}", Escaped(&controller.name));
    if !controller.enabled {
        return format!("{heading}: disabled\n");
    }
    let mut page = Page { text: format!("{heading}\n"), indent: 2 };
    let mut watched = selection(&controller.selection);
    for (words, globs) in [
        ("only in", &controller.allowed_namespaces),
        ("never in", &controller.restricted_namespaces),
    ] {
        if !globs.is_empty() {
            watched += &format!("; {words} {}", globs.join(", "));
        }
    }
    if controller.needs_only_metadata() {
        watched += "; fetches only metadata";
    }
    page.line("watches", watched);
    for (watch, only_metadata) in controller.watches.iter().zip(controller.watches_only_metadata())
    {
        let kept = if only_metadata { "; fetches only metadata" } else { "" };
        page.line("also watches", secondary(watch, &controller.selection.kind.name) + kept);
    }
    if controller.base.pre_reconcile.is_none() {
        page.line("identity", COALESCING);
    }
    operator_box(&mut page, &controller.base);
    let reconciler = plan_lines(controller, &controller.base.plan);
    reconciler.iter().for_each(|(label, words)| page.line(label, words));
    tuning(&mut page, &controller.tuning);
    for (name, own) in &controller.targets {
        let replaced = own.pre_reconcile.as_ref().map(|_| "; no sentinel or gate is inherited");
        page.line(
            "target",
            format_args!("{name}: as above, except as follows{}", replaced.unwrap_or_default()),
        );
        page.indent = 4;
        operator_box(&mut page, own);
        let its_reconciler = plan_lines(controller, &own.plan);
        if its_reconciler != reconciler {
            its_reconciler.iter().for_each(|(label, words)| page.line(label, words));
        }
        page.indent = 2;
    }
    costs(&mut page, controller);
    page.text
}

fn selection(selection: &Selection) -> String {
    let Selection { kind, namespace, labels, fields } = selection;
    let mut words = match namespace {
        Some(namespace) => format!("{kind} in the namespace {namespace}"),
        None if kind.cluster_scoped => format!("{kind} across the cluster"),
        None => format!("{kind} in all namespaces"),
    };
    for (what, pairs) in [("labels", labels), ("fields", fields)] {
        if !pairs.is_empty() {
            let pairs: Vec<_> = pairs.iter().map(|(key, value)| format!("{key}={value}")).collect();
            words += &format!(", with the {what} {}", pairs.join(", "));
        }
    }
    words
}

/// Labelled lines on what `plan` does.
fn plan_lines(controller: &Controller, plan: &Plan) -> Vec<(&'static str, String)> {
    let emits: Vec<_> = plan.events.iter().map(|it| format!("{} ({})", it.name, it.kind)).collect();
    let emits = (!emits.is_empty()).then(|| ("emits", emits.join(", ")));
    let model = match &plan.model {
        _ if !controller.reconciles() && controller.emits() => {
            "none: it writes only Events, and prints each outcome".into()
        }
        _ if !controller.reconciles() => "none: it writes nothing, and prints each outcome".into(),
        Model::Constructor(code) => {
            let alone = ("reconciler", format!("the constructor {}, alone", code.function));
            return [alone].into_iter().chain(emits).collect();
        }
        Model::Declarative => "declarative: children, then status".into(),
        Model::Hybrid { hook, first: true } => {
            format!("the hook {}, then children, then status", hook.function)
        }
        Model::Hybrid { hook, .. } => {
            format!("children, then the hook {}, then status", hook.function)
        }
    };
    let kinds = |wanted: fn(&Child) -> bool| {
        plan.children().filter(|child| wanted(child)).map(|child| child.kind.name.clone()).collect()
    };
    let own = plan
        .holds_own_finalizer(&controller.siblings)
        .then(|| reconcile::finalizer(&controller.name));
    let lists: [(_, Vec<String>); 5] = [
        ("creates once", kinds(|child| !child.in_step)),
        ("keeps in step", kinds(|child| child.in_step && child.stage != Stage::Delete)),
        ("leaves behind", kinds(|child| child.stage == Stage::Delete)),
        ("status", plan.status.fields.iter().map(|field| field.path.to_string()).collect()),
        ("finalizers", plan.finalizers.iter().cloned().chain(own).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    [("reconciler", model)]
        .into_iter()
        .chain(lists.map(|(label, items)| (label, items.join(", "))))
        .chain(emits)
        .collect()
}

fn secondary(watch: &Watch, primary: &str) -> String {
    let mut words = selection(&watch.selection);
    for (field, value) in watch.events.iter().flatten() {
        words += &format!(", {field} {value}");
    }
    if !watch.on.is_empty() {
        words += &format!(", on {}", watch.on.join(" and "));
    }
    if let Some(own) = &watch.gate {
        words += &format!(", if {}", gate(own));
    }
    words
        + "; wakes "
        + &match &watch.key_from {
            Some(KeyFrom::Regarding) => format!("the {primary} that it is about"),
            Some(KeyFrom::Label(label)) => format!("the {primary} named by its label {label}"),
            Some(KeyFrom::Name { name, namespace: Some(namespace) }) => {
                format!("{namespace}/{name}")
            }
            Some(KeyFrom::Name { name, namespace: None }) => format!("the {primary} {name}"),
            None => format!("the {primary} that owns it, or else every {primary}"),
        }
}

const COALESCING: &str = "coalescing: events that wait for one object become one run";

fn operator_box(page: &mut Page, own: &OperatorBox) {
    if let Some(pre) = &own.pre_reconcile {
        pre_reconcile(page, pre);
    }
    match own.timeout {
        Some(Some(timeout)) => {
            page.line("timeout", format_args!("a run fails after {}", time(timeout)))
        }
        Some(None) => page.line("timeout", "none"),
        None => {}
    }
    if let Some(requeue) = &own.requeue {
        let again =
            |after: &str| format!("{after} after each success{}", provided(&requeue.conditions));
        page.line(
            "requeue",
            match &requeue.after {
                After::Never => "never".into(),
                After::Fixed(after) => again(&time(*after)),
                After::Template { source, .. } => again(source),
            },
        );
    }
}

fn pre_reconcile(page: &mut Page, pre: &PreReconcile) {
    page.line(
        "identity",
        match pre.event_aware {
            true => "event-aware: each event gets its own run, in order, with its own sentinels",
            false => COALESCING,
        },
    );
    if !pre.sentinels.is_empty() {
        page.line("sentinels", pre.sentinels.iter().map(sentinel).collect::<Vec<_>>().join(", "));
    }
    for (label, verb, own) in [
        ("enqueue gate", "queues an event", &pre.enqueue),
        ("reconcile gate", "runs an item", &pre.reconcile),
    ] {
        if let Some(own) = own {
            let owed =
                own.named().next().map(|_| "; sentinels never hold back a create or a retry");
            page.line(label, format_args!("{verb} if {}{}", gate(own), owed.unwrap_or_default()));
        }
    }
}

fn sentinel(declared: &Declared) -> String {
    let Some(path) = &declared.changed else { return declared.name.clone() };
    let end =
        |word, value: &Option<String>| value.as_ref().map(|value| format!(" {word} {value:?}"));
    let (from, to) = (
        end("from", &declared.from).unwrap_or_default(),
        end("to", &declared.to).unwrap_or_default(),
    );
    let capture = if declared.capture { ", values captured" } else { "" };
    format!("{} ({path} changes{from}{to}{capture})", declared.name)
}

fn gate(gate: &Gate) -> String {
    let listed = gate.sentinels.join(" or ");
    match (listed.is_empty(), gate.conditions.is_empty()) {
        (true, _) => gate.conditions.to_string(),
        (false, true) => listed,
        (false, false) => format!("{listed}, and {}", gate.conditions),
    }
}

fn provided(conditions: &Conditions) -> String {
    if conditions.is_empty() { String::new() } else { format!(" if {conditions}") }
}

fn tuning(page: &mut Page, tuning: &Tuning) {
    let rate = tuning.max_per_second.map(|rate| format!(", starting at most {rate} runs a second"));
    page.line("workers", format_args!("{}{}", tuning.workers(), rate.unwrap_or_default()));
    if let Some(fair_by) = &tuning.fair_by {
        let groups = match fair_by {
            FairBy::Label(label) => format!("the values of the label {label}"),
            _ => "namespaces".into(),
        };
        let cap = |most| format!(", with at most {} for each", counted(most as u64, "worker"));
        let cap = tuning.max_workers_per_group.map(cap).unwrap_or_default();
        page.line("fairness", format_args!("{groups} take turns{cap}"));
    }
    if let Some((quiet, max)) = tuning.debounce {
        page.line(
            "debounce",
            format_args!("waits for {} of quiet, and {} at most", time(quiet), time(max)),
        );
    }
    let backoff = &tuning.backoff;
    let end = backoff
        .max_attempts
        .map(|most| format!("gives up after {}", counted(most as u64, "attempt")));
    page.line(
        "retries",
        format_args!(
            "after {}, growing {}× up to {}; {}",
            time(backoff.initial),
            backoff.multiplier,
            time(backoff.max),
            end.as_deref().unwrap_or("never gives up")
        ),
    );
    if let Some(threshold) = tuning.failure_threshold {
        page.line(
            "health",
            format_args!("degraded once {} in a row fail", counted(threshold as u64, "object")),
        );
    }

    if let Some(most) = tuning.max_per_resource {
        let catches_up = tuning.behaviour.as_ref().is_none_or(|behaviour| behaviour.catch_up);
        let then =
            if catches_up { "and runs it once more to catch up" } else { "with no catch-up" };
        page.line(
            "queue",
            format_args!("drops an object's new events while it has {most} waiting, {then}"),
        );
    }
    let rest = if tuning.max_per_resource.is_some() { "nothing else" } else { "nothing" };
    let Some(depth) = tuning.max_depth else {
        return page.line("queue", format_args!("has no limit, and drops {rest}"));
    };
    let Some(behaviour) = tuning.behaviour.as_ref().filter(|_| tuning.sheds().next().is_some())
    else {
        return page.line(
            "queue",
            format_args!("logs and counts from a depth of {depth}, and drops {rest}"),
        );
    };
    let shed = |shed: &Shed| {
        let what = match shed.response {
            Response::Drop => "drops new events",
            Response::Count => "counts new events, and admits them",
            Response::Wait => "pauses the watch",
        };
        format!("{what}{}", provided(&shed.conditions))
    };
    if let Some((percent, own)) = &behaviour.on_threshold {
        page.line("queue", format_args!("from {percent}% of {depth}, {}", shed(own)));
    }
    if let Some(own) = &behaviour.on_limit {
        page.line("queue", format_args!("from a depth of {depth}, {}", shed(own)));
    }
    if tuning.sheds().any(|shed| shed.response == Response::Drop) {
        page.line(
            "catch-up",
            match behaviour.catch_up {
                true => "an object that lost events runs once when there is room",
                false => "off: an object that lost events stays stale until its next one",
            },
        );
    }
}

fn costs(page: &mut Page, controller: &Controller) {
    let (primary, tuning) = (&controller.selection.kind.name, &controller.tuning);
    let mut cost = |words: String| page.line("cost", words);
    let waits = tuning.sheds().any(|shed| shed.response == Response::Wait);
    let secondary = controller.watches.iter().map(Watch::asked_for);
    let declared = secondary.chain([controller.selection.clone()]);
    let declared = if waits { declared.count() } else { declared.collect::<HashSet<_>>().len() };
    // These select on keyq's own label, so none of them is shared with a declared watch.
    let children = reconcile::watched(controller);
    let plural = match declared + children.len() {
        1 => "1 watch".into(),
        count => format!("{count} watches"),
    };
    cost(format!("{plural} on the API server, with every object seen kept in memory"));
    for (kind, namespace) in children {
        let place = namespace.map_or("across the cluster".into(), |name| format!("in {name}"));
        cost(format!("among them, a watch on the {} children {place}", kind.name));
    }

    let bounded =
        tuning.sheds().any(|shed| shed.response != Response::Count && shed.conditions.is_empty());
    cost(match (controller.is_ever_event_aware(), bounded) {
        (false, _) => format!("at most one waiting item for each {primary}"),
        (true, _) if let Some(most) = tuning.max_per_resource => {
            format!("one waiting item and one run for each event, up to {most} for each {primary}")
        }
        (true, true) => {
            "one waiting item and one run for each event, up to the queue's limit".into()
        }
        (true, false) => "one waiting item and one run for each event; a slow reconciler lets the \
            queue grow without bound, unless `behaviour` drops or waits"
            .into(),
    });
    let declared = || controller.boxes().flat_map(OperatorBox::sentinels);
    if let Some(most) =
        controller.boxes().map(|one| one.sentinels().len()).max().filter(|&most| most > 0)
    {
        let captured = declared()
            .any(|one| one.capture)
            .then_some("; captured values are copied into the item");
        cost(format!(
            "{} on each update{}",
            counted(most as u64, "comparison"),
            captured.unwrap_or_default()
        ));
    }
    if controller.keeps_managed_fields() {
        cost("managedFields stay in the cache, which can double an object's size".into());
    }
    for watch in controller.watches.iter().filter(|watch| watch.key_from.is_none()) {
        let kind = &watch.selection.kind.name;
        cost(format!(
            "one change to a {kind} that no {primary} owns fans out to every cached {primary}"
        ));
    }
    let (plan, enriched) = (&controller.base.plan, controller.base.plan.enriched());
    let is_fetched = |what: &&Enrich| plan.children().any(|child| enriched.fetches(child, **what));
    for what in plan.enrich.iter().filter(is_fetched) {
        let list = match what {
            Enrich::Pods => "pods for each child whose pods are read,",
            Enrich::Events => "the namespace's warnings",
        };
        cost(format!("a list of {list} in each run that reads .children"));
    }
    if let Some(fair_by) = &tuning.fair_by {
        let look_up =
            if *fair_by == FairBy::Namespace { "" } else { "a look-up in the cache and " };
        cost(format!("{look_up}a hash for each run, and a line for each group that has work"));
    }
    if tuning.max_workers_per_group.is_some() {
        cost("workers stay idle while only groups at their cap have work".into());
    }
    if let Some(resync) = tuning.resync {
        cost(format!("a resync runs every {primary} once in {}, in the low lane", time(resync)));
    }
    if waits {
        cost("its watches are its own, not shared, because `wait` may pause them".into());
    }
}
