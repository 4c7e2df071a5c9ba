use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use keyq_kube::{Action, Backoff, Conditions, Facts, Failure, Gate, Request, Requeue, Target};
use serde_json::json;
use tokio::time::{Instant, advance, sleep};

use super::rig::*;

const INSTANT: Duration = Duration::from_millis(10);

fn slow_retries() -> Backoff {
    Backoff::new(SECOND, HOUR)
}

async fn after(delay: Duration, rig: &Rig) -> Vec<String> {
    advance(delay + INSTANT).await;
    rig.work()
}

#[tokio::test(start_paused = true)]
async fn retries_follow_the_backoff_and_stop_at_the_cap() {
    let backoff = Backoff::new(SECOND, 20 * SECOND).multiplier(3.0).max_attempts(6);
    let mut rig = Rig::new(webs().retry_backoff(backoff));
    let (start, seen) = (Instant::now(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    rig.spawn(move |request: Request| {
        log.lock().unwrap().push((request.attempts(), start.elapsed().as_secs()));
        async move { fail(&request) }
    });
    rig.create("a");
    sleep(HOUR).await;
    assert_eq!(*seen.lock().unwrap(), [(0, 0), (1, 1), (2, 4), (3, 13), (4, 33), (5, 53)]);
    assert_eq!(rig.lines.last_reason(), "no luck; given up");
    assert_eq!(
        (rig.pipeline.counters().given_up, rig.pipeline.key_state("shop/a").attempts),
        (1, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn a_failed_event_is_retried_with_its_identity_and_sentinels_ahead_of_later_ones() {
    let mut rig = Rig::with(webs().pre_reconcile(aware()).retry_backoff(slow_retries()), &["a"]);
    rig.edit_spec("a");
    rig.edit_labels("a");
    assert_eq!(rig.work_with(fail), ["failed a update #2 generationChanged"]);
    let expected =
        ["reconciled a retry #2 generationChanged", "reconciled a update #3 labelsChanged"];
    assert_eq!(after(SECOND, &rig).await, expected);
}

#[tokio::test(start_paused = true)]
async fn a_retry_is_owed_though_a_later_update_replaces_its_sentinels() {
    let pre = both().reconcile_gate(Gate::new().sentinels(["generationChanged"]));
    let mut rig = Rig::with(webs().pre_reconcile(pre).retry_backoff(slow_retries()), &["a"]);
    rig.edit_spec("a");
    rig.work_with(fail);
    rig.edit_labels("a");
    assert_eq!(rig.work().last().unwrap(), "reconciled a retry labelsChanged");
}

#[tokio::test(start_paused = true)]
async fn a_status_only_update_never_ends_a_backoff_and_any_other_does() {
    let no_generation = json!({"metadata": {"generation": null}, "data": {"k": "1"}});
    let cases = [
        (json!({}), json!({"status": {"x": 1}}), false),
        (json!({}), json!({"status": {"x": 1}, "metadata": {"generation": 7}}), false),
        (json!({}), json!({"spec": {"x": 1}}), true),
        (json!({}), label("x", "y"), true),
        (json!({}), deleting(), true),
        (no_generation.clone(), json!({"status": {"x": 1}}), false),
        (no_generation.clone(), json!({"data": {"k": "2"}}), true),
        (no_generation, json!({"data": null}), true),
    ];
    for (object, edit, ends) in cases {
        for pre in [both(), aware()] {
            let mut rig = Rig::new(webs().pre_reconcile(pre).retry_backoff(slow_retries()));
            rig.put("a", object.clone());
            rig.work_with(fail);
            rig.put("a", edit.clone());
            assert_eq!(!rig.requests().is_empty(), ends, "{edit}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_during_a_run_that_fails_skips_one_backoff_unless_it_is_filtered_or_status_only() {
    let edits = [
        (json!({"spec": {"x": 1}}), 2),
        (json!({"status": {"x": 1}}), 1),
        (label("filtered", "yes"), 1),
    ];
    for (edit, runs) in edits {
        for pre in [both(), aware()] {
            let filters = edit.get("metadata").is_some();
            let gate = Gate::new().sentinels(filters.then_some("generationChanged"));
            let builder = webs().pre_reconcile(pre.enqueue_gate(gate));
            let mut rig = Rig::new(builder.retry_backoff(slow_retries()));
            rig.create("a");
            let (pipeline, mut failures) = (rig.pipeline.clone(), 0);
            while pipeline.step(|request: &Request| {
                failures += 1;
                assert!(failures <= runs, "{edit}");
                if failures == 1 {
                    rig.put("a", edit.clone());
                }
                fail(request)
            }) {}
            assert_eq!(failures, runs, "{edit}");
            assert!(pipeline.key_state("shop/a").backing_off);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_can_name_its_delay_or_refuse_a_retry() {
    let mut rig = Rig::new(webs());
    rig.create("a");
    rig.create("b");
    rig.work_with(|request| match request.object().name() {
        "a" => Err(Failure::from("later").retry_after(HOUR)),
        _ => Err(Failure::from("never").no_retry()),
    });
    assert_eq!(after(HOUR - SECOND, &rig).await, NOTHING);
    assert_eq!(after(SECOND, &rig).await, ["reconciled a create"]);
}

#[tokio::test(start_paused = true)]
async fn a_requeue_follows_each_success_while_its_conditions_hold_and_it_is_owed_and_coalescing() {
    let requeue =
        Requeue::after(HOUR).conditions(Conditions::new().when(field_is("status.stage", "Busy")));
    let gate = Gate::new().sentinels(["generationChanged"]);
    let pre = aware().enqueue_gate(gate.clone()).reconcile_gate(gate);
    let mut rig = Rig::new(webs().pre_reconcile(pre).requeue(requeue));
    rig.put("a", json!({"status": {"stage": "Busy"}}));
    rig.work();
    assert_eq!(after(HOUR - SECOND, &rig).await, NOTHING);
    assert_eq!(after(SECOND, &rig).await, ["reconciled a requeue"]);
    rig.put("a", json!({"status": {"stage": "Done"}}));
    assert_eq!(after(HOUR, &rig).await, ["filtered a update", "reconciled a requeue"]);
    assert_eq!(after(HOUR, &rig).await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn a_target_has_its_own_requeue_whose_delay_may_come_from_the_object() {
    let from_label = |facts: &Facts| {
        Ok(Some(SECOND * facts.object().label("s").unwrap_or_default().parse::<u32>()?))
    };
    let own = Target::new().requeue(Requeue::after_with(from_label));
    let mut rig = Rig::new(webs().requeue(Requeue::after(HOUR)).target("own", own));
    for (key, seconds) in [("a", "7"), ("zero", "0"), ("bad", "soon")] {
        rig.put(key, target("own"));
        rig.put(key, label("s", seconds));
    }
    rig.create("base");
    rig.work();
    let timer = |name| rig.pipeline.key_state(&format!("shop/{name}")).timer;
    assert_eq!(["a", "zero", "bad", "base"].map(timer), [Some(7 * SECOND), None, None, Some(HOUR)]);
    assert_eq!(rig.pipeline.counters().condition_errors, 1);
}

#[tokio::test(start_paused = true)]
async fn the_earliest_timer_wins() {
    let mut rig = Rig::new(webs());
    for action in [Action::requeue(SECOND), Action::requeue(HOUR), Action::done()] {
        rig.edit_spec("a");
        rig.work_with(|_| Ok(action));
        assert_eq!(rig.pipeline.key_state("shop/a").timer, Some(SECOND));
    }
}

#[tokio::test(start_paused = true)]
async fn debounce_waits_for_quiet_but_no_longer_than_its_maximum() {
    let mut rig = Rig::new(webs().debounce(3 * SECOND, 9 * SECOND));
    rig.create("a");
    assert_eq!(after(2 * SECOND, &rig).await, NOTHING);
    assert_eq!(after(SECOND, &rig).await, ["reconciled a create"]);
    for round in 1..=5 {
        rig.edit_spec("a");
        advance(2 * SECOND).await;
        assert_eq!(rig.requests().len(), usize::from(round == 5), "round {round}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_frozen_pipeline_has_no_debounce_requeue_or_resync() {
    let builder = webs().debounce(HOUR, HOUR).requeue(Requeue::after(SECOND)).resync(SECOND);
    let mut rig = Rig::new(builder.frozen_at(SystemTime::UNIX_EPOCH));
    rig.create("a");
    assert_eq!(rig.work(), ["reconciled a create"]);
    rig.spawn(succeed);
    sleep(HOUR).await;
    assert_eq!(rig.lines.take(), NOTHING);
}

#[tokio::test(start_paused = true)]
async fn a_resync_runs_every_object_once_a_period_spread_out_and_past_the_enqueue_gate() {
    let pre = aware().enqueue_gate(Gate::new().when(|_: &Facts| false));
    let builder = webs().pre_reconcile(pre).resync(100 * SECOND).restricted_namespaces(["closed"]);
    let mut rig = Rig::new(builder);
    (0..20).for_each(|index| _ = rig.create(&format!("w{index}")));
    rig.create("closed/x");
    rig.lines.take();
    rig.spawn(succeed);
    sleep(99 * SECOND).await;
    assert_eq!(rig.lines.take(), NOTHING);
    sleep(6 * SECOND).await;
    let early = rig.lines.take().len();
    assert!((5..16).contains(&early), "{early} in the first half of the spread");
    sleep(90 * SECOND).await;
    assert_eq!(early + rig.lines.take().len(), 20);
    sleep(100 * SECOND).await;
    let second = rig.lines.take();
    assert!(
        second.len() == 20 && second.iter().all(|line| line.ends_with(" resync")),
        "{second:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_resync_waits_in_the_low_lane_takes_no_slot_and_ends_no_backoff() {
    let builder = webs().resync(10 * SECOND).max_depth(1).retry_backoff(Backoff::new(HOUR, HOUR));
    let mut rig = Rig::with(builder, &["a", "b"]);
    rig.put("lagging", json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1}}));
    rig.work();
    rig.create("failing");
    rig.work_with(fail);
    rig.create("busy");
    rig.spawn(|_| std::future::pending());
    sleep(15 * SECOND).await;
    let stats = rig.pipeline.queue_stats();
    // `failing` and `lagging` are in the normal lane.
    assert_eq!((stats.pending_by_lane, stats.slots, stats.backing_off), ([0, 2, 3], 0, 1));
}

#[test]
fn the_first_list_waits_behind_real_changes_except_what_lags_or_is_being_deleted() {
    let mut rig = Rig::new(webs());
    let settled = json!({"status": {"observedGeneration": 1}});
    (0..1000).for_each(|index| _ = rig.list(&format!("w{index}"), settled.clone()));
    rig.list("statusless", json!({}));
    rig.list(
        "lagging",
        json!({"metadata": {"generation": 5}, "status": {"observedGeneration": 4}}),
    );
    rig.list("going", deleting());
    rig.edit_spec("w900");
    rig.create("new");
    let requests = rig.requests();
    let mut first: Vec<_> = requests[..5].iter().map(|request| request.object().name()).collect();
    first.retain(|name| *name != "w0");
    assert_eq!(first, ["lagging", "going", "w900", "new"]);
    assert_eq!(requests.len(), 1004, "a listed key that changes runs once");
}
