//! Allocations and bytes, counted for each test's own thread. Guarantee 9.
#![cfg(not(any(keyq_tiny, miri)))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use keyq::{Gvk, ManualClock, Queue, SentinelNames, Sentinels, Workqueue};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, raw: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(raw, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

const MEGABYTE: isize = 1 << 20;

fn key(n: u32) -> String {
    format!("team-{:03}/checkout-frontend-{n:08}", n % 1000)
}

fn finish_all<K, P>(queue: &Queue<K, P>) {
    std::iter::from_fn(|| queue.try_get()).for_each(keyq::Work::done);
}

#[test]
fn a_steady_state_allocates_nothing() {
    let (queue, gvk) = (Workqueue::new(), Gvk::new("apps", "v1", "Deployment"));
    let names = SentinelNames::new(["generationChanged", "labelsChanged"]);
    let keys: Vec<_> = (0..2000).map(key).collect();
    let round = || {
        for key in &keys {
            queue.enqueue_with_key(key, gvk);
            let _ = queue.enqueue_with_key_sentinels(
                key,
                gvk,
                Sentinels::from([("labelsChanged", "true")]),
            );
            let _ =
                queue.enqueue_with_key_event_sentinels(key, gvk, Sentinels::from_bits(names, 1));
        }
        finish_all(&queue);
    };
    (0..20).for_each(|_| round());
    let before = ALLOCATIONS.get();
    (0..20).for_each(|_| round());
    assert_eq!(ALLOCATIONS.get() - before, 0);
}

#[test]
fn a_pending_key_takes_under_125_bytes_which_come_back_despite_slow_work() {
    let (queue, gvk) = (Workqueue::new(), Gvk::new("apps", "v1", "Deployment"));
    queue.enqueue_with_key("slow", gvk);
    let (_slow, before) = (queue.try_get(), BYTES.get());
    (0..1_000_000).for_each(|n| _ = queue.enqueue_with_key(&key(n), gvk));
    assert!((BYTES.get() - before) / 1_000_000 < 125, "{}", BYTES.get() - before);
    finish_all(&queue);
    assert!(BYTES.get() - before < 24 * MEGABYTE, "{}", BYTES.get() - before);
}

#[test]
fn a_burst_of_events_and_timers_comes_back_and_a_dropped_queue_leaves_nothing() {
    // The first queue of a process allocates the hasher's seeds, which stay.
    drop(Queue::<u32>::new());
    let (before, clock) = (BYTES.get(), ManualClock::new());
    let queue =
        Queue::<u32, [u64; 4]>::builder().clock(clock.clone()).idle_entries(100).build().unwrap();
    for n in 0..300_000 {
        let _ = queue.add_event(n % 1000, [0; 4]);
        queue.add_after(n, Duration::from_micros(n.into()));
    }
    assert!(BYTES.get() - before > 50 * MEGABYTE);
    clock.advance(Duration::from_secs(1));
    finish_all(&queue);
    assert!(BYTES.get() - before < 4 * MEGABYTE, "{}", BYTES.get() - before);
    drop((queue, clock));
    assert_eq!(BYTES.get(), before);
}

#[test]
fn endless_new_keys_payloads_timers_and_stuck_events_take_only_what_is_pending() {
    let queue =
        Queue::<u32, u32>::builder().clock(ManualClock::new()).idle_entries(1000).build().unwrap();
    queue.add(0);
    let (_stuck, before) = (queue.try_get(), BYTES.get());
    for n in 1..300_000 {
        let _ = queue.add_event(n, n);
        let _ = queue.add_with(0, n);
        queue.add_after(0, Duration::from_secs((1_000_000 - n).into()));
        if n % 100 == 0 {
            let _ = queue.add_event(0, n);
        }
        if n % 1000 == 0 {
            finish_all(&queue);
        }
    }
    assert!(BYTES.get() - before < 2 * MEGABYTE, "{}", BYTES.get() - before);
}

/// The bytes that `make` leaves allocated, and its result.
fn bytes_of<T>(make: impl FnOnce() -> T) -> (isize, T) {
    let before = BYTES.get();
    let made = make();
    (BYTES.get() - before, made)
}

#[test]
fn an_empty_queue_takes_under_16_kilobytes() {
    let (bytes, _queue) = bytes_of(Workqueue::new);
    assert!(bytes < 16_000, "{bytes}");
}

#[test]
fn a_long_key_takes_one_allocation_and_little_more_than_its_text() {
    let (queue, gvk) = (Workqueue::new(), Gvk::new("", "v1", "Pod"));
    let keys: Vec<_> = (0..100_000).map(|n| format!("{n:066}")).collect();
    let before = ALLOCATIONS.get();
    let (bytes, ()) = bytes_of(|| keys.iter().for_each(|key| _ = queue.enqueue_with_key(key, gvk)));
    assert!(bytes / 100_000 < 155 && ALLOCATIONS.get() - before < 105_000, "{bytes}");
}

#[test]
fn large_keys_and_payloads_leave_a_bounded_number_of_bytes_behind() {
    let queue = Queue::<String, [u8; 16 << 10]>::new();
    let (bytes, ()) = bytes_of(|| {
        (0..2000).for_each(|_| assert!(queue.add_event("burst", [0; _]).is_accepted()));
        finish_all(&queue);
    });
    assert!(bytes < 2 * MEGABYTE, "{bytes}");
    let (bytes, ()) = bytes_of(|| {
        for n in 0..20_000 {
            queue.add(format!("{n:04096}"));
            finish_all(&queue);
        }
    });
    assert!(bytes < 26 * MEGABYTE, "{bytes}");
}

#[test]
fn a_group_of_one_key_takes_under_half_as_much_again_and_nothing_once_idle() {
    let gvk = Gvk::new("apps", "v1", "Deployment");
    let fill_and_finish = |builder: keyq::Builder<keyq::Resource>| {
        let queue = builder.idle_entries(0).build().unwrap();
        let (full, ()) =
            bytes_of(|| (0..200_000).for_each(|n| _ = queue.add((key(n).as_str(), gvk))));
        (full, full + bytes_of(|| finish_all(&queue)).0)
    };
    let number =
        |resource: &keyq::Resource| resource.key().rsplit('-').next().unwrap().parse().unwrap();
    let (plain, _) = fill_and_finish(Queue::builder());
    let (fair, kept) = fill_and_finish(Queue::builder().fair_by(number).per_group_running(1));
    assert!(fair < plain * 3 / 2 && kept < 2 * MEGABYTE, "{plain} {fair} {kept}");
}

#[test]
fn timers_that_are_set_and_cancelled_take_no_memory_while_the_wheel_is_held_up() {
    /// Churns timers inside the first call for a wake-up, in which the wheel is being driven.
    struct Churning(std::sync::atomic::AtomicBool);
    thread_local! {
        static QUEUE: std::cell::OnceCell<Queue<u32>> = const { std::cell::OnceCell::new() };
        static GROWTH: Cell<Option<isize>> = const { Cell::new(None) };
    }
    impl keyq::Clock for Churning {
        fn now(&self) -> Duration {
            Duration::ZERO
        }

        fn wake_at(&self, _: Duration, _: std::task::Waker) {
            if self.0.swap(false, std::sync::atomic::Ordering::Relaxed) {
                let churn = |queue: &Queue<u32>| {
                    (1..100_000).for_each(|_| {
                        _ = (queue.add_after(1, Duration::MAX), queue.cancel_timer(1))
                    });
                };
                GROWTH.set(Some(bytes_of(|| QUEUE.with(|queue| churn(queue.get().unwrap()))).0));
            }
        }
    }
    let new = || Queue::builder().clock(Churning(true.into())).build().unwrap();
    QUEUE.with(|queue| {
        let queue = queue.get_or_init(new);
        queue.add(1);
        queue.try_get().unwrap().done();
        queue.add_after(0, Duration::from_secs(1));
    });
    assert!(GROWTH.get().unwrap() < 100_000, "{:?}", GROWTH.get());
}
