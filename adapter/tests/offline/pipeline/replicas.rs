use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use keyq_kube::{Action, Facts, Gate, OutcomeKind, PipelineBuilder, Stage};
use tokio::time::{Instant, sleep};

use super::rig::*;

const MOMENT: Duration = Duration::from_millis(100);

/// `mine` is always this replica's; the flag decides the rest.
fn replica(builder: PipelineBuilder, leads: bool) -> (Rig, Arc<AtomicBool>) {
    let leads = Arc::new(AtomicBool::new(leads));
    let flag = leads.clone();
    let owns = move |key: &str| key == "shop/mine" || flag.load(SeqCst);
    (Rig::new(builder.ownership(Arc::new(owns))), leads)
}

fn not_mine(key: &str) -> bool {
    key != "shop/mine"
}

#[test]
fn a_standby_queues_nothing_and_reconciles_what_changed_once_it_leads() {
    let pre = both().enqueue_gate(Gate::new().sentinels(["generationChanged"]));
    let (mut rig, leads) = replica(webs().pre_reconcile(pre).reconcile_gone(true), false);
    for key in ["b", "a", "gone", "mine"] {
        rig.create(key);
    }
    rig.edit_spec("a");
    rig.delete("gone");
    assert_eq!(rig.requests().len(), 1);
    assert_eq!(rig.pipeline.counters().at(Stage::Ownership, OutcomeKind::Filtered), 5);

    leads.store(true, SeqCst);
    rig.pipeline.adopt(not_mine);
    assert_eq!(rig.pipeline.queue_stats().pending_by_lane, [0, 0, 2]);
    let seen: Vec<_> =
        rig.requests().iter().map(|it| (it.key().to_owned(), it.object().generation())).collect();
    assert_eq!(seen, [("shop/a".into(), Some(2)), ("shop/b".into(), Some(1))]);
}

#[test]
fn work_that_was_queued_does_not_start_once_its_key_is_lost_even_during_the_gate() {
    let (mut rig, leads) = replica(webs(), true);
    rig.create("a");
    leads.store(false, SeqCst);
    assert_eq!(rig.work(), ["filtered a create"]);

    let leads = Arc::new(AtomicBool::new(true));
    let (in_gate, asked) = (leads.clone(), leads.clone());
    let pre = both().reconcile_gate(Gate::new().when(move |_: &Facts| in_gate.swap(false, SeqCst)));
    let mut rig =
        Rig::new(webs().pre_reconcile(pre).ownership(Arc::new(move |_: &str| asked.load(SeqCst))));
    rig.create("a");
    assert_eq!(rig.work(), ["filtered a create"]);
}

#[tokio::test(start_paused = true)]
async fn ownership_is_checked_after_the_wait_for_the_rate() {
    let (mut rig, leads) = replica(webs().max_per_second(1.0).workers(2), true);
    rig.create("a");
    rig.create("b");
    rig.spawn(succeed);
    sleep(MOMENT).await;
    leads.store(false, SeqCst);
    sleep(HOUR).await;
    assert_eq!(rig.lines.take(), ["reconciled a create", "filtered b create"]);
}

#[tokio::test(start_paused = true)]
async fn released_waits_for_the_running_work_of_those_keys_only_and_drops_their_timers() {
    let (mut rig, leads) = replica(webs().workers(2), true);
    rig.create("a");
    rig.create("mine");
    rig.spawn(|request: keyq_kube::Request| async move {
        sleep(if not_mine(request.key()) { 5 * SECOND } else { HOUR }).await;
        Ok(Action::requeue(HOUR))
    });
    let start = Instant::now();
    sleep(MOMENT).await;
    leads.store(false, SeqCst);
    rig.pipeline.released(not_mine).await;
    assert_eq!((start.elapsed().as_secs(), rig.pipeline.queue_stats().timers), (5, 0));
    assert_eq!(rig.lines.take(), ["reconciled a create"]);
}

#[tokio::test(start_paused = true)]
async fn abort_cuts_off_the_running_work_of_those_keys_only() {
    let (mut rig, leads) = replica(webs().workers(2), true);
    rig.create("a");
    rig.create("mine");
    rig.spawn(take_a_second);
    sleep(MOMENT).await;
    leads.store(false, SeqCst);
    rig.pipeline.abort(not_mine);
    rig.pipeline.released(not_mine).await;
    assert_eq!(rig.lines.take(), ["failed a create"]);
    sleep(HOUR).await;
    assert_eq!(rig.lines.take(), ["filtered a create", "reconciled mine create"]);
}

#[tokio::test(start_paused = true)]
async fn failures_of_objects_that_are_lost_or_deleted_stop_counting_against_health() {
    let backoff = keyq_kube::Backoff::new(HOUR, HOUR);
    let (mut rig, leads) = replica(webs().failure_threshold(1).retry_backoff(backoff), true);
    rig.create("a");
    rig.work_with(fail);
    assert!(!rig.pipeline.is_healthy());
    rig.delete("a");
    assert!(rig.pipeline.is_healthy());

    rig.create("b");
    rig.work_with(fail);
    rig.create("running");
    rig.spawn(take_a_second);
    sleep(MOMENT).await;
    assert!(!rig.pipeline.is_healthy());
    leads.store(false, SeqCst);
    rig.pipeline.abort(not_mine);
    rig.pipeline.released(not_mine).await;
    assert!(rig.pipeline.is_healthy());
}
