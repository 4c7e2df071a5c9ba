//! Guarantee 8.

use std::sync::Arc;

use futures::StreamExt;

use crate::support::*;

#[test]
fn each_add_wakes_a_receiver_of_its_own() {
    let queue = Q::new();
    let mut sleepers: Vec<_> = (0..100).map(|_| (Task::new(), Box::pin(queue.recv()))).collect();
    assert!(sleepers.iter_mut().all(|(task, recv)| task.poll(recv).is_pending()));
    for added in 1..=100 {
        queue.add(added.to_string());
        assert_eq!(sleepers.iter().filter(|(task, _)| task.wakes() == 1).count(), added);
    }
}

#[test]
fn a_cancelled_receiver_passes_its_wake_up_on() {
    let queue = Q::new();
    let (first, second) = (Task::new(), Task::new());
    let (mut cancelled, mut stream) = (Box::pin(queue.recv()), queue.stream());
    assert!(
        first.poll(&mut cancelled).is_pending() && second.poll(&mut stream.next()).is_pending()
    );
    queue.add("a");
    assert_eq!((first.wakes(), second.wakes()), (1, 0));
    drop(cancelled);
    assert_eq!(second.wakes(), 1);
    assert!(second.poll(&mut stream.next()).is_ready());
}

#[test]
fn a_receiver_that_moves_between_tasks_wakes_the_last_and_keeps_no_waker() {
    let queue = Q::new();
    let (old, new, mut recv) = (Task::new(), Task::new(), Box::pin(queue.recv()));
    assert!(old.poll(&mut recv).is_pending() && new.poll(&mut recv).is_pending());
    queue.add("a");
    assert_eq!((old.wakes(), new.wakes()), (0, 1));
    drop(recv);
    assert_eq!((Arc::strong_count(&old), Arc::strong_count(&new)), (1, 1));
}

#[test]
fn a_get_with_a_timeout_gives_up() {
    assert!(Q::new().get_timeout(ms(5)).is_none());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_stream_on_tokio_yields_everything_and_ends() {
    let queue = Q::new();
    let worker = tokio::spawn(queue.stream().fold(0, |sum, work| async move {
        tokio::task::yield_now().await;
        sum + work.finish().unwrap()
    }));
    (1..=100).for_each(|n| _ = queue.add_event((n % 7).to_string(), n));
    tokio::spawn(async move { queue.drain_async().await }).await.unwrap();
    assert_eq!(worker.await.unwrap(), 5050);
}
