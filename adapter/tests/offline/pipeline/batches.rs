//! Several events in one run, and runs that are put off.

use keyq_kube::{
    Action, Backoff, Failure, Gate, OutcomeKind, PipelineBuilder, PreReconcile, Request,
};
use tokio::time::advance;

use super::{isolation::*, rig::*};

fn gated(pre: PreReconcile) -> PipelineBuilder {
    let pre = pre.reconcile_gate(Gate::new().sentinels(["generationChanged"]));
    webs().pre_reconcile(pre).retry_backoff(Backoff::new(HOUR, HOUR)).reconcile_gone(true)
}

fn ids(request: &Request) -> Vec<u64> {
    request.events().iter().map(|event| event.event_id).collect()
}

fn batches(rig: &Rig) -> Vec<Vec<u64>> {
    rig.requests().iter().map(ids).collect()
}

fn defer(_: &Request) -> Result<Action, Failure> {
    Ok(Action::defer(HOUR))
}

#[test]
fn each_event_of_a_batch_has_its_own_sentinels_gate_and_outcome() {
    let mut rig = Rig::new(gated(aware()).batch(4));
    rig.create("a");
    rig.edit_labels("a");
    (0..4).for_each(|_| _ = rig.edit_spec("a"));
    let mut runs = Vec::new();
    let lines = rig.work_with(|request| {
        let changed = request.events().iter().map(|it| it.sentinels.flag("generationChanged"));
        runs.push((ids(request), changed.collect::<Vec<_>>()));
        Ok(Action::done())
    });
    let yes = Some(true);
    assert_eq!(runs, [(vec![1, 3, 4], vec![None, yes, yes]), (vec![5, 6], vec![yes, yes])]);
    assert_eq!((&*lines[0], lines.len()), ("gated a update #2 labelsChanged", 6));
}

#[tokio::test(start_paused = true)]
async fn a_batch_that_fails_runs_again_without_what_was_gated_and_newcomers_still_meet_the_gate() {
    let mut rig = Rig::with(gated(aware()).batch(10), &["a"]);
    for edit in [Rig::edit_labels, Rig::edit_spec, Rig::edit_labels, Rig::edit_spec] {
        edit(&mut rig, "a");
    }
    assert_eq!(rig.work_with(fail).len(), 4);
    rig.edit_labels("a");
    rig.edit_spec("a");
    assert_eq!(batches(&rig), [[3, 5, 7]]);
    assert_eq!(rig.pipeline.counters().total(OutcomeKind::Gated), 3);
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_for_one_uid_and_one_that_has_run_is_not_retried_with_the_next() {
    let mut rig = Rig::new(gated(aware()).batch(10));
    for edit in [Rig::create, Rig::edit_spec, Rig::delete, Rig::create, Rig::edit_spec] {
        edit(&mut rig, "a");
    }
    let mut runs = Vec::new();
    rig.work_with(|request| {
        runs.push((ids(request), request.is_gone()));
        if request.is_gone() { Ok(Action::done()) } else { fail(request) }
    });
    assert_eq!(runs, [(vec![1, 2, 3], true), (vec![4, 5], false)]);
    advance(HOUR).await;
    assert_eq!(batches(&rig), [[4, 5]]);
}

#[test]
fn giving_a_batch_up_spares_the_next_uid_and_coalescing_work_runs_alone() {
    let mut rig = Rig::new(gated(aware()).batch(10));
    for edit in [Rig::create, Rig::delete, Rig::create] {
        edit(&mut rig, "a");
    }
    let lines = rig.work_with(|request| match request.is_gone() {
        true => Err(Failure::from("no").no_retry()),
        false => Ok(Action::done()),
    });
    assert_eq!(lines, ["failed a create #1", "failed a delete #2", "reconciled a create #3"]);

    let mut rig = Rig::new(gated(both()).batch(10));
    (0..3).for_each(|_| _ = rig.edit_spec("a"));
    assert_eq!(batches(&rig), [[0]]);
}

#[tokio::test(start_paused = true)]
async fn a_deferral_is_no_failure_no_event_ends_it_and_the_work_stays_owed() {
    let coalesced = ["coalesced a update labelsChanged", "reconciled a requeue labelsChanged"];
    let events = ["reconciled a update #2 generationChanged", "gated a update #3 labelsChanged"];
    for (pre, expected) in [(both(), coalesced), (aware(), events)] {
        let mut rig = Rig::with(gated(pre).failure_threshold(1), &["a"]);
        rig.edit_spec("a");
        assert_eq!(rig.work_with(defer), NOTHING);
        rig.edit_labels("a");
        advance(HOUR - SECOND).await;
        assert!(!rig.pipeline.step(|_| unreachable!()));
        let state = rig.pipeline.key_state("shop/a");
        assert_eq!((state.deferred, state.attempts, rig.pipeline.is_healthy()), (true, 0, true));
        advance(SECOND).await;
        assert_eq!(
            (rig.work(), rig.pipeline.counters().deferred),
            (expected.map(String::from).into(), 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_events_behind_a_deferral_cost_other_objects_nothing() {
    let mut rig = Rig::new(deep(dropping()));
    rig.create("later");
    rig.work_with(defer);
    (0..25).for_each(|_| _ = rig.edit_spec("later"));
    rig.create("good");
    assert_eq!(rig.work().last().unwrap(), "reconciled good create #22");
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_ends_a_deferral_and_one_after_it_has_an_outcome() {
    let mut rig = Rig::new(gated(aware()));
    rig.create("a");
    rig.work_with(defer);
    rig.pipeline.shutdown(HOUR);
    assert_eq!(rig.work_with(defer), ["filtered a create #1"]);
    assert_eq!((rig.pipeline.counters().deferred, rig.pipeline.queue_stats().pending), (2, 0));
}
