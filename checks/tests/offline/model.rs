use std::collections::BTreeSet;
use std::time::Duration;

use keyq::{Added, Priority};
use keyq_checks::script::{Add, Answer, Op, Script, Settings, Verdict};
use keyq_checks::seeds;
use keyq_checks::sequence::{assert_agrees, compare, shrink};

#[test]
fn the_queue_agrees_with_the_model_on_random_scripts() {
    for seed in seeds(10_000) {
        assert_agrees(&Script::from_seed(seed));
    }
}

#[test]
fn a_run_that_is_kept_for_an_empty_line_may_pass_to_another_lane() {
    let (groups, per_group_running, lane_share) = (Some(2), Some(1), Some(3));
    let settings = Settings { groups, per_group_running, lane_share, ..Settings::default() };
    let add = |key| Op::Add(Add { key, ..Add::default() });
    let high = |key| Op::Add(Add { key, lane: Priority::High, ..Add::default() });
    let (done, take) = (|key| Op::End(key, Verdict::Done, 0), Op::TryGet);
    let ops = [
        // The even keys' group leaves a void ticket in the normal lane, which loses twice.
        &[add(0), high(0), high(2), high(4), take, take, take, done(0), take, take][..],
        // While a run is kept for that lane, the high one loses too.
        &[high(1), add(3), done(2), take, done(1), take],
    ];
    let script = Script { settings, ops: ops.concat() };
    let (_, last) = &assert_agrees(&script)[script.ops.len() - 1];
    assert!(matches!(last, Answer::Work(run) if run.key == 3), "{last}");
}

#[test]
fn random_scripts_reach_every_kind_of_answer() {
    let mut reached = BTreeSet::new();
    for (op, answer) in (0..3000).flat_map(|seed| assert_agrees(&Script::from_seed(seed))) {
        reached.insert(match (op, answer) {
            (_, Answer::Added(Added::Queued { .. }, Some((_, true, _)))) => "admitted past a limit",
            (_, Answer::Added(Added::Refused(_), Some((_, false, _)))) => "shed at the threshold",
            (Op::Add(_), Answer::Added(Added::Refused(_), None)) => "refused",
            (Op::Add(_), Answer::Added(Added::Coalesced, _)) => "coalesced",
            (_, Answer::Added(Added::ShutDown(Some(_)), _)) => "shut down",
            (Op::MoveTimer(..), Answer::Added(Added::Coalesced, _)) => "timer moved",
            (Op::CancelTimer(_), Answer::Flag(true)) => "timer cancelled",
            (_, Answer::Work(run)) if run.attempts > 2 && run.event_id != 0 => "event retried",
            (_, Answer::Work(run)) if run.marks.count_ones() > 1 => "marks joined",
            (Op::End(_, Verdict::Defer(_), _), Answer::GivenUp(_)) => "deferred too late",
            (_, Answer::GivenUp(items)) if items.len() > 1 => "a batch given up",
            (_, Answer::GivenUp(_)) => "given up",
            (_, Answer::Failed(_, gathered)) if !gathered.is_empty() => "a batch failed",
            (_, Answer::Gathered(2.., items, _)) if items[0].0 == 0 => "gathered behind an add",
            (_, Answer::State(state)) if state.deferred => "deferred",
            (_, Answer::State(state)) if state.capped => "capped",
            (_, Answer::Dump(items)) if items.iter().any(|item| item.capped) => "listed as capped",
            (_, Answer::Returned(items)) if items.first().is_some_and(|it| it.0 > 0) => "cut short",
            (Op::RecvMany(..), Answer::Runs(runs, _)) if runs.len() > 1 => "many received",
            (_, Answer::Finished(keys)) if keys.len() > 1 => "many done",
            (Op::PayloadOf(_, 1..), Answer::Payload(Some(_))) => "event's payload copied",
            (Op::Remove(_), Answer::Count(2..)) => "removed",
            (_, Answer::Leftovers(left)) if left.len() > 1 => "stopped",
            (Op::Recv(_), Answer::Asleep) => "receiver asleep",
            (Op::Recv(_), Answer::Nothing) => "receiver ended",
            (Op::AddAsync(..), Answer::Asleep) => "producer asleep",
            _ => continue,
        });
    }
    assert_eq!(reached.len(), 26, "only {reached:?}");
}

#[test]
fn a_queue_with_any_one_setting_wrong_is_caught_by_a_short_script() {
    const MS: Duration = Duration::from_millis(1);
    let faults: [fn(&mut Settings); 14] = [
        |actual| actual.capacity = actual.capacity.map(|slots| slots + 1),
        |actual| actual.threshold = None,
        |actual| actual.per_key_limit = actual.per_key_limit.map(|slots| slots + 1),
        |actual| actual.backoff = actual.backoff.map(|(first, longest, _)| (first, longest, 1)),
        |actual| actual.policy = false,
        |actual| actual.max_attempts = actual.max_attempts.map(|most| most + 1),
        |actual| actual.respect_backoff = false,
        |actual| actual.rate = actual.rate.map(|(rate, burst)| (rate, burst + 1)),
        |actual| actual.debounce = actual.debounce.map(|(quiet, longest)| (quiet, longest + MS)),
        |actual| actual.lane_share = actual.lane_share.map(|share| share + 1),
        |actual| actual.idle_entries = actual.idle_entries.map(|entries| entries + 1),
        |actual| actual.groups = actual.groups.filter(|_| actual.per_group_running.is_some()),
        |actual| actual.groups = actual.groups.map(|groups| groups + 1),
        |actual| actual.per_group_running = actual.per_group_running.map(|most| most + 1),
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        let run = |script: &Script| {
            let mut actual = script.settings;
            fault(&mut actual);
            compare(script, actual)
        };
        let failing = (0..20_000).map(Script::from_seed).find(|script| run(script).is_err());
        let failing = failing.unwrap_or_else(|| panic!("fault {number} was never noticed"));
        let small = shrink(&failing, |script| run(script).is_err());
        let report = run(&small).expect_err("shrinking keeps the failure").to_string();
        assert!(small.ops.len() <= 24 && report.contains("add"), "fault {number}:\n{report}");
    }
}
