//! A batch means what the same single calls would. Here a batch has at most three items.

use super::waking::sleeper;
use crate::rig::*;

race!(a_batch_that_only_coalesces_is_seen_by_the_run, ["a b", "a a b"], |width| {
    let rig = Rig::new().knowing(&[A, B]);
    rig.put(add(A));
    let adds = rig.threads(width, |rig, _| rig.put_many(&[A, B], None));
    let work = rig.thread(|rig| rig.start()).first();
    adds.join();
    work.done();
    let mut keys: Vec<_> = rig.settle().iter().map(|run| run.key.to_string()).collect();
    keys.sort();
    keys.join(" ")
});

race!(single_and_batched_takes_share_a_bundle, ["a", "c"], |width| {
    let rig = Rig::new().knowing(&[A, B, C]);
    rig.put_many(&[A, B, C], None);
    let batches = rig.threads(width, |rig, _| rig.queue.try_get_many(2));
    let single = rig.thread(|rig| rig.queue.try_get()).first();
    let first = single.map(|work| rig.complete(work).key);
    batches.join().into_iter().flatten().for_each(|work| _ = rig.complete(work));
    assert_eq!(rig.settle().len(), 3);
    first.into_iter().collect()
});

race!(a_batch_wakes_a_sleeper_for_each_item, costly, ["2", "1"], |width| {
    let rig = Rig::new().knowing(&[A, B]);
    let (receivers, tasks): (Vec<_>, Vec<_>) = (0..2).map(|_| sleeper(&rig)).unzip();
    let batches = rig.threads(width, |rig, _| rig.put_many(&[A, B], None));
    let single = rig.thread(|rig| rig.put(add(A))).first();
    batches.join();
    assert!(tasks.iter().all(Task::is_woken), "a ready key has no woken worker");
    drop(receivers);
    assert_eq!(rig.settle().len(), 2);
    if single == Answer::Queued { "1" } else { "2" }.into()
});

fn batch_against_shutdown(width: u32, load: Option<u32>) -> String {
    let rig = Rig::new().knowing(&[A, B]);
    let adds = rig.thread(move |rig| rig.put_many(&[A, B], load));
    let workers = rig.threads(width, |rig, _| {
        rig.queue.shutdown();
        let mut works = Vec::new();
        while rig.queue.get_many(&mut works, 2) != 0 {
            works.iter().for_each(|work| _ = rig.run(work));
            rig.queue.done_many(works.drain(..));
        }
    });
    let accepted = adds.first();
    workers.join();
    assert!(rig.try_work().is_none(), "an accepted add was left behind");
    assert_eq!(rig.settle().len(), accepted);
    accepted.to_string()
}

race!(a_batch_at_shutdown_runs_as_far_as_it_was_accepted, uncollected, ["0", "1", "2"], |width| {
    batch_against_shutdown(width, None)
});

race!(a_batch_of_events_at_shutdown_runs_or_comes_back, uncollected, ["0", "1", "2"], |width| {
    batch_against_shutdown(width, Some(1))
});

race!(a_drain_ends_with_a_batch_of_finishes, costly, ["running", "idle"], |width| {
    let rig = Rig::new().knowing(&[A, B]);
    rig.put_many(&[A, B], None);
    let works = [rig.start(), rig.start()];
    let worker = rig.thread(|rig| rig.queue.done_many(works));
    let drains = rig.threads(width, |rig, _| {
        let running = rig.queue.stats().running;
        assert!(rig.queue.wait_idle(None));
        running
    });
    worker.join();
    let running = drains.first();
    rig.settle();
    if running > 0 { "running" } else { "idle" }.into()
});
