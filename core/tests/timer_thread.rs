//! The process's one timer thread. This is a single test, since it needs a process that has not started that.
#![cfg(all(target_os = "linux", not(miri)))]

use std::time::Duration;

use keyq::Queue;

const SOON: Duration = Duration::from_millis(1);

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

/// Runs `body` while the process has no address space left for a thread's stack.
fn without_new_threads(body: impl FnOnce()) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call gets a valid `rlimit`.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_AS, &mut limit), 0);
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: 0, ..limit }), 0);
        body();
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &limit), 0);
    }
}

#[test]
fn timers_outlast_a_thread_that_fails_to_start_and_all_queues_share_the_one_that_does() {
    // The heap cannot grow under the limit, so it gets its room first.
    drop((0..1000).map(|_| vec![1u8; 100]).collect::<Vec<_>>());
    let (queue, before) = (Queue::<String>::new(), threads());
    without_new_threads(|| {
        queue.add("retried");
        queue.try_get().unwrap().retry();
        queue.get().unwrap().done();
        queue.add_after("awaited", SOON);
        futures::executor::block_on(queue.recv()).unwrap().done();
        queue.add_after("stranded", SOON);
    });
    assert_eq!(threads(), before, "the limit did not keep the thread from starting");

    // No worker is there to fire it, and this deadline is not the earliest.
    queue.add_after("later", Duration::from_secs(3600));
    while queue.is_empty() {
        std::thread::yield_now();
    }

    let queues: Vec<Queue<u32>> = (0..1000).map(|_| Queue::new()).collect();
    for queue in &queues {
        queue.add(0);
        queue.try_get().unwrap().retry();
    }
    while queues.iter().any(|queue| queue.stats().backing_off != 0) {
        std::thread::yield_now();
    }
    assert_eq!(threads(), before + 1);
}
