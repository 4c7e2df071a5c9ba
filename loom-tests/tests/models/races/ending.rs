//! Guarantee 15.

use crate::rig::*;

/// Shuts down and works until `get` gives `None`, after which nothing may turn up.
fn shut_down_against(width: u32, put: fn(&Rig, u32) -> Answer) -> String {
    let rig = Rig::new().knowing(&[A]);
    let adds = rig.threads(width, put);
    let workers = rig.threads(width, |rig, _| {
        rig.queue.shutdown();
        while rig.work().is_some() {}
    });
    let answer = adds.first();
    workers.join();
    assert!(rig.try_work().is_none(), "an accepted add was left behind");
    format!("{answer:?}: {}", trace(&rig.settle()))
}

race!(an_add_at_shutdown_runs_or_is_refused, costly, ["Queued: a", "ShutDown: "], |width| {
    shut_down_against(width, |rig, _| rig.put(add(A)))
});

race!(an_event_at_shutdown_runs_or_comes_back, costly, ["Queued: a1", "ShutDown: "], |width| {
    shut_down_against(width, |rig, _| rig.put(add(A).event(1)))
});

race!(a_shutdown_wakes_every_worker, costly, ["open", "shut"], |width| {
    let rig = Rig::new();
    let workers = rig.threads(width, |rig, _| (rig.queue.is_shut_down(), rig.work()));
    rig.thread(|rig| rig.queue.shutdown()).join();
    let (shut, _) = workers.first();
    assert!(rig.settle().is_empty());
    if shut { "shut" } else { "open" }.into()
});

race!(taking_the_last_item_releases_the_other_workers, ["first", "second"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    rig.queue.shutdown();
    let runs = rig.threads(width + 1, |rig, _| rig.work()).join();
    assert_eq!(runs.iter().flatten().count(), 1);
    rig.settle();
    if runs[0].is_some() { "first" } else { "second" }.into()
});

race!(a_shutdown_wakes_every_waiting_producer, costly, ["open", "shut"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[B]);
    rig.put(add(A));
    let producers = rig.threads(width, |rig, _| {
        let shut = rig.queue.is_shut_down();
        assert_eq!(rig.put(add(B).load(1).waiting()), Answer::ShutDown);
        shut
    });
    rig.thread(|rig| rig.queue.shutdown()).join();
    let shut = producers.first();
    rig.settle();
    if shut { "shut" } else { "open" }.into()
});

race!(
    a_retry_at_shutdown_runs_or_is_given_up,
    costly uncollected,
    ["given up 0: a1 a1", "given up 1: a1"],
    |width| {
        let rig = Rig::new();
        rig.put(add(A).load(1));
        let work = rig.start();
        let worker = rig.thread(|_| work.retry());
        let enders = rig.threads(width, |rig, _| {
            rig.queue.shutdown();
            while rig.work().is_some() {}
        });
        worker.join();
        enders.join();
        assert_eq!(rig.queue.len(), 0);
        let given_up = rig.queue.stats().given_up;
        let runs = rig.settle();
        assert_eq!(runs.len() as u64 + given_up, 2);
        format!("given up {given_up}: {}", trace(&runs))
    }
);

race!(a_timer_at_shutdown_is_refused_or_counted, costly, ["Queued", "ShutDown"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let setters = rig.threads(width, |rig, number| {
        Answer::of(&rig.queue.add_after(&Key::new([A, B, C, D][number as usize]), SECOND))
    });
    rig.thread(|rig| rig.queue.shutdown()).join();
    let answers = setters.join();
    let set = answers.iter().filter(|&&answer| answer == Answer::Queued).count();
    assert_eq!(rig.queue.stats().timers_dropped, set as u64);
    assert!(rig.settle().is_empty());
    format!("{:?}", answers[0])
});

race!(a_drain_ends_with_the_last_finish, costly, ["pending", "taken"], |width| {
    let rig = Rig::new();
    rig.put(add(A));
    let drains = rig.threads(width, |rig, _| {
        let pending = rig.queue.len();
        assert!(rig.queue.drain(None));
        assert_eq!(rig.runs_so_far(), 1, "the drain ended before the work");
        pending
    });
    rig.thread(|rig| rig.try_work()).join();
    let pending = drains.first();
    rig.settle();
    if pending == 1 { "pending" } else { "taken" }.into()
});

race!(a_drain_ends_whichever_work_finishes_last, costly, ["running", "idle"], |width| {
    let rig = Rig::new().knowing(&[A, B]);
    let finishers = [A, B].map(|key| {
        rig.put(add(key));
        rig.start()
    });
    let finishers = finishers.map(|work| rig.thread(|_| work.done()));
    let drains = rig.threads(width, |rig, _| {
        let running = rig.queue.stats().running;
        assert!(rig.queue.wait_idle(None));
        running
    });
    finishers.into_iter().for_each(|finisher| _ = finisher.join());
    let running = drains.first();
    rig.settle();
    if running > 0 { "running" } else { "idle" }.into()
});

race!(the_last_of_the_handles_and_the_work_frees_the_queue, ["handle", "work"], |width| {
    let queue: keyq::Queue<Key, Load> = keyq::Queue::new();
    let start = |key| {
        let _ = queue.add_with(&Key::new(key), Load::new(1));
        queue.try_get().expect("it was just added")
    };
    let works: Vec<_> = [A, B, C, D].into_iter().take(width as usize + 1).map(start).collect();
    let finish = |work: Work| checker::spawn(Box::new(move || work.done()));
    let workers: Vec<_> = works.into_iter().map(finish).collect();
    drop(queue);
    let last = if values_alive() == 0 { "handle" } else { "work" };
    workers.into_iter().for_each(|worker| worker.join().expect("a panic ends the process"));
    assert_eq!(values_alive(), 0, "the queue outlived its work");
    last.into()
});

race!(a_stop_returns_every_accepted_add, ["left 0", "left 1"], |width| {
    let rig = Rig::new().knowing(&[A]);
    rig.allow_removal();
    let adds = rig.threads(width, |rig, _| rig.put(add(A).event(1)));
    let left = rig.thread(|rig| rig.queue.stop().len()).first();
    assert_eq!(adds.join().iter().filter(|&&answer| answer == Answer::Queued).count(), left);
    assert!(rig.settle().is_empty());
    format!("left {left}")
});
