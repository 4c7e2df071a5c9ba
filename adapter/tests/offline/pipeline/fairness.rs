//! Groups that take turns, and the limits on one group and on one resource.

use keyq_kube::{Action, FairBy, Intake, OutcomeKind, Request};
use tokio::time::sleep;

use super::{isolation::*, rig::*};

fn names(rig: &Rig) -> Vec<String> {
    rig.requests().iter().map(|it| it.object().name().to_owned()).collect()
}

#[test]
fn namespaces_take_turns() {
    let mut rig = Rig::new(webs().fair_by(FairBy::Namespace));
    for key in ["loud/l1", "loud/l2", "loud/l3", "quiet/q1", "/n1", "/n2", "quiet/q2"] {
        rig.create(key);
    }
    assert_eq!(names(&rig), ["l1", "q1", "n1", "l2", "q2", "n2", "l3"]);
}

#[test]
fn the_values_of_a_label_take_turns_and_an_object_follows_its_label() {
    let mut rig = Rig::new(webs().fair_by(FairBy::Label("team".into())));
    for (key, team) in [("one/a1", "a"), ("two/a2", "a"), ("two/a3", "a"), ("one/b1", "b")] {
        rig.put(key, label("team", team));
    }
    rig.create("none");
    assert_eq!(names(&rig), ["a1", "b1", "none", "a2", "a3"]);
    for (key, team) in [("one/a1", "a"), ("two/a2", "a"), ("two/a3", "c")] {
        rig.put(key, label("team", team));
    }
    assert_eq!(names(&rig), ["a1", "a3", "a2"]);
}

#[tokio::test(start_paused = true)]
async fn a_group_at_its_cap_holds_no_worker() {
    let mut rig = Rig::new(webs().workers(4).fair_by(FairBy::Namespace).max_workers_per_group(2));
    (0..10).for_each(|index| _ = rig.create(&format!("loud/w{index}")));
    rig.spawn(|request: Request| async move {
        if request.key().starts_with("loud") {
            take_a_second(request).await
        } else {
            Ok(Action::done())
        }
    });
    sleep(SECOND / 4).await;
    rig.create("quiet/w");
    sleep(SECOND / 4).await;
    assert_eq!(rig.lines.take(), ["reconciled quiet/w create"]);
    let stats = rig.pipeline.queue_stats();
    assert_eq!((stats.running, stats.pending, stats.capped_groups), (2, 8, 1));
    assert!(rig.pipeline.key_state("loud/w9").capped);
    sleep(5 * SECOND).await;
    assert_eq!((rig.lines.take().len(), rig.pipeline.queue_stats().capped_groups), (10, 0));
}

#[tokio::test(start_paused = true)]
async fn the_limit_on_one_resource_bounds_a_failing_object_under_any_behaviour_with_a_catch_up() {
    for builder in [deep(waiting()), deep(dropping()), webs().pre_reconcile(aware())] {
        let mut rig = Rig::new(builder.max_per_resource(5));
        for _ in 0..1000 {
            assert_eq!(rig.edit_spec("bad"), Intake::Taken);
            rig.work_with(picky);
        }
        assert_eq!(rig.pipeline.queue_stats().slots, 5);
        rig.put("bad", label("mended", "yes"));
        assert_eq!(rig.lines.last_reason(), "maxPerResource: it has 5 waiting; a catch-up follows");
        let lines = rig.work_with(picky);
        assert_eq!((lines.len(), &*lines[7]), (8, "reconciled bad catchUp"));
        let counters = rig.pipeline.counters();
        assert_eq!(
            (counters.total(OutcomeKind::Dropped), counters.catch_ups, counters.over_limit),
            (995, 1, 0)
        );
    }
}

#[test]
fn the_limit_on_one_resource_spares_its_delete_and_obeys_catch_up() {
    let builder = deep(dropping().catch_up(false)).max_per_resource(1).reconcile_gone(true);
    let mut rig = Rig::new(builder);
    rig.create("a");
    rig.edit_status("a");
    assert_eq!(rig.lines.last_reason(), "maxPerResource: it has 1 waiting; catchUp is off");
    rig.delete("a");
    assert_eq!(
        rig.work(),
        ["dropped a update", "reconciled a create #1", "reconciled a delete #2"]
    );
}
