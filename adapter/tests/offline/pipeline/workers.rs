use std::{future::pending, time::Duration};

use keyq_kube::{
    Action, Backoff, Behaviour, Gate, Intake, OutcomeKind, Request, Shed, Stage, Target, Watch,
    informer::Source,
};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::rig::*;

const MOMENT: Duration = Duration::from_millis(100);

fn create_many(rig: &mut Rig, count: usize) {
    (0..count).for_each(|index| _ = rig.create(&format!("w{index}")));
}

fn reconciled(rig: &Rig) -> u64 {
    rig.pipeline.counters().total(OutcomeKind::Reconciled)
}

fn tasks() -> usize {
    tokio::runtime::Handle::current().metrics().num_alive_tasks()
}

#[tokio::test(start_paused = true)]
async fn no_reconcile_starts_before_every_watch_has_synced() {
    let mut rig = Rig::new(webs().watch(Watch::new(Source::kind("v1", "ConfigMap"))));
    let pipeline = rig.pipeline.clone();
    tokio::spawn(async move { pipeline.run(succeed).await });
    rig.list("a", json!({}));
    let handlers = rig.pipeline.handlers();
    handlers[0].synced();
    handlers[0].synced();
    sleep(HOUR).await;
    assert_eq!((rig.pipeline.is_synced(), reconciled(&rig)), (false, 0));
    handlers[1].synced();
    sleep(MOMENT).await;
    assert_eq!((rig.pipeline.is_synced(), reconciled(&rig)), (true, 1));
}

#[tokio::test(start_paused = true)]
async fn workers_bound_how_much_runs_at_once_and_one_resource_never_runs_twice_at_once() {
    let mut rig = Rig::new(webs().workers(3).pre_reconcile(aware()));
    create_many(&mut rig, 9);
    rig.spawn(take_a_second);
    sleep(2 * SECOND + MOMENT).await;
    assert_eq!((reconciled(&rig), rig.pipeline.queue_stats().running), (6, 3));
    sleep(SECOND).await;
    (0..3).for_each(|_| _ = rig.edit_spec("w0"));
    sleep(2 * SECOND + MOMENT).await;
    assert_eq!((reconciled(&rig), rig.pipeline.queue_stats().running), (11, 1));
}

#[tokio::test(start_paused = true)]
async fn unbounded_workers_grow_with_what_waits_and_go_afterwards() {
    let mut rig = Rig::new(webs().unbounded());
    rig.spawn(take_a_second);
    sleep(MOMENT).await;
    let at_rest = tasks();
    for round in 1..=2 {
        (0..200).for_each(|index| _ = rig.edit_spec(&format!("w{index}")));
        sleep(MOMENT).await;
        assert_eq!(rig.pipeline.queue_stats().running, 200);
        sleep(SECOND).await;
        assert_eq!((reconciled(&rig), tasks()), (200 * round, at_rest));
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_or_a_timeout_fails_that_one_item_which_is_retried() {
    let patient = Target::new().timeout(HOUR);
    let mut rig = Rig::new(webs().timeout(SECOND).target("patient", patient));
    rig.create("panics");
    rig.create("hangs");
    rig.put("slow", target("patient"));
    rig.spawn(|request: Request| async move {
        match (request.object().name(), request.attempts()) {
            ("panics", 0) => panic!("a bug"),
            ("hangs", 0) => pending().await,
            ("slow", _) => sleep(5 * SECOND).await,
            _ => {}
        }
        Ok(Action::done())
    });
    sleep(MOMENT).await;
    assert_eq!(rig.lines.last_reason(), "it panicked: a bug");
    sleep(SECOND).await;
    assert_eq!(rig.lines.last_reason(), "it overran its timeout of 1s");
    sleep(HOUR).await;
    let counters = rig.pipeline.counters();
    assert_eq!((counters.panics, counters.timeouts), (1, 1));
    assert_eq!((counters.total(OutcomeKind::Failed), reconciled(&rig)), (2, 3));
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_an_observer_stops_nothing() {
    let mut rig = Rig::new(webs().observer(|_| panic!("a bug")));
    create_many(&mut rig, 2);
    rig.spawn(succeed);
    sleep(MOMENT).await;
    assert_eq!(rig.lines.take(), ["reconciled w0 create", "reconciled w1 create"]);
}

#[tokio::test(start_paused = true)]
async fn the_rate_limit_spaces_starts_across_all_workers() {
    for (rate, after_a_second) in [(10.0, 10), (5000.0, 5000)] {
        let mut rig = Rig::new(webs().workers(4).max_per_second(rate));
        create_many(&mut rig, after_a_second * 11 / 10 + 5);
        let run = rig.spawn(succeed);
        sleep(SECOND - Duration::from_millis(1)).await;
        let done = reconciled(&rig) as usize;
        assert!(
            (after_a_second * 99 / 100..=after_a_second).contains(&done),
            "{done} at {rate} a second"
        );
        run.abort();
    }
}

#[tokio::test(start_paused = true)]
async fn gated_work_spends_nothing_of_the_rate() {
    let pre = both().reconcile_gate(Gate::new().when(field_is("spec.on", "true")));
    let mut rig = Rig::new(webs().max_per_second(1.0).pre_reconcile(pre));
    create_many(&mut rig, 50);
    rig.put("on", json!({"spec": {"on": true}}));
    rig.spawn(succeed);
    sleep(MOMENT).await;
    assert_eq!(reconciled(&rig), 1);
}

#[test]
fn only_different_objects_failing_in_a_row_degrade_health() {
    let mut rig = Rig::new(webs().failure_threshold(3).retry_backoff(Backoff::new(HOUR, HOUR)));
    let steps = [
        ("a", false),
        ("a", false),
        ("a", false),
        ("b", false),
        ("ok", true),
        ("c", false),
        ("a", false),
    ];
    for (key, succeeds) in steps {
        rig.edit_spec(key);
        rig.work_with(|request| if succeeds { Ok(Action::done()) } else { fail(request) });
        assert!(rig.pipeline.is_healthy());
    }
    rig.edit_spec("b");
    rig.work_with(fail);
    assert!(!rig.pipeline.is_healthy());
    rig.edit_spec("ok");
    rig.work();
    assert!(rig.pipeline.is_healthy());
}

#[tokio::test(start_paused = true)]
async fn an_outcome_says_how_long_the_reconcile_took_and_whether_it_requeued() {
    let (tell, mut told) = tokio::sync::mpsc::unbounded_channel();
    let mut rig =
        Rig::new(webs().observer(move |it| _ = tell.send((it.stage, it.duration, it.requeued))));
    rig.create("a");
    rig.spawn(|request| async { take_a_second(request).await.map(|_| Action::requeue(HOUR)) });
    assert_eq!(told.recv().await, Some((Stage::Reconcile, Some(SECOND), true)));
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_finishes_running_work_events_and_deletes_and_leaves_the_coalescing_backlog() {
    let audited = Target::new().pre_reconcile(aware());
    let mut rig = Rig::with(webs().target("audited", audited).reconcile_gone(true), &["gone"]);
    rig.create("running");
    rig.create("backlog");
    rig.put("a", target("audited"));
    rig.edit_spec("a");
    rig.delete("gone");
    let run = rig.spawn(take_a_second);
    sleep(MOMENT).await;
    rig.pipeline.shutdown(Duration::MAX);
    rig.edit_spec("a");
    let stopped = run.await.unwrap();
    assert_eq!((stopped.drained, stopped.left), (true, 0));
    let expected = [
        "filtered a update",
        "reconciled running create",
        "filtered backlog create",
        "reconciled a create #1",
        "reconciled gone delete",
        "reconciled a update #2 generationChanged",
    ];
    assert_eq!(rig.lines.take(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_runs_an_event_that_had_paused_its_watch_and_retries_nothing() {
    let builder = webs()
        .pre_reconcile(aware())
        .max_depth(1)
        .behaviour(Behaviour::new().on_limit(Shed::wait()));
    let mut rig = Rig::new(builder);
    assert_eq!([rig.create("a"), rig.create("b")], [Intake::Taken, Intake::Paused]);
    rig.pipeline.shutdown(HOUR);
    assert!(rig.spawn(|request| async move { fail(&request) }).await.unwrap().drained);
    assert_eq!(rig.lines.take(), ["failed a create #1", "failed b create #2"]);
    assert_eq!(rig.pipeline.counters().given_up, 2);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_cuts_a_shutdown_short_and_a_second_call_can_only_bring_it_nearer() {
    for (second_grace, seconds) in [(HOUR, 10), (Duration::ZERO, 1)] {
        let mut rig = Rig::new(webs().pre_reconcile(aware()));
        create_many(&mut rig, 3);
        let run = rig.spawn(|_| pending());
        sleep(MOMENT).await;
        let start = Instant::now();
        rig.pipeline.shutdown(10 * SECOND);
        sleep(SECOND).await;
        rig.pipeline.shutdown(second_grace);
        let stopped = run.await.unwrap();
        assert_eq!((stopped.drained, stopped.left, start.elapsed().as_secs()), (false, 3, seconds));
        assert_eq!(rig.pipeline.queue_stats().running, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_before_the_sync_reconciles_nothing() {
    let mut rig = Rig::new(webs().pre_reconcile(aware()));
    rig.list("a", json!({}));
    rig.pipeline.shutdown(HOUR);
    assert_eq!((rig.pipeline.run(succeed).await.left, reconciled(&rig)), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn dropping_the_run_cancels_its_reconciles_and_another_run_takes_them_up() {
    let mut rig = Rig::new(webs().workers(2).pre_reconcile(aware()));
    create_many(&mut rig, 2);
    let run = rig.spawn(|_| pending());
    sleep(MOMENT).await;
    run.abort();
    sleep(MOMENT).await;
    assert_eq!((tasks(), rig.pipeline.queue_stats().running), (0, 0));
    rig.spawn(succeed);
    sleep(MOMENT).await;
    assert_eq!(reconciled(&rig), 2);
}
