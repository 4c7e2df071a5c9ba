//! Many queues, kinds or threads in one process.

use std::sync::{Barrier, Mutex, OnceLock};

use keyq::{Gvk, Queue};

use super::{FAR_OFF, Numbers, SAMPLES, accepted, cycle, work_off};
use crate::bytes::Gauge;
use crate::figure::Figure;
use crate::steps::count;

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").expect("this scene needs Linux").count()
}

/// Each has had one retry, on the default clock.
pub fn small_queues(number: u64) -> Vec<Figure> {
    let (heap, before) = (Gauge::start(), threads());
    let queues: Vec<Numbers> = (0..number).map(|_| Queue::new()).collect();
    let empty = heap.now();
    let retry = |queue: &Numbers| {
        accepted(queue.add(0));
        queue.try_get().unwrap().retry_after(FAR_OFF);
    };
    let steps = count(|| queues.iter().for_each(retry));
    vec![
        Figure::at_most("bytes of an empty queue", empty as f64 / number as f64, 16_384.0),
        Figure::bytes("of a queue after a retry", heap.now() / number as i64),
        Figure::steps("for that retry", steps, number),
        Figure::at_most("threads", (threads() - before) as f64, 1.0),
    ]
}

pub fn kinds(kinds: u64) -> Vec<Figure> {
    let names: Vec<_> = (0..kinds).map(|number| format!("Kind{number:05}")).collect();
    let look_up = |name: &String| assert_eq!(Gvk::new("example.com", "v1", name).kind(), name);
    let [first, again] = [(); 2].map(|()| count(|| names.iter().for_each(look_up)));
    vec![
        Figure::steps("for a kind's first use", first, kinds),
        Figure::steps("for each look-up", again, kinds),
    ]
}

/// Where every thread waits until all are in the middle of an add.
static CROWD: OnceLock<Barrier> = OnceLock::new();

#[derive(PartialEq, Eq, Hash)]
struct Key {
    number: u64,
    waits: bool,
}

impl Clone for Key {
    fn clone(&self) -> Self {
        if self.waits {
            CROWD.wait().wait();
        }
        Self { ..*self }
    }
}

/// All are inside a call at once. Then each has the queue to itself, and the dearest counts.
pub fn threads_then_one(threads: u64) -> Vec<Figure> {
    let crowd = CROWD.get_or_init(|| Barrier::new(threads as usize));
    let (queue, worst) = (Queue::<Key>::new(), Mutex::new((0, 0)));
    let item = |_| {
        accepted(queue.add(&Key { number: 0, waits: false }));
        queue.try_get().unwrap().done();
    };
    let thread = |number| {
        accepted(queue.add(&Key { number, waits: true }));
        crowd.wait();
        let mut worst = worst.lock().unwrap();
        work_off(&queue);
        let steps = count(|| (0..SAMPLES).for_each(item));
        let heap = Gauge::start();
        let new = Queue::new();
        cycle(&new, 0);
        *worst = (steps.max(worst.0), heap.now().max(worst.1));
        drop((new, worst));
        // A thread that ends frees memory, which the next one's gauge would see.
        crowd.wait();
    };
    std::thread::scope(|scope| {
        (0..threads).for_each(|number| drop(scope.spawn(move || thread(number))));
    });
    let (steps, bytes) = worst.into_inner().unwrap();
    vec![
        Figure::steps("for an item afterwards", steps, SAMPLES),
        Figure::at_most("bytes of a new queue with one key", bytes as f64, 32_768.0),
    ]
}
