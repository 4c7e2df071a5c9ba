use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::SystemTime,
};

use keyq_kube::{
    Action, BoxError, Condition, Facts, FailPolicy, Gate, OutcomeKind, Pipeline, PreReconcile,
    Stage, Target, gate::sentinel_test,
};
use serde_json::json;

use super::rig::*;

fn on_generation() -> Gate {
    Gate::new().sentinels(["generationChanged"])
}

fn is(name: &'static str, wanted: bool) -> impl Condition {
    sentinel_test([name], move |facts| facts.flag(name) == wanted)
}

/// The same gate before the queue and after it, each with the outcome that it gives when shut.
fn either_side(gate: &Gate) -> [(PreReconcile, &'static str); 2] {
    [
        (both().enqueue_gate(gate.clone()), "filtered"),
        (both().reconcile_gate(gate.clone()), "gated"),
    ]
}

pub struct Broken;

impl Condition for Broken {
    fn holds(&self, _: &Facts<'_>) -> Result<bool, BoxError> {
        Err("not a number".into())
    }
}

#[test]
fn a_list_of_sentinels_passes_a_new_object_and_any_update_with_a_true_one() {
    for (pre, shut) in either_side(&Gate::new().sentinels(["generationChanged", "labelsChanged"])) {
        let mut rig = Rig::new(webs().pre_reconcile(pre));
        rig.create("a");
        assert_eq!(rig.work(), ["reconciled a create"]);
        rig.edit_labels("a");
        assert_eq!(rig.work(), ["reconciled a update labelsChanged"]);
        rig.edit_status("a");
        rig.pipeline.step(|_| unreachable!());
        assert!(
            rig.lines
                .last_reason()
                .ends_with("Gate: none of generationChanged, labelsChanged is true")
        );
        assert_eq!(rig.work(), [format!("{shut} a update")]);
        assert_eq!(rig.pipeline.queue_stats().retries, 0);
    }
}

#[test]
fn a_gate_needs_its_list_and_all_of_when_and_one_of_or() {
    let gate = on_generation()
        .when(field_is("spec.a", "1"))
        .when(field_is("spec.b", "1"))
        .or(field_is("spec.c", "1"))
        .or(field_is("spec.d", "1"));
    for (pre, shut) in either_side(&gate) {
        let mut rig = Rig::with(webs().pre_reconcile(pre), &["a"]);
        for bits in (0..16).rev() {
            let [a, b, c, d] = [8, 4, 2, 1].map(|bit| u8::from(bits & bit != 0));
            rig.put("a", json!({"spec": {"a": a, "b": b, "c": c, "d": d}}));
            let expected = if bits > 12 { "reconciled" } else { shut };
            assert!(rig.work()[0].starts_with(expected), "{bits:04b}");
        }
    }
}

#[test]
fn two_edits_never_add_up_to_an_event_that_passes_a_gate_that_needs_both() {
    let gate = Gate::new().when(is("generationChanged", true)).when(is("labelsChanged", true));
    for event_aware in [false, true] {
        for (pre, _) in either_side(&gate) {
            let mut rig = Rig::with(webs().pre_reconcile(pre.event_aware(event_aware)), &["a"]);
            rig.edit_spec("a");
            rig.edit_labels("a");
            assert!(rig.requests().is_empty());
            rig.put("a", json!({"spec": {"x": 1}, "metadata": {"labels": {"x": "1"}}}));
            assert_eq!(rig.requests().len(), 1);
        }
    }
}

#[test]
fn a_sentinel_test_is_met_for_owed_work_negated_or_not_and_also_as_an_alternative() {
    let never = |_: &Facts| false;
    let contradiction =
        Gate::new().when(is("labelsChanged", true)).when(is("labelsChanged", false));
    for gate in [contradiction, Gate::new().or(never).or(is("labelsChanged", true))] {
        for (pre, shut) in either_side(&gate) {
            let mut rig = Rig::new(webs().pre_reconcile(pre));
            rig.create("a");
            assert_eq!(rig.work(), ["reconciled a create"]);
            rig.edit_status("a");
            assert_eq!(rig.work(), [format!("{shut} a update")]);
        }
    }
}

#[test]
fn updates_that_coalesce_into_owed_work_do_not_cancel_the_debt() {
    let mut rig = Rig::new(webs().pre_reconcile(both().reconcile_gate(on_generation())));
    rig.create("a");
    rig.edit_labels("a");
    assert_eq!(
        rig.work(),
        ["coalesced a update labelsChanged", "reconciled a create labelsChanged"]
    );
}

#[test]
fn owed_work_that_a_test_on_the_object_shuts_out_leaves_its_debt_to_the_next_event() {
    let gate = on_generation().when(field_is("metadata.labels.ready", "yes"));
    for (pre, shut) in either_side(&gate) {
        let mut rig = Rig::new(webs().pre_reconcile(pre));
        rig.create("a");
        assert_eq!(rig.work(), [format!("{shut} a create")]);
        rig.edit_status("a");
        assert!(rig.work()[0].starts_with(shut));

        rig.put("a", label("ready", "yes"));
        assert_eq!(rig.work(), ["reconciled a create labelsChanged"]);
        rig.edit_labels("a");
        assert_eq!(rig.work(), [format!("{shut} a update labelsChanged")]);
    }
}

#[test]
fn a_debt_from_the_reconcile_gate_opens_the_enqueue_gate() {
    let pre = both()
        .enqueue_gate(on_generation())
        .reconcile_gate(Gate::new().when(field_is("status.go", "true")));
    let mut rig = Rig::with(webs().pre_reconcile(pre), &["a"]);
    rig.put("a", json!({"status": {"go": true}}));
    assert_eq!(rig.work(), ["reconciled a create"]);
}

#[test]
fn a_debt_passes_to_an_event_that_is_queued_already_and_a_window_that_opens_triggers_nothing() {
    let open = Arc::new(AtomicBool::new(false));
    let clock = open.clone();
    let gate = on_generation().when(move |_: &Facts| clock.load(SeqCst));
    let mut rig = Rig::new(webs().pre_reconcile(aware().reconcile_gate(gate)));
    rig.create("b");
    rig.create("a");
    rig.edit_status("a");
    rig.edit_status("a");
    (0..2).for_each(|_| assert!(rig.pipeline.step(|_| unreachable!())));
    open.store(true, SeqCst);
    assert_eq!(
        rig.work(),
        ["gated b create #1", "gated a create #2", "reconciled a update #3", "gated a update #4"]
    );
    rig.edit_status("b");
    assert_eq!(rig.work(), ["reconciled b update #5"]);
}

#[test]
fn an_update_that_slips_past_while_the_gate_is_being_shut_does_not_strand_the_debt() {
    let meanwhile = Arc::new(Mutex::new(None::<(Server, Pipeline)>));
    let slot = meanwhile.clone();
    let ready = field_is("status.go", "true");
    let test = move |facts: &Facts| {
        let taken = slot.lock().unwrap().take();
        if let Some((mut server, pipeline)) = taken {
            pipeline.primary(&server.put("a", json!({"status": {"go": true}})));
        }
        ready(facts)
    };
    let pre = both().enqueue_gate(on_generation()).reconcile_gate(Gate::new().when(test));
    let mut rig = Rig::new(webs().pre_reconcile(pre));
    rig.create("a");
    *meanwhile.lock().unwrap() = Some((std::mem::take(&mut rig.primaries), rig.pipeline.clone()));
    assert_eq!(rig.work(), ["filtered a update", "reconciled a create"]);
}

#[test]
fn the_reconcile_gate_sees_the_current_object() {
    let pre = aware().reconcile_gate(Gate::new().when(field_is("spec.on", "true")));
    let mut rig = Rig::new(webs().pre_reconcile(pre));
    rig.put("a", json!({"spec": {"on": true}}));
    rig.put("a", json!({"spec": {"on": false}}));
    assert_eq!(rig.work(), ["gated a create #1", "gated a update #2 generationChanged"]);
}

#[test]
fn objects_that_are_gone_or_being_deleted_pass_every_gate() {
    let never = || on_generation().when(|_: &Facts| false);
    let pre = both().enqueue_gate(never()).reconcile_gate(never());
    let mut rig = Rig::with(webs().pre_reconcile(pre).reconcile_gone(true), &["a", "b"]);
    rig.put("a", deleting());
    assert_eq!(rig.requests().len(), 1);
    rig.edit_status("a");
    rig.delete("b");
    assert_eq!(rig.work(), ["reconciled a update", "reconciled b delete"]);
}

#[test]
fn a_status_update_that_hides_a_spec_change_from_the_reconcile_gate_is_counted() {
    let mut rig = Rig::with(webs().pre_reconcile(both().reconcile_gate(on_generation())), &["a"]);
    rig.edit_status("a");
    rig.edit_status("a");
    rig.work();
    assert_eq!(rig.pipeline.counters().masked, 0);

    rig.edit_spec("a");
    rig.edit_status("a");
    rig.pipeline.step(|_| unreachable!());
    assert!(rig.lines.last_reason().contains("hid an earlier one"));
    assert_eq!(rig.pipeline.counters().masked, 1);
}

#[test]
fn the_same_test_on_the_enqueue_gate_or_event_awareness_cures_that() {
    for pre in [both().enqueue_gate(on_generation()), aware()] {
        let mut rig = Rig::with(webs().pre_reconcile(pre.reconcile_gate(on_generation())), &["a"]);
        rig.edit_spec("a");
        rig.edit_status("a");
        assert_eq!((rig.requests().len(), rig.pipeline.counters().masked), (1, 0));
    }
}

#[test]
fn a_condition_that_fails_or_panics_is_counted_and_the_fail_policy_decides() {
    let panics = |_: &Facts| -> bool { panic!("a bug") };
    for gate in [Gate::new().when(Broken), Gate::new().or(Broken), Gate::new().when(panics)] {
        for policy in [FailPolicy::Open, FailPolicy::Closed] {
            for (pre, shut) in either_side(&gate.clone().fail_policy(policy)) {
                let mut rig = Rig::new(webs().pre_reconcile(pre));
                rig.create("a");
                let expected = if policy == FailPolicy::Open { "reconciled" } else { shut };
                assert_eq!(rig.work(), [format!("{expected} a create")]);
                assert_eq!(rig.pipeline.counters().condition_errors, 1);
            }
        }
    }
}

#[test]
fn conditions_see_the_frozen_time() {
    let then = SystemTime::UNIX_EPOCH + HOUR;
    let pre = both().enqueue_gate(Gate::new().when(move |facts: &Facts| facts.now() == then));
    let (mut frozen, mut live) = (
        Rig::new(webs().pre_reconcile(pre.clone()).frozen_at(then)),
        Rig::new(webs().pre_reconcile(pre)),
    );
    frozen.create("a");
    live.create("a");
    assert_eq!([frozen.work(), live.work()], [["reconciled a create"], ["filtered a create"]]);
}

#[test]
fn the_namespace_filter_takes_globs_lets_a_restriction_win_and_passes_cluster_scope() {
    let builder =
        webs().allowed_namespaces(["team-*", "shop"]).restricted_namespaces(["team-?-test"]);
    let mut rig = Rig::new(builder.reconcile_gone(true));
    for key in ["team-a/x", "team-a-test/x", "shopping/x", "/x"] {
        rig.create(key);
    }
    rig.delete("shopping/x");
    assert_eq!(rig.lines.last_reason(), "namespace shopping is not among the allowed ones");
    let filtered = [
        "filtered team-a-test/x create",
        "filtered shopping/x create",
        "filtered shopping/x delete",
    ];
    assert_eq!(
        rig.work(),
        [&filtered[..], &["reconciled team-a/x create", "reconciled x create"]].concat()
    );
    assert_eq!(rig.pipeline.counters().at(Stage::Namespace, OutcomeKind::Filtered), 3);
}

fn with_targets() -> Rig {
    let builder = webs()
        .pre_reconcile(both().enqueue_gate(on_generation()))
        .target("audited", Target::new().pre_reconcile(PreReconcile::new().event_aware(true)))
        .target("plain", Target::new());
    Rig::new(builder)
}

#[test]
fn one_object_is_event_aware_while_its_neighbour_coalesces_and_a_block_replaces_the_bases_whole() {
    let mut rig = with_targets();
    rig.put("a", target("audited"));
    rig.put("b", target("plain"));
    for key in ["a", "b"] {
        rig.edit_spec(key);
        rig.edit_status(key);
    }
    let expected = [
        "coalesced b update generationChanged",
        "filtered b update",
        "reconciled a create #1",
        "reconciled b create generationChanged",
        "reconciled a update #2",
        "reconciled a update #3",
    ];
    assert_eq!(rig.work(), expected);
}

#[test]
fn the_alias_names_the_target_first_and_an_unknown_one_is_the_base() {
    let alias = |name| {
        let mut patch = target("plain");
        patch["metadata"]["annotations"]["orkestra.orkspace.io/serve-alias"] = json!(name);
        patch
    };
    let mut rig = with_targets();
    for (key, patch) in
        [("a", alias("audited")), ("b", alias("")), ("c", alias("x")), ("d", target("x"))]
    {
        rig.put(key, patch);
    }
    let requests = rig.requests();
    let targets: Vec<_> = requests.iter().map(|request| request.target()).collect();
    assert_eq!(targets, [Some("audited"), Some("plain"), None, None]);
}

#[test]
fn items_already_queued_keep_their_identity_when_the_target_changes() {
    let mut rig = with_targets();
    rig.put("a", target("audited"));
    rig.edit_status("a");
    rig.put("a", target("plain"));
    rig.edit_spec("a");
    let mut seen = Vec::new();
    rig.work_with(|request| {
        seen.push((request.event_id(), request.target().unwrap().to_owned()));
        Ok(Action::done())
    });
    assert_eq!(seen, [1, 2, 0].map(|id| (id, "plain".to_owned())));
}
