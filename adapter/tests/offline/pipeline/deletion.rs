use std::sync::{Arc, Mutex};

use keyq_kube::{Action, Backoff, Failure, PipelineBuilder, PreReconcile, Request, Target};
use serde_json::json;
use tokio::time::sleep;

use super::rig::*;

fn asking() -> PipelineBuilder {
    webs().reconcile_gone(true).retry_backoff(Backoff::new(HOUR, HOUR))
}

fn brief(request: &Request) -> String {
    let gone = if request.is_gone() { "gone" } else { "live" };
    format!("{} {gone} {}", request.object().uid(), request.cause())
}

fn briefs(rig: &Rig) -> Vec<String> {
    rig.requests().iter().map(brief).collect()
}

#[test]
fn objects_that_are_gone_reach_only_reconcilers_that_ask_for_them() {
    for (builder, expected) in [(webs(), "filtered a delete"), (asking(), "reconciled a delete")] {
        let mut rig = Rig::with(builder, &["a"]);
        rig.delete("a");
        assert_eq!(rig.work(), [expected]);
    }
}

#[test]
fn coalesced_work_runs_for_each_deleted_uid_and_then_for_the_live_object() {
    let mut rig = Rig::with(asking().pre_reconcile(both()), &["a"]);
    rig.put("a", json!({"spec": {"last": "word"}}));
    for _ in 0..2 {
        rig.delete("a");
        rig.create("a");
    }
    let requests = rig.requests();
    let seen: Vec<_> = requests.iter().map(brief).collect();
    assert_eq!(seen, ["uid-1 gone delete", "uid-4 gone delete", "uid-6 live create"]);
    assert!(requests[0].object().as_json().contains("word"));
    assert!(requests[2].sentinels().is_empty(), "sentinels stay with their uid");

    rig.edit_spec("a");
    assert_eq!(briefs(&rig), ["uid-6 live update"]);
}

#[tokio::test(start_paused = true)]
async fn an_item_that_was_handed_out_before_its_object_was_replaced_leaves_the_delete_to_go_first()
{
    let mut rig = Rig::with(asking().max_per_second(1.0), &["a", "b"]);
    let seen = Arc::<Mutex<Vec<_>>>::default();
    let log = seen.clone();
    rig.edit_spec("b");
    rig.edit_spec("a");
    rig.spawn(move |request: Request| {
        log.lock().unwrap().push(brief(&request));
        succeed(request)
    });
    sleep(SECOND / 2).await;
    assert!(rig.pipeline.key_state("shop/a").running, "it waits for its start");
    rig.delete("a");
    rig.create("a");
    sleep(HOUR).await;
    assert_eq!(seen.lock().unwrap()[1..], ["uid-1 gone delete", "uid-6 live create"]);
}

#[test]
fn an_object_that_came_and_went_unreconciled_runs_once_under_its_first_owed_cause() {
    let mut rig = Rig::new(asking());
    rig.create("a");
    rig.delete("a");
    assert_eq!(briefs(&rig), ["uid-1 gone create"]);
}

#[test]
fn an_events_work_belongs_to_its_uid() {
    for (builder, first) in [(asking(), 0), (webs(), 3)] {
        let mut rig = Rig::new(builder.pre_reconcile(aware()));
        rig.create("a");
        rig.edit_spec("a");
        rig.delete("a");
        rig.create("a");
        let all =
            ["uid-1 gone create", "uid-1 gone update", "uid-1 gone delete", "uid-4 live create"];
        assert_eq!(briefs(&rig), all[first..]);
    }
}

#[test]
fn an_event_finds_its_object_in_the_instant_between_the_cache_and_the_delete() {
    let mut rig = Rig::new(asking().pre_reconcile(aware()));
    rig.create("a");
    let delete = rig.primaries.remove("a");
    assert_eq!(briefs(&rig), ["uid-1 gone create"]);
    rig.pipeline.primary(&delete);
    assert_eq!(briefs(&rig), ["uid-1 gone delete"]);
}

#[test]
fn events_still_find_their_object_when_its_delete_joined_an_item_ahead_of_them() {
    let audited = Target::new().pre_reconcile(PreReconcile::new().event_aware(true));
    let mut rig = Rig::with(asking().target("audited", audited), &["a"]);
    rig.edit_spec("a");
    rig.put("a", target("audited"));
    rig.put("a", target("none"));
    rig.delete("a");
    assert_eq!(briefs(&rig), ["uid-1 gone delete", "uid-1 gone update"]);
}

#[test]
fn a_delete_that_fails_keeps_its_object_and_the_next_uid_waits_behind_it() {
    for pre in [both(), aware()] {
        let mut rig = Rig::with(asking().pre_reconcile(pre), &["a"]);
        rig.delete("a");
        assert!(rig.work_with(fail)[0].starts_with("failed a delete"));
        rig.create("a");
        let requests = rig.requests();
        let seen: Vec<_> =
            requests.iter().map(|request| (brief(request), request.attempts())).collect();
        assert_eq!(seen, [("uid-1 gone delete".into(), 1), ("uid-3 live create".into(), 0)]);
    }
}

#[test]
fn a_delete_that_is_given_up_does_not_take_the_next_uid_with_it() {
    let mut rig = Rig::with(asking(), &["a"]);
    rig.delete("a");
    rig.create("a");
    let fail_gone = |request: &Request| match request.is_gone() {
        true => Err(Failure::from("no").no_retry()),
        false => Ok(Action::done()),
    };
    assert_eq!(
        rig.work_with(fail_gone),
        ["coalesced a create", "failed a delete", "reconciled a create"]
    );
}

#[test]
fn a_new_uid_starts_with_no_backoff() {
    for gone in [false, true] {
        let mut rig = Rig::new(asking().reconcile_gone(gone));
        for _ in 0..3 {
            rig.edit_spec("a");
            rig.work_with(fail);
        }
        assert_eq!(rig.pipeline.key_state("shop/a").attempts, 3);
        rig.delete("a");
        rig.create("a");
        let live = rig.requests().pop().unwrap();
        assert_eq!((brief(&live), live.attempts()), ("uid-5 live create".into(), 0));
    }
}

#[test]
fn a_run_that_fails_after_its_object_was_replaced_leaves_the_new_uid_no_backoff() {
    let mut rig = Rig::new(asking().reconcile_gone(false));
    rig.create("a");
    rig.pipeline.clone().step(|request| {
        rig.delete("a");
        rig.create("a");
        fail(request)
    });
    let live = rig.requests().pop().unwrap();
    assert_eq!((brief(&live), live.attempts()), ("uid-3 live create".into(), 0));
}

#[test]
fn a_delete_cancels_the_timer_and_a_gone_object_sets_none() {
    let mut rig = Rig::new(asking());
    rig.create("a");
    rig.work_with(|_| Ok(Action::requeue(HOUR)));
    assert_eq!(rig.pipeline.queue_stats().timers, 1);
    rig.delete("a");
    rig.work_with(|_| Ok(Action::requeue(HOUR)));
    assert_eq!(rig.pipeline.queue_stats().timers, 0);
}
