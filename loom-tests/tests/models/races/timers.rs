//! Guarantee 11, and the debounce.

use crate::rig::*;

fn set(rig: &Rig, key: char, seconds: u32) -> Answer {
    Answer::of(&rig.queue.add_after(&Key::new(key), SECOND * seconds))
}

race!(a_firing_timer_and_an_add_make_one_item, ["Queued", "Coalesced"], |width| {
    let rig = Rig::new();
    let _ = rig.queue.offer(&Key::new(A)).marks(1).add_after(SECOND);
    let clock = rig.thread(|rig| rig.advance(1));
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(1).marks(2)));
    clock.join();
    let answer = adds.first();
    let runs = rig.settle();
    assert_eq!((trace(&runs).as_str(), runs[0].marks), ("a1", 3));
    format!("{answer:?}")
});

race!(a_timer_fires_or_is_cancelled, ["fired", "cancelled"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(0));
    set(&rig, A, 1);
    let clock = rig.thread(|rig| rig.advance(1));
    let cancels = rig.threads(width, |rig, _| rig.queue.cancel_timer(&Key::new(A)));
    clock.join();
    let cancelled = cancels.join().iter().filter(|&&cancelled| cancelled).count();
    assert_eq!(cancelled + rig.settle().len(), 1);
    if cancelled == 1 { "cancelled" } else { "fired" }.into()
});

race!(a_timer_fires_or_is_moved, ["Queued: a a", "Coalesced: a"], |_| {
    let rig = Rig::new();
    set(&rig, A, 1);
    let clock = rig.thread(|rig| rig.advance(1));
    let mover = rig.thread(|rig| Answer::of(&rig.queue.offer(&Key::new(A)).move_timer(SECOND * 5)));
    clock.join();
    let answer = mover.first();
    assert_eq!(rig.try_work().is_some(), answer == Answer::Queued);
    rig.advance(3);
    assert!(rig.try_work().is_none(), "the timer fired early");
    rig.advance(2);
    format!("{answer:?}: {}", trace(&rig.settle()))
});

race!(the_earliest_of_racing_timers_wins, costly, ["Queued", "Coalesced"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let answers = rig.threads(width + 1, |rig, number| set(rig, A, 2 + number)).join();
    rig.advance(1);
    assert_eq!(rig.queue.len(), 0, "the timer fired early");
    rig.advance(1);
    assert_eq!(rig.queue.len(), 1, "the clock was not asked for the earliest time");
    assert_eq!(trace(&rig.settle()), "a");
    format!("{:?}", answers[0])
});

race!(a_timer_set_while_the_wheel_turns_is_not_missed, ["with the first", "later"], |width| {
    let rig = Rig::new();
    set(&rig, A, 1);
    let clock = rig.thread(|rig| rig.advance(1));
    let setters = rig.threads(width, |rig, number| set(rig, [B, C, D][number as usize % 3], 1));
    clock.join();
    setters.join();
    let fired = rig.queue.len();
    rig.advance(1);
    // `len` fires nothing itself, as `try_get` would.
    assert_eq!(rig.queue.len() as u32, 1 + width.min(3));
    rig.settle();
    if fired == 1 { "later" } else { "with the first" }.into()
});

race!(a_cancel_while_the_wheel_turns_hides_no_later_timer, ["a c"], |width| {
    let rig = Rig::new();
    set(&rig, A, 1);
    set(&rig, B, 2);
    let clock = rig.thread(|rig| rig.advance(1));
    rig.threads(width, |rig, _| rig.queue.cancel_timer(&Key::new(B))).join();
    clock.join();
    set(&rig, C, 2);
    rig.advance(2);
    assert_eq!(rig.queue.len(), 2, "the clock was not asked for the later timer");
    trace(&rig.settle())
});

race!(a_firing_timer_wakes_a_worker, costly uncollected, ["ready", "waited"], |width| {
    let rig = Rig::new();
    for key in [A, B, C, D].into_iter().take(width as usize) {
        set(&rig, key, 1);
    }
    let workers = rig.threads(width, |rig, _| rig.work_or_wait());
    rig.thread(|rig| rig.advance(1)).join();
    let outcome = workers.first();
    rig.settle();
    outcome.into()
});

race!(an_add_prolongs_a_debounce_or_joins_the_ready_item, ["prolonged", "ready"], |width| {
    let rig = Rig::with(|queue| queue.debounce(SECOND * 2, SECOND * 9));
    rig.put(add(A));
    rig.advance(1);
    let clock = rig.thread(|rig| rig.advance(1));
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    clock.join();
    adds.join();
    let state = if rig.try_work().is_some() { "ready" } else { "prolonged" };
    rig.advance(2);
    assert_eq!(trace(&rig.settle()), "a");
    state.into()
});

race!(an_alarm_survives_the_sifting_of_cancelled_ones, costly, ["before", "after"], |width| {
    let rig = Rig::new().knowing(&[A, B, C]);
    set(&rig, A, 1);
    let clock = rig.thread(|rig| {
        rig.advance(1);
        rig.queue.stats().timers
    });
    // While the wheel is driven, these stay in its inbox, and the third cancel sifts that.
    let setters = rig.threads(width, |rig, _| {
        set(rig, B, 2);
        for _ in 0..3 {
            set(rig, C, 5);
            rig.queue.cancel_timer(&Key::new(C));
        }
    });
    let timers = clock.first();
    setters.join();
    rig.advance(2);
    assert_eq!(rig.queue.len(), 2, "the clock was not asked for the earliest time");
    assert_eq!(trace(&rig.settle()), "a b");
    if timers == 0 { "before" } else { "after" }.into()
});
