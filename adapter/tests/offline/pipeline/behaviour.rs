use std::task::{Context, Waker};

use keyq_kube::{
    Action, Backoff, Behaviour, Conditions, Facts, FailPolicy, Gate, Intake, KeyFrom, OutcomeKind,
    PipelineBuilder, Request, Shed, Watch,
    gate::sentinel_test,
    informer::{Flow, Source},
};
use serde_json::json;
use tokio::time::advance;

use super::{gates::Broken, rig::*};

fn limited(max_depth: usize, shed: Shed) -> PipelineBuilder {
    webs().max_depth(max_depth).behaviour(Behaviour::new().on_limit(shed))
}

fn drop_when(condition: impl keyq_kube::Condition) -> Shed {
    Shed::drop().conditions(Conditions::new().when(condition))
}

fn dropped(rig: &Rig) -> u64 {
    rig.pipeline.counters().total(OutcomeKind::Dropped)
}

fn create_many(rig: &mut Rig, count: usize) {
    (0..count).for_each(|index| _ = rig.create(&format!("w{index}")));
}

fn step(rig: &Rig) {
    assert!(rig.pipeline.step(|_| Ok(Action::done())));
}

#[test]
fn a_maximum_depth_with_no_behaviour_drops_nothing_and_counts() {
    let mut rig = Rig::new(webs().max_depth(2));
    create_many(&mut rig, 5);
    assert_eq!((rig.requests().len(), rig.pipeline.counters().over_limit), (5, 3));
}

#[test]
fn the_limit_drops_from_the_maximum_depth_and_each_loser_gets_one_catch_up_in_order() {
    let mut rig = Rig::new(limited(2, Shed::drop()));
    for key in ["a", "b", "z", "c", "z"] {
        rig.edit_spec(key);
    }
    assert_eq!(rig.lines.last_reason(), "onLimit: depth is 2 of 2; a catch-up follows");
    assert_eq!(rig.lines.take(), ["dropped z create", "dropped c create", "dropped z update"]);
    step(&rig);
    assert_eq!(rig.pipeline.queue_stats().pending_by_lane, [0, 1, 2]);
    let expected = [
        "reconciled a create",
        "reconciled b create",
        "reconciled z catchUp",
        "reconciled c catchUp",
    ];
    assert_eq!(rig.work(), expected);
}

#[test]
fn the_threshold_applies_from_its_percentage_of_the_maximum_depth() {
    for (max_depth, percent, admitted) in
        [(10, 60, 6), (5, 50, 3), (3, 1, 1), (4, 100, 4), (200, 60, 120)]
    {
        let behaviour = Behaviour::new().on_threshold(percent, Shed::drop());
        let mut rig = Rig::new(webs().max_depth(max_depth).behaviour(behaviour));
        create_many(&mut rig, 130);
        assert_eq!(dropped(&rig), 130 - admitted, "{percent}% of {max_depth}");
    }
}

#[test]
fn with_both_tiers_an_event_is_dropped_if_either_says_so_and_otherwise_admitted_past_the_limit() {
    let behaviour = Behaviour::new()
        .on_threshold(50, drop_when(field_is("metadata.labels.tier", "batch")))
        .on_limit(drop_when(field_is("metadata.labels.tier", "usual")));
    let mut rig = Rig::new(webs().max_depth(4).behaviour(behaviour));
    let tiers = ["batch", "batch", "batch", "usual", "usual", "usual", "batch", "vital", "vital"];
    for (index, tier) in tiers.iter().enumerate() {
        rig.put(&format!("w{index}"), label("tier", tier));
    }
    assert_eq!(rig.lines.take(), ["dropped w2 create", "dropped w5 create", "dropped w6 create"]);
    assert_eq!((rig.pipeline.queue_stats().slots, rig.pipeline.counters().over_limit), (6, 2));

    // Catch-ups wait for a depth below the threshold, the lowest drop point.
    (0..4).for_each(|_| step(&rig));
    assert_eq!(rig.pipeline.counters().catch_ups, 0);
    step(&rig);
    assert_eq!(rig.pipeline.counters().catch_ups, 3);
}

#[test]
fn a_tier_that_only_counts_drops_nothing_and_is_no_drop_point() {
    let behaviour = Behaviour::new().on_threshold(25, Shed::count()).on_limit(Shed::drop());
    let mut rig = Rig::new(webs().max_depth(4).behaviour(behaviour));
    create_many(&mut rig, 5);
    assert_eq!((rig.pipeline.counters().spared, dropped(&rig)), (3, 1));
    step(&rig);
    assert_eq!(rig.pipeline.counters().catch_ups, 1);
}

#[test]
fn a_sentinel_test_counts_as_not_met_wherever_a_gate_would_wave_it_through() {
    let cosmetic = sentinel_test(["generationChanged"], |facts| !facts.flag("generationChanged"));
    let mut rig =
        Rig::with(limited(1, drop_when(cosmetic)).pre_reconcile(both()), &["a", "b", "c"]);
    rig.create("filler");
    rig.create("new");
    rig.pipeline.trigger("shop/c");
    rig.edit_spec("a");
    rig.edit_labels("b");
    assert_eq!(rig.lines.take(), ["dropped b update labelsChanged"]);
}

#[test]
fn a_condition_that_fails_sheds_only_under_a_closed_policy() {
    for (policy, expected) in [(FailPolicy::Open, 0), (FailPolicy::Closed, 1)] {
        let shed = Shed::drop().conditions(Conditions::new().when(Broken).fail_policy(policy));
        let mut rig = Rig::new(limited(1, shed));
        create_many(&mut rig, 2);
        assert_eq!((dropped(&rig), rig.pipeline.counters().condition_errors), (expected, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn joins_the_first_list_deletions_retries_and_requeues_are_never_dropped_and_take_no_slot() {
    let watch = Watch::new(Source::kind("v1", "ConfigMap")).key_from(KeyFrom::Label("web".into()));
    let builder = limited(1, Shed::drop()).reconcile_gone(true).watch(watch);
    let mut rig = Rig::with(builder, &["gone", "going", "parent"]);
    rig.put_other("child", label("web", "parent"));
    rig.create("later");
    rig.work_with(|_| Ok(Action::requeue(SECOND)));
    rig.create("failing");
    rig.work_with(fail);
    let before = dropped(&rig);

    rig.create("filler");
    rig.edit_spec("filler");
    rig.list("listed", json!({}));
    rig.delete("gone");
    rig.put("going", deleting());
    rig.delete_other("child");
    tokio::time::advance(2 * SECOND).await;
    assert_eq!(rig.pipeline.queue_stats().slots, 1);
    let mut causes: Vec<_> =
        rig.requests().iter().map(|it| format!("{} {}", it.object().name(), it.cause())).collect();
    causes.sort();
    let expected = [
        "failing create",
        "filler create",
        "going update",
        "gone delete",
        "later requeue",
        "listed create",
        "parent watch",
    ];
    assert_eq!(causes, expected);
    assert_eq!(dropped(&rig), before);
}

#[test]
fn a_coalescing_add_that_is_accepted_first_takes_over_the_catch_up() {
    let shed = drop_when(|facts: &Facts| facts.object().label("vital").is_none());
    let pre = both().reconcile_gate(Gate::new().sentinels(["generationChanged"]));
    let mut rig = Rig::with(limited(1, shed).pre_reconcile(pre), &["a"]);
    rig.create("filler");
    rig.edit_spec("a");
    rig.put("a", label("vital", "yes"));
    let expected = [
        "dropped a update generationChanged",
        "reconciled filler create",
        "reconciled a catchUp labelsChanged",
    ];
    assert_eq!(rig.work(), expected);
    assert_eq!(rig.pipeline.counters().catch_ups, 0);
}

#[test]
fn a_catch_up_coalesces_under_event_awareness_and_an_event_does_not_take_it_over() {
    let shed = drop_when(field_is("spec.n", "2"));
    let mut rig = Rig::new(limited(1, shed).pre_reconcile(aware()));
    (1..=3).for_each(|n| _ = rig.put("a", json!({"spec": {"n": n}})));
    let expected = [
        "dropped a update generationChanged",
        "reconciled a create #1",
        "reconciled a update #2 generationChanged",
        "reconciled a catchUp",
    ];
    assert_eq!(rig.work(), expected);
}

#[test]
fn a_delete_ends_the_need_for_a_catch_up() {
    let mut rig = Rig::with(limited(1, Shed::drop()).reconcile_gone(true), &["a"]);
    rig.create("filler");
    rig.edit_spec("a");
    rig.delete("a");
    assert_eq!(rig.work(), ["dropped a update", "reconciled filler create", "reconciled a delete"]);
}

#[test]
fn without_catch_up_nothing_follows_but_a_dropped_create_is_still_owed() {
    let pre = both().enqueue_gate(Gate::new().sentinels(["generationChanged"]));
    let behaviour = Behaviour::new().on_limit(Shed::drop()).catch_up(false);
    let mut rig = Rig::new(webs().pre_reconcile(pre).max_depth(1).behaviour(behaviour));
    create_many(&mut rig, 2);
    assert_eq!(rig.work(), ["dropped w1 create", "reconciled w0 create"]);
    rig.edit_status("w1");
    assert_eq!(rig.work(), ["reconciled w1 create"]);
}

#[test]
fn a_stalled_worker_under_a_flood_of_events_holds_only_the_limit_and_the_last_state_still_runs() {
    let mut rig = Rig::new(limited(10, Shed::drop()).pre_reconcile(aware()));
    (0..5000).for_each(|n| _ = rig.put("a", json!({"spec": {"n": n}})));
    assert_eq!((rig.pipeline.queue_stats().pending, dropped(&rig)), (10, 4990));
    let requests = rig.requests();
    assert_eq!((requests.len(), requests[10].object().generation()), (11, Some(5000)));
}

#[test]
fn a_full_queue_set_to_wait_pauses_the_watch_and_loses_nothing() {
    let mut rig = Rig::new(limited(2, Shed::wait()).pre_reconcile(aware()));
    assert_eq!([rig.create("a"), rig.edit_spec("a")], [Intake::Taken; 2]);
    let change = rig.primaries.put("a", label("x", "y"));
    let Flow::Wait(mut room) = rig.pipeline.handlers()[0].change(&change) else {
        panic!("not paused")
    };
    let mut context = Context::from_waker(Waker::noop());
    assert!(room.as_mut().poll(&mut context).is_pending());
    assert_eq!(rig.pipeline.queue_stats().slots, 2);

    step(&rig);
    assert!(room.as_mut().poll(&mut context).is_ready());
    let expected = [
        "reconciled a create #1",
        "reconciled a update #2 generationChanged",
        "reconciled a update #3 labelsChanged",
    ];
    assert_eq!(rig.work(), expected);
    assert_eq!(rig.pipeline.counters().waited, 1);
}

#[tokio::test(start_paused = true)]
async fn the_events_behind_one_that_keeps_failing_do_not_keep_the_watch_from_its_cure() {
    let builder = limited(2, Shed::wait()).pre_reconcile(aware());
    let mut rig = Rig::new(builder.retry_backoff(Backoff::new(HOUR, HOUR)));
    let broken = |request: &Request| match request.key() {
        "shop/a" if request.object().generation() == Some(1) => fail(request),
        _ => Ok(Action::done()),
    };
    rig.create("a");
    rig.work_with(broken);
    let intakes = [(); 3].map(|()| rig.edit_status("a"));
    assert_eq!(intakes, [Intake::Taken, Intake::Taken, Intake::Paused]);
    for pending in [3, 4] {
        advance(HOUR).await;
        rig.work_with(broken);
        assert_eq!(rig.pipeline.queue_stats().pending, pending, "the third failure lets it in");
    }

    assert_eq!([(); 5].map(|()| rig.edit_status("a")), [Intake::Taken; 5]);
    let intakes = ["b", "c", "d"].map(|key| rig.create(key));
    assert_eq!(intakes, [Intake::Taken, Intake::Taken, Intake::Paused], "others keep their limit");
    assert_eq!(rig.work_with(broken).len(), 3);
    assert_eq!(rig.edit_spec("a"), Intake::Taken);
    assert_eq!(rig.work_with(broken).len(), 10);
    let intakes = [(); 3].map(|()| rig.edit_status("a"));
    assert_eq!(intakes, [Intake::Taken, Intake::Taken, Intake::Paused], "it counts again");
}

#[tokio::test(start_paused = true)]
async fn a_catch_up_ends_a_backoff_only_if_a_lost_event_would_have() {
    for also_labels in [false, true] {
        let builder = limited(1, Shed::drop()).pre_reconcile(aware());
        let mut rig = Rig::new(builder.retry_backoff(Backoff::new(HOUR, HOUR)));
        rig.create("a");
        rig.work_with(fail);
        rig.create("b");
        if also_labels {
            rig.edit_labels("a");
        }
        rig.edit_status("a");
        rig.work();
        assert_eq!(rig.pipeline.counters().catch_ups, 1);
        assert_eq!(rig.pipeline.key_state("shop/a").backing_off, !also_labels);
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_is_shed_and_caught_up_during_a_run_skips_that_runs_backoff() {
    let builder = limited(1, Shed::drop()).retry_backoff(Backoff::new(HOUR, HOUR));
    let mut rig = Rig::new(builder);
    rig.create("a");
    let pipeline = rig.pipeline.clone();
    assert!(pipeline.step(|request: &Request| {
        rig.create("b");
        rig.edit_spec("a");
        rig.work();
        assert_eq!(pipeline.counters().catch_ups, 1);
        fail(request)
    }));
    assert!(!pipeline.key_state("shop/a").backing_off);
}

#[test]
fn a_broadcast_to_a_waiting_queue_goes_in_slot_by_slot_in_key_order() {
    let builder = limited(1, Shed::wait()).watch(Watch::new(Source::kind("v1", "ConfigMap")));
    let mut rig = Rig::with(builder, &["c", "a", "b"]);
    assert_eq!(rig.put_other("settings", json!({})), Intake::Paused);
    assert_eq!(rig.pipeline.queue_stats().pending, 1);
    assert_eq!(rig.work(), ["reconciled a watch", "reconciled b watch", "reconciled c watch"]);
}
