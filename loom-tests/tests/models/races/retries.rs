//! Guarantee 10. The rig's backoff is one second.

use crate::rig::*;

race!(a_retry_absorbs_a_racing_add, ["Queued, waits", "Coalesced, ready"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    let worker = rig.thread(|_| work.retry());
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(2)));
    worker.join();
    let answer = adds.first();
    assert_eq!(rig.queue.len(), 1);
    let state = if rig.try_work().is_some() { "ready" } else { "waits" };
    rig.advance(1);
    let runs = rig.settle();
    assert_eq!((trace(&runs).as_str(), runs[1].attempts), ("a1 a2", 1));
    format!("{answer:?}, {state}")
});

race!(a_bare_add_after_a_retry_ends_the_backoff, ["Queued, waits", "Coalesced, ready"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    let work = rig.start();
    let worker = rig.thread(|_| work.retry());
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    worker.join();
    let answer = adds.first();
    let state = if rig.try_work().is_some() { "ready" } else { "waits" };
    rig.advance(1);
    assert_eq!(trace(&rig.settle()), "a a");
    format!("{answer:?}, {state}")
});

race!(news_skips_the_backoff_on_either_side_of_a_retry, ["before", "after"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    let work = rig.start();
    rig.put(add(A));
    let worker = rig.thread(|rig| {
        work.retry();
        rig.queue.stats().backing_off == 0
    });
    let adds = rig.threads(width, |rig, _| rig.put(add(A).news()));
    let early = worker.first();
    adds.join();
    assert!(rig.try_work().is_some(), "it waits for the backoff");
    assert_eq!(trace(&rig.settle()), "a a");
    if early { "before" } else { "after" }.into()
});

race!(news_that_follows_a_take_skips_its_backoff, ["Queued", "Coalesced"], |width| {
    let rig = Rig::new();
    // With two nodes, the take needs a turn.
    rig.put(add(A).load(1));
    rig.put(add(A).load(2));
    let adds = rig.threads(width, |rig, _| (rig.put(add(A)), rig.put(add(A).news())).0);
    let work = rig.start();
    let answer = adds.first();
    work.retry();
    assert!(answer != Answer::Queued || rig.queue.stats().backing_off == 0);
    rig.advance(1);
    assert_eq!(trace(&rig.settle()), "a2 a2");
    format!("{answer:?}")
});

race!(a_retried_event_stays_ahead_of_a_racing_one, ["waits", "ready"], |width| {
    let rig = Rig::new();
    rig.put(add(A).event(1));
    let work = rig.start();
    let worker = rig.thread(|_| work.retry());
    let adds = rig.threads(width, |rig, _| rig.put(add(A).event(2)));
    worker.join();
    adds.join();
    let state = if rig.try_work().is_some() { "ready" } else { "waits" };
    rig.advance(1);
    assert!(trace(&rig.settle()).starts_with("a1 a1 a2"));
    state.into()
});

race!(a_backoff_ends_by_the_clock_or_an_add_only_once, ["by the clock", "by the add"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    rig.start().retry();
    let clock = rig.thread(|rig| {
        let early = rig.queue.stats().backing_off == 0;
        rig.advance(1);
        early
    });
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    let early = clock.first();
    assert!(adds.join().iter().all(|&answer| answer == Answer::Coalesced));
    assert_eq!(trace(&rig.settle()), "a a");
    if early { "by the add" } else { "by the clock" }.into()
});
