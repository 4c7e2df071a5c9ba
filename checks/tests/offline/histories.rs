use std::time::Duration;

use keyq::Added;
use keyq_checks::history::{Call, Grade, History, Plan, assert_allowed};
use keyq_checks::script::{Add, Answer, Op, Run, Settings, Verdict};
use keyq_checks::seeds;

#[test]
fn every_history_of_real_threads_is_allowed() {
    let seeds = seeds(3000);
    let (mut all, mut overlapping, mut weaker, mut undecided) = (0, 0, 0, 0);
    // Only histories in which calls overlap count, however many it takes on this machine.
    while overlapping < seeds.end - seeds.start {
        let (history, grade) = assert_allowed(&Plan::from_seed(seeds.start + all));
        all += 1;
        overlapping += u64::from(history.has_overlap());
        weaker += u64::from(grade == Grade::Allowed);
        undecided += u64::from(grade == Grade::Undecided);
        assert!(all < 10_000 * (overlapping + 1), "the threads never meet");
    }
    println!(
        "{all} histories, {overlapping} with overlap, {weaker} of them not linearizable, {undecided} undecided"
    );
    assert!(undecided <= 1 + all / 1000, "the search gives up too often");
}

#[test]
fn threads_that_all_add_events_to_one_key_are_decided() {
    let plan = Plan::from_bytes(include_bytes!("../../../fuzz/corpus/threads/racing-events.bin"));
    for _ in 0..200 {
        assert_ne!(assert_allowed(&plan).1, Grade::Undecided);
    }
}

type Step = (Op, Answer);

fn plain(key: u8) -> Add {
    Add { key, ..Add::default() }
}

fn add(key: u8, added: Added<u32>) -> Step {
    (Op::Add(plain(key)), Answer::Added(added, None))
}

fn take(key: u8) -> Step {
    (Op::TryGet, Answer::Work(Run { key, ..Run::default() }))
}

fn quiet(op: Op) -> Step {
    (op, Answer::Nothing)
}

const QUEUED: Added<u32> = Added::Queued { event_id: 0 };
const NONE: Step = (Op::TryGet, Answer::Nothing);
const SECOND: Duration = Duration::from_secs(1);

/// Grades `steps`, which follow each other, but for the one at `slow`: it lasts for `lasts` more.
fn grade(settings: Settings, steps: &[Step], slow: usize, lasts: u64) -> Grade {
    let call = |(at, (op, answer)): (usize, &Step)| {
        let (start, slow) = (10 * at as u64 + 10, u64::from(at == slow));
        let end = start + 1 + slow * (10 * lasts + 1);
        Call { thread: slow as usize, start, end, op: *op, answer: answer.clone() }
    };
    let settings = Settings { lane_share: Some(u32::MAX), ..settings };
    History { settings, calls: steps.iter().enumerate().map(call).collect(), stats: None }.grade()
}

fn is_wrong(grade: Grade) -> bool {
    matches!(grade, Grade::Wrong(_))
}

fn needs_the_overlap(settings: Settings, steps: &[Step], slow: usize, lasts: u64) {
    assert_eq!(grade(settings, steps, slow, lasts), Grade::Allowed);
    assert!(is_wrong(grade(settings, steps, slow, lasts - 1)));
}

#[test]
fn a_take_may_miss_a_key_only_while_another_call_is_at_it() {
    let steps = [add(0, QUEUED), add(0, Added::Coalesced), NONE, take(0)];
    needs_the_overlap(Settings::default(), &steps, 0, 2);
    let elsewhere = [add(1, QUEUED), add(0, QUEUED), NONE];
    assert!(is_wrong(grade(Settings::default(), &elsewhere, 0, 2)));
}

#[test]
fn an_add_may_be_refused_early_but_is_never_admitted_past_the_capacity() {
    let settings = Settings { capacity: Some(1), ..Settings::default() };
    let nothing_yet = (Op::Remove(0), Answer::Count(0));
    needs_the_overlap(settings, &[add(0, QUEUED), add(1, Added::Refused(None)), nothing_yet], 0, 2);
    assert!(is_wrong(grade(settings, &[add(0, QUEUED), add(1, QUEUED)], 0, 1)));
}

#[test]
fn only_an_add_that_began_before_a_shutdown_may_follow_it() {
    let steps = [add(0, QUEUED), add(0, QUEUED), quiet(Op::Shutdown), take(0)];
    needs_the_overlap(Settings::default(), &steps, 0, 3);
    let late = [quiet(Op::Forget(0)), quiet(Op::Shutdown), add(0, QUEUED)];
    assert!(is_wrong(grade(Settings::default(), &late, 0, 2)));
}

#[test]
fn a_timer_may_be_late_only_while_a_call_is_in_flight_and_is_never_early() {
    let timer = |key| (Op::AddAfter(plain(key), SECOND), Answer::Added(QUEUED, None));
    let steps = [timer(0), quiet(Op::Forget(1)), quiet(Op::Advance(SECOND)), NONE, take(0)];
    needs_the_overlap(Settings::default(), &steps, 1, 2);
    let early = [timer(0), quiet(Op::Advance(SECOND / 2)), take(0)];
    assert!(is_wrong(grade(Settings::default(), &early, 1, 1)));
}

#[test]
fn an_add_may_say_queued_and_join_only_a_timer_that_is_firing() {
    let timer = (Op::AddAfter(plain(0), SECOND), Answer::Added(QUEUED, None));
    let too_late = (Op::CancelTimer(0), Answer::Flag(false));
    let done = quiet(Op::End(0, Verdict::Done, 0));
    let steps = [timer, quiet(Op::Advance(SECOND)), too_late, add(0, QUEUED), take(0), done, NONE];
    needs_the_overlap(Settings::default(), &steps, 1, 2);
}

#[test]
fn the_timer_of_a_requeue_may_be_seen_before_the_run_has_ended() {
    let requeue = quiet(Op::End(0, Verdict::RequeueAfter(SECOND), 0));
    let cancel = (Op::CancelTimer(0), Answer::Flag(true));
    let mut running = keyq::KeyState::default();
    running.running = true;
    let steps = [add(0, QUEUED), take(0), requeue, cancel, (Op::State(0), Answer::State(running))];
    needs_the_overlap(Settings::default(), &steps, 2, 2);
}

#[test]
fn a_retry_may_miss_only_a_forget_that_races_with_it() {
    let settings = Settings { max_attempts: Some(2), ..Settings::default() };
    let retry = Op::End(0, Verdict::RetryAfter(Duration::ZERO), 0);
    let again = (Op::TryGet, Answer::Work(Run { attempts: 1, ..Run::default() }));
    let (given_up, forget) = ((retry, Answer::GivenUp(vec![None])), quiet(Op::Forget(0)));
    let mut running = keyq::KeyState::default();
    running.running = true;
    let running = (Op::State(0), Answer::State(running));
    let failed = [add(0, QUEUED), take(0), quiet(retry), again];
    let racing = [&failed[..], &[given_up.clone(), forget.clone(), running.clone()]].concat();
    assert_eq!(grade(settings, &racing, 4, 2), Grade::Allowed);
    let later = [&failed[..], &[forget, running, given_up]].concat();
    assert!(is_wrong(grade(settings, &later, 4, 1)));
}

#[test]
fn no_overlap_excuses_a_loss_a_double_run_or_a_jumped_queue() {
    let done = quiet(Op::End(0, Verdict::Done, 0));
    let wrong: [(&[Step], usize, u64); 5] = [
        (&[add(0, QUEUED), take(0), done.clone(), add(0, QUEUED), NONE], 2, 1),
        (&[add(0, QUEUED), take(0), add(0, QUEUED), take(0)], 1, 2),
        (&[add(0, QUEUED), take(0), add(0, Added::Coalesced), done], 0, 3),
        (&[add(0, QUEUED), add(1, QUEUED), add(2, QUEUED), take(1)], 2, 1),
        (&[event(1), event(1)], 0, 1),
    ];
    for (steps, slow, lasts) in wrong {
        assert!(is_wrong(grade(Settings::default(), steps, slow, lasts)), "{steps:?}");
    }
}

fn event(event_id: u64) -> Step {
    let op = Op::Add(Add { event: true, payload: Some(event_id as u32), ..plain(0) });
    (op, Answer::Added(Added::Queued { event_id }, None))
}

fn run_events(ids: impl IntoIterator<Item = u64>) -> Vec<Step> {
    let run = |event_id| Run { event_id, payload: Some(event_id as u32), ..Run::default() };
    let steps = |id| [(Op::TryGet, Answer::Work(run(id))), quiet(Op::End(0, Verdict::Done, 0))];
    ids.into_iter().flat_map(steps).collect()
}

/// The steps of `racing` all overlap, and those of `after` then follow each other.
fn race(racing: Vec<Step>, after: Vec<Step>) -> History {
    let (threads, mut calls) = (racing.len(), Vec::new());
    for (at, (op, answer)) in racing.into_iter().chain(after).enumerate() {
        let (thread, start, lasts) =
            if at < threads { (at, at, 100) } else { (0, 200 + 2 * at, 1) };
        calls.push(Call { thread, start: start as u64, end: start as u64 + lasts, op, answer });
    }
    History { settings: Settings::default(), calls, stats: None }
}

#[test]
fn the_order_of_racing_events_is_read_from_their_runs() {
    let history = race((1..=16).map(event).collect(), run_events((1..=16).rev()));
    assert_eq!(history.grade_within(50), Grade::Linearizable);
}

#[test]
fn racing_events_that_never_run_are_not_told_apart() {
    let history = race((1..=8).map(event).collect(), vec![(Op::Remove(0), Answer::Count(7))]);
    assert!(is_wrong(history.grade_within(3000)));
}

#[test]
fn a_search_that_reaches_its_bound_calls_nothing_wrong() {
    let adds = (0..16).map(|key| add(key, QUEUED)).collect();
    assert_eq!(race(adds, vec![NONE]).grade_within(1000), Grade::Undecided);
}

#[test]
fn a_wrong_history_is_told_what_no_order_explains() {
    let overtaken = [vec![event(1), event(2)], run_events([2, 1])].concat();
    for (history, complaint) in [
        (race(vec![add(0, QUEUED)], vec![NONE]), "try_get() -> nothing]: the model answers k0"),
        (race(vec![], overtaken), "event_id: 1 }] ran after that of [202..203"),
        (race(vec![event(1), event(1)], vec![]), "two adds were given EventID 1"),
    ] {
        let grade = history.grade();
        assert!(matches!(&grade, Grade::Wrong(how) if how.contains(complaint)), "{grade:?}");
    }
}

#[test]
fn a_gather_may_take_nothing_only_while_another_call_is_at_its_key() {
    let nothing = (Op::Gather(0, 5), Answer::Gathered(0, vec![(0, None)], 0));
    let steps = [add(0, QUEUED), take(0), event(1), quiet(Op::Forget(0)), nothing];
    needs_the_overlap(Settings::default(), &steps, 3, 1);
}

#[test]
fn a_call_in_flight_may_hide_its_group_and_no_other() {
    let settings = Settings { groups: Some(2), ..Settings::default() };
    needs_the_overlap(settings, &[add(0, QUEUED), add(2, QUEUED), NONE], 0, 2);
    assert!(is_wrong(grade(settings, &[add(0, QUEUED), add(1, QUEUED), NONE], 0, 2)));
}

#[test]
fn under_a_cap_a_key_that_a_take_left_to_another_call_may_go_to_the_back() {
    let fair = Settings { groups: Some(2), ..Settings::default() };
    let capped = Settings { per_group_running: Some(1), ..fair };
    let look = (Op::PayloadOf(0, 0), Answer::Payload(None));
    let steps = [add(0, QUEUED), look, NONE, add(1, QUEUED), take(1)];
    needs_the_overlap(capped, &steps, 1, 2);
    assert!(is_wrong(grade(fair, &steps, 1, 2)));
}

#[test]
fn a_payload_may_leave_before_the_run_ends_only_during_its_finish() {
    let payload = Some(7);
    let mut running = keyq::KeyState::default();
    running.running = true;
    let steps = [
        (Op::Add(Add { payload, ..plain(0) }), Answer::Added(QUEUED, None)),
        (Op::TryGet, Answer::Work(Run { payload, ..Run::default() })),
        (Op::End(0, Verdict::Finish, 0), Answer::Payload(payload)),
        (Op::PayloadOf(0, 0), Answer::Payload(None)),
        (Op::State(0), Answer::State(running)),
    ];
    needs_the_overlap(Settings::default(), &steps, 2, 2);
    let early = [0, 1, 3, 2].map(|at| steps[at].clone());
    assert!(is_wrong(grade(Settings::default(), &early, 3, 0)));
}

#[test]
fn no_overlap_excuses_a_run_past_the_cap_or_a_group_that_goes_twice() {
    let fair = Settings { groups: Some(2), ..Settings::default() };
    let steps = [add(0, QUEUED), add(2, QUEUED), take(0), take(2)];
    assert_eq!(grade(fair, &steps, 2, 1), Grade::Linearizable);
    assert!(is_wrong(grade(Settings { per_group_running: Some(1), ..fair }, &steps, 2, 1)));
    let steps = [add(0, QUEUED), add(2, QUEUED), add(1, QUEUED), take(0), take(2)];
    assert!(is_wrong(grade(fair, &steps, 0, 1)));
}

#[test]
fn a_timer_that_has_begun_to_fire_is_dropped_only_by_a_shutdown_that_races_with_it() {
    let timer = |delay| (Op::AddAfter(plain(0), delay), Answer::Added(QUEUED, None));
    let steps = [timer(Duration::ZERO), timer(SECOND), quiet(Op::Shutdown), NONE];
    needs_the_overlap(Settings::default(), &steps, 0, 2);
}
