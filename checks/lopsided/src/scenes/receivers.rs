//! Crowds of receivers that wait for work.

use super::{Numbers, SAMPLES, accepted, builder};
use crate::bytes::Gauge;
use crate::figure::Figure;
use crate::steps::count;
use crate::tasks::{Tasks, abandon};

async fn receive(queue: &Numbers) {
    queue.recv().await.expect("nobody shuts the queue down").done();
}

fn serve(queue: &Numbers, tasks: &mut Tasks<'_>) -> [Figure; 2] {
    let parked = tasks.unfinished() as u64;
    let steps = count(|| {
        for key in 0..parked {
            accepted(queue.add(key));
            tasks.run();
        }
    });
    assert_eq!(tasks.unfinished(), 0, "receivers sleep beside ready work");
    [
        Figure::steps("to serve each", steps, parked),
        Figure::wake_ups("to serve each", tasks.take_wake_ups(), parked),
    ]
}

pub fn parked(receivers: u64) -> Vec<Figure> {
    let queue = builder().build().unwrap();
    let heap = Gauge::start();
    let mut tasks = Tasks::default();
    let steps = count(|| (0..receivers).for_each(|_| tasks.spawn(receive(&queue))));
    let mut figures = vec![Figure::steps("to park each", steps, receivers)];
    figures.extend(serve(&queue, &mut tasks));

    tasks = Tasks::default();
    let alone = |key| {
        tasks.spawn(receive(&queue));
        accepted(queue.add(key));
        tasks.run();
    };
    let steps = count(|| (0..SAMPLES).for_each(alone));
    figures.push(Figure::steps("for a lone receiver afterwards", steps, SAMPLES));
    drop(tasks);
    figures.push(Figure::at_most("bytes kept afterwards", heap.now() as f64, 2e6));
    figures
}

/// Behind those that are parked, others give up again and again, as in a `select!`.
pub fn cancelled(receivers: u64) -> Vec<Figure> {
    let queue = builder().build().unwrap();
    let mut tasks = Tasks::default();
    (0..receivers).for_each(|_| tasks.spawn(receive(&queue)));
    let (heap, times) = (Gauge::start(), 20 * receivers);
    let steps = count(|| (0..times).for_each(|_| abandon(queue.recv())));
    let kept = heap.peak() as f64 / receivers as f64;
    let mut figures = vec![
        Figure::steps("for each that gives up", steps, times),
        Figure::at_most(
            "bytes left, for each that is parked",
            kept,
            256.0 + 2e5 / receivers as f64,
        ),
    ];
    figures.extend(serve(&queue, &mut tasks));
    figures
}
