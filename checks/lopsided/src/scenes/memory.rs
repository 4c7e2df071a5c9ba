//! Caches that must be bounded in bytes, and not in items.

use keyq::Queue;

use super::{accepted, work_off};
use crate::bytes::Gauge;
use crate::figure::Figure;

/// What any queue with the default settings may keep at rest, as in the other soak.
const MOST_AT_REST: f64 = 32e6;

/// A burst of payloads of 16 KB, which lie in the items themselves.
pub fn large_payloads(items: u64) -> Vec<Figure> {
    const SIZE: usize = 16 << 10;
    let heap = Gauge::start();
    let queue = Queue::<u64, [u8; SIZE]>::new();
    accepted(queue.add_with(0, [0; SIZE]));
    let first = heap.now() as f64 / SIZE as f64;
    (1..items).for_each(|key| accepted(queue.add_with(key, [0; SIZE])));
    assert_eq!(work_off(&queue), items);
    vec![
        Figure::at_most("payloads' worth of bytes for the first", first, 16.0),
        Figure::at_most("bytes kept at rest", heap.now() as f64, MOST_AT_REST),
    ]
}

/// Keys of 4 KB, each used once.
pub fn large_keys(keys: u64) -> Vec<Figure> {
    let heap = Gauge::start();
    let queue = Queue::<String>::new();
    for number in 0..keys {
        accepted(queue.add(format!("{number:04096}").as_str()));
        assert_eq!(work_off(&queue), 1);
    }
    vec![Figure::at_most("bytes kept at rest", heap.now() as f64, MOST_AT_REST)]
}
