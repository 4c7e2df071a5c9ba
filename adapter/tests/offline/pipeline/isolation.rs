//! One bad object delays only itself, and whatever blocks a controller is named (guarantee 30).

use std::{fmt, future::pending, time::Duration};

use keyq_kube::{
    Action, Backoff, Behaviour, BoxError, Condition, Facts, FailPolicy, Failure, Gate, Intake,
    OutcomeKind, PipelineBuilder, Request, Shed,
};
use tokio::time::sleep;

use super::rig::*;

const MOMENT: Duration = Duration::from_millis(100);
const MINUTE: Duration = Duration::from_secs(60);

pub fn deep(behaviour: Behaviour) -> PipelineBuilder {
    let builder = webs().pre_reconcile(aware()).max_depth(20).behaviour(behaviour);
    builder.retry_backoff(Backoff::new(HOUR, HOUR))
}

pub fn dropping() -> Behaviour {
    Behaviour::new().on_limit(Shed::drop())
}

pub fn waiting() -> Behaviour {
    Behaviour::new().on_limit(Shed::wait())
}

/// Objects named `bad…` fail until they have the label `mended`.
pub fn picky(request: &Request) -> Result<Action, Failure> {
    let object = request.object();
    let is_bad = object.name().starts_with("bad") && object.label("mended").is_none();
    if is_bad { fail(request) } else { Ok(Action::done()) }
}

async fn hang_on_bad(request: Request) -> Result<Action, Failure> {
    if picky(&request).is_err() { pending().await } else { Ok(Action::done()) }
}

fn blockers(rig: &Rig) -> Vec<String> {
    rig.pipeline.blockers().iter().map(ToString::to_string).collect()
}

#[tokio::test(start_paused = true)]
async fn failing_objects_that_hold_every_slot_cost_a_healthy_one_no_event() {
    let early = Behaviour::new().on_threshold(50, Shed::drop());
    for behaviour in [dropping(), dropping().catch_up(false), early] {
        for edit in [Rig::edit_spec, Rig::edit_status] {
            let mut rig = Rig::with(deep(behaviour.clone()), &["good"]);
            for bad in ["bad", "bad-too"] {
                for _ in 0..25 {
                    edit(&mut rig, bad);
                    rig.work_with(picky);
                }
            }
            assert!(rig.pipeline.counters().total(OutcomeKind::Dropped) > 0);
            (0..5).for_each(|_| _ = rig.edit_spec("good"));
            let lines = rig.work_with(picky);
            assert!(
                lines.len() == 5 && lines.iter().all(|it| it.starts_with("reconciled good update"))
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn healthy_objects_keep_their_limit_beside_a_failing_one_and_are_caught_up() {
    let mut rig = Rig::new(deep(dropping()));
    (0..25).for_each(|_| _ = rig.edit_spec("bad"));
    rig.create("early");
    assert!(rig.work_with(picky).contains(&"reconciled early catchUp".into()));

    (0..25).for_each(|index| _ = rig.create(&format!("w{index}")));
    let lines = rig.work_with(picky);
    let count = |start: &str| lines.iter().filter(|line| line.starts_with(start)).count();
    assert_eq!(
        (count("dropped"), count("reconciled")),
        (4, 25),
        "the limit, and one for bad's catch-up"
    );
}

#[tokio::test(start_paused = true)]
async fn objects_that_all_keep_failing_share_one_limit() {
    let mut rig = Rig::new(deep(dropping()).failure_threshold(0));
    for _ in 0..30 {
        for index in 0..10 {
            rig.edit_spec(&format!("bad{index}"));
            rig.work_with(picky);
        }
    }
    assert!(
        rig.pipeline.queue_stats().slots <= 20 + 10 * 2,
        "each gets two in before its third failure"
    );
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_is_dropped_still_ends_a_backoff() {
    for catch_up in [true, false] {
        let mut rig = Rig::new(deep(dropping().catch_up(catch_up)));
        rig.create("bad");
        rig.work_with(picky);
        (0..25).for_each(|_| _ = rig.edit_status("bad"));
        assert!(rig.work_with(picky).iter().all(|line| line.starts_with("dropped")));

        rig.put("bad", label("mended", "yes"));
        assert!(rig.lines.last_reason().ends_with("a catch-up follows"));
        rig.work_with(picky);
        assert_eq!(rig.pipeline.queue_stats().pending, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn the_events_behind_a_run_that_hangs_cost_a_healthy_object_nothing() {
    let mut rig = Rig::new(deep(dropping()).workers(2));
    rig.spawn(hang_on_bad);
    (0..25).for_each(|_| _ = rig.edit_spec("bad"));
    sleep(SECOND).await;
    (0..5).for_each(|_| _ = rig.edit_spec("bad"));
    rig.lines.take();
    rig.create("good");
    sleep(MOMENT).await;
    assert_eq!(rig.lines.take(), ["reconciled good create #22"]);
}

#[tokio::test(start_paused = true)]
async fn a_stalled_object_pauses_a_watch_for_less_than_a_minute() {
    for hangs in [false, true] {
        let mut rig = Rig::new(deep(waiting()).workers(2));
        rig.spawn(move |request| async move {
            if hangs { hang_on_bad(request).await } else { picky(&request) }
        });
        rig.create("bad");
        sleep(SECOND).await;
        (0..20).for_each(|_| assert_eq!(rig.edit_status("bad"), Intake::Taken));
        assert_eq!([rig.create("good"), rig.edit_status("bad")], [Intake::Taken, Intake::Paused]);
        sleep(MINUTE - SECOND).await;
        assert_eq!([rig.edit_status("bad"), rig.edit_spec("good")], [Intake::Taken; 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn workers_that_are_all_held_and_a_watch_that_stays_paused_are_named() {
    let (mut rig, log) = (Rig::new(deep(waiting()).workers(2).timeout(HOUR)), Log::start());
    assert_eq!(blockers(&rig), ["not synced"]);
    rig.spawn(hang_on_bad);
    rig.create("bad");
    sleep(2 * MINUTE).await;
    rig.create("bad-too");
    sleep(2 * MINUTE).await;
    assert_eq!(blockers(&rig), NOTHING, "nothing waits for a worker");

    (0..21).for_each(|index| _ = rig.create(&format!("w{index}")));
    sleep(MINUTE).await;
    let expected = [
        "every worker is held; for over 60s, by shop/bad, shop/bad-too",
        "a full queue has paused a watch; for over 60s, at shop/w20",
    ];
    assert_eq!(blockers(&rig), expected);
    sleep(HOUR).await;
    assert_eq!(blockers(&rig), NOTHING);
    assert_eq!(expected.map(|blocker| log.count(blocker)), [1, 1]);
    assert_eq!(log.count("no longer blocks"), 2);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_cancelled_is_owed_whatever_joined_it() {
    for pre in [both(), aware()] {
        let pre = pre.reconcile_gate(Gate::new().sentinels(["generationChanged"]));
        let mut rig = Rig::with(webs().pre_reconcile(pre), &["a"]);
        rig.edit_spec("a");
        let run = rig.spawn(|_| pending());
        sleep(MOMENT).await;
        rig.edit_status("a");
        run.abort();
        sleep(MOMENT).await;
        rig.spawn(succeed);
        sleep(SECOND).await;
        assert!(rig.lines.take()[0].starts_with("reconciled a retry"));
    }
}

/// An error, and a condition, that panics at one point of its life.
#[derive(Debug)]
struct Touchy(&'static str);

impl Touchy {
    fn touch(&self, point: &str) {
        assert!(self.0 != point, "a bug in {point}");
    }
}

impl fmt::Display for Touchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.touch("display");
        if self.0 == "refusal" { Err(fmt::Error) } else { f.write_str("touchy") }
    }
}

impl std::error::Error for Touchy {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.touch("source");
        (self.0 == "circle").then_some(self)
    }
}

impl Drop for Touchy {
    fn drop(&mut self) {
        self.touch("drop");
    }
}

impl Condition for Touchy {
    fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError> {
        if facts.object().name() == "bad" { Err(Touchy("display").into()) } else { Ok(true) }
    }

    fn describe(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("a bug in describe")
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_that_panics_as_it_is_shown_or_dropped_fails_only_its_item() {
    let _log = Log::start();
    for point in ["display", "refusal", "source", "circle", "drop"] {
        let mut rig = Rig::new(webs());
        rig.create("bad");
        rig.create("good");
        let run = rig.spawn(move |request: Request| async move {
            let fails = request.key() == "shop/bad" && request.attempts() == 0;
            if fails { Err(Touchy(point).into()) } else { Ok(Action::done()) }
        });
        sleep(SECOND).await;
        let expected = ["failed bad create", "reconciled good create", "reconciled bad create"];
        assert_eq!(rig.lines.take(), expected, "{point}");
        assert_eq!(rig.pipeline.counters().panics, u64::from(point == "drop"));
        assert!(!run.is_finished());
    }
}

#[tokio::test(start_paused = true)]
async fn a_condition_that_panics_as_it_is_described_costs_no_worker() {
    let _log = Log::start();
    let gate = Gate::new().when(Touchy("")).fail_policy(FailPolicy::Closed);
    let mut rig = Rig::new(webs().pre_reconcile(both().reconcile_gate(gate)));
    rig.create("bad");
    rig.spawn(succeed);
    sleep(MOMENT).await;
    assert!(rig.lines.last_reason().ends_with("it panicked: a bug in describe)"));
    rig.create("good");
    sleep(MOMENT).await;
    assert_eq!(rig.lines.take(), ["gated bad create", "reconciled good create"]);
}
