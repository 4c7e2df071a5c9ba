//! Guarantee 12.

use keyq::Priority::{High, Low, Normal};

use crate::support::*;

#[test]
fn higher_lanes_go_first() {
    let queue = Q::new();
    for (key, lane) in [("l", Low), ("n", Normal), ("h", High)] {
        let _ = queue.offer(key).priority(lane).add();
    }
    assert_eq!(queue.stats().pending_by_lane, [1, 1, 1]);
    assert_eq!(run(&queue), ["h", "n", "l"]);
}

#[test]
fn a_promotion_goes_to_the_back_of_its_lane_and_runs_once() {
    let queue = Q::new();
    let _ = queue.offer("a").priority(Low).add();
    queue.add_many(["b", "a"]);
    let _ = queue.offer("a").priority(Low).add();
    assert_eq!(queue.stats().pending_by_lane, [0, 2, 0]);
    assert_eq!(run(&queue), ["b", "a"]);
}

#[test]
fn the_place_left_by_a_promotion_is_no_shortcut_later() {
    let queue = Q::new();
    for key in ["a", "b"] {
        let _ = queue.offer(key).priority(Low).add();
    }
    queue.add("a");
    queue.try_get().unwrap().done();
    let _ = queue.offer("a").priority(Low).add();
    assert_eq!(run(&queue), ["b", "a"]);
}

#[test]
fn a_key_waits_in_the_lane_of_its_highest_item_and_keeps_its_order() {
    let queue = Q::new();
    queue.add("other");
    for (payload, lane) in [(1, Low), (2, High), (3, Low)] {
        let _ = queue.offer("a").payload(payload).event().priority(lane).add();
    }
    assert_eq!(run(&queue), ["a#1=1", "a#2=2", "other", "a#3=3"]);
}

#[test]
fn a_requeue_keeps_its_lane() {
    let (queue, _clock) = driven(|builder| builder);
    let _ = queue.offer("a").priority(High).add();
    queue.add("b");
    queue.try_get().unwrap().requeue_after(ms(0));
    assert_eq!(run(&queue), ["a", "b"]);
}

#[test]
fn each_lane_gets_its_share_of_every_window() {
    let (queue, _clock) = driven(|builder| builder.lane_share(5));
    for n in 0..100 {
        for (name, lane) in [("h", High), ("n", Normal), ("l", Low)] {
            let _ = queue.offer(&format!("{name}{n}")).priority(lane).add();
        }
    }
    for window in run(&queue)[..150].windows(5) {
        let count = |lane| window.iter().filter(|key| key.starts_with(lane)).count();
        assert_eq!([count('h'), count('n'), count('l')], [3, 1, 1]);
    }
}

#[test]
fn removals_that_no_worker_passes_free_their_keys_and_keep_the_others_in_order() {
    let (queue, _clock) = driven(|builder| builder.capacity(10));
    for n in 0..5000 {
        if n % 1000 == 0 {
            queue.add(format!("kept{n}"));
        }
        queue.add(n.to_string());
        assert_eq!(queue.remove(n.to_string()), 1);
        assert!(queue.stats().entries < 100);
    }
    // This key has a void ticket and a valid one in the same lane.
    queue.remove("kept1000");
    queue.add("kept1000");
    (0..200).for_each(|n| _ = (queue.add(n.to_string()), queue.remove(n.to_string())));
    assert_eq!(run(&queue), ["kept0", "kept2000", "kept3000", "kept4000", "kept1000"]);
}
