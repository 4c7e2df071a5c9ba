//! Guarantees 1 to 6.

use std::sync::Arc;

use crate::rig::*;

race!(an_add_that_only_coalesces_is_seen_by_the_run, ["Coalesced: a", "Queued: a a"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    let workers = rig.threads(width, |rig, _| rig.try_work());
    let answer = adds.first();
    workers.join();
    format!("{answer:?}: {}", trace(&rig.settle()))
});

race!(an_add_during_a_finish_gives_a_later_run, ["at once", "later"], |width| {
    let rig = Rig::new().knowing(&[A]);
    // With its entry in the idle cache, the finish is a single CAS.
    rig.put(add(A));
    let work = rig.start();
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    let worker = rig.thread(|rig| {
        work.done();
        rig.try_work()
    });
    assert!(adds.join().contains(&Answer::Queued));
    let next = worker.first();
    rig.settle();
    if next.is_some() { "at once" } else { "later" }.into()
});

race!(a_finish_never_touches_a_newer_payload, ["at once: a1 a2", "later: a1 a2"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(2)));
    let worker = rig.thread(|rig| {
        assert_eq!(work.finish().as_ref().map(Load::read), Some(1));
        rig.try_work()
    });
    adds.join();
    let when = if worker.first().is_some() { "at once" } else { "later" };
    let runs = rig.settle();
    assert!(runs[1..].iter().all(|run| run.load == Some(2)));
    format!("{when}: {}", trace(&runs))
});

race!(a_payload_is_replaced_or_taken_whole, ["Coalesced: a2", "Queued: a1 a2"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1).marks(1));
    let adds = rig.threads(width, |rig, number| rig.put(add(A).load(2 + number).marks(2)));
    let workers = rig.threads(width, |rig, _| rig.try_work());
    let answers = adds.join();
    workers.join();
    let runs = rig.settle();
    assert_eq!(runs.len(), 1 + answers.iter().filter(|&&a| a == Answer::Queued).count());
    assert!(runs[runs.len() - 1].load > Some(1));
    format!("{:?}: {}", answers[0], trace(&runs))
});

race!(first_adds_of_one_key_make_one_item, ["Queued: a2", "Coalesced: a1"], |width| {
    let rig = Rig::new().knowing(&[B]);
    let answers = rig.threads(width + 1, |rig, number| rig.put(add(A).load(number + 1))).join();
    assert_eq!(answers.iter().filter(|&&answer| answer == Answer::Queued).count(), 1);
    let runs = rig.settle();
    assert_eq!(runs.len(), 1);
    format!("{:?}: {}", answers[0], trace(&runs))
});

race!(racing_events_keep_each_producers_order, ["a1 a2 a3", "a1 a3 a2", "a3 a1 a2"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let pairs = rig.threads(width, |rig, _| [1, 2].map(|load| rig.put(add(A).event(load))));
    let singles = rig.threads(width, |rig, _| rig.put(add(A).event(3)));
    pairs.join();
    singles.join();
    trace(&rig.settle())
});

race!(
    two_workers_run_a_keys_events_one_at_a_time,
    ["one ran: a1 a2", "both ran: a1 a2"],
    |width| {
        let rig = Rig::new();
        for load in 1..=2 * width {
            rig.put(add(A).event(load));
        }
        let ran = rig.threads(2 * width, |rig, _| rig.try_work()).join();
        let who = if ran.iter().all(Option::is_some) { "both" } else { "one" };
        format!("{who} ran: {}", trace(&rig.settle()))
    }
);

race!(a_ticket_drawn_during_a_turn_comes_back, ["got a1", "got a2", "handed back"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    // An add that replaces a payload takes the entry's turn.
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(2)));
    let worker = rig.thread(|rig| match rig.try_work() {
        Some(run) => format!("got {}", trace(&[run])),
        None => rig.work().map(|_| "handed back".to_owned()).expect("there is no shutdown"),
    });
    adds.join();
    let outcome = worker.first();
    rig.settle();
    outcome
});

race!(a_peek_during_a_finish_gets_a_whole_copy, ["Some(1)", "None"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    let peeks =
        rig.threads(width, |rig, _| rig.queue.payload(&Key::new(A), 0).as_ref().map(Load::read));
    let worker = rig.thread(|_| work.finish().as_ref().map(Load::read));
    let copy = peeks.first();
    assert_eq!(worker.first(), Some(1));
    rig.settle();
    format!("{copy:?}")
});

race!(a_peek_sees_the_running_payload_or_the_pending_one, ["Some(1)", "Some(2)"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    rig.put(add(A).load(2));
    let peeks =
        rig.threads(width, |rig, _| rig.queue.payload(&Key::new(A), 0).as_ref().map(Load::read));
    rig.thread(|_| drop(work.finish())).join();
    let copy = peeks.first();
    rig.settle();
    format!("{copy:?}")
});

pub(super) fn remove_against_take(rig: Arc<Rig>, width: u32) -> String {
    rig.allow_removal();
    rig.put(add(A).load(1));
    let removes = rig.threads(width, |rig, _| rig.queue.remove(&Key::new(A)));
    let workers = rig.threads(width, |rig, _| rig.try_work());
    let removed: usize = removes.join().iter().sum();
    workers.join();
    let runs = rig.settle();
    assert_eq!(removed + runs.len(), 1);
    format!("removed {removed}: {}", trace(&runs))
}

race!(an_item_is_removed_or_taken, ["removed 1: ", "removed 0: a1"], |width| {
    remove_against_take(Rig::with(|queue| queue.capacity(1)), width)
});

race!(an_add_is_removed_with_its_item_or_runs, ["Coalesced: ", "Queued: a2"], |width| {
    let rig = Rig::new();
    rig.allow_removal();
    rig.put(add(A));
    let remove = rig.thread(|rig| rig.queue.remove(&Key::new(A)));
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(2)));
    assert_eq!(remove.first(), 1);
    let answers = adds.join();
    let runs = rig.settle();
    assert_eq!(runs.len(), usize::from(answers.contains(&Answer::Queued)));
    format!("{:?}: {}", answers[0], trace(&runs))
});

race!(
    a_peek_never_sees_a_payload_that_was_replaced_during_the_run,
    ["Some(1)", "Some(3)"],
    |width| {
        let rig = Rig::new();
        rig.put(add(A).load(1));
        let work = rig.start();
        rig.put(add(A).load(2));
        let peeks = rig
            .threads(width, |rig, _| rig.queue.payload(&Key::new(A), 0).as_ref().map(Load::read));
        rig.thread(|rig| (rig.put(add(A).load(3)), drop(work.finish())).0).join();
        let copy = peeks.first();
        rig.settle();
        format!("{copy:?}")
    }
);

// Under the checkers, a turn that finds the inbox filled a second time hands the rest over.
race!(a_turn_that_is_handed_over_loses_no_message, costly, ["a1 a9", "a1 a4"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    rig.put(add(A).load(2));
    let slow = rig.threads(width, |rig, _| rig.put(add(A).load(9)));
    let quick = rig.thread(|rig| {
        (2..=4).for_each(|load| _ = rig.put(add(A).load(load)));
        work.done();
    });
    slow.join();
    quick.join();
    // No worker has come yet. What is left is the key and its newest payload.
    assert_eq!(values_alive(), 2, "the inbox was left unread");
    trace(&rig.settle())
});
