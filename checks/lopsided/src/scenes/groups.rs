//! One group that far outweighs the others, and a great many groups (guarantee 27).

use keyq::Priority;

use super::{Numbers, accepted, builder, cycle, repeated, work_off};
use crate::bytes::Gauge;
use crate::figure::Figure;
use crate::steps::count;
use crate::tasks::Tasks;

/// The keys of one group.
const GROUP: u64 = 1 << 32;

fn capped() -> Numbers {
    builder().fair_by(|key| key / GROUP).per_group_running(1).build().unwrap()
}

/// Five groups of one key each come after a flood.
pub fn one_that_floods(keys: u64) -> Vec<Figure> {
    let queue = builder().fair_by(|key| key / GROUP).build().unwrap();
    let adds = count(|| (0..keys).for_each(|key| accepted(queue.add(key))));
    (1..=5).for_each(|group| accepted(queue.add(group * GROUP)));
    let (mut items, mut last_quiet) = (0, 0);
    let runs = count(|| {
        while let Some(work) = queue.try_get() {
            items += 1;
            last_quiet = if *work.key() >= GROUP { items } else { last_quiet };
            work.done();
        }
    });
    assert_eq!(items, keys + 5);
    vec![
        Figure::steps("to add each", adds, keys),
        Figure::steps("to run each", runs, keys),
        Figure::at_most("items until the quiet groups have run", last_quiet as f64, 12.0),
    ]
}

pub fn of_one_key_each(groups: u64) -> Vec<Figure> {
    let play = |queue: Numbers| {
        let heap = Gauge::start();
        let adds = count(|| (0..groups).for_each(|group| accepted(queue.add(group * GROUP))));
        let full = heap.now();
        let runs = count(|| assert_eq!(work_off(&queue), groups));
        (adds + runs, full as f64, heap.now() as f64)
    };
    let (plain, fair) = (play(builder().build().unwrap()), play(capped()));
    vec![
        Figure::steps("to add and run each", fair.0, groups),
        Figure::at_most("times the bytes of as many plain keys", fair.1 / plain.1, 5.0),
        Figure::at_most("bytes kept at rest, beyond a plain queue's", fair.2 - plain.2, 2e6),
    ]
}

/// Each has one run under way and more pending, while a worker sleeps and one more group goes on.
pub fn at_their_caps(groups: u64) -> Vec<Figure> {
    let queue = capped();
    let keys = |offset| (1..=groups).map(move |group| group * GROUP + offset);
    keys(0).chain(keys(1)).for_each(|key| accepted(queue.add(key)));
    let running: Vec<_> = std::iter::from_fn(|| queue.try_get()).collect();
    assert_eq!(running.len() as u64, groups);
    let items =
        repeated("for an item of another group", groups + 1, |group| cycle(&queue, group * GROUP));

    let mut tasks = Tasks::default();
    tasks.spawn(async {
        while let Some(work) = queue.recv().await {
            work.done();
        }
    });
    for key in keys(2) {
        accepted(queue.add(key));
        tasks.run();
    }
    let idle_wake_ups = tasks.take_wake_ups();
    let ends = count(|| {
        for work in running {
            work.done();
            tasks.run();
        }
    });
    assert!(queue.is_empty(), "a group stays parked below its cap");
    vec![
        items,
        Figure::wake_ups("for an add to a capped group", idle_wake_ups, groups),
        Figure::steps("to run the rest of each", ends, groups),
    ]
}

/// The keys of a group that stays at its cap are added, promoted and removed, beside a working queue.
pub fn removals_at_the_cap(calls: u64) -> Vec<Figure> {
    let queue = capped();
    accepted(queue.add(0));
    let stuck = queue.try_get().unwrap();
    let heap = Gauge::start();
    let round = |key| {
        accepted(queue.add(key));
        accepted(queue.offer(key).priority(Priority::High).add());
        assert_eq!((work_off(&queue), queue.remove(key)), (0, 1));
    };
    let steps = count(|| (1..=calls).for_each(round));
    let figures = vec![
        Figure::steps("for each round", steps, calls),
        Figure::bytes("at the peak", heap.peak()),
    ];
    stuck.done();
    figures
}

/// A group at its cap floods the high lane, while spare workers keep finding its one low key parked.
pub fn lanes_at_the_cap(keys: u64) -> Vec<Figure> {
    let queue = capped();
    (1..=keys).for_each(|key| accepted(queue.offer(key).priority(Priority::High).add()));
    accepted(queue.offer(0).priority(Priority::Low).add());
    let run = || {
        let work = queue.try_get()?;
        assert!(queue.try_get().is_none(), "the group runs past its cap");
        let key = *work.key();
        work.done();
        Some(key)
    };
    let ahead = std::iter::from_fn(run).position(|key| key == 0).expect("the low key never ran");
    vec![Figure::at_most("items ahead of the low one", ahead as f64, 16.0)]
}
