//! Guarantees 9 and 16. Tables, segments and pages have two slots here, and garbage is freed as early
//! as the epochs allow.

use crate::rig::*;

fn entry_outcome(made_before: u32) -> String {
    if keys_made() == made_before { "same entry" } else { "new entry" }.into()
}

fn dying_against(width: u32, put: fn(&Rig, u32) -> Answer, runs: &str) -> String {
    let rig = Rig::with(|queue| queue.idle_entries(0));
    rig.put(add(A));
    let work = rig.start();
    let worker = rig.thread(|_| work.done());
    let adds = rig.threads(width, put);
    worker.join();
    adds.join();
    let outcome = entry_outcome(1);
    assert_eq!(trace(&rig.settle()), runs);
    outcome
}

race!(an_add_survives_the_death_of_its_entry, ["same entry", "new entry"], |width| {
    dying_against(width, |rig, _| rig.put(add(A)), "a a")
});

race!(an_event_survives_the_death_of_its_entry, ["same entry", "new entry"], |width| {
    let runs = format!("a{}", " a1".repeat(width as usize));
    dying_against(width, |rig, _| rig.put(add(A).event(1)), &runs)
});

race!(an_add_survives_eviction_from_the_idle_cache, costly, ["same entry", "new entry"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(1));
    // `a` has the one place. `b` is turned away once, and takes the place when it next goes idle.
    for key in [A, B] {
        rig.put(add(key));
        rig.try_work();
    }
    rig.put(add(B));
    let (work, made) = (rig.start(), keys_made());
    let worker = rig.thread(|_| work.done());
    let adds = rig.threads(width, |rig, _| rig.put(add(A)));
    worker.join();
    adds.join();
    let outcome = entry_outcome(made);
    assert_eq!(trace(&rig.settle()), "a b b a");
    outcome
});

race!(keys_stay_unique_while_the_index_grows, costly uncollected, ["a b", "b a"], |width| {
    let rig = Rig::new();
    let one = rig.threads(width, |rig, _| rig.put(add(A)));
    let other = rig.threads(width, |rig, _| rig.put(add(B)));
    one.join();
    other.join();
    assert_eq!([A, B].map(|key| rig.put(add(key))), [Answer::Coalesced; 2]);
    trace(&rig.settle())
});

race!(an_entry_is_unlinked_while_the_index_grows, costly, ["before", "after"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(0));
    rig.put(add(A));
    rig.put(add(B));
    let work = rig.start();
    let worker = rig.thread(|rig| {
        work.done();
        rig.queue.len()
    });
    // The third key fills the table of four slots far enough to replace it.
    let adds = rig.threads(width, |rig, _| rig.put(add(C)));
    let pending = worker.first();
    adds.join();
    assert_eq!([B, C].map(|key| rig.put(add(key))), [Answer::Coalesced; 2]);
    assert_eq!(rig.put(add(A)), Answer::Queued);
    assert_eq!(trace(&rig.settle()), "a b c a");
    if pending == 1 { "before" } else { "after" }.into()
});

// After four runs, the normal lane is at the end of a segment.

race!(two_pushes_cross_the_end_of_a_segment, ["a b c d", "a b d c"], |width| {
    let rig = Rig::new().knowing(&[A, B, C, D]);
    rig.put(add(A));
    rig.put(add(B));
    rig.threads(2 * width, |rig, number| rig.put(add([C, D][number as usize % 2]))).join();
    trace(&rig.settle())
});

race!(a_pop_follows_a_push_into_the_next_segment, ["found", "missed"], |width| {
    let rig = Rig::new().knowing(&[A, B, C, D]);
    let adds = rig.threads(width, |rig, number| rig.put(add([A, B, C, D][number as usize])));
    let workers = rig.threads(width, |rig, _| rig.try_work());
    adds.join();
    let found = workers.first().is_some();
    assert_eq!(rig.settle().len() as u32, width);
    if found { "found" } else { "missed" }.into()
});

race!(two_pops_leave_a_segment_once, ["a", "b"], |width| {
    let rig = Rig::new().knowing(&[A, B, C, D]);
    for key in [A, B, C, D].into_iter().take(2 * width as usize) {
        rig.put(add(key));
    }
    let runs = rig.threads(2 * width, |rig, _| rig.try_work()).join();
    assert_eq!(runs.iter().flatten().count() as u32, (2 * width).min(4));
    rig.settle();
    trace(runs[0].as_slice())
});

race!(slab_slots_are_reused_while_others_free_them, costly, ["before", "after"], |width| {
    let rig = Rig::new();
    // The first page is full and loose, and the worker's finish lists it for reuse.
    for load in 1..=4 {
        rig.put(add(A).event(load));
    }
    let workers = rig.threads(width, |rig, _| [rig.try_work(), rig.try_work()]);
    let adds = rig.threads(width, |rig, _| {
        rig.put(add(A).event(5));
        rig.queue.len()
    });
    workers.join();
    let pending = adds.first();
    rig.settle();
    if pending == 5 { "before" } else { "after" }.into()
});

race!(
    a_key_stays_unique_when_a_colliding_ones_slot_is_reused,
    costly,
    ["Queued", "Coalesced"],
    |width| {
        #[derive(Clone, PartialEq, Eq)]
        struct Colliding(char);
        impl std::hash::Hash for Colliding {
            fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
        }

        let queue =
            keyq::Queue::<Colliding>::builder().idle_entries(0).build().expect("it is possible");
        // These make the table large enough not to be replaced during the race.
        queue.add_many(&[C, D, 'e'].map(Colliding));
        // It comes last, since a slot that an insert has passed is sealed, and never reused.
        _ = queue.offer(&Colliding(A)).priority(keyq::Priority::High).add();
        let work = queue.try_get().expect("it was just added");
        let start = |work: Option<keyq::Work<Colliding>>| {
            let queue = queue.clone();
            checker::spawn(Box::new(move || {
                work.into_iter().for_each(keyq::Work::done);
                queue.add(&Colliding(B))
            }))
        };
        let threads: Vec<_> =
            std::iter::once(Some(work)).chain((0..width).map(|_| None)).map(start).collect();
        let answers: Vec<_> =
            threads.into_iter().map(|thread| thread.join().expect("no panic")).collect();
        assert_eq!(queue.len(), 4, "the key has two entries");
        if answers[0] == keyq::Added::Coalesced { "Coalesced" } else { "Queued" }.into()
    }
);
