//! Crowds of producers that wait for a slot (guarantee 26).

use std::cell::{Cell, RefCell};

use super::{Numbers, SAMPLES, accepted, builder, cycle};
use crate::bytes::Gauge;
use crate::figure::Figure;
use crate::steps::count;
use crate::tasks::{Tasks, abandon};

const CAPACITY: u64 = 16;
/// Keys from here on belong to no waiting producer.
const OTHERS: u64 = 1 << 32;

async fn send(queue: &Numbers, key: u64) {
    accepted(queue.offer(key).event().add_async().await);
}

fn fill(queue: &Numbers, keys: std::ops::Range<u64>) {
    keys.for_each(|key| accepted(queue.add_event(key, 0)));
}

/// Runs one item at a time, with the producers in between, until all of them have been served.
fn serve(queue: &Numbers, tasks: &mut Tasks<'_>) -> [Figure; 2] {
    let waiting = tasks.unfinished() as u64;
    tasks.take_wake_ups();
    let steps = count(|| {
        while let Some(work) = queue.try_get() {
            work.done();
            tasks.run();
        }
    });
    assert_eq!(tasks.unfinished(), 0, "producers still wait at an empty queue");
    [
        Figure::steps("to serve each", steps, waiting),
        Figure::wake_ups("to serve each", tasks.take_wake_ups(), waiting),
    ]
}

/// The cost of items that the waiting producers have nothing to do with.
fn pass_by(tasks: &mut Tasks<'_>, item: impl Fn(u64)) -> [Figure; 2] {
    tasks.take_wake_ups();
    let steps = count(|| {
        for key in OTHERS..OTHERS + SAMPLES {
            item(key);
            tasks.run();
        }
    });
    [
        Figure::steps("for an item of another key", steps, SAMPLES),
        Figure::wake_ups("for an item of another key", tasks.take_wake_ups(), SAMPLES),
    ]
}

pub fn of_a_stuck_key(producers: u64) -> Vec<Figure> {
    let queue = builder().per_key_limit(1).build().unwrap();
    fill(&queue, 0..1);
    let stuck = queue.try_get().unwrap();
    fill(&queue, 0..1);
    let mut tasks = Tasks::default();
    let steps = count(|| (0..producers).for_each(|_| tasks.spawn(send(&queue, 0))));
    let mut figures = vec![Figure::steps("to begin each wait", steps, producers)];
    figures.extend(pass_by(&mut tasks, |key| cycle(&queue, key)));
    stuck.done();
    figures.extend(serve(&queue, &mut tasks));
    figures
}

pub fn of_many_keys(producers: u64) -> Vec<Figure> {
    let queue = &builder().capacity(CAPACITY as usize).build().unwrap();
    fill(queue, OTHERS..OTHERS + CAPACITY);
    let (served, worst) = (&Cell::new(0u64), &Cell::new(0));
    let mut tasks = Tasks::default();
    let producer = async |key| {
        send(queue, key).await;
        worst.set(worst.get().max(served.replace(served.get() + 1).abs_diff(key)));
    };
    let steps = count(|| (0..producers).for_each(|key| tasks.spawn(producer(key))));
    let mut figures = vec![Figure::steps("to begin each wait", steps, producers)];
    figures.extend(serve(queue, &mut tasks));
    figures.push(Figure::at_most("places by which one is out of turn", worst.get() as f64, 16.0));
    figures
}

/// Each waits at a key of its own, and the last to come is the first whose key has room.
pub fn at_their_keys_limits(producers: u64) -> Vec<Figure> {
    let queue = builder().per_key_limit(1).build().unwrap();
    fill(&queue, 0..producers);
    let mut tasks = Tasks::default();
    (0..producers).rev().for_each(|key| tasks.spawn(send(&queue, key)));
    serve(&queue, &mut tasks).into()
}

/// Their judges want no slot above the threshold, where other items come and go.
pub fn with_judges(producers: u64) -> Vec<Figure> {
    let queue = &builder().capacity(CAPACITY as usize).threshold(8).build().unwrap();
    fill(queue, 2 * OTHERS..2 * OTHERS + 12);
    let mut tasks = Tasks::default();
    for key in 0..producers {
        tasks.spawn(async move { accepted(queue.offer(key).admit(|_| false).add_async().await) });
    }
    let mut figures = Vec::from(pass_by(&mut tasks, |key| cycle(queue, key)));
    figures.extend(serve(queue, &mut tasks));
    figures
}

/// Each asks for its next slot as soon as it has one.
pub fn that_loop(producers: u64) -> Vec<Figure> {
    const SHARE: u64 = 200;
    let queue = &builder().capacity(CAPACITY as usize).build().unwrap();
    let shares = &RefCell::new(vec![0u64; producers as usize]);
    let mut tasks = Tasks::default();
    for key in 0..producers {
        tasks.spawn(async move {
            loop {
                send(queue, key).await;
                shares.borrow_mut()[key as usize] += 1;
            }
        });
    }
    let items = SHARE * producers;
    let steps = count(|| {
        for _ in 0..items {
            queue.try_get().expect("the producers keep it full").done();
            tasks.run();
        }
    });
    let furthest = shares.borrow().iter().map(|share| share.abs_diff(SHARE)).max().unwrap();
    vec![
        Figure::steps("for each item", steps, items),
        Figure::wake_ups("for each item", tasks.take_wake_ups(), items),
        Figure::at_most("slots by which a share of 200 is off", furthest as f64, 40.0),
    ]
}

/// Behind those that wait, others give up again and again, as under a timeout.
pub fn cancelled(producers: u64) -> Vec<Figure> {
    let queue = builder().capacity(CAPACITY as usize).per_key_limit(1).build().unwrap();
    fill(&queue, OTHERS..OTHERS + CAPACITY);
    let mut tasks = Tasks::default();
    (0..producers).for_each(|key| tasks.spawn(send(&queue, key)));
    let (heap, times) = (Gauge::start(), 100 * producers);
    // Half of them want a key that is at its own limit, and half a new one.
    let give_up = |number: u64| {
        abandon(send(&queue, OTHERS + number * (number % 2)));
        tasks.run();
    };
    let steps = count(|| (0..times).for_each(give_up));
    let kept = heap.peak() as f64 / producers as f64;
    let mut figures = vec![
        Figure::steps("for each that gives up", steps, times),
        Figure::at_most("bytes left, for each that waits", kept, 256.0 + 2e5 / producers as f64),
    ];
    figures.extend(serve(&queue, &mut tasks));
    figures
}

/// An add that does not wait snatches each freed slot before the woken producer can run.
pub fn that_are_overtaken(producers: u64) -> Vec<Figure> {
    let play = |what, queue: Numbers, key: fn(u64) -> u64| {
        accepted(queue.add_event(key(OTHERS), 0));
        let mut tasks = Tasks::default();
        (0..producers).for_each(|number| tasks.spawn(send(&queue, key(number))));
        let mut snatched = 0;
        for number in OTHERS..OTHERS + 10 * producers {
            queue.try_get().expect("somebody took the slot").done();
            snatched += u64::from(queue.add_event(key(number), 0).is_accepted());
            tasks.run();
            if number + 1 - OTHERS - snatched == producers {
                break;
            }
        }
        Figure::at_most(what, snatched as f64 / producers as f64, 5.0)
    };
    vec![
        play("slots lost by each", builder().capacity(1).build().unwrap(), |number| number),
        play("slots of its key lost by each", builder().per_key_limit(1).build().unwrap(), |_| 0),
    ]
}
